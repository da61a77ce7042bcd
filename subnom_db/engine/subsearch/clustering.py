"""Spectral clustering by the Bethe Hessian (Saade, Krzakala and Zdeborová, 2014), which also counts blocks.

It departs from that by taking the eigenvectors of an equivalent normalised adjacency matrix, and by embedding
each aspect of the links that varies (weight, direction, type) beside the links themselves.
"""

import numpy as np
from scipy.linalg import qr

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ..limits import CLUSTERED_SAMPLE, EIGENVECTOR_ENTRIES
from .links import LabelledLinks

_FIRST_WIDTH, _SPARE_VECTORS = 16, 3
"""The vectors that subspace iteration starts with, and those past the wanted ones, which speed it up."""
_FILTER_DEGREE = 6
"""Of the Chebyshev polynomial."""
_LLOYD_STEPS = 8
"""Of k-means, which only has to give belief propagation a start."""


class BetheEmbedding:
    """The leading eigenvectors of each of the links' contrasts, side by side.

    Rows and columns are divided by the root of degree plus r² − 1, where r² is the mean excess degree. An
    eigenvalue then passes 1/r just where the Bethe Hessian has a negative one,
    which holds down to the detection threshold in sparse graphs.
    """

    def __init__(
        self, links: LabelledLinks, kept: BoolArray, least: int, most: int, rng: np.random.Generator
    ) -> None:
        """Look at `least` eigenvalues or more, and up to `most` while they all stand clear of the noise."""
        degrees = links.degrees_to(kept)
        excess = max(degrees[kept] @ degrees[kept] / max(degrees[kept].sum(), 1) - 1, 1.5)
        density = degrees[kept].mean() / kept.sum()
        scales = (1 / np.sqrt(degrees + excess - 1)).astype(np.float32)
        inside = scales * kept
        normalised = np.repeat(inside, links.degrees) * inside[links.matrix.indices]
        found, contrasts = [], links.contrasts()
        # Only `most` vectors are used in all, so the aspects of the links share that many.
        each = max(most // max(len(contrasts) - 1, 1), least, _FIRST_WIDTH - _SPARE_VECTORS)
        for number, (values, skew) in enumerate(contrasts):
            entries = values.astype(np.float32)[links.kinds] if number else np.float32(1)
            matrix = links.valued(normalised * entries / np.sqrt(np.mean(entries**2)))
            # Entries of uneven size push the edge of the noise outwards.
            uneven = 1.02 + (np.mean(entries**4) / np.mean(entries**2) ** 2 - 1) / (2 * excess)
            edge = float((uneven if number else np.sqrt(max(1 - density, 0.1))) / np.sqrt(excess))
            sizes, vectors = _leading(matrix, skew, edge, least, min(each, most) if number else most, rng)
            if not kept.all():
                # One more product places the vertices that are left out too.
                vectors = links.valued(entries * inside[links.matrix.indices]) @ vectors * scales[:, None]
                vectors /= np.maximum(np.linalg.norm(vectors[kept], axis=0), 1e-12)
            found.append((sizes / edge, vectors * sizes))
        self.signals = int(np.clip(sum((ratios > 1).sum() for ratios, _ in found), 1, most))
        """How many eigenvalues stand clear of the noise."""
        self.rank = int(np.clip(max((ratios > 1).sum() for ratios, _ in found), 1, most))
        """The most in any one contrast. There are at least as many blocks."""
        order = np.argsort(-np.concatenate([ratios for ratios, _ in found]), kind="stable")
        self._points = np.hstack([points for _, points in found])[:, order[: max(least, self.signals)]]
        self._kept = kept

    def cluster(
        self,
        dimensions: int,
        count: int,
        rng: np.random.Generator,
        *,
        by_angle: bool = True,
        among: BoolArray | None = None,
    ) -> IntArray:
        """A label below `count` for each vertex, fitted to the kept ones, or to those `among` them."""
        points = self._points[:, :dimensions]
        if by_angle:
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        chosen = np.flatnonzero(self._kept if among is None else self._kept & among)
        return _nearest(points, _centres(points[rng.permutation(chosen)[:CLUSTERED_SAMPLE]], count, rng))


def _leading(
    matrix: Sparse, skew: bool, edge: float, least: int, most: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Subspace iteration with a Chebyshev polynomial, which damps the noise below `edge`.

    Lanczos iterations would take the near-equal eigenvalues of many similar communities for a single one.
    """
    size = matrix.shape[0]
    rounds = int(np.clip(EIGENVECTOR_ENTRIES / max(matrix.nnz, 1), 2, 8))
    widest = min(most + _SPARE_VECTORS, size)
    width = min(max(least + _SPARE_VECTORS, _FIRST_WIDTH), widest)
    vectors, cutoff, left = np.zeros((size, 0), dtype=np.float32), 0.95 * edge, rounds
    while left:
        vectors = np.hstack(
            [vectors, rng.standard_normal((size, width - vectors.shape[1]), dtype=np.float32)]
        )
        before, vectors = vectors, matrix @ vectors / cutoff
        for _ in range(_FILTER_DEGREE - 2):
            before, vectors = vectors, matrix @ vectors * (2 / cutoff) + (before if skew else -before)
        vectors = qr(vectors, mode="economic", overwrite_a=True, check_finite=False)[0]
        # Through the square, or positive and negative eigenvalues would cancel.
        images = matrix @ vectors
        squares, rotation = np.linalg.eigh(images.T @ images)
        values = np.sqrt(np.maximum(squares[::-1], 0))
        vectors = images @ rotation[:, ::-1] / np.maximum(values, 1e-9)
        cutoff, left = max(cutoff, 0.85 * float(values[-1])), left - 1
        if values[-1] > edge and width < widest:
            width, cutoff, left = min(3 * width, widest), 0.95 * edge, rounds
        elif matrix.nnz * 3 > EIGENVECTOR_ENTRIES and left and (clear := (values > 0.9 * edge).sum()) > 1:
            # In a large graph each vector is dear, and those past a wide gap hold only noise.
            if values[clear - 1] > 1.2 * values[min(clear, width - 1)]:
                width = min(max(clear, least) + _SPARE_VECTORS, width)
            vectors = vectors[:, :width]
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
