"""What is usual for each subreddit: how its size changes, and how many of its members return."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray, IntArray
from .cohort import Turnout

_DECAY = 0.7
# The share of members who wrote there before grows with the people known and falls in a busier period.
_PEOPLE_POWER, _SIZE_POWER = 0.55, -0.35
# With no history that share is guessed from the regulars, and the guess is worth this many people.
_GUESS_FACTOR, _REGULARS_POWER, _GUESS_WEIGHT = 0.62, 0.6, 15.0
_RATE_DRIFT = 0.1
# Of the log of a subreddit's membership from one period to the next.
_LEAST_SPREAD, _USUAL_SPREAD = 0.1, 0.3
# Others' people in a subreddit a period later, relative to those that it shared with them at the time.
_CARRY_OVER = 1.15


def own_rates(turnout: Turnout, history: Sequence[Turnout]) -> tuple[FloatArray, FloatArray]:
    """The share of each subreddit's members who are its own earlier people, and its relative variance."""
    members = np.maximum(turnout.earlier.member_counts, 1)
    regulars = (np.array([profile.regulars for profile in turnout.earlier.profiles]) + 0.5) / (members + 1)
    guess = _GUESS_FACTOR * regulars**_REGULARS_POWER * (turnout.people / members) ** _PEOPLE_POWER
    guess = np.clip(guess * _level(turnout, guess, members), 1e-4, 0.95)
    stayed, total = turnout.stayed + _GUESS_WEIGHT, turnout.members_now + _GUESS_WEIGHT / guess
    for age, past in enumerate(history):
        then_stayed, then_members, then_people = _of(
            turnout, past, past.stayed, past.members_now, past.people
        )
        rates = (
            (then_stayed / np.maximum(then_members, 1))
            * ((turnout.people + 1) / (then_people + 1)) ** _PEOPLE_POWER
            * (members / np.maximum(then_members, 1)) ** _SIZE_POWER
        )
        weight = _DECAY**age * np.minimum(then_members, members)
        stayed, total = stayed + weight * rates * _level(turnout, rates, then_members), total + weight
    return np.minimum(stayed / total, 0.95), 1 / stayed + _RATE_DRIFT**2


def membership_change(turnout: Turnout, history: Sequence[Turnout]) -> tuple[float, FloatArray]:
    """The factor by which the typical membership changed, and how far the log of each one may stray."""
    before, now = turnout.earlier.member_counts, turnout.members_now
    both = (before >= 10) & (now > 0)
    changes = np.log(now[both] / before[both])
    pace = np.median(np.r_[changes, 0, 0])
    typical = np.median(np.r_[1.5 * np.abs(changes - pace), [_USUAL_SPREAD] * 3])
    squares, count = np.full(len(before), 2 * typical**2), np.full(len(before), 2.0)
    for past in history:
        start, end = _of(turnout, past, past.earlier.member_counts, past.members_now)
        squares += (end > 0) * np.log(np.maximum(end, 1) / np.maximum(start, 1)) ** 2
        count += end > 0
    return float(np.exp(pace)), np.sqrt(squares / count + _LEAST_SPREAD**2)


def carry_over(turnout: Turnout, overlap: Turnout) -> float:
    """What the typical subreddit shows of `_CARRY_OVER`. It is 0 when every account is new."""
    telling = overlap.outsider_share * np.minimum(overlap.members_now, turnout.members_now) >= 10
    ratios = turnout.outsider_share[telling] / overlap.outsider_share[telling]
    return float(np.median(np.r_[ratios, [_CARRY_OVER] * 3]))


def _of(turnout: Turnout, past: Turnout, *values: FloatArray | IntArray) -> list[FloatArray]:
    """Values for the rows of `past`, in the rows of `turnout`. A subreddit that was absent gets 0."""
    rows = turnout.earlier.namesakes_in(past.earlier)
    return [np.append(each, 0.0)[rows] for each in values]


def _level(turnout: Turnout, rates: FloatArray, members: FloatArray | IntArray) -> float:
    """The factor that fits `rates` to the subreddits that go on. It is near 0 when every account is new."""
    weights = np.sqrt(np.minimum(turnout.members_now, members))
    observed = turnout.stayed / np.maximum(turnout.members_now, 1)
    return float((weights @ observed + 0.3) / (weights @ rates + 0.3))
