import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planted import as_graph
from subnom_db.engine.describe import signature
from subnom_db.engine.describe.signature import SIGNATURE_PARTS, nearest, signatures, signatures_of_graphs
from subnom_db.model.graph import Graph

TRANSITIVITY = SIGNATURE_PARTS["shape"].start
vertex = st.integers(0, 11)


def of_networkx(graph, order=None):
    return Graph.from_adjacency(nx.to_scipy_sparse_array(graph, order))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(vertex, vertex, st.sampled_from([1, 0.5, -3, 0, 1e200])), min_size=1, max_size=40),
    st.lists(st.sets(vertex), min_size=1, max_size=4),
    st.booleans(),
    st.permutations(range(12)),
)
def test_a_signature_depends_only_on_the_induced_subgraph(edges, sets, directed, numbers):
    ends, numbers = np.array([edge[:2] for edge in edges]), np.array(numbers)
    weights, ids = np.array([edge[2] for edge in edges], dtype=float), np.empty(12, dtype=object)
    graph, renumbered = (Graph(ids, *each.T, weights, directed) for each in (ends, numbers[ends]))
    blocks = [np.array(sorted(members), dtype=int) for members in sets]
    together = signatures(graph, blocks)
    assert np.isfinite(together).all()
    alone = signatures_of_graphs([renumbered.induced(np.sort(numbers[members])) for members in blocks])
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_batches_change_nothing(monkeypatch):
    graph = of_networkx(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0))
    blocks = [np.arange(start, start + 60) for start in range(0, 240, 20)]
    expected = signatures(graph, blocks)
    monkeypatch.setattr(signature, "_BATCH_ENTRIES", 700)
    monkeypatch.setattr(signature, "_BATCH_WEDGES", 50)
    np.testing.assert_array_equal(signatures(graph, blocks), expected)


@pytest.mark.parametrize(
    ("graph", "tolerance"),
    [
        (nx.karate_club_graph(), 1e-5),
        (nx.gnp_random_graph(300, 0.6, 1), 0.02),
        (nx.complete_graph(250), 0.03),
    ],
)
def test_transitivity_is_exact_or_closely_sampled(graph, tolerance):
    adjacency = nx.to_numpy_array(graph, weight=None)
    paths = adjacency @ adjacency
    expected = (paths * adjacency).sum() / (paths.sum() - paths.trace())
    found, backwards = signatures_of_graphs([of_networkx(graph), of_networkx(graph, list(graph)[::-1])])
    assert found[TRANSITIVITY] / 1.5 == pytest.approx(expected, abs=tolerance)
    np.testing.assert_allclose(found, backwards, atol=1e-5)


def test_direction_and_uneven_weights_count_and_their_unit_does_not():
    star = np.array([[0, leaf] for leaf in range(1, 6)])
    uneven = nx.to_numpy_array(nx.star_graph(5)) * np.outer(np.arange(1, 7), np.arange(1, 7))
    graphs = [as_graph(star, 6), as_graph(star, 6, True), as_graph(star[:, ::-1], 6, True)]
    found = signatures_of_graphs([*graphs, Graph.from_adjacency(uneven), Graph.from_adjacency(uneven * 1e6)])
    assert len(np.unique(found[:4].round(2), axis=0)) == 4
    np.testing.assert_allclose(found[3], found[4], atol=1e-5)


def test_the_nearest_include_those_that_tie_with_the_last():
    assert nearest(np.array([5.0, 1, 3, 9, 3, 3]), 2).tolist() == [1, 2, 4, 5]
    assert len(nearest(np.arange(100.0), 500)) == 100
