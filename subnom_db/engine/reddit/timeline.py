"""A Reddit graph's periods. Each is read when first needed, and what is learned is kept."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from ..limits import REDDIT_PERIODS_SEARCHED
from .cohort import PERIODS_RECALLED, Cohort, Turnout
from .flow import Flow
from .presence import PeriodListing, Presence
from .profile import PeriodProfiles
from .transition import Transition

_KEPT = 8


class Timeline(Presence):
    def __init__(
        self,
        periods: Sequence[str],
        listing: Callable[[str], PeriodListing],
        profiles: Callable[[str], PeriodProfiles],
    ) -> None:
        super().__init__(periods, listing)
        self.profiles = cache(profiles)
        self.transition = lru_cache(_KEPT)(self._transition)
        self.flow = lru_cache(2 * _KEPT)(self._flow)
        self._cohort, self._turnout = lru_cache(_KEPT)(self._gather), lru_cache(3 * _KEPT)(self._follow)

    def _up_to(self, last: str) -> list[str]:
        """Latest first."""
        return self.periods[self.periods.index(last) :: -1]

    def _transition(
        self, earlier: str, later: PeriodProfiles, delta: str, *, use_names: bool = False
    ) -> Transition:
        history = (self.profiles(each) for each in self._up_to(earlier)[1:] if self.comparable(each, earlier))
        return Transition(self.profiles(earlier), later, history, delta, use_names=use_names)

    def _flow(self, earlier: str, later: str) -> Flow:
        steps = pairwise(self._up_to(earlier)[: REDDIT_PERIODS_SEARCHED + 1])
        history = [self._turnout(start, end) for end, start in steps if self.comparable(start, end)]
        skips = self._up_to(later)[1] != earlier
        return Flow(self._turnout(earlier, later), self._turnout(earlier, earlier), history, skips=skips)

    def _gather(self, period: str) -> Cohort:
        return Cohort([self.profiles(each) for each in self._up_to(period)[:PERIODS_RECALLED]])

    def _follow(self, earlier: str, later: str) -> Turnout:
        return Turnout(self._cohort(earlier), self.profiles(later))
