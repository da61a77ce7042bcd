"""Turns Δs into probabilities."""

import numpy as np

from ..model.arrays import BoolArray, FloatArray


def probability_from_delta(delta: FloatArray, eligible: BoolArray) -> FloatArray:
    """The chance of a true match, from how far each Δ stands out in its row."""
    odds = np.where(eligible, np.exp(-10 * delta), 0)
    probability: FloatArray = odds / (odds.sum(axis=1, keepdims=True) + 0.5)
    return probability
