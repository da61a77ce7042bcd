"""Soft one-to-one assignments: Sinkhorn's scaling (1964), and graduated assignment, which anneals it.

Graduated assignment is Gold and Rangarajan's (1996). Here each step can also keep a share of the last one's
logits, which sharpens the plan gently and stops it swinging between two states.
"""

from collections.abc import Callable, Iterable, Iterator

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


def graduated_assignment(
    scores_under: Callable[[FloatArray, int], FloatArray],
    plan: FloatArray,
    sharpnesses: Iterable[float],
    memory: float = 0,
    rounds: int = 10,
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """The plan after each step, and its logarithm, which still orders the pairs where the plan is about 0.

    `scores_under(plan, step)` returns a new array: how much each pair would gain if the others followed
    `plan`.

    >>> path = np.diag([1.0, 2, 3], 1) + np.diag([1.0, 2, 3], -1)
    >>> scores = lambda plan, step: path @ plan @ path[::-1, ::-1]
    >>> *_, (plan, _) = graduated_assignment(scores, np.full((4, 4), 0.25), np.linspace(0.1, 2, 20))
    >>> plan.argmax(axis=1).tolist()
    [3, 2, 1, 0]
    """
    logits: FloatArray | None = None
    for step, sharpness in enumerate(sharpnesses):
        scores = scores_under(plan, step)
        scores *= float(sharpness)
        if memory and logits is not None:
            scores += memory * logits
        plan, logits = sinkhorn(scores, rounds), scores
        yield plan, scores
