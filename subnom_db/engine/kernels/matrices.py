"""Small operations on sparse and dense matrices that several methods share."""

from typing import Any

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.types import Types

# Weights count within this factor of their median, so that one wild value cannot drown the rest.
_WEIGHT_RANGE = 1e4


def clipped_weights(adjacency: Sparse) -> Sparse:
    """The matrix without loops, as positive weights in units of their median."""
    found = sparse.csr_array(adjacency, dtype=np.float64, copy=True)
    found.data[found.indices == np.repeat(np.arange(found.shape[0]), np.diff(found.indptr))] = 0
    found.eliminate_zeros()
    found.sort_indices()
    found.data = in_median_units(found.data)
    return found


def in_median_units(weights: FloatArray) -> FloatArray:
    """The sizes of nonzero weights over their median, clipped."""
    logs = np.log(np.minimum(np.abs(weights), 1e300))
    if len(logs):
        logs = np.clip(logs - np.median(logs), -np.log(_WEIGHT_RANGE), np.log(_WEIGHT_RANGE))
    found: FloatArray = np.exp(logs).astype(np.float32)
    return found


def normal_scores(values: FloatArray) -> FloatArray:
    """Each value as the normal quantile of its rank, which ignores units and outliers. NaN stays NaN."""
    from scipy.special import ndtri

    known = ~np.isnan(values)
    _, place, counts = np.unique(values[known].astype(np.float32), return_inverse=True, return_counts=True)
    found = np.full(len(values), np.nan, dtype=np.float32)
    found[known] = ndtri((np.cumsum(counts) - counts / 2) / max(len(place), 1))[place]
    return found


def z_scores(columns: FloatArray) -> FloatArray:
    """Each column with mean 0 and deviation 1, or all 0 if it is constant."""
    centred = columns - columns.mean(axis=0)
    found: FloatArray = (centred * inverse(centred.std(axis=0).round(6))).astype(np.float32)
    return found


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


def commonest_types(types: Types, most: int) -> IntArray:
    """Each one's type by its rank in number, from 0. The rare types share the last of `most` ranks."""
    counts = np.bincount(types.codes, minlength=len(types.labels))
    order = sorted(range(len(counts)), key=lambda code: (-counts[code], types.labels[code]))
    ranks: IntArray = np.minimum(np.argsort(order), most - 1).astype(np.int32)[types.codes]
    return ranks
