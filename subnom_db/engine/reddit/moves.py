"""Did people move from one subreddit to another, or do the two only share members?

This is a Bayes factor between two mixture models, made for this project and summed over a grid. After a move,
some fraction of the destination's members are movers, who are the source's earlier people as often as the
source's own members are. The other members are so as often as is usual for the pair or, where the destination
is new or has grown, as often as those of a related community may be. Without a move there are no movers.

Three observations tell the two apart: how many of the source's people arrived (negative binomial), how many
of those still write in the source (beta-binomial), and whether the destination's members write as the
source's did.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from ...model.arrays import BoolArray, FloatArray

SMALLEST_MOVE = 0.03
"""As a share of the people who would normally have returned."""

_MOVER_FRACTIONS = np.r_[np.geomspace(0.002, 0.4, 17), 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 1.0]
"""The grid of fractions of the destination's members who are movers."""
_NEW_DESTINATION_PRIOR = np.r_[np.zeros(15), np.full(8, 0.02), 0.84]
"""Of each fraction, where the destination is new: it usually consists of movers alone."""
_RELATED_COMMUNITIES = np.array(
    [
        # How often its members are the source's people, relative to the source's own members; the prior
        # weight of that level; and the relative variance about it.
        (0.002, 0.25, 1.0),
        (0.02, 0.25, 0.5),
        (0.08, 0.18, 0.2),
        (0.2, 0.14, 0.12),
        (0.42, 0.12, 0.06),
        (0.72, 0.05, 0.03),
        (1.0, 0.01, 0.03),
    ]
)
_PAIR_DRIFT = 0.12
"""The relative standard deviation of a pair's usual rate from one period to the next."""
_TRICKLE = 0.02
"""About this share of the source's people can turn up anywhere without a move, however few were usual."""
_CLOSER_NEWCOMERS = 3.0
"""Those who join a growing community are seldom over this many times as close to the source as the rest."""
_SIZE_DRIFT = 0.6
"""The scale of the log of the change in a destination's members, movers aside."""
_ABSORPTION_ODDS = 0.5
"""The prior odds of joining an existing subreddit, against founding a new one."""
_DISPERSION = 0.65
"""Variance over mean. People count in fractions, which vary less than whole counts do."""
_LINGERING = 0.03
"""How often movers still write in the source, relative to visitors."""
_LINGERING_CONCENTRATION = 12.0
"""Of the Beta distribution of the share of those who arrived that still write in the source."""
_ACCOUNTS_KEPT = np.array([(0, 1), (0.03, 0.02), (0.1, 0.02), (0.25, 0.02), (0.5, 0.02)])
"""The share of its accounts that a move under new accounts keeps, and the relative weight of that share."""
_STRONGEST_DENIAL = -5.0
"""Log odds. Old accounts can say no more against such a move, since outsiders may join it with theirs."""


@dataclass(frozen=True)
class PairCounts:
    """What is seen of some pairs of a source and a destination. Each field has a value for each pair."""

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
    return_rate: FloatArray
    """The share of the source's members who are, normally, its own earlier people."""
    return_variance: FloatArray
    """Of that rate, relative to its square."""
    normal: FloatArray
    """How many of the source's people would normally have returned."""
    conduct: FloatArray
    """The log-likelihood ratio from how the destination's members write, if all of them are movers."""

    def where(self, kept: BoolArray) -> "PairCounts":
        return PairCounts(*(getattr(self, field.name)[kept] for field in fields(self)))


@dataclass(frozen=True)
class MoveEvidence:
    log_ratio: FloatArray
    """How much likelier the counts are after a move than with none."""
    moved: FloatArray
    moved_variance: FloatArray
    """How many of `arrived` are movers, if there was a move."""


def weigh_moves(pairs: PairCounts) -> MoveEvidence:
    """Inside, arrays are (pairs, fractions of movers, rates of the other members)."""
    rates, variances, log_weights = (each[:, None] for each in _usual_rates(pairs))
    arrived, members = pairs.arrived[:, None, None], pairs.members[:, None, None]
    movers = members * pairs.return_rate[:, None, None] * _MOVER_FRACTIONS[:, None]
    others = members * rates * (1 - _MOVER_FRACTIONS)[:, None]
    variance = movers**2 * pairs.return_variance[:, None, None] + others**2 * variances
    part = movers / (movers + others)
    joint = (
        _count_likelihood(arrived, movers + others, variance)
        + _leaving_likelihood(pairs, part)
        + log_weights
        + _mover_prior(pairs, movers[..., 0])[..., None]
    )
    # A destination writes as the source did only if it consists mostly of movers.
    joint[:, _MOVER_FRACTIONS >= 0.7] += pairs.conduct[:, None, None]
    with_move = logsumexp(joint, axis=(1, 2))
    without = _without_move(pairs) + _leaving_likelihood(pairs, np.zeros_like(arrived))[:, 0, 0]
    posterior = np.exp(joint - with_move[:, None, None])
    mean, square = ((posterior * part**power).sum(axis=(1, 2)) for power in (1, 2))
    moved = pairs.arrived * mean
    moved_variance = pairs.arrived**2 * np.maximum(square - mean**2, 0) + _DISPERSION * moved * (1 - mean)
    return MoveEvidence(with_move - without, moved, moved_variance)


def expected_arrivals(pairs: PairCounts) -> FloatArray:
    """`arrived`, had nobody moved."""
    rates, _, log_weights = _usual_rates(pairs)
    return np.asarray(pairs.members * (rates * np.exp(log_weights)).sum(axis=1))


def fresh_account_odds(pairs: PairCounts, strangers: FloatArray, usual_strangers: FloatArray) -> FloatArray:
    """The log odds, at most 0, that the old accounts of a destination add to a move under new ones.

    `strangers` counts its members from other subreddits, and `usual_strangers` those that the source would
    have had. Keeping a share of the accounts keeps that share of both kinds.
    """
    kept, weights = _ACCOUNTS_KEPT.T
    passers_by = 0.1 + 0.001 * pairs.members
    own = (pairs.members * pairs.return_rate)[:, None] * kept + 0.05
    outside = usual_strangers[:, None] * kept + passers_by[:, None]
    with_move = logsumexp(
        _count_likelihood(pairs.arrived[:, None], own, 0.2 * own**2)
        + _count_likelihood(strangers[:, None], outside, 0.5 * outside**2),
        b=weights,
        axis=1,
    )
    usual = usual_strangers + passers_by
    without = _without_move(pairs) + _count_likelihood(strangers, usual, 2.0 * usual**2)
    return np.asarray(np.clip(with_move - without, _STRONGEST_DENIAL, 0))


def _usual_rates(pairs: PairCounts) -> tuple[FloatArray, FloatArray, FloatArray]:
    """(pairs, rates): what share of the members may be the source's people though nobody moved.

    Also each rate's relative variance and log prior weight. The first rate is the pair's past one. In each
    of the others, whatever the destination has grown by is a related community.
    """
    closeness, related_weights, related_variances = _RELATED_COMMUNITIES.T
    existed = (pairs.past_members > 0)[:, None]
    past_arrived, past_members = pairs.past_arrived[:, None] + 0.5, pairs.past_members[:, None] + 5
    usual = past_arrived / past_members
    trickle = np.minimum(_TRICKLE * pairs.normal[:, None] / (pairs.members[:, None] * usual), 1.5)
    usual_variance = _DISPERSION / past_arrived + _PAIR_DRIFT**2 + trickle**2

    growth = np.where(existed, np.maximum(1 - pairs.members_before / pairs.members, 0)[:, None], 1)
    newcomers = closeness * pairs.return_rate[:, None]
    added, rest = growth * newcomers, (1 - growth) * usual
    grown_variance = (added**2 * related_variances + rest**2 * usual_variance) / (added + rest) ** 2
    times_closer = newcomers * past_members / (past_arrived + 3)
    related_weights = related_weights / (1 + (times_closer / _CLOSER_NEWCOMERS) ** 2 * existed)
    related_weights /= related_weights.sum(axis=1, keepdims=True)

    changed = np.where(existed, 0.5 * growth**2, 1)
    weights = np.hstack([1 - changed, changed * related_weights])
    return (
        np.hstack([usual, added + rest]),
        np.hstack([usual_variance, grown_variance]),
        np.log(weights + 1e-300),
    )


def _without_move(pairs: PairCounts) -> FloatArray:
    rates, variances, log_weights = _usual_rates(pairs)
    means = pairs.members[:, None] * rates
    likelihoods = _count_likelihood(pairs.arrived[:, None], means, means**2 * variances)
    return np.asarray(logsumexp(likelihoods + log_weights, axis=1))


def _mover_prior(pairs: PairCounts, movers: FloatArray) -> FloatArray:
    """(pairs, fractions): the log prior of each fraction of movers."""
    # In an existing destination, the others should be about as many as before (Student's t, 3 degrees).
    others = (1 - _MOVER_FRACTIONS) * pairs.members[:, None] + 2
    size_change = np.log(others / (pairs.members_before[:, None] + 2)) / _SIZE_DRIFT
    share_moved = movers / pairs.normal[:, None]
    existing = (1 + size_change**2 / 3) ** -2
    existing *= np.minimum(share_moved, 0.5) ** 2 / (1 + (share_moved / 1.5) ** 4)
    is_new = (pairs.members_before < 0.05 * pairs.members)[:, None]
    weights = np.where(is_new, _NEW_DESTINATION_PRIOR, existing / existing.sum(axis=1, keepdims=True))
    # Soft bounds: a move is more than a trickle, and at most a few times the source's people.
    weights /= (1 + (SMALLEST_MOVE / share_moved) ** 6) * (1 + (share_moved / 3) ** 6)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 0.1)
    return np.asarray(np.log(weights * np.where(is_new, 1, _ABSORPTION_ODDS) + 1e-300))


def _leaving_likelihood(pairs: PairCounts, part: FloatArray) -> FloatArray:
    """Beta-binomial, but for a constant, when `part` of those who arrived are movers."""
    hits, trials = pairs.in_both[:, None, None], pairs.arrived[:, None, None]
    visitors = np.clip(pairs.visitor_return, 1e-4, 0.85)[:, None, None]
    first = _LINGERING_CONCENTRATION * visitors * (1 - part * (1 - _LINGERING))
    second = _LINGERING_CONCENTRATION - first
    return np.asarray(betaln(first + hits, second + trials - hits) - betaln(first, second))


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
