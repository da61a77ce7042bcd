"""Partner profiles, against the same sums on a dense matrix."""

import numpy as np
import pytest
from scipy import sparse

from subnom_db.engine.kernels.profiles import partner_profiles
from subnom_db.model.graph import Graph


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_a_profile_is_the_root_of_the_weight_to_each_class(directed, unit):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(20, 20)) * (rng.random((20, 20)) < 0.4)
    matrix = matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T
    classes, sets = rng.integers(-1, 4, 20), 1.0 * (rng.random((5, 20)) < 0.3)
    sizes, in_class = np.abs(matrix) * (1 - np.eye(20)), classes[:, None] == np.arange(6)
    ties = np.hstack([sizes @ in_class, sizes.T @ in_class]) if directed else sizes @ in_class
    graph = Graph.from_adjacency(matrix * unit, directed=directed)
    for rows, sums in (np.array([7, 2, 7]), ties[[7, 2, 7]]), (sparse.csr_array(sets), sets @ ties):
        expected = np.sqrt(sums / sums.sum(axis=1, keepdims=True))
        assert partner_profiles(graph, rows, classes, 6).toarray() == pytest.approx(expected, abs=1e-6)


def test_a_vertex_with_no_partner_has_an_empty_profile():
    assert partner_profiles(Graph.from_adjacency(np.eye(3)), np.arange(3), np.arange(3)).nnz == 0
