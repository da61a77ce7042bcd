import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subnom_db.engine.calibration.checks import Folds, chance_of_signal, decoy_sets, rival_shares
from subnom_db.engine.kernels import text


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-1, 2)), min_size=1, max_size=80))
def test_a_decoy_is_another_vertex_of_its_members_stratum(vertices):
    degree, strata = np.transpose(vertices)
    members = np.arange(len(degree))
    decoys = decoy_sets(degree, members, 5, np.random.default_rng(0), strata)
    assert (strata[decoys] == strata).all()
    assert ((decoys == members) == (np.bincount(strata + 1)[strata + 1] == 1)).all()


@pytest.mark.parametrize("draw", ["normal", "exponential"])
def test_chance_alone_passes_for_a_signal_once_in_twenty_at_most(draw):
    scores = getattr(np.random.default_rng(0), draw)(size=(4_000, 41))
    assert np.mean(chance_of_signal(scores[:, 0], scores[:, 1:]) > 0.5) <= 0.05
    assert np.median(chance_of_signal(scores[:, 0] + 8, scores[:, 1:])) > 0.99


def test_the_best_of_many_needs_a_higher_score():
    decoys = np.random.default_rng(0).normal(size=200)
    assert chance_of_signal(3.2, decoys) > 0.9 > 0.5 > chance_of_signal(3.2, decoys, tries=100)


def test_rivals_that_differ_by_noise_alone_are_almost_never_told_apart():
    fits = np.random.default_rng(0).normal(0, 0.5**0.5, (4_000, 2))
    assert np.mean(rival_shares(fits, 1).max(axis=1) >= 0.9) < 0.005


def test_each_answer_is_hidden_from_one_fold():
    seen = Folds.of(np.arange(3), np.arange(3, 20)).seen
    assert seen[:, 0].all() and ((~seen).sum(axis=1) == 1).all()


@pytest.mark.parametrize("comparisons", [10**8, 0])
def test_texts_find_their_mistyped_selves_with_or_without_blocking(monkeypatch, comparisons):
    monkeypatch.setattr(text, "TEXT_COMPARISONS", comparisons)
    monkeypatch.setattr(text, "TEXT_COMPARISONS_EACH", 50)
    letters = np.random.default_rng(0).choice(list("aeiounrstl"), (600, 16))
    theirs = ["".join(row) for row in letters]
    ours = [f"{name[:6]}x{name[7:]}".upper() for name in theirs]
    nearest, similarity = text.nearest_texts(ours, theirs, 2)
    assert np.mean(nearest[:, 0] == np.arange(600)) > 0.99 and (similarity[:, 0] >= similarity[:, 1]).all()


@settings(max_examples=25, deadline=None)
@given(st.lists(st.text(max_size=6), max_size=4), st.lists(st.text(max_size=6), max_size=4))
def test_any_texts_get_similarities_from_0_to_1(ours, theirs):
    nearest, similarity = text.nearest_texts(ours, theirs, 2)
    assert nearest.shape == (len(ours), 2) and (nearest < len(theirs)).all()
    assert ((similarity > 0) == (nearest >= 0)).all() and (similarity < 1.001).all()
