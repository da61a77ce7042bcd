"""A typed multigraph as compiled loops read it: each vertex's edges, in the order of their other ends."""

from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import IntArray
from .compiled import compiled, inlined

OUT, IN, EITHER = range(3)
"""The ways that an edge can run, seen from one of its ends."""


class Adjacency(NamedTuple):
    """An edge has an entry at each end, and a loop has one. Parallel entries are side by side."""

    starts: IntArray
    neighbours: IntArray
    kinds: IntArray
    """For each entry, `kind_of` its edge."""
    edges: IntArray
    """For each entry, the position of its edge in the graph."""
    types: IntArray
    """For each vertex."""


def kind_of(edge_type: Any, negative: Any, way: Any) -> Any:
    """One number for an edge's type, sign and way. It works on arrays."""
    return (edge_type * 2 + negative) * 3 + way


def parts_of(kind: Any) -> tuple[Any, Any, Any]:
    """The inverse of `kind_of`."""
    return kind // 6, kind // 3 % 2, kind % 3


def adjacency_of(sources: IntArray, targets: IntArray, kinds: IntArray, types: IntArray) -> Adjacency:
    """`kinds` are as seen from the sources. Parallel edges that run the same way keep their order."""
    arrays = [np.require(array, np.int32, ["C", "W"]) for array in (sources, targets, kinds, types)]
    return Adjacency(*_sorted_entries(arrays[0], arrays[1], arrays[2], len(types)), arrays[3])


@compiled
def _sorted_entries(
    sources: IntArray, targets: IntArray, kinds: IntArray, size: int
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """Two counting sorts: the edges are dealt to their ends, and from there to their other ends."""
    starts = np.zeros(size + 1, dtype=np.int64)
    for edge in range(len(sources)):
        starts[sources[edge] + 1] += 1
        starts[targets[edge] + 1] += sources[edge] != targets[edge]
    for vertex in range(size):
        starts[vertex + 1] += starts[vertex]
    dealt, free = np.empty((starts[size], 3), dtype=np.int32), starts.copy()
    for backward in range(2):
        for edge in range(len(sources)):
            near, far, kind = sources[edge], targets[edge], kinds[edge]
            if backward:
                if near == far:
                    continue
                near, far, kind = far, near, kind + (kind % 3 == OUT)
            dealt[free[far], 0], dealt[free[far], 1], dealt[free[far], 2] = near, kind, edge
            free[far] += 1
    entries, free = np.empty((3, starts[size]), dtype=np.int32), starts.copy()
    for far in range(size):
        for place in range(starts[far], starts[far + 1]):
            entry = free[dealt[place, 0]]
            entries[0, entry], entries[1, entry], entries[2, entry] = far, dealt[place, 1], dealt[place, 2]
            free[dealt[place, 0]] += 1
    return starts, entries[0], entries[1], entries[2]


@inlined
def seek(graph: Adjacency, vertex: int, neighbour: int) -> int:
    """The first entry of `vertex` that leads to `neighbour` or to a later vertex."""
    low, high = graph.starts[vertex], graph.starts[vertex + 1]
    while low < high:
        middle = (low + high) >> 1
        if graph.neighbours[middle] < neighbour:
            low = middle + 1
        else:
            high = middle
    return low  # type: ignore[no-any-return]


@inlined
def run_end(graph: Adjacency, vertex: int, entry: int, neighbour: int) -> int:
    """Where the entries of `vertex` from `entry` on stop leading to `neighbour`."""
    while entry < graph.starts[vertex + 1] and graph.neighbours[entry] == neighbour:
        entry += 1
    return entry


@inlined
def degree(graph: Adjacency, vertex: int) -> int:
    return graph.starts[vertex + 1] - graph.starts[vertex]  # type: ignore[no-any-return]


@inlined
def mix(first: int, second: int) -> int:
    """A 64-bit hash of two integers. A sum of such hashes stands for a set."""
    value = (
        np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + np.uint64(0x632BE59BD9B4E019)
    )
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(value ^ (value >> np.uint64(31)))  # type: ignore[return-value]


@compiled
def refined(graph: Adjacency, colours: IntArray, rounds: int) -> IntArray:
    """Colours that also tell apart vertices whose surroundings differ, up to `rounds` edges away."""
    for _ in range(rounds):
        before, colours = colours, np.empty(len(colours), dtype=np.int64)
        for vertex in range(len(colours)):
            colour = mix(before[vertex], -1)
            for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
                colour += mix(before[graph.neighbours[entry]], graph.kinds[entry])
            colours[vertex] = colour
    return colours
