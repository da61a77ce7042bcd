"""Where each subreddit's people went between two periods, beside what was usual.

`moves` gives the Bayes factor of each pair. This module counts what that needs, adds the prior odds, and
turns counts of people into shares of those who would normally have returned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from ...model.arrays import FloatArray, IntArray, Sparse
from ..fitted import NUMBERS
from .cohort import FEW_SUBREDDITS, Turnout
from .forecast import carry_over, membership_change, return_rates
from .moves import SMALLEST_MOVE, PairCounts, expected_arrivals, fresh_account_odds, weigh_moves

HABITS = ("starting threads", "answering threads")
"""The share of the records that are submissions, and of the comments that are top level."""

_LIVELY_LOG_ODDS = -2.5
"""Of a move from a subreddit that is as active as ever. From an empty one, the odds are even."""
_DELAYED_LOG_ODDS = -1.2
"""Added for a move that shows only after a period or two."""
_HANDFUL = 10.0
"""Among many subreddits, about so many people turn up together somewhere by chance."""
_FEWEST_PEOPLE = 2.0
"""Fewer arrivals are not weighed, and where no more than these would return, accounts tell nothing."""
_VISITOR_ACTIVITY = 4.0
"""Those who write in two subreddits are active, so they return this many times as often as others."""
_CHANGED_HABITS = 0.1
"""The prior share of successors whose members write unlike before."""
_HABIT_WEIGHT = 1.5
"""Two habits stand in for many that go with them, so their evidence counts this many times."""
_NOBODY_STOPS = 0.15
"""The prior chance that all who would have returned wrote somewhere. Otherwise any share may have stopped."""


@dataclass(frozen=True)
class Destination:
    column: int
    log_odds: float
    """That people moved there."""
    moved: float
    moved_variance: float

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


class Flow:
    """Rows are the subreddits of the earlier period, and columns those of the later one."""

    def __init__(
        self, turnout: Turnout, overlap: Turnout, history: Sequence[Turnout], *, skips: bool
    ) -> None:
        """`overlap` is the same cohort's turnout in its own period, which shows what is usual for each pair.

        `history` has the steps from one period to the next that lead up to `turnout`, latest first.
        `skips` says that there are periods between the two of `turnout`.
        """
        self.turnout, self.earlier, self.later = turnout, turnout.earlier, turnout.later
        self._overlap, self._forerunners = overlap, self.later.namesakes_in(self.earlier)
        self._delay = _DELAYED_LOG_ODDS * skips
        self._pace, self.spread = membership_change(turnout, history)
        self._return_rate, self._return_variance = return_rates(turnout, history)
        self._carry_over = carry_over(turnout, overlap)
        self.normal: FloatArray = self._return_rate * self.earlier.member_counts * self._pace
        """How many of each subreddit's people would normally return. `spread` is the error of its log."""

    def can_tell(self, row: int) -> bool:
        """False when hardly anyone would return anyway, as when every account is new."""
        return bool(self.normal[row] >= _FEWEST_PEOPLE + 1)

    def chance_below(self, row: int, share: float) -> float:
        """The chance that under `share` of the people who would normally return did so."""
        stayed = self.turnout.stayed[row] + 1
        gap = np.log(share * self.normal[row] / stayed) if self.can_tell(row) else -np.inf
        return float(ndtr(gap / np.sqrt(self.spread[row] ** 2 + 1 / stayed)))

    def destinations(self, rows: IntArray) -> list[list[Destination]]:
        """For each row, the later subreddits that got more of its people than usual."""
        counts = self.turnout.arrived(rows).tocoo()
        sources = rows[counts.row]
        least = np.maximum(_FEWEST_PEOPLE, SMALLEST_MOVE / 2 * self.normal[sources])
        kept = (counts.data >= least) & (counts.col != self.turnout.namesakes[sources])
        places, columns = counts.row[kept], counts.col[kept]
        pairs = self._pairs(rows, places, columns)
        kept = pairs.arrived > expected_arrivals(pairs)
        places, columns, pairs = places[kept], columns[kept], pairs.where(kept)
        found: list[list[Destination]] = [[] for _ in rows]
        if not len(places):
            return found
        evidence = weigh_moves(pairs)
        # A subreddit is half empty when 30% of those who would return do so.
        emptiness = 1 / (1 + (self.turnout.stayed[rows[places]] / pairs.normal / 0.3) ** 2)
        odds = evidence.log_ratio + self._delay + (1 - emptiness) * _LIVELY_LOG_ODDS
        odds -= np.log1p(len(self.later) / FEW_SUBREDDITS) * np.exp(-evidence.moved / _HANDFUL)
        values = np.transpose([odds, evidence.moved, evidence.moved_variance])
        for place, column, numbers in zip(places.tolist(), columns.tolist(), values.tolist(), strict=True):
            found[place].append(Destination(column, *numbers))
        return found

    def counts(self, row: int, column: int) -> tuple[float, float]:
        """How many of the row's people wrote in the column, and how many would have, had nobody moved."""
        pairs = self._pairs(np.array([row]), np.array([0]), np.array([column]))
        return float(pairs.arrived[0]), float(expected_arrivals(pairs)[0])

    def fresh_account_odds(self, row: int, columns: IntArray) -> FloatArray:
        """What the accounts of these later subreddits say against a move to them under new accounts."""
        pairs = self._pairs(np.array([row]), np.zeros_like(columns), columns)
        own = np.append(self.turnout.stayed, 0)[self._forerunners[columns]]
        strangers = np.maximum(self.turnout.known[columns] - own - pairs.arrived, 0)
        usual = self._carry_over * self._overlap.outsider_share[row]
        return fresh_account_odds(pairs, strangers, pairs.members * usual)

    def _pairs(self, rows: IntArray, places: IntArray, columns: IntArray) -> PairCounts:
        """Of the sources `rows[places]` and the destinations `columns`."""
        sources, turnout = rows[places], self.turnout
        before = self._forerunners[columns]
        members_before = (before >= 0) * self.earlier.member_counts[before]
        shared_before = (before >= 0) * _cells(self._overlap.arrived(rows), places, before)
        returned = turnout.stayed[sources] / np.maximum(turnout.people[sources], 1)
        return PairCounts(
            arrived=_cells(turnout.arrived(rows), places, columns),
            in_both=_cells(turnout.in_both(rows), places, columns),
            visitor_return=-np.expm1(-_VISITOR_ACTIVITY * returned),
            members=np.maximum(self.later.member_counts[columns], 1.0),
            members_before=members_before * self._pace,
            past_arrived=shared_before * self._carry_over,
            past_members=members_before,
            return_rate=self._return_rate[sources],
            return_variance=self._return_variance[sources],
            normal=np.maximum(self.normal[sources], 1e-3),
            conduct=_habit_log_ratios(self.earlier.counts[sources], self.later.counts[columns]),
        )


class ShareRange(NamedTuple):
    """The median of a share, within a range that holds it nine times in ten."""

    low: float
    middle: float
    high: float


class Shares:
    """How one subreddit's people divided, given the destinations that they did go to.

    How many would have returned is only a forecast, but it is at least all who were seen. So the share that
    was seen anywhere gets a posterior on a grid, and each destination's share is a part of that.
    """

    def __init__(self, flow: Flow, row: int, destinations: Sequence[Destination]) -> None:
        self._stayed = float(flow.turnout.stayed[row])
        self._seen = max(self._stayed + sum(each.moved for each in destinations), 1e-9)
        self._grid = np.geomspace(0.01, 1, 80)
        spread = np.sqrt(flow.spread[row] ** 2 + 1 / (self._seen + 1))
        error = np.log(self._seen / self._grid / flow.normal[row]) / spread
        prior = np.full(len(self._grid), (1 - _NOBODY_STOPS) / len(self._grid))
        prior[-1] += _NOBODY_STOPS
        # The forecast's error follows Student's t with 12 degrees of freedom.
        self._posterior = prior * (1 + error**2 / 12) ** -6.5
        self._share_seen = _range_of(self._grid, self._posterior).middle

    @property
    def stayed(self) -> float:
        return self._share_seen * self._stayed / self._seen

    def of(self, destination: Destination) -> ShareRange:
        part = min(destination.moved / self._seen, 1.0)
        # Those seen are a sample of the people who went either way.
        variance = destination.moved_variance / self._seen**2 + part * (1 - part) / (self._seen + 1)
        errors = np.sqrt(variance) * ndtri((np.arange(15) + 0.5) / 15)
        values = np.clip(self._grid[:, None] * (part + errors), 0, 1)
        low, _, high = _range_of(values.ravel(), self._posterior.repeat(len(errors)))
        middle = self._share_seen * part
        return ShareRange(min(low, middle), middle, max(high, middle))


def habit_changes(before: IntArray, after: IntArray) -> tuple[FloatArray, FloatArray]:
    """(pairs, HABITS): the change in the log odds of each habit, and its sampling variance.

    The arguments are `counts` of `PeriodProfiles`. The change is NaN where a side cannot show the habit.
    """
    logits, variances = [], []
    for size, submissions, top_level in (before.T, after.T):
        yes = np.transpose([submissions, top_level])
        no = np.transpose([size - submissions, size - submissions - top_level])
        logits.append(np.where((yes > 0) & (no > 0), np.log((yes + 0.5) / (no + 0.5)), np.nan))
        # Records of one thread are alike, so they vary more than coin tosses do.
        variances.append(1.5 / (yes + 0.5) + 1.5 / (no + 0.5))
    return logits[1] - logits[0], variances[0] + variances[1]


def _habit_log_ratios(before: IntArray, after: IntArray) -> FloatArray:
    """How much likelier the change in habits is within one community than between two."""
    change, sampling = habit_changes(before, after)
    within, between = (
        np.array([NUMBERS[f"reddit habits {which}"][habit] for habit in HABITS])
        for which in ("within a subreddit", "between subreddits")
    )
    same, other = sampling + within**2, sampling + between**2
    log_ratios = np.nansum(change**2 / other - change**2 / same + np.log(other / same), axis=1) / 2
    robust = np.logaddexp(log_ratios + np.log1p(-_CHANGED_HABITS), np.log(_CHANGED_HABITS))
    return np.asarray(_HABIT_WEIGHT * robust)


def _cells(table: Sparse, rows: IntArray, columns: IntArray) -> FloatArray:
    table.sort_indices()
    return np.asarray(table[rows, columns]) if len(rows) else np.zeros(0)


def _range_of(values: FloatArray, weights: FloatArray) -> ShareRange:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) / weights.sum()
    return ShareRange(*values[order][np.searchsorted(below, (0.05, 0.5, 0.95))].tolist())
