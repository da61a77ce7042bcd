import numpy as np
import pytest
from scipy import sparse

from subnom_db.engine.kernels.embedding import elbows, embed, leading_spectrum
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import sbm
from subnom_db.model.errors import InputError

CONNECTIVITY = np.array([[0.6, 0.1, 0.2], [0.1, 0.5, 0.05], [0.2, 0.05, 0.7]])


@pytest.mark.parametrize("block_size", [40, 150])
@pytest.mark.parametrize("directed", [False, True])
def test_inner_products_estimate_edge_probabilities(block_size, directed):
    connectivity = CONNECTIVITY + directed * np.triu(np.full((3, 3), 0.2), 1)
    drawn = draw(sbm([block_size] * 3, connectivity), directed=directed, seed=1)
    positions = embed(drawn.graph.adjacency, 3, directed=directed)
    labels = drawn.labels()
    error = positions[:, :3] @ positions[:, -3:].T - connectivity[np.ix_(labels, labels)]
    assert np.abs(error).mean() < 0.7 / np.sqrt(block_size)


def test_agrees_with_graspologic(graspologic):
    peer = graspologic.embed
    adjacency = draw(sbm([70] * 3, CONNECTIVITY), seed=2).graph.adjacency
    theirs = peer.AdjacencySpectralEmbed(3, algorithm="full").fit_transform(adjacency.toarray())
    np.testing.assert_allclose(np.abs(embed(adjacency, 3)), np.abs(theirs), atol=1e-4)
    for seed in range(20):
        values = np.sort(np.random.default_rng(seed).exponential(size=30) ** 2)[::-1]
        assert elbows(values, 2) == list(peer.select_dimension(values, n_elbows=2)[0])


def test_vertex_order_does_not_matter():
    adjacency = draw(sbm([50, 70, 90], CONNECTIVITY), seed=3).graph.adjacency
    order = np.random.default_rng(0).permutation(210)
    np.testing.assert_allclose(embed(adjacency[order][:, order], 3), embed(adjacency, 3)[order], atol=1e-4)


@pytest.mark.parametrize("size", [0, 1, 2, 300])
def test_a_graph_without_edges_sits_at_the_origin(size):
    positions = embed(sparse.csr_array((size, size)), 3)
    assert positions.shape == (size, 3) and not positions.any()


def test_a_long_path_where_lanczos_stalls_gets_an_answer():
    path = sparse.diags_array([np.ones(4_999)] * 2, offsets=[-1, 1]).tocsr()
    np.testing.assert_allclose(leading_spectrum(path, 4, symmetric=True).values, 2, rtol=0.05)


def test_dimensions_must_be_positive():
    with pytest.raises(InputError, match="at least one"):
        embed(np.ones((3, 3)), 0)
