"""Any graph file, or a folder of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing, from_table
from subnom_db.assembly.reading import assemble
from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError
from subnom_db.model.reading import Reading, ReadOptions

from .arrays import read_mat, read_matrix_market, read_npy, read_npz
from .delimited import read_cells
from .grid import HeaderTest, edge_header_test, node_header_test
from .igraph_formats import read_gml, read_pajek
from .markup import read_markup
from .scans import read_scans
from .source import Source
from .tables import headed_table, listing_from_grid
from .workbooks import Workbook, as_grid, read_parquet


def _read_text(source: Source, options: ReadOptions) -> Listing:
    return listing_from_grid(read_cells(source, options, edge_header_test(options)), options)


def _read_parquet(source: Source, options: ReadOptions) -> Listing:
    table = read_parquet(source)
    wide = table.frame.width >= table.frame.height and not names.first_group(names.ENDS, table.columns)
    if options.layout == "matrix" or (wide and options.layout is None):
        return listing_from_grid(as_grid(table), replace(options, header=True))
    return from_table(table, options)


_READERS: dict[str, Callable[[Source, ReadOptions], Listing]] = {
    "csv": _read_text,
    "parquet": _read_parquet,
    "graphml": read_markup,
    "gexf": read_markup,
    "gml": read_gml,
    "pajek": read_pajek,
    "mtx": read_matrix_market,
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_mat,
}
_FORMAT_OF_SUFFIX = {name: name for name in _READERS} | {
    **dict.fromkeys(["tsv", "ssv", "txt", "tab", "edges", "edgelist", "el", "ncol", "edge"], "csv"),
    **dict.fromkeys(["xlsx", "xlsm", "xls", "ods"], "xlsx"),
    **{"net": "pajek", "paj": "pajek", "pq": "parquet", "xml": "graphml"},
}
_SIGNATURES = {
    "graphml": rb"(?s)(?:\xef\xbb\xbf)?\s*<.*<?(?:graphml|gexf)\b",
    "mtx": rb"%?%MatrixMarket",
    "pajek": rb"(?i)(?:%.*\n|\s)*\*(?:vertices|network)\b",
    "gml": rb"(?:(?:Creator|Version|#).*\n|\s)*graph\s*\[",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d",
    "parquet": rb"PAR1[^\w ,]",
    "xlsx": rb"PK\x03\x04",
}
_PICKLES = ("pkl", "pickle", "gpickle", "joblib", "pt")


def read_graph(path: Path, options: ReadOptions) -> Reading:
    path = Path(path)
    if path.is_dir():
        return read_scans(path, options, _read_file, _FORMAT_OF_SUFFIX)
    return _read_file(path, options)


def _read_file(path: Path, options: ReadOptions) -> Reading:
    source, is_header = Source.read(path), node_header_test(options)
    nodes = None if options.nodes is None else _read_table(Path(options.nodes), options, is_header)
    file_format = _format(source, options.file_format)
    if file_format != "xlsx":
        return assemble(_READERS[file_format](source, options), nodes, options)
    book = Workbook(source, options)
    if nodes is None and book.node_sheet and book.node_sheet != options.sheet:
        nodes = headed_table(book.other_cells(is_header))
    return assemble(listing_from_grid(book.edge_cells(), options), nodes, options)


def read_table(path: Path, headings: Sequence[str]) -> Table:
    """Any other table, whose header is the row with two or more of `headings`."""
    known = set(map(names.plain, headings))

    def is_header(cells: Sequence[str]) -> bool:
        return len(known.intersection(map(names.plain, cells))) > 1

    return _read_table(Path(path), ReadOptions(), is_header)


def _read_table(path: Path, options: ReadOptions, is_header: HeaderTest) -> Table:
    source = Source.read(path)
    file_format = _format(source, None)
    if file_format == "parquet":
        return read_parquet(source)
    if file_format == "xlsx":
        return headed_table(Workbook(source, options).other_cells(is_header))
    if file_format != "csv":
        raise InputError(f"{source.name} is not a table. Save it as CSV, a workbook or Parquet.")
    return headed_table(read_cells(source, replace(options, separator=None), is_header))


def _format(source: Source, asked: str | None) -> str:
    if asked is not None:
        if (found := _FORMAT_OF_SUFFIX.get(asked.lower().lstrip("."))) is None:
            raise InputError(f"--file-format takes one of: {', '.join([*_READERS, 'xlsx'])}.")
        return found
    if source.suffix in _PICKLES:
        raise InputError(
            f"{source.name} is a pickle, which can run code and is never loaded. Save it as GraphML."
        )
    if source.suffix in ("json", "jsonl", "dot", "gv", "sif"):
        raise InputError(
            f"{source.name} is in a format that is not read. Save it as GraphML or a CSV edge list."
        )
    by_suffix = _FORMAT_OF_SUFFIX.get(source.suffix, "csv")
    if by_suffix == "npz":
        return by_suffix
    head = source.data[:2000]
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, head)), by_suffix)
