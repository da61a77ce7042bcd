"""Search by example: the instances of a case's rules, or else its copies, near misses and regions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import InputError, NotFoundError
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ..limits import NEAR_MISS_EDGES
from ..patterns.listing import list_exact
from ..patterns.occurrences import Occurrences
from ..patterns.sketch import PatternGraph

if TYPE_CHECKING:
    from .candidates import Proposal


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
    fixed: Sequence[str] = (),
    judged: Sequence[tuple[Subgraph, bool]] = (),
    chances: Mapping[str, float] | None = None,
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
    fixed
        The ids of vertices of the examples that every result must hold, in the same place.
    judged
        Cases with their verdicts. Rules learn from those with a yes, and list none of them again.
    chances
        That each named condition of a rule matters, in place of what the examples suggest.

    Returns
    -------
    Occurrences
        The results, best first, with any rules that were found.

    Examples
    --------
    >>> from subnom_db.engine.patterns.sketch import pattern_graph
    >>> graph = pattern_graph("(a:Person)-[:KNOWS]->(b:Person)-[:KNOWS]->(c:Person)-[:OWNS]->(:Car)")
    >>> example = pattern_graph("(:Person)-[:KNOWS]->(:Person)")
    >>> examples, scope = [Subgraph.whole(example)], Subgraph.whole(graph)
    >>> found = find_occurrences(examples, scope, DeltaSettings(), exact=True)
    >>> sorted(graph.ids[members].tolist() for members in found.members), found.complete
    ([['a', 'b'], ['b', 'c']], True)
    """
    free = _free(examples, scope, allowed)
    _check_fixed(examples, scope, fixed)
    only_exact = (isinstance(each.host, PatternGraph) and not each.host.has_near_misses for each in examples)
    if exact or induced or any(only_exact):
        return list_exact(examples, scope, settings, top, free, induced=induced, fixed=fixed)
    from .by_rules import rank_by_rules, rule_search
    from .candidates import Proposal
    from .ordering import in_order

    confirmed = [case for case, is_yes in judged if is_yes]
    search = rule_search([*examples, *confirmed], scope.host, settings, free, fixed, chances)
    if search is None:
        return in_order(Proposal(examples, scope, settings, free, top, seeds, fixed))
    cases = [case.subgraph for case in search.cases[: len(examples)]]
    proposal = Proposal(cases, scope, settings, free, top, fixed=fixed)
    near_misses = proposal.copies(timed=search.host.timed) if scope.host.n_edges <= NEAR_MISS_EDGES else {}
    return rank_by_rules(search, examples, near_misses, [case for case, _ in judged], top)


def copy_search(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, top: int = 20
) -> "Proposal":
    """The copies, near misses and regions that `find_occurrences` ranks where there is no rule."""
    from .candidates import Proposal

    return Proposal(examples, scope, settings, _free(examples, scope, None), top)


def _free(examples: Sequence[Subgraph], scope: Subgraph, allowed: BoolArray | None) -> BoolArray:
    if not examples or not all(example.size for example in examples):
        raise InputError("A query needs at least one example, and an example at least one vertex.")
    free = np.full(scope.host.n_vertices, scope.size == scope.host.n_vertices)
    if scope.size < len(free):
        free[scope.members] = True
    return free if allowed is None else free & allowed


def _check_fixed(examples: Sequence[Subgraph], scope: Subgraph, fixed: Sequence[str]) -> None:
    for example in examples if fixed else ():
        if isinstance(example.host, PatternGraph):
            raise InputError("A pattern fixes a vertex itself, as in (a {id: '17'}). Leave out `fix`.")
        for vertex in sorted(set(fixed).difference(example.ids.tolist())):
            raise NotFoundError.among("vertex of the example to `fix` called", vertex, example.ids)
        scope.host.positions(fixed)
