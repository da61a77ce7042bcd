"""A rule as a sentence, and as Cypher in the language that `--pattern` takes."""

import re
from collections.abc import Collection, Iterator
from datetime import date
from itertools import combinations
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ...model.origin import ELEMENT_ID
from ...model.text import listed
from ..patterns.printer import literal, quoted
from .conditions import Condition, PassedOn, SameTypes, Scale, Seldom, SharedValue
from .hops import Hops, Kind, Labels, Via
from .instances import FREE, Bounds
from .listing import CaseRule
from .skeletons import Leg, LegSlot, RepeatedPart, WantedVertex
from .timing import InOrder, Pace

_SECONDS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_UNIX_TIMES = 1e8
"""No count of steps is this large, and no date after 1973 is this small."""


def rule_words(rule: CaseRule, host: Hops) -> str:
    """Such as "a ring of 3 to 12 accounts, each payment within 6 days after the last"."""
    words = _Words(rule, host)
    return ", ".join([words.form(), *words.conditions()])


def rule_pattern(rule: CaseRule, host: Hops, through: Collection[str] = ()) -> str:
    """A statement that returns a row for each instance that holds the vertices with the ids `through`."""
    return "\n".join(_Statement(rule, host, through).lines())


def _stated(rule: CaseRule) -> list[Condition]:
    return [each for each in rule.conditions if all(other.looser is not each for other in rule.conditions)]


def _time_key(host: Hops, kind: Kind | None) -> tuple[str, bool]:
    """The property that holds a hop's time as the user has it, and whether that is a date."""
    graph = host.graph
    name, columns = (
        (kind.time, graph.properties) if isinstance(kind, Via) else (graph.time_name, graph.edge_properties)
    )
    for key in (name or "").removesuffix("_seconds"), name or "":
        values = columns[key] if key in columns and columns[key].dtype == object else ()
        if isinstance(next((each for each in values if each is not None), None), date):
            return key, True
    return name or "", False


class _Words:
    def __init__(self, rule: CaseRule, host: Hops) -> None:
        self.rule, self.host, self.skeleton = rule, host, rule.skeleton
        legs = [slot.leg for slot in self.skeleton.slots]
        self.hop = self._hop(next((leg for leg in legs if leg.timed), legs[0]).kind)

    def form(self) -> str:
        skeleton, (shortest, longest) = self.skeleton, self.skeleton.lengths
        parts = listed([self._part(part) for part in skeleton.parts])
        if skeleton.leg is None:
            return f"{self._one(skeleton.start)} with {parts}"
        if skeleton.form == "ring":
            ring = f"a ring of {shortest} to {longest} {self._many(skeleton.start)}"
            return f"{ring}, with {parts}" if parts else ring
        ends = f"from {self._one(skeleton.start)} to {self._one(skeleton.end)}"
        return f"a {'route' if skeleton.is_route else 'chain'} of {shortest} to {longest} {self.hop}s {ends}"

    def conditions(self) -> Iterator[str]:
        hop, stated = self.hop, _stated(self.rule)
        in_order = InOrder() in stated
        if in_order and not any(isinstance(each, Pace) for each in stated):
            yield f"each {hop} after the last"
        for condition in stated:
            match condition:
                case Pace(gap=gap, span=span):
                    when = "after" if in_order else "of"
                    if any(slot.passes_on and slot.has_gap for slot in self.skeleton.slots):
                        yield f"each {hop} within {self._length(gap)} {when} the last"
                    if self.skeleton.leg is None:
                        yield f"its own {hop}s within {self._length(span)}"
                case Scale(low=low, high=high):
                    yield f"amounts {_range(low, high)}"
                case PassedOn(low=low, high=high):
                    yield f"each amount {low:.0%} to {high:.0%} of the last"
                case Seldom(most=most):
                    others = f"at most {most} {hop}s" if most > 1 else f"no other {hop}"
                    yield f"with {others} between the same two"
                case SameTypes(kinds=kinds):
                    yield f"by {' or '.join(kinds)} only"
                case SharedValue(key=key, value=value):
                    yield f"{key} {_range(*value) if isinstance(value, tuple) else repr(value)} throughout"

    def _part(self, part: RepeatedPart) -> str:
        legs = part.legs[: (len(part.legs) + 1) // 2] if part.closed else part.legs
        count = {0: "any", 1: "1 or more"}.get(part.least, f"{part.least} or more")
        steps = []
        for leg in legs:
            way = ("to" if leg.forward else "from") if self.host.graph.directed else "with"
            steps.append(f"{self._hop(leg.kind)}s {way} {self._many(leg.to)}")
        if part.closed:
            shared = (
                "that two of them have in common" if self.skeleton.leg else "that are reached in two ways"
            )
            return f"{', which have '.join(steps)} {shared}"
        return f"{count} {', which have '.join(steps)}"

    def _hop(self, kind: Kind | None) -> str:
        if isinstance(kind, Via):
            return _noun(kind.labels)
        return f"{kind} edge" if kind else "edge"

    def _one(self, place: WantedVertex) -> str:
        if place.vertex is not None:
            return self.host.graph.caption(self.host.position(place.vertex))
        return f"{'an' if re.match('[aeio]', noun := _noun(place.labels)) else 'a'} {noun}"

    def _many(self, place: WantedVertex) -> str:
        if place.vertex is not None:
            return self._one(place)
        noun = _noun(place.labels)
        plural = re.sub("(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("s", "x", "ch")) else "s")
        return {"vertex": "vertices", "person": "people"}.get(noun, plural)

    def _length(self, length: float) -> str:
        kind = next(slot.leg.kind for slot in self.skeleton.slots if slot.leg.timed)
        unit = _time_key(self.host, kind)[0].lower().removesuffix("s")
        if self.host.latest > _UNIX_TIMES:
            unit = next((name for name, seconds in _SECONDS.items() if not length % seconds), "second")
            length /= _SECONDS[unit]
        elif unit not in (*_SECONDS, "week", "month", "year"):
            unit = "step"
        return f"{length:,.10g} {unit}{'s' * (length != 1)}"


def _noun(labels: Labels) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", " ".join(labels)).lower() or "vertex"


def _range(low: float, high: float) -> str:
    if low == -inf or high == inf:
        return f"of at most {high:,.10g}" if low == -inf else f"of at least {low:,.10g}"
    return f"from {low:,.10g} to {high:,.10g}"


class _Named(NamedTuple):
    """The variables of one hop in a statement."""

    near: str
    hop: str
    far: str


class _Statement:
    def __init__(self, rule: CaseRule, host: Hops, through: Collection[str]) -> None:
        self.rule, self.host, self.skeleton = rule, host, rule.skeleton
        self.through = sorted(set(through) - rule.skeleton.fixed)

    def lines(self) -> Iterator[str]:
        skeleton, along_spine = self.skeleton, self.skeleton.leg is not None
        yield from self._spine() if along_spine else self._anchor()
        if not skeleton.parts:
            yield "RETURN path"
            return
        collected, needed = [], []
        for number, (part, slots) in enumerate(
            zip(skeleton.parts, skeleton.part_slots, strict=True), start=1
        ):
            walks = self._collected(part, [skeleton.slots[each] for each in slots])
            collected.append(f"{f'[m IN y | {walks}]' if along_spine else walks} AS part{number}")
            if part.least:
                some = f"any(walks IN part{number} WHERE size(walks) > 0)"
                needed.append(some if along_spine else f"size(part{number}) >= {part.least}")
        yield "WITH *, " + ",\n".join(collected)
        yield "WHERE " + " AND ".join(needed)
        names = [f"part{number}" for number in range(1, len(collected) + 1)]
        yield "RETURN " + ", ".join(["path"] * along_spine + names)

    def _spine(self) -> Iterator[str]:
        skeleton, slot, named = self.skeleton, self.skeleton.slots[0], _Named("x", "r", "y")
        own = self._of_hop(slot.leg, named, slot.leg.to.labels)
        body = f"(x){self._arrow(slot.leg, 'r')}{self._node('y', slot.leg.to)}{_where(own)}"
        end = "(a)" if skeleton.form == "ring" else self._node("z", skeleton.end)
        shortest, longest = skeleton.lengths
        yield f"MATCH path = {self._node('a', skeleton.start)} ({body}){{{shortest},{longest}}} {end}"
        turn = " AND ".join(self._of_turn(slot, "r[i - 1]", "r[i]"))
        tests = [f"all(i IN range(1, size(r) - 1) WHERE {turn})"] if turn else []
        tests += [
            f"any(v IN y WHERE v.{quoted(key)} = {literal(value)})"
            for key, value in map(self._key_of, self.through)
        ]
        if tests:
            yield "WHERE " + "\n  AND ".join(tests)

    def _anchor(self) -> Iterator[str]:
        start = self._node("a", self.skeleton.start)
        if not (legs := self._timed_at_anchor()):
            yield f"MATCH {start}"
            return
        # Any two of the anchor's hops mark a stretch of time.
        leg = legs[0]._replace(kind=legs[0].kind if len({each.kind for each in legs}) == 1 else None)
        either = len({each.forward for each in legs}) > 1
        ends = [self._node(name, leg.to) if len(set(legs)) == 1 else "()" for name in "fl"]
        first, last = (self._arrow(leg, name, either) for name in ("first", "last"))
        yield f"MATCH {start}{first}{ends[0]}, (a){last}{ends[1]}"
        first, last = (self._time(leg.kind, name) for name in ("first", "last"))
        tests = [f"{first} <= {last} <= {first}{self._plus(leg.kind, self.rule.span)}"]
        for name in ("first", "last") if len(set(legs)) == 1 else ():
            tests += self._of_hop(leg, _Named("a", name, name[0]), self.skeleton.start.labels)
        yield "WHERE " + "\n  AND ".join(tests)

    def _timed_at_anchor(self) -> list[Leg]:
        """Each as it leaves the anchor."""
        parts = self.skeleton.parts if self.rule.span < inf and self.skeleton.leg is None else ()
        lasts = [part.legs[-1]._replace(to=part.legs[-2].to) for part in parts if part.closed]
        legs = [*(part.legs[0] for part in parts), *(leg._replace(forward=not leg.forward) for leg in lasts)]
        return [leg for leg in legs if leg.timed]

    def _collected(self, part: RepeatedPart, slots: list[LegSlot]) -> str:
        home, marks = "m" if self.skeleton.leg else "a", self._timed_at_anchor()
        names = [home, *"bcdegh"[: len(slots)]]
        places = [self.skeleton.start, *(slot.leg.to for slot in slots)]
        tests = [f"{names[-1]} IN y"] if part.closed and self.skeleton.leg else []
        if part.closed and not self.skeleton.leg:
            names[-1] = home
        path = f"({home})"
        for step, slot in enumerate(slots):
            named = _Named(names[step], f"r{step + 1}", names[step + 1])
            path += self._arrow(slot.leg, named.hop)
            path += f"({home})" if named.far == home else self._node(named.far, slot.leg.to)
            tests += self._of_hop(slot.leg, named, places[step].labels)
            tests += self._of_turn(slot, f"r{step}", named.hop)
            if marks and slot.leg.timed and home in (named.near, named.far):
                first, last = (self._time(marks[0].kind, name) for name in ("first", "last"))
                tests.append(f"{first} <= {self._time(slot.leg.kind, named.hop)} <= {last}")
        for (one, here), (other, there) in combinations(dict(zip(names, places, strict=True)).items(), 2):
            if {*here.labels} <= {*there.labels} or {*there.labels} <= {*here.labels}:
                tests.append(f"{one} <> {other}")
        return f"COLLECT {{\n  MATCH p = {path}{_where(tests, '  ')}\n  RETURN p\n}}"

    def _node(self, name: str, place: WantedVertex) -> str:
        labels = "".join(f":{quoted(label)}" for label in place.labels)
        if place.vertex is None:
            return f"({name}{labels})"
        key, value = self._key_of(place.vertex)
        return f"({name}{labels} {{{quoted(key)}: {literal(value)}}})"

    def _key_of(self, vertex: str) -> tuple[str, Any]:
        """The user's own nodes have no ids but the property that the ids were taken from."""
        columns, position = self.host.graph.properties, self.host.position(vertex)
        for key in columns if ELEMENT_ID in columns else ():
            if key != ELEMENT_ID and str(value := columns[key].item(position)) in (
                vertex,
                vertex.partition(":")[2],
            ):
                return key, value
        return "id", vertex

    def _arrow(self, leg: Leg, name: str, either: bool = False) -> str:
        """Through a vertex, it is that which gets the name."""

        def edge(inside: str, forward: bool) -> str:
            plain = f"-[{inside}]-" if inside else "--"
            return (
                plain if either or not self.host.graph.directed else f"{plain}>" if forward else f"<{plain}"
            )

        def typed(*kinds: str) -> str:
            return ":" + "|".join(map(quoted, kinds)) if any(kinds) else ""

        if not isinstance(leg.kind, Via):
            kinds = next((each.kinds for each in self.rule.conditions if isinstance(each, SameTypes)), ())
            return edge(name + (typed(*kinds) if leg.kind is None else typed(leg.kind)), leg.forward)
        sides = (leg.kind.first, leg.kind.second)[:: 1 if leg.forward else -1]
        first, second = (edge("" if either else typed(kind), along == leg.forward) for kind, along in sides)
        return f"{first}{self._node(name, WantedVertex(leg.kind.labels))}{second}"

    def _of_hop(self, leg: Leg, named: _Named, near_labels: Labels) -> list[str]:
        tests, host = [], self.host
        if leg.timed and host.timed and np.isnan(host.times[host.of_kind(leg.kind)]).any():
            # The search passes over such hops, also for a rule with no condition on time.
            tests.append(f"{self._time(leg.kind, named.hop)} IS NOT NULL")
        for condition in _stated(self.rule):
            match condition:
                case Scale() if leg.kind in condition.kinds:
                    tests.append(_bounded(self._amount(leg.kind, named.hop), condition.low, condition.high))
                case Seldom() if leg.kind == condition.kind:
                    ways = (
                        [leg, leg._replace(forward=not leg.forward)] if isinstance(leg.kind, Via) else [leg]
                    )
                    arrows = [self._arrow(way, "", either=len(ways) == 1) for way in ways]
                    counts = " + ".join(f"COUNT {{ ({named.near}){arrow}({named.far}) }}" for arrow in arrows)
                    tests.append(f"{counts} <= {condition.most}")
                case SharedValue(key=key, labels=labels, value=value) if leg.kind == condition.kind:
                    ends = {named.near: near_labels, named.far: leg.to.labels}
                    holders = (
                        [named.hop] if labels is None else [end for end in ends if {*labels} <= {*ends[end]}]
                    )
                    bounds = value if isinstance(value, tuple) else (value, value)
                    tests += [_bounded(f"{holder}.{quoted(key)}", *bounds) for holder in holders]
        return tests

    def _of_turn(self, slot: LegSlot, before: str, hop: str) -> Iterator[str]:
        kind, earlier = slot.leg.kind, slot.before.kind if slot.before else None
        gaps: Bounds = self.rule.gaps(slot)
        if gaps != FREE:
            low, high = (
                self._time(earlier, before) + self._plus(earlier, gap) if abs(gap) < inf else ""
                for gap in gaps
            )
            yield " <= ".join(filter(None, [low, self._time(kind, hop), high]))
        if (shares := self.rule.shares(slot)) != FREE:
            low, high = (f"{literal(share)} * {self._amount(kind, before)}" for share in shares)
            yield f"{low} <= {self._amount(kind, hop)} <= {high}"

    def _time(self, kind: Kind | None, hop: str) -> str:
        return f"{hop}.{quoted(_time_key(self.host, kind)[0])}"

    def _plus(self, kind: Kind | None, length: float) -> str:
        sign, size = "+" if length > 0 else "-", abs(length)
        if size and _time_key(self.host, kind)[1]:
            # A day is not always 24 hours long, so days are only for dates without a clock.
            unit = "day" if not self.host.time_step % _SECONDS["day"] else "hour"
            unit = "second" if size % _SECONDS[unit] else unit
            return f" {sign} duration({{{unit}s: {_number(size / _SECONDS[unit])}}})"
        return f" {sign} {_number(size)}" if size else ""

    def _amount(self, kind: Kind | None, hop: str) -> str:
        name = kind.amount if isinstance(kind, Via) else self.host.graph.weight_name
        return f"{hop}.{quoted(name or 'weight')}"


def _where(tests: list[str], indent: str = "") -> str:
    if indent and tests:
        return f"\n{indent}WHERE " + f"\n{indent}  AND ".join(tests)
    return f" WHERE {' AND '.join(tests)}" if tests else ""


def _bounded(subject: str, low: Any, high: Any) -> str:
    if low == high:
        return f"{subject} = {literal(low)}"
    lower, upper = (_number(each) if abs(each) < inf else "" for each in (low, high))
    return " <= ".join(filter(None, [lower, subject, upper]))


def _number(value: float) -> str:
    return literal(int(value) if value == int(value) else value)
