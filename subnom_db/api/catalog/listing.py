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
    """The stored graphs.

    Returns
    -------
    list of GraphRecord
        Each with its `name`, its numbers of `vertices` and `edges`, and its `hierarchies`.

    Examples
    --------
    >>> "demo-brain" in [each.name for each in db.graphs()]
    True
    """
    return stored_graphs.list_graphs(store)


@again_if_replaced
def blocks(store: Store, address: str | Address, *, members: bool = False) -> list[BlockInfo]:
    """The blocks directly under an address or, for a block with none under it, that block.

    Parameters
    ----------
    address
        Of a graph, a hierarchy or a block.
    members
        Also list each block's vertex ids.

    Returns
    -------
    list of BlockInfo
        Each with its address as `block`, its `size` and its number of `children`.

    Examples
    --------
    >>> [each.block for each in db.blocks("demo-brain")]
    ['demo-brain:left', 'demo-brain:right']
    """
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
    """A stored graph, or the subgraph on one block, in memory.

    Parameters
    ----------
    address
        Of the graph or block.

    Returns
    -------
    Graph
        A copy, which can be changed.

    Examples
    --------
    >>> db.graph("demo-brain:left").n_vertices < db.graph("demo-brain").n_vertices
    True
    """
    address = Address.parse(address)
    source = open_source(store, address.graph)
    # A copy, since the caller may change it and queries share the original.
    return unpack_graph(pack_graph(source.block(address).graph))


def queries(
    store: Store, graph: str | None = None, *, offset: int = 0, limit: int = 2**31
) -> list[QueryRecord]:
    """The stored queries.

    Parameters
    ----------
    graph
        Only those whose scope is in this graph.
    offset, limit
        How many to skip, and the most to return.

    Returns
    -------
    list of QueryRecord
        Newest first.

    Examples
    --------
    >>> result = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size")
    >>> db.queries("demo-brain")[0].id == result.id
    True
    """
    return stored_queries.list_queries(store, graph, offset, limit)
