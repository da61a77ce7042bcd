"""Change a published graph into its next version, within one transaction that holds it.

Its nodes stay, so whatever points at a vertex or a block follows it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

import msgspec
import numpy as np

from ..model.address import Address, BlockPath
from ..model.arrays import BoolArray, IntArray
from ..model.difference import Difference
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy
from ..model.origin import NODE_KEY
from ..model.packed import pack_positions, unpack_positions
from ..model.records import Example, GraphRecord, HierarchyRecord, now
from .blobs import write_blob
from .blocks import block_key
from .connection import Reader, Transaction
from .drafts import InPlace, hold
from .graphs import confirm_current, find_graph, write_packed
from .hierarchies import block_rows, in_batches
from .native import batches, edge_columns, vertex_rows
from .queries import lock_queries
from .runs import list_runs, read_outliers
from .statements import filled

Returned: TypeAlias = dict[str, dict[BlockPath, list[int]]]
"""By a hierarchy's key and a block's path, the positions of its vertices that were gone and are back."""


def lock_graph(transaction: Transaction, graph: GraphRecord) -> tuple[GraphRecord, list[str]]:
    """Keep out new hierarchies, queries and verdicts. Returns the graph as it is now, and its queries."""
    hold(transaction, graph.key)
    confirm_current(transaction, graph)
    graph = find_graph(transaction, graph.name)
    keys = [hierarchy.key for hierarchy in graph.hierarchies.values()]
    for key in keys:
        hold(transaction, key)
    return graph, [row["id"] for row in lock_queries(transaction, keys)]


def read_hierarchy(reader: Reader, hierarchy: HierarchyRecord) -> Hierarchy:
    paths, members = reader.read("refresh/blocks", part=hierarchy.key)[0]
    blocks = dict(zip(map(tuple, paths), map(unpack_positions, members), strict=True))
    return Hierarchy(blocks, hierarchy.level_names)


def gone_vertices(reader: Reader, graph: GraphRecord) -> list[tuple[str, str]]:
    """The node key and id of each removed vertex that something still points at."""
    return [(key, vertex) for key, vertex in reader.read("refresh/gone", part=graph.key)]


def is_gone(reader: Reader, graph: str, vertex: str) -> bool:
    return bool(reader.read("refresh/find_gone", graph=graph, id=vertex))


def update_graph(transaction: Transaction, graph: GraphRecord, change: Difference) -> Returned:
    """The vertices, the edges, the packed graph and the cleaning runs' outliers."""
    part, old, new = InPlace(transaction, graph.key), change.old, change.new
    for edges in batches(change.cleared):
        sources, targets = old.ids[old.sources[edges]].tolist(), old.ids[old.targets[edges]].tolist()
        if not old.directed:
            sources, targets = sources + targets, targets + sources
        part.write("refresh/delete_edges", sources=sources, targets=targets)
    part.write("refresh/delete_unwanted")
    node_keys = old.properties.get(NODE_KEY, np.full(old.n_vertices, None))
    for some in batches(change.removed):
        pairs = zip(old.ids[some].tolist(), node_keys[some].tolist(), strict=True)
        part.write("refresh/bury_vertices", rows=[{"id": id_, "node_key": key} for id_, key in pairs])
    returned: Returned = defaultdict(lambda: defaultdict(list))
    for key, path, vertex in part.write("refresh/revive_vertices", ids=new.ids[change.added].tolist()):
        for depth in range(len(path) + 1):
            returned[key][tuple(path[:depth])].append(new.position_of[vertex])
    for some in batches(np.r_[change.added, change.changed]):
        part.write("refresh/write_vertices", graph=graph.name, rows=vertex_rows(new, some))
    for edges in batches(change.written):
        sources, targets = new.ids[new.sources[edges]].tolist(), new.ids[new.targets[edges]].tolist()
        properties, columns = edge_columns(new, edges)
        create = filled("refresh/create_edges", properties=properties)
        part.write(create, sources=sources, targets=targets, columns=columns)
    part.write("blobs/delete", prefix="graph")
    fields = {"vertices": new.n_vertices, "edges": new.n_edges, "directed": new.directed, "refreshed": now()}
    part.write("refresh/update_graph", fields=fields | {"fingerprint": write_packed(part, new)})
    for run in list_runs(transaction, graph.name):
        outliers, of_run = change.follow(read_outliers(transaction, run)), InPlace(transaction, run.part)
        of_run.write("blobs/delete", prefix="outliers")
        write_blob(of_run, "outliers", pack_positions(outliers))
    return returned


def update_blocks(
    part: InPlace, root: Address, change: Difference, touched: BoolArray, old: Hierarchy, new: Hierarchy
) -> bool:
    """Returns whether any block's contents changed, in which case its signatures are gone."""
    stale, moved = [], []
    for path, members in new.blocks.items():
        before = old.blocks.get(path, members[:0])
        same = np.array_equal(change.moved[before], members) and old.children(path) == new.children(path)
        if not same or touched[members].any():
            stale.append(path)
        elif not np.array_equal(before, members):
            moved.append({"key": block_key(part.key, path), "members": pack_positions(members)})
    for rows in in_batches(iter(moved)):
        part.write("refresh/move_members", rows=rows)
    if not stale:
        return False
    for rows in in_batches(block_rows(part.key, root, change.new, new, stale)):
        part.write("refresh/write_blocks", rows=rows)
    if added := [path for path in new.blocks if path not in old.blocks]:
        pairs = [[block_key(part.key, path), block_key(part.key, path[:-1])] for path in added]
        part.write("refresh/link_blocks", pairs=pairs)
    if emptied := [block_key(part.key, path) for path in old.blocks if path not in new.blocks]:
        part.write("refresh/empty_blocks", keys=emptied, members=b"")
    fields = {"blocks": len(new.blocks) - 1, "depth": new.depth, "level_names": new.level_names}
    part.write("refresh/update_hierarchy", fields=fields)
    part.write("blobs/delete", prefix="level ")
    return True


def regroup(part: InPlace, graph: Graph, vertices: IntArray, paths: Sequence[BlockPath]) -> None:
    """Link each of those vertices to the given block at its path, and to no other given block."""
    for some in batches(np.arange(len(vertices))):
        keys = [block_key(part.key, paths[place]) for place in some.tolist()]
        part.write("refresh/regroup", ids=graph.ids[vertices[some]].tolist(), keys=keys)


def update_examples(
    transaction: Transaction, graph: GraphRecord, follow: Callable[[str, Example], Example]
) -> None:
    """Pass each example from `graph`, with its query's id, through `follow`."""
    for query, text, keys in transaction.run("refresh/queries_by_example", key=graph.key):
        old = msgspec.json.decode(text, type=list[Example])
        new = [follow(query, each) if key == graph.key else each for each, key in zip(old, keys, strict=True)]
        if new != old:
            transaction.run("refresh/set_examples", id=query, examples=msgspec.json.encode(new).decode())


def mark_verdicts(
    transaction: Transaction, queries: Sequence[str], found: Sequence[str], lost: Sequence[str]
) -> int:
    """Mark the verdicts whose vertices are gone, and count the new marks.

    `found` has the keys of the hierarchies of occurrences, and `lost` those of blocks that kept no vertex.
    """
    rows = transaction.run("refresh/mark_verdicts", queries=queries, found=found, blocks=lost)
    return int(rows[0]["marked"])
