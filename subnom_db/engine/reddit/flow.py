"""Where each subreddit's people went between two periods, beside what was usual."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit, ndtr

from ...model.arrays import FloatArray, IntArray, Sparse
from .cohort import Turnout
from .moves import SMALLEST_MOVE, Pairs, expected_arrivals, fresh_account_odds, weigh_moves
from .usual import carry_over, membership_change, own_rates

# The log odds of a move before the destination is seen: from a subreddit as active as ever, and an empty one.
_ODDS_LIVELY, _ODDS_EMPTY = -2.5, 0.0
# Added for a move that shows only after a period or two.
_ODDS_LATER = -1.2
# Among many subreddits, a handful of people turn up together somewhere by chance.
_FEW_SUBREDDITS, _HANDFUL = 30, 10.0
_FEWEST_ARRIVALS = 2.0
# Those who write in two subreddits are active, so they return this many times as often as others.
_VISITOR_ACTIVITY = 4.0
# Of the log odds that a record is a submission, and that a comment is top level: the spread within one
# community from period to period, and between related ones. A few successors change their ways.
_CONDUCT_DRIFT, _CONDUCT_SPREAD, _CONDUCT_CHANGES = np.array([0.3, 0.2]), np.array([1.2, 0.5]), 0.1
_CONDUCT_WEIGHT = 1.5
_FEWEST_RETURNING = 3.0


@dataclass(frozen=True)
class Destination:
    column: int
    log_odds: float
    """That people moved there."""
    arrived: float
    expected: float
    moved: float
    moved_variance: float

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


class Flow:
    def __init__(
        self, turnout: Turnout, overlap: Turnout, history: Sequence[Turnout], *, skips: bool
    ) -> None:
        """`overlap` is the same cohort's turnout in its own period, which shows what is usual for each pair.

        `history` has the steps from one period to the next that lead up to `turnout`, latest first.
        `skips` says that there are periods between the two of `turnout`.
        """
        self.turnout, self.earlier, self.later = turnout, turnout.earlier, turnout.later
        self._overlap, self._forerunners = overlap, self.later.namesakes_in(self.earlier)
        self._prior = _ODDS_LIVELY + _ODDS_LATER * skips
        self._pace, self.spread = membership_change(turnout, history)
        self._own_rate, self._own_variance = own_rates(turnout, history)
        self._carry_over = carry_over(turnout, overlap)
        self.normal: FloatArray = self._own_rate * self.earlier.member_counts * self._pace
        """How many of each subreddit's people would normally return. `spread` is the error of its log."""

    def can_tell(self, row: int) -> bool:
        """False when hardly anyone would return anyway, as when every account is new."""
        return bool(self.normal[row] >= _FEWEST_RETURNING)

    def chance_below(self, row: int, share: float) -> float:
        """The chance that under `share` of the people who would normally return did so."""
        stayed = self.turnout.stayed[row] + 1
        gap = np.log(share * self.normal[row] / stayed) if self.can_tell(row) else -np.inf
        return float(ndtr(gap / np.sqrt(self.spread[row] ** 2 + 1 / stayed)))

    def destinations(self, rows: IntArray) -> list[list[Destination]]:
        """For each row, the later subreddits that got more of its people than usual."""
        counts = self.turnout.arrived(rows).tocoo()
        sources = rows[counts.row]
        least = np.maximum(_FEWEST_ARRIVALS, SMALLEST_MOVE / 2 * self.normal[sources])
        kept = (counts.data >= least) & (counts.col != self.turnout.namesakes[sources])
        places, columns = counts.row[kept], counts.col[kept]
        pairs = self._pairs(rows, places, columns)
        kept = pairs.arrived > expected_arrivals(pairs)
        places, columns = places[kept], columns[kept]
        pairs = Pairs(*(getattr(pairs, field.name)[kept] for field in fields(Pairs)))
        found: list[list[Destination]] = [[] for _ in rows]
        if not len(places):
            return found
        evidence = weigh_moves(pairs)
        emptiness = 1 / (1 + (self.turnout.stayed[rows[places]] / pairs.normal / 0.3) ** 2)
        odds = evidence.log_ratio + self._prior + emptiness * (_ODDS_EMPTY - _ODDS_LIVELY)
        odds -= np.log1p(len(self.later) / _FEW_SUBREDDITS) * np.exp(-evidence.moved / _HANDFUL)
        values = np.transpose(
            [odds, pairs.arrived, evidence.expected, evidence.moved, evidence.moved_variance]
        )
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

    def _pairs(self, rows: IntArray, places: IntArray, columns: IntArray) -> Pairs:
        """Of the sources `rows[places]` and the destinations `columns`."""
        sources, turnout = rows[places], self.turnout
        before = self._forerunners[columns]
        members_before = (before >= 0) * self.earlier.member_counts[before]
        return Pairs(
            arrived=_cells(turnout.arrived(rows), places, columns),
            in_both=_cells(turnout.in_both(rows), places, columns),
            visitor_return=-np.expm1(
                -_VISITOR_ACTIVITY * turnout.stayed[sources] / np.maximum(turnout.people[sources], 1)
            ),
            members=np.maximum(self.later.member_counts[columns], 1.0),
            members_before=members_before * self._pace,
            past_arrived=_cells(self._overlap.arrived(rows), places, before)
            * (before >= 0)
            * self._carry_over,
            past_members=members_before,
            own_rate=self._own_rate[sources],
            own_variance=self._own_variance[sources],
            normal=np.maximum(self.normal[sources], 1e-3),
            conduct=_conduct_odds(self.earlier.counts[sources], self.later.counts[columns]),
        )


def _cells(table: Sparse, rows: IntArray, columns: IntArray) -> FloatArray:
    table.sort_indices()
    return np.asarray(table[rows, columns]) if len(rows) else np.zeros(0)


def _conduct_odds(before: IntArray, after: IntArray) -> FloatArray:
    """Whether people start threads, and answer them, as often as before. From each side's `counts`."""
    logits, variance, telling = [], 0.0, np.ones((len(before), 2), dtype=bool)
    for size, submissions, top_level in (before.T, after.T):
        yes = np.transpose([submissions, top_level])
        no = np.transpose([size - submissions, size - submissions - top_level])
        logits.append(np.log((yes + 0.5) / (no + 0.5)))
        variance = variance + 1.5 / (yes + 0.5) + 1.5 / (no + 0.5)
        telling &= (yes > 0) & (no > 0)
    gap, same = logits[1] - logits[0], variance + _CONDUCT_DRIFT**2
    other = same + _CONDUCT_SPREAD**2
    odds = (telling * (gap**2 / other - gap**2 / same + np.log(other / same)) / 2).sum(axis=1)
    return np.asarray(
        _CONDUCT_WEIGHT * np.logaddexp(odds + np.log1p(-_CONDUCT_CHANGES), np.log(_CONDUCT_CHANGES))
    )
