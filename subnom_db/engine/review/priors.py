"""Priors that survive a Δ that is overconfident, or that gives every candidate almost no chance."""

import numpy as np

from ...model.arrays import FloatArray
from .records import FirstRanking

DOUBT = 0.25
"""The weight of "only the order of the first ranking can be trusted"."""
_EXTREME = 1e-12
# In log-odds: this far outside the range of the priors, the answers alone decide the probability shown.
_HANDOVER = 2.0


def logit(probability: FloatArray) -> FloatArray:
    clipped = np.clip(probability, _EXTREME, 1 - _EXTREME)
    return np.asarray(np.log(clipped / (1 - clipped)))


def expit(log_odds: FloatArray) -> FloatArray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def hedged(first: FirstRanking) -> FloatArray:
    """Each candidate's prior log-odds of being a match. They never rise down the first ranking."""
    stated = _descending(first.probability)
    rank = 1.0 + np.searchsorted(-stated, -stated)
    expected = first.region_size or 1
    by_rank = 1 / np.maximum(rank, 0.5 * expected)
    by_rank *= expected / by_rank.sum()
    # Nobody reviews a list that they believe to hold no match.
    scaled = stated * max(1, expected / stated.sum())
    return logit(np.minimum((1 - DOUBT) * np.minimum(scaled, 1) + DOUBT * by_rank, 1 - DOUBT / 2))


def on_stated_scale(first: FirstRanking, prior: FloatArray, posterior: FloatArray) -> FloatArray:
    """Probabilities in the order of `posterior`, equal to the stated ones wherever no answer had a say."""
    knots, places = np.unique(prior, return_index=True)
    stated = logit(_descending(first.probability)[places])
    low, high = min(knots[0], stated[0]) - _HANDOVER, max(knots[-1], stated[-1]) + _HANDOVER
    inside = np.interp(
        posterior, np.concatenate([[low], knots, [high]]), np.concatenate([[low], stated, [high]])
    )
    moved = expit(np.where((posterior < low) | (posterior > high), posterior, inside))
    return np.where(posterior == prior, first.probability, moved)


def _descending(probability: FloatArray) -> FloatArray:
    return np.minimum.accumulate(np.clip(np.nan_to_num(probability), _EXTREME, 1))
