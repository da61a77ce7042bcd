"""The rules that a query's examples could follow, as its verdicts weigh them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.errors import InputError
from ...model.limits import MAX_NOMINATIONS
from ...model.results import QueryResult
from ...store.connection import Store
from .recording import show


@dataclass(frozen=True)
class WeighedRule:
    rule: int
    """Its number, by which the query's results name it."""
    words: str
    pattern: str
    """Cypher, which `pattern` takes too."""
    weight: float
    matches: int
    """How many sets of vertices were found to fit it, the example's included."""
    complete: bool
    """Whether that is all of them."""
    results: int
    """How many of the query's results it accounts for."""


def rules(store: Store, query: str) -> list[WeighedRule]:
    """List the rules that a query's examples could be instances of.

    Parameters
    ----------
    query
        The id of a stored query by example.

    Returns
    -------
    list of WeighedRule
        Likeliest first, after any verdicts. Each has its `words`, a `pattern` that can be edited and run, its
        `weight` and its number of `matches`.

    Examples
    --------
    >>> likeliest = db.rules(db.nominate("demo-case", "demo-bank").id)[0]
    >>> likeliest.words.split(",")[0]
    'a ring of 3 to 12 accounts'
    """
    result = show(store, query, top=MAX_NOMINATIONS, reviewed=False)
    if not result.query.rules:
        raise InputError(
            f"Query {query} has no rules. They are made from a case that is searched for, if it has a part "
            "that repeats and is marked out by times, amounts, types or a vertex in `fix`."
        )
    reviewed = show(store, query, top=MAX_NOMINATIONS) if result.query.verdicts else ()
    return weighed_rules(result, {row.first_rank: row.answer for row in reviewed})


def weighed_rules(result: QueryResult, answer_at: Mapping[int, str | None]) -> list[WeighedRule]:
    """`result` is the first ranking, and `answer_at` has the answers by rank in that."""
    query, weights = result.query, [rule.weight for rule in result.query.rules]
    answers = np.array([{"yes": 1, "no": 0}.get(answer_at.get(row.rank) or "", np.nan) for row in result])
    if query.rules and not np.isnan(answers).all():
        from ...engine.review.cases import FoundCases
        from ...engine.rules.verdicts import reweigh, rule_weights

        cases = FoundCases.of(result)
        after = reweigh(cases.chances, cases.broken, np.nan_to_num(cases.probability), answers).chances
        weights = rule_weights(query.rules, cases.chances, after).tolist()
    fitting = [row.rule for row in result]
    found = [
        WeighedRule(
            number, rule.words, rule.pattern, weight, rule.matches, rule.complete, fitting.count(number)
        )
        for number, (rule, weight) in enumerate(zip(query.rules, weights, strict=True), start=1)
    ]
    return sorted(found, key=lambda rule: -rule.weight)
