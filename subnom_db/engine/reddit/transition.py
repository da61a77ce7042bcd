"""Compare the subreddits of one period with those of another, learning from the periods before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import expit

from ...model.arrays import FloatArray, IntArray, groups
from ...model.errors import NotFoundError
from ..deltas.protocol import Comparison
from .calibration import Trial, evidence_terms, fit_weights, probabilities, size_penalty, soften
from .comembership import CoMembership
from .members import SharedMembers
from .profile import PeriodProfiles
from .step import Step
from .structure import StructureModel

_EVIDENCE = {
    "default": ("structure", "co-membership", "members"),
    "structure": ("structure", "co-membership"),
    "members": ("members",),
}
REDDIT_DELTAS = tuple(_EVIDENCE)

_MOST_PERIODS = 26
_ENOUGH_PAIRS = 300
_FEWEST_PAIRS = 20
_SAMPLE = 400
_TRIAL_PAIRS = 80
# A model learns from blocks within this factor of its examples' size, since small blocks are noisier.
_SIZE_RANGE = 32
_CLASS_FACTOR = 4
_ROWS_AT_ONCE = 64
_ODDS_PER_DELTA = 8.0


@dataclass(frozen=True)
class _Lesson:
    """Earlier blocks of a step that keep their names."""

    step: Step
    rows: IntArray


class _Judge:
    """A structure model at work on one step."""

    def __init__(self, step: Step, model: StructureModel, *, use_members: bool, use_names: bool) -> None:
        self.model, self.placed = model, model.place(step.later)
        self._step, self._use_members = step, use_members
        namesakes = step.namesakes if use_names else np.full(len(step.earlier), -1)
        self._comembership = CoMembership(*step.neighbours, namesakes, self._recognise)

    def terms(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return evidence_terms(self._structure(rows, columns), self._comembership.support(rows, columns))

    def _structure(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self.model.log_odds(self._step.usual_statistics(rows), self.placed[columns])

    def _recognise(self, rows: IntArray, columns: IntArray) -> FloatArray:
        odds = self._structure(rows, columns)
        return odds + 2 * self._step.members.log_odds(rows, columns) if self._use_members else odds


class Transition:
    """Each example's result is the same whatever other examples are asked about, and whatever its successor
    is called."""

    def __init__(
        self,
        earlier: PeriodProfiles,
        later: PeriodProfiles,
        history: Iterable[PeriodProfiles] = (),
        delta: str = "default",
        *,
        use_names: bool = False,
    ) -> None:
        """`history` gives the periods before `earlier`, latest first. It is read only as far as needed.

        With `use_names`, the subreddits that members also frequent are recognised by name where they kept it.
        """
        if delta not in REDDIT_DELTAS:
            raise NotFoundError.among("Reddit Δ", delta, REDDIT_DELTAS)
        self.earlier, self.later, self.delta, self._use_names = earlier, later, delta, use_names
        self._step, self._history = Step(earlier, later), history
        self._learned: dict[int, tuple[_Judge, FloatArray]] = {}

    @property
    def members(self) -> SharedMembers:
        return self._step.members

    @property
    def history(self) -> list[PeriodProfiles]:
        """The earlier periods that it learns from."""
        return [lesson.step.earlier for lesson in self._past]

    def compare(self, examples: IntArray, candidates: IntArray) -> Comparison:
        """Positions in the earlier and in the later period's profiles."""
        odds = self.log_odds(examples, candidates)
        total = np.sum(list(odds.values()), axis=0)
        evidence = {kind: _as_delta(values) for kind, values in odds.items()}
        if "members" in odds:
            overlap = [self.members.overlap(rows, candidates) for rows in _few_at_a_time(examples)]
            evidence["members"] = 1 - np.concatenate(overlap)
        delta = evidence["members"] if self.delta == "members" else _as_delta(total)
        return Comparison(delta, evidence, probabilities(total), _USED[self.delta])

    def log_odds(self, examples: IntArray, candidates: IntArray) -> dict[str, FloatArray]:
        """For each kind of evidence, how much likelier it is if the candidate continues the example."""
        odds = {kind: np.zeros((len(examples), len(candidates))) for kind in _EVIDENCE[self.delta]}
        for group in groups(self._class[examples]):
            for places in _few_at_a_time(group):
                rows = examples[places]
                if "members" in odds:
                    odds["members"][places] = self.members.log_odds(rows, candidates)
                if "structure" in odds:
                    judge, weights = self._learn(rows[0])
                    terms = judge.terms(rows, candidates) * weights
                    penalty = size_penalty(self.earlier.sizes[rows], self.later.sizes[candidates])
                    odds["structure"][places] = soften(terms[..., :2].sum(axis=-1)) - penalty
                    odds["co-membership"][places] = terms[..., 2:].sum(axis=-1)
        return odds

    def neighbours_of(self, candidate: int) -> list[str]:
        """The later subreddits that share most members with it, closest first."""
        weights = self._step.neighbours[1][[candidate]]
        return [self.later.names[other] for other in weights.indices[np.argsort(-weights.data)]]

    def agreement(self, example: int, candidates: IntArray) -> dict[str, FloatArray]:
        """The log odds that each kind of statistic adds."""
        judge, weights = self._learn(example)
        parts = judge.model.agreement(
            self._step.usual_statistics(np.array([example]))[0], judge.placed[candidates]
        )
        return {kind: weights[0] * part for kind, part in parts.items()}

    @cached_property
    def _past(self) -> list[_Lesson]:
        lessons: list[_Lesson] = []
        step = self._step
        for earlier in islice(
            (period for period in self._history if period is not self.later), _MOST_PERIODS
        ):
            step.before = Step(earlier, step.earlier)
            step = step.before
            lessons.append(_Lesson(step, np.flatnonzero(step.namesakes >= 0)))
            if _count(lessons) >= _ENOUGH_PAIRS:
                break
        return lessons

    @cached_property
    def _learns_from_itself(self) -> bool:
        return (
            self.delta != "members" and self.earlier is not self.later and _count(self._past) < _FEWEST_PAIRS
        )

    @cached_property
    def _class(self) -> IntArray:
        """Twice each earlier block's size class, plus its fold. The blocks of one class share a model."""
        sizes = self.earlier.sizes
        classes = 2 * np.round(np.log(np.maximum(sizes, 1)) / np.log(_CLASS_FACTOR)).astype(np.int64)
        return np.asarray(classes + sizes % 2 if self._learns_from_itself else classes)

    def _learn(self, row: int) -> tuple[_Judge, FloatArray]:
        key = int(self._class[row])
        if key not in self._learned:
            size, lessons = _CLASS_FACTOR ** (key // 2), self._past
            if self._learns_from_itself:
                other_fold = self._class % 2 != key % 2
                lessons = [
                    _Lesson(self._step, np.flatnonzero((self._step.namesakes >= 0) & other_fold)),
                    *lessons,
                ]
            lessons = [_Lesson(each.step, _near(each.step.earlier, size, each.rows)) for each in lessons]
            judge = _Judge(
                self._step,
                self._model(lessons, size),
                use_members=self.delta == "default",
                use_names=self._use_names,
            )
            self._learned[key] = judge, self._calibrate(lessons, size)
        return self._learned[key]

    def _model(self, lessons: Sequence[_Lesson], size: int) -> StructureModel:
        periods_read = [self.earlier, self.later, *self.history]
        samples = [
            period.statistics[_near(period, size, np.arange(len(period)), at_least=_FEWEST_PAIRS)]
            for period in periods_read
        ]
        none = self.earlier.statistics[:0, 0]
        before = [each.step.usual_statistics(each.rows)[:, 0] for each in lessons]
        after = [each.step.later.statistics[each.step.namesakes[each.rows], 0] for each in lessons]
        return StructureModel(samples, np.concatenate([none, *before]), np.concatenate([none, *after]))

    def _calibrate(self, lessons: Sequence[_Lesson], size: int) -> FloatArray:
        held_out, rest, room = [], [], min(_TRIAL_PAIRS, max(_count(lessons) // 2, _FEWEST_PAIRS))
        for lesson in lessons:
            rows, room = lesson.rows[:room], room - len(lesson.rows[:room])
            held_out.append(_Lesson(lesson.step, rows))
            rest.append(_Lesson(lesson.step, lesson.rows[len(rows) :]))
        model, trials = self._model(rest, size), []
        for lesson in held_out:
            if len(lesson.rows):
                judge, rows = (
                    _Judge(lesson.step, model, use_members=False, use_names=self._use_names),
                    lesson.rows,
                )
                trials.append(Trial(judge.terms(rows, lesson.step.everyone), lesson.step.namesakes[rows]))
        return fit_weights(trials, size)


_USED = {
    "default": "structure and shared members, each as far as it can tell",
    "structure": "structure alone: threads, participation, reply trees, timing, flair and co-membership",
    "members": "shared members",
}


def _as_delta(log_odds: FloatArray) -> FloatArray:
    return np.asarray(expit(-log_odds / _ODDS_PER_DELTA))


def _few_at_a_time(rows: IntArray) -> list[IntArray]:
    return np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)


def _count(lessons: Iterable[_Lesson]) -> int:
    return sum(len(lesson.rows) for lesson in lessons)


def _near(period: PeriodProfiles, size: int, rows: IntArray, at_least: int = 0) -> IntArray:
    """A sample of the `rows` whose blocks have about that size, nearest first."""
    distance = np.abs(np.log(np.maximum(period.sizes[rows], 1) / size))
    count = np.clip((distance <= np.log(_SIZE_RANGE)).sum(), at_least, _SAMPLE)
    return np.asarray(rows[np.argsort(distance, kind="stable")[:count]])
