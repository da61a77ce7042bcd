"""The edges that a file or object lists, before direction and the node table are settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from ..model.arrays import BoolArray, Column, FloatArray, IntArray
from ..model.errors import InputError, LimitError
from ..model.reading import ReadOptions
from . import names
from .ids import number_vertices, numbered_ids, respelled, without_decimals
from .table import Table

MAX_UNLISTED_VERTICES = 2_000_000
"""A file can declare this many vertices, and ten more for each thing that it lists."""
_WEIGHT_ADVICE = "Choose another column with --weight COLUMN, or none with --weight none."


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

    def keep(self, edges: BoolArray) -> "Listing":
        return replace(
            self,
            sources=self.sources[edges],
            targets=self.targets[edges],
            weights=self.weights[edges],
            edge_properties={name: column[edges] for name, column in self.edge_properties.items()},
        )

    def noting(self, *notes: str) -> "Listing":
        return replace(self, notes=(*self.notes, *notes))


def from_table(table: Table, options: ReadOptions, ends: tuple[str, ...] | None = None) -> Listing:
    """From a row per edge. `ends` names the two columns of vertex ids, if the caller knows them."""
    source, target = ends or _end_columns(table, options)
    ids, (sources, targets) = number_vertices(table.ids(source), table.ids(target))
    directed: bool | None = True if names.first_group(names.ARC_ENDS, (source, target)) else None
    table = replace(table, frame=table.frame.drop(source, target))
    exact = False
    if (kind := names.first_present(["type"], table.columns)) and len(sources):
        # Gephi's tables state the direction in every row.
        stated = {str(value).casefold() for value in table.text(kind).unique().head(8)}
        if stated in ({"directed"}, {"undirected"}):
            directed, table = stated == {"directed"}, replace(table, frame=table.frame.drop(kind))
            exact = True
    listing = Listing(table.origin, ids, sources, targets, np.ones(len(sources)), directed, multigraph=exact)
    if (
        options.weight is None
        and len(table.columns) == 1
        and not names.first_group(names.ENDS, (source, target))
    ):
        # Under headings in another language, the third column is the weight, as it is under none.
        (third,) = table.columns
        if table.text(third).head(100).str.contains(r"^-?[\d.,]+$").all() and not names.is_time(third):
            options = replace(options, weight=third)
    listing = listing if exact or table.typed else _one_spelling(listing, table)
    if ends is None:
        listing = listing.noting(f"Edges run from column {source!r} to column {target!r}.")
    return with_edge_columns(listing, table, options)


def with_edge_columns(
    listing: Listing, table: Table, options: ReadOptions, *, default: bool = False
) -> Listing:
    """Take weights and properties from a row per edge. With `default`, an absent weight is 1."""
    weight = _weight_column(table, options)
    listing = replace(listing, edge_properties=table.properties(but=[weight]))
    if weight is None:
        numeric = [name for name, column in listing.edge_properties.items() if column.dtype.kind in "if"]
        hint = f" To weigh them by {' or '.join(numeric[:5])}, pass --weight." if numeric else ""
        return listing.noting(f"Every edge has weight 1.{hint}")
    weights = table.numbers(weight, _WEIGHT_ADVICE)
    if default and options.missing_weight is None:
        weights = np.where(table.frame[weight].is_null().to_numpy(), 1.0, weights)
    listing = replace(listing, weights=weights).noting(f"Weights come from {weight!r}.")
    return _settle_missing(listing, options, lambda edge: f"{table.place(edge)}: the weight in {weight!r}")


def from_matrix(
    matrix: Any,
    origin: str,
    options: ReadOptions,
    labels: tuple[pl.Series, pl.Series] | None = None,
    first: int = 0,
) -> Listing:
    """From a dense or sparse matrix. With `labels` for its rows and columns, it need not be square."""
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
    listing = replace(listing, numbered=labels is None)
    if np.isnan(listing.weights).any():
        # Correlation matrices leave their diagonal undefined.
        unset = np.isnan(listing.weights) & (sources == targets)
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


def _end_columns(table: Table, options: ReadOptions) -> tuple[str, ...]:
    usual = names.first_group([*names.ENDS, *names.SHORT_ENDS], table.columns)
    if usual is None and not (options.source_column and options.target_column):
        known = {name for pair in names.ENDS for name in pair} | set(names.WEIGHT)
        first_two = table.columns[:2]
        unnamed = len(first_two) == 2 and not known & set(map(names.plain, first_two))
        if (
            not unnamed
            or options.source_column
            or options.target_column
            or names.plain(first_two[0]) in names.ID
        ):
            raise table.lacks("pair of columns such as source and target", "--source and --target")
        usual = tuple(first_two)
    source = table.find(options.source_column, "--source") if options.source_column else (usual or ())[0]
    target = table.find(options.target_column, "--target") if options.target_column else (usual or ())[1]
    if source == target:
        raise InputError(f"{table.origin}: --source and --target must name two different columns.")
    return source, target


def _weight_column(table: Table, options: ReadOptions) -> str | None:
    if options.weight is not None:
        return None if options.weight == "none" else table.find(options.weight, "--weight")
    # A heading such as "Weight (mm)" carries its unit.
    bare = {name.split("(")[0].split("[")[0]: name for name in reversed(table.columns)}
    found = names.first_present(names.WEIGHT, bare)
    if found is None:
        return None
    column = bare[found]
    if (
        "weight" not in names.plain(found)
        and not table.text(column).head(100).str.contains(r"^[-+.\d]").any()
    ):
        return None
    return column


def _settle_missing(listing: Listing, options: ReadOptions, place: Any) -> Listing:
    missing = ~np.isfinite(listing.weights)
    if not missing.any():
        return listing
    if options.missing_weight is None or not np.isfinite(options.missing_weight):
        raise InputError(
            f"{place(int(missing.argmax()))} is empty, NaN or infinite ({missing.sum():,} in all). "
            "Give such edges a weight with --missing-weight 1, or leave them out with --missing-weight 0."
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
