"""Draws pairings from their posterior, by Gibbs sampling in several chains that start from first guesses.

The likelihood is refitted to the pairs so far, as in stochastic EM (Celeux and Diebolt, 1985). In a large
graph a guess holds few right pairs, and the rest spread from those, as in percolation graph matching
(Yartseva and Grossglauser, 2013).
"""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...parallel import parallel_map
from ..limits import (
    HOT_CHAINS,
    MAX_DENSE_VERTICES,
    MAX_SOUGHT_VERTICES,
    SPREADING_PATIENCE,
    SPREADING_ROUNDS,
    SWEEPS,
)
from ..match.gibbs import PairingSpace, sample
from ..match.joint import JointGraph
from ..match.likelihood import Likelihood, PairingModel
from .starts import look_alikes, text_offers

# Vertices lose edges in bunches, so each lost edge counts for this share of what it would alone.
_LOSS_SHARE = 0.45
# Added to the log odds of any pair. Whether a vertex has a partner at all is judged afterwards.
_PAIR_BONUS = 3.5
# The same while pairs spread, stage by stage: a wrong pair that is made early misleads its neighbours.
_SPREADING_BONUSES = (0, 0, 1, 2, 3, 4)
# Spreading has stopped when a round changes the number of pairs by less than this share.
_SETTLED = 0.02
# While pairs spread, one is sure with this surplus of log-likelihood. Chance gives fewer than this share
# that.
_SURE, _SURE_BY_CHANCE = 6, 0.002
# Draws are made at the first temperature. A warm chain cools to it and refines its start. A hot one also
# loosens what that start has frozen, as inside a near-clique.
_DRAWING, _WARM, _HOT = 1.2, 2.0, 5.0


class Chain(NamedTuple):
    draws: IntArray
    """(draws, vertices of the first side): their partners, or -1. The last is the likeliest."""
    mate: IntArray
    """The last draw, for every vertex of the joint graph."""
    fit: float
    """Its log-likelihood ratio."""


class Sampler:
    """`known` and `rejected` are (k, 2) vertices of `joint`."""

    def __init__(self, joint: JointGraph, known: IntArray, rejected: IntArray, seed: int) -> None:
        self.joint, self.known, self.rejected, self.model = joint, known, rejected, PairingModel(joint)
        self.first = joint.blocks[0].size
        self.rng = np.random.default_rng(seed)
        self.banned = sparse.csr_array((np.ones(len(rejected)), rejected.T), (self.first, joint.size))
        self.look_alikes = look_alikes(joint, self.rng)
        self.space = PairingSpace(
            joint.arcs.starts,
            joint.arcs.heads.astype(np.int64),
            joint.arcs.layers,
            int(joint.directed),
            joint.sides,
            np.ascontiguousarray(
                np.hstack([self.look_alikes.nearest, *text_offers(joint, self.look_alikes)])
            ),
            np.isin(np.arange(joint.size), known),
            self.banned.indptr.astype(np.int64),
            self.banned.indices.astype(np.int64),
        )
        smaller, larger = sorted(block.size for block in joint.blocks)
        self._search_cost = np.log(larger)
        self.must_spread = larger > MAX_DENSE_VERTICES and smaller > MAX_SOUGHT_VERTICES

    def chains(self, guesses: Sequence[IntArray], further: int = HOT_CHAINS) -> list[Chain]:
        """A chain from each guess, and `further` ones. A guess is (k, 2) vertices, the surest first."""
        starts = [self.mates(guess) for guess in guesses]
        heats = [_WARM] * len(starts) + [_HOT] * further
        if self.must_spread:
            if (grown := self._grown(starts)) is None:
                mate = self.mates(self.known)
                return [Chain(np.tile(mate[: self.first], (SWEEPS + 2, 1)), mate, 0)]
            # What had to spread would not form again once it had melted.
            starts, heats = [grown], [_WARM] * (1 + further)
        fitted = [(start, self.model.fit(start)) for start in starts]
        seeds = self.rng.integers(2**32, size=(len(heats), 2)).tolist()
        return list(parallel_map(self._chain, zip(cycle(fitted), heats, seeds)))

    def evidence(self, mate: IntArray, terms: Likelihood | None = None) -> FloatArray:
        """For each vertex of the first side, the log-likelihood ratio of its pair."""
        return sample(self.space, terms or self.model.fit(mate), mate.copy(), np.zeros(0), 0)[1]

    def surplus(self, mate: IntArray, terms: Likelihood | None = None) -> FloatArray:
        """The `evidence`, less the cost of picking one partner out of all. It is 0 with no partner."""
        found: FloatArray = (self.evidence(mate, terms) - self._search_cost) * (mate[: self.first] >= 0)
        return found

    def mates(self, pairs: IntArray) -> IntArray:
        """The known pairs, and then each of `pairs` whose vertices are still free."""
        mate = [-1] * self.joint.paired + list(range(self.joint.paired, self.joint.size))
        if len(pairs):
            pairs = pairs[self.banned[pairs[:, 0], pairs[:, 1]] == 0]
        for ours, theirs in np.vstack([self.known, pairs]).tolist():
            if mate[ours] < 0 and mate[theirs] < 0:
                mate[ours], mate[theirs] = theirs, ours
        return np.array(mate)

    def _chain(self, chain: tuple[tuple[IntArray, Likelihood], float, list[int]]) -> Chain:
        """From a start with its likelihood, a heat and two seeds."""
        (start, terms), heat, seeds = chain
        mate = start.copy()
        self._sweep(self.space, terms, mate, np.linspace(heat, _DRAWING, SWEEPS // 2), _PAIR_BONUS, seeds[0])
        terms, temperatures = self.model.fit(mate), np.r_[np.full(SWEEPS, _DRAWING), 0.0, 0.0]
        draws = self._sweep(self.space, terms, mate, temperatures, _PAIR_BONUS, seeds[1])[0]
        return Chain(draws, mate, self.evidence(mate, terms).sum())

    def _grown(self, starts: list[IntArray]) -> IntArray | None:
        """Pairs spread outward from the sure ones. What two chains agree on is kept, and spreads again.

        It is None if no start takes hold, as between unrelated graphs.
        """
        spread = self._spread_each(starts, 0)
        partners = np.concatenate([mate[: self.first] for mate, _ in spread])
        evidence = np.concatenate([each for _, each in spread])
        order = np.argsort(-evidence, kind="stable")
        mate = self.mates(np.column_stack([order % self.first, partners[order]])[partners[order] >= 0])
        smaller = min(block.size for block in self.joint.blocks)
        most_paired = max(np.count_nonzero(each[: self.first] >= 0) for each, _ in spread)
        # Values can pair most vertices without making any pair sure.
        by_values = most_paired >= smaller / 2 and self.joint.categories.size + self.joint.numbers.size > 0
        if self._are_sure(evidence).sum() < 10 + _SURE_BY_CHANCE * smaller and not by_values:
            return None
        for bonus in _SPREADING_BONUSES:
            (ours, _), (theirs, _) = self._spread_each([mate, mate], bonus)
            mate = np.where(ours == theirs, ours, -1)
        return mate

    def _spread_each(self, starts: list[IntArray], bonus: float) -> list[tuple[IntArray, FloatArray]]:
        seeds = self.rng.integers(2**32, size=(len(starts), SPREADING_ROUNDS)).tolist()
        return list(parallel_map(partial(self._spread, bonus), zip(starts, seeds, strict=True)))

    def _spread(
        self, bonus: float, start_and_seeds: tuple[IntArray, list[int]]
    ) -> tuple[IntArray, FloatArray]:
        """The pairs and their evidence. Sure pairs sit a round out, so the work is at the frontier."""
        mate, space = start_and_seeds[0].copy(), self.space
        most_sure, idle = 0, 0
        for seed in start_and_seeds[1]:
            before = np.count_nonzero(mate >= 0)
            evidence = self._sweep(space, self.model.fit(mate), mate, np.ones(2), bonus, seed)[1]
            sure = np.flatnonzero(self._are_sure(evidence))
            space = space._replace(fixed=self.space.fixed.copy())
            space.fixed[sure] = space.fixed[mate[sure]] = True
            # Chance pairs keep coming for ever, but sure ones do not.
            idle = 0 if len(sure) > (1 + _SETTLED) * most_sure + 2 else idle + 1
            most_sure = max(most_sure, len(sure))
            if idle == SPREADING_PATIENCE or abs(np.count_nonzero(mate >= 0) - before) <= _SETTLED * before:
                break
        return mate, evidence

    def _are_sure(self, evidence: FloatArray) -> BoolArray:
        return np.greater(evidence, self._search_cost + _SURE)

    def _sweep(
        self,
        space: PairingSpace,
        terms: Likelihood,
        mate: IntArray,
        temperatures: FloatArray,
        bonus: float,
        seed: int,
    ) -> tuple[IntArray, FloatArray]:
        count = np.count_nonzero(mate[: self.first] >= 0)
        # The odds of one more pair, if every number of pairs is as likely as any other.
        odds = (count + 1) / np.prod([block.size - count + 1.0 for block in self.joint.blocks])
        base = terms.base + np.float32(np.log(odds) + bonus) / np.float32(2)
        terms = terms._replace(lost=terms.lost * _LOSS_SHARE, base=base)
        return sample(space, terms, mate, temperatures, seed)
