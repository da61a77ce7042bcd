"""Did people move from one subreddit to another, or do the two only share members?

Some fraction of the destination's members are movers. They include the source's earlier people as often as
the source's own members do. The other members include them as often as is usual for the pair or, where the
destination is new or has grown, as often as a related community's may. Three things then tell a move from a
neighbour: the number of the source's people, whether they left the source, and how they write.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from ...model.arrays import FloatArray

SMALLEST_MOVE = 0.03
"""As a share of the people who would normally have returned."""

# The fractions of movers that are weighed. The last two are a successor, and one made by the regulars.
_MOVERS = np.r_[np.geomspace(0.002, 0.4, 17), 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 1.0, 1.0]
_LOYALTY = np.r_[np.ones(len(_MOVERS) - 1), 1.35]
_NEW_DESTINATION = np.r_[np.zeros(15), np.full(8, 0.02), 0.72, 0.12]
# How often a related community's members are the source's people, relative to the source's own members:
# each level, with its prior weight and the relative variance about it.
_RELATED = np.array([0.002, 0.02, 0.08, 0.2, 0.42, 0.72, 1.0])
_RELATED_WEIGHTS = np.array([0.25, 0.25, 0.18, 0.14, 0.12, 0.05, 0.01])
_RELATED_VARIANCE = np.array([1.0, 0.5, 0.2, 0.12, 0.06, 0.03, 0.03])
# A pair's usual rate drifts a little from period to period, and now and then a lot.
_DRIFT, _DRIFT_WEIGHTS = np.array([0.12, 0.6]), np.array([0.985, 0.015])
# A trickle of about this share of the source's people is no move, however few were usual.
_TRICKLE, _MOST_TRICKLE = 0.02, 1.5
# Those who join a growing community are seldom more than this many times as close to the source as the rest.
_CLOSER = 3.0
_SIZE_DRIFT = 0.6
# Against joining an existing subreddit rather than a new one.
_ABSORPTION_ODDS = 0.5
# People count in fractions, and fractions vary less than whole counts do.
_DISPERSION = 0.65
# Movers who still write in the source, relative to visitors who do, with prior weights.
_LINGERING, _LINGERING_WEIGHTS = np.array([0.03, 1.0]), np.array([0.85, 0.15])
_LINGERING_CONCENTRATION = 12.0
# The shares of accounts that a move under new accounts may keep, with weights relative to keeping none.
_ACCOUNTS_KEPT, _KEPT_WEIGHTS = np.array([0, 0.03, 0.1, 0.25, 0.5]), np.array([1, 0.02, 0.02, 0.02, 0.02])
# Outsiders may join such a move with their old accounts.
_STRONGEST_DENIAL = -5.0


@dataclass(frozen=True)
class Pairs:
    """Sources and destinations. Each field has a value for each pair."""

    arrived: FloatArray
    """The source's people who wrote in the destination."""
    in_both: FloatArray
    """Those of them who also wrote in the source."""
    visitor_return: FloatArray
    """The share that would have done so, if they were only visiting."""
    members: FloatArray
    members_before: FloatArray
    """The destination's members, and how many it would have had at its earlier size."""
    past_arrived: FloatArray
    past_members: FloatArray
    """What `arrived` and `members` were before."""
    own_rate: FloatArray
    """The share of the source's members who are, normally, its own earlier people."""
    own_variance: FloatArray
    """Of that rate, relative to its square."""
    normal: FloatArray
    """How many of the source's people would normally have returned."""
    conduct: FloatArray
    """The log likelihood ratio from how the destination's members write, if all of them are movers."""


@dataclass(frozen=True)
class Evidence:
    log_ratio: FloatArray
    """How much likelier the counts are after a move than with none."""
    moved: FloatArray
    moved_variance: FloatArray
    """How many of `arrived` are movers, if there was a move."""
    expected: FloatArray
    """`arrived`, had nobody moved."""


def weigh_moves(pairs: Pairs) -> Evidence:
    """Inside, arrays are (pairs, fractions of movers, rates of the other members)."""
    rates, variances, weights = (each[:, None] for each in _usual_rates(pairs))
    arrived, members = pairs.arrived[:, None, None], pairs.members[:, None, None]
    movers = members * pairs.own_rate[:, None, None] * (_MOVERS * _LOYALTY)[:, None]
    others = members * rates * (1 - _MOVERS)[:, None]
    spread = movers**2 * pairs.own_variance[:, None, None] + others**2 * variances
    part = movers / (movers + others)
    joint = (
        _count_likelihood(arrived, movers + others, spread)
        + _leaving_likelihood(pairs, part)
        + weights
        + _mover_prior(pairs, movers[..., 0])[..., None]
    )
    joint[:, _MOVERS >= 0.7] += pairs.conduct[:, None, None]
    with_move = logsumexp(joint, axis=(1, 2))
    without = _without_move(pairs) + _leaving_likelihood(pairs, np.zeros_like(arrived))[:, 0, 0]
    posterior = np.exp(joint - with_move[:, None, None])
    mean, square = ((posterior * part**power).sum(axis=(1, 2)) for power in (1, 2))
    moved = pairs.arrived * mean
    variance = pairs.arrived**2 * np.maximum(square - mean**2, 0) + _DISPERSION * moved * (1 - mean)
    return Evidence(with_move - without, moved, variance, expected_arrivals(pairs))


def expected_arrivals(pairs: Pairs) -> FloatArray:
    rates, _, weights = _usual_rates(pairs)
    return np.asarray(pairs.members * (rates * np.exp(weights)).sum(axis=1))


def fresh_account_odds(pairs: Pairs, strangers: FloatArray, usual_strangers: FloatArray) -> FloatArray:
    """The log odds, at most 0, that the old accounts of a destination add to a move under new ones.

    `strangers` counts its members from other subreddits, and `usual_strangers` those that the source would
    have had. Keeping a share of the accounts keeps that share of both kinds.
    """
    own = (pairs.members * pairs.own_rate)[:, None] * _ACCOUNTS_KEPT + 0.05
    outside = usual_strangers[:, None] * _ACCOUNTS_KEPT + 0.1 + 0.001 * pairs.members[:, None]
    with_move = logsumexp(
        _count_likelihood(pairs.arrived[:, None], own, 0.2 * own**2)
        + _count_likelihood(strangers[:, None], outside, 0.5 * outside**2),
        b=_KEPT_WEIGHTS,
        axis=1,
    )
    usual = usual_strangers + 0.1 + 0.001 * pairs.members
    without = _without_move(pairs) + _count_likelihood(strangers, usual, 2 * usual**2)
    return np.asarray(np.clip(with_move - without, _STRONGEST_DENIAL, 0))


def _usual_rates(pairs: Pairs) -> tuple[FloatArray, FloatArray, FloatArray]:
    """(pairs, rates): what share of the members may be the source's people though nobody moved.

    Also each rate's relative variance and log prior weight.
    """
    known = (pairs.past_members > 0)[:, None]
    count = pairs.past_arrived[:, None] + 0.5
    usual = count / (pairs.past_members[:, None] + 5)
    growth = np.where(known, np.maximum(1 - pairs.members_before / pairs.members, 0)[:, None], 1)
    related = growth * _RELATED * pairs.own_rate[:, None]
    mixed = related + (1 - growth) * usual
    trickle = _TRICKLE * pairs.normal[:, None] / (pairs.members[:, None] * usual)
    steady = _DISPERSION / count + _DRIFT**2 + np.minimum(trickle, _MOST_TRICKLE) ** 2
    mixed_variance = (related**2 * _RELATED_VARIANCE + (mixed - related) ** 2 * steady[:, :1]) / mixed**2
    # Two communities that each consist of the other's people are one community.
    overlap = _RELATED**2 * (pairs.members * pairs.own_rate / pairs.normal)[:, None]
    related_weights = _RELATED_WEIGHTS / (1 + (overlap / 0.45) ** 4)
    resemblance = _RELATED * pairs.own_rate[:, None] * (pairs.past_members[:, None] + 5) / (count + 3)
    related_weights /= 1 + (resemblance / _CLOSER) ** 2 * known
    related_weights /= related_weights.sum(axis=1, keepdims=True)
    changed = np.where(known, 0.5 * growth**2, 1)
    weights = np.hstack([(1 - changed) * _DRIFT_WEIGHTS, changed * related_weights])
    return np.hstack([usual, usual, mixed]), np.hstack([steady, mixed_variance]), np.log(weights + 1e-300)


def _without_move(pairs: Pairs) -> FloatArray:
    rates, variances, weights = _usual_rates(pairs)
    means = pairs.members[:, None] * rates
    likelihoods = _count_likelihood(pairs.arrived[:, None], means, means**2 * variances)
    return np.asarray(logsumexp(likelihoods + weights, axis=1))


def _mover_prior(pairs: Pairs, movers: FloatArray) -> FloatArray:
    """(pairs, fractions). The others should be about as many as before, and the movers a possible share."""
    rest = (1 - _MOVERS) * pairs.members[:, None] + 2
    misfit = np.log(rest / (pairs.members_before[:, None] + 2)) / _SIZE_DRIFT
    is_new = (pairs.members_before < 0.05 * pairs.members)[:, None]
    share = movers / pairs.normal[:, None]
    fit = (1 + misfit**2 / 3) ** -2 * np.minimum(share, 0.5) ** 2 / (1 + (share / 1.5) ** 4)
    possible = 1 / (1 + (SMALLEST_MOVE / share) ** 6) / (1 + (share / 3) ** 6)
    weights = np.where(is_new, _NEW_DESTINATION, fit / fit.sum(axis=1, keepdims=True)) * possible
    return np.asarray(
        np.log(
            weights
            / np.maximum(weights.sum(axis=1, keepdims=True), 0.1)
            * np.where(is_new, 1, _ABSORPTION_ODDS)
            + 1e-300
        )
    )


def _leaving_likelihood(pairs: Pairs, part: FloatArray) -> FloatArray:
    """Beta-binomial, but for a constant, when `part` of those who arrived are movers."""
    hits, trials = pairs.in_both[:, None, None], pairs.arrived[:, None, None]
    usual = np.clip(pairs.visitor_return, 1e-4, 0.85)[:, None, None]
    likelihoods = []
    for lingering, weight in zip(_LINGERING, _LINGERING_WEIGHTS, strict=True):
        first = _LINGERING_CONCENTRATION * usual * (1 - part * (1 - lingering))
        second = _LINGERING_CONCENTRATION - first
        likelihoods.append(
            betaln(first + hits, second + trials - hits) - betaln(first, second) + np.log(weight)
        )
    return np.asarray(np.logaddexp(*likelihoods))


def _count_likelihood(count: FloatArray, mean: FloatArray, mean_variance: FloatArray) -> FloatArray:
    """Negative binomial, but for a term in the count alone."""
    shape = mean**2 / mean_variance
    count, mean = count / _DISPERSION, mean / _DISPERSION
    return np.asarray(
        gammaln(shape + count)
        - gammaln(shape)
        - shape * np.log1p(mean / shape)
        + count * np.log(mean / (mean + shape))
    )
