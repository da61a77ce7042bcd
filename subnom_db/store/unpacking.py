"""Give a packed graph native nodes and relationships, out of sight, and publish them all at once."""

import numpy as np

from ..model.address import GIVEN
from ..model.errors import ChangedError
from ..model.graph import Graph
from ..model.records import GraphRecord, HierarchyRecord
from .connection import Store, Transaction
from .drafts import draft
from .graphs import confirm_current
from .hierarchies import FOUND
from .native import block_by_block, write_native
from .refresh import lock_graph, read_hierarchy
from .runs import assess, list_runs, read_run
from .vertices import VertexNodes, link_members


def write_nodes(store: Store, record: GraphRecord, graph: Graph) -> str:
    """Returns the key of the part that has them. `graph` is the contents of `record`."""
    linked = {key: read_hierarchy(store, hierarchy) for key, hierarchy in _unlinked(record).items()}
    confirm_current(store, record)
    with draft(store, record.key) as new:
        nodes = VertexNodes(new.key, native=True)
        write_native(new, record.name, graph, block_by_block(graph, linked[record.hierarchy(GIVEN).key]))
        for key, hierarchy in linked.items():
            link_members(new, nodes, key, graph, hierarchy)
        for run in list_runs(store, record.name):
            result = read_run(store, run)
            assess(new, nodes, result, np.flatnonzero([each in graph.position_of for each in result.ids]))

        def adopt(transaction: Transaction) -> None:
            now, _ = lock_graph(transaction, record)
            if now.native_part is not None or _unlinked(now).keys() != linked.keys():
                raise ChangedError()
            transaction.run("vertices/adopt", part=new.key, graph_key=record.key, linked=list(linked))

        new.publish(adopt)
    return new.key


def _unlinked(record: GraphRecord) -> dict[str, HierarchyRecord]:
    """By key, the hierarchies that a packed graph's vertices are not linked to."""
    return {each.key: each for each in record.hierarchies.values() if each.method != FOUND}
