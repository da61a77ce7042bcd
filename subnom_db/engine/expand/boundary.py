"""Where the group ends: from scores to the chance that each vertex belongs."""

import numpy as np
from scipy.special import softmax

from ...model.arrays import BoolArray, FloatArray
from ..calibration.fitting import logistic

B = {"ceil": 0.5, "stray": 0.1, "size": 0.0, "steep": 0.0, "lo": 0.7, "hi": 6, "temper": 1}
_STEPS = 400


def membership(scores: FloatArray, drawn: FloatArray, asked: FloatArray, answers: BoolArray) -> FloatArray:
    """For descending `scores` of the unanswered vertices, the chance that each is a member.

    The chance is a logistic curve in the score, averaged over curves by how well they explain the scores of
    the examples, which are `drawn` at random from the group, and of the vertices that were `asked` about.
    """
    knots = np.unique(np.geomspace(1, len(scores), _STEPS).astype(np.int64)) - 1
    counts = np.diff(np.r_[-1, knots])
    middles = np.r_[scores[0] + 1, (scores[knots[:-1]] + scores[knots[:-1] + 1]) / 2][
        :: max(1, len(knots) // 60)
    ]
    places = np.r_[0, knots[:-1] + 1][:: max(1, len(knots) // 60)] + len(drawn)
    # Every scale of size is as likely as any other, and the end is likelier where scores fall away.
    prior = np.log(np.diff(np.log(np.r_[places, len(scores) + len(drawn)] + 1))) + B["size"] * np.log(
        places + 1
    )
    slopes = np.geomspace(B["lo"], B["hi"], 6)[:, None, None]

    def chance(values: FloatArray) -> FloatArray:
        found: FloatArray = (
            logistic(slopes * (values - middles[:, None])) * slopes / (slopes + B["ceil"] / slopes)
        )
        return found

    curves = chance(scores[knots])
    sizes = (curves @ counts + chance(drawn).sum(axis=2) + 1e-9)[..., None]
    # Some members are nowhere near the rest.
    fit = np.log((1 - B["stray"]) * chance(drawn) / sizes + B["stray"] / (len(scores) + len(drawn))).sum(
        axis=2
    )
    fit += np.log(0.03 + np.where(answers, chance(asked), 1 - chance(asked))).sum(axis=2)
    mean = np.einsum(
        "ab,abk->k", softmax(B["temper"] * fit + prior + B["steep"] * np.log(slopes[..., 0])), curves
    )
    return np.interp(-scores, -scores[knots], mean)
