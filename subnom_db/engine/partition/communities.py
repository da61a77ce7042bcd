"""Leiden communities, and the tests by which the default keeps only the levels that the edges support.

Modularity alone splits noise, merges small blocks and lands on any level of a deep hierarchy. Each test
here asks whether a grouping explains more about the edges, in nats, than it takes to write it down.
"""

import numpy as np
from scipy import sparse
from scipy.special import entr, gammaln, rel_entr

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse, groups
from ...model.graph import Graph
from ...model.progress import log
from ..blockfit import fit_block_model
from .tree import Node, Piece

# Siblings must be this many times as densely linked to each other as to the rest to stay under one parent,
_KEEP_CONTRAST = 2.0
# and this many times to be given a new one.
_NEW_CONTRAST = 3.0
# A general block model needs about this many vertices, and this mean degree, to see what Leiden cannot.
_FIT_SIZE = 100
_FIT_DEGREE = 20
_FIT_MAX_LINKS = 1_000_000
# Small scopes are cheap and have many local optima, so they get several tries.
_TRIAL_EDGES = 100_000
_MAX_TRIALS = 8


def leiden(links: Sparse, seed: int, trials: int = 1) -> IntArray:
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
        iterations=2,
        seed=seed,
        trials=trials,
    )
    labels = np.empty(size, dtype=np.int64)
    labels[np.fromiter(found.keys(), np.int64, size)] = np.fromiter(found.values(), np.int64, size)
    return np.unique(labels, return_inverse=True)[1]


def split_by_leiden(piece: Piece, seed: int) -> IntArray:
    trials = 1 if piece.level else min(_MAX_TRIALS, 1 + _TRIAL_EDGES // max(piece.links.nnz, 1))
    return leiden(piece.links, seed, trials)


def split_where_supported(piece: Piece, seed: int) -> IntArray:
    """Communities that beat chance, or else the groups of a block model, which need not be communities.

    The scope itself is split even without support, since whoever asked wants blocks.
    """
    links, size = piece.links, len(piece.rows)
    labels = split_by_leiden(piece, seed)
    if labels.max() > 0 and _community_evidence(links, labels) > 0:
        return labels
    if size >= _FIT_SIZE and _FIT_DEGREE * size <= links.nnz <= _FIT_MAX_LINKS:
        fitted = fit_block_model(Graph.from_adjacency(links, directed=False)).labels
        if fitted.min() < fitted.max():
            return fitted
    if piece.level:
        return np.zeros_like(labels)
    if labels.max() > 0:
        log.info("The edges give these blocks little support: a random graph would divide about as well.")
    return labels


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
        labels = leiden(between, seed, trials=2)
        close = _close_knit(piece, [[children[i] for i in group] for group in groups(labels)])
        labels = np.where(close[labels], labels, len(close) + np.arange(len(labels)))
        if not close.any() or not _stand_apart(between, labels):
            break
        children = [_parent_of(piece, [children[i] for i in group], seed) for group in groups(labels)]
    return children


def _stand_apart(between: Sparse, labels: IntArray) -> bool:
    """Whether blocks link to those of their own label far more than their numbers of links explain."""
    volumes = between.sum(axis=1)
    totals = np.bincount(labels, volumes)
    inside = _quotient(between, labels).diagonal().sum()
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
    gain = _rate_evidence(inside, outside, inside_pairs / (inside_pairs + outside_pairs))
    cost = gammaln(len(parts) + 1) - gammaln(counts + 1) - gammaln(len(parts) - counts + 1)
    denser = inside * outside_pairs > _KEEP_CONTRAST * outside * inside_pairs
    close: BoolArray = denser & (gain > cost * _dispersion(piece.links))
    return close


def _community_evidence(links: Sparse, labels: IntArray) -> float:
    """Nats saved by a degree-corrected planted partition, after paying for the labels."""
    between = _quotient(links, labels)
    volumes = between.sum(axis=1)
    total, inside = volumes.sum() / 2, between.diagonal().sum() / 2
    gain = _rate_evidence(inside, total - inside, (volumes @ volumes) / (2 * total) ** 2)
    cost = len(labels) * entr(np.bincount(labels) / len(labels)).sum()
    return float(gain - cost * _dispersion(links))


def _rate_evidence(inside: FloatArray, outside: FloatArray, share: FloatArray) -> FloatArray:
    """The log likelihood ratio against one rate, under which `share` of the weight would be inside."""
    total = inside + outside
    gain: FloatArray = rel_entr(inside, total * share) + rel_entr(np.maximum(outside, 0), total * (1 - share))
    return gain


def _dispersion(links: Sparse) -> float:
    """The variance of a pair's weight over its mean, which turns sums of weights into counts of edges."""
    size, total = links.shape[0], links.data.sum()
    return float(links.data @ links.data / total - total / (size * (size - 1)))


def _between(piece: Piece, nodes: list[Node]) -> Sparse:
    """The weight between each two different `nodes`, which together make up `piece`."""
    labels = np.empty(len(piece.rows), dtype=np.int64)
    # A piece's rows ascend.
    places = np.searchsorted(piece.rows, np.concatenate([node.rows for node in nodes]))
    labels[places] = np.repeat(np.arange(len(nodes)), [len(node.rows) for node in nodes])
    between = _quotient(piece.links, labels)
    return sparse.csr_array(between - sparse.diags_array(between.diagonal()))


def _quotient(links: Sparse, labels: IntArray) -> Sparse:
    indicator = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return sparse.csr_array(indicator.T.tocsr() @ links @ indicator)
