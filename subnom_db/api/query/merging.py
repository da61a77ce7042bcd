"""The rankings of several scopes as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import merge
from itertools import islice
from statistics import fmean

from ...model.records import RuleRecord
from .pipeline import Ranked, Row


def merged(parts: Sequence[Ranked], by: str, kept: int) -> Ranked:
    """Ordered by the field `by`. What two scopes share is listed once."""
    if len(parts) == 1:
        return parts[0]
    rules, rankings = _rules_in_common(parts)
    rows: dict[tuple[str, bytes], Row] = {}
    for row in merge(*rankings, key=lambda row: row.fields[by], reverse=by == "score"):
        rows.setdefault((row.graph, row.subgraph.members.astype("i8").tobytes()), row)
    said = [part.complete for part in parts if part.complete is not None]
    cut = any(row.fields.get("exact") for row in islice(rows.values(), kept, None))
    whole = all(said) and not cut if said else None
    # What each scope said of its own list does not hold for the merged one.
    listed = (
        "Every exact occurrence is listed."
        if whole
        else f"There {'are' if cut else 'may be'} more exact occurrences than these."
    )
    return Ranked(
        list(islice(rows.values(), kept)),
        "; ".join(dict.fromkeys(part.used for part in parts if part.used)),
        sum(part.candidates for part in parts),
        (listed,) if said and not rules else (),
        whole,
        rules=rules,
        conditions=_mean_chances(parts),
    )


def _rules_in_common(parts: Sequence[Ranked]) -> tuple[tuple[RuleRecord, ...], list[list[Row]]]:
    """One list of all the scopes' rules, and each scope's rows with their rules' numbers in that list.

    It starts with every scope's likeliest rule, and the scopes share its weight equally.
    """
    sharing = sum(bool(part.rules) for part in parts)
    places = sorted((place, scope) for scope, part in enumerate(parts) for place in range(len(part.rules)))
    own = [parts[scope].rules[place] for place, scope in places]
    rules = tuple(replace(rule, weight=rule.weight / sharing) for rule in own)
    numbers = {key: number for number, key in enumerate(places, start=1)}

    def renumbered(row: Row, scope: int) -> Row:
        if (rule := row.fields.get("rule")) is None:
            return row
        return row._replace(fields={**row.fields, "rule": numbers[rule - 1, scope]})

    return rules, [[renumbered(row, scope) for row in part.rows] for scope, part in enumerate(parts)]


def _mean_chances(parts: Sequence[Ranked]) -> tuple[tuple[str, float], ...]:
    """Each condition's chance of mattering, over the scopes that have it."""
    chances = defaultdict(list)
    for part in parts:
        for name, chance in part.conditions:
            chances[name].append(chance)
    return tuple((name, fmean(each)) for name, each in chances.items())
