"""Real graphs with rings and spammers planted in them, for the benchmarks and tests of cleaning."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from subnom_db.loaders.graphs import read_graph
from subnom_db.model.arrays import BoolArray, IntArray, groups, object_array
from subnom_db.model.graph import Graph
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import Types

from .harness import DATA

FILES = {
    "cora": "outliers/cora/edges.csv",
    "email": "groups/email/edges.csv",
    "amazon": "groups/amazon/edges.csv",
    "polblogs": "graphs/polblogs.gml",
    "jazz": "graphs/jazz.net",
    "football": "graphs/football.gml",
    "polbooks": "graphs/polbooks.gml",
    "arenas": "pairs/arenas/a.csv",
    "yeast": "pairs/yeast5/a.csv",
    "school": "pairs/school/a.csv",
    "voles": "pairs/voles/a.csv",
    "acm": "pairs/acm_dblp/a.csv",
    "bnu1": "connectomes/bnu1/subjA_scan1_edges.csv",
    "hcp": "connectomes/hcp/100307_edges.csv",
    "pole": "typed/pole.zip",
    "dblp": "pairs/acm_dblp/b.csv",
    "ds01876": "connectomes/ds01876/G1_edges.csv",
    "witvliet": "connectomes/celegans/witvliet_8_edges.csv",
    "larva sides": "pairs/larva_sides/edges.csv",
}


def real_graph(name: str) -> Graph:
    return read_graph(DATA / FILES[name], ReadOptions()).graph


def cora_outliers(graph: Graph) -> BoolArray:
    return np.isin(graph.ids, (DATA / "outliers/cora/truth.csv").read_text().split()[1:])


def with_rings(
    graph: Graph, count: int, size: int, density: float = 1.0, cover: int | None = None, seed: int = 0
) -> tuple[Graph, BoolArray]:
    """With rings of vertices drawn at random or, with `cover`, of new ones with that many random links."""
    rng = np.random.default_rng(seed)
    if cover is None:
        members = rng.choice(graph.n_vertices, count * size, replace=False)
    else:
        graph, new = with_spammers(graph, count * size, cover, seed=seed + 1)
        members = np.flatnonzero(new)
    pairs = members.reshape(count, size)[:, np.transpose(np.triu_indices(size, 1))].reshape(-1, 2)
    pairs = rng.permuted(pairs[rng.random(len(pairs)) < density], axis=1)
    return _with_edges(graph, *pairs.T), np.isin(np.arange(graph.n_vertices), members)


def with_spammers(
    graph: Graph, count: int, links: int, hijacked: bool = False, seed: int = 0
) -> tuple[Graph, BoolArray]:
    """With new vertices, or `hijacked` old ones, that each link to `links` vertices drawn at random."""
    rng, size = np.random.default_rng(seed), graph.n_vertices
    spammers = rng.choice(size, count, replace=False) if hijacked else size + np.arange(count)
    if not hijacked:
        ids = object_array([*graph.ids, *(f"planted {each}" for each in spammers)])
        graph = Graph(ids, graph.sources, graph.targets, graph.weights, graph.directed)
    targets = np.concatenate([rng.choice(size, links, replace=False) for _ in spammers])
    return _with_edges(graph, np.repeat(spammers, links), targets), np.isin(
        np.arange(graph.n_vertices), spammers
    )


def shop(seed: int, buyers: int = 2_000, goods: int = 500) -> tuple[Graph, BoolArray]:
    """Buyers favour one of four ranges of goods, which come from three depots. 20 buyers boost 12 goods."""
    rng = np.random.default_rng(seed)
    sources = np.repeat(np.arange(buyers), 3 + rng.geometric(0.2, buyers))
    ranges = np.where(rng.random(len(sources)) < 0.85, sources % 4, rng.integers(4, size=len(sources)))
    targets = buyers + 4 * (rng.random(len(sources)) ** 2 * (goods // 4)).astype(int) + ranges
    ring = rng.choice(buyers, 20, replace=False), buyers + rng.choice(goods, 12, replace=False)
    stock = np.column_stack([buyers + np.arange(goods), buyers + goods + rng.integers(3, size=goods)])
    boosts = np.reshape(np.meshgrid(*ring), (2, -1)).T
    pairs = np.unique(np.vstack([np.column_stack([sources, targets]), stock, boosts]), axis=0)
    types = Types.of([["Buyer"]] * buyers + [["Good"]] * goods + [["Depot"]] * 3)
    ids = object_array(list(map(str, range(len(types.codes)))))
    graph = Graph(ids, pairs[:, 0], pairs[:, 1], np.ones(len(pairs)), vertex_types=types)
    return graph, np.isin(np.arange(len(ids)), np.concatenate(ring))


def copurchases(seed: int, products: int = 13_000, baskets: int = 30_000) -> Graph:
    """Each basket links its products: one at random, and popular ones near it in one of 12 ranges."""
    rng = np.random.default_rng(seed)
    popularity, place = rng.lognormal(0, 1.4, products), rng.random(products)
    ranges = rng.choice(12, products, p=rng.dirichlet(np.full(12, 2)))
    by_range, rows, columns = groups(ranges), [], []
    for basket, first in enumerate(rng.integers(products, size=baskets)):
        others = by_range[ranges[first]]
        pull = popularity[others] / (1 + (np.abs(place[others] - place[first]) * len(others) / 25) ** 1.7)
        size = min(1 + int(rng.lognormal(0.8, 0.8)), len(others) // 3)
        chosen = [first, *others[np.argpartition(rng.exponential(size=len(others)) / pull, size)[:size]]]
        if rng.random() < 0.08:
            chosen[-1] = rng.integers(products)
        rows += [basket] * len(chosen)
        columns += chosen
    bought = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(baskets, products))
    together = sparse.triu(bought.T @ bought, 1) > 0
    return Graph.from_adjacency(sparse.csr_array(together + together.T, dtype=np.float64))


def f1(flagged: BoolArray, truth: BoolArray) -> float:
    return float(2 * (flagged & truth).sum() / (flagged.sum() + truth.sum()))


def _with_edges(graph: Graph, sources: IntArray, targets: IntArray) -> Graph:
    """LinkArrays that are linked already stay as they are, so that no weight gives a planted link away."""
    new = graph.adjacency[sources, targets] == 0 if len(sources) else []
    return replace(
        graph,
        sources=np.r_[graph.sources, sources[new]],
        targets=np.r_[graph.targets, targets[new]],
        weights=np.r_[graph.weights, np.full(len(sources[new]), np.median(graph.weights))],
        edge_properties={},
    )
