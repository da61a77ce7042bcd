"""The instances of a rule: its rings or chains, or all that hangs from one anchor in one stretch of time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse, ranges
from ..limits import RULE_ENTRIES, RULE_ENTRIES_PER_HOP, RULE_WALKS
from .conditions import Condition
from .hops import Hops
from .instances import FREE, Bounds, Instances
from .skeletons import Leg, LegSlot, RepeatedPart, Skeleton, WantedVertex
from .walks import WalkPlan, Walks, WalkSearch, allowed_entries

_TRIAL_STARTS = 1_000
_WIDEST = 1e12


@dataclass(frozen=True)
class CaseRule:
    """A form, and the conditions that its instances must meet."""

    skeleton: Skeleton
    conditions: tuple[Condition, ...] = ()

    @property
    def span(self) -> float:
        return min((each.span for each in self.conditions), default=inf)

    @property
    def usual_count(self) -> float:
        return min((each.usual_count for each in self.conditions), default=inf)

    def gaps(self, slot: LegSlot) -> Bounds:
        return _common([each.gaps(slot) for each in self.conditions])

    def shares(self, slot: LegSlot) -> Bounds:
        return _common([each.shares(slot) for each in self.conditions])


def _common(bounds: list[Bounds]) -> Bounds:
    lows, highs = zip(FREE, *bounds, strict=True)
    return max(lows), min(highs)


class _Piece(NamedTuple):
    """Some walks, with the instance that each belongs to."""

    owners: IntArray
    hops: IntArray
    vertices: IntArray
    slots: Sequence[int]


class Lister:
    """Lists one rule's instances among the `free` vertices that hold all the vertices with the ids `through`.

    `effort` is a share of the limits on work. `time_step` is that of the graph that the query searches.
    """

    def __init__(
        self,
        hops: Hops,
        rule: CaseRule,
        free: BoolArray | None = None,
        effort: float = 1,
        time_step: float | None = None,
        through: Collection[str] = (),
    ) -> None:
        self.through = [hops.position(vertex) for vertex in through]
        self.time_step = time_step or hops.time_step
        self.hops, self.rule, self.skeleton, self.free = hops, rule, rule.skeleton, free
        # A leading rule has enough to look at every hop, and what the others get shrinks to make up for that.
        growth = max(RULE_ENTRIES_PER_HOP * len(hops) / RULE_ENTRIES, 1)
        self.most_work = int(RULE_ENTRIES * (growth if effort == 1 else effort / growth))
        self.most_walks = int(RULE_WALKS * effort)
        self.complete = True
        """Whether no instance was left out for the sake of those limits."""

    def instances(self) -> Instances:
        anchors, pieces = self._along_spine() if self.skeleton.leg else self._around_anchors()
        enough = np.ones(len(anchors), dtype=bool)
        for part, piece in zip(self.skeleton.parts, pieces[bool(self.skeleton.leg) :], strict=True):
            enough &= np.bincount(piece.owners, minlength=len(anchors)) >= part.least
        for vertex in self.through:
            holders = np.concatenate(
                [piece.owners[(piece.vertices == vertex).any(axis=1)] for piece in pieces]
            )
            enough &= np.bincount(holders, minlength=len(anchors)) > 0
        number, columns = np.cumsum(enough) - 1, []
        for piece in pieces:
            walk, step = np.nonzero((piece.hops >= 0) & enough[piece.owners, None])
            before = np.where(step, piece.hops[walk, step - 1], -1)
            ends = piece.vertices[walk, step], piece.vertices[walk, step + 1]
            slots = np.array(piece.slots)[step]
            columns.append([number[piece.owners[walk]], slots, piece.hops[walk, step], before, *ends])
        table = np.hstack(columns)
        table = table[:, np.argsort(table[0], kind="stable")]
        found = Instances(self.hops, self.skeleton, self.time_step, anchors[enough], *table)
        return (
            _with_two_marks(found) if len(found) and self.rule.span < inf and not self.skeleton.leg else found
        )

    def _along_spine(self) -> tuple[IntArray, list[_Piece]]:
        skeleton, slot = self.skeleton, self.skeleton.slots[0]
        shortest, longest = skeleton.lengths
        backward = skeleton.end.vertex is not None and skeleton.start.vertex is None
        start, end = (skeleton.end, skeleton.start) if backward else (skeleton.start, skeleton.end)
        leg = slot.leg._replace(forward=not backward)
        course = self._course([LegSlot(leg, leg, slot.roles)] * longest, skeleton.form == "ring")
        course = course._replace(shortest=shortest, ends=self._places(end), every_hop=False)
        if start.vertex is not None and end.vertex is None and self.rule.gaps(slot) == FREE:
            course = course._replace(allowed=self._on_shortest_routes(course.allowed[0], start.vertex))
        starts = self._places(start)
        if self.through and not skeleton.fixed:
            starts = starts & self._leading_to(self.through[0], course.allowed[0], longest)
        # Where most vertices will do as a start, it is quicker to go through the ends of the first hops.
        arriving = 2 * np.count_nonzero(starts) > len(starts)
        walks = self._walks(course, *self._entries(course, starts, arriving), arriving)
        hops, vertices = walks.hops, walks.vertices
        if backward:
            hops, vertices = _turned(hops), _turned(vertices)
        pieces = [_Piece(np.arange(len(hops)), hops, vertices, [0] * longest)]
        owner, place = np.nonzero(hops >= 0)
        members = vertices[owner, place]
        for part, slots in zip(skeleton.parts, skeleton.part_slots, strict=True):
            course = self._course([skeleton.slots[each] for each in slots], False)
            on_spine = np.bincount(members, minlength=self.hops.graph.n_vertices) > 0
            found = self._walks(course, *self._entries(course, on_spine))
            which, walk = _joined(found.vertices[:, 0], members, members)
            if part.closed:
                back = (vertices[owner[which]] == found.vertices[walk, -1:]).any(axis=1)
                which, walk = which[back], walk[back]
            pieces.append(_Piece(owner[which], found.hops[walk], found.vertices[walk], slots))
        return vertices[:, 0], pieces

    def _on_shortest_routes(self, allowed: BoolArray, vertex: str) -> BoolArray:
        """With no times to go by, one route from each vertex will do: the arcs of a breadth-first tree."""
        if self.hops.position(vertex) < 0:
            # The skeleton came from another case.
            return np.zeros_like(allowed)[None]
        near, far, matrix = self._arcs(allowed)
        parents = breadth_first_order(matrix, self.hops.position(vertex))[1]
        in_tree: BoolArray = allowed & (parents[far] == near)
        return in_tree[None]

    def _leading_to(self, vertex: int, allowed: BoolArray, longest: int) -> BoolArray:
        distances = dijkstra(self._arcs(allowed)[2].T, indices=vertex, unweighted=True, limit=longest)
        return np.asarray(distances <= longest)

    def _arcs(self, allowed: BoolArray) -> tuple[IntArray, IntArray, Sparse]:
        """The two ends of every arc, and the matrix of those that are allowed."""
        ends, size = np.column_stack([self.hops.sources, self.hops.targets]), self.hops.graph.n_vertices
        near, far = ends.ravel(), ends[:, ::-1].ravel()
        entries = np.ones(allowed.sum(), dtype=bool), (near[allowed], far[allowed])
        return near, far, sparse.csr_array(entries, shape=(size, size))

    def _around_anchors(self) -> tuple[IntArray, list[_Piece]]:
        skeleton, size = self.skeleton, self.hops.graph.n_vertices
        courses = [
            self._course([skeleton.slots[each] for each in slots], part.closed)
            for part, slots in zip(skeleton.parts, skeleton.part_slots, strict=True)
        ]
        chosen, found = self._likeliest_anchors(courses[0]), []
        for part, course in zip(skeleton.parts, courses, strict=True):
            owners, entries = self._entries(course, chosen)
            found.append(walks := self._walks(course, owners, entries))
            # An instance is all that hangs from its anchor, so an anchor with walks missing has none.
            chosen = chosen & (np.bincount(owners[walks.unfinished], minlength=size) == 0)
            chosen &= np.bincount(walks.vertices[:, 0], minlength=size) >= part.least
        found = [_starting_at(walks, chosen) for walks in found]
        times = [self._anchor_times(part, walks) for part, walks in zip(skeleton.parts, found, strict=True)]
        if self.rule.span == inf or not any(each.size for each in times):
            anchors: IntArray = np.flatnonzero(chosen)
            joins = [_joined(walks.vertices[:, 0], anchors, anchors) for walks in found]
        else:
            anchors, joins = self._in_stretches(found, times)
        return anchors, [
            _Piece(owner, walks.hops[walk], walks.vertices[walk], slots)
            for (owner, walk), walks, slots in zip(joins, found, skeleton.part_slots, strict=True)
        ]

    def _anchor_times(self, part: RepeatedPart, walks: Walks) -> FloatArray:
        """(1 or 2, walks): the times of each walk's hops at its anchor. It has no rows if those have none."""
        steps = [step for step in (0, -1)[: 1 + part.closed] if part.legs[step].timed]
        times: FloatArray = self.hops.times[walks.hops[:, steps]].T
        return times

    def _in_stretches(
        self, found: list[Walks], times: list[FloatArray]
    ) -> tuple[IntArray, list[tuple[IntArray, IntArray]]]:
        """An instance for each two times at one anchor within the span, the least likely first."""
        clock = np.unique(np.concatenate([each.ravel() for each in times]))
        # A moment is an anchor and a time, as one integer that sorts by both.
        moments = [
            walks.vertices[:, 0].astype(np.int64) * len(clock) + np.searchsorted(clock, each)
            for walks, each in zip(found, times, strict=True)
        ]
        events = np.unique(np.concatenate([each.ravel() for each in moments]))
        anchors, ticks = np.divmod(events, len(clock))
        limits = anchors * len(clock) + np.searchsorted(clock, clock[ticks] + self.rule.span, "right")
        stops = np.searchsorted(events, limits)
        starts = np.arange(len(events))
        if (stops - starts).sum() > 10 * self.most_walks:
            starts, self.complete = stops - 1, False
        firsts, lasts = np.repeat(events, stops - starts), events[ranges(starts, stops)]
        begins = [np.sort(each.min(axis=0)) for each in moments if len(each)]
        counts = np.sum(
            [np.searchsorted(each, lasts, "right") - np.searchsorted(each, firsts) for each in begins], axis=0
        )
        lengths = clock[lasts % len(clock)] - clock[firsts % len(clock)]
        held = np.searchsorted(events, lasts) - np.searchsorted(events, firsts) + 1
        rates = np.diff(self.hops.lists.starts)[firsts // len(clock)] / self.hops.period
        usual, expected = self.rule.usual_count, rates * (lengths + self.rule.span / 10)
        merits = (
            np.minimum(held, usual) * np.log(held / expected) - 2 * np.log(np.maximum(held / usual, 1)) ** 2
        )
        order = np.argsort(-merits, kind="stable")
        kept = np.sort(order[np.cumsum(counts[order]) <= 3 * self.most_walks])
        self.complete &= len(kept) == len(order)
        firsts, lasts, anchors, joins = firsts[kept], lasts[kept], firsts[kept] // len(clock), []
        for walks, each in zip(found, moments, strict=True):
            if len(each):
                owner, walk = _joined(each.min(axis=0), firsts, lasts)
                inside = each.max(axis=0)[walk] <= lasts[owner]
                joins.append((owner[inside], walk[inside]))
            else:
                joins.append(_joined(walks.vertices[:, 0], anchors, anchors))
        return anchors, joins

    def _likeliest_anchors(self, course: WalkPlan) -> BoolArray:
        """All, if the limit allows. Otherwise those whose first hops come in the least likely bursts."""
        places, leg = self._places(self.skeleton.start), self.skeleton.parts[0].legs[0]
        if np.count_nonzero(course.allowed[0]) <= self.most_walks // 2:
            return places
        # The first rule that asks is the likeliest, and the others make do with its order.
        best, degrees = self.hops.remembered((self.skeleton.start, leg), lambda: self._bursts(course, places))
        if degrees.sum() <= self.most_walks // 2:
            return places
        self.complete = False
        best = best[(degrees[best] >= self.skeleton.parts[0].least) & (degrees[best] <= RULE_WALKS // 50)]
        return np.bincount(best[np.cumsum(degrees[best]) <= self.most_walks // 2], minlength=len(places)) > 0

    def _bursts(self, course: WalkPlan, places: BoolArray) -> tuple[IntArray, IntArray]:
        """The vertices by how unlikely a burst their first hops make, or by number; and those numbers."""
        hops = self.hops
        owners, entries = allowed_entries(hops.lists, places, course.allowed[0], len(hops.lists.arcs))
        degrees = np.bincount(owners, minlength=len(places))
        merits = np.log1p(degrees)
        if self.rule.span < inf and self.skeleton.parts[0].legs[0].timed:
            times, merits = hops.lists.times[entries], np.zeros(len(places))
            for count in 2, 4, 8:
                # Minus the log of the Poisson chance of so many further hops so soon, roughly.
                lengths = times[count:] - times[:-count]
                bursts = np.flatnonzero((lengths <= self.rule.span) & (owners[count:] == owners[:-count]))
                rates = degrees[owners[bursts]] / hops.period
                means = np.minimum(rates * (lengths[bursts] + hops.time_step) / count, 1)
                np.maximum.at(merits, owners[bursts], count * (means - 1 - np.log(means)))
        best = np.argpartition(-merits, min(RULE_WALKS, len(merits) - 1))[:RULE_WALKS]
        return best[np.argsort(-merits[best], kind="stable")], degrees

    def _places(self, place: WantedVertex) -> BoolArray:
        places = self.hops.at(place.labels, place.vertex)
        return places if self.free is None else places & self.free

    def _course(self, slots: Sequence[LegSlot], closed: bool) -> WalkPlan:
        legs = list(dict.fromkeys(slot.leg for slot in slots))
        return WalkPlan(
            np.array([legs.index(slot.leg) for slot in slots]),
            np.array([self._allowed(leg) for leg in legs]),
            np.array([self.rule.gaps(slot) for slot in slots], dtype=np.float64),
            np.array([self.rule.shares(slot) for slot in slots], dtype=np.float64),
            len(slots),
            closed,
            self._places(WantedVertex()),
            True,
        )

    def _allowed(self, leg: Leg) -> BoolArray:
        hops, places = self.hops, self._places(leg.to)
        allowed = hops.remembered((leg.kind, leg.timed), lambda: hops.usable(leg.kind, leg.timed)).copy()
        for condition in self.rule.conditions:
            if (mask := condition.allowed(hops, leg.kind)) is not None:
                allowed &= mask
        arcs = np.zeros((len(hops), 2), dtype=bool)
        for back, ahead in enumerate([hops.targets, hops.sources]):
            if back != leg.forward or not hops.graph.directed:
                arcs[:, back] = allowed if places.all() else allowed & places[ahead]
        return arcs.ravel()

    def _entries(
        self, course: WalkPlan, places: BoolArray, arriving: bool = False
    ) -> tuple[IntArray, IntArray]:
        """The first hops of walks from these vertices: the vertex of each, and its entry in the lists."""
        most = min(self.most_work // 2, len(self.hops.lists.arcs))
        hops, allowed = self.hops, course.allowed[0]
        if arriving:
            allowed = np.ascontiguousarray(allowed.reshape(-1, 2)[:, ::-1]).ravel()
            if not places.all():
                allowed &= places[np.column_stack([hops.targets, hops.sources]).ravel()]
            places = np.ones_like(places)
        owners, entries = allowed_entries(hops.lists, places, allowed, most + 1)
        self.complete &= len(entries) <= most
        return owners, entries

    def _walks(self, course: WalkPlan, owners: IntArray, entries: IntArray, arriving: bool = False) -> Walks:
        """With the widest allowance that a trial on some of the starts shows the limits to bear."""
        hops = self.hops
        amounts = np.require(hops.amounts, np.float64, ["C", "W"])

        def attempt(step: int, allowance: float) -> Walks:
            starts = np.ascontiguousarray(owners[::step]), np.ascontiguousarray(entries[::step])
            limits = self.most_work // step, self.most_walks // step + 1
            return WalkSearch(hops.lists, amounts, course, arriving, allowance, *limits).walks(*starts)

        step, allowance = 1 + len(entries) // _TRIAL_STARTS, 4.0
        while allowance < _WIDEST:
            trial = attempt(step, 4 * allowance)
            if trial.work > 0.9 * self.most_work / step or len(trial.hops) > 0.9 * self.most_walks / step:
                break
            allowance *= 4 if trial.unfinished.any() else inf
        walks = attempt(1, min(allowance, _WIDEST))
        self.complete &= not walks.unfinished.any()
        return walks


def _with_two_marks(found: Instances) -> Instances:
    """Those whose stretch of time is marked by hops to two different vertices, as the printed rule has it."""
    anchors = found.anchors[found.owner]
    times = np.where((found.near == anchors) | (found.far == anchors), found.hops.times[found.hop], np.nan)
    first, last = found.extremes(times)
    is_mark = (times == first[found.owner]) | (times == last[found.owner])
    lowest, highest = found.extremes(np.where(is_mark, found.near + found.far - anchors, np.nan))
    return found.take(np.flatnonzero(lowest != highest))


def _starting_at(walks: Walks, vertices: BoolArray) -> Walks:
    kept = vertices[walks.vertices[:, 0]]
    return walks._replace(hops=walks.hops[kept], vertices=walks.vertices[kept])


def _joined(keys: IntArray, lows: IntArray, highs: IntArray) -> tuple[IntArray, IntArray]:
    """Each range with each of the keys that lie in it, both by position."""
    order = np.argsort(keys, kind="stable")
    starts, stops = np.searchsorted(keys[order], lows), np.searchsorted(keys[order], highs, "right")
    return np.repeat(np.arange(len(lows)), stops - starts), order[ranges(starts, stops)]


def _turned(rows: IntArray) -> IntArray:
    """Each row in the opposite order, with its padding still at the end."""
    places = (rows >= 0).sum(axis=1, keepdims=True) - 1 - np.arange(rows.shape[1])
    return np.where(places >= 0, np.take_along_axis(rows, places.clip(0), axis=1), -1)
