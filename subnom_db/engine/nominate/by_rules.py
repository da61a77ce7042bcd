"""The ranking of a case's others: the instances of its rules, and in the same list its near misses."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ...model.records import RuleRecord
from ...model.requests import DeltaSettings
from ...model.text import counted, listed
from ...model.ties import ties_of
from ..calibration.checks import kept_below
from ..fitted import NUMBERS
from ..kernels.logistic import logistic
from ..limits import MAX_CASE_EDGES
from ..patterns.exact import exact_occurrences
from ..patterns.occurrences import Occurrences
from ..patterns.shape import Shape
from ..rules.cases import case_of
from ..rules.choice import Chosen, choose
from ..rules.hops import hops_for
from ..rules.instances import Instances
from ..rules.scoring import InstanceScores
from ..rules.search import Family, RuleSearch
from ..rules.timing import InOrder
from ..rules.wording import rule_pattern, rule_words
from .candidates import Candidate, is_community

_DIFFERENCE_COST = 3.0
"""Minus the prior log-odds of each way in which a near miss departs from the case."""
_NATS_PER_DELTA = 4.0
"""Scores are squeezed between 0 and 1 on this scale, to give a Δ."""
_UNREVIEWED = 0.9
"""Real graphs hold much that is neither chance nor of the case's kind, and only answers can tell how much."""
_EDGES_NAMED = 15


class _Table(NamedTuple):
    """Scored candidates: the instances of the rule with this number, or else some near misses."""

    family: Family
    found: Instances
    scores: InstanceScores
    rule: int | None = None
    near_misses: Sequence[Candidate] = ()


class _Result(NamedTuple):
    subgraph: Subgraph
    example: int
    mapping: IntArray | None
    exact: bool
    evidence: dict[str, float]
    differences: Callable[[], tuple[str, ...]]


def rule_search(
    examples: Sequence[Subgraph],
    host: Graph,
    settings: DeltaSettings,
    free: BoolArray,
    fixed: Sequence[str],
    chances: Mapping[str, float] | None,
) -> RuleSearch | None:
    """None unless the examples are cases, with a rule that is worth a search."""
    if not all(type(each.host) is Graph and each.size <= MAX_CASE_EDGES for each in examples):
        return None
    is_marked = (
        host.times is not None
        or host.vertex_types
        or host.edge_types
        or (host.directed and (host.weights != 1).any())
    )
    if (
        not host.n_edges
        or not (is_marked or fixed)
        or max(each.graph.n_edges for each in examples) > MAX_CASE_EDGES
    ):
        return None
    hops = hops_for(host)
    cases = [case_of(each, hops if each.host is host else hops_for(each.host)) for each in examples]
    for example, case in zip(examples, cases, strict=True):
        # A community is held together by all its edges, and not by a few unusual ones.
        if (
            example.edges is None
            and case.hops.partners.sum() < example.graph.n_edges
            and is_community(example)
        ):
            return None
    search = RuleSearch(cases, hops, None if free.all() else free, fixed, settings.features, chances)
    return search if search.families else None


def rank_by_rules(
    search: RuleSearch,
    given: Sequence[Subgraph],
    near_misses: Mapping[Candidate, float],
    left_out: Sequence[Subgraph],
    top: int,
) -> Occurrences:
    """The search's first cases were made from the `given` examples. None of `left_out` is listed."""
    host, listings = search.host, search.listings
    tables = [_Table(each.family, each.found, each.scores, number) for number, each in enumerate(listings)]
    if not listings[0].family.skeleton.is_route:
        # A route that nearly leads somewhere does not lead there.
        tables += [_near_miss_table(search, list(near_misses), number) for number in listings[0].family.fits]
    known = [
        host.hops_of(each.host.edges_among(each.members) if each.edges is None else each.edges)
        for each in [*(case.subgraph for case in search.cases[: len(given)]), *left_out]
        if each.host is host.graph
    ]
    numbers = NUMBERS["rule with a spine" if listings[0].family.skeleton.leg else "rule with an anchor"]
    totals = [(table.found, _log_odds(table, near_misses, numbers)) for table in tables]
    chosen = list(choose(host, totals, known, top))
    if search.chances.get(InOrder.name, 0) > 0.5:
        chosen = _backwards_last(chosen, tables)
    results = [_result(search, len(given), tables[each.source], each) for each in chosen]
    scores = np.array([each.score for each in chosen], dtype=np.float64)
    weights = np.array([search.weight(each) for each in listings])
    rules = [
        RuleRecord(
            rule_words(each.rule, host),
            rule_pattern(each.rule, host, search.fixed),
            float(weight),
            each.matches,
            each.complete,
            tuple(condition.name for condition in each.rule.conditions),
            tuple(other.name for other in each.family.conditions if other not in each.rule.conditions),
            each.rule.skeleton.is_route,
        )
        for each, weight in zip(listings, weights / weights.sum(), strict=True)
    ]
    names = ["chance", "likeness", *search.chances]
    return Occurrences(
        members=[each.subgraph.members for each in results],
        example=np.array([each.example for each in results], dtype=np.int64),
        mapping=[each.mapping for each in results],
        exact=np.array([each.exact for each in results], dtype=bool),
        delta=logistic(-2 * scores / _NATS_PER_DELTA),
        probability=kept_below(logistic(numbers["constant"] + numbers["log-odds"] * scores), _UNREVIEWED),
        evidence={name: np.array([each.evidence.get(name, np.nan) for each in results]) for name in names},
        differences=lambda row: results[row].differences(),
        complete=False,
        equal_places=int(np.count_nonzero(scores == scores[:1])),
        used=listed(["its form", *(name for name, chance in search.chances.items() if chance > 0.5)]),
        notes=(f"The likeliest rule is {rules[0].words}.", *_edges_taken(search, given)),
        edges=[each.subgraph.edges for each in results],
        rule=[tables[each.source].rule for each in chosen],
        rules=tuple(rules),
        conditions=tuple(search.chances.items()),
    )


def _log_odds(
    table: _Table, as_copies: Mapping[Candidate, float], numbers: Mapping[str, float]
) -> FloatArray:
    """Before calibration by `numbers`. A near miss has the better of two accounts: the rule's, and as a copy.

    So a damaged copy that is far closer than chance and than any other is not lost among a rule's instances.
    """
    by_rule = table.scores.log_odds(table.family.log_weight)
    if not table.near_misses:
        return by_rule
    as_copy = np.array([as_copies[each] for each in table.near_misses])
    scores = (logit(as_copy) - numbers["constant"]) / numbers["log-odds"]
    return np.where(as_copy > 0.5, np.maximum(by_rule, scores), by_rule)


def _backwards_last(chosen: list[Chosen], tables: Sequence[_Table]) -> list[Chosen]:
    """What runs against the order in time comes after all of the same form that keep to it."""
    backwards = [_breaks(tables[each.source], each.row, InOrder.name) for each in chosen]
    floors: dict[Family, float] = {}
    for each in (each for each, is_back in zip(chosen, backwards, strict=True) if not is_back):
        floors[tables[each.source].family] = each.score
    capped = [
        each._replace(score=min(each.score, floors.get(tables[each.source].family, np.inf) - 1e-3))
        if is_back
        else each
        for each, is_back in zip(chosen, backwards, strict=True)
    ]
    return sorted(capped, key=lambda each: -each.score)


def _near_miss_table(search: RuleSearch, candidates: Sequence[Candidate], number: int) -> _Table:
    """The case's own steps, moved to where each near miss has a hop for them, so that both score alike."""
    host, family, case = search.host, search.listings[0].family, search.cases[number].hops
    fit, columns, costs = family.fits[number], [], []
    kept: list[Candidate] = []
    ours = np.arange(len(case))[:, None] if case.parts is None else case.parts[:, :2]
    for candidate in (each for each in candidates if each.example == number):
        assert candidate.compared is not None and candidate.mapping is not None
        stand_ins = candidate.compared.stand_ins(candidate.row)
        theirs = np.where(ours >= 0, stand_ins[ours], stand_ins[ours[:, :1]])
        hops = np.where((theirs >= 0).all(axis=1), host.by_edge(theirs[:, 0]), -1)
        there = hops[fit.hop] >= 0
        if 2 * there.sum() > len(there):
            before = np.where(fit.before >= 0, hops[fit.before], -1)
            steps = fit.slot, hops[fit.hop], before, candidate.mapping[fit.near], candidate.mapping[fit.far]
            columns.append(np.array([np.full(len(there), len(kept)), *steps])[:, there])
            kept.append(candidate)
            costs.append(_DIFFERENCE_COST * max(np.count_nonzero(hops < 0), 1))
    table = np.hstack([np.zeros((6, 0), dtype=np.int64), *columns])
    anchors = np.array(
        [each.mapping[fit.anchors[0]] for each in kept if each.mapping is not None], dtype=np.int64
    )
    found = Instances(host, family.skeleton, host.time_step, anchors, *table)
    scores = search.scores(family, found)
    return _Table(family, found, scores._replace(total=scores.total - costs), None, kept)


def _breaks(table: _Table, row: int, condition: str) -> bool:
    return condition in table.scores.broken and bool(table.scores.broken[condition][row])


def _result(search: RuleSearch, n_given: int, table: _Table, chosen: Chosen) -> _Result:
    host, row, scores = search.host, chosen.row, table.scores
    broken = [name for name in scores.broken if _breaks(table, row, name)]
    evidence = {
        "chance": float(logistic(-scores.ratio[row] / _NATS_PER_DELTA)),
        "likeness": float(logistic(-scores.likeness[row] / _NATS_PER_DELTA)),
        **{name: float(name in broken) for name in scores.broken},
    }
    unlike: tuple[str, ...] = (f"It differs in {listed(broken)}.",) if broken else ()
    if table.rule is None:
        miss = table.near_misses[row]
        return _Result(
            miss,
            miss.example,
            miss.mapping,
            miss.exact,
            evidence,
            lambda: miss.differences(search.features) + unlike,
        )
    subgraph = Subgraph.of_edges(host.graph, host.edges_of(table.found.hops_of(row)))
    cases = [case.subgraph for case in search.cases[:n_given]]
    closest = min(range(n_given), key=lambda number: abs(cases[number].size - subgraph.size))
    case, mapping = cases[closest], _mapping(cases[closest], subgraph)
    sizes = [(len(each.members), len(each.graph.sources)) for each in (subgraph, case)]
    if sizes[0] != sizes[1]:
        has = f"{counted(sizes[0][0], 'vertex', 'vertices')} and {counted(sizes[0][1], 'edge')}"
        unlike = (f"It has {has}, where the example has {sizes[1][0]:,} and {sizes[1][1]:,}.", *unlike)
    return _Result(subgraph, closest, mapping, mapping is not None, evidence, lambda: unlike)


def _mapping(case: Subgraph, instance: Subgraph) -> IntArray | None:
    """The vertex that stands for each of the case's, if the instance is a copy of it."""
    if case.size != instance.size or case.graph.n_edges > instance.graph.n_edges:
        return None
    everywhere: BoolArray = np.ones(instance.size, dtype=bool)
    shape = Shape(Subgraph.whole(case.graph), instance.graph, everywhere, lenient=True)
    images = exact_occurrences(shape, 1).images
    return instance.members[shape.index.positions[images[0]]] if len(images) else None


def _edges_taken(search: RuleSearch, given: Sequence[Subgraph]) -> list[str]:
    notes = []
    for example, case in zip(given, search.cases, strict=False):
        taken = case.subgraph.graph
        if example.edges is None and taken.n_edges < example.graph.n_edges:
            ties = [tie.words for tie in ties_of(taken)[:_EDGES_NAMED]] + ["…"] * (
                taken.n_edges > _EDGES_NAMED
            )
            among = f"Of the {example.graph.n_edges:,} edges among the example's vertices"
            notes.append(f"{among}, these {taken.n_edges:,} were taken as the case: {'; '.join(ties)}.")
    return notes
