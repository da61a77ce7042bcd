"""First guesses at a pairing, for the sampler to improve."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ..kernels.colours import scramble
from ..kernels.matrices import z_scores
from ..match.joint import WITHIN, JointGraph
from ..match.padded import match_graphs
from ..match.soft import MAX_DENSE_VERTICES, soft_pairing
from ..settings import DeltaSettings

_OFFERS = 8
# Small graphs give the soft pairing little to go by, and a search over permutations is cheap for them.
_MAX_PERMUTED_VERTICES = 100
MAX_SOUGHT_VERTICES, _OCCURRENCES = 150, 4


class LookAlikes(NamedTuple):
    """(vertices of the first side, a few)"""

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
    ranks = range(1, min(_OFFERS, joint.blocks[1].size) + 1)
    gaps, nearest = KDTree(points[theirs]).query(points[ours], ranks, eps=1)
    return LookAlikes(nearest + theirs.start, gaps)


def first_guesses(
    joint: JointGraph, known: IntArray, alike: LookAlikes, rng: np.random.Generator
) -> list[IntArray]:
    """Each guess is (k, 2) vertices, the surest pairs first. A vertex can be in several of them."""
    sizes = sorted(block.size for block in joint.blocks)
    guesses = [_by_soft_pairing(joint, known, rng)]
    if sizes[1] > MAX_DENSE_VERTICES:
        # The soft pairing says nothing about the vertices inside a cell.
        nearest = np.argsort(alike.gaps[:, 0])
        guesses.append(np.column_stack([nearest, alike.nearest[nearest, 0]]))
    if sizes[1] <= _MAX_PERMUTED_VERTICES:
        guesses += _by_permutations(joint, rng)
    if 2 < sizes[0] <= min(MAX_SOUGHT_VERTICES, sizes[1] / 2):
        guesses += _by_occurrences(joint)
    return guesses


def _by_soft_pairing(joint: JointGraph, known: IntArray, rng: np.random.Generator) -> IntArray:
    plan, cells = soft_pairing(joint, known)
    single = [np.flatnonzero(np.diff(each.indptr) == 1) for each in cells]
    ours, theirs = (each.indices[each.indptr[rows]] for each, rows in zip(cells, single, strict=True))
    plan = plan[np.ix_(*single)]
    rows, columns = np.nonzero(plan >= np.minimum(0.01, 0.5 * plan.max(axis=1, keepdims=True)))
    order = np.argsort(-plan[rows, columns] * rng.uniform(1, 1.01, len(rows)))
    pairs: IntArray = np.column_stack([ours[rows], theirs[columns] + joint.spans[1].start])[order]
    return pairs


def _by_permutations(joint: JointGraph, rng: np.random.Generator) -> Iterator[IntArray]:
    """Method 2's matching, of the weights as they are and of weights that matter less."""
    arcs, (ours, theirs) = joint.arcs, joint.spans
    chosen = np.flatnonzero((arcs.layers % 2 == 0) & (arcs.reach == WITHIN))
    for power in 1, 0.3:
        matrix = joint.matrix(chosen, arcs.weights**power * (1 - 2 * (arcs.kinds % 2)))
        partner = match_graphs(
            matrix[ours, ours], matrix[theirs, theirs], seed=int(rng.integers(2**32))
        ).partner
        yield np.column_stack([np.arange(len(partner)), partner + theirs.start])[partner >= 0]


def _by_occurrences(joint: JointGraph) -> Iterator[IntArray]:
    """A part is not laid out like the whole, so it is searched for as an example is."""
    from ..nominate.search import find_occurrences

    small, large = sorted(joint.blocks, key=lambda block: block.size)
    example, scope = (Subgraph.whole(block.graph) for block in (small, large))
    found = find_occurrences([example], scope, DeltaSettings(use_coordinates=False), top=_OCCURRENCES)
    for mapping in found.mapping:
        if mapping is not None:
            pairs = np.column_stack([np.arange(small.size), mapping])[mapping >= 0]
            yield joint.renumbered(pairs if small is joint.blocks[0] else pairs[:, ::-1])
