"""One pattern's search of one graph, over all its lengths, with its subqueries and its shortest path."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray, groups
from ...model.errors import LimitError
from ..limits import MAX_EXACT_VERTICES
from .backtracking import NONE
from .batches import NO_SEEDS, Budget, Cursor, OutOfStepsError, batches
from .conditions import Evaluator, Rows
from .distinct import MatchBatch, Ragged, row_hashes
from .folding import Closure, Correlated, RigidPattern, Slot, slots_in
from .lengths import lengths, quantifiers, repeated_parts, stretches
from .plan import Planner
from .shortest import (
    SAMPLE_LENGTH,
    HopFilter,
    Selection,
    breadth_first_paths,
    hops_of,
    path_alone,
    reached_from,
    says_no_more,
    with_plain_hops,
)
from .syntax import Operation, Quantifier, RelationshipPattern, Selector, outside_subset
from .templates import Fitted, TemplateMaker
from .unrolling import unroll

Counts = tuple[int, ...]
"""How often each quantified part repeats."""

_STEPS_TO_PLAN = 10_000
"""Unrolling and planning take about as long for each vertex and edge as this many steps of the search."""
_STEPS_TO_KEEP = 20
"""The charge for each value that is held in memory or handled in Python, which also bounds that memory."""
_BULK_DISCOUNT = 50
"""A pass over a column is bound to end, so little of it counts against the limit of work."""


class Variant(NamedTuple):
    """The pattern at one length."""

    rigid: RigidPattern
    fitted: Fitted
    planner: Planner


class PatternSearch:
    """Plans are made when they are first needed, and kept.

    A subquery follows Cypher to the letter: its vertices may coincide, and each choice of edges is a match.
    """

    def __init__(
        self,
        closure: Closure,
        maker: TemplateMaker,
        allowed: BoolArray | None = None,
        *,
        induced: bool = False,
        every: bool = False,
        lenient: bool = False,
    ) -> None:
        self.closure, self.maker, self.allowed = closure, maker, allowed
        self.induced, self.every, self.lenient = induced, every or closure.is_subquery, lenient
        self.graph, self.index, self.host = maker.graph, maker.index, maker.index.adjacency
        self.bounds, self.limit = quantifiers(closure.pattern), closure.pattern.limit
        selected = [number for number, path in enumerate(closure.pattern.paths) if path.selector]
        if len(selected) > 1:
            raise outside_subset("more than one shortest path")
        self.selected = selected[0] if selected else None
        """Which path has a selector."""
        self._variants: dict[Counts, Variant | None] = {}
        self._subqueries: dict[Closure, PatternSearch] = {}
        self._stretches: dict[int, list[PatternSearch]] = {}
        self._layouts: dict[Counts, tuple[list[int], tuple[str, ...], tuple[str, ...]]] = {}
        self._hops: dict[Selector, HopFilter | None] = {}

    def lists_once(self, budget: Budget) -> bool:
        """Whether `matches` is sure to repeat nothing."""
        if self.every or self.bounds or self.selected is not None:
            return self.every
        variant = self.variant((), budget)
        return variant is None or (not variant.rigid.collected and variant.planner.lists_sets_once)

    def matches(self, budget: Budget, centre: int) -> Iterator[MatchBatch]:
        if self.selected is not None:
            yield from self._around_shortest(self.selected, budget)
            return
        for variant in self._variants_in_order(self.bounds, budget):
            yield from self._batches(variant, Cursor(variant.planner.plan, centre=centre), budget)

    def variant(self, counts: Counts, budget: Budget, pinned: int = 0) -> Variant | None:
        """None if it cannot match. Seeds bring the selected path, which has `pinned` edges."""
        if counts not in self._variants:
            self._variants[counts] = self._unrolled(counts, budget, pinned)
        variant = self._variants[counts]
        budget.spend(
            _STEPS_TO_PLAN * (len(variant.fitted.slots) if variant else 2 * sum(counts)) * bool(counts)
        )
        return variant

    def _unrolled(self, counts: Counts, budget: Budget, pinned: int) -> Variant | None:
        closure = self.closure
        if self.selected is not None:
            closure = replace(closure, imported=tuple(Slot(number, True) for number in range(pinned)))
        try:
            rigid = unroll(closure, counts, lenient=self.lenient)
            if len(rigid.vertex_names) > MAX_EXACT_VERTICES:
                raise LimitError(
                    f"An exact search takes a pattern of at most {MAX_EXACT_VERTICES:,} vertices."
                )
        except LimitError:
            # What was found at the shorter lengths still stands.
            if self._variants:
                raise OutOfStepsError from None
            raise
        if rigid.is_impossible:
            return None
        seeded = list(closure.imported)
        if self.selected is not None:
            path = rigid.paths[self.selected]
            rigid.conditions += [Operation("=", pair) for pair in zip(seeded, path.edges, strict=True)]
            seeded = [*path.vertices, *seeded]
        return self.planned(rigid, seeded, budget)

    def planned(self, rigid: RigidPattern, seeded: list[Slot], budget: Budget) -> Variant:
        in_bulk = Evaluator(
            self.graph, partial(self._count, budget), lambda steps: budget.spend(steps // _BULK_DISCOUNT)
        )
        fitted = self.maker.fit(rigid, in_bulk, self.allowed, self.induced)
        planner = Planner(
            fitted.template,
            [fitted.slots[slot] for slot in seeded],
            every=self.every,
            distinct=not self.closure.is_subquery,
            induced=self.induced,
        )
        return Variant(rigid, fitted, planner)

    def _lengths(
        self, bounds: list[Quantifier], budget: Budget, seeds: Callable[[], IntArray] = lambda: NO_SEEDS
    ) -> Iterator[Counts]:
        longest = self.graph.n_edges if self.closure.is_subquery else self.graph.n_vertices
        # One repeat fewer is asked for, since the last of a ring comes back to a vertex that is in use.
        return lengths(
            bounds, longest, lambda number, count: self._can_repeat(number, count - 1, seeds(), budget)
        )

    def _variants_in_order(
        self, bounds: list[Quantifier], budget: Budget, seeds: Callable[[], IntArray] = lambda: NO_SEEDS
    ) -> Iterator[Variant]:
        return filter(None, (self.variant(counts, budget) for counts in self._lengths(bounds, budget, seeds)))

    def _can_repeat(self, number: int, count: int, seeds: IntArray, budget: Budget) -> bool:
        if number not in self._stretches:
            closures = (
                replace(self.closure, pattern=each) for each in stretches(self.closure.pattern, number)
            )
            self._stretches[number] = [
                PatternSearch(each, self.maker, self.allowed, lenient=True) for each in closures
            ]
        for stretch in self._stretches[number]:
            if (variant := stretch.variant((count,), budget)) is None:
                return False
            host, plan = variant.fitted.template.host, variant.planner.plan
            if not any(
                batches(host, plan, Cursor(plan, seeds, quota=1), budget, lambda rows, _: True, divide=False)
            ):
                return False
        return True

    def _batches(self, variant: Variant, cursor: Cursor, budget: Budget) -> Iterator[MatchBatch]:
        return batches(
            variant.fitted.template.host,
            variant.planner.plan,
            cursor,
            budget,
            partial(self._finished, variant),
        )

    def seeded(self, variant: Variant, seeds: IntArray, budget: Budget) -> Iterator[MatchBatch]:
        return self._batches(variant, Cursor(variant.planner.plan, seeds), budget)

    def _finished(self, variant: Variant, matches: IntArray, budget: Budget) -> MatchBatch:
        """The matches that meet the remaining conditions, with what their COLLECTs add."""
        rigid, (_, slots, remaining), _ = variant
        size, evaluator = (
            len(rigid.vertex_names),
            Evaluator(self.graph, partial(self._count, budget), budget.spend),
        )

        def rows() -> Rows:
            return Rows(len(matches), {slot: matches[:, column] for slot, column in slots.items()})

        if remaining:
            matches = matches[evaluator.passing(remaining, rows())]
        names = tuple(rigid.vertex_names), tuple(rigid.edge_names[number] for number in rigid.hops)
        batch = MatchBatch(
            matches[:, :size], matches[:, size : size + len(rigid.hops)], *names, seeds=matches[:, -1]
        )
        if not rigid.collected or not len(batch):
            return batch
        vertices, edges = [batch.vertex_pairs()], [batch.edge_pairs()]
        for collected in rigid.collected:
            columns = [evaluator.evaluate(each, rows()).data for each in collected.arguments]
            arguments = np.array(columns, dtype=np.int32).T.reshape(len(batch), len(columns))
            for found in self._subquery(collected.closure).answers(arguments, budget):
                for pairs, (owners, values) in (vertices, found.vertex_pairs()), (edges, found.edge_pairs()):
                    pairs.append((found.seeds[owners], values))
                    budget.spend(_STEPS_TO_KEEP * len(values))
        return replace(
            batch, all_vertices=Ragged.of(vertices, len(batch)), all_edges=Ragged.of(edges, len(batch))
        )

    # Subqueries

    def _subquery(self, closure: Closure) -> "PatternSearch":
        if closure not in self._subqueries:
            self._subqueries[closure] = PatternSearch(closure, self.maker)
        return self._subqueries[closure]

    def _seeds(self, arguments: IntArray) -> IntArray:
        seeds, vertices = arguments.astype(np.int32), sum(not slot.is_edge for slot in self.closure.imported)
        seeds[:, :vertices] = self.index.vertex_at[seeds[:, :vertices]]
        return seeds

    def answers(self, arguments: IntArray, budget: Budget) -> Iterator[MatchBatch]:
        """A subquery's matches for each row of positions in the graph. A batch's `seeds` say which row."""
        seeds = self._seeds(arguments)
        for variant in self._variants_in_order(self.bounds, budget, lambda: seeds):
            yield from self.seeded(variant, seeds, budget)

    def _count(self, budget: Budget, subquery: Correlated, arguments: IntArray) -> IntArray:
        return self._subquery(subquery.closure).counts(arguments, subquery.enough, budget)

    def counts(self, arguments: IntArray, enough: int | None, budget: Budget) -> IntArray:
        """How many `answers` each row has. A count that has reached `enough` may stop there."""
        seeds, counts = self._seeds(arguments), np.zeros(len(arguments), dtype=np.int64)
        rows, seen = np.arange(len(seeds)), np.zeros(0, dtype=np.int64)
        if enough == 1 and (walked := self._by_reachability(seeds, budget)):
            counts, rows = walked[0].astype(np.int64), np.flatnonzero(walked[1])
        for variant in self._variants_in_order(self.bounds, budget, lambda: seeds[rows]) if len(rows) else ():
            rigid, (_, slots, remaining), planner = variant
            keys = None if rigid.distinct_by is None else [slots[slot] for slot in rigid.distinct_by]
            # The search itself can tell matches apart by one vertex, if all its matches count.
            by_vertex = (
                keys is not None and len(keys) == 1 and keys[0] < len(rigid.vertex_names) and not remaining
            )
            quota = enough if enough and not remaining and (keys is None or by_vertex) else NONE
            cursor = Cursor(planner.plan, seeds[rows], quota, keys[0] if keys and by_vertex else NONE)
            hashes, owners = [], []
            for batch in self._batches(variant, cursor, budget):
                if keys is None or (by_vertex and not self.bounds):
                    np.add.at(counts, rows[batch.seeds], 1)
                    continue
                budget.spend(_STEPS_TO_KEEP * len(batch))
                owners.append(rows[batch.seeds])
                filled = np.hstack([batch.vertices, batch.edges])
                hashes.append(
                    row_hashes(
                        np.column_stack(
                            [owners[-1], filled[:, [key for key in keys if key < filled.shape[1]]]]
                        )
                    )
                )
            if hashes:
                distinct, first = np.unique(np.concatenate(hashes), return_index=True)
                np.add.at(counts, np.concatenate(owners)[first[~np.isin(distinct, seen)]], 1)
                seen = np.union1d(seen, distinct)
            if enough and not len(rows := rows[counts[rows] < enough]):
                break
        return counts

    def _by_reachability(self, seeds: IntArray, budget: Budget) -> tuple[BoolArray, BoolArray] | None:
        """For a subquery that is one long plain path: which rows have a match, and for which that is open.

        Listing paths would take exponential time to find that there is none, and a walk will do instead.
        """
        closure, path = self.closure, self.closure.pattern.paths[0]
        ends = [getattr(node, "name", None) for node in (path.parts[0], path.parts[-1])]
        is_simple = len(closure.pattern.paths) == len(closure.pattern.clauses) == len(self.bounds) == 1
        if (
            not is_simple
            or not closure.names
            or not set(closure.names) <= set(ends)
            or len(closure.imported) != len(closure.names)
        ):
            return None
        least, most, part = self.bounds[0].least, self.bounds[0].most, path.parts[1]
        plain = with_plain_hops(closure.pattern, Selector())
        if (
            not plain
            or (most is not None and most <= SAMPLE_LENGTH)
            or not (least or isinstance(part, RelationshipPattern))
        ):
            return None
        sample = self._subquery(Closure(plain, is_subquery=True)).variant((SAMPLE_LENGTH,), budget)
        if not sample:
            return None
        # A search starts from an end that the rows do not give, if there is one, so that one serves them all.
        given = {
            name: seeds[:, slots_in(value)[0].number]
            for name, value in zip(closure.names, closure.values, strict=True)
        }
        is_backward = ends[1] not in given
        hops = hops_of(self.host, sample.fitted, sample.rigid.paths[0], is_backward)
        if not hops or hops.ties_ends:
            return None
        targets, longest = given[ends[not is_backward] or ""], self.graph.n_vertices if most is None else most
        if len(given) == 1:
            found = reached_from(self.host, np.flatnonzero(hops.starts), hops, longest, budget)[targets]
            is_own_start = hops.starts[targets]
        else:
            sources, found = given[ends[0] or ""], np.zeros(len(seeds), dtype=bool)
            for rows in (rows for rows in groups(sources) if hops.starts[sources[rows[0]]]):
                found[rows] = reached_from(self.host, sources[rows[:1]], hops, longest, budget)[targets[rows]]
            is_own_start = hops.starts[targets] & (sources == targets)
        if not least:
            return found | (is_own_start & hops.ends[targets]), np.zeros(len(seeds), dtype=bool)
        # With no arrow, a walk can come back by the edge that it left by, which a match cannot.
        is_open = found & is_own_start & (not sample.rigid.hops[0].directed)
        return found & ~is_open, is_open

    # Shortest paths

    @cached_property
    def _path_search(self) -> "PatternSearch":
        assert self.selected is not None
        pattern = self.closure.pattern
        return PatternSearch(
            Closure(path_alone(pattern, pattern.paths[self.selected])), self.maker, self.allowed, every=True
        )

    @cached_property
    def _is_only_a_path(self) -> bool:
        """Whether the pattern says nothing beyond what the search for its shortest path looks at."""
        return not self.induced and says_no_more(self.closure.pattern, self._path_search.closure.pattern)

    def as_batch(self, counts: Counts, vertices: IntArray, edges: IntArray) -> MatchBatch:
        """What `shortest` yields, as matches."""
        if counts not in self._layouts:
            rigid = unroll(self.closure, counts)
            places = [
                rigid.paths[0].vertices.index(Slot(number)) for number in range(len(rigid.vertex_names))
            ]
            self._layouts[counts] = places, tuple(rigid.vertex_names), tuple(rigid.edge_names)
        places, *names = self._layouts[counts]
        return MatchBatch(self.index.positions[vertices[:, places]], edges, names[0], names[1])

    def _around_shortest(self, number: int, budget: Budget) -> Iterator[MatchBatch]:
        """Each selected path seeds a search for the whole pattern."""
        pattern = self.closure.pattern
        path = pattern.paths[number]
        assert path.selector is not None
        own = [place for place, (each, _) in enumerate(repeated_parts(pattern)) if each is path]
        for counts, vertices, edges in self._path_search.shortest(path.selector, budget):
            hops = self._path_search._hops[path.selector]
            if self._is_only_a_path and not (hops and hops.ties_ends):
                yield self._path_search.as_batch(counts, vertices, edges)
                continue
            bounds, seeds = list(self.bounds), np.hstack([vertices, edges])
            for place, count in zip(own, counts, strict=True):
                bounds[place] = Quantifier(count, count)
            for whole in self._lengths(bounds, budget):
                if variant := self.variant(whole, budget, pinned=edges.shape[1]):
                    yield from self.seeded(variant, seeds, budget)

    def shortest(self, selector: Selector, budget: Budget) -> Iterator[tuple[Counts, IntArray, IntArray]]:
        """The counts, vertices of the index and edges of the shortest matches of the pattern's first path."""
        if selector not in self._hops:
            sample = None
            if plain := with_plain_hops(self.closure.pattern, selector):
                sample = PatternSearch(Closure(plain), self.maker, self.allowed, every=True).variant(
                    (SAMPLE_LENGTH,), budget
                )
            self._hops[selector] = (
                hops_of(self.host, sample.fitted, sample.rigid.paths[0]) if sample else None
            )
        if (hops := self._hops[selector]) is None:
            yield from self._shortest_by_length(selector, self.bounds, budget)
            return
        ((least, most),) = ((each.least, each.most) for each in self.bounds)
        if not least:
            yield from self._shortest_by_length(selector, [Quantifier(0, 0)], budget)
        longest = self.graph.n_vertices if most is None else most
        for vertices, edges in breadth_first_paths(self.host, hops, longest, selector.groups, budget):
            yield (edges.shape[1],), vertices, edges

    def _shortest_by_length(
        self, selector: Selector, bounds: list[Quantifier], budget: Budget
    ) -> Iterator[tuple[Counts, IntArray, IntArray]]:
        pattern, selection = self.closure.pattern, Selection(selector)
        if (
            len(
                {
                    len(getattr(path.parts[place], "parts", ())[1::2]) or 1
                    for path, place in repeated_parts(pattern)
                }
            )
            > 1
        ):
            raise outside_subset("a shortest path whose repeated parts differ in length")
        total, pairs = 0, None
        for counts in self._lengths(bounds, budget):
            if sum(counts) > total and selection.finished == pairs:
                return
            if (variant := self.variant(counts, budget)) is None:
                continue
            path, (template, slots, _) = variant.rigid.paths[0], variant.fitted
            total, ends = sum(counts), {slots[path.vertices[0]], slots[path.vertices[-1]]}
            pairs = np.prod(template.choices[list(ends)]) if len(bounds) == 1 and total > 1 else None
            for batch in self._batches(variant, Cursor(variant.planner.plan), budget):
                budget.spend(_STEPS_TO_KEEP * len(batch))
                vertices = self.index.vertex_at[batch.vertices[:, [slots[slot] for slot in path.vertices]]]
                if (kept := selection.keeps(vertices)).any():
                    yield counts, vertices[kept], batch.edges[kept]
