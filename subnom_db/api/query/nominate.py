"""Query stored graphs by example, and write the nominations back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from ...model.address import Address, natural_order
from ...model.errors import InputError
from ...model.records import Example, QueryKind, QueryRecord
from ...model.results import QueryResult
from ...store.connection import Store
from ...store.queries import find_query
from ..loading.behind import noting_if_behind
from ..sources.outliers import cleaned_sources
from ..sources.stored import again_if_replaced
from .examples import as_examples
from .pipeline import Search
from .rankers import answer
from .recording import record
from .settings import as_scopes, query_settings

Scopes = str | Address | Iterable[str | Address]


def nominate(
    store: Store, examples: Any = (), scope: Scopes = (), *, pattern: str | None = None, **settings: Any
) -> QueryResult:
    """Rank what is under `scope` by its Δ to the closest example, and store the query.

    `examples` is whatever `as_examples` takes. `scope` is an address or several, in any graphs. The settings
    are the fields of `QuerySettings`.
    """
    if pattern is not None:
        examples = [examples, Example(pattern=pattern)]
    return _run(store, "nominate", _given(examples), scope, settings)[0]


def expand(store: Store, members: Any, scope: str | Address | None = None, **settings: Any) -> QueryResult:
    """Rank the vertices of `scope` by their chance of belonging with `members`, and store the query.

    `members` are given as an example is. If they name their graph, that is the default scope.
    """
    first = members[0] if isinstance(members, list | tuple) and members else members
    if scope is None and not isinstance(first, str | Address | Example):
        raise InputError("Give a `scope`, to say which graph the members are from.")
    scope = scope or Address(Address.parse(first.address if isinstance(first, Example) else first).graph)
    return _run(store, "expand", _given(members), scope, settings)[0]


def align(store: Store, first: str | Address, second: str | Address, **settings: Any) -> QueryResult:
    """Find each vertex of the graph or block `first` its partner in `second`, and store the query.

    The setting `known` takes pairs of ids, or the path of a table of them.
    """
    return _run(store, "align", _given(Address.parse(first)), second, settings)[0]


def nominate_each(store: Store, parent: str | Address, scope: Scopes, **settings: Any) -> list[QueryResult]:
    """One query for each block directly under `parent`."""
    above = Address.parse(parent)

    def children(search: Search) -> list[list[Example]]:
        source = search.sources[above.graph]
        if not source.has_blocks(above):
            raise InputError(f"{above} has no blocks under it to use as examples.")
        paths = source.level(above, len(above.path) + 1).paths()
        return [[Example(str(above.at(path)))] for path in sorted(paths, key=natural_order)]

    return _run(store, "nominate", children, scope, settings)


def rerun(store: Store, query: str, **changes: Any) -> QueryResult:
    """A new query with the examples, scopes and settings of a stored one, on the graphs as they are now."""
    old = find_query(store, query)
    return ask_like(store, old, old.examples, **changes)


def ask_like(store: Store, old: QueryRecord, examples: Sequence[Example], **changes: Any) -> QueryResult:
    """A new query of the same kind as `old`, with its scopes and settings."""
    if old.kind == "track":
        from ..reddit.leads import track_again

        return track_again(store, old, changes.get("delta", old.settings.delta))
    return _run(store, old.kind, _given(list(examples)), old.scopes, asdict(old.settings) | changes)[0]


def _given(examples: Any) -> Callable[[Search], list[list[Example]]]:
    return lambda search: [as_examples(examples, search.sources, search.scopes[0].graph)]


@again_if_replaced
def _run(
    store: Store,
    kind: QueryKind,
    groups: Callable[[Search], list[list[Example]]],
    scope: Scopes,
    given: Mapping[str, Any],
) -> list[QueryResult]:
    settings, scopes = query_settings(given), as_scopes(scope, Address.parse)
    sources, runs = cleaned_sources(store, [each.graph for each in scopes], settings.without_outliers)
    # "latest" is stored as the runs that it meant, so that the query can be explained later.
    search = Search(sources, scopes, replace(settings, without_outliers=runs), kind)
    try:
        results = answer(search, groups(search))
    except InputError:
        sources.confirm()
        raise
    return noting_if_behind(store, record(sources, results))
