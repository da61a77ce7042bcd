"""A stored graph as the engine sees it: subgraphs, pulled in as few values as possible."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np

from ...model.address import GIVEN, Address, BlockPath
from ...model.arrays import IntArray
from ...model.errors import ChangedError
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy
from ...model.packed import pack_positions, unpack_graph, unpack_positions
from ...model.records import Example, GraphRecord
from ...store.blocks import BlockRow, find_lineage, read_blocks, read_children
from ...store.connection import Reader, Store
from ...store.drafts import confirm_published
from ...store.graphs import find_graph, read_packed

if TYPE_CHECKING:
    from ...engine.deltas.protocol import Delta, DeltaSettings

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Past this, pulling the whole graph for the sake of a block's surroundings costs more than it tells.
MAX_HOSTED_EDGES = 3_000_000
_ATTEMPTS = 3


class GraphSource:
    """One published graph. Each block is pulled once, so the same block is always the same object."""

    can_shortlist = True

    def __init__(self, store: Store, record: GraphRecord) -> None:
        self.store = store
        self.record = record
        self.hosted = record.edges <= MAX_HOSTED_EDGES
        """Whether blocks come inside the whole graph, or each as a graph of its own. Set before pulling."""
        self.left_out: IntArray | None = None
        """Positions of vertices that no block is to hold. Set before pulling."""
        self._pulled: dict[tuple[str, BlockPath], Subgraph] = {}
        self._standalone: dict[bytes, Subgraph] = {}
        self._parts_read = {record.key}

    @cached_property
    def host(self) -> Graph:
        """The whole graph."""
        return read_packed(self.store, self.record)

    def row(self, address: Address) -> BlockRow:
        """The block at `address`, without its contents."""
        return find_lineage(self.store, self._hierarchy_key(address.hierarchy), address)[-1]

    def block(self, address: Address) -> Subgraph:
        if (address.hierarchy, address.path) not in self._pulled:
            self.row(address)
        return self.blocks(address.hierarchy, [address.path])[0]

    def blocks(self, hierarchy: str, paths: Sequence[BlockPath]) -> list[Subgraph]:
        """Blocks that are known to exist, in the order of `paths`."""
        wanted = dict.fromkeys(paths)
        if self.hosted:
            wanted = dict.fromkeys(path[:depth] for path in paths for depth in range(len(path) + 1))
        missing = [path for path in wanted if (hierarchy, path) not in self._pulled]
        if missing:
            key = self._hierarchy_key(hierarchy)
            for row in read_blocks(self.store, key, missing, members=True, packed=not self.hosted):
                self._pulled[hierarchy, row.path] = self._subgraph(hierarchy, row)
        return [self._pulled[hierarchy, path] for path in paths]

    def example(self, example: Example) -> Subgraph:
        if example.vertex_ids is None:
            return self.block(Address.parse(example.address))
        members = self._kept(np.unique(self.host.positions(example.vertex_ids)))
        if not self.hosted:
            return self._alone(members, lambda: self.host.induced(members))
        return Subgraph(self.host, members, self._enclosing(members))

    def hierarchy(self, name: str) -> Hierarchy:
        """Every block of a hierarchy, as positions in `host`."""
        rows = read_blocks(self.store, self._hierarchy_key(name), [()], members=True)
        blocks = {}
        while rows:
            blocks.update({row.path: self._members(row) for row in rows})
            rows = read_children(self.store, [row for row in rows if row.children], members=True)
        self.confirm()
        return Hierarchy(blocks, self.record.hierarchy(name).level_names)

    def delta(self, name: str, settings: "DeltaSettings") -> "Delta[Any]":
        from ...engine.deltas.registry import is_delta, make_delta

        if is_delta(name):
            return make_delta(name, settings)
        from ..measure.learn import saved_delta

        return saved_delta(self.store, name, settings)

    def confirm(self, reader: Reader | None = None) -> None:
        """Raise ChangedError unless all that was read is still published, and so was read whole."""
        confirm_published(reader or self.store, sorted(self._parts_read))

    def _hierarchy_key(self, name: str) -> str:
        key = self.record.hierarchy(name).key
        self._parts_read.add(key)
        return key

    def _subgraph(self, hierarchy: str, row: BlockRow) -> Subgraph:
        members = self._members(row)
        if self.hosted:
            parent = self._pulled[hierarchy, row.path[:-1]] if row.path else None
            return Subgraph(self.host, members, parent, row.path)
        packed = row.packed if len(members) == row.size else None
        return self._alone(members, lambda: unpack_graph(packed) if packed else self.host.induced(members))

    def _alone(self, members: IntArray, pull: Callable[[], Graph]) -> Subgraph:
        # Equal members give one object, which is how an example knows itself among the candidates.
        key = pack_positions(members)
        if key not in self._standalone:
            self._standalone[key] = Subgraph.whole(pull())
        return self._standalone[key]

    def _members(self, row: BlockRow) -> IntArray:
        if row.members is None:
            raise ChangedError()
        return self._kept(unpack_positions(row.members))

    def _enclosing(self, members: IntArray) -> Subgraph:
        return self.blocks(GIVEN, [self.hierarchy(GIVEN).enclosing(self.host, members).path])[0]

    def _kept(self, members: IntArray) -> IntArray:
        return members if self.left_out is None else members[~np.isin(members, self.left_out)]


def open_source(store: Store, graph: str | GraphRecord) -> GraphSource:
    record = find_graph(store, graph) if isinstance(graph, str) else graph
    if record.kind == "reddit":
        from ..reddit.source import RedditSource

        return RedditSource(store, record)
    return GraphSource(store, record)


class Sources(dict[str, GraphSource]):
    """The graphs of one piece of work, each opened once."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def __missing__(self, name: str) -> GraphSource:
        self[name] = open_source(self.store, name)
        return self[name]

    def of(self, example: Example) -> GraphSource:
        return self[Address.parse(example.address).graph]


def again_if_replaced(work: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Start over when a graph is replaced under the work, so that the caller gets the old or the new."""

    @wraps(work)
    def attempts(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for _ in range(_ATTEMPTS - 1):
            try:
                return work(*args, **kwargs)
            except ChangedError:
                continue
        return work(*args, **kwargs)

    return attempts
