"""Workbooks, Parquet and Feather files as tables."""

import io
import logging
import re
from dataclasses import replace

import numpy as np
import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reading import ReadOptions

from .grid import (
    SAMPLE_ROWS,
    HeaderTest,
    edge_header_test,
    first_row,
    is_number,
    without_extras,
)
from .source import WRITTEN_BY, InputFile, check_size, damaged, open_archive

_NODE_SHEETS = ("nodes", "vertices", "nodelist", "nodetable", "neurons")
_EDGE_SHEETS = ("edges", "links", "edgelist", "edgetable", "connections")


class Workbook:
    def __init__(self, source: InputFile, options: ReadOptions) -> None:
        import fastexcel

        logging.getLogger("fastexcel").setLevel(logging.ERROR)
        self._source, self._options = source, options
        self._loaded: dict[str, pl.DataFrame] = {}
        with damaged(source, "a workbook"):
            self._exact = source.data.startswith(b"PK") and _inspect(source)
            self._book = fastexcel.read_excel(source.data)

    @property
    def node_sheet(self) -> str | None:
        """The sheet that describes the vertices, in a workbook that has the edges on another."""
        return (
            names.first_present(_NODE_SHEETS, self._book.sheet_names)
            if len(self._book.sheet_names) > 1
            else None
        )

    def edge_cells(self) -> Table:
        is_header = edge_header_test(self._options)
        sheet = self._options.sheet or names.first_present(_EDGE_SHEETS, self._book.sheet_names)
        return self._cells(sheet or self._only_sheet(is_header, self.node_sheet, "`sheet`"), is_header)

    def other_cells(self, is_header: HeaderTest) -> Table:
        """A table of nodes or verdicts."""
        sheet = names.first_present([*_NODE_SHEETS, "verdicts"], self._book.sheet_names)
        return self._cells(sheet or self._only_sheet(is_header, None, "a workbook of its own"), is_header)

    def _only_sheet(self, is_header: HeaderTest, but: str | None, option: str) -> str:
        sheets = [name for name in self._book.sheet_names if name != but]
        if len(sheets) > 1:
            sheets = [name for name in sheets if min(self._sheet(name).shape) > 1] or sheets[:1]
        if len(sheets) > 1:
            sheets = [name for name in sheets if any(map(is_header, _rows(self._sheet(name))))] or sheets
        if len(sheets) != 1:
            raise InputError(
                f"{self._source.name} has the sheets {', '.join(sheets)}. Choose one with {option}."
            )
        return sheets[0]

    def _sheet(self, name: str) -> pl.DataFrame:
        if name not in self._loaded:
            with damaged(self._source, "a workbook"):
                frame = self._regular_sheet(name)
                frame = self._mixed_sheet(name) if frame is None else frame
            cells = pl.all() if self._exact else pl.all().str.strip_chars()
            self._loaded[name] = frame.select(cells.replace("", None))
        return self._loaded[name]

    def _regular_sheet(self, name: str) -> pl.DataFrame | None:
        """In one pass, if the first row is a plain header and each column below it has one type."""
        import fastexcel

        try:
            sheet = self._book.load_sheet(
                name, header_row=0, schema_sample_rows=None, dtype_coercion="strict"
            )
            table = Table(pl.DataFrame(sheet), name)
        except fastexcel.FastExcelError:
            return None
        # fastexcel makes up names for empty and repeated headings.
        if not table.columns or any(is_number(name) or re.search(r"_\d+$", name) for name in table.columns):
            return None
        return as_grid(table).frame

    def _mixed_sheet(self, name: str) -> pl.DataFrame:
        """fastexcel rounds to nine decimals in text, so numbers get a second pass."""
        texts, numbers = (
            pl.DataFrame(self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind))
            for kind in ("string", "float")
        )
        exact = Table(numbers, name)
        columns = []
        for cells in texts:
            rounded = (cells.cast(pl.Float64, strict=False) != numbers[cells.name]).fill_null(False)
            columns.append(exact.text(cells.name).zip_with(rounded, cells))
        return pl.DataFrame(columns)

    def _cells(self, sheet: str, is_header: HeaderTest) -> Table:
        known = self._book.sheet_names
        name = sheet if sheet in known else names.first_present([names.plain(sheet)], known)
        if name is None:
            raise InputError(
                f"{self._source.name} has no sheet {sheet!r}. Choose with `sheet` from: {', '.join(known)}."
            )
        frame, origin = self._sheet(name), f"{self._source.name} (sheet {name})"
        start = first_row(_rows(frame), is_header)
        if start is None:
            raise InputError(f"{origin} holds no table.")
        rows = np.arange(start, frame.height) + 1
        table = Table(frame[start:], origin, rows, typed=False, decimal=self._options.decimal, skipped=start)
        return without_extras(table)


def read_columnar(source: InputFile, file_format: str) -> Table:
    with damaged(source, file_format.title()):
        file = io.BytesIO(source.data)
        scan = pl.scan_parquet(file) if file_format == "parquet" else pl.scan_ipc(file)
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        check_size(8 * cells, len(source.data), source.name)
        return Table(scan.collect(), source.name)


def as_grid(table: Table) -> Table:
    """A typed table as cells of text under its column names, with pandas' row labels first."""
    index = [name for name in table.columns if name == "__index_level_0__"]
    order = index + [name for name in table.columns if name not in index]
    cells = [
        pl.concat([pl.Series([None if name in index else name], dtype=pl.String), table.text(name)]).alias(
            name
        )
        for name in order
    ]
    return replace(table, frame=pl.DataFrame(cells), lines=np.arange(table.frame.height + 1))


def _rows(frame: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in frame.head(SAMPLE_ROWS).rows()]


def _inspect(source: InputFile) -> bool:
    """Whether subnom-db wrote the workbook. Refuses one whose few cells span a vast range."""
    archive = open_archive(source)
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            sheet = pl.Series([archive.read(member)]).cast(pl.String)
            wide = sheet.str.extract_all(r"""r=["'][A-Z]{2,}[0-9]+["'][^>]*[^/>]>""")[0]
            if not wide.is_empty():
                width = 26 ** int(wide.str.extract("([A-Z]+)").str.len_bytes().to_numpy().max())
                rows = sheet.str.extract_all(r"""r=["'][A-Z]+[0-9]{5,}["'][^>]*[^/>]>""")[0]
                height = max(rows.str.extract("([0-9]+)").cast(pl.Float64).to_numpy(), default=0)
                if width * height > 30 * archive.getinfo(member).file_size + 10**7:
                    raise LimitError(f"{source.name} has cells far outside its table. Delete them.")
    return "docProps/core.xml" in archive.namelist() and WRITTEN_BY.encode() in archive.read(
        "docProps/core.xml"
    )
