"""The cost ‖A_S − Q̂(S)‖, the cost that noise alone would give, and spectral clustering."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from .blocks import Blocks

_DENSE_SIZE = 64
_ROUGH = 1e-2
_EXACT = 1e-7
_CLUSTERED_SAMPLE = 5_000
_LLOYD_STEPS = 8

Product = Callable[[FloatArray], FloatArray]


def extremes(
    product: Product, start: FloatArray, count: int = 1, tolerance: float = _ROUGH
) -> tuple[FloatArray, FloatArray]:
    """The `count` eigenvalues furthest from zero of a symmetric operator, and their vectors as columns."""
    size = len(start)
    if size <= max(_DENSE_SIZE, 3 * count):
        values, vectors = np.linalg.eigh([product(column) for column in np.eye(size, dtype=start.dtype)])
    elif np.abs(product(start)).max() < 1e-12:
        values, vectors = np.zeros(count), np.eye(size, count)
    else:
        operator = linalg.LinearOperator((size, size), product, dtype=start.dtype)
        values, vectors = linalg.eigsh(operator, count, v0=start, tol=tolerance)
    order = np.argsort(-np.abs(values), kind="stable")[:count]
    return values[order], vectors[:, order]


class Residual:
    """A_S − Q̂(S) as a sparse matrix minus one of rank K, which is never formed.

    With degree correction Q̂ is scaled by θ_i θ_j, and the residual by sqrt(2 / (1 + θ)) on both sides,
    so that a hub weighs no more than its noise.
    """

    def __init__(self, blocks: Blocks, rng: np.random.Generator, warm: FloatArray | None = None) -> None:
        self.blocks = blocks
        self._rng = rng
        self._scales = np.sqrt(2 / (1 + blocks.propensities)).astype(np.float32)
        self._inside = self._scales * blocks.kept
        self._theta = blocks.propensities.astype(np.float32)
        self._connectivity = blocks.connectivity.astype(np.float32)
        start = self._random_start()
        values, vectors = extremes(self._product, start if warm is None else (warm + start) * blocks.kept)
        self.cost = abs(float(values[0]))
        self.vector: FloatArray = vectors[:, 0].astype(np.float32)

    def exact_cost(self) -> float:
        start = (self.vector + self._random_start()).astype(np.float64)
        return abs(float(extremes(self._product, start, tolerance=_EXACT)[0][0]))

    def loadings(self) -> FloatArray:
        """How much each vertex adds to the cost along `vector`, or would add if it were kept."""
        loadings: FloatArray = (self._scales * self._rows(self._inside * self.vector)) ** 2
        return loadings

    @cached_property
    def noise(self) -> float:
        """The cost if the model were true: random signs leave each edge's variance and no structure."""
        labels, links = self.blocks.labels, self.blocks.links
        upper = sparse.triu(links, format="coo")
        rows, columns = upper.row, upper.col
        chances = self._connectivity[labels[rows], labels[columns]] * self._theta[rows] * self._theta[columns]
        signs = self._rng.choice(np.float32([-1, 1]), upper.nnz)
        upper.data = signs * np.sqrt(np.maximum(1 - chances, 0)) * self._inside[rows] * self._inside[columns]
        signed = sparse.csr_array(upper)
        transposed = signed.T
        return abs(float(extremes(lambda x: signed @ x + transposed @ x, self._random_start())[0][0]))

    @property
    def excess(self) -> float:
        """By what share the cost is above all that noise could give. At 0, a lower cost only fits noise."""
        # The edge of a random spectrum strays by a share of n^(-2/3) (Tracy and Widom).
        ceiling = max(self.noise, 1.0) * (1.03 + 3 * self.blocks.kept.sum() ** (-2 / 3))
        return max(float(self.cost / ceiling) - 1, 0.0)

    def _random_start(self) -> FloatArray:
        start: FloatArray = self._rng.standard_normal(len(self._inside), dtype=np.float32) * self.blocks.kept
        return start / np.linalg.norm(start)

    def _rows(self, vector: FloatArray) -> FloatArray:
        totals = self._connectivity @ ((self._theta * vector) @ self.blocks.membership)
        rows: FloatArray = self.blocks.links @ vector - self._theta * totals[self.blocks.labels]
        return rows

    def _product(self, vector: FloatArray) -> FloatArray:
        return self._inside * self._rows(self._inside * vector)


class Embedding:
    """The leading eigenvectors of the kept subgraph, normalised by degree plus mean degree."""

    def __init__(
        self, links: Sparse, kept: BoolArray, least: int, most: int, rng: np.random.Generator
    ) -> None:
        """Take at least `least` eigenvalues, and more while they all stand clear of the noise."""
        degrees = links @ kept.astype(np.float32)
        mean = max(float(degrees[kept].mean()), 1e-3)
        scales = (1 / np.sqrt(degrees + mean)).astype(np.float32)
        inside = scales * kept
        variance = inside**2 * (links @ inside**2)
        edge = 2 * np.sqrt((variance @ variance) / max(variance.sum(), 1e-9) * (1 - mean / kept.sum()))
        edge *= 1.05 + 0.5 / mean
        start = rng.standard_normal(len(kept), dtype=np.float32) * kept
        count = least + 1
        while True:
            values, vectors = extremes(lambda x: inside * (links @ (inside * x)), start, count, 3 * _ROUGH)
            if abs(values[-1]) <= edge or count > min(most, len(values)):
                break
            count = min(2 * count, most + 1)
        self.values = values
        self.signals = int(max(min((np.abs(values) > edge).sum(), most), 1))
        """How many eigenvalues stand clear of the noise."""
        self._kept = kept
        # One more product places the outliers too, and weighs each vector by its eigenvalue.
        self._points = scales[:, None] * (links @ (inside[:, None] * vectors))

    def widest_gap(self) -> int:
        """The number of eigenvalues before the steepest fall, the first one apart."""
        values = np.abs(self.values[1 : self.signals + 1])
        return 2 + int(np.argmax(-np.diff(values))) if len(values) > 1 else self.signals

    def cluster(self, dimensions: int, count: int, rng: np.random.Generator, *, by_angle: bool) -> IntArray:
        points = self._points[:, :dimensions]
        if by_angle:
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        sample = points[rng.permutation(np.flatnonzero(self._kept))[:_CLUSTERED_SAMPLE]]
        return _nearest(points, _centres(sample, count, rng))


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
