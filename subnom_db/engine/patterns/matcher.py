"""Find a pattern in a graph.

A quantified path is unrolled to each of its lengths in turn (`lengths.py`, `unrolling.py`). Each such pattern
of fixed size becomes a template for the graph (`templates.py`), and then a plan (`plan.py`) for the exact
search (`backtracking.py`). A subquery is the same search, with a row of seeds for each match that it is asked
about.
"""

import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Protocol

import numpy as np

from ...model.arrays import BoolArray
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from ..limits import EXACT_STEPS, KEPT_SEARCH_EDGES, KEPT_SEARCHES
from .backtracking import NONE
from .batches import Budget, OutOfStepsError
from .conditions import property_names
from .distinct import MatchBatch, first_of_each
from .folding import Closure
from .index import index_of
from .search import PatternSearch
from .syntax import (
    FunctionCall,
    HasLabels,
    LabelExpression,
    MapLiteral,
    NodePattern,
    Pattern,
    Property,
    RelationshipPattern,
    label_names,
)
from .templates import TemplateMaker
from .temporal import FIELD_NAMES


class Searchable(Protocol):
    """A pattern's `PatternSearch`, or an example's."""

    @property
    def limit(self) -> int | None: ...

    def lists_once(self, budget: Budget) -> bool: ...

    def matches(self, budget: Budget, centre: int) -> Iterator[MatchBatch]: ...


class Matches:
    """The occurrences of a pattern, found as they are asked for: iterate for batches, or `count` them.

    Attributes
    ----------
    complete
        Whether the search was run to its end.
    gave_up
        Whether it reached its limit of work instead.
    centre
        Set it to the number of one of the pattern's vertices, and no two matches put that in the same place.
    """

    def __init__(self, search: Searchable, steps: int) -> None:
        self._search, self._steps = search, steps
        self.complete = self.gave_up = False
        self.centre = NONE

    def __iter__(self) -> Iterator[MatchBatch]:
        return self.first(None)

    def first(self, limit: int | None) -> Iterator[MatchBatch]:
        """Batches with at most `limit` occurrences in all, or fewer if the pattern's own LIMIT says so."""
        self.complete = self.gave_up = False
        left = min((each for each in (limit, self._search.limit) if each is not None), default=sys.maxsize)
        budget = Budget(self._steps)
        try:
            lists_once = self._search.lists_once(budget)
        except OutOfStepsError:
            self.gave_up = True
            return
        for batch in self._within(budget) if lists_once else first_of_each(self._within(budget)):
            if len(batch) > left:
                yield batch.take(np.arange(len(batch)) < left)
                return
            left -= len(batch)
            yield batch
        self.complete = not self.gave_up

    def count(self, limit: int | None = None) -> int:
        """How many there are, up to `limit`."""
        return sum(map(len, self.first(limit)))

    def _within(self, budget: Budget) -> Iterator[MatchBatch]:
        try:
            yield from filter(len, self._search.matches(budget, self.centre))
        except OutOfStepsError:
            self.gave_up = True


def find_matches(
    pattern: Pattern,
    graph: Graph,
    *,
    allowed: BoolArray | None = None,
    induced: bool = False,
    every: bool = False,
    steps: int = EXACT_STEPS,
) -> Matches:
    """Find each set of vertices that holds a pattern, once. No vertex stands for two of the pattern's.

    Parameters
    ----------
    allowed
        For each vertex of the graph, whether the pattern's vertices may be put there. Subqueries see them
        all.
    induced
        The vertices may have no edges among them but the pattern's, and edges of the same type beside those.
    every
        List each way of choosing the vertices and edges, and not one for each set of vertices.
    steps
        The limit of work. A step is about one edge looked at.

    Returns
    -------
    Matches
        Shorter paths come first. Memory does not grow with the number of occurrences.

    Examples
    --------
    >>> from subnom_db.engine.patterns.parser import parse_pattern
    >>> graph = Graph.from_adjacency([[0, 1, 0], [0, 0, 5], [9, 0, 0]])
    >>> rising = "(a)-[r*2..3]->(a) WHERE all(i IN range(1, size(r) - 1) WHERE r[i - 1].weight < r[i].weight)"
    >>> [batch.vertices.tolist() for batch in find_matches(parse_pattern(rising), graph)]
    [[[0, 1, 2]]]
    """
    allowed = None if allowed is None or allowed.all() else allowed
    is_kept = allowed is None and graph.n_edges <= KEPT_SEARCH_EDGES and not _reads_the_clock(pattern)
    if is_kept:
        return Matches(kept_search(pattern, graph, None, induced, every), steps)
    return Matches(_new_search(pattern, graph, allowed, induced, every), steps)


def _new_search(
    pattern: Pattern, graph: Graph, allowed: BoolArray | None, induced: bool, every: bool
) -> PatternSearch:
    check_names(pattern, graph)
    return PatternSearch(Closure(pattern), TemplateMaker(graph), allowed, induced=induced, every=every)


kept_search = lru_cache(KEPT_SEARCHES)(_new_search)


def check_names(pattern: Pattern, graph: Graph) -> None:
    """Refuse what could only be a mistake: a label, a property or a direction that the graph lacks."""
    index = index_of(graph)
    labels = {"vertex": index.vertex_labels.known, "edge": index.edge_labels.known}
    keys = {"vertex": property_names(graph, False), "edge": property_names(graph, True)}
    parts = list(pattern.walk())
    kinds = {NodePattern: "vertex", RelationshipPattern: "edge"}
    for part in parts:
        if isinstance(part, RelationshipPattern) and part.arrow != "-" and not graph.directed:
            raise InputError(
                "The pattern has arrows, but the graph was read as undirected. Write `--` or `-[...]-` "
                "for its relationships, or read the graph with `directed`."
            )
        if isinstance(part, NodePattern | RelationshipPattern):
            kind = kinds[type(part)]
            _check_labels(f"{kind} type", part.labels, [*labels[kind]])
            for key in (key for key in part.properties.keys if key not in keys[kind]):
                raise NotFoundError.among(f"{kind} property", key, keys[kind])
        elif isinstance(part, HasLabels):
            _check_labels("type", part.labels, [*labels["vertex"], *labels["edge"]])
    known = [
        *keys["vertex"],
        *keys["edge"],
        *(key for part in parts if isinstance(part, MapLiteral) for key in part.keys),
    ]
    for part in parts:
        if isinstance(part, Property) and part.key not in known and part.key.lower() not in FIELD_NAMES:
            raise NotFoundError.among("property", part.key, known)


def _check_labels(what: str, wanted: LabelExpression | None, known: list[str]) -> None:
    for label in (label for label in label_names(wanted) if label not in known):
        if not known:
            raise InputError(f"The pattern has the {what} {label!r}, but the graph has no {what}s.")
        raise NotFoundError.among(what, label, known)


@lru_cache(KEPT_SEARCHES)
def _reads_the_clock(pattern: Pattern) -> bool:
    """As `date()` does, whose value must not outlive one search."""
    return any(isinstance(part, FunctionCall) and not part.arguments for part in pattern.walk())
