"""Small structures, noisy copies of them, and large sparse graphs to hide them in."""

import networkx as nx
import numpy as np

from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph

SIZE = 30
STRUCTURES = {
    "dense random": lambda seed: nx.gnp_random_graph(SIZE, 0.3, seed),
    "three groups": lambda seed: nx.planted_partition_graph(3, 10, 0.7, 0.04, seed),
    "bipartite": lambda seed: nx.bipartite.random_graph(10, 20, 0.45, seed),
    "ring lattice": lambda seed: nx.watts_strogatz_graph(SIZE, 4, 0, seed),
    "grid": lambda seed: nx.grid_2d_graph(5, 6),
    "wheel": lambda seed: nx.wheel_graph(SIZE),
    "hubs": lambda seed: nx.barabasi_albert_graph(SIZE, 2, seed),
    "4-regular": lambda seed: nx.random_regular_graph(4, SIZE, seed),
    "ladder": lambda seed: nx.circular_ladder_graph(SIZE // 2),
    "3-regular": lambda seed: nx.random_regular_graph(3, SIZE, seed),
    "star": lambda seed: nx.star_graph(SIZE - 1),
    "tree": lambda seed: nx.barabasi_albert_graph(SIZE, 1, seed),
}
BACKGROUNDS = ("uniform", "heavy-tailed", "communities")


def structure(name, seed):
    """(edges, 2) ends among `SIZE` vertices."""
    return np.array(nx.convert_node_labels_to_integers(STRUCTURES[name](seed)).edges)


def rewired(edges, share, rng):
    """Move that share of the edges to pairs of the same vertices that had none."""
    present = np.zeros((edges.max() + 1,) * 2, dtype=bool)
    present[edges[:, 0], edges[:, 1]] = present[edges[:, 1], edges[:, 0]] = True
    moved = round(share * len(edges))
    absent = rng.permutation(np.argwhere(np.triu(~present, 1)))
    return np.vstack([rng.permutation(edges)[moved:], absent[:moved]])


def background(kind, size, rng, degree=6):
    """(edges, 2) ends of a simple graph with about that mean degree."""
    shape = (size * degree // 2, 2)
    if kind == "heavy-tailed":
        pull = (np.arange(size) + 5.0) ** (-2 / 3)
        edges = rng.choice(size, shape, p=pull / pull.sum())
    else:
        edges = rng.integers(size, size=shape)
    if kind == "communities":
        inside = rng.random(len(edges)) < 0.8
        edges[inside, 1] = (edges[inside, 0] // 25 * 25 + rng.integers(25, size=inside.sum())) % size
    low, high = np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1).T
    return rng.permutation(size)[np.column_stack(np.divmod(np.unique(low * size + high), size))]


def as_graph(edges, size, directed=False):
    ids = object_array(list(map(str, range(size))))
    return Graph(ids, edges[:, 0], edges[:, 1], np.ones(len(edges)), directed)


def planted_case(name, kind, seed, *, size=100_000, same_graph=False, degree=6, directed=False):
    """An example, a scope, and the members of the noisy copy, which keep their edges to the outside."""
    rng = np.random.default_rng(seed)
    pattern, edges = structure(name, seed), background(kind, size, rng, degree)
    copy, original = rng.choice(size, (2, SIZE), replace=False)
    places = [(copy, rewired(pattern, 0.1, rng))] + [(original, pattern)] * same_graph
    for members, inner in places:
        edges = np.vstack([edges[~np.isin(edges, members).all(axis=1)], members[inner]])
    host = as_graph(rng.permutation(edges), size, directed)
    if same_graph:
        return Subgraph(host, np.sort(original)), Subgraph.whole(host), np.sort(copy)
    return Subgraph.whole(as_graph(pattern, SIZE, directed)), Subgraph.whole(host), np.sort(copy)


def jaccard(first, second):
    return len(np.intersect1d(first, second)) / len(np.union1d(first, second))
