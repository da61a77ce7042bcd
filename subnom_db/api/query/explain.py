"""Say why a nomination matches."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...model.address import Address
from ...model.errors import NotFoundError
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.results import Nomination, QueryResult
from ...model.text import counted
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
    from ...engine.deltas.spectral import SpectralDelta
    from ...engine.explain.explanation import Explanation

    query, chosen = result.query, _choose(result, which)
    settings = delta_settings(query.settings)
    fields: dict[str, Any] = {"example": chosen.example, "evidence": ()}
    fields |= {"members": _about_member, "pairs": _about_pair}.get(query.ranks, _about_block)(result, chosen)
    blocks = fields["pairing"].example, fields["pairing"].candidate
    return Explanation(
        query=query.id,
        rank=chosen.rank,
        block=chosen.block,
        vertex=chosen.vertex,
        delta=chosen.delta,
        probability=chosen.probability,
        used=query.used,
        p_value=SpectralDelta(settings).p_value(*blocks) if p_value else None,
        use_coordinates=settings.use_coordinates,
        **fields,
    )


def _about_block(result: QueryResult, chosen: Nomination) -> dict[str, Any]:
    from ...engine.context.alignment import CONNECTIONS, POSITIONS
    from ...engine.deltas.registry import ALIASES
    from ...engine.explain.differences import differences
    from ...engine.explain.pairing import Pairing, pair_as_method_2, pair_vertices

    query, settings = result.query, delta_settings(result.query.settings)
    candidate = chosen.subgraph if chosen.block is not None else _top_vertices(result, chosen)
    example, pulled = _closest_example(result, chosen, candidate)
    if chosen.mapping is not None:
        pairing = Pairing.given(pulled, candidate, chosen.mapping, "the search")
    elif ALIASES.get(query.settings.delta, query.settings.delta) == "matching":
        pairing = pair_as_method_2(pulled, candidate, settings)
    else:
        aligned = query.settings.vertices or bool({POSITIONS, CONNECTIONS} & set(query.evidence_names))
        pairing = pair_vertices(pulled, candidate, settings, aligned=aligned)
    searched = chosen.mapping is not None and chosen.differences is not None
    return {
        "example": example.label,
        "evidence": _contributions(result, chosen),
        "pairing": pairing,
        "differences": chosen.differences if searched else tuple(differences(pairing)),
    }


def _about_member(result: QueryResult, chosen: Nomination) -> dict[str, Any]:
    from ...engine.expand.expand import evidence_for
    from ...engine.explain.evidence import from_scores
    from ...engine.explain.vertices import among_members

    host, vertex = chosen.subgraph.host, int(chosen.subgraph.members[0])
    others = [row for row in result if row is not chosen and row.vertex in host.position_of]
    yes, no = (host.positions(str(row.vertex) for row in others if row.answer == a) for a in ("yes", "no"))
    given = [result.pull_example(example).members for example in result.query.examples]
    members = np.unique(np.concatenate([yes, *given]))
    probable = host.positions(str(row.vertex) for row in others if (row.probability or 0) >= 0.5)
    pairing, remarks = among_members(Subgraph(host, members), vertex, probable)
    scores = evidence_for(host, vertex, members, delta_settings(result.query.settings), no)
    titles = "the known members", f"with {host.caption(vertex)}"
    return {
        "pairing": pairing,
        "remarks": tuple(remarks),
        "evidence": from_scores(scores, 0),
        "titles": titles,
    }


def _about_pair(result: QueryResult, chosen: Nomination) -> dict[str, Any]:
    from ...engine.explain.differences import differences
    from ...engine.explain.vertices import around_pair

    query = result.query
    first, second = map(result.pull_example, (query.examples[0], Example(query.scope)))
    rows = [row for row in result if row.partner in second.host.position_of]
    partners = {str(row.vertex): str(row.partner) for row in rows}
    confidence = {str(row.vertex): row.probability or 0 for row in rows}
    pairing = around_pair(first, second, str(chosen.vertex), partners, confidence)
    remarks = (
        f"Its partner is {chosen.partner}." if chosen.partner is not None else "It has no partner.",
        f"Among it and its neighbours, the alignment keeps {pairing.shared[0].sum():,} of "
        f"{counted(len(pairing.shared[0]), 'edge')}.",
    )
    return {
        "pairing": pairing,
        "partner": chosen.partner,
        "remarks": remarks,
        "differences": tuple(differences(pairing)),
        "titles": (f"around {chosen.vertex}", f"around {chosen.partner or 'the partners of its neighbours'}"),
    }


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
