"""Spectral clustering of the kept vertices, with as many dimensions as stand clear of the noise."""

import numpy as np
from scipy.linalg import qr

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse

_SPARE_VECTORS = 3
_FILTER_ROUNDS = 4
_FILTER_DEGREE = 5
_CLUSTERED_SAMPLE = 5_000
_LLOYD_STEPS = 8


class Embedding:
    """The leading eigenvectors of the kept subgraph, normalised by degree plus mean degree."""

    def __init__(
        self, links: Sparse, kept: BoolArray, least: int, most: int, rng: np.random.Generator
    ) -> None:
        """Take at least `least` eigenvalues, and up to `most` while they all stand clear of the noise."""
        degrees = links @ kept.astype(np.float32)
        mean = max(float(degrees[kept].mean()), 1e-3)
        scales = (1 / np.sqrt(degrees + mean)).astype(np.float32)[:, None]
        inside = scales * kept[:, None]
        # Noise alone has eigenvalues up to twice the root of a row's variance.
        variance = (inside**2 * (links @ inside**2)).ravel()
        edge = 2 * np.sqrt((variance @ variance) / max(variance.sum(), 1e-9) * (1 - mean / kept.sum()))
        edge = max(float(edge) * 1.04, 1e-2)
        normalised = links.copy()
        normalised.data *= np.repeat(inside.ravel(), np.diff(links.indptr)) * inside.ravel()[links.indices]

        vectors, count = np.zeros((len(kept), 0), dtype=np.float32), least
        while True:
            more = min(count + _SPARE_VECTORS, len(kept)) - vectors.shape[1]
            vectors = np.hstack([vectors, rng.standard_normal((len(kept), more), dtype=np.float32)])
            values, vectors = _leading(normalised, vectors, edge)
            if values[-1] <= edge or count >= min(most, len(kept)):
                break
            count = min(3 * count, most)
        self.values = values
        """Absolute, largest first."""
        self.signals = int(np.clip((values > edge).sum(), 1, most))
        """How many eigenvalues stand clear of the noise."""
        self._kept = kept
        # One more product places the outliers too, and weighs each vector by its eigenvalue.
        self._points = scales * (links @ (inside * vectors))

    def widest_gap(self) -> int:
        """The number of eigenvalues before the steepest fall, the first one apart."""
        values = self.values[1 : self.signals + 1]
        return 2 + int(np.argmax(-np.diff(values))) if len(values) > 1 else self.signals

    def cluster(self, dimensions: int, count: int, rng: np.random.Generator, *, by_angle: bool) -> IntArray:
        points = self._points[:, :dimensions]
        if by_angle:
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        sample = points[rng.permutation(np.flatnonzero(self._kept))[:_CLUSTERED_SAMPLE]]
        return _nearest(points, _centres(sample, count, rng))


def _leading(matrix: Sparse, vectors: FloatArray, edge: float) -> tuple[FloatArray, FloatArray]:
    """Subspace iteration with a Chebyshev polynomial, which damps the noise below `edge`.

    Lanczos iterations would take the near-equal eigenvalues of many similar communities for a single one.
    """
    cutoff = 0.85 * edge
    for _ in range(_FILTER_ROUNDS):
        before, vectors = vectors, matrix @ vectors / cutoff
        for _ in range(_FILTER_DEGREE - 1):
            before, vectors = vectors, matrix @ vectors * (2 / cutoff) - before
        vectors = qr(vectors, mode="economic", overwrite_a=True, check_finite=False)[0]
        # Through the square, or positive and negative eigenvalues would cancel.
        images = matrix @ vectors
        squares, rotation = np.linalg.eigh(images.T @ images)
        values, vectors = np.sqrt(np.maximum(squares[::-1], 0)), vectors @ rotation[:, ::-1]
        cutoff = max(cutoff, 0.85 * float(values[-1]))
    return values, vectors


def _centres(points: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
    """k-means, seeded in proportion to distance and not its square, which would favour outliers."""
    chosen, distances = [0], np.linalg.norm(points - points[0], axis=1).astype(np.float64)
    while len(chosen) < count and distances.any():
        tries = rng.choice(len(points), 4, p=distances / distances.sum())
        nearer = np.minimum(distances, np.linalg.norm(points - points[tries, None], axis=2))
        best = nearer.sum(axis=1).argmin()
        chosen, distances = [*chosen, int(tries[best])], nearer[best]
    centres = points[chosen]
    for _ in range(_LLOYD_STEPS):
        members = np.eye(len(centres), dtype=points.dtype)[_nearest(points, centres)]
        sizes = members.sum(axis=0)
        centres = (members.T @ points)[sizes > 0] / sizes[sizes > 0, None]
    return centres


def _nearest(points: FloatArray, centres: FloatArray) -> IntArray:
    nearest: IntArray = np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)
    return nearest
