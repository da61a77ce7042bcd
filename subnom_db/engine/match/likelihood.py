"""How much likelier two graphs are if a pairing is true than if they are unrelated, fitted to a pairing.

An edge between paired vertices survives on the other side with a chance that depends on its weight and its
triangles. Weights and numeric properties of partners are correlated normal scores, and categories agree at
some rate. All of these are estimated from the pairs so far, so evidence that fails counts for nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..calibration.fitting import logistic
from ..matrices import normal_scores
from .joint import BETWEEN, WITHIN, JointGraph
from .resemblance import z_scores

K: dict[str, Any] = {
    "r": 1,
    "local": 0.75,
    "stat": 0.3,
    "smax": 0.99,
    "flat": 0,
    "tot": 0,
    "direct": 1,
    "ridge": 10,
    "raw": 0,
    "wc": 1,
}


class Likelihood(NamedTuple):
    """The terms of the log-likelihood ratio.

    An arc between paired vertices adds its `lost`. Two arcs that correspond add both their `kept`, less the
    square of the gap between their `strength`. A pair of vertices adds both their `base`, less the squared
    gaps between their `values`, and the `agreement` of each category that they share.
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


class Model:
    """What is needed to fit a `Likelihood` again and again."""

    def __init__(self, joint: JointGraph) -> None:
        self.joint, arcs = joint, joint.arcs
        self.keys = self._keys(arcs.tails, arcs.layers, arcs.heads)
        within = arcs.reach == WITHIN
        self.groups = np.where(within, joint.sides[arcs.tails], 1 + arcs.reach)
        self.scores = np.zeros(len(self.keys), dtype=np.float32)
        degree = np.maximum(np.diff(joint.links.indptr), 1).astype(np.float64)
        low, high = np.sort([degree[arcs.tails], degree[arcs.heads]], axis=0)
        shared = joint.common_neighbours[arcs.tails, arcs.heads] if len(self.keys) else np.zeros(0)
        # The edges of a clique are not each a surprise: those that close triangles are to be expected.
        far, own = self._chance_by_degree(), K["r"] / (K["r"] + shared)
        near = np.maximum(far, K["local"] * shared / np.sqrt(low * high))
        self.chance = np.clip(far**own * near ** (1 - own), 1e-9, 0.99)
        strength = np.log(np.bincount(arcs.tails, arcs.weights, joint.size) + 1e-9)
        columns = [np.log(low), np.log(high), np.log1p(shared), shared / low, shared / high]
        columns += [np.log(arcs.weights), strength[arcs.tails] + strength[arcs.heads]]
        self.predictors = {}
        for group in np.unique(self.groups):
            own = np.flatnonzero(self.groups == group)
            self.scores[own] = (
                normal_scores(arcs.weights[own]) if not K["raw"] else z_scores(arcs.weights[own] ** K["raw"])
            )
            self.predictors[group] = own, z_scores(np.column_stack([x[own] for x in (*columns, self.scores)]))
        statistics = np.vstack([z_scores(joint.statistics[span]) for span in joint.spans])
        slots = arcs.tails * 6 + arcs.layers % 6
        sums = np.bincount(slots, arcs.weights, joint.size * 6).reshape(-1, 6)[: joint.paired]
        totals = np.log(sums[:, sums.any(axis=0)] + 0.5)
        totals = np.vstack([z_scores(totals[span]) for span in joint.spans])
        self.numbers = np.hstack([statistics, totals, joint.numbers])
        self.trust = np.r_[
            np.full(statistics.shape[1], K["stat"]),
            np.full(totals.shape[1], K["tot"]),
            np.ones(joint.numbers.shape[1]),
        ]

    def images(self, mate: IntArray) -> tuple[BoolArray, IntArray]:
        """For each arc: whether it could have an image under `mate`, and that arc or -1."""
        arcs = self.joint.arcs
        tails, heads = mate[arcs.tails], mate[arcs.heads]
        eligible = (tails >= 0) & (heads >= 0) & (tails != arcs.heads)
        wanted = self._keys(tails, arcs.layers, heads)
        found = np.minimum(np.searchsorted(self.keys, wanted), len(wanted) - 1)
        return eligible, np.where(eligible & (self.keys[found] == wanted), found, -1)

    def fit(self, mate: IntArray) -> Likelihood:
        eligible, images = self.images(mate)
        survival = self._survival(eligible, images >= 0)
        chance = np.minimum(self.chance, survival)
        lost = np.log((1 - survival) / (1 - chance))
        kept, strength = np.log(survival / chance) / 2 - lost, np.zeros(len(lost))
        if K["flat"]:
            t = np.log(chance) / 2 + np.log(survival) / 2 - np.log(1 - chance) * -1
            kept += K["flat"] * (t - t.mean())
        for reach in np.unique(self.joint.arcs.reach):
            own = self.joint.arcs.reach == reach
            ours = np.flatnonzero(own & (images >= 0) & (self.groups != 1))
            bonus, strength[own] = _correlated(self.scores, ours, images[ours], self.groups == 1, K["wc"])[
                :, own
            ]
            kept[own] += bonus
        lost, kept, strength, direct = np.array([lost, kept, strength, self._direct(mate)], np.float32)
        return Likelihood(lost, kept, strength, direct, *self._vertex_terms(mate))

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
        for arcs, predictors in self.predictors.values():
            terms, outcomes = predictors[eligible[arcs]], survived[arcs][eligible[arcs]]
            mean, centre = (outcomes.sum() + 2) / (len(outcomes) + 3), terms.sum(axis=0) / max(len(terms), 1)
            terms -= centre
            spread = terms.T @ terms * mean * (1 - mean) + K["ridge"] * np.eye(len(centre))
            slopes = np.linalg.solve(spread, outcomes.astype(np.float32) @ terms)
            rate[arcs] = logistic(np.log(mean / (1 - mean)) + predictors @ slopes - centre @ slopes)
        return np.clip(rate, 0.01, K["smax"])

    def _direct(self, mate: IntArray) -> FloatArray:
        """Mirrored vertices are often joined to each other."""
        arcs, between = self.joint.arcs, self.joint.arcs.reach == BETWEEN
        own = between & (mate[arcs.tails] == arcs.heads)
        expected = between.sum() / max(span.stop - span.start for span in self.joint.spans)
        found: FloatArray = K["direct"] * between * np.log((own.sum() + 2) / (expected + 2))
        return found

    def _vertex_terms(self, mate: IntArray) -> tuple[FloatArray, FloatArray, IntArray, FloatArray]:
        joint = self.joint
        ours = np.flatnonzero(mate[joint.spans[0]] >= 0)
        theirs, second = mate[ours], joint.sides[: joint.paired] == 1
        base, values = np.zeros(joint.paired), np.zeros_like(self.numbers, dtype=np.float32)
        for column, trust in enumerate(self.trust):
            bonus, values[:, column] = _correlated(self.numbers[:, column], ours, theirs, second, trust)
            base += np.nan_to_num(bonus)
        agreement = np.zeros(joint.categories.shape, dtype=np.float32)
        for column, codes in enumerate(joint.categories.T):
            given = codes >= 0
            chance = (np.bincount(codes + 1)[codes + 1] / max(given.sum(), 1)) * given
            both = given[ours] & given[theirs]
            same, by_chance = (codes[ours] == codes[theirs])[both].sum(), chance[ours][both].sum()
            # A value is copied at this rate, and otherwise drawn afresh.
            copied = np.clip((same - by_chance + 2) / (both.sum() - by_chance + 2.2), 0.01, 0.999)
            base += given * np.log(1 - copied) / 2
            agreement[given, column] = np.log1p(copied / (1 - copied) / chance[given])
        return base.astype(np.float32), values, joint.categories, agreement


def _correlated(
    scores: FloatArray, ours: IntArray, theirs: IntArray, second: BoolArray, trust: float
) -> FloatArray:
    """Rows `bonus` and `scaled`, such that two scores have the log-likelihood ratio of a correlated normal
    pair: the sum of their bonuses less the squared gap between them when scaled."""
    sample = np.array([scores[ours], scores[theirs]], dtype=np.float64)
    sample = sample[:, ~np.isnan(sample).any(axis=0)]
    if sample.shape[1] < 3 or sample.std(axis=1).min() < 1e-6:
        return np.zeros((2, len(scores)))
    count = sample.shape[1]
    rho = float(np.clip(np.corrcoef(sample)[0, 1] * count / (count + 1), 0, 0.99))
    side = second.astype(np.int8)
    z = np.clip((scores - sample.mean(axis=1)[side]) / sample.std(axis=1)[side], -6, 6)
    bonus = z**2 * rho / (2 + 2 * rho) - np.log(1 - rho**2) / 4
    return np.array([trust * bonus, z * np.sqrt(trust * rho / (2 - 2 * rho**2))])
