"""Adjacency spectral embedding, with its dimension chosen at an elbow of the singular values."""

from math import ceil, log2
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, Sparse
from ...model.errors import InputError

# Up to this many vertices LAPACK beats Lanczos iterations.
_DENSE_SIZE = 150
_TOLERANCE = 1e-6
_MAX_RESTARTS = 100


class Spectrum(NamedTuple):
    """The leading singular triplets, largest first: the matrix is near `left * values @ right.T`."""

    left: FloatArray
    values: FloatArray
    right: FloatArray


def embed(
    adjacency: Sparse | FloatArray,
    dimensions: int | None = None,
    *,
    directed: bool = False,
    elbow: int = 2,
    max_dimensions: int | None = None,
    augment: bool = True,
    seed: int = 0,
) -> FloatArray:
    """The adjacency spectral embedding of a graph.

    Parameters
    ----------
    adjacency
        The (n, n) weight matrix, sparse or dense.
    dimensions
        d. By default it is chosen at an elbow of the singular values.
    directed
        Whether to give out-positions and in-positions.
    elbow, max_dimensions
        Without `dimensions`: which elbow, among how many singular values (log2 n by default).
    augment
        Fill the diagonal first, from the degrees.
    seed
        Fixes the solver's start.

    Returns
    -------
    ndarray
        (n, d), or (n, 2d) if directed: out-positions, then in-positions. Dimensions beyond n are zero. Each
        column's sign is chosen to skew it to the right.

    Examples
    --------
    >>> embed(np.kron(np.eye(2), np.ones((5, 5))), 2).shape
    (10, 2)
    """
    size = adjacency.shape[0]
    if dimensions is not None and dimensions < 1:
        raise InputError(f"An embedding needs at least one dimension; got {dimensions}.")
    count = dimensions or max_dimensions or ceil(log2(max(size, 2)))
    matrix = augment_diagonal(adjacency) if augment else adjacency
    left, values, right = leading_spectrum(matrix, count, symmetric=not directed, seed=seed)
    kept = dimensions or elbows(values[: max(size, 1)], elbow)[-1]
    sides = [left, right] if directed else [left]
    return np.hstack([side[:, :kept] * np.sqrt(values[:kept]) for side in sides])


def augment_diagonal(adjacency: Sparse | FloatArray) -> Sparse | FloatArray:
    """Replace loops by degree / (n - 1), which estimates the diagonal that a simple graph lacks."""
    from scipy import sparse

    loops = adjacency.diagonal()
    degrees = (abs(adjacency).sum(axis=0) + abs(adjacency).sum(axis=1)) / 2 - abs(loops)
    change = degrees / max(len(loops) - 1, 1) - loops
    if sparse.issparse(adjacency):
        return sparse.csr_array(adjacency + sparse.diags_array(change, shape=adjacency.shape))
    return adjacency + np.diag(change)


def leading_spectrum(matrix: Sparse | FloatArray, count: int, *, symmetric: bool, seed: int = 0) -> Spectrum:
    """The `count` largest singular triplets of a square matrix, padded with zeros where it has fewer."""
    size = matrix.shape[0]
    left, values, right = np.zeros((size, count)), np.zeros(count), np.zeros((size, count))
    scale = float(abs(matrix).max()) if size else 0.0
    if scale > 0:
        solve = _solve_dense if size <= max(_DENSE_SIZE, 4 * count) else _solve_iteratively
        found = solve(matrix / scale, count, symmetric, seed)
        order = np.argsort(-found.values, kind="stable")[:count]
        signs = np.where((found.left[:, order] ** 3).sum(axis=0) < 0, -1, 1)
        left[:, : len(order)] = found.left[:, order] * signs
        right[:, : len(order)] = found.right[:, order] * signs
        values[: len(order)] = found.values[order] * scale
    return Spectrum(left, values, right)


def elbows(values: FloatArray, count: int = 2) -> list[int]:
    """Up to `count` elbows of descending values, each as the number of values that it keeps.

    Zhu and Ghodsi (2006): the split into two normal samples of equal variance with the highest
    likelihood, which is the one with the least squared error. Each later elbow splits the tail.

    >>> elbows(np.array([9.0, 8.8, 4.1, 4.0, 3.9, 0.2, 0.1]))
    [2, 5]
    """
    found: list[int] = []
    start = 0
    while len(found) < count and len(values) - start > 1 and values[start] > values[0] * _TOLERANCE:
        tail = values[start:] / values[0]
        heads = np.arange(1, len(tail))
        explained = np.cumsum(tail - tail.mean())[:-1] ** 2 / (heads * (len(tail) - heads))
        start += int(np.argmax(explained)) + 1
        found.append(start)
    return found or [1]


def _solve_dense(matrix: Sparse | FloatArray, count: int, symmetric: bool, seed: int) -> Spectrum:
    dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    if symmetric:
        return _from_eigenpairs(*np.linalg.eigh(dense))
    left, values, right = np.linalg.svd(dense)
    return Spectrum(left, values, right.T)


def _solve_iteratively(matrix: Sparse | FloatArray, count: int, symmetric: bool, seed: int) -> Spectrum:
    from scipy.sparse import linalg

    start = np.random.default_rng(seed).standard_normal(matrix.shape[0]).astype(matrix.dtype)
    try:
        if symmetric:
            return _from_eigenpairs(
                *linalg.eigsh(matrix, count, v0=start, tol=_TOLERANCE, maxiter=_MAX_RESTARTS)
            )
        left, values, right = linalg.svds(matrix, count, v0=start, tol=_TOLERANCE**0.5, maxiter=_MAX_RESTARTS)
    except linalg.ArpackError:
        # Lanczos stalls where singular values nearly tie, as on paths and grids; there any basis will do.
        from sklearn.utils.extmath import randomized_svd

        left, values, right = randomized_svd(matrix, count, n_iter=20, random_state=seed % 2**32)
    return Spectrum(left, values, right.T)


def _from_eigenpairs(values: FloatArray, vectors: FloatArray) -> Spectrum:
    return Spectrum(vectors, np.abs(values), vectors * np.where(values < 0, -1, 1))
