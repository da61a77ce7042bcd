"""Beam search (Lowerre, 1976) for the quadratic assignment problem, on dense matrices.

It places one vertex after another, and finds the matches of sparse, regular graphs that annealing misses.
"""

from functools import partial

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled


@compiled
def tight_order(links: FloatArray, start: int) -> IntArray:
    """From `start` on, each time the vertex most tied to those before, so that cycles close early."""
    size = len(links)
    order = np.empty(size, dtype=np.int64)
    placed = np.zeros(size, dtype=np.bool_)
    ties = np.zeros(size)
    vertex = start
    for step in range(size):
        order[step], placed[vertex] = vertex, True
        for other in range(size):
            ties[other] += links[vertex, other]
        best = -1.0
        for other in range(size):
            if not placed[other]:
                ahead = 0.0
                for third in range(size):
                    if not placed[third]:
                        ahead += links[other, third] * (ties[third] + 0.05)
                score = ties[other] + ahead / (1 + ahead)
                if score > best:
                    best, vertex = score, other
    return order


@partial(compiled, fastmath=True)
def beam_search(
    first: FloatArray, second: FloatArray, affinity: FloatArray, order: IntArray, width: int
) -> IntArray:
    """Distinct partners for the rows of `first`, among the at least as many rows of `second`.

    It raises Σ first[i, j] · second[partner[i], partner[j]] + Σ affinity[i, partner[i]] over i ≠ j,
    keeping the `width` best partial answers as it goes through `order`.
    """
    size, choices = len(first), len(second)
    entering = np.ascontiguousarray(second.T)
    symmetric = (first == first.T).all() and (second == entering).all()
    beam, next_beam = np.zeros((width, size), dtype=np.int32), np.zeros((width, size), dtype=np.int32)
    totals = np.zeros(width, dtype=np.float32)
    scores = np.empty((width, choices), dtype=np.float32)
    chosen = np.empty(width, dtype=np.int64)
    alive = 1
    for step in range(size):
        vertex = order[step]
        for state in range(alive):
            for k in range(choices):
                scores[state, k] = totals[state] + affinity[vertex, k]
        for earlier in range(step):
            inward, outward = first[order[earlier], vertex], first[vertex, order[earlier]]
            if symmetric:
                inward, outward = inward + outward, np.float32(0)
            for state in range(alive):
                taken = beam[state, earlier]
                scores[state, taken] = -1e30
                if inward != 0:
                    for k in range(choices):
                        scores[state, k] += inward * second[taken, k]
                if outward != 0:
                    for k in range(choices):
                        scores[state, k] += outward * entering[taken, k]
        flat = scores[:alive].reshape(-1)
        alive = min(width, alive * (choices - step))
        _select_largest(flat, chosen[:alive])
        for slot in range(alive):
            state, taken = divmod(chosen[slot], choices)
            for earlier in range(step):
                next_beam[slot, earlier] = beam[state, earlier]
            next_beam[slot, step], totals[slot] = taken, flat[chosen[slot]]
        beam, next_beam = next_beam, beam
    winner = np.argmax(totals[:alive])
    partner = np.empty(size, dtype=np.int64)
    for step in range(size):
        partner[order[step]] = beam[winner, step]
    return partner


@partial(compiled, fastmath=True)
def _select_largest(values: FloatArray, chosen: IntArray) -> None:
    """Fill `chosen` with the positions of the largest values. Bisection vectorises where a heap would not."""
    high, low = np.float32(-1e30), np.float32(1e30)
    for k in range(len(values)):
        high = max(high, values[k])
        low = min(low, values[k] if values[k] > -1e29 else low)
    for _ in range(12):
        middle, above = np.float32((low + high) / 2), 0
        for k in range(len(values)):
            above += values[k] > middle
        if above > len(chosen):
            low = middle
        else:
            high = middle
    count = 0
    for k in range(len(values)):
        if values[k] > high:
            chosen[count] = k
            count += 1
    for k in range(len(values)):
        if count == len(chosen):
            return
        if low <= values[k] <= high:
            chosen[count] = k
            count += 1
