"""From evidence to the chance that a candidate is the successor, when there may be none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from ...model.arrays import FloatArray, IntArray
from .companions import Support

CONVINCING = 0.8
"""The probability from which a candidate is announced."""
SMALLEST_SUCCESSOR = 0.02
"""As a share of the example's threads and comments."""

# Of structure, a constant, company found and company possible, before the user's data adjusts them.
_USUAL_WEIGHTS = np.array([0.72, -1.5, 12.5, -3.5])
# Structure counts half in blocks of this size, whose habits are mostly noise.
_NOISY_SIZE = 100
_WEIGHT_DOUBT = np.array([0.2, 2.0, 3.0, 1.5])
# Even odds that the successor is among the candidates, but a lone candidate is not given half of the prior.
_UNSEEN_CANDIDATES = 4
_SOFTNESS = 1.5
_RIVALS = 64
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Trial:
    """Subreddits whose successors are known, scored by a model that did not learn from them."""

    terms: FloatArray
    truth: IntArray


def evidence_terms(structure: FloatArray, support: Support) -> FloatArray:
    """(examples, candidates, weights)."""
    # Sibling subreddits keep much the same company, so only a close correspondence counts for much.
    close = support.possible * (support.found / np.maximum(support.possible, 1e-9)) ** 3
    return np.stack([structure, np.ones_like(structure), close, support.possible], axis=-1)


def size_penalty(example_sizes: IntArray, candidate_sizes: IntArray) -> FloatArray:
    """(examples, candidates). A handful of comments contradicts no habit, and is still no successor."""
    ratio = np.abs(np.log(candidate_sizes / example_sizes[:, None]))
    return np.asarray(2 * np.maximum(ratio + np.log(SMALLEST_SUCCESSOR), 0))


def soften(log_odds: FloatArray) -> FloatArray:
    """A community can change beyond recognition, so evidence against grows ever more slowly."""
    return np.where(log_odds > 0, log_odds, _SOFTNESS * np.arcsinh(log_odds / _SOFTNESS))


def probabilities(log_odds: FloatArray) -> FloatArray:
    """Each row sums to the chance that any of its candidates is the successor."""
    none = np.log(log_odds.shape[1] + _UNSEEN_CANDIDATES)
    return np.asarray(np.exp(log_odds - np.logaddexp(logsumexp(log_odds, axis=1, keepdims=True), none)))


def fit_weights(trials: Sequence[Trial], size: int) -> FloatArray:
    """For examples of about `size`.

    A conditional logit, over each trial with and without its true successor, and with and without company.
    """
    usual = _USUAL_WEIGHTS * np.repeat([size / (size + _NOISY_SIZE), 1], 2)
    cases = [case for trial in trials for case in _cases(trial)]
    precision = 1 / _WEIGHT_DOUBT**2

    def loss(weights: FloatArray) -> float:
        total = precision @ (weights - usual) ** 2 / 2
        for terms, offsets in cases:
            scores = terms @ weights + offsets
            total += (logsumexp(scores, axis=1) - scores[:, 0]).sum() / 2
        return float(total)

    weights = usual
    for _ in range(_NEWTON_STEPS):
        slope, curvature = precision * (weights - usual), np.diag(precision)
        for terms, offsets in cases:
            chances = softmax(terms @ weights + offsets, axis=1)[..., None]
            centred = terms - (chances * terms).sum(axis=1, keepdims=True)
            slope = slope - centred[:, 0].sum(axis=0) / 2
            curvature = curvature + np.tensordot(chances * centred, centred, axes=([0, 1], [0, 1])) / 2
        step, before = np.linalg.solve(curvature, slope), loss(weights)
        while loss(weights - step) > before + 1e-9:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-3:
            break
    # A trial takes the successor off the list but leaves it in its siblings' company. That flatters company,
    # so trials can only lower its weight.
    return np.asarray(np.clip(weights, [0.05, -np.inf, 0, -np.inf], [np.inf, np.inf, usual[2], np.inf]))


def _cases(trial: Trial) -> list[tuple[FloatArray, FloatArray]]:
    """The terms and offsets of the options, with the right one first."""
    rows, count = np.arange(len(trial.truth)), trial.terms.shape[1]
    odds = trial.terms @ _USUAL_WEIGHTS
    odds[rows, trial.truth] = np.inf
    ranked = trial.terms[rows[:, None], np.argsort(-odds, axis=1)[:, :_RIVALS]]
    none = np.zeros_like(ranked[:, :1])
    cases = []
    for terms in (ranked, ranked * [1, 1, 0, 0]):
        for options, place in (([terms, none], -1), ([none, terms[:, 1:]], 0)):
            joined = np.concatenate(options, axis=1)
            offsets = np.zeros(joined.shape[1])
            offsets[place] = np.log(count + _UNSEEN_CANDIDATES)
            cases.append((joined, offsets))
    return cases
