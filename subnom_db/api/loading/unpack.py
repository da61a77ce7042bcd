"""Give a packed graph native nodes and relationships, for Cypher and Neo4j Browser."""

from dataclasses import replace

import numpy as np

from ...model.address import GIVEN, Address
from ...model.errors import ChangedError, InputError
from ...model.progress import log
from ...model.records import GraphRecord
from ...store.connection import Store, Transaction
from ...store.drafts import draft
from ...store.graphs import find_graph
from ...store.hierarchies import FOUND
from ...store.native import write_native
from ...store.refresh import lock_graph
from ...store.runs import assess, list_runs, read_run
from ...store.vertices import VertexNodes, link_members
from ..sources.stored import again_if_replaced, open_source
from .saving import block_by_block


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
    source = open_source(store, Address.parse(address).graph)
    if (record := source.record).kind == "reddit":
        from ..reddit.load import unpack as unpack_blocks

        return unpack_blocks(store, address)
    if record.own:
        raise InputError(f"{record.name} stands for your own nodes, which are never copied. Query those.")
    if record.native_part is not None:
        return 0
    log.info("Giving %s its %s nodes and relationships.", record.name, f"{record.vertices + record.edges:,}")
    graph, linked = source.host, _unlinked(record)
    with draft(store, record.key) as new:
        nodes = VertexNodes(new.key, native=True)
        write_native(new, record.name, graph, block_by_block(graph, source.hierarchy(GIVEN)))
        for key, name in linked.items():
            link_members(new, nodes, key, graph, source.hierarchy(name))
        for run in list_runs(store, record.name):
            result = read_run(store, run)
            assess(new, nodes, result, np.flatnonzero([each in graph.position_of for each in result.ids]))

        def adopt(transaction: Transaction) -> None:
            now, _ = lock_graph(transaction, record)
            if now.native_part is not None or _unlinked(now) != linked:
                raise ChangedError()
            transaction.run("vertices/adopt", part=new.key, graph_key=record.key, linked=list(linked))

        new.publish(adopt)
    return 1


def with_nodes(store: Store, record: GraphRecord) -> GraphRecord:
    """The graph's record once Cypher can find its vertices."""
    if record.kind != "graph" or record.own or record.native_part is not None:
        return record
    unpack(store, Address(record.name))
    now = find_graph(store, record.name)
    if (now.key, now.fingerprint) != (record.key, record.fingerprint):
        raise ChangedError()
    return replace(record, native_part=now.native_part)


def _unlinked(record: GraphRecord) -> dict[str, str]:
    """By key, the hierarchies that a packed graph's vertices are not linked to."""
    return {each.key: each.name for each in record.hierarchies.values() if each.method != FOUND}
