"""The Reddit Δs: compare the subreddits of one period with those of another, as record linkage.

As in Fellegi and Sunter (1969), each kind of evidence gives a log-likelihood ratio for "the same community",
and the ratios add. The models are learned at each query, from the subreddits that kept their names in the
periods before. Some of those are held out, to calibrate the probabilities.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import expit

from ...model.arrays import FloatArray, IntArray, Sparse, groups
from ...model.errors import NotFoundError
from ..deltas.protocol import Comparison
from ..limits import REDDIT_LEARNING_BLOCKS, REDDIT_LEARNING_PERIODS, REDDIT_ROWS_AT_ONCE, REDDIT_TRIAL_PAIRS
from .calibration import HeldOutScores, evidence_terms, fit_weights, probabilities, size_penalty, soften
from .comembership import CoMembership, neighbour_weights
from .members import SharedMembers
from .profile import PeriodProfiles
from .structure import StructureModel

_EVIDENCE = {
    "default": ("structure", "co-membership", "members"),
    "structure": ("structure", "co-membership"),
    "members": ("members",),
}
_USED = {
    "default": "structure and shared members, each as far as it can tell",
    "structure": "structure alone: threads, participation, reply trees, timing, flair and co-membership",
    "members": "shared members",
}
REDDIT_DELTAS = tuple(_EVIDENCE)

_FEWEST_BLOCKS = 20
"""A model looks at this many blocks of a period, even if they are not of its size."""
_SIZE_CLASS_FACTOR = 4
"""Blocks within this factor in size share a model, since small blocks are noisier."""
_SIZE_RANGE = 32
"""A model learns from blocks within this factor of its size."""
_PAST_WEIGHT = 4.0
"""Of a small block's earlier periods against its present, which steadies its noisy statistics."""
_STEADY_SIZE = 2_000
"""The threads and comments at which that weight is halved. A large block's past is merely older."""
_LOG_ODDS_PER_DELTA = 8.0
"""Δ is the logistic function of the log odds over this, so that it does not round to 0 or 1."""


class PeriodPair:
    """Two periods, and what can be worked out about them with no learning."""

    def __init__(self, earlier: PeriodProfiles, later: PeriodProfiles) -> None:
        self.earlier, self.later = earlier, later
        self.before: PeriodPair | None = None
        """The pair that ends where this one starts."""

    @cached_property
    def namesakes(self) -> IntArray:
        return self.earlier.namesakes_in(self.later)

    @cached_property
    def members(self) -> SharedMembers:
        return SharedMembers(self.earlier, self.later)

    @cached_property
    def neighbours(self) -> tuple[Sparse, Sparse]:
        return neighbour_weights(self.members.earlier_votes), neighbour_weights(self.members.later_votes)

    def usual_statistics(self, rows: IntArray) -> FloatArray:
        """The statistics of these earlier blocks, exponentially smoothed over the periods before."""
        statistics = self.earlier.statistics[rows].astype(np.float64)
        if self.before is None or not len(rows):
            return statistics
        known = np.flatnonzero(self._forerunners[rows] >= 0)
        past_rows, sizes = self._forerunners[rows[known]], self.earlier.sizes[rows[known]]
        now, past = statistics[known], self.before.usual_statistics(past_rows)
        weight = _PAST_WEIGHT / (1 + (sizes / _STEADY_SIZE) ** 2)
        weight *= np.minimum(self.before.earlier.sizes[past_rows] / sizes, 1)
        blend = now + (past - now) * (weight / (1 + weight))[:, None, None]
        statistics[known] = np.where(np.isnan(past), now, np.where(np.isnan(now), past, blend))
        return statistics

    @cached_property
    def _forerunners(self) -> IntArray:
        assert self.before is not None
        return self.earlier.namesakes_in(self.before.earlier)


@dataclass(frozen=True)
class _KnownSuccessors:
    """Earlier blocks of a pair of periods that keep their names, and so can be learned from."""

    periods: PeriodPair
    rows: IntArray


class _Scorer:
    """Gives the terms of structure and co-membership for any blocks of a pair of periods."""

    def __init__(
        self, periods: PeriodPair, model: StructureModel, *, use_members: bool, use_names: bool
    ) -> None:
        self.model, self.whitened = model, model.whitened(periods.later)
        self._periods, self._use_members = periods, use_members
        namesakes = periods.namesakes if use_names else np.full(len(periods.earlier), -1)
        self._comembership = CoMembership(*periods.neighbours, namesakes, self._recognise)

    def terms(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return evidence_terms(self._structure(rows, columns), self._comembership.support(rows, columns))

    def _structure(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self.model.log_odds(self._periods.usual_statistics(rows), self.whitened[columns])

    def _recognise(self, rows: IntArray, columns: IntArray) -> FloatArray:
        odds = self._structure(rows, columns)
        return odds + 2 * self._periods.members.log_odds(rows, columns) if self._use_members else odds


class Transition:
    """An example's result depends neither on the other examples nor on what its successor is called."""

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
        self._periods, self._history = PeriodPair(earlier, later), history
        self._learned: dict[int, tuple[_Scorer, FloatArray]] = {}

    def compare(self, examples: IntArray, candidates: IntArray) -> Comparison:
        """Positions in the earlier and in the later period's profiles."""
        odds = self.log_odds(examples, candidates)
        total = np.sum(list(odds.values()), axis=0)
        evidence = {kind: _as_delta(values) for kind, values in odds.items()}
        if "members" in odds:
            overlap = [self._periods.members.overlap(rows, candidates) for rows in _few_at_a_time(examples)]
            evidence["members"] = 1 - np.concatenate(overlap)
        delta = evidence["members"] if self.delta == "members" else _as_delta(total)
        return Comparison(delta, evidence, probabilities(total), _USED[self.delta])

    def log_odds(self, examples: IntArray, candidates: IntArray) -> dict[str, FloatArray]:
        """For each kind of evidence, how much likelier it is if the candidate continues the example."""
        odds = {kind: np.zeros((len(examples), len(candidates))) for kind in _EVIDENCE[self.delta]}
        for group in groups(self._model_number[examples]):
            for places in _few_at_a_time(group):
                rows = examples[places]
                if "members" in odds:
                    odds["members"][places] = self._periods.members.log_odds(rows, candidates)
                if "structure" in odds:
                    scorer, weights = self._learn(rows[0])
                    terms = scorer.terms(rows, candidates) * weights
                    penalty = size_penalty(self.earlier.sizes[rows], self.later.sizes[candidates])
                    odds["structure"][places] = soften(terms[..., :2].sum(axis=-1)) - penalty
                    odds["co-membership"][places] = terms[..., 2:].sum(axis=-1)
        return odds

    def neighbours_of(self, example: int, candidate: int) -> list[list[str]]:
        """For each, the subreddits of its period that share most members with it, closest first."""
        earlier, later = self._periods.neighbours
        return [
            [period.names[other] for other in weights.indices[np.argsort(-weights.data)]]
            for period, weights in ((self.earlier, earlier[[example]]), (self.later, later[[candidate]]))
        ]

    def agreement(self, example: int, candidates: IntArray) -> dict[str, FloatArray]:
        """The log odds that each kind of statistic adds."""
        scorer, weights = self._learn(example)
        statistics = self._periods.usual_statistics(np.array([example]))[0]
        parts = scorer.model.agreement(statistics, scorer.whitened[candidates])
        return {kind: weights[0] * part for kind, part in parts.items()}

    def held_out_scores(self, size: int, fold: int = 0) -> list[HeldOutScores]:
        """Some known successors of about `size`, scored by a model that learned only from the others."""
        known = self._known_near(size, fold)
        room = min(REDDIT_TRIAL_PAIRS, max(_count(known) // 2, _FEWEST_BLOCKS))
        held_out, rest = [], []
        for each in known:
            taken = min(room, len(each.rows))
            held_out += [_KnownSuccessors(each.periods, each.rows[:taken])] if taken else []
            rest.append(_KnownSuccessors(each.periods, each.rows[taken:]))
            room -= taken
        model, scores = self._model(rest, size) if held_out else None, []
        for each in held_out:
            assert model is not None
            scorer = _Scorer(each.periods, model, use_members=False, use_names=self._use_names)
            terms = scorer.terms(each.rows, np.arange(len(each.periods.later)))
            scores.append(HeldOutScores(terms, each.periods.namesakes[each.rows], size))
        return scores

    @cached_property
    def _known(self) -> list[_KnownSuccessors]:
        """Latest first."""
        known: list[_KnownSuccessors] = []
        periods, history = self._periods, (each for each in self._history if each is not self.later)
        for earlier in islice(history, REDDIT_LEARNING_PERIODS):
            periods.before = PeriodPair(earlier, periods.earlier)
            periods = periods.before
            known.append(_KnownSuccessors(periods, np.flatnonzero(periods.namesakes >= 0)))
            if _count(known) >= REDDIT_LEARNING_BLOCKS:
                break
        return known

    @cached_property
    def _learns_from_itself(self) -> bool:
        """With little history, the two periods' own namesakes are learned from, in two folds."""
        return self.earlier is not self.later and _count(self._known) < _FEWEST_BLOCKS

    def _known_near(self, size: int, fold: int) -> list[_KnownSuccessors]:
        """Those that a model for blocks of this size and fold may learn from."""
        known = self._known
        if self._learns_from_itself:
            others = (self._periods.namesakes >= 0) & (self.earlier.sizes % 2 != fold)
            known = [_KnownSuccessors(self._periods, np.flatnonzero(others)), *known]
        return [
            _KnownSuccessors(each.periods, _near(each.periods.earlier, size, each.rows)) for each in known
        ]

    @cached_property
    def _model_number(self) -> IntArray:
        """For each earlier block, twice its size class plus its fold. Equal numbers share a model."""
        sizes = self.earlier.sizes
        classes = np.round(np.log(np.maximum(sizes, 1)) / np.log(_SIZE_CLASS_FACTOR)).astype(np.int64)
        return np.asarray(2 * classes + sizes % 2 * (self.delta != "members" and self._learns_from_itself))

    def _learn(self, row: int) -> tuple[_Scorer, FloatArray]:
        """The scorer for this block, and the weights of its terms."""
        number = int(self._model_number[row])
        if number not in self._learned:
            size, fold = _SIZE_CLASS_FACTOR ** (number // 2), number % 2
            model, use_members = self._model(self._known_near(size, fold), size), self.delta == "default"
            scorer = _Scorer(self._periods, model, use_members=use_members, use_names=self._use_names)
            self._learned[number] = scorer, fit_weights(self.held_out_scores(size, fold), size)
        return self._learned[number]

    def _model(self, known: Sequence[_KnownSuccessors], size: int) -> StructureModel:
        samples = [
            period.statistics[_near(period, size, np.arange(len(period)), at_least=_FEWEST_BLOCKS)]
            for period in (self.earlier, self.later, *(each.periods.earlier for each in self._known))
        ]
        none = self.earlier.statistics[:0, 0]
        before = [each.periods.usual_statistics(each.rows)[:, 0] for each in known]
        after = [each.periods.later.statistics[each.periods.namesakes[each.rows], 0] for each in known]
        return StructureModel(samples, np.concatenate([none, *before]), np.concatenate([none, *after]))


def _as_delta(log_odds: FloatArray) -> FloatArray:
    return np.asarray(expit(-log_odds / _LOG_ODDS_PER_DELTA))


def _few_at_a_time(rows: IntArray) -> list[IntArray]:
    return np.array_split(rows, 1 + len(rows) // REDDIT_ROWS_AT_ONCE)


def _count(known: Iterable[_KnownSuccessors]) -> int:
    return sum(len(each.rows) for each in known)


def _near(period: PeriodProfiles, size: int, rows: IntArray, at_least: int = 0) -> IntArray:
    """A sample of the `rows` whose blocks have about that size, nearest first."""
    distance = np.abs(np.log(np.maximum(period.sizes[rows], 1) / size))
    count = np.clip((distance <= np.log(_SIZE_RANGE)).sum(), at_least, REDDIT_LEARNING_BLOCKS)
    return np.asarray(rows[np.argsort(distance, kind="stable")[:count]])
