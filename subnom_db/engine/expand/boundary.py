"""Where the group ends: from scores to the chance that each vertex belongs."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...model.arrays import BoolArray, FloatArray
from ..kernels.logistic import logistic

_KNOTS, _ENDS = 400, 80
_SLOPES = np.geomspace(0.5, 8, 7)[:, None, None]


class Boundary(NamedTuple):
    """The prior over curves. `python -m benchmarks.refit_expansion` fits it."""

    size: float = -0.6
    """How much larger groups are favoured."""
    gap: float = 1.5
    """How much an end is favoured where the scores fall away."""
    steepness: float = 0.5
    ceiling: float = -2.25
    """How far a gentle curve stays below 1."""
    strays: float = -0.75
    """The log odds that a member is nowhere near the rest."""


_FITTED = Boundary()


def membership(
    scores: FloatArray, drawn: FloatArray, asked: FloatArray, answers: BoolArray, prior: Boundary = _FITTED
) -> FloatArray:
    """For descending `scores` of the unanswered vertices, the chance that each is a member.

    The chance is a logistic curve in the score, averaged over curves by how well they explain the scores of
    the examples, which are `drawn` at random from the group, and of the vertices that were `asked` about.
    """
    knots = np.unique(np.geomspace(1, len(scores), _KNOTS).round().astype(np.int64)) - 1
    ends = np.unique(np.geomspace(1, len(scores), _ENDS).round().astype(np.int64))
    edges = np.r_[scores[0] + 2, scores[ends - 1], scores[-1] - 2]
    middles, gaps = (edges[:-1] + edges[1:]) / 2, -np.diff(edges)
    sizes = np.log(np.r_[0, ends, 1.2 * len(scores)] + len(drawn) + 1)
    widths = np.diff(sizes)
    odds = np.log(widths) + prior.size * sizes[1:] + prior.gap * np.log(gaps / widths + 0.1)
    odds = odds + prior.steepness * np.log(_SLOPES[..., 0])

    def chance(values: FloatArray) -> FloatArray:
        return logistic(_SLOPES * (values - middles[:, None])) * logistic(2 * np.log(_SLOPES) - prior.ceiling)

    curves, strays = chance(scores[knots]), logistic(np.array(prior.strays))
    members = curves @ np.diff(np.r_[-1, knots]) + chance(drawn).sum(axis=2) + 1e-9
    drawing = (1 - strays) * chance(drawn) / members[..., None] + strays / (len(scores) + len(drawn))
    odds += np.log(drawing).sum(axis=2)
    odds += np.log(0.03 + np.where(answers, chance(asked), 1 - chance(asked))).sum(axis=2)
    return np.interp(-scores, -scores[knots], np.einsum("ab,abk->k", softmax(odds), curves))
