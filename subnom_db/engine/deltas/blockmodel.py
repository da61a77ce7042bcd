"""Δ between fitted block models: the same motif matches whatever the sizes of its blocks and sub-blocks."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse, groups
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ..kernels.blockfit import BlockFit, fit_block_model
from ..limits import COMPARED_VALUES_AT_ONCE
from .protocol import Comparison

# All in log-odds. No cell counts as known better than this, so that large groups do not drown small ones.
_SLACK = 0.2
# Past this standard error a cell is vague, and unlike one that is well known.
_VAGUE = 0.15
# Leaving groups unmatched costs this much each, and this share of what merging them would.
_UNMATCHED_COST = 0.03
_UNMATCHED_SHARE = 0.4


class BlockModelDelta:
    """Compares the edge probabilities between sub-blocks, and not how many vertices each has."""

    calibration = "blockmodel"

    def __init__(self, settings: DeltaSettings | None = None) -> None:
        """No setting applies: the fit is deterministic and reads only edges."""

    def describe(self, block: Subgraph, /) -> BlockFit:
        return fit_block_model(block.graph)

    def compare(self, examples: Sequence[BlockFit], candidates: Sequence[BlockFit], /) -> Comparison:
        gaps = motif_gaps(examples, candidates)
        return Comparison(gaps / (1 + gaps), used="fitted block models")


def motif_gaps(examples: Sequence[BlockFit], candidates: Sequence[BlockFit]) -> FloatArray:
    """(examples, candidates): the mean difference in log-odds of an edge, under the best match of groups.

    Where one fit has more groups, either the other could not tell some apart or it lacks them.
    """
    gaps = np.zeros((len(examples), len(candidates)))
    example_cells, candidate_cells = _cells_by_count(examples), _cells_by_count(candidates)
    for (rows, first), (columns, second) in product(example_cells, candidate_cells):
        pairs = np.arange(len(rows) * len(columns))
        at_once = COMPARED_VALUES_AT_ONCE // (4 * (first.n_groups * second.n_groups) ** 2)
        for start in range(0, len(pairs), at_once):
            row, column = np.divmod(pairs[start : start + at_once], len(columns))
            gaps[rows[row], columns[column]] = _paired_gaps(first.take(row), second.take(column))
    return gaps


class _Cells(NamedTuple):
    """Fits with the same number of groups; the arrays are (groups², fits)."""

    n_groups: int
    log_odds: FloatArray
    variance: FloatArray

    def take(self, fits: IntArray) -> "_Cells":
        return _Cells(self.n_groups, self.log_odds[:, fits], self.variance[:, fits])


def _cells_by_count(fits: Sequence[BlockFit]) -> list[tuple[IntArray, _Cells]]:
    found = []
    for positions in groups(np.array([len(fit.sizes) for fit in fits])):
        alike = [fits[position] for position in positions]
        chance = np.array([fit.connectivity.ravel() for fit in alike]).T
        trials = np.array([fit.trials.ravel() for fit in alike]).T
        variance = 1 / ((trials + 1) * chance * (1 - chance))
        found.append((positions, _Cells(len(alike[0].sizes), np.log(chance / (1 - chance)), variance)))
    return found


def _paired_gaps(first: _Cells, second: _Cells) -> FloatArray:
    coarse, fine = sorted([first, second], key=lambda cells: cells.n_groups)
    doubts = [np.sqrt(cells.variance + _VAGUE**2) for cells in (coarse, fine)]
    # The Wasserstein distance between two normal estimates, so that knowing nothing is not a match.
    distances = np.hypot(coarse.log_odds[:, None] - fine.log_odds, doubts[0][:, None] - doubts[1])
    weights = 1 / (coarse.variance[:, None] + fine.variance + _SLACK**2)
    weights, weighted = (cells.reshape(-1, cells.shape[2]) for cells in (weights, weights * distances))

    def best(matchings: Sparse) -> FloatArray:
        gaps: FloatArray = ((matchings @ weighted) / (matchings @ weights)).min(axis=0)
        return gaps

    merged = best(_matchings(coarse.n_groups, fine.n_groups, merging=True))
    if coarse.n_groups == fine.n_groups:
        return merged
    partial = best(_matchings(coarse.n_groups, fine.n_groups, merging=False))
    penalty = _UNMATCHED_COST * (fine.n_groups - coarse.n_groups) + _UNMATCHED_SHARE * merged
    return np.minimum(merged, partial + penalty)


@cache
def _matchings(coarse: int, fine: int, *, merging: bool) -> Sparse:
    """A row for each way to match groups, marking the pairs of cells that it compares."""
    from scipy import sparse

    if merging:
        left = np.array([onto for onto in product(range(coarse), repeat=fine) if len(set(onto)) == coarse])
        right = np.arange(fine)[None]
    else:
        left, right = np.arange(coarse)[None], np.array(list(permutations(range(fine), coarse)))
    cells = (left[:, :, None] * coarse + left[:, None]) * fine**2 + right[:, :, None] * fine + right[:, None]
    starts = np.arange(len(cells) + 1) * cells[0].size
    return sparse.csr_array(
        (np.ones(cells.size), cells.ravel(), starts), shape=(len(cells), (coarse * fine) ** 2)
    )
