"""The axes along which a case is loosened, other than its form and time: amounts, types and properties.

Each condition is the case's own range, widened by as much as so few values leave in doubt. It counts for as
much as it is unlikely to hold by chance (the size principle: Tenenbaum and Griffiths, 2001).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, floor, inf, log10
from typing import Any

import numpy as np

from ...model.arrays import BoolArray, Column, FloatArray, IntArray
from .cases import KnownCase
from .hops import Hops, Kind, Labels, Via, numbers
from .instances import FREE, Bounds, Instances
from .skeletons import LegSlot

_NEARLY_EQUAL = 0.02
"""The least margin about a range of amounts or of their ratios, as a share of them."""


class Condition:
    """By default a condition rules nothing out. Each subclass overrides what it has to say."""

    name: str
    """What it is about, as the subject of a sentence."""
    looser: "Condition | None" = None
    """One that it implies. Only what it adds to that counts."""
    span: float = inf
    """The most time between two hops at one anchor."""
    usual_count: float = inf
    """How many timed hops the cases have, where it goes by that."""
    is_range = False
    """Whether its bounds were drawn round the cases' values, so that it holds for them by construction."""

    def allows(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        """Which hops may stand for one of this kind, or None for all."""
        return None

    def gaps(self, slot: LegSlot) -> Bounds:
        """Of the time since the hop before."""
        return FREE

    def shares(self, slot: LegSlot) -> Bounds:
        """Of the amount, as a share of that of the hop before."""
        return FREE

    def allowed(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        return hops.remembered((self, kind), lambda: self.allows(hops, kind))

    def holds(self, found: Instances) -> BoolArray:
        hops, broken = found.hops, np.zeros(len(found.hop), dtype=bool)
        for number, slot in enumerate(found.skeleton.slots):
            steps = np.flatnonzero(found.slot == number)
            if (allowed := self.allowed(hops, slot.leg.kind)) is not None:
                broken[steps] |= ~allowed[found.hop[steps]]
            steps = steps[found.before[steps] >= 0]
            hop, before = found.hop[steps], found.before[steps]
            if (gaps := self.gaps(slot)) != FREE:
                broken[steps] |= ~_between(hops.times[hop], *(hops.times[before] + gap for gap in gaps))
            if (shares := self.shares(slot)) != FREE:
                broken[steps] |= ~_between(
                    hops.amounts[hop], *(hops.amounts[before] * each for each in shares)
                )
        holds: BoolArray = np.bincount(found.owner[broken], minlength=len(found)) == 0
        return holds if self.span == inf or found.skeleton.leg else holds & ~(found.anchor_span > self.span)

    def surprise(self, found: Instances, host: Hops) -> FloatArray:
        """For each instance, minus the log of the chance that hops of `host` would satisfy the condition."""
        steps, total = found.distinct, np.zeros(len(found))
        kinds = [slot.leg.kind for slot in found.skeleton.slots]
        for kind in (each for each in dict.fromkeys(kinds) if self.allowed(host, each) is not None):
            own = np.array([each == kind for each in kinds])[found.slot[steps]]
            share, counts, among = host.remembered((self, kind, "counts"), partial(self._counts, host, kind))
            each = np.full(len(steps), -np.log(share))
            for side, (ends, used) in enumerate(found.ends if found.hops is host else []):
                # It is the less of a surprise, the more of the other hops at the same vertex satisfy it.
                has, could = ((column[side][ends] - used).clip(0) for column in (counts, among))
                each -= np.log((has + 1) / (share * could + 1))
            total += found.sums(found.owner[steps], each.clip(0) * own)
        return total

    def _counts(self, host: Hops, kind: Kind | None) -> tuple[float, list[IntArray], list[IntArray]]:
        """The share of hops that satisfy it; and for each vertex, those that do and those that could."""
        allowed, looser = (
            self.allowed(host, kind),
            None if self.looser is None else self.looser.allowed(host, kind),
        )
        among = host.of_kind(kind) & (True if looser is None else looser)
        satisfying = among & np.asarray(allowed)
        share = (np.count_nonzero(satisfying) + 1) / (np.count_nonzero(among) + 1)
        return share, host.degrees_among(satisfying), host.degrees_among(among)

    def likeness(self, found: Instances) -> FloatArray:
        """The log of how much like the cases each instance is in this respect, given that it holds."""
        return np.zeros(len(found))


@dataclass(frozen=True)
class Scale(Condition):
    """Amounts of the case's order of magnitude."""

    kinds: frozenset[Kind]
    low: float
    high: float
    name = "the scale of the amounts"
    is_range = True

    def allows(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        return _between(hops.amounts, self.low, self.high) if kind in self.kinds else None


@dataclass(frozen=True)
class Band(Scale):
    """Amounts in the case's own narrow range, as when all lie just under a threshold."""

    looser: Scale | None = None
    name = "the range of the amounts"


@dataclass(frozen=True)
class PassedOn(Condition):
    kind: Kind
    low: float
    high: float
    chance: float
    """That two amounts drawn from the graph are in such a ratio."""
    name = "the share passed on"
    is_range = True

    def shares(self, slot: LegSlot) -> Bounds:
        if slot.passes_on and slot.before and slot.leg.kind == slot.before.kind == self.kind:
            return (self.low, self.high) if slot.leg.forward else (1 / self.high, 1 / self.low)
        return FREE

    def surprise(self, found: Instances, host: Hops) -> FloatArray:
        applies, steps = (
            np.array([self.shares(slot) != FREE for slot in found.skeleton.slots]),
            found.distinct,
        )
        turns = applies[found.slot[steps]] & (found.before[steps] >= 0)
        return np.bincount(found.owner[steps], turns, len(found)) * -float(np.log(self.chance))


@dataclass(frozen=True)
class Seldom(Condition):
    """Hops between vertices that have few others between them, either way."""

    kind: Kind
    most: int
    name = "how often the same two deal with each other"

    def allows(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        return hops.parallel <= self.most if kind == self.kind else None


@dataclass(frozen=True)
class SameTypes(Condition):
    """For a chain or ring whose hop is of any kind."""

    kinds: tuple[str, ...]
    name = "the types of the edges"

    def allows(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        return hops.of_kinds(self.kinds) if kind is None else None


@dataclass(frozen=True)
class SharedValue(Condition):
    """Of a property of the hops of one kind, or else of those of their ends that have some labels."""

    key: str
    kind: Kind
    labels: Labels | None
    value: Any
    """Or the bounds of a number."""

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"the property {self.key}"

    def allows(self, hops: Hops, kind: Kind | None) -> BoolArray | None:
        if kind != self.kind:
            return None
        column = hops.column(self.key, kind) if self.labels is None else hops.graph.properties[self.key]
        assert column is not None
        fits = (
            _between(numbers(column), *self.value) if isinstance(self.value, tuple) else column == self.value
        )
        if self.labels is not None:
            fits = fits | ~hops.having(self.labels)
            fits = fits[hops.sources] & fits[hops.targets]
        return np.asarray(fits)


def hop_conditions(cases: Sequence[KnownCase], host: Hops, features: Sequence[str]) -> Iterator[Condition]:
    """What every hop of the cases has, whatever their form."""
    kinds = [kind for case in cases for kind in case.kinds]
    if priced := _priced(cases, host):
        ours = np.concatenate([case.hops.amounts[case.hops.of_kinds(priced)] for case in cases])
        yield from _amounts(priced, ours, host.amount_sample(priced))
    main = max(sorted(set(kinds), key=repr), key=lambda kind: (kind in priced, kinds.count(kind)))
    parallel = [case.parallel[case.hops.of_kind(main)] for case in cases if case.parallel is not None]
    if parallel:
        yield Seldom(main, int(np.concatenate(parallel).max(initial=1)))
    if all(isinstance(kind, str) and kind for kind in kinds):
        yield SameTypes(tuple(sorted(set(map(str, kinds)))))
    yield from _shared_values(cases, host, main, features)


def passed_on(fits: Sequence[Instances], host: Hops) -> Iterator[Condition]:
    """The ratio of each amount to the one before, in the cases as one skeleton fits them."""
    for kind in {
        slot.leg.kind for slot in fits[0].skeleton.slots if slot.passes_on and slot.leg.kind is not None
    }:
        turns = [(fit.hops, fit.turns(True)) for fit in fits]
        early, late = np.hstack(
            [hops.amounts[each[:, hops.of_kind(kind)[each].all(axis=0)]] for hops, each in turns]
        )
        theirs = host.amount_sample(frozenset([kind]))
        if len(early) > 1 and (early * late > 0).all() and len(theirs) and 0 < theirs[0] < theirs[-1]:
            low, high = rounded(*np.exp(_widened(np.log(late / early), _NEARLY_EQUAL)))
            fitting = np.searchsorted(theirs, theirs * high, "right") - np.searchsorted(theirs, theirs * low)
            yield PassedOn(kind, low, high, (fitting.mean() + 1) / (len(theirs) + 1))
            return


def _priced(cases: Sequence[KnownCase], host: Hops) -> frozenset[Kind]:
    """The kinds whose amounts vary in the graph. Weights of 1 in a case of its own say nothing."""
    weighed = all(case.parallel is not None or (case.hops.amounts != 1).any() for case in cases)
    samples = {kind: host.amount_sample(frozenset([kind])) for case in cases for kind in set(case.kinds)}
    return frozenset(kind for kind, each in samples.items() if weighed and len(each) and each[0] < each[-1])


def _amounts(kinds: frozenset[Kind], ours: FloatArray, theirs: FloatArray) -> Iterator[Condition]:
    if np.isnan(ours).any():
        return
    # This is the logarithm for all but the smallest amounts, and it takes negative ones too.
    unit = np.quantile(np.abs(theirs[theirs != 0]), 0.01) / 2
    logs, spread = np.arcsinh(np.unique(ours) / unit), np.arcsinh(theirs / unit).std()
    narrow, wide = (rounded(*np.sinh(_widened(logs, least)) * unit) for least in (_NEARLY_EQUAL, 2 * spread))
    bounds = wide[0] if wide[0] > theirs[0] else -inf, wide[1] if wide[1] < theirs[-1] else inf
    scale = None if bounds == FREE else Scale(kinds, *bounds)
    if scale:
        yield scale
    if narrow != wide:
        yield Band(kinds, *narrow, scale)


def _shared_values(
    cases: Sequence[KnownCase], host: Hops, kind: Kind, features: Sequence[str]
) -> Iterator[Condition]:
    """Any value that all have in common, and the range of a number that the user named."""
    graph = host.graph
    end = next(
        case.hops.labels(case.hops.targets[case.kinds.index(kind)]) for case in cases if kind in case.kinds
    )
    of_hops = graph.properties if isinstance(kind, Via) else graph.edge_properties
    taken = {graph.time_name, *((kind.time, kind.amount) if isinstance(kind, Via) else ())}
    taken |= {name.removesuffix("_seconds") for name in taken if name}
    for key, labels in [*((key, None) for key in of_hops), *((key, end) for key in graph.properties)]:
        columns: list[Column] = []
        for hops in (case.hops for case in cases):
            column = hops.column(key, kind) if labels is None else hops.graph.properties.get(key)
            chosen = hops.of_kind(kind) if labels is None else hops.having(labels) & (hops.partners > 0)
            columns.append(np.array([None]) if column is None else column[chosen])
        values = [value for column in columns for value in column.tolist()]
        if key in taken or len(values) < 2 or not all(isinstance(each, str | int | float) for each in values):
            continue
        if all(each == values[0] for each in values):
            yield SharedValue(key, kind, labels, values[0])
        elif key in features and not np.isnan(measured := numbers(np.concatenate(columns))).any():
            yield SharedValue(key, kind, labels, rounded(*_widened(measured, 0)))


def _widened(values: FloatArray, least: float) -> FloatArray:
    """The range of the values, with a margin that shrinks as there are more of them."""
    margin = max(np.ptp(values) * 3 / len(values), least)
    return np.array([values.min() - margin, values.max() + margin])


def rounded(low: float, high: float) -> Bounds:
    """Outwards, to two digits of the smaller, or of their difference.

    >>> rounded(8_712.4, 10_233.9), rounded(0.8931, 0.9902)
    ((8700.0, 10300.0), (0.893, 0.991))
    """
    digits = 1 - floor(log10(min((abs(each) for each in (high - low, low, high) if each), default=1)))
    return round(floor(low * 10**digits) / 10**digits, digits), round(
        ceil(high * 10**digits) / 10**digits, digits
    )


def _between(values: FloatArray, low: Any, high: Any) -> BoolArray:
    inside: BoolArray = (values >= low) & (values <= high)
    return inside
