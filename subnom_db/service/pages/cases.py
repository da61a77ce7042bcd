"""Matches that are small enough to draw in full, each laid out as the example is."""

from dataclasses import asdict
from typing import Any

from ...api.catalog.comparison import alone, compare
from ...model.errors import ConflictError, NotFoundError
from ...model.results import Nomination, QueryResult
from ...model.shapes import MAX_SHAPED_VERTICES
from .naming import is_found

Drawing = dict[str, Any]


def is_case(result: QueryResult, row: Nomination) -> bool:
    """Anatomy is better shown in its place, by a sketch."""
    small = 0 < row.size <= MAX_SHAPED_VERTICES and result.query.example_size <= MAX_SHAPED_VERTICES
    return small and is_found(row) and row.subgraph.size > 0 and row.subgraph.host.coordinates is None


def beside_example(result: QueryResult, row: Nomination) -> tuple[Drawing | None, Drawing]:
    """The example, unless it was replaced or dropped, and the match."""
    from ...engine.explain.pairing import Pairing

    examples, match = result.query.examples, row.subgraph
    try:
        example = result.pull_example(
            next((each for each in examples if each.label == row.example), examples[0])
        )
    except (ConflictError, NotFoundError):
        return None, asdict(alone(match.graph, match.host))
    pairing = Pairing.given(example, match, row.mapping or {}, "the search")
    ours, theirs = compare(pairing, use_coordinates=False, differences=bool(row.mapping))
    return asdict(ours), asdict(theirs)


def example_alone(result: QueryResult, row: Nomination) -> Drawing | None:
    """The first example, in the colours of the graph that `row` is in."""
    try:
        return asdict(alone(result.pull_example(result.query.examples[0]).graph, row.subgraph.host))
    except (ConflictError, NotFoundError):
        return None
