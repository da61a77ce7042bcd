"""The part of a graph that a few vertices reach, and the ways in which its vertices resemble each other."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ..kernels.embedding import Spectrum, leading_spectrum
from ..kernels.matrices import clipped_weights, inverse, scaled, unit_rows, without_loops
from ..kernels.walks import largest, local_pagerank
from ..partition.communities import leiden

REGION_VERTICES = 5_000
"""Evidence from edges is worked out for this many vertices, those nearest to the members."""
_MOST_DIMENSIONS, _VERTICES_PER_DIMENSION = 64, 25
_RESOLUTIONS = (0.5, 1, 2, 4, 8, 16)
_MAX_EDGE_TYPES = 4

# Each verdict of a review asks again, mostly about the same region.
_last_region: WeakKeyDictionary[Graph, "Region"] = WeakKeyDictionary()
_entering: WeakKeyDictionary[Graph, Sparse] = WeakKeyDictionary()


def region_around(host: Graph, members: IntArray, seed: int) -> tuple["Region", FloatArray]:
    """The region, and for every vertex of `host` its personalised PageRank, cut off where that is small."""
    matrices = [host.adjacency]
    if host.directed:
        if host not in _entering:
            _entering[host] = sparse.csr_array(host.adjacency.T)
        matrices.append(_entering[host])
    degree = np.sum([np.diff(matrix.indptr) for matrix in matrices], axis=0)
    size = min(max(REGION_VERTICES, 10 * len(members)), 10 * REGION_VERTICES + len(members))
    nearness = local_pagerank(matrices, degree, members, 2 * size)
    nearness /= degree + np.mean(degree) + 1
    vertices = np.union1d(largest(nearness, size), members)
    last = _last_region.get(host)
    if last is None or last.seed != seed or not np.array_equal(last.vertices, vertices):
        last = _last_region[host] = Region(host, vertices, degree[vertices], seed)
    return last, nearness


class Region:
    """Each kind of resemblance is a matrix with a row for each vertex, to be compared by inner products."""

    def __init__(self, host: Graph, vertices: IntArray, degree: IntArray, seed: int) -> None:
        self.vertices, self.degree, self.seed = vertices, degree, seed
        self.share = len(vertices) / host.n_vertices
        self.graph = host.induced(vertices)
        adjacency = without_loops(self.graph.adjacency)
        self.arcs = clipped_weights(adjacency).sqrt().multiply(adjacency.sign()).tocsr().astype(np.float64)
        both = self.arcs + self.arcs.T
        self.links = sparse.csr_array(both.multiply(both > 0))
        """Symmetric. A negative edge brings no nearness."""
        self.asymmetry = float(abs(self.arcs - self.arcs.T).sum() * inverse(2 * abs(self.arcs).sum()))
        self._dimensions = int(np.clip(len(vertices) // _VERTICES_PER_DIMENSION, 1, _MOST_DIMENSIONS))

    @cached_property
    def resemblances(self) -> dict[str, Any]:
        near, values, _ = self._spectrum(self.arcs + self.arcs.T, symmetric=True)
        ties = _regularised(self.arcs)
        found = {
            "embedding": self._directions(near * values),
            "broad embedding": self._directions(near * values**4),
            "communities": self._communities(),
            "shared neighbours": unit_rows(sparse.hstack([unit_rows(ties), unit_rows(ties.T)], format="csr")),
        }
        if self.asymmetry > 0:
            leaving, values, entering = self._spectrum(self.arcs, symmetric=False)
            # Only as far as edges run one way do their two ends say more than nearness does.
            found["role"] = (
                self._directions(np.hstack([leaving * values**3, entering * values**3])) * self.asymmetry
            )
        if (types := self.graph.edge_types) is not None:
            counts = np.bincount(types.codes, minlength=1)
            for code in np.argsort(-counts, kind="stable")[
                : _MAX_EDGE_TYPES * (np.count_nonzero(counts) > 1)
            ]:
                ends = self.graph.sources[types.codes == code], self.graph.targets[types.codes == code]
                half = sparse.csr_array((np.ones(counts[code]), ends), self.arcs.shape)
                links = (half + half.T).astype(bool).astype(np.float64)
                closed = links + sparse.eye_array(len(self.vertices))
                found[f"{':'.join(types.labels[code])} edges"] = unit_rows(_regularised(closed))
        return found

    def _spectrum(self, matrix: Sparse, symmetric: bool) -> Spectrum:
        left, values, right = leading_spectrum(
            _regularised(matrix), self._dimensions, symmetric=symmetric, seed=self.seed
        )
        return Spectrum(left, values * inverse(values[0]), right)

    def _directions(self, points: FloatArray) -> FloatArray:
        """Rows of length 1, seen from the middle of the graph, where vertices outside the region lie."""
        rows = unit_rows(points * 1e3)
        found: FloatArray = unit_rows(rows - self.share * rows.mean(axis=0)).astype(np.float32)
        return found

    def _communities(self) -> Sparse:
        """Inner products are the share of the resolutions at which two vertices are together."""
        size = len(self.vertices)
        labels = [
            leiden(self.links, self.seed, passes=1, resolution=each * self.share) for each in _RESOLUTIONS
        ]
        return unit_rows(
            sparse.hstack([sparse.eye_array(size, format="csr")[each] for each in labels], format="csr")
        )


def _regularised(matrix: Sparse) -> Sparse:
    """Scaled by degree plus the mean degree, which keeps the spectrum from dwelling on stray vertices."""
    totals = abs(matrix).sum(axis=1), abs(matrix).sum(axis=0)
    return scaled(matrix, *(np.sqrt(inverse(total + total.mean())) for total in totals)).astype(np.float64)
