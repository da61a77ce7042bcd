"""The partitioner of Al-Qadhi et al. (2022): adjacency spectral embedding, then Gaussian mixtures by BIC."""

import warnings
from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import MissingExtraError
from ..kernels.embedding import embed
from ..limits import CLUSTERED_SAMPLE, MIXTURE_COMPONENTS
from .tree import Piece

_PATIENCE = 3
"""The components in a row that may fail to lower the BIC."""
_COVARIANCES = ("full", "tied")

MixtureFitter = Callable[[FloatArray, range, int], Any]


def split_by_mixture(
    piece: Piece, mixture: MixtureFitter, directed: bool, parts: int | None, dimensions: int | None, seed: int
) -> IntArray:
    """`parts` fixes the number of blocks at the top level."""
    from sklearn.exceptions import ConvergenceWarning

    size = len(piece.rows)
    searched = min(MIXTURE_COMPONENTS, isqrt(size) + 1)
    positions = embed(piece.links.matrix(), dimensions, directed=directed, max_dimensions=searched, seed=seed)
    points = np.hstack([_unit_spread(positions), _unit_spread(piece.features)])
    sample = points[np.random.default_rng(seed).permutation(size)[: max(CLUSTERED_SAMPLE, 10 * (parts or 0))]]
    distinct = len(np.unique(sample.round(6), axis=0))
    if parts and not piece.level:
        counts = range(min(parts, distinct), min(parts, distinct) + 1)
    else:
        # A component needs more vertices than dimensions, or its covariance collapses and BIC adores it.
        counts = range(1, min(MIXTURE_COMPONENTS, distinct, len(sample) // (points.shape[1] + 2)) + 1)
    if counts.stop <= 2:
        return np.zeros(size, dtype=np.int64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels: IntArray = mixture(sample, counts, seed).predict(points)
    return labels


def best_by_bic(points: FloatArray, counts: range, seed: int) -> Any:
    """Add components until several in a row fail to lower the BIC."""
    from sklearn.mixture import GaussianMixture

    best, lowest = None, np.inf
    for count in counts:
        if best is not None and count > best.n_components + _PATIENCE:
            break
        for covariance in _COVARIANCES:
            mixture = GaussianMixture(count, covariance_type=covariance, reg_covar=1e-4, random_state=seed)
            if (bic := mixture.fit(points).bic(points)) < lowest:
                best, lowest = mixture, bic
    return best


def autogmm(points: FloatArray, counts: range, seed: int) -> Any:
    """graspologic's search over initialisations, covariance types and numbers of components."""
    try:
        from graspologic.cluster import AutoGMMCluster
    except ImportError:
        raise MissingExtraError("The autogmm method", "graspologic") from None
    most = max(counts.start, min(counts.stop - 1, MIXTURE_COMPONENTS // 2))
    search = AutoGMMCluster(
        counts.start, most, affinity=["euclidean", "none"], linkage="ward", random_state=seed
    )
    return search.fit(points)


def _unit_spread(points: FloatArray) -> FloatArray:
    """Centred, with a total variance of 1, so that the embedding and the features weigh the same."""
    centred: FloatArray = points - points.mean(axis=0)
    spread = float(np.sqrt(centred.var(axis=0).sum()))
    # What is left of equal positions is rounding error.
    return centred / spread if spread > 1e-6 * np.abs(points).max(initial=0) else np.zeros_like(centred)
