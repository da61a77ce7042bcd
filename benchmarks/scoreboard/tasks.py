"""What a task is, and the helpers that make one."""

import os
import pickle
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from subnom_db.engine.context.sides import indicators
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types

from ..harness import DATA

RIGHT = 0.5
"""A candidate is right from this Jaccard index with a true match."""


@dataclass(frozen=True)
class Case:
    """One query for each example, or one for all of them `together`."""

    examples: Sequence[Subgraph]
    candidates: Sequence[Subgraph]
    truth: np.ndarray
    """(examples, candidates): the Jaccard index with a true match, or 1 and 0."""
    settings: DeltaSettings = field(default_factory=DeltaSettings)
    together: bool = False
    siblings: Sequence[Subgraph] = ()
    """All the blocks beside the examples, where only some of them are asked about."""

    def only(self, rows) -> "Case":
        examples, siblings = [self.examples[row] for row in rows], self.siblings or self.examples
        return replace(self, examples=examples, truth=self.truth[rows], siblings=siblings)

    def answerable(self) -> "Case":
        return self.only(np.flatnonzero((self.truth >= RIGHT).any(axis=1)))

    def using(self, **settings) -> "Case":
        return replace(self, settings=replace(self.settings, **settings))

    def cut_out(self) -> "Case":
        """The same blocks, as graphs of their own."""
        examples, candidates = (
            [Subgraph.whole(block.graph) for block in blocks] for blocks in (self.examples, self.candidates)
        )
        return replace(self, examples=examples, candidates=candidates, siblings=())


@dataclass(frozen=True)
class Search:
    """One query with no blocks to rank, so that candidates must be found."""

    examples: Sequence[Subgraph]
    scope: Subgraph
    truths: Sequence[np.ndarray] | Callable[[np.ndarray], bool]
    """The vertices of the true matches, or a test of whether some vertices are one."""
    pool: Sequence[Subgraph] = ()
    """Candidates that suit this kind of data, for the simple methods. `baselines.pools` adds others."""
    settings: DeltaSettings = field(default_factory=DeltaSettings)
    top: int = 20

    def among(self, candidates: Sequence[Subgraph]) -> Case:
        more = {"settings": self.settings, "together": len(self.examples) > 1}
        if callable(self.truths):
            truth = np.tile([self.truths(each.members) for each in candidates], (len(self.examples), 1))
            return Case(self.examples, candidates, truth, **more)
        truths = [self.truths or [np.array([-1])]] * len(self.examples)
        return against(self.examples, candidates, truths, **more)


@dataclass(frozen=True)
class Task:
    name: str
    cases: Callable[[], Iterable[Case]] | Callable[[], Iterable[Search]]
    measure: str = "first"
    """`first`: a match comes first. `precision`: average precision. `F1 at N`. `no match`: there is none."""
    also_without: bool = False
    """Whether each query is asked again with its matches taken off the list."""
    all_matches_known: bool = True
    """If not, some candidates that count as wrong are right, and the task cannot test a probability."""

    @property
    def is_search(self) -> bool:
        return self.name.endswith(", found")


def unmatched(examples, candidates) -> Case:
    return Case(examples, candidates, np.zeros((len(examples), len(candidates))))


def against(examples, candidates, truths, **more) -> Case:
    """`truths` lists, for each example, the vertices of its true matches."""
    if not candidates:
        return unmatched(examples, candidates)
    whole = Subgraph.whole(candidates[0].host)
    found, truth = indicators(whole, candidates), []
    for each in truths:
        true = indicators(whole, [Subgraph(whole.host, members) for members in each])
        common = (true @ found.T).toarray()
        truth.append((common / (np.add.outer(list(map(len, each)), found.sum(axis=1)) - common)).max(axis=0))
    return Case(examples, candidates, np.reshape(truth, (len(examples), len(candidates))), **more)


def blocks_of(graph: Graph, sets: Iterable[Iterable[int]]) -> list[Subgraph]:
    whole = Subgraph.whole(graph)
    return [Subgraph(graph, np.array(sorted(members)), whole) for members in sets]


@cache
def modules(graph: Graph, *resolutions: float) -> list[Subgraph]:
    """Louvain's communities of three vertices or more."""
    network = nx.Graph(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    parts = (
        part for r in resolutions for part in nx.community.louvain_communities(network, resolution=r, seed=0)
    )
    return blocks_of(graph, dict.fromkeys(frozenset(part) for part in parts if len(part) > 2))


def connected_set(graph: Graph, size: int, rng: np.random.Generator, walk: bool = False) -> np.ndarray:
    """Grown along random edges from any of its vertices, or by a random `walk`, which keeps it denser."""
    links = links_of(graph)
    while True:
        members = [step := int(graph.sources[rng.integers(graph.n_edges)])]
        for _ in range(50 * size):
            at = step if walk else members[rng.integers(len(members))]
            step = int(rng.choice(links.indices[links.indptr[at] : links.indptr[at + 1]]))
            members += [step] * (step not in members)
            if len(members) == size:
                return np.sort(members)


@cache
def links_of(graph: Graph):
    return (abs(graph.adjacency) + abs(graph.adjacency.T)).tocsr()


def linked_by(graph: Graph, edges: np.ndarray) -> list[Subgraph]:
    """The sets of three vertices or more that these edges connect."""
    ends = graph.sources[edges], graph.targets[edges]
    links = sparse.coo_array((np.ones(edges.sum()), ends), shape=(graph.n_vertices,) * 2)
    labels = connected_components(links, directed=False)[1]
    return blocks_of(graph, (np.flatnonzero(labels == n) for n in np.flatnonzero(np.bincount(labels) > 2)))


def table(path: str) -> pl.DataFrame:
    return pl.read_csv(DATA / path, infer_schema=False)


def graph_of(edges: pl.DataFrame, nodes=None, *, directed=False, weight=None, types=(None, None)) -> Graph:
    """From the first columns of two tables. Vertices are shuffled, so that their order tells nothing."""
    if nodes is None:
        nodes = pl.concat([edges[:, 0], edges[:, 1]]).unique().sort().to_frame()
    nodes = nodes[np.random.default_rng(0).permutation(len(nodes))]
    place = {vertex: row for row, vertex in enumerate(nodes[:, 0])}
    vertex_types, edge_types = (
        column and Types.of([label or ""] for label in rows[column])
        for rows, column in zip((nodes, edges), types, strict=True)
    )
    return Graph(
        object_array(list(place)),
        *(np.array([place[vertex] for vertex in edges[:, end]]) for end in (0, 1)),
        edges[weight].cast(float).to_numpy() if weight else np.ones(len(edges)),
        directed,
        {name: object_array(nodes[name].to_list()) for name in nodes.columns[1:]},
        vertex_types=vertex_types,
        edge_types=edge_types,
    )


def by_label(labels) -> list[np.ndarray]:
    return [np.flatnonzero(labels == label) for label in sorted(set(labels.tolist()))]


def sample(items, count: int, seed: int = 0) -> list:
    return [items[n] for n in np.random.default_rng(seed).permutation(len(items))[:count]]


def cached(name: str, compute: Callable[[], object]):
    """Kept in the folder SUBNOM_SCOREBOARD_CACHE, if that is set. Delete what a change outdates."""
    if not (folder := os.environ.get("SUBNOM_SCOREBOARD_CACHE")):
        return compute()
    path = Path(folder, re.sub(r"[^a-z0-9/]+", "_", name.lower()) + ".pickle")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())
