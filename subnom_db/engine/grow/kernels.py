"""The compiled loops of growing. Graphs are symmetric CSR patterns with sorted rows and no loops."""

import heapq

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled


@compiled
def count_short_cycles(indptr: IntArray, indices: IntArray) -> FloatArray:
    """(entries, 2): the triangles and the 4-cycles through each edge.

    Each cycle is found from its last vertex. With the vertices in order of degree, that takes time
    proportional to the sum over edges of the smaller end's degree (Chiba and Nishizeki, 1985).
    """
    size = len(indptr) - 1
    counts = np.zeros((len(indices), 2), dtype=np.float32)
    # For each vertex: the two-step paths to it from `last`, and the entry that joins the two.
    paths, joined = np.zeros(size, dtype=np.int32), np.full(size, -1, dtype=np.int64)
    for last in range(size):
        start, stop = indptr[last], indptr[last + 1]
        while stop > start and indices[stop - 1] > last:
            stop -= 1
        for near in range(start, stop):
            joined[indices[near]] = near
        for phase in range(3):
            for near in range(start, stop):
                middle = indices[near]
                for far in range(indptr[middle], indptr[middle + 1]):
                    end = indices[far]
                    if end >= last:
                        break
                    if phase == 0:
                        paths[end] += 1
                    elif phase == 2:
                        paths[end] = 0
                    else:
                        if paths[end] > 1:
                            counts[near, 1] += paths[end] - 1
                            counts[far, 1] += paths[end] - 1
                        if end < middle and joined[end] >= start:
                            counts[near, 0] += 1
                            counts[far, 0] += 1
                            counts[joined[end], 0] += 1
    mirror = indptr[:-1].copy()
    for vertex in range(size):
        for entry in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[entry]
            if other > vertex:
                for kind in range(2):
                    counts[entry, kind] += counts[mirror[other], kind]
                    counts[mirror[other], kind] = counts[entry, kind]
                mirror[other] += 1
    return counts


@compiled
def grow_set(
    indptr: IntArray, indices: IntArray, strength: FloatArray, start: IntArray, size: int, pull: FloatArray
) -> IntArray:
    """`start`, then each time the vertex with the strongest ties to the set, up to `size` vertices.

    `pull` is scratch space, one zero per vertex, and is left as it was found.
    """
    members = np.empty(max(size, len(start)), dtype=np.int64)
    frontier = [(np.float32(0), np.int64(0)) for _ in range(0)]
    count = 0
    for vertex in start:
        pull[vertex] = -1
    while count < len(members) and (count < len(start) or frontier):
        if count < len(start):
            vertex = start[count]
        else:
            vertex = heapq.heappop(frontier)[1]
            if pull[vertex] < 0:
                continue
        members[count], pull[vertex] = vertex, -1
        count += 1
        for entry in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[entry]
            if pull[other] >= 0:
                # Among equal ties the older wins, so that the set spreads evenly.
                pull[other] += strength[entry] * (1 - 0.2 * count / len(members))
                heapq.heappush(frontier, (-pull[other], np.int64(other)))
    for vertex in members[:count]:
        pull[vertex] = 0
    for _, vertex in frontier:
        pull[vertex] = 0
    return members[:count]


@compiled
def nearness(
    indptr: IntArray, indices: IntArray, members: IntArray, held: int, heat: FloatArray
) -> FloatArray:
    """How short the ways are that lead from each of `members` back to the first `held`, from 0 to 1.

    Dead ends among `members` are pruned and get 0. `heat` is scratch space, as in `grow_set`.
    """
    heat[members] = 1e-6
    heat[members[:held]] = 1
    settled = 0
    while settled < 4:
        settled += 1
        for vertex in members[held:][::-1]:
            if heat[vertex] > 0:
                ways, total = 0, 0.0
                for entry in range(indptr[vertex], indptr[vertex + 1]):
                    ways += heat[indices[entry]] > 0
                    total += heat[indices[entry]]
                if ways < 2:
                    heat[vertex], settled = 0, 0
                else:
                    heat[vertex] = max(total / (ways + 1), 1e-6)
    found = heat[members]
    heat[members] = 0
    return found
