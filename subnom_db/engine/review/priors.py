"""Priors that survive a Δ that is overconfident, or that gives every candidate almost no chance."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray
from .records import FirstRanking

DOUBT = 0.15
"""The prior chance that only the order of the first ranking can be trusted, and not its probabilities."""
_FLATTEST_POWER = 0.55
"""The lowest power to which stated probabilities are raised, to soften a leader among many matches."""
_TOTAL_ODDS = 1.5
"""The prior odds of all the candidates together, where one match is expected."""
_RIVALS = 1.5
"""Rivals with this many times the leader's probability between them leave no leader to protect."""
_EXTREME = 1e-12
"""No probability is closer than this to 0 or 1, so that its log-odds are finite."""
_HANDOVER = 2.0
"""In log-odds: this far outside the range of the priors, the answers alone decide the probability shown."""

PURE_IF_GIVEN, PURE_IF_ESTIMATED = 0.9, 0.2
"""The chance that a block lies all inside what is wanted, or all outside."""
# Otherwise: the share of a match, and of another block, that is of interest, and the chance of each.
_MATCH_SHARES = {0.85: 0.25, 0.5: 0.4, 0.25: 0.35}
_OTHER_SHARES = {0.0: 0.7, 0.15: 0.2, 0.35: 0.1}
# An estimate can split what is wanted, so a block can be mostly of interest and still not the best part.
_OTHER_SHARES_IF_ESTIMATED = {0.0: 0.6, 0.15: 0.15, 0.35: 0.15, 0.7: 0.1}


class States(NamedTuple):
    """What a candidate can be like."""

    match: FloatArray
    """1 or 0, by state."""
    share: FloatArray
    """Of its vertices that are of interest, by candidate and state."""
    chance: FloatArray
    """Of each state, given `match`."""


def possible_states(first: FirstRanking) -> States:
    count = len(first.probability)
    if first.region_size is not None:
        return States(np.array([1.0, 0]), np.tile([1.0, 0], (count, 1)), np.ones(2))
    stated = _descending(first.probability)
    # Caution protects a clear leader from the noise of impure blocks. Among rivals it only slows the search.
    caution = float(np.clip(_RIVALS - stated[1:].sum() / stated[0], 0, 1)) if first.estimated else 0
    pure = caution * PURE_IF_ESTIMATED + (1 - caution) * PURE_IF_GIVEN
    other = _OTHER_SHARES_IF_ESTIMATED if caution else _OTHER_SHARES
    mixed = [*_MATCH_SHARES.items(), *other.items()]
    share = np.tile([1.0, 0, *(share for share, _ in mixed)], (count, 1))
    if first.size_ratio is not None:
        share[:, 2:] *= np.minimum(first.size_ratio, 1)[:, None]
    match = np.array([1.0, 0] + [1] * len(_MATCH_SHARES) + [0] * len(other))
    return States(match, share, np.array([pure, pure, *((1 - pure) * chance for _, chance in mixed)]))


def logit(probability: FloatArray) -> FloatArray:
    clipped = np.clip(probability, _EXTREME, 1 - _EXTREME)
    return np.asarray(np.log(clipped / (1 - clipped)))


def expit(log_odds: FloatArray) -> FloatArray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def hedged(first: FirstRanking) -> FloatArray:
    """Each candidate's prior log-odds of being a match. They never rise down the first ranking."""
    stated = _descending(first.probability)
    if first.region_size is not None:
        return logit(stated)
    # Nobody reviews a list that they believe to hold no match.
    matches = max(1.0, float(stated.sum()))
    # When a Δ sees several matches, it says little about which of them the reviewer is after.
    by_delta = stated ** max(1 / matches, _FLATTEST_POWER)
    by_rank = 1 / (1.0 + np.searchsorted(-stated, -stated))
    share = (1 - DOUBT) * by_delta / by_delta.sum() + DOUBT * by_rank / by_rank.sum()
    # With odds in proportion to the chances, no candidate starts out too sure to be overturned.
    return np.asarray(np.log(_TOTAL_ODDS * np.sqrt(matches) * share))


def on_stated_scale(first: FirstRanking, prior: FloatArray, posterior: FloatArray) -> FloatArray:
    """Probabilities in the order of `posterior`, equal to the stated ones wherever no answer had a say."""
    knots, places = np.unique(prior, return_index=True)
    stated = logit(_descending(first.probability)[places])
    low, high = min(knots[0], stated[0]) - _HANDOVER, max(knots[-1], stated[-1]) + _HANDOVER
    inside = np.interp(
        posterior, np.concatenate([[low], knots, [high]]), np.concatenate([[low], stated, [high]])
    )
    moved = expit(np.where((posterior < low) | (posterior > high), posterior, inside))
    return np.where((posterior == prior) | np.isnan(first.probability), first.probability, moved)


def _descending(probability: FloatArray) -> FloatArray:
    return np.minimum.accumulate(np.clip(np.nan_to_num(probability), _EXTREME, 1))
