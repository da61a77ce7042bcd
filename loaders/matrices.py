"""Recognising a matrix in a grid of cells: dense or triangular, with or without labels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from subnom_db.assembly.table import Table
from subnom_db.model.arrays import FloatArray
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .grid import below_first_row, is_number


@dataclass(frozen=True)
class Matrix:
    weights: FloatArray
    labels: tuple[pl.Series, pl.Series] | None
    """Of the rows and of the columns."""

    @property
    def note(self) -> str:
        rows, columns = self.weights.shape
        naming = "labels" if self.labels else "no labels, so vertices count from 0"
        return f"The table is a {rows:,} × {columns:,} matrix with {naming}."


def as_matrix(grid: Table, options: ReadOptions) -> Matrix | None:
    """None if the grid is not shaped like one."""
    frame = grid.frame
    height, width = frame.shape
    top, side = pl.Series(frame.row(0), dtype=pl.String), frame[:, 0]
    asked = options.layout == "matrix"
    if height > 1 and width > 1 and (matrix := _labelled(grid, top, side, asked)):
        return matrix
    top_is_text, side_is_text = _is_text(top), _is_text(side)
    if height == width + 1 and _are_labels(top) and (top_is_text or options.header):
        if _holds_numbers(frame[1:]) and (width > 3 or asked or _check_small(below_first_row(grid))):
            return Matrix(_numbers(below_first_row(grid)), (top, top))
    if width == height + 1 and side_is_text and _are_labels(side) and _holds_numbers(frame[:, 1:]):
        if height > 2 or asked:
            return Matrix(_numbers(replace(grid, frame=frame[:, 1:])), (side, side))
    if height != width or not (asked or _holds_numbers(frame)):
        return None
    if width > 3 or asked or _check_small(grid):
        return Matrix(_numbers(grid, staircase=True), None)
    return None


def _labelled(grid: Table, top: pl.Series, side: pl.Series, asked: bool) -> Matrix | None:
    frame = grid.frame
    rows, columns = side[1:], top[1:]
    if top[-1] is None and top[0] is not None and frame.height == frame.width:
        # R leaves the corner out.
        columns = top[:-1]
        if not columns.equals(rows):
            return None
    if frame.height > 50 * frame.width or not (rows.is_not_null().all() and columns.is_not_null().all()):
        return None
    shared = rows.is_in(columns.implode()).sum()
    mostly_shared = 2 * shared > min(len(rows), len(columns)) and len(columns) > 1
    if is_number(top[0]) and top[-1] is not None:
        return None
    if not (
        mostly_shared or (top[0] is None and (asked or len(columns) > 3)) or (asked and _is_text(columns))
    ):
        return None
    body = below_first_row(replace(grid, frame=frame[:, 1:]))
    if not asked and top[0] is not None and not (_holds_numbers(body.frame) and _are_labels(rows)):
        return None
    for labels, kind in ((rows, "rows"), (columns, "columns")):
        if not _are_labels(labels):
            twice = labels.filter(labels.is_duplicated())[0]
            raise InputError(f"{grid.origin}: two {kind} of the matrix are labelled {twice!r}. Rename one.")
    return Matrix(_numbers(body), (rows, columns))


def _check_small(grid: Table) -> bool:
    """Two or three columns of numbers could as well be an edge list, unless the ends are not whole."""
    ends = pl.concat([grid.frame[:, 0], grid.frame[:, min(1, grid.frame.width - 1)]])
    if grid.frame.width == 1 or ends.cast(pl.UInt64, strict=False).has_nulls():
        return grid.frame.width > 1
    size = grid.frame.width
    raise InputError(
        f"{grid.place(0)}: these {size} × {size} numbers could be a matrix or a list of {size} edges. "
        "Say which with --layout matrix or --layout edges."
    )


def _is_text(cells: pl.Series) -> bool:
    return any(cell is not None and not is_number(cell) and cell != "NA" for cell in cells.head(20))


def _are_labels(cells: pl.Series) -> bool:
    return not cells.has_nulls() and cells.n_unique() == len(cells)


def _holds_numbers(frame: pl.DataFrame) -> bool:
    return not any(_is_text(cells) for cells in frame[:5, :5])


def _numbers(grid: Table, *, staircase: bool = False) -> FloatArray:
    """The cells, with 0 for a blank. They are read as one column, so that they share a decimal mark."""
    height, width = grid.frame.shape
    cells = pl.concat(grid.frame.get_columns()).alias("the matrix")
    lines = np.tile(np.arange(1, height + 1) if grid.lines is None else grid.lines, width)
    numbers = replace(grid, frame=cells.to_frame(), lines=lines).numbers("the matrix")
    if cells.has_nulls():
        numbers = np.where(cells.is_null().to_numpy(), 0.0, numbers)
    weights = numbers.reshape(width, height).T
    if staircase and cells.has_nulls():
        lengths = cells.is_not_null().to_numpy().reshape(width, height).T
        if np.array_equal(lengths, np.tri(height, dtype=bool)[::-1]):
            # An upper triangle whose rows start at the diagonal.
            return np.stack([np.roll(row, place) for place, row in enumerate(weights)])
    return weights
