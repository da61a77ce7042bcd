"""Turns a Δ into the chance of a true match: Platt scaling (Platt, 1999), on several named terms.

Each candidate is judged on its own Δ and on how far that stands out, so several can be likely, or none.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..fitted import NUMBERS
from ..kernels.logistic import logistic

Terms: TypeAlias = dict[str, FloatArray]
"""Arrays that broadcast to one shape."""
Numbers: TypeAlias = Mapping[str, Mapping[str, float]]
"""For each model, the coefficient of each term."""

ANY_DELTA = "any"
FLOOR = 0.03
"""Added to a Δ before its logarithm is taken."""


def weighed(terms: Terms, coefficients: Mapping[str, float]) -> FloatArray:
    return np.asarray(sum(coefficients.get(name, 0.0) * values for name, values in terms.items()))


def standing_of_logs(distance: FloatArray, eligible: BoolArray) -> Terms:
    """How close each candidate is, in itself and against its rivals."""
    rivals = np.where(eligible, distance, np.inf)
    best, second = np.partition(np.c_[rivals, np.full((len(rivals), 2), np.inf)], 1, axis=1).T[:2, :, None]
    # With no rival there is nothing to stand out from.
    lead = np.where(np.isfinite(second), second - distance, 0) * (distance <= best)
    lag = np.where(np.isfinite(best), distance - best, 0)
    rows = zip(distance, eligible, strict=True)
    median = np.array([[np.median(row[kept]) if kept.any() else 0.0] for row, kept in rows])
    return {
        "constant": np.ones(1),
        "closeness": -distance,
        "lead over the second": np.tanh(2 * np.maximum(lead, 0)),
        "nearness to the first": -np.tanh(2 * np.maximum(lag, 0)),
        "lead over the median": np.tanh(median - distance) * crowd(eligible),
    }


def crowd(eligible: BoolArray) -> FloatArray:
    """For each example, from 0 with no candidates to 1 with enough for one to stand out among."""
    found: FloatArray = np.minimum(1, eligible.sum(axis=1, keepdims=True) / 10)
    return found


def probability_of(
    terms: Terms,
    coefficients: Mapping[str, float],
    delta: FloatArray,
    eligible: BoolArray,
    ceiling: FloatArray | float = 1,
) -> FloatArray:
    """(examples, candidates). No candidate is likelier than one that is closer to the same example."""
    found = ceiling * logistic(np.broadcast_to(weighed(terms, coefficients), delta.shape))
    for chances, row, kept in zip(found, delta.round(9), eligible, strict=True):
        _, group = np.unique(row[kept], return_inverse=True)
        least = np.ones(len(group))
        np.minimum.at(least, group, chances[kept])
        chances[kept] = np.minimum.accumulate(least)[group]
    return found


def delta_terms(delta: FloatArray, eligible: BoolArray, sizes: IntArray) -> Terms:
    """For a Δ that gives no probability of its own. The larger the example, the more closeness proves."""
    terms, few = standing_of_logs(np.log(delta + FLOOR), eligible), 1 - crowd(eligible)
    # With few rivals to stand out from, a candidate is judged more on its own.
    terms |= {"few rivals": few, "closeness among few": few * terms["closeness"]}
    return terms | {"closeness by size": terms["closeness"].clip(0) * np.log(sizes.clip(1, 100))[:, None]}


def probability_from_delta(name: str, delta: FloatArray, eligible: BoolArray, sizes: IntArray) -> FloatArray:
    """`name` is the Δ's `calibration`. One that was not fitted gets the model for any Δ."""
    coefficients = NUMBERS.get(f"delta {name}", NUMBERS[f"delta {ANY_DELTA}"])
    return probability_of(delta_terms(delta, eligible, sizes), coefficients, delta, eligible)
