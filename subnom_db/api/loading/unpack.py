"""Give a packed graph native nodes and relationships, for Cypher and Neo4j Browser."""

from ...model.address import Address
from ...model.errors import InputError
from ...store.connection import Store
from ...store.graphs import find_graph
from ..reddit.load import unpack as unpack_blocks
from ..sources.cypher import with_nodes
from ..sources.stored import again_if_replaced


@again_if_replaced
def unpack(store: Store, address: str | Address) -> int:
    """Give a packed graph a node for each vertex and a relationship for each edge.

    Parameters
    ----------
    address
        A graph. Of a Reddit graph, it can be one period or subreddit.

    Returns
    -------
    int
        How many blocks were unpacked, counting a whole graph as one. 0 if it had its nodes already.

    Examples
    --------
    >>> db.unpack("demo-brain")
    0
    """
    record = find_graph(store, Address.parse(address).graph)
    if record.kind == "reddit":
        return unpack_blocks(store, address)
    if record.own:
        raise InputError(f"{record.name} stands for your own nodes, which are never copied. Query those.")
    return int(with_nodes(store, record) is not record)
