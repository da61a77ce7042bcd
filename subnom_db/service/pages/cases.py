"""Matches that are small enough to draw in full, each laid out as the example is."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ...api.catalog.comparison import alone, compare
from ...model.errors import ConflictError, NotFoundError
from ...model.results import Nomination, QueryResult
from ...model.shapes import MAX_SHAPED_VERTICES
from ...model.ties import Tie, ties_between
from .naming import is_found

Drawing = dict[str, Any]

_MEMBERS_DRAWN = 12
_LIKELY = 0.5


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
    # What fits a rule at another size lacks nothing.
    ours, theirs = compare(pairing, use_coordinates=False, differences=bool(row.mapping) and row.rule is None)
    return asdict(ours), asdict(theirs)


def example_alone(result: QueryResult, row: Nomination) -> Drawing | None:
    """The first example, in the colours of the graph that `row` is in."""
    try:
        return asdict(alone(result.pull_example(result.query.examples[0]).graph, row.subgraph.host))
    except (ConflictError, NotFoundError):
        return None


def group_so_far(
    result: QueryResult, rows: Sequence[Nomination]
) -> tuple[Drawing | None, dict[int, tuple[Tie, ...]]]:
    """A picture of the given members with the likeliest others, and by rank how `rows` are tied to them."""
    try:
        examples = list(map(result.pull_example, result.query.examples))
    except (ConflictError, NotFoundError):
        return None, {}
    host, given = examples[0].host, np.unique(np.concatenate([each.members for each in examples]))
    present = [row for row in rows if row.vertex in host.position_of]
    members = np.union1d(given, host.positions(str(row.vertex) for row in present))
    graph, own = host.induced(members), np.searchsorted(members, given)
    ties = {row.rank: ties_between(graph, graph.position_of[str(row.vertex)], own) for row in present}
    first = [row for row in result[:_MEMBERS_DRAWN] if row.vertex in host.position_of]
    # Without chances, the order is all there is to go by.
    likely = [str(row.vertex) for row in first if row.probability is None or row.probability >= _LIKELY]
    if len(given) + len(likely) > MAX_SHAPED_VERTICES or host.coordinates is not None:
        return None, ties
    drawing = asdict(alone(host.induced(np.union1d(given, host.positions(likely))), host))
    drawing["vertex_differences"] = [
        "extra" * (each["id"] in likely) for each in drawing["picture"]["vertices"]
    ]
    return drawing, ties
