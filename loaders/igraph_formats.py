"""GML and Pajek, parsed by igraph."""

import html
import re
import tempfile
import warnings
from collections import defaultdict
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
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import TYPE

from .source import InputFile, damaged
from .text import contains, count_matches

_ENTITY = re.compile(r"&(?!amp;|quot;)#?\w+;")
_LONG_INTEGER = re.compile(r'"[^"]*"|\b(\w+)(\s+)(\d{16,})(?=[\s\]])')
_SECTION = re.compile(r"\n[ \t]*\*(\w+)")
_EDGE_SECTIONS = ("edges", "edgeslist", "arcs", "arcslist", "matrix")
# `*Arcs :2 "likes"` starts a relation, and `2: 1 3` is an edge of one.
_RELATION = re.compile(r'(\n[ \t]*\*\w+)[ \t]*:[ \t]*(\d+)[ \t]*"?([^"\r\n]*)"?')
MAX_RELATIONS = 1_000


def read_gml(source: InputFile, options: ReadOptions) -> Listing:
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


def read_pajek(source: InputFile, options: ReadOptions) -> Listing:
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
    head = text[1 : heads[0][1]]
    if contains(text[heads[0][1] :], r"\n[ \t]*\d+:"):
        raise InputError(
            f"{source.name} is Pajek with a relation on each line, which is not read. "
            'Give each relation a section, such as *Arcs :1 "likes".'
        )
    # igraph gives a whole file one direction and no relations, so each kind of section is parsed apart.
    bodies: dict[tuple[bool, str | None], str] = defaultdict(str)
    for kind, start, stop in (section for section in sections if section[0] in _EDGE_SECTIONS):
        relation = _RELATION.match(text, start)
        body = relation[1] + text[relation.end() : stop] if relation else text[start:stop]
        bodies[kind.startswith("edges"), relation[3].strip() or relation[2] if relation else None] += body
    if len(bodies) > MAX_RELATIONS:
        raise LimitError(f"{source.name} has more than {MAX_RELATIONS:,} relations.")
    parsed = [(name, _parse(source, f"{head}{body}\n", "Pajek")) for (_, name), body in bodies.items()]
    if all(kind in ("arcs", "edges") for kind, _, _ in sections if kind in _EDGE_SECTIONS):
        # igraph stops without a word at some lines that it does not understand.
        listed = sum(count_matches(body, r"\n[ \t]*[0-9]") for body in bodies.values())
        if (read := sum(graph.ecount() for _, graph in parsed)) != listed:
            raise InputError(
                f"{source.name} lists {listed:,} edges, but a line before edge {read + 1:,} is not Pajek."
            )
    parsed = (
        [part for part in parsed if part[1].ecount()]
        or parsed[:1]
        or [(None, _parse(source, f"{head}\n", "Pajek"))]
    )
    graphs = [graph for _, graph in parsed]
    tables = [igraph_tables(graph, source.name) for graph in graphs]
    frames = [
        pl.DataFrame([pl.repeat(name, graph.ecount(), dtype=pl.String, eager=True).alias(TYPE), *edges.frame])
        for (name, graph), (_, edges) in zip(parsed, tables, strict=True)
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


def _parse(source: InputFile, text: str, kind: str) -> Any:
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
