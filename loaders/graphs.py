"""One graph from any files: of edges, of nodes or of both, alone or in a folder or zip."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing
from subnom_db.assembly.headings import ID, bare
from subnom_db.assembly.merging import files_named, merge
from subnom_db.assembly.reading import assemble
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import Reading, ReadOptions, as_paths
from subnom_db.model.text import counted
from subnom_db.model.types import LABEL, Types

from .delimited import read_cells
from .folders import Entry, entries_in, is_container, with_headers
from .formats import COLUMNAR, TABLES, format_of, read_grid, read_whole
from .grid import edge_header_test, node_header_test
from .headers import node_table
from .parts import are_scans, check_listed_once
from .pieces import listing_in_pieces
from .scans import read_scans
from .source import InputFile
from .statements import as_remarks_state
from .tables import listing_from_columns, listing_from_grid, split_nodes
from .workbooks import Workbook, read_columnar

_PEEK_BYTES = 2**16
_LDBC_RELATIONSHIPS = re.compile(r"[a-z]+_(?P<type>[A-Za-z]+)_[a-z]+_\d+_\d+")


def read_graph(paths: str | PathLike[str] | Sequence[str | PathLike[str]], options: ReadOptions) -> Reading:
    given = list(map(Path, as_paths(paths)))
    nodes = with_headers(_collect(list(map(Path, options.nodes)), set())[0])
    entries, others = _collect(given, {Path(path).resolve() for path in options.nodes})
    entries = with_headers(entries)
    headings = {entry: _headings(entry, options) if len(entries) > 1 else None for entry in entries}
    tables = [entry for entry in entries if _holds_nodes(entry, headings[entry])]
    edges = {entry: row for entry, row in headings.items() if entry not in tables}
    if not edges:
        raise InputError(f"None of {files_named([entry.path.name for entry in tables])} lists edges.")
    if options.scans is None:
        check_listed_once(edges, lambda entry: _read_edges(entry, _without_columns(options))[0])
    if are_scans(given, edges, tables, options):
        return read_scans(given[0], list(edges), tables, nodes, others, options, _read_together)
    reading = _read_together(list(edges), nodes + tables, options)
    passed = [f"Passed over {counted(len(others), 'other file')}: {', '.join(others[:5])}."] if others else []
    return replace(reading, notes=(*reading.notes, *passed))


def _collect(paths: Sequence[Path], but: set[Path]) -> tuple[list[Entry], list[str]]:
    found = [entries_in(path, but) if is_container(path) else ([Entry.of(path)], []) for path in paths]
    return [entry for entries, _ in found for entry in entries], [name for _, rest in found for name in rest]


def _headings(entry: Entry, options: ReadOptions) -> list[str] | None:
    """The first row of a table, or None for another kind of file. Faults show when the file is read."""
    source = entry.read()
    file_format = format_of(source, options.file_format)
    if file_format == "csv" and len(source.data) > _PEEK_BYTES:
        with suppress(InputError):
            head = source.text(options.encoding)[:_PEEK_BYTES].rpartition("\n")[0]
            return _first_row(replace(source, data=head.encode()), replace(options, encoding=None))
    return _first_row(source, options) if file_format in TABLES else None


def _first_row(source: InputFile, options: ReadOptions) -> list[str] | None:
    tests = edge_header_test(options), node_header_test(options)
    with suppress(InputError):
        grid = read_grid(source, options, lambda cells: any(test(cells) for test in tests))
        row = grid.columns if grid.typed else [cell or "" for cell in grid.frame.row(0)]
        # A labelled matrix repeats its headings down its side.
        return (
            None
            if grid.frame[1:, 0].cast(pl.String).is_in(row[1:]).any() and not tests[0](row)
            else bare(row)
        )
    return []


def _holds_nodes(entry: Entry, headings: list[str] | None) -> bool:
    if headings is None or names.first_group([*names.ENDS, *names.SHORT_ENDS], headings):
        return False
    named = [name for name in headings if name]
    keyed = named and names.plain(named[0]) in names.ID and sum(map(names.is_id, named)) < 3
    return bool(entry.named_as_nodes or ID in named or keyed or sum(map(names.is_id, named)) == 1)


def _read_together(edges: Sequence[Entry], nodes: Sequence[Entry], options: ReadOptions) -> Reading:
    by_file = options.edge_type == "file"
    each = replace(options, edge_type="none") if by_file else options
    parts = [_read_edges(entry, own) for entry, own in zip(edges, _own_options(edges, each), strict=True)]
    listings = [
        _typed_by_file(listing, entry, options) for (listing, _), entry in zip(parts, edges, strict=True)
    ]
    listing = merge(listings, options.directed)
    is_header = node_header_test(options)
    grids = [read_grid(entry.read(), options, is_header) for entry in nodes]
    tables = [
        node_table(grid, listing, options) for grid in grids or [grid for _, own in parts for grid in own]
    ]
    if options.vertex_type == "file" and nodes:
        tables = [
            replace(table, frame=table.frame.with_columns(pl.lit(entry.subject).alias(LABEL)))
            for table, entry in zip(tables, nodes, strict=True)
        ]
        options = replace(options, vertex_type=None)
    return assemble(listing, tables, options)


def _without_columns(options: ReadOptions) -> ReadOptions:
    """For reading only the ends of edges."""
    return replace(options, weight="none", edge_type="none", time="none")


def _own_options(edges: Sequence[Entry], options: ReadOptions) -> list[ReadOptions]:
    """A column that is asked for need be in only some of several files."""
    asked = {name: column for name in ("weight", "edge_type", "time") if (column := getattr(options, name))}
    lacking: list[dict[str, Any]] = [{} for _ in edges]
    rows = [_headings(entry, options) for entry in edges] if asked and len(edges) > 1 else []
    for name, column in asked.items():
        has = [row is None or names.first_present([names.plain(column)], row) for row in rows]
        for own, present in zip(lacking, has, strict=False):
            if any(has) and not present:
                own[name] = "none"
    return [replace(options, **own) for own in lacking]


def _typed_by_file(listing: Listing, entry: Entry, options: ReadOptions) -> Listing:
    ldbc = _LDBC_RELATIONSHIPS.fullmatch(entry.stem)
    if options.edge_type == "file":
        name = entry.subject
    elif ldbc and listing.spaced and options.edge_type is None and listing.edge_types is None:
        name = ldbc["type"]
    else:
        return listing
    types = Types.of([[name] if name else []]).take(listing.sources * 0)
    return replace(listing, edge_types=types, type_origin="the files' names")


def _read_edges(entry: Entry, options: ReadOptions) -> tuple[Listing, list[Table]]:
    """The file's edges, and any table of nodes that it holds too."""
    if entry.pieces is not None and (listing := listing_in_pieces(entry.pieces(), options)) is not None:
        return listing, []
    source = entry.read()
    file_format = format_of(source, options.file_format)
    if file_format in COLUMNAR:
        return listing_from_columns(read_columnar(source, file_format), options), []
    if file_format == "xlsx":
        book = Workbook(source, options)
        has_nodes = book.node_sheet not in (None, options.sheet)
        nodes = [book.other_cells(node_header_test(options))] if has_nodes else []
        return listing_from_grid(book.edge_cells(), options), nodes
    if file_format != "csv":
        return read_whole(source, file_format, options), []
    grid, nodes = split_nodes(read_cells(source, options, edge_header_test(options)))
    return as_remarks_state(source, grid, options, listing_from_grid), nodes
