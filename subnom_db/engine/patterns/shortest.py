"""Shortest paths: by breadth-first search where each hop can be judged alone, or else length by length."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray, ranges
from ..kernels.adjacency import OUT, Adjacency
from ..limits import EXACT_BATCH_CELLS
from .backtracking import NONE
from .batches import Budget
from .breadth_first import shortest_arcs
from .folding import PathValue
from .lengths import holds_of_every_part, length_bound, mentions_of, names_in
from .syntax import (
    Clause,
    FunctionCall,
    PathPattern,
    Pattern,
    QuantifiedPath,
    Selector,
    conjunction,
    conjuncts,
    outside_subset,
)
from .templates import Fitted

_STEPS_PER_CALL = 3_000
"""A round of numpy calls takes as long as this many steps of the search."""
SAMPLE_LENGTH = 3
"""Such a path has a start, an end, and two of everything between, which shows whether those differ."""


def path_alone(pattern: Pattern, path: PathPattern) -> Pattern:
    """The paths among which the shortest are chosen, with all that the pattern says of their ends."""
    ends = {getattr(node, "name", None) for node in (path.parts[0], path.parts[-1])}
    own = _given_names(path)
    outside = {name for each in pattern.paths for name in _given_names(each)} - own
    outside |= {each.name or "" for clause in pattern.clauses for each in clause.definitions}
    inside = own - ends
    conditions = []
    for clause in pattern.clauses:
        is_before = bool(path.selector and path.selector.function) and any(
            each is path for each in clause.paths
        )
        conditions += [
            each
            for each in conjuncts(clause.where)
            if (is_before if names_in(each) & inside else not names_in(each) & outside)
        ]
    nodes = [each for end in (path.parts[0], path.parts[-1]) for each in mentions_of(pattern, end)]
    nodes = [each for each in nodes if not names_in(each) & (outside | inside)]
    alone = Pattern((Clause((replace(path, selector=None), *nodes), where=conjunction(*conditions)),))
    if names_in(alone) & outside:
        raise outside_subset("a shortest path whose conditions speak of another part of the pattern")
    return alone


def says_no_more(pattern: Pattern, alone: Pattern) -> bool:
    """Whether `path_alone` left nothing out, and has no vertex beside its path."""
    conditions = sum(len(conjuncts(clause.where)) for clause in pattern.clauses)
    collects = any(getattr(part, "kind", "") == "COLLECT" for part in pattern.walk())
    is_whole = conditions == len(conjuncts(alone.clauses[0].where)) and len(pattern.paths) == len(alone.paths)
    return is_whole and not collects and all(path.selector or len(path.parts) == 1 for path in pattern.paths)


def _given_names(path: PathPattern) -> set[str]:
    parts = [path, *path.parts, *(each for part in path.parts for each in getattr(part, "parts", ()))]
    return {name for each in parts if (name := getattr(each, "name", None))}


def with_plain_hops(alone: Pattern, selector: Selector) -> Pattern | None:
    """The pattern less any bounds on its length, if it repeats one hop with the same conditions."""
    path, *others = alone.paths
    if len(path.parts) != 3 or selector.count > 1:
        return None
    start, part, end = path.parts
    quantifier, names = (
        getattr(part, "quantifier", None),
        [getattr(node, "name", None) for node in (start, end)],
    )
    if not quantifier or quantifier.least > 1 or (isinstance(part, QuantifiedPath) and len(part.parts) > 3):
        return None
    lists = _given_names(path) - {*names}
    if (
        (names[0] and names[0] == names[1])
        or lists & (names_in(start) | names_in(end))
        or path.name in names_in(part)
    ):
        return None
    conditions = [
        each
        for each in conjuncts(conjunction(path.where, alone.clauses[0].where))
        if length_bound(each, lists) is None or getattr(each, "operator", "") == "="
    ]
    if not all(holds_of_every_part(each, lists) and not _counts_places(each, lists) for each in conditions):
        return None
    return Pattern((Clause((replace(path, where=None), *others), where=conjunction(*conditions)),))


def _counts_places(condition: object, lists: set[str]) -> bool:
    items = getattr(condition, "items", None)
    return isinstance(items, FunctionCall) and items.function == "range" and bool(names_in(items) & lists)


class HopFilter(NamedTuple):
    """What a breadth-first search may use. Each mask is in the order of the index."""

    starts: BoolArray
    between: BoolArray
    ends: BoolArray
    kinds: BoolArray
    edges: BoolArray
    """Empty if any will do."""
    is_backward: bool
    ties_ends: bool
    """Whether a condition on both ends is left for the whole pattern to test."""


def hops_of(
    host: Adjacency, sample: Fitted, path: PathValue, is_backward: bool | None = None
) -> HopFilter | None:
    """From a path of `SAMPLE_LENGTH`. None if a condition ties its hops to each other or to its ends.

    By default the search starts from the end that fewer vertices could be.
    """
    template = sample.template
    vertices, edges = ([sample.slots[slot] for slot in each] for each in (path.vertices, path.edges))
    tied = template.examined.union(*((each.left, each.right) for each in template.comparisons))
    rows = template.types + template.kinds
    unlike = any(
        len({(rows[slot], template.mask_starts[slot]) for slot in each}) > 1
        for each in (vertices[1:-1], edges)
    )
    if unlike or tied - {vertices[0], vertices[-1]}:
        return None

    def mask(slot: int, size: int) -> BoolArray:
        return (
            template.masks[template.mask_starts[slot] :][:size]
            if template.mask_starts[slot] != NONE
            else np.zeros(0, bool)
        )

    def places(slot: int) -> BoolArray:
        typed: BoolArray = template.accepts_type[rows[slot]][host.types]
        return typed & mask(slot, len(typed)) if template.mask_starts[slot] != NONE else typed

    if is_backward is None:
        is_backward = bool(template.choices[vertices[-1]] < template.choices[vertices[0]])
    is_against = (template.sources[0] == vertices[0]) == is_backward
    kind = rows[edges[0]] + (is_against and rows[edges[0]] % 3 == OUT)
    first, last = (vertices[-1], vertices[0]) if is_backward else (vertices[0], vertices[-1])
    allowed_edges = mask(edges[0], len(template.masks))
    return HopFilter(
        places(first),
        places(vertices[1]),
        places(last),
        template.accepts_kind[kind],
        allowed_edges,
        is_backward,
        bool(tied),
    )


def breadth_first_paths(
    host: Adjacency, hops: HopFilter, longest: int, every: bool, budget: Budget
) -> Iterator[tuple[IntArray, IntArray]]:
    """The vertices and edges of one shortest path between each two ends, or of `every` one."""
    sources = np.flatnonzero(hops.starts)
    while len(sources):
        done, steps, vertices, depths, arcs = shortest_arcs(
            host, sources, hops.between, hops.kinds, hops.edges, longest, every, EXACT_BATCH_CELLS // 4
        )
        sources, arcs = sources[done:], arcs[np.argsort(arcs[:, 0], kind="stable")]
        starts = np.searchsorted(arcs[:, 0], np.arange(len(vertices) + 1))
        reached = np.flatnonzero(hops.ends[vertices] & (depths > 0))
        # Paths are traced from their ends back to the source, so none is a dead end.
        waiting = [(reached[:, None], np.zeros((len(reached), 0), dtype=np.int64))] * bool(len(reached))
        while waiting:
            visits, edges = waiting.pop()
            budget.spend(visits.size)
            first, last = starts[visits[:, -1]], starts[visits[:, -1] + 1]
            if len(visits) > 1 and (last - first).sum() * visits.shape[1] > EXACT_BATCH_CELLS:
                half = len(visits) // 2
                waiting += [(visits[half:], edges[half:]), (visits[:half], edges[:half])]
                continue
            if (at_source := first == last).any():
                step = 1 if hops.is_backward else -1
                yield vertices[visits[at_source, ::step]], edges[at_source, ::step]
            if len(rows := np.repeat(np.arange(len(visits)), last - first)):
                taken = arcs[ranges(first, last)]
                waiting.append(
                    (np.hstack([visits[rows], taken[:, 1:2]]), np.hstack([edges[rows], taken[:, 2:]]))
                )
        budget.spend(steps)


def reached_from(
    host: Adjacency, frontier: IntArray, hops: HopFilter, longest: int, budget: Budget
) -> BoolArray:
    """The ends that any of these vertices lead to, in one hop or more."""
    seen = np.zeros(len(host.types), dtype=bool)
    while len(frontier) and longest:
        entries = ranges(host.starts[frontier], host.starts[frontier + 1])
        budget.spend(_STEPS_PER_CALL + 4 * len(entries))
        entries = entries[hops.kinds[host.kinds[entries]]]
        new = host.neighbours[entries[hops.edges[host.edges[entries]]] if len(hops.edges) else entries]
        new = np.unique(new[~seen[new]])
        seen[new], frontier, longest = True, new[hops.between[new]], longest - 1
    budget.spend(len(seen) // 16)
    ends: BoolArray = seen & hops.ends
    return ends


class Selection:
    """Picks from paths that come in order of their lengths."""

    def __init__(self, selector: Selector) -> None:
        self.selector = selector
        self.counts: Counter[tuple[int, int]] = Counter()
        self.lengths: dict[tuple[int, int], int] = {}
        self.finished = 0
        """The pairs of ends for which no longer path is wanted."""

    def keeps(self, vertices: IntArray) -> BoolArray:
        kept, length = np.zeros(len(vertices), dtype=bool), vertices.shape[1]
        for row, ends in enumerate(zip(vertices[:, 0].tolist(), vertices[:, -1].tolist(), strict=True)):
            if self.selector.groups and self.lengths.get(ends) == length:
                kept[row] = True
            elif self.counts[ends] < self.selector.count:
                kept[row], self.lengths[ends] = True, length
                self.counts[ends] += 1
                self.finished += self.counts[ends] == self.selector.count
        return kept
