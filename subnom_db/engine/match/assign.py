"""The quadratic assignment problem on dense matrices.

The better of a beam search and graduated assignment (Gold and Rangarajan, 1996) is improved by simulated
annealing over swaps (Burkard and Rendl, 1984).
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.sinkhorn import graduated_assignment


class _Schedule(NamedTuple):
    """Sharpness and temperature are in units of how much a vertex's gain varies between random partners."""

    soft_steps: int
    sharpness: tuple[float, float]
    balancing_steps: int
    hottest: float
    sweeps: int


_SYMMETRIC = _Schedule(22, (3.0, 7.0), 8, 0.28, 130)
# The gradient has two terms here, so it is larger, and each step costs twice as much.
_DIRECTED = _Schedule(14, (1.0, 2.3), 16, 0.45, 90)
# The share of its logits that each soft step hands on to the next.
_MEMORY = 0.45
# The most sweeps at temperature 0 with which annealing ends.
_QUENCH_SWEEPS = 20
# Up to this many vertices, Sinkhorn steps add nothing to a beam search.
_BEAM_SUFFICES = 14


def best_assignment(
    first: FloatArray,
    second: FloatArray,
    *,
    affinity: FloatArray | None = None,
    starts: Sequence[IntArray] = (),
    seed: int = 0,
) -> IntArray:
    """A permutation `partner` that makes `assignment_score` as large as the search can.

    The matrices are dense, (n, n), and an edge counts about 1. The result is no worse than any of `starts`.
    """
    from .swaps import anneal, round_greedily

    size = len(first)
    if size < 2:
        return np.arange(size)
    symmetric = np.array_equal(first, first.T) and np.array_equal(second, second.T)
    affinity = np.outer(first.diagonal(), second.diagonal()) + (0 if affinity is None else affinity)
    linear = (affinity / (2 if symmetric else 1)).astype(np.float32)
    first, second = _without_loops(first), _without_loops(second)
    # How much the gain of one vertex varies between partners that are picked at random.
    noise = max(float(first.std() * second.std()) * size**0.5, 1e-6)
    if size > _BEAM_SUFFICES or not starts:
        starts = [*starts, round_greedily(_soft_assignment(first, second, linear, noise, symmetric))]
    partner = max(starts, key=lambda start: assignment_score(first, second, start, affinity)).astype(np.int64)
    gain = first @ second[:, partner].T + linear
    if not symmetric:
        gain += first.T @ second[partner]
    schedule = _SYMMETRIC if symmetric else _DIRECTED
    hottest = schedule.hottest * max(noise, 1)
    temperatures = np.r_[np.linspace(hottest, hottest / 2, schedule.sweeps), np.zeros(_QUENCH_SWEEPS)]
    return anneal(first, second, gain, partner, temperatures, symmetric, seed % 2**32)


def beam_assignments(
    first: FloatArray, second: FloatArray, affinity: FloatArray, links: FloatArray, tries: int, width: int
) -> list[IntArray]:
    """Permutations of `second`'s vertices, each from a beam search that begins at another vertex of `first`.

    `first` may be the smaller matrix. `links` is 1 where it has an edge in either direction.
    """
    from .beam import beam_search, tight_order

    links, affinity = _without_loops(links), np.ascontiguousarray(affinity, dtype=np.float32)
    first, second = _without_loops(first), _without_loops(second)
    degrees = links.sum(axis=1)
    # Busy vertices have few possible partners; the quietest third would waste the beam.
    busiest = np.argsort(-degrees, kind="stable")[: max(1, np.count_nonzero(degrees) * 2 // 3)]
    found = []
    for start in busiest[np.unique(np.arange(tries) * len(busiest) // tries)]:
        partner = beam_search(first, second, affinity, tight_order(links, start), width)
        found.append(np.r_[partner, np.flatnonzero(np.bincount(partner, minlength=len(second)) == 0)])
    return found


def assignment_score(
    first: FloatArray, second: FloatArray, partner: IntArray, affinity: FloatArray | None = None
) -> float:
    """Σ first[i, j] · second[partner[i], partner[j]] + Σ affinity[i, partner[i]]."""
    score = float((first * second[partner][:, partner]).sum(dtype=np.float64))
    return score if affinity is None else score + float(affinity[np.arange(len(partner)), partner].sum())


def _soft_assignment(
    first: FloatArray, second: FloatArray, linear: FloatArray, noise: float, symmetric: bool
) -> FloatArray:
    """Sharpen a doubly stochastic matrix along the objective's gradient."""
    size = len(first)
    schedule = _SYMMETRIC if symmetric else _DIRECTED
    first, second = _unpadded(first), _unpadded(second)
    real = np.s_[: len(first), : len(second)]

    def gradient_at(plan: FloatArray, step: int) -> FloatArray:
        gradient = linear.copy()
        gradient[real] += first @ plan[real] @ second.T
        if not symmetric:
            gradient[real] += first.T @ plan[real] @ second
        _remove_margins(gradient, plan)
        return gradient

    even = np.full((size, size), 1 / size, dtype=np.float32)
    sharpnesses = np.geomspace(*schedule.sharpness, schedule.soft_steps) / noise
    steps = graduated_assignment(gradient_at, even, sharpnesses, _MEMORY, schedule.balancing_steps)
    return deque(steps, maxlen=1)[0][1]


def _unpadded(matrix: FloatArray) -> FloatArray:
    size = 1 + np.flatnonzero(matrix.any(axis=0) | matrix.any(axis=1)).max(initial=0)
    return matrix[:size, :size]


def _remove_margins(gradient: FloatArray, soft: FloatArray) -> None:
    """Subtract the row and column terms that balancing would undo only after many more steps."""
    row_sums, column_sums = np.einsum("ij,ij->i", soft, gradient), np.einsum("ij,ij->j", soft, gradient)
    columns = gradient.mean(axis=0)
    for _ in range(5):
        rows = row_sums - soft @ columns
        columns = column_sums - rows @ soft
    gradient -= rows[:, None]
    gradient -= columns


def _without_loops(matrix: FloatArray) -> FloatArray:
    copy = np.array(matrix, dtype=np.float32, order="C")
    np.fill_diagonal(copy, 0)
    return copy
