"""Graphs that are sparse, weighted, directed, typed or no block model at all."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import subsearch_cases as cases
from benchmarks.subsearch_cases import share_right
from benchmarks.subsearch_planting import cora_outliers, f1, real_graph, shop, with_rings, with_spammers
from subnom_db.engine.subsearch.clean import clean_adjacency, clean_graph
from subnom_db.engine.subsearch.drift import RunSnapshot, drift
from subnom_db.model.arrays import object_array
from subnom_db.model.cleaning import CleanSettings
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types


@pytest.mark.parametrize(("count", "degree"), [(1, 4), (2, 4), (3, 5)])
def test_sparse_communities_are_found_and_nobody_is_blamed(count, degree):
    case = cases.sparse_case(11, 2_400, count, degree, strength=2.2)
    found = clean_adjacency(case.adjacency)
    assert len(found.sizes) == count and found.fit == "good" and found.is_outlier.mean() <= 0.005
    assert found.is_unplaced[case.adjacency.sum(axis=1) == 0].all() and found.is_unplaced.mean() < 0.06
    assert case.error_of(found) < 0.1 * case.connectivity.sum()


def test_a_correlation_matrix_gives_its_communities_and_its_noise():
    matrix, labels = cases.correlations(11, spread=0.2)
    found = clean_adjacency(matrix)
    assert len(found.sizes) == 4 and (found.is_outlier == (labels < 0)).all()
    assert share_right(found.labels[labels >= 0], labels[labels >= 0]) == 1
    assert [len(group.members) for group in found.groups] == [20] and found.fit != "poor"
    assert found.weights == pytest.approx(0.38 * np.eye(4), abs=0.08)


@pytest.mark.parametrize("make", [cases.told_by_direction, cases.told_by_counts])
def test_direction_or_weight_alone_tells_communities_apart(make):
    matrix, labels = make(11)
    found = clean_adjacency(matrix)
    assert len(found.sizes) == 3 and share_right(found.labels, labels) > 0.95 and not found.is_outlier.any()
    order = [np.bincount(labels[found.labels == label]).argmax() for label in range(3)]
    members = np.eye(3)[labels][:, order]
    arcs = members.T @ (matrix != 0) @ members / np.outer(*[members.sum(axis=0)] * 2)
    assert found.connectivity == pytest.approx(arcs, rel=0.1)


def test_the_types_of_edges_alone_tell_communities_apart():
    matrix, labels = cases.told_by_counts(11)
    graph = Graph.from_adjacency(matrix)
    types = Types.of([["close" if weight > 3 else "distant"] for weight in graph.weights])
    found = clean_graph(replace(graph, weights=np.ones(graph.n_edges), edge_types=types))
    assert len(found.sizes) == 3 and share_right(found.labels, labels) > 0.95


def test_vertices_are_judged_within_their_type_and_a_ring_can_have_two_sides():
    graph, ring = shop(11)
    found = clean_graph(graph)
    assert f1(found.is_outlier, ring) > 0.9 and len(found.groups) == 1 and "ring" in found.groups[0].reason
    assert set(found.community_types) == {"Buyer", "Good", "Depot"}
    assert not found.is_outlier[graph.vertex_types.having("Depot")].any(), "hubs of a rare type are ordinary"


def test_a_graph_that_no_block_model_describes_says_so_first():
    found = clean_adjacency(nx.to_scipy_sparse_array(nx.watts_strogatz_graph(1_500, 8, 0.3, seed=1)))
    assert found.fit == "poor" and found.summary.startswith("No block model describes this graph")
    assert found.is_outlier.mean() <= 0.005


def test_coras_cliques_are_found_as_groups(data):
    graph = real_graph("cora")
    found = clean_graph(graph)
    assert f1(found.is_outlier, cora_outliers(graph)) > 0.95
    assert [len(group.members) for group in found.groups] == [10] * 7


@pytest.mark.parametrize("name", ["email", "polblogs"])
def test_rings_and_spammers_are_found_and_real_communities_are_not(data, name):
    graph, spammers = with_spammers(real_graph(name), 25, 50, seed=11)
    graph, rings = with_rings(graph, 2, 15, 0.8, cover=3, seed=11)
    found = clean_graph(graph)
    assert f1(found.is_outlier, rings | np.r_[spammers, np.zeros(30, dtype=bool)]) >= 0.9
    assert len(found.groups) == 2 and found.cost <= found.uncleaned_cost


def test_a_spammer_of_few_links_is_found_and_a_blog_that_obscure_ones_cite_is_not(data):
    graph, spammers = with_spammers(real_graph("polblogs"), 30, 15, seed=11)
    found = clean_graph(graph)
    assert f1(found.is_outlier, spammers) >= 0.9
    assert not found.is_outlier[graph.adjacency.sum(axis=1) == 0].any()


def test_a_tight_group_with_few_outside_links_is_no_ring_where_communities_are_as_tight(data):
    assert not clean_graph(real_graph("voles")).groups


@pytest.mark.parametrize("given", [False, True])
def test_a_clique_that_holds_most_links_hides_no_community(given):
    case = cases.make_case(11, 0.2, "clique", sizes=(500, 500), within=0.014, between=0.002)
    found = clean_adjacency(case.adjacency, case.given() if given else None)
    assert f1(found.is_outlier, case.labels < 0) > 0.99 and share_right(found.labels, case.labels) > 0.9


@pytest.mark.parametrize(
    ("after", "changes"),
    [
        ("aaaabbbbcccc", {}),
        ("aaaabbbb", {"vanished": 1}),
        ("aaaabbbbabab", {"vanished": 1}),
        ("aaaabbbbbbbb", {"merged": 1}),
        ("aaaabbbbccdd", {"split": 1}),
        ("aaaabbbbccccdddd", {"appeared": 1}),
    ],
)
def test_drift_counts_communities_that_come_and_go(after, changes):
    def snapshot(letters):
        labels = np.unique(list(letters), return_inverse=True)[1]
        return RunSnapshot(np.arange(len(labels)), labels, np.eye(labels.max() + 1) / 100)

    change = drift(snapshot("ccccaaaabbbb"), snapshot(after))
    assert {name: count for name, count in change.communities.items() if count} == changes
    assert change.total == len(changes)


_EDGES = st.lists(
    st.tuples(st.integers(0, 15), st.integers(0, 15), st.sampled_from([1, 1, 2, -3, 1e9]), st.integers(0, 2)),
    min_size=1,
    max_size=90,
    unique_by=lambda edge: frozenset(edge[:2]),
).filter(lambda edges: any(edge[0] != edge[1] for edge in edges))


@settings(max_examples=60)
@given(_EDGES, st.booleans(), st.integers(1, 5), st.none() | st.integers(1, 6), st.none() | st.floats(0, 0.5))
def test_any_typed_graph_gets_what_was_asked(edges, directed, types, communities, fraction):
    sources, targets, weights, kinds = np.array(edges).T
    graph = Graph(
        object_array(list("abcdefghijklmnop")),
        sources.astype(int),
        targets.astype(int),
        weights,
        directed,
        vertex_types=Types.of([[str(n % types)] for n in range(16)]),
        edge_types=Types.of([[str(kind)] for kind in kinds]),
    )
    found = clean_graph(graph, CleanSettings(communities, fraction, starts=1))
    assert communities in (None, len(found.sizes)) and found.sizes.min() > 0
    assert fraction is None or len(found.outliers) == round(16 * fraction)
    assert np.isfinite([*found.scores, *found.connectivity.ravel(), found.cost, found.noise]).all()
    assert len(found.community_types) == len(found.sizes) and all(found.reasons[found.outliers])


@pytest.mark.parametrize(
    ("name", "count", "size"), [("ds01876", 3, 10), ("bnu1", 1, 100), ("yeast", 3, 70), ("polblogs", 3, 100)]
)
def test_small_and_large_rings_are_found_in_dense_graphs(data, name, count, size):
    """Now and then a ring's members share outside neighbours by chance, and it passes for a community."""
    scores = []
    for seed in 11, 12, 13:
        graph, rings = with_rings(real_graph(name), count, size, 0.85, seed=seed)
        found = clean_graph(graph)
        scores.append(f1(found.is_outlier, rings))
        assert rings[found.is_outlier].mean() >= 0.9
    assert max(scores) >= 0.95 and np.mean(scores) >= 0.85


def test_a_vertex_that_may_well_be_ordinary_is_not_said_not_to_belong(data):
    graph = real_graph("polblogs")
    assert not clean_graph(graph).is_outlier.any()
    found = clean_graph(graph, CleanSettings(outliers=0.05))
    assert len(found.outliers) == found.is_doubtful.sum() == 74
    assert "None of the 1,490 vertices stands out. 74 are left out, but may be ordinary." in found.summary


@pytest.mark.parametrize("seed", [1, 3])
def test_a_weak_third_community_is_found_at_mean_degree_8(seed):
    case = cases.make_case(seed, 0.2, "imitators", sizes=(500, 500), within=0.014, between=0.002)
    found = clean_adjacency(case.adjacency)
    assert len(found.sizes) == 3 and case.error_of(found) < 1.25 * case.propagation_error(True)


def test_outliers_with_next_to_no_links_are_no_community():
    case = cases.make_case(0, 0.2, "beta", 0.4, sizes=(500, 500), within=0.04, between=0.008)
    found = clean_adjacency(case.adjacency)
    assert len(found.sizes) == 2 and f1(found.is_outlier, case.labels < 0) > 0.8
