"""The quadratic assignment solver: beam search or annealed Sinkhorn steps, then annealed swaps."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray, IntArray
from .sinkhorn import sinkhorn

_SOFT_STEPS = 22
_SHARPNESS = (3.0, 7.0)
_MEMORY = 0.45
_BALANCING_STEPS = 8
_HOTTEST, _HOTTEST_DIRECTED = 0.28, 0.47
_SWEEPS = 130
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
    hottest = (_HOTTEST if symmetric else _HOTTEST_DIRECTED) * max(noise, 1)
    temperatures = np.r_[np.linspace(hottest, hottest / 2, _SWEEPS), np.zeros(_QUENCH_SWEEPS)]
    anneal(first, second, gain, partner, temperatures, symmetric, seed % 2**32)
    return partner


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
    soft = np.full((size, size), 1 / size, dtype=np.float32)
    logits = np.zeros_like(soft)
    if not symmetric:
        # The gradient has two terms, and each step costs twice as much.
        noise *= 2.4
    for sharpness in np.geomspace(*_SHARPNESS, _SOFT_STEPS if symmetric else _SOFT_STEPS * 2 // 3):
        gradient = first @ soft @ second.T
        gradient += linear
        if not symmetric:
            gradient += first.T @ soft @ second
        _remove_margins(gradient, soft)
        gradient *= np.float32(sharpness / noise)
        logits *= np.float32(_MEMORY)
        logits += gradient
        soft = sinkhorn(logits, _BALANCING_STEPS)
    return logits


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
