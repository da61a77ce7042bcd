"""Say why a nomination matches."""

from typing import TYPE_CHECKING

import numpy as np

from ...model.address import Address
from ...model.errors import NotFoundError
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ..sources.stored import again_if_replaced
from .recording import show
from .settings import delta_settings

if TYPE_CHECKING:
    from ...engine.explain.evidence import Contribution
    from ...engine.explain.explanation import Explanation


@again_if_replaced
def explain_query(
    store: Store, query: str, which: int | str | Address = 1, *, p_value: bool = False
) -> "Explanation":
    """`explain` for a stored query, as it stands after any verdicts."""
    return explain(show(store, query, top=2**31), which, p_value=p_value)


def explain(result: QueryResult, which: int | str | Address = 1, *, p_value: bool = False) -> "Explanation":
    """Explain one nomination: its evidence, and which vertex matches which.

    Parameters
    ----------
    result
        What `nominate`, `expand` or `align` returned.
    which
        A rank, a vertex id, or a block's address or its path under the scope.
    p_value
        Add Method 1's p-value, which needs the graspologic extra.

    Examples
    --------
    >>> import networkx, subnom_db
    >>> found = subnom_db.nominate(networkx.barbell_graph(6, 20), range(6))
    >>> subnom_db.explain(found).edges.missing
    0
    """
    from ...engine.context.overlay import CONNECTIONS, POSITIONS
    from ...engine.deltas.registry import ALIASES
    from ...engine.deltas.spectral import SpectralDelta
    from ...engine.explain.explanation import Explanation
    from ...engine.explain.pairing import pair_vertices

    query, chosen = result.query, _choose(result, which)
    settings = delta_settings(query.settings)
    candidate = chosen.subgraph if chosen.block is not None else _top_vertices(result, chosen)
    example, pulled = _closest_example(result, chosen, candidate)
    aligned = query.settings.vertices or bool({POSITIONS, CONNECTIONS} & set(query.evidence_names))
    is_method_2 = ALIASES.get(query.settings.delta, query.settings.delta) == "matching"
    return Explanation(
        query=query.id,
        example=example.label,
        rank=chosen.rank,
        block=chosen.block,
        vertex=chosen.vertex,
        delta=chosen.delta,
        probability=chosen.probability,
        used=query.used,
        evidence=_contributions(result, chosen),
        p_value=SpectralDelta(settings).p_value(pulled, candidate) if p_value else None,
        pairing=pair_vertices(pulled, candidate, settings, aligned=aligned, raw_weights=is_method_2),
        use_coordinates=settings.use_coordinates,
    )


def _choose(result: QueryResult, which: int | str | Address) -> Nomination:
    query = result.query
    if not isinstance(which, str | Address):
        if not 1 <= which <= len(result):
            raise NotFoundError(f"Query {query.id} has {len(result):,} ranks; there is no rank {which}.")
        return result[which - 1]
    by_name = {row.block or query.vertex_name(row.graph, row.vertex or ""): row for row in result}
    if query.graph and query.ranks == "blocks" and str(which) not in by_name:
        paths = [(Address.parse(name).path, row) for name, row in reversed(by_name.items())]
        for start in len(Address.parse(query.scope).path), 0:
            by_name |= {"/".join(path[start:] or path): row for path, row in paths}
    if str(which) not in by_name:
        raise NotFoundError.among(f"nomination of query {query.id} called", str(which), by_name)
    return by_name[str(which)]


def _top_vertices(result: QueryResult, chosen: Nomination) -> Subgraph:
    """The chosen vertex and the best of the others, as many in all as the example has."""
    own = chosen.subgraph
    ids = dict.fromkeys(str(row.vertex) for row in [chosen, *result] if row.graph == chosen.graph)
    return Subgraph(own.host, np.sort(own.host.positions(list(ids)[: result.query.example_size])), own.parent)


def _closest_example(
    result: QueryResult, chosen: Nomination, candidate: Subgraph
) -> tuple[Example, Subgraph]:
    from ...engine.deltas.registry import make_delta
    from ...engine.nominate.ranking import compare_blocks

    examples = result.query.examples
    # Sets of vertices can share a label, and a ranking of vertices does not record the closest example.
    possible = [example for example in examples if example.label == chosen.example] or list(examples)
    pulled = list(map(result.pull_example, possible))
    closest = 0
    if len(pulled) > 1:
        delta = make_delta("default", delta_settings(result.query.settings))
        closest = int(compare_blocks(pulled, [candidate], delta).delta.argmin())
    return possible[closest], pulled[closest]


def _contributions(result: QueryResult, chosen: Nomination) -> "tuple[Contribution, ...]":
    from ...engine.explain.evidence import contributions

    rows = [row for row in result if row.evidence.keys() >= chosen.evidence.keys()]
    evidence = {kind: np.array([row.evidence[kind] for row in rows]) for kind in chosen.evidence}
    if not evidence:
        return ()
    return tuple(contributions(np.array([row.delta for row in rows]), evidence, rows.index(chosen)))
