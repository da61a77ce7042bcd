"""Nominate in stored graphs: pull the candidates, rank them, and write the nominations back."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...engine.nominate.ranking import Ranking, rank, rank_each
from ...model.address import Address
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.records import Example, Nomination, QueryRecord, QueryResult, QuerySettings, VertexNomination
from ...store.blocks import block_key, read_children
from ...store.connection import Store, Transaction
from ...store.drafts import draft
from ...store.graphs import publish_hierarchy
from ...store.queries import find_query, new_query_id, write_query
from ...store.user_cypher import select_where
from ..loading.saving import stage_hierarchy
from ..sources.stored import Sources, again_if_replaced, open_source
from .candidates import Candidates, nothing_to_rank
from .examples import as_examples
from .search import delta_settings, grow_hierarchy, query_settings

# More is stored than shown, so that verdicts can bring a candidate up from below the cut.
_STORED_AT_LEAST = 100
_STORED_PER_EXAMPLE_VERTEX = 5


def nominate(store: Store, examples: Any, scope: str | Address, **settings: Any) -> QueryResult:
    """Rank the blocks under `scope` by their Δ to the closest example, and store the query.

    See `as_examples` for the examples, and `QuerySettings` for the settings.
    """
    scope = Address.parse(scope)
    return _run(store, [as_examples(examples, scope.graph)], scope, query_settings(settings))[0]


def nominate_each(
    store: Store, parent: str | Address, scope: str | Address, **settings: Any
) -> list[QueryResult]:
    """One query for each block directly under `parent`."""
    parent = Address.parse(parent)
    children = read_children(store, [open_source(store, parent.graph).row(parent)])
    if not children:
        raise InputError(f"{parent} has no blocks under it to use as examples.")
    groups = [[Example(str(parent.at(child.path)))] for child in children]
    return _run(store, groups, Address.parse(scope), query_settings(settings))


def rerun(store: Store, query: str, **changes: Any) -> QueryResult:
    """A new query with the examples, scope and settings of a stored one, on the graphs as they are now."""
    old = find_query(store, query)
    return nominate(store, list(old.examples), old.scope, **{**asdict(old.settings), **changes})


@again_if_replaced
def _run(
    store: Store, groups: Sequence[Sequence[Example]], scope: Address, settings: QuerySettings
) -> list[QueryResult]:
    if not all(groups):
        raise InputError("A query needs at least one example.")
    search = _Search(store, scope, settings)
    if settings.vertices:
        results = search.publish([search.rank_vertices(group) for group in groups])
    elif search.grows:
        results = [search.rank_grown(group) for group in groups]
    else:
        results = search.publish(search.rank_blocks(groups))
    return [replace(result, nominations=result.nominations[: settings.top]) for result in results]


class _Search:
    def __init__(self, store: Store, scope: Address, settings: QuerySettings) -> None:
        self.store, self.scope, self.settings = store, scope, settings
        self.sources = Sources(store)
        self.source = self.sources[scope.graph]
        self.candidates = Candidates(self.source, scope, settings)
        self.grows = settings.grow or not self.candidates.scope_row.children
        self._examples: dict[Example, Subgraph] = {}
        self.stored = max(settings.top, _STORED_AT_LEAST)
        if self.grows or settings.vertices:
            self.source.hosted = True
        elif self.candidates.shortlisted:
            self.source.hosted = False
        if settings.without_outliers is not None:
            from ..jobs.clean import find_run_of, outlier_positions

            # "latest" is stored as the run that it meant, so that the query can be explained later.
            run = find_run_of(store, self.source.record, settings.without_outliers).id
            self.source.left_out = outlier_positions(store, self.source.record, run)
            self.settings = replace(settings, without_outliers=run)
        self.delta = self.source.delta(settings.delta, delta_settings(settings))

    def rank_blocks(self, groups: Sequence[Sequence[Example]]) -> list[QueryResult]:
        if len(groups) > 1 and self.candidates.shortlisted:
            return [result for group in groups for result in self.rank_blocks([group])]
        examples = [example for group in groups for example in self._pull(group)]
        rows = self.candidates.rows_for(examples)
        pulled = self.source.blocks(self.scope.hierarchy, [row.path for row in rows])
        blocks = [block for block in pulled if block.size]
        named = [(self.scope.at(row.path), row.size) for row, b in zip(rows, pulled, strict=True) if b.size]
        if len(groups) == 1:
            rankings = [rank(examples, blocks, self.delta)]
        else:
            rankings = rank_each(examples, blocks, self.delta)
        count = self.candidates.count
        if len(rows) < count:
            note = f", on a shortlist of {len(rows):,} by signature"
            rankings = [replace(ranking, used=ranking.used + note) for ranking in rankings]
        return [
            self._block_result(new_query_id(), group, ranking, named, count)
            for group, ranking in zip(groups, rankings, strict=True)
        ]

    def rank_grown(self, group: Sequence[Example]) -> QueryResult:
        """The grown candidates become a hierarchy, published together with the query."""
        if self.settings.where is not None:
            raise InputError("--where narrows stored blocks, and these candidates are grown. Try --vertices.")
        examples, scope = self._pull(group), self.source.block(self.scope)
        paths = [row.path for row in self.candidates.rows_for(examples)]
        seeds = [block.members for block in self.source.blocks(self.scope.hierarchy, paths)]
        grown = grow_hierarchy(examples, scope, seeds, self.settings)
        blocks = [Subgraph(scope.host, grown.blocks[path], scope, path) for path in grown.children()]
        ranking = rank(examples, blocks, self.delta)
        root = Address(self.scope.graph, new_query_id())
        named = [(root.at(block.path), block.size) for block in blocks]
        result = self._block_result(root.hierarchy, group, ranking, named, len(blocks))
        with draft(self.store, self.source.record.key) as new:
            staged = stage_hierarchy(new, root, scope.host, grown, method="grown")
            result = replace(result, query=replace(result.query, hierarchy_key=staged.key))

            def publish(transaction: Transaction) -> None:
                publish_hierarchy(transaction, self.source.record, staged)
                self._write(transaction, [result])

            new.publish(publish)
        return result

    def rank_vertices(self, group: Sequence[Example]) -> QueryResult:
        from ...engine.nominate.vertices import rank_vertices

        examples, scope = self._pull(group), self.source.block(self.scope)
        ranking = rank_vertices(examples, scope, delta_settings(self.settings))
        ids, scores = scope.host.ids[ranking.vertices], ranking.score
        if self.settings.where is not None:
            key = self.source.record.key
            allowed = select_where(self.store, "graphs/where", self.settings.where, graph_key=key)
            kept = np.array([vertex in allowed for vertex in ids.tolist()], dtype=bool)
            ids, scores = ids[kept], scores[kept]
        query = self._record(new_query_id(), group, ranking.used, len(ids))
        stored = max(self.stored, _STORED_PER_EXAMPLE_VERTEX * query.example_size)
        label = " + ".join(example.label for example in group)
        rows = enumerate(zip(ids[:stored].tolist(), scores[:stored].tolist(), strict=True), start=1)
        return QueryResult(query, tuple(VertexNomination(query.id, label, n, *row, n) for n, row in rows))

    def publish(self, results: list[QueryResult]) -> list[QueryResult]:
        self.store.transact(lambda transaction: self._write(transaction, results), idempotent=True)
        return results

    def _pull(self, group: Sequence[Example]) -> list[Subgraph]:
        for example in group:
            if example not in self._examples:
                source = self.sources.of(example)
                if source is not self.source:
                    source.hosted &= self.source.hosted
                self._examples[example] = source.example(example)
        return [self._examples[example] for example in group]

    def _record(self, query_id: str, group: Sequence[Example], used: str, count: int) -> QueryRecord:
        if not count:
            self.source.confirm()
            raise nothing_to_rank(self.scope, self.settings)
        return QueryRecord(
            id=query_id,
            examples=tuple(group),
            scope=str(self.scope),
            settings=self.settings,
            graph=self.scope.graph,
            graph_key=self.source.record.key,
            hierarchy_key=self.candidates.hierarchy.key,
            scope_hierarchy_key=self.candidates.hierarchy.key,
            example_graph_keys=tuple(self.sources.of(example).record.key for example in group),
            example_size=max(example.size for example in self._pull(group)),
            used=used or self.settings.delta,
            candidates=count,
        )

    def _block_result(
        self,
        query_id: str,
        group: Sequence[Example],
        ranking: Ranking,
        named: Sequence[tuple[Address, int]],
        count: int,
    ) -> QueryResult:
        # The example itself, and blocks left empty, were not ranked.
        count = count - len(named) + len(ranking.order) if len(ranking.order) else 0
        query = replace(
            self._record(query_id, group, ranking.used, count), evidence_names=tuple(ranking.evidence)
        )
        return QueryResult(
            query,
            tuple(
                Nomination(
                    query=query_id,
                    example=group[ranking.closest_example[place]].label,
                    rank=place + 1,
                    block=str(named[candidate][0]),
                    delta=float(ranking.delta[place]),
                    probability=float(ranking.probability[place]),
                    size=named[candidate][1],
                    evidence={name: float(values[place]) for name, values in ranking.evidence.items()},
                    first_rank=place + 1,
                )
                for place, candidate in enumerate(ranking.order[: self.stored].tolist())
            ),
        )

    def _write(self, transaction: Transaction, results: Sequence[QueryResult]) -> None:
        for source in self.sources.values():
            source.confirm(transaction)
        for result in results:
            blocks = [
                Address.parse(each.address) for each in result.query.examples if each.vertex_ids is None
            ]
            keys = [
                block_key(self.sources[b.graph].record.hierarchy(b.hierarchy).key, b.path) for b in blocks
            ]
            write_query(transaction, result, keys)
