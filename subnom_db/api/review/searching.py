"""Search again with what a review has taught, for the cases that the query never stored.

The stored cases keep their scores. Those that a reviewer has confirmed are no fair sample, since they were
asked about for ranking high, and scoring by them as examples ranks the remaining true cases lower.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...model.address import Address
from ...model.graph import Subgraph
from ...model.results import Nomination, QueryResult
from ..query.found import rank_found
from ..query.pipeline import Search
from ..sources.stored import StoredSources


def searched_again(
    sources: StoredSources, old: QueryResult, answers: Mapping[int, bool], chances: Mapping[str, float] | None
) -> QueryResult:
    """The rows of `old`, which is in its first order, and after them any that are new.

    `answers` are by place in `old`, and `chances` replace those that the conditions of a rule matter.
    """
    query, scope = old.query, Address.parse(old.query.scope)
    host = sources[scope.graph].host
    judged = [
        (Subgraph(host, case.members, edges=case.edges), is_yes)
        for place, is_yes in answers.items()
        if (case := old[place].subgraph).graph.n_edges
    ]
    search = Search(sources, [scope], query.settings, judged=judged, chances=chances)
    ranked = rank_found(search, scope, search.pull(query.examples))
    found = search.result(query.examples, ranked._replace(id=f"{query.id}-{query.searches + 2}"))
    # Where the confirmed cases have no rule in common, the search falls back on copies of the example.
    listed = [replace(row, query=query.id) for row in found if found.query.rules]
    rows, rules = _rescored(old, listed, answers), list(query.rules)
    for row in _never_stored(old, listed, answers):
        number = None
        if row.rule is not None:
            # The first search's rules keep all the weight, which the verdicts divide between them.
            rule = found.query.rules[row.rule - 1]
            if rule.pattern not in (each.pattern for each in rules):
                rules.append(replace(rule, weight=0, keeps=(), drops=()))
            number = [each.pattern for each in rules].index(rule.pattern) + 1
        rank = len(rows) + 1
        rows.append(
            replace(
                row, rank=rank, first_rank=rank, rule=number, new=True, search_probability=row.probability
            )
        )
    now = replace(
        query,
        searches=query.searches + 1,
        searched_with=tuple((place + 1, is_yes) for place, is_yes in answers.items()),
        rules=tuple(rules),
        candidates=len(rows),
    )
    return replace(old, query=now, nominations=tuple(rows))


def _rescored(old: QueryResult, listed: list[Nomination], answers: Mapping[int, bool]) -> list[Nomination]:
    """A case that an earlier search of the review added stands or falls with this one, until it is judged."""
    chance_of = {row.identity: row.probability for row in listed}
    return [
        row
        if row.search_probability is None or place in answers
        else replace(row, search_probability=chance_of.get(row.identity, 0.0))
        for place, row in enumerate(old)
    ]


def _never_stored(
    old: QueryResult, listed: list[Nomination], answers: Mapping[int, bool]
) -> list[Nomination]:
    """Those of `listed` that are no stored case, nor a variant of one that the search has dropped.

    The search itself keeps its cases apart from each other and from the judged ones.
    """
    stored, again = {row.identity for row in old}, {row.identity for row in listed}
    displaced = [
        set(row.members)
        for place, row in enumerate(old)
        if row.search_probability is None and row.identity not in again and place not in answers
    ]
    return [
        row
        for row in listed
        if row.identity not in stored
        for members in [set(row.members)]
        if not any(2 * len(members & other) >= len(members | other) for other in displaced)
    ]
