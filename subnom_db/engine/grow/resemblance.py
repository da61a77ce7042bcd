"""How much each vertex and edge of a scope looks like part of a noisy copy of the example.

Parts of such a copy are simulated. The odds are how often their counts come up there against in the scope.
"""

import numpy as np

from ...model.arrays import FloatArray
from .search_graph import SearchGraph

_SIMULATED = 20_000


def vertex_odds(example: SearchGraph, scope: SearchGraph, rng: np.random.Generator) -> FloatArray:
    """By degree, triangles and 4-cycles. Half the simulated vertices also have a scope vertex's ties."""
    own = example.profile[np.arange(_SIMULATED) % example.size] * np.array([1, *[scope.counts_cycles] * 2])
    simulated = own * rng.uniform(0.75, 1.05, (_SIMULATED, 1)) ** np.array([1, 3, 4])
    ties = scope.profile[rng.integers(scope.size, size=_SIMULATED)]
    simulated += ties * rng.integers(2, size=(_SIMULATED, 1))
    return _odds(simulated, scope.profile, bins_per_log=(4, 2.5, 2))


def edge_odds(example: SearchGraph, scope: SearchGraph, rng: np.random.Generator) -> FloatArray:
    """For each entry of `scope.links`, by the triangles and 4-cycles through it beyond chance."""
    own = example.cycles[rng.integers(example.links.nnz, size=_SIMULATED)] * scope.counts_cycles
    simulated = rng.binomial(own.astype(np.int64), 0.9 ** np.array([2, 3]))
    return _odds(simulated, scope.surplus_cycles, bins_per_log=(3, 2.5))


def _odds(simulated: FloatArray, observed: FloatArray, bins_per_log: tuple[float, ...]) -> FloatArray:
    from scipy.ndimage import gaussian_filter

    def bins(counts: FloatArray, per_log: float) -> FloatArray:
        found: FloatArray = np.rint(np.log1p(np.rint(counts)) * np.float32(per_log))
        return found

    largest = np.maximum(simulated.max(axis=0), [column.max() for column in observed.T])
    shape = [int(bins(count, per_log)) + 2 for count, per_log in zip(largest, bins_per_log, strict=True)]
    shares = []
    for counts, blur in (simulated, 1.0), (observed, 0.5):
        cell = np.zeros(len(counts), dtype=np.int32)
        for column, per_log, length in zip(counts.T, bins_per_log, shape, strict=True):
            cell = cell * length + bins(column, per_log).astype(np.int32)
        share = np.bincount(cell, minlength=np.prod(shape)) / len(cell)
        shares.append(gaussian_filter(share.reshape(shape), blur).ravel())
    odds: FloatArray = (shares[0] / (shares[1] + 0.1 / len(observed))).astype(np.float32)
    return odds[cell]
