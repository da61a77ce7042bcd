"""First guesses at a pairing, for the sampler to improve."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ..kernels.colours import scramble
from ..kernels.matrices import z_scores
from ..limits import (
    LOOK_ALIKE_OFFERS,
    MAX_DENSE_VERTICES,
    MAX_PERMUTED_VERTICES,
    MAX_SOUGHT_VERTICES,
    NEAR_TEXTS,
    SOUGHT_OCCURRENCES,
)
from ..match.joint import WITHIN, JointGraph
from ..match.padded import match_graphs
from ..match.soft import soft_pairing

# Known pairs guide the soft pairing alone if there are this many.
_LEAST_ANCHORS = 5
# Permutations are searched with the weights as they are, and with weights that matter less.
_WEIGHT_POWERS = (1, 0.3)


class LookAlikes(NamedTuple):
    """Both are (vertices of the first side, a few): vertices of the second, and how unlike they are."""

    nearest: IntArray
    gaps: FloatArray


def look_alikes(joint: JointGraph, rng: np.random.Generator) -> LookAlikes:
    """For each vertex of the first side, the nearest in categories, numbers and statistics, and how far."""
    from scipy.spatial import KDTree

    ours, theirs = joint.spans
    statistics = np.vstack([z_scores(joint.statistics[span]) for span in joint.spans])
    categories = (scramble(joint.categories) >> np.uint64(40)).astype(np.float64)
    points = np.hstack([statistics, 3 * np.nan_to_num(joint.numbers), categories])
    # Without this, vertices that look the same would all be offered the same few.
    points += rng.normal(0, 0.001, points.shape)
    ranks = range(1, min(LOOK_ALIKE_OFFERS, joint.blocks[1].size) + 1)
    gaps, nearest = KDTree(points[theirs]).query(points[ours], ranks, eps=1)
    return LookAlikes(nearest + theirs.start, gaps)


def text_offers(joint: JointGraph, alike: LookAlikes) -> Iterator[IntArray]:
    """For each text, (vertices of the first side, a few): vertices that have the same text or a near one.

    Where there is none, the nearest look-alike is offered again.
    """
    for holders, _ in _text_holders(joint):
        yield np.where(holders >= 0, holders, alike.nearest[:, :1])


def _text_holders(joint: JointGraph) -> Iterator[tuple[IntArray, FloatArray]]:
    """For each text: some vertices of the second side or -1, and their similarity over how many share it."""
    near, (ours, theirs) = joint.near_texts, joint.spans
    for column in np.unique(near.columns):
        own, held = joint.categories[ours, column], joint.categories[theirs, column]
        # A few holders of the same text are tried, and one of each near text.
        codes = np.column_stack(
            [*[np.where(own >= 0, own, -2)] * NEAR_TEXTS, near.codes[:, near.columns == column]]
        )
        similarity = np.column_stack(
            [np.ones((len(own), NEAR_TEXTS)), near.similarity[:, near.columns == column]]
        )
        order = np.argsort(held, kind="stable")
        low, high = (np.searchsorted(held[order], codes, side) for side in ("left", "right"))
        counts, turn = np.maximum(high - low, 1), np.add.outer(np.arange(len(own)), np.arange(codes.shape[1]))
        holders = order[np.minimum(low + turn % counts, len(order) - 1)] + theirs.start
        similarity[:, :NEAR_TEXTS] /= np.ceil(NEAR_TEXTS / counts[:, :1])
        yield np.where(high > low, holders, -1), similarity / counts


def _by_texts(joint: JointGraph) -> IntArray:
    """The pairs whose texts are most alike, summed over the features."""
    holders, similarity = map(np.hstack, zip(*_text_holders(joint), strict=True))
    found = holders >= 0
    sums = sparse.csr_array(
        (similarity[found], (np.nonzero(found)[0], holders[found])), (len(found), joint.size)
    ).tocoo()
    pairs: IntArray = np.column_stack([sums.row, sums.col])[np.argsort(-sums.data, kind="stable")]
    return pairs


def first_guesses(
    joint: JointGraph, known: IntArray, alike: LookAlikes, rng: np.random.Generator
) -> list[IntArray]:
    """Each guess is (k, 2) vertices, the surest pairs first. A vertex can be in several of them."""
    sizes = sorted(block.size for block in joint.blocks)
    guesses = [_by_soft_pairing(joint, known, rng)]
    if len(_anchors(known)) < len(known):
        guesses.append(_by_soft_pairing(joint, _anchors(known), rng))
    if sizes[1] > MAX_DENSE_VERTICES:
        # The soft pairing says nothing about the vertices inside a cell.
        nearest = np.argsort(alike.gaps[:, 0])
        guesses.append(np.column_stack([nearest, alike.nearest[nearest, 0]]))
    if joint.near_texts.codes.size:
        guesses.append(_by_texts(joint))
    # Small graphs give the soft pairing little to go by.
    if sizes[1] <= MAX_PERMUTED_VERTICES:
        guesses += [_by_permutation(joint, power, rng) for power in _WEIGHT_POWERS]
    if 2 < sizes[0] <= min(MAX_SOUGHT_VERTICES, sizes[1] / 2):
        guesses += _by_occurrences(joint)
    return guesses


def other_guesses(
    joint: JointGraph, known: IntArray, forbidden: IntArray, rng: np.random.Generator
) -> list[IntArray]:
    """Guesses that keep clear of the `forbidden` pairs."""
    guesses = [_by_soft_pairing(joint, _anchors(known), rng, forbidden)]
    if max(block.size for block in joint.blocks) <= MAX_PERMUTED_VERTICES:
        guesses.append(_by_permutation(joint, _WEIGHT_POWERS[-1], rng, forbidden - [0, joint.spans[1].start]))
    return guesses


def _anchors(known: IntArray) -> IntArray:
    """The known pairs, unless they are so few that they would turn only their own surroundings the right way.

    It is then better to find each mirror image whole, and let them choose.
    """
    return known if len(known) >= _LEAST_ANCHORS else known[:0]


def _by_soft_pairing(
    joint: JointGraph, known: IntArray, rng: np.random.Generator, forbidden: IntArray | None = None
) -> IntArray:
    """The pairs that the soft pairing leaves possible, among the vertices that are cells of their own."""
    plan, cells = soft_pairing(joint, known, forbidden)
    single = [np.flatnonzero(np.diff(each.indptr) == 1) for each in cells]
    ours, theirs = (each.indices[each.indptr[rows]] for each, rows in zip(cells, single, strict=True))
    plan = plan[np.ix_(*single)]
    rows, columns = np.nonzero(plan >= np.minimum(0.01, 0.5 * plan.max(axis=1, keepdims=True)))
    order = np.argsort(-plan[rows, columns] * rng.uniform(1, 1.01, len(rows)))
    pairs: IntArray = np.column_stack([ours[rows], theirs[columns] + joint.spans[1].start])[order]
    return pairs


def _by_permutation(
    joint: JointGraph, power: float, rng: np.random.Generator, forbidden: IntArray | None = None
) -> IntArray:
    """Method 2's matching, of the weights raised to `power`."""
    arcs, (ours, theirs) = joint.arcs, joint.spans
    chosen = np.flatnonzero((arcs.layers % 2 == 0) & (arcs.reach == WITHIN))
    matrix = joint.matrix(chosen, arcs.weights**power * (1 - 2 * (arcs.kinds % 2)))
    seed = int(rng.integers(2**32))
    partner = match_graphs(matrix[ours, ours], matrix[theirs, theirs], seed=seed, forbidden=forbidden).partner
    pairs: IntArray = np.column_stack([np.arange(len(partner)), partner + theirs.start])[partner >= 0]
    return pairs


def _by_occurrences(joint: JointGraph) -> Iterator[IntArray]:
    """A part is not laid out like the whole, so it is searched for as an example is."""
    from ..nominate.search import find_occurrences

    small, large = sorted(joint.blocks, key=lambda block: block.size)
    example, scope = (Subgraph.whole(block.graph) for block in (small, large))
    found = find_occurrences([example], scope, DeltaSettings(use_coordinates=False), top=SOUGHT_OCCURRENCES)
    for mapping in found.mapping:
        if mapping is not None:
            pairs = np.column_stack([np.arange(small.size), mapping])[mapping >= 0]
            yield joint.renumbered(pairs if small is joint.blocks[0] else pairs[:, ::-1])
