"""The part of a graph that a few vertices reach, and the ways in which its vertices resemble each other.

Nothing here depends on which of the region's vertices are members, so a review or another query reuses it.
"""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ...model.indexes import kept_matrix
from ..kernels.embedding import leading_spectrum
from ..kernels.matrices import clipped_weights, inverse, normal_scores, scaled, unit_rows, without_loops
from ..kernels.profiles import partner_profiles
from ..kernels.walks import largest, local_pagerank
from ..limits import EMBEDDING_DIMENSIONS, PARTNER_CLASSES, REGION_VERTICES
from ..partition.communities import leiden
from .attributes import attributes_in

# An embedding gets a dimension for each group of this size that the region could hold.
_VERTICES_PER_DIMENSION = 25
# Of modularity: from communities twice as coarse as usual to ones that are much finer.
_RESOLUTIONS = (0.5, 1, 2, 4, 8, 16)
# Each vertex is joined to this many with the most similar profile, as is usual in manifold ranking.
_LOOK_ALIKES = 10

_last_region: WeakKeyDictionary[Graph, "Region"] = WeakKeyDictionary()
_entering: WeakKeyDictionary[Graph, Sparse] = WeakKeyDictionary()


def region_around(
    host: Graph, members: IntArray, features: tuple[str, ...], seed: int
) -> tuple["Region", FloatArray]:
    """The region, and for every vertex of `host` its personalised PageRank, cut off where that is small."""
    ways = _ways(host)
    degree = np.sum([np.diff(way.indptr) for way in ways], axis=0)
    size = min(max(REGION_VERTICES, 10 * len(members)), 10 * REGION_VERTICES + len(members))
    nearness = local_pagerank(ways, degree, members, 2 * size) / (degree + np.mean(degree) + 1)
    vertices = np.union1d(largest(nearness, size), members)
    last = _last_region.get(host)
    if (
        last is None
        or (last.features, last.seed) != (features, seed)
        or not np.array_equal(last.vertices, vertices)
    ):
        last = _last_region[host] = Region(host, vertices, degree, features, seed)
    return last, nearness


def _ways(host: Graph) -> list[Sparse]:
    """The adjacency matrix, and if the graph is directed its transpose."""
    if host.directed and host not in _entering:
        _entering[host] = kept_matrix(host, "entering", lambda: sparse.csr_array(host.adjacency.T))
    return [host.adjacency, _entering[host]] if host.directed else [host.adjacency]


class Region:
    """Matrices have a row for each of `vertices`. `degree` is of every vertex of the host."""

    def __init__(
        self, host: Graph, vertices: IntArray, degree: IntArray, features: tuple[str, ...], seed: int
    ) -> None:
        self.vertices, self.degree, self.features, self.seed = vertices, degree, features, seed
        self.share = len(vertices) / host.n_vertices
        self.graph = host.induced(vertices)
        self._categories = attributes_in(host, features).categories[vertices]
        self._arcs = _damped(without_loops(self.graph.adjacency))
        both = self._arcs + self._arcs.T
        self.links = sparse.csr_array(both.multiply(both > 0))
        """Symmetric, with the square roots of the weights. A negative edge brings no nearness."""
        self.one_way = float(abs(self._arcs - self._arcs.T).sum() * inverse(2 * abs(self._arcs).sum()))
        self._all_ties = [way[vertices] for way in _ways(host)]
        self.strengths = [normal_scores(abs(rows).sum(axis=1)) for rows in self._all_ties]
        """The normal scores of each vertex's total weight in the host: out, and if it is directed, in."""
        self._dimensions = int(np.clip(len(vertices) // _VERTICES_PER_DIMENSION, 1, EMBEDDING_DIMENSIONS))

    @cached_property
    def resemblances(self) -> dict[str, Any]:
        """For each kind, rows of length 1 whose inner products say how alike two vertices are."""
        matrix = _regularised(self._arcs + self._arcs.T)
        points, values, _ = leading_spectrum(matrix, self._dimensions, symmetric=True, seed=self.seed)
        values = values * inverse(values[0])
        found = {
            "embedding": self._directions(points * values),
            "broad embedding": self._directions(points * values**4),
            "communities": self._communities(),
        }
        if self._categories.size:
            everyone = np.arange(len(self.vertices))
            by_type = [partner_profiles(self.graph, everyone, codes) for codes in self._categories.T]
            profiles = sparse.hstack(by_type, format="csr")
            commonest = largest(profiles.sum(axis=0), PARTNER_CLASSES)
            found["partners' types"] = unit_rows(profiles[:, commonest].toarray())
        return found

    @cached_property
    def look_alikes(self) -> Sparse:
        """A symmetric graph that joins each vertex to those whose partners are most like its own.

        A cell type is a dense cluster in it, even where its members are on the whole far apart.
        Partners beyond the region count too, or the members would look alike for having all theirs inside it.
        """
        ties = [unit_rows(_regularised(_damped(rows))) for rows in self._all_ties]
        partners = unit_rows(sparse.hstack(ties, format="csr"))
        # A partner of one vertex alone makes it like no other, and a large graph has very many of those.
        shared = np.flatnonzero(np.bincount(partners.indices) > 1)
        return self._nearest(self._whitened(partners[:, shared]))

    def _directions(self, points: FloatArray) -> FloatArray:
        """Rows of length 1, seen from the middle of the graph, where vertices outside the region lie."""
        # A component that the leading vectors miss has only rounding errors for a direction.
        rows = unit_rows(points * (np.abs(points).max(axis=1, keepdims=True) > 1e-6))
        found: FloatArray = unit_rows(rows - self.share * rows.mean(axis=0)).astype(np.float32)
        return found

    def _whitened(self, profiles: Sparse) -> FloatArray:
        """The profiles along their leading axes, evened out so that what all have in common counts little."""
        from sklearn.utils.extmath import randomized_svd

        if not profiles.nnz:
            return np.zeros((profiles.shape[0], 1), dtype=np.float32)
        points, values, _ = randomized_svd(
            profiles, self._dimensions, n_iter=3, random_state=self.seed % 2**32
        )
        points = points * values**0.25 * (np.diff(profiles.indptr) > 0)[:, None]
        found: FloatArray = unit_rows(points).astype(np.float32)
        return found

    def _nearest(self, rows: FloatArray) -> Sparse:
        size = len(rows)
        count = min(_LOOK_ALIKES, size - 1)
        # A trace of noise breaks ties, which the order of the vertices must not.
        noise = 1e-4 * np.random.default_rng(self.seed).standard_normal(rows.shape, dtype=np.float32)
        others, found = (rows + noise).T, []
        for batch in np.array_split(np.arange(size), 1 + size // 500):
            similarity = rows[batch] @ others
            similarity[np.arange(len(batch)), batch] = 0
            nearest = np.argpartition(similarity, size - 1 - count, axis=1)[:, size - count :]
            alike = np.take_along_axis(similarity, nearest, axis=1) > 0.01
            found.append((np.repeat(batch, count)[alike.ravel()], nearest[alike]))
        ends = np.hstack(found)
        # With few dimensions, vertices can look alike though no path joins them.
        component = connected_components(self._arcs, directed=False)[1]
        ends = ends[:, component[ends[0]] == component[ends[1]]]
        half = sparse.csr_array((np.ones(ends.shape[1], dtype=np.float32), tuple(ends)), (size, size))
        # Two that choose each other count eight times as much as a choice that is not returned.
        return (half + half.T).power(3)

    def _communities(self) -> Sparse:
        """Inner products are the share of the resolutions at which two vertices are together."""
        one_hot = sparse.eye_array(len(self.vertices), format="csr")
        labels = [
            leiden(self.links, self.seed, passes=1, resolution=each * self.share) for each in _RESOLUTIONS
        ]
        return unit_rows(sparse.hstack([one_hot[each] for each in labels], format="csr"))


def _damped(matrix: Sparse) -> Sparse:
    """The square roots of the weights, with their signs."""
    return sparse.csr_array(clipped_weights(matrix).sqrt().multiply(matrix.sign()), dtype=np.float64)


def _regularised(matrix: Sparse) -> Sparse:
    """Scaled by degree plus its mean, which keeps the spectrum off stray vertices (Qin and Rohe, 2013)."""
    totals = abs(matrix).sum(axis=1), abs(matrix).sum(axis=0)
    return scaled(matrix, *(np.sqrt(inverse(total + total.mean())) for total in totals)).astype(np.float64)
