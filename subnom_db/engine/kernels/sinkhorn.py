"""Sinkhorn's scaling, which turns scores for pairs into a soft one-to-one assignment."""

import numpy as np

from ...model.arrays import FloatArray


def sinkhorn(scores: FloatArray, rounds: int = 10) -> FloatArray:
    """exp(scores), scaled towards even row sums and even column sums whose product is 1.

    The row and column terms that do so are added to `scores`, so that a later call can start from them.

    >>> sinkhorn(np.array([[9.0, 9.0], [0.0, 0.0]])).round(2).tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """
    rows, columns = scores.shape
    scores -= scores.max(axis=1, keepdims=True)
    scores -= scores.max(axis=0)
    # The floor keeps products clear of subnormal floats, which are slow.
    plan: FloatArray = np.maximum(scores, -25)
    np.exp(plan, out=plan)
    by_column = np.ones(columns, dtype=plan.dtype)
    for _ in range(rounds):
        by_row = (columns / rows) ** 0.5 / (plan @ by_column)
        by_column = (rows / columns) ** 0.5 / (by_row @ plan)
    plan *= by_row[:, None]
    plan *= by_column
    scores += np.log(by_row)[:, None]
    scores += np.log(by_column)
    return plan
