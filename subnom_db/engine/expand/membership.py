"""From scores to the chance that each vertex belongs, and to a range for the size of the group.

A few members show where a group lies, but not how densely it fills that place. So a vertex is likely only if
a plain boundary lies ahead of it and the hidden members rank no lower. The chance is a logistic model of
such terms, and is then checked against decoys. The ends of the range are quantile regressions (Koenker and
Bassett, 1978) of the logarithm of the size.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, ndtri

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..calibration.checks import chance_of_signal, decoy_sets
from ..calibration.probability import Numbers, Terms, weighed
from ..kernels.logistic import fit_logistic, logistic
from ..limits import DECOY_GROUPS
from .boundary import CONDUCTANCE_FLOOR, Boundaries, boundaries, knots_of
from .scoring import KINDS, GroupEvidence, kind_shares, mixed_weights

# How far a review's answers are expected to move the slope and the level of the log odds.
_ANSWERS_PRIOR_SD = np.array([0.3, 1.0])
# In log odds. Decoys' scores are blurred by this much, or a trifle would count where most score the same.
_TRIFLE = 0.5


@dataclass(frozen=True)
class GroupRanking:
    """The vertices that nobody has answered for, and how the answered ones fare when they are hidden."""

    order: IntArray
    scores: FloatArray
    """Of `order`, so descending."""
    conductance: FloatArray
    """For each place in `order`, the share of their ties that leave the members and the vertices up to it."""
    hidden: FloatArray
    """Each answered vertex's score in the fold that is blind to it."""
    is_member: BoolArray
    is_example: BoolArray
    """True for the members that were given, which are taken as a fair sample of the group."""
    support: float
    """From 0 to 1, how much closer the members are than decoys. NaN for a lone member."""
    shares: dict[str, float]
    weights: dict[str, float]

    @classmethod
    def of(
        cls, evidence: GroupEvidence, is_example: BoolArray, numbers: Numbers, seed: int
    ) -> "GroupRanking":
        folds, rng = evidence.folds, np.random.default_rng(seed)
        shares = kind_shares(evidence, numbers)
        weights = mixed_weights(shares, numbers)
        scores = evidence.scores(weights, 0)
        unanswered = np.ones(len(scores), dtype=bool)
        unanswered[folds.vertices] = False
        # Ties are broken at random, since files tend to list a group's members together.
        order = rng.permutation(np.flatnonzero(unanswered))
        order = order[np.argsort(-scores[order])]

        decoys = decoy_sets(evidence.degree, folds.vertices, DECOY_GROUPS, rng)
        hidden, decoy_scores = scores[folds.vertices], np.zeros(decoys.shape)
        for fold in range(1, folds.hidden_in.max() + 1):
            blind, own = evidence.scores(weights, fold), folds.hidden_in == fold
            hidden[own], decoy_scores[:, own] = blind[folds.vertices[own]], blind[decoys[:, own]]
        # In a small graph a decoy is often another answer, which its fold has seen. It counts as a typical
        # one.
        decoy_scores = np.where(unanswered[decoys], decoy_scores, np.median(decoy_scores, axis=0))
        yes = folds.is_member
        support = _support(hidden[yes], decoy_scores[:, yes], rng) if yes.sum() > 1 else np.nan
        conductance = evidence.conductance(order)
        return cls(order, scores[order], conductance, hidden, yes, is_example, support, shares, weights)

    @property
    def knots(self) -> IntArray:
        return knots_of(len(self.order))

    @cached_property
    def boundaries(self) -> Boundaries:
        sample = self.hidden[self.is_example if self.is_example.sum() > 1 else self.is_member]
        return boundaries(self.scores, self.conductance, int(self.is_member.sum()), sample)


def _support(hidden: FloatArray, decoys: FloatArray, rng: np.random.Generator) -> float:
    """Whether the hidden members outscore (count, members) decoys, by the sum or least of their ranks."""
    decoys = decoys + rng.normal(0, _TRIFLE, decoys.shape)
    ranks = (decoys < hidden).sum(axis=0), decoys.argsort(axis=0).argsort(axis=0)
    ours, theirs = (ndtri((each + 0.5) / (len(decoys) + 1)) for each in ranks)
    # Two members that happen to be close both gain by it. That doubles the variance if they are the only two.
    by_sum = chance_of_signal(ours.sum(), np.sqrt(1 + 2 / len(hidden)) * theirs.sum(axis=1))
    # In a large group no member stands out, but none is far. The first could have been anywhere.
    return float(max(by_sum, chance_of_signal(ours.min(), theirs[:, 1:].min(axis=1))))


def membership_terms(ranking: GroupRanking) -> Terms:
    """For each knot."""
    scores, knots, ends = ranking.scores, ranking.knots, ranking.boundaries
    places, hidden = np.log(ends.places), ends.hidden
    terms = {
        "constant": 1.0,
        "support": np.log(ranking.support + 0.02),
        "share of the odds": np.arcsinh(scores[knots] - logsumexp(scores) + places),
        "sharp boundary ahead": ends.ahead(ends.sharpness),
        "dip in conductance ahead": ends.ahead(np.sqrt(ends.dip)),
        # The vertices that close a part off from the rest are its rim, and the least likely to belong.
        "conductance": np.log(ranking.conductance[knots] + CONDUCTANCE_FLOOR),
        "place after the last hidden member": np.maximum(places - np.log(hidden.max()), 0),
        "scatter of the hidden members": np.log(hidden).std(),
    }
    return {name: np.broadcast_to(values, len(knots)) for name, values in terms.items()}


def chances(ranking: GroupRanking, numbers: Numbers) -> FloatArray:
    """For each of `ranking.order`, the chance that it is a member."""
    from sklearn.isotonic import isotonic_regression

    knots = ranking.knots
    log_odds = isotonic_regression(
        weighed(membership_terms(ranking), numbers["expand membership"]), increasing=False
    )
    asked = ~ranking.is_example
    if asked.any():
        foreseen = np.interp(-ranking.hidden[asked], -ranking.scores[knots], log_odds)
        terms = np.column_stack([foreseen, np.ones(len(foreseen))])
        slope, level = fit_logistic(
            terms,
            ranking.is_member[asked],
            prior=np.array([1, 0]),
            prior_sd=_ANSWERS_PRIOR_SD,
            bounds=[(0.1, None), (None, None)],
        )
        log_odds = slope * log_odds + level
    # By score and not by place, so that vertices that tie get the same chance.
    return logistic(np.interp(-ranking.scores, -ranking.scores[knots], log_odds))


def size_terms(ranking: GroupRanking, chance: FloatArray) -> dict[str, float]:
    """From the `chances` of its other vertices: the expected size, and how much of that is in doubt."""
    size = ranking.is_member.sum() + chance.sum()
    return {
        "constant": 1.0,
        "expected size": np.log(size),
        "known": np.log(ranking.is_member.sum()),
        "doubt": chance @ (1 - chance) / size,
        "expected boundary": ranking.boundaries.chance @ np.log(ranking.boundaries.places / size),
        **{kind: ranking.shares[kind] for kind in KINDS[1:]},
    }


def size_range(ranking: GroupRanking, chance: FloatArray, numbers: Numbers) -> tuple[float, float]:
    """The least and the most members that the group probably has, as multiples of the expected number."""
    terms = size_terms(ranking, chance)
    low, high = (
        np.exp(sum(numbers[model].get(name, 0) * value for name, value in terms.items()))
        for model in ("expand least size", "expand greatest size")
    )
    return min(low, 1), max(high, 1)
