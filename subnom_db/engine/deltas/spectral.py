"""Method 1 of Al-Qadhi et al. (2022): spectral embedding and a kernel two-sample statistic."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log2

import numpy as np

from ...model.arrays import FloatArray
from ...model.errors import InputError, LimitError, MissingExtraError
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...parallel import parallel_map
from ..kernels.colours import in_canonical_order
from ..kernels.embedding import elbows, embed
from .protocol import Comparison
from .twosample import best_rotation, kernel_statistic

MAX_SPECTRAL_VERTICES = 4_000
MAX_TESTED_VERTICES = 1_000
_PERMUTATIONS = 500
_MIN_TEST_VERTICES = 4


@dataclass(frozen=True)
class Positions:
    """A block's latent positions."""

    points: FloatArray
    """(vertices, sides, dimensions): one side if undirected, else out-positions and in-positions."""
    dimensions: int
    """How many of the dimensions lie before the second elbow."""


class SpectralDelta:
    """Δ is the kernel statistic, shifted so that a copy of the example scores 0, which keeps its order."""

    calibration = "spectral"

    def __init__(self, settings: DeltaSettings) -> None:
        self.settings = settings

    def describe(self, block: Subgraph, /) -> Positions:
        if block.size > MAX_SPECTRAL_VERTICES:
            raise LimitError(
                f"Method 1 takes blocks of at most {MAX_SPECTRAL_VERTICES:,} vertices; "
                f"one has {block.size:,}. Use the default or signature Δ, or smaller blocks."
            )
        adjacency = in_canonical_order(block.graph.adjacency)[0]
        directed = bool(block.host.directed and (adjacency != adjacency.T).nnz)
        count = ceil(log2(max(block.size, 2)))
        points = embed(adjacency, count, directed=directed, seed=self.settings.seed)
        points = points.reshape(block.size, 1 + directed, count)
        return Positions(points, elbows((points[:, 0] ** 2).sum(axis=0))[-1])

    def compare(self, examples: Sequence[Positions], candidates: Sequence[Positions], /) -> Comparison:
        pairs = ((example, other) for example in examples for other in [example, *candidates])
        statistics = np.reshape(list(parallel_map(_statistic, pairs)), (len(examples), -1))
        floor = statistics[:, :1]
        delta = np.clip((statistics[:, 1:] - floor) / (1 - floor), 0, 1)
        return Comparison(delta, {"embedding": delta}, used="spectral embeddings of the blocks' own edges")

    def p_value(self, example: Subgraph, candidate: Subgraph) -> float:
        """graspologic's permutation test of "both blocks' latent positions have one distribution"."""
        if min(example.size, candidate.size) < _MIN_TEST_VERTICES:
            raise InputError(f"A p-value needs at least {_MIN_TEST_VERTICES} vertices in each block.")
        if max(example.size, candidate.size) > MAX_TESTED_VERTICES:
            raise LimitError(f"A p-value takes blocks of at most {MAX_TESTED_VERTICES:,} vertices.")
        first, second = aligned_positions(self.describe(example), self.describe(candidate))
        try:
            from graspologic.inference import latent_distribution_test
        except ImportError:
            raise MissingExtraError("Method 1's p-value", "graspologic") from None
        if not np.ptp(np.vstack([first, second]), axis=0).any():
            return 1.0
        # The correction for unequal sizes reads positions as probabilities of undirected edges.
        simple = all(
            not b.host.directed and (b.graph.adjacency.data == 1).all() for b in (example, candidate)
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = latent_distribution_test(
                first,
                second,
                test="hsic",
                metric="gaussian",
                n_bootstraps=_PERMUTATIONS,
                random_state=self.settings.seed % 2**32 or 1,
                workers=1,
                size_correction=simple
                and all(np.linalg.matrix_rank(x) == x.shape[1] for x in (first, second)),
                align_type=None,
                input_graph=False,
            )
        return float(result.pvalue)


def aligned_positions(first: Positions, second: Positions) -> tuple[FloatArray, FloatArray]:
    """Both blocks' points in one space, with the larger of their dimensions, the first turned to fit."""
    dimensions = max(first.dimensions, second.dimensions)
    sides = max(first.points.shape[1], second.points.shape[1])

    def widened(points: FloatArray) -> FloatArray:
        wide = np.zeros((len(points), sides, dimensions))
        wide[:, :, : points.shape[2]] = points[:, :, :dimensions]
        return wide

    left, right = widened(first.points), widened(second.points)
    scale = max(np.abs(left).max(), np.abs(right).max()) or 1.0
    if not np.array_equal(left, right):
        left = left @ best_rotation(left / scale, right / scale)
    # Without rounding, the median distance between points that coincide would be rounding error.
    left, right = ((side.reshape(len(side), -1) / scale).round(7) * scale for side in (left, right))
    return left, right


def _statistic(pair: tuple[Positions, Positions]) -> float:
    sizes = [len(positions.points) for positions in pair]
    if min(sizes) < 2:
        # One point is no sample, so it matches only another single point.
        return float(sizes[0] != sizes[1])
    return kernel_statistic(*aligned_positions(*pair))
