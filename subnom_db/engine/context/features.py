"""Vertex properties, numeric or not, as distributions that can be compared across graphs."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import Column, FloatArray, Sparse
from ...model.errors import NotFoundError
from ...model.graph import Graph, Subgraph
from .matrices import inverse, scaled, unit_rows
from .settings import Settings

_BINS = 9


class Features:
    """Each property of a vertex is a distribution: over categories, or over overlapping ranges."""

    def __init__(self, names: Sequence[str], hosts: Iterable[Graph]) -> None:
        graphs = list(dict.fromkeys(hosts))
        self.names = tuple(dict.fromkeys(names))
        starts = np.cumsum([0, *(graph.n_vertices for graph in graphs)])
        self._start = dict(zip(graphs, starts.tolist(), strict=False))
        self._codes = [_encode([_column(graph, name) for graph in graphs]) for name in self.names]

    def of_vertices(self, block: Subgraph) -> Sparse:
        """Rows whose inner product is the share of the properties on which two vertices agree."""
        rows = block.members + self._start[block.host]
        return unit_rows(sparse.hstack([codes[rows].sqrt() for codes in self._codes], format="csr"))

    def delta(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph]) -> FloatArray:
        """The Hellinger distance between two blocks' distributions, averaged over the properties."""
        ours, theirs = self._members(examples), self._members(candidates)
        distances = []
        for codes in self._codes:
            first, second = (_shares(members @ codes).sqrt() for members in (ours, theirs))
            overlap = (first @ second.T).toarray().astype(np.float64)
            distances.append(np.sqrt(np.clip(1 - overlap, 0, 1).round(6)))
        found: FloatArray = np.mean(distances, axis=0)
        return found

    def _members(self, blocks: Sequence[Subgraph]) -> Sparse:
        columns = np.concatenate([block.members + self._start[block.host] for block in blocks])
        pointers = np.cumsum([0, *(block.size for block in blocks)])
        shape = (len(blocks), self._codes[0].shape[0])
        return sparse.csr_array((np.ones(len(columns)), columns, pointers), shape=shape)


def chosen_features(settings: Settings, blocks: Sequence[Subgraph]) -> Features | None:
    return Features(settings.features, (block.host for block in blocks)) if settings.features else None


def _column(graph: Graph, name: str) -> Column:
    if name not in graph.properties:
        raise NotFoundError.among("vertex property", name, graph.properties, "The graph has no such column.")
    return graph.properties[name]


def _encode(columns: list[Column]) -> Sparse:
    """(vertices, bins), with an empty row where the value is missing."""
    if all(column.dtype.kind in "iuf" for column in columns):
        return _encode_numbers(np.concatenate(columns).astype(np.float64))
    values = [value for column in columns for value in column.tolist()]
    rows = [row for row, value in enumerate(values) if value is not None and value == value]
    labels, codes = np.unique([str(values[row]) for row in rows], return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes)), shape=(len(values), max(1, len(labels))))


def _encode_numbers(values: FloatArray) -> Sparse:
    """Bins are by rank, which makes the unit and any outliers irrelevant."""
    known = np.sort(values[~np.isnan(values)])
    rank = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / max(1, 2 * len(known))
    nearness = np.exp(-0.5 * (rank[:, None] * (_BINS - 1) - np.arange(_BINS)) ** 2)
    return _shares(sparse.csr_array(nearness * ~np.isnan(values)[:, None]))


def _shares(counts: Sparse) -> Sparse:
    return scaled(counts, inverse(counts.sum(axis=1)))
