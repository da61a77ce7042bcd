"""From evidence to the chance that a candidate is the successor, when there may be none.

The model is a conditional logit (McFadden, 1974) with "none of them" as one more choice. Its weights start
from those fitted to public data, and are adjusted on the subreddits of the user's data that kept their names.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ...model.arrays import FloatArray, IntArray
from ..fitted import NUMBERS
from ..kernels.logistic import fit_conditional_logit
from ..limits import REDDIT_RIVALS
from .comembership import NeighbourSupport

CONVINCING = 0.8
"""The probability from which a candidate is announced."""
SMALLEST_SUCCESSOR = 0.02
"""As a share of the example's threads and comments."""

TERMS = {"structure": 0.2, "constant": 2.0, "neighbours correspond": 3.0, "both have neighbours": 1.5}
"""The terms of `evidence_terms`, each with the prior standard deviation of its weight."""
_NOISY_SIZE = 100
"""Structure counts half in a block of so many threads and comments, whose statistics are mostly noise."""
_UNSEEN_CANDIDATES = 4
"""The odds are even that the successor is listed, but a lone candidate does not get half of the prior."""
_SPLIT_ODDS = 0.25
"""The prior odds of a split against a rename."""
_LARGEST_PART = 0.8
"""The most of the example's size that one part of a split has."""
_SOFTNESS = 1.5
"""The log odds against a candidate past which further evidence from structure counts ever less."""


@dataclass(frozen=True)
class HeldOutScores:
    """Subreddits whose successors are known, scored by a model that did not learn from them."""

    terms: FloatArray
    truth: IntArray
    size: int
    """About how many threads and comments they have."""


def evidence_terms(structure: FloatArray, support: NeighbourSupport) -> FloatArray:
    """(examples, candidates, TERMS)."""
    # Sibling subreddits have much the same neighbours, so only a close correspondence counts for much.
    close = support.possible * (support.found / np.maximum(support.possible, 1e-9)) ** 3
    return np.stack([structure, np.ones_like(structure), close, support.possible], axis=-1)


def size_penalty(example_sizes: IntArray, candidate_sizes: IntArray) -> FloatArray:
    """(examples, candidates). A handful of comments contradicts no statistic, and is still no successor."""
    ratio = np.abs(np.log(candidate_sizes / example_sizes[:, None]))
    return np.asarray(2 * np.maximum(ratio + np.log(SMALLEST_SUCCESSOR), 0))


def soften(log_odds: FloatArray) -> FloatArray:
    """A community can change beyond recognition, so evidence against grows ever more slowly."""
    return np.where(log_odds > 0, log_odds, _SOFTNESS * np.arcsinh(log_odds / _SOFTNESS))


def probabilities(log_odds: FloatArray) -> FloatArray:
    """Each row sums to the chance that any of its candidates is the successor."""
    none = np.log(log_odds.shape[1] + _UNSEEN_CANDIDATES)
    return np.asarray(np.exp(log_odds - np.logaddexp(logsumexp(log_odds, axis=1, keepdims=True), none)))


def successor_probabilities(log_odds: FloatArray, sizes: FloatArray) -> FloatArray:
    """Like `probabilities` for one example, but two smaller candidates may both succeed it."""
    odds = np.exp(np.minimum(log_odds, 100)) / (len(log_odds) + _UNSEEN_CANDIDATES)
    parts = odds * (sizes <= _LARGEST_PART)
    with_another = _SPLIT_ODDS * parts * (parts.sum() - parts)
    return np.asarray((odds + with_another) / (1 + odds.sum() + with_another.sum() / 2))


def fit_weights(scores: Sequence[HeldOutScores], size: int) -> FloatArray:
    """The weight of each of `TERMS`, for examples of about `size`."""
    usual = np.array([NUMBERS["reddit successor"][name] for name in TERMS]) * reliability(size)
    if not scores:
        return np.asarray(usual)
    gaps, offsets = zip(*(case for each in scores for case in contests(each, usual)), strict=True)
    # A contest takes the successor off the list but leaves it among its siblings' neighbours. That flatters
    # co-membership, so contests can only lower its weight.
    bounds = [(0.05, None), (None, None), (0, usual[2]), (None, None)]
    return fit_conditional_logit(
        gaps,
        offsets=np.concatenate(offsets),
        weights=0.5,
        prior=usual,
        prior_sd=np.array(list(TERMS.values())),
        bounds=bounds,
    )


def reliability(size: int) -> FloatArray:
    """The factor for each of `TERMS` in a block of this size."""
    return np.repeat([size / (size + _NOISY_SIZE), 1], 2)


def contests(scores: HeldOutScores, weights: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
    """The terms and offsets of the wrong choices, less those of the right one.

    Each subreddit gives four contests: with and without its true successor, and with and without
    co-membership. `weights` only picks the rivals.
    """
    rows, count = np.arange(len(scores.truth)), scores.terms.shape[1]
    odds = scores.terms @ weights
    odds[rows, scores.truth] = np.inf
    ranked = scores.terms[rows[:, None], np.argsort(-odds, axis=1)[:, :REDDIT_RIVALS]]
    none = np.log(count + _UNSEEN_CANDIDATES)
    for terms in (*ranked, *ranked * [1, 1, 0, 0]):
        successor, rivals = terms[0], terms[1:]
        yield np.vstack([rivals - successor, -successor]), np.append(np.zeros(len(rivals)), none)
        if len(rivals):
            yield rivals, np.full(len(rivals), -none)
