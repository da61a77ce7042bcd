"""Single vertices whose links fit no block, by a deviance test of each vertex's links to each block.

The test allows for overdispersion, as quasi-likelihood does. Its p-values become odds through a beta-uniform
mixture (Pounds and Morris, 2003).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.compiled import compiled
from .mixture import Mixture
from .propagation import LinkArrays, by_cell

GLARING = 15
"""Log odds. An outlier past this says nothing of how common mild ones are."""
_DISPERSION_VARIANCE = 0.3
"""Of the overdispersion from vertex to vertex, relative to its square."""
_OUTLIER_SHAPE = 0.15
"""The p-values of outliers are taken to follow Beta(this, 1)."""


class Misfit(NamedTuple):
    """For every vertex, kept or not, by its links to the kept ones."""

    labels: IntArray
    """The likeliest block."""
    log_odds: FloatArray
    """That it is an outlier."""


def measure_misfit(model: Mixture, among: BoolArray | bool = True) -> Misfit:
    """Against the likeliest of the blocks `among`."""
    size = len(model.kept)
    expected = model.rates * model.volumes
    cells = by_cell(expected)
    labels, (deviance, freedom) = np.zeros(size, dtype=np.int16), np.zeros((2, size))
    tables = np.log(cells), np.sqrt(cells), cells.sum(axis=0), np.where(among, model.log_priors, -1e9)
    spare = np.zeros(len(cells)), np.empty(model.count)
    _deviances(model.arrays, model.weights, model.labels, tables, spare, labels, deviance, freedom)
    freedom = np.maximum(freedom - (model.count if model.is_complete else model.corrected), 1)
    # Real vertices differ more than coin tosses do, and that shows more the more links they have.
    links = model.weights * expected[1:].sum(axis=(0, 2))[labels]
    judged = np.flatnonzero(model.kept & (links > 0))[:: 1 + size // 20_000]
    # Without degree correction there is some slack, or mild outliers would pass for dispersion and hide.
    usual = freedom * (1 - 2 / (9 * freedom)) ** 3 + (0 if model.corrected else 0.5 * np.sqrt(freedom))
    slopes = ((deviance / usual)[judged] - 1) / links[judged]
    dispersion = 1 + links * (max(weighted_median(slopes, links[judged]), 0) if len(judged) else 0)
    # The tail of χ² by Wilson and Hilferty's cube root. The dispersion itself varies from vertex to vertex.
    spread = (2 / freedom + _DISPERSION_VARIANCE * (1 - 1 / dispersion)) / 9
    normal = (np.cbrt(np.maximum(deviance, 0) / dispersion / freedom) - 1 + spread) / np.sqrt(spread)
    log_ratios = np.log(_OUTLIER_SHAPE) + (_OUTLIER_SHAPE - 1) * special.log_ndtr(-normal)
    # Under degree correction the model is rarely true, and its own errors must not pass for a crowd.
    share = (
        0.1 / size
        if model.corrected
        else max(mixed_share(log_ratios * (log_ratios < GLARING))[0] / 2, 0.1 / size)
    )
    return Misfit(labels, log_ratios + special.logit(share))


def mixed_share(log_ratios: FloatArray) -> tuple[float, float]:
    """The likeliest share, under half, of a class with these likelihood ratios, and what it gains."""
    step = 1 + len(log_ratios) // 20_000
    sample = log_ratios[::step]
    shares = np.geomspace(0.1 / len(log_ratios), 0.45, 24)
    ratios = np.exp(np.minimum(sample, 30))
    gains = step * (np.log1p(shares[:, None] * (ratios - 1)).sum(axis=1) + np.maximum(sample - 30, 0).sum())
    return float(shares[gains.argmax()]), float(gains.max())


def weighted_median(values: FloatArray | IntArray, weights: FloatArray | IntArray) -> float:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative, cumulative[-1] / 2)]])


@compiled
def _deviances(
    pairs: LinkArrays,
    weights: FloatArray,
    labels: IntArray,
    tables: tuple[FloatArray, FloatArray, FloatArray, FloatArray],
    spare: tuple[FloatArray, FloatArray],
    best: IntArray,
    deviance: FloatArray,
    freedom: FloatArray,
) -> None:
    """Fill in each vertex's `best` block, the `deviance` of its links from that, and its usual value."""
    indptr, indices, kinds, _, types = pairs
    (logs, roots, totals, log_priors), (tally, likelihoods) = tables, spare
    size, count = len(labels), len(totals)
    for i in range(size):
        for entry in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
            label = labels[np.uint32(indices[entry])]
            if label >= 0:
                tally[np.uint32(kinds[entry] * count + label)] += 1
        saturated, root = 0.0, np.sqrt(weights[i])
        for a in range(count):
            likelihoods[a] = log_priors[types[i], a] - weights[i] * totals[a]
        for cell in range(len(tally)):
            found = tally[cell]
            if found > 0:
                saturated += found * (np.log(found / weights[i]) - 1)
                for a in range(count):
                    likelihoods[a] += found * logs[cell, a]
                tally[cell] = 0
        a = 0
        for b in range(count):
            a = b if likelihoods[b] > likelihoods[a] else a
        best[i], deviance[i] = a, 2 * (saturated - likelihoods[a] + log_priors[types[i], a])
        for cell in range(len(tally)):
            # A cell that is rarely hit adds less than a degree of freedom.
            freedom[i] += min(1.5 * root * roots[cell, a], 1.0)
