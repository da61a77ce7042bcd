"""A weighted graph in compressed sparse rows, with the few operations that partitioning needs.

They are compiled, and cost microseconds on the thousands of small blocks, where SciPy's checks cost more.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ..kernels.compiled import compiled


class CsrGraph(NamedTuple):
    """The arrays of a square CSR matrix. Unsigned indices spare numba its checks for negative ones."""

    starts: IntArray
    neighbours: IntArray
    weights: FloatArray

    @classmethod
    def of(cls, matrix: Sparse) -> "CsrGraph":
        starts, neighbours = (
            array.astype(np.int32, copy=False).view(np.uint32) for array in (matrix.indptr, matrix.indices)
        )
        return cls(starts, neighbours, matrix.data.astype(np.float64, copy=False))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def nnz(self) -> int:
        return len(self.neighbours)

    def matrix(self) -> Sparse:
        return sparse.csr_array(
            (self.weights, self.neighbours.view(np.int32), self.starts.view(np.int32)),
            shape=(self.size, self.size),
        )

    def rows(self) -> IntArray:
        """The row of each entry."""
        return np.repeat(np.arange(self.size), self.starts[1:] - self.starts[:-1])

    def degrees(self) -> FloatArray:
        return _row_sums(self.starts, self.weights)

    def quotient(self, labels: IntArray) -> "CsrGraph":
        """The weight between each two labels, which count from 0. Inside a label, an edge counts twice."""
        return CsrGraph(*_quotient(*self, labels.astype(np.uint32, copy=False)))

    def inside(self, labels: IntArray) -> tuple[list[IntArray], list["CsrGraph"]]:
        """For each label from 0 up, its rows and the links among them."""
        order, stops, starts, neighbours, weights = _inside(*self, labels.astype(np.uint32, copy=False))
        spans = list(zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True))
        bounds = starts[stops].tolist()
        return [order[first:last] for first, last in spans], [
            CsrGraph(starts[first : last + 1] - np.uint32(start), neighbours[start:stop], weights[start:stop])
            for (first, last), start, stop in zip(spans, bounds, bounds[1:], strict=False)
        ]

    def where(self, kept: BoolArray) -> "CsrGraph":
        """With only some of the entries."""
        starts = np.concatenate([[0], kept.cumsum()])[self.starts].astype(np.uint32)
        return CsrGraph(starts, self.neighbours[kept], self.weights[kept])

    def reordered_transpose(self, order: IntArray) -> "CsrGraph":
        """With row and column i taken from `order[i]`, and each row's neighbours ascending."""
        return CsrGraph(*_reordered_transpose(*self, order.astype(np.uint32, copy=False)))


@compiled
def _row_sums(starts: IntArray, weights: FloatArray) -> FloatArray:
    sums = np.zeros(len(starts) - 1)
    for row in range(len(sums)):
        for entry in range(starts[row], starts[row + 1]):
            sums[row] += weights[entry]
    return sums


@compiled
def _starts(labels: IntArray, count: int) -> IntArray:
    """Where each label would start if they were sorted, and then their end."""
    starts = np.zeros(count + 1, np.uint32)
    for label in labels:
        starts[label + 1] += 1
    for label in range(count):
        starts[label + 1] += starts[label]
    return starts


@compiled
def _grouped(labels: IntArray) -> tuple[IntArray, IntArray]:
    count = 0
    for label in labels:
        count = max(count, label + 1)
    stops = _starts(labels, count)
    order, free = np.empty(len(labels), np.uint32), stops.copy()
    for row in range(len(labels)):
        order[free[labels[row]]] = row
        free[labels[row]] += 1
    return order, stops


@compiled
def _quotient(
    starts: IntArray, neighbours: IntArray, weights: FloatArray, labels: IntArray
) -> tuple[IntArray, IntArray, FloatArray]:
    order, stops = _grouped(labels)
    new_starts = np.zeros(len(stops), np.uint32)
    others, sums = np.empty(len(neighbours) + 1, np.uint32), np.empty(len(neighbours))
    tally = np.zeros(len(stops))
    filled = 0
    for label in range(len(stops) - 1):
        for row in order[stops[label] : stops[label + 1]]:
            for entry in range(starts[row], starts[row + 1]):
                other = labels[neighbours[entry]]
                others[filled] = other
                filled += tally[other] == 0
                tally[other] += weights[entry]
        for entry in range(new_starts[label], filled):
            sums[entry], tally[others[entry]] = tally[others[entry]], 0
        new_starts[label + 1] = filled
    return new_starts, others[:filled], sums[:filled]


@compiled
def _inside(
    starts: IntArray, neighbours: IntArray, weights: FloatArray, labels: IntArray
) -> tuple[IntArray, IntArray, IntArray, IntArray, FloatArray]:
    order, stops = _grouped(labels)
    places, new_starts = np.empty(len(order), np.uint32), np.zeros(len(order) + 1, np.uint32)
    for place in range(len(order)):
        places[order[place]] = place - stops[labels[order[place]]]
    kept, kept_weights = np.empty(len(neighbours) + 1, np.uint32), np.empty(len(neighbours) + 1)
    filled = 0
    for place in range(len(order)):
        row = order[place]
        for entry in range(starts[row], starts[row + 1]):
            kept[filled], kept_weights[filled] = places[neighbours[entry]], weights[entry]
            filled += labels[neighbours[entry]] == labels[row]
        new_starts[place + 1] = filled
    return order, stops, new_starts, kept, kept_weights


@compiled
def _reordered_transpose(
    starts: IntArray, neighbours: IntArray, weights: FloatArray, order: IntArray
) -> tuple[IntArray, IntArray, FloatArray]:
    old_starts = _starts(neighbours, len(order))
    new_starts, free = np.zeros(len(order) + 1, np.uint32), np.empty(len(order), np.uint32)
    for place in range(len(order)):
        free[order[place]] = new_starts[place]
        new_starts[place + 1] = new_starts[place] + old_starts[order[place] + 1] - old_starts[order[place]]
    moved, moved_weights = np.empty(len(neighbours), np.uint32), np.empty(len(neighbours))
    for place in range(len(order)):
        for entry in range(starts[order[place]], starts[order[place] + 1]):
            moved[free[neighbours[entry]]], moved_weights[free[neighbours[entry]]] = place, weights[entry]
            free[neighbours[entry]] += 1
    return new_starts, moved, moved_weights
