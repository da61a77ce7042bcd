"""GML and Pajek, parsed by igraph."""

import html
import re
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from subnom_db.assembly.edges import Listing, check_vertex_count
from subnom_db.assembly.ids import numbered_ids
from subnom_db.assembly.records import from_records
from subnom_db.assembly.table import Table
from subnom_db.interop.incoming import igraph_ends, igraph_tables
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions

from .source import Source, damaged
from .text import contains, count_matches

_ENTITY = re.compile(r"&(?!amp;|quot;)#?\w+;")
_LONG_INTEGER = re.compile(r'"[^"]*"|\b(\w+)(\s+)(\d{16,})(?=[\s\]])')
_SECTION = re.compile(r"\n[ \t]*\*(\w+)")


def read_gml(source: Source, options: ReadOptions) -> Listing:
    text, long_ids = _keep_long_integers(source.text(options.encoding))
    if "&" in text:
        # igraph knows only the entities that it writes itself.
        text = _ENTITY.sub(
            lambda match: html.unescape(match[0]).replace("&", "&amp;").replace('"', "&quot;"), text
        )
    graph = _parse(source, text, "GML")
    vertices, edges = igraph_tables(graph, source.name)
    gaps = any(cells.dtype.is_float() and cells.is_nan().any() for cells in edges.frame)
    keep_nan = gaps and contains(text, r"(?i)\s[+-]?nan[\s\]]")
    vertices, edges = _restore_types(vertices, keep_nan=False), _restore_types(edges, keep_nan=keep_nan)
    if "id" not in vertices.columns or vertices.frame["id"].has_nulls():
        raise InputError(f"{source.name} has a node with no id, or no nodes.")
    ids = vertices.text("id").replace(long_ids) if long_ids else vertices.text("id")
    vertices = replace(vertices, frame=vertices.frame.drop("id"))
    return from_records(
        ids, igraph_ends(graph), vertices, edges, graph.is_directed(), options, named_by=["name", "label"]
    )


def read_pajek(source: Source, options: ReadOptions) -> Listing:
    text = "\n" + source.lines(options.encoding)
    marks = list(_SECTION.finditer(text))
    stops = [mark.start() for mark in marks[1:]] + [len(text)]
    sections = [(mark[1].lower(), mark.start(), stop) for mark, stop in zip(marks, stops, strict=False)]
    heads = [(start, stop) for kind, start, stop in sections if kind == "vertices"]
    count = re.search(r"\d{1,18}", text[heads[0][0] : heads[0][0] + 100]) if heads else None
    if count is None:
        raise InputError(f"{source.name} has no line such as '*Vertices 10', so it is not a Pajek file.")
    if sum(kind == "network" for kind, _, _ in sections) > 1:
        raise InputError(f"{source.name} holds several networks. Save each in a file of its own.")
    check_vertex_count(int(count[0]), len(text), source.name)
    head = text[: heads[0][1]]
    # igraph gives a whole file one direction, so arcs and edges are parsed apart.
    bodies = [
        "".join(text[start:stop] for kind, start, stop in sections if kind in kinds)
        for kinds in (("edges", "edgeslist"), ("arcs", "arcslist", "matrix"))
    ]
    graphs = [_parse(source, f"{head[1:]}{body}\n", "Pajek") for body in bodies if body or not any(bodies)]
    if all(
        kind in ("arcs", "edges") for kind, _, _ in sections if kind.startswith(("arcs", "edges", "matrix"))
    ):
        # igraph stops without a word at some lines that it does not understand.
        listed = sum(count_matches(body, r"\n[ \t]*[0-9]") for body in bodies)
        if (read := sum(graph.ecount() for graph in graphs)) != listed:
            raise InputError(
                f"{source.name} lists {listed:,} edges, but a line before edge {read + 1:,} is not Pajek."
            )
    graphs = [graph for graph in graphs if graph.ecount()] or graphs[:1]
    tables = [igraph_tables(graph, source.name) for graph in graphs]
    frames = [
        edges.frame
        if edges.columns or len(graphs) == 1
        else pl.DataFrame({"weight": np.ones(graph.ecount())})
        for graph, (_, edges) in zip(graphs, tables, strict=True)
    ]
    edges = Table(pl.concat(frames, how="diagonal_relaxed").fill_nan(None), source.name, unit="edge")
    vertices = tables[0][0]
    if "name" in vertices.columns:
        vertices = replace(vertices, frame=vertices.frame.drop("id", strict=False))
    sources, targets = np.hstack([igraph_ends(graph) for graph in graphs])
    directed = np.concatenate([np.full(graph.ecount(), graph.is_directed()) for graph in graphs])
    listing = from_records(
        numbered_ids(int(count[0]), 1),
        (sources, targets),
        vertices,
        edges,
        directed,
        options,
        named_by=["name", "id"],
    )
    return replace(listing, directed=None) if any(kind == "matrix" for kind, _, _ in sections) else listing


def _parse(source: Source, text: str, kind: str) -> Any:
    import igraph

    with tempfile.TemporaryDirectory() as folder, damaged(source, kind), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "graph")
        path.write_bytes(text.encode())
        try:
            return getattr(igraph.Graph, f"Read_{kind}")(str(path))
        except igraph.InternalError as error:
            raise ValueError(re.sub(r"^Error at \S+ | -- .*", "", str(error))) from None


def _keep_long_integers(text: str) -> tuple[str, dict[str, str]]:
    """igraph holds numbers as floats. Long values become strings, and long ids negative stand-ins."""
    stand_ins: dict[str, str] = {}

    def shorten(match: re.Match[str]) -> str:
        key, space, digits = match.groups()
        if key in ("id", "source", "target"):
            return key + space + stand_ins.setdefault(digits, str(-(10**15) - len(stand_ins)))
        return match[0] if key is None else f'{key}{space}"{digits}"'

    if contains(text, r"[ \t][0-9]{16,}[\s\]]"):
        text = _LONG_INTEGER.sub(shorten, text)
    return text, {stand_in: digits for digits, stand_in in stand_ins.items()}


def _restore_types(table: Table, *, keep_nan: bool) -> Table:
    """igraph turns integers into floats, and fills gaps with NaN or an empty string."""
    columns = []
    for cells in table.frame:
        if cells.dtype == pl.String:
            cells = cells.replace("", None)
        elif cells.dtype.is_float() and cells.is_finite().all() and (cells == cells.round()).all():
            cells = cells.cast(pl.Int64) if (cells.abs() < 2**53).all() else cells
        elif cells.dtype.is_float() and not keep_nan:
            cells = cells.fill_nan(None)
        columns.append(cells)
    return replace(table, frame=pl.DataFrame(columns))
