"""Evidence from co-membership: do a candidate's members frequent places like those that the example's did?

Accounts are matched within each period only, so this works when all of them are new. A subreddit's
neighbours are those that share most members with it. They are recognised in the later period by their own
evidence, each on its own: several can point to the same block, and nothing is assigned one to one.
The two sets of neighbours are then compared by their Bhattacharyya coefficient.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ...model.arrays import FloatArray, IntArray, Sparse
from ..limits import REDDIT_RIVALS, REDDIT_ROWS_AT_ONCE

_NEIGHBOURS = 8
"""The subreddits that share most members with a block, and stand for the places that they frequent."""
_ROUNDS = 3
"""A neighbour is recognised by its own neighbours in turn, so many steps out."""
_NEIGHBOUR_WEIGHT = 15.0
"""The log odds that perfectly corresponding neighbours add to recognising a subreddit."""
_CHANCE_CORRESPONDENCE = 0.4
"""How well the neighbours of unrelated subreddits correspond, as a share of the most possible."""
_TOURIST_SUBREDDITS = 12
"""An account in more subreddits than this says nothing about which of them are close."""
_HALF_TRUSTED = 25.0
"""A block's neighbours count half when so many accounts lead to them."""


@dataclass(frozen=True)
class NeighbourSupport:
    """Both are (examples, candidates), in [0, 1]."""

    found: FloatArray
    """How well the two blocks' neighbours correspond."""
    possible: FloatArray
    """What `found` would be if they corresponded perfectly: 0 when either block has no neighbours."""


def neighbour_weights(votes: Sparse) -> Sparse:
    """(blocks, blocks): the few subreddits that share most members with each. Rows sum to under 1."""
    present = sparse.csr_array((np.ones(votes.nnz), votes.indices, votes.indptr), shape=votes.shape)
    spread, sizes = np.bincount(votes.indices, minlength=votes.shape[1]), np.diff(votes.indptr)
    telling = np.flatnonzero((spread > 1) & (spread <= _TOURIST_SUBREDDITS))
    present = present[:, telling]
    shared = sparse.coo_array(present @ present.multiply(1 / (spread[telling] - 1)).T.tocsr())
    # One account in common is chance.
    real = (shared.row != shared.col) & (shared.data > 1)
    row, column, accounts = shared.row[real], shared.col[real], shared.data[real] - 1
    weight = accounts / np.sqrt(sizes[column])
    order = np.lexsort((-weight, row))
    kept = order[np.arange(len(order)) - np.searchsorted(row[order], row[order]) < _NEIGHBOURS]
    row, column, accounts, weight = row[kept], column[kept], accounts[kept], weight[kept]
    behind = np.bincount(row, accounts)[row]
    weight *= behind / (behind + _HALF_TRUSTED) / np.bincount(row, weight)[row]
    return sparse.csr_array((weight, (row, column)), shape=shared.shape)


class CoMembership:
    def __init__(
        self,
        earlier: Sparse,
        later: Sparse,
        namesakes: IntArray,
        log_odds: Callable[[IntArray, IntArray], FloatArray],
    ) -> None:
        """From each period's `neighbour_weights`, and the other evidence about any earlier and later blocks.

        `namesakes` gives the later block that each earlier one is known to be, or -1.
        """
        self._namesakes, self._unclaimed = namesakes, np.setdiff1d(np.arange(later.shape[0]), namesakes)
        self._earlier, self._later_roots, self._log_odds = earlier, later.sqrt().T.tocsr(), log_odds
        self._earlier_mass, self._later_mass = np.sqrt(earlier.sum(axis=1)), np.sqrt(later.sum(axis=1))
        count = min(REDDIT_RIVALS, len(self._unclaimed))
        self._guessed = np.zeros(earlier.shape[0], dtype=bool)
        self._guesses = np.zeros((earlier.shape[0], count), dtype=np.int64)
        self._guess_odds = np.zeros((earlier.shape[0], count))

    def support(self, rows: IntArray, columns: IntArray) -> NeighbourSupport:
        found = self._found(rows, _ROUNDS)[:, columns].toarray()
        return NeighbourSupport(found, self._earlier_mass[rows, None] * self._later_mass[columns])

    def _found(self, rows: IntArray, rounds: int) -> Sparse:
        weights = self._earlier[rows]
        neighbours = np.unique(weights.indices)
        return (weights[:, neighbours] @ self._beliefs(neighbours, rounds - 1)).sqrt() @ self._later_roots

    def _beliefs(self, rows: IntArray, rounds: int) -> Sparse:
        """(rows, later blocks): where each of these earlier blocks probably is."""
        shape, known = (len(rows), len(self._later_mass)), np.flatnonzero(self._namesakes[rows] >= 0)
        certain = sparse.csr_array((np.ones(len(known)), (known, self._namesakes[rows[known]])), shape=shape)
        unknown = np.flatnonzero(self._namesakes[rows] < 0)
        if not len(unknown) or not len(self._unclaimed):
            return certain
        rows = rows[unknown]
        self._guess(rows[~self._guessed[rows]])
        guesses, odds = self._guesses[rows], self._guess_odds[rows]
        places = np.repeat(np.arange(len(rows)), guesses.shape[1]), guesses.ravel()
        if rounds:
            found = self._found(rows, rounds)[places].reshape(odds.shape)
            odds = odds + _NEIGHBOUR_WEIGHT * (
                found - _CHANCE_CORRESPONDENCE * self._earlier_mass[rows, None] * self._later_mass[guesses]
            )
        # Doubling the log odds keeps a crowd of unlikely guesses from blurring the likeliest.
        chances = softmax(2 * odds, axis=1).ravel()
        likely = chances > 1e-3
        cells = unknown[places[0][likely]], places[1][likely]
        return certain + sparse.csr_array((chances[likely], cells), shape=shape)

    def _guess(self, rows: IntArray) -> None:
        for start in range(0, len(rows), REDDIT_ROWS_AT_ONCE):
            some = rows[start : start + REDDIT_ROWS_AT_ONCE]
            odds, count = self._log_odds(some, self._unclaimed), self._guesses.shape[1]
            best = np.argpartition(-odds, count - 1, axis=1)[:, :count]
            self._guesses[some], self._guess_odds[some] = (
                self._unclaimed[best],
                np.take_along_axis(odds, best, axis=1),
            )
            self._guessed[some] = True
