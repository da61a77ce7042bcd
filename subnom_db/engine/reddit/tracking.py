"""Follow subreddits through the periods, and say where their people went.

People move with their accounts, which `flow` weighs, or under new ones. Then only a new subreddit's likeness
to the old one can show the move, which `transition` weighs. A lead's probability is the sum of the two.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import TypeAlias, TypeVar

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError, NotFoundError
from ...model.lineage import Change, Lead, Rename, Status, Track
from ...model.progress import progress
from ...parallel import parallel_map, worker_count
from ..deltas.protocol import Comparison
from ..limits import REDDIT_SUBREDDITS_A_TASK
from .calibration import CONVINCING, SMALLEST_SUCCESSOR, successor_probabilities
from .course import Step, SubredditCourse
from .flow import Destination, Shares
from .timeline import Listings, Profiles, Timeline
from .transition import REDDIT_DELTAS
from .wording import alerts, evidence_in_words, summarise

LEAST_PROBABILITY = 0.01
"""A less likely destination is no lead."""
WORTH_A_LOOK = 0.3
"""The same for a destination of a time when the subreddit had not yet vanished."""
_DRAINING = 0.6
"""A subreddit is draining when, nine times in ten, under this share of its usual returners came back."""
_STILL_ALIVE = 1.0
"""The log odds against a move under new accounts that leaves more than stragglers behind."""
_MOST_OF_A_MOVE = 0.6
"""A move is dated by the first step that shows this share of the most movers that any step shows."""


@dataclass(frozen=True)
class CandidateMove:
    """A possible destination, at the step that shows it best."""

    successor: str
    step: Step
    probability: float
    flow: Destination | None
    """None if its accounts do not show the move."""

    @property
    def convincing(self) -> bool:
        return self.probability >= CONVINCING


StoreLeads: TypeAlias = Callable[
    [Sequence[tuple[SubredditCourse, list[CandidateMove]]]], Mapping[SubredditCourse, str]
]
"""Stores each course's leads as a query, and returns the ids of those."""


Found = TypeVar("Found")
_Describer: TypeAlias = Callable[["Tracker", SubredditCourse, list[CandidateMove]], list[Found]]


class Tracker:
    def __init__(self, timeline: Timeline, decisions: Sequence[Rename] = (), delta: str = "default") -> None:
        """`decisions` are those that stand. No probability depends on them."""
        if delta not in REDDIT_DELTAS:
            raise NotFoundError.among("Δ for tracking called", delta, REDDIT_DELTAS)
        self.timeline, self._delta = timeline, delta
        self._decisions = {(each.subreddit, each.successor): each for each in decisions}
        self._followed = [each for each in decisions if each.followed]

    def course(self, text: str) -> SubredditCourse:
        return SubredditCourse(
            self.timeline, self.timeline.find(text), self._followed, self.timeline.periods[-1]
        )

    def track(self, text: str, top: int = 5) -> Track:
        (found,) = self.tracks([text], top)
        return found

    def tracks(
        self, names: Sequence[str], top: int, store: StoreLeads | None = None, above: Collection[str] = ()
    ) -> list[Track]:
        """With the tracks of their confirmed destinations, but for those `above`, which led here."""
        found = list(self.options([self.course(name) for name in names]))
        queries, tracks = store([each for each in found if each[1]]) if store else {}, []
        for course, options in found:
            passed = {*above, course.name}
            onward = [name for name in self._confirmed(course) if name not in passed]
            followed = self.tracks(onward, top, store, passed) if onward else []
            track, query = self.report(course, options, top, followed), queries.get(course)
            leads = tuple(replace(lead, query=query) for lead in track.leads)
            tracks.append(replace(track, query=query, leads=leads))
        return tracks

    def changes(self, until: str, *, moves: bool = True) -> list[Change]:
        """What vanished, fell and moved in the last few full periods up to `until`, and in thin ones between.

        Latest first, and then the moves and the largest. Without `moves`, only sizes are read.
        """
        timeline = self.timeline
        since, *_ = periods = timeline.recent_periods(until)
        listings = map(timeline.listing, periods[:-1])
        names = sorted({name for listing in listings for name in listing.steady})
        courses = [SubredditCourse(timeline, name, (), until) for name in names]
        if moves:
            changes = self._each(Tracker._change, courses, since, until)
        else:
            changes = [each for course in courses for each in self._change(course, [])]
        by_size = sorted(changes, key=lambda each: (not each.successors, -each.size_before, each.subreddit))
        return sorted(
            (each for each in by_size if each.period > since), key=attrgetter("period"), reverse=True
        )

    def sweep(self, earlier: str, later: str, least_probability: float = CONVINCING) -> list[Lead]:
        """The leads that `track` gave when `later` was the last period, for moves since `earlier`.

        Likeliest first. Those that someone has decided on are left out.
        """
        for period in (earlier, later):
            if period not in self.timeline.periods:
                raise NotFoundError.among("period", period, self.timeline.periods)
        if earlier >= later:
            raise InputError(f"A sweep goes forward in time, but {later} is not after {earlier}.")
        renamed = {each.subreddit for each in self._followed}
        names = [name for name in self.timeline.listing(earlier).steady if name not in renamed]
        courses = [SubredditCourse(self.timeline, name, (), later) for name in names]
        leads = self._each(partial(Tracker._sweep_leads, least=least_probability), courses, earlier, later)
        return sorted(leads, key=lambda lead: (-lead.probability, lead.subreddit))

    def _sweep_leads(
        self, course: SubredditCourse, options: Sequence[CandidateMove], least: float
    ) -> list[Lead]:
        if not options or options[0].probability < least:
            return []
        leads = self.report(course, options, 1).leads
        return [lead for lead in leads if lead.probability >= least and not lead.confirmed]

    def _each(
        self, describe: _Describer[Found], courses: Sequence[SubredditCourse], since: str, until: str
    ) -> list[Found]:
        """What `describe` makes of each course's moves after `since`. Many are divided among processes."""
        courses = [course for course in courses if any(end > since for _, end in course.steps)]
        parts = min(worker_count(), len(courses) // REDDIT_SUBREDDITS_A_TASK)
        if parts < 2:
            return [each for found in self.options(courses, since) for each in describe(self, *found)]
        # Subreddits of like size share a model, so each process learns only its own.
        names = [course.name for course in sorted(courses, key=lambda course: course.example.size)]
        data = self.timeline.extract({step for course in courses for step in course.steps if step[1] > since})
        work = partial(
            _follow_part, describe, data, list(self._decisions.values()), self._delta, since, until
        )
        tasks = [
            names[len(names) * part // parts : len(names) * (part + 1) // parts] for part in range(parts)
        ]
        with progress("Following members"):
            return [each for found in parallel_map(work, tasks, processes=True) for each in found]

    def options(
        self, courses: Sequence[SubredditCourse], since: str = ""
    ) -> Iterator[tuple[SubredditCourse, list[CandidateMove]]]:
        """Each course's destinations after the period `since`, likeliest first, whatever was decided."""
        with progress("Following members", len(courses)) as advance:
            by_members = self._by_members(courses, since) if self._delta != "structure" else {}
            for course in courses:
                options = by_members.get(course, {})
                if course.fallen and course.after_fall[-1] > since and self._delta != "members":
                    explained = max((each.probability for each in options.values()), default=0.0)
                    for found in self._by_structure(course) if explained < CONVINCING else ():
                        options[found.successor] = _either(options.get(found.successor), found, explained)
                kept = [
                    each
                    for each in options.values()
                    if each.step[1] > since
                    and (each.probability >= _least_probability(course, each) or self._decided(course, each))
                ]
                yield course, sorted(kept, key=lambda each: (-each.probability, -_moved(each)))
                advance(1)

    def compare(self, course: SubredditCourse, option: CandidateMove) -> Comparison:
        """The Δ of the two blocks, and its parts."""
        earlier, later = map(self.timeline.profiles, option.step)
        return self.timeline.transition(earlier.period, later, self._delta, use_names=True).compare(
            np.array([earlier.position[course.name]]), np.array([later.position[option.successor]])
        )

    def _by_members(
        self, courses: Sequence[SubredditCourse], since: str
    ) -> dict[SubredditCourse, dict[str, CandidateMove]]:
        by_step: dict[Step, list[SubredditCourse]] = defaultdict(list)
        found: dict[SubredditCourse, list[CandidateMove]] = defaultdict(list)
        for course in courses:
            for step in course.steps:
                by_step[step] += [course] if step[1] > since else []
        for step, some in sorted(item for item in by_step.items() if item[1]):
            flow = self.timeline.flow(*step)
            rows = np.array([flow.earlier.position[course.name] for course in some])
            parts = map(flow.destinations, np.array_split(rows, 1 + len(rows) // REDDIT_SUBREDDITS_A_TASK))
            for course, destinations in zip(some, (each for part in parts for each in part), strict=True):
                found[course] += [
                    CandidateMove(flow.later.names[each.column], step, each.probability, each)
                    for each in destinations
                ]
        return {course: _best_steps(course, options) for course, options in found.items()}

    def _by_structure(self, course: SubredditCourse) -> list[CandidateMove]:
        """New and suddenly grown subreddits that behave as this one did, whatever their accounts are."""
        timeline, example, names, odds = self.timeline, course.example, [], []
        row = timeline.profiles(example.period).position[course.name]
        for period, gains in timeline.arrivals(example.period, course.after_fall).items():
            later, least = timeline.profiles(period), SMALLEST_SUCCESSOR * example.size
            if kept := [name for name, gain in gains.items() if gain >= least and name != course.name]:
                columns = np.array([later.position[name] for name in kept])
                odds.append(self._structure_odds((example.period, period), row, columns))
                names += [(name, period) for name in kept]
        if not names:
            return []
        sizes = np.array([timeline.listing(period).sizes[name] for name, period in names])
        chances = successor_probabilities(
            np.concatenate(odds) - _STILL_ALIVE * (not course.vanished), sizes / example.size
        )
        return [
            CandidateMove(name, (example.period, period), chance, None)
            for (name, period), chance in zip(names, chances.tolist(), strict=True)
        ]

    def _structure_odds(self, step: Step, row: int, columns: IntArray) -> FloatArray:
        transition = self.timeline.transition(
            step[0], self.timeline.profiles(step[1]), self._delta, use_names=True
        )
        odds = transition.log_odds(np.array([row]), columns)
        structure, neighbours = odds["structure"][0], odds["co-membership"][0]
        against = (
            0 if self._delta == "structure" else self.timeline.flow(*step).fresh_account_odds(row, columns)
        )
        # A sibling has the same neighbours too, so they count for less where old accounts point to one.
        return np.asarray(structure + against + np.minimum(neighbours, neighbours * np.exp(against / 2)))

    def _decided(self, course: SubredditCourse, option: CandidateMove) -> bool | None:
        decision = self._decisions.get((course.name, option.successor))
        return decision.confirmed if decision else None

    def _confirmed(self, course: SubredditCourse) -> list[str]:
        """The confirmed destinations of its people under its present name."""
        return [new for (old, new), each in self._decisions.items() if old == course.name and each.confirmed]

    def _sure(self, course: SubredditCourse, options: Sequence[CandidateMove]) -> list[CandidateMove]:
        """The confirmed ones, and the convincing ones that nobody has rejected."""
        decided = [self._decided(course, each) for each in options]
        return [
            each
            for each, confirmed in zip(options, decided, strict=True)
            if confirmed or (confirmed is None and each.convincing)
        ]

    def _change(self, course: SubredditCourse, options: Sequence[CandidateMove]) -> list[Change]:
        """None or one."""
        if sure := self._sure(course, options):
            first, listing = sure[0], self.timeline.listing
            before, after = (listing(period).size(course.name) for period in first.step)
            move = Change(
                first.step[1],
                course.name,
                "moved",
                before,
                after,
                successors=tuple(each.successor for each in sure),
                kind=course.kind_of_move(first.successor, first.step, several=len(sure) > 1),
                probability=first.probability,
                confirmed=all(self._decided(course, each) for each in sure),
            )
            return [move]
        if not course.fallen:
            return []
        before_it = course.last_alive if course.vanished else course.last_strong
        now = next(each for each in course.since_fall if each.period > before_it.period)
        return [
            Change(
                now.period, course.name, "vanished" if course.vanished else "fell", before_it.size, now.size
            )
        ]

    def report(
        self,
        course: SubredditCourse,
        options: Sequence[CandidateMove],
        top: int,
        followed: Sequence[Track] = (),
    ) -> Track:
        """With the `top` leads that nobody has rejected, and every convincing or confirmed one."""
        options = [each for each in options if self._decided(course, each) is not False]
        sure = self._sure(course, options)
        shown = [each for place, each in enumerate(options) if place < top or each in sure]
        leads = tuple(self._lead(course, each, sure) for each in shown)
        step = sure[0].step if sure else next(iter(course.steps), None)
        shares = self._shares(course, step, sure) if step and all(each.flow for each in sure) else None
        draining = None if course.vanished else self._draining_in(course)
        status: Status = (
            "no convincing successor" if course.vanished else "draining" if draining else "active"
        )
        if any(lead.convincing and not lead.confirmed for lead in leads):
            status = "lead"
        elif status != "active" and self._confirmed(course):
            status = "moved" if course.fallen else status
        destinations = tuple(replace(each, came_from=course.name) for each in followed)
        track = Track(course.asked, status, "", course.sightings, leads, followed=destinations)
        if shares and step and step[1] <= course.judged.period and course.judged.complete:
            moved = sum(lead.share or 0 for lead, each in zip(leads, shown, strict=True) if each in sure)
            stayed = min(shares.stayed, max(1 - moved, 0))
            track = replace(track, stayed=stayed, stopped=max(1 - stayed - moved, 0))
        return replace(
            track, summary=summarise(track, course, draining), alerts=alerts(track, course, draining)
        )

    def _draining_in(self, course: SubredditCourse) -> str | None:
        """The last period with half the usual data or more, if far fewer people than usual came back then."""
        steps = [
            step
            for step in course.steps
            if step[1] <= course.judged.period and self.timeline.pace(*step) > 0.5
        ]
        if not steps or not course.judged.complete:
            return None
        latest = max(end for _, end in steps)
        flows = (self.timeline.flow(*step) for step in steps if step[1] == latest)
        fewer = any(flow.chance_below(flow.earlier.position[course.name], _DRAINING) >= 0.9 for flow in flows)
        return latest if fewer or course.fell_lately else None

    def _shares(self, course: SubredditCourse, step: Step, sure: Sequence[CandidateMove]) -> Shares | None:
        flow = self.timeline.flow(*step)
        row = flow.earlier.position[course.name]
        return Shares(flow, row, [each.flow for each in sure if each.flow]) if flow.can_tell(row) else None

    def _lead(self, course: SubredditCourse, option: CandidateMove, sure: Sequence[CandidateMove]) -> Lead:
        earlier, later = option.step
        flow = self.timeline.flow(earlier, later)
        row, column = flow.earlier.position[course.name], flow.later.position[option.successor]
        together = sure if option in sure else [*sure, option]
        shares = self._shares(course, option.step, together)
        low, share, high = shares.of(option.flow) if shares and option.flow else (None, None, None)
        observed, expected = flow.counts(row, column)
        transition = self.timeline.transition(earlier, flow.later, self._delta, use_names=True)
        lead = Lead(
            course.name,
            earlier,
            option.successor,
            later,
            option.probability,
            float(self.compare(course, option).delta[0, 0]),
            option.convincing,
            int(flow.later.sizes[column]),
            (),
            course.kind_of_move(option.successor, option.step, several=option in sure and len(sure) > 1),
            share=share,
            share_low=low,
            share_high=high,
            observed=round(observed),
            expected=round(expected, 1),
            confirmed=bool(self._decided(course, option)),
        )
        return replace(lead, evidence=evidence_in_words(lead, self.timeline, transition))


def _follow_part(
    describe: _Describer[Found],
    data: tuple[Listings, Profiles],
    decisions: Sequence[Rename],
    delta: str,
    since: str,
    until: str,
    names: Sequence[str],
) -> list[Found]:
    tracker = Tracker(Timeline.of(*data), decisions, delta)
    courses = [SubredditCourse(tracker.timeline, name, (), until) for name in names]
    return [each for found in tracker.options(courses, since) for each in describe(tracker, *found)]


def _least_probability(course: SubredditCourse, option: CandidateMove) -> float:
    after_it_vanished = course.vanished and option.step[1] > course.last_strong.period
    return LEAST_PROBABILITY if after_it_vanished else WORTH_A_LOOK


def _moved(option: CandidateMove) -> float:
    return option.flow.moved if option.flow else 0.0


def _best_steps(course: SubredditCourse, options: Sequence[CandidateMove]) -> dict[str, CandidateMove]:
    """For each destination, the first step that shows most of the move, or else the likeliest."""
    most = {each.successor: _moved(each) for each in sorted(options, key=_moved) if each.convincing}

    def merit(option: CandidateMove) -> tuple[float, bool, bool]:
        shows_most = _moved(option) >= _MOST_OF_A_MOVE * most.get(option.successor, 0)
        return min(option.probability, CONVINCING), shows_most, option.step[0] == course.steps[0][0]

    latest_first = sorted(options, key=lambda each: each.step[1], reverse=True)
    return {each.successor: each for each in sorted(latest_first, key=merit)}


def _either(by_members: CandidateMove | None, by_structure: CandidateMove, explained: float) -> CandidateMove:
    """People moved with their accounts or, if those show no move at all, perhaps with new ones."""
    kept, fresh = by_members.probability if by_members else 0.0, by_structure.probability * (1 - explained)
    return replace(by_members if by_members and kept >= fresh else by_structure, probability=kept + fresh)
