"""Blocks as bags of hashes: of their types, and of ever wider neighbourhoods (Weisfeiler and Lehman)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ...model.types import Types
from ..kernels.colours import labelled_arcs, recolour, scramble


@dataclass(frozen=True)
class Labelled:
    """Several graphs as one, with a hash for the type of each vertex, and the type and sign of each edge."""

    count: int
    owners: IntArray
    """The graph of each vertex."""
    sources: IntArray
    targets: IntArray
    vertex_labels: IntArray
    edge_labels: IntArray
    directed: bool

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> "Labelled":
        """Types and direction count only if every graph has them."""
        sizes = [graph.n_vertices for graph in graphs]
        starts = np.repeat(np.cumsum(sizes) - sizes, [graph.n_edges for graph in graphs])
        negative = np.concatenate([graph.weights for graph in graphs]) < 0
        return cls(
            len(graphs),
            np.repeat(np.arange(len(graphs)), sizes),
            np.concatenate([graph.sources for graph in graphs]) + starts,
            np.concatenate([graph.targets for graph in graphs]) + starts,
            scramble(_hashes([graph.vertex_types for graph in graphs], sum(sizes))),
            scramble(2 * _hashes([graph.edge_types for graph in graphs], len(starts)) + negative),
            all(graph.directed for graph in graphs),
        )

    def neighbourhoods(self, rounds: int) -> Iterator[IntArray]:
        """For each vertex, a hash of all that lies within one edge of it, then within two, and so on."""
        colours = self.vertex_labels
        leaving = labelled_arcs(self.sources, self.targets, self.edge_labels, len(colours))
        ways = (leaving, leaving.T) if self.directed else (leaving + leaving.T,)
        for _ in range(rounds):
            yield (colours := recolour(colours, *ways))

    def shared(self, colours: IntArray, first: int) -> FloatArray:
        """(first graphs, the others): the share of their vertices that can be paired by colour."""
        order = np.lexsort((colours, self.owners))
        colours, owners = colours[order], self.owners[order]
        is_new = np.r_[True, (colours[1:] != colours[:-1]) | (np.diff(owners) > 0)]
        # Numbering the repeats of a colour turns the lesser of two counts into an inner product.
        repeat = np.arange(len(order)) - np.flatnonzero(is_new)[np.cumsum(is_new) - 1]
        bags = self._counts(owners, colours + scramble(repeat))
        sizes = bags.sum(axis=1)
        found: FloatArray = (
            2 * (bags[:first] @ bags[first:].T).toarray() / (sizes[:first, None] + sizes[first:])
        )
        return found

    def label_gap(self, first: int) -> FloatArray:
        """(first graphs, the others): 0 if types and signs come in the same shares, 1 if in none."""
        alike = np.ones((first, self.count - first))
        for owners, labels in (
            (self.owners, self.vertex_labels),
            (self.owners[self.sources], self.edge_labels),
        ):
            if len(labels) and (labels != labels[0]).any():
                counts = self._counts(owners, labels)
                totals = counts.sum(axis=1)
                shares = (sparse.diags_array(1 / np.maximum(totals, 1)) @ counts).sqrt()
                overlap = (shares[:first] @ shares[first:].T).toarray() ** 2
                alike *= np.where(np.outer(totals[:first], totals[first:]) > 0, overlap, 1)
        return np.clip(1 - alike, 0, 1).round(9)

    def _counts(self, owners: IntArray, labels: IntArray) -> Sparse:
        distinct, columns = np.unique(labels, return_inverse=True)
        return sparse.csr_array((np.ones(len(labels)), (owners, columns)), shape=(self.count, len(distinct)))


def _hashes(types: Sequence[Types | None], length: int) -> IntArray:
    given = [each for each in types if each is not None]
    if len(given) < len(types):
        return np.zeros(length, dtype=np.int64)

    @cache
    def hashed(labels: tuple[tuple[str, ...], ...]) -> IntArray:
        return np.array([crc32(repr(each).encode()) for each in labels], dtype=np.int64)

    return np.concatenate([hashed(each.labels)[each.codes] for each in given])
