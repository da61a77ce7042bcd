"""Odd little graphs, and the same graph with its vertices and edges in another order."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph

WEIGHTS = [1.0, 1.0, 1.0, 2.0, 0.0, -3.0, 2.0**-900, 2.0**900]


def graph_of(size, edges, directed=False):
    sources, targets, weights = np.array(edges, dtype=np.float64).reshape(-1, 3).T
    ids = object_array([f"v{vertex}" for vertex in range(size)])
    return Graph(ids, sources.astype(int), targets.astype(int), weights, directed)


@st.composite
def odd_graphs(draw):
    size = draw(st.integers(1, 24))
    ends = st.integers(0, size - 1)
    edge = st.tuples(ends, ends, st.sampled_from(WEIGHTS))
    edges = draw(st.lists(edge, max_size=80, unique_by=lambda edge: edge[:2]))
    return graph_of(size, edges, draw(st.booleans()))


def shuffled(graph, seed=0):
    rng = np.random.default_rng(seed)
    order, edges = rng.permutation(graph.n_vertices), rng.permutation(graph.n_edges)
    place = np.argsort(order)
    return replace(
        graph,
        ids=graph.ids[order],
        sources=place[graph.sources[edges]],
        targets=place[graph.targets[edges]],
        weights=graph.weights[edges],
        properties={name: column[order] for name, column in graph.properties.items()},
    )
