"""Verdicts as evidence about rules: a yes must fit the rule and a no need not, up to the reviewer's error.

This is Bayesian concept learning (Tenenbaum and Griffiths, 2001) over which of a query's conditions matter.
The next question is the one whose answer tells most about that (Lindley, 1956).
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ...model.arrays import FloatArray
from ...model.records import RuleRecord
from ...model.text import listed

_MOST_CONDITIONS = 10
_TAUGHT = 1.0
"""The change in a condition's log-odds of mattering that is worth a mention."""


class Reweighed(NamedTuple):
    probability: FloatArray
    """For each row."""
    information: FloatArray
    """For each row, what its answer is expected to tell about the rule, in nats."""
    chances: dict[str, float]
    """That each condition matters."""
    changed: bool
    """Whether the leading rule now has other conditions."""


def reweigh(
    chances: Mapping[str, float],
    evidence: Mapping[str, FloatArray],
    probability: FloatArray,
    answers: FloatArray,
    error: float = 0.1,
) -> Reweighed:
    """Weigh a query's conditions by the answers about its rows.

    Parameters
    ----------
    chances
        That each condition matters, before any answer: `dict(query.conditions)`.
    evidence
        By name, a value for each row. It is 1 where the row breaks the condition of that name.
    probability
        Of each row, before any answer.
    answers
        For each row: 1 for a yes, 0 for a no, and NaN where there is neither.
    error
        The chance that an answer is wrong.

    Returns
    -------
    Reweighed
        With no answers, the probabilities and chances are those that were given.

    Examples
    --------
    >>> broken = {"the order in time": np.array([0, 1, 1, 1])}
    >>> first, answers = np.array([0.9, 0.1, 0.1, 0.1]), np.array([1, 1, 1, np.nan])
    >>> after = reweigh({"the order in time": 0.8}, broken, first, answers)
    >>> after.changed, bool(after.probability[3] > 0.3)
    (True, True)
    """
    names = [name for name in chances if name in evidence][:_MOST_CONDITIONS]
    prior = np.array([chances[name] for name in names])
    broken = np.array([evidence[name] > 0.5 for name in names], dtype=bool).reshape(-1, len(probability))
    # A state says of each condition whether it matters.
    states = np.array(list(product([False, True], repeat=len(names))), dtype=bool).reshape(
        2 ** len(names), -1
    )
    weights, fits = np.where(states, prior, 1 - prior).prod(axis=1), ~(states @ broken)
    # Each row's chance in the states that it fits is such that its chance over all states is as given.
    # If even certainty there falls short of it, the rest is spread over the other states.
    fitting = (weights @ fits).clip(1e-12, 1 - 1e-12)
    if_it_fits = np.minimum(probability / fitting, 1)
    right = np.where(fits, if_it_fits, (probability - fitting).clip(0) / (1 - fitting))
    says_yes, asked = error + (1 - 2 * error) * right, ~np.isnan(answers)
    logs = np.log(np.where(answers[asked] > 0.5, says_yes[:, asked], 1 - says_yes[:, asked])).sum(axis=1)
    weights = weights * np.exp(logs - logs.max())
    weights /= weights.sum()
    after = (weights @ states).clip(1e-3, 1 - 1e-3) if asked.any() else prior
    return Reweighed(
        weights @ right if asked.any() else probability,
        _entropy(weights @ says_yes) - weights @ _entropy(says_yes),
        {**chances, **dict(zip(names, after.tolist(), strict=True))},
        bool(((after > 0.5) != (prior > 0.5)).any()),
    )


def rule_weights(
    rules: Sequence[RuleRecord], before: Mapping[str, float], after: Mapping[str, float]
) -> FloatArray:
    """The weights of the rules once the chances of their conditions have changed. They add up to 1."""
    weights = np.array(
        [
            rule.weight
            * np.prod([after[name] / before[name] for name in rule.keeps])
            * np.prod([(1 - after[name]) / (1 - before[name]) for name in rule.drops])
            for rule in rules
        ]
    )
    shares: FloatArray = weights / weights.sum()
    return shares


def _entropy(chances: FloatArray) -> FloatArray:
    entropy: FloatArray = entr(chances) + entr(1 - chances)
    return entropy


def lesson(before: Mapping[str, float], after: Mapping[str, float]) -> tuple[str, ...]:
    """A sentence on the conditions whose chance of mattering has moved, if any has.

    >>> lesson({"the order": 0.6, "the size": 0.8}, {"the order": 0.95, "the size": 0.1})
    ('The order matters; the size does not matter.',)
    """
    matter: list[str] = []
    do_not: list[str] = []
    for name in before:
        old, new = (float(np.clip(each[name], 0.01, 0.99)) for each in (before, after))
        shift = np.log(new / (1 - new)) - np.log(old / (1 - old))
        if abs(shift) > _TAUGHT and (shift > 0) == (new > 0.5):
            (matter if shift > 0 else do_not).append(name)
    clauses = [
        f"{listed(names)} {verbs[len(names) > 1]}"
        for names, verbs in [(matter, ("matters", "matter")), (do_not, ("does not matter", "do not matter"))]
        if names
    ]
    text = "; ".join(clauses)
    return (f"{text[:1].upper()}{text[1:]}.",) if text else ()
