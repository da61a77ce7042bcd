"""Whether a table's first row names its columns, when it holds none of the usual headings."""

import re
from dataclasses import replace

import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .grid import SAMPLE_ROWS, is_number, node_header_test, with_header, without_header


def heads_edges(grid: Table) -> bool:
    first, body = _first_row(grid), grid.frame[1:]
    sample = _sample(grid)
    if first[0] == "" and not body[:, 0].has_nulls() and not body.is_empty():
        # The corner above row numbers.
        return True
    if any(map(is_number, first)):
        # pandas numbers the columns that have no names.
        numbered = [cell for cell in first if not re.fullmatch(r"|index|level_\d|Unnamed: \d", cell)]
        words_below = any(cells and not any(map(is_number, cells)) for cells in sample)
        return numbered == list(map(str, range(len(numbered)))) and (numbered != first or words_below)
    if body.is_empty() or _heads_values(grid):
        return not body.is_empty() or sum(map(names.is_heading, first)) > 1
    # Files that were joined end to end repeat their header.
    body = body.filter((body[:, 0] != first[0]) | (body[:, 1] != first[1]))
    if any(cells.is_in(first[:2]).any() for cells in body[:, :2]):
        return False
    if sum(map(names.is_heading, first)) > 1 or names.first_group(names.SHORT_ENDS, first):
        return True
    shapes = {_shape(cell) for cells in sample[:2] for cell in cells}
    own = set(map(_shape, first[:2]))
    # `a.name` above `ann`, or `gene` above `YAL001C`. Plain words above plain words show nothing.
    if own.isdisjoint(shapes) or (own <= shapes and all("0" in shape for shape in own)):
        return own.isdisjoint(shapes)
    raise InputError(
        f"{grid.place(0)}: {first[0]!r} and {first[1]!r} could be column names or an edge. "
        "Say which with `header` or `header=False`."
    )


def node_table(grid: Table, listing: Listing, options: ReadOptions) -> Table:
    """The table under its headings. One that has none gets `name` and `hemisphere` where those are clear."""
    if grid.typed:
        return grid
    first = _first_row(grid)
    named = node_header_test(options)(first) or _heads_values(grid) or first[0] == ""
    if listing.numbered:
        plain_data = grid.frame.height == len(listing.ids) and not any(map(names.is_heading, first))
    else:
        plain_data = listing.ids.is_in(first[:2]).any()
    if named or not (plain_data or is_number(first[0])):
        return with_header(grid)
    table = without_header(grid)
    texts = [cells for cells in table.frame if not any(map(is_number, cells.head(SAMPLE_ROWS)))]
    sides = [cells.name for cells in texts if cells.str.to_lowercase().is_in(list(names.SIDES)).all()]
    distinct = [cells.name for cells in texts if cells.is_unique().all() and cells.name not in sides]
    headings = dict(zip(distinct, ["name"], strict=False)) | dict(zip(sides, ["hemisphere"], strict=False))
    return replace(table, frame=table.frame.rename(headings))


def _first_row(grid: Table) -> list[str]:
    return [cell or "" for cell in grid.frame.row(0)]


def _shape(cell: str) -> str:
    """Each run of letters as `a`, and of digits as `0`."""
    return re.sub(r"\d+", "0", re.sub(r"(?:[^\W\d]|[ '-])+", "a", cell))


def _sample(grid: Table) -> list[list[str]]:
    """Some filled cells of each column, below the first row and its repeats."""
    rows = grid.frame[1 : SAMPLE_ROWS + 1]
    rows = rows.filter(~pl.all_horizontal(cells.eq_missing(grid.frame[0, cells.name]) for cells in rows))
    return [cells.drop_nulls().to_list() for cells in rows]


def _heads_values(grid: Table) -> bool:
    """Whether a word stands above a column of numbers, dates or truth values."""
    return any(
        heading.casefold() not in ("", "na", "n/a", "null", "none")
        and not _is_value(heading)
        and any(map(_is_value, cells))
        and all(_is_value(cell) or cell in ("NA", "n/a") for cell in cells)
        for heading, cells in zip(_first_row(grid), _sample(grid), strict=True)
    )


def _is_value(cell: str) -> bool:
    return is_number(cell) or re.match(r"(?i)(?:true|false)$|\d+[-/]\d+[-/]\d", cell) is not None
