"""Graphs whose groups are known, and the simple methods that `expand` is measured against."""

import csv
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from subnom_db import read_graph
from subnom_db.model.graph import Graph

from .harness import DATA

TUNING = ("email", "amazon", "polblogs", "larva")
OTHERS = ("football", "polbooks", "worm", "bnu1")
_CONNECTOMES = {"larva": "larva/", "worm": "celegans/cook_herm_", "bnu1": "bnu1/subjB_scan1_"}


class Groups(NamedTuple):
    graph: Graph
    groups: list[np.ndarray]
    given: int
    """How many members a query starts from."""

    def queries(self, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each group in turn, with some of its members."""
        rng = np.random.default_rng(seed)
        for place in np.resize(rng.permutation(len(self.groups)), count):
            yield self.groups[place], np.sort(rng.choice(self.groups[place], self.given, replace=False))


@cache
def known_groups(name: str) -> Groups:
    if name in ("email", "amazon"):
        graph = read_graph(DATA / "groups" / name / "edges.csv", directed=name == "email").graph
        rows = list(csv.reader((DATA / "groups" / name / "truth.csv").read_text().splitlines()))[1:]
        labels: Iterable = [(graph.position_of[v], group) for v, group in rows if v in graph.position_of]
    elif name in _CONNECTOMES:
        edges, nodes = (
            DATA / "connectomes" / f"{_CONNECTOMES[name]}{part}.csv" for part in ("edges", "nodes")
        )
        graph = read_graph(edges, nodes=nodes, directed=name != "bnu1").graph
        both = zip(graph.properties["region"], graph.properties["hemisphere"], strict=True)
        labels = enumerate(region and (region, name == "bnu1" and side) for region, side in both)
    else:
        graph = read_graph(DATA / "graphs" / f"{name}.gml").graph
        parts = csgraph.connected_components(graph.adjacency, directed=False)[1]
        graph = graph.induced(np.flatnonzero(parts == np.bincount(parts).argmax()))
        labels = enumerate(graph.properties["value"].tolist())
    members: dict[object, list[int]] = {}
    for vertex, label in labels:
        if label is not None:
            members.setdefault(label, []).append(vertex)
    given = 3 if name in ("amazon", "football", "worm") else 5
    least = 20 if name in ("email", "larva") else 2 * given
    return Groups(graph, [np.unique(each) for each in members.values() if len(each) >= least], given)


def found_share(order: np.ndarray, group: np.ndarray, answered: np.ndarray) -> float:
    """The share of the group's unanswered members among as many of the first unanswered vertices."""
    wanted = np.setdiff1d(group, answered)
    return (
        float(np.isin(order[~np.isin(order, answered)][: len(wanted)], wanted).mean()) if len(wanted) else 1.0
    )


class Baselines:
    """On the undirected graph without weights."""

    NAMES = ("PageRank", "PageRank over degree", "Spectral cosine")

    def __init__(self, graph: Graph) -> None:
        self.links = sparse.csr_array((graph.adjacency + graph.adjacency.T).astype(bool).astype(float))
        self.links.setdiag(0)
        self.degree = self.links.sum(axis=1)
        scale = sparse.diags_array((self.degree + self.degree.mean()) ** -0.5)
        values, vectors = linalg.eigsh(
            scale @ self.links @ scale, 40, which="LA", v0=np.ones(graph.n_vertices)
        )
        points = vectors * values
        self.points = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)

    def orders(self, members: np.ndarray) -> list[np.ndarray]:
        start = rank = np.bincount(members, minlength=len(self.degree))
        for _ in range(40):
            rank = start + 0.85 * (self.links @ (rank / np.maximum(self.degree, 1)))
        scores = (
            rank,
            rank / (self.degree + self.degree.mean() / 3),
            self.points @ self.points[members].sum(axis=0),
        )
        return [np.argsort(-each, kind="stable") for each in scores]
