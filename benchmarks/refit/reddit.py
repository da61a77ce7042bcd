"""Refits the numbers of the Reddit Δs and of tracking, on periods that no figure is measured on.

Those are `college` up to 2020, and `year2016` up to April.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from subnom_db.engine.kernels.logistic import fit_conditional_logit
from subnom_db.engine.reddit.calibration import TERMS, contests, reliability
from subnom_db.engine.reddit.cohort import PERIODS_RECALLED, Cohort, Turnout
from subnom_db.engine.reddit.flow import HABITS, habit_changes
from subnom_db.engine.reddit.forecast import return_rate_terms
from subnom_db.engine.reddit.profile import PeriodProfiles
from subnom_db.engine.reddit.transition import Transition

from ..reddit_cases import periods, profiles, with_comments

# A folder, its kind of period, the first and last period, and the size of a typical block.
_SETS = (
    ("college", "month", "2019-07", "2020-12", 1_024),
    ("college", "week", "2020-W01", "2020-W52", 256),
    ("year2016", "month", "2016-01", "2016-04", 4_096),
)


def refit() -> dict[str, dict[str, float]]:
    timelines = [
        [
            profiles(name, with_comments(found, 50))
            for name, found in sorted(periods(folder, period).items())
            if first <= name <= last
        ]
        for folder, period, first, last, _ in _SETS
    ]
    return {
        "reddit successor": _successor(timelines),
        "reddit return rate": _return_rate(timelines),
        "reddit habits within a subreddit": _habits(timelines, same=True),
        "reddit habits between subreddits": _habits(timelines, same=False),
    }


def _successor(timelines: list[list[PeriodProfiles]]) -> dict[str, float]:
    """The conditional logit that each query then adjusts, over the subreddits that kept their names."""
    cases = []
    for timeline, (*_, size) in zip(timelines, _SETS, strict=True):
        last, *history = timeline[::-1]
        for scores in Transition(last, last, history, "structure").held_out_scores(size):
            by_structure = np.eye(len(TERMS))[0]
            cases += [(gaps * reliability(size), offsets) for gaps, offsets in contests(scores, by_structure)]
    gaps, offsets = zip(*cases, strict=True)
    weights = fit_conditional_logit(gaps, offsets=np.concatenate(offsets), weights=0.5)
    return dict(zip(TERMS, weights.tolist(), strict=True))


def _turnouts(timelines: list[list[PeriodProfiles]]) -> Iterator[Turnout]:
    for timeline in timelines:
        for place in range(1, len(timeline)):
            yield Turnout(Cohort(timeline[:place][::-1][:PERIODS_RECALLED]), timeline[place])


def _return_rate(timelines: list[list[PeriodProfiles]]) -> dict[str, float]:
    """Least squares on the log of the rate, where enough people returned to measure it."""
    rows, rates = [], []
    for turnout in _turnouts(timelines):
        terms, measured = return_rate_terms(turnout), turnout.stayed >= 10
        rows.append(np.column_stack(list(terms.values()))[measured])
        rates.append(turnout.stayed[measured] / turnout.members_now[measured])
    weights = np.linalg.lstsq(np.concatenate(rows), np.log(np.concatenate(rates)), rcond=None)[0]
    return dict(zip(terms, weights.tolist(), strict=True))


def _habits(timelines: list[list[PeriodProfiles]], *, same: bool) -> dict[str, float]:
    """The likeliest standard deviation of each habit's change, beyond sampling. Each set counts alike."""
    deviations, losses = np.geomspace(0.02, 3, 200), 0
    for timeline in timelines:
        found = []
        for earlier, later in pairwise(timeline):
            rows, columns = np.nonzero(np.equal.outer(earlier.names, later.names) == same)
            found.append(habit_changes(earlier.counts[rows], later.counts[columns]))
        change, sampling = np.concatenate(found, axis=1)
        variances = sampling + deviations[:, None, None] ** 2
        losses = losses + np.nansum(change**2 / variances + np.log(variances), axis=1) / len(change)
    return dict(zip(HABITS, deviations[np.argmin(losses, axis=0)].tolist(), strict=True))
