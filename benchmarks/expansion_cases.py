"""Graphs whose groups are known, and the simple methods that `expand` is measured against."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg
from scipy.spatial import distance

from subnom_db import read_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types

from . import rule_cases
from .harness import DATA
from .planted import as_graph

FAMILIES = {
    "e-mail": ("email",),
    "products": ("amazon",),
    "politics": ("polblogs", "polbooks"),
    "football": ("football",),
    "neurons' regions": ("larva", "worm"),
    "brain regions": ("bnu1", "hcp"),
    "cell types": ("antennal lobe", "antennal lobe, partners' types"),
    "laundering": ("laundering",),
    "planted cases": ("planted cases", "planted payments"),
    "co-authors": ("co-authors",),
    "block models": ("block models",),
    "uneven block models": ("uneven block models",),
    "planted roles": ("planted roles",),
    "patches": ("patches",),
}
"""The data sets of each family. A family is left out of a fit as a whole."""
WITHOUT_GROUP = {
    "random graph": "random graph",
    "email": "e-mail",
    "amazon": "products",
    "co-authors": "co-authors",
    "laundering": "laundering",
    "bnu1": "brain regions",
}
"""The data sets from which strangers are drawn, with their families."""
_CONNECTOMES = {
    "larva": "larva/",
    "worm": "celegans/cook_herm_",
    "bnu1": "bnu1/subjB_scan1_",
    "hcp": "hcp/100307_",
}
_GIVEN = {
    "amazon": 3,
    "football": 3,
    "worm": 3,
    "laundering": 4,
    "planted cases": 4,
    "planted payments": 4,
    "planted roles": 3,
    "co-authors": 3,
}


class Task(NamedTuple):
    graph: Graph
    group: np.ndarray
    members: np.ndarray
    """Those of the group that are given."""
    features: tuple[str, ...] = ()


def tasks(name: str, count: int, seed: int, vary: bool = False) -> Iterator[Task]:
    """Each group of a data set in turn, with some of its members. `vary` gives some queries fewer or more."""
    rng = np.random.default_rng(seed)
    if name.startswith("antennal lobe"):
        yield from _cell_types(name != "antennal lobe", count, rng if seed else None)
        return
    known = known_groups(name)
    # In order, so that the groups of one graph follow each other.
    for place in np.sort(np.resize(rng.permutation(len(known)), count)):
        graph, group = known[place]
        given = rng.choice([2, 2, 8, 15]) if vary and rng.random() < 0.25 else _GIVEN.get(name, 5)
        yield Task(graph, group, np.sort(rng.choice(group, min(given, len(group) - 1), replace=False)))


def strangers(name: str, count: int, seed: int) -> Iterator[Task]:
    """Two to five random vertices of a data set, or of a "random graph", of which no two share a group."""
    rng = np.random.default_rng(seed)
    known = [(_random_graph(), np.arange(0))] if name == "random graph" else known_groups(name)
    graph = known[0][0]
    for _ in range(count):
        free, members = np.ones(graph.n_vertices, dtype=bool), []
        for _ in range(rng.integers(2, 6)):
            members.append(rng.choice(np.flatnonzero(free)))
            free[members[-1]] = False
            for host, group in known:
                if host is graph and members[-1] in group:
                    free[group] = False
        yield Task(graph, np.sort(members), np.sort(members))


@cache
def known_groups(name: str) -> list[tuple[Graph, np.ndarray]]:
    if name == "uneven block models":
        return [each for seed in range(18) for each in _uneven_block_model(seed)]
    if model := {"block models": _block_model, "planted roles": _roles, "patches": _patches}.get(name):
        return [each for seed in range(6) for each in model(seed)]
    made = {"co-authors": _coauthors, "planted cases": _planted_cases, "planted payments": _planted_payments}
    graph, labels = made[name]() if name in made else _labelled(name)
    members: dict[object, set[int]] = {}
    for vertex, label in labels:
        if label is not None:
            members.setdefault(label, set()).add(vertex)
    least = {"email": 20, "larva": 20, "laundering": 5, "planted cases": 5, "planted payments": 5}.get(
        name, 2 * _GIVEN.get(name, 5)
    )
    return [(graph, np.array(sorted(each))) for each in members.values() if len(each) >= least]


def _labelled(name: str) -> tuple[Graph, Iterable]:
    if name in ("email", "amazon"):
        graph = read_graph(DATA / "groups" / name / "edges.csv", directed=name == "email").graph
        rows = list(csv.reader((DATA / "groups" / name / "truth.csv").read_text().splitlines()))[1:]
        return graph, [(graph.position_of[v], group) for v, group in rows if v in graph.position_of]
    if name == "laundering":
        graph = read_graph(DATA / "cases/laundering/transfers.csv", directed=True).graph
        rows = csv.DictReader((DATA / "cases/laundering/truth.csv").read_text().splitlines())
        return graph, [(graph.position_of[r[end]], r["case"]) for r in rows for end in ("source", "target")]
    if name in _CONNECTOMES:
        stem, is_scan = DATA / "connectomes" / _CONNECTOMES[name], name in ("bnu1", "hcp")
        stem = f"{stem}/" if stem.is_dir() else stem
        graph = read_graph(f"{stem}edges.csv", nodes=f"{stem}nodes.csv", directed=not is_scan).graph
        both = zip(graph.properties["region"], graph.properties["hemisphere"], strict=True)
        return graph, enumerate(region and (region, is_scan and side) for region, side in both)
    graph = read_graph(DATA / "graphs" / f"{name}.gml").graph
    parts = csgraph.connected_components(graph.adjacency, directed=False)[1]
    graph = graph.induced(np.flatnonzero(parts == np.bincount(parts).argmax()))
    return graph, enumerate(graph.properties["value"].tolist())


@cache
def _antennal_lobe(hidden_class: str | None) -> Graph:
    """Its only property is `partner_type`: the cell type of each neuron that is not of `hidden_class`."""
    folder = DATA / "connectomes/antennal_lobe"
    graph = read_graph(folder / "connections.csv.zst", nodes=folder / "classification.csv").graph
    if hidden_class is None:
        return graph
    types = np.where(graph.properties["class"] == hidden_class, None, graph.properties["cell_type"])
    return replace(graph, properties={"partner_type": types})


def _cell_types(typed: bool, count: int, rng: np.random.Generator | None) -> Iterator[Task]:
    """The queries that come with the data, or with `rng` other draws of three neurons of their types."""
    graph = _antennal_lobe(None)
    queries = json.loads((DATA / "connectomes/antennal_lobe/type_queries.json").read_text())
    for query in queries[:count]:
        members, group = graph.positions(query["examples"]), graph.positions(query["others"])
        group = np.union1d(members, group)
        members = np.sort(rng.choice(group, 3, replace=False) if rng else members)
        if typed:
            yield Task(_antennal_lobe(graph.properties["class"][group[0]]), group, members, ("partner_type",))
        else:
            yield Task(graph, group, members)


def _coauthors(count: int = 250) -> tuple[Graph, Iterable]:
    """Made-up groups that overlap and write papers: cliques of a few members, often with a guest."""
    rng = np.random.default_rng(0)
    groups, edges, authors = [], set(), 0
    for size in np.minimum(6 + rng.geometric(0.2, count) - 1, 30):
        # Some members have come from one earlier group.
        earlier = groups[rng.integers(len(groups))] if groups else np.arange(0)
        moved = rng.permutation(earlier)[: min(rng.poisson(1), size - 3)]
        groups.append(rng.permutation(np.r_[moved, authors + np.arange(size - len(moved))]))
        authors += size - len(moved)
    for group in groups:
        seniority = 1 / np.arange(1, len(group) + 1)
        for first in group[1:]:
            team = {first, *rng.choice(group, rng.integers(1, 4), p=seniority / seniority.sum())}
            if rng.random() < 0.35:
                team |= set(rng.choice(groups[rng.integers(count)], rng.integers(1, 3)))
            edges |= set(combinations(sorted(team), 2))
    labels = [(vertex, label) for label, group in enumerate(groups) for vertex in group.tolist()]
    return as_graph(np.array(sorted(edges)), authors), labels


def _block_model(seed: int) -> list[tuple[Graph, np.ndarray]]:
    """Communities of one size, from faint to plain. Some have directions or times, which mean nothing."""
    size, degree, mixing = (15, 40, 120)[seed % 3], 12, (0.15, 0.5)[seed // 3]
    inside, between = degree * (1 - mixing) / size, degree * mixing / 1_200
    directed = seed in (2, 3, 4)
    inside, between = inside / (1 + directed), between / (1 + directed)
    network = nx.planted_partition_graph(1_200 // size, size, inside, between, seed, directed)
    graph = as_graph(np.array(network.edges), 1_200, directed)
    if seed % 2:
        times = {"time": np.random.default_rng(seed).random(graph.n_edges)}
        graph = replace(graph, edge_properties=times, time_name="time")
    return [(graph, start + np.arange(size)) for start in range(0, 10 * size, size)]


def _uneven_block_model(seed: int) -> list[tuple[Graph, np.ndarray]]:
    """From 2 to 600 communities of unequal sizes, whose vertices have unequal degrees."""
    rng = np.random.default_rng(seed)
    count, usual = [(2, 400), (4, 100), (5, 600), (30, 50), (100, 250), (600, 60)][seed % 6]
    sizes = np.maximum(rng.lognormal(np.log(usual), 0.4, count), 12).astype(int)
    community, starts = np.repeat(np.arange(count), sizes), np.r_[0, sizes.cumsum()]
    activity = np.r_[0, rng.lognormal(0, (0.2, 0.6, 1)[seed // 6], len(community)).cumsum()]
    n_edges, mixing = rng.integers(5, 12) * len(community), rng.uniform(0.1, 0.4)
    sources = np.searchsorted(activity, rng.uniform(0, activity[-1], n_edges)) - 1
    own, stays = community[sources], rng.random(n_edges) > mixing
    low, high = activity[starts[own]] * stays, np.where(stays, activity[starts[own + 1]], activity[-1])
    targets = np.searchsorted(activity, rng.uniform(low, high)) - 1
    edges = np.unique(np.sort([sources, targets], axis=0), axis=1).T
    graph = as_graph(edges[edges[:, 0] != edges[:, 1]], len(community))
    return [(graph, np.flatnonzero(community == each % count)) for each in range(3)]


def _roles(seed: int) -> list[tuple[Graph, np.ndarray]]:
    """Directed, weighted graphs in which each type has a profile of its own over the other types.

    Half of the types are near variants of the others, and half of the graphs give the others' types.
    """
    rng = np.random.default_rng(seed)
    types = np.repeat(np.arange(40), rng.integers(6, 40, 40))
    profiles = np.tile(rng.lognormal(0, 1.5, (20, 40)), (2, 1)) * rng.lognormal(0, 0.7, (40, 40))
    rates = profiles[types][:, types] * np.outer(*rng.lognormal(0, 0.4, (2, len(types))))
    graph = Graph.from_adjacency(rng.poisson(rates * (15, 30, 60)[seed % 3] / rates.sum(axis=1).mean()))
    if seed >= 3:
        graph = replace(graph, vertex_types=Types.of([str(kind)] * (kind >= 10) for kind in types.tolist()))
    return [(graph, np.flatnonzero(types == kind)) for kind in range(10)]


def _patches(seed: int) -> list[tuple[Graph, np.ndarray]]:
    """Districts of a map on which near vertices are linked, in clumps that ignore the districts."""
    rng = np.random.default_rng(seed)
    places = rng.random((40, 3))[rng.integers(40, size=700)] + rng.normal(0, (0.05, 0.15)[seed % 2], (700, 3))
    nearness = np.exp(
        -distance.cdist(places, places).argsort(axis=1).argsort(axis=1) / (10, 20, 40)[seed % 3]
    )
    counts = np.triu(rng.poisson(nearness + nearness.T), 1)
    graph = Graph.from_adjacency(counts + counts.T)
    district = distance.cdist(places + rng.normal(0, 0.05, places.shape), places[:45]).argmin(axis=1)
    return [(graph, np.flatnonzero(district == each)) for each in np.flatnonzero(np.bincount(district) >= 10)]


def _planted_cases(count: int = 60) -> tuple[Graph, Iterable]:
    """Rings, fans and layers of 5 to 14 traders, each within days or weeks, among Bitcoin OTC's ratings."""
    rng = np.random.default_rng(0)
    graph = read_graph(DATA / "cases/bitcoin_otc.csv", directed=True).graph
    ends, times, labels = [np.column_stack([graph.sources, graph.targets])], [graph.times], []
    for case in range(count):
        traders = rng.choice(graph.n_vertices, rng.integers(5, 15), replace=False)
        shape = [
            nx.cycle_graph(len(traders)),
            nx.star_graph(len(traders) - 1),
            nx.complete_bipartite_graph(2, len(traders) - 2),
        ][case % 3]
        ends.append(traders[np.array(shape.edges)])
        times.append(rng.choice(graph.times) + rng.choice([3, 30]) * 86_400 * rng.random(len(shape.edges)))
        labels += [(vertex, case) for vertex in traders.tolist()]
    edges, timed = np.vstack(ends), {"time": np.concatenate(times)}
    return Graph(graph.ids, *edges.T, np.ones(len(edges)), True, {}, timed, time_name="time"), labels


def _planted_payments() -> tuple[Graph, Iterable]:
    """Cases of the seven typologies, among made-up payments of which many recur."""
    known = rule_cases.planted(rule_cases.payments(0), 0)
    cases = [case for each in known.cases.values() for case in each]
    return known.graph, [(vertex, n) for n, case in enumerate(cases) for vertex in case.members.tolist()]


@cache
def _random_graph() -> Graph:
    sources, targets = np.random.default_rng(0).integers(3_000, size=(2, 12_000))
    return Graph(object_array(list(map(str, range(3_000)))), sources, targets, np.ones(len(sources)))


def found_share(order: np.ndarray, group: np.ndarray, answered: np.ndarray) -> float:
    """The share of the group's unanswered members among as many of the first unanswered vertices."""
    wanted = np.setdiff1d(group, answered)
    return (
        float(np.isin(order[~np.isin(order, answered)][: len(wanted)], wanted).mean()) if len(wanted) else 1.0
    )


class Baselines:
    """All but the profiles use the undirected graph without weights."""

    NAMES = ("PageRank", "PageRank over degree", "Spectral cosine", "Neighbours", "Profile cosine")

    def __init__(self, graph: Graph, features: tuple[str, ...] = ()) -> None:
        self.links = sparse.csr_array((graph.adjacency + graph.adjacency.T).astype(bool).astype(float))
        self.links.setdiag(0)
        self.degree = self.links.sum(axis=1)
        scale = sparse.diags_array((self.degree + self.degree.mean()) ** -0.5)
        values, vectors = linalg.eigsh(
            scale @ self.links @ scale, 40, which="LA", v0=np.ones(graph.n_vertices), tol=1e-4
        )
        points = vectors * values
        self.points = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)

        # Square roots of the weights to and from each partner, or each type of partner where those are given.
        partners = sparse.eye_array(graph.n_vertices, format="csr")
        if features:
            partners = partners[np.unique(graph.properties[features[0]].astype(str), return_inverse=True)[1]]
        elif graph.vertex_types:
            partners = partners[graph.vertex_types.codes]
        ties = sparse.hstack([graph.adjacency @ partners, graph.adjacency.T @ partners], format="csr")
        self.profiles = sparse.diags_array((ties.sum(axis=1) + 1e-12) ** -0.5) @ ties.sqrt()

    def orders(self, members: np.ndarray) -> list[np.ndarray]:
        start = rank = np.bincount(members, minlength=len(self.degree))
        for _ in range(40):
            rank = start + 0.85 * (self.links @ (rank / np.maximum(self.degree, 1)))
        scores = (
            rank,
            rank / (self.degree + self.degree.mean() / 3),
            self.points @ self.points[members].sum(axis=0),
            # Ties are broken by PageRank, since files tend to list a group's members together.
            self.links @ start + rank / (1 + rank),
            self.profiles @ self.profiles[members].sum(axis=0),
        )
        return [np.argsort(-each, kind="stable") for each in scores]


baselines_of = cache(Baselines)
