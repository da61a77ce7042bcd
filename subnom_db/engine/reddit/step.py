"""Two periods, and what can be worked out about them with no learning."""

from functools import cached_property

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from .comembership import neighbour_weights
from .members import SharedMembers
from .profile import PeriodProfiles

# A small block's statistics are noisy, so its past counts for more. A large one's past is merely older.
_PAST_WEIGHT, _SMALL = 4.0, 2_000
_PERIODS_RECALLED = 10


class Step:
    def __init__(self, earlier: PeriodProfiles, later: PeriodProfiles) -> None:
        self.earlier, self.later, self.everyone = earlier, later, np.arange(len(later))
        self.before: Step | None = None
        """The step that ends where this one starts."""

    @cached_property
    def namesakes(self) -> IntArray:
        return self.earlier.namesakes_in(self.later)

    @cached_property
    def members(self) -> SharedMembers:
        return SharedMembers(self.earlier, self.later)

    @cached_property
    def neighbours(self) -> tuple[Sparse, Sparse]:
        return neighbour_weights(self.members.earlier_votes), neighbour_weights(self.members.later_votes)

    def usual_statistics(self, rows: IntArray, periods: int = _PERIODS_RECALLED) -> FloatArray:
        """The statistics of these earlier blocks, steadied by the same subreddits' periods before."""
        statistics = self.earlier.statistics[rows].astype(np.float64)
        if self.before is None or not periods:
            return statistics
        known = np.flatnonzero(self._forerunners[rows] >= 0)
        past_rows, sizes = self._forerunners[rows[known]], self.earlier.sizes[rows[known]]
        now, past = statistics[known], self.before.usual_statistics(past_rows, periods - 1)
        weight = (
            _PAST_WEIGHT
            / (1 + (sizes / _SMALL) ** 2)
            * np.minimum(self.before.earlier.sizes[past_rows] / sizes, 1)
        )
        blend = now + (past - now) * (weight / (1 + weight))[:, None, None]
        statistics[known] = np.where(np.isnan(past), now, np.where(np.isnan(now), past, blend))
        return statistics

    @cached_property
    def _forerunners(self) -> IntArray:
        return (
            self.earlier.namesakes_in(self.before.earlier) if self.before else np.full(len(self.earlier), -1)
        )
