"""The rules, with no database."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.engine.review.records import FirstRanking, Judgement
from subnom_db.engine.review.rules import choose_question, replay
from subnom_db.engine.review.simulate import SimulatedReviewer, simulate_review, simulate_vertex_review
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted
from subnom_db.model.errors import InputError, NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.verdicts import Rule

BAYES, PAPER, FIRST_YES = Rule(), Rule("paper"), Rule("first-yes")
WORDS = {"y": "yes", "n": "no", "?": "unsure"}
FALLING = FirstRanking(np.array([0.4, 0.25, 0.15, 0.1, 0.06, 0.04]))
EMPTY = Graph.from_adjacency(np.zeros((400, 400)))
BLOCKS = [Subgraph(EMPTY, np.arange(start, start + 40)) for start in range(0, 400, 40)]


def answers(text, reviewer="ann"):
    """`0n 2y` is a no on a vertex of block 0, then a yes on one of block 2."""
    return [
        Judgement(reviewer, f"v{n}", WORDS[item[-1]], (int(item[:-1]),))
        for n, item in enumerate(text.split())
    ]


def order(text, rule, first=FALLING):
    return replay(first, answers(text), rule).order.tolist()


def test_definition_2_8_keeps_the_order_within_each_group():
    assert order("4y 0n 2y 1n", PAPER) == [2, 4, 3, 5, 0, 1]


def test_definition_2_8_needs_more_than_half_and_ignores_unsure():
    assert order("0y 0n 1y 1y 1n 2? 3y 3?", PAPER) == [1, 3, 2, 4, 5, 0]


def test_a_round_acts_on_the_ranking_that_the_last_one_left():
    assert order("0n 1y 1n 2n", PAPER) == [3, 4, 5, 0, 1, 2]
    assert order("0n 1y 1n 2n", Rule("paper", round_size=2)) == [3, 4, 5, 0, 1, 2]
    assert order("0n 1n 0y 3y", Rule("paper", round_size=2)) == [3, 0, 2, 4, 5, 1]
    assert order("0n 1n 0y 3y", PAPER) == [3, 2, 4, 5, 0, 1]


@pytest.mark.parametrize(
    ("rule", "asked"),
    [
        (PAPER, [0, 1, 2, 3, 4, 5]),
        (Rule("paper", per_block=2), [0, 0, 1, 1, 2, 2]),
        (Rule("paper", round_size=3), [0, 1, 2, 2, 3, 4]),
        (FIRST_YES, [0, 1, 2]),
    ],
)
def test_what_the_papers_rules_ask(rule, asked):
    course = simulate_review(BLOCKS, np.full(10, 0.1), SimulatedReviewer(BLOCKS[2].ids), 6, rule)
    assert [each.candidates[0] for each in course.log] == asked
    assert course.order()[0] == 2


def test_first_yes_leaves_the_rest_as_they_are():
    assert order("0n 1n 3y 4y", FIRST_YES) == [3, 0, 1, 2, 4, 5]
    assert order("0n 1n", FIRST_YES) == [0, 1, 2, 3, 4, 5]


def test_simulated_reviewer_follows_definition_2_7():
    reviewer = SimulatedReviewer(["in"], 0.8, 0.3, seed=1)
    rates = [np.mean([reviewer(vertex) for _ in range(4000)]) for vertex in ("in", "out")]
    assert rates == pytest.approx([0.8, 0.3], abs=0.03)


probabilities = st.lists(st.floats(0, 1), min_size=6, max_size=6).map(lambda p: np.sort(p)[::-1])
judgements = st.builds(
    lambda reviewer, vertex, whole, answer: Judgement(
        reviewer, None if whole else str(vertex), answer, (vertex % 6,)
    ),
    st.sampled_from(["ann", "bob"]),
    st.integers(0, 30),
    st.booleans(),
    st.sampled_from(["yes", "no", "unsure"]),
)


@given(probabilities, st.lists(judgements, max_size=40), st.sampled_from([None, 0.6, 1.0]), st.booleans())
def test_probabilities_follow_the_ranks_and_move_only_where_judged(stated, log, accuracy, estimated):
    standing = replay(FirstRanking(stated, estimated=estimated), log, Rule(accuracy=accuracy))
    assert sorted(standing.order) == list(range(6))
    assert ((standing.probability >= 0) & (standing.probability <= 1)).all()
    assert (np.diff(standing.probability[standing.order]) <= 1e-9).all()
    untouched = [i for i in standing.order if not any(each.candidates == (i,) for each in log)]
    assert untouched == sorted(untouched)
    assert np.array_equal(standing.probability[untouched], stated[untouched])
    assert sorted(standing.agenda("ann").candidates) == list(range(6))


@given(probabilities, st.integers(0, 5))
def test_a_first_yes_never_lowers_a_block_and_a_first_no_never_raises_it(stated, block):
    after_yes, after_no = (replay(FirstRanking(stated), answers(f"{block}{a}"), BAYES) for a in "yn")
    assert after_yes.order.tolist().index(block) <= block <= after_no.order.tolist().index(block)
    assert after_no.probability[block] - 1e-9 <= stated[block] <= after_yes.probability[block] + 1e-9


@pytest.mark.parametrize("stated", [[1.0] + [0.0] * 5, [1e-9] * 6, [0.0] * 6, [1.0] * 6])
def test_a_few_answers_overturn_any_prior(stated):
    standing = replay(FirstRanking(np.array(stated)), answers("0n 0n 5y 5y 5y 5y"), BAYES)
    assert standing.order[0] == 5
    assert standing.confirmed.tolist() == [False] * 5 + [True]
    assert standing.probability[5] > 0.9


def test_one_slip_does_not_bury_a_block():
    assert order("0y 0n", BAYES)[0] == 0
    assert order("0y 0n", PAPER)[-1] == 0


def test_a_no_counts_for_less_in_a_block_too_large_to_be_pure():
    stated = np.array([0.6, 0.2, 0.05])
    assert order("0n", BAYES, FirstRanking(stated))[0] == 1
    assert order("0n", BAYES, FirstRanking(stated, size_ratio=np.full(3, 0.2), estimated=True))[0] == 0


def test_a_verdict_on_a_whole_block_is_decisive():
    sure = FirstRanking(np.array([0.99, 0.01, 0.001, 0.0001]))
    standing = replay(sure, [Judgement("ann", None, "no", (0,)), Judgement("ann", None, "yes", (3,))], BAYES)
    assert standing.order.tolist() == [3, 1, 2, 0]
    assert standing.confirmed.tolist() == [False, False, False, True]


def test_a_yes_for_all_of_a_candidate_brings_it_up_from_any_depth():
    blocks = replay(FirstRanking(0.5 ** np.arange(1.0, 1001)), [Judgement("ann", None, "yes", (999,))], BAYES)
    assert blocks.order[0] == 999 and blocks.confirmed[999]
    vertices = replay(FirstRanking.of_vertices(1000, 20), answers("999y"), BAYES)
    assert 999 in vertices.order[:20] and vertices.confirmed[999]


def test_repeating_an_answer_counts_once_and_changing_it_replaces_it():
    (yes,), (no,) = answers("3y"), answers("3n")
    once = replay(FALLING, [yes], BAYES).probability
    assert np.array_equal(replay(FALLING, [yes, yes, no, yes], BAYES).probability, once)


def test_a_yes_on_a_shared_vertex_counts_only_for_its_best_holder():
    log = [Judgement("ann", vertex, "yes", (3, 4)) for vertex in "ab"]
    standing = replay(FALLING, log, BAYES)
    assert standing.order.tolist() == [3, 0, 1, 2, 4, 5]
    assert standing.probability[4] == FALLING.probability[4]
    assert replay(FALLING, [*log, Judgement("ann", None, "no", (3,))], BAYES).order[0] == 4


def test_a_no_on_a_shared_vertex_counts_against_every_holder():
    log = [Judgement("ann", vertex, "no", (0, 1)) for vertex in "ab"]
    assert set(replay(FALLING, log, BAYES).order[-2:]) == {0, 1}


def test_error_rates_are_estimated_for_each_reviewer():
    rng, truths = (
        np.random.default_rng(0),
        {"careful": (0.95, 0.05), "eager": (0.95, 0.6), "wary": (0.5, 0.05)},
    )
    log = [
        Judgement(name, str(vertex), "yes" if rng.random() < rates[vertex % 6 > 2] else "no", (vertex % 6,))
        for name, rates in truths.items()
        for vertex in range(400)
    ]
    standing = replay(FALLING, log, BAYES)
    for name, rates in truths.items():
        assert standing.rates[name] == pytest.approx(rates, abs=0.1)


def test_several_matches_are_all_found_before_the_advice_to_stop():
    stated = np.array([0.9, 0.9, 0.8, 0.8] + [0.01] * 6)
    reviewer = SimulatedReviewer(np.concatenate([BLOCKS[i].ids for i in (0, 2, 3)]))
    course = simulate_review(BLOCKS, stated, reviewer, 40)
    assert course.advised_stop <= 20
    assert np.flatnonzero(course.standings[course.advised_stop].confirmed).tolist() == [0, 2, 3]


def test_with_no_match_nothing_is_confirmed_and_stopping_is_advised():
    course = simulate_review(BLOCKS, 0.5 ** np.arange(1, 11), lambda vertex: False, 40)
    assert course.advised_stop <= 25
    assert not course.standings[-1].confirmed.any()


def test_questions_skip_what_was_answered_and_run_out():
    first, members = FirstRanking(np.array([0.9])), lambda candidate: ["a", "b"]
    log = [Judgement("ann", "a", "unsure", (0,))]
    assert choose_question(replay(first, log, BAYES), log, "bob", members).vertex == "b"
    log.append(Judgement("ann", "b", "yes", (0,)))
    assert choose_question(replay(first, log, BAYES), log, "bob", members).vertex == "a"
    assert choose_question(replay(first, log, BAYES), log, "ann", members) is None


def test_default_misses_half_as_often_as_definition_2_8_among_ties():
    stated, misses = np.array([0.95] * 5 + [0.02] * 5), {BAYES: 0, PAPER: 0}
    for seed in range(150):
        for rule in misses:
            reviewer = SimulatedReviewer(BLOCKS[seed % 5].ids, 0.8, 0.2, seed)
            misses[rule] += simulate_review(BLOCKS, stated, reviewer, 16, rule).order()[0] != seed % 5
    assert misses[BAYES] <= misses[PAPER] / 2


def test_a_yes_pulls_in_a_vertexs_neighbours_and_a_no_pushes_them_out():
    graph = draw(planted([20] * 6, 0.3, 0.05), seed=0).graph
    for answer, direction in ((True, -1), (False, 1)):
        course = simulate_vertex_review(graph, np.arange(120), 20, lambda _, answer=answer: answer, 1)
        (judged,) = course.log
        joined = graph.adjacency[[int(judged.vertex)]].indices
        assert set(judged.neighbours) == set(joined)
        moves = np.argsort(course.order()) - np.arange(120)
        assert (direction * moves[joined]).mean() > 3


@pytest.mark.parametrize(
    "settings", [{"name": "bays"}, {"per_block": 2}, {"name": "paper", "round_size": 0}, {"accuracy": 0.5}]
)
def test_wrong_rules_are_refused(settings):
    with pytest.raises((InputError, NotFoundError)):
        Rule(**settings)
