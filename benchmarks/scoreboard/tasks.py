"""What a task is, and the helpers that make one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache

import networkx as nx
import numpy as np
import polars as pl

from subnom_db.engine.context.matrices import indicators
from subnom_db.engine.deltas.default import DefaultDelta
from subnom_db.engine.deltas.found import Found
from subnom_db.engine.nominate.candidates import Proposal
from subnom_db.engine.nominate.ordering import parts_of
from subnom_db.engine.settings import DeltaSettings
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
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
    for_baselines: "Case | None" = None
    """Where the default searches for its candidates, those that a simple method would rank."""
    delta: type[DefaultDelta] = DefaultDelta
    precedence: np.ndarray | None = None
    """For each candidate of a search, as in `ordering.Part`."""
    more: "Case | None" = None
    """The candidates of the same search that another Δ compares."""

    def only(self, rows) -> "Case":
        return replace(self, examples=[self.examples[row] for row in rows], truth=self.truth[rows])

    def answerable(self) -> "Case":
        return self.only(np.flatnonzero((self.truth >= RIGHT).any(axis=1)))

    def using(self, **settings) -> "Case":
        return replace(self, settings=replace(self.settings, **settings))

    def cut_out(self) -> "Case":
        """The same blocks, as graphs of their own."""
        examples, candidates = (
            [Subgraph.whole(block.graph) for block in blocks] for blocks in (self.examples, self.candidates)
        )
        return replace(self, examples=examples, candidates=candidates)


@dataclass(frozen=True)
class Task:
    name: str
    cases: Callable[[], Iterable[Case]]
    measure: str = "first"
    """`first`: a match comes first. `precision`: average precision. `F1 at N`. `no match`: there is none."""
    also_without: bool = False
    """Whether each query is asked again with its matches taken off the list."""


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


def searched(examples, scope, truths, simple, settings=None, top=20) -> Case:
    """One query whose candidates are found as `nominate` finds them. The baselines rank `simple`.

    `truths` lists the vertices of the true matches, or says of a candidate's vertices whether they are one.
    """
    settings = settings or DeltaSettings()

    def judged(candidates, **more) -> Case:
        more |= {"settings": settings, "together": len(examples) > 1}
        if callable(truths):
            return Case(examples, candidates, np.array([[truths(c.members) for c in candidates]]), **more)
        return against(examples, candidates, [truths or [np.array([-1])]] * len(examples), **more)

    free, case = np.isin(np.arange(scope.host.n_vertices), scope.members), None
    for delta, found, precedence in parts_of(Proposal(examples, scope, settings, free, top))[::-1]:
        if found:
            plain = [Found(*(getattr(each, f.name) for f in fields(Found))) for each in found]
            case = judged(plain, delta=delta, precedence=precedence, more=case)
    return replace(case or unmatched(examples, []), for_baselines=judged(simple))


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
    links = _links(graph)
    while True:
        members = [step := int(graph.sources[rng.integers(graph.n_edges)])]
        for _ in range(50 * size):
            at = step if walk else members[rng.integers(len(members))]
            step = int(rng.choice(links.indices[links.indptr[at] : links.indptr[at + 1]]))
            members += [step] * (step not in members)
            if len(members) == size:
                return np.sort(members)


@cache
def _links(graph: Graph):
    return (abs(graph.adjacency) + abs(graph.adjacency.T)).tocsr()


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
