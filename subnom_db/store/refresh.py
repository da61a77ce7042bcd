"""Change a published graph into its next version, within one transaction that holds it.

Its nodes stay, so whatever points at a vertex or a block follows it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import msgspec
import numpy as np

from ..model.address import Address, BlockPath
from ..model.arrays import IntArray
from ..model.difference import Difference
from ..model.edges import locate_edges
from ..model.graph import Graph, Subgraph
from ..model.hierarchy import Hierarchy
from ..model.origin import NODE_KEY
from ..model.packed import pack_graph, pack_positions, unpack_graph, unpack_positions
from ..model.records import Example, GraphRecord, HierarchyRecord, now
from .blobs import write_blob
from .blocks import block_key
from .connection import Reader, Transaction
from .drafts import InPlace, hold
from .graphs import confirm_current, find_graph
from .hierarchies import block_rows, in_batches
from .native import batches, edge_columns, vertex_rows
from .packed import Repacking
from .queries import lock_queries
from .runs import list_runs, read_run
from .statements import filled
from .vertices import VertexNodes, block_groups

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


def update_graph(
    transaction: Transaction, graph: GraphRecord, change: Difference, packed: Repacking
) -> Returned:
    """The vertices, the edges, the packed graph and the cleaning runs' outliers."""
    part, old, new = InPlace(transaction, graph.key), change.old, change.new
    nodes = VertexNodes.of(graph)
    write = partial(part.write, vertex_part=nodes.part, graph=graph.name)
    for edges in batches(change.cleared) if nodes.native else ():
        sources, targets = old.ids[old.sources[edges]].tolist(), old.ids[old.targets[edges]].tolist()
        if not old.directed:
            sources, targets = sources + targets, targets + sources
        write("refresh/delete_edges", sources=sources, targets=targets)
    write("refresh/delete_unwanted")
    for some in batches(change.removed):
        keys = (
            old.properties[NODE_KEY][some] if graph.own and NODE_KEY in old.properties else [None] * len(some)
        )
        rows = [
            {"id": nodes.prefix + vertex, "vertex": vertex if graph.own else None, "node_key": key}
            for vertex, key in zip(old.ids[some], keys, strict=True)
        ]
        write("refresh/bury_vertices", rows=rows)
    returned: Returned = defaultdict(lambda: defaultdict(list))
    for key, path, vertex in write("refresh/revive_vertices", ids=nodes.ids(new.ids[change.added])):
        for depth in range(len(path) + 1):
            returned[key][tuple(path[:depth])].append(new.position_of[vertex])
    for some in batches(np.r_[change.added, change.changed]) if nodes.native else ():
        write("refresh/write_vertices", rows=vertex_rows(new, some))
    for edges in batches(change.written) if nodes.native else ():
        sources, targets = new.ids[new.sources[edges]].tolist(), new.ids[new.targets[edges]].tolist()
        properties, columns = edge_columns(new, edges)
        create = filled("refresh/create_edges", properties=properties)
        write(create, sources=sources, targets=targets, columns=columns)
    fields = {"vertices": new.n_vertices, "edges": new.n_edges, "directed": new.directed, "refreshed": now()}
    write("refresh/update_graph", fields=fields | {"fingerprint": packed.apply(part)})
    for run in list_runs(transaction, graph.name):
        # From their ids, so that an outlier that was gone for a time is one again.
        result, of_run = read_run(transaction, run), InPlace(transaction, run.part)
        outliers = [each for each in result.ids[result.cleaning.is_outlier] if each in new.position_of]
        of_run.write("blobs/delete", prefix="outliers")
        write_blob(of_run, "outliers", pack_positions(np.sort(new.positions(outliers))))
    return returned


def remember_blocks(part: InPlace, graph: GraphRecord, change: Difference, old: Hierarchy) -> None:
    """Link a packed graph's removed vertices to their blocks, which they rejoin if they come back."""
    nodes, direct = VertexNodes.of(graph), ((path, old.direct_members(path)) for path in old.blocks)
    removed = (
        (path, nodes.ids(change.old.ids[members[change.moved[members] < 0]])) for path, members in direct
    )
    for groups in block_groups(part.key, removed):
        part.write("refresh/remember_blocks", graph=graph.name, groups=groups)


def update_blocks(part: InPlace, root: Address, change: Difference, old: Hierarchy, new: Hierarchy) -> bool:
    """Returns whether any block's contents changed, in which case its signatures are gone."""
    stale, moved = [], []
    for path, members in new.blocks.items():
        before = old.blocks.get(path, members[:0])
        same = np.array_equal(change.moved[before], members) and old.children(path) == new.children(path)
        if not same or change.bears_on(members):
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


def regroup(
    part: InPlace, vertex_part: str, graph: Graph, vertices: IntArray, paths: Sequence[BlockPath]
) -> None:
    """Link each of those vertices to the given block at its path, and to no other given block."""
    for some in batches(np.arange(len(vertices))):
        keys = [block_key(part.key, paths[place]) for place in some.tolist()]
        part.write(
            "refresh/regroup", vertex_part=vertex_part, ids=graph.ids[vertices[some]].tolist(), keys=keys
        )


def update_examples(
    transaction: Transaction, graph: GraphRecord, follow: Callable[[str, Example, Example], Example]
) -> None:
    """Pass each example from `graph` through `follow`: its query's id, it as it was given, and as it is."""
    for query, *texts, keys in transaction.run("refresh/queries_by_example", key=graph.key):
        first, old = (msgspec.json.decode(text, type=list[Example]) for text in texts)
        new = [
            follow(query, given, each) if key == graph.key else each
            for given, each, key in zip(first, old, keys, strict=True)
        ]
        if new != old:
            transaction.run("refresh/set_examples", id=query, examples=msgspec.json.encode(new).decode())


def update_edges(
    transaction: Transaction, graph: GraphRecord, queries: Sequence[str], change: Difference
) -> None:
    """Point nominations at their edges' new positions. They remember what each was, in case it comes back."""
    keys = [hierarchy.key for hierarchy in graph.hierarchies.values()]
    old, rows = change.old, []
    times = {} if old.time_name is None else {old.time_name: old.edge_properties[old.time_name]}
    bare = replace(old, properties={}, edge_properties=times, coordinate_names=(), caption_name=None)
    for handle, edges, first in transaction.run(
        "refresh/nominated_edges", queries=queries, hierarchy_keys=keys
    ):
        if first is None and max(edges, default=0) < change.common_start:
            continue
        first = first or pack_graph(Subgraph.of_edges(bare, np.array(edges)).graph)
        located = locate_edges(unpack_graph(first), change.new)
        fields = {"edges": located[located >= 0].tolist(), "gone_edges": int((located < 0).sum())}
        rows.append({"handle": handle, "properties": fields | {"first_edges": first}})
    if rows:
        transaction.run("refresh/set_edges", rows=rows)


def mark_verdicts(
    transaction: Transaction, queries: Sequence[str], found: Sequence[str], lost: Sequence[str]
) -> int:
    """Mark the verdicts whose vertices are gone, and count the new marks.

    `found` has the keys of the hierarchies of occurrences, and `lost` those of blocks that kept no vertex.
    """
    rows = transaction.run("refresh/mark_verdicts", queries=queries, found=found, blocks=lost)
    return int(rows[0]["marked"])
