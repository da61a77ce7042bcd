"""Query graphs that are in memory, with no database."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ...interop.convert import as_reading
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.hierarchy import Hierarchy
from ...model.reading import Reading, ReadOptions
from ...model.records import Example, QueryKind
from ...model.requests import AlignRequest, ExpandRequest, NominateRequest, with_keywords
from ...model.results import QueryResult
from ..questions.choice import QUESTIONS, question_for
from ..sources.memory import MemorySources
from .examples import as_examples
from .pipeline import Search
from .settings import as_scopes, query_settings


@with_keywords
def nominate(
    graph: Any,
    *examples: Any,
    pattern: str | None = None,
    scope: str | Iterable[str] = "",
    levels: Sequence[str] | None = None,
    coords: Sequence[str] | None = None,
    **settings: Unpack[NominateRequest],
) -> QueryResult:
    """Rank the blocks under `scope`, or candidates found by search, by their Δ to the closest example.

    Parameters
    ----------
    graph
        What `read_graph` returns, or a networkx, igraph, scipy or data-frame graph.
    *examples
        Each a block's path such as "left/precuneus", a collection of vertex ids, or a graph.
    pattern
        One more example, in Cypher's notation.
    scope
        The path of the block to look under, or several. By default the whole graph.
    levels, coords
        The vertex attributes that name the blocks, and that place the vertices.
    **settings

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
    return _run("nominate", graph, with_pattern(examples, pattern), scope, settings, levels, coords)


@with_keywords
def expand(
    graph: Any,
    members: Any,
    *,
    scope: str = "",
    levels: Sequence[str] | None = None,
    **settings: Unpack[ExpandRequest],
) -> QueryResult:
    """Rank vertices by their chance of belonging with a few members of a group.

    Parameters
    ----------
    members
        Vertex ids, or a block's path.
    graph, scope, levels
        As for `nominate`.
    **settings

    Returns
    -------
    QueryResult
        The other vertices, each with a `probability`. Its `query.notes` say where the group probably ends.

    Examples
    --------
    >>> import networkx
    >>> sorted(row.vertex for row in expand(networkx.barbell_graph(6, 20), [0, 1, 2], top=3))
    ['3', '4', '5']
    """
    return _run("expand", graph, [members], scope, settings, levels)


@with_keywords
def align(first: Any, second: Any, **settings: Unpack[AlignRequest]) -> QueryResult:
    """Find each vertex of one graph its partner in another.

    Parameters
    ----------
    first, second
        Graphs, as for `nominate`, or two of the class `Subgraph`, such as the hemispheres of one brain.
    **settings

    Returns
    -------
    QueryResult
        A row for each vertex of `first`, with its `partner` or None and a `confidence`, the surest first.

    Examples
    --------
    >>> ours = [("a", "b", 1), ("b", "c", 2), ("c", "d", 5)]
    >>> theirs = [("z", "y", 1), ("y", "x", 2), ("x", "w", 5)]
    >>> sorted((row.vertex, row.partner) for row in align(ours, theirs, known={"a": "z"}))[:2]
    [('a', 'z'), ('b', 'y')]
    """
    ours, theirs = (
        each if isinstance(each, Subgraph) else Subgraph.whole(_read(each).graph) for each in (first, second)
    )
    blocks = {(): np.arange(theirs.host.n_vertices), ("second",): theirs.members}
    return _run("align", Reading(theirs.host, Hierarchy(blocks)), [ours], "second", settings)


def _run(
    kind: QueryKind,
    graph: Any,
    examples: Sequence[Any],
    scope: str | Iterable[str],
    settings: Mapping[str, Any],
    levels: Sequence[str] | None = None,
    coords: Sequence[str] | None = None,
) -> QueryResult:
    search, group = search_in_memory(
        QUESTIONS[kind].request, graph, examples, scope, settings, levels, coords
    )
    (result,) = question_for(kind, search.settings).answer(replace(search, kind=kind), [group])
    return result[: result.query.shown]


def with_pattern(examples: Sequence[Any], pattern: str | None) -> list[Any]:
    return [*examples, *([Example(pattern=pattern)] if pattern is not None else [])]


def search_in_memory(
    request: type,
    graph: Any,
    examples: Sequence[Any],
    scope: str | Iterable[str],
    settings: Mapping[str, Any],
    levels: Sequence[str] | None = None,
    coords: Sequence[str] | None = None,
) -> tuple[Search, list[Example]]:
    sources = MemorySources(_read(graph, levels, coords))
    search = Search(sources, as_scopes(scope, sources.parse), query_settings(request, settings))
    if search.settings.without_outliers is not None:
        raise InputError("`without_outliers` names a stored cleaning run: see subnom_db.connect.")
    return search, [each for given in examples for each in _examples(given, sources, coords)]


def _read(graph: Any, levels: Sequence[str] | None = None, coords: Sequence[str] | None = None) -> Reading:
    options = ReadOptions(levels=tuple(levels) if levels else None, coords=tuple(coords) if coords else None)
    return graph if isinstance(graph, Reading) else as_reading(graph, None, options)


def _examples(given: Any, sources: MemorySources, coords: Sequence[str] | None) -> list[Example]:
    if isinstance(given, Subgraph):
        # In memory, a part of any graph can keep its surroundings.
        example = Example(f"subgraph {len(sources.examples) + 1}", packed=b"")
        sources.examples[example] = given
        return [example]
    return as_examples(given, sources, "", coords)
