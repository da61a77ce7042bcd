"""A graph made ready for growing: which edges lie on more short cycles than chance gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ..colours import canonical_order
from .kernels import count_short_cycles, grow_set

# Counting cycles is given up past this many steps per edge, plus the allowance.
_STEPS_PER_EDGE = 150
_STEP_ALLOWANCE = 300_000_000
_PLAIN_EDGE_STRENGTH = 0.5


@dataclass(frozen=True, eq=False)
class Terrain:
    """Vertices are renumbered by degree, then by structure, so that ties do not fall to the file's order."""

    positions: IntArray
    """Each vertex's position in the host graph."""
    arcs: Sparse
    """1 for each arc, without loops."""
    links: Sparse
    """1 where there is an arc in either direction."""

    @classmethod
    def of(cls, graph: Graph, members: IntArray, *, directed: bool) -> "Terrain":
        """The subgraph on `members`. Unless `directed`, its arcs go both ways."""
        number = np.full(graph.n_vertices, -1, dtype=np.int32)
        number[members] = np.arange(len(members))
        sources, targets = number[graph.sources], number[graph.targets]
        kept = (sources >= 0) & (targets >= 0) & (sources != targets) & (graph.weights != 0)
        sources, targets = sources[kept], targets[kept]
        links = _pattern(np.r_[sources, targets], np.r_[targets, sources], len(members))
        arcs = _pattern(sources, targets, len(members)) if directed else links
        order = canonical_order(arcs, rounds=3)
        order = order[np.argsort(np.diff(links.indptr)[order], kind="stable")]
        links = _reordered(links, order)
        return cls(members[order], _reordered(arcs, order) if directed else links, links)

    @property
    def size(self) -> int:
        return len(self.positions)

    @cached_property
    def degree(self) -> FloatArray:
        return np.diff(self.links.indptr).astype(np.float32)

    @cached_property
    def counts_cycles(self) -> bool:
        """False for a graph so large and dense that counting would take too long."""
        steps = (
            np.minimum(self.degree[self.links.indices], self._per_entry(self.degree)).sum(dtype=np.float64)
            / 2
        )
        return bool(steps <= _STEP_ALLOWANCE + _STEPS_PER_EDGE * self.links.nnz / 2)

    @cached_property
    def profile(self) -> FloatArray:
        """(vertices, 3): degree, triangles and 4-cycles."""
        cycles = [
            self._weighted(counts) @ np.ones(self.size, dtype=np.float32) / 2 for counts in self._cycles.T
        ]
        return np.column_stack([self.degree, *cycles])

    @cached_property
    def transitivity(self) -> float:
        """The chance that two neighbours of a vertex are linked."""
        degree = self.degree.astype(np.float64)
        return float(2 * self.profile[:, 1].sum() / max(degree @ (degree - 1), 1))

    @cached_property
    def strength(self) -> Sparse:
        """How firmly each edge binds its ends: more for cycles beyond what their degrees explain."""
        volume = max(self.links.nnz, 1)
        onward = float(self.degree @ (self.degree - 1)) / volume
        expected = (self.degree[self.links.indices] - 1) * self._per_entry(self.degree - 1)
        expected *= np.float32((2 * onward + onward**2) / volume)
        found = 2 * self._cycles[:, 0] + self._cycles[:, 1]
        surprise = np.log1p(np.maximum(found - expected, 0) / (1 + expected))
        return self._weighted(surprise + _PLAIN_EDGE_STRENGTH / np.sqrt(1 + expected))

    def grown(self, start: IntArray, size: int) -> IntArray:
        """`start`, followed by the vertices that are bound most firmly to it."""
        strength = self.strength
        found: IntArray = grow_set(
            strength.indptr, strength.indices, strength.data, start.astype(np.int64), size, self._scratch
        )
        return found

    @cached_property
    def _cycles(self) -> FloatArray:
        if not self.counts_cycles:
            return np.zeros((self.links.nnz, 2), dtype=np.float32)
        counts: FloatArray = count_short_cycles(self.links.indptr, self.links.indices)
        return counts

    @cached_property
    def _scratch(self) -> FloatArray:
        return np.zeros(self.size, dtype=np.float32)

    def _per_entry(self, values: FloatArray) -> FloatArray:
        return np.repeat(values, np.diff(self.links.indptr))

    def _weighted(self, values: FloatArray) -> Sparse:
        data = np.ascontiguousarray(values, dtype=np.float32)
        return sparse.csr_array((data, self.links.indices, self.links.indptr), shape=self.links.shape)


def _pattern(sources: IntArray, targets: IntArray, size: int) -> Sparse:
    return sparse.csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=(size, size))


def _reordered(matrix: Sparse, order: IntArray) -> Sparse:
    rows = matrix[order]
    columns = np.argsort(order).astype(np.int32)[rows.indices]
    return sparse.csr_array((rows.data, columns, rows.indptr), shape=matrix.shape).sorted_indices()
