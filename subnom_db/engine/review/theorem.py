"""Theorem 2.1 of Al-Qadhi, Priebe, Helm and Lyzinski (2022): what Definition 2.8 is worth among ties.

The true block is anywhere among the top `ties` (c). One vertex of each of the top t blocks is judged by a
reviewer who says no to the true block with chance `p` and yes to another with chance `q`. A miss is the
true block ending outside the top `top` (h).
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError, LimitError
from ...model.limits import MAX_MAP_TIES, MAX_NOMINATIONS


@dataclass(frozen=True)
class Plan:
    budget: int
    miss: float
    miss_without_review: float
    relative_loss: float
    """Equation 4: below 0 when the review helps."""
    best_budget: int
    """The smallest budget with the least chance of a miss."""
    best_miss: float


def plan(
    ties: int,
    budget: int | None = None,
    top: int = 1,
    p: float = 0,
    q: float = 0,
    candidates: int | None = None,
) -> Plan:
    """The chance that a review under Definition 2.8 leaves the true block outside the top of the ranking.

    Parameters
    ----------
    ties
        The true block is one of this many that tie for first place.
    budget
        How many of them are asked about. By default the best number.
    top
        A miss is the true block ending outside this many places.
    p, q
        The chance of a no on the true block, and of a yes on another.
    candidates
        The length of the whole ranking. By default so long that a rejected block leaves the top.

    Returns
    -------
    Plan
        The chance of a `miss`, beside that with no review and that with the best budget.

    Examples
    --------
    >>> round(plan(ties=50, budget=10, top=20, p=0.1, q=0.1).miss, 3)
    0.44

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks", Theorem 2.1.
    """
    miss = miss_by_budget(ties, top, p, q, candidates)
    best = int(np.argmax(miss <= miss.min() + 1e-12))
    budget = best if budget is None else budget
    if not 0 <= budget <= ties:
        raise InputError(f"The budget must be from 0 to the number of ties, {ties}; got {budget}.")
    before, after = float(miss[0]), float(miss[budget])
    return Plan(budget, after, before, after / before - 1, best, float(miss[best]))


def miss_by_budget(ties: int, top: int, p: float, q: float, candidates: int | None = None) -> FloatArray:
    """The chance of a miss for each budget from 0 to `ties`, in one expression for all the theorem's cases.

    The theorem takes the list to be so long that a rejected block leaves the top. Give the number of
    `candidates` to drop that assumption.
    """
    _check(ties, top, p, q, candidates)
    budget = np.arange(ties + 1)
    # A true block that is asked about misses when it is accepted behind `top` others, or is rejected.
    misses = (1 - p) * (1 - _at_most(top - 1, budget[:-1], q)) + p
    if candidates is not None:
        misses -= p * (1 - _at_most(candidates - top - 1, budget[:-1], 1 - q))
    asked = np.concatenate([[0.0], np.cumsum(misses)])
    # Of the blocks not asked about, as many reach the top as the wrong yeses leave room for.
    rest = ties - budget
    reach_top = _room(top, budget, q) - _room(top - rest, budget, q)
    return np.asarray(np.clip((asked + rest - reach_top) / ties, 0, 1))


def relative_loss(ties: int, p: float, q: float, candidates: int | None = None) -> FloatArray:
    """Equation 4, with a row for each h and a column for each t, both from 1 to `ties` - 1."""
    _check(ties, 1, p, q, candidates)
    if ties > MAX_MAP_TIES:
        raise LimitError(f"A heat map can have at most {MAX_MAP_TIES:,} ties.")
    miss = np.array([miss_by_budget(ties, top, p, q, candidates) for top in range(1, ties)])
    return np.asarray(miss[:, 1:-1] / miss[:, :1] - 1)


def _room(places: int | IntArray, trials: IntArray, q: float) -> FloatArray:
    """The mean of max(`places` - Y, 0) for Y ~ Binomial(`trials`, q)."""
    fewer = np.maximum(trials - 1, 0)
    return np.asarray(places * _at_most(places - 1, trials, q) - trials * q * _at_most(places - 2, fewer, q))


def _at_most(count: int | IntArray, trials: IntArray, chance: float) -> FloatArray:
    from scipy.special import bdtr

    return np.where(count < 0, 0.0, bdtr(np.clip(count, 0, trials), trials, chance))


def _check(ties: int, top: int, p: float, q: float, candidates: int | None) -> None:
    if max(ties, candidates or 0) > MAX_NOMINATIONS:
        raise LimitError(f"A plan can have at most {MAX_NOMINATIONS:,} candidates.")
    if not 1 <= top < ties:
        raise InputError(f"The list length must be at least 1 and less than the ties; got {top} and {ties}.")
    if not (0 <= p <= 1 and 0 <= q <= 1):
        raise InputError(f"Error rates are chances, from 0 to 1; got {p} and {q}.")
    if candidates is not None and candidates < ties:
        raise InputError(f"There cannot be fewer candidates ({candidates}) than ties ({ties}).")
