"""Say why a stored nomination matches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...model.address import Address
from ...model.errors import ConflictError, NotFoundError
from ...model.graph import Subgraph
from ...model.limits import MAX_NOMINATIONS
from ...model.records import Example, Nomination, QueryRecord, VertexNomination
from ...store.connection import Store
from ...store.queries import find_query, read_result
from ..sources.stored import Sources, again_if_replaced
from .search import delta_settings

if TYPE_CHECKING:
    from ...engine.explain.evidence import Contribution
    from ...engine.explain.explanation import Explanation

Row = TypeVar("Row", bound=Nomination | VertexNomination)


@again_if_replaced
def explain(
    store: Store, query: str, which: int | str | Address = 1, *, p_value: bool = False
) -> "Explanation":
    """Explain one nomination of `query`: the one at that rank, or the block or vertex of that name.

    A block's name can be its address or its path under the scope. `p_value` needs the graspologic extra.
    """
    from ...engine.context.overlay import CONNECTIONS, POSITIONS
    from ...engine.deltas.registry import ALIASES
    from ...engine.deltas.spectral import SpectralDelta
    from ...engine.explain.explanation import Explanation
    from ...engine.explain.pairing import pair_vertices

    record = find_query(store, query)
    stored: Sequence[Nomination | VertexNomination] = read_result(
        store, record, 5 * MAX_NOMINATIONS
    ).nominations
    chosen = _choose(record, stored, which)
    settings = delta_settings(record.settings)
    aligned = record.settings.vertices or bool({POSITIONS, CONNECTIONS} & set(record.evidence_names))
    sources = _open_sources(store, record, aligned)
    candidate = _candidate(sources, record, stored, chosen)
    example = _closest_example(sources, record, chosen, candidate)
    is_method_2 = ALIASES.get(record.settings.delta, record.settings.delta) == "matching"
    pairing = pair_vertices(example[1], candidate, settings, aligned=aligned, raw_weights=is_method_2)
    for source in sources.values():
        source.confirm()
    block = chosen if isinstance(chosen, Nomination) else None
    return Explanation(
        query=record.id,
        example=example[0].label,
        rank=chosen.rank,
        block=block.block if block else None,
        vertex=None if block else _name(chosen),
        delta=block.delta if block else None,
        probability=block.probability if block else None,
        used=record.used,
        evidence=_contributions(stored, block) if block else (),
        p_value=SpectralDelta(settings).p_value(example[1], candidate) if p_value else None,
        pairing=pairing,
        use_coordinates=settings.use_coordinates,
    )


def _name(row: Nomination | VertexNomination) -> str:
    return row.block if isinstance(row, Nomination) else row.vertex


def _choose(record: QueryRecord, stored: Sequence[Row], which: int | str | Address) -> Row:
    if not isinstance(which, str | Address):
        if not 1 <= which <= len(stored):
            raise NotFoundError(
                f"Query {record.id} has ranks 1 to {len(stored):,}; there is no rank {which}."
            )
        return stored[which - 1]
    by_name = {_name(row): row for row in stored}
    if not record.settings.vertices and str(which) not in by_name:
        depth = len(Address.parse(record.scope).path)
        paths = {Address.parse(name).path: row for name, row in by_name.items()}
        for start in depth, 0:
            by_name |= {"/".join(path[start:] or path): row for path, row in paths.items()}
    if str(which) not in by_name:
        hint = f"`subnom show {record.id}` lists them."
        raise NotFoundError.among(f"nomination of query {record.id} called", str(which), by_name, hint)
    return by_name[str(which)]


def _open_sources(store: Store, record: QueryRecord, aligned: bool) -> Sources:
    """The graphs as the query saw them."""
    sources = Sources(store)
    scope = sources[record.graph]
    scope.hosted |= aligned
    if record.settings.without_outliers is not None:
        from ..jobs.clean import outlier_positions

        scope.left_out = outlier_positions(store, scope.record, record.settings.without_outliers)
    return sources


def _candidate(
    sources: Sources,
    record: QueryRecord,
    stored: Sequence[Nomination | VertexNomination],
    chosen: Nomination | VertexNomination,
) -> Subgraph:
    source = sources[record.graph]
    if isinstance(chosen, Nomination):
        block = source.block(Address.parse(chosen.block))
        if record.hierarchy_key == record.scope_hierarchy_key or not source.hosted:
            return block
        # A grown candidate was compared as a part of the scope.
        members = block.members
    else:
        top = list(dict.fromkeys(map(_name, [chosen, *stored[: record.example_size]])))[: record.example_size]
        members = np.sort(source.host.positions(top))
    return Subgraph(source.host, members, source.block(Address.parse(record.scope)))


def _closest_example(
    sources: Sources, record: QueryRecord, chosen: Nomination | VertexNomination, candidate: Subgraph
) -> tuple[Example, Subgraph]:
    keys = dict(zip(record.examples, record.example_graph_keys, strict=True))
    # Sets of vertices can share a label, and a ranking of vertices does not record the closest example.
    possible = [example for example in record.examples if example.label == chosen.example] or list(keys)
    for example in possible:
        source = sources.of(example)
        if source.record.name != record.graph and source.record.key != keys[example]:
            raise ConflictError(
                f"The example's graph {source.record.name} was replaced after query {record.id}. "
                "Nominate again, and explain the new query."
            )
    pulled = [sources.of(example).example(example) for example in possible]
    closest = 0
    if len(pulled) > 1:
        from ...engine.nominate.ranking import compare_blocks

        delta = sources[record.graph].delta(record.settings.delta, delta_settings(record.settings))
        closest = int(compare_blocks(pulled, [candidate], delta).delta.argmin())
    return possible[closest], pulled[closest]


def _contributions(
    stored: Sequence[Nomination | VertexNomination], chosen: Nomination
) -> "tuple[Contribution, ...]":
    from ...engine.explain.evidence import contributions

    rows = [row for row in stored if isinstance(row, Nomination)]
    evidence = {kind: np.array([row.evidence[kind] for row in rows]) for kind in chosen.evidence}
    return tuple(contributions(np.array([row.delta for row in rows]), evidence, rows.index(chosen)))
