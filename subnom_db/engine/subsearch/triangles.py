"""The triangles on each link, which rings have too many of and spam too few."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled
from .links import Links


class Triangles(NamedTuple):
    """For each entry of the links' matrix."""

    counts: FloatArray
    closure: FloatArray
    """Each third vertex counts by the chance that a walk through it goes on to this end."""


def count_triangles(links: Links) -> Triangles:
    # Where all are linked they say nothing, and would take cubic time.
    if links.is_all_linked:
        return Triangles(*np.zeros((2, links.matrix.nnz), dtype=np.float32))
    starts, ends, numbers = links.oriented
    counts, closure = np.zeros((2, len(ends)), dtype=np.float32)
    onward, marks = 1 / np.maximum(links.degrees - 1, 1), np.full(links.size, -1, dtype=np.int32)
    _count(starts, ends, onward, marks, counts, closure)
    return Triangles(counts[numbers], closure[numbers])


@compiled
def _count(
    starts: IntArray,
    ends: IntArray,
    onward: FloatArray,
    marks: IntArray,
    counts: FloatArray,
    closure: FloatArray,
) -> None:
    for i in range(len(marks)):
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
