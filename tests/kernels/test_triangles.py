import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from subnom_db.engine.kernels.triangles import count_triangles, orient_edges, triangles_on


def test_triangles_agree_with_matrix_products():
    matrix = nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(80, 3, 0.5, seed=1)).sorted_indices()
    dense, degrees = matrix.toarray(), np.diff(matrix.indptr)
    assert (count_triangles(matrix).toarray() == dense * (dense @ dense)).all()
    allocated = triangles_on(orient_edges(matrix), degrees).resource_allocation
    assert allocated == pytest.approx((dense / (degrees - 1) @ dense)[matrix.nonzero()], rel=1e-5)


def test_a_dense_graph_is_sampled_without_bias(monkeypatch):
    monkeypatch.setattr("subnom_db.engine.kernels.triangles.TRIANGLE_PATHS_PER_EDGE", 20)
    dense = nx.to_numpy_array(nx.gnp_random_graph(300, 0.6, seed=1))
    counted, exact = count_triangles(sparse.csr_array(dense)).toarray(), dense * (dense @ dense)
    assert (counted != exact).any() and counted.sum(axis=1) == pytest.approx(exact.sum(axis=1), rel=0.1)
