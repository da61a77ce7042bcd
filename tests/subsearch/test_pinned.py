"""Seeded results on graphs hard enough that each kind of evidence matters.

A change to these values needs subsearch_accuracy and subsearch_real_accuracy.
"""

import networkx as nx
import numpy as np
import pytest

from benchmarks.subsearch_cases import make_case
from benchmarks.subsearch_planting import with_rings, with_spammers
from subnom_db.engine.subsearch.clean import clean_adjacency, clean_graph
from subnom_db.model.graph import Graph


@pytest.mark.parametrize(
    ("kind", "sizes", "right", "wrong"),
    [("beta", [402, 401], 152, 11), ("straddlers", [407, 397], 190, 6), ("rewired", [421, 421], 140, 14)],
)
def test_mild_outliers_of_a_sparse_block_model(kind, sizes, right, wrong):
    case = make_case(3, 0.2, kind, 0.4, sizes=(500, 500), within=0.04, between=0.008)
    found = clean_adjacency(case.adjacency)
    planted = case.labels[found.outliers] < 0
    assert [*found.sizes, planted.sum(), (~planted).sum()] == pytest.approx([*sizes, right, wrong], abs=3)


def test_a_ring_and_spammers_among_hubs_and_triangles():
    graph = Graph.from_adjacency(nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(600, 5, 0.8, seed=1)))
    graph, ring = with_rings(graph, 1, 14, 0.8, seed=1)
    graph, spammers = with_spammers(graph, 10, 20, seed=1)
    found = clean_graph(graph)
    assert found.degree_corrected and len(found.outliers) == 23
    assert [group.members.tolist() for group in found.groups] == [np.flatnonzero(ring).tolist()]
    assert np.median(found.scores[spammers]) == pytest.approx(2.04, abs=0.2)
