import pickle
import time
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone

from benchmarks.subsearch_cases import jazz, make_case, polblogs, share_right, with_spam
from subnom_db.engine.figures import figure_svg
from subnom_db.engine.simulate.corruption import CORRUPTIONS, corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted
from subnom_db.engine.subsearch import starts
from subnom_db.engine.subsearch.clean import clean_adjacency
from subnom_db.engine.subsearch.drift import RunSnapshot, drift
from subnom_db.engine.subsearch.estimator import SubSearch
from subnom_db.engine.subsearch.plot import plot_cleaning
from subnom_db.model.cleaning import METHODS, CleanSettings
from subnom_db.model.errors import InputError


def by_the_slides(adjacency, labels):
    """Γ̂ and the cost, from dense matrices."""
    kept = labels >= 0
    dense = adjacency.toarray() != 0
    links = ((dense | dense.T) & ~np.eye(len(dense), dtype=bool))[np.ix_(kept, kept)].astype(float)
    members = np.eye(labels.max() + 1)[labels[kept]]
    sizes = members.sum(axis=0)
    connectivity = members.T @ links @ members / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    return connectivity, np.linalg.norm(links - members @ connectivity @ members.T, 2)


@pytest.mark.parametrize("fraction", [0.1, 0.4])
def test_error_is_near_the_oracles(fraction):
    cases = [make_case(seed, fraction) for seed in range(500, 508)]
    oracle = sum(case.oracle_error() for case in cases)
    assert sum(case.error_of(clean_adjacency(case.adjacency, case.given())) for case in cases) < 1.25 * oracle
    assert sum(case.error_of(clean_adjacency(case.adjacency)) for case in cases) < 1.5 * oracle


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_each_corruption_is_found(kind):
    case = make_case(1, 0.15, kind, sizes=(120, 90, 60), within=0.5, between=0.12)
    found = clean_adjacency(case.adjacency, case.given())
    assert len(found.outliers) == (case.labels < 0).sum()
    assert (case.labels[found.outliers] < 0).mean() > 0.85
    assert all(found.reasons[found.outliers]) and not any(found.reasons[~found.is_outlier])


@pytest.mark.parametrize(
    ("sizes", "within", "between"),
    [
        ((200,), 0.2, 0),
        ((100, 100), 0.3, 0.65),
        ((240, 110, 50), 0.5, 0.2),
        ((70,) * 8, 0.5, 0.1),
        ((500, 500), 0.04, 0.008),
    ],
)
def test_a_clean_graph_loses_almost_nothing(sizes, within, between):
    found = clean_adjacency(make_case(2, 0, sizes=sizes, within=within, between=between).adjacency)
    assert len(found.sizes) == len(sizes) and not found.degree_corrected
    assert found.is_outlier.mean() <= 0.01


@pytest.mark.parametrize(
    ("seed", "kind", "within", "between"),
    [(0, "clique", 0.65, 0.35), (0, "clique", 0.3, 0.65), (5_000, "straddlers", 0.3, 0.65)],
)
def test_a_group_of_outliers_in_a_dense_graph_is_found_whole(seed, kind, within, between):
    case = make_case(seed, 0.2, kind, within=within, between=between)
    found = clean_adjacency(case.adjacency)
    assert len(found.sizes) == 2 and (found.is_outlier != (case.labels < 0)).sum() <= 1


def test_real_hubs_are_not_outliers():
    rng = np.random.default_rng(3)
    truth, propensities = rng.integers(3, size=900), rng.lognormal(-0.4, 0.9, 900)
    chances = np.outer(propensities, propensities) * np.where(truth[:, None] == truth, 0.1, 0.015)
    adjacency = sparse.csr_array(np.triu(rng.random((900, 900)) < chances, 1))
    hubs = np.argsort(-propensities)[:20]
    found = clean_adjacency(adjacency)
    assert found.degree_corrected and share_right(found.labels, truth) > 0.95
    assert found.is_outlier[hubs].sum() <= 1
    assert clean_adjacency(adjacency, CleanSettings(3, 0.05, False)).is_outlier[hubs].sum() > 15


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reports_the_estimate_and_cost_of_its_subgraph(method):
    case = make_case(4, 0.2, sizes=(50, 50), within=0.7, between=0.2)
    found = clean_adjacency(case.adjacency, CleanSettings(2, 0.2, method=method, time_limit=0.5))
    connectivity, cost = by_the_slides(case.adjacency, found.labels)
    assert len(found.outliers) == 20 and found.sizes[0] >= found.sizes[1]
    assert found.connectivity == pytest.approx(connectivity)
    assert found.cost == pytest.approx(cost, rel=1e-5)
    assert found.bound == pytest.approx(cost / found.sizes.min(), rel=1e-5)


def test_annealing_cools_to_the_planted_outliers():
    case = make_case(7, 0.1, "hubs", sizes=(10, 10), within=0.9, between=0.05)
    found = clean_adjacency(case.adjacency, case.given("annealing"))
    trace = found.traces[0]
    assert (np.diff(trace) > 0).any(), "some worse subgraphs are accepted"
    assert found.cost == pytest.approx(min(trace), rel=1e-4)
    assert (found.is_outlier == (case.labels < 0)).all()


def test_the_time_limit_returns_the_best_so_far():
    case = make_case(5, 0.3)
    start = time.monotonic()
    annealed = clean_adjacency(case.adjacency, CleanSettings(2, 0.3, method="annealing", time_limit=0.2))
    assert annealed.timed_out and time.monotonic() - start < 20
    hurried = clean_adjacency(case.adjacency, CleanSettings(2, 0.3, time_limit=1e-6))
    assert hurried.timed_out and len(hurried.outliers) == 60 and len(hurried.sizes) == 2


def test_a_triangle_of_the_matrix_its_scale_and_loops_change_nothing():
    adjacency = make_case(6, 0.2).adjacency
    arcs = sparse.triu(adjacency, format="csr")
    assert (
        clean_adjacency(7 * arcs + sparse.eye_array(200)).labels == clean_adjacency(adjacency).labels
    ).all()


def test_the_result_does_not_depend_on_where_starts_run(monkeypatch):
    adjacency = nx.to_scipy_sparse_array(nx.random_geometric_graph(120, 0.2, seed=1))

    def shipped(function, items):
        results = [pickle.loads(pickle.dumps(function))(item) for item in reversed(items)]
        return pickle.loads(pickle.dumps(results[::-1]))

    results = []
    for cores, mapper in (("1", starts.parallel_map), ("3", starts.parallel_map), ("1", shipped)):
        monkeypatch.setenv("SUBNOM_CORES", cores)
        monkeypatch.setattr(starts, "parallel_map", mapper)
        found = clean_adjacency(adjacency, CleanSettings(3, 0.05, starts=4))
        results.append((found.labels.tolist(), found.traces))
    assert len(results[0][1]) > 1 and results[0] == results[1] == results[2]


def test_memory_follows_the_edges():
    adjacency = draw(planted([6_000] * 2, 0.002, 0.0002)).graph.adjacency
    clean_adjacency(make_case(0, 0.1, "clique").adjacency)  # Compiling takes memory too.
    tracemalloc.start()
    found = clean_adjacency(adjacency, CleanSettings(starts=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.sizes) == 2 and peak < 12_000**2 / 4


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda e: e[0] != e[1]), min_size=1),
    st.sampled_from([12, 80]),
    st.none() | st.integers(1, 6),
    st.none() | st.floats(0, 0.5),
    st.none() | st.booleans(),
    st.sampled_from(["default", "default", "pruning"]),
)
def test_any_graph_gets_what_was_asked(edges, size, communities, fraction, corrected, method):
    adjacency = sparse.csr_array((np.ones(len(edges)), np.array(edges).T), shape=(size, size))
    found = clean_adjacency(adjacency, CleanSettings(communities, fraction, corrected, method, starts=1))
    assert communities in (None, len(found.sizes)) and found.sizes.min() > 0
    assert (
        len(found.outliers) < size / 2 if fraction is None else len(found.outliers) == round(fraction * size)
    )
    assert found.connectivity.shape == (len(found.sizes),) * 2 and found.cost <= found.uncleaned_cost
    assert (found.connectivity >= 0).all() and (found.connectivity <= 1).all()
    assert np.isfinite([*found.scores, found.cost, found.bound, found.noise]).all()


@pytest.mark.parametrize(
    "graph",
    [nx.complete_graph(80), nx.star_graph(100), nx.path_graph(100), nx.complete_bipartite_graph(50, 50)],
)
def test_regular_graphs(graph):
    adjacency = nx.to_scipy_sparse_array(graph)
    found = clean_adjacency(adjacency, CleanSettings(2, degree_correction=False, starts=2))
    assert found.cost == pytest.approx(by_the_slides(adjacency, found.labels)[1], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"outliers": 0.6},
        {"outliers": float("nan")},
        {"communities": 0},
        {"communities": 2.5},
        {"communities": 257},
        {"communities": 11},
        {"method": "magic"},
        {"time_limit": 0},
        {"starts": 0},
        {"seed": -1},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        clean_adjacency(sparse.csr_array(np.ones((20, 20))), CleanSettings(**options))


def test_a_graph_with_no_edges_is_refused():
    with pytest.raises(InputError, match="no edges"):
        clean_adjacency(sparse.eye_array(10, format="csr"))


def test_the_estimator():
    case = make_case(7, 0.2)
    estimator = clone(SubSearch(outliers=0.1).set_params(outliers=0.2))
    labels = estimator.fit_predict(sparse.coo_matrix(case.adjacency))
    assert ((labels < 0) == (case.labels < 0)).all()
    assert (pickle.loads(pickle.dumps(estimator)).fit(case.adjacency.toarray()).labels_ == labels).all()
    assert estimator.connectivity_ == pytest.approx(case.connectivity, abs=0.04)
    assert (np.diff(estimator.scores_[estimator.outliers_]) <= 0).all()
    with pytest.raises(ValueError, match="square"):
        SubSearch().fit(np.ones((4, 5)))
    assert "40 outliers" in figure_svg(plot_cleaning(case.adjacency, estimator.cleaning_))


def test_drift_pairs_communities_by_their_members():
    before = RunSnapshot(
        np.array(list("abcdef")), np.array([0, 0, 1, 1, -1, -1]), np.array([[0.9, 0.1], [0.1, 0.5]])
    )
    after = RunSnapshot(
        np.array(list("cdabeg")), np.array([0, 0, 1, -1, -1, -1]), np.array([[0.5, 0.1], [0.1, 0.8]])
    )
    change = drift(before, after)
    assert change.connectivity == pytest.approx(0.1)
    assert after.ids[change.new_outliers].tolist() == ["b", "g"] and change.cleared == 1


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_corruption_leaves_the_edges_between_inliers(kind):
    clean = draw(planted([40, 30], 0.6, 0.2), seed=1)
    drawn = corrupt(clean, 0.2, kind, seed=1)
    changed = drawn.graph.adjacency.toarray() != clean.graph.adjacency.toarray()
    assert drawn.outliers.sum() == 14 and changed[drawn.outliers].any(axis=1).all()
    assert not changed[np.ix_(~drawn.outliers, ~drawn.outliers)].any()
    assert drawn.graph.adjacency.max() == 1 and not drawn.graph.adjacency.diagonal().any()


def test_beta_corruption_has_the_right_mean_and_variance():
    drawn = corrupt(draw(planted([1_000], 0.3, 0)), 0.5, strength=0.5)
    shares = drawn.graph.adjacency[drawn.outliers][:, ~drawn.outliers].mean(axis=1)
    assert shares.mean() == pytest.approx(0.3, abs=0.04)
    assert shares.var() == pytest.approx(0.5 * 0.3 * 0.7, abs=0.02)


def test_jazz(data):
    adjacency = jazz()
    found = clean_adjacency(adjacency, CleanSettings(3, 20 / 198))
    assert len(found.outliers) == 20 and by_the_slides(adjacency, found.labels)[1] <= 15.2


def test_polblogs_with_spam(data):
    adjacency, parties = polblogs()
    found = clean_adjacency(with_spam(adjacency, 40, 100))
    assert share_right(found.labels[:-40], parties) >= 0.94
    assert found.is_outlier[-40:].mean() > 0.9 and found.is_outlier[:-40].mean() < 0.03
