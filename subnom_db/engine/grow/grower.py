"""Grow sets along the edges that resemble an example's."""

from functools import cached_property

import numpy as np

from ...model.arrays import IntArray, Sparse
from .kernels import grow_set, nearness
from .resemblance import edge_odds, vertex_odds
from .search_graph import SearchGraph

_MAX_SETS = 3_000
# Growing the starting sets visits about as many entries as the graph has, plus this allowance.
_WORK_ALLOWANCE = 1_000_000
# In multiples of the example's size: the firmly bound set, the ball searched around it, and the pool kept.
_BOUND, _BALL, _POOL = 1.4, 20, 4
_MAX_POOL = 300


class Grower:
    def __init__(self, example: SearchGraph, scope: SearchGraph, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.scope, self.size = scope, example.size
        self.resemblance = np.log(0.05 + vertex_odds(example, scope, rng))
        strength = 0.5 + np.minimum(np.log1p(edge_odds(example, scope, rng)), 2)
        strength += 0.15 * np.clip(self.resemblance, -2, 3)[scope.links.indices]
        # An edge between hubs says little.
        self.strength = scope.weighted(strength / np.sqrt(1 + scope.chance_cycles))
        self._scratch = np.zeros(scope.size, dtype=np.float32)

    def starting_sets(self) -> list[IntArray]:
        """Connected sets of up to the example's size, the most promising first."""
        scope, resemblance = self.scope, self.resemblance
        # The neighbours of a vertex in a copy are in the copy too.
        binding = self.strength @ np.ones(scope.size, dtype=np.float32)
        promise = resemblance + 2 * (self.strength @ resemblance) / (binding + 1)
        covered = np.zeros(scope.size, dtype=np.int32)
        work = _WORK_ALLOWANCE + scope.links.nnz
        sets: list[IntArray] = []
        for vertex in np.argsort(-promise, kind="stable"):
            if covered[vertex] < 2:
                sets.append(self._grown(np.array([vertex]), self.size, self.strength))
                covered[sets[-1]] += 1
                work -= int(scope.degree[sets[-1]].sum())
                if work < 0 or len(sets) == _MAX_SETS:
                    break
        sets.sort(key=lambda members: -float(resemblance[members].sum()))
        return sets

    def surround(self, members: IntArray, reach: int = 1) -> IntArray:
        """`members`, then the vertices around them that are likeliest to belong to the same copy."""
        links = self.scope.links
        bound = self._grown(members, max(len(members), int(self.size * _BOUND)), self.strength)
        around = self._grown(bound, _BALL * reach * self.size, self._evenness)
        # A vertex that leads back to the set counts even when its edges are on no short cycle.
        near = nearness(links.indptr, links.indices, around, len(bound), self._scratch)
        found: IntArray = around[np.argsort(-near, kind="stable")][
            : min(_POOL * reach * self.size, _MAX_POOL)
        ]
        return found

    @cached_property
    def _evenness(self) -> Sparse:
        """Strengths that make a set spread breadth first, except through hubs."""
        scope = self.scope
        quiet = np.minimum(1, 3 * scope.degree.mean() / np.maximum(scope.degree, 1)) ** 0.5
        return scope.weighted(quiet[scope.links.indices] * scope.per_entry(quiet))

    def _grown(self, start: IntArray, size: int, strength: Sparse) -> IntArray:
        found: IntArray = grow_set(
            strength.indptr, strength.indices, strength.data, start.astype(np.int64), size, self._scratch
        )
        return found
