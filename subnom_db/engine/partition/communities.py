"""Leiden communities, and the tests by which the default keeps only the levels that the edges support.

Modularity alone splits noise, merges small blocks and lands on any level of a deep hierarchy.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from ...model.arrays import BoolArray, IntArray, Sparse, groups
from ...model.graph import Graph
from ...model.progress import log
from ..describe.blockfit import fit_block_model
from .evidence import dispersion, indicator, looks_random, quotient, rate_evidence, supported_communities
from .tree import Node, Piece

# Siblings must be this many times as densely linked to each other as to the rest to stay under one parent,
_KEEP_CONTRAST = 2.0
# and this many times to be given a new one.
_NEW_CONTRAST = 3.0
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
# With this many neighbours a vertex seldom goes astray, so one pass of Leiden nearly does.
_SURE_DEGREE = 40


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
    links = piece.links
    trials = 1 if piece.level else min(_MAX_TRIALS, 1 + _TRIAL_EDGES // max(links.nnz, 1))
    if trials == 1 and links.nnz >= _SURE_DEGREE * len(piece.rows):
        return _with_strays_moved(links, leiden(links, seed, passes=1))
    return leiden(links, seed, trials)


def _with_strays_moved(links: Sparse, labels: IntArray) -> IntArray:
    """Move each vertex, all at once, to the neighbouring community that adds most modularity."""
    gains = (links @ indicator(labels)).tocoo()
    degrees = links.sum(axis=1)
    others = np.bincount(labels, degrees)[gains.col] - (labels[gains.row] == gains.col) * degrees[gains.row]
    order = np.lexsort((gains.data - degrees[gains.row] * others / degrees.sum(), gains.row))
    best = order[np.diff(gains.row[order], append=-1) != 0]
    moved = labels.copy()
    moved[gains.row[best]] = gains.col[best]
    return np.unique(moved, return_inverse=True)[1]


def split_where_supported(piece: Piece, seed: int) -> IntArray:
    """Communities that beat chance, or else the groups of a block model, which need not be communities.

    The scope itself is split even without support, since whoever asked wants blocks.
    """
    links, size = piece.links, len(piece.rows)
    if piece.level and links.nnz >= _SCREENED_LINKS and looks_random(links):
        return np.zeros(size, dtype=np.int64)
    labels = split_by_leiden(piece, seed)
    # Tiny components are no sign of structure. Below the top they are what is left of a periphery.
    components = connected_components(links, connection="strong")[1]
    solid = np.bincount(components)[components] >= _DUST_SIZE
    if _differ(labels[solid]) and _differ((supported := supported_communities(links, labels))[solid]):
        return np.where(solid, supported, -1) if piece.level else supported
    if size >= _FIT_SIZE and _FIT_DEGREE * size <= links.nnz <= _FIT_MAX_LINKS:
        fitted = fit_block_model(Graph.from_adjacency(links, directed=False)).labels
        if _differ(fitted):
            return fitted
    if piece.level:
        return np.zeros_like(labels)
    if _differ(labels[solid]):
        log.info("The edges give these blocks little support: a random graph would divide about as well.")
    return labels


def _differ(labels: IntArray) -> bool:
    return bool((labels != labels[:1]).any())


def settle_levels(piece: Piece, children: list[Node], seed: int) -> list[Node]:
    """Dissolve parents whose parts have little to do with each other, and add those that are missing."""
    families = [child.children or [child] for child in children]
    children = [
        node
        for child, family, close in zip(children, families, _close_knit(piece, families), strict=True)
        for node in ([child] if close else family)
    ]
    while len(children) > 3:
        between = _between(piece, children)
        sizes = np.array([len(child.rows) for child in children])
        labels = _without_hangers_on(between, sizes, leiden(between, seed, trials=2))
        close = _close_knit(piece, [[children[i] for i in group] for group in groups(labels)])
        labels = np.where(close[labels], labels, len(close) + np.arange(len(labels)))
        if not close.any() or not _stand_apart(between, labels):
            break
        children = [_parent_of(piece, [children[i] for i in group], seed) for group in groups(labels)]
    return children


def _without_hangers_on(between: Sparse, sizes: IntArray, labels: IntArray) -> IntArray:
    """Modularity puts every block in some group. One that is no closer to it than to the rest leaves."""
    edges = between.tocoo()
    related = labels[edges.row] == labels[edges.col]
    inside, outside = (np.bincount(edges.row, edges.data * kind, len(sizes)) for kind in (related, ~related))
    totals = np.bincount(labels, sizes)[labels]
    belongs = inside * (sizes.sum() - totals) > _KEEP_CONTRAST * outside * (totals - sizes)
    regrouped: IntArray = np.where(belongs, labels, -1 - np.arange(len(labels)))
    return np.unique(regrouped, return_inverse=True)[1]


def _stand_apart(between: Sparse, labels: IntArray) -> bool:
    """Whether blocks link to those of their own label far more than their numbers of links explain."""
    volumes = between.sum(axis=1)
    totals = np.bincount(labels, volumes)
    inside = quotient(between, labels).diagonal().sum()
    chance_inside, chance_outside = totals @ totals - volumes @ volumes, totals.sum() ** 2 - totals @ totals
    outside = max(totals.sum() - inside, 0)
    return np.count_nonzero(totals) > 1 and inside * chance_outside > _NEW_CONTRAST * outside * chance_inside


def _parent_of(piece: Piece, family: list[Node], seed: int) -> Node:
    if len(family) == 1:
        return family[0]
    rows = np.sort(np.concatenate([node.rows for node in family]))
    return Node(
        rows, settle_levels(piece.take(np.searchsorted(piece.rows, rows), piece.level + 1), family, seed)
    )


def _close_knit(piece: Piece, families: list[list[Node]]) -> BoolArray:
    """Which families link more densely among themselves than to the rest, beyond the luck of the pick."""
    parts = [part for family in families for part in family]
    if len(parts) == len(families):
        return np.zeros(len(families), dtype=bool)
    counts = np.array([len(family) for family in families])
    family_of = np.repeat(np.arange(len(families)), counts)
    between = _between(piece, parts).tocoo()
    related = family_of[between.row] == family_of[between.col]
    inside = np.bincount(family_of[between.row], between.data * related, len(families)) / 2
    outside = np.bincount(family_of[between.row], between.data * ~related, len(families)).astype(float)

    sizes = np.array([len(part.rows) for part in parts], dtype=np.float64)
    totals = np.bincount(family_of, sizes)
    inside_pairs = (totals**2 - np.bincount(family_of, sizes**2)) / 2
    outside_pairs = totals * (sizes.sum() - totals)
    gain = rate_evidence(inside, outside, inside_pairs / (inside_pairs + outside_pairs))
    cost = gammaln(len(parts) + 1) - gammaln(counts + 1) - gammaln(len(parts) - counts + 1)
    denser = inside * outside_pairs > _KEEP_CONTRAST * outside * inside_pairs
    close: BoolArray = denser & (gain > cost * dispersion(piece.links))
    return close


def _between(piece: Piece, nodes: list[Node]) -> Sparse:
    """The weight between each two different `nodes`, which together make up `piece`."""
    labels = np.empty(len(piece.rows), dtype=np.int64)
    # A piece's rows ascend.
    places = np.searchsorted(piece.rows, np.concatenate([node.rows for node in nodes]))
    labels[places] = np.repeat(np.arange(len(nodes)), [len(node.rows) for node in nodes])
    between = quotient(piece.links, labels)
    return sparse.csr_array(between - sparse.diags_array(between.diagonal()))
