"""Graphs and tables as files for Gephi, Cytoscape and spreadsheets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.cells import to_exported, to_text
from subnom_db.interop.outgoing import to_polars
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.files import writing
from subnom_db.model.graph import Graph
from subnom_db.model.types import TYPE

from .formulas import escape_cells
from .markup_writers import write_gexf, write_graphml
from .source import WRITTEN_BY

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_MARKUP = {".graphml": write_graphml, ".gexf": write_gexf}
_SUFFIXES = [*_MARKUP, *_SEPARATORS, ".xlsx", ".parquet"]
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1


def write_graph(graph: Graph, path: Path, *, replace: bool) -> list[Path]:
    """Write in the format of the suffix. A format that holds one table gets a second file, of nodes."""
    edges, nodes = to_polars(graph)
    if not graph.directed:
        # One way round for every pair, so that parallel edges are not taken for a list of both directions.
        source, target = pl.col("source"), pl.col("target")
        edges = edges.with_columns(
            source=pl.min_horizontal(source, target), target=pl.max_horizontal(source, target)
        )
    if write := _MARKUP.get(path.suffix.lower()):
        with writing(path, replace=replace) as (draft,), draft.open("wb") as file:
            write(file, _flat(edges), _flat(nodes), graph.directed)
        return [path]
    taken = [name for name in edges.columns if name != TYPE and names.plain(name) == "type"]
    edges = edges.rename({name: _unused(f"edge_{name}", edges) for name in taken})
    edges = edges.with_columns(type=pl.lit("Directed" if graph.directed else "Undirected"))
    return _write_frames({"edges": edges, "nodes": nodes}, path, replace)


def write_tables(tables: Mapping[str, Mapping[str, list[Any]]], path: Path, *, replace: bool) -> list[Path]:
    """Write named tables as the sheets of a workbook, or else the first at `path` and others beside it."""
    frames = {
        name: pl.DataFrame([to_exported(*column) for column in table.items()])
        for name, table in tables.items()
    }
    return _write_frames(frames, path, replace)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """For formats that know only numbers, booleans and text."""
    return pl.DataFrame(
        [
            cells if cells.dtype.is_numeric() or cells.dtype == pl.Boolean else to_text(cells)
            for cells in frame
        ]
    )


def _unused(name: str, frame: pl.DataFrame) -> str:
    return name if name not in frame.columns else _unused(f"{name}_", frame)


def _write_frames(frames: Mapping[str, pl.DataFrame], path: Path, replace: bool) -> list[Path]:
    suffix = path.suffix.lower()
    if suffix != ".parquet":
        frames = {name: _flat(frame) for name, frame in frames.items()}
    if suffix == ".xlsx":
        with writing(path, replace=replace) as (draft,):
            _write_workbook(frames, draft)
        return [path]
    if suffix not in (*_SEPARATORS, ".parquet"):
        raise InputError(
            f"Cannot tell the format of {path.name}. End the name in one of {', '.join(_SUFFIXES)}."
        )
    first, *others = frames
    paths = [path, *(path.with_stem(f"{path.stem}_{name}") for name in others)]
    if first in path.stem:
        paths[1:] = [path.with_stem(name.join(path.stem.rsplit(first, 1))) for name in others]
    with writing(*paths, replace=replace) as drafts:
        for frame, draft in zip(frames.values(), drafts, strict=True):
            try:
                _write_table(frame, draft, suffix)
            except pl.exceptions.PolarsError as error:
                raise InputError(f"Cannot write {path}: {error}") from None
    return paths


def _write_table(frame: pl.DataFrame, path: Path, suffix: str) -> None:
    with path.open("wb") as file:
        if suffix == ".parquet":
            frame.write_parquet(file)
            return
        texts = [cells for cells in frame if cells.dtype == pl.String]
        if any(cells.str.contains("\0", literal=True).any() for cells in texts):
            raise InputError("A name holds a NUL character, which CSV cannot. Export to .parquet instead.")
        header = escape_cells(pl.DataFrame({"": frame.columns})).to_series()
        # Excel reads UTF-8 only after a byte-order mark.
        accented = any((cells.str.len_bytes() != cells.str.len_chars()).any() for cells in [header, *texts])
        frame = escape_cells(frame).rename(dict(zip(frame.columns, header, strict=True)))
        frame.write_csv(file, separator=_SEPARATORS[suffix], quote_style="non_numeric", include_bom=accented)


def _write_workbook(frames: Mapping[str, pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    for name, frame in frames.items():
        long = any(
            (cells.str.len_chars() > _CELL_CHARACTERS).any() for cells in frame if cells.dtype == pl.String
        )
        if long or frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise LimitError(f"The {name} do not fit in a sheet. Export to .csv or .parquet instead.")
    book = xlsxwriter.Workbook(str(path))
    book.set_properties({"comments": WRITTEN_BY})
    bold = book.add_format({"bold": True})
    for name, frame in frames.items():
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        for column, cells in enumerate(frame):
            sheet.write_string(0, column, cells.name, bold)
            # A cell holds 15 digits, and no infinity. `write_string` never makes a formula or a link.
            fits = (
                cells.dtype.is_numeric()
                and not (cells.is_infinite() if cells.dtype.is_float() else cells.abs() >= 10**15).any()
            )
            write = sheet.write_number if fits else sheet.write_string
            for row, value in enumerate(cells if fits else cells.cast(pl.String), 1):
                if value is not None and value == value:
                    write(row, column, value)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
