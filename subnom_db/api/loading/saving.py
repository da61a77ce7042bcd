"""Store a graph or a hierarchy that is in memory, all or nothing."""

from dataclasses import replace as with_fields

import numpy as np

from ...engine.describe.signature import SIGNATURE_VERSION, signatures
from ...model.address import GIVEN, Address, check_name
from ...model.errors import InputError, LimitError
from ...model.graph import Graph
from ...model.hierarchy import Hierarchy
from ...model.limits import MAX_VERTEX_ID_LENGTH
from ...model.origin import ELEMENT_ID, CypherOrigin, Origin
from ...model.progress import log
from ...model.records import GraphRecord, HierarchyRecord
from ...store import graphs
from ...store.connection import Store
from ...store.drafts import Draft, Writer, draft
from ...store.hierarchies import FOUND, write_blocks, write_level_index
from ...store.native import block_by_block, is_large, write_native
from ...store.packed import write_packed
from ...store.removal import Loss
from ...store.vertices import VertexNodes, add_nodes, link_members


def save_graph(
    store: Store,
    name: str,
    graph: Graph,
    hierarchy: Hierarchy | None = None,
    *,
    replace: bool = False,
    discard_verdicts: bool = False,
    origin: Origin | None = None,
) -> GraphRecord:
    """Store a graph that is in memory.

    Parameters
    ----------
    name
        What to call it.
    graph, hierarchy
        The graph, and its given blocks if it has any.
    replace, discard_verdicts
        Whether it may take the place of a graph of that name, and of one whose queries have verdicts.
    origin
        What a refresh reads again.

    Returns
    -------
    GraphRecord
        The stored graph's name and size.

    Examples
    --------
    >>> db.save_graph("left-half", db.graph("demo-brain:left"), replace=True).directed
    False
    """
    check_name("graph", name)
    check_ids(graph)
    graphs.check_graph_name(store, name, replace=replace, discard_verdicts=discard_verdicts)
    hierarchy = hierarchy or Hierarchy.flat(graph)
    from_neo4j = isinstance(origin, CypherOrigin)
    native = not from_neo4j and not is_large(graph)
    with draft(store) as new:
        fingerprint = write_packed(new, graph)
        if native:
            write_native(new, name, graph, block_by_block(graph, hierarchy))
        given = stage_hierarchy(new, Address(name), graph, hierarchy, nodes=VertexNodes(new.key, native))
        record = GraphRecord(
            name,
            new.key,
            graph.n_vertices,
            graph.n_edges,
            graph.directed,
            fingerprint=fingerprint,
            hierarchies={GIVEN: given},
            native_part=new.key if native else None,
            own=from_neo4j and ELEMENT_ID in graph.properties,
        )
        loss = new.publish(
            lambda transaction: graphs.publish_graph(
                transaction, record, replace=replace, discard_verdicts=discard_verdicts, origin=origin
            )
        )
    report_loss(loss)
    return record


def save_hierarchy(
    store: Store,
    record: GraphRecord,
    name: str,
    graph: Graph,
    hierarchy: Hierarchy,
    *,
    method: str,
    replace: bool = False,
    discard_verdicts: bool = False,
) -> HierarchyRecord:
    """Store a further hierarchy of the stored graph `record`, whose contents are `graph`."""
    check_hierarchy_name(store, record, name, replace=replace, discard_verdicts=discard_verdicts)
    with draft(store, record.key) as new:
        staged = stage_hierarchy(new, Address(record.name, name), graph, hierarchy, method=method)
        loss = new.publish(
            lambda transaction: graphs.publish_hierarchy(
                transaction, record, staged, replace=replace, discard_verdicts=discard_verdicts
            )
        )
    report_loss(loss)
    return staged


def check_hierarchy_name(
    store: Store, record: GraphRecord, name: str, *, replace: bool = False, discard_verdicts: bool = False
) -> None:
    """Raise now what publishing under this name would raise after the work."""
    if record.kind == "reddit":
        raise InputError(
            "A Reddit graph grows, so it takes no other hierarchy. Export a block and load that."
        )
    if check_name("hierarchy", name) == GIVEN:
        raise InputError(f"{GIVEN!r} is the hierarchy that was loaded with the graph. Choose another name.")
    if name in record.hierarchies:
        keys = [record.hierarchies[name].key]
        graphs.check_replaceable(store, "hierarchy", name, keys, replace, discard_verdicts)


def stage_hierarchy(
    new: Draft,
    root: Address,
    graph: Graph,
    hierarchy: Hierarchy,
    *,
    method: str = GIVEN,
    nodes: VertexNodes | None = None,
) -> HierarchyRecord:
    """Write a hierarchy into a draft of its own, ready for `publish_hierarchy`."""
    index_levels(new, graph, hierarchy)
    write_blocks(new, root, graph, hierarchy)
    nodes = nodes or VertexNodes.read(new.store, new.graph_key)
    if method == FOUND and not nodes.native:
        add_nodes(new, graph.ids[hierarchy.blocks[()]])
    if method == FOUND or nodes.native:
        link_members(new, nodes, new.key, graph, hierarchy)
    count = len(hierarchy.blocks) - 1
    return HierarchyRecord(
        root.hierarchy, new.key, new.graph_key, count, hierarchy.depth, hierarchy.level_names, method
    )


def index_levels(part: Writer, graph: Graph, hierarchy: Hierarchy) -> None:
    """Store each level's blocks with their signatures. Those of a large graph wait for a query."""
    for paths in hierarchy.levels():
        if is_large(graph):
            write_level_index(part, paths, np.empty(0), version=0)
        else:
            described = signatures(graph, [hierarchy.blocks[path] for path in paths])
            write_level_index(part, paths, described, SIGNATURE_VERSION)


def report_loss(loss: Loss | None) -> None:
    """Say what went with a graph or hierarchy that was replaced."""
    if loss and loss.queries:
        log.info("Removed %s.", with_fields(loss, write_backs=()))
    for name in loss.write_backs if loss else ():
        log.info("What was written back as %s is still on your nodes, and can be taken back.", name)


def check_ids(graph: Graph) -> None:
    ids = graph.ids.tolist()
    if not ids:
        raise InputError("The graph has no vertices.")
    if len(set(ids)) < len(ids):
        raise InputError("The graph's vertex ids are not distinct.")
    if max(map(len, ids)) > MAX_VERTEX_ID_LENGTH:
        raise LimitError(f"A vertex id can have at most {MAX_VERTEX_ID_LENGTH:,} characters.")
