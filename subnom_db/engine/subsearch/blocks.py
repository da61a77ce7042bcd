"""Communities of the kept vertices, and the estimate Γ̂ that the slides make from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from .links import LabelledLinks


def one_hot(labels: IntArray, count: int) -> FloatArray:
    """(n, K), with a row of zeros for the label -1."""
    return np.asarray(np.eye(count + 1, count, dtype=np.float32)[labels])


def count_pairs(sizes: IntArray | FloatArray) -> FloatArray:
    """(K, K): the possible links, at least 1. A vertex is not its own possible neighbour."""
    return np.asarray(np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1.0))


@dataclass(frozen=True, eq=False)
class BlockAssignment:
    """Outliers have a label too: the community that they are measured against."""

    links: LabelledLinks
    labels: IntArray
    kept: BoolArray
    corrected: bool = False
    """Whether each vertex has its own propensity θ, as in Karrer and Newman (2011)."""

    @classmethod
    def of(
        cls, links: LabelledLinks, labels: IntArray, kept: BoolArray, corrected: bool = False
    ) -> "BlockAssignment":
        return cls(links, labels, kept, corrected).moved(labels, kept)

    def moved(self, labels: IntArray, kept: BoolArray) -> "BlockAssignment":
        """Another state, renumbered so that every community has a kept vertex."""
        occupied = np.bincount(labels[kept], minlength=labels.max() + 1) > 0
        numbers = np.maximum(np.cumsum(occupied) - 1, 0)
        return replace(self, labels=numbers[labels], kept=kept)

    def divided(self, count: int) -> "BlockAssignment":
        """Halve the largest community until there are `count`, where the links tell no more apart."""
        blocks = self
        while blocks.count < count:
            largest = np.flatnonzero(blocks.kept & (blocks.labels == blocks.sizes.argmax()))
            labels = blocks.labels.copy()
            labels[largest[::2]] = blocks.count
            blocks = blocks.moved(labels, blocks.kept)
        return blocks

    @cached_property
    def sizes(self) -> IntArray:
        return np.bincount(self.labels[self.kept])

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def pairs(self) -> FloatArray:
        return count_pairs(self.sizes)

    @cached_property
    def membership(self) -> FloatArray:
        """(n, K), with a 1 for each kept vertex."""
        return one_hot(np.where(self.kept, self.labels, -1), self.count)

    def totals(self, matrix: Sparse) -> FloatArray:
        """(K, K): the sum of the entries from each community to each."""
        return self._by_community(matrix @ self.membership)

    @cached_property
    def tallies(self) -> FloatArray:
        """(n, K): each vertex's links to the kept vertices of each community."""
        return np.asarray(self.links.matrix @ self.membership)

    @cached_property
    def degrees(self) -> FloatArray:
        return np.asarray(self.tallies @ np.ones(self.count, dtype=np.float32))

    @cached_property
    def connectivity(self) -> FloatArray:
        """The unbiased Γ̂, whichever way links point."""
        return self._by_community(self.tallies) / self.pairs

    @cached_property
    def propensities(self) -> FloatArray:
        """θ: each degree over the mean of its community, or 1 without degree correction."""
        if not self.corrected:
            return np.ones(len(self.kept))
        means = (self.connectivity * self.pairs).sum(axis=1) / self.sizes
        return np.asarray(self.degrees / np.where(means > 0, means, 1)[self.labels])

    def _by_community(self, rows: FloatArray) -> FloatArray:
        labels = np.where(self.kept, self.labels, self.count)
        return np.transpose([np.bincount(labels, column, self.count + 1)[:-1] for column in rows.T])
