"""The compiled steps of graph matching: greedy rounding, and simulated annealing over swaps of two partners.

The annealing is Burkard and Rendl's (1984), but tries every swap in turn and not at random.
"""

from functools import partial

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.compiled import compiled


def anneal(
    first: FloatArray,
    second: FloatArray,
    gain: FloatArray,
    partner: IntArray,
    temperatures: FloatArray,
    symmetric: bool,
    seed: int,
) -> IntArray:
    """Raise Σ first[i, j] · second[partner[i], partner[j]], trying every swap at each temperature.

    Both matrices have zero diagonals. `gain[i, k]` is what vertex i would earn with partner k if nothing
    else moved, which prices a swap in constant time; it is kept up to date. A symmetric pair counts each
    edge once. A sweep at temperature 0 that changes nothing ends the search. The best permutation seen
    after any sweep is the result.
    """
    best = partner.astype(np.uint32)
    sides = (*_prepared(first, symmetric), *_prepared(second, symmetric))
    _sweep(*sides, gain, best.copy(), best, temperatures.astype(np.float32), np.uint64(seed))
    return best.astype(np.int64)


def _prepared(matrix: FloatArray, symmetric: bool) -> tuple[FloatArray, FloatArray, BoolArray]:
    """A matrix for each direction, their sum for the edges between two that swap, and who is isolated."""
    ways = np.array([matrix] if symmetric else [matrix.T, matrix], order="C")
    both = matrix * np.float32(2**0.5) if symmetric else ways.sum(axis=0)
    return ways, both, ~ways.any(axis=(0, 2))


@partial(compiled, fastmath=True)
def _sweep(
    first: FloatArray,
    first_both: FloatArray,
    first_isolated: BoolArray,
    second: FloatArray,
    second_both: FloatArray,
    second_isolated: BoolArray,
    gain: FloatArray,
    partner: IntArray,
    best: IntArray,
    temperatures: FloatArray,
    state: np.uint64,
) -> None:
    # Unsigned positions spare every lookup a check for a negative one.
    size = np.uint64(len(partner))
    change, earned = np.empty(len(partner), dtype=np.float32), np.empty(len(partner), dtype=np.float32)
    score, best_score = 0.0, 0.0
    for temperature in temperatures:
        moved, hopeless = False, np.float32(-7 * temperature if temperature else 1e-5)
        for i in range(size):
            earned[i] = gain[i, partner[i]]
        for i in range(size):
            for j in range(i):
                p, q = partner[i], partner[j]
                rise = gain[i, q] + gain[j, p] - earned[i] - earned[j] + first_both[i, j] * second_both[p, q]
                if rise <= hopeless:
                    continue
                if rise <= 1e-5:
                    if (first_isolated[i] and first_isolated[j]) or (
                        second_isolated[p] and second_isolated[q]
                    ):
                        continue
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    if (state >> np.uint64(40)) * 2.0**-24 * (1 + np.exp(-rise / temperature)) >= 1:
                        continue
                partner[i], partner[j] = q, p
                for way in range(len(first)):
                    for k in range(size):
                        change[k] = second[way, q, k] - second[way, p, k]
                    for row in range(size):
                        factor = first[way, i, row] - first[way, j, row]
                        if factor != 0:
                            for k in range(size):
                                gain[row, k] += factor * change[k]
                            earned[row] = gain[row, partner[row]]
                earned[i], earned[j] = gain[i, q], gain[j, p]
                score, moved = score + rise, True
        if score > best_score:
            best_score = score
            for i in range(size):
                best[i] = partner[i]
        if temperature == 0 and not moved:
            break


@compiled
def round_greedily(preference: FloatArray) -> IntArray:
    """A permutation, made by pairing rows and columns that prefer each other among those still free."""
    size = len(preference)
    partner = np.full(size, -1, dtype=np.int64)
    taken = np.zeros(size, dtype=np.bool_)
    for first_row in range(size):
        while partner[first_row] < 0:
            row = first_row
            while True:
                column = -1
                for k in range(size):
                    if not taken[k] and (column < 0 or preference[row, k] > preference[row, column]):
                        column = k
                rival = row
                for k in range(size):
                    if partner[k] < 0 and preference[k, column] > preference[rival, column]:
                        rival = k
                if rival == row:
                    break
                row = rival
            partner[row], taken[column] = column, True
    return partner
