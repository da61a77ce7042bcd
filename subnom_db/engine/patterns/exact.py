"""Every set of vertices that holds an example: a small graph, a part of a graph, or a pattern."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import LimitError
from ...model.graph import Graph, Subgraph
from ..limits import EXACT_STEPS, MAX_EXACT_VERTICES
from .backtracking import NONE
from .batches import Budget, Cursor, batches
from .distinct import MatchBatch
from .matcher import Matches, find_matches
from .plan import Planner, Template
from .shape import Shape
from .sketch import PatternGraph


class ExampleSearch:
    """The exact search for a graph, which needs no unrolling and has no conditions."""

    limit = None

    def __init__(self, shape: Shape, *, induced: bool = False) -> None:
        if shape.size > MAX_EXACT_VERTICES:
            raise LimitError(f"An exact search takes an example of at most {MAX_EXACT_VERTICES:,} vertices.")
        rules, types = shape.rules, shape.adjacency.types
        self.index, self.names = shape.index, tuple(shape.example.ids.tolist())
        choices = rules.spans[types, 2].astype(np.float64)
        if len(rules.permitted) > 1:
            choices = np.minimum(choices, rules.permitted.sum(axis=1)[rules.rows])
        template = Template(
            self.index.adjacency,
            types.tolist(),
            shape.sources.tolist(),
            shape.targets.tolist(),
            shape.kinds.tolist(),
            (rules.rows * shape.index.size).tolist() + [NONE] * len(shape.kinds),
            choices,
            rules.accepts_type,
            rules.spans,
            rules.accepts_kind,
            rules.permitted.ravel(),
            self.index.positions,
        )
        self.planner = Planner(template, induced=induced)

    def lists_once(self, budget: Budget) -> bool:
        return self.planner.lists_sets_once

    def matches(self, budget: Budget, centre: int) -> Iterator[MatchBatch]:
        plan = self.planner.plan
        return batches(
            self.index.adjacency,
            plan,
            Cursor(plan, centre=centre),
            budget,
            self._finished,
        )

    def _finished(self, matches: IntArray, budget: Budget) -> MatchBatch:
        size = len(self.names)
        return MatchBatch(matches[:, :size], matches[:, size:-1], self.names)


def exact_matches(
    example: Subgraph | Shape,
    host: Graph,
    free: BoolArray,
    *,
    induced: bool = False,
    steps: int = EXACT_STEPS,
) -> Matches:
    """The occurrences of an example among the `free` positions of `host`."""
    graph = example.example if isinstance(example, Shape) else example.graph
    if isinstance(graph, PatternGraph):
        return find_matches(graph.pattern, host, allowed=free, induced=induced, steps=steps)
    shape = example if isinstance(example, Shape) else Shape(example, host, free)
    return Matches(ExampleSearch(shape, induced=induced), steps)


class Exact(NamedTuple):
    images: IntArray
    """(occurrences, vertices of the example), as vertices of the index."""
    complete: bool
    gave_up: bool


def exact_occurrences(shape: Shape, limit: int, steps: int = EXACT_STEPS, centre: int = NONE) -> Exact:
    """One mapping for each of up to `limit` sets of vertices, for an example of one size.

    If `centre` is a vertex of the example, no two mappings give it the same image.
    """
    matches = exact_matches(shape, shape.host, shape.free, steps=steps)
    matches.centre = centre
    found = [batch.vertices for batch in matches.first(limit)]
    images = shape.index.vertex_at[np.vstack([np.zeros((0, shape.size), dtype=np.int64), *found])]
    return Exact(images.astype(np.int64), matches.complete and centre == NONE, matches.gave_up)
