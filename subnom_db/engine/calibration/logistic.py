"""Turns evidence into the chance of a true match, by logistic models.

Each candidate is judged on its own Δ and on how far that stands out, so several can be likely, or none.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from .fitted import COEFFICIENTS
from .fitting import fit_logistic, logistic

ANY_DELTA = "any"

_FLOOR = 0.03


@dataclass(frozen=True)
class Signal:
    """The inputs of one logistic model."""

    terms: FloatArray
    """(examples, candidates, terms)."""
    weight: FloatArray
    """For each example, how far this model applies. The weights of all signals add up to 1."""


def probability_of(signals: Mapping[str, Signal]) -> FloatArray:
    found: FloatArray = np.sum(
        [
            signal.weight[:, None] * logistic(signal.terms @ COEFFICIENTS[name])
            for name, signal in signals.items()
        ],
        axis=0,
    )
    return np.clip(found, 0, 1)


def delta_signal(model: str, delta: FloatArray, eligible: BoolArray, sizes: IntArray) -> Signal:
    """For a Δ that gives no probability. `model` is its `calibration`, or `ANY_DELTA`."""
    if model == ANY_DELTA:
        # The scale of an unknown Δ means nothing, so the typical candidate sets it.
        relative = np.minimum((delta + 1e-12) / (_median(delta, eligible) + 1e-12), 10)
        terms = standing(np.log(relative + _FLOOR), eligible)
    else:
        terms = standing(np.log(delta + _FLOOR), eligible, log_size(sizes[:, None]))
    return Signal(terms, np.ones(len(delta)))


def probability_from_delta(name: str, delta: FloatArray, eligible: BoolArray, sizes: IntArray) -> FloatArray:
    model = name if name in COEFFICIENTS else ANY_DELTA
    return probability_of({model: delta_signal(model, delta, eligible, sizes)})


def in_order(probability: FloatArray, delta: FloatArray, eligible: BoolArray) -> FloatArray:
    """Lowered where needed, so that no candidate is likelier than one that is closer to the same example."""
    found = probability.copy()
    for chances, row, kept in zip(found, delta.round(9), eligible, strict=True):
        _, group = np.unique(row[kept], return_inverse=True)
        least = np.ones(len(group))
        np.minimum.at(least, group, chances[kept])
        chances[kept] = np.minimum.accumulate(least)[group]
    return found


def log_size(sizes: IntArray) -> FloatArray:
    """Past the sizes that the models were fitted on, more vertices earn no more confidence."""
    found: FloatArray = np.log(np.clip(sizes, 1, 700))
    return found


def standing(distance: FloatArray, eligible: BoolArray, *others: FloatArray) -> FloatArray:
    """Terms: 1, the distance, its lead and lag against the best rival, its gap to the median, `others`."""
    rivals = np.where(eligible, distance, np.inf)
    best, second = np.partition(np.c_[rivals, np.full((len(rivals), 2), np.inf)], 1, axis=1).T[:2, :, None]
    # With no rival there is nothing to stand out from.
    lead = np.where(np.isfinite(second), second - distance, 0) * (distance <= best)
    lag = np.where(np.isfinite(best), distance - best, 0)
    count = eligible.sum(axis=1, keepdims=True)
    terms: tuple[FloatArray, ...] = (
        np.ones(1),
        distance,
        np.tanh(2 * np.maximum(lead, 0)),
        np.tanh(2 * np.maximum(lag, 0)),
        np.tanh(distance - _median(distance, eligible)) * np.minimum(1, count / 10),
        *others,
    )
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def fit_standing(terms: FloatArray, outcomes: BoolArray, weights: FloatArray) -> FloatArray:
    """The coefficients of a logistic regression on `standing` terms. Closer is never less likely."""
    free, falling, rising = (None, None), (None, 0), (0, None)
    bounds = [free, falling, rising, falling, falling, *[free] * (terms.shape[1] - 5)]
    return fit_logistic(terms, outcomes, weights=weights, bounds=bounds)


def _median(values: FloatArray, eligible: BoolArray) -> FloatArray:
    rows = zip(values, eligible, strict=True)
    return np.array([[np.median(row[kept]) if kept.any() else 0.0] for row, kept in rows])
