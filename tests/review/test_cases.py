"""The review of cases that were found by search: right answers must always help."""

from dataclasses import replace

import numpy as np
import pytest

from subnom_db.api.catalog.dropping import drop
from subnom_db.api.loading.refresh import refresh
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate, rerun
from subnom_db.api.query.recording import show
from subnom_db.api.query.rules import rules
from subnom_db.api.review import verdicts as api
from subnom_db.api.review.again import rerun_reviewed
from subnom_db.api.upkeep.check import check
from subnom_db.engine.review.cases import FoundCases, by_cases
from subnom_db.engine.review.records import Judgement
from subnom_db.engine.simulate.bank import known_case, labelled_bank
from subnom_db.model.verdicts import Rule
from subnom_db.store.graphs import find_graph

BANK = labelled_bank()
RINGS = {kind: [set(ring.ids) for ring in rings] for kind, rings in BANK.rings.items()}


@pytest.fixture(scope="module")
def bank(store):
    return save_graph(store, "reviewed-bank", BANK.graph, replace=True, discard_verdicts=True).name


@pytest.fixture
def query(store, bank):
    return nominate(store, known_case(), bank)


def is_laundering(row):
    return set(row.members) in RINGS["laundering"]


def answer_truthfully(store, query, count):
    """Yields the ranking after each answer."""
    ranking = query
    for _ in range(count):
        question = api.next_question(store, query.id)
        api.verdict(store, query.id, question.target, is_laundering(ranking[question.rank - 1]))
        yield (ranking := show(store, query.id, top=1_000))


def test_a_truthful_review_of_the_demo_never_has_a_worse_top_six(store, query):
    first = sum(map(is_laundering, query[:6]))
    for ranking in answer_truthfully(store, query, 12):
        assert sum(map(is_laundering, ranking[:6])) >= first
        assert all(is_laundering(row) for row in ranking if row.probability >= 0.9)
    assert all(map(is_laundering, ranking[:6])) and check(store) == []


def test_a_case_is_asked_about_whole_and_the_history_repeats_the_question(store, subnom, query):
    question = subnom.json("review", query.id, "--next")
    row = query[question["rank"] - 1]
    assert question["vertex"] is None and question["block"] == row.block
    assert len(question["ties"]) == len(row.edges) and len(question["example_ties"]) == 5
    assert all(tie["type"] == "PAID" and tie["amount"] and tie["time"] for tie in question["ties"])
    shown = subnom("review", query.id, "--reviewer", "ann", input="n\n").stderr
    assert question["caption"].split(":")[0] in shown and "The example" in shown
    review = subnom.json("verdict", query.id, row.block, "yes", "--reviewer", "bob")
    assert [each["asked"] for each in subnom.json("verdicts", query.id)] == [question["words"]] * 2
    (place,) = (each for each in api.review(store, query.id, top=1_000).top if each.name == row.block)
    assert place.said == (("ann", "no"), ("bob", "yes")) and not review["searching"]


def test_a_case_keeps_its_title_and_is_explained_by_its_rule(store, subnom, query):
    question = api.next_question(store, query.id)
    assert question.caption in subnom("show", query.id).stdout.splitlines()[question.rank]
    explained = subnom("explain", query.id, 1).stdout
    assert query.query.rules[query[0].rule - 1].words in explained and "confidence" not in explained
    assert explained.count("–PAID→") == len(query[0].edges)


def test_a_yes_on_an_account_counts_for_one_case(store, query):
    shared = max(query[0].members, key=lambda vertex: sum(vertex in row.members for row in query))
    api.verdict(store, query.id, shared, "yes")
    after = show(store, query.id)
    assert [row.answer for row in after] == ["yes"] + [None] * (len(query) - 1)
    assert [row.probability for row in after[1:]] == [row.probability for row in query[1:]]


def test_answers_change_the_rule_and_bring_in_cases_that_were_never_stored(store, bank):
    """This reviewer also counts the rings whose amounts are unrelated."""
    query = nominate(store, known_case(), bank)
    for row in query:
        if set(row.members) in RINGS["unrelated amounts"]:
            review = api.verdict(store, query.id, row.block, "yes", wait=True)
    assert "the share passed on" in review.learned[0].lower() and "not matter" in review.learned[0]
    after = show(store, query.id, top=1_000)
    assert after.query.searches and rules(store, query.id)[0].words != query.query.rules[0].words
    joined = [row for row in after if row.new]
    assert joined and not {row.identity for row in joined} & {row.identity for row in query}
    assert api.verdict(store, query.id, joined[0].block, "no").verdict.block == joined[0].block

    while api.review(store, query.id).answers:
        api.undo(store, query.id)
    assert [row.block for row in show(store, query.id)[: len(query)]] == [row.block for row in query]
    drop(store, query.id, discard_verdicts=True)
    assert not [name for name in find_graph(store, bank).hierarchies if name.startswith(query.id)]


def test_a_copy_that_arrives_after_a_review_is_marked_and_ranks_high(store, name):
    graph, case = BANK.graph, BANK.rings["known"][0]
    save_graph(store, name, graph)
    query = nominate(store, known_case(), name)
    list(answer_truthfully(store, query, 4))
    moved = dict(zip(case.members, graph.positions([f"a{n}" for n in range(100, 105)]), strict=True))
    every = np.r_[np.arange(graph.n_edges), case.edges]
    ends = [np.r_[each, [moved[v] for v in each[case.edges]]] for each in (graph.sources, graph.targets)]
    grown = replace(
        graph,
        sources=ends[0],
        targets=ends[1],
        weights=graph.weights[every],
        edge_properties={key: column[every] for key, column in graph.edge_properties.items()},
        edge_types=graph.edge_types.take(every),
    )
    refresh(store, name, grown)
    for again in rerun(store, query.id), rerun_reviewed(store, query.id):
        (copy,) = (row for row in again if set(row.members) == {f"a{n}" for n in range(100, 105)})
        assert copy.new and copy.rank <= 7 and copy.probability > 0.5
        assert not any(row.new for row in again if is_laundering(row))


def test_without_rules_answers_move_the_level_and_not_the_order():
    found = FoundCases(np.arange(12), np.linspace(0.97, 0.9, 12))
    standing = by_cases(found, [Judgement("ann", None, "no", (case,)) for case in range(6)], Rule())
    assert standing.order.tolist() == [*range(6, 12), *range(6)]
    assert standing.probability.max() < 0.75 and standing.learned == ()


def test_a_ranking_with_no_probabilities_is_reviewed_and_gets_none():
    found = FoundCases(np.arange(4), np.full(4, np.nan))
    answers = [Judgement("ann", None, "no", (0,)), Judgement("ann", None, "yes", (3,))]
    standing = by_cases(found, answers, Rule())
    assert standing.order.tolist() == [3, 1, 2, 0] and np.isnan(standing.probability).all()
    assert standing.agenda("ann").candidates[0] == 1
