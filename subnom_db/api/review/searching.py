"""Search again for a query's cases, with what its review has taught, and fold the result into the query."""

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

    `answers` are by place in `old`. Each row gets its `search_rank`: the cases that the search lists come
    first, and those that it no longer does follow in their old order.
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
    now = replace(
        query,
        searches=query.searches + 1,
        searched_with=tuple((place + 1, is_yes) for place, is_yes in answers.items()),
        first_conditions=query.first_conditions if query.searches else query.conditions,
    )
    if not found.query.rules:
        # The confirmed cases have no rule in common, so the last search that found one still stands.
        return replace(old, query=now)
    rows, rules = _merged(old, found, answers), list(found.query.rules)
    # A row that was not found again still fits its old rule, which stays on the list with no weight.
    kept = {rule.pattern: number for number, rule in enumerate(rules, start=1)}
    for place, row in enumerate(rows):
        if row.rule is not None and row.search_rank is not None and row.search_rank > len(found):
            rule = query.rules[row.rule - 1]
            if rule.pattern not in kept:
                rules.append(replace(rule, weight=0, keeps=(), drops=()))
                kept[rule.pattern] = len(rules)
            rows[place] = replace(row, rule=kept[rule.pattern])
    now = replace(
        now,
        rules=tuple(rules),
        conditions=found.query.conditions,
        candidates=len(rows),
        evidence_names=tuple(dict.fromkeys([*query.evidence_names, *found.query.evidence_names])),
        used=found.used,
        notes=found.query.notes,
    )
    return replace(old, query=now, nominations=tuple(rows))


def _merged(old: QueryResult, found: QueryResult, answers: Mapping[int, bool]) -> list[Nomination]:
    rows, place_of = list(old), {row.identity: place for place, row in enumerate(old)}
    left = dict.fromkeys(sorted(range(len(old)), key=lambda place: old[place].search_rank or place + 1))
    for row in found:
        new = replace(row, query=old.id, search_rank=row.rank, search_probability=row.probability)
        if (place := place_of.get(new.identity)) in left:
            del left[place]
            first = old[place]
            rows[place] = replace(
                new,
                block=first.block,
                rank=first.rank,
                first_rank=first.first_rank,
                probability=first.probability,
            )
        else:
            rows.append(replace(new, rank=len(rows) + 1, first_rank=len(rows) + 1, new=True))
    least = min((row.probability or 0 for row in found), default=1)
    for rank, place in enumerate(left, start=len(found) + 1):
        chance = old[place].latest_probability
        # A judged case is left out of the search, and keeps the chance that its answer is set against.
        if chance is not None and place not in answers:
            chance = min(chance, least)
        rows[place] = replace(old[place], search_rank=rank, search_probability=chance)
    return rows
