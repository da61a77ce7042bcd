"""Draws pairings from their posterior, in several chains that start from the soft pairing."""

from typing import Any

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray
from ..describe.colours import scramble
from .gibbs import Problem, sample
from .joint import JointGraph
from .likelihood import Likelihood, Model
from .soft import soft_pairing

C: dict[str, Any] = {
    "load": 0.5,
    "gload": 0.5,
    "eager": 4,
    "T": 1.5,
    "hot": 2,
    "gens": 6,
    "work": 6e7,
    "chains": 4,
    "offers": 8,
    "gT": 1.0,
    "least": 8,
}


class Sampler:
    """`known` and `rejected` are (k, 2) vertices of `joint`."""

    def __init__(self, joint: JointGraph, known: IntArray, rejected: IntArray, seed: int) -> None:
        self.joint, self.known, self.rejected, self.model = joint, known, rejected, Model(joint)
        self.first = joint.spans[0].stop
        self.rng = np.random.default_rng(seed)
        arcs = joint.arcs
        self.banned = sparse.csr_array((np.ones(len(rejected)), rejected.T), (self.first, joint.size))
        self.problem = Problem(
            arcs.starts,
            arcs.heads.astype(np.int64),
            arcs.layers,
            int(joint.directed),
            joint.sides,
            self._look_alikes(),
            np.isin(np.arange(joint.size), known),
            self.banned.indptr.astype(np.int64),
            self.banned.indices.astype(np.int64),
        )

    def draw(self) -> IntArray:
        """(draws, vertices of the first side): their partners, or -1."""
        start = self._from_soft_pairing()
        agreed = self._grown(start)
        start = self.mates(np.vstack([self._pairs(agreed), self._pairs(start)]))
        cost = (
            float(np.minimum(np.diff(self.joint.arcs.starts), 256) @ np.diff(self.joint.arcs.starts))
            + 100 * self.first
        )
        sweeps = int(np.clip(C["work"] / cost / C["chains"], C["least"], 60))
        terms = self._eased(self.model.fit(start), start, C["eager"], C["load"])
        draws = []
        for _ in range(C["chains"]):
            mate = start.copy()
            self._sweep(terms, mate, np.linspace(C["hot"], C["T"], sweeps // 2))
            terms = self._eased(self.model.fit(mate), mate, C["eager"], C["load"])
            draws.append(self._sweep(terms, mate, np.full(sweeps, float(C["T"]))))
        return np.vstack(draws)

    def evidence(self, mate: IntArray) -> FloatArray:
        """For each vertex of the first side, the log-likelihood ratio of its pair."""
        return sample(self.problem, self.model.fit(mate), mate.copy(), np.zeros(0), 0)[1]

    def _grown(self, mate: IntArray) -> IntArray:
        """Pairs spread from the sure ones. What two chains agree on is kept, and spreads again."""
        count = 0
        for _ in range(C["gens"]):
            ours, theirs = self._spread(mate), self._spread(mate)
            mate = np.where(ours == theirs, ours, -1)
            count, before = np.count_nonzero(mate >= 0), count
            if count < 1.01 * before or count > 0.7 * self.joint.size:
                break
        return mate

    def _spread(self, start: IntArray) -> IntArray:
        mate = start.copy()
        for _ in range(30):
            before = np.count_nonzero(mate >= 0)
            self._sweep(self._eased(self.model.fit(mate), mate, 0, C["gload"]), mate, np.full(2, C["gT"]))
            if np.count_nonzero(mate >= 0) <= 1.02 * before:
                break
        return mate

    def _eased(self, terms: Likelihood, mate: IntArray, eagerness: float, load: float) -> Likelihood:
        count = np.count_nonzero(mate[: self.first] >= 0)
        # The odds of one more pair, if every number of pairs is as likely as any other.
        odds = (count + 1) / np.prod([block.size - count + 1.0 for block in self.joint.blocks])
        return terms._replace(lost=terms.lost * load, base=terms.base + float(np.log(odds) + eagerness) / 2)

    def _sweep(self, terms: Likelihood, mate: IntArray, temperatures: FloatArray) -> IntArray:
        return sample(self.problem, terms, mate, temperatures, int(self.rng.integers(2**32)))[0]

    def _from_soft_pairing(self) -> IntArray:
        plan, cells = soft_pairing(self.joint, self.known)
        single = [np.flatnonzero(np.diff(each.indptr) == 1) for each in cells]
        ours, theirs = (each.indices[each.indptr[rows]] for each, rows in zip(cells, single, strict=True))
        plan = plan[np.ix_(*single)]
        rows, columns = np.nonzero(plan >= np.minimum(0.01, 0.5 * plan.max(axis=1, keepdims=True)))
        order = np.argsort(-plan[rows, columns] * self.rng.uniform(1, 1.01, len(rows)))
        return self.mates(np.column_stack([ours[rows], theirs[columns] + self.first])[order])

    def _pairs(self, mate: IntArray) -> IntArray:
        ours = np.flatnonzero(mate[: self.first] >= 0)
        return np.column_stack([ours, mate[ours]])

    def mates(self, pairs: IntArray) -> IntArray:
        """The known pairs, and then each of `pairs` whose vertices are still free."""
        mate = [-1] * self.joint.paired + list(range(self.joint.paired, self.joint.size))
        if len(pairs):
            pairs = pairs[self.banned[pairs[:, 0], pairs[:, 1]] == 0]
        for ours, theirs in np.vstack([self.known, pairs]).tolist():
            if mate[ours] < 0 and mate[theirs] < 0:
                mate[ours], mate[theirs] = theirs, ours
        return np.array(mate)

    def _look_alikes(self) -> IntArray:
        """For each vertex of the first side, those nearest to it in categories, numbers and statistics."""
        from scipy.spatial import KDTree

        categories = (scramble(self.joint.categories) >> np.uint64(40)).astype(np.float64)
        points = np.hstack([np.nan_to_num(self.model.numbers) * self.model.trust, categories])
        # Without this, vertices that look the same would all be offered the same few.
        points += self.rng.normal(0, 0.003, points.shape)
        count = min(C["offers"], self.joint.blocks[1].size)
        nearest = KDTree(points[self.first :]).query(points[: self.first], range(1, count + 1), eps=0.5)[1]
        found: IntArray = nearest + self.first
        return found
