"""A folder of scans as one graph, with a block for each scan above its own blocks."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from subnom_db.assembly.merging import side_by_side
from subnom_db.interop.outgoing import with_columns
from subnom_db.model.arrays import IntArray, object_array
from subnom_db.model.errors import InputError
from subnom_db.model.graph import Graph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.progress import progress
from subnom_db.model.reading import Reading, ReadOptions
from subnom_db.model.text import counted

from .folders import Entry

# A BIDS name is key-value pairs, and then a word for what the file holds.
_BIDS = re.compile(r"((?:[a-z]+-[^_.]+_)+)([A-Za-z]+)(?:\.\w+)?")
_BIDS_MATRICES = {"relmat", "conmat", "connectivity", "connectome", "correlations", "adj", "matrix", "edges"}
_BIDS_OTHERS = {"timeseries", "events", "scans", "sessions", "confounds", "coverage", "motion", "outliers"}
_BIDS_NODES = ("nodeindices", "dseg")


def read_scans(
    folder: Path,
    graphs: Sequence[Entry],
    tables: Sequence[Entry],
    shared: Sequence[Entry],
    others: Sequence[str],
    options: ReadOptions,
    read: Callable[[Sequence[Entry], Sequence[Entry], ReadOptions], Reading],
) -> Reading:
    """`shared` are the node tables of scans that have none of their own, and `others` the files left out."""
    entries, general = [*graphs, *tables], list(filter(_serves_all, tables))
    scans = _find_scans(folder, [entry for entry in entries if entry not in general], shared or general)
    used = {entry for graph, nodes in scans.values() for entry in (graph, *nodes)}
    skipped = [*others, *(str(entry.path) for entry in entries if entry not in used)]
    readings = {}
    with progress("Reading scans", len(scans)) as advance:
        for name, (entry, nodes) in scans.items():
            readings[name] = read([entry], nodes, options)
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
        name for name, (_, nodes) in scans.items() if not nodes and readings[name].hierarchy.depth == 0
    ]:
        notes.append(f"{len(bare):,} scans have no blocks of their own: {', '.join(bare[:5])}.")
    if options.scans is None and not options.connectome:
        notes.append("Each file is a graph of its own. `scans=False` joins them at the ids that they share.")
    if skipped:
        notes.append(f"Passed over {len(skipped):,} other files: {', '.join(skipped[:5])}.")
    return Reading(graph, hierarchy, tuple(notes))


def _serves_all(table: Entry) -> bool:
    """A table of nodes whose name ties it to no scan, such as atlas.csv."""
    return not table.named_as_nodes and not _BIDS.fullmatch(table.stem)


def _find_scans(
    folder: Path, entries: Sequence[Entry], shared: Sequence[Entry]
) -> dict[str, tuple[Entry, Sequence[Entry]]]:
    """Each scan's file and node tables, by name: the file's, without "edges", "nodes" and the suffix."""
    kinds = {entry: match[2].lower() for entry in entries if (match := _BIDS.fullmatch(entry.stem))}
    marked = not _BIDS_MATRICES.isdisjoint(kinds.values())
    atlases = [entry for entry, kind in kinds.items() if kind in _BIDS_NODES]
    graphs: list[tuple[str, Entry]] = []
    tables: dict[str, Entry] = {}
    for entry in entries:
        # BIDS repeats the folders' names in the file's.
        folders = (part for part in entry.path.parent.parts if part not in entry.subject)
        name = "_".join([*folders, *filter(None, [entry.subject])])
        if entry.named_as_nodes:
            if tables.setdefault(name, entry) != entry:
                raise InputError(f"{tables[name].path} and {entry.path} describe the same scan. Keep one.")
        elif (
            (kind := kinds.get(entry)) is None
            or kind in _BIDS_MATRICES
            or not (marked or kind in (*_BIDS_OTHERS, *_BIDS_NODES))
        ):
            graphs.append((name, entry))
    if not graphs:
        raise InputError(f"{folder} holds no graph files.")
    uses = Counter(name for name, _ in graphs)
    if stray := [entry for name, entry in tables.items() if name and name not in uses]:
        raise InputError(
            f"{stray[0].path} has no graph file of the same name, such as NAME_edges.csv for NAME_nodes.csv."
        )

    def nodes(name: str, entry: Entry) -> Sequence[Entry]:
        if name and name in tables:
            return [tables[name]]
        # A BIDS table applies to the files that have all its key-value pairs.
        fitting = [atlas for atlas in atlases if _bids_pairs(atlas) <= _bids_pairs(entry)]
        return shared or (
            [tables[""]] if "" in tables else sorted(fitting, key=lambda atlas: len(atlas.stem))[-1:]
        )

    scans = {
        (name or folder.resolve().name) if uses[name] == 1 else "_".join(entry.path.parts): (
            entry,
            nodes(name, entry),
        )
        for name, entry in graphs
    }
    if len(scans) < len(graphs):
        raise InputError("Two scans have the same file name. Rename one, or load the folder that holds both.")
    return scans


def _bids_pairs(entry: Entry) -> set[str]:
    """XCP-D names an atlas with `atlas-` on its table, and with `seg-` on the matrices made from it."""
    return {re.sub("^seg-", "atlas-", pair) for pair in entry.stem.split("_")[:-1]}


def _combine(readings: Mapping[str, Reading]) -> tuple[Graph, Hierarchy]:
    graphs = [reading.graph for reading in readings.values()]
    by_direction = {reading.graph.directed: name for name, reading in readings.items()}
    if len(by_direction) > 1:
        raise InputError(
            f"The scan {by_direction[True]} reads as directed and {by_direction[False]} as undirected. "
            "Choose for all with `directed` or `directed=False`."
        )
    sizes = [graph.n_vertices for graph in graphs]
    starts = np.cumsum([0, *sizes])
    scans = np.repeat(object_array(list(readings)), sizes)
    own_ids = np.concatenate([graph.ids for graph in graphs])
    graph = side_by_side({f"{name}/": reading.graph for name, reading in readings.items()})
    graph = replace(
        graph, properties=with_columns({"subject": scans, "id_in_scan": own_ids}, graph.properties)
    )
    blocks: dict[tuple[str, ...], IntArray] = {(): np.arange(graph.n_vertices)}
    for (name, reading), start in zip(readings.items(), starts, strict=False):
        blocks |= {(name, *path): members + start for path, members in reading.hierarchy.blocks.items()}
    levels = max((reading.hierarchy.level_names for reading in readings.values()), key=len)
    return graph, Hierarchy(
        dict(sorted(blocks.items(), key=lambda block: len(block[0]))), ("subject", *levels)
    )
