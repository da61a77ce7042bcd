"""Colour refinement: labels and an order for vertices that come from structure alone."""

import numpy as np
from scipy import sparse

from ..model.arrays import IntArray, Sparse

_MAX_ROUNDS = 400


def scramble(values: IntArray) -> IntArray:
    """Well-mixed 64-bit hashes of integers (the SplitMix64 finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def canonical_order(adjacency: Sparse) -> IntArray:
    """An order of the vertices that gives the same matrix however they were numbered.

    Vertices are coloured by their neighbours' colours and edge weights until no class splits. Then one
    vertex of a tied class is singled out, and so on. That is exact when tied vertices are interchangeable,
    which fails only for highly regular graphs. Isolated vertices come last.
    """
    count = adjacency.shape[0]
    # Single precision forgives the rounding of parallel edges that were summed in another order.
    weight_rank = np.unique(adjacency.data.astype(np.float32), return_inverse=True)[1]
    leaving = sparse.csr_array(
        (scramble(weight_rank) | np.uint64(1), adjacency.indices, adjacency.indptr), shape=adjacency.shape
    )
    entering = leaving.T.tocsr()
    isolated = np.diff(leaving.indptr) + np.diff(entering.indptr) == 0
    colours = scramble(np.zeros(count, dtype=np.int64))
    classes = 0
    for _ in range(_MAX_ROUNDS):
        mixed = scramble(colours)
        colours = scramble(scramble(colours + leaving @ mixed) + entering @ mixed)
        distinct, first, sizes = np.unique(colours[~isolated], return_index=True, return_counts=True)
        if len(distinct) == count - isolated.sum():
            break
        if len(distinct) == classes:
            tied = np.flatnonzero(~isolated)[first[np.argmax(sizes > 1)]]
            chosen = _twins(leaving, entering, np.flatnonzero(colours == colours[tied]))
            colours[chosen] += scramble(np.arange(len(chosen)))
        classes = len(distinct)
    return np.lexsort((colours, isolated))


def _twins(leaving: Sparse, entering: Sparse, tied: IntArray) -> IntArray:
    """The first of `tied`, with those that have its very neighbours: all can be told apart at once."""
    names = scramble(np.arange(leaving.shape[0]))
    neighbours = (scramble(leaving @ names) + entering @ names)[tied]
    twins: IntArray = tied[neighbours == neighbours[0]]
    return twins
