"""Checks of a probability on the user's own graph, within the query.

A number that was fitted on other graphs is only a prior. Three checks test it, and every question uses these:

- Decoys, as in a Monte Carlo test (Barnard, 1963), show what score chance alone gives here.
- Hiding what was given, as in cross-validation (Stone, 1974), shows which evidence finds it again.
- A second solution, forced to differ from the first, shows whether a mirror image fits as well.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..limits import MAX_FOLDS

FALSE_ALARMS = 0.025
"""The share of queries with nothing to find that still get even odds. One in twenty is promised."""
UNSETTLED = 0.9
"""Two solutions are both open while the likelier has less than this share of the probability."""

# A decoy is drawn from this many vertices on either side of a member, in the order of their degrees.
_LIKE_DEGREE = 25
# The prior for how far apart the fits of two solutions are, if one is really better: this many times the
# noise.
_REAL_GAP = 10


def decoy_sets(
    degree: IntArray, members: IntArray, count: int, rng: np.random.Generator, strata: IntArray | None = None
) -> IntArray:
    """(count, members): sets of random vertices, each like its member in degree and in any `strata`.

    A member stands in for itself only if it is alone in its stratum. A set can hold a vertex twice.

    >>> degree = np.repeat([1, 9], 100)
    >>> degree[decoy_sets(degree, np.array([50, 150]), 2, np.random.default_rng(0))].tolist()
    [[1, 9], [1, 9]]
    """
    key = degree if strata is None else degree + (strata - strata.min()) * (int(degree.max()) + 1)
    order = np.argsort(key)
    ranked = key[order]
    # All that tie with a member are as like it as can be, so the window opens around all of them.
    low, high = (np.searchsorted(ranked, key[members], side) for side in ("left", "right"))
    wanting = np.maximum(_LIKE_DEGREE - (high - low) // 2, 0)
    floor = key[members] - degree[members]
    low = np.maximum(low - wanting, np.searchsorted(ranked, floor))
    high = np.minimum(high + wanting, np.searchsorted(ranked, floor + degree.max(), "right"))
    drawn: IntArray = order[rng.integers(low, np.maximum(high - 1, low + 1), (count, len(members)))]
    return np.where(drawn == members, order[high - 1], drawn)


def chance_of_signal(
    score: FloatArray | float, decoy_scores: FloatArray, tries: FloatArray | float = 1
) -> FloatArray:
    """From 0 to 1, how far a high `score` can be told from those of decoys, which lie along the last axis.

    It is a factor for a probability: a half where `FALSE_ALARMS` of the decoys do as well. `tries` is how
    many candidates the score is the best of, if each decoy is a single one.

    >>> chance_of_signal(np.array([0.0, 9.0]), np.linspace(-2, 2, 20)).round(2).tolist()
    [0.05, 1.0]
    """
    from scipy.special import stdtr

    count = decoy_scores.shape[-1]
    spread = decoy_scores.std(axis=-1) * np.sqrt((count + 1) / max(count - 1, 1)) + 1e-9
    # Student's tail reaches beyond the best decoy. Counting is safer where scores are skewed.
    tail = stdtr(max(count - 1, 1), (decoy_scores.mean(axis=-1) - score) / spread)
    counted = (decoy_scores >= np.asarray(score)[..., None] - 1e-9).mean(axis=-1)
    by_chance = 1 - (1 - np.maximum(tail, counted)) ** tries
    found: FloatArray = FALSE_ALARMS / (FALSE_ALARMS + by_chance)
    return found


def kept_below(probability: FloatArray, bound: float) -> FloatArray:
    """For where the checks cannot support `bound`. Those near or above it are squeezed, in their order.

    >>> kept_below(np.array([0.2, 0.6, 1]), 0.5).round(2).tolist()
    [0.2, 0.45, 0.49]
    """
    return np.minimum(probability, bound - 0.1 + 0.09 * probability)


def rival_shares(fits: FloatArray, noise: FloatArray | float) -> FloatArray:
    """How probability is shared among rival solutions, along the last axis. Higher `fits` are better.

    `noise` is the standard error of a difference in fit. Mirror images differ by noise alone, so being ahead
    counts for nothing until noise no longer explains it: each rival gets the chance that it ties with the
    best.

    >>> rival_shares(np.array([[10.0, 9.0], [10.0, 0.0]]), 1).round(1).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """
    behind = np.minimum((fits.max(axis=-1, keepdims=True) - fits) / np.maximum(noise, 1e-9), 30)
    # The two densities are normal and Cauchy.
    tied = np.exp(-(behind**2) / 2) / np.sqrt(2 * np.pi)
    apart = _REAL_GAP / (np.pi * (_REAL_GAP**2 + behind**2))
    weights = tied / (tied + apart)
    found: FloatArray = weights / weights.sum(axis=-1, keepdims=True)
    return found


class Folds(NamedTuple):
    """Answers, hidden in turn. Fold 0 sees all; each later one is blind to some, which then test it."""

    vertices: IntArray
    is_member: BoolArray
    hidden_in: IntArray
    """For each answered vertex, the fold that does not see it, or 0 for a lone member."""

    @classmethod
    def of(cls, members: IntArray, non_members: IntArray) -> "Folds":
        vertices = np.r_[members, non_members]
        hidden_in = 1 + np.arange(len(vertices)) % MAX_FOLDS
        hidden_in[0] *= len(members) > 1
        return cls(vertices, np.arange(len(vertices)) < len(members), hidden_in)

    @property
    def seen(self) -> BoolArray:
        """(answered vertices, folds), True where the fold sees the answer."""
        folds = np.arange(self.hidden_in.max() + 1)
        seen: BoolArray = (self.hidden_in[:, None] != folds) | (folds == 0)
        return seen
