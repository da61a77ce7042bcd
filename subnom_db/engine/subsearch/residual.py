"""The cost ‖A_S − Q̂(S)‖, and the cost that noise alone would give."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from ...model.arrays import FloatArray
from .blocks import Blocks

_DENSE_SIZE = 64
_ROUGH = 1e-2
_MANY_LINKS = 500_000

Product = Callable[[FloatArray], FloatArray]


def _extreme(product: Product, start: FloatArray, tolerance: float = _ROUGH) -> tuple[float, FloatArray]:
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
        # A warm start alone could hide an eigenvector that has just overtaken it.
        start = start if warm is None else (warm + start) * blocks.kept
        self.cost, self.vector = _extreme(self._product, start)

    def exact_cost(self) -> float:
        """To six digits in a small graph, and three or four in a large one, whose eigenvalues crowd."""
        start = self.vector + self._random_start()
        if self.blocks.links.nnz > _MANY_LINKS:
            return _extreme(self._product, start, _ROUGH / 4)[0]
        return _extreme(self._product, start.astype(np.float64), 1e-6)[0]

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
        signs = self._rng.choice(np.array([-1, 1], dtype=np.float32), upper.nnz)
        upper.data = signs * np.sqrt(np.maximum(1 - chances, 0)) * self._inside[rows] * self._inside[columns]
        signed = sparse.csr_array(upper)
        transposed = signed.T
        return _extreme(lambda x: signed @ x + transposed @ x, self._random_start())[0]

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
