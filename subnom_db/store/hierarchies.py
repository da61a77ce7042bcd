"""Write a hierarchy's blocks, with the derived data that makes them quick to pull."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..model.address import Address, BlockPath
from ..model.arrays import Column, FloatArray
from ..model.errors import LimitError
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy, Level
from ..model.packed import pack_arrays, pack_graph, pack_positions, unpack_arrays
from ..model.progress import progress
from .blobs import read_blob, write_blob
from .blocks import block_key
from .connection import Reader
from .drafts import Draft, Writer
from .native import batches, handles_of, is_large, link

FOUND = "grown"
"""The method of a hierarchy that holds one query's found candidates."""
# Neo4j's index keys stop a little above this.
MAX_ADDRESS_BYTES = 8_000

_MAX_PACKED_BYTES = 16 * 2**20
_BATCH_BYTES = 8 * 2**20
_BATCH_BLOCKS = 5_000


def write_blocks(draft: Draft, root: Address, graph: Graph, hierarchy: Hierarchy) -> None:
    """Create the block nodes of the hierarchy whose key is the draft's."""
    handles: list[Column] = []
    with progress("Writing blocks", len(hierarchy.blocks)) as advance:
        for rows in in_batches(block_rows(draft.key, root, graph, hierarchy, hierarchy.blocks)):
            handles.append(handles_of(draft.write("blocks/create", rows=rows), [row["key"] for row in rows]))
            advance(len(rows))
        handle_of = dict(zip(hierarchy.blocks, np.concatenate(handles).tolist(), strict=True))
        pairs = np.array([(handle, handle_of[path[:-1]]) for path, handle in handle_of.items() if path])
        for batch in batches(pairs):
            link(draft, "blocks/link_parents", batch[:, 0], batch[:, 1])


def write_level_index(
    draft: Writer, paths: Sequence[BlockPath], signatures: FloatArray, version: int
) -> None:
    names = {str(depth): column for depth, column in enumerate(Level.of(paths).names)}
    arrays = {"signatures": signatures, "version": np.array(version), **names}
    write_blob(draft, f"level {len(paths[0])}", pack_arrays(arrays))


def read_level_index(reader: Reader, hierarchy_key: str, level: int) -> tuple[Level, FloatArray, int]:
    """Every block of one level, their signatures, and the version of the code that made those."""
    arrays = unpack_arrays(read_blob(reader, hierarchy_key, f"level {level}"))
    names = [arrays[str(depth)] for depth in range(level)]
    return Level(names, np.arange(len(names[0]))), arrays["signatures"], int(arrays["version"])


def block_properties(hierarchy_key: str, address: Address, size: int, children: int) -> dict[str, Any]:
    """What every block node has."""
    if len(str(address).encode()) > MAX_ADDRESS_BYTES:
        raise LimitError(f"A block's address can take at most {MAX_ADDRESS_BYTES:,} bytes.")
    return {
        "key": block_key(hierarchy_key, address.path),
        "address": str(address),
        "name": address.path[-1] if address.path else None,
        "path": list(address.path),
        "level": len(address.path),
        "size": size,
        "children": children,
    }


def block_rows(
    key: str, root: Address, graph: Graph, hierarchy: Hierarchy, paths: Iterable[BlockPath]
) -> Iterator[dict[str, Any]]:
    compared = replace(graph, edge_properties={}, time_name=None)
    counts = _edge_counts(graph, hierarchy) if is_large(graph) else None
    for path in paths:
        members = hierarchy.blocks[path]
        row = block_properties(key, root.at(path), len(members), len(hierarchy.children(path)))
        row["members"] = pack_positions(members)
        if len(members) == graph.n_vertices:
            row["edges"] = graph.n_edges
        elif counts is not None:
            row["edges"] = counts[path] if path in counts else len(graph.edges_among(members))
        else:
            induced = compared.induced(members)
            row["edges"] = induced.n_edges
            if len(packed := pack_graph(induced)) <= _MAX_PACKED_BYTES:
                row["packed"] = packed
        yield row


def _edge_counts(graph: Graph, hierarchy: Hierarchy) -> dict[BlockPath, int]:
    """For the levels whose blocks share no vertex and hold much of the graph, in one pass over the edges."""
    counts: dict[BlockPath, int] = {}
    for paths in hierarchy.levels():
        sizes = [len(hierarchy.blocks[path]) for path in paths]
        if 10 * sum(sizes) > graph.n_vertices:
            block_of = np.full(graph.n_vertices, len(paths), dtype=np.int32)
            block_of[np.concatenate([hierarchy.blocks[path] for path in paths])] = np.arange(
                len(paths)
            ).repeat(sizes)
            if np.count_nonzero(block_of < len(paths)) == sum(sizes):
                starts = block_of[graph.sources]
                inside = np.bincount(starts[starts == block_of[graph.targets]], minlength=len(paths))
                counts.update(zip(paths, inside.tolist(), strict=False))
    return counts


def in_batches(rows: Iterator[dict[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    batch: list[Mapping[str, Any]] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row["members"]) + len(row.get("packed", b""))
        if size > _BATCH_BYTES or len(batch) == _BATCH_BLOCKS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
