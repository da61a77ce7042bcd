"""The conditions on time: hops that follow one another in order, and at the pace of the cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp

from ...model.arrays import FloatArray
from ..limits import RULE_SPINE_LENGTH
from .conditions import Condition, rounded
from .hops import Hops
from .instances import FREE, Bounds, Instances
from .skeletons import LegSlot

SPREAD = 0.5
"""The prior standard deviation of the log of a size or a span, from one case of a kind to the next."""
_TAIL = 0.05
"""The chance that a gap in another case of the kind is longer than the rule allows."""
_EVENNESS = np.array([0.25, 0.5, 1, 2, 4])
"""Dirichlet concentrations of the spacings between hops: in bursts below 1, at random at 1, evenly above."""


@dataclass(frozen=True)
class InOrder(Condition):
    name = "the order in time"

    def gaps(self, slot: LegSlot) -> Bounds:
        if slot.passes_on and slot.has_gap:
            return (0, inf) if slot.leg.forward else (-inf, 0)
        return FREE

    def surprise(self, found: Instances, host: Hops) -> FloatArray:
        if found.skeleton.leg:
            orders: FloatArray = gammaln(1 + np.bincount(found.owner[found.slot == 0], minlength=len(found)))
            return orders
        # Two hops are in order by chance half of the time, and each has half the credit for that.
        ordered = np.array([self.gaps(slot) != FREE for slot in found.skeleton.slots])[found.slot]
        ordered &= found.before >= 0
        owners, hops = np.tile(found.owner[ordered], 2), np.r_[found.hop[ordered], found.before[ordered]]
        owners = np.unique(owners * len(found.hops) + hops) // len(found.hops)
        return np.bincount(owners, minlength=len(found)) * float(np.log(2) / 2)


@dataclass(frozen=True)
class Pace(Condition):
    gap: float
    """The most time between a hop and the one that it follows on."""
    beside: float
    """The same for two hops into one vertex, or out of one."""
    span: float = field()
    usual_span: float
    usual_count: float = field()
    """How long the cases last, and how many timed hops they have."""
    rhythm: tuple[float, ...]
    """The log of the chance of each `_EVENNESS`."""
    name = "the closeness in time"

    def gaps(self, slot: LegSlot) -> Bounds:
        most = self.gap if slot.passes_on else self.beside
        return (-most, most) if slot.has_gap else FREE

    def surprise(self, found: Instances, host: Hops) -> FloatArray:
        """The log of the ratio of two densities of its times: as a case would have them, and at random."""
        count, span, growth = self._measures(found)
        likeness = sum(self._likenesses(found)) - np.log(np.sqrt(2 * np.pi) * SPREAD * count * (count - 1))
        # Nothing is gained by being much closer in time than the cases are.
        span = np.maximum(span, self.usual_span * np.minimum(growth, 1) / 2)
        ratio: FloatArray = likeness + (count - 1) * np.log(host.period_at(found.timing[1]) / span)
        return ratio

    def likeness(self, found: Instances) -> FloatArray:
        spans, rhythms = self._likenesses(found)
        # An instance is not the more like the cases for keeping their rhythm for longer than they do.
        return np.asarray(spans + rhythms * np.minimum(self.usual_count / np.maximum(found.timing[0], 1), 1))

    def _likenesses(self, found: Instances) -> tuple[FloatArray, FloatArray]:
        # A larger case either takes longer in proportion, or fits its hops into the same time.
        _, span, growth = self._measures(found)
        spans = np.logaddexp(*(log_likeness(span, self.usual_span * each) for each in (1, growth))) - np.log(
            2
        )
        return spans, logsumexp(np.array(self.rhythm) + _rhythms(found), axis=1)

    def _measures(self, found: Instances) -> tuple[FloatArray, FloatArray, FloatArray]:
        count, first, last = found.timing
        count = np.maximum(count, 2)
        return (
            count * 1.0,
            np.nan_to_num(last - first) + found.time_step,
            (count - 1) / (self.usual_count - 1),
        )


def time_conditions(fits: Sequence[Instances], host: Hops) -> Iterator[Condition]:
    """What holds of time in the cases, as one skeleton fits them."""
    fits = [fit for fit in fits if fit.timing[0][0] > 1]
    if not fits or not host.timed:
        return
    onward, beside = (
        np.concatenate([np.diff(fit.hops.times[fit.turns(passing)], axis=0).ravel() for fit in fits])
        for passing in (True, False)
    )
    onward, beside = onward[~np.isnan(onward)], beside[~np.isnan(beside)]
    if len(onward) and onward.min() >= 0 and onward.max() > 0:
        yield InOrder()
    counts, firsts, lasts = np.array([np.ravel(fit.timing) for fit in fits]).T
    step = host.time_step
    spans = lasts - firsts + step
    span = (spans * np.maximum(np.exp(2 * SPREAD), RULE_SPINE_LENGTH / (counts - 1))).max()

    def longest(gaps: FloatArray) -> float:
        """The predictive tail of exponential gaps whose mean is known only from these."""
        count = min(len(gaps), counts.sum())
        tail = (gaps.mean() + step / 2) * count * (_TAIL ** (-1 / count) - 1) if count else span
        return _duration(min(max(tail, gaps.max(initial=0)), span), step)

    rhythm = np.sum([_rhythms(fit)[0] for fit in fits], axis=0) + log_likeness(_EVENNESS, 1) / 2
    usual_span, usual_count = np.exp(np.log([spans, counts]).mean(axis=1)).tolist()
    gaps = longest(np.abs(onward)), longest(np.abs(beside))
    yield Pace(*gaps, _duration(span, step), usual_span, usual_count, tuple(rhythm - logsumexp(rhythm)))


def log_likeness(values: Any, usual: Any) -> FloatArray:
    """The log of a log-normal density about `usual`, less that at its peak."""
    likeness: FloatArray = -(np.log(values / usual) ** 2) / (2 * SPREAD**2)
    return likeness


def _rhythms(found: Instances) -> FloatArray:
    """(instances, evenness): the log-density of their spacings, against that of uniform times."""
    count = np.maximum(found.timing[0] - 1, 1)[:, None]
    constant = gammaln(count * _EVENNESS) - count * gammaln(_EVENNESS) - gammaln(count)
    densities: FloatArray = constant + (_EVENNESS - 1) * found.log_spacings[:, None]
    return densities


def _duration(length: float, step: float) -> float:
    """Rounded up to whole days, hours or minutes, or else to whole steps or two digits."""
    unit = next((unit for unit in (86_400, 3_600, 60) if length > 2 * unit or step == unit), step >= 1)
    return float(ceil(length / unit) * unit) if unit else rounded(length, length)[1]
