"""What the partitioners see of a scope: tame edge weights and standardised features."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, Sparse
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph

_NEIGHBOURS = 10


def link_strengths(graph: Graph, *, directed: bool) -> Sparse:
    """Edges without loops, each weighing its rank among all the weights, from near 0 to 1.

    Ranks do not depend on units, and no single huge weight can decide the blocks. A weight of zero or less
    does not tie two vertices together, unless no weight is positive.
    """
    links = graph.adjacency.tocoo(copy=False)
    weights = links.data if (links.data > 0).any() else 1 - links.data
    kept = (links.row != links.col) & (weights > 0)
    weights = weights[kept]
    if len(weights) and weights.min() < weights.max():
        _, which, counts = np.unique(weights, return_inverse=True, return_counts=True)
        ranks = ((np.cumsum(counts) - counts / 2) / len(weights))[which]
    else:
        ranks = np.ones(len(weights))
    starts = np.searchsorted(links.row[kept], np.arange(graph.n_vertices + 1, dtype=np.int32))
    links = sparse.csr_array((ranks, links.col[kept], starts.astype(np.int32)), shape=links.shape)
    return sparse.csr_array(links + links.T) if graph.directed and not directed else links


def feature_matrix(graph: Graph, features: Sequence[str], coordinates: bool) -> FloatArray:
    """(vertices, columns), standardised, with the mean where a value is missing."""
    if coordinates and not graph.coordinate_names:
        raise InputError("This graph has no coordinates. Load it with `coords`, or name columns as features.")
    columns = [np.zeros((graph.n_vertices, 0))]
    for name in features:
        if name not in graph.properties:
            raise NotFoundError.among("vertex property", name, graph.properties, "The graph has none.")
        if graph.properties[name].dtype.kind not in "biuf":
            raise InputError(f"The vertex property {name!r} is not numeric, so it cannot be a feature.")
        columns.append(_standardised(graph.properties[name][:, None].astype(np.float64)))
    if coordinates and graph.coordinates is not None:
        columns.append(_standardised(graph.coordinates))
    return np.hstack(columns)


def with_nearest_neighbours(links: Sparse, features: FloatArray) -> Sparse:
    """Add edges between vertices with like features, weighing as much in all as the real ones."""
    from scipy.spatial import KDTree

    size = len(features)
    count = min(_NEIGHBOURS, size - 1)
    if count < 1 or not features.any():
        return links
    # Jitter spreads the choice among equal values, where a tree would be slow and pick the same few.
    points = features + np.random.default_rng(0).normal(scale=1e-6, size=features.shape)
    nearest = KDTree(points).query(points, range(2, count + 2), eps=0.5)[1]
    weight = (links.sum() or 1.0) / (2 * nearest.size)
    starts = np.arange(size + 1) * count
    near = sparse.csr_array((np.full(nearest.size, weight), nearest.ravel(), starts), shape=links.shape)
    near = near - sparse.diags_array(near.diagonal())
    return sparse.csr_array(links + near + near.T)


def _standardised(values: FloatArray) -> FloatArray:
    """The columns share one scale, which keeps distances in space true."""
    known = np.isfinite(values)
    values = np.where(known, values, 0) / (np.abs(values[known]).max(initial=0) or 1)
    centred = np.where(known, values - values.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    spread = np.sqrt((centred**2).sum() / max(known.sum(), 1))
    return centred / spread if spread > 1e-12 else np.zeros_like(centred)
