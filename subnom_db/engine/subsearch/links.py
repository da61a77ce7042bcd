"""A graph as linked pairs of vertices, each of a kind: its direction, its level of weight and its type.

A block model gives each kind a chance between each two communities (the labelled block model of
Heimlicher, Lelarge and Massoulié, 2012), so one method serves counts, signed weights, arcs and types.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ..kernels.matrices import commonest_types
from ..kernels.triangles import OrientedEdges, Triangles, orient_edges, triangles_on
from ..limits import CLEANING_EDGE_TYPES, CLEANING_VERTEX_TYPES

_LEVELS = 5
"""Weights are cut into so many levels."""
# Directions. A pair linked both ways is heavier one way if its two weights are of different levels.
_IN, _HEAVIER_IN, _EVEN, _HEAVIER_OUT, _OUT = range(5)


class Contrast(NamedTuple):
    """A number for each kind of link, which turns the graph into a matrix."""

    values: FloatArray
    skew: bool
    """Whether the matrix is minus its transpose."""


@dataclass(frozen=True, eq=False)
class LabelledLinks:
    matrix: Sparse
    """Symmetric, with a 1 for each linked pair of distinct vertices."""
    kinds: IntArray
    """For each entry of `matrix`, seen from its row. Kind 0 stands for no link."""
    types: IntArray
    """For each vertex, from 0."""
    aspects: IntArray = field(default_factory=lambda: np.array([[-1, 0, 0], [_EVEN, 0, 0]]))
    """Each kind's direction, level and type."""
    strengths: FloatArray | None = None
    """If weights vary: each entry's weight, compressed, with a mean square of 1."""

    @classmethod
    def plain(cls, adjacency: Sparse) -> "LabelledLinks":
        """Without weights, direction or types."""
        present = sparse.csr_array(adjacency) != 0
        return cls.of(present + present.T, directed=False)

    @classmethod
    def of_graph(cls, graph: Graph) -> "LabelledLinks":
        typed = None
        if graph.edge_types is not None:
            # A pair that is joined by several types goes by the rarest.
            codes, size = commonest_types(graph.edge_types, CLEANING_EDGE_TYPES), graph.n_vertices
            typed = sparse.csr_array((size, size), dtype=np.int8)
            for code in range(1, codes.max(initial=0) + 1):
                ends = graph.sources[codes == code], graph.targets[codes == code]
                layer = sparse.csr_array((np.ones(len(ends[0]), dtype=bool), ends), shape=typed.shape)
                typed = typed.maximum((layer + layer.T) * np.int8(code))
        types = (
            None if graph.vertex_types is None else commonest_types(graph.vertex_types, CLEANING_VERTEX_TYPES)
        )
        return cls.of(graph.adjacency, graph.directed, types, typed)

    @classmethod
    def of(
        cls, adjacency: Sparse, directed: bool, types: IntArray | None = None, edge_types: Sparse = None
    ) -> "LabelledLinks":
        arcs = _without_loops(adjacency)
        types = np.zeros(arcs.shape[0], dtype=np.int32) if types is None else types
        weighted = bool(arcs.nnz) and arcs.data.min() < arcs.data.max()
        if not (directed or weighted or edge_types is not None):
            return cls(_with(arcs, np.ones(arcs.nnz, dtype=np.float32)), np.ones(arcs.nnz, np.uint8), types)
        present = _with(arcs, np.ones(arcs.nnz, dtype=bool))
        matrix = (present + present.T).astype(np.float32)
        matrix.sort_indices()
        ends = np.repeat(np.arange(len(types), dtype=np.int32), np.diff(matrix.indptr)), matrix.indices
        # A compressed weight keeps its sign, and a few huge ones do not drown the rest.
        compressed = np.arcsinh(arcs.data / np.abs(arcs.data).mean()) if arcs.nnz else arcs.data
        out = _entries(_with(arcs, compressed.astype(np.float32)), ends)
        back = _with(matrix, out).T.tocsr().data
        bounds = _level_bounds(compressed) if weighted else np.zeros(0)
        level_out, level_back = (np.where(w != 0, np.searchsorted(bounds, w), -1) for w in (out, back))
        direction = np.select(
            [level_back < 0, level_out < 0], [_OUT, _IN], _EVEN + np.sign(level_out - level_back)
        )
        edge_type = 0 if edge_types is None else _entries(edge_types, ends)
        shape = (_OUT + 1, _LEVELS + 1, CLEANING_EDGE_TYPES)
        codes = np.ravel_multi_index((direction, np.maximum(level_out, level_back), edge_type), shape)
        used = np.bincount(codes) > 0
        aspects = np.transpose(np.unravel_index(np.flatnonzero(used), shape))
        strengths = (out + back) / np.sqrt(np.mean((out + back) ** 2) + 1e-30) if weighted else None
        kinds = np.cumsum(used).astype(np.uint8)[codes]
        return cls(matrix, kinds, types, np.vstack([[-1, 0, 0], aspects]), strengths)

    @property
    def size(self) -> int:
        return len(self.types)

    @property
    def density(self) -> float:
        return float(self.matrix.nnz / max(self.size * (self.size - 1), 1))

    @property
    def is_all_linked(self) -> bool:
        """Or nearly, as in a correlation matrix. Only the kinds of links then tell vertices apart."""
        return self.density > 0.9

    @cached_property
    def degrees(self) -> IntArray:
        return np.diff(self.matrix.indptr)

    def degrees_to(self, kept: BoolArray) -> FloatArray:
        degrees = self.degrees if kept.all() else self.matrix @ kept.astype(np.float32)
        return np.asarray(degrees, dtype=np.float64)

    @cached_property
    def mirrors(self) -> IntArray:
        """Each kind as seen from the other end."""
        number = {tuple(aspects): kind for kind, aspects in enumerate(self.aspects.tolist())}
        return np.array([number.get((_OUT - way, *rest), 0) for way, *rest in self.aspects.tolist()])

    @property
    def outgoing(self) -> BoolArray:
        """Which kinds hold an edge from the row's vertex."""
        return np.asarray(self.aspects[:, 0] > _IN)

    def valued(self, values: FloatArray | IntArray | BoolArray) -> Sparse:
        """`matrix` with other entries."""
        return _with(self.matrix, values)

    def contrasts(self) -> list[Contrast]:
        """The ways in which communities may show: in links as such, or in any aspect that varies."""
        way, level, edge_type = self.aspects.T
        shares = np.bincount(self.kinds) / len(self.kinds) if len(way) > 2 else np.array([0, 1])
        symmetric = [
            level,
            np.abs(way - _EVEN) == 2,
            *(edge_type == code for code in np.unique(edge_type)[1:]),
        ]
        contrasts = [Contrast(np.ones(len(way)), skew=False)]
        contrasts += [
            Contrast(each - shares @ each, skew=False) for each in symmetric if np.ptp(1 * each[1:])
        ]
        return contrasts + [Contrast(way - float(_EVEN), skew=True)] * bool(np.ptp(way[1:]))

    @cached_property
    def complete(self) -> "LabelledLinks":
        """With an entry, of kind 0, for each unlinked pair too."""
        pairs = ~np.eye(self.size, dtype=bool)
        matrix = sparse.csr_array(pairs, dtype=np.float32)
        return LabelledLinks(matrix, self.valued(self.kinds).toarray()[pairs], self.types, self.aspects)

    @cached_property
    def oriented(self) -> OrientedEdges:
        return orient_edges(self.matrix)

    @cached_property
    def triangles(self) -> Triangles:
        """Rings have too many, and spam has too few. Where all pairs are linked they say nothing."""
        if self.is_all_linked:
            return Triangles(*np.zeros((2, self.matrix.nnz), dtype=np.float32))
        return triangles_on(self.oriented, self.degrees)


def _without_loops(adjacency: Sparse) -> Sparse:
    arcs = sparse.csr_array(adjacency, dtype=np.float64)
    if not arcs.has_canonical_format or arcs.diagonal().any() or not arcs.data.all():
        arcs = sparse.csr_array(sparse.triu(arcs, 1) + sparse.tril(arcs, -1))
        arcs.sum_duplicates()
        arcs.eliminate_zeros()
    # One index type, so that each loop is compiled once.
    indices = arcs.indices.astype(np.int32, copy=False), arcs.indptr.astype(np.int32, copy=False)
    return sparse.csr_array((arcs.data, *indices), shape=arcs.shape)


def _with(matrix: Sparse, values: Any) -> Sparse:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _entries(matrix: Sparse, ends: tuple[IntArray, IntArray]) -> Any:
    return matrix[ends] if len(ends[0]) else np.zeros(0, dtype=matrix.dtype)


def _level_bounds(weights: FloatArray) -> FloatArray:
    """Where to cut weights into levels that lose little: k-means in one dimension."""
    ordered = np.sort(weights)
    totals = np.r_[0, np.cumsum(ordered)]
    low, high = np.quantile(ordered, [0.001, 0.999])
    bounds: FloatArray = np.linspace(low, high, _LEVELS + 1)[1:-1]
    for _ in range(10):
        cuts = np.unique(np.r_[0, np.searchsorted(ordered, bounds), len(ordered)])
        means = np.diff(totals[cuts]) / np.diff(cuts)
        bounds = (means[1:] + means[:-1]) / 2
    return bounds
