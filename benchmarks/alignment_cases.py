"""Pairs of graphs whose vertices' partners are known: public ones, and noisy copies of any graph."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from subnom_db import read_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.types import Types

from .harness import DATA

PAIRS = {
    "contacts": ("school", "voles", "arenas"),
    "yeast": ("yeast5", "yeast25"),
    "hemispheres": ("worm_sides", "larva_sides", "optic_types"),
    "worms": ("worms_1_2", "worms_3_4"),
    "ATT&CK": ("attack",),
    "people": ("febrl",),
    "co-authors": ("acm_dblp",),
}
"""The public pairs of each family."""
NONE, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Case:
    first: Subgraph
    second: Subgraph
    truth: np.ndarray
    """For each vertex of the first, a position in the second, `NONE` or `UNKNOWN`."""
    features: tuple[str, ...] = ()

    def accuracy(self, partners: np.ndarray, known=()) -> float:
        """The share of right partners among the vertices that have one and were not given."""
        judged = self.truth >= 0
        judged[[vertex for vertex, _ in known]] = False
        return float(np.mean(partners[judged] == self.truth[judged]))

    def known(self, share: float, seed: int = 0) -> np.ndarray:
        have = np.flatnonzero(self.truth >= 0)
        chosen = np.random.default_rng(seed).permutation(have)[: round(share * len(have))]
        return np.column_stack([chosen, self.truth[chosen]])


@cache
def public_pair(name: str) -> Case:
    folder = DATA / "pairs" / name
    if name.endswith("_sides"):
        graph = read_graph(folder / "edges.csv", nodes=folder / "nodes.csv", directed=True).graph
        first, second = (Subgraph(graph, np.flatnonzero(graph.properties["hemisphere"] == s)) for s in "LR")
    else:
        first, second = (Subgraph.whole(_side(folder, side)) for side in "ab")
    partner_of = dict(csv.reader((folder / "truth.csv").read_text().splitlines()))
    place = {vertex: position for position, vertex in enumerate(second.ids)}
    truth = np.array([place.get(partner_of.get(vertex), UNKNOWN) for vertex in first.ids])
    if name != "febrl":
        return Case(first, second, truth)
    # The truth names every person who is in both, and says nothing of streets, surnames and postcodes.
    people = np.array([first.host.vertex_types.name(vertex) == "Person" for vertex in range(first.size)])
    return Case(first, second, np.where(people & (truth < 0), NONE, truth), ("name", "address"))


def _side(folder: Path, side: str) -> Graph:
    nodes = folder / f"{side}_nodes.csv"
    return read_graph(folder / f"{side}.csv", nodes=nodes if nodes.exists() else None).graph


def noisy_copies(
    graph: Graph, seed: int, lost: float = 0.1, absent: tuple[float, float] = (0, 0), jitter: float = 0
) -> Case:
    """Two shuffled copies. Each loses a share of the edges, and the share of the vertices in `absent`.

    Weights are multiplied by log-normal noise of deviation `jitter`.
    """
    rng = np.random.default_rng(seed)
    sides, originals = [], []
    for share in absent:
        kept = np.flatnonzero(rng.random(graph.n_vertices) >= share)
        part, order = graph.induced(kept), rng.permutation(len(kept))
        place, edges = np.argsort(order), rng.random(part.n_edges) >= lost
        copy = Graph(
            object_array([str(vertex) for vertex in range(len(kept))]),
            place[part.sources[edges]],
            place[part.targets[edges]],
            part.weights[edges] * rng.lognormal(0, jitter, edges.sum()),
            part.directed,
            {name: column[order] for name, column in part.properties.items()},
            vertex_types=part.vertex_types and part.vertex_types.take(order),
            edge_types=part.edge_types and part.edge_types.take(edges),
        )
        sides.append(Subgraph.whole(copy))
        originals.append(kept[order])
    partner = np.full(graph.n_vertices, NONE)
    partner[originals[1]] = np.arange(len(originals[1]))
    return Case(*sides, partner[originals[0]])


def unrelated(first: Graph, second: Graph) -> Case:
    return Case(Subgraph.whole(first), Subgraph.whole(second), np.full(first.n_vertices, NONE))


def small_weighted(seed: int, size: int = 20) -> Case:
    """A random directed, weighted graph, from sparse to complete, and a copy from exact to very noisy."""
    rng = np.random.default_rng(seed)
    present = rng.random((size, size)) < rng.choice([0.15, 0.3, 0.6, 1])
    weights = [rng.random, lambda shape: rng.lognormal(size=shape)][seed % 2]((size, size))
    noise = rng.choice([0, 0.1, 0.2, 0.3])
    graph = Graph.from_adjacency(present * weights * (1 - np.eye(size)), directed=True)
    return noisy_copies(graph, seed, lost=noise, jitter=2 * noise)


def with_hubs(size: int, seed: int = 0) -> Graph:
    """A graph of mean degree 10 with heavy-tailed degrees and some triangles."""
    import igraph

    rng = np.random.default_rng(seed)
    pull = (np.arange(size) + 10.0) ** -0.6
    ends = rng.choice(size, (2, 4 * size), p=pull / pull.sum())
    neighbour = np.zeros(size, dtype=np.int64)
    neighbour[ends[0]] = ends[1]
    closing = np.array([ends[0, :size], neighbour[ends[1, :size]]])
    edges = np.array(igraph.Graph(size, np.hstack([ends, closing]).T).simplify().get_edgelist())
    return Graph(object_array([str(vertex) for vertex in range(size)]), *edges.T, np.ones(len(edges)))


@cache
def other_graphs() -> dict[str, Graph]:
    """Real graphs that are in none of the public pairs."""
    connectomes = DATA / "connectomes"
    graphs = {
        "jazz": read_graph(DATA / "graphs/jazz.net"),
        "football": read_graph(DATA / "graphs/football.gml"),
        "polbooks": read_graph(DATA / "graphs/polbooks.gml"),
        "polblogs": read_graph(DATA / "graphs/polblogs.gml"),
        "cora": read_graph(DATA / "outliers/cora/edges.csv"),
        "amazon": read_graph(DATA / "groups/amazon/edges.csv"),
        "hprd": read_graph(
            DATA / "typed/hprd/edges.csv", nodes=DATA / "typed/hprd/nodes.csv", vertex_type="kind"
        ),
        "hcp": read_graph(connectomes / "hcp/100307_edges.csv"),
        "worm": read_graph(connectomes / "celegans/witvliet_7_edges.csv", directed=True),
    }
    return {name: reading.graph for name, reading in graphs.items()}


def neighbourhood(graph: Graph, size: int, seed: int) -> Graph:
    """The first `size` vertices that breadth-first searches from random vertices reach."""
    from scipy.sparse.csgraph import breadth_first_order

    reached: dict[int, None] = {}
    for start in np.random.default_rng(seed).permutation(graph.n_vertices):
        if len(reached) < size:
            reached |= dict.fromkeys(breadth_first_order(graph.adjacency, start, directed=False)[0].tolist())
    return graph.induced(np.sort(list(reached)[:size]))


def varied_cases(seeds: range) -> Iterator[tuple[str, Case]]:
    """Parts of the other graphs: copies from exact to hopeless, copies that overlap, and unrelated ones."""
    graphs = list(other_graphs().values())
    for seed in seeds:
        rng = np.random.default_rng(seed)
        size = int(np.exp(rng.uniform(np.log(12), np.log(600))))
        graph, other = (
            neighbourhood(graphs[(seed + step) % len(graphs)], size + step, seed) for step in (0, 4)
        )
        lost, kind = rng.choice([0, 0.03, 0.1, 0.15, 0.25]), rng.choice(6)
        if kind == 0:
            yield "unrelated", unrelated(graph, other if rng.random() < 0.5 else _rewired(graph, rng))
        elif kind == 1:
            yield "small", small_weighted(seed, int(rng.integers(10, 40)))
        elif kind <= 3:
            absent = tuple(rng.choice([0, 0.1, 0.25], 2))
            yield "overlap", noisy_copies(graph, seed, lost / 2, absent)
        else:
            yield "copy", noisy_copies(graph, seed, lost)


def sparse_overlaps(seeds: range) -> Iterator[tuple[str, Case]]:
    """Copies that each lack some vertices of a graph with few cliques, where a stray fit is easy to find."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        graph, absent = with_hubs(int(rng.integers(50, 300)), seed), tuple(rng.choice([0.05, 0.1, 0.2], 2))
        yield "overlap", noisy_copies(graph, seed, rng.choice([0, 0.02, 0.05, 0.1]), absent)


def coauthor_copies(seeds: range) -> Iterator[tuple[str, Case]]:
    """Sparse graphs of many small cliques, whose copies lack a tenth of the edges between them.

    They are parts of the ACM network among authors with few co-authors.
    """
    graph = public_pair("acm_dblp").first.host
    quiet = graph.induced(np.flatnonzero(np.diff(graph.adjacency.indptr) <= 12))
    for seed in seeds:
        yield "copy", noisy_copies(neighbourhood(quiet, 200 + 150 * (seed % 4), seed), seed, lost=0.05)


def parts_of_wholes(seeds: range) -> Iterator[tuple[str, Case]]:
    """A small part of one of the other graphs, and a much larger part that holds it."""
    graphs = list(other_graphs().values())
    for seed in seeds:
        whole = noisy_copies(neighbourhood(graphs[seed % len(graphs)], 400, seed), seed, lost=0.01)
        part = neighbourhood(whole.first.host, 15 + 10 * (seed % 3), seed)
        truth = whole.truth[whole.first.host.positions(part.ids)]
        yield "part", Case(Subgraph.whole(part), whole.second, truth)


def mirrored_copies(seed: int, size: int = 30, lost: float = 0.1) -> Case:
    """Two noisy copies of a directed, weighted graph whose halves are exact mirror images."""
    rng = np.random.default_rng(seed)
    within, across = (
        rng.lognormal(size=(size, size)) * (rng.random((size, size)) < d / size) for d in (5, 2)
    )
    np.fill_diagonal(within, 0)
    animal = Graph.from_adjacency(np.block([[within, across], [across, within]]), directed=True)
    return noisy_copies(animal, seed, lost, jitter=0.3)


def _words(count: int, rng: np.random.Generator) -> list[str]:
    syllables = [first + second for first in "bdghklmnprst" for second in "aeiou"]
    return ["".join(rng.choice(syllables, rng.integers(2, 4))) for _ in range(count)]


def _mistyped(text: str, rate: float, rng: np.random.Generator) -> str:
    place = rng.integers(len(text))
    return text[:place] + rng.choice(list("aenrs")) + text[place + 1 :] if rng.random() < rate else text


def customer_lists(seed: int, size: int = 120) -> Case:
    """Two lists of made-up customers, each tied only to a town and a shop. Many are in one list alone."""
    rng = np.random.default_rng(seed)
    words, places = _words(size, rng), _words(size // rng.choice([1, 2, 6]), rng)
    names = [" ".join(rng.choice(words, 2)) for _ in range(size)]
    ties = np.arange(size).repeat(2), size + rng.integers(len(places), size=2 * size)
    graph = Graph(
        object_array(list(map(str, range(size + len(places))))),
        *ties,
        np.ones(2 * size),
        properties={"name": object_array(names + places)},
        vertex_types=Types(np.repeat([0, 1], [size, len(places)]), (("Customer",), ("Place",))),
    )
    case = noisy_copies(graph, seed, rng.choice([0.05, 0.2]), tuple(rng.choice([0.1, 0.25], 2)))
    column, rate = case.second.host.properties["name"], rng.choice([0.1, 0.5])
    column[:] = [_mistyped(name, rate, rng) for name in column]
    return replace(case, features=("name",))


def named_copies(seed: int, size: int = 150) -> Case:
    """Sparse copies that each lack some vertices, whose made-up names have typing errors or have changed."""
    rng = np.random.default_rng(seed)
    words = _words(size // rng.choice([1, 4]), rng)

    def mistyped(name: str, rate: float) -> str:
        return " ".join(rng.choice(words, 2)) if rng.random() < rate / 10 else _mistyped(name, rate, rng)

    names = object_array([" ".join(rng.choice(words, 2)) for _ in range(size)])
    graph = replace(with_hubs(size, seed), properties={"name": names})
    case = noisy_copies(graph, seed, rng.choice([0.1, 0.5, 0.7, 0.9, 1]), tuple(rng.choice([0.05, 0.25], 2)))
    column, rate = case.second.host.properties["name"], rng.choice([0.1, 0.1, 0.6, 0.6, 1, 10])
    column[:] = [mistyped(name, rate) for name in column]
    return replace(case, features=("name",))


def made_cases(seeds: range) -> Iterator[tuple[str, Case]]:
    """Every kind of made case, with the name of its family."""
    few = seeds[: len(seeds) // 9]
    for kind, case in chain(varied_cases(seeds), sparse_overlaps(few), parts_of_wholes(few[::2])):
        yield (
            {
                "copy": "copies",
                "overlap": "overlapping copies",
                "small": "small weighted graphs",
                "part": "parts of wholes",
            }.get(kind, kind),
            case,
        )
    yield from (("co-authors", case) for _, case in coauthor_copies(few[::3]))
    yield from (("mirror images", mirrored_copies(seed, 15 + seed % 40, seed % 3 / 10)) for seed in few)
    yield from (("named copies", named_copies(seed)) for seed in few)
    yield from (("customer lists", customer_lists(seed)) for seed in few)


def _rewired(graph: Graph, rng: np.random.Generator) -> Graph:
    return replace(graph, targets=rng.permutation(graph.targets))
