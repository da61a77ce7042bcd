"""Say why a nomination matches."""

from typing import TYPE_CHECKING, Any

from ...model.address import Address
from ...model.errors import NotFoundError
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ..questions.choice import question_of
from ..sources.stored import again_if_replaced
from .recording import show

if TYPE_CHECKING:
    from ...engine.explain.explanation import Explanation


@again_if_replaced
def explain_query(
    store: Store, query: str, which: int | str | Address = 1, *, p_value: bool = False
) -> "Explanation":
    """Explain one nomination of a stored query, as it stands after any verdicts.

    Parameters
    ----------
    query
        The stored query's id.
    which
        A rank, a vertex id, or a block's address or its path under the scope.
    p_value
        Add Method 1's p-value, which needs the graspologic extra.

    Returns
    -------
    Explanation
        Its evidence, and which vertex matches which, also as `sentences` and as a `figure`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> db.explain(query, "region_03").block
    'demo-brain:right/region_03'
    """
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

    Returns
    -------
    Explanation
        Also as `sentences` and as a `figure`.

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
    settings = query.settings
    fields: dict[str, Any] = {"example": chosen.example, "evidence": ()}
    fields |= question_of(query).explain(result, chosen)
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


def _choose(result: QueryResult, which: int | str | Address) -> Nomination:
    query = result.query
    if not isinstance(which, str | Address):
        if not 1 <= which <= len(result):
            raise NotFoundError(f"Query {query.id} has {len(result):,} ranks; there is no rank {which}.")
        return result[which - 1]
    by_name = {row.block or query.vertex_name(row.graph, row.vertex or ""): row for row in result}
    if query.graph and not query.layout.of_vertices and str(which) not in by_name:
        paths = [(Address.parse(name).path, row) for name, row in reversed(by_name.items())]
        for start in len(Address.parse(query.scope).path), 0:
            by_name |= {"/".join(path[start:] or path): row for path, row in paths}
    if str(which) not in by_name:
        raise NotFoundError.among(f"nomination of query {query.id} called", str(which), by_name)
    return by_name[str(which)]
