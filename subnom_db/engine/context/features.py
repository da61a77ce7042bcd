"""Properties of vertices or edges, numeric or not, as distributions that can be compared across graphs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import Column, FloatArray, Sparse
from ...model.errors import NotFoundError
from ...model.graph import Graph, Subgraph
from ..kernels.matrices import inverse, scaled

_BINS = 9


def feature_delta(
    names: Sequence[str], examples: Sequence[Subgraph], candidates: Sequence[Subgraph]
) -> FloatArray:
    """The Hellinger distance between two blocks' distributions, averaged over the properties.

    A distribution is over categories, or over overlapping ranges of the values' ranks in their graphs.
    """
    blocks, distances = [*examples, *candidates], []
    hosts = list(dict.fromkeys(block.host for block in blocks))
    for name in dict.fromkeys(names):
        columns = [_column(block.graph, name) for block in blocks]
        owners = np.repeat(np.arange(len(blocks)), list(map(len, columns)))
        if all(column.dtype.kind in "iuf" for column in columns):
            everywhere = np.concatenate([_column(host, name) for host in hosts]).astype(np.float64)
            bins = _ranges(np.concatenate(columns).astype(np.float64), everywhere)
        else:
            bins = _categories([value for column in columns for value in column.tolist()])
        members = sparse.csr_array(
            (np.ones(len(owners)), (owners, np.arange(len(owners)))), shape=(len(blocks), len(owners))
        )
        roots = _shares(members @ bins).sqrt()
        overlap = (roots[: len(examples)] @ roots[len(examples) :].T).toarray().astype(np.float64)
        distances.append(np.sqrt(np.clip(1 - overlap, 0, 1).round(6)))
    found: FloatArray = np.mean(distances, axis=0)
    return found


def _column(graph: Graph, name: str) -> Column:
    columns = {**graph.edge_properties, **graph.properties}
    if name not in columns:
        raise NotFoundError.among("property", name, columns, "The graph has no such column.")
    return columns[name]


def _categories(values: list[object]) -> Sparse:
    """(values, bins), with an empty row where the value is missing."""
    rows = [row for row, value in enumerate(values) if value is not None and value == value]
    labels, codes = np.unique([str(values[row]) for row in rows], return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes)), shape=(len(values), max(1, len(labels))))


def _ranges(values: FloatArray, everywhere: FloatArray) -> Sparse:
    """Bins are by rank, which makes the unit and any outliers irrelevant."""
    known = np.sort(everywhere[~np.isnan(everywhere)])
    rank = (np.searchsorted(known, values) + np.searchsorted(known, values, "right")) / max(1, 2 * len(known))
    nearness = np.exp(-0.5 * (rank[:, None] * (_BINS - 1) - np.arange(_BINS)) ** 2)
    return _shares(sparse.csr_array(nearness * ~np.isnan(values)[:, None]))


def _shares(counts: Sparse) -> Sparse:
    return scaled(counts, inverse(counts.sum(axis=1)))
