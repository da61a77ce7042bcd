"""A folder of scans as one graph, with a block for each scan above its own blocks."""

import re
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from subnom_db.assembly.table import Table
from subnom_db.interop.outgoing import with_columns
from subnom_db.model.arrays import Column, IntArray, object_array
from subnom_db.model.errors import InputError
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.progress import progress
from subnom_db.model.reading import Reading, ReadOptions
from subnom_db.model.text import counted

from .source import COMPRESSIONS

_ROLE = re.compile(r"(?i)(?:^|[-_. ])(nodes?|vertices|edges?)(?:[-_]?(?:list|table))?(?=$|[-_. ])")
_PAPERWORK = re.compile(r"(?i)^(?:[.~]|readme|licen[cs]e|changes|participants\.)")


def read_scans(
    folder: Path, options: ReadOptions, read: Callable[[Path, ReadOptions], Reading], suffixes: Container[str]
) -> Reading:
    scans, skipped = _find_scans(folder, options, suffixes)
    readings = {}
    with progress("Reading scans", len(scans)) as advance:
        for name, (path, nodes) in scans.items():
            readings[name] = read(path, replace(options, nodes=nodes))
            advance(1)
    graph, hierarchy = _combine(readings)
    kind = "directed" if graph.directed else "undirected"
    first, *_ = scans
    notes = [
        f"Read {counted(len(scans), 'scan')} from {folder}: "
        f"{graph.n_vertices:,} vertices and {graph.n_edges:,} {kind} edges.",
        f"Blocks go by {'/'.join(hierarchy.level_names)}, and vertex ids look like {graph.ids[0]!r}.",
        f"The first scan, {first}: {' '.join(readings[first].notes)}",
    ]
    if bare := [
        name for name, (_, nodes) in scans.items() if nodes is None and readings[name].hierarchy.depth == 0
    ]:
        notes.append(f"{len(bare):,} scans have no blocks of their own: {', '.join(bare[:5])}.")
    if skipped:
        notes.append(f"Passed over {len(skipped):,} other files: {', '.join(skipped[:5])}.")
    return Reading(graph, hierarchy, tuple(notes))


def _find_scans(
    folder: Path, options: ReadOptions, suffixes: Container[str]
) -> tuple[dict[str, tuple[Path, Path | None]], list[str]]:
    """Each scan's file and node table, by its name: the file's, without "edges" or "nodes" and the suffix."""
    graphs: list[tuple[str, Path]] = []
    tables: dict[str, Path] = {}
    skipped = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        relative = path.relative_to(folder)
        bare = relative.with_suffix("") if relative.suffix.lower() in COMPRESSIONS else relative
        if options.nodes is not None and Path(options.nodes).resolve() == path.resolve():
            continue
        if any(map(_PAPERWORK.match, relative.parts)) or bare.suffix.lower()[1:] not in suffixes:
            skipped.append(str(relative))
            continue
        roles = list(_ROLE.finditer(bare.stem))
        stem = bare.stem[: roles[-1].start()] + bare.stem[roles[-1].end() :] if roles else bare.stem
        stem = stem.strip("-_. ")
        # BIDS repeats the folders' names in the file's.
        name = "_".join([*(part for part in bare.parent.parts if part not in stem), *filter(None, [stem])])
        if not roles or roles[-1][1].lower().startswith("edge"):
            graphs.append((name, path))
        elif tables.setdefault(name, path) != path:
            raise InputError(
                f"{tables[name].name} and {path.name} in {folder} describe the same scan. Keep one."
            )
    if not graphs:
        raise InputError(f"{folder} holds no graph files.")
    uses = Counter(name for name, _ in graphs)
    if stray := [path for name, path in tables.items() if name and name not in uses]:
        raise InputError(
            f"{stray[0]} has no graph file of the same name, such as NAME_edges.csv for NAME_nodes.csv."
        )
    shared = options.nodes or tables.get("")
    return {
        (name or folder.resolve().name) if uses[name] == 1 else "_".join(path.relative_to(folder).parts): (
            path,
            tables.get(name, shared) if name else shared,
        )
        for name, path in graphs
    }, skipped


def _combine(readings: Mapping[str, Reading]) -> tuple[Graph, Hierarchy]:
    graphs = [reading.graph for reading in readings.values()]
    by_direction = {reading.graph.directed: name for name, reading in readings.items()}
    if len(by_direction) > 1:
        raise InputError(
            f"The scan {by_direction[True]} reads as directed and {by_direction[False]} as undirected. "
            "Choose for all with --directed or --undirected."
        )
    sizes = [graph.n_vertices for graph in graphs]
    starts = np.cumsum([0, *sizes])
    scans = np.repeat(object_array(list(readings)), sizes)
    own_ids = np.concatenate([graph.ids for graph in graphs])
    properties = _stack([graph.properties for graph in graphs], sizes)
    graph = Graph(
        scans + "/" + own_ids,
        np.concatenate([graph.sources + start for graph, start in zip(graphs, starts, strict=False)]),
        np.concatenate([graph.targets + start for graph, start in zip(graphs, starts, strict=False)]),
        np.concatenate([graph.weights for graph in graphs]),
        graphs[0].directed,
        with_columns({"subject": scans, "id_in_scan": own_ids}, properties),
        _stack([graph.edge_properties for graph in graphs], [graph.n_edges for graph in graphs]),
        max((graph.coordinate_names for graph in graphs), key=len),
    )
    blocks: dict[tuple[str, ...], IntArray] = {(): np.arange(graph.n_vertices)}
    for (name, reading), start in zip(readings.items(), starts, strict=False):
        blocks |= {(name, *path): members + start for path, members in reading.hierarchy.blocks.items()}
    levels = max((reading.hierarchy.level_names for reading in readings.values()), key=len)
    return graph, Hierarchy(
        dict(sorted(blocks.items(), key=lambda block: len(block[0]))), ("subject", *levels)
    )


def _stack(parts: Sequence[Mapping[str, Column]], sizes: Sequence[int]) -> dict[str, Column]:
    if not any(parts):
        return {}
    frames = [
        Table.of({**part, "": np.zeros(size, dtype=bool)}, "").frame.fill_nan(None)
        for part, size in zip(parts, sizes, strict=True)
    ]
    return Table(pl.concat(frames, how="diagonal_relaxed"), "").properties(but=[""])
