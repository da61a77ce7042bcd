"""A stored graph as a source, pulled in as few values as possible."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...model.address import Address, BlockPath
from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.errors import ChangedError
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy, Level
from ...model.indexes import kept_index, share_indexes
from ...model.packed import unpack_graph, unpack_positions
from ...model.records import GraphRecord
from ...store.blocks import BlockRow, block_key, find_lineage, read_blocks, read_children
from ...store.connection import Reader, Store
from ...store.drafts import confirm_published
from ...store.graphs import confirm_current
from ...store.hierarchies import read_level_index
from ...store.models import list_models, read_model
from ...store.user_cypher import select_where
from .cache import remembered, stored_graph
from .cypher import check_vertex_predicate, follows_members, vertices_where, with_nodes
from .source import Source

if TYPE_CHECKING:
    from ...engine.deltas.registry import SavedModel

Result = TypeVar("Result")


class GraphSource(Source):
    """One published graph. No block holds the vertices at the positions `left_out`."""

    def __init__(self, store: Store, record: GraphRecord, left_out: IntArray | None = None) -> None:
        self.store, self.record, self._left_out = store, record, left_out
        self._rows: dict[Address, BlockRow] = {}
        self._pulled: dict[tuple[str, BlockPath], Subgraph] = {}
        self._parts_read = {record.key}

    @cached_property
    def host(self) -> Graph:
        size = self.record.vertices + self.record.edges
        graph = stored_graph(self.store, self.record)
        if not (captions := self.record.captions):
            return graph
        captioned = self._remembered(tuple(captions.items()), size, lambda: replace(graph, captions=captions))
        share_indexes(graph, captioned)
        return captioned

    def hierarchy(self, name: str) -> Hierarchy:
        key, record = self._hierarchy_key(name), self.record.hierarchy(name)

        def read() -> dict[BlockPath, IntArray]:
            rows, blocks = read_blocks(self.store, key, [()], members=True, whole=self.record.vertices), {}
            while rows:
                blocks.update({row.path: self._members(row) for row in rows})
                rows = read_children(self.store, [row for row in rows if row.children], members=True)
            return blocks

        blocks = self._remembered(key, self.record.vertices * (record.depth + 1), read)
        return Hierarchy({path: self.kept(members) for path, members in blocks.items()}, record.level_names)

    def row(self, address: Address) -> BlockRow:
        """The block at `address`, without its contents."""
        if address not in self._rows:
            self._rows[address] = find_lineage(self.store, self._hierarchy_key(address.hierarchy), address)[
                -1
            ]
        return self._rows[address]

    def has_blocks(self, address: Address) -> bool:
        return bool(self.row(address).children)

    def level(self, scope: Address, depth: int) -> Level:
        if depth > self.record.hierarchy(scope.hierarchy).depth:
            return Level.of([])
        return self._index(scope.hierarchy, depth)[0].under(scope.path)

    def signatures(self, hierarchy: str, level: Level) -> FloatArray:
        from ...engine.describe.signature import SIGNATURE_VERSION, signatures

        whole, found, version = self._index(hierarchy, level.depth)

        name = f"signatures {SIGNATURE_VERSION} {self._hierarchy_key(hierarchy)} {level.depth}"

        def afresh() -> list[FloatArray]:
            blocks = GraphSource(self.store, self.record).hierarchy(hierarchy).blocks
            return [signatures(self.host, [blocks[path] for path in whole.paths()])]

        if version != SIGNATURE_VERSION:
            found = self._remembered(name, 32 * len(whole), lambda: kept_index(self.host, name, afresh)[0])
        return found if len(level) == len(whole) else found[level.rows]

    def blocks(
        self, hierarchy: str, paths: Sequence[BlockPath], *, surroundings: bool = True
    ) -> list[Subgraph]:
        key = self._hierarchy_key(hierarchy)
        if not surroundings:
            return list(map(self._alone, self._read_blocks(key, paths, packed=True)))
        wanted = dict.fromkeys(path[:depth] for path in paths for depth in range(len(path) + 1))
        if missing := [path for path in wanted if (hierarchy, path) not in self._pulled]:
            for row in self._read_blocks(key, missing):
                parent = self._pulled[hierarchy, row.path[:-1]] if row.path else None
                members = self.kept(self._members(row))
                self._pulled[hierarchy, row.path] = Subgraph(self.host, members, parent, row.path)
        return [self._pulled[hierarchy, path] for path in paths]

    def kept(self, members: IntArray) -> IntArray:
        return members if self._left_out is None else members[~np.isin(members, self._left_out)]

    def blocks_where(self, predicate: str, scope: Address, level: Level) -> Level:
        if follows_members(self.record, predicate):
            self.record = with_nodes(self.store, self.record)
        key = self._hierarchy_key(scope.hierarchy)
        allowed = select_where(
            self.store, "blocks/where", predicate, part=key, level=level.depth, path=list(scope.path)
        )
        return level.take(np.flatnonzero([block_key(key, path) in allowed for path in level.paths()]))

    def vertices_where(self, predicate: str) -> BoolArray:
        check_vertex_predicate(self.record, self.host, predicate)
        self.record = with_nodes(self.store, self.record)
        return vertices_where(self.store, self.record, self.host, predicate)

    def candidate_rows(self, cypher: str) -> list[IntArray]:
        from .cypher import candidate_rows

        return candidate_rows(self.store, self.record.name, self.host, cypher)

    def saved_models(self) -> "Sequence[SavedModel]":
        return saved_models(self.store)

    def confirm(self, reader: Reader | None = None) -> None:
        """Raise ChangedError unless all that was read is still published, and so was read whole."""
        confirm_published(reader or self.store, sorted(self._parts_read))
        confirm_current(reader or self.store, self.record)

    def _read_blocks(self, key: str, paths: Sequence[BlockPath], *, packed: bool = False) -> list[BlockRow]:
        """With their members, which are positions that mean nothing in another version of the graph."""
        rows = read_blocks(self.store, key, paths, members=True, packed=packed, whole=self.record.vertices)
        confirm_current(self.store, self.record)
        return rows

    def _members(self, row: BlockRow) -> IntArray:
        if row.size == self.record.vertices:
            return np.arange(row.size, dtype=np.int32)
        if row.members is None:
            raise ChangedError()
        return unpack_positions(row.members)

    def _hierarchy_key(self, name: str) -> str:
        key = self.record.hierarchy(name).key
        self._parts_read.add(key)
        return key

    def _index(self, hierarchy: str, depth: int) -> tuple[Level, FloatArray, int]:
        key, size = self._hierarchy_key(hierarchy), 32 * self.record.hierarchy(hierarchy).blocks
        return self._remembered((key, depth), size, lambda: read_level_index(self.store, key, depth))

    def _remembered(self, name: object, size: int, read: Callable[[], Result]) -> Result:
        def read_whole() -> Result:
            found = read()
            self.confirm()
            return found

        return remembered((self.record.key, self.record.fingerprint, name), size, read_whole)

    def _alone(self, row: BlockRow) -> Subgraph:
        members = self._members(row)
        if row.packed is None:
            return Subgraph.whole(Subgraph(self.host, self.kept(members)).graph)
        kept = np.searchsorted(members, self.kept(members))
        return Subgraph.whole(Subgraph(unpack_graph(row.packed), kept).graph)


def saved_models(store: Store) -> "list[SavedModel]":
    from ...engine.deltas.registry import SavedModel

    return [
        SavedModel(each.name, each.kind, each.summary, partial(read_model, store, each.name, each.kind))
        for each in list_models(store)
    ]
