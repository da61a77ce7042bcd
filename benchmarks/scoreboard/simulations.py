"""Drawn graphs: motifs, noisy copies, and a stand-in for each kind of real data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import nest, paper_hsbm, planted, sbm
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.types import Types

from ..planted import STRUCTURES, as_graph, background, planted_case
from .groups import more_of
from .tasks import Case, Search, Task, against, blocks_of, by_label, connected_set, modules, unmatched

SEED = 1_000


def motifs(seed: int, scale: float = 1.0, count: int = 4) -> Case:
    """Blocks of the paper's HSBM among the other blocks of the same graph."""
    drawn = draw(paper_hsbm(seed, scale=scale), seed=seed)
    blocks = drawn.hierarchy.subgraphs_under(drawn.graph)
    kinds = np.array([drawn.motifs[block.path] for block in blocks])
    truth = (kinds[:, None] == kinds) & ~np.eye(len(blocks), dtype=bool)
    return Case(blocks, blocks, truth).only(np.flatnonzero(truth.any(axis=1))[:count])


def small_motifs(seed: int) -> Case:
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
    return Case(blocks, blocks, (kinds[:, None] == kinds) & ~np.eye(12, dtype=bool)).only(range(4))


def noisy_copy(seed: int, decoys: int = 20) -> Case:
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
    return Case([example], candidates, np.arange(len(candidates))[None] < len(copies))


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


def many_copies(seed: int) -> Case:
    """Two to ten faithful copies of a graph, among up to ten others. Every other graph has types."""
    rng = np.random.default_rng(seed)
    size, degree, kind = int(rng.integers(14, 40)), rng.uniform(3, 6), rng.integers(3)
    copies, others, noise = rng.integers(2, 11), rng.integers(1, 11), rng.choice([0, 0.05])

    def drawn(count: int) -> Iterator[Subgraph]:
        matrix, types = (
            _random_graph(rng, kind, size, degree),
            Types.of([str(n)] for n in rng.integers(4, size=size)),
        )
        for _ in range(count):
            kept = np.triu(matrix & (rng.random(matrix.shape) >= noise))
            yield Subgraph.whole(
                Graph.from_adjacency(kept | kept.T, vertex_types=types if seed % 2 else None)
            )

    example, *candidates = *drawn(1 + copies), *(next(drawn(1)) for _ in range(others))
    return Case([example], candidates, np.arange(len(candidates))[None] < copies)


def _alike_graphs() -> Iterator[Case]:
    """Some of very many random graphs of one size are bound to be close to the example."""
    for seed, size in enumerate((10, 14, 20, 30)):
        rng = np.random.default_rng(SEED + seed)
        blocks = [Subgraph.whole(Graph.from_adjacency(_random_graph(rng, 0, size, 3.5))) for _ in range(500)]
        yield from (unmatched([example], blocks[3:]) for example in blocks[:3])


def brains(seed: int) -> Case:
    """The regions of a made-up connectome."""
    graph, hierarchy = mirrored_brain(seed=seed)
    left, right = (hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    return Case(left, right, np.eye(len(left))).using(use_coordinates=seed % 2 == 0)


def _blurred_brains() -> Iterator[Case]:
    """The candidates are in another scan, with fewer edges and rough coordinates."""
    for seed in _seeds(8):
        case, rng = brains(seed), np.random.default_rng(seed)
        graph, hierarchy = mirrored_brain(seed=seed)
        kept = rng.random(graph.n_edges) < 0.25
        edges = {name: getattr(graph, name)[kept] for name in ("sources", "targets", "weights")}
        points = dict(zip("xyz", rng.normal(graph.coordinates, 7).T, strict=True))
        scan = replace(graph, properties=points, **edges)
        yield replace(case, candidates=hierarchy.subgraphs_under(scan, ("right",)))


def _meaningless_coordinates() -> Iterator[Case]:
    for seed in _seeds(4):
        graph, hierarchy = mirrored_brain(seed=seed)
        points = np.random.default_rng(seed).normal(size=(3, graph.n_vertices))
        graph = replace(graph, properties=dict(zip("xyz", points, strict=True)))
        left, right = (hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right"))
        yield Case(left, right, np.eye(len(left)))


def _without_first_match(case: Case) -> Case:
    host = case.examples[0].host
    graph = host.induced(np.setdiff1d(np.arange(host.n_vertices), case.candidates[0].members))
    levels = [graph.properties["hemisphere"], graph.properties["region"]]
    regions = Hierarchy.from_labels(np.arange(graph.n_vertices), levels)
    left, right = (regions.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    return replace(unmatched(left[:1], right), settings=case.settings)


def _brain_regions_found(present: bool) -> Iterator[Search]:
    for seed in _seeds(16):
        case = brains(seed) if present else _without_first_match(brains(seed))
        first = case.candidates[0]
        yield Search(case.examples[:1], first.parent, [first.members] * present, settings=case.settings)


def _brains_without_match() -> Iterator[Case]:
    """A region is cut out, or the candidates are those of another brain."""
    for seed in range(SEED, SEED + 24):
        case = brains(seed)
        yield _without_first_match(case)
        if seed < SEED + 6:
            yield replace(unmatched(case.examples[:6], brains(seed + 50).candidates), settings=case.settings)


def marked_copy(seed: int, mark: str) -> Case:
    """Copies of a graph. Only the first keeps its `types`, `signs`, `feature` or named `weights`."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(10, 40))
    original = _random_graph(rng, rng.integers(3), size, rng.uniform(3, 6))
    noise = rng.uniform(0, 0.3)

    def version(values: np.ndarray) -> Subgraph:
        values = values + rng.normal(0, noise, size)
        lost = np.triu(rng.random((size, size)) < noise / 2)
        matrix = 1.0 * (original & ~lost & ~lost.T)
        if mark == "signs":
            matrix *= np.sign(np.outer(values + 1, values + 1))
        if mark == "weights":
            matrix *= np.exp(np.add.outer(values, values))
        types = Types.of([str(n)] for n in np.digitize(values, [-1, 0, 0.5])) if mark == "types" else None
        return Subgraph.whole(Graph.from_adjacency(matrix, properties={"value": values}, vertex_types=types))

    first, *others = rng.normal(size=(8, size)) + rng.normal(0, 0.5, (8, 1))
    case = Case([version(first)], list(map(version, [first, *others])), np.eye(1, 8))
    return case.using(features=("value",) * (mark == "feature"), key="id" if mark == "weights" else None)


def cell_types(seed: int, typed: bool = True) -> Case:
    """Cell types on two sides of a brain. Each is known only by its ties to the types of a layer between."""
    rng = np.random.default_rng(seed)
    counts = rng.geometric(1 / rng.choice([3, 10]), 20), rng.integers(1, 5, 30)
    own, theirs = (np.repeat(np.arange(len(each)), each) for each in counts)
    rates = rng.lognormal(0, 1, 30) * rng.lognormal(0, rng.uniform(0.4, 1), (20, 30))
    one_side = np.pad(rates[own][:, theirs], ((0, len(theirs)), (len(own), 0)))
    across = rng.choice([0, 0.1, 0.7])
    expected = np.kron([[1, across], [across, 1]], one_side)
    strength = rng.lognormal(0, 0.5, len(expected))
    synapses = rng.poisson(np.outer(strength, strength) * expected * rng.gamma(0.5, 1, expected.shape))
    labels = Types.of([str(each)] for each in np.tile(np.r_[np.full(len(own), -1), theirs], 2))
    graph = Graph.from_adjacency(synapses, directed=True, vertex_types=labels if typed else None)
    sides = [Subgraph(graph, members) for members in np.split(np.arange(len(expected)), 2)]
    # The two sides have somewhat different numbers of cells of a type.
    left, right = (
        [
            Subgraph(graph, side.members[each[: rng.integers(len(each) // 2, len(each)) + 1]], side)
            for each in by_label(own)
        ]
        for side in sides
    )
    return Case(left, right, np.eye(20)).only(range(10))


def _communities() -> Iterator[Case]:
    for seed in range(SEED, SEED + 12):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(6, 25, 40)
        drawn = draw(planted(sizes, rng.uniform(0.35, 0.7), rng.uniform(0.5, 6) / sizes.sum()), seed=seed)
        yield from more_of(blocks_of(drawn.graph, by_label(drawn.labels())), 4, [seed], [1, 4, 20])


def _cycles(found: bool) -> Iterator[Case]:
    """Cycles of small amounts among random transfers."""
    for seed in range(SEED, SEED + 4):
        rng = np.random.default_rng(seed)
        cycles = np.split(rng.permutation(3_000), np.cumsum(rng.integers(4, 10, 20)))[:-1]
        usual, small = (
            background("heavy-tailed", 3_000, rng),
            np.vstack([np.c_[c, np.roll(c, 1)] for c in cycles]),
        )
        amounts = rng.lognormal(np.repeat([5, 2], [len(usual), len(small)]), 0.5)
        graph = replace(as_graph(np.vstack([usual, small]), 3_000, directed=True), weights=amounts)
        blocks = blocks_of(graph, [*cycles, *(connected_set(graph, len(c), rng) for c in cycles * 3)])
        if found:
            yield from (Search([b], b.parent, cycles) for b in blocks[:3])
        else:
            yield against(blocks[:5], blocks[5:], [cycles] * 5)


def _planted(present: bool) -> Iterator[Case]:
    for number, name in enumerate(STRUCTURES):
        kind = ("uniform", "heavy-tailed", "communities")[number % 3]
        example, scope, copy = planted_case(name, kind, SEED + number, size=3_000)
        if not present:
            scope = Subgraph.whole(scope.host.induced(np.setdiff1d(scope.members, copy)))
        yield Search([example], scope, [copy] * present, modules(scope.host, 10))


def _seeds(count: int) -> range:
    return range(SEED, SEED + count)


TASKS = [
    Task("The paper's HSBM", lambda: map(motifs, _seeds(20)), "precision", also_without=True),
    Task(
        "Motifs of 15 to 120 vertices", lambda: map(small_motifs, _seeds(15)), "precision", also_without=True
    ),
    Task(
        "Noisy copies of 10 to 80 vertices",
        lambda: map(noisy_copy, _seeds(80)),
        "precision",
        also_without=True,
    ),
    Task(
        "Copies told apart by types or signs",
        lambda: (marked_copy(seed, ["types", "signs"][seed % 2]) for seed in _seeds(40)),
        also_without=True,
    ),
    Task(
        "Copies told apart by a feature or a key",
        lambda: (marked_copy(seed, ["feature", "weights"][seed % 2]) for seed in _seeds(30)),
    ),
    Task("Many copies", lambda: map(many_copies, _seeds(30)), "precision", also_without=True),
    Task("Mirrored brains", lambda: map(brains, _seeds(6)), also_without=True),
    Task("Mirrored brains, in a poorer scan", _blurred_brains, also_without=True),
    Task("Mirrored brains, with meaningless coordinates", _meaningless_coordinates, also_without=True),
    Task("Cell types", lambda: (cell_types(seed, seed % 3 > 0) for seed in _seeds(12)), also_without=True),
    Task("Planted communities, 4 examples", _communities, "F1 at 10"),
    Task("Cycles of small amounts", lambda: _cycles(False), also_without=True),
    Task("Cycles of small amounts, found", lambda: _cycles(True)),
    Task("Planted structures, found", lambda: _planted(True)),
    Task("Mirrored brains, found", lambda: _brain_regions_found(True)),
    Task("Mirrored brains with the region cut out, found", lambda: _brain_regions_found(False), "no match"),
    Task("Mirrored brains with no match", _brains_without_match, "no match"),
    Task("Among 500 alike random graphs", _alike_graphs, "no match"),
    Task("Structures that were not planted, found", lambda: _planted(False), "no match"),
]
