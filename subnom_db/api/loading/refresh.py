"""Bring a stored graph up to date from where it came from, keeping its queries and verdicts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...model.address import GIVEN, Address, BlockPath
from ...model.arrays import IntArray
from ...model.difference import Difference, difference
from ...model.errors import ConflictError, InputError, LimitError
from ...model.graph import Graph
from ...model.hierarchy import Hierarchy
from ...model.origin import CypherOrigin, FileOrigin, Origin
from ...model.packed import pack_graph
from ...model.progress import log, progress, quietly
from ...model.reading import Reading, ReadRequest, as_paths
from ...model.records import Example, GraphRecord, HierarchyRecord
from ...model.requests import with_keywords
from ...model.text import counted, listed
from ...store import refresh as stored
from ...store.blocks import block_key
from ...store.connection import Store, Transaction
from ...store.drafts import InPlace, draft
from ...store.graphs import confirm_current, find_graph, find_origin, set_origin
from ...store.hierarchies import FOUND
from ...store.packed import Repacking
from ...store.queries import find_query
from ..sources.stored import again_if_replaced, open_source
from .files import are_paths, read_graph
from .origin import file_origin, files_changed, same_source
from .saving import check_ids, index_levels

# They are written in one transaction, which Neo4j holds in memory.
MAX_CHANGES = 4_000_000


@dataclass(frozen=True)
class Changes:
    """What a refresh found. An edge whose weight, type or properties changed is removed and added."""

    graph: str
    vertices_added: int
    vertices_removed: int
    vertices_changed: int
    edges_added: int
    edges_removed: int
    regrouped: int
    """Vertices that are now in another given block."""
    verdicts_gone: int = 0
    """Verdicts that were marked because their vertices are gone."""

    @property
    def changed(self) -> bool:
        return any(value for name, value in asdict(self).items() if name != "graph")

    def __str__(self) -> str:
        vertices, edges = ("vertex", "vertices"), ("edge", "edges")
        parts = [
            (self.vertices_added, vertices, "added"),
            (self.vertices_removed, vertices, "removed"),
            (self.vertices_changed, vertices, "changed"),
            (self.edges_added, edges, "added"),
            (self.edges_removed, edges, "removed"),
            (self.regrouped, vertices, "in another block"),
            (self.verdicts_gone, ("verdict", "verdicts"), "marked as gone"),
        ]
        said = [f"{counted(count, *names)} {what}" for count, names, what in parts if count]
        return f"{self.graph}: {listed(said)}." if said else f"{self.graph} is up to date."


@again_if_replaced
@with_keywords
def refresh(
    store: Store,
    name: str,
    source: Any = None,
    *,
    nodes: Any = None,
    dry_run: bool = False,
    keep_most: bool = False,
    **options: Unpack[ReadRequest],
) -> Changes:
    """Read a graph's Cypher or files again, and apply the difference: all of it, or nothing.

    An option of reading that is not given here keeps the value that it had.

    Parameters
    ----------
    name
        The stored graph.
    source, nodes
        Other files, or a Python graph, to read in the same way. Files are remembered for the next time.
    dry_run
        Only say what would change.
    keep_most
        Raise ConflictError rather than remove most of the graph, as a job does.
    **options

    Returns
    -------
    Changes
        What was added, removed and changed. Queries, verdicts and hierarchies follow their vertices.

    Examples
    --------
    >>> _ = db.load_graph("pals", {"from": ["ann"], "to": ["bo"]}, replace=True)
    >>> print(db.refresh("pals", {"from": ["ann", "bo"], "to": ["bo", "cy"]}))
    pals: 1 vertex added and 1 edge added.
    """
    record, before = find_graph(store, name), find_origin(store, name)
    reading, origin = _read_again(
        store, record, before, source, dict(options, nodes=nodes) if nodes is not None else dict(options)
    )
    check_ids(reading.graph)
    change = difference(open_source(store, record).host, reading.graph)
    given = stored.read_hierarchy(store, record.hierarchy(GIVEN))
    confirm_current(store, record)
    placed = _newly_placed(change, given, reading.hierarchy)
    vertices = len(change.added), len(change.removed), len(change.changed)
    changes = Changes(name, *vertices, change.edges_added, change.edges_removed, len(placed[0]) - vertices[0])
    if dry_run:
        return changes
    if 2 * vertices[1] > record.vertices or 2 * reading.graph.n_edges < record.edges:
        if keep_most:
            raise ConflictError(
                f"A refresh would remove most of {name}: {vertices[1]:,} of its {record.vertices:,} "
                f"vertices and {changes.edges_removed:,} of its {record.edges:,} edges. Nothing was changed. "
                "Check that its source is whole. If that is meant, refresh it by hand."
            )
        log.warning("That removes most of %s. If its source was not whole, refresh again when it is.", name)
    written = sum(vertices) + len(change.cleared) + len(change.written) if record.native_part else vertices[1]
    if written > MAX_CHANGES:
        raise LimitError(
            f"A refresh can change at most {MAX_CHANGES:,} nodes and relationships. Load it anew."
        )

    def write(transaction: Transaction, packed: Repacking | None = None) -> int:
        graph, queries = stored.lock_graph(transaction, record)
        if origin is not None:
            set_origin(transaction, graph, origin)
        if packed is None:
            return 0
        returned = stored.update_graph(transaction, graph, change, packed)
        lost = _update_hierarchies(transaction, graph, change, reading.hierarchy, returned)
        if graph.native_part:
            stored.regroup(InPlace(transaction, graph.key), graph.native_part, change.new, *placed)
        if len(change.removed) or len(change.added):
            stored.update_examples(transaction, graph, partial(_follow_example, transaction, change))
        stored.update_edges(transaction, graph, queries, change)
        found = [each.key for each in graph.hierarchies.values() if each.method == FOUND]
        return stored.mark_verdicts(transaction, queries, found, lost)

    if changes.changed or change.reshaped:
        with progress("Writing the changes"), draft(store, record.key) as staging:
            packed = Repacking.stage(staging, record, change.new)
            changes = replace(changes, verdicts_gone=store.transact(partial(write, packed=packed)))
    elif origin is not None and not same_source(origin, before):
        store.transact(write)
    if reading.graph.directed != record.directed:
        log.info("Its edges now read as %s.", "undirected" if record.directed else "directed")
    estimated = [each.name for each in record.hierarchies.values() if each.method not in (GIVEN, FOUND)]
    if changes.vertices_added and estimated:
        log.info("New vertices are in no block of %s until that is estimated again.", listed(estimated[:5]))
    return changes


def _read_again(
    store: Store, record: GraphRecord, origin: Origin | None, source: Any, options: dict[str, Any]
) -> tuple[Reading, Origin | None]:
    if record.kind != "graph":
        raise InputError(f"{record.name} is a Reddit graph. Load newer dumps under the same name.")
    if not isinstance(origin, CypherOrigin):
        return _read_files_again(store, record, origin, source, options)
    if source is not None or options:
        raise InputError(f"{record.name} comes from your data in Neo4j, and is refreshed from there.")
    if not origin.repeatable:
        raise InputError(f"How {record.name} was read could not be kept, so load it again.")
    from .snapshot import read_cypher

    return read_cypher(store, origin, record)


def _read_files_again(
    store: Store, record: GraphRecord, origin: FileOrigin | None, source: Any, options: Mapping[str, Any]
) -> tuple[Reading, FileOrigin | None]:
    if origin is None:
        if source is None:
            raise InputError(f"Where {record.name} came from is not recorded. Give the files to read.")
        origin = FileOrigin((), _options_of(open_source(store, record).host, record.hierarchy(GIVEN)))
    options = {**origin.options, **options}
    if source is None:
        source = list(origin.paths)
        for path in [*source, *as_paths(options.get("nodes"))]:
            if not Path(path).exists():
                raise InputError(f"{record.name} came from {path}, which is gone. Give the files to read.")
    again = file_origin(source, options) if are_paths(source) else None
    with quietly():
        reading = read_graph(source, **options | {"nodes": options.get("nodes") or None})
    if again is not None and files_changed(again):
        raise InputError(
            f"The files of {record.name} changed while they were read. Refresh when they are whole."
        )
    from ...assembly.spaces import with_ids_of

    return with_ids_of(open_source(store, record).host, reading), again


def _options_of(graph: Graph, given: HierarchyRecord) -> dict[str, Any]:
    """How to read a graph's own export so that its columns have the roles that they had."""
    time = graph.time_name
    if time is not None and time.removesuffix("_seconds") in graph.edge_properties:
        time = time.removesuffix("_seconds")
    roles = {"levels": given.level_names, "coords": graph.coordinate_names, "time": time}
    return {name: value for name, value in (roles | {"directed": graph.directed}).items() if value}


def _update_hierarchies(
    transaction: Transaction, graph: GraphRecord, change: Difference, given: Hierarchy, back: stored.Returned
) -> list[str]:
    """Returns the keys of the blocks that keep none of their vertices."""
    lost = []
    for record in graph.hierarchies.values():
        old = stored.read_hierarchy(transaction, record)
        if len(change.removed) and not graph.native_part and record.method not in (GIVEN, FOUND):
            stored.remember_blocks(InPlace(transaction, record.key), graph, change, old)
        left = {path: change.follow(members) for path, members in old.blocks.items()}
        new = given if record.name == GIVEN else _remaining(left, back[record.key], old.level_names)
        part = InPlace(transaction, record.key)
        if stored.update_blocks(part, Address(graph.name, record.name), change, old, new):
            index_levels(part, change.new, new)
        for path, members in left.items():
            if path not in new.blocks or not np.isin(members, new.blocks[path]).any():
                lost.append(block_key(record.key, path))
    return lost


def _remaining(
    left: Mapping[BlockPath, IntArray], back: Mapping[BlockPath, list[int]], level_names: tuple[str, ...]
) -> Hierarchy:
    blocks = {path: members for path, members in left.items() if len(members) or not path}
    for path, members in back.items():
        blocks[path] = np.union1d(blocks.get(path, members), members)
    return Hierarchy({path: blocks[path] for path in sorted(blocks, key=lambda p: (len(p), p))}, level_names)


def _follow_example(
    transaction: Transaction, change: Difference, query_id: str, given: Example, example: Example
) -> Example:
    """An example is as it was given whenever all its vertices are there.

    Until then, a case is the graph that it was, and any other example is the vertices that are left.
    """
    left = [vertex for vertex in given.vertex_ids or () if vertex in change.new.position_of]
    if given.vertex_ids is None or len(left) == len(given.vertex_ids):
        return given
    query = find_query(transaction, query_id)
    is_case = query.settings.exact or query.hierarchy_key != query.scope_hierarchy_key
    if left and not is_case:
        return Example(given.address, left)
    if is_case and given.packed is not None:
        return Example(given.label, packed=given.packed)
    had = [vertex for vertex in example.vertex_ids or () if vertex in change.old.position_of]
    if query.layout.of_vertices or not had:
        return example
    return Example(example.label, packed=pack_graph(change.old.induced(np.sort(change.old.positions(had)))))


def _newly_placed(change: Difference, old: Hierarchy, new: Hierarchy) -> tuple[IntArray, list[BlockPath]]:
    """The vertices that are new or whose deepest block is another, and those blocks."""
    paths = list(new.blocks)
    number = {path: place for place, path in enumerate(paths)}
    before, after = np.full((2, change.new.n_vertices), -1)
    for path, members in old.blocks.items():
        before[change.follow(members)] = number.get(path, -1)
    for path, members in new.blocks.items():
        after[members] = number[path]
    placed = np.flatnonzero(before != after)
    return placed, [paths[place] for place in after[placed].tolist()]
