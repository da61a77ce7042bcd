"""Graph matching of two graphs of any sizes: Method 2 of Al-Qadhi, Priebe, Helm and Lyzinski (2022).

The smaller graph is padded with isolated vertices. The paper's formula is a similarity, and the disagreement
here is 1 less that. The solver is the one in `assign`, and not Frank-Wolfe.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.errors import LimitError
from ..limits import MAX_BEAM_VERTICES
from .assign import beam_assignments, best_assignment

MAX_MATCHING_VERTICES = 2_000
# What a pair loses in the beam search for each unit by which its degrees and cycles differ. An edge earns 1.
_PROFILE_PENALTY = 0.3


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


def match_graphs(first: Sparse, second: Sparse, *, seed: int = 0, forbidden: IntArray | None = None) -> Match:
    """Minimise ‖A − PBPᵀ‖². Pass the matrices in canonical order for a result that ignores numbering.

    `forbidden` is (k, 2) vertices of the two that are to be no partners.
    """
    size = max(first.shape[0], second.shape[0])
    check_matchable(size)
    left, right = _padded(first, size), _padded(second, size)
    if forbidden is not None:
        penalty = np.zeros((size, size))
        penalty[tuple(forbidden.T)] = size
        partner = _solve(left, right, seed, penalty)
    elif np.array_equal(left, right):
        partner = np.arange(size)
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


def _solve(first: FloatArray, second: FloatArray, seed: int, penalty: FloatArray | None = None) -> IntArray:
    first, second = _unit_scale(first), _unit_scale(second)
    starts = _beam_starts(first, second, penalty) if 1 < len(first) <= MAX_BEAM_VERTICES else []
    return best_assignment(
        first, second, affinity=None if penalty is None else -penalty, starts=starts, seed=seed
    )


def _beam_starts(first: FloatArray, second: FloatArray, penalty: FloatArray | None) -> list[IntArray]:
    """Beam searches in both directions, since an edge that one graph lacks misleads only one of them."""
    size = len(first)
    ours, theirs = (((matrix != 0) | (matrix.T != 0)) * (1 - np.eye(size)) for matrix in (first, second))
    # Vertices that differ in degree or short cycles will leave edges unmatched later in the search.
    gaps = np.abs(_profile(first, ours)[:, None] - _profile(second, theirs)).sum(axis=2)
    affinity = np.outer(first.diagonal(), second.diagonal()) - _PROFILE_PENALTY * gaps
    if penalty is not None:
        affinity -= penalty
    degrees = np.sort(ours.sum(axis=1)), np.sort(theirs.sum(axis=1))
    # Sparse graphs give the other steps little to hold on to, so a possible copy gets a longer search.
    could_be_copy = np.abs(degrees[0] - degrees[1]).sum() <= 0.2 * degrees[0].sum() <= 1.2 * size
    tries, width = int(np.clip(size - 12, 1, 10 if could_be_copy else 2)), min(8 * size, 8_000 // size)
    backward = beam_assignments(second, first, affinity.T, theirs, tries, width)
    return [*beam_assignments(first, second, affinity, ours, tries, width), *map(np.argsort, backward)]


def _profile(matrix: FloatArray, links: FloatArray) -> FloatArray:
    """For each vertex: half its strength in and out, and its triangles and 4-cycles on a log scale."""
    paths = links @ links * (1 - np.eye(len(links)))
    cycles = np.log1p([(paths * links).sum(axis=1) / 2, (paths * (paths - 1)).sum(axis=1) / 2])
    return np.column_stack([matrix.sum(axis=0) / 2, matrix.sum(axis=1) / 2, *cycles])


def _padded(adjacency: Sparse, size: int) -> FloatArray:
    dense = np.zeros((size, size))
    dense[: adjacency.shape[0], : adjacency.shape[0]] = adjacency.toarray()
    return dense


def _unit_scale(matrix: FloatArray) -> FloatArray:
    """Scaling a matrix leaves the best permutation as it is, and keeps float32 in range."""
    matrix = matrix / (np.abs(matrix).max() or 1.0)
    scaled: FloatArray = matrix * (np.count_nonzero(matrix) / ((matrix**2).sum() or 1.0)) ** 0.5
    return scaled


def pair_disagreement(seed: int, pair: tuple[Sparse, Sparse]) -> float:
    """With the seed first and the graphs as one item, for `parallel_map`."""
    return match_graphs(*pair, seed=seed).disagreement
