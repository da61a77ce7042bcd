"""The one reader of the small tables that go with a query: ids, known pairs, verdicts and matches."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from subnom_db.assembly import names
from subnom_db.assembly.roles import is_row_number
from subnom_db.assembly.table import Table
from subnom_db.interop.incoming import as_table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .formats import format_of, read_grid
from .grid import with_header, without_header
from .source import InputFile

Columns = Mapping[str, Sequence[str]]
"""The name of each column that a reader wants, and the other headings that people give it."""

_NO = ("no", "n", "false", "wrong")


def read_table(given: Any, columns: Columns, *, least: int = 2) -> Table:
    """A file, a data frame, a dict of columns or a list of dicts, with the wanted columns under their names.

    A file's header is the row with at least `least` of those columns. If there is none, all its rows are
    data, and its columns are `column1`, `column2` and so on.
    """
    spellings = {name: [names.plain(each) for each in (name, *others)] for name, others in columns.items()}

    def renaming(headings: Sequence[str]) -> dict[str, str]:
        found = {name: names.first_present(usual, headings) for name, usual in spellings.items()}
        return {heading: name for name, heading in found.items() if heading is not None}

    if isinstance(given, str | PathLike | InputFile):
        source = given if isinstance(given, InputFile) else InputFile.read(Path(given))
        table = read_grid(source, ReadOptions(), lambda cells: len(renaming(cells)) >= least)
        if not table.typed:
            has_header = len(renaming([cell or "" for cell in table.frame.row(0)])) >= least
            table = replace(with_header(table) if has_header else without_header(table), missing=None)
    elif isinstance(given, Mapping) or hasattr(given, "columns"):
        table = as_table(given, "the table")
    else:
        table = Table.of_rows(list(given), "the table")
    return replace(table, frame=table.frame.rename(renaming(table.columns)))


def lacking(table: Table, wanted: str) -> InputError:
    """The error for a table without the `wanted` columns."""
    has = (
        table.frame.row(0) if names.are_placeholders(table.columns) and table.frame.height else table.columns
    )
    return InputError(f"{table.origin} needs the columns {wanted}. It has: {', '.join(map(str, has))}.")


def read_vertex_pairs(given: Any) -> list[tuple[str, str]]:
    """The columns `vertex` and `partner`, or else the first two, whose headings come back as a pair."""
    table = read_table(given, {"vertex": (), "partner": ()})
    if {"vertex", "partner"} <= set(table.columns):
        # An alignment's own output has rows with no partner.
        return [pair for pair in zip(table.text("vertex"), table.text("partner"), strict=True) if all(pair)]
    # pandas and R put row numbers first, under no heading.
    unheaded = not table.typed and table.frame[0, 0] is None and table.frame.width > 2
    columns = table.columns[unheaded or (table.typed and is_row_number(table, table.columns[0])) :]
    if len(columns) < 2:
        raise lacking(table, "vertex and partner, or the two ids of each pair first")
    for column in columns[2:]:
        for row in table.text(column).str.to_lowercase().is_in(_NO).arg_true()[:1]:
            raise InputError(
                f"{table.place(row)} says {table.frame[row, column]!r}. Keep only the true pairs."
            )
    pairs = list(zip(table.text(columns[0]), table.text(columns[1]), strict=True))
    for row, pair in enumerate(pairs):
        if not all(pair):
            raise InputError(f"{table.place(row)}: a pair needs two vertex ids.")
    return pairs


def read_vertex_ids(path: str | PathLike[str]) -> list[str]:
    """One id to a line, or a table's column of ids. `-` is standard input.

    A heading above a single column comes back as the first id, since only the graph can tell it from one.
    """
    source = (
        InputFile("standard input", "", sys.stdin.buffer.read())
        if path == "-"
        else InputFile.read(Path(path))
    )
    if source.suffix in ("csv", "tsv", "txt", "") or format_of(source) == "csv":
        lines = [line for line in map(str.strip, source.lines(None).split("\n")) if line]
        # An id can hold commas, so it takes a header to make these lines a table.
        headings = re.split(r"[,;\t]", lines[0]) if lines else []
        if len(headings) < 2 or not any(map(names.is_id_heading, headings)):
            quoted = all(re.fullmatch(r'"[^"]+"', line) for line in lines)
            return [line[1:-1] for line in lines] if quoted else lines
    table = read_table(source, {}, least=0)
    column = names.first_present(names.ID, table.columns) or next(
        filter(names.is_id_heading, table.columns), None
    )
    if column is None and len(table.columns) > 1:
        raise lacking(table, "id, or only one")
    cells = table.text(column or table.columns[0]).drop_nulls().to_list()
    # A sheet's only column may have no heading.
    return cells if column or table.typed else [table.columns[0], *cells]
