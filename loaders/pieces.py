"""A large edge list, read a piece at a time so that its bytes and text are never in memory whole.

Each piece is read under the file's first lines, which decide the separator and the header as they do for a
small file. Anything unusual sends the caller back to reading the file whole, so results never differ.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from subnom_db.assembly.edges import Listing, from_table
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .delimited import read_cells
from .formats import format_of
from .grid import edge_header_test
from .source import InputFile
from .statements import as_remarks_state
from .tables import edge_table, surely_lists_edges

_HEAD_BYTES = 2**16


class _NotInPiecesError(Exception):
    """The pieces would not read as the whole file does."""


def listing_in_pieces(pieces: Iterator[InputFile], options: ReadOptions) -> Listing | None:
    """From pieces that end with a line. None if the file has to be read whole."""
    first = next(pieces)
    cut = first.data.rfind(b"\n", 0, _HEAD_BYTES) + 1
    head, rest = replace(first, data=first.data[:cut]), replace(first, data=first.data[cut:])
    # UTF-16 has zero bytes, and a line end that is no single byte.
    if not cut or format_of(first, options.file_format) != "csv" or b"\0" in head.data:
        return None

    def stacked(grid: Table, stated: ReadOptions) -> Listing:
        try:
            if not surely_lists_edges(grid, stated):
                raise _NotInPiecesError
            top, notes = edge_table(grid, stated)
            table = _stack(top, list(_tables(head, top, chain([rest], pieces), options, stated)))
        except InputError:
            raise _NotInPiecesError from None
        return from_table(table, stated).noting(*notes)

    try:
        grid = read_cells(head, options, edge_header_test(options))
    except InputError:
        return None
    try:
        return as_remarks_state(head, grid, options, stacked)
    except _NotInPiecesError:
        return None


def _tables(
    head: InputFile, top: Table, pieces: Iterable[InputFile], options: ReadOptions, stated: ReadOptions
) -> Iterator[Table]:
    """The rows of each piece, with their line numbers in the file. `top` has those of the head."""
    rows, lines_passed = top.frame.height, 0
    for number, piece in enumerate(pieces):
        grid = read_cells(replace(head, data=head.data + piece.data), options, edge_header_test(options))
        table = edge_table(grid, stated)[0]
        # Whether NA is a name depends on every cell of the file.
        holds_missing = table.missing and any((cells == table.missing).any() for cells in table.frame)
        if table.columns != top.columns or piece.data.count(b'"') % 2 or holds_missing or table.lines is None:
            raise _NotInPiecesError
        own = slice(rows if number else 0, None)
        frame = pl.DataFrame(list(map(_compact, table.frame[own])))
        yield replace(table, frame=frame, lines=table.lines[own] + lines_passed)
        lines_passed += piece.data.count(b"\n")


def _compact(cells: pl.Series) -> pl.Series:
    """Whole numbers take less room than their text, and give it back exactly."""
    if ":" in cells.name or cells.head(20).cast(pl.UInt64, strict=False).count() == 0:
        return cells
    numbers = cells.cast(pl.Int64, strict=False)
    is_exact = numbers.cast(pl.String).equals(cells) and numbers.is_between(0, 10**14).all()
    return numbers if is_exact else cells


def _stack(top: Table, tables: list[Table]) -> Table:
    return replace(
        top,
        frame=pl.concat([table.frame for table in tables], how="vertical_relaxed", rechunk=False),
        lines=np.concatenate([table.lines for table in tables]),
        missing=None,
        skipped=top.skipped + sum(table.skipped - top.skipped for table in tables),
    )
