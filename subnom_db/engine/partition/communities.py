"""Splitting one block into communities. Modularity alone splits noise, so the default asks for evidence."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...model.arrays import BoolArray, IntArray, Sparse
from ...model.graph import Graph
from ...model.progress import log
from ..kernels.blockfit import fit_block_model
from .evidence import looks_random, supported_communities
from .links import Links
from .modularity import modularity_communities
from .tree import Piece

# A general block model needs about this many vertices, and this mean degree, to see what Leiden cannot.
_FIT_SIZE = 100
_FIT_DEGREE = 20
_FIT_MAX_LINKS = 1_000_000
# From here on, a look at the spectrum is quicker than a search that finds nothing.
_SCREENED_LINKS = 2_000
_DUST_SIZE = 10
# Small scopes are cheap and have many local optima, so they get several tries.
_TRIAL_EDGES = 100_000
_MAX_TRIALS = 8


def leiden(links: Sparse, seed: int, trials: int = 1, passes: int = 2, resolution: float = 1.0) -> IntArray:
    """Modularity communities of a symmetric matrix with positive weights and no loops, labelled from 0."""
    from graspologic_native import leiden_csr

    size = links.shape[0]
    if not links.nnz:
        return np.zeros(size, dtype=np.int64)
    _, found = leiden_csr(
        links.indptr.astype(np.int64),
        links.indices.astype(np.int32),
        links.data / links.data.mean(),
        size,
        resolution=resolution,
        iterations=passes,
        seed=seed,
        trials=trials,
    )
    labels = np.empty(size, dtype=np.int64)
    labels[np.fromiter(found.keys(), np.int64, size)] = np.fromiter(found.values(), np.int64, size)
    return np.unique(labels, return_inverse=True)[1]


def split_by_leiden(piece: Piece, seed: int) -> IntArray:
    return leiden(piece.links.matrix(), seed, _trials(piece))


def _trials(piece: Piece) -> int:
    return 1 if piece.level else min(_MAX_TRIALS, 1 + _TRIAL_EDGES // max(piece.links.nnz, 1))


def split_where_supported(piece: Piece, seed: int, types: IntArray | None = None) -> IntArray:
    """Communities that beat chance, or else the groups of a block model, which need not be communities.

    The scope itself is split even without support, since whoever asked wants blocks: by the `types` of its
    vertices, if they have any.
    """
    links, size = piece.links, len(piece.rows)
    whole = np.zeros(size, dtype=np.int32)
    small = links.nnz < _SCREENED_LINKS
    if not links.nnz or (piece.level and not small and looks_random(links)):
        return whole
    labels = modularity_communities(links, seed, _trials(piece), passes=1 if piece.level and small else 3)
    supported, _ = supported_communities(links, labels)
    if _differ(supported) and _differ(supported[solid := _solid(links, supported)]):
        return np.where(solid, supported, -1) if piece.level else supported
    if size >= _FIT_SIZE and _FIT_DEGREE * size <= links.nnz <= _FIT_MAX_LINKS:
        fitted = fit_block_model(Graph.from_adjacency(links.matrix(), directed=False)).labels
        if _differ(fitted):
            return fitted
    if piece.level:
        return whole
    if _differ(labels[_solid(links, labels)]):
        if types is not None and _differ(types[piece.rows]):
            log.info("The edges support no blocks, so these are the types of the vertices.")
            return types[piece.rows]
        log.info("The edges give these blocks little support: a random graph would divide about as well.")
    return labels


def _solid(links: Links, labels: IntArray) -> BoolArray:
    """Tiny components are no sign of structure. Below the top they are what is left of a periphery."""
    if np.bincount(labels)[labels].min() >= _DUST_SIZE:
        return np.ones(len(labels), dtype=bool)
    components = connected_components(links.matrix(), connection="strong")[1]
    solid: BoolArray = np.bincount(components)[components] >= _DUST_SIZE
    return solid


def _differ(labels: IntArray) -> bool:
    return bool((labels != labels[:1]).any())
