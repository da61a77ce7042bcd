"""The last step of the pipeline, where there is a database: write results back, and read them again."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ...model.address import Address
from ...model.errors import ConflictError, InputError, LimitError
from ...model.graph import Subgraph
from ...model.hierarchy import Hierarchy
from ...model.limits import MAX_EXAMPLE_BYTES
from ...model.records import Example, HierarchyRecord, QueryRecord
from ...model.results import QueryResult
from ...store.blocks import block_key
from ...store.connection import Store, Transaction
from ...store.drafts import Draft, draft, hold
from ...store.graphs import publish_hierarchy
from ...store.hierarchies import FOUND
from ...store.queries import find_query, read_example_keys, read_nominations, write_new_search, write_query
from ..catalog.notebook import drawing
from ..sources.outliers import cleaned_sources
from ..sources.stored import StoredSources, again_if_replaced
from .background import finish


def record(sources: StoredSources, results: Sequence[QueryResult]) -> list[QueryResult]:
    """Store the queries in one transaction, with the candidates that were found for them as hierarchies."""
    for result in results:
        if sum(len(example.packed or b"") for example in result.query.examples) > MAX_EXAMPLE_BYTES:
            raise LimitError("That example is too large to keep with a query. Load it as a graph first.")
    with ExitStack() as stack:
        drafts: list[Draft] = []
        staged: list[dict[str, HierarchyRecord]] = [{} for _ in results]
        for result, own in zip(results, staged, strict=True):
            for graph, found in _found(result).items():
                drafts.append(stack.enter_context(draft(sources.store, sources[graph].record.key)))
                own[graph] = _stage(drafts[-1], Address(graph, result.id), sources, found)
        results = [_with_keys(sources, *pair) for pair in zip(results, staged, strict=True)]

        def write(transaction: Transaction) -> None:
            sources.confirm(transaction)
            for result, own in zip(results, staged, strict=True):
                for graph, hierarchy in own.items():
                    publish_hierarchy(transaction, sources[graph].record, hierarchy)
                key_of = partial(_block_key, sources, own)
                write_query(transaction, result, key_of)

        if drafts:
            drafts[0].publish(write, together_with=drafts[1:])
        else:
            sources.store.transact(write, idempotent=True)
    return [result[: result.query.shown] for result in results]


def record_new_search(
    sources: StoredSources, result: QueryResult, known: int, then: Callable[[Transaction], None]
) -> None:
    """Store a query as a further search has left it, in one transaction with `then`.

    The rows after the first `known` are new, and get a hierarchy of their own: a published one never changes.
    """
    query, root = result.query, Address.parse(str(result[-1].block)).at(())
    with ExitStack() as stack:
        new, staged = None, {}
        for graph, found in _found(result[known:]).items():
            new = stack.enter_context(draft(sources.store, sources[graph].record.key))
            staged[graph] = _stage(new, root, sources, found)
            query = replace(query, further_keys=(*query.further_keys, new.key))

        def write(transaction: Transaction) -> None:
            hold(transaction, query.graph_key)
            sources.confirm(transaction)
            for graph, hierarchy in staged.items():
                publish_hierarchy(transaction, sources[graph].record, hierarchy)
            key_of = partial(_block_key, sources, staged)
            write_new_search(transaction, replace(result, query=query), known, key_of)
            then(transaction)

        if new is None:
            sources.store.transact(write, idempotent=True)
        else:
            new.publish(write)


@again_if_replaced
def show(
    store: Store, query: str, *, top: int | None = None, reviewed: bool = True, wait: bool = True
) -> QueryResult:
    """A stored query's ranking.

    Parameters
    ----------
    query
        The stored query's id.
    top
        How many rows. By default, as many as when the query was made.
    reviewed
        As it stands after any verdicts, or else as it first was.
    wait
        First let any search finish that a verdict began in this process.

    Returns
    -------
    QueryResult
        The nominations, best first.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> [row.rank for row in db.show(query, top=2)]
    [1, 2]
    """
    if top is not None and top < 1:
        raise InputError("`top` must be at least 1.")
    if wait and reviewed:
        finish(query=query)
    found = find_query(store, query)
    contents = _Contents(store, found)
    rows = read_nominations(store, found, min(top or found.shown, 2**31), contents.nominated, reviewed)
    contents.blocks = [Address.parse(row.block) for row in rows if row.block is not None]
    if contents.blocks:
        draw = partial(drawing, list(found.examples), contents.example)
        rows = tuple(replace(row, draw=draw) for row in rows)
    return QueryResult(found, rows, contents.example)


def sources_of(store: Store, query: QueryRecord) -> StoredSources:
    """The graphs as a stored query saw them."""
    graphs = [Address.parse(scope).graph for scope in query.scopes]
    return cleaned_sources(store, graphs, query.settings.without_outliers)[0]


class _Contents:
    """The vertices behind a stored result, fetched when first asked for."""

    def __init__(self, store: Store, query: QueryRecord) -> None:
        self._store, self._query = store, query
        self.blocks: list[Address] = []

    def nominated(self, graph: str, block: str | None, vertex: str | None) -> Subgraph:
        source = self._sources[graph]
        if block is None:
            members = source.host.positions([vertex] if vertex and vertex in source.host.position_of else [])
        elif (address := Address.parse(block)).found_by == self._query.id:
            members = self._pulled[address].members
        else:
            return self._pulled[address]
        # It was compared as a part of the scope.
        around = (
            source.block(scope) for scope in map(Address.parse, self._query.places) if scope.graph == graph
        )
        holding = (each for each in around if np.isin(members[:1], each.members).all())
        return Subgraph(source.host, members, next(holding, None))

    def example(self, example: Example) -> Subgraph:
        # A scope can be asked for too, and needs no check: its query goes with it.
        if example in self._query.examples and (source := self._sources.of(example)) is not None:
            address, query = Address.parse(example.address), self._query
            unchanged = source.record.key == query.example_graph_keys[query.examples.index(example)]
            if unchanged and example.vertex_ids is None:
                unchanged = address.hierarchy in source.record.hierarchies and _block_key(
                    self._sources, {}, address
                ) in read_example_keys(self._store, query.id)
            if not unchanged:
                raise ConflictError(
                    f"The example {example.label} was replaced or dropped after query {query.id}. "
                    "Run the query again."
                )
        return self._sources.example(example)

    @cached_property
    def _sources(self) -> StoredSources:
        return sources_of(self._store, self._query)

    @cached_property
    def _pulled(self) -> dict[Address, Subgraph]:
        pulled = dict(zip(self.blocks, self._sources.blocks(self.blocks), strict=True))
        self._sources.confirm()
        return pulled


def _found(result: QueryResult) -> dict[str, Hierarchy]:
    """For each graph, the candidates that are no stored block."""
    blocks: dict[str, dict[tuple[str, ...], Subgraph]] = {}
    for row in result:
        if row.block is not None and (address := Address.parse(row.block)).found_by == result.id:
            blocks.setdefault(row.graph, {})[address.path] = row.subgraph
    return {
        graph: Hierarchy(
            {(): np.unique(np.concatenate([block.members for block in found.values()]))}
            | {path: block.members for path, block in found.items()}
        )
        for graph, found in blocks.items()
    }


def _stage(new: Draft, root: Address, sources: StoredSources, found: Hierarchy) -> HierarchyRecord:
    from ..loading.saving import stage_hierarchy

    return stage_hierarchy(new, root, sources[root.graph].host, found, method=FOUND)


def _with_keys(
    sources: StoredSources, result: QueryResult, staged: dict[str, HierarchyRecord]
) -> QueryResult:
    """With the keys of every graph and hierarchy whose removal must take the query along."""
    query = result.query
    hierarchy_key = staged[query.graph].key if query.graph in staged else query.hierarchy_key
    others = [place for place in query.places if place != query.scope]
    keys = [
        key
        for address in map(Address.parse, others)
        for record in [sources[address.graph].record]
        for key in (record.key, record.hierarchy(address.hierarchy).key)
    ]
    further = dict.fromkeys([*keys, *(each.key for each in staged.values() if each.key != hierarchy_key)])
    return replace(result, query=replace(query, hierarchy_key=hierarchy_key, further_keys=tuple(further)))


def _block_key(sources: StoredSources, staged: dict[str, HierarchyRecord], address: Address) -> str:
    own = staged.get(address.graph)
    if own is None or own.name != address.hierarchy:
        own = sources[address.graph].record.hierarchy(address.hierarchy)
    return block_key(own.key, address.path)
