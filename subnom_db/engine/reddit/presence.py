"""Which subreddits are present in which periods, and when an absence means something."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import median

from ...model.errors import NotFoundError
from ...model.lineage import Sighting
from ...model.reddit import subreddit_name

VANISHED, FALLEN = 0.05, 0.25
"""Shares of a subreddit's usual size. Stragglers outlast a move, so it need not be empty to have vanished."""
SMALLEST_STEADY = 20
"""Smaller blocks come and go by chance."""

_GROWTH = 2.0
# In a period with less than this share of the usual data, so few expected records can be missing by chance.
_PARTLY_LOADED, _FEWEST_EXPECTED = 0.6, 50
# When this many subreddits, and this share of all, are missing and little replaces them, so is the data.
_MANY_MISSING, _MOST_MISSING, _LITTLE_REPLACED = 3, 0.6, 0.1


@dataclass(frozen=True)
class PeriodListing:
    """What the loads brought for one period. Sizes count threads and comments."""

    sizes: Mapping[str, int]
    left_out: Mapping[str, int] = field(default_factory=dict)
    """The blocks that were kept out of the graph for their size."""
    only: Collection[str] = ()
    """The subreddits that were asked for, in lower case, unless all were."""
    days: int = 0
    """How many days have any record, or 0 if that is not known."""

    def size(self, name: str) -> int:
        return self.sizes.get(name) or self.left_out.get(name, 0)

    def hides(self, name: str) -> bool:
        """Whether a filter kept out, or would have kept out, a block of this subreddit."""
        unasked = bool(self.only) and name.casefold() not in self.only
        return name not in self.sizes and (unasked or name in self.left_out)


class Presence:
    def __init__(self, periods: Sequence[str], listing: Callable[[str], PeriodListing]) -> None:
        self.periods, self.listing = sorted(periods), cache(listing)
        self.pace, self.arrivals = cache(self._pace), cache(self._arrivals)
        self._mostly_missing = cache(self._is_mostly_missing)

    def knows(self, text: str) -> bool:
        return subreddit_name(text).casefold() in self._by_folded_name

    def find(self, text: str) -> str:
        """The subreddit that `text` names, in any case."""
        wanted = subreddit_name(text)
        if any(wanted in self.listing(period).sizes for period in reversed(self.periods)):
            return wanted
        if not self.knows(wanted):
            raise NotFoundError.among("subreddit", wanted, self._by_folded_name.values())
        return self._by_folded_name[wanted.casefold()]

    def sightings(self, name: str, periods: Sequence[str]) -> Iterator[Sighting]:
        """From the first of `periods` that stores a block of it."""
        last: Sighting | None = None
        for period in periods:
            listing = self.listing(period)
            size, stored = listing.size(name), name in listing.sizes
            if last is not None or stored:
                complete = not listing.hides(name) and (last is None or self._covers(last, period, size))
                yield (sighting := Sighting(period, name, size, complete))
                last = sighting if size and (complete or not stored) else last

    def at_strength(self, sightings: Sequence[Sighting], share: float) -> list[Sighting]:
        """Those that are not known to be under `share` of the usual size."""
        kept = measured = list(sightings[:1])
        for each in sightings[1:]:
            usual = min(measured[-1].size, median(earlier.size for earlier in measured[-3:]))
            if each.size >= max(1, share * usual * self.pace(measured[-1].period, each.period)):
                kept, measured = [*kept, each], [*measured[-2:], each]
            elif not each.complete and (not each.size or self.stores(each)):
                kept = [*kept, each]
        return kept

    def stores(self, sighting: Sighting) -> bool:
        return sighting.subreddit in self.listing(sighting.period).sizes

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {name.casefold(): name for period in self.periods for name in self.listing(period).sizes}

    def _covers(self, last: Sighting, period: str, size: int) -> bool:
        """Whether `period` has enough data to show that the subreddit is much smaller than at `last`."""
        pace = self.pace(last.period, period)
        if size >= FALLEN * last.size:
            return True
        if size and pace < FALLEN:
            # A small part of a period, such as its submissions, need not shrink all subreddits alike.
            return False
        return not self._mostly_missing(last.period, period) and (
            pace >= _PARTLY_LOADED or pace * last.size >= _FEWEST_EXPECTED
        )

    def _pace(self, earlier: str, later: str) -> float:
        """Below 1 when all subreddits shrink together, as in a period of which only a day is loaded."""
        before, after = self.listing(earlier), self.listing(later)
        ratios = [after.sizes[name] / size for name, size in before.sizes.items() if name in after.sizes]
        days = after.days / before.days if after.days and before.days else 1.0
        # One or two subreddits may shrink by themselves.
        return min(1.0, days, median([*ratios, 1.0] if len(ratios) > 2 else [*ratios, 1.0, 1.0, 1.0]))

    def _is_mostly_missing(self, earlier: str, later: str) -> bool:
        before, after = self.listing(earlier), self.listing(later)
        steady = {name: size for name, size in before.sizes.items() if size >= SMALLEST_STEADY}
        missing = [size for name, size in steady.items() if name not in after.sizes and not after.hides(name)]
        gained = sum(
            max(size - before.size(name), 0) for name, size in after.sizes.items() if name not in steady
        )
        return len(missing) >= max(
            _MANY_MISSING, _MOST_MISSING * len(steady)
        ) and gained < _LITTLE_REPLACED * sum(missing)

    def _arrivals(self, earlier: str, periods: tuple[str, ...]) -> dict[str, dict[str, int]]:
        """What each new or suddenly grown subreddit gained, in the period when it got to half its peak."""
        risers, arrivals, taken = [self._risers(earlier, period) for period in periods], {}, set[str]()
        for period, gains in zip(periods, risers, strict=True):
            arrivals[period] = {
                name: gain
                for name, gain in gains.items()
                if name not in taken and all(2 * gain >= other.get(name, 0) for other in risers)
            }
            taken.update(arrivals[period])
        return arrivals

    def _risers(self, earlier: str, later: str) -> dict[str, int]:
        """It may have started while the old one lasted, so the period before `earlier` counts too."""
        place, pace = self.periods.index(earlier), self.pace(earlier, later)
        before = [
            self.listing(period)
            for period in self.periods[max(place - 1, 0) : place + 1]
            if period == earlier or not self._mostly_missing(earlier, period)
        ]
        gains = {}
        for name, size in self.listing(later).sizes.items():
            base = pace * min(listing.size(name) for listing in before)
            if size >= _GROWTH * base and all(each.size(name) or not each.hides(name) for each in before):
                gains[name] = round(size - base)
        return gains
