"""How good one ranked list is, and how good a shuffled one would be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from .settings import EvaluationSettings

SHARE = "vertex share"


@dataclass(frozen=True, eq=False)
class TrialOutcome:
    measures: dict[str, float]
    first: FloatArray
    """The chance that the first right candidate is at each rank. It sums to 0 if none is right."""

    @classmethod
    def mean(cls, outcomes: Sequence["TrialOutcome"]) -> "TrialOutcome":
        first = np.zeros(max(len(outcome.first) for outcome in outcomes))
        for outcome in outcomes:
            first[: len(outcome.first)] += outcome.first / len(outcomes)
        names = outcomes[0].measures
        return cls({name: float(np.mean([o.measures[name] for o in outcomes])) for name in names}, first)


def jaccard_distances(block: IntArray, others: Sequence[IntArray]) -> FloatArray:
    sizes = np.array([len(other) for other in others], dtype=np.int64)
    owner = np.repeat(np.arange(len(others)), sizes)
    shared = np.bincount(owner, np.isin(np.concatenate([block[:0], *others]), block), len(others))
    distances: FloatArray = 1 - shared / np.maximum(sizes + len(block) - shared, 1)
    return distances


class BlockScorer:
    """Scores orders of one list of candidates against the true blocks."""

    def __init__(
        self,
        candidates: Sequence[IntArray],
        truths: Sequence[IntArray],
        settings: EvaluationSettings,
    ) -> None:
        self.candidates, self.settings, self.n_truths = candidates, settings, len(truths)
        self.wanted = np.unique(np.concatenate(truths))
        distances = np.array([jaccard_distances(truth, candidates) for truth in truths])
        self.near: BoolArray = (distances <= settings.threshold).any(axis=0)
        # One candidate stands for each true block, so that near-duplicates earn nothing.
        self.right = np.zeros(len(candidates), dtype=bool)
        for row in distances if len(candidates) else ():
            if row.min() <= settings.threshold or (settings.closest and row.min() < 1):
                self.right[row.argmin()] = True

    def score(self, order: IntArray) -> TrialOutcome:
        right = self.right[order]
        first = (right & (right.cumsum() == 1)).astype(np.float64)
        precision = average_precision(right, self.n_truths)
        return self._outcome(first, self.near[order].astype(np.float64), precision, self._share(order))

    def chance(self) -> TrialOutcome:
        """The exact mean of `score` over all orders: of the candidates or, for the share, of vertices."""
        count, right = len(self.right), int(self.right.sum())
        left = np.arange(count, 0, -1)
        stop = np.minimum(right / left, 1)
        first = stop * np.cumprod(np.r_[1, 1 - stop])[:-1]
        near = np.full(count, self.near.sum() / max(count, 1))
        listed = np.unique(np.concatenate([self.wanted[:0], *self.candidates]))
        share = _chance_share(np.isin(listed, self.wanted), len(self.wanted), self.settings)
        return self._outcome(first, near, chance_precision(count, right, self.n_truths), share)

    def _outcome(self, first: FloatArray, near: FloatArray, precision: float, share: float) -> TrialOutcome:
        top = self.settings.top
        measures = {f"top {k}": first[:k].sum() for k in top}
        measures["reciprocal rank"] = first @ (1 / np.arange(1, len(first) + 1))
        measures["average precision"] = precision
        measures |= {f"loss at {k}": 1 - near[:k].mean() if len(near) else 1 for k in top}
        measures[SHARE] = share
        return TrialOutcome({name: float(value) for name, value in measures.items()}, first)

    def _share(self, order: IntArray) -> float:
        """Vertices are listed block by block. A block that the cut falls in counts in proportion."""
        room, found = self.settings.top_vertices or len(self.wanted), 0.0
        seen = self.wanted[:0]
        for position in order:
            new = np.setdiff1d(self.candidates[position], seen)
            found += np.isin(new, self.wanted).sum() * min(1, room / max(len(new), 1))
            room, seen = room - len(new), np.r_[seen, new]
            if room <= 0:
                break
        return found / len(self.wanted)


class VertexScorer:
    """Scores orders of one list of vertices."""

    def __init__(self, vertices: IntArray, truths: Sequence[IntArray], settings: EvaluationSettings) -> None:
        self.wanted, self.settings = np.unique(np.concatenate(truths)), settings
        self.right = np.isin(vertices, self.wanted)

    def score(self, order: IntArray) -> TrialOutcome:
        right, count = self.right[order], len(self.wanted)
        share = right[: self.settings.top_vertices or count].sum() / count
        return self._outcome(average_precision(right, count), share)

    def chance(self) -> TrialOutcome:
        precision = chance_precision(len(self.right), int(self.right.sum()), len(self.wanted))
        return self._outcome(precision, _chance_share(self.right, len(self.wanted), self.settings))

    @staticmethod
    def _outcome(precision: float, share: float) -> TrialOutcome:
        return TrialOutcome({"average precision": precision, SHARE: float(share)}, np.zeros(0))


def average_precision(right: BoolArray, wanted: int) -> float:
    """Of the `wanted` answers, any that is missing from the list counts as zero."""
    ranks = np.flatnonzero(right) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / wanted)


def chance_precision(count: int, right: int, wanted: int) -> float:
    """The mean `average_precision` over all orders of `count` answers, of which `right` are right."""
    ranks = np.arange(1, count + 1)
    right_above = (ranks - 1) * (right - 1) / max(count - 1, 1)
    return float(((1 + right_above) / ranks).sum() * right / max(count, 1) / wanted)


def _chance_share(right: BoolArray, wanted: int, settings: EvaluationSettings) -> float:
    return float(right.sum() / wanted * min(1, (settings.top_vertices or wanted) / max(len(right), 1)))
