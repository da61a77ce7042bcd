"""Draws pairings from their posterior, in several chains that start from first guesses."""

from functools import partial
from itertools import cycle

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray
from ...parallel import parallel_map
from ..match.gibbs import Problem, sample
from ..match.joint import JointGraph
from ..match.likelihood import Likelihood, Model
from ..match.soft import MAX_DENSE_VERTICES
from .starts import MAX_SOUGHT_VERTICES, first_guesses, look_alikes

# Vertices lose edges in bunches, so each lost edge counts for less than it would alone.
_LOSS_SHARE = 0.45
# Added to the log odds of any pair. Whether a vertex has a partner at all is judged afterwards.
_EAGERNESS = 3.5
_GROWING_EAGERNESS = (0, 0, 1, 2, 3, 4)
_MAX_GROWING_ROUNDS = 60
# A warm chain refines its start. A hot one also loosens what that start has frozen, as inside a near-clique.
_TEMPERATURE, _WARM, _HOT = 1.2, 2.0, 5.0
_CHAINS, _SWEEPS = 4, 14
# Chains that end this far below the best, in log-likelihood or as a share of it, are dropped.
_MARGIN, _MARGIN_SHARE = 6, 0.1


class Sampler:
    """`known` and `rejected` are (k, 2) vertices of `joint`."""

    def __init__(self, joint: JointGraph, known: IntArray, rejected: IntArray, seed: int) -> None:
        self.joint, self.known, self.rejected, self.model = joint, known, rejected, Model(joint)
        self.first = joint.blocks[0].size
        self.rng = np.random.default_rng(seed)
        self.banned = sparse.csr_array((np.ones(len(rejected)), rejected.T), (self.first, joint.size))
        self.look_alikes = look_alikes(joint, self.rng)
        self.problem = Problem(
            joint.arcs.starts,
            joint.arcs.heads.astype(np.int64),
            joint.arcs.layers,
            int(joint.directed),
            joint.sides,
            self.look_alikes.nearest,
            np.isin(np.arange(joint.size), known),
            self.banned.indptr.astype(np.int64),
            self.banned.indices.astype(np.int64),
        )

    def draw(self) -> IntArray:
        """(draws, vertices of the first side): their partners, or -1. The last is the likeliest."""
        starts = [
            self.mates(guess) for guess in first_guesses(self.joint, self.known, self.look_alikes, self.rng)
        ]
        heats = [_WARM] * len(starts) + [_HOT] * _CHAINS
        sizes = sorted(block.size for block in self.joint.blocks)
        if sizes[1] > MAX_DENSE_VERTICES and sizes[0] > MAX_SOUGHT_VERTICES:
            # What had to be grown would not form again once it had melted.
            starts, heats = [self._grown(starts)], [_WARM] * (1 + _CHAINS)
        fitted = [(start, self.model.fit(start)) for start in starts]
        chains = zip(cycle(fitted), heats, self.rng.integers(2**32, size=(len(heats), 2)).tolist())
        draws, fits = zip(*parallel_map(self._chain, chains), strict=True)
        least = max(fits) - max(_MARGIN, _MARGIN_SHARE * abs(max(fits)))
        return np.vstack([draws[chain] for chain in np.argsort(fits) if fits[chain] >= least])

    def evidence(self, mate: IntArray, terms: Likelihood | None = None) -> FloatArray:
        """For each vertex of the first side, the log-likelihood ratio of its pair."""
        return sample(self.problem, terms or self.model.fit(mate), mate.copy(), np.zeros(0), 0)[1]

    def mates(self, pairs: IntArray) -> IntArray:
        """The known pairs, and then each of `pairs` whose vertices are still free."""
        mate = [-1] * self.joint.paired + list(range(self.joint.paired, self.joint.size))
        if len(pairs):
            pairs = pairs[self.banned[pairs[:, 0], pairs[:, 1]] == 0]
        for ours, theirs in np.vstack([self.known, pairs]).tolist():
            if mate[ours] < 0 and mate[theirs] < 0:
                mate[ours], mate[theirs] = theirs, ours
        return np.array(mate)

    def _chain(self, chain: tuple[tuple[IntArray, Likelihood], float, list[int]]) -> tuple[IntArray, float]:
        """From a start with its likelihood, a heat and two seeds: the draws, and how well the last fits."""
        (start, terms), heat, seeds = chain
        mate = start.copy()
        self._sweep(terms, mate, np.linspace(heat, _TEMPERATURE, _SWEEPS // 2), _EAGERNESS, seeds[0])
        terms, temperatures = self.model.fit(mate), np.r_[np.full(_SWEEPS, _TEMPERATURE), 0.0, 0.0]
        draws = self._sweep(terms, mate, temperatures, _EAGERNESS, seeds[1])
        return draws, self.evidence(mate, terms).sum()

    def _grown(self, starts: list[IntArray]) -> IntArray:
        """Pairs spread outward from the sure ones. What two chains agree on is kept, and spreads again."""
        spread = self._spread_each(starts, 0)
        partners = np.concatenate([mate[: self.first] for mate in spread])
        order = np.argsort(-np.concatenate([self.evidence(mate) for mate in spread]), kind="stable")
        mate = self.mates(np.column_stack([order % self.first, partners[order]])[partners[order] >= 0])
        for eagerness in _GROWING_EAGERNESS:
            ours, theirs = self._spread_each([mate, mate], eagerness)
            mate = np.where(ours == theirs, ours, -1)
        return mate

    def _spread_each(self, starts: list[IntArray], eagerness: float) -> list[IntArray]:
        seeds = self.rng.integers(2**32, size=(len(starts), _MAX_GROWING_ROUNDS)).tolist()
        return list(parallel_map(partial(self._spread, eagerness), zip(starts, seeds, strict=True)))

    def _spread(self, eagerness: float, start_and_seeds: tuple[IntArray, list[int]]) -> IntArray:
        mate = start_and_seeds[0].copy()
        for seed in start_and_seeds[1]:
            before = np.count_nonzero(mate >= 0)
            self._sweep(self.model.fit(mate), mate, np.ones(2), eagerness, seed)
            if abs(np.count_nonzero(mate >= 0) - before) <= 0.02 * before:
                break
        return mate

    def _sweep(
        self, terms: Likelihood, mate: IntArray, temperatures: FloatArray, eagerness: float, seed: int
    ) -> IntArray:
        count = np.count_nonzero(mate[: self.first] >= 0)
        # The odds of one more pair, if every number of pairs is as likely as any other.
        odds = (count + 1) / np.prod([block.size - count + 1.0 for block in self.joint.blocks])
        base = terms.base + np.float32(np.log(odds) + eagerness) / np.float32(2)
        terms = terms._replace(lost=terms.lost * _LOSS_SHARE, base=base)
        return sample(self.problem, terms, mate, temperatures, seed)[0]
