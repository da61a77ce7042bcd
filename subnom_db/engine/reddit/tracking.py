"""Follow subreddits through the periods, and say where their people went."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError, NotFoundError
from ...model.lineage import Lead, Rename, Status, Track
from ...model.progress import progress
from ...parallel import parallel_map
from ..deltas.protocol import Comparison
from ..limits import REDDIT_SUBREDDITS_A_TASK
from .calibration import CONVINCING, SMALLEST_SUCCESSOR, successor_probabilities
from .course import Course, Step
from .flow import Destination, Shares
from .presence import SMALLEST_STEADY
from .timeline import Timeline
from .transition import REDDIT_DELTAS
from .wording import evidence_in_words, summarise

# A subreddit that is as active as ever gets no leads below this probability.
_WORTH_A_LOOK = 0.3
# It is draining when, at this probability, under this share of those who would normally return do so.
_SURELY, _DRAINING = 0.9, 0.6
# The log odds against a move under new accounts that leaves more than stragglers behind.
_STILL_ALIVE = 1.0
_MOST_OF_A_MOVE = 0.6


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


class Tracker:
    def __init__(self, timeline: Timeline, decisions: Sequence[Rename] = (), delta: str = "default") -> None:
        """`decisions` are those that stand. No probability depends on them."""
        if delta not in REDDIT_DELTAS:
            raise NotFoundError.among("Δ for tracking called", delta, REDDIT_DELTAS)
        self.timeline, self._delta = timeline, delta
        self._decisions = {(each.subreddit, each.successor): each for each in decisions}
        self._followed = [each for each in decisions if each.followed]

    def course(self, text: str) -> Course:
        return Course(self.timeline, self.timeline.find(text), self._followed, self.timeline.periods[-1])

    def track(self, text: str, top: int = 5) -> Track:
        ((course, options),) = self.options([self.course(text)])
        return self.report(course, options, top)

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
        courses = [
            Course(self.timeline, name, (), later)
            for name, size in self.timeline.listing(earlier).sizes.items()
            if size >= SMALLEST_STEADY and name not in renamed
        ]
        leads = [
            lead
            for course, options in self.options(courses, since=earlier)
            if options and options[0].probability >= least_probability
            for lead in self.report(course, options, 1).leads
            if lead.probability >= least_probability and not lead.confirmed
        ]
        return sorted(leads, key=lambda lead: -lead.probability)

    def options(
        self, courses: Sequence[Course], since: str = ""
    ) -> Iterator[tuple[Course, list[CandidateMove]]]:
        """Each course's destinations after the period `since`, likeliest first, whatever was decided."""
        with progress("Following members", len(courses)) as advance:
            by_members = self._by_members(courses, since) if self._delta != "structure" else {}
            for course in courses:
                options = by_members.get(course, {})
                if course.fallen and self._delta != "members":
                    explained = max((each.probability for each in options.values()), default=0.0)
                    for found in self._by_structure(course) if explained < CONVINCING else ():
                        options[found.successor] = _either(options.get(found.successor), found, explained)
                kept = [
                    each
                    for each in options.values()
                    if each.step[1] > since and (course.vanished or each.probability >= _WORTH_A_LOOK)
                ]
                yield course, sorted(kept, key=lambda each: (-each.probability, -_moved(each)))
                advance(1)

    def compare(self, course: Course, option: CandidateMove) -> Comparison:
        """The Δ of the two blocks, and its parts."""
        earlier, later = map(self.timeline.profiles, option.step)
        return self.timeline.transition(earlier.period, later, self._delta, use_names=True).compare(
            np.array([earlier.position[course.name]]), np.array([later.position[option.successor]])
        )

    def _by_members(self, courses: Sequence[Course], since: str) -> dict[Course, dict[str, CandidateMove]]:
        by_step: dict[Step, list[Course]] = defaultdict(list)
        found: dict[Course, list[CandidateMove]] = defaultdict(list)
        for course in courses:
            for step in course.steps:
                by_step[step] += [course] if step[1] > since else []
        for step, some in sorted(item for item in by_step.items() if item[1]):
            flow = self.timeline.flow(*step)
            rows = np.array([flow.earlier.position[course.name] for course in some])
            parts = parallel_map(
                flow.destinations, np.array_split(rows, 1 + len(rows) // REDDIT_SUBREDDITS_A_TASK)
            )
            for course, destinations in zip(some, (each for part in parts for each in part), strict=True):
                found[course] += [
                    CandidateMove(flow.later.names[each.column], step, each.probability, each)
                    for each in destinations
                ]
        return {course: _best_steps(course, options) for course, options in found.items()}

    def _by_structure(self, course: Course) -> list[CandidateMove]:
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

    def _decided(self, course: Course, option: CandidateMove) -> bool | None:
        decision = self._decisions.get((course.name, option.successor))
        return decision.confirmed if decision else None

    def report(self, course: Course, options: Sequence[CandidateMove], top: int) -> Track:
        """With the `top` leads that nobody has rejected, and every convincing or confirmed one."""
        options = [each for each in options if self._decided(course, each) is not False]
        sure = [each for each in options if each.convincing or self._decided(course, each)]
        shown = [each for place, each in enumerate(options) if place < top or each in sure]
        leads = tuple(self._lead(course, each, sure) for each in shown)
        step = sure[0].step if sure else next(iter(course.steps), None)
        shares = self._shares(course, step, sure) if step and all(each.flow for each in sure) else None
        track = Track(course.asked, self._status(course, sure), "", course.sightings, leads)
        if shares and course.sightings[-1].complete:
            moved = sum(lead.share or 0 for lead, each in zip(leads, shown, strict=True) if each in sure)
            stayed = min(shares.stayed, max(1 - moved, 0))
            track = replace(track, stayed=stayed, stopped=max(1 - stayed - moved, 0))
        return replace(track, summary=summarise(track, course))

    def _status(self, course: Course, sure: Sequence[CandidateMove]) -> Status:
        if sure or course.vanished:
            return "lead" if sure else "no convincing successor"
        latest = course.sightings[-1]
        steps = [
            step for step in course.steps if step[1] == latest.period and self.timeline.pace(*step) > 0.5
        ]
        flows = [self.timeline.flow(*step) for step in steps] if latest.complete else []
        fewer = any(
            flow.chance_below(flow.earlier.position[course.name], _DRAINING) >= _SURELY for flow in flows
        )
        return "draining" if fewer or (flows and course.fell_lately) else "active"

    def _shares(self, course: Course, step: Step, sure: Sequence[CandidateMove]) -> Shares | None:
        flow = self.timeline.flow(*step)
        row = flow.earlier.position[course.name]
        return Shares(flow, row, [each.flow for each in sure if each.flow]) if flow.can_tell(row) else None

    def _lead(self, course: Course, option: CandidateMove, sure: Sequence[CandidateMove]) -> Lead:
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


def _moved(option: CandidateMove) -> float:
    return option.flow.moved if option.flow else 0.0


def _best_steps(course: Course, options: Sequence[CandidateMove]) -> dict[str, CandidateMove]:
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
