"""Which format a file is in, and how each is read."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from subnom_db.assembly.edges import Listing
from subnom_db.assembly.table import Table
from subnom_db.interop.incoming import as_listing
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from . import apoc_json
from .arrays import read_mat, read_matrix_market, read_npy, read_npz
from .delimited import read_cells
from .grid import HeaderTest
from .igraph_formats import read_gml, read_pajek
from .markup import read_markup
from .source import InputFile, damaged
from .workbooks import Workbook, read_columnar

READERS: dict[str, Callable[[InputFile, ReadOptions], Listing]] = {
    "graphml": read_markup,
    "gexf": read_markup,
    "gml": read_gml,
    "pajek": read_pajek,
    "mtx": read_matrix_market,
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_mat,
    "apoc": apoc_json.read_apoc_json,
}
"""The formats that hold a whole graph."""
COLUMNAR = ("parquet", "feather")
TABLES = ("csv", "xlsx", *COLUMNAR)

_FORMAT_OF_SUFFIX = {name: name for name in (*READERS, *TABLES)} | {
    **dict.fromkeys(["tsv", "ssv", "txt", "tab", "edges", "edgelist", "el", "ncol", "edge"], "csv"),
    **dict.fromkeys(["xlsx", "xlsm", "xls", "ods"], "xlsx"),
    **{"net": "pajek", "paj": "pajek", "pq": "parquet", "arrow": "feather", "xml": "graphml"},
}
_SIGNATURES = {
    "graphml": rb"(?s)(?:\xef\xbb\xbf)?\s*<.*<?(?:graphml|gexf)\b",
    "mtx": rb"%?%MatrixMarket",
    "pajek": rb"(?i)(?:%.*\n|\s)*\*(?:vertices|network)\b",
    "gml": rb"(?:(?:Creator|Version|#).*\n|\s)*graph\s*\[",
    "apoc": apoc_json.SIGNATURE,
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d",
    "parquet": rb"PAR1[^\w ,]",
    "feather": rb"ARROW1\0",
    "xlsx": rb"PK\x03\x04",
}
# Formats that are not read, but whose lines could pass for an edge list: their suffixes and how they start.
_FOREIGN = {
    "JSON": ("json jsonl ndjson cyjs cx", rb"\s*(?:\[\s*[\[{]|\{\s*\")"),
    "DOT": ("dot gv", rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n,]*\{"),
    "LGL": ("lgl", rb"# \S+\r?\n(?:[^#\s,]+(?: [-\d.e]+)?\r?\n)+# \S+\r?\n"),
    "UCINET DL": ("dl", rb"(?i)\s*dl[\s,]+n\w?\s*="),
    "GDF": ("gdf", rb"nodedef>"),
    "VNA": ("vna", rb"(?i)\*node data"),
    "LEDA": ("gw leda lgr", rb"(?:#.*\n)*LEDA\.GRAPH"),
    "DIMACS": ("dimacs col gr", rb"(?:c\b.*\n)*p (?:edge|col|sp|max|min) \d"),
    "TGF": ("tgf", rb"(?:\d+(?: .*)?\r?\n)+#\r?\n\d"),
    "SIF": ("sif", None),
    "METIS": ("graph metis", None),
    "graph6": ("g6 s6 graph6", None),
    "Tulip": ("tlp", rb"\(tlp "),
    "RDF": ("ttl nt rdf", rb"@prefix "),
    "Cypher": ("cypher cql", None),
    "adjacency list": ("adjlist", None),
    "XGMML": ("xgmml", None),
    "R": ("rds rda rdata", None),
    "HDF5": ("h5 hdf5", rb"\x89HDF"),
}
_PICKLES = ("pkl", "pickle", "gpickle", "joblib", "pt")


def is_known(suffix: str) -> bool:
    return suffix in _FORMAT_OF_SUFFIX or suffix in _plug_ins()


def format_of(source: InputFile, asked: str | None = None) -> str:
    suffix = source.suffix if asked is None else asked.lower().lstrip(".")
    if suffix not in _FORMAT_OF_SUFFIX and suffix in _plug_ins():
        return suffix
    if asked is not None:
        if suffix not in _FORMAT_OF_SUFFIX:
            raise InputError(f"`file_format` takes one of: {', '.join([*TABLES, *READERS, *_plug_ins()])}.")
        return _FORMAT_OF_SUFFIX[suffix]
    if suffix in _PICKLES:
        raise InputError(
            f"{source.name} is a pickle, which can run code and is never loaded. Save it as GraphML."
        )
    head = source.data[:2000]
    signed = (
        name for name, signature in _SIGNATURES.items() if suffix != "npz" and re.match(signature, head)
    )
    found = next(signed, _FORMAT_OF_SUFFIX.get(suffix, "csv"))
    for name, (suffixes, start) in _FOREIGN.items():
        if found == "csv" and (suffix in suffixes.split() or (start and re.match(start, head))):
            raise InputError(
                f"{source.name} is in the {name} format, which is not read. Save it as GraphML or an edge "
                "list, or set `file_format=csv` if it is one."
            )
    return found


def read_whole(source: InputFile, file_format: str, options: ReadOptions) -> Listing:
    """A file in any format but those of tables."""
    if file_format in READERS:
        return READERS[file_format](source, options)
    read = _plug_ins()[file_format].load()
    with damaged(source, file_format):
        graph = read(io.BytesIO(source.data))
    return replace(as_listing(graph, options), origin=source.name)


def read_grid(source: InputFile, options: ReadOptions, is_header: HeaderTest) -> Table:
    """A table of anything but edges. Only a `typed` one has its header as column names already."""
    file_format = format_of(source)
    if file_format in COLUMNAR:
        return read_columnar(source, file_format)
    if file_format == "xlsx":
        return Workbook(source, options).other_cells(is_header)
    if file_format != "csv":
        raise InputError(f"{source.name} is not a table. Save it as CSV, a workbook or Parquet.")
    return read_cells(source, replace(options, separator=None), is_header)


@cache
def _plug_ins() -> dict[str, Any]:
    """By suffix, entry points whose function takes a binary file and returns a graph of any library."""
    from importlib.metadata import entry_points

    return {point.name.lower(): point for point in entry_points(group="subnom_db.formats")}
