"""The compiled steps of graph matching: rounding, and annealing over swaps of two partners."""

from functools import partial

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..compiled import compiled


@partial(compiled, fastmath=True)
def anneal(
    first: FloatArray,
    second: FloatArray,
    gain: FloatArray,
    partner: IntArray,
    temperatures: FloatArray,
    symmetric: bool,
    seed: int,
) -> None:
    """Raise Σ first[i, j] · second[partner[i], partner[j]] in place, trying every swap at each temperature.

    Both matrices have zero diagonals. `gain[i, k]` is what vertex i would earn with partner k if nothing
    else moved, which prices a swap in constant time; it is kept up to date. A symmetric pair counts each
    edge once. A sweep at temperature 0 that changes nothing ends the search. The best permutation seen
    after any sweep is the result.
    """
    size = len(partner)
    state = np.uint64(seed)
    change = np.empty(size, dtype=np.float32)
    first_entering, second_entering = np.ascontiguousarray(first.T), np.ascontiguousarray(second.T)
    earned = np.empty(size, dtype=np.float32)
    first_isolated = np.abs(first).sum(axis=0) + np.abs(first).sum(axis=1) == 0
    second_isolated = np.abs(second).sum(axis=0) + np.abs(second).sum(axis=1) == 0
    score, best_score, best = 0.0, 0.0, partner.copy()
    for temperature in temperatures:
        moved = False
        for i in range(size):
            earned[i] = gain[i, partner[i]]
        for i in range(size):
            for j in range(i):
                p, q = partner[i], partner[j]
                rise = gain[i, q] + gain[j, p] - earned[i] - earned[j]
                if symmetric:
                    rise += 2 * first[i, j] * second[p, q]
                else:
                    rise += (first[i, j] + first_entering[i, j]) * (second[p, q] + second_entering[p, q])
                if rise <= 1e-5:
                    if rise <= -7 * temperature:
                        continue
                    if (first_isolated[i] and first_isolated[j]) or (
                        second_isolated[p] and second_isolated[q]
                    ):
                        continue
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    if (state >> np.uint64(40)) * 2.0**-24 * (
                        1 + np.exp(-rise / max(temperature, 1e-6))
                    ) >= 1:
                        continue
                _shift(
                    gain, first_entering[i], first_entering[j], second_entering[q], second_entering[p], change
                )
                if not symmetric:
                    _shift(gain, first[i], first[j], second[q], second[p], change)
                partner[i], partner[j] = q, p
                for k in range(size):
                    if first[i, k] != first[j, k] or first_entering[i, k] != first_entering[j, k]:
                        earned[k] = gain[k, partner[k]]
                earned[i], earned[j] = gain[i, q], gain[j, p]
                score += rise
                moved = True
        if score > best_score:
            best_score, best = score, partner.copy()
        if temperature == 0 and not moved:
            break
    for i in range(size):
        partner[i] = best[i]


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


@partial(compiled, fastmath=True)
def _shift(
    gain: FloatArray,
    to_i: FloatArray,
    to_j: FloatArray,
    to_q: FloatArray,
    to_p: FloatArray,
    change: FloatArray,
) -> None:
    """Add the outer product of `to_i - to_j` and `to_q - to_p` to `gain`."""
    for k in range(len(change)):
        change[k] = to_q[k] - to_p[k]
    for row in range(len(change)):
        factor = to_i[row] - to_j[row]
        if factor != 0:
            for k in range(len(change)):
                gain[row, k] += factor * change[k]
