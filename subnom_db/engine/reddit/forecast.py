"""What is usual for each subreddit: how many of its members return, and how its size changes.

Each forecast is an empirical Bayes estimate. A subreddit's own past steps are pooled with a regression over
all subreddits, and the result is scaled to the level that the subreddits which go on show in this step.
"""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..fitted import NUMBERS
from .cohort import PERIOD_DECAY, Turnout

_REGRESSION_WEIGHT = 15.0
"""The regression's forecast of a return rate counts as much as this many returning people."""
_LEAST_DRIFT = 0.1
"""The standard deviation of the log of a rate or a size between periods, however steady its past."""
_USUAL_SIZE_DRIFT = 0.3
"""The same for the membership of a subreddit of which nothing is known."""
_FEWEST_MEMBERS = 10
"""A subreddit with fewer says nothing about what is typical."""


def return_rate_terms(turnout: Turnout) -> dict[str, FloatArray]:
    """For each earlier subreddit, the terms of the regression for the log of its return rate."""
    members = np.maximum(turnout.earlier.member_counts, 1)
    regulars = np.array([profile.regulars for profile in turnout.earlier.profiles])
    return {
        "constant": np.ones(len(members)),
        "log share of regulars": np.log((regulars + 0.5) / (members + 1)),
        "log people per member": np.log((turnout.people + 0.5) / members),
    }


def return_rates(turnout: Turnout, history: Sequence[Turnout]) -> tuple[FloatArray, FloatArray]:
    """The share of each subreddit's members who are its own earlier people, and its relative variance.

    `history` has the steps that lead up to `turnout`, latest first.
    """
    fitted, members = NUMBERS["reddit return rate"], np.maximum(turnout.earlier.member_counts, 1)
    prior = np.exp(sum(fitted[name] * values for name, values in return_rate_terms(turnout).items()))
    prior = np.clip(prior * _level(turnout, prior, members), 1e-4, 0.95)
    stayed, total = turnout.stayed + _REGRESSION_WEIGHT, turnout.members_now + _REGRESSION_WEIGHT / prior
    for age, past in enumerate(history):
        then_stayed, then_members, then_people = _aligned(
            turnout, past, past.stayed, past.members_now, past.people
        )
        # The more of its people are known, the more of its members are recognised.
        better_known = ((turnout.people + 1) / (then_people + 1)) ** fitted["log people per member"]
        rates = then_stayed / np.maximum(then_members, 1) * better_known
        weight = PERIOD_DECAY**age * np.minimum(then_members, members)
        stayed, total = stayed + weight * rates * _level(turnout, rates, then_members), total + weight
    return np.minimum(stayed / total, 0.95), 1 / stayed + _LEAST_DRIFT**2


def membership_change(turnout: Turnout, history: Sequence[Turnout]) -> tuple[float, FloatArray]:
    """The factor by which the typical membership changed, and how far the log of each one may stray."""
    before, now = turnout.earlier.member_counts, turnout.members_now
    both = (before >= _FEWEST_MEMBERS) & (now > 0)
    changes = np.log(now[both] / before[both])
    # Among a few subreddits, some imagined ordinary ones keep a single odd one from setting the median.
    pace = np.median(np.r_[changes, 0, 0])
    typical = np.median(np.r_[1.5 * np.abs(changes - pace), [_USUAL_SIZE_DRIFT] * 3])
    squares, count = np.full(len(before), 2 * typical**2), np.full(len(before), 2.0)
    for past in history:
        start, end = _aligned(turnout, past, past.earlier.member_counts, past.members_now)
        squares += (end > 0) * np.log(np.maximum(end, 1) / np.maximum(start, 1)) ** 2
        count += end > 0
    return float(np.exp(pace)), np.sqrt(squares / count + _LEAST_DRIFT**2)


def carry_over(turnout: Turnout, overlap: Turnout) -> float:
    """Other subreddits' people in a typical subreddit a period later, over those that it had at the time.

    It is near 1, and 0 when every account is new.
    """
    outsiders = overlap.outsider_share * np.minimum(overlap.members_now, turnout.members_now)
    telling = outsiders >= _FEWEST_MEMBERS
    return float(np.median(np.r_[turnout.outsider_share[telling] / overlap.outsider_share[telling], 1, 1, 1]))


def _aligned(turnout: Turnout, past: Turnout, *values: FloatArray | IntArray) -> list[FloatArray]:
    """Values for the rows of `past`, in the rows of `turnout`. A subreddit that was absent gets 0."""
    rows = turnout.earlier.namesakes_in(past.earlier)
    return [np.append(each, 0.0)[rows] for each in values]


def _level(turnout: Turnout, rates: FloatArray, members: FloatArray | IntArray) -> float:
    """The factor that fits `rates` to the subreddits that go on. It is near 0 when every account is new."""
    weights = np.sqrt(np.minimum(turnout.members_now, members))
    observed = turnout.stayed / np.maximum(turnout.members_now, 1)
    return float((weights @ observed + 0.3) / (weights @ rates + 0.3))
