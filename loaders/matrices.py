"""Recognising a matrix in a grid of cells: dense or triangular, with or without labels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.ids import numbered_ids
from subnom_db.assembly.table import Table
from subnom_db.model.arrays import FloatArray
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .grid import below_first_row, is_number, is_total

_SURELY_SQUARE = 10
# An empty cell, and how R and BIDS write one.
_NO_VALUE = (None, "NA", "n/a")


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
    if width > 3 and is_total(frame[0, -1]):
        return as_matrix(replace(grid, frame=frame[:, :-1]), options)
    top, side = pl.Series(frame.row(0), dtype=pl.String), frame[:, 0]
    asked = options.layout is not None
    if height > 1 and width > 1 and (matrix := _labelled(grid, top, side, asked, bool(options.header))):
        return matrix
    headed = height == width + 1 and _are_labels(top) and (_is_text(top) or options.header or _counts(top))
    if headed and not asked and width < _SURELY_SQUARE and _is_text(top) and _holds_numbers(frame[1:]):
        headed = not _lists_edges(below_first_row(grid), top)
    if headed and _holds_numbers(frame[1:]) and (width > 3 or asked or _check_small(below_first_row(grid))):
        return Matrix(_numbers(below_first_row(grid)), (top, top))
    flanked = width == height + 1 and (height > 2 or asked) and _is_text(side) and _are_labels(side)
    if flanked and _holds_numbers(frame[:, 1:]):
        return Matrix(_numbers(replace(grid, frame=frame[:, 1:])), (side, side))
    if height != width or not (asked or _holds_numbers(frame)):
        return None
    if width > 3 or asked or _check_small(grid):
        return Matrix(_unfolded(grid, options.layout), None)
    return None


def _labelled(grid: Table, top: pl.Series, side: pl.Series, asked: bool, headed: bool) -> Matrix | None:
    frame = grid.frame
    rows, columns = side[1:], top[1:]
    if top[-1] is None and top[0] is not None and frame.height == frame.width:
        # R leaves the corner out.
        columns = top[:-1]
        if not columns.equals(rows):
            return None
    if frame.height > 50 * frame.width or not (rows.is_not_null().all() and columns.is_not_null().all()):
        return None
    if (
        len(rows) != len(columns)
        and not (asked or _is_text(rows))
        and columns.equals(numbered_ids(len(columns)))
    ):
        # A data frame whose columns have no names.
        return None
    if (
        len(rows) == len(columns)
        and top[0] is None
        and _counts(rows)
        and _is_text(columns)
        and not _same_names(rows, columns)
    ):
        rows = columns
    elif len(rows) == len(columns) and (
        _same_names(rows, columns) or (_counts(columns) and _is_text(rows) and top[0] is None)
    ):
        columns = rows
    if not _is_text(columns) and not _are_counting(columns) and not headed:
        return None
    shared = rows.is_in(columns.implode()).sum()
    mostly_shared = 2 * shared > min(len(rows), len(columns)) and len(columns) > 1
    if is_number(top[0]) and top[-1] is not None and not (top[0] == "0" and _counts_from_one(rows, columns)):
        return None
    if not (
        mostly_shared or (top[0] is None and (asked or len(columns) > 3)) or (asked and _is_text(columns))
    ):
        return None
    body = below_first_row(replace(grid, frame=frame[:, 1:]))
    if not asked and top[0] is not None and not (_holds_numbers(body.frame) and _are_labels(rows)):
        return None
    # pandas and R put row numbers under an empty corner in any table.
    listed = not _is_text(side[1:]) and (not shared or names.first_present(names.WEIGHT, columns) is not None)
    if not asked and _is_text(columns) and (listed or not (mostly_shared or _holds_numbers(body.frame))):
        return None
    if not (shared or asked) and len(rows) == len(columns):
        raise InputError(
            f"{grid.place(0)}: the rows ({rows[0]!r}, ...) and columns ({columns[0]!r}, ...) of this square "
            "matrix share no label. Spell them alike, or set `layout=matrix` if they are different vertices."
        )
    for labels, kind in ((rows, "rows"), (columns, "columns")):
        if not _are_labels(labels):
            twice = labels.filter(labels.is_duplicated())[0]
            raise InputError(f"{grid.origin}: two {kind} of the matrix are labelled {twice!r}. Rename one.")
    return Matrix(_numbers(body), (rows, columns))


def _lists_edges(body: Table, headings: pl.Series) -> bool:
    """A short edge list can be square by chance. It is not symmetric then, and its diagonal varies."""
    numbers = _numbers(body)
    if np.array_equal(numbers, numbers.T, equal_nan=True) or len(np.unique(numbers.diagonal())) == 1:
        return False
    return sum(map(names.is_heading, headings)) > 1 or (len(numbers) > 3 and not _check_small(body))


def _check_small(grid: Table) -> bool:
    """Two or three columns of numbers could as well be an edge list, unless the ends are not whole."""
    ends = pl.concat([grid.frame[:, 0], grid.frame[:, min(1, grid.frame.width - 1)]])
    if grid.frame.width == 1 or ends.cast(pl.UInt64, strict=False).has_nulls():
        return grid.frame.width > 1
    size = grid.frame.width
    raise InputError(
        f"{grid.place(0)}: these {size} × {size} numbers could be a matrix or a list of {size} edges. "
        "Say which with `layout=matrix` or `layout=edges`."
    )


def _is_text(cells: pl.Series) -> bool:
    return any(cell not in _NO_VALUE and not is_number(cell) for cell in cells.head(20))


def _are_labels(cells: pl.Series) -> bool:
    return not cells.has_nulls() and cells.n_unique() == len(cells)


def _are_counting(labels: pl.Series) -> bool:
    """Numbers are labels, and not a first row of weights, only if they are whole and ascend, or are long."""
    numbers = labels.cast(pl.UInt64, strict=False)
    if numbers.has_nulls() or not _are_labels(numbers):
        return False
    return numbers.is_sorted() or len(labels) > 20 or bool((numbers > 10**5).all())


def _counts(labels: pl.Series) -> bool:
    """Whether these are the numbers that pandas or R give when there are no labels."""
    return len(labels) > 2 and any(labels.equals(numbered_ids(len(labels), first)) for first in (0, 1))


def _same_names(rows: pl.Series, columns: pl.Series) -> bool:
    """But for case, and for what R does to a heading: `1 a` becomes `X1.a`."""
    rows, columns = (
        labels.str.replace(r"^X(\d)", "${1}").str.to_lowercase().str.replace_all(r"[\W_]", ".")
        for labels in (rows, columns)
    )
    return rows.equals(columns)


def _counts_from_one(rows: pl.Series, columns: pl.Series) -> bool:
    return len(rows) > 3 and rows.equals(columns) and rows.equals(numbered_ids(len(rows), 1))


def _holds_numbers(frame: pl.DataFrame) -> bool:
    """But for a stray cell, which is then reported."""
    sample = [cell for row in frame[:5, :5].rows() for cell in row if cell not in _NO_VALUE]
    return 10 * sum(not is_number(cell) for cell in sample) <= len(sample)


def _numbers(grid: Table) -> FloatArray:
    """The cells, with 0 for a blank. They are read as one column, so that they share a decimal mark."""
    height, width = grid.frame.shape
    cells = pl.concat(grid.frame.get_columns()).alias("the matrix")
    lines = np.tile(np.arange(1, height + 1) if grid.lines is None else grid.lines, width)
    numbers = replace(grid, frame=cells.to_frame(), lines=lines).numbers("the matrix")
    if cells.has_nulls():
        numbers = np.where(cells.is_null().to_numpy(), 0.0, numbers)
    return numbers.reshape(width, height).T


def _unfolded(grid: Table, layout: str | None) -> FloatArray:
    """The numbers of a square grid, of which only one triangle may be written."""
    weights = _numbers(grid)
    size = len(weights)
    if sum(grid.frame.null_count().row(0)) != size * (size - 1) // 2:
        return weights
    written, lower = grid.frame.select(pl.all().is_not_null()).to_numpy(), np.tri(size, dtype=bool)
    if np.array_equal(written, lower[::-1]):
        # An upper triangle whose rows start at the margin.
        weights, written = np.stack([np.roll(row, place) for place, row in enumerate(weights)]), lower.T
    if np.array_equal(written, lower.T):
        weights, written = weights.T, lower
    if not np.array_equal(written, lower):
        return weights
    if layout is None and len(set(weights.diagonal())) > 1:
        raise InputError(
            f"{grid.place(0)}: this triangle of numbers may or may not include its diagonal. "
            "Say so with `layout=matrix`, or that it is left out with `layout=triangle`."
        )
    weights = np.pad(weights, ((1, 0), (0, 1))) if layout == "triangle" else weights
    return weights + np.tril(weights, -1).T
