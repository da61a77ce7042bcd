"""A pattern as a small graph: the form that a query's examples have, and that near misses need."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ...model.arrays import BoolArray, IntArray, object_array
from ...model.graph import Graph
from ...model.types import Types
from ..limits import EXACT_BATCH_STEPS
from .backtracking import NONE
from .batches import Budget, OutOfStepsError
from .folding import Closure, RigidPattern, Slot, slots_in
from .lengths import quantifiers
from .matcher import check_names
from .parser import parse_pattern
from .search import PatternSearch, Variant
from .syntax import Expression, HasLabels, LabelOperation, Pattern, label_names
from .templates import TemplateMaker
from .unrolling import unroll


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PatternGraph(Graph):
    """A graph that says only what must be there. The labels of an edge's type are alternatives."""

    pattern: Pattern
    rigid: RigidPattern
    """As it is drawn here: each quantified part repeats as seldom as it can, but at least once."""
    either_way: tuple[bool, ...]
    """For each edge, whether it was written without an arrow."""
    _conditions: dict[Graph, "NearMissConditions"] = field(default_factory=dict)

    @property
    def has_near_misses(self) -> bool:
        """Only a pattern of one size has, since a longer or shorter one is no miss."""
        pattern = self.pattern
        is_fixed = all(each.least == each.most for each in quantifiers(pattern)) and not self.rigid.collected
        return is_fixed and pattern.limit is None and not any(path.selector for path in pattern.paths)

    def conditions_in(self, host: Graph) -> "NearMissConditions":
        if host not in self._conditions:
            self._conditions[host] = NearMissConditions(self, host)
        return self._conditions[host]


def pattern_graph(text: str) -> PatternGraph:
    """A pattern's vertices and edges. Their ids are their names, and `#1`, `#2`... for those that have none.

    >>> graph = pattern_graph("(a:Person)-[:KNOWS]->(:Person)-->(a) WHERE a.age > 30")
    >>> graph.ids.tolist(), graph.sources.tolist(), graph.targets.tolist()
    (['a', '#1'], [0, 1], [1, 0])
    """
    pattern = parse_pattern(text)
    counts = [each.least or int(each.most != 0) for each in quantifiers(pattern)]
    rigid = unroll(Closure(pattern), counts)
    hops = list(rigid.hops.values())
    labels: dict[Slot, list[str]] = {}
    for condition in filter(_is_drawn, rigid.conditions):
        assert isinstance(condition, HasLabels) and isinstance(condition.subject, Slot)
        known = labels.setdefault(condition.subject, [])
        known += [] if known and condition.subject.is_edge else label_names(condition.labels)
    vertex_labels = [labels.get(Slot(number), []) for number in range(len(rigid.vertex_names))]
    edge_labels = [labels.get(Slot(number, True), []) for number in rigid.hops]
    return PatternGraph(
        object_array(rigid.vertex_names),
        np.array([hop.source for hop in hops], dtype=np.int64),
        np.array([hop.target for hop in hops], dtype=np.int64),
        np.ones(len(hops)),
        directed=any(hop.directed for hop in hops),
        vertex_types=Types.of(vertex_labels) if any(vertex_labels) else None,
        edge_types=Types.of(edge_labels) if any(edge_labels) else None,
        pattern=pattern,
        rigid=rigid,
        either_way=tuple(not hop.directed for hop in hops),
    )


def _is_drawn(condition: Expression) -> bool:
    """Whether a graph's types can say it: all of some labels for a vertex, or any of them for an edge."""
    if not isinstance(condition, HasLabels) or not isinstance(condition.subject, Slot):
        return False
    operators = {part.operator for part in condition.walk() if isinstance(part, LabelOperation)}
    return operators <= {"|" if condition.subject.is_edge else "&"}


class NearMissConditions:
    """What a near miss must keep of a pattern: every condition, with all that it speaks of."""

    def __init__(self, example: PatternGraph, host: Graph) -> None:
        check_names(example.pattern, host)
        rigid, self._size = example.rigid, example.n_vertices
        used = {slot for each in rigid.conditions if not _is_drawn(each) for slot in slots_in(each)}
        hops = {number: hop for number, hop in rigid.hops.items() if Slot(number, True) in used}
        self.needed = sorted(
            {slot.number for slot in used if not slot.is_edge}
            | {end for hop in hops.values() for end in hop[:2]}
        )
        """The vertices that a near miss cannot lack."""
        kept = [
            each
            for each in rigid.conditions
            if not _is_drawn(each) or all(slot.is_edge and slot in used for slot in slots_in(each))
        ]
        vertices = tuple(map(Slot, range(example.n_vertices)))
        self._search = PatternSearch(
            Closure(example.pattern, imported=vertices, is_subquery=True), TemplateMaker(host)
        )
        self._variant: Variant | None = None
        try:
            self._variant = self._search.planned(
                replace(rigid, hops=hops, conditions=kept), list(vertices), Budget()
            )
        except OutOfStepsError:
            self.needed = []

    def places(self) -> dict[int, BoolArray]:
        """For each needed vertex, the positions in the graph where it could be."""
        if self._variant is None:
            return {}
        host, index, template = self._search.graph, self._search.index, self._variant.fitted.template
        starts = template.mask_starts
        found = {
            vertex: np.ones(host.n_vertices, bool)
            if starts[vertex] == NONE
            else template.masks[starts[vertex] + index.vertex_at.astype(np.int64)]
            for vertex in self.needed
        }
        for start, hop in zip(starts[len(template.types) :], self._variant.rigid.hops.values(), strict=False):
            if start != NONE:
                ends = np.stack([host.sources, host.targets])[:, template.masks[start : start + host.n_edges]]
                for vertex, own in zip(hop[:2], ends, strict=True):
                    found[vertex] &= (
                        np.bincount(own if hop.directed else ends.ravel(), minlength=host.n_vertices) > 0
                    )
        return found

    def starts(self, free: BoolArray, count: int) -> IntArray:
        """Up to `count` mappings of just the needed vertices, for near misses to grow from."""
        found, size = [np.zeros((0, self._size), dtype=np.int64)], self._size
        if self._variant is None or len(self.needed) < 2:
            return found[0]
        others = [Slot(vertex) for vertex in range(size) if vertex not in self.needed]
        with suppress(OutOfStepsError):
            budget = Budget(EXACT_BATCH_STEPS // 8)
            variant = self._search.planned(self._variant.rigid, others, budget)
            for batch in self._search.seeded(variant, np.zeros((1, len(others)), dtype=np.int32), budget):
                placed = np.sort(batch.vertices[:, self.needed], axis=1)
                rows = batch.vertices[free[placed].all(axis=1) & np.diff(placed, axis=1).all(axis=1)]
                found.append(
                    np.where(np.isin(np.arange(size), self.needed), self._search.index.vertex_at[rows], -1)
                )
        starts = np.vstack(found)
        return starts[:: 1 + len(starts) // count]

    def met_by(self, images: IntArray) -> BoolArray:
        """For each mapping of the pattern's vertices to the index's, with -1 for one that is missing."""
        met = np.zeros(len(images), dtype=bool)
        rows = np.flatnonzero((images[:, self.needed] >= 0).all(axis=1))
        with suppress(OutOfStepsError):
            if self._variant is not None:
                for batch in self._search.seeded(self._variant, images[rows].clip(0), Budget()):
                    met[rows[batch.seeds]] = True
        return met
