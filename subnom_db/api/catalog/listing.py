"""List what is stored."""

from dataclasses import dataclass

from ...model.address import Address
from ...model.graph import Graph
from ...model.packed import pack_graph, unpack_graph
from ...model.records import GraphRecord, QueryRecord
from ...store import graphs as stored_graphs
from ...store import queries as stored_queries
from ...store.blocks import read_children
from ...store.connection import Store
from ..query.recording import show as show
from ..sources.stored import again_if_replaced, open_source


@dataclass(frozen=True)
class BlockInfo:
    block: str
    size: int
    children: int
    members: tuple[str, ...] | None = None


def graphs(store: Store) -> list[GraphRecord]:
    return stored_graphs.list_graphs(store)


@again_if_replaced
def blocks(store: Store, address: str | Address, *, members: bool = False) -> list[BlockInfo]:
    """The blocks directly under `address`; for a block with none under it, that block."""
    address = Address.parse(address)
    source = open_source(store, address.graph)
    parent = source.row(address)
    rows = read_children(store, [parent]) or ([parent] if address.path else [])
    ids: list[tuple[str, ...] | None] = [None] * len(rows)
    if members:
        pulled = source.blocks(address.hierarchy, [row.path for row in rows], surroundings=False)
        ids = [tuple(block.ids.tolist()) for block in pulled]
    source.confirm()
    return [
        BlockInfo(str(address.at(row.path)), row.size, row.children, vertices)
        for row, vertices in zip(rows, ids, strict=True)
    ]


@again_if_replaced
def graph(store: Store, address: str | Address) -> Graph:
    """A graph, or the subgraph on one block, in memory."""
    address = Address.parse(address)
    source = open_source(store, address.graph)
    # A copy, since the caller may change it and queries share the original.
    return unpack_graph(pack_graph(source.block(address).graph))


def queries(
    store: Store, graph: str | None = None, *, offset: int = 0, limit: int = 2**31
) -> list[QueryRecord]:
    """Newest first."""
    return stored_queries.list_queries(store, graph, offset, limit)
