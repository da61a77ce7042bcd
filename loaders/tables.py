"""A table as an edge list or a matrix."""

from dataclasses import replace

import numpy as np
import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing, from_matrix, from_table
from subnom_db.assembly.headings import ID, START, bare
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .grid import SAMPLE_ROWS, edge_header_test, is_number, with_header, without_header
from .headers import heads_edges
from .matrices import as_matrix
from .workbooks import as_grid

# Cytoscape's edge table has the ends only in each edge's name: `source (interaction) target`.
_INTERACTION = r" \([^()]*\) "


def listing_from_columns(table: Table, options: ReadOptions) -> Listing:
    """From a table whose columns have names and types."""
    numeric = sum(cells.dtype.is_numeric() for cells in table.frame) >= max(table.frame.height, 2)
    named = edge_header_test(options)(table.columns)
    if options.layout == "matrix" or (numeric and not named and options.layout is None):
        return listing_from_grid(as_grid(table), replace(options, header=True))
    return from_table(table, options)


def split_nodes(grid: Table) -> tuple[Table, list[Table]]:
    """APOC writes nodes and relationships in one table, each with the other's columns empty."""
    headings = bare([cell or "" for cell in grid.frame.row(0)])
    if ID not in headings or START not in headings:
        return grid, []
    start = headings.index(START)
    is_edge = grid.frame[:, start].is_not_null().to_numpy()
    header = np.arange(len(is_edge)) == 0
    edges, nodes = (replace(grid.keep(rows), skipped=0) for rows in (is_edge, header | ~is_edge))
    return replace(edges, frame=edges.frame[:, start:]), [replace(nodes, frame=nodes.frame[:, :start])]


def listing_from_grid(grid: Table, options: ReadOptions) -> Listing:
    if options.layout in ("matrix", "triangle") or (
        options.layout is None and not _names_ends(grid, options)
    ):
        if (matrix := as_matrix(grid, options)) is not None:
            return from_matrix(matrix.weights, grid.origin, options, matrix.labels).noting(
                matrix.note, *grid.notes
            )
        if options.layout is not None or _is_wide_numbers(grid):
            raise InputError(
                f"{grid.origin} has {grid.frame.height:,} rows and {grid.frame.width:,} columns, but a "
                "matrix without labels must be square. If it lists edges, set `layout=edges`."
            )
    table, notes = edge_table(grid, options)
    return from_table(table, options).noting(*notes)


def edge_table(grid: Table, options: ReadOptions) -> tuple[Table, list[str]]:
    """A grid that is no matrix, under its headings, and any note on those."""
    if grid.frame.width < 2:
        raise InputError(f"{grid.place(0)}: an edge needs two columns. Name the separator with `separator`.")
    if _names_ends(grid, options) or options.header or (options.header is None and heads_edges(grid)):
        return _with_ends(with_header(grid)), []
    return _unheaded(grid), ["There is no header."]


def surely_lists_edges(top: Table, options: ReadOptions) -> bool:
    """Whether a long file that starts so is no matrix, and holds no nodes beside its edges."""
    if options.layout in ("matrix", "triangle") or split_nodes(top)[1]:
        return False
    is_narrow = top.frame.width <= 6 and not _is_wide_numbers(top)
    return options.layout == "edges" or _names_ends(top, options) or is_narrow


def _names_ends(grid: Table, options: ReadOptions) -> bool:
    return edge_header_test(options)([cell or "" for cell in grid.frame.row(0)])


def _is_wide_numbers(grid: Table) -> bool:
    """More like a matrix that has lost a row or a column than like an edge list."""
    sample = [cell for row in grid.frame[:5, :8].rows() for cell in row if cell is not None]
    if grid.frame.width < 3 or not all(map(is_number, sample)):
        return False
    ends = pl.concat([grid.frame[:SAMPLE_ROWS, 0], grid.frame[:SAMPLE_ROWS, 1]]).cast(
        pl.Float64, strict=False
    )
    return grid.frame.width > 6 or bool((ends != ends.round()).any())


def _with_ends(table: Table) -> Table:
    name = names.first_present(["sharedname", "name"], table.columns)
    if name is None or names.first_group(names.ENDS, table.columns):
        return table
    whole = table.frame[name]
    stated = names.first_present(["sharedinteraction", "interaction"], table.columns)
    fits = whole.str.contains(f".{_INTERACTION}.").fill_null(False)
    if not (fits.any() if stated else fits.all()):
        return table
    # The ends' own names can hold brackets, so the column that repeats the interaction says where to cut.
    middle = whole.str.extract(_INTERACTION, 0)
    sure = whole.str.strip_suffix(")").str.count_matches(_INTERACTION.rstrip()) == 1
    if stated is not None:
        marks = " (" + table.frame[stated].fill_null("") + ") "
        once = whole.str.count_matches(marks, literal=True) == 1
        middle, sure = marks.zip_with(once, middle), sure | once
    for row in (sure & fits).not_().arg_true()[:1]:
        raise InputError(
            f"{table.place(row)}: the two ends of {whole[row]!r} are unclear. "
            "Export the column interaction too, or the columns source and target."
        )
    ends = whole.str.split(middle).list
    frame = table.frame.with_columns(source=ends.first(), target=ends.last())
    return replace(table, frame=frame)


def _unheaded(grid: Table) -> Table:
    first = grid.frame[:, 0]
    # Only a header shows that a row which starts as a remark does is data.
    table = without_header(grid.keep(~first.str.contains(r"^[#%]+ ").fill_null(False).to_numpy()))
    last = table.frame[:, -1]
    if table.frame.width > 2 and 2 * last.null_count() > len(last):
        raise InputError(
            f"{table.place(int(np.argmax(last.is_not_null().to_numpy())))}: more fields than most rows have. "
            "Put quotes around a name or number that holds the separator, or add a header."
        )
    return table
