"""Theorem 2.1 against the paper's formulas, and against the product's own Definition 2.8."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from subnom_db.engine.review.heat_maps import heat_maps
from subnom_db.engine.review.records import FirstRanking, Judgement
from subnom_db.engine.review.rules import replay
from subnom_db.engine.review.theorem import miss_by_budget, plan, relative_loss
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.verdicts import Rule

RATES = [(0, 0), (0.3, 0), (0.2, 0.1), (0.4, 0.6), (0, 1)]


def as_printed(c, t, h, p, q):
    def tail(first, last):
        return sum(binom.cdf(i - 1, t, 1 - q) for i in range(first, last + 1)) / c

    if p == q == 0:
        return max(1 - (h + t) / c, 0)
    if q == 0:
        return 1 - h / c - (1 - p) * t / c if t + h <= c else t * p / c
    if t <= h:
        return 1 - h / c - (1 - p - q) * t / c if h + t <= c else p * t / c + tail(1, c - h)
    displaced = (1 - p) / c * sum(binom.cdf(i - 1, h + i - 1, 1 - q) for i in range(1, t - h + 1))
    if h + t <= c:
        return 1 - h / c - (1 - p) * t / c + displaced + tail(t - h + 1, t)
    return p * t / c + displaced + tail(t - h + 1, c - h)


@pytest.mark.parametrize(("p", "q"), RATES)
def test_one_expression_gives_every_case_of_the_theorem(p, q):
    for h in range(1, 9):
        printed = [as_printed(9, t, h, p, q) for t in range(10)]
        assert miss_by_budget(9, h, p, q) == pytest.approx(printed, abs=1e-12)


@pytest.mark.parametrize("length", [6, 7, 12])
def test_theorem_equals_definition_2_8_over_every_possible_set_of_answers(length):
    ties, first = 6, FirstRanking(np.full(length, 0.5))
    for budget in range(ties + 1):
        answers = np.array(list(product([False, True], repeat=budget)), dtype=bool)
        logs = (
            [Judgement("r", str(i), "yes" if a else "no", (i,)) for i, a in enumerate(row)] for row in answers
        )
        ranks = np.array([np.argsort(replay(first, log, Rule("paper")).order) for log in logs])
        for (p, q), top in product(RATES, range(1, ties)):
            miss = 0
            for true in range(ties):
                yes = np.where(np.arange(budget) == true, 1 - p, q)
                miss += np.where(answers, yes, 1 - yes).prod(axis=1) @ (ranks[:, true] >= top) / ties
            candidates = None if length == 12 else length
            assert plan(ties, budget, top, p, q, candidates).miss == pytest.approx(miss, abs=1e-12)


def test_best_budget():
    assert plan(20, top=5).best_budget == 15
    assert plan(20, top=5, p=0.6, q=0.6).best_budget == 0
    found = plan(50, top=10, p=0.2, q=0.1)
    assert found.miss == found.best_miss == miss_by_budget(50, 10, 0.2, 0.1).min()


def test_heat_maps_show_equation_4():
    loss = relative_loss(10, 0.1, 0.3)
    assert loss.shape == (9, 9)
    assert loss[1, 4] == pytest.approx(as_printed(10, 5, 2, 0.1, 0.3) / (1 - 2 / 10) - 1)
    images = [image for axes in heat_maps(10, [0.1], [0.2, 0.3]).axes for image in axes.images]
    assert len(images) == 2
    assert np.array_equal(images[1].get_array(), loss)


@pytest.mark.parametrize(
    "wrong", [{"top": 10}, {"top": 0}, {"budget": 11}, {"p": 1.1}, {"q": float("nan")}, {"candidates": 9}]
)
def test_settings_outside_the_theorem_are_refused(wrong):
    with pytest.raises(InputError):
        plan(10, **wrong)


def test_limits():
    assert plan(100_000, 10).miss == pytest.approx(1 - 11 / 100_000)
    with pytest.raises(LimitError):
        plan(100_001)
    with pytest.raises(LimitError):
        relative_loss(1_001, 0, 0)


def test_plan_command(subnom, tmp_path):
    picture = tmp_path / "loss.svg"
    (row,) = subnom.json("plan", "-c", 50, "-t", 10, "-h", 20, "-p", 0.1, "-q", 0.1, "--plot", picture)
    assert (row["miss"], row["miss_without_review"]) == pytest.approx((0.44, 0.6))
    assert "cut off at 1" in picture.read_text()
