"""Query graphs that are in memory, with no database."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...interop.convert import as_reading
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.reading import Reading, ReadOptions
from ...model.records import Example
from ...model.results import QueryResult
from ..sources.memory import MemorySources
from .examples import as_examples
from .pipeline import Search
from .rankers import nominate_groups
from .settings import as_scopes, query_settings


def nominate(
    graph: Any,
    *examples: Any,
    scope: str | Iterable[str] = "",
    levels: Sequence[str] | None = None,
    coords: Sequence[str] | None = None,
    **settings: Any,
) -> QueryResult:
    """Rank the blocks under `scope`, or candidates found by search, by their Δ to the closest example.

    Parameters
    ----------
    graph
        What `read_graph` returns, or a networkx, igraph, scipy or data-frame graph.
    *examples
        Each a block's path such as "left/precuneus", a collection of vertex ids, or a graph.
    scope
        The path of the block to look under, or several. By default the whole graph.
    levels, coords
        The vertex attributes that name the blocks, and that place the vertices.
    **settings
        The fields of `QuerySettings`.

    Returns
    -------
    QueryResult
        The nominations, best first.

    Examples
    --------
    >>> import networkx
    >>> two_cliques = networkx.barbell_graph(6, 20)
    >>> sorted(nominate(two_cliques, range(6))[0].members)
    ['26', '27', '28', '29', '30', '31']
    """
    options = ReadOptions(levels=tuple(levels) if levels else None, coords=tuple(coords) if coords else None)
    sources = MemorySources(graph if isinstance(graph, Reading) else as_reading(graph, None, options))
    search = Search(sources, as_scopes(scope, sources.parse), query_settings(settings))
    if search.settings.without_outliers is not None:
        raise InputError("`without_outliers` names a stored cleaning run: see subnom_db.connect.")
    given = [each for example in examples for each in _examples(example, sources, coords)]
    return nominate_groups(search, [given])[0][: search.settings.top]


def _examples(given: Any, sources: MemorySources, coords: Sequence[str] | None) -> list[Example]:
    if isinstance(given, Subgraph) and given.host is not sources[""].host:
        # In memory, a part of another graph can keep its surroundings.
        example = Example(f"subgraph {len(sources.examples) + 1}", packed=b"")
        sources.examples[example] = given
        return [example]
    return as_examples(given, sources, "", coords)
