"""The last step of every reader: a listing and a node table become a graph with blocks."""

import numpy as np
import polars as pl

from ..model.arrays import Column, object_array
from ..model.errors import InputError, LimitError
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy
from ..model.limits import MAX_VERTEX_ID_LENGTH
from ..model.reading import Reading, ReadOptions
from . import names
from .direction import settle_direction
from .edges import Listing
from .ids import respelled
from .table import Table
from .vertices import join_nodes


def assemble(listing: Listing, nodes: Table | None, options: ReadOptions) -> Reading:
    listing = settle_direction(listing, options.directed)
    if nodes is not None:
        listing = join_nodes(listing, nodes, options)
    _check_ids(listing)
    table = listing.attributes or Table(pl.DataFrame(), listing.origin)
    if not table.columns and (options.levels or options.coords):
        raise InputError(
            f"{listing.origin} says nothing about its vertices, so --levels and --coords need --nodes FILE."
        )
    levels, level_notes = _levels(table, options)
    coordinates = _coordinates(table, options)
    graph = Graph(
        object_array(listing.ids.to_list()),
        listing.sources,
        listing.targets,
        listing.weights,
        bool(listing.directed),
        table.properties() | coordinates | _sides(levels, options),
        listing.edge_properties,
        tuple(coordinates),
    )
    hierarchy = Hierarchy.from_labels(np.arange(graph.n_vertices), list(levels.values()), list(levels))
    notes = (_summary(graph, listing.origin), *listing.notes, *level_notes, *_layout(graph, hierarchy))
    return Reading(graph, hierarchy, notes)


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


def _levels(table: Table, options: ReadOptions) -> tuple[dict[str, Column], list[str]]:
    if options.levels is not None or not options.connectome:
        columns = [table.find(name, "--levels") for name in options.levels or ()]
        return {column: _labels(table, column) for column in columns}, []
    levels, notes = {}, []
    if side := names.first_present(names.HEMISPHERE, table.columns):
        written = respelled(table.text(side))
        sides = written.str.to_lowercase().replace_strict(
            names.SIDES, default=written, return_dtype=pl.String
        )
        levels[side] = object_array(sides.to_list())
        if (sides != written).any():
            notes.append(f"The sides in {side!r} are named left and right.")
    if region := names.first_present(names.REGION, table.columns):
        levels[region] = _labels(table, region)
    if not levels:
        notes.append("No hemisphere or region column was found. Name columns with --nodes and --levels.")
    return levels, notes


def _labels(table: Table, column: str) -> Column:
    labels = table.text(column)
    return object_array((labels if table.typed else respelled(labels)).to_list())


def _sides(levels: dict[str, Column], options: ReadOptions) -> dict[str, Column]:
    """The hemisphere column as its blocks are named."""
    side = names.first_present(names.HEMISPHERE, levels) if options.levels is None else None
    return {side: levels[side]} if side else {}


def _coordinates(table: Table, options: ReadOptions) -> dict[str, Column]:
    if options.coords is not None:
        columns = tuple(table.find(name, "--coords") for name in options.coords)
    else:
        columns = (options.connectome and names.first_group(names.COORDINATES, table.columns)) or ()
    numbers = {column: table.numbers(column, "Choose other columns with --coords.") for column in columns}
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
    return notes
