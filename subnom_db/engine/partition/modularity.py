"""Communities of high modularity, by the Louvain method (Blondel et al., 2008).

The first pass refines each level on the way back (Rotta and Noack, 2011). Further
passes also cut the communities up, so that their parts can move (Waltman and van Eck, 2013).
"""

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled
from ..limits import MODULARITY_SWEEPS
from .csr import CsrGraph

_SETTLED_SHARE = 0.01
"""A pass whose last step moves a smaller share of the vertices has left little for another."""
_RUNS = 1024
"""Vertices are visited in so many shuffled runs, which keeps reads of a large graph in sequence."""


def modularity_communities(
    links: CsrGraph, seed: int, trials: int = 1, passes: int = 3, resolution: float = 1.0
) -> IntArray:
    """Labels from 0, for a symmetric matrix with positive weights: the best of `trials`."""
    if not links.nnz:
        return np.zeros(links.size, dtype=np.int64)
    degrees = links.degrees()
    scale = resolution / degrees.sum()
    found = []
    for trial in range(trials):
        labels: IntArray = np.arange(links.size, dtype=np.uint32)
        for turn in range(passes):
            labels, moves = _pass(
                links, degrees, labels, scale, seed + (trial * passes + turn << 32), turn > 0
            )
            if moves <= _SETTLED_SHARE * links.size and trials == 1:
                break
        found.append(labels)
    best = found[0] if trials == 1 else max(found, key=lambda labels: _modularity(links, labels, scale))
    return best.astype(np.int64)


def _modularity(links: CsrGraph, labels: IntArray, scale: float) -> float:
    between = links.quotient(labels)
    totals = between.degrees()
    return float(between.weights[between.rows() == between.neighbours].sum() - scale * totals @ totals)


def _pass(
    links: CsrGraph, degrees: FloatArray, labels: IntArray, scale: float, seed: int, cut: bool
) -> tuple[IntArray, int]:
    """Better labels, and how many vertices the last step moved."""
    size = links.size
    labels, count, _ = _move(*links, degrees, labels, scale, seed)
    if count == size:
        return labels, 0
    parts, start = labels, np.arange(count, dtype=np.uint32)
    if cut:
        kept = links.where(labels[links.rows()] == labels[links.neighbours])
        smaller, pieces, _ = _move(*kept, degrees, np.arange(size, dtype=np.uint32), scale, seed)
        if pieces < size:
            parts, start = smaller, np.empty(pieces, dtype=np.uint32)
            start[parts] = labels
    totals = np.bincount(parts, degrees).astype(np.float64, copy=False)
    above, _ = _pass(links.quotient(parts), totals, start, scale, seed, cut)
    labels, _, moves = _move(*links, degrees, above[parts], scale, seed)
    return labels, moves


@compiled
def _move(
    starts: IntArray,
    neighbours: IntArray,
    weights: FloatArray,
    degrees: FloatArray,
    given: IntArray,
    scale: float,
    seed: int,
) -> tuple[IntArray, int, int]:
    """Move vertices to their best community until none gains. Also counts the labels and the moves."""
    size = len(degrees)
    labels, totals, tally = given.copy(), np.zeros(size), np.zeros(size)
    for vertex in range(size):
        totals[labels[vertex]] += degrees[vertex]
    near, waiting = np.empty(size + 1, np.uint32), np.ones(size, np.bool_)
    run = size // _RUNS + 1
    runs = _shuffled((size + run - 1) // run, seed)
    moves = 0
    for _ in range(MODULARITY_SWEEPS):
        before = moves
        for first in runs:
            for vertex in range(first * run, min(size, first * run + run)):
                if not waiting[vertex]:
                    continue
                waiting[vertex] = False
                count = 0
                for entry in range(starts[vertex], starts[vertex + 1]):
                    if neighbours[entry] != vertex:
                        label = labels[neighbours[entry]]
                        near[count] = label
                        count += tally[label] == 0
                        tally[label] += weights[entry]
                own = best = labels[vertex]
                cost = scale * degrees[vertex]
                highest = tally[own] - cost * (totals[own] - degrees[vertex]) + 1e-9 * degrees[vertex]
                for label in near[:count]:
                    gain = tally[label] - cost * totals[label]
                    tally[label] = 0
                    if gain > highest:
                        best, highest = label, gain
                if best != own:
                    labels[vertex] = best
                    totals[own] -= degrees[vertex]
                    totals[best] += degrees[vertex]
                    moves += 1
                    for entry in range(starts[vertex], starts[vertex + 1]):
                        waiting[neighbours[entry]] |= labels[neighbours[entry]] != best
        if moves == before:
            break
    count = 0
    near[:] = size
    for vertex in range(size):
        if near[labels[vertex]] == size:
            near[labels[vertex]] = count
            count += 1
        labels[vertex] = near[labels[vertex]]
    return labels, count, moves


@compiled
def _shuffled(count: int, seed: int) -> IntArray:
    """By Knuth's linear congruential generator, which unlike numpy's costs nothing to start."""
    order, state = np.zeros(count, np.uint32), np.uint64(seed)
    for place in range(count):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = int(state >> np.uint64(33)) % (place + 1)
        order[place] = order[other]
        order[other] = place
    return order
