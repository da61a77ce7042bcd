from dataclasses import replace

import networkx
import numpy as np
import pytest
from hypothesis import given

from subnom_db.engine.deltas.blockmodel import motif_gaps
from subnom_db.engine.kernels.blockfit import fit_block_model
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted, sbm
from subnom_db.model.graph import Graph
from tests.partition.partition_graphs import graph_of, odd_graphs, shuffled

MOTIF = np.array([[0.7, 0.2, 0.4], [0.2, 0.5, 0.1], [0.4, 0.1, 0.2]])


def fit(sizes, connectivity, seed=0, directed=False):
    return fit_block_model(draw(sbm(sizes, connectivity), directed=directed, seed=seed).graph)


def gap(first, second):
    return motif_gaps([first], [second])[0, 0]


@pytest.mark.parametrize("directed", [False, True])
def test_the_fit_recovers_the_model(directed):
    connectivity = MOTIF + directed * np.triu(np.full((3, 3), 0.2), 1)
    fitted = fit([50, 80, 120], connectivity, directed=directed)
    order = np.argsort(fitted.sizes)
    np.testing.assert_allclose(fitted.sizes[order], [50, 80, 120], atol=1)
    np.testing.assert_allclose(fitted.connectivity[np.ix_(order, order)], connectivity, atol=0.04)


@pytest.mark.parametrize(("size", "density"), [(20, 0.3), (200, 0.3), (1_000, 0.01)])
def test_noise_is_one_group(size, density):
    assert len(fit([size], [[density]]).sizes) == 1


def test_the_motif_counts_and_the_sizes_do_not():
    example = fit([40, 40, 120], MOTIF)
    same_motif = [fit([200, 60, 40], MOTIF, 1), fit([30, 50, 20], MOTIF, 2), fit([90, 90, 0], MOTIF, 3)]
    density = example.edges.sum() / example.pairs.sum()
    others = [fit([40, 40, 120], MOTIF[::-1, ::-1].T ** 0.7, 4), fit([200], [[density]], 5)]
    assert motif_gaps([example], same_motif).max() < motif_gaps([example], others).min()


def test_direction_counts():
    forward = np.array([[0.7, 0.5], [0.05, 0.2]])
    example, same, reverse = (fit([60, 60], m, s, True) for s, m in enumerate([forward, forward, forward.T]))
    assert 5 * gap(example, same) < gap(example, reverse)


def test_a_complete_block_is_read_by_its_weights():
    drawn = draw(planted([20, 20], 1, 1))
    graph, labels = drawn.graph, drawn.labels()
    weights = (labels[graph.sources] == labels[graph.targets]) + np.random.default_rng(0).random(
        graph.n_edges
    )
    found = fit_block_model(replace(graph, weights=weights)).labels
    assert (found == labels).all() or (found == 1 - labels).all()


def test_a_single_vertex_is_no_match_for_a_half_dense_block():
    example = fit([40], [[0.5]])
    assert gap(example, fit([40], [[0.35]], 1)) < gap(example, fit_block_model(graph_of(1, [])))


def test_many_at_once_equals_pair_by_pair_and_is_symmetric():
    fits = [fit_block_model(draw(planted([12] * count, 0.9, 0.05)).graph) for count in (1, 2, 3, 2, 6, 5)]
    gaps = motif_gaps(fits, fits)
    np.testing.assert_allclose(gaps, [[gap(first, second) for second in fits] for first in fits])
    np.testing.assert_allclose(gaps, gaps.T)
    assert not gaps.diagonal().any()


@given(odd_graphs())
def test_vertex_order_does_not_matter(graph):
    assert gap(fit_block_model(graph), fit_block_model(shuffled(graph))) < 1e-6


@pytest.mark.parametrize(
    "regular",
    [
        networkx.ring_of_cliques(5, 8),
        networkx.ring_of_cliques(9, 20),
        networkx.caveman_graph(3, 10),
        networkx.caveman_graph(8, 8),
        networkx.complete_bipartite_graph(10, 10),
        networkx.cycle_graph(200),
        networkx.grid_2d_graph(9, 9),
        networkx.hypercube_graph(6),
        networkx.star_graph(300),
    ],
    ids=str,
)
def test_vertex_order_does_not_matter_where_eigenvalues_tie(regular):
    graph = Graph.from_adjacency(networkx.to_scipy_sparse_array(regular))
    copies = [fit_block_model(shuffled(graph, seed)) for seed in range(4)]
    assert motif_gaps([fit_block_model(graph)], copies).max() < 1e-6
