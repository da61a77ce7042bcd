"""Load a snapshot of the user's own data in Neo4j."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as with_fields
from typing import Any

import numpy as np

from ...assembly.edges import Listing, from_table
from ...assembly.reading import assemble
from ...assembly.records import from_records
from ...assembly.table import Table, to_series
from ...interop.incoming import table_of_records
from ...interop.outgoing import with_columns
from ...model.errors import InputError
from ...model.progress import log
from ...model.reading import ReadOptions
from ...model.records import GraphRecord
from ...store.connection import Store
from ...store.snapshot import Snapshot, ends_of, read_labelled, read_statement
from .saving import save_graph

_ORIGIN = "the Cypher's result"


def load_cypher(
    store: Store,
    name: str,
    edges: str | None = None,
    *,
    nodes: str | None = None,
    labels: Sequence[str] = (),
    types: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    replace: bool = False,
    discard_verdicts: bool = False,
    **options: Any,
) -> GraphRecord:
    """Store what read-only Cypher returns: nodes, relationships and paths, or a table of edges.

    With no Cypher, it takes the user's nodes of some `labels` and relationships of some `types`, or all.
    A vertex made from a node keeps that node's `element_id`. `options` are `ReadOptions`.
    """
    settings = ReadOptions(**options)
    if edges is not None and (labels or types):
        raise InputError("Choose the data either with Cypher or with --label and --type, not both.")
    snapshot = (
        read_labelled(store, labels, types) if edges is None else read_statement(store, edges, parameters)
    )
    described = Snapshot() if nodes is None else read_statement(store, nodes, parameters)
    if snapshot.nodes:
        snapshot.nodes |= described.nodes
        listing = _from_entities(snapshot, settings)
        node_table = (
            Table.of(described.columns, "--nodes") if described.columns and not described.nodes else None
        )
    elif snapshot.columns:
        listing = from_table(Table.of(snapshot.columns, _ORIGIN), settings)
        node_table = _node_table(described) if described.columns else None
    else:
        raise InputError(
            "The Cypher returned no rows." if edges else "The database holds no data of your own."
        )
    reading = assemble(listing, node_table, settings)
    for note in reading.notes:
        log.info("%s", note)
    return save_graph(
        store, name, reading.graph, reading.hierarchy, replace=replace, discard_verdicts=discard_verdicts
    )


def _from_entities(snapshot: Snapshot, options: ReadOptions) -> Listing:
    # In a fixed order, so that the same data gives the same graph.
    snapshot.nodes = dict(sorted(snapshot.nodes.items()))
    vertices = _node_table(snapshot)
    if options.id is not None:
        options = with_fields(options, id=vertices.find(options.id, "--id"))
    links = [link for _, link in sorted(snapshot.relationships.items())]
    if links:
        pairs = list(map(ends_of, links))
        edges = table_of_records([{**link} for link in links], _ORIGIN, "relationship")
        edges = Table.of(
            with_columns({"type": [link.type for link in links]}, edges.frame.to_dict()), _ORIGIN
        )
    else:
        pairs, edges = _pairs_of_nodes(snapshot)
    place = {element_id: place for place, element_id in enumerate(snapshot.nodes)}
    sources, targets = np.array([[place[end] for end in pair] for pair in pairs], np.int32).reshape(-1, 2).T
    element_ids = to_series("id", list(snapshot.nodes))
    listing = from_records(
        element_ids,
        (sources, targets),
        vertices,
        edges,
        True,
        options,
        named_by=["id", "name"],
        multigraph=True,
    )
    if listing.ids is element_ids:
        listing = listing.noting("Vertices go by their element id. --id chooses a property instead.")
    # Neo4j gives every relationship a direction, whether or not it means one.
    return with_fields(listing, directed=None)


def _pairs_of_nodes(snapshot: Snapshot) -> tuple[list[list[str]], Table]:
    """Rows of two nodes and no relationship, such as co-authors and a count, are edges too."""
    columns = snapshot.columns
    ends = [name for name, values in columns.items() if all(hasattr(value, "labels") for value in values)]
    if len(ends) != 2:
        return [], Table.of({}, _ORIGIN)
    pairs = [[node.element_id for node in pair] for pair in zip(*map(columns.__getitem__, ends), strict=True)]
    return pairs, Table.of({name: values for name, values in columns.items() if name not in ends}, _ORIGIN)


def _node_table(snapshot: Snapshot) -> Table:
    if not snapshot.nodes:
        return Table.of(snapshot.columns, "--nodes")
    nodes = snapshot.nodes.values()
    traces = {"element_id": list(snapshot.nodes), "labels": [":".join(sorted(node.labels)) for node in nodes]}
    properties = table_of_records([{**node} for node in nodes], _ORIGIN, "node").frame.to_dict()
    return Table.of(with_columns(traces, properties), _ORIGIN, "node")
