"""The matrices that context is computed from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Subgraph

# Weights count within this factor of their median, so that one wild value cannot drown the rest.
_WEIGHT_RANGE = 1e4


def arcs_of(block: Subgraph) -> Sparse:
    """The block's adjacency without loops, as positive weights in units of their median."""
    whole = block.host.adjacency
    return clipped_weights(whole if block.size == whole.shape[0] else whole[block.members][:, block.members])


def clipped_weights(adjacency: Sparse) -> Sparse:
    found = sparse.csr_array(adjacency, dtype=np.float64, copy=True)
    found.data[found.indices == np.repeat(np.arange(found.shape[0]), np.diff(found.indptr))] = 0
    found.eliminate_zeros()
    found.sort_indices()
    logs = np.log(np.minimum(np.abs(found.data), 1e300))
    if len(logs):
        logs = np.clip(logs - np.median(logs), -np.log(_WEIGHT_RANGE), np.log(_WEIGHT_RANGE))
    found.data = np.exp(logs).astype(np.float32)
    return found


def places(around: Subgraph, vertices: IntArray) -> IntArray:
    """Where each of the host's `vertices` is in `around.members`, or -1."""
    found = np.minimum(np.searchsorted(around.members, vertices), around.size - 1)
    return np.where(around.members[found] == vertices, found, -1)


def indicators(around: Subgraph, blocks: Sequence[Subgraph]) -> Sparse:
    """(blocks, around.size): 1 where a block has that vertex."""
    columns = places(around, np.concatenate([block.members for block in blocks]))
    rows = np.repeat(np.arange(len(blocks)), [block.size for block in blocks])[columns >= 0]
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_array((ones, (rows, columns[columns >= 0])), shape=(len(blocks), around.size))


def scaled(matrix: Sparse, rows: Any = 1, columns: Any = 1) -> Sparse:
    """A CSR matrix with each row and each column multiplied by its own factor."""
    matrix = sparse.csr_array(matrix)
    by_row = np.repeat(np.broadcast_to(rows, matrix.shape[0]), np.diff(matrix.indptr))
    data = matrix.data * by_row * np.broadcast_to(columns, matrix.shape[1])[matrix.indices]
    return sparse.csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse(values: Any) -> FloatArray:
    """1 / values, and 0 where they are about 0."""
    values = np.asarray(values)
    found: FloatArray = (values > 1e-12) / np.maximum(values, np.float32(1e-12))
    return found


def unit_rows(matrix: Any) -> Any:
    """Dense or sparse rows scaled to length 1. A row of zeros stays so."""
    if sparse.issparse(matrix):
        return scaled(matrix, inverse(np.sqrt(matrix.power(2).sum(axis=1))))
    return matrix * inverse(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))[:, None]


def without_loops(matrix: Sparse) -> Sparse:
    found = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))
    found.eliminate_zeros()
    found.sort_indices()
    return found


def ramp(values: FloatArray | IntArray | float, zero: float, one: float) -> FloatArray:
    """0 at `zero` and beyond, 1 at `one` and beyond, and linear between."""
    found: FloatArray = np.clip((np.asarray(values, dtype=np.float64) - zero) / (one - zero), 0, 1)
    return found


def blend(first: FloatArray, second: FloatArray, share: FloatArray | float) -> FloatArray:
    """A geometric mean of two Δs, in which a very low one counts for much but 0 does not settle it."""
    floor = 0.07
    found: FloatArray = (first + floor) ** (1 - share) * (second + floor) ** share - floor
    return np.clip(found.round(12), 0, 1)


tamed = clipped_weights
