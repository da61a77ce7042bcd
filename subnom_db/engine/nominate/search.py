"""Search by example: the exact occurrences of an example, and then its near misses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ..patterns.listing import list_exact
from ..patterns.occurrences import Occurrences
from ..patterns.sketch import PatternGraph
from ..settings import DeltaSettings

if TYPE_CHECKING:
    from .candidates import Candidate


def find_occurrences(
    examples: Sequence[Subgraph],
    scope: Subgraph,
    settings: DeltaSettings,
    *,
    exact: bool = False,
    induced: bool = False,
    top: int = 20,
    allowed: BoolArray | None = None,
    seeds: Sequence[IntArray] = (),
) -> Occurrences:
    """Find the places in `scope` that are most like the examples.

    Parameters
    ----------
    examples
        Parts of any graph, whole graphs or patterns.
    exact
        List each set of vertices that holds an example, the example's own included, and nothing else.
    induced
        Like `exact`, but with no further edges among the vertices.
    top
        The most results to return. It also bounds the work.
    allowed
        For each vertex of the scope's host, whether a result may hold it.
    seeds
        The scope's blocks, if it has any. Where blocks could help and none are given, they are estimated.

    >>> from subnom_db.engine.patterns.sketch import pattern_graph
    >>> graph = pattern_graph("(a:Person)-[:KNOWS]->(b:Person)-[:KNOWS]->(c:Person)-[:OWNS]->(:Car)")
    >>> example = pattern_graph("(:Person)-[:KNOWS]->(:Person)")
    >>> examples, scope = [Subgraph.whole(example)], Subgraph.whole(graph)
    >>> found = find_occurrences(examples, scope, DeltaSettings(), exact=True)
    >>> sorted(graph.ids[members].tolist() for members in found.members), found.complete
    ([['a', 'b'], ['b', 'c']], True)
    """
    free = _free(examples, scope, allowed)
    if (
        exact
        or induced
        or any(isinstance(each.host, PatternGraph) and not each.host.has_near_misses for each in examples)
    ):
        return list_exact(examples, scope, settings, top, free, induced=induced)
    from .candidates import Proposal
    from .ordering import in_order

    return in_order(Proposal(examples, scope, settings, free, top, seeds))


def propose(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, top: int = 20
) -> list["Candidate"]:
    """The candidates that `find_occurrences` ranks, for ranking them in another way."""
    from .candidates import Proposal

    return Proposal(examples, scope, settings, _free(examples, scope, None), top).candidates


def _free(examples: Sequence[Subgraph], scope: Subgraph, allowed: BoolArray | None) -> BoolArray:
    if not examples or not all(example.size for example in examples):
        raise InputError("A query needs at least one example, and an example at least one vertex.")
    free = np.full(scope.host.n_vertices, scope.size == scope.host.n_vertices)
    if scope.size < len(free):
        free[scope.members] = True
    return free if allowed is None else free & allowed
