"""Finding the table in a grid of cells: where it starts, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.headings import IGNORE, as_neo4j_writes, bare
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import LABEL

SAMPLE_ROWS = 40
_FIRST_NUMBERS = [["1"], ["2"], ["3"], ["4"]]
NUMBER = r"(?i)^\s*(?:[+\-−]?(?:[.,]?\d[\d.,]*(?:e[+-]?\d+)?|inf)|nan)\s*$"

HeaderTest = Callable[[Sequence[str]], bool]


def edge_header_test(options: ReadOptions) -> HeaderTest:
    asked = {names.plain(name) for name in (options.source_column, options.target_column) if name}

    def is_header(cells: Sequence[str]) -> bool:
        if options.header is False or len(cells) > 200 or (len(cells) > 1 and is_number(cells[1])):
            return False
        named = len(asked) == 2 and asked <= set(map(names.plain, cells))
        return named or names.first_group(names.ENDS, bare(list(cells))) is not None

    return is_header


def node_header_test(options: ReadOptions) -> HeaderTest:
    asked = [options.id, *(options.levels or ()), *(options.coords or ())]
    known = {*names.ID, *names.HEMISPHERE, *names.REGION, *"xyz", *map(names.plain, filter(None, asked))}
    # A row of data can hold a word such as "neuron", but seldom this one, or two of them.
    return lambda cells: "id" in (found := known & set(map(names.plain, bare(list(cells))))) or len(found) > 1


def is_number(cell: str | None) -> bool:
    return cell is not None and len(cell) < 100 and re.match(NUMBER, cell) is not None


def first_row(rows: Sequence[Sequence[str]], is_header: HeaderTest) -> int | None:
    """The header if there is one; else the first row that is not a title."""
    filled = {place: cells for place, row in enumerate(rows) if (cells := list(filter(None, row)))}
    if not filled:
        return None
    usual = Counter(map(len, filled.values())).most_common(1)[0][0]
    widest = max(map(len, filled.values()))
    headers = []
    for place in list(filled)[:20]:
        if (len(filled[place]) > 1 or widest == 1) and is_header(rows[place]):
            # A title can hold the same words, but is seldom as wide as the table.
            if len(filled[place]) >= usual:
                return place
            headers.append(place)
    if headers:
        return headers[0]
    width = max((len(rows[place]) for place, cells in filled.items() if is_number(cells[0])), default=0)
    numbered = 2 * sum(is_number(cells[0]) for cells in filled.values()) > len(filled)
    for place, cells in filled.items():
        # Words above rows of numbers are a title, unless they head the columns, perhaps without a corner.
        stray = cells[0][0] in "#%" or (
            numbered and (len(cells) > width or len(rows[place]) == len(cells) < usual - (usual > 3))
        )
        title = stray and len(cells) != usual and not any(map(is_number, cells[:2]))
        # R leaves out the heading of its row numbers.
        counted = (
            len(cells) == usual - 1 and [row[:1] for row in rows[place + 1 : place + 5]] == _FIRST_NUMBERS
        )
        if (counted or not title) and (len(cells) > 1 or widest == 1 or is_number(cells[0])):
            return place
    return next(iter(filled))


def without_extras(table: Table) -> Table:
    """Drop what is no part of the table: empty rows and margins, and a last row of totals."""
    table = _without_blanks(table)
    frame = table.frame
    if frame.height < 3 or frame.width < 2 or not is_total(frame[-1, 0]):
        return table
    sums = [_ends_in_its_sum(cells) for cells in frame[:, 1:]]
    # In an edge list a vertex can go by that name, and then has a target.
    if all(sums) or (any(sums) and frame[-1, 1] is None):
        return table.keep(np.arange(frame.height) < frame.height - 1)
    return table


def is_total(cell: str | None) -> bool:
    return names.plain(cell or "") in ("total", "totals", "grandtotal", "sum")


def _ends_in_its_sum(cells: pl.Series) -> bool:
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers[-1] is not None and bool(np.isclose(float(numbers[:-1].sum()), numbers[-1], rtol=1e-3))


def _without_blanks(table: Table) -> Table:
    frame = table.frame
    counts = frame.null_count().row(0) if frame.width else ()
    if not any(counts):
        return table
    used = np.flatnonzero(np.array(counts) < frame.height)
    if not len(used):
        raise InputError(f"{table.origin} holds no table.")
    table = replace(table, frame=frame[:, int(used[0]) : int(used[-1]) + 1])
    if min(counts) == 0:
        return table
    return table.keep(table.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy())


def below_first_row(grid: Table) -> Table:
    return replace(grid, frame=grid.frame[1:], lines=None if grid.lines is None else grid.lines[1:])


def without_header(grid: Table) -> Table:
    return replace(
        grid, frame=grid.frame.rename({name: f"column{n}" for n, name in enumerate(grid.columns, 1)})
    )


def with_header(grid: Table) -> Table:
    """Name the columns after the first row."""
    header, table = list(grid.frame.row(0)), below_first_row(grid)
    frame = table.frame
    if header[-1] is None and frame.height and _counts_rows(frame[:, 0], 1) and not frame[:, -1].has_nulls():
        # R leaves the heading of its row numbers out.
        header = [None, *header[:-1]]
    if header[-1] is None:
        named = max(place for place, name in enumerate(header) if name is not None) + 1
        row = frame[:, named:].select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()[0]
        raise InputError(
            f"{table.place(row)}: more fields than the header's {named}. Name every column, and put quotes "
            "around a name or number that holds the separator."
        )
    columns: dict[str, pl.Series] = {}
    stated = as_neo4j_writes([name or "" for name in header])
    for place, (name, cells) in enumerate(zip(header, frame, strict=True)):
        # A first column that counts rows may be the ids of a node table.
        if (
            name is None
            and place
            and (cells.is_null().all() or _counts_rows(cells, 0) or _counts_rows(cells, 1))
        ):
            continue
        name = f"column{place + 1}" if name is None else name
        if header.count(name) > 1:
            # Neo4j's headers may repeat these two roles, and LDBC's the kind of thing at both ends.
            name = f"{place}{role}" if (role := bare([name])[0]) in (LABEL, IGNORE) else stated[place]
        if name in columns:
            raise InputError(f"{grid.place(0)}: two columns are called {name!r}. Rename one.")
        columns[name] = cells
    # Where cells are left empty, NA is a name.
    gaps = any(cells.has_nulls() for cells in columns.values())
    table = replace(table, frame=pl.DataFrame(columns), missing=None if gaps else table.missing)
    return _without_repeated_header(table)


def _without_repeated_header(table: Table) -> Table:
    """Files that were joined end to end keep each one's header."""
    first = table.columns[0]
    if len(table.columns) < 2 or not (table.frame[first] == first).any():
        return table
    repeated = pl.all_horizontal([cells.eq_missing(cells.name) for cells in table.frame])
    return table.keep(~table.frame.select(repeated).to_series().to_numpy())


def _counts_rows(cells: pl.Series, first: int) -> bool:
    numbers = cells.cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and np.array_equal(numbers.to_numpy(), np.arange(len(cells)) + first)
