"""Refine a set until it is the likeliest noisy copy of the example thereabouts."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray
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
    members: IntArray
    """The image without the vertices that are only a guess."""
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

    def quick_fit(self, start: IntArray) -> Fit | None:
        """None if too few vertices are connected to `start`."""
        pool = self.grower.surround(start)
        return self._match(pool, effort=0) if len(pool) >= self.size else None

    def refined(self, fit: Fit, effort: int = 1) -> Fit:
        """`effort` multiplies the pool, and more than that the searches in it."""
        for _ in range(_ROUNDS):
            pool = self.grower.surround(fit.image, effort)
            found = self._match(np.r_[pool, self._stand_ins(fit.image, pool)], effort)
            if found.score <= fit.score + 1e-3:
                break
            fit = found
        return fit

    def _stand_ins(self, image: IntArray, pool: IntArray) -> IntArray:
        """Vertices outside `pool` that have more of a vertex's edges than the one in its place."""
        links = self.scope.links
        rows = links[image]
        around, columns = np.unique(rows.indices, return_inverse=True)
        touches = sparse.csr_array((rows.data, columns, rows.indptr), shape=(self.size, len(around)))
        outside = np.flatnonzero(~np.isin(around, pool))
        outside = outside[np.argsort(-np.bincount(columns)[outside], kind="stable")[: 50 * self.size]]
        offers = self.links @ touches[:, outside].toarray()
        held = (self.links * dense_block(links.indptr, links.indices, image)).sum(axis=1)
        chosen = np.zeros(len(outside), dtype=bool)
        for vertex in np.flatnonzero(offers.max(axis=1, initial=0) > held):
            chosen[np.argmax(offers[vertex] * ~chosen)] = True
        found: IntArray = around[outside[chosen]]
        return found

    def _match(self, pool: IntArray, effort: int) -> Fit:
        """With any effort, it also starts from the pool's first vertices, in the example's order."""
        size, scope = self.size, self.scope
        second = dense_block(scope.arcs.indptr, scope.arcs.indices, pool)
        first, affinity = np.zeros_like(second), np.zeros_like(second)
        first[:size, :size] = (self.arcs + self._stray_edge_worth()) * (1 - np.eye(size))
        affinity[:size] = -self._hub_penalty(pool)
        score = partial(assignment_score, first, second, affinity=affinity)
        missing = np.maximum(self.degree[:, None] - np.maximum(second, second.T).sum(axis=1), 0)
        guide = affinity[:size] - _MISSING_DEGREE_PENALTY * missing
        tries, width = 2 + 4 * effort**2, min(_BEAM_WORK // size, 20 * size)
        starts = beam_assignments(first[:size, :size], second, guide, self.links, tries, width)
        if effort:
            starts.append(np.arange(len(pool)))
            starts = [best_assignment(first, second, affinity=affinity, starts=starts, seed=self.seed)]
        partner = max(starts, key=score)
        image, found = pool[partner[:size]], second[partner[:size]][:, partner[:size]]
        kept = float((self.arcs * found).sum() / self.arcs.sum())
        return Fit(image, image[~self._guessed(image, np.maximum(found, found.T))], score(partner), kept)

    def _guessed(self, image: IntArray, links: FloatArray) -> BoolArray:
        """Where a vertex lost all its edges but one, and most that could take its place are outside."""
        inside = links.sum(axis=1)
        hanging = (inside < 2) & (inside < self.degree)
        crowded = self.scope.degree[image] - inside > links @ hanging
        guessed: BoolArray = hanging & (links @ crowded >= inside)
        return guessed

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
