"""Queries whose answers are known: connectomes, repeated motifs and noisy copies."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import nest, paper_hsbm, sbm
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy

from .harness import DATA

CONNECTOMES = {
    "A1": "bnu1/subjA_scan1_",
    "A2": "bnu1/subjA_scan2_",
    "B1": "bnu1/subjB_scan1_",
    "B2": "bnu1/subjB_scan2_",
    "ds01876": "ds01876/G1_",
    "hcp": "hcp/100307_",
    "larva": "larva/",
    "cook": "celegans/cook_herm_",
    "witvliet7": "celegans/witvliet_7_",
    "witvliet8": "celegans/witvliet_8_",
}
WORMS = ("cook", "witvliet7", "witvliet8")


@dataclass(frozen=True)
class Task:
    """One query per example. `truth` is (examples, candidates)."""

    examples: Sequence[Subgraph]
    candidates: Sequence[Subgraph]
    truth: np.ndarray

    def only(self, rows) -> "Task":
        return Task([self.examples[row] for row in rows], self.candidates, self.truth[rows])

    def without_matches(self, row: int) -> "Task":
        """One query, with its true matches taken off the list of candidates."""
        kept = np.flatnonzero(~self.truth[row])
        return Task([self.examples[row]], [self.candidates[j] for j in kept], self.truth[[row]][:, kept])

    def self_contained(self) -> "Task":
        """The same blocks, cut out of their surroundings."""
        examples, candidates = (
            [Subgraph.whole(block.graph) for block in blocks] for blocks in (self.examples, self.candidates)
        )
        return Task(examples, candidates, self.truth)


@cache
def connectome(name: str) -> tuple[Graph, Hierarchy]:
    """With its vertices shuffled, so that no method can gain from the order of the file."""
    nodes, edges = (
        list(
            csv.DictReader((DATA / "connectomes" / f"{CONNECTOMES[name]}{part}.csv").read_text().splitlines())
        )
        for part in ("nodes", "edges")
    )
    nodes = [nodes[row] for row in np.random.default_rng(0).permutation(len(nodes))]
    columns = {column: object_array([node[column] for node in nodes]) for column in nodes[0]}
    axes = tuple(axis for axis in "xyz" if axis in columns)
    columns |= {axis: columns[axis].astype(float) for axis in axes}
    place = {vertex: row for row, vertex in enumerate(columns["id"])}
    ends = [np.array([place[edge[end]] for edge in edges]) for end in ("source", "target")]
    weights = np.array([float(edge["weight"]) for edge in edges])
    graph = Graph(columns["id"], *ends, weights, name in (*WORMS, "larva"), columns, {}, axes)
    return graph, _regions(graph)


def regions(source: str, target: str, sides=("left", "right"), smallest: int | None = None) -> Task:
    """Each region of one hemisphere among those of another, if both have `smallest` vertices."""
    smallest = smallest or (3 if source in WORMS else 10)
    examples, candidates = (
        hierarchy.subgraphs_under(graph, (side,))
        for (graph, hierarchy), side in zip(map(connectome, (source, target)), sides, strict=True)
    )
    truth = np.array([[ours.path[-1] == theirs.path[-1] for theirs in candidates] for ours in examples])
    large = np.minimum.outer([b.size for b in examples], [b.size for b in candidates]) >= smallest
    return Task(examples, candidates, truth).only(np.flatnonzero((truth & large).any(axis=1)))


def brains(seed: int) -> Task:
    """The regions of a made-up connectome."""
    graph, hierarchy = mirrored_brain(seed=seed)
    left, right = (hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    return Task(left, right, np.eye(len(left), dtype=bool))


def lesions(name: str, count: int, seed: int = 0) -> Iterator[Task]:
    """Queries on a brain from which the matching region's vertices were cut out."""
    whole = regions(name, name)
    for row in np.random.default_rng(seed).permutation(len(whole.examples))[:count]:
        example, match = whole.examples[row], whole.candidates[whole.truth[row].argmax()]
        graph = example.host.induced(np.setdiff1d(np.arange(example.host.n_vertices), match.members))
        hierarchy = _regions(graph)
        candidates = hierarchy.subgraphs_under(graph, ("right",))
        yield Task(
            [hierarchy.subgraph(graph, example.path)], candidates, np.zeros((1, len(candidates)), bool)
        )


def unrelated(source: str, target: str) -> Task:
    """Regions of one animal among those of another kind, where nothing matches."""
    task = replace(regions(source, source), candidates=regions(target, target).candidates)
    return replace(task, truth=np.zeros((len(task.examples), len(task.candidates)), bool))


def motifs(seed: int, scale: float = 1.0, count: int = 4) -> Task:
    """Blocks of the paper's HSBM among the other blocks of the same graph."""
    drawn = draw(paper_hsbm(seed, scale=scale), seed=seed)
    blocks = drawn.hierarchy.subgraphs_under(drawn.graph)
    kinds = np.array([drawn.motifs[block.path] for block in blocks])
    truth = (kinds[:, None] == kinds) & ~np.eye(len(blocks), dtype=bool)
    return Task(blocks, blocks, truth).only(np.flatnonzero(truth.any(axis=1))[:count])


def small_motifs(seed: int) -> Task:
    """Twelve blocks of up to 120 vertices, each drawn from one of four motifs with two or three groups."""
    rng = np.random.default_rng(seed)
    smallest, density = rng.uniform(15, 60), rng.uniform(0.4, 1)
    shapes = [np.triu(density * rng.beta(0.7, 1, (groups, groups))) for groups in rng.integers(2, 4, 4)]
    kinds = np.arange(12) % 4
    models = [
        sbm(
            np.rint(smallest * rng.uniform(1, 2) * rng.dirichlet([10] * len(shape))).astype(int) + 1,
            shape + np.triu(shape, 1).T,
        )
        for shape in (shapes[kind] for kind in kinds)
    ]
    drawn = draw(nest(models, 0.01), seed=seed)
    blocks = [Subgraph(drawn.graph, np.flatnonzero(drawn.labels() == block)) for block in range(12)]
    return Task(blocks, blocks, (kinds[:, None] == kinds) & ~np.eye(12, dtype=bool)).only(range(4))


def noisy_copy(seed: int, decoys: int = 20) -> Task:
    """A graph of 10 to 80 vertices, and up to three noisy copies of it among graphs of like size and kind."""
    rng = np.random.default_rng(seed)
    size, degree, kind = int(np.exp(rng.uniform(np.log(10), np.log(80)))), rng.uniform(3, 7), rng.integers(3)
    original, noise = _random_graph(rng, kind, size, degree), rng.uniform(0, 1)
    copies = [_rewired(rng, original, noise) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    spread = rng.choice([0.05, 0.3])
    others = [
        _random_graph(
            rng,
            kind if rng.random() < 0.6 else rng.integers(3),
            max(5, round(size * rng.lognormal(0, spread))),
            degree * rng.lognormal(0, spread),
        )
        for _ in range(decoys)
    ]
    example, *candidates = (
        Subgraph.whole(Graph.from_adjacency(matrix)) for matrix in (original, *copies, *others)
    )
    return Task([example], candidates, np.arange(len(candidates))[None] < len(copies))


def _rewired(rng: np.random.Generator, original: np.ndarray, noise: float) -> np.ndarray:
    """At a noise of 1, 30% of the edges move and 10% of the vertices go."""
    copy = np.triu(original)
    pairs = np.argwhere(copy)
    moved = pairs[rng.random(len(pairs)) < 0.3 * noise]
    copy[tuple(moved.T)] = False
    copy[tuple(rng.permutation(np.argwhere(np.triu(~copy, 1)))[: len(moved)].T)] = True
    kept = rng.permutation(len(copy))[: round(len(copy) * (1 - 0.1 * noise))]
    return (copy | copy.T)[kept][:, kept]


def _random_graph(rng: np.random.Generator, kind: int, size: int, degree: float) -> np.ndarray:
    """Uniform, with hubs, or geometric."""
    points, pull = rng.random((size, 2)), rng.pareto(2, size) + 1
    cost = [
        rng.random((size, size)),
        rng.random((size, size)) / np.outer(pull, pull),
        np.linalg.norm(points[:, None] - points, axis=2),
    ][kind]
    upper = np.triu_indices(size, 1)
    chosen = np.argsort(cost[upper])[: round(size * min(degree, 0.6 * size) / 2)]
    matrix = np.zeros((size, size), dtype=bool)
    matrix[upper[0][chosen], upper[1][chosen]] = True
    return matrix | matrix.T


def _regions(graph: Graph) -> Hierarchy:
    levels = [graph.properties["hemisphere"], graph.properties["region"]]
    return Hierarchy.from_labels(np.arange(graph.n_vertices), levels)
