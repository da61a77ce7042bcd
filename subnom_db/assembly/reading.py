"""The last step of every reader: listings and node tables become a graph with blocks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..model.arrays import Column, object_array
from ..model.errors import InputError, LimitError
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy
from ..model.limits import MAX_VERTEX_ID_LENGTH
from ..model.reading import Reading, ReadOptions
from ..model.types import LABEL, Types
from . import names
from .anatomy import anatomy, labels
from .direction import settle_direction
from .edges import Listing
from .headings import as_stated
from .merging import in_known_spaces
from .spaces import final_ids, space_of
from .table import Table
from .types import captions, chosen_column, suggest_types, types_from, types_note
from .vertices import join_nodes


def assemble(listing: Listing, nodes: Table | Sequence[Table] | None, options: ReadOptions) -> Reading:
    tables = [nodes] if isinstance(nodes, Table) else nodes
    listing = join_nodes(listing, tables, options) if tables else in_known_spaces(listing)
    listing = settle_direction(listing, options.directed)
    table = as_stated(listing.attributes or Table(pl.DataFrame(), listing.origin))
    if not table.columns and (options.levels or options.coords or options.vertex_type not in (None, "none")):
        raise InputError(
            f"{listing.origin} says nothing about its vertices, so `levels`, `coords` and `vertex_type` "
            "need a table of `nodes`."
        )
    vertex_types, type_notes = _vertex_types(listing, table, options)
    if listing.edge_types:
        type_notes.append(types_note("Edge", listing.edge_types, listing.type_origin))
    spaced_ids = object_array(listing.ids.to_list()) if listing.spaced else None
    listing = _with_final_ids(listing)
    _check_ids(listing)
    table = table.without(LABEL if LABEL in table.columns else None)
    levels, level_notes = _levels(table, listing.ids, options)
    coordinates = _coordinates(table, options)
    properties = table.properties() | coordinates
    if options.levels is None:
        # The hemisphere is stored as its blocks are named.
        properties |= {name: levels[name] for name in levels if name not in properties or _is_side(name)}
    caption = captions(table, properties, options.caption)
    graph = Graph(
        object_array(listing.ids.to_list()),
        listing.sources,
        listing.targets,
        listing.weights,
        bool(listing.directed),
        properties | dict([caption] if caption else []),
        listing.edge_properties,
        tuple(coordinates),
        vertex_types,
        listing.edge_types,
        listing.time_name,
        caption[0] if caption else None,
        weight_name=listing.weight_name,
    )
    hierarchy = Hierarchy.from_labels(np.arange(graph.n_vertices), list(levels.values()), list(levels))
    notes = (
        *listing.notes,
        *table.notes_on(properties),
        *type_notes,
        *level_notes,
        *_layout(graph, hierarchy),
    )
    return Reading(graph, hierarchy, (_summary(graph, listing.origin), *notes), spaced_ids)


def _vertex_types(listing: Listing, table: Table, options: ReadOptions) -> tuple[Types | None, list[str]]:
    column = chosen_column(table, options.vertex_type, LABEL, "vertex_type")
    if column and (types := types_from(table.text(column), several=True)):
        return types, [types_note("Vertex", types, repr(column))]
    if options.vertex_type is not None:
        return None, []
    if (
        listing.spaced
        and (types := types_from(space_of(listing.ids), several=False))
        and len(types.labels) > 1
    ):
        return types, [types_note("Vertex", types, "the kinds of id")]
    return None, [] if options.connectome else suggest_types(table, "vertex_type", but=options.levels or ())


def _with_final_ids(listing: Listing) -> Listing:
    if not listing.spaced:
        return listing
    ids = final_ids(listing.ids)
    if not ids.equals(final_ids(listing.ids, written=True)):
        listing = listing.noting(
            f"Different kinds of vertex share ids, so each id starts with its kind, as in {ids[-1]!r}. "
            "`bipartite=False` makes them one."
        )
    return replace(listing, ids=ids)


def _check_ids(listing: Listing) -> None:
    if listing.ids.is_empty():
        raise InputError(f"{listing.origin} holds no vertices or edges.")
    if listing.ids.str.len_bytes().min() == 0:
        raise InputError(f"{listing.origin} has a vertex whose id is empty.")
    if (long := listing.ids.str.len_chars() > MAX_VERTEX_ID_LENGTH).any():
        raise LimitError(
            f"{listing.origin}: the id that starts {listing.ids.filter(long)[0][:40]!r} has more than "
            f"{MAX_VERTEX_ID_LENGTH:,} characters."
        )


def _levels(table: Table, ids: pl.Series, options: ReadOptions) -> tuple[dict[str, Column], list[str]]:
    if options.levels is None and options.connectome:
        levels, notes = anatomy(table, ids)
    else:
        columns = [table.find(name, "levels") for name in options.levels or ()]
        levels, notes = {column: labels(table, column) for column in columns}, []
    if table.missing and any(
        table.text(name).null_count() > table.frame[name].null_count()
        for name in levels
        if name in table.columns
    ):
        notes.append(f"{table.missing} marks an empty level. Put it in quotes where it is a name.")
    return {name: object_array(cells.to_list()) for name, cells in levels.items()}, notes


def _is_side(column: str) -> bool:
    return names.plain(column) in names.HEMISPHERE


def _coordinates(table: Table, options: ReadOptions) -> dict[str, Column]:
    if options.coords is not None:
        columns = tuple(table.find(name, "coords") for name in options.coords)
    else:
        columns = (options.connectome and names.first_group(names.COORDINATES, table.columns)) or ()
    numbers = {column: table.numbers(column, "Choose other columns with `coords`.") for column in columns}
    return {column: np.where(np.isfinite(values), values, np.nan) for column, values in numbers.items()}


def _summary(graph: Graph, origin: str) -> str:
    linked = np.zeros(graph.n_vertices, dtype=bool)
    linked[graph.sources] = linked[graph.targets] = True
    counts = {
        "isolated vertices": graph.n_vertices - np.count_nonzero(linked),
        "loops": np.count_nonzero(graph.sources == graph.targets),
        "negative weights": np.count_nonzero(graph.weights < 0),
    }
    unusual = ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
    kind = "directed" if graph.directed else "undirected"
    size = f"{graph.n_vertices:,} vertices and {graph.n_edges:,} {kind} edges"
    return f"Read {size} from {origin}{f' ({unusual})' if unusual else ''}."


def _layout(graph: Graph, hierarchy: Hierarchy) -> list[str]:
    notes = []
    if levels := hierarchy.level_names:
        placed = sum(len(members) for path, members in hierarchy.blocks.items() if len(path) == len(levels))
        outside = graph.n_vertices - placed
        unplaced = f"; {outside:,} vertices are in no {levels[-1]}" if outside else ""
        notes.append(f"{len(hierarchy.blocks) - 1:,} blocks by {'/'.join(levels)}{unplaced}.")
    if graph.coordinate_names:
        notes.append(f"Coordinates come from {', '.join(graph.coordinate_names)}.")
    if graph.caption_name:
        notes.append(f"Vertices are shown by their {graph.caption_name!r}.")
    return notes
