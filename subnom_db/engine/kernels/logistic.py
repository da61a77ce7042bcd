"""The one fitter of logistic models: of a yes or a no, and of a choice among rivals."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray

Bounds: TypeAlias = Sequence[tuple[float | None, float | None]]


def logistic(values: FloatArray) -> FloatArray:
    found: FloatArray = (1 + np.tanh(values / 2)) / 2
    return found


def conditional_logit_loss(
    scores: FloatArray, sizes: IntArray, weights: FloatArray
) -> tuple[float, FloatArray]:
    """The weighted negative log-likelihood of a conditional logit, and its slope in each score.

    `scores` holds each contest's losers in turn, less the score of its winner. `sizes` counts them.
    """
    totals = np.logaddexp(0, np.logaddexp.reduceat(scores, np.cumsum(sizes) - sizes))
    return float(weights @ totals), np.repeat(weights, sizes) * np.exp(scores - np.repeat(totals, sizes))


def fit_conditional_logit(
    contests: Sequence[FloatArray],
    *,
    offsets: FloatArray | float = 0,
    weights: FloatArray | float = 1,
    prior: FloatArray | float = 0,
    prior_sd: FloatArray | float = 3,
    bounds: Bounds | None = None,
) -> FloatArray:
    """The likeliest coefficients of a conditional logit, under a normal prior with deviation `prior_sd`.

    Each contest is (losers, terms): the terms of each loser less those of the winner. `offsets` is added to
    the scores of all the losers in turn, and `weights` has a value for each contest.

    >>> contests = [np.array([[-1.0], [-2.0]])] * 9 + [np.array([[1.0], [-1.0]])]
    >>> fit_conditional_logit(contests).round(1).tolist()
    [2.2]
    """
    sizes = np.array([len(contest) for contest in contests])
    return _fit(np.concatenate(contests), sizes, offsets, weights, prior, prior_sd, bounds)


def fit_logistic(
    terms: FloatArray,
    outcomes: BoolArray,
    *,
    weights: FloatArray | float = 1,
    prior: FloatArray | float = 0,
    prior_sd: FloatArray | float = 3,
    bounds: Bounds | None = None,
) -> FloatArray:
    """Logistic regression: each row is a contest between a yes with these terms and a no with none."""
    gaps = np.where(outcomes[:, None], -terms, terms)
    return _fit(gaps, np.ones(len(terms), dtype=np.int64), 0, weights, prior, prior_sd, bounds)


def _fit(
    gaps: FloatArray,
    sizes: IntArray,
    offsets: FloatArray | float,
    weights: FloatArray | float,
    prior: FloatArray | float,
    prior_sd: FloatArray | float,
    bounds: Bounds | None,
) -> FloatArray:
    from scipy.optimize import minimize

    each = np.broadcast_to(weights, len(sizes)).astype(np.float64)
    start = np.zeros(gaps.shape[1]) + prior

    def loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        misfit, slope = conditional_logit_loss(gaps @ coefficients + offsets, sizes, each)
        away = (coefficients - start) / prior_sd
        return misfit + float(away @ away) / 2, slope @ gaps + away / prior_sd

    fitted: FloatArray = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    return fitted
