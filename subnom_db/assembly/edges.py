"""The edges that a file or object lists, before direction and the node table are settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from ..model.arrays import BoolArray, Column, FloatArray, IntArray
from ..model.errors import InputError, LimitError
from ..model.reading import ReadOptions
from ..model.types import TYPE, Types
from . import names, roles
from .bipartite import id_spaces
from .headings import END, START, as_stated
from .ids import number_vertices, numbered_ids, respelled, without_decimals
from .spaces import in_space
from .table import Table
from .types import chosen_column, edge_times, suggest_types, types_from

MAX_UNLISTED_VERTICES = 2_000_000
"""A file can declare this many vertices, and ten more for each thing that it lists."""
_WEIGHT_ADVICE = "Choose another column with `weight`, or none with `weight=none`."


@dataclass(frozen=True, eq=False)
class Listing:
    origin: str
    ids: pl.Series
    sources: IntArray
    targets: IntArray
    weights: FloatArray
    directed: bool | None = None
    """What the origin itself says."""
    edge_properties: Mapping[str, Column] = field(default_factory=dict)
    attributes: Table | None = None
    """What the origin says about each vertex, in the order of `ids`."""
    numbered: bool = False
    """Whether `ids` only count the rows of a matrix."""
    arcs_unless_symmetric: bool = False
    multigraph: bool = False
    """Whether a repeat is sure to be meant, even if every edge has one."""
    notes: tuple[str, ...] = ()
    edge_types: Types | None = None
    type_origin: str = ""
    """Where the edge types come from, for the note."""
    time_name: str | None = None
    spaced: bool = False
    """Whether `ids` carry their id space."""
    weight_name: str | None = None

    def keep(self, edges: BoolArray) -> "Listing":
        return replace(
            self,
            sources=self.sources[edges],
            targets=self.targets[edges],
            weights=self.weights[edges],
            edge_properties={name: column[edges] for name, column in self.edge_properties.items()},
            edge_types=self.edge_types and self.edge_types.take(edges),
        )

    def in_spaces(self, source: str, target: str) -> "Listing":
        """With sources and targets in these id spaces."""
        if source == target:
            return replace(self, ids=in_space(self.ids, source), spaced=True)
        (starts, sources), (ends, targets) = (
            np.unique(at, return_inverse=True) for at in (self.sources, self.targets)
        )
        ids = pl.concat([in_space(self.ids.gather(starts), source), in_space(self.ids.gather(ends), target)])
        return replace(self, ids=ids, sources=sources, targets=targets + len(starts), spaced=True)

    def noting(self, *notes: str) -> "Listing":
        return replace(self, notes=(*self.notes, *notes))


def from_table(table: Table, options: ReadOptions, ends: tuple[str, ...] | None = None) -> Listing:
    """From a row per edge. `ends` names the two columns of vertex ids, if the caller knows them."""
    table = as_stated(table)
    source, target = ends or roles.end_columns(table, options)
    ids, (sources, targets) = number_vertices(table.ids(source), table.ids(target))
    listing = Listing(table.origin, ids, sources, targets, np.ones(len(sources)), notes=tuple(table.notes))
    if ends is None:
        listing = listing.noting(f"Edges run from column {source!r} to column {target!r}.")
    if (source, target) == (START, END):
        listing = replace(listing, directed=True, multigraph=True)
    elif names.first_group(names.ARC_ENDS, (source, target)):
        listing = replace(listing, directed=True)
    rest = table.without(source, target)
    rest = rest.without(
        *(name for name in rest.columns[:1] if name == "column1" and roles.is_row_number(table, name))
    )
    if (kind := names.first_present(["type"], set(rest.columns) - {TYPE})) and len(sources):
        # Gephi's tables state the direction in every row.
        stated = {str(value).casefold() for value in rest.text(kind).unique().head(8)}
        if stated in ({"directed"}, {"undirected"}):
            listing, rest = (
                replace(listing, directed=stated == {"directed"}, multigraph=True),
                rest.without(kind),
            )
        elif stated == {"directed", "undirected"} and options.directed is None:
            raise InputError(
                f"{table.origin}: {kind!r} mixes directed and undirected edges. Choose for all with "
                "`directed` or `directed=False`, or save the graph as GEXF."
            )
    if not (listing.multigraph or table.typed):
        listing = _one_spelling(listing, table)
    if options.weight is None and not names.first_group(names.ENDS, (source, target)):
        weight = roles.named_weight(rest, options) or roles.only_possible_weight(
            table, (source, target), options
        )
        options = replace(options, weight=weight)
    listing = _with_spaces(listing, table, (source, target), options)
    return with_edge_columns(_with_names(listing, table, (source, target)), rest, options)


def with_edge_columns(
    listing: Listing, table: Table, options: ReadOptions, *, default: bool = False
) -> Listing:
    """Take weights, types, times and properties from a row per edge. With `default`, no weight means 1."""
    table = as_stated(table)
    weight = roles.named_weight(table, options)
    if kind := chosen_column(table, options.edge_type, TYPE, "edge_type"):
        listing = replace(
            listing, edge_types=types_from(table.text(kind), several=False), type_origin=repr(kind)
        )
    properties = table.without(*{weight, kind, TYPE} & set(table.columns)).properties()
    listing = _with_times(replace(listing, edge_properties=properties), table, options, weight)
    listing = listing.noting(*table.notes_on(properties))
    if options.edge_type is None and kind is None:
        listing = listing.noting(
            *suggest_types(table, "edge_type", but=(weight, *filter(names.is_time, properties)))
        )
    if weight is None:
        numeric = [name for name, column in properties.items() if column.dtype.kind in "if"]
        numeric = [name for name in numeric if name != listing.time_name]
        hint = f" To weigh them by {' or '.join(numeric[:5])}, set `weight`." if numeric else ""
        return listing.noting(f"Every edge has weight 1.{hint}")
    weights = table.numbers(weight, _WEIGHT_ADVICE)
    listing = replace(listing, weight_name=None if weight == "weight" else weight)
    if (default or weight in table.declared) and options.missing_weight is None:
        weights = np.where(table.frame[weight].is_null().to_numpy(), 1.0, weights)
    if listing.edge_types is not None and options.missing_weight is None and np.isnan(weights).any():
        # Payments have an amount, and the other types in the same table have none.
        codes = listing.edge_types.codes
        has_weights = np.bincount(codes, weights=~np.isnan(weights)) > 0
        weights = np.where(has_weights[codes], weights, 1.0)
    listing = replace(listing, weights=weights).noting(f"Weights come from {weight!r}.")
    return _settle_missing(listing, options, lambda edge: f"{table.place(edge)}: the weight in {weight!r}")


def _with_spaces(listing: Listing, table: Table, ends: tuple[str, str], options: ReadOptions) -> Listing:
    source, target = map(names.subject, ends)
    spaces: tuple[str, str] | None = None
    if options.bipartite:
        spaces = (
            ("source", "target") if source == target or names.are_placeholders(ends) else (source, target)
        )
    if ends == (START, END) and (START in table.declared or END in table.declared):
        spaces = table.declared.get(START, ""), table.declared.get(END, "")
    elif options.bipartite is None:
        spaces = id_spaces(ends, listing.ids, listing.sources, listing.targets, table.origin)
    return listing if spaces is None or options.bipartite is False else listing.in_spaces(*spaces)


def _with_names(listing: Listing, table: Table, ends: tuple[str, str]) -> Listing:
    """Where each row names its ends beside their ids, the vertices get those names."""
    named = names.first_group(names.NAMED_ENDS, table.columns)
    if named is None or set(named) == set(ends) or not all(map(names.is_id, ends)) or listing.spaced:
        return listing
    _, firsts = np.unique(np.r_[listing.sources, listing.targets], return_index=True)
    frame = pl.concat(map(table.text, named)).gather(firsts).to_frame("name")
    return replace(listing, attributes=Table(frame, table.origin))


def _with_times(listing: Listing, table: Table, options: ReadOptions, weight: str | None) -> Listing:
    column, times = edge_times(table, options, weight) or (None, None)
    if column is None:
        return listing
    if times is None:
        return listing.noting(f"Edges have no times: {column!r} holds no clear dates, such as 2025-03-31.")
    # Dates stay as written, beside their seconds.
    written = column in listing.edge_properties and listing.edge_properties[column].dtype == object
    name = f"{column}_seconds" if written else column
    listing = replace(listing, edge_properties={**listing.edge_properties, name: times}, time_name=name)
    return listing.noting(f"Times come from {column!r}.")


def from_matrix(
    matrix: Any,
    origin: str,
    options: ReadOptions,
    labels: tuple[pl.Series, pl.Series] | None = None,
    first: int = 0,
) -> Listing:
    """From a dense or sparse matrix. With `labels` for its rows and columns, it need not be square."""
    if matrix.ndim == 2 and options.bipartite:
        row_ids, column_ids = labels or (numbered_ids(size, first) for size in matrix.shape)
        labels = in_space(row_ids, "row"), in_space(column_ids, "column")
    if matrix.ndim != 2 or (labels is None and matrix.shape[0] != matrix.shape[1]):
        shape = " × ".join(map(str, matrix.shape))
        raise InputError(f"{origin} holds a {shape} array, but a matrix without labels must be square.")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{origin} holds {matrix.dtype} values, but weights must be real numbers.")
    check_vertex_count(max(matrix.shape), matrix.size, origin)
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo()
        rows, columns, weights = entries.row, entries.col, entries.data
    else:
        filled = np.flatnonzero(matrix != 0)
        rows, columns = np.divmod(filled, max(matrix.shape[1], 1))
        weights = matrix.ravel()[filled]
    ids, sources, targets = numbered_ids(matrix.shape[0], first), rows, columns
    if labels is not None:
        ids, (row_vertices, column_vertices) = number_vertices(*labels)
        sources, targets = row_vertices[rows], column_vertices[columns]
    listing = Listing(origin, ids, sources, targets, weights.astype(np.float64, copy=False))
    listing = replace(listing, numbered=labels is None, spaced=bool(options.bipartite))
    if np.isnan(listing.weights).any():
        # Correlation matrices leave undefined their diagonal, and all of a region that was not measured.
        undefined = np.isnan(listing.weights)
        counts = np.bincount(
            np.r_[sources, targets][np.tile(undefined & (sources != targets), 2)], minlength=len(ids)
        )
        unmeasured = counts == 2 * (len(ids) - 1)
        if unmeasured.all() or options.missing_weight is not None:
            unmeasured[:] = False
        elif unmeasured.any():
            listing = listing.noting(
                f"{unmeasured.sum():,} vertices, such as {ids[int(unmeasured.argmax())]!r}, have no values "
                "in the matrix, and so no edges."
            )
        unset = undefined & ((sources == targets) | unmeasured[sources] | unmeasured[targets])
        listing, rows, columns = listing.keep(~unset), rows[~unset], columns[~unset]
    listing = _settle_missing(
        listing,
        options,
        lambda edge: f"{origin}: row {rows[edge] + 1}, column {columns[edge] + 1} of the matrix",
    )
    listing = listing if listing.weights.all() else listing.keep(listing.weights != 0)
    if options.weight == "none":
        listing = replace(listing, weights=np.ones(len(listing.weights)))
    # With both triangles in use, anything short of symmetry is direction.
    upper, lower = (
        np.count_nonzero(listing.sources < listing.targets),
        np.count_nonzero(listing.sources > listing.targets),
    )
    if not (upper and lower) or (labels and not ((rows < columns).any() and (rows > columns).any())):
        return listing
    return replace(listing, arcs_unless_symmetric=True, directed=True if upper != lower else None)


def check_vertex_count(count: int, listed: int, origin: str) -> None:
    if count > MAX_UNLISTED_VERTICES + 10 * listed:
        raise LimitError(
            f"{origin} declares {count:,} vertices and hardly any edges. The limit for that is "
            f"{MAX_UNLISTED_VERTICES:,}; an edge list has none."
        )


def _settle_missing(listing: Listing, options: ReadOptions, place: Any) -> Listing:
    missing = ~np.isfinite(listing.weights)
    if not missing.any():
        return listing
    if options.missing_weight is None or not np.isfinite(options.missing_weight):
        raise InputError(
            f"{place(int(missing.argmax()))} is empty, NaN or infinite ({missing.sum():,} in all). "
            "Give such edges a weight with `missing_weight=1`, or leave them out with `missing_weight=0`."
        )
    if options.missing_weight == 0:
        return listing.keep(~missing).noting(f"Left out {missing.sum():,} edges that have no weight.")
    filled = replace(listing, weights=np.where(missing, options.missing_weight, listing.weights))
    return filled.noting(
        f"Gave {missing.sum():,} edges with no weight the weight {options.missing_weight:g}."
    )


def _one_spelling(listing: Listing, table: Table) -> Listing:
    def place(vertex: int) -> str:
        return table.place(int(np.argmax((listing.sources == vertex) | (listing.targets == vertex))))

    tidy = respelled(without_decimals(listing.ids, place))
    if tidy is listing.ids:
        return listing
    ids, (places,) = number_vertices(tidy)
    merged = replace(listing, ids=ids, sources=places[listing.sources], targets=places[listing.targets])
    lost = len(tidy) - len(ids)
    return (
        merged.noting(f"{lost:,} ids are another spelling of an id, and are joined to it.")
        if lost
        else merged
    )
