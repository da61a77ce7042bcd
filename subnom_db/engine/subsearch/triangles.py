"""The triangles on each link, which rings have too many of and spam too few."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..compiled import compiled
from .links import Links


class Triangles(NamedTuple):
    """For each entry of the links' matrix."""

    counts: FloatArray
    closure: FloatArray
    """Each third vertex counts by the chance that a walk through it goes on to this end."""


def count_triangles(links: Links) -> Triangles:
    matrix = links.matrix
    if links.is_all_linked:
        # There they say nothing, and would take cubic time.
        return Triangles(*np.zeros((2, matrix.nnz), dtype=np.float32))
    return Triangles(*_count(matrix.indptr, matrix.indices))


@compiled
def _count(indptr: IntArray, indices: IntArray) -> tuple[FloatArray, FloatArray]:
    """Each link is followed only towards the higher degree, so hubs cost little."""
    size, degrees = len(indptr) - 1, np.diff(indptr)
    starts, ends = np.zeros(size + 1, np.int32), np.empty(len(indices) // 2, np.uint32)
    numbers, waiting = np.empty(len(indices), np.int32), indptr[:-1].copy()
    for i in range(size):
        number = starts[i]
        for entry in range(indptr[i], indptr[i + 1]):
            j = indices[entry]
            if degrees[j] > degrees[i] or (degrees[j] == degrees[i] and j > i):
                ends[number], numbers[entry], numbers[waiting[j]] = j, number, number
                number += 1
            # Rows are sorted, so this is where row j holds i.
            waiting[j] += 1
        starts[i + 1] = number

    counts, closure = np.zeros(len(ends), np.float32), np.zeros(len(ends), np.float32)
    marks, onward = np.full(size, -1, np.int32), 1 / np.maximum(degrees - 1, 1)
    for i in range(size):
        for first in range(starts[i], starts[i + 1]):
            marks[ends[first]] = first
        for first in range(starts[i], starts[i + 1]):
            j = ends[first]
            for second in range(np.uint32(starts[j]), np.uint32(starts[j + 1])):
                third = marks[ends[second]]
                if third >= starts[i]:
                    counts[first] += 1
                    counts[second] += 1
                    counts[third] += 1
                    closure[first] += onward[ends[second]]
                    closure[second] += onward[i]
                    closure[third] += onward[j]
    return counts[numbers], closure[numbers]
