"""What the partitioners see of a scope: ranked edge weights and standardised features."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, Sparse, groups
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from ...model.types import Types
from ..kernels.matrices import commonest_types
from ..limits import PARTITION_TYPES

_NEIGHBOURS = 10
"""With features, each vertex is linked to so many of those most like it."""


def link_strengths(graph: Graph, *, directed: bool) -> list[Sparse]:
    """For each type of edge, a matrix without loops in which an edge weighs its rank, from near 0 to 1.

    Ranks do not depend on units, and no single huge weight can decide the blocks. A weight of zero or less
    does not tie two vertices together, unless no weight is positive.
    """
    types = graph.edge_types
    if types is None:
        return [_ranked(graph, directed, signed=bool((graph.adjacency.data > 0).any()))]
    layers = []
    for chosen in groups(commonest_types(types, PARTITION_TYPES)):
        layer = Graph(
            graph.ids, graph.sources[chosen], graph.targets[chosen], graph.weights[chosen], graph.directed
        )
        layers.append(_ranked(layer, directed, signed=bool((graph.weights > 0).any())))
    return [layer for layer in layers if layer.nnz] or [
        sparse.csr_array((graph.n_vertices, graph.n_vertices))
    ]


def _ranked(graph: Graph, directed: bool, *, signed: bool) -> Sparse:
    links = graph.adjacency
    weights = links.data if signed else 1 - links.data
    if (weights <= 0).any() or (graph.sources == graph.targets).any():
        entries = links.tocoo(copy=False)
        kept = (entries.row != entries.col) & (weights > 0)
        starts = np.searchsorted(entries.row[kept], np.arange(graph.n_vertices + 1, dtype=np.int32))
        links = sparse.csr_array(
            (weights[kept], entries.col[kept], starts.astype(np.int32)), shape=links.shape
        )
        weights = links.data
    if len(weights) and weights.min() < weights.max():
        _, which, counts = np.unique(weights, return_inverse=True, return_counts=True)
        ranks = ((np.cumsum(counts) - counts / 2) / len(weights))[which]
    else:
        ranks = np.ones(len(weights))
    links = sparse.csr_array((ranks, links.indices, links.indptr), shape=links.shape)
    return sparse.csr_array(links + links.T) if graph.directed and not directed else links


def type_columns(types: Types | None, count: int) -> FloatArray:
    """(vertices, types), standardised like one feature."""
    if types is None:
        return np.zeros((count, 0))
    codes = commonest_types(types, PARTITION_TYPES)
    return _standardised(np.eye(codes.max(initial=0) + 1)[codes])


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
