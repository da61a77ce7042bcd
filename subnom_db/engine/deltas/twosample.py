"""Compare two clouds of latent positions: turn one onto the other, then a kernel two-sample statistic."""

from itertools import product

import numpy as np

from ...model.arrays import FloatArray

_ALIGNMENT_POINTS = 96
_SIGNS_TRIED_TOGETHER = 3
_ROTATED_STARTS = 2
_ROTATION_STEPS = 10


def kernel_statistic(first: FloatArray, second: FloatArray) -> float:
    """The unbiased, normalised HSIC between the pooled points and their sample, in [-1, 1].

    That is the maximum mean discrepancy on a fixed scale, with a Gaussian kernel as wide as the median
    distance, and what graspologic's `latent_distribution_test(test="hsic", metric="gaussian")` reports.
    It is near 0, on either side, for samples of one distribution. Each needs at least two points.
    """
    from scipy.spatial.distance import pdist, squareform

    count, total = len(first), len(first) + len(second)
    pooled = np.vstack([first, second])
    gaps = pdist(pooled / (np.abs(pooled).max() or 1.0), "sqeuclidean").astype(np.float32)
    gaps *= np.float32(-0.5 / (_median_root(gaps) or 1.0) ** 2)
    np.subtract(1, np.exp(np.maximum(gaps, -30, out=gaps), out=gaps), out=gaps)
    square = squareform(gaps, checks=False)
    across = square[:count, count:].sum(axis=1).sum(dtype=np.float64)
    rows = square.sum(axis=1).astype(np.float64)
    others = np.where(np.arange(total) < count, total - count, count).astype(np.float64)

    def centred(product_sum: float, left: FloatArray, right: FloatArray) -> float:
        """The inner product of two U-centred matrices, from their plain one and their row sums."""
        grand = left.sum() * right.sum() / ((total - 1) * (total - 2))
        return float(product_sum - 2 * (left @ right) / (total - 2) + grand)

    spread = centred(np.einsum("ij,ij->i", square, square).sum(dtype=np.float64), rows, rows)
    if spread <= 1e-7 * total**2:
        return 0.0
    covariance = centred(2 * across, rows, others)
    return float(covariance / np.sqrt(spread * centred(others.sum(), others, others)))


def best_rotation(first: FloatArray, second: FloatArray) -> FloatArray:
    """The orthogonal Q that lays `first @ Q` best over `second`.

    Both are (points, sides, d): a directed graph has two sides, which must turn together. The starts are sign
    flips, of the given axes and of the principal ones. Kernel-weighted Procrustes steps raise the overlap.
    """
    first, second = _thinned(first), _thinned(second)
    dimensions = first.shape[2]
    flat = second.reshape(len(second), -1)
    # Half the clouds' spread: a wider kernel would see little more than their means.
    variance = float(first.var(axis=0).sum() + second.var(axis=0).sum()) / 4 + 1e-9
    lengths = (first**2).sum(axis=(1, 2))[:, None] + (flat**2).sum(axis=1)

    def overlap(rotation: FloatArray) -> tuple[float, FloatArray]:
        logs = (2 * (first @ rotation).reshape(len(first), -1) @ flat.T - lengths) / (2 * variance)
        kernel = np.exp(np.maximum(logs - logs.max(), -50))
        return float(logs.max() + np.log(kernel.sum())), kernel

    def closeness(rotation: FloatArray) -> float:
        return round(overlap(rotation)[0], 9)

    def settled(rotation: FloatArray) -> FloatArray:
        for axis in range(_SIGNS_TRIED_TOGETHER, dimensions):
            rotation = max(rotation, rotation * np.where(np.arange(dimensions) == axis, -1, 1), key=closeness)
        for _ in range(_ROTATION_STEPS):
            pulled = overlap(rotation)[1] @ flat
            left, _, right = np.linalg.svd(first.reshape(-1, dimensions).T @ pulled.reshape(-1, dimensions))
            rotation = left @ right
        return rotation

    free = min(dimensions, _SIGNS_TRIED_TOGETHER)
    starts = [np.diag([*signs, *[1.0] * (dimensions - free)]) for signs in product([1.0, -1.0], repeat=free)]
    ours, theirs = _principal_axes(first), _principal_axes(second)
    starts += [ours @ signs @ theirs.T for signs in starts]
    starts.sort(key=closeness, reverse=True)
    return max(map(settled, starts[:_ROTATED_STARTS]), key=closeness)


def _median_root(squares: FloatArray) -> float:
    """The exact median of the square roots. Only a band that a sample puts around it gets sorted."""
    middle = np.array([len(squares) - 1, len(squares)]) // 2
    sample = np.sort(squares[:: 1 + len(squares) // 4_000])
    low, high = sample[len(sample) * 9 // 20], sample[len(sample) * 11 // 20]
    under = squares < low
    band, skipped = squares[~under & (squares <= high)], np.count_nonzero(under)
    if not skipped <= middle[0] <= middle[1] < skipped + len(band):
        band, skipped = squares, 0
    return float(np.sqrt(np.sort(band)[middle - skipped]).mean())


def _principal_axes(points: FloatArray) -> FloatArray:
    centred = (points - points.mean(axis=0)).reshape(-1, points.shape[2])
    return np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]


def _thinned(points: FloatArray) -> FloatArray:
    """A sample that is spread evenly by distance from the origin, which no rotation changes."""
    if len(points) <= _ALIGNMENT_POINTS:
        return points
    by_length = np.argsort((points**2).sum(axis=(1, 2)).round(9), kind="stable")
    places = (np.arange(_ALIGNMENT_POINTS) + 0.5) * len(points) / _ALIGNMENT_POINTS
    sample: FloatArray = points[by_length[places.astype(int)]]
    return sample
