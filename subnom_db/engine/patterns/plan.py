"""Turn a pattern of fixed size into the tables that the exact search runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.adjacency import EITHER, OUT, Adjacency, adjacency_of
from .backtracking import (
    BOUND,
    COMPARISON,
    DEEPEST_BLAMED,
    DEMAND,
    DIFFERENT,
    EQUAL,
    LEVEL,
    LINK,
    NONE,
    SearchPlan,
)
from .ordering import search_order, symmetry_rules

_CHAINED = 64
"""The most values among which bounds are derived, at a cost that grows with the cube of their number."""

Window = tuple[int, bool, int]
"""A column's start, whether it is of edges, and the way of the entries to sort: NONE sorts the vertices."""


class ValueComparison(NamedTuple):
    """A row of `backtracking.COMPARISON`."""

    operator: int
    left: int
    left_column: int
    right: int
    right_column: int
    left_shift: float = 0.0
    right_shift: float = 0.0


@dataclass
class Template:
    """A pattern of fixed size in the terms of one indexed graph.

    Its slots are its vertices, then its edges, and then any edges that seeds bring for comparisons alone.
    """

    host: Adjacency
    """The graph, or as many of its edges as the pattern could use."""
    types: list[int]
    """For each vertex, its row of `accepts_type` and of `spans`."""
    sources: list[int]
    targets: list[int]
    kinds: list[int]
    """For each edge, its row of `accepts_kind` as seen from its source. See `adjacency.kind_of`."""
    mask_starts: list[int]
    """For each slot, where its mask starts in `masks`, or NONE."""
    choices: FloatArray
    """For each vertex, about how many of the graph's could stand for it."""
    accepts_type: BoolArray
    spans: IntArray
    accepts_kind: BoolArray
    masks: BoolArray
    positions: IntArray
    values: FloatArray = field(default_factory=lambda: np.zeros(0))
    comparisons: list[ValueComparison] = field(default_factory=list)
    windows: Callable[[tuple[Window, ...]], tuple[list[int], IntArray, FloatArray]] | None = None
    """Gives the start of each window, and the entries and keys of them all."""
    examined: frozenset[int] = frozenset()
    """The slots that are looked at after the search, so that every choice for them must be listed."""
    clauses: Sequence[int] | None = None
    """For each edge, its MATCH clause, if there are several. Only within one must edges differ."""


class Planner:
    """Lays out the levels of one search.

    Parameters
    ----------
    seeded
        The slots that each row of seeds fills.
    every
        List every choice of vertices and edges, and not only one or more for each set of vertices.
    distinct
        No vertex may fill two slots.
    induced
        The vertices may have no edges among them but those of the template and their parallels.
    """

    def __init__(
        self,
        template: Template,
        seeded: Sequence[int] = (),
        *,
        every: bool = False,
        distinct: bool = True,
        induced: bool = False,
    ) -> None:
        self.template, self.every, self.distinct = template, every, distinct
        self.size = size = len(template.types)
        self.seeded = list(seeded)
        self.compared = {slot for each in template.comparisons for slot in (each.left, each.right)}
        self.singled_out = self.compared | template.examined | set(seeded)
        self.level_of = dict.fromkeys((slot for slot in seeded if slot >= size), 0)
        self.needed_until = [0] * len(template.mask_starts)
        self.levels: list[tuple[int, ...]] = []
        self.links: list[tuple[int, ...]] = []
        self.comparisons: list[ValueComparison] = []
        self.bounds: list[tuple[int, int, float, float]] = []
        self.demands: list[tuple[int, ...]] = []
        self.rivals: list[int] = []
        self.chosen: list[int] = []
        """The edge slots that are choices."""
        self.windows: dict[Window, int] = {}
        self.spans = template.spans.tolist()
        self.reach = _reach(template.comparisons)
        self.bundles: list[dict[int, list[int]]] = [{} for _ in range(size)]
        """For each vertex and each of its neighbours, the edge slots between them."""
        for slot, (source, target) in enumerate(zip(template.sources, template.targets, strict=True), size):
            self.bundles[target][source] = self.bundles[source].setdefault(target, [])
            self.bundles[source][target].append(slot)
        order, self.above, self.followers = self._order()
        for vertex in order:
            self._place(vertex)
        self.plan = self._tables(induced)

    @cached_property
    def lists_sets_once(self) -> bool:
        """Whether the plan is sure to meet no set of vertices twice.

        It is, if no edge is a choice, and any two vertices that could swap are kept in order.
        """
        if self.chosen:
            return False
        accepted = self.template.accepts_type[self.template.types].astype(np.float32)
        for first, second in zip(*np.nonzero(np.triu(accepted @ accepted.T, 1)), strict=True):
            lower, higher = sorted((int(first), int(second)), key=self.level_of.__getitem__)
            while higher not in (lower, NONE):
                higher = self.above[higher]
            if higher == NONE:
                return False
        return True

    def _order(self) -> tuple[list[int], list[int], list[int]]:
        template, size = self.template, self.size
        # A symmetry must keep the masks too, and must not move what a condition singles out.
        classes: dict[Any, int] = {}
        labels, kinds = [], []
        for slot, (row, mask) in enumerate(zip(template.types + template.kinds, template.mask_starts)):  # noqa: B905
            clause = template.clauses[slot - size] if template.clauses and slot >= size else 0
            what = (slot < size, row, mask, clause, slot if slot in self.singled_out else NONE)
            number = classes.setdefault(what, len(classes))
            if slot < size:
                labels.append(number)
            else:
                kinds.append(3 * number + row % 3)
        arrays = (
            np.array(each, dtype=np.int32) for each in (template.sources, template.targets, kinds, labels)
        )
        example = adjacency_of(*arrays)
        first = np.array([slot for slot in dict.fromkeys(self.seeded) if slot < size], dtype=np.int64)
        order = search_order(example, template.choices, first)
        if self.every or len(set(labels)) == size:
            return order.tolist(), [NONE] * size, [0] * size
        above, followers = symmetry_rules(example, np.array(labels, dtype=np.int64), order)
        return order.tolist(), above.tolist(), followers.tolist()

    def _place(self, vertex: int) -> None:
        """Add the level of a vertex, and one for each of its edges to earlier vertices that is a choice."""
        settled: list[tuple[int, int]] = []
        choices: list[list[tuple[int, int]]] = []
        for anchor, edges in self.bundles[vertex].items():
            if anchor == vertex or anchor in self.level_of:
                links = [(edge, anchor) for edge in edges]
                if self._is_choice(edges, anchor):
                    choices.append(sorted(links, key=lambda link: link[0] not in self.singled_out))
                else:
                    settled += links
        # The search starts from a chosen edge if that has a window, or if nothing else leads here.
        leading = [bundle[0] for bundle in choices if bundle[0][1] != vertex and vertex not in self.seeded]
        walked = max(leading, key=lambda link: len(self._window(link[0])[1]), default=None)
        if walked and any(anchor != vertex for _, anchor in settled) and not self._window(walked[0])[1]:
            walked = None
        # A vertex that lacks an edge to choose from is refused at once, without a level to find that out.
        needed = [link for link in leading if link != walked]
        links = [walked, *settled] if walked else settled
        self._add_level(vertex, vertex, links, walks=bool(walked), needed=needed)
        for bundle in choices:
            # One way to fill the edges that nothing else depends on is as good as another.
            free = [link for link in bundle if link != walked and link[0] not in self.singled_out]
            for link in (link for link in bundle if link != walked):
                is_last = not self.every and free[-1:] == [link]
                cut = len(self.levels) + 1 - len(free) if is_last else NONE
                self._add_level(NONE, vertex, [link], walks=True, cut=cut)

    def _is_choice(self, edges: list[int], anchor: int) -> bool:
        """Whether the first edge that fits may be the wrong one: it is looked at, or another needs it."""
        if self.every or not self.singled_out.isdisjoint(edges):
            return True
        if len(edges) == 1:
            return False
        classes = {(self._kinds(edge, anchor), self.template.mask_starts[edge]) for edge in edges}
        accepts = self.template.accepts_kind
        return any((accepts[one] & accepts[other]).any() for (one, _), (other, _) in combinations(classes, 2))

    def _kinds(self, edge: int, anchor: int) -> int:
        kind = self.template.kinds[edge - self.size]
        return kind + (kind % 3 == OUT and self.template.sources[edge - self.size] != anchor)

    def _clause(self, edge: int) -> int:
        return self.template.clauses[edge - self.size] if self.template.clauses else 0

    def _add_level(
        self,
        vertex: int,
        far: int,
        links: list[tuple[int, int]],
        *,
        walks: bool,
        cut: int = NONE,
        needed: Sequence[tuple[int, int]] = (),
    ) -> None:
        template, depth = self.template, len(self.levels)
        new = [slot for slot in (vertex, links[0][0] if walks else NONE) if slot != NONE]
        starts = len(self.links), len(self.comparisons), len(self.bounds), len(self.demands)
        leads = [
            link for link in ([*links, *needed][:1] if walks else [*links, *needed]) if link[1] != vertex
        ]
        ways = {self._kinds(*link) % 3 for link in leads}
        window = self._add_window(new, NONE if not ways else ways.pop() if len(ways) == 1 else EITHER)
        causes = {slot for slot, *_ in self.bounds[starts[2] :]}
        used = {far}
        self.level_of[far] = self.level_of.get(far, depth)
        for edge, anchor in links:
            used |= {anchor, *self._add_link(edge, anchor, far, is_choice=walks and edge == links[0][0])}
            self.level_of[edge] = depth
        for edge, anchor in needed:
            self.links.append(
                (edge, anchor, far, self._kinds(edge, anchor), template.mask_starts[edge], NONE, 0, 0)
            )
            used.add(anchor)
        for each in template.comparisons:
            if max(self.level_of.get(slot, depth + 1) for slot in (each.left, each.right)) == depth:
                self.comparisons.append(each)
                used |= {each.left, each.right}
        types = mask = above = NONE
        degree = low = high = followers = 0
        if vertex != NONE:
            types, mask, above = template.types[vertex], template.mask_starts[vertex], self.above[vertex]
            low, high = self.spans[types][:2]
            followers = self.followers[vertex] if window == NONE and not walks and depth else 0
            used |= {above} - {NONE}
            if self.distinct:
                degree = len(self.bundles[vertex])
                self._add_demands(vertex)
        for slot in used:
            self.needed_until[slot] = depth
        blamed = {
            min(self.level_of[slot], DEEPEST_BLAMED) for slot in used | causes if self.level_of[slot] < depth
        }
        ends = len(self.links), len(self.comparisons), len(self.bounds), len(self.demands)
        self.levels.append(
            (
                *(vertex, types, mask, degree, low, high, vertex in self.seeded, above, followers),
                *(walks, window, cut, sum(1 << level for level in blamed), False),
                *(place for span in zip(starts, ends, strict=True) for place in span),
            )
        )

    def _add_link(self, edge: int, anchor: int, far: int, *, is_choice: bool) -> list[int]:
        """Returns the earlier edge slots that it must differ from."""
        template, kinds = self.template, self._kinds(edge, anchor)
        mask = template.mask_starts[edge]
        near = (
            self.bundles[far][anchor] if self.distinct else range(self.size, self.size + len(template.kinds))
        )
        earlier = [
            each for each in near if each in self.level_of and self._clause(each) == self._clause(edge)
        ]
        # Like edges are filled in order, which also keeps them apart.
        twins = [
            each
            for each in (() if self.every or edge in self.singled_out else earlier)
            if (self._kinds(each, anchor), template.mask_starts[each]) == (kinds, mask)
            and each not in self.singled_out
        ]
        start = len(self.rivals)
        if is_choice:
            self.rivals += earlier
            self.chosen.append(edge)
        self.links.append(
            (edge, anchor, far, kinds, mask, twins[-1] if twins else NONE, start, len(self.rivals))
        )
        return earlier if is_choice else []

    def _add_demands(self, vertex: int) -> None:
        template = self.template
        wanted = Counter(
            (self._kinds(edges[0], vertex), template.mask_starts[edges[0]], template.types[other])
            for other, edges in self.bundles[vertex].items()
            if other not in self.level_of
        )
        self.demands += [(*what, *self.spans[what[2]][:2], count) for what, count in wanted.items()]

    def _window(self, slot: int) -> tuple[int, list[tuple[int, int, float, float]]]:
        """The column of a slot that placed slots bound best, with those bounds."""
        best: tuple[int, list[tuple[int, int, float, float]]] = (NONE, [])
        most = 0
        for (own, column), others in self.reach.items():
            if own == slot:
                bounds = [(*other, *span) for other, span in others.items() if other[0] in self.level_of]
                sides = sum(any(bound[side] < np.inf for bound in bounds) for side in (2, 3))
                if sides > most:
                    best, most = (column, bounds), sides
        return best

    def _add_window(self, new: list[int], way: int) -> int:
        """Returns the window's number, which `_tables` turns into its start."""
        if not self.reach or new[0] >= self.size or new[0] in self.seeded:
            return NONE
        slot = max(new, key=lambda each: len(self._window(each)[1]))
        column, bounds = self._window(slot)
        self.bounds += bounds
        return (
            self.windows.setdefault((column, slot >= self.size, way), len(self.windows)) if bounds else NONE
        )

    def _tables(self, induced: bool) -> SearchPlan:
        template = self.template
        levels = np.array(self.levels, dtype=LEVEL)
        for slot in template.examined:
            self.needed_until[slot] = len(levels)
        if not self.every:
            levels["remembers"] = self._remembers()
        entries: IntArray = np.zeros(0, dtype=np.int32)
        keys: FloatArray = np.zeros(0)
        if self.windows and template.windows:
            starts, entries, keys = template.windows(tuple(self.windows))
            levels["window"] = np.array([*starts, NONE])[levels["window"]]
        accepts_kind, between = (
            self._induced() if induced else (template.accepts_kind, np.zeros((0, 0), np.int32))
        )
        return SearchPlan(
            levels,
            np.array(self.links, dtype=LINK),
            np.array(self.comparisons, dtype=COMPARISON),
            np.array(self.bounds, dtype=BOUND),
            np.array(self.demands, dtype=DEMAND),
            np.array(self.rivals, dtype=np.int64),
            np.array(self.needed_until, dtype=np.int64),
            np.array(self.seeded, dtype=np.int64),
            template.accepts_type,
            accepts_kind,
            template.masks,
            template.values,
            entries,
            keys,
            between,
            template.positions,
            self.size,
            self.distinct,
        )

    def _remembers(self) -> list[bool]:
        """Where two paths of the search can meet: two vertices or a chosen edge are no longer needed."""
        vertices = sorted(max(self.needed_until[slot], self.level_of[slot]) for slot in range(self.size))
        edges = [max(self.needed_until[slot], self.level_of[slot]) for slot in self.chosen]
        first = min([*vertices[1:2], *edges], default=len(self.levels))
        # Near the end, searching again is cheaper than looking up.
        return [first <= depth < len(self.levels) - 3 for depth in range(len(self.levels))]

    def _induced(self) -> tuple[BoolArray, IntArray]:
        accepts = self.template.accepts_kind
        rows = [np.zeros(accepts.shape[1], dtype=bool)]
        between = np.full((self.size, self.size), len(accepts), dtype=np.int32)
        for vertex, bundles in enumerate(self.bundles):
            for other, edges in bundles.items():
                between[vertex, other] = len(accepts) + len(rows)
                rows.append(accepts[[self._kinds(edge, vertex) for edge in edges]].any(axis=0))
        return np.vstack([accepts, *rows]), between


def _reach(
    comparisons: list[ValueComparison],
) -> dict[tuple[int, int], dict[tuple[int, int], tuple[float, float]]]:
    """For each two values, as (slot, column): how far below and above the second the first can be.

    Comparisons are difference constraints, so shortest paths among them (Floyd and Warshall) carry a limit on
    a path's whole span to each of its hops.
    """
    above: dict[tuple[int, int], dict[tuple[int, int], float]] = defaultdict(dict)
    for each in comparisons:
        if each.operator != DIFFERENT and each.left_column != NONE:
            left, right = (each.left, each.left_column), (each.right, each.right_column)
            room = each.right_shift - each.left_shift
            above[left][right] = min(room, above[left].get(right, np.inf))
            above[right][left] = min(
                -room if each.operator == EQUAL else np.inf, above[right].get(left, np.inf)
            )
    if not above:
        return {}
    values = list(above)
    rooms = np.array([[above[first].get(second, np.inf) for second in values] for first in values])
    for middle in range(len(values) if len(values) <= _CHAINED else 0):
        rooms = np.minimum(rooms, rooms[:, middle, None] + rooms[middle])
    return {
        first: {
            second: (below, over)
            for second, below, over in zip(values, rooms[:, row].tolist(), rooms[row].tolist(), strict=True)
            if second[0] != first[0] and min(below, over) < np.inf
        }
        for row, first in enumerate(values)
    }
