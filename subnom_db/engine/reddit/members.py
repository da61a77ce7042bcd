"""Evidence from shared members, as a beta-binomial likelihood ratio.

Each account has one vote in a period, split over its subreddits by its activity in them, so a bot that
writes everywhere says next to nothing. Only accounts seen in both periods count: when accounts are replaced
the evidence gets weaker, but does not change direction.
"""

import numpy as np
from scipy import sparse
from scipy.special import betaln

from ...model.arrays import FloatArray, IntArray, Sparse
from .cohort import FEW_SUBREDDITS
from .profile import PeriodProfiles

# Beta distributions of the overlap between two blocks, each as its first shape parameter and its mean.
_SUCCESSOR_OVERLAP = (4.0, 0.6)
_SIBLING_OVERLAP = (1.5, 0.1)
_STRANGER_OVERLAP = (0.3, 0.006)
_SIBLING_SHARE = 0.05
"""The prior share of the other subreddits that are siblings."""
_STRONGEST_DENIAL = -8.0
"""The log odds against a candidate that has none of the example's members."""
_FULLY_KNOWN = 0.4
"""The share of a candidate's accounts that must have been seen before for that to hold in full."""


class SharedMembers:
    def __init__(self, earlier: PeriodProfiles, later: PeriodProfiles) -> None:
        accounts = [profile.members for period in (earlier, later) for profile in period.profiles]
        distinct, columns = np.unique(np.concatenate(accounts), return_inverse=True)
        split = sum(map(len, accounts[: len(earlier)]))
        self.earlier_votes = _votes(earlier, columns[:split], len(distinct))
        self.later_votes = _votes(later, columns[split:], len(distinct))
        self._later_by_account = self.later_votes.T.tocsr()
        self._stayed = self.earlier_votes @ (self.later_votes.sum(axis=0) > 0)
        self._known = self.later_votes @ (self.earlier_votes.sum(axis=0) > 0)
        self.known_share: FloatArray = self._known / np.maximum(self.later_votes.sum(axis=1), 1e-9)
        """How much of each later block is made of accounts that the earlier period has."""

    def overlap(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """(rows, columns), in [0, 1), and drawn toward 0 where few accounts bear on it."""
        return np.asarray(
            self._shared(rows, columns).toarray()
            / (_scale(self._stayed[rows, None], self._known[columns]) + 1)
        )

    def log_odds(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """A beta-binomial likelihood ratio, with a floor for the chance that everyone has a new account."""
        floor = _STRONGEST_DENIAL * np.minimum(self.known_share[columns] / _FULLY_KNOWN, 1)
        trials = np.minimum(self._stayed[rows, None], self._known[columns])
        # Most pairs share nobody, and their odds are read off a table.
        table = np.r_[0, np.geomspace(0.01, 1e4, 60)]
        odds = np.interp(trials, table, self._log_ratio(0 * table, table))
        shared = self._shared(rows, columns).tocoo()
        rate = shared.data / _scale(self._stayed[rows[shared.row]], self._known[columns[shared.col]])
        some = trials[shared.row, shared.col]
        odds[shared.row, shared.col] = self._log_ratio(np.minimum(rate, 1) * some, some)
        return np.asarray(np.logaddexp(odds + np.log1p(-np.exp(floor) / 2), floor - np.log(2)))

    def _shared(self, rows: IntArray, columns: IntArray) -> Sparse:
        return (self.earlier_votes[rows] @ self._later_by_account)[:, columns]

    def _log_ratio(self, hits: FloatArray, trials: FloatArray) -> FloatArray:
        def likelihood(shape: float, mean: float) -> FloatArray:
            other = shape * (1 / mean - 1)
            return np.asarray(betaln(shape + hits, other + trials - hits) - betaln(shape, other))

        rarity = min(1.0, FEW_SUBREDDITS / len(self._stayed))
        siblings = rarity * _SIBLING_SHARE
        unrelated = np.logaddexp(
            np.log(siblings) + likelihood(*_SIBLING_OVERLAP),
            np.log1p(-siblings) + likelihood(rarity * _STRANGER_OVERLAP[0], rarity * _STRANGER_OVERLAP[1]),
        )
        return np.asarray(likelihood(*_SUCCESSOR_OVERLAP) - unrelated)


def _scale(stayed: FloatArray, known: FloatArray) -> FloatArray:
    """Mostly the candidate's size, as a successor can be small; partly the example's, to discount giants."""
    return np.asarray(np.maximum(stayed, known) ** 0.25 * known**0.75)


def _votes(period: PeriodProfiles, columns: IntArray, account_count: int) -> Sparse:
    weights = np.sqrt(np.concatenate([profile.activity for profile in period.profiles]).astype(np.float64))
    weights /= np.bincount(columns, weights)[columns]
    starts = np.cumsum([0, *(len(profile.members) for profile in period.profiles)])
    return sparse.csr_array((weights, columns, starts), shape=(len(period), account_count))
