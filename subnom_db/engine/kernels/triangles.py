"""Counts the triangles on each edge."""

import numpy as np
from scipy import sparse

from ...model.arrays import Sparse, ranges

_PATHS_AT_ONCE = 2_000_000
# Past this many paths for each edge they are sampled, which bounds the work in a nearly complete graph.
_PATHS_PER_EDGE = 40


def count_triangles(links: Sparse) -> Sparse:
    """For each edge of a symmetric 0/1 matrix without loops, the neighbours that its ends share.

    >>> count_triangles(sparse.csr_array(1 - np.eye(4))).toarray()[0].tolist()
    [0.0, 2.0, 2.0, 2.0]
    """
    # With edges pointing to the busier end, each triangle is one short path and the edge that closes it.
    rank = np.argsort(np.argsort(np.diff(links.indptr), kind="stable"))
    tails, heads = links.nonzero()
    tails, heads = tails[rank[tails] < rank[heads]], heads[rank[tails] < rank[heads]]
    numbers = sparse.csr_array((np.arange(1, len(tails) + 1), (tails, heads)), links.shape)
    starts, stops = numbers.indptr[heads], numbers.indptr[heads + 1]
    paths = int((stops - starts).sum())
    share = min(1, (_PATHS_PER_EDGE * len(tails) + _PATHS_AT_ONCE) / max(paths, 1))
    lengths = np.ceil(share * (stops - starts)).astype(np.int64)
    starts = starts + np.random.default_rng(0).integers(stops - starts - lengths + 1)
    counts = np.zeros(len(tails))
    for batch in (
        np.array_split(np.flatnonzero(lengths), 1 + lengths.sum() // _PATHS_AT_ONCE) if paths else ()
    ):
        first = np.repeat(batch, lengths[batch])
        second = ranges(starts[batch], starts[batch] + lengths[batch])
        third = numbers[tails[first], numbers.indices[second]] - 1
        found = np.r_[first[third >= 0], numbers.data[second[third >= 0]] - 1, third[third >= 0]]
        counts += np.bincount(found, minlength=len(tails))
    half = sparse.csr_array((counts / share, (tails, heads)), links.shape)
    return sparse.csr_array(half + half.T)
