"""How much likelier two graphs are if a pairing is true than if they are unrelated, fitted to a pairing.

The edges follow the correlated random graph model (Pedarsani and Grossglauser, 2011), but an edge's chance of
surviving on the other side depends on its weight and its triangles. Weights and numeric properties of
partners are correlated normal scores. Categories and texts agree, nearly agree or differ at rates of their
own, as in record linkage (Fellegi and Sunter, 1969). All of these are estimated from the pairs so far, so
evidence that fails counts for nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.logistic import logistic
from ..kernels.matrices import inverse, normal_scores, z_scores
from .joint import BETWEEN, WITHIN, JointGraph

# Factors of log-likelihood ratios. Degrees and triangles restate what the edges say, so they count for
# little.
_WEIGHTS_TRUST, _TRIANGLES_TRUST, _STATISTICS_TRUST = 0.7, 0.1, 0.15
# Of a vertex's statistics, only its degree and clustering and the means of its neighbours' are compared.
_STATISTICS = 4
# No rate or correlation is taken to be nearer to 1 than this.
_SUREST = 0.99
# The precision of the prior on the slopes of an edge's chance to survive.
_RIDGE = 100
# Texts that are not the same fall into levels of similarity from each of these up. Below, they differ.
_TEXT_LEVELS = (0.3, 0.45, 0.6, 0.8)


class Likelihood(NamedTuple):
    """The terms of the log-likelihood ratio.

    An arc between paired vertices adds its `lost`. Two arcs that correspond add both their `kept`, less the
    square of the gap between their `strength`. A pair of vertices adds both their `base`, less the squared
    gaps between their `values`, the `agreement` of each category that they share, and a `near_bonus` if the
    second has one of the first's `near_codes`, each in its column of `categories`.
    """

    lost: FloatArray
    kept: FloatArray
    strength: FloatArray
    direct: FloatArray
    """What an arc adds if it joins a vertex to its own mate."""
    base: FloatArray
    values: FloatArray
    categories: IntArray
    agreement: FloatArray
    disagreement: FloatArray
    """For each column of `categories`, what a pair loses by differing in it. It is part of `base`."""
    near_columns: IntArray
    near_codes: IntArray
    near_bonus: FloatArray


class PairingModel:
    """What stays the same while a `Likelihood` is fitted again and again."""

    def __init__(self, joint: JointGraph) -> None:
        self.joint, arcs = joint, joint.arcs
        self.keys = self._keys(arcs.tails, arcs.layers, arcs.heads)
        self.groups = np.where(arcs.reach == WITHIN, joint.sides[arcs.tails], 1 + arcs.reach)
        """Arcs within the first side, within the second, between them, and to shared neighbours."""
        degree = np.maximum(np.diff(joint.links.indptr), 1).astype(np.float64)
        low, high = np.sort([degree[arcs.tails], degree[arcs.heads]], axis=0)
        shared = joint.common_neighbours[arcs.tails, arcs.heads] if len(arcs.tails) else np.zeros(0)
        overlap = shared / np.sqrt(low * high)
        # The edges of a clique are not each a surprise: those that close triangles are to be expected.
        by_degree, bridging = self._chance_by_degree(), 1 / (1 + shared)
        chance = by_degree**bridging * np.maximum(by_degree, overlap) ** (1 - bridging)
        self.chance = np.clip(chance, 1e-9, _SUREST)

        weighted = (arcs.weights != 1).any()
        self.scores = np.sqrt(arcs.weights) if weighted else normal_scores(overlap)
        self.scores_trust = _WEIGHTS_TRUST if weighted else _TRIANGLES_TRUST
        strength = np.log(np.bincount(arcs.tails, arcs.weights, joint.size) + 1e-9)
        columns = [np.log(low), np.log(high), np.log1p(shared), shared / low, shared / high]
        columns += [np.sqrt(arcs.weights), np.log(arcs.weights), strength[arcs.tails] + strength[arcs.heads]]
        members = (np.flatnonzero(self.groups == group) for group in np.unique(self.groups))
        self.predictors = [(own, z_scores(np.column_stack([x[own] for x in columns]))) for own in members]

        self.numbers = np.hstack([joint.statistics[:, :_STATISTICS], joint.numbers])
        self.trust = [_STATISTICS_TRUST] * _STATISTICS + [1.0] * joint.numbers.shape[1]
        self.categories = np.column_stack([joint.categories, *[joint.looped] * int(joint.looped.any())])

    def images(self, of_tails: IntArray, of_heads: IntArray) -> tuple[BoolArray, IntArray]:
        """For each arc: whether it could have an image if its ends have these mates, and that arc or -1."""
        arcs = self.joint.arcs
        tails, heads = of_tails[arcs.tails], of_heads[arcs.heads]
        eligible = (tails >= 0) & (heads >= 0) & (tails != arcs.heads)
        wanted = self._keys(tails, arcs.layers, heads)[eligible]
        places = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
        found = np.full(len(eligible), -1)
        found[eligible] = np.where(self.keys[places] == wanted, places, -1)
        return eligible, found

    def fit(self, mate: IntArray) -> Likelihood:
        eligible, images = self.images(mate, mate)
        survival = self._survival(eligible, images >= 0)
        chance = np.minimum(self.chance, survival)
        lost = np.log((1 - survival) / (1 - chance))
        kept, strength = np.log(survival / chance) / 2 - lost, np.zeros(len(lost))
        reach, second = self.joint.arcs.reach, self.groups == 1
        for own in (reach == each for each in np.unique(reach)):
            ours = np.flatnonzero(own & (images >= 0) & ~second)
            bonus, strength[own] = _correlated(self.scores, ours, images[ours], second, self.scores_trust)[
                :, own
            ]
            kept[own] += bonus
        lost, kept, strength, direct = np.array([lost, kept, strength, self._direct(mate)], np.float32)
        return Likelihood(lost, kept, strength, direct, *self._vertex_terms(mate))

    def value_evidence(self, mate: IntArray, terms: Likelihood) -> tuple[FloatArray, FloatArray]:
        """For each vertex of the first side, what its pair's categories and texts say for it, and against."""
        first = self.joint.spans[0]
        ours, theirs = terms.categories[first], terms.categories[mate[first].clip(0)]
        gains = terms.agreement[first] * (ours == theirs)
        for place, column in enumerate(terms.near_columns):
            gains[:, column] += terms.near_bonus[:, place] * (terms.near_codes[:, place] == theirs[:, column])
        ratios = (gains - terms.disagreement) * ((ours >= 0) & (theirs >= 0) & (mate[first, None] >= 0))
        return np.maximum(ratios, 0).sum(axis=1), np.maximum(-ratios, 0).sum(axis=1)

    def _keys(self, tails: IntArray, layers: IntArray, heads: IntArray | int) -> IntArray:
        count = int(self.joint.arcs.layers.max(initial=0)) + 1
        return (tails.astype(np.int64) * count + layers) * self.joint.size + heads

    def _chance_by_degree(self) -> FloatArray:
        """That an arc is there by chance, given how many arcs of its layer its two ends have."""
        arcs, sides = self.joint.arcs, self.joint.sides
        rows, sizes = np.unique(self._keys(arcs.tails, arcs.layers, 0), return_counts=True)
        back = np.searchsorted(rows, self._keys(arcs.heads, arcs.layers ^ self.joint.directed, 0))
        group = (arcs.layers * 3 + sides[arcs.tails]) * 3 + sides[arcs.heads]
        expected = np.repeat(sizes, sizes) * sizes[back] / np.bincount(group)[group]
        # Where nearly all pairs are joined, the chance must come near 1.
        counts = np.bincount(sides, minlength=3).astype(np.float64)
        density = np.bincount(group)[group] / (counts[sides[arcs.tails]] * counts[sides[arcs.heads]])
        found: FloatArray = expected / (1 + np.maximum(expected - density, 0))
        return found

    def _survival(self, eligible: BoolArray, survived: BoolArray) -> FloatArray:
        """For each arc, by a linear discriminant on the arcs of its group."""
        rate = np.empty(len(eligible))
        for arcs, predictors in self.predictors:
            terms, outcomes = predictors[eligible[arcs]], survived[arcs][eligible[arcs]]
            mean, centre = (outcomes.sum() + 2) / (len(outcomes) + 3), terms.sum(axis=0) / max(len(terms), 1)
            terms -= centre
            spread = terms.T @ terms * mean * (1 - mean) + _RIDGE * np.eye(len(centre))
            slopes = np.linalg.solve(spread, outcomes.astype(np.float32) @ terms).astype(np.float32)
            rate[arcs] = logistic(np.log(mean / (1 - mean)) + predictors @ slopes - centre @ slopes)
        return np.clip(rate, 1 - _SUREST, _SUREST)

    def _direct(self, mate: IntArray) -> FloatArray:
        """Mirrored vertices are often joined to each other."""
        arcs, between = self.joint.arcs, self.joint.arcs.reach == BETWEEN
        own = between & (mate[arcs.tails] == arcs.heads)
        expected = between.sum() / max(block.size for block in self.joint.blocks)
        found: FloatArray = between * np.log((own.sum() + 2) / (expected + 2))
        return found

    def _vertex_terms(self, mate: IntArray) -> tuple[Any, ...]:
        """The fields of a `Likelihood` from `base` on."""
        joint = self.joint
        ours = np.flatnonzero(mate[joint.spans[0]] >= 0)
        theirs, second = mate[ours], joint.sides[: joint.paired] == 1
        base, values = np.zeros(joint.paired), np.zeros(self.numbers.shape, dtype=np.float32)
        for column, trust in enumerate(self.trust):
            bonus, values[:, column] = _correlated(self.numbers[:, column], ours, theirs, second, trust)
            base += np.nan_to_num(bonus)
        agreement = np.zeros(self.categories.shape, dtype=np.float32)
        disagreement = np.zeros(self.categories.shape[1], dtype=np.float32)
        near = joint.near_texts
        near_bonus = np.zeros(near.codes.shape, dtype=np.float32)
        for column, codes in enumerate(self.categories.T):
            given, places = codes >= 0, np.flatnonzero(near.columns == column)
            frequency = np.bincount(codes + 1) / max(given.sum(), 1)
            both = given[ours] & given[theirs]
            tested, their_codes = ours[both], codes[theirs[both]]
            # A value is copied at some rate, is changed into a near one at others, or else is drawn afresh.
            same, by_chance = (codes[tested] == their_codes).sum(), frequency[codes[tested] + 1].sum()
            room = len(tested) - by_chance + 2.2
            rates = [max((same - by_chance + 2) / room, 1 - _SUREST)]
            chances = [frequency[codes + 1]]
            level = np.digitize(near.similarity[:, places], _TEXT_LEVELS)
            for own in (level == each + 1 for each in range(len(_TEXT_LEVELS) * bool(len(places)))):
                chances.append((frequency[near.codes[:, places].clip(-1) + 1] * own).sum(axis=1))
                hits = ((near.codes[:, places] * own - ~own)[tested] == their_codes[:, None]).sum()
                rates.append(max(hits - chances[-1][tested].sum(), 0.1) / room)
            afresh = max(1 - sum(rates), 0.001)
            disagreement[column] = -np.log(afresh)
            base -= given * disagreement[column] / 2
            bonuses = [
                np.log1p(rate / afresh * inverse(chance)) for rate, chance in zip(rates, chances, strict=True)
            ]
            agreement[given, column] = bonuses[0][given]
            for each, bonus in enumerate(bonuses[1:], 1):
                near_bonus[:, places] += (level == each) * bonus[:, None]
        categories = np.ascontiguousarray(self.categories, np.int32)
        return (
            base.astype(np.float32),
            values,
            categories,
            agreement,
            disagreement,
            near.columns,
            near.codes,
            near_bonus,
        )


def _correlated(
    scores: FloatArray, ours: IntArray, theirs: IntArray, second: BoolArray, trust: float
) -> FloatArray:
    """Each score's bonus, and the score rescaled, from how those at `ours` and `theirs` correlate.

    The log-likelihood ratio of a correlated normal pair is their two bonuses less their squared gap.
    """
    x, y = scores[ours], scores[theirs]
    x, y = (each[~np.isnan(x + y)] for each in (x, y))
    if len(x) < 3 or min(spreads := (x.std(), y.std())) < 1e-4:
        return np.zeros((2, len(scores)))
    means = x.mean(), y.mean()
    rho = min(max(float((x - means[0]) @ (y - means[1]) / np.prod(spreads)) / (len(x) + 1), 0), _SUREST)
    z = np.where(second, (scores - means[1]) / spreads[1], (scores - means[0]) / spreads[0]).clip(-6, 6)
    bonus = z**2 * rho / (2 + 2 * rho) - np.log(1 - rho**2) / 4
    return np.array([trust * bonus, z * np.sqrt(trust * rho / (2 - 2 * rho**2))])
