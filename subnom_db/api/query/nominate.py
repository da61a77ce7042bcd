"""Query stored graphs by example, and write the nominations back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from ...model.address import Address, natural_order
from ...model.errors import InputError
from ...model.records import Example, QueryKind, QueryRecord
from ...model.requests import AlignRequest, ExpandRequest, NominateRequest, with_keywords
from ...model.results import QueryResult
from ...store.connection import Store
from ...store.queries import find_query
from ..loading.behind import noting_if_behind
from ..questions.choice import QUESTIONS, question_for
from ..sources.outliers import cleaned_sources
from ..sources.stored import again_if_replaced
from .examples import as_examples
from .pipeline import Search
from .recording import record, show
from .settings import as_scopes, query_settings

Scopes = str | Address | Iterable[str | Address]


@with_keywords
def nominate(
    store: Store,
    examples: Any = (),
    scope: Scopes = (),
    *,
    pattern: str | None = None,
    **settings: Unpack[NominateRequest],
) -> QueryResult:
    """Rank what is under `scope` by its Δ to the closest example, and store the query.

    Parameters
    ----------
    examples
        An address, a collection of vertex ids, an `Example`, a file's `Path`, a graph of any library, or a
        list of those.
    scope
        The address to look under, or several, in any graphs.
    pattern
        One more example, in Cypher's notation.
    **settings

    Returns
    -------
    QueryResult
        The nominations, best first.

    Examples
    --------
    >>> db.nominate("demo-brain:left/region_03", "demo-brain:right")[0].block
    'demo-brain:right/region_03'

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks".
    """
    if pattern is not None:
        examples = [examples, Example(pattern=pattern)]
    return _run(store, "nominate", _given(examples), scope, settings)[0]


@with_keywords
def expand(
    store: Store, members: Any, scope: str | Address | None = None, **settings: Unpack[ExpandRequest]
) -> QueryResult:
    """Rank the vertices of `scope` by their chance of belonging with `members`, and store the query.

    Parameters
    ----------
    members
        A few members of the group, given as an example of `nominate` is.
    scope
        The address to look under. By default the members' graph, if they name it.
    **settings

    Returns
    -------
    QueryResult
        The other vertices, each with a `probability`. Its `query.notes` say where the group probably ends.

    Examples
    --------
    >>> len(db.expand("demo-brain:left/region_03", top=5))
    5
    """
    first = members[0] if isinstance(members, list | tuple) and members else members
    if scope is None and not isinstance(first, str | Address | Example):
        raise InputError("Give a `scope`, to say which graph the members are from.")
    scope = scope or Address(Address.parse(first.address if isinstance(first, Example) else first).graph)
    return _run(store, "expand", _given(members), scope, settings)[0]


@with_keywords
def align(
    store: Store, first: str | Address, second: str | Address, **settings: Unpack[AlignRequest]
) -> QueryResult:
    """Find each vertex of one graph or block its partner in another, and store the query.

    Parameters
    ----------
    first, second
        The addresses of the two.
    **settings

    Returns
    -------
    QueryResult
        A row for each vertex of `first`, with its `partner` or None and a `confidence`, the surest first.

    Examples
    --------
    >>> pairs = db.align("demo-brain:left/region_03", "demo-brain:right/region_03")
    >>> pairs.columns()[:5]
    ('query', 'rank', 'vertex', 'partner', 'confidence')
    """
    return _run(store, "align", _given(Address.parse(first)), second, settings)[0]


@with_keywords
def nominate_each(
    store: Store, parent: str | Address, scope: Scopes, **settings: Unpack[NominateRequest]
) -> list[QueryResult]:
    """Make one query for each block directly under `parent`, sharing the work between them.

    Parameters
    ----------
    parent
        The address whose blocks are the examples.
    scope
        The address to look under, or several.
    **settings

    Returns
    -------
    list of QueryResult
        One for each block, in the order of their names.

    Examples
    --------
    >>> first, *_ = db.nominate_each("demo-brain:left", "demo-brain:right", top=1)
    >>> first[0].example.removeprefix("demo-brain:left") == first[0].block.removeprefix("demo-brain:right")
    True
    """
    above = Address.parse(parent)

    def children(search: Search) -> list[list[Example]]:
        source = search.sources[above.graph]
        if not source.has_blocks(above):
            raise InputError(f"{above} has no blocks under it to use as examples.")
        paths = source.level(above, len(above.path) + 1).paths()
        return [[Example(str(above.at(path)))] for path in sorted(paths, key=natural_order)]

    return _run(store, "nominate", children, scope, settings)


@with_keywords
def rerun(store: Store, query: str, **changes: Unpack[NominateRequest]) -> QueryResult:
    """Ask a stored query again, as a new query, on the graphs as they are now.

    It leaves the old query's verdicts out. `rerun_reviewed` takes them along.

    Parameters
    ----------
    query
        The stored query's id. A setting that is not given here keeps the value that it had there.
    **changes

    Returns
    -------
    QueryResult
        The new query, in which the rows that the old one lacked are `new`.

    Examples
    --------
    >>> old = db.nominate("demo-brain:left/region_03", "demo-brain:right")
    >>> len(db.rerun(old.id, top=2))
    2
    """
    old = find_query(store, query)
    return ask_like(store, old, old.examples, **changes)


def ask_like(store: Store, old: QueryRecord, examples: Sequence[Example], **changes: Any) -> QueryResult:
    """A new query of the same kind as `old`, with its scopes and settings."""
    return _run(store, old.kind, _given(list(examples)), old.scopes, changes, old)[0]


def _given(examples: Any) -> Callable[[Search], list[list[Example]]]:
    return lambda search: [as_examples(examples, search.sources, search.scopes[0].graph)]


@again_if_replaced
def _run(
    store: Store,
    kind: QueryKind,
    groups: Callable[[Search], list[list[Example]]],
    scope: Scopes,
    given: Mapping[str, Any],
    old: QueryRecord | None = None,
) -> list[QueryResult]:
    settings, scopes = (
        query_settings(QUESTIONS[kind].request, given, old.settings if old else None),
        as_scopes(scope, Address.parse),
    )
    sources, runs = cleaned_sources(store, [each.graph for each in scopes], settings.without_outliers)
    # "latest" is stored as the runs that it meant, so that the query can be explained later.
    search = Search(sources, scopes, replace(settings, without_outliers=runs), kind)
    try:
        results = question_for(kind, settings).answer(search, groups(search))
    except InputError:
        sources.confirm()
        raise
    if old is not None:
        results = [_with_news_marked(store, old, result) for result in results]
    return noting_if_behind(store, record(sources, results))


def _with_news_marked(store: Store, old: QueryRecord, result: QueryResult) -> QueryResult:
    if result.id == old.id:
        return result
    listed = {row.identity for row in show(store, old.id, top=2**31)}
    rows = tuple(replace(row, new=row.identity not in listed) for row in result)
    return replace(result, query=replace(result.query, previous=old.id), nominations=rows)
