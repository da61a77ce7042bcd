"""The forms that a case could have at other sizes: a spine, and the parts that repeat along it.

The spine is one vertex, or a chain or ring of any length. A part is a kind of walk from the spine, known by
the kinds and directions of its hops and the types of its vertices. These are the walks that colour
refinement cannot tell apart once the spine is singled out, so all the like leaves of a fan are one part. A
part either ends freely or returns to the spine, as the ways through two layers do.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from ..limits import RULE_ANCHORS, RULE_PART_LENGTH, RULE_PARTS, RULE_SPINE_LENGTH, RULE_SPINE_STEPS
from .hops import Hops, Kind, Labels, Via


class WantedVertex(NamedTuple):
    """What a vertex of a rule must be."""

    labels: Labels = ()
    vertex: str | None = None
    """The id of a vertex that is held in place."""


ANYWHERE = WantedVertex()


class Leg(NamedTuple):
    """One hop of a walk, and where it leads."""

    kind: Kind | None
    """None for any."""
    forward: bool
    to: WantedVertex
    timed: bool


class RepeatedPart(NamedTuple):
    legs: tuple[Leg, ...]
    closed: bool
    """Whether its last leg leads back to the spine."""
    least: int = 0
    """How many such walks an instance must have."""


class LegSlot(NamedTuple):
    """A leg in its setting. Conditions and scores are stated slot by slot."""

    leg: Leg
    before: Leg | None
    roles: tuple[int, int]
    """Of the vertices that it leaves and reaches. Role 0 is the spine."""

    @property
    def passes_on(self) -> bool:
        """Whether it runs the same way as the hop before, so that something could flow through both."""
        return self.before is not None and self.before.forward == self.leg.forward

    @property
    def has_gap(self) -> bool:
        return self.before is not None and self.before.timed and self.leg.timed


@dataclass(frozen=True)
class Skeleton:
    form: Literal["vertex", "chain", "ring"]
    start: WantedVertex
    leg: Leg | None = None
    """The hop that repeats along a chain or a ring."""
    end: WantedVertex = ANYWHERE
    lengths: tuple[int, int] = (0, 0)
    parts: tuple[RepeatedPart, ...] = ()

    @cached_property
    def slots(self) -> list[LegSlot]:
        """The spine's hop, if it has one, and then the legs of each part."""
        slots = [LegSlot(self.leg, self.leg, (0, 0))] if self.leg else []
        roles: dict[tuple[WantedVertex, int], int] = {}
        for part in self.parts:
            role, level = 0, 0
            for number, leg in enumerate(part.legs):
                level += 1 if leg.forward else -1
                home = part.closed and number == len(part.legs) - 1
                reached = 0 if home else roles.setdefault((leg.to, level), 1 + len(roles))
                slots.append(LegSlot(leg, part.legs[number - 1] if number else None, (role, reached)))
                role = reached
        return slots

    @cached_property
    def part_slots(self) -> list[range]:
        stops = np.cumsum([bool(self.leg), *(len(part.legs) for part in self.parts)]).tolist()
        return [range(*pair) for pair in pairwise(stops)]

    @property
    def timed(self) -> bool:
        return any(slot.leg.timed for slot in self.slots)

    @property
    def is_route(self) -> bool:
        """Whether it is a chain to or from a fixed vertex."""
        return self.form == "chain" and bool(self.fixed)

    @property
    def fixed(self) -> set[str]:
        places = [self.start, self.end, *(slot.leg.to for slot in self.slots)]
        return {place.vertex for place in places if place.vertex is not None}


class Trail(NamedTuple):
    """A chain or a ring within a case."""

    hops: list[int]
    vertices: list[int]


def skeletons_of(case: Hops, fixed: Collection[str], likely_fixed: Collection[str]) -> list[Skeleton]:
    """The skeletons that the case fits. The ends of a chain in `likely_fixed` are tried both ways."""
    folder = _Folder(case, fixed)
    ring, chain = (longest_trail(case, range(len(case)), closed=closed) for closed in (True, False))
    found: list[Skeleton] = []
    if ring.hops and folder.is_spine(ring):
        bare = folder.spine("ring", ring)
        found += folder.with_parts(bare, ring)
        # With a hop missing or not yet made, a ring is a chain.
        found.append(replace(bare, form="chain", end=bare.start, lengths=(2, bare.lengths[1])))
    if 2 <= len(chain.hops) == len(folder.pairs):
        found.append(bare := folder.spine("chain", chain))
        first, last = (
            WantedVertex(case.labels(end), case.graph.ids[end]) for end in chain.vertices[:: len(chain.hops)]
        )
        found += [replace(bare, start=first)] * (first.vertex in likely_fixed and not fixed)
        found += [replace(bare, end=last)] * (last.vertex in likely_fixed and not fixed)
    elif len(ring.hops) < len(folder.pairs):
        found += folder.around_vertices()
    return found


def longest_trail(graph: Hops, hops: Iterable[int], *, closed: bool) -> Trail:
    """The longest ring or chain among these hops that a short search finds.

    Of equally long ones, it is that most in the order of time, and then that of the first hops.
    """
    onward: dict[int, dict[int, int]] = {}
    ranks = {hop: rank for rank, hop in enumerate(hops)}
    for hop in ranks:
        ends = int(graph.sources[hop]), int(graph.targets[hop])
        for near, far in [ends] if graph.graph.directed else [ends, ends[::-1]]:
            onward.setdefault(near, {}).setdefault(far, hop)
    best, merit = Trail([], []), (0, 0, 0)
    waiting = [(Trail([], [vertex]), 0) for vertex in onward]
    for _ in range(RULE_SPINE_STEPS):
        if not waiting:
            break
        trail, backwards = waiting.pop()
        for other, hop in onward.get(trail.vertices[-1], {}).items():
            longer = Trail([*trail.hops, hop], [*trail.vertices, other])
            count = backwards + bool(trail.hops and graph.times[hop] < graph.times[trail.hops[-1]])
            is_new, closes = other not in trail.vertices, other == trail.vertices[0]
            if is_new:
                waiting.append((longer, count))
            whole = closes and len(trail.hops) >= 2 - graph.graph.directed if closed else is_new
            if (
                whole
                and (own := (len(longer.hops), -count, -sum(map(ranks.__getitem__, longer.hops)))) > merit
            ):
                best, merit = longer, own
    return best


class _Folder:
    """A case as a small graph in plain Python, with parallel hops taken as one."""

    def __init__(self, case: Hops, fixed: Collection[str]) -> None:
        self.case, ids = case, case.graph.ids
        self.places = [
            WantedVertex(case.labels(vertex), ids[vertex] if ids[vertex] in fixed else None)
            for vertex in range(len(ids))
        ]
        ends = zip(case.sources.tolist(), case.targets.tolist(), case.kinds.tolist(), strict=True)
        self.pairs = {key: hop for hop, key in enumerate(ends) if key[0] != key[1]}
        self.legs: dict[int, list[tuple[int, Leg]]] = {}
        for (source, target, kind), hop in self.pairs.items():
            name, timed = case.kind_names[kind], bool(np.isfinite(case.times[hop]))
            for near, far, forward in (source, target, True), (target, source, not case.graph.directed):
                self.legs.setdefault(near, []).append((far, Leg(name, forward, self.places[far], timed)))

    def is_spine(self, ring: Trail) -> bool:
        """Whether it has most of the hops between its vertices, and of the timed ones elsewhere."""
        members = set(ring.vertices)
        rivals = sum(
            {*key[:2]} <= members or np.isfinite(self.case.times[hop]) for key, hop in self.pairs.items()
        )
        return bool(3 * len(ring.hops) >= 2 * rivals)

    def spine(self, form: Literal["chain", "ring"], trail: Trail) -> Skeleton:
        """Its hop keeps a kind and a type only if the case never varies them, and has more to go by."""
        case, walk = self.case, trail.hops
        timed = bool(np.isfinite(case.times[walk]).all())
        kinds = {case.kind_names[kind] for kind in case.kinds[walk].tolist()}
        labels = {case.labels(vertex) for vertex in trail.vertices}
        keep = timed or form == "ring" or isinstance(case.kind_names[case.kinds[walk[0]]], Via)
        leg = Leg(
            kinds.pop() if keep and len(kinds) == 1 else None,
            True,
            WantedVertex(labels.pop() if keep and len(labels) == 1 else ()),
            timed,
        )
        lengths = min(len(walk), 3 if form == "ring" else 2), max(RULE_SPINE_LENGTH, len(walk) * 3 // 2)
        if form == "ring":
            return Skeleton(form, leg.to, leg, lengths=lengths)
        return Skeleton(form, self.places[trail.vertices[0]], leg, self.places[trail.vertices[-1]], lengths)

    def with_parts(self, bare: Skeleton, ring: Trail) -> Iterator[Skeleton]:
        """A ring alone, and with what hangs from it, such as the owners of its accounts."""
        yield bare
        for parts in self._parts(set(ring.vertices)):
            if not any(leg.timed for part in parts for leg in part.legs):
                yield replace(bare, parts=parts)

    def around_vertices(self) -> Iterator[Skeleton]:
        """One anchor of each colour, the fixed and the most connected first."""
        ranked = sorted(
            self.legs, key=lambda vertex: (not self.places[vertex].vertex, -len(self.legs[vertex]))
        )
        anchors: dict[object, int] = {}
        for vertex in ranked:
            if self.places[vertex].vertex or (
                len(self.legs[vertex]) > 1 and not self.places[ranked[0]].vertex
            ):
                anchors.setdefault(
                    (self.places[vertex], frozenset(leg for _, leg in self.legs[vertex])), vertex
                )
        for vertex in list(anchors.values())[:RULE_ANCHORS]:
            for parts in self._parts({vertex}):
                yield Skeleton("vertex", self.places[vertex], parts=parts)

    def _parts(self, spine: set[int]) -> Iterator[tuple[RepeatedPart, ...]]:
        """The parts if walks return to the spine, and if they end freely. Each only if it is a summary."""
        layer: list[tuple[tuple[int, ...], tuple[Leg, ...]]] = [((vertex,), ()) for vertex in spine]
        shortest: dict[tuple[int, ...], tuple[Leg, ...]] = {}
        reached = set(spine)
        for _ in range(RULE_PART_LENGTH):
            layer = [
                ((*path, other), (*legs, leg))
                for path, legs in layer
                for other, leg in self.legs[path[-1]]
                if other not in reached
            ][:RULE_SPINE_STEPS]
            reached |= {path[-1] for path, _ in layer}
            shortest.update(layer)
        inner = {path[:-1] for path in shortest}
        ending = Counter(RepeatedPart(legs, False) for path, legs in shortest.items() if path not in inner)
        # Without direction or time, short cycles only show that a place is dense, as in any community.
        telling = self.case.graph.directed or self.case.graph.times is not None
        returning = Counter(self._returning(spine, shortest) if telling else ())
        for counts in returning, ending:
            if counts and len(counts) <= RULE_PARTS and max(counts.values()) > 1:
                yield _needed(counts)

    def _returning(
        self, spine: set[int], shortest: dict[tuple[int, ...], tuple[Leg, ...]]
    ) -> Iterator[RepeatedPart]:
        """Two shortest walks that first meet at their ends make one that returns."""
        by_end: dict[int, list[tuple[int, ...]]] = {}
        for path in shortest:
            by_end.setdefault(path[-1], []).append(path)
        longest = RULE_PART_LENGTH + (len(spine) > 1)
        for path, legs in shortest.items():
            for other, leg in self.legs[path[-1]]:
                for back in [(other,)] if other in spine else by_end.get(other, []):
                    apart = not set(path[1:]) & set(back[1:]) and back != path[:-1]
                    apart &= (back[0] == path[0]) == (len(spine) == 1)
                    if apart and len(path) + len(back) - 1 <= longest:
                        there = (*legs, leg, *self._reversed(back, shortest.get(back, ())))
                        mirrored = self._reversed((*path, *back[::-1]), there)
                        yield RepeatedPart(min(there, mirrored, key=repr), True)

    def _reversed(self, path: tuple[int, ...], legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        turned = self.case.graph.directed
        return tuple(
            leg._replace(forward=leg.forward != turned, to=self.places[vertex])
            for vertex, leg in zip(path, legs, strict=False)
        )[::-1]


def _needed(counts: Counter[RepeatedPart]) -> tuple[RepeatedPart, ...]:
    """A part is needed if it reaches a type, a layer or a fixed vertex that the parts before it do not."""

    def roles(part: RepeatedPart) -> set[tuple[WantedVertex, int]]:
        levels = np.cumsum([1 if leg.forward else -1 for leg in part.legs]).tolist()
        return {
            (leg.to, level) for leg, level in zip(part.legs, levels, strict=True) if level or leg.to.labels
        }

    parts: list[RepeatedPart] = []
    reached: set[tuple[WantedVertex, int]] = set()
    for part in sorted(counts, key=lambda part: (-len(roles(part)), -counts[part], repr(part))):
        least = (
            0
            if parts and roles(part) <= reached
            else 1 + (not parts and not part.closed and counts[part] > 1)
        )
        parts.append(part._replace(least=least))
        reached |= roles(part)
    return tuple(parts)
