"""A Reddit graph's periods. Each is read when first needed, and what is learned is kept."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import TypeAlias

from ..limits import REDDIT_LEARNING_BLOCKS, REDDIT_LEARNING_PERIODS, REDDIT_PERIODS_SEARCHED
from .cohort import PERIODS_RECALLED, Cohort, Turnout
from .flow import Flow
from .presence import PeriodListing, Presence
from .profile import PeriodProfiles
from .transition import Transition

Listings: TypeAlias = Mapping[str, PeriodListing]
Profiles: TypeAlias = Mapping[str, PeriodProfiles]

_KEPT = 8
"""About how many steps' models are kept in memory."""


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

    def extract(self, steps: Collection[tuple[str, str]]) -> tuple[Listings, Profiles]:
        """All that following these steps reads, as plain data for `Timeline.of` in another process."""
        wanted = {end for _, end in steps}
        for start in {start for start, _ in steps}:
            wanted.update(self._up_to(start)[: PERIODS_RECALLED + REDDIT_PERIODS_SEARCHED])
            known, later = 0, start
            for earlier in self._history(start)[:REDDIT_LEARNING_PERIODS]:
                if known < REDDIT_LEARNING_BLOCKS:
                    wanted.add(earlier)
                    known += len(self.listing(earlier).sizes.keys() & self.listing(later).sizes.keys())
                later = earlier
        listings = {period: self.listing(period) for period in self.periods}
        return listings, {period: self.profiles(period) for period in wanted}

    @classmethod
    def of(cls, listings: Listings, profiles: Profiles) -> "Timeline":
        return cls(list(listings), listings.__getitem__, profiles.__getitem__)

    def _history(self, period: str) -> list[str]:
        """The earlier periods that a model can learn from, latest first."""
        return [each for each in self._up_to(period)[1:] if self.comparable(each, period)]

    def _up_to(self, last: str) -> list[str]:
        """Latest first."""
        return self.periods[self.periods.index(last) :: -1]

    def _transition(
        self, earlier: str, later: PeriodProfiles, delta: str, *, use_names: bool = False
    ) -> Transition:
        history = map(self.profiles, self._history(earlier))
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
