"""Breadth-first search from one source after another, which keeps the arcs of shortest paths."""

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ..kernels.adjacency import Adjacency
from ..kernels.compiled import compiled


@compiled
def shortest_arcs(
    host: Adjacency,
    sources: IntArray,
    between: BoolArray,
    kinds: BoolArray,
    edges: BoolArray,
    longest: int,
    every: bool,
    enough: int,
) -> tuple[int, int, IntArray, IntArray, IntArray]:
    """Search from the first sources, until there are `enough` arcs.

    Parameters
    ----------
    between, kinds, edges
        The vertices that a path may pass through, and the kinds of entry and the edges that it may take.
    every
        Keep every arc that is on a shortest path, and not only the first to each vertex.

    Returns
    -------
    How many sources were searched, and the steps taken. Then the vertex and the depth of each *visit*, which
    is one vertex as reached from one source. Then the arcs, each as a visit, the visit before it, and the
    edge.
    """
    vertices, depths, arcs = [0 for _ in range(0)], [0 for _ in range(0)], [0 for _ in range(0)]
    # One more than each vertex's latest visit, so that nothing has to be cleared between sources.
    visited = np.zeros(len(host.types), dtype=np.int64)
    done = steps = 0
    while done < len(sources) and len(arcs) < 3 * enough and steps < 64 * enough:
        first = visit = len(vertices)
        vertices.append(sources[done])
        depths.append(0)
        visited[sources[done]] = len(vertices)
        while visit < len(vertices) and depths[visit] < longest:
            vertex = vertices[visit]
            is_open = visit == first or between[vertex]
            for entry in range(host.starts[vertex], host.starts[vertex + 1] if is_open else 0):
                steps += 1
                if not kinds[host.kinds[entry]] or (len(edges) and not edges[host.edges[entry]]):
                    continue
                other = host.neighbours[entry]
                is_new = visited[other] <= first
                if is_new:
                    vertices.append(other)
                    depths.append(depths[visit] + 1)
                    visited[other] = len(vertices)
                if is_new or (every and depths[visited[other] - 1] > depths[visit]):
                    arcs.append(visited[other] - 1)
                    arcs.append(visit)
                    arcs.append(host.edges[entry])
            visit += 1
        done += 1
    return (
        done,
        steps + 10 * len(vertices),
        np.array(vertices),
        np.array(depths),
        np.array(arcs).reshape(-1, 3),
    )
