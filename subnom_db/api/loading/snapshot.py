"""Load the user's own data in Neo4j as a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as with_fields
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from ...assembly.cells import to_series
from ...assembly.edges import from_table
from ...assembly.reading import assemble
from ...assembly.records import from_records
from ...assembly.table import Table
from ...interop.outgoing import with_columns
from ...model.arrays import IntArray, object_array
from ...model.errors import InputError
from ...model.graph import Graph
from ...model.origin import ELEMENT_ID, NODE_KEY, CypherOrigin, Key
from ...model.progress import log, progress
from ...model.reading import Reading, ReadOptions
from ...model.records import GraphRecord
from ...model.text import counted, listed
from ...model.types import LABEL, TYPE, Types
from ...store.connection import Store
from ...store.graphs import check_graph_name
from ...store.own import constrained_keys, count_labelled, written_properties
from ...store.refresh import gone_vertices
from ...store.snapshot import Entities, Snapshot, read_labelled, read_statement
from ..own.keys import choose_keys, keys_of, name_vertices, node_keys, share_values
from ..sources.stored import open_source
from .saving import save_graph

_ORIGIN = "the Cypher's result"
_CAPTION_LENGTH = 60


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
    """Store your own data in Neo4j as a graph, with its labels, types and direction. It is only read.

    Parameters
    ----------
    edges : Cypher that returns relationships, paths, two nodes a row, or a table of edges
    nodes : Cypher that returns further nodes, or a row for each vertex
    labels, types : in place of Cypher, the nodes and relationships to take. By default, all
    parameters : of the Cypher
    options : fields of `ReadOptions`. `id` names the property to use in place of the nodes' keys

    Returns
    -------
    The stored graph's record. `refresh` brings it up to date later.

    >>> import subnom_db
    >>> with subnom_db.connect() as db:
    ...     db.load_cypher("pair", "RETURN 'ann' AS source, 'bo' AS target", replace=True).edges
    1
    """
    if edges is not None and (labels or types):
        raise InputError("Choose the data either with Cypher or with `labels` and `types`, not both.")
    check_graph_name(store, name, replace=replace, discard_verdicts=discard_verdicts)
    given = {key: value for key, value in options.items() if value is not None}
    origin = CypherOrigin(edges, nodes, tuple(labels), tuple(types), parameters, given)
    reading, origin = read_cypher(store, origin)
    for note in reading.notes:
        log.info("%s", note)
    kept = origin if _is_plain(parameters) else None
    if kept is None:
        log.info(
            "The graph cannot be refreshed: that takes parameters that are text, numbers, lists or maps."
        )
    return save_graph(
        store,
        name,
        reading.graph,
        reading.hierarchy,
        replace=replace,
        discard_verdicts=discard_verdicts,
        origin=kept,
    )


def read_cypher(
    store: Store, origin: CypherOrigin, old: GraphRecord | None = None
) -> tuple[Reading, CypherOrigin]:
    """The data as it is now, and `origin` brought up to date. Vertices of `old` keep their ids."""
    options = ReadOptions(**origin.options)
    origin = with_fields(origin, counts=count_labelled(store, origin))
    with progress("Reading from Neo4j"):
        if origin.edges is None:
            snapshot = read_labelled(store, origin.labels, origin.types)
        else:
            snapshot = read_statement(store, origin.edges, origin.parameters)
        described = read_statement(store, origin.nodes, origin.parameters) if origin.nodes else Snapshot()
    table = Table.of(described.columns, "`nodes`") if described.columns and not described.node_rows else None
    if snapshot.node_rows:
        snapshot.add_nodes(store, (each for row in described.node_rows for each in row["ends"][0]))
        return _from_entities(store, snapshot, table, origin, options, old)
    if not snapshot.columns or any(hasattr(column[0], "element_id") for column in snapshot.columns.values()):
        asked = "has no node with that label" if origin.labels else "holds no data of your own"
        raise InputError(
            "The Cypher returned no rows of your own." if origin.edges else f"The database {asked}."
        )
    if described.node_rows:
        nodes = Entities.of(described.node_rows, 1).without(written_properties(store))
        table = _table(nodes.types, LABEL, {ELEMENT_ID: nodes.ends[0], **nodes.columns})
    return assemble(from_table(Table.of(snapshot.columns, _ORIGIN), options), table, options), origin


def _from_entities(
    store: Store,
    snapshot: Snapshot,
    further: Table | None,
    origin: CypherOrigin,
    options: ReadOptions,
    old: GraphRecord | None,
) -> tuple[Reading, CypherOrigin]:
    nodes = Entities.of(snapshot.node_rows, 1).without(written_properties(store))
    links = Entities.of(snapshot.relationship_rows, 2)
    vertices = _table(nodes.types, LABEL, nodes.columns)
    keys = _keys(store, nodes, vertices, origin, options)
    if old is None:
        _check_found(origin, nodes, links)
        origin = with_fields(origin, prefixed=share_values(nodes, keys))
    before = (open_source(store, old).host, gone_vertices(store, old)) if old else (None, {})
    ids, identities = name_vertices(nodes, keys, origin.prefixed, *before)
    names = to_series("id", ids)
    # In a fixed order, so that the same data gives the same graph.
    order = names.arg_sort().to_numpy()
    if len(keys) == 1 == len(keys[0].properties) and keys[0].properties[0] in ("id", "name", options.id):
        vertices = vertices.without(*{keys[0].properties[0]} & set(vertices.columns))
    ends, edges, directed = _edges(snapshot, links, [nodes.ends[0][row] for row in order.tolist()])
    vertices = with_fields(vertices, frame=vertices.frame[order] if vertices.columns else vertices.frame)
    listing = from_records(
        names[order], ends, vertices, edges, True, with_fields(options, id=None), multigraph=True
    )
    listing = with_fields(listing, directed=directed).noting(*_key_notes(nodes, keys))
    reading = assemble(listing, further, options)
    graph = _traced(reading.graph, dict(zip(ids, range(len(ids)), strict=True)), nodes, identities, keys)
    return with_fields(reading, graph=graph), with_fields(origin, keys=keys)


def _keys(
    store: Store, nodes: Entities, table: Table, origin: CypherOrigin, options: ReadOptions
) -> tuple[Key, ...]:
    """A refresh keeps the keys that it has, and adds those of new labels and constraints."""
    if options.id is None:
        return tuple(dict.fromkeys([*origin.keys, *choose_keys(nodes, constrained_keys(store))]))
    keys = (Key("", (table.find(options.id, "id"),)),)
    if not origin.keys and len(set(node_keys(nodes, keys)) - {None}) < len(nodes):
        raise InputError(f"{options.id!r} is repeated or missing among the nodes, so `id` cannot use it.")
    return keys


def _key_notes(nodes: Entities, keys: Sequence[Key]) -> list[str]:
    used = keys_of(nodes, keys)
    distinct = set(used)
    named = [f"{key.label or 'each node'}'s {'+'.join(key.properties)}" for key in keys if key in distinct]
    notes = [f"Vertices go by {listed(named[:12])}."] if named else []
    if keyless := [row for row, key in enumerate(used) if key is None]:
        kinds = sorted({nodes.types.name(row) or "no label" for row in keyless})
        notes.append(
            f"{counted(len(keyless), 'node')} ({', '.join(kinds[:12])}) have no key, so a refresh takes one "
            "whose properties changed for a new node. A uniqueness constraint gives them a key."
        )
    return notes


def _check_found(origin: CypherOrigin, nodes: Entities, links: Entities) -> None:
    unknown = {*origin.labels}.difference(*nodes.types.labels) | {*origin.types}.difference(
        *links.types.labels
    )
    if unknown:
        raise InputError(f"None of the chosen data has the label or type {min(unknown)!r}. Mind the case.")


def _edges(
    snapshot: Snapshot, links: Entities, element_ids: Sequence[str]
) -> tuple[tuple[IntArray, IntArray], Table, bool | None]:
    """The ends and properties of the edges among those nodes, and whether they are known to be directed."""
    columns, ends, directed = snapshot.columns, links.ends, True
    sides = [name for name, values in columns.items() if all(hasattr(value, "labels") for value in values)]
    if not len(links) and len(sides) == 2:
        # Rows of two nodes and no relationship, such as co-authors and a count, are edges too.
        ends, directed = [[node.element_id for node in columns[side]] for side in sides], False
        table = Table.of({name: values for name, values in columns.items() if name not in sides}, _ORIGIN)
    else:
        table = _table(links.types, TYPE, links.columns)
    place = dict(zip(element_ids, range(len(element_ids)), strict=True))
    sources, targets = (np.fromiter(map(place.get, side, repeat(-1)), np.int32, len(side)) for side in ends)
    rows = np.flatnonzero((sources >= 0) & (targets >= 0))
    rows = rows[np.argsort(sources[rows].astype(np.int64) << 32 | targets[rows], kind="stable")]
    table = with_fields(table, frame=table.frame[rows] if table.columns else table.frame)
    return (sources[rows], targets[rows]), table, directed or None


def _table(types: Types, heading: str, columns: Mapping[str, Any]) -> Table:
    distinct = Types(np.arange(len(types.labels)), types.labels).column(several=heading == LABEL)
    table = Table.of(columns, _ORIGIN, "node" if heading == LABEL else "relationship")
    cells = to_series(heading, distinct).gather(types.codes)
    return with_fields(table, frame=pl.DataFrame([cells, *table.frame.drop(heading, strict=False)]))


def _traced(
    graph: Graph, row_of: Mapping[str, int], nodes: Entities, identities: Sequence[str], keys: Sequence[Key]
) -> Graph:
    """With the columns that lead back to the nodes, and a caption for each vertex whose id says nothing."""
    rows = np.fromiter(map(row_of.get, graph.ids.tolist(), repeat(-1)), np.int64, graph.n_vertices)
    own = {
        ELEMENT_ID: object_array([*nodes.ends[0], None])[rows],
        NODE_KEY: object_array([*identities, None])[rows],
    }
    keyless = np.array([*(key is None for key in keys_of(nodes, keys)), False])[rows]
    if keyless.any():
        captions = object_array([graph.caption(place) for place in range(graph.n_vertices)])
        texts = [column for column in nodes.columns.values() if any(isinstance(each, str) for each in column)]
        texts.sort(key=lambda column: -len(set(map(str, column))))
        for place in np.flatnonzero(keyless & (captions == graph.ids)).tolist():
            told = (column[rows[place]] for column in texts if isinstance(column[rows[place]], str))
            captions[place] = next(told, f"node {nodes.ends[0][rows[place]].rpartition(':')[2]}")[
                :_CAPTION_LENGTH
            ]
        own["caption"] = captions
    caption_name = "caption" if "caption" in own else graph.caption_name
    return with_fields(graph, properties=with_columns(own, graph.properties), caption_name=caption_name)


def _is_plain(value: Any) -> bool:
    """Whether JSON keeps it as it is."""
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, Mapping) else value))
    return value is None or type(value) in (str, int, float, bool)
