from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score

from subnom_db.engine.evaluate.curves import plot_curves
from subnom_db.engine.evaluate.measures import BlockScorer, TrialOutcome, average_precision
from subnom_db.engine.evaluate.results import estimate_mean
from subnom_db.engine.evaluate.settings import EvaluationSettings
from subnom_db.engine.evaluate.tasks import Task, paired_task
from subnom_db.engine.evaluate.trials import evaluate_hsbm, evaluate_task
from subnom_db.engine.figures import figure_svg
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import InputError, NotFoundError
from subnom_db.model.graph import Subgraph

CANDIDATES = [np.arange(0, 10), np.arange(10, 20), np.arange(20, 24), np.arange(24, 40)]
BLOCK_MODEL = {"deltas": ("blockmodel",)}


@pytest.fixture(scope="module")
def brain():
    graph, hierarchy = mirrored_brain(regions=6)
    left, right = (hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    return left, right[0].parent, right


def test_measures_of_one_list():
    # The first truth is candidate 1, nearly. The second is a quarter of candidate 3, and so is missed.
    scorer = BlockScorer(
        CANDIDATES, [np.arange(10, 18), np.arange(24, 28)], EvaluationSettings(top=(1, 3, 9))
    )
    assert scorer.score(np.array([2, 1, 3, 0])).measures == pytest.approx(
        {
            "top 1": 0,
            "top 3": 1,
            "top 9": 1,
            "reciprocal rank": 1 / 2,
            "average precision": 1 / 4,
            "loss at 1": 1,
            "loss at 3": 2 / 3,
            "loss at 9": 3 / 4,
            "vertex share": 8 * 0.8 / 12,
        }
    )


def test_closest_counts_for_ranks_but_not_for_the_loss():
    scorer = BlockScorer(CANDIDATES, [np.arange(24, 28)], EvaluationSettings(closest=True))
    measures = scorer.score(np.array([3, 2, 1, 0])).measures
    assert (measures["top 1"], measures["loss at 1"]) == (1, 1)


def test_an_empty_list_has_the_greatest_loss():
    scorer = BlockScorer([], [np.arange(3)], EvaluationSettings())
    for outcome in (scorer.score(np.arange(0)), scorer.chance()):
        assert all(value == name.startswith("loss") for name, value in outcome.measures.items())


@settings(max_examples=25)
@given(st.sets(st.integers(0, 5), min_size=1), st.integers(1, 5))
def test_chance_is_the_mean_over_all_orders(truths, count):
    blocks = [np.arange(3) + 3 * number for number in range(6)]
    scorer = BlockScorer(blocks[:count], [blocks[truth] for truth in truths], EvaluationSettings(top=(1, 2)))
    mean = TrialOutcome.mean([scorer.score(np.array(order)) for order in permutations(range(count))])
    assert scorer.chance().measures == pytest.approx(mean.measures)
    np.testing.assert_allclose(scorer.chance().first, mean.first, atol=1e-12)


@given(st.lists(st.booleans(), min_size=1, max_size=20).filter(any))
def test_average_precision_agrees_with_scikit_learn(right):
    theirs = average_precision_score(right, -np.arange(len(right)))
    assert average_precision(np.array(right), sum(right)) == pytest.approx(theirs)


def test_intervals():
    wilson = binomtest(17, 20).proportion_ci(method="wilson")
    assert estimate_mean(np.arange(20) < 17) == pytest.approx((0.85, *wilson), abs=1e-6)
    values = np.random.default_rng(0).random(200)
    mean, low, high = estimate_mean(values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / np.sqrt(200)] * 2, rel=0.1)


def test_the_hsbm_with_estimated_blocks():
    evaluation = evaluate_hsbm(4, EvaluationSettings(blocks="default", **BLOCK_MODEL), scale=0.4)
    precision = {
        scheme: evaluation.estimate(scheme, "average precision").mean for scheme in evaluation.outcomes
    }
    assert precision["blockmodel"] > max(0.85, precision["size"], precision["chance"])
    assert min(evaluation.rand_indices) > 0.99
    assert len(evaluation.outcomes["chance"][0].first) == 15


def test_results_do_not_depend_on_the_number_of_cores(monkeypatch):
    rows = []
    for cores in "12":
        monkeypatch.setenv("SUBNOM_CORES", cores)
        chosen = EvaluationSettings(budgets=(2,), theta=0.8, gamma=0.2, **BLOCK_MODEL)
        rows.append(evaluate_hsbm(3, chosen, scale=0.05).rows())
    assert rows[0] == rows[1]


def test_a_perfect_reviewer_finds_the_twin():
    chosen = EvaluationSettings(deltas=("size",), budgets=(1, 15), rules=("paper", "first-yes"))
    evaluation = evaluate_hsbm(8, chosen, truth="twin", scale=0.05)
    assert evaluation.estimate("chance", "top 1").mean == pytest.approx(1 / 15)
    assert evaluation.estimate("size + 1 question (paper)", "top 1").mean < 0.7
    assert evaluation.values("size + 15 questions (paper)", "top 1").all()
    assert evaluation.values("size + 15 questions (first-yes)", "top 1").all()
    picture = figure_svg(plot_curves(evaluation))
    assert all(scheme in picture for scheme in evaluation.outcomes)


def test_a_function_can_review(brain):
    task = paired_task(*brain)
    wanted = {case.example: set(case.truths[0].ids) for case in task.cases}
    chosen = EvaluationSettings(
        deltas=("size",),
        budgets=(6,),
        rules=("paper",),
        reviewer=lambda example, id: id not in wanted[example],
    )
    # A reviewer who always lies sends the right block to the end.
    ranks = evaluate_task(task, chosen).values("size + 6 questions (paper)", "reciprocal rank")
    assert ranks == pytest.approx([1 / 6] * 6)


@pytest.mark.parametrize(
    ("options", "scheme"), [({"vertices": True}, "vertices"), ({"blocks": "grown"}, "default")]
)
def test_a_scope_without_its_blocks(brain, options, scheme):
    evaluation = evaluate_task(paired_task(*brain), EvaluationSettings(budgets=(2,), **options))
    assert (
        evaluation.estimate(scheme, "vertex share").low > evaluation.estimate("chance", "vertex share").high
    )
    assert f"{scheme} + 2 questions (bayes)" in figure_svg(plot_curves(evaluation))


def test_blocks_that_are_graphs_of_their_own(brain):
    left, scope, right = brain
    alone = [Subgraph(block.graph, np.arange(block.size), path=block.path) for block in right]
    chosen = EvaluationSettings(**BLOCK_MODEL)
    task = paired_task(left, scope, alone)
    assert evaluate_task(task, chosen).rows() == evaluate_task(paired_task(*brain), chosen).rows()
    with pytest.raises(InputError, match="only the given blocks"):
        evaluate_task(Task(task.cases, scope, alone), EvaluationSettings(blocks="leiden"))


def test_pairs(brain):
    left, _, right = brain
    task = paired_task(*brain, [("region_01", "region_02"), ("region_01", "region_03")] * 2)
    assert [(case.example, case.truths) for case in task.cases] == [(left[0], right[1:3])]
    with pytest.raises(NotFoundError, match="region_01"):
        paired_task(*brain, [("region_1", "region_02")])
    with pytest.raises(InputError, match="other than itself"):
        paired_task(right, *brain[1:])
    with pytest.raises(InputError, match="1000 or more"):
        paired_task(*brain, min_size=1000)


@pytest.mark.parametrize(
    "options",
    [
        {"top": (0,)},
        {"threshold": 1},
        {"theta": 0.8},
        {"parts": 8},
        {"budgets": (10**6,)},
        {"vertices": True, "blocks": "leiden"},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        EvaluationSettings(**options)
