"""A graph made ready for growing: which edges lie on more short cycles than chance gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ..kernels.colours import canonical_order
from .kernels import count_short_cycles

# Counting cycles is given up past this many steps per edge, plus the allowance.
_STEPS_PER_EDGE = 150
_STEP_ALLOWANCE = 300_000_000


@dataclass(frozen=True, eq=False)
class SearchGraph:
    """Vertices are renumbered by degree, then by structure, so that ties do not fall to the file's order."""

    positions: IntArray
    """Each vertex's position in the host graph."""
    arcs: Sparse
    """1 for each arc, without loops."""
    links: Sparse
    """1 where there is an arc in either direction."""

    @classmethod
    def of(cls, graph: Graph, members: IntArray, *, directed: bool) -> "SearchGraph":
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

    @property
    def directed(self) -> bool:
        return self.arcs is not self.links

    def in_host(self, vertices: IntArray) -> IntArray:
        return np.sort(self.positions[vertices])

    def vertices_at(self, positions: IntArray) -> IntArray:
        """The inverse of `in_host`."""
        return np.sort(self._vertex_at[positions])

    @cached_property
    def _vertex_at(self) -> IntArray:
        vertex = np.zeros(self.positions.max() + 1, dtype=np.int64)
        vertex[self.positions] = np.arange(self.size)
        return vertex

    @cached_property
    def degree(self) -> FloatArray:
        return np.diff(self.links.indptr).astype(np.float32)

    @cached_property
    def counts_cycles(self) -> bool:
        """False for a graph so large and dense that counting would take too long."""
        steps = (
            np.minimum(self.degree[self.links.indices], self.per_entry(self.degree)).sum(dtype=np.float64) / 2
        )
        return bool(steps <= _STEP_ALLOWANCE + _STEPS_PER_EDGE * self.links.nnz / 2)

    @cached_property
    def profile(self) -> FloatArray:
        """(vertices, 3): degree, triangles and 4-cycles."""
        cycles = [
            self.weighted(counts) @ np.ones(self.size, dtype=np.float32) / 2 for counts in self.cycles.T
        ]
        return np.column_stack([self.degree, *cycles])

    @cached_property
    def cycles(self) -> FloatArray:
        """(entries of `links`, 2): the triangles and the 4-cycles through each edge."""
        if not self.counts_cycles:
            return np.zeros((self.links.nnz, 2), dtype=np.float32)
        counts: FloatArray = count_short_cycles(self.links.indptr, self.links.indices)
        return counts

    @cached_property
    def chance_cycles(self) -> FloatArray:
        """The 4-cycles to expect through each edge in a random graph with these degrees."""
        ways = (self.degree[self.links.indices] - 1) * self.per_entry(self.degree - 1)
        expected: FloatArray = ways * np.float32(self._onward_degree**2 / self.links.nnz)
        return expected

    @cached_property
    def surplus_cycles(self) -> FloatArray:
        """`cycles`, less what chance gives."""
        surplus = self.chance_cycles[:, None] / np.array(
            [max(self._onward_degree, 1e-9), 1], dtype=np.float32
        )
        np.subtract(self.cycles, surplus, out=surplus)
        positive: FloatArray = np.maximum(surplus, 0, out=surplus)
        return positive

    @cached_property
    def _onward_degree(self) -> float:
        return float(self.degree.astype(np.float64) @ (self.degree - 1) / self.links.nnz)

    def per_entry(self, values: FloatArray) -> FloatArray:
        return np.repeat(values, np.diff(self.links.indptr))

    def weighted(self, values: FloatArray) -> Sparse:
        data = np.ascontiguousarray(values, dtype=np.float32)
        return sparse.csr_array((data, self.links.indices, self.links.indptr), shape=self.links.shape)


def _pattern(sources: IntArray, targets: IntArray, size: int) -> Sparse:
    return sparse.csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=(size, size))


def _reordered(matrix: Sparse, order: IntArray) -> Sparse:
    rows = matrix[order]
    columns = np.argsort(order).astype(np.int32)[rows.indices]
    return sparse.csr_array((rows.data, columns, rows.indptr), shape=matrix.shape).sorted_indices()
