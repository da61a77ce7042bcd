"""From one case to its rules and its others, in memory."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import hypothesis
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subnom_db
from benchmarks import rule_cases
from benchmarks.rule_cases import TYPOLOGIES, accounts, as_vertices, is_same
from subnom_db.engine.patterns.matcher import find_matches
from subnom_db.engine.patterns.parser import parse_pattern
from subnom_db.engine.rules import walks
from subnom_db.engine.rules.cases import case_of
from subnom_db.engine.rules.hops import hops_for
from subnom_db.engine.rules.verdicts import reweigh
from subnom_db.engine.simulate.bank import known_case, labelled_bank
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.types import Types

bank = cache(labelled_bank)


@cache
def small(transaction_nodes=False):
    labelled = rule_cases.planted(rule_cases.payments(3, 1_000, 3_000), 3, 6)
    return rule_cases.with_transaction_nodes(labelled) if transaction_nodes else labelled


def members(result):
    return [row.subgraph.members for row in result]


def kinds(result):
    kind_of = {frozenset(ring.ids): kind for kind, rings in bank().rings.items() for ring in rings}
    return [kind_of.get(frozenset(row.members)) for row in result]


def assert_rules_return_their_results(graph, result, may_be_partial=lambda pattern: False):
    numbers = sorted({row.rule for row in result if row.rule})
    assert numbers
    for number in numbers:
        matches = find_matches(parse_pattern(result.query.rules[number - 1].pattern), graph)
        returned = {frozenset(each.tolist()) for batch in matches for each in batch.member_lists()}
        assert matches.complete or may_be_partial(result.query.rules[number - 1].pattern)
        assert {frozenset(row.subgraph.members.tolist()) for row in result if row.rule == number} <= returned


def test_the_demo_finds_rings_of_every_size_above_the_decoys():
    result = subnom_db.nominate(bank().graph, known_case())
    assert kinds(result)[:6] == ["laundering"] * 6 and "known" not in kinds(result)
    assert sorted(row.size for row in result[:6]) == [3, 4, 5, 6, 8, 10]
    assert all(row.rule == 1 and row.probability > 0.5 > result[6].probability for row in result[:6])
    words = result.query.rules[0].words
    assert words.startswith("a ring of 3 to 12 accounts, each PAID edge within") and "% of the last" in words
    assert result.query.rules[0].matches == 7 and result.query.rules[0].complete
    planted = {tuple(ring.edges.tolist()) for ring in bank().rings["laundering"]}
    assert {row.edges for row in result[:6]} == planted
    assert_rules_return_their_results(bank().graph, result[:12])


def test_a_copy_that_runs_backwards_comes_after_every_one_that_runs_forwards():
    result = subnom_db.nominate(bank().graph, known_case())
    found = kinds(result)
    forwards = [rank for rank, kind in enumerate(found) if kind not in (None, "backwards in time")]
    backwards = [rank for rank, kind in enumerate(found) if kind == "backwards in time"]
    assert len(forwards) == 11 and len(backwards) == 2 and min(backwards) > max(forwards)
    assert "the order in time" in result[backwards[0]].differences[-1]


@pytest.mark.parametrize("transaction_nodes", [False, True])
@pytest.mark.parametrize("typology", ["cycle", "bipartite", "scatter_gather", "fan_in"])
def test_one_case_gives_others_of_other_sizes(typology, transaction_nodes):
    labelled = small(transaction_nodes)
    example = labelled.examples(typology)[1]
    result = subnom_db.nominate(labelled.graph, example, top=20)
    others = [accounts(case) for case in labelled.measured(typology) if case is not example]
    found = [case for case in others if any(is_same(case, accounts(row.subgraph)) for row in result)]
    assert (
        len(found) >= (0.5 if typology == "fan_in" else 0.75) * len(others) and len(set(map(len, found))) > 1
    )
    for case in labelled.cases[typology]:
        assert sum(is_same(accounts(case), accounts(row.subgraph)) for row in result) <= (case is not example)


@pytest.mark.parametrize(
    ("typology", "transaction_nodes"), [*((each, False) for each in TYPOLOGIES), ("fan_in", True)]
)
def test_a_printed_rule_returns_the_results_that_fit_it(typology, transaction_nodes):
    labelled = small(transaction_nodes)
    result = subnom_db.nominate(labelled.graph, labelled.examples(typology)[1], top=8)
    assert_rules_return_their_results(labelled.graph, result)


def test_the_same_case_gives_the_same_list_as_edges_as_vertices_and_as_its_own_graph():
    graph, case = bank().graph, bank().rings["known"][0]
    # An old payment between two of its accounts is no part of the case.
    edges = np.r_[np.arange(graph.n_edges), case.edges[0]]
    graph = graph.part(np.arange(graph.n_vertices), edges)
    graph.targets[-1], graph.weights[-1] = graph.sources[case.edges[0]], 120
    graph.sources[-1] = graph.targets[case.edges[0]]
    graph.edge_properties["day"][-1] = (graph.times[case.edges[0]] + 90) % 180
    forms = Subgraph.of_edges(graph, case.edges), set(case.ids), known_case()
    results = [subnom_db.nominate(graph, form, top=10) for form in forms]
    assert len({tuple(row.edges for row in result) for result in results}) == 1
    assert "Of the 6 edges among the example's vertices, these 5 were taken" in results[1].query.notes[1]


def test_dates_on_transaction_nodes_are_times():
    labelled = small(transaction_nodes=True)
    seconds = labelled.graph.properties["time"]
    dates = object_array([datetime.fromtimestamp(each, UTC) if each == each else None for each in seconds])
    graph = replace(labelled.graph, properties={"amount": labelled.graph.properties["amount"], "time": dates})
    result = subnom_db.nominate(graph, replace(labelled.examples("cycle")[2], host=graph), top=4)
    assert "each transaction within" in result.query.rules[0].words
    assert "duration({" in result.query.rules[0].pattern
    # A rival rule sets no limit on time, and listing all its rings of up to 15 passes the limit on work.
    assert_rules_return_their_results(graph, result, may_be_partial=lambda pattern: "duration" not in pattern)


def test_a_ring_keeps_what_hangs_from_it_at_any_size():
    graph, rings = bank().graph, [*bank().rings["known"], *bank().rings["laundering"]]
    owning = np.flatnonzero(graph.edge_types.having("OWNS"))
    owned = [np.r_[ring.edges, owning[np.isin(graph.targets[owning], ring.members)]] for ring in rings]
    result = subnom_db.nominate(graph, Subgraph.of_edges(graph, owned[0]), top=6)
    assert {row.edges for row in result} == {tuple(sorted(each.tolist())) for each in owned[1:]}
    assert_rules_return_their_results(graph, result)


def test_a_shared_property_is_part_of_the_rule():
    graph, rings = bank().graph, bank().rings
    country = np.random.default_rng(0).choice(list("ABCDEFGH"), graph.n_vertices).astype(object)
    for ring in [*rings["known"], *rings["laundering"][:3]]:
        country[ring.members] = "A"
    graph = replace(graph, properties={"country": country})
    result = subnom_db.nominate(graph, Subgraph.of_edges(graph, rings["known"][0].edges), top=6)
    assert "country 'A' throughout" in result.query.rules[0].words
    assert [row.rule == 1 for row in result] == [True] * 3 + [False] * 3
    assert_rules_return_their_results(graph, result)


@pytest.mark.parametrize("form", [lambda route: route, as_vertices])
@pytest.mark.parametrize("user", ["n314", "n326", "n422"])
def test_one_route_gives_a_route_for_every_other_user(data, user, form):
    graph, routes = rule_cases.directory()
    result = subnom_db.nominate(graph, form(routes[user]), top=50)
    assert rule_cases.users_with_routes(result) >= routes.keys() - {user}
    assert result.query.rules[0].words.startswith("a route of 2 to 12 edges from a user to DOMAIN ADMINS")


def test_a_second_case_need_not_hold_the_target_of_the_first(data):
    graph, routes = rule_cases.directory()
    elsewhere = routes["n326"].edges[graph.ids[graph.targets[routes["n326"].edges]] != "n0"]
    result = subnom_db.nominate(graph, routes["n314"], Subgraph.of_edges(graph, elsewhere), top=5)
    assert result.query.rules and len(result) == 5


def test_one_ring_among_real_laundering_gives_the_others(data):
    labelled = rule_cases.laundering()
    examples = labelled.examples("cycle")
    shares = [labelled.found("cycle", [e], members(subnom_db.nominate(labelled.graph, e))) for e in examples]
    assert np.mean(shares) >= 0.85


def test_every_result_holds_a_fixed_vertex():
    labelled = small()
    graph, degrees = labelled.graph, np.bincount(labelled.graph.targets)
    for typology in "fan_in", "cycle":
        example = max(labelled.cases[typology], key=lambda case: degrees[graph.targets[case.edges]].max())
        fixed = graph.ids[max(graph.targets[example.edges], key=degrees.__getitem__)]
        result = subnom_db.nominate(graph, example, fix=[fixed], top=10)
        assert len(result) and all(fixed in row.members for row in result)
        assert all(repr(fixed) in rule.pattern for rule in result.query.rules)
    with pytest.raises(NotFoundError, match="to `fix`"):
        subnom_db.nominate(graph, example, fix=["nobody"])


def test_a_near_miss_joins_the_list_with_its_difference():
    graph, ring = bank().graph, bank().rings["laundering"][2]
    graph = graph.part(np.arange(graph.n_vertices), np.arange(graph.n_edges))
    case = Subgraph.of_edges(graph, bank().rings["known"][0].edges)
    for edges in case.edges, ring.edges:
        graph.weights[edges[np.argsort(graph.times[edges])]] = 1e6 * 0.97 ** np.arange(5)
    turned = ring.edges[np.argsort(graph.times[ring.edges])[2]]
    graph.sources[turned], graph.targets[turned] = graph.targets[turned], graph.sources[turned]
    (row,) = [row for row in subnom_db.nominate(graph, case) if set(row.members) == set(ring.ids)]
    assert row.rule is None and "runs the other way" in row.differences[0] and row.rank <= 20


def test_a_form_with_nothing_to_mark_it_out_has_no_rules():
    plain = replace(
        bank().graph,
        weights=np.ones(bank().graph.n_edges),
        time_name=None,
        edge_types=None,
        vertex_types=None,
    )
    result = subnom_db.nominate(plain, Subgraph.of_edges(plain, bank().rings["known"][0].edges), top=3)
    assert not result.query.rules and [row.size for row in result] == [5, 5, 5]


def test_verdicts_teach_which_conditions_matter():
    result = subnom_db.nominate(bank().graph, known_case())
    chances, first = dict(result.query.conditions), np.array([row.probability for row in result])
    evidence = {name: np.array([row.evidence.get(name, np.nan) for row in result]) for name in chances}
    unasked = reweigh(chances, evidence, first, np.full(len(first), np.nan))
    assert (unasked.probability == first).all() and not unasked.changed
    slow = np.array([kind == "over months" for kind in kinds(result)])
    after = reweigh(chances, evidence, first, np.where(slow, 1, np.nan))
    assert after.chances["the closeness in time"] < chances["the closeness in time"] - 0.1
    assert (after.probability[slow] > first[slow]).all()


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.booleans(), st.booleans())
@hypothesis.example(34315, True, True)
def test_any_case_in_any_timed_graph_gets_sound_results(seed, directed, as_edges):
    rng, size = np.random.default_rng(seed), 12
    count = int(rng.integers(4, 40))
    graph = Graph(
        object_array(list(map(str, range(size)))),
        *rng.integers(size, size=(2, count)),
        rng.choice([-2, 0, 1, 5, 400.5], count),
        directed,
        edge_properties={"time": np.where(rng.random(count) < 0.1, np.nan, rng.integers(50, size=count))},
        vertex_types=Types.of([each] for each in rng.choice(["A", "A", "A", "B"], size)),
        time_name="time",
    )
    example = Subgraph.of_edges(graph, np.argsort(graph.times)[: rng.integers(1, 7)])
    result = subnom_db.nominate(graph, example if as_edges else as_vertices(example), top=10)
    assert all(0 <= row.delta <= 1 and 0 <= (row.probability or 0) <= 1 for row in result)
    assert len({frozenset(row.members) for row in result}) == len(result)
    if any(row.rule for row in result):
        assert_rules_return_their_results(graph, result)


def test_a_row_that_is_likelier_than_its_conditions_allow_keeps_a_probability():
    broken = {"the order in time": np.array([1.0, 1, 0])}
    after = reweigh({"the order in time": 0.9}, broken, np.array([0.6, 0.3, 0.8]), np.array([0, np.nan, 1]))
    assert 0 < after.probability[1] < 0.3 and after.chances["the order in time"] > 0.9


def test_vertices_with_many_ordinary_payments_give_the_case_of_their_like_amounts():
    graph = rule_cases.payments(5, 1_000, 3_000)
    rng, ring = np.random.default_rng(5), np.arange(100, 105)
    ordinary = rng.permuted(np.tile(ring, (8, 1)), axis=1)[:, :2].T
    added = {
        "sources": np.r_[graph.sources, ordinary[0], ring],
        "targets": np.r_[graph.targets, ordinary[1], np.roll(ring, 1)],
        "weights": np.r_[graph.weights, rng.choice(graph.weights, 8), np.full(5, 60.0)],
        "edge_properties": {"time": np.r_[graph.times, rng.choice(graph.times, 13)]},
    }
    host = replace(graph, **added)
    case = case_of(Subgraph(host, ring), hops_for(host)).subgraph.graph
    assert case.weights.tolist() == [60] * 5


@given(st.integers(2, 5), st.integers(1, 400_000), st.integers(1, 12_000))
@settings(max_examples=60, deadline=None, derandomize=True)
def test_divided_walks_are_those_of_one_core_wherever_a_limit_is_met(cores, most_work, most_walks):
    hops = hops_for(small().graph)
    everywhere, every_arc = np.ones(hops.graph.n_vertices, bool), np.ones((1, 2 * len(hops)), bool)
    free = np.tile([-np.inf, np.inf], (3, 1))
    triangles = walks.WalkPlan(np.zeros(3, int), every_arc, free, free, 3, True, everywhere, True)
    starts = walks.allowed_entries(hops.lists, everywhere, every_arc[0], 2 * len(hops))
    search = walks.WalkSearch(hops.lists, hops.amounts.copy(), triangles, False, 16.0, most_work, most_walks)

    def followed(cores):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SUBNOM_CORES", str(cores))
            patch.setattr(walks, "RULE_STARTS_A_TASK", 500)
            patch.setattr(walks, "RULE_ENTRIES", 0)
            return search.walks(*starts)

    for alone, divided in zip(followed(1), followed(cores), strict=True):
        np.testing.assert_array_equal(alone, divided)


def test_a_cluster_finds_the_same_cases(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(walks, "RULE_STARTS_A_TASK", 1_000)

    def found():
        result = subnom_db.nominate(small().graph, small().examples("cycle")[1].graph)
        return [(row.members, row.rule, row.probability) for row in result]

    monkeypatch.setenv("SUBNOM_CORES", "1")
    alone = found()
    with (
        distributed.LocalCluster(
            n_workers=2, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
        ) as cluster,
        subnom_db.use_scheduler(cluster.scheduler_address),
    ):
        assert found() == alone and any(rule for _, rule, _ in alone)
        assert any(worker.state.executed_count for worker in cluster.workers.values())
