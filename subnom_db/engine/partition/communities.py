"""Splitting one block into communities, by Leiden (Traag, Waltman and van Eck, 2019) or by the default.

Modularity alone splits noise. So the default keeps only the communities that shorten the description of the
graph, and where there are none it tries a general block model.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...model.arrays import BoolArray, IntArray, Sparse
from ...model.graph import Graph
from ...model.progress import log
from ..kernels.blockfit import fit_block_model
from ..limits import BLOCK_MODEL_EDGES, MODULARITY_TRIAL_EDGES, MODULARITY_TRIALS
from .csr import CsrGraph
from .description_length import looks_random, supported_communities
from .modularity import modularity_communities
from .tree import Piece

_FIT_SIZE, _FIT_DEGREE = 100, 20
"""A general block model needs about so many vertices, and this mean degree, to see what modularity cannot."""
_SCREENED_LINKS = 2_000
"""From so many entries on, a look at the spectrum is quicker than a search that finds nothing."""
_TINY_COMPONENT = 10
"""A connected component with fewer vertices is no sign of structure."""
_LEAST_TYPE_WEIGHT = 0.02
"""A type of edge that says nothing still holds on to the vertices that have no other edges."""
_SURE_RATIO = 10.0
"""Past this ratio of rates, an edge of a type is as sure a sign of a shared community as any."""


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
    return 1 if piece.level else min(MODULARITY_TRIALS, 1 + MODULARITY_TRIAL_EDGES // max(piece.links.nnz, 1))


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
    if _differ(supported) and _differ(supported[large := _in_large_components(links, supported)]):
        return np.where(large, supported, -1) if piece.level else supported
    if size >= _FIT_SIZE and _FIT_DEGREE * size <= links.nnz <= BLOCK_MODEL_EDGES:
        fitted = fit_block_model(Graph.from_adjacency(links.matrix(), directed=False)).labels
        if _differ(fitted):
            return fitted
    if piece.level:
        return whole
    if _differ(labels[_in_large_components(links, labels)]):
        if types is not None and _differ(types[piece.rows]):
            log.info("The edges support no blocks, so these are the types of the vertices.")
            return types[piece.rows]
        log.info("The edges give these blocks little support: a random graph would divide about as well.")
    return labels


def weighted_sum(layers: Sequence[Sparse], seed: int) -> Sparse:
    """One matrix of the symmetric `layers`, in which a type of edge that ignores communities counts little.

    The communities are those of all layers or of one, whichever explain most. A layer then weighs the log
    of how much likelier its edges are inside them than between, as in Pamfil et al. (2019).
    """
    every = [CsrGraph.of(layer) for layer in layers]
    largest = sorted(every, key=lambda links: -links.nnz)[:MODULARITY_TRIALS]
    found = [modularity_communities(links, seed, passes=1) for links in (CsrGraph.of(sum(layers)), *largest)]
    best = max(
        found, key=lambda labels: sum(max(supported_communities(links, labels)[1], 0) for links in every)
    )
    weights = np.array([_log_ratio(links, best) for links in every])
    weights = (
        np.maximum(weights / weights.max(), _LEAST_TYPE_WEIGHT) if weights.max() > 0 else np.ones(len(every))
    )
    return sum(weight * layer for weight, layer in zip(weights, layers, strict=True))


def _log_ratio(links: CsrGraph, labels: IntArray) -> float:
    between = links.quotient(labels)
    totals = between.degrees()
    inside, total = between.weights[between.rows() == between.neighbours].sum(), totals.sum()
    expected = totals @ totals / total
    # One edge more on each side keeps a type with few edges from deciding.
    ratio = (inside + 1) / (expected + 1) * (total - expected + 1) / (total - inside + 1)
    return float(np.log(min(ratio, _SURE_RATIO)))


def _in_large_components(links: CsrGraph, labels: IntArray) -> BoolArray:
    """Tiny components are no sign of structure. Below the top they are what is left of a periphery."""
    if np.bincount(labels)[labels].min() >= _TINY_COMPONENT:
        return np.ones(len(labels), dtype=bool)
    components = connected_components(links.matrix(), connection="strong")[1]
    large: BoolArray = np.bincount(components)[components] >= _TINY_COMPONENT
    return large


def _differ(labels: IntArray) -> bool:
    return bool((labels != labels[:1]).any())
