"""Which blocks belong under one parent: modularity alone lands on any level of a deep hierarchy.

A parent stands if a likelihood ratio test finds its parts denser among themselves, by more than it costs to
say which parts they are. Candidates for a missing parent come from modularity on the graph of the blocks.
"""

import numpy as np
from scipy.special import gammaln

from ...model.arrays import BoolArray, FloatArray, IntArray, groups
from .csr import CsrGraph
from .description_length import dispersion, rate_evidence
from .modularity import modularity_communities
from .tree import Branch, Piece

_KEEP_CONTRAST = 2.0
"""Siblings must be this many times as densely linked to each other as to the rest to keep their parent."""
_NEW_CONTRAST = 3.0
"""The same, for them to be given a new parent."""


def settle_levels(piece: Piece, children: list[Branch], seed: int) -> list[Branch]:
    """Dissolve parents whose parts have little to do with each other, and add those that are missing."""
    families = [child.children or [child] for child in children]
    parts = [part for family in families for part in family]
    if len(children) == len(parts) <= 3:
        return children
    between, scale = _between(piece.links, _labels(piece, parts)), dispersion(piece.links)
    if len(children) < len(parts):
        family_of = np.repeat(np.arange(len(families)), [len(family) for family in families])
        close = _close_knit(between, _sizes(parts), family_of, scale)
        children = [
            node
            for child, family, kept in zip(children, families, close, strict=True)
            for node in ([child] if kept else family)
        ]
        starts_child = ~close[family_of] | (np.diff(family_of, prepend=-1) > 0)
        between = _between(between, starts_child.cumsum() - 1)
    while len(children) > 3:
        sizes = _sizes(children)
        labels = _without_hangers_on(
            between, sizes, modularity_communities(between, seed, trials=2, passes=1)
        )
        close = _close_knit(between, sizes, labels, scale)
        labels = np.where(close[labels], labels, len(close) + np.arange(len(labels)))
        if not close.any() or not _stand_apart(between, labels):
            break
        labels = np.unique(labels, return_inverse=True)[1]
        children = [
            Branch(inner.rows, settle_levels(inner, [children[i] for i in group], seed))
            if len(group) > 1
            else children[group[0]]
            for inner, group in zip(
                piece.split(labels[_labels(piece, children)]), groups(labels), strict=True
            )
        ]
        between = _between(between, labels)
    return children


def _without_hangers_on(between: CsrGraph, sizes: FloatArray, labels: IntArray) -> IntArray:
    """Modularity puts every block in some group. One that is no closer to it than to the rest leaves."""
    rows = between.rows()
    related = labels[rows] == labels[between.neighbours]
    inside, outside = (np.bincount(rows, between.weights * kind, len(sizes)) for kind in (related, ~related))
    totals = np.bincount(labels, sizes)[labels]
    belongs = inside * (sizes.sum() - totals) > _KEEP_CONTRAST * outside * (totals - sizes)
    regrouped: IntArray = np.where(belongs, labels, -1 - np.arange(len(labels)))
    return np.unique(regrouped, return_inverse=True)[1]


def _stand_apart(between: CsrGraph, labels: IntArray) -> bool:
    """Whether blocks link to those of their own label far more than their numbers of links explain."""
    volumes = between.degrees()
    totals = np.bincount(labels, volumes)
    inside = between.weights[labels[between.rows()] == labels[between.neighbours]].sum()
    chance_inside, chance_outside = totals @ totals - volumes @ volumes, totals.sum() ** 2 - totals @ totals
    outside = max(totals.sum() - inside, 0)
    return np.count_nonzero(totals) > 1 and inside * chance_outside > _NEW_CONTRAST * outside * chance_inside


def _close_knit(between: CsrGraph, sizes: FloatArray, family_of: IntArray, scale: float) -> BoolArray:
    """Which families of parts link more densely within than to the rest, beyond the luck of the pick."""
    counts = np.bincount(family_of)
    starts_in = family_of[between.rows()]
    related = starts_in == family_of[between.neighbours]
    inside = np.bincount(starts_in, between.weights * related, len(counts)) / 2
    outside = np.bincount(starts_in, between.weights * ~related, len(counts)).astype(float)

    totals = np.bincount(family_of, sizes)
    inside_pairs = (totals**2 - np.bincount(family_of, sizes**2)) / 2
    outside_pairs = totals * (sizes.sum() - totals)
    gain = rate_evidence(inside, outside, inside_pairs / (inside_pairs + outside_pairs))
    cost = gammaln(len(sizes) + 1) - gammaln(counts + 1) - gammaln(len(sizes) - counts + 1)
    denser = inside * outside_pairs > _KEEP_CONTRAST * outside * inside_pairs
    close: BoolArray = denser & (gain > cost * scale)
    return close


def _between(links: CsrGraph, labels: IntArray) -> CsrGraph:
    """The weight between each two different labels."""
    between = links.quotient(labels)
    return between.where(between.rows() != between.neighbours)


def _labels(piece: Piece, nodes: list[Branch]) -> IntArray:
    """Which of the `nodes`, which together make up `piece`, holds each of its rows."""
    labels = np.empty(len(piece.rows), dtype=np.int64)
    # A piece's rows ascend.
    places = np.searchsorted(piece.rows, np.concatenate([node.rows for node in nodes]))
    labels[places] = np.repeat(np.arange(len(nodes)), [len(node.rows) for node in nodes])
    return labels


def _sizes(nodes: list[Branch]) -> FloatArray:
    return np.array([len(node.rows) for node in nodes], dtype=np.float64)
