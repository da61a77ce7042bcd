"""Follow a subreddit through the periods, and look for its successor when it vanishes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from statistics import median

import numpy as np

from ...model.arrays import IntArray
from ...model.errors import InputError, NotFoundError
from ...model.lineage import Lead, Rename, Sighting, Track
from ...model.progress import progress
from ...model.reddit import subreddit_name
from ...parallel import parallel_map
from .calibration import CONVINCING, SMALLEST_SUCCESSOR, probabilities
from .profile import Census
from .transition import Transition
from .wording import evidence_in_words

# A subreddit has vanished once it is below this share of its usual size: stragglers outlast a move.
_VANISHED = 0.05
# Below this share, its last period was cut short, and the one before shows its habits better.
_CUT_SHORT = 0.5
_GROWTH = 2.0
_PERIODS_SEARCHED = 3
# Smaller blocks come and go by chance.
_SMALLEST_SWEPT = 20
_SWEPT_AT_ONCE = 500
_TRANSITIONS_KEPT = 8


class Timeline:
    """A graph's periods. Each is read when first needed, and what is learned is kept for later questions."""

    def __init__(
        self,
        periods: Sequence[str],
        sizes: Callable[[str], Mapping[str, int]],
        census: Callable[[str], Census],
        decisions: Sequence[Rename] = (),
        delta: str = "default",
    ) -> None:
        """`sizes` gives each subreddit's threads and comments in a period. `decisions` are oldest first."""
        self.periods, self.sizes, self.census = sorted(periods), cache(sizes), cache(census)
        self._standing = {(each.subreddit, each.successor): each for each in decisions}
        self._delta = delta
        self.transition = lru_cache(_TRANSITIONS_KEPT)(self._transition)
        self._pace, self._arrivals = cache(self._measure_pace), cache(self._find_arrivals)

    def knows(self, text: str) -> bool:
        return subreddit_name(text).casefold() in self._by_folded_name

    def find(self, text: str) -> str:
        """The subreddit that `text` names, in any case."""
        wanted = subreddit_name(text)
        if any(wanted in self.sizes(period) for period in reversed(self.periods)):
            return wanted
        if not self.knows(wanted):
            raise NotFoundError.among("subreddit", wanted, self._by_folded_name.values())
        return self._by_folded_name[wanted.casefold()]

    def track(self, text: str, top: int = 5) -> Track:
        asked = self.find(text)
        course = self._course(asked)
        name = course[-1].subreddit
        called = f"r/{name}" if name == asked else f"r/{asked}, confirmed to be r/{name},"
        alive = self._alive([each for each in course if each.subreddit == name])
        last = alive[-1]
        if last.period == self.periods[-1]:
            return Track(asked, "active", f"{called} is active in {last.period}, the latest period.", course)
        example = alive[-2] if len(alive) > 1 and last.size < _CUT_SHORT * alive[-2].size else last
        following = self.periods.index(last.period) + 1
        leads = self.leads(example, self.periods[following : following + _PERIODS_SEARCHED], top)
        summary = f"{called} is {'all but gone' if course[-1].size else 'absent'} after {last.period}. "
        if leads and leads[0].convincing:
            best = leads[0]
            chance = f"{min(best.probability, 0.99):.2f}"
            summary += f"A lead to check: r/{best.successor} in {best.period}, with probability {chance}."
            return Track(asked, "lead", summary, course, leads)
        summary += "There is no convincing successor" + (
            "." if leads else ": no subreddit is new or has suddenly grown."
        )
        return Track(asked, "no convincing successor", summary, course, leads)

    def sweep(self, earlier: str, later: str, least_probability: float = CONVINCING) -> list[Lead]:
        """The best lead for each subreddit of `earlier` that has vanished by `later`, likeliest first.

        Those with a confirmed successor are left out.
        """
        for period in (earlier, later):
            if period not in self.periods:
                raise NotFoundError.among("period", period, self.periods)
        if earlier >= later:
            raise InputError(f"A sweep goes forward in time, but {later} is not after {earlier}.")
        floor = _VANISHED * self._pace(earlier, later)
        settled = {each.subreddit for each in self._standing.values() if each.confirmed}
        gone = [
            Sighting(earlier, name, size)
            for name, size in self.sizes(earlier).items()
            if size >= _SMALLEST_SWEPT
            and name not in settled
            and self.sizes(later).get(name, 0) < floor * size
        ]
        if not gone:
            return []
        transition = self._between(earlier, later)
        censuses = [transition.later, transition.earlier, *transition.history]
        work = partial(_best_leads, censuses, list(self._standing.values()), self._delta, least_probability)
        # Like sizes together, since they share what is learned.
        gone.sort(key=lambda example: example.size)
        parts = [gone[start : start + _SWEPT_AT_ONCE] for start in range(0, len(gone), _SWEPT_AT_ONCE)]
        leads: list[Lead] = []
        with progress("Looking for successors", len(parts)) as advance:
            for found in parallel_map(work, parts):
                leads += found
                advance(1)
        return sorted(leads, key=lambda lead: -lead.probability)

    def handover(self, old: str, new: str) -> tuple[str, str]:
        """The last period of `old`, and the one from which to follow `new` in its place."""
        alive = [each.period for each in self._alive(list(self._sightings(old, self.periods)))]
        seen = [period for period in self.periods if period > alive[0] and new in self.sizes(period)]
        if old == new or not seen:
            raise InputError(
                f"r/{new} cannot succeed r/{old}: it must be another subreddit, and active after {alive[0]}."
            )
        first = next((period for period in seen if period > alive[-1]), seen[-1])
        return max(period for period in alive if period < first), first

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {name.casefold(): name for period in self.periods for name in self.sizes(period)}

    def _course(self, name: str) -> tuple[Sighting, ...]:
        course: list[Sighting] = []
        periods = self.periods
        while True:
            sightings = list(self._sightings(name, periods))
            moves = [
                each
                for each in self._standing.values()
                if each.confirmed and each.subreddit == name and each.first_period > sightings[0].period
            ]
            if not moves:
                return (*course, *sightings)
            move = min(moves, key=lambda each: each.first_period)
            course += [each for each in sightings if each.period < move.first_period]
            name, periods = move.successor, [period for period in periods if period >= move.first_period]

    def _sightings(self, name: str, periods: Sequence[str]) -> Iterator[Sighting]:
        seen = False
        for period in periods:
            size = self.sizes(period).get(name, 0)
            if seen := seen or size > 0:
                yield Sighting(period, name, size)

    def _alive(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        alive = [sightings[0]]
        for each in sightings[1:]:
            usual = min(alive[-1].size, median(earlier.size for earlier in alive[-3:]))
            if each.size and each.size >= _VANISHED * usual * self._pace(alive[-1].period, each.period):
                alive.append(each)
        return alive

    def _measure_pace(self, earlier: str, later: str) -> float:
        """Below 1 when all subreddits shrink together, as in a period of which only a day is loaded."""
        sizes = self.sizes(later)
        ratios = [sizes[name] / size for name, size in self.sizes(earlier).items() if name in sizes]
        return min(1.0, median([*ratios, 1.0]))

    def _between(self, earlier: str, later: str) -> Transition:
        return self.transition(earlier, self.census(later), self._delta)

    def _transition(self, earlier: str, later: Census, delta: str) -> Transition:
        history = (self.census(period) for period in reversed(self.periods) if period < earlier)
        return Transition(self.census(earlier), later, history, delta)

    def leads(
        self, example: Sighting, periods: Sequence[str], top: int, least_probability: float = 0.0
    ) -> tuple[Lead, ...]:
        """The likeliest successors of `example` in any of `periods`."""
        options = self._candidates(example, periods)
        if not options:
            return ()
        row = np.array([self.census(example.period).position[example.subreddit]])
        odds = np.concatenate(
            [
                np.sum(list(self._between(example.period, period).log_odds(row, columns).values()), axis=0)
                for period, columns in options.items()
            ],
            axis=1,
        )
        found_in = np.repeat(list(options), [len(columns) for columns in options.values()])
        positions = np.concatenate(list(options.values()))
        chances = probabilities(odds)[0]
        best = [
            place
            for place in np.argsort(-odds[0], kind="stable")[:top]
            if chances[place] >= least_probability
        ]
        return tuple(
            self._lead(example, str(found_in[place]), int(positions[place]), float(chances[place]))
            for place in best
        )

    def _candidates(self, example: Sighting, periods: Sequence[str]) -> dict[str, IntArray]:
        """Positions in each period's census."""
        decisions = [each for each in self._standing.values() if each.subreddit == example.subreddit]
        barred = [example.subreddit, *(each.successor for each in decisions if not each.confirmed)]
        options = {}
        for period, (positions, gains) in self._arrivals(example.period, tuple(periods)).items():
            allowed = ~np.isin(positions, [self.census(period).position.get(name, -1) for name in barred])
            if len(kept := positions[allowed & (gains >= SMALLEST_SUCCESSOR * example.size)]):
                options[period] = kept
        return options

    def _find_arrivals(self, earlier: str, periods: Sequence[str]) -> dict[str, tuple[IntArray, IntArray]]:
        """Positions and gains. A subreddit is judged once, when it is half as large as it gets."""
        risers, arrivals, taken = [self._risers(earlier, period) for period in periods], {}, set[str]()
        for period, gains in zip(periods, risers, strict=True):
            names = [
                name
                for name, gain in gains.items()
                if name not in taken and all(2 * gain >= other.get(name, 0) for other in risers)
            ]
            if names:
                taken.update(names)
                pairs = np.array(sorted((self.census(period).position[name], gains[name]) for name in names))
                arrivals[period] = pairs[:, 0], pairs[:, 1]
        return arrivals

    def _risers(self, earlier: str, later: str) -> dict[str, int]:
        """What each new or suddenly grown subreddit has gained.

        It may have started while the old one lasted.
        """
        place, pace = self.periods.index(earlier), self._pace(earlier, later)
        before = [self.sizes(period) for period in self.periods[max(place - 1, 0) : place + 1]]
        bases = {name: pace * min(sizes.get(name, 0) for sizes in before) for name in self.sizes(later)}
        return {
            name: round(size - bases[name])
            for name, size in self.sizes(later).items()
            if size >= _GROWTH * bases[name]
        }

    def _lead(self, example: Sighting, period: str, column: int, probability: float) -> Lead:
        transition = self._between(example.period, period)
        row, columns = transition.earlier.position[example.subreddit], np.array([column])
        name, size = transition.later.names[column], int(transition.later.sizes[column])
        before = self.sizes(example.period).get(name, 0)
        growth = f"It went from {before:,} to" if before else f"It was absent in {example.period} and has"
        arrival = (
            f"{growth} {size:,} threads and comments in {period}; r/{example.subreddit} had {example.size:,}."
        )
        return Lead(
            example.subreddit,
            example.period,
            name,
            period,
            probability,
            float(transition.compare(np.array([row]), columns).delta[0, 0]),
            probability >= CONVINCING,
            size,
            (arrival, *evidence_in_words(transition, row, columns)[0]),
        )


def _best_leads(
    censuses: Sequence[Census],
    decisions: Sequence[Rename],
    delta: str,
    least_probability: float,
    examples: Sequence[Sighting],
) -> list[Lead]:
    """Part of a sweep into the first of `censuses`, from values that can travel to another machine."""
    by_period = {census.period: census for census in censuses}

    def sizes(period: str) -> dict[str, int]:
        return dict(zip(by_period[period].names, by_period[period].sizes.tolist(), strict=True))

    timeline = Timeline(list(by_period), sizes, by_period.__getitem__, decisions, delta)
    return [
        lead
        for example in examples
        for lead in timeline.leads(example, [censuses[0].period], 1, least_probability)
    ]
