"""Triangle counting on each edge, by the "forward" algorithm (Schank and Wagner, 2005).

Each edge points to its busier end, so a triangle is one short path and the edge that closes it, and hubs
cost little. The counts are exact, except in a large and dense graph, where they come from a sample of the
paths.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ..limits import TRIANGLE_PATHS_PER_EDGE


class OrientedEdges(NamedTuple):
    """Each edge of a symmetric matrix once, in the row of its end of lower degree."""

    starts: IntArray
    ends: IntArray
    numbers: IntArray
    """For each entry of the symmetric matrix, the place of its edge in `ends`."""


class Triangles(NamedTuple):
    """Each has a value for each entry of the symmetric matrix."""

    counts: FloatArray
    resource_allocation: FloatArray
    """The sum, over the common neighbours, of the chance that a walk through one goes on to the other end."""


def count_triangles(links: Sparse) -> Sparse:
    """For each edge of a symmetric matrix without loops, the neighbours that its ends share.

    >>> count_triangles(sparse.csr_array(1 - np.eye(4))).toarray()[0].tolist()
    [0.0, 2.0, 2.0, 2.0]
    """
    links = links.sorted_indices()
    counts = triangles_on(orient_edges(links), np.diff(links.indptr)).counts
    found = sparse.csr_array((counts, links.indices, links.indptr), links.shape)
    found.eliminate_zeros()
    return found


def orient_edges(links: Sparse) -> OrientedEdges:
    """Of a symmetric CSR matrix without loops, whose rows are sorted."""
    # One index type, so that each loop is compiled once.
    indptr, indices = (each.astype(np.int32, copy=False) for each in (links.indptr, links.indices))
    edges = OrientedEdges(
        np.zeros_like(indptr), np.empty(links.nnz // 2, np.uint32), np.empty(links.nnz, np.int32)
    )
    _compiled(_orient)(indptr, indices, np.diff(indptr), indptr.copy(), edges)
    return edges


def triangles_on(edges: OrientedEdges, degrees: IntArray) -> Triangles:
    """The triangles on each edge, and the resource allocation index (Zhou, Lü and Zhang, 2009)."""
    starts, ends, numbers = edges
    paths = np.diff(starts)[ends].sum(dtype=np.int64)
    stride = 1 + int(paths) // (TRIANGLE_PATHS_PER_EDGE * len(ends) + 1)
    counts, allocated = np.zeros((2, len(ends)), dtype=np.float32)
    onward, marks = 1 / np.maximum(degrees - 1, 1), np.full(len(degrees), -1, dtype=np.int32)
    _compiled(_count)(starts, ends, stride, onward, marks, counts, allocated)
    return Triangles((stride * counts)[numbers], (stride * allocated)[numbers])


@cache
def _compiled(loop: Callable[..., None]) -> Callable[..., None]:
    """numba is imported on first use, since a default query between blocks loads this module in passing."""
    from .compiled import compiled

    return compiled(loop)


def _orient(
    indptr: IntArray, indices: IntArray, degrees: IntArray, mirrors: IntArray, edges: OrientedEdges
) -> None:
    number = 0
    for i in range(len(degrees)):
        for entry in range(indptr[i], indptr[i + 1]):
            j = indices[entry]
            if degrees[j] > degrees[i] or (degrees[j] == degrees[i] and j > i):
                edges.ends[number], edges.numbers[entry], edges.numbers[mirrors[j]] = j, number, number
                number += 1
            # Rows are sorted, so the next entry of row j is the mirror of the next edge to j.
            mirrors[j] += 1
        edges.starts[i + 1] = number


def _count(
    starts: IntArray,
    ends: IntArray,
    stride: int,
    onward: FloatArray,
    marks: IntArray,
    counts: FloatArray,
    allocated: FloatArray,
) -> None:
    """Follow one path in `stride`: from i by the edge `first` to j, and on by the edge `second`."""
    for i in range(len(marks)):
        for first in range(starts[i], starts[i + 1]):
            marks[ends[first]] = first
        for first in range(starts[i], starts[i + 1]):
            j = ends[first]
            second, stop = np.uint64(starts[j] + (i + j) % stride), np.uint64(starts[j + 1])
            while second < stop:
                closing = marks[ends[second]]
                if closing >= starts[i]:
                    counts[first] += 1
                    counts[second] += 1
                    counts[closing] += 1
                    allocated[first] += onward[ends[second]]
                    allocated[second] += onward[i]
                    allocated[closing] += onward[j]
                second += np.uint64(stride)
