"""Evidence from structure: how much likelier a candidate's statistics are if it continues the example.

This is a two-covariance model, as in probabilistic linear discriminant analysis (Ioffe, 2006). Statistics are
whitened by how much they vary within one subreddit, so the steady ones count most. That is learned from
quarters of the same block and from subreddits that keep their names. It departs from that model by using
Student's t, which lets a few statistics change outright, as they do when a sports season ends.
"""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray
from ..limits import REDDIT_SHORTLIST
from .profile import PeriodProfiles, statistic_kinds

_FRACTIONS = {1.0: 0.0, 1 / 2: -1.0, 1 / 4: -1.0, 1 / 10: -1.5}
"""The successor may have a fraction of the example's threads: each fraction, with its log prior odds."""
_DEGREES_OF_FREEDOM = 2.0
"""Of Student's t."""
_REDUNDANCY = 4.0
"""Whitened statistics are still not independent, so their evidence is divided by this."""
_PRIOR_DRIFT = 0.1
"""A subreddit's variance from period to period, as a share of the variance between subreddits."""
_PRIOR_PAIRS = 40
"""That prior counts as much as so many known successors."""
_SHRINKAGE = 0.6
"""How far a covariance matrix is drawn towards its diagonal."""
_MOST_DEVIATIONS = 2.5
"""A statistic further from the usual counts as this far, since whitening would spread it over the rest."""


class StructureModel:
    def __init__(self, samples: Sequence[FloatArray], before: FloatArray, after: FloatArray) -> None:
        """`samples` has the `statistics` of some blocks of each period, first the two being compared.

        `before` and `after` are the whole-block statistics of the same subreddits in consecutive periods.
        """
        wholes = [sample[:, 0].astype(np.float64) for sample in samples]
        self._centre = _mean(np.concatenate(wholes))
        # Spread within periods, so that a statistic that only follows the calendar drops out.
        within = (
            np.concatenate([whole - _mean(whole) for whole in wholes])
            if len(wholes[0]) > 1
            else np.concatenate(wholes) - self._centre
        )
        spread = np.sqrt(_mean(within**2))
        self._kept = (spread > 1e-3) & np.isfinite(wholes[0]).any(axis=0) & np.isfinite(wholes[1]).any(axis=0)
        self._spread = np.sqrt(_mean((np.concatenate(wholes) - self._centre) ** 2))
        self.kinds = np.array(statistic_kinds())[self._kept]

        views = self._standard(np.concatenate(samples))
        quarters = views[:, 1:] - _mean(views[:, 1:], axis=1)[:, None]
        # A quarter has four times the sampling variance of a whole block, and a difference twice.
        noise = _covariance(quarters.reshape(len(views) * quarters.shape[1], -1), robust=True) * 2 / 3
        variation = noise + _PRIOR_DRIFT * _covariance(views[:, 0])
        if len(before):
            changes = np.nan_to_num(self._standard(after)) - np.nan_to_num(self._standard(before))
            trust = len(before) / (len(before) + _PRIOR_PAIRS)
            variation = trust * _covariance(changes, robust=True) + (1 - trust) * variation
        self._whitening = _whitening(variation)
        self._stranger_variance = 1 + (self._whiten(views[:, 0]) ** 2).mean(axis=0)

    def whitened(self, later: PeriodProfiles) -> FloatArray:
        """The whitened statistics of possible candidates."""
        return self._whiten(self._standard(later.statistics[:, 0]))

    def log_odds(self, examples: FloatArray, whitened: FloatArray) -> FloatArray:
        """(examples, candidates), from the `statistics` of the former and `whitened` of the latter."""
        expected, strangers = self._expected(examples), self._costs_as_strangers(whitened).sum(axis=1)
        priors = np.array(list(_FRACTIONS.values()))[:, None]
        odds = np.empty((len(examples), len(whitened)))
        shortlisting = len(whitened) > REDDIT_SHORTLIST
        if shortlisting:
            odds[:] = _closeness(expected, whitened)
        for row, versions in zip(odds, expected, strict=True):
            near = np.argpartition(-row, REDDIT_SHORTLIST)[:REDDIT_SHORTLIST] if shortlisting else slice(None)
            costs = _negative_log_density(whitened[near] - versions[:, None], 1.0).sum(axis=2)
            exact = np.logaddexp.reduce((strangers[near] - costs) / _REDUNDANCY + priors)
            if shortlisting:
                row += min(np.quantile(exact, 0.1), 0.0) - row[near].min()
            row[near] = exact
        return odds

    def agreement(self, example: FloatArray, whitened: FloatArray) -> dict[str, FloatArray]:
        """Each kind of statistic's part in the log odds of one example, at the fraction that fits best."""
        costs = _negative_log_density(whitened - self._expected(example[None])[0][:, None], 1.0)
        best = costs[costs.sum(axis=2).argmin(axis=0), np.arange(len(whitened))]
        parts = (self._costs_as_strangers(whitened) - best) / _REDUNDANCY
        return {kind: parts[:, self.kinds == kind].sum(axis=1) for kind in dict.fromkeys(self.kinds.tolist())}

    def _costs_as_strangers(self, whitened: FloatArray) -> FloatArray:
        return np.asarray(
            _negative_log_density(whitened, self._stranger_variance) + np.log(self._stranger_variance) / 2
        )

    def _expected(self, examples: FloatArray) -> FloatArray:
        """(examples, fractions, statistics): a line through the whole block and the mean of its quarters."""
        views = self._standard(examples)
        change = np.nan_to_num(_mean(views[:, 1:], axis=1) - views[:, 0])
        steps = np.log(list(_FRACTIONS)) / np.log(1 / 4)
        return self._whiten(views[:, :1] + steps[:, None] * change[:, None])

    def _standard(self, statistics: FloatArray) -> FloatArray:
        kept = self._kept
        scores = (statistics[..., kept] - self._centre[kept]) / self._spread[kept]
        return np.asarray(scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))

    def _whiten(self, standard: FloatArray) -> FloatArray:
        return (np.nan_to_num(standard) @ self._whitening).astype(np.float32)


def _negative_log_density(gaps: FloatArray, variance: float) -> FloatArray:
    """Minus the log density of Student's t, but for a constant."""
    return np.asarray(
        np.log(gaps * gaps * (1 / (_DEGREES_OF_FREEDOM * variance)) + 1)
        * np.float32((_DEGREES_OF_FREEDOM + 1) / 2)
    )


def _closeness(expected: FloatArray, whitened: FloatArray) -> FloatArray:
    """A cheap stand-in for the log odds: the cosine at the best fraction."""

    def unit(vectors: FloatArray) -> FloatArray:
        damped = np.arcsinh(vectors)
        return np.asarray(damped / (np.linalg.norm(damped, axis=-1, keepdims=True) + np.float32(1e-6)))

    cosines = unit(expected).reshape(-1, whitened.shape[1]) @ unit(whitened).T
    return np.asarray(20 * cosines.reshape(len(expected), len(_FRACTIONS), -1).max(axis=1))


def _mean(values: FloatArray, axis: int = 0) -> FloatArray:
    """Of what is not NaN, and NaN without a warning where nothing is."""
    counts = np.isfinite(values).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(counts, counts, np.nan))


def _covariance(rows: FloatArray, *, robust: bool = False) -> FloatArray:
    """About zero. `robust` gives every row the median length, so that a few wild ones cannot take over."""
    rows = np.nan_to_num(rows)
    lengths = np.linalg.norm(rows, axis=1)
    rows, lengths = rows[lengths > 0], lengths[lengths > 0]
    if robust and len(rows):
        rows = rows * (np.median(lengths) / lengths)[:, None]
    return np.asarray(rows.T @ rows / max(len(rows), 1))


def _whitening(variation: FloatArray) -> FloatArray:
    """The whitening that stays closest to the original axes, so that each still stands for one statistic."""
    variation = (1 - _SHRINKAGE) * variation + np.diag(_SHRINKAGE * np.diag(variation) + 0.01)
    scale = np.sqrt(np.diag(variation))
    values, vectors = np.linalg.eigh(variation / scale / scale[:, None])
    return np.asarray((vectors / np.sqrt(values)) @ vectors.T / scale[:, None])
