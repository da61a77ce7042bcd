"""Where to look: sets grown around the vertices whose surroundings resemble the example's."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ...model.arrays import FloatArray, IntArray
from .terrain import Terrain

_MAX_SETS = 3_000
# Entries visited while growing all sets: this many per entry of the graph, plus the allowance.
_WORK_PER_ENTRY = 1
_WORK_ALLOWANCE = 1_000_000
_SIMULATED_VERTICES = 20_000
_BINS_PER_LOG = np.array([4, 2.5, 2])
_CYCLE_LENGTHS = np.array([1, 3, 4])


def starting_sets(example: Terrain, scope: Terrain, rng: np.random.Generator) -> list[IntArray]:
    """Connected sets of up to the example's size, the most promising first."""
    resemblance = _resemblance(example, scope, rng)
    # The neighbours of a vertex in a copy are in the copy too.
    binding = scope.strength @ np.ones(scope.size, dtype=np.float32)
    promise = resemblance + 2 * (scope.strength @ resemblance) / (binding + 1)
    covered = np.zeros(scope.size, dtype=np.int32)
    work = _WORK_ALLOWANCE + _WORK_PER_ENTRY * scope.links.nnz
    sets: list[IntArray] = []
    for vertex in np.argsort(-promise.round(4), kind="stable"):
        if covered[vertex] < 2:
            sets.append(scope.grown(np.array([vertex]), example.size))
            covered[sets[-1]] += 1
            work -= int(scope.degree[sets[-1]].sum())
            if work < 0 or len(sets) == _MAX_SETS:
                break
    sets.sort(key=lambda members: -round(float(resemblance[members].sum()), 3))
    return sets


def _resemblance(example: Terrain, scope: Terrain, rng: np.random.Generator) -> FloatArray:
    """For each vertex, the log odds of its degree and cycle counts in a copy against in the scope at large.

    A copy's vertices are simulated: the example's, with some edges lost, and half of them with the ties
    of a random vertex of the scope as well.
    """
    count = _SIMULATED_VERTICES
    own = example.profile[np.arange(count) % example.size] * np.array([1, *[scope.counts_cycles] * 2])
    simulated = own * rng.uniform(0.75, 1.05, (count, 1)) ** _CYCLE_LENGTHS
    simulated += scope.profile[rng.integers(scope.size, size=count)] * rng.integers(2, size=(count, 1))
    cells = [
        (np.log1p(np.rint(profile)) * _BINS_PER_LOG).round().astype(np.int64)
        for profile in (simulated, scope.profile)
    ]
    shape = tuple(np.maximum(cells[0].max(axis=0), cells[1].max(axis=0)) + 1)
    flat = [np.ravel_multi_index(tuple(cell.T), shape) for cell in cells]
    in_copy, at_large = (
        gaussian_filter(
            np.bincount(index, minlength=np.prod(shape)).reshape(shape) / len(index), width
        ).ravel()
        for index, width in zip(flat, (1.0, 0.5), strict=True)
    )
    odds = in_copy / (at_large + 0.1 / scope.size)
    found: FloatArray = np.log(0.05 + odds)[flat[1]].astype(np.float32)
    return found
