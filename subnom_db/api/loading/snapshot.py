"""Load the user's own data in Neo4j as a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as with_fields
from itertools import repeat
from typing import Any, Unpack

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
from ...model.reading import Reading, ReadOptions, ReadRequest
from ...model.records import GraphRecord
from ...model.requests import with_keywords
from ...model.text import counted, listed
from ...model.types import LABEL, TYPE, Types
from ...store.connection import Connection, Store
from ...store.graphs import check_graph_name
from ...store.own import constrained_keys, count_labelled, written_properties
from ...store.refresh import gone_vertices
from ...store.snapshot import Entities, OwnData, read_own_data
from ..own.keys import choose_keys, keys_of, name_vertices, node_keys, share_values
from ..own.nodes import locate_nodes
from ..sources.cypher import connection_for, is_about_the_store
from ..sources.stored import open_source
from .saving import save_graph

_ORIGIN = "the Cypher's result"
_CAPTION_LENGTH = 60


@with_keywords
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
    **options: Unpack[ReadRequest],
) -> GraphRecord:
    """Store your own data in Neo4j as a graph, with its labels, types and direction. It is only read.

    Here `id` names the property to use in place of the nodes' keys.

    Parameters
    ----------
    name
        What to call the graph.
    edges
        Cypher that returns relationships, paths, two nodes a row, or a table of edges.
    nodes
        Cypher that returns further nodes, or a row for each vertex.
    labels, types
        In place of Cypher, the nodes and relationships to take. By default, all.
    parameters
        Those of the Cypher.
    replace, discard_verdicts
        Whether it may take the place of a graph of that name, and of one whose queries have verdicts.
    **options

    Returns
    -------
    GraphRecord
        The stored graph's name and size. `refresh` brings it up to date later.

    Examples
    --------
    >>> db.load_cypher("pair", "RETURN 'ann' AS source, 'bo' AS target", replace=True).edges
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
    if not _is_plain(parameters):
        origin = with_fields(origin, parameters=None, repeatable=False)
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
        origin=origin,
    )


def read_cypher(
    store: Store, origin: CypherOrigin, old: GraphRecord | None = None
) -> tuple[Reading, CypherOrigin]:
    """The data as it is now, and `origin` brought up to date. Vertices of `old` keep their ids."""
    options, written = ReadOptions(**origin.options), written_properties(store)
    if is_about_the_store(store, text := f"{origin.edges or ''}\n{origin.nodes or ''}"):
        connection = connection_for(store, text)
    else:
        connection = store.connection_to(origin.server)
    server = store.source_server() if connection is store.source else origin.server
    origin = with_fields(origin, counts=count_labelled(connection, origin), server=server)
    constrained = constrained_keys(connection)
    with progress("Reading from Neo4j"):
        snapshot, described = read_own_data(connection, origin)
    table = Table.of(described.columns, "`nodes`") if described.columns and not described.node_rows else None
    if snapshot.node_rows:
        own = Entities.of(snapshot.node_rows, 1).without(written)
        origin = with_fields(origin, keys=_keys(own, constrained, origin, options))
        links = _links(snapshot)
        if old is None:
            _check_found(origin, own, links)
            origin = with_fields(origin, prefixed=share_values(own, origin.keys))
        known, former = _known(store, connection, own, links, origin, old)
        names = name_vertices(own, origin.keys, origin.prefixed, known, former)
        return _from_entities(own, links, *names, table, origin.keys, options), origin
    if not snapshot.columns or any(hasattr(column[0], "element_id") for column in snapshot.columns.values()):
        asked = "has no node with that label" if origin.labels else "holds no data of your own"
        raise InputError(
            "The Cypher returned no rows of your own." if origin.edges else f"The database {asked}."
        )
    if described.node_rows:
        own = Entities.of(described.node_rows, 1).without(written)
        table = _table(own.types, LABEL, {ELEMENT_ID: own.ends[0], **own.columns})
    return assemble(from_table(Table.of(snapshot.columns, _ORIGIN), options), table, options), origin


def _known(
    store: Store,
    connection: Connection,
    nodes: Entities,
    links: Entities,
    origin: CypherOrigin,
    old: GraphRecord | None,
) -> tuple[list[tuple[str, str] | None], list[tuple[str, str]]]:
    """The node key and id of each node's vertex in `old`, and of the other vertices that it has had."""
    if old is None or NODE_KEY not in (graph := open_source(store, old).host).properties:
        return [None] * len(nodes), []
    positions = locate_nodes(connection, nodes, origin, graph, links.ends)
    others = np.flatnonzero(~np.isin(np.arange(graph.n_vertices), positions))
    had = list(zip(graph.properties[NODE_KEY].tolist(), graph.ids.tolist(), strict=True))
    known = [had[position] if position >= 0 else None for position in positions.tolist()]
    return known, [*gone_vertices(store, old), *(had[position] for position in others.tolist())]


def _from_entities(
    nodes: Entities,
    links: Entities,
    ids: Sequence[str],
    identities: Sequence[str],
    further: Table | None,
    keys: Sequence[Key],
    options: ReadOptions,
) -> Reading:
    names = to_series("id", ids)
    # In a fixed order, so that the same data gives the same graph.
    order = names.arg_sort().to_numpy()
    ends, edges = _edges(links, [nodes.ends[0][row] for row in order.tolist()])
    vertices = _table(nodes.types, LABEL, nodes.columns)
    vertices = with_fields(vertices, frame=vertices.frame[order])
    listing = from_records(
        names[order], ends, vertices, edges, True, with_fields(options, id=None), multigraph=True
    )
    directed = any(links.types.labels) or not len(links) or None
    reading = assemble(
        with_fields(listing, directed=directed).noting(*_key_notes(nodes, keys)), further, options
    )
    graph = _traced(reading.graph, dict(zip(ids, range(len(ids)), strict=True)), nodes, identities, keys)
    return with_fields(reading, graph=graph)


def _keys(
    nodes: Entities, constrained: Sequence[Key], origin: CypherOrigin, options: ReadOptions
) -> tuple[Key, ...]:
    """A refresh keeps the keys that it has, and adds those of new labels and constraints."""
    if options.id is None:
        return tuple(dict.fromkeys([*origin.keys, *choose_keys(nodes, constrained)]))
    headings = Table.of(dict.fromkeys(nodes.columns, ()), _ORIGIN)
    keys = (Key("", (headings.find(options.id, "id"),)),)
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
            f"{counted(len(keyless), 'node')} ({', '.join(kinds[:12])}) have no key, so one that is deleted "
            "and created again is a new vertex. A uniqueness constraint, or `id`, gives them a key."
        )
    return notes


def _check_found(origin: CypherOrigin, nodes: Entities, links: Entities) -> None:
    unknown = {*origin.labels}.difference(*nodes.types.labels) | {*origin.types}.difference(
        *links.types.labels
    )
    if unknown:
        raise InputError(f"None of the chosen data has the label or type {min(unknown)!r}. Mind the case.")


def _links(snapshot: OwnData) -> Entities:
    """The relationships. Rows of two nodes and none, such as co-authors and a count, are untyped edges."""
    links, columns = Entities.of(snapshot.relationship_rows, 2), snapshot.columns
    sides = [name for name, values in columns.items() if all(hasattr(value, "labels") for value in values)]
    if len(links) or len(sides) != 2:
        return links
    ends = [[node.element_id for node in columns[side]] for side in sides]
    others = {name: values for name, values in columns.items() if name not in sides}
    return Entities(ends, Types(np.zeros(len(ends[0]), dtype=np.int32), ((),)), others)


def _edges(links: Entities, element_ids: Sequence[str]) -> tuple[tuple[IntArray, IntArray], Table]:
    """The ends and properties of the edges among those nodes."""
    ends, table = links.ends, _table(links.types, TYPE, links.columns)
    place = dict(zip(element_ids, range(len(element_ids)), strict=True))
    sources, targets = (np.fromiter(map(place.get, side, repeat(-1)), np.int32, len(side)) for side in ends)
    rows = np.flatnonzero((sources >= 0) & (targets >= 0))
    rows = rows[np.argsort(sources[rows].astype(np.int64) << 32 | targets[rows], kind="stable")]
    return (sources[rows], targets[rows]), with_fields(table, frame=table.frame[rows])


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
