"""Match two graphs of any sizes, the smaller padded with isolated vertices."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.errors import LimitError
from .assign import beam_assignments, best_assignment

MAX_MATCHING_VERTICES = 2_000
_MAX_BEAM_VERTICES = 150
_BEAM_TRIES = 6
_DEGREE_PENALTY = 0.4


class Match(NamedTuple):
    partner: IntArray
    """For each vertex of the first graph, its vertex of the second, or -1 where the second ran out."""
    disagreement: float
    """‖A − PBPᵀ‖² over its mean across all permutations P: 0 for copies, at most 1."""


def check_matchable(size: int) -> None:
    if size > MAX_MATCHING_VERTICES:
        raise LimitError(
            f"Graph matching takes blocks of at most {MAX_MATCHING_VERTICES:,} vertices; one has {size:,}. "
            "Use the default or signature Δ, or smaller blocks."
        )


def match_graphs(first: Sparse, second: Sparse, *, seed: int = 0) -> Match:
    """Minimise ‖A − PBPᵀ‖². Pass the matrices in canonical order for a result that ignores numbering."""
    size = max(first.shape[0], second.shape[0])
    check_matchable(size)
    left, right = _padded(first, size), _padded(second, size)
    if np.array_equal(left, right):
        partner: IntArray = np.arange(size)
    elif left.tobytes() < right.tobytes():
        partner = _solve(left, right, seed)
    else:
        # Solving a pair the same way round, whichever came first, makes the Δ symmetric.
        partner = np.argsort(_solve(right, left, seed))
    real = partner[: first.shape[0]]
    return Match(np.where(real < second.shape[0], real, -1), scaled_disagreement(left, right, partner))


def scaled_disagreement(first: FloatArray, second: FloatArray, partner: IntArray) -> float:
    """‖A − PBPᵀ‖² over its mean across all permutations, for dense matrices of one size."""
    size = len(first)
    scale = max(np.abs(first).max(initial=0), np.abs(second).max(initial=0)) or 1.0
    first, second = first / scale, second / scale
    found = float(((first - second[partner][:, partner]) ** 2).sum())
    if found < 1e-24:
        return 0.0
    loops = first.trace() * second.trace() / size
    others = (first.sum() - first.trace()) * (second.sum() - second.trace()) / max(size * (size - 1), 1)
    mean = float((first**2).sum() + (second**2).sum() - 2 * (loops + others))
    return found / mean if found < mean else 1.0


def _solve(first: FloatArray, second: FloatArray, seed: int) -> IntArray:
    first, second, size = _unit_scale(first), _unit_scale(second), len(first)
    starts = []
    if 1 < size <= _MAX_BEAM_VERTICES:
        # Unlike degrees foretell the edges that will go unmatched later in the search.
        gaps = sum(np.abs(first.sum(axis)[:, None] - second.sum(axis)) for axis in (0, 1))
        affinity = np.outer(first.diagonal(), second.diagonal()) - _DEGREE_PENALTY / 2 * gaps
        links = 1.0 * ((first != 0) | (first.T != 0))
        width = min(8 * size, 8_000 // size)
        starts = beam_assignments(first, second, affinity, links, min(_BEAM_TRIES, 1 + size // 4), width)
    return best_assignment(first, second, starts=starts, seed=seed)


def _padded(adjacency: Sparse, size: int) -> FloatArray:
    dense = np.zeros((size, size))
    dense[: adjacency.shape[0], : adjacency.shape[0]] = adjacency.toarray()
    return dense


def _unit_scale(matrix: FloatArray) -> FloatArray:
    """Scaling a matrix leaves the best permutation as it is, and keeps float32 in range."""
    matrix = matrix / (np.abs(matrix).max() or 1.0)
    return matrix * (np.count_nonzero(matrix) / ((matrix**2).sum() or 1.0)) ** 0.5
