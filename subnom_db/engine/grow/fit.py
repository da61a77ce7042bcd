"""Refine a set until it is the likeliest noisy copy of the example thereabouts."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..match.assign import assignment_score, beam_assignments, best_assignment
from .grower import Grower
from .kernels import dense_block
from .terrain import Terrain

_REWIRED = 0.1
_ROUNDS = 6
_MISSING_DEGREE_PENALTY = 0.6
_BEAM_WORK = 8_000


class Fit(NamedTuple):
    image: IntArray
    """The vertex of the scope that stands for each vertex of the example."""
    score: float
    """Grows with the likelihood that the image is a copy; one edge in common counts 2."""
    kept: float
    """The share of the example's arcs that the image has."""


class Fitter:
    """Matches the example into a pool of vertices around the set, moves the set there, and repeats."""

    def __init__(self, example: Terrain, grower: Grower, seed: int) -> None:
        self.grower, self.scope, self.seed, self.size = grower, grower.scope, seed, example.size
        self.arcs: FloatArray = example.arcs.toarray().astype(np.float32)
        self.links: FloatArray = example.links.toarray().astype(np.float32)
        self.degree = example.degree
        density = min(float(self.links.sum()) / (self.size * (self.size - 1)), 0.8)
        self.stray_odds = _logit(_REWIRED * density / (1 - density))
        self.edge_odds = _logit(1 - _REWIRED) - self.stray_odds

    def fit(self, start: IntArray, *, tries: int, rounds: int = _ROUNDS, placed: bool = False) -> Fit | None:
        """None if too few vertices are connected to `start`. With `placed`, it is already an image."""
        members, best = start, None
        for _ in range(rounds):
            pool = self._pool(members, placed)
            if len(pool) < self.size:
                return None
            found = self._match(pool, tries, placed)
            if best is not None and found.score <= best.score + 1e-3:
                break
            best, members, placed = found, found.image, True
        return best

    def _pool(self, members: IntArray, placed: bool) -> IntArray:
        """`members`, then the vertices most firmly bound to them, then stand-ins for each member."""
        pool = self.grower.surround(members)
        if not placed:
            return pool
        rows = self.scope.links[members]
        around, columns = np.unique(rows.indices, return_inverse=True)
        outside = np.flatnonzero(~np.isin(around, pool))[: 50 * self.size]
        touches = np.zeros((self.size, len(around)), dtype=np.float32)
        touches[np.repeat(np.arange(self.size), np.diff(rows.indptr)), columns] = 1
        offers = self.links @ touches[:, outside]
        held = (self.links * dense_block(self.scope.links.indptr, self.scope.links.indices, members)).sum(1)
        stand_ins = []
        for vertex in np.flatnonzero(offers.max(axis=1, initial=0) > held):
            stand_ins.append(offers[vertex].argmax())
            offers[:, stand_ins[-1]] = 0
        return np.r_[pool, around[outside[np.unique(np.array(stand_ins, dtype=np.int64))]]]

    def _match(self, pool: IntArray, tries: int, placed: bool) -> Fit:
        size, scope = self.size, self.scope
        second = dense_block(scope.arcs.indptr, scope.arcs.indices, pool)
        first, affinity = np.zeros_like(second), np.zeros_like(second)
        first[:size, :size] = (self.arcs + self._stray_edge_worth()) * (1 - np.eye(size))
        affinity[:size] = -self._hub_penalty(pool)
        missing = np.maximum(self.degree[:, None] - np.maximum(second, second.T).sum(axis=1), 0)
        guide = affinity[:size] - _MISSING_DEGREE_PENALTY * missing
        starts = beam_assignments(first[:size, :size], second, guide, self.links, tries, _BEAM_WORK // size)
        starts += [np.arange(len(pool))] * placed
        partner = best_assignment(first, second, affinity=affinity, starts=starts, seed=self.seed)
        kept = (self.arcs * second[partner[:size]][:, partner[:size]]).sum() / self.arcs.sum()
        return Fit(pool[partner[:size]], assignment_score(first, second, partner, affinity), float(kept))

    def _stray_edge_worth(self) -> float:
        """What an edge that the example lacks counts for, where one that it has counts 1 more.

        Between vertices that are close in a sparse random graph it is a sign of a copy that was rewired.
        Where neighbourhoods are dense anyway, it is a sign against.
        """
        by_chance = max(self.scope.transitivity, self.scope.links.nnz / self.scope.size**2)
        return float(np.clip((self.stray_odds - _logit(by_chance)) / self.edge_odds, -0.5, 0.3))

    def _hub_penalty(self, pool: IntArray) -> FloatArray:
        """A hub is linked to many vertices by chance, so its edges are weak evidence."""
        spare = self.scope.degree[pool] - self.degree[:, None]
        usual = 2 * self.scope.links.nnz / self.scope.size
        penalty: FloatArray = 2 * self.degree[:, None] * np.log(np.maximum(spare / usual, 1)) / self.edge_odds
        return penalty


def _logit(chance: float) -> float:
    chance = min(max(chance, 1e-9), 1 - 1e-9)
    return float(np.log(chance / (1 - chance)))
