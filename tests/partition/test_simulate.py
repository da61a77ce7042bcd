import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import hsbm, nest, paper_hsbm, planted, sbm
from subnom_db.model.errors import InputError, LimitError


def densities(drawn, level=1):
    labels = drawn.labels(level)
    indicator = np.eye(labels.max() + 1)[labels]
    sizes = indicator.sum(axis=0)
    return indicator.T @ (drawn.graph.adjacency @ indicator) / (np.outer(sizes, sizes) - np.diag(sizes))


@pytest.mark.parametrize(
    ("connectivity", "directed"), [([[0.5, 0.1], [0.1, 0.02]], False), ([[0.5, 0.3], [0.1, 0.02]], True)]
)
def test_edges_come_at_the_rates_asked_for(connectivity, directed):
    drawn = draw(sbm([300, 200], connectivity), directed=directed, seed=1)
    np.testing.assert_allclose(densities(drawn), connectivity, atol=0.01)


@pytest.mark.parametrize("directed", [False, True])
def test_the_smallest_common_block_sets_the_rate(directed):
    chances = np.array([0.01, 0.1, 0.3, 0.7])
    drawn = draw(hsbm([2, 2, 2], 100, chances), directed=directed, seed=2)
    common_depth = [[3 - (row ^ column).bit_length() for column in range(8)] for row in range(8)]
    np.testing.assert_allclose(densities(drawn, 3), chances[common_depth], atol=0.03)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=4).filter(any), st.booleans())
def test_certain_edges_give_each_pair_once(sizes, directed):
    graph = draw(planted(sizes, 1, 1), directed=directed).graph
    np.testing.assert_array_equal(graph.adjacency.toarray(), 1 - np.eye(sum(sizes)))


def test_ids_and_order_give_nothing_away():
    drawn = draw(planted([500, 500], 0.05, 0.005), seed=3)
    labels = drawn.labels()
    assert abs(np.corrcoef(labels, drawn.graph.ids.astype(int))[0, 1]) < 0.1
    assert abs(np.corrcoef(labels[drawn.graph.sources], np.arange(drawn.graph.n_edges))[0, 1]) < 0.1


def test_the_seed_fixes_the_draw():
    first, again, other = (draw(planted([30, 30], 0.3, 0.1), seed=seed).graph for seed in (4, 4, 5))
    assert not (first.adjacency != again.adjacency).nnz and (first.adjacency != other.adjacency).nnz


def test_a_large_sparse_graph_needs_no_square_matrix():
    model = planted([200] * 1_000, 0.02, 1e-6)
    assert draw(model).graph.n_edges == pytest.approx(model.expected_arcs / 2, rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_the_papers_model(seed):
    model = paper_hsbm(seed)
    assert (len(model.children), model.probability) == (16, 0.01)
    assert model.children[0].motif == model.children[8].motif
    for block in model.children:
        assert block.size in range(200, 700, 10)
        assert [10 * part.size % block.size for part in block.children] == [0, 0, 0]
        assert np.linalg.eigvalsh(block.probability).min() > -1e-12


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: planted([5], 1.5, 0), InputError),
        (lambda: planted([5], float("nan"), 0), InputError),
        (lambda: planted([-5], 0.5, 0), InputError),
        (lambda: planted([0], 0.5, 0), InputError),
        (lambda: sbm([5, 5], [[0.5]]), InputError),
        (lambda: sbm([5, 5], [[0.5, 0.1], [0.2, 0.5]]), InputError),
        (lambda: nest([planted([5], 1, 1)], np.ones((2, 2))), InputError),
        (lambda: hsbm([2, 2], 5, [0.1, 0.2]), InputError),
        (lambda: hsbm([1] * 65, 5, [0.1] * 66), LimitError),
        (lambda: hsbm([1_000] * 3, 1, [0] * 4), LimitError),
        (lambda: planted([10**6], 0.5, 0), LimitError),
        (lambda: planted([10**30], 0, 0), LimitError),
        (lambda: paper_hsbm(scale=float("nan")), InputError),
    ],
)
def test_bad_models_are_refused(make, error):
    with pytest.raises(error):
        draw(make())
