"""Which subreddits are present in which periods, and when an absence means something.

Real dumps begin and end with thin periods: a few days, or the late comments of one crawl. A subreddit's size
is therefore read against what the other subreddits have in the same period.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import median

from ...model.errors import NotFoundError
from ...model.lineage import Sighting
from ...model.reddit import subreddit_name
from ..limits import REDDIT_PERIODS_SEARCHED

VANISHED, FALLEN = 0.05, 0.25
"""Shares of a usual size. Stragglers outlast a move, so a subreddit need not be empty to have vanished."""
SMALLEST_STEADY = 20
"""Blocks with fewer threads and comments come and go by chance."""

_SUDDEN_GROWTH = 2.0
"""A subreddit that grows by this factor more than the others may have taken people in."""
_MOST = 0.6
"""A period is partly loaded below this share of the usual data, or if this share of subreddits is missing."""
_FEWEST_EXPECTED = 50
"""In a partly loaded period, fewer expected threads and comments can be missing by chance."""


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

    @cached_property
    def total(self) -> int:
        return sum(self.sizes.values())

    @cached_property
    def steady(self) -> dict[str, int]:
        return {name: size for name, size in self.sizes.items() if size >= SMALLEST_STEADY}

    def size(self, name: str) -> int:
        return self.sizes.get(name) or self.left_out.get(name, 0)

    def hides(self, name: str) -> bool:
        """Whether a filter kept out, or would have kept out, a block of this subreddit."""
        unasked = bool(self.only) and name.casefold() not in self.only
        return name not in self.sizes and (unasked or name in self.left_out)


class Presence:
    def __init__(self, periods: Sequence[str], listing: Callable[[str], PeriodListing]) -> None:
        self.periods, self.listing = sorted(periods), cache(listing)
        self.growth, self.arrivals = cache(self._growth), cache(self._arrivals)
        self._ratios, self._mostly_missing = cache(self._steady_ratios), cache(self._is_mostly_missing)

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

    @cached_property
    def full_periods(self) -> list[str]:
        """The periods that are not thin: each has a quarter or more of the data of the few before it."""
        return [
            period
            for place, period in enumerate(self.periods)
            if all(
                self._coverage(earlier, period) >= FALLEN
                for earlier in self.periods[max(place - REDDIT_PERIODS_SEARCHED, 0) : place]
            )
        ]

    def recent_periods(self, until: str) -> list[str]:
        """The last few full periods up to `until`, with the one before them and any thin ones among them."""
        since = [each for each in self.full_periods if each <= until][-REDDIT_PERIODS_SEARCHED - 1 :][0]
        return [each for each in self.periods if since <= each <= until]

    def sightings(self, name: str, periods: Sequence[str]) -> Iterator[Sighting]:
        """From the first of `periods` that stores a block of it."""
        alive: Sighting | None = None
        for period in periods:
            listing = self.listing(period)
            size, stored = listing.size(name), name in listing.sizes
            if alive is None and not stored:
                continue
            complete = not listing.hides(name) and (alive is None or self._can_tell(alive, period, size))
            yield (sighting := Sighting(period, name, size, complete))
            if alive is None or (size >= VANISHED * alive.size and (complete or not stored)):
                alive = sighting

    def telling(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Those whose true size is known. A block that was left out for its size still has that noted."""
        return [each for each in sightings if each.complete or (each.size and not self.stores(each))]

    def at_strength(self, sightings: Sequence[Sighting], share: float) -> list[Sighting]:
        """The telling ones that have `share` or more of the usual size."""
        first, *others = self.telling(sightings)
        kept = [first]
        for each in others:
            # One busy period does not set the usual size, and neither does a thin one.
            last = kept[-1]
            usual = min(
                last.size, median(one.size for one in kept[-3:] if self.comparable(one.period, last.period))
            )
            if each.size >= max(1, share * usual * self.pace(last.period, each.period)):
                kept.append(each)
        return kept

    def stores(self, sighting: Sighting) -> bool:
        return sighting.subreddit in self.listing(sighting.period).sizes

    def comparable(self, one: str, other: str) -> bool:
        """Whether neither period is thin beside the other."""
        return min(self._coverage(one, other), self._coverage(other, one)) >= FALLEN

    def pace(self, earlier: str, later: str) -> float:
        """Below 1 when all subreddits shrink together, as in a period of which only a day is loaded."""
        return min(1.0, self._day_ratio(earlier, later), self.growth(earlier, later))

    def least_before(self, name: str, earlier: str, later: str) -> float:
        """What `name` would have in `later`, had it only grown like the others since `earlier`.

        A successor may start while the old subreddit lasts, so the period before `earlier` counts too.
        """
        return min(
            self.listing(each).size(name) * self.growth(each, later)
            for each in self._with_period_before(earlier)
        )

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {name.casefold(): name for period in self.periods for name in self.listing(period).sizes}

    def _with_period_before(self, period: str) -> list[str]:
        """This period and, unless it is too thin to show who was there, the one before."""
        place = self.periods.index(period)
        before = self.periods[max(place - 1, 0) : place]
        return [*(each for each in before if self._coverage(period, each) >= FALLEN), period]

    def _can_tell(self, alive: Sighting, period: str, size: int) -> bool:
        """Whether `period` has enough data to show that the subreddit is much smaller than when `alive`."""
        if size >= FALLEN * alive.size:
            return True
        loaded = min(self.pace(alive.period, period), self._coverage(alive.period, period, alive.size, size))
        if size and loaded < FALLEN:
            # A small part of a period, such as its submissions, need not shrink all subreddits alike.
            return False
        enough = loaded >= _MOST or loaded * alive.size >= _FEWEST_EXPECTED
        return enough and not self._mostly_missing(alive.period, period)

    def _coverage(self, earlier: str, later: str, own_before: int = 0, own_after: int = 0) -> float:
        """How much of the earlier period's data the later one has, one subreddit's own aside.

        It goes by the total or by the typical subreddit, whichever is more, since a giant may vanish.
        """
        before, after = self.listing(earlier).total - own_before, self.listing(later).total - own_after
        if before <= 0:
            return 1.0
        ratios = self._ratios(earlier, later)
        return max(after / before, ratios[len(ratios) // 2] if ratios else 0)

    def _steady_ratios(self, earlier: str, later: str) -> list[float]:
        """Ascending, and 0 for a subreddit that is missing."""
        after, steady = self.listing(later), self.listing(earlier).steady
        return sorted(
            after.size(name) / size
            for name, size in steady.items()
            if after.size(name) or not after.hides(name)
        )

    def _day_ratio(self, earlier: str, later: str) -> float:
        before, after = self.listing(earlier), self.listing(later)
        return after.days / before.days if after.days and before.days else 1.0

    def _growth(self, earlier: str, later: str) -> float:
        """The factor by which the typical subreddit of both periods grew."""
        before, after = self.listing(earlier), self.listing(later)
        ratios = [after.sizes[name] / size for name, size in before.sizes.items() if name in after.sizes]
        # One or two subreddits may grow or shrink by themselves, so the days loaded outvote them.
        return median([*ratios, *[self._day_ratio(earlier, later)] * (1 if len(ratios) > 2 else 3)])

    def _is_mostly_missing(self, earlier: str, later: str) -> bool:
        """Whether most subreddits, and three or more, are missing, and next to nothing replaces them."""
        before, after = self.listing(earlier), self.listing(later)
        steady = before.steady
        missing = [size for name, size in steady.items() if name not in after.sizes and not after.hides(name)]
        gained = sum(
            max(size - before.size(name), 0) for name, size in after.sizes.items() if name not in steady
        )
        return len(missing) >= max(3, _MOST * len(steady)) and gained < 0.1 * sum(missing)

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
        before, gains = [self.listing(period) for period in self._with_period_before(earlier)], {}
        for name, size in self.listing(later).sizes.items():
            base = self.least_before(name, earlier, later)
            if size >= _SUDDEN_GROWTH * base and all(
                each.size(name) or not each.hides(name) for each in before
            ):
                gains[name] = round(size - base)
        return gains
