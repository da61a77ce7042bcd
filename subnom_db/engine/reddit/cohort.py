"""Each subreddit's recent members, and where they write in a later period.

An account counts as one person, divided among its subreddits by how much it wrote in each. So a bot that
writes everywhere, or a visitor from next door, is hardly one of a subreddit's people.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from .profile import PeriodProfiles

PERIODS_RECALLED = 6
"""A subreddit's people are the accounts of so many periods."""
PERIOD_DECAY = 0.8
"""What a period counts, relative to the one after it."""
FEW_SUBREDDITS = 40
"""The priors on shared members hold among so many subreddits. Among more, chance brings more pairs up."""
_BOT_SUBREDDITS = 50
"""An account in more subreddits than this is a bot, and would link every subreddit with every other."""


class Cohort:
    def __init__(self, periods: Sequence[PeriodProfiles]) -> None:
        """The members of the subreddits of `periods[0]`. The others are the periods before, latest first."""
        self.period = periods[0]
        self.accounts, columns = np.unique(
            np.concatenate([period.accounts for period in periods]), return_inverse=True
        )
        rows = np.concatenate([each.namesakes_in(self.period)[each.block_of_account] for each in periods])
        weights = np.concatenate(
            [PERIOD_DECAY**age * np.sqrt(each.activity) for age, each in enumerate(periods)]
        )
        weights /= np.bincount(columns, weights)[columns]
        kept = rows >= 0
        votes = sparse.csr_array(
            (weights[kept], (rows[kept], columns[kept])), shape=(len(self.period), len(self.accounts))
        )
        self.votes: Sparse = _without_bots(votes)
        """(subreddits, accounts)."""

    def find(self, accounts: IntArray) -> tuple[BoolArray, IntArray]:
        """Which of `accounts` the cohort has, and their columns."""
        columns = np.searchsorted(self.accounts, accounts)
        known = columns < len(self.accounts)
        known[known] = self.accounts[columns[known]] == accounts[known]
        return known, columns[known]


class Turnout:
    """Where a cohort wrote in a later period. Rows are earlier subreddits, and columns later ones."""

    def __init__(self, cohort: Cohort, later: PeriodProfiles) -> None:
        self.earlier, self.later, self._votes = cohort.period, later, cohort.votes
        self.namesakes = self.earlier.namesakes_in(later)
        known, columns = cohort.find(later.accounts)
        places = later.block_of_account[known], columns
        # The last row stays empty, and stands for a subreddit that has no namesake.
        shape = (len(later) + 1, len(cohort.accounts))
        present = _without_bots(sparse.csr_array((np.ones(known.sum()), places), shape=shape))
        self._by_account = present[:-1].T.tocsr()
        self._staying = self._votes.multiply(present[self.namesakes]).tocsr()
        self.known: FloatArray = present.sum(axis=1)[:-1]
        """How many members of each later subreddit the cohort has, in any subreddit."""
        self.people: FloatArray = self._votes.sum(axis=1)
        self.stayed: FloatArray = self._staying.sum(axis=1)
        self.members_now: IntArray = np.append(later.member_counts, 0)[self.namesakes]

    @cached_property
    def outsider_share(self) -> FloatArray:
        """For each earlier subreddit, the share of its members now who are other subreddits' people."""
        outsiders = np.append(self.known, 0)[self.namesakes] - self.stayed
        return np.asarray(np.maximum(outsiders, 0) / np.maximum(self.members_now, 1))

    def arrived(self, rows: IntArray) -> Sparse:
        """(rows, later subreddits): how many of each one's people wrote there."""
        return self._votes[rows] @ self._by_account

    def in_both(self, rows: IntArray) -> Sparse:
        """Those of `arrived` who also still wrote in their own subreddit."""
        return self._staying[rows] @ self._by_account


def _without_bots(memberships: Sparse) -> Sparse:
    spread = np.bincount(memberships.indices, minlength=memberships.shape[1])
    memberships.data[spread[memberships.indices] > _BOT_SUBREDDITS] = 0
    memberships.eliminate_zeros()
    return memberships
