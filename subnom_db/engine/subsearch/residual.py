"""The SubSearch cost ‖A_S − Q̂(S)‖ (Bianco, 2024), and the cost that noise alone would give."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import linalg

from ...model.arrays import BoolArray, FloatArray
from ...model.cleaning import Fit
from ..limits import EXACT_COST_ENTRIES
from .blocks import BlockAssignment

_DENSE_SIZE = 64
"""Up to so many vertices, LAPACK beats Lanczos iterations."""
_ROUGH_SHARE = 0.75
"""A model is rough if what it leaves is below this share of the median division that it explains."""
_EXCESS_TRIANGLES = 1.5
"""A model is not good if the graph has this many times the triangles that it expects."""

Product = Callable[[FloatArray], FloatArray]


def _extreme(product: Product, start: FloatArray, tolerance: float) -> tuple[float, FloatArray]:
    """The norm of a symmetric operator, and the eigenvector that attains it."""
    size = len(start)
    if size <= _DENSE_SIZE:
        values, vectors = np.linalg.eigh([product(column) for column in np.eye(size, dtype=start.dtype)])
    elif np.abs(product(start)).max() < 1e-12:
        return 0.0, start
    else:
        operator = linalg.LinearOperator((size, size), product, dtype=start.dtype)
        values, vectors = linalg.eigsh(operator, 1, v0=start, tol=tolerance)
    furthest = np.abs(values).argmax()
    return abs(float(values[furthest])), vectors[:, furthest]


class Residual:
    """A_S − Q̂(S) as a sparse matrix minus one of rank K, which is never formed.

    If weights vary, A holds them, compressed. With degree correction Q̂ is scaled by θ_i θ_j, and the
    residual by sqrt(2 / (1 + θ)) on both sides, so that a hub weighs no more than its noise.
    """

    def __init__(
        self, blocks: BlockAssignment, rng: np.random.Generator, warm: FloatArray | None = None
    ) -> None:
        self.blocks = blocks
        self._rng = rng
        links = blocks.links
        weighted = links.strengths is not None
        self._matrix = links.matrix if links.strengths is None else links.valued(links.strengths)
        self._means = (
            blocks.totals(self._matrix) / blocks.pairs if weighted else blocks.connectivity
        ).astype(np.float32)
        self._scales = np.sqrt(2 / (1 + blocks.propensities)).astype(np.float32)
        self._theta = blocks.propensities.astype(np.float32)
        self._large = links.matrix.nnz > EXACT_COST_ENTRIES
        self._tolerance = 0.04 if self._large else 0.01
        self._warm = warm

    @cached_property
    def _top(self) -> tuple[float, FloatArray]:
        kept = self.blocks.kept
        start = self._random_start(kept)
        # A warm start alone could hide an eigenvector that has just overtaken it.
        start = start if self._warm is None else (self._warm + start) * kept
        return _extreme(self._product(kept), start, self._tolerance)

    @property
    def cost(self) -> float:
        return self._top[0]

    @property
    def vector(self) -> FloatArray:
        return self._top[1]

    def exact_cost(self) -> float:
        """To six digits in a small graph, and two or three in a large one, whose eigenvalues crowd."""
        if self._large:
            return self.cost
        start = (self.vector + self._random_start(self.blocks.kept)).astype(np.float64)
        return _extreme(self._product(self.blocks.kept), start, 1e-6)[0]

    def uncleaned_cost(self) -> float:
        """Of the same Q̂ and scales over every vertex. The kept residual is part of that matrix."""
        everyone = np.ones_like(self.blocks.kept)
        return _extreme(self._product(everyone), self._random_start(everyone), self._tolerance)[0]

    def loadings(self) -> FloatArray:
        """How much each vertex adds to the cost along `vector`, or would add if it were kept."""
        return np.asarray((self._scales * self._rows(self._scales * self.blocks.kept * self.vector)) ** 2)

    @cached_property
    def noise(self) -> float:
        """The cost if the model were true: random signs leave each link's variance and no structure."""
        blocks, links = self.blocks, self.blocks.links
        columns = links.matrix.indices
        cells = np.repeat((blocks.labels * blocks.count).astype(np.int32), links.degrees)
        cells += blocks.labels.astype(np.int32)[columns]
        scale = np.repeat(self._theta, links.degrees) * self._theta[columns] if blocks.corrected else 1
        chances = np.clip(blocks.connectivity.astype(np.float32).ravel()[cells] * scale, 1e-9, 1)
        variances = 1 - chances
        if links.strengths is not None:
            # A link carries the variance of its share of the unlinked pairs too.
            means = self._means.ravel()[cells] * scale
            variances = (links.strengths - means) ** 2 + means**2 * variances / chances
        signs = self._rng.integers(2, size=len(columns) // 2, dtype=np.int8) * np.int8(2) - np.int8(1)
        signed, inside = (
            links.valued(np.sqrt(variances) * signs[links.oriented.numbers]),
            self._scales * blocks.kept,
        )
        start = self._random_start(blocks.kept)
        return _extreme(lambda x: inside * (signed @ (inside * x)), start, self._tolerance)[0]

    @property
    def excess(self) -> float:
        """By what share the cost is above all that noise could give. At 0, a lower cost only fits noise."""
        # The edge of a random spectrum strays by a share of n^(-2/3) (Tracy and Widom).
        ceiling = max(self.noise, 1.0) * (1.03 + 3 * self.blocks.kept.sum() ** (-2 / 3))
        return max(float(self.cost / ceiling) - 1, 0.0)

    def fit(self) -> Fit:
        """A sparse graph can hide its tight groups from eigenvalues, so triangles are counted too."""
        blocks, links = self.blocks, self.blocks.links
        squares = self._theta**2 @ blocks.membership
        expected = np.trace(np.linalg.matrix_power(blocks.connectivity * squares, 3))
        # Triangles with one outlier cancel here. Those with two count against, which only makes this milder.
        kept = blocks.kept.astype(np.float32)
        found = (2 * kept - 1) @ (links.valued(links.triangles.counts) @ kept)
        clustered = found > _EXCESS_TRIANGLES * expected + 0.02 * links.matrix.nnz + 60
        if self.excess < 0.1 and not clustered:
            return "good"
        roots = np.sqrt((self._theta * self._scales) ** 2 @ blocks.membership)
        divisions = np.sort(np.abs(np.linalg.eigvalsh(self._means * np.outer(roots, roots))))[:-1]
        return "rough" if self.cost < _ROUGH_SHARE * np.median(divisions if len(divisions) else 0) else "poor"

    def _random_start(self, kept: BoolArray) -> FloatArray:
        start: FloatArray = self._rng.standard_normal(len(kept), dtype=np.float32) * kept
        return start / np.linalg.norm(start)

    def _rows(self, vector: FloatArray) -> FloatArray:
        labels = self.blocks.labels
        totals = self._means @ np.bincount(labels, self._theta * vector, self.blocks.count).astype(
            vector.dtype
        )
        return np.asarray(self._matrix @ vector - self._theta * totals[labels])

    def _product(self, kept: BoolArray) -> Product:
        inside = self._scales * kept
        return lambda vector: inside * self._rows(inside * vector)
