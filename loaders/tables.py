"""A grid of cells as an edge list or a matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing, from_matrix, from_table
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .grid import SAMPLE_ROWS, below_first_row, edge_header_test, is_number, with_header
from .matrices import as_matrix


def listing_from_grid(grid: Table, options: ReadOptions) -> Listing:
    listing = _interpret(grid, options)
    if grid.lines is not None and grid.lines[0] > 1:
        return listing.noting(f"The table starts at {grid.unit} {grid.lines[0]:,}.")
    return listing


def _interpret(grid: Table, options: ReadOptions) -> Listing:
    first = [cell or "" for cell in grid.frame.row(0)]
    named = edge_header_test(options)(first)
    if options.layout in ("matrix", "triangle") or (options.layout is None and not named):
        if (matrix := as_matrix(grid, options)) is not None:
            return from_matrix(matrix.weights, grid.origin, options, matrix.labels).noting(matrix.note)
        if options.layout is not None or _is_wide_numbers(grid):
            raise InputError(
                f"{grid.origin} has {grid.frame.height:,} rows and {grid.frame.width:,} columns, but a "
                "matrix without labels must be square. If it lists edges, pass --layout edges."
            )
    if grid.frame.width < 2:
        raise InputError(f"{grid.place(0)}: an edge needs two columns. Name the separator with --separator.")
    if named or options.header or (options.header is None and _has_header(grid, first)):
        return from_table(with_header(grid), options)
    return _without_header(grid, options)


def _is_wide_numbers(grid: Table) -> bool:
    """More like a matrix that has lost a row or a column than like an edge list."""
    sample = [cell for row in grid.frame[:5, :8].rows() for cell in row if cell is not None]
    if grid.frame.width < 3 or not all(map(is_number, sample)):
        return False
    ends = pl.concat([grid.frame[:SAMPLE_ROWS, 0], grid.frame[:SAMPLE_ROWS, 1]]).cast(
        pl.Float64, strict=False
    )
    return grid.frame.width > 6 or bool((ends != ends.round()).any())


def _has_header(grid: Table, first: Sequence[str]) -> bool:
    """Whether a first row with none of the usual names is a header all the same."""
    body = below_first_row(grid).frame
    if body.is_empty() or all(map(is_number, first[:2])):
        return False
    for heading, cells in zip(first, body.head(SAMPLE_ROWS), strict=True):
        filled = cells.drop_nulls().to_list()
        if heading and not is_number(heading) and filled and all(map(is_number, filled)):
            if cells.name != body.columns[0] and cells.name != body.columns[1]:
                return heading.casefold() not in ("na", "n/a", "null")
            if len(first) == 2 and not any(map(is_number, first)):
                return True
    if any(map(is_number, first)):
        return False
    usual = {*names.WEIGHT, *(name for pair in names.ENDS for name in pair if len(name) > 3)}
    ends = pl.concat([body[:, 0], body[:, 1]])
    if ends.is_in(list(first[:2])).any():
        return False
    if len(usual & set(map(names.plain, first))) > (len(first) == 2) or names.first_group(
        names.SHORT_ENDS, first
    ):
        return True
    if body.height >= 10 and ends.is_duplicated().sum() >= 0.9 * len(ends):
        raise InputError(
            f"{grid.place(0)}: {first[0]!r} and {first[1]!r} could be column names or an edge. "
            "Say which with --header or --no-header."
        )
    return False


def _without_header(grid: Table, options: ReadOptions) -> Listing:
    frame = grid.frame
    headings = [f"column{place + 1}" for place in range(frame.width)]
    if frame.width > 2 and options.weight is None and any(map(is_number, frame[:SAMPLE_ROWS, 2])):
        headings[2] = "weight"
    table = replace(grid, frame=frame.rename(dict(zip(frame.columns, headings, strict=True))))
    last = frame[:, -1]
    if headings[-1] != "weight" and frame.width > 2 and 2 * last.null_count() > len(last):
        raise InputError(
            f"{grid.place(int(np.argmax(last.is_not_null().to_numpy())))}: more fields than most rows have. "
            "Put quotes around a name or number that holds the separator, or add a header."
        )
    ends = None if options.source_column or options.target_column else tuple(headings[:2])
    return from_table(table, options, ends).noting(
        "There is no header, so the first two columns are the ends."
    )


def headed_table(grid: Table) -> Table:
    first = grid.frame.row(0)
    if any(map(is_number, first[:1])):
        raise InputError(f"{grid.place(0)}: this table needs a first row that names its columns.")
    return with_header(grid)
