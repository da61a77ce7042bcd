"""The order in which an exact search places an example's vertices, and the symmetries that it can skip."""

from typing import Any

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.adjacency import Adjacency, degree, mix, refined
from ..kernels.compiled import compiled

# Entries visited in looking for symmetries. One that is missed costs time, and never an occurrence.
_SYMMETRY_WORK = 300_000_000
# A plain literal would make numba compile `refined` again.
_ROUNDS: Any = np.int64(4)


@compiled
def search_order(example: Adjacency, choices: FloatArray, seeded: IntArray) -> IntArray:
    """From the vertex with the fewest `choices` for its edges, each time the one most tied to those before.

    The `seeded` vertices come first. Dead ends come last, since they multiply the work and rule nothing out.
    """
    size = len(choices)
    order, ties, latest = np.empty(size, dtype=np.int64), np.zeros(size), np.zeros(size)
    for step in range(size):
        best, chosen = -np.inf, 0
        for vertex in range(size):
            if ties[vertex] >= 0:
                edges = degree(example, vertex)
                merit = -np.log((choices[vertex] + 1) / (edges + 0.1) ** 2) + 1e-3 * latest[vertex]
                if ties[vertex]:
                    merit += 1_000 * ties[vertex] if edges > 1 else 100
                if merit > best:
                    best, chosen = merit, vertex
        chosen = seeded[step] if step < len(seeded) else chosen
        order[step], ties[chosen] = chosen, -1
        for entry in range(example.starts[chosen], example.starts[chosen + 1]):
            other = example.neighbours[entry]
            if ties[other] >= 0 and latest[other] <= step:
                ties[other] += 1
                latest[other] = step + 1
    return order


@compiled
def symmetry_rules(example: Adjacency, labels: IntArray, order: IntArray) -> tuple[IntArray, IntArray]:
    """For each vertex: an earlier one whose image must be lower, or -1, and how many later ones need higher.

    Of the mappings that differ by a symmetry, one keeps these rules (Grochow and Kellis, 2007).
    """
    size = len(order)
    above, followers = np.full(size, -1, dtype=np.int64), np.zeros(size, dtype=np.int64)
    fixed, colours = labels.copy(), refined(example, labels, _ROUNDS)
    checks = _SYMMETRY_WORK // (40 * (len(example.neighbours) + 4 * size))
    for step in range(size):
        vertex, tied = order[step], False
        for other in order[step + 1 :]:
            if colours[other] == colours[vertex] and checks > 0:
                tied, checks = True, checks - 1
                if _exchangeable(example, fixed, colours, vertex, other):
                    above[other] = vertex
                    followers[vertex] += 1
        fixed[vertex] = colours[vertex] = mix(step, -2)
        if tied:
            colours = refined(example, colours, _ROUNDS)
    return above, followers


@compiled
def _exchangeable(example: Adjacency, fixed: IntArray, colours: IntArray, first: int, second: int) -> bool:
    """Whether a symmetry that keeps `fixed` is found to take `first` to `second`."""
    size = len(colours)
    ours, theirs = colours.copy(), colours.copy()
    for attempt in range(size):
        ours[first] = theirs[second] = mix(attempt, -3)
        ours, theirs = refined(example, ours, _ROUNDS), refined(example, theirs, _ROUNDS)
        image, taken = np.full(size, -1, dtype=np.int64), np.zeros(size, dtype=np.bool_)
        for vertex in range(size):
            if ours[vertex] == theirs[vertex]:
                image[vertex], taken[vertex] = vertex, True
        first = -1
        for vertex in range(size):
            if image[vertex] < 0:
                rivals = 0
                for other in range(size - 1, -1, -1):
                    if theirs[other] == ours[vertex] and not taken[other]:
                        image[vertex], rivals = other, rivals + 1
                if not rivals:
                    return False
                taken[image[vertex]] = True
                if rivals > 1 and first < 0:
                    first, second = vertex, image[vertex]
        if _is_symmetry(example, fixed, image):
            return True
        if first < 0:
            return False
    return False


@compiled
def _is_symmetry(example: Adjacency, fixed: IntArray, image: IntArray) -> bool:
    for vertex in range(len(image)):
        balance = fixed[vertex] - fixed[image[vertex]]
        for entry in range(example.starts[vertex], example.starts[vertex + 1]):
            balance += mix(image[example.neighbours[entry]], example.kinds[entry])
        for entry in range(example.starts[image[vertex]], example.starts[image[vertex] + 1]):
            balance -= mix(example.neighbours[entry], example.kinds[entry])
        if balance:
            return False
    return True
