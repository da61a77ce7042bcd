"""From evidence to the chance that a candidate is the successor, when there may be none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ...model.arrays import FloatArray, IntArray
from ..kernels.logistic import fit_conditional_logit
from .comembership import Support

CONVINCING = 0.8
"""The probability from which a candidate is announced."""
SMALLEST_SUCCESSOR = 0.02
"""As a share of the example's threads and comments."""

# Of structure, a constant, and co-membership found and possible, before the user's data adjusts them.
_USUAL_WEIGHTS = np.array([0.72, -1.5, 12.5, -3.5])
# Structure counts half in blocks of this size, whose statistics are mostly noise.
_NOISY_SIZE = 100
_WEIGHT_DOUBT = np.array([0.2, 2.0, 3.0, 1.5])
# Even odds that the successor is among the candidates, but a lone candidate is not given half of the prior.
_UNSEEN_CANDIDATES = 4
# The prior odds of a split against a rename, and the most of the example's size that a part of one has.
_SPLIT_ODDS, _LARGEST_PART = 0.25, 0.8
_SOFTNESS = 1.5
_RIVALS = 64


@dataclass(frozen=True)
class Trial:
    """Subreddits whose successors are known, scored by a model that did not learn from them."""

    terms: FloatArray
    truth: IntArray


def evidence_terms(structure: FloatArray, support: Support) -> FloatArray:
    """(examples, candidates, weights)."""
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


def fit_weights(trials: Sequence[Trial], size: int) -> FloatArray:
    """For examples of about `size`.

    A conditional logit, over each trial with and without its true successor and its co-membership.
    """
    usual = _USUAL_WEIGHTS * np.repeat([size / (size + _NOISY_SIZE), 1], 2)
    if not trials:
        return np.asarray(usual)
    contests, offsets = zip(*(case for trial in trials for case in _contests(trial)), strict=True)
    # A trial takes the successor off the list but leaves it among its siblings' neighbours. That flatters
    # co-membership, so trials can only lower its weight.
    bounds = [(0.05, None), (None, None), (0, usual[2]), (None, None)]
    return fit_conditional_logit(
        contests,
        offsets=np.concatenate(offsets),
        weights=0.5,
        prior=usual,
        prior_sd=_WEIGHT_DOUBT,
        bounds=bounds,
    )


def _contests(trial: Trial) -> Iterator[tuple[FloatArray, FloatArray]]:
    """The terms and offsets of the wrong options, less those of the right one."""
    rows, count = np.arange(len(trial.truth)), trial.terms.shape[1]
    odds = trial.terms @ _USUAL_WEIGHTS
    odds[rows, trial.truth] = np.inf
    ranked = trial.terms[rows[:, None], np.argsort(-odds, axis=1)[:, :_RIVALS]]
    none = np.log(count + _UNSEEN_CANDIDATES)
    for terms in (*ranked, *ranked * [1, 1, 0, 0]):
        successor, rivals = terms[0], terms[1:]
        yield np.vstack([rivals - successor, -successor]), np.append(np.zeros(len(rivals)), none)
        if len(rivals):
            yield rivals, np.full(len(rivals), -none)
