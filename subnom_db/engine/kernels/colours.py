"""Colour refinement (Weisfeiler and Leman, 1968): labels and an order that come from structure alone.

Colours are 64-bit hashes, and the multiset of a vertex's neighbours is a sum of hashes. So a round is one
sparse product, and a colour means the same in every graph.
"""

import numpy as np
from scipy import sparse

from ...model.arrays import IntArray, Sparse
from ..limits import CANONICAL_ORDER_ENTRIES


def scramble(values: IntArray) -> IntArray:
    """Well-mixed 64-bit hashes of integers (the SplitMix64 finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    hashes: IntArray = mixed ^ (mixed >> np.uint64(31))
    return hashes


def labelled_arcs(tails: IntArray, heads: IntArray, labels: IntArray | int, size: int) -> Sparse:
    """A matrix of hashes for `recolour`, through which each tail sees its head and the arc's label."""
    marks = scramble(np.broadcast_to(labels, len(tails))) | np.uint64(1)
    return sparse.csr_array((marks, (tails, heads)), (size, size))


def recolour(colours: IntArray, *ways: Sparse) -> IntArray:
    """One round: two vertices keep one colour only if they see the same colours along each of `ways`.

    Each way is a uint64 matrix, such as `labelled_arcs` or its transpose.
    """
    seen = scramble(colours)
    for way in ways:
        colours = scramble(colours.astype(np.uint64) + way @ seen)
    return colours


def refine(colours: IntArray, *ways: Sparse, rounds: int) -> IntArray:
    """`recolour` until no class splits, or at most `rounds` times.

    >>> path = labelled_arcs(np.arange(4), np.arange(1, 5), 0, 5)
    >>> colours = refine(np.zeros(5, dtype=np.uint64), path + path.T, rounds=10)
    >>> len(set(colours.tolist())), bool(colours[0] == colours[4])
    (3, True)
    """
    classes = 0
    for _ in range(rounds):
        colours = recolour(colours, *ways)
        classes, before = len(np.unique(colours)), classes
        if classes in (before, len(colours)):
            break
    return colours


def canonical_order(adjacency: Sparse, rounds: int | None = None) -> IntArray:
    """An order of the vertices that gives the same matrix however they were numbered.

    Vertices are coloured by their neighbours' colours and edge weights until no class splits. Then one
    vertex of a tied class is singled out, and so on. That is exact when tied vertices are interchangeable,
    which fails only for highly regular graphs. Isolated vertices come last. Ties that are left after
    `rounds` stay in their given order.
    """
    count = adjacency.shape[0]
    # Rounding forgives parallel edges that were summed in another order.
    weights = (adjacency.data.astype(np.float64).view(np.int64) + 2**19) >> 20
    leaving = sparse.csr_array(
        (scramble(weights) | np.uint64(1), adjacency.indices, adjacency.indptr), adjacency.shape
    )
    entering = leaving.T.tocsr()
    isolated = np.diff(leaving.indptr) + np.diff(entering.indptr) == 0
    colours = scramble(np.zeros(count, dtype=np.int64))
    classes = 0
    # However small the graph, a round costs as much as 2,000 entries.
    for _ in range(rounds or max(4, CANONICAL_ORDER_ENTRIES // (adjacency.nnz + count + 2_000))):
        colours = recolour(colours, leaving, entering)
        distinct, first, sizes = np.unique(colours[~isolated], return_index=True, return_counts=True)
        if len(distinct) == count - isolated.sum():
            break
        if len(distinct) == classes:
            tied = np.flatnonzero(~isolated)[first[np.argmax(sizes > 1)]]
            chosen = _twins(leaving, entering, np.flatnonzero(colours == colours[tied]))
            colours[chosen] = colours[chosen] + scramble(np.arange(len(chosen)))
        classes = len(distinct)
    order: IntArray = np.lexsort((colours, isolated))
    return order


def in_canonical_order(adjacency: Sparse) -> tuple[Sparse, IntArray]:
    """The reordered matrix, and the vertex in each of its rows."""
    order = canonical_order(adjacency)
    return adjacency[order].tocsc()[:, order].tocsr(), order


def _twins(leaving: Sparse, entering: Sparse, tied: IntArray) -> IntArray:
    """The first of `tied`, with those that have its very neighbours: all can be told apart at once."""
    names = scramble(np.arange(leaving.shape[0]))
    neighbours = (scramble(leaving @ names) + entering @ names)[tied]
    twins: IntArray = tied[neighbours == neighbours[0]]
    return twins
