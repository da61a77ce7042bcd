"""The nodes that stand for a graph's vertices, and their links to blocks.

A native graph has a node for every vertex. A packed one has a node, with an id and no data, only for each
vertex that a nomination, a verdict or a run points at.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..model.address import BlockPath
from ..model.arrays import Column
from ..model.errors import ChangedError
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy
from ..model.records import GraphRecord
from .blocks import block_key
from .drafts import Draft, hold
from .driver import Reader, Transaction
from .native import BATCH, batches


class VertexNodes(NamedTuple):
    part: str
    native: bool
    prefix: str = ""
    """Starts the ids in a graph of the user's own nodes, so that their `{id: …}` matches none of ours."""

    @classmethod
    def of(cls, graph: GraphRecord) -> "VertexNodes":
        return cls(graph.native_part or graph.key, bool(graph.native_part), f"{graph.name}:" * graph.own)

    @classmethod
    def read(cls, reader: Reader, graph_key: str) -> "VertexNodes":
        for name, native_part, own in reader.read("vertices/nodes", key=graph_key):
            return cls(native_part or graph_key, bool(native_part), f"{name}:" if own else "")
        raise ChangedError()

    def ids(self, vertices: Column) -> list[str]:
        """The `id` property of those vertices' nodes."""
        return [self.prefix + vertex for vertex in vertices.tolist()]


def add_nodes(draft: Draft, ids: Column) -> None:
    """Give those vertices of the draft's packed graph the nodes that they lack."""
    for batch in batches(ids):

        def add(transaction: Transaction, some: Column = batch) -> None:
            hold(transaction, draft.graph_key)
            transaction.run("vertices/add", graph_key=draft.graph_key, ids=some.tolist())

        draft.store.transact(add, idempotent=True)


def link_members(draft: Draft, nodes: VertexNodes, key: str, graph: Graph, hierarchy: Hierarchy) -> None:
    """Link each vertex to its deepest blocks in the hierarchy with that key."""
    direct = ((path, nodes.ids(graph.ids[hierarchy.direct_members(path)])) for path in hierarchy.blocks)
    for groups in block_groups(key, direct):
        rows = draft.write("vertices/link_blocks", groups=groups, hierarchy_key=key, vertex_part=nodes.part)
        if rows[0]["created"] != sum(len(group["ids"]) for group in groups):
            raise ChangedError()


def block_groups(key: str, members: Iterable[tuple[BlockPath, list[str]]]) -> Iterator[list[dict[str, Any]]]:
    """Blocks' keys with their members' ids, in batches."""
    groups, size = [], 0
    for path, ids in members:
        for start in range(0, len(ids), BATCH):
            groups.append({"key": block_key(key, path), "ids": ids[start : start + BATCH]})
            size += min(BATCH, len(ids) - start)
            if size >= BATCH:
                yield groups
                groups, size = [], 0
    if groups:
        yield groups
