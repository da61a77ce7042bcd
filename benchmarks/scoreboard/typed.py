"""Graphs with types and amounts: molecules, proteins, transfers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from subnom_db.model.graph import Graph, Subgraph

from ..planted import rewired
from ..typed_cases import has_make_up, person_with_ties, typed_graph
from .tasks import (
    Case,
    Search,
    Task,
    against,
    blocks_of,
    by_label,
    connected_set,
    graph_of,
    linked_by,
    sample,
    table,
    unmatched,
)


@cache
def molecules() -> Case:
    graph = graph_of(table("typed/mutag/edges.csv"), table("typed/mutag/nodes.csv"), types=("atom", "bond"))
    blocks = blocks_of(graph, by_label(graph.properties["molecule"]))
    classes = np.array([graph.properties["mutagenic"][block.members[0]] for block in blocks])
    return Case(blocks, blocks, classes[:, None] == classes)


@cache
def proteins() -> Graph:
    return graph_of(table("typed/hprd/edges.csv"), table("typed/hprd/nodes.csv"), types=("kind", None))


def noisy(graph: Graph, share: float, rng: np.random.Generator) -> Subgraph:
    """With that share of the edges moved and of the vertices' types wrong."""
    edges = rewired(np.c_[graph.sources, graph.targets], share, rng)
    codes = graph.vertex_types.codes.copy()
    wrong = rng.permutation(len(codes))[: round(share * len(codes))]
    codes[wrong] = rng.integers(len(graph.vertex_types.labels), size=len(wrong))
    types = replace(graph.vertex_types, codes=codes)
    return Subgraph.whole(Graph(graph.ids, *edges.T, np.ones(len(edges)), vertex_types=types))


def _protein_sets(count: int, rng: np.random.Generator) -> list[Subgraph]:
    return blocks_of(
        proteins(), (connected_set(proteins(), rng.choice([16, 30]), rng, walk=True) for _ in range(count))
    )


def _proteins_among_blocks() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    blocks = _protein_sets(60, rng)
    yield Case([noisy(block.graph, 0.3, rng) for block in blocks[:30]], blocks, np.eye(30, 60))


def _proteins_found(present: bool) -> Iterator[Case]:
    rng = np.random.default_rng(1)
    for number, block in enumerate(_protein_sets(30, rng)):
        scope = Subgraph.whole(proteins())
        if not present:
            scope = Subgraph.whole(proteins().induced(np.setdiff1d(scope.members, block.members)))
        example = noisy(block.graph, [0.1, 0.2][number % 2], rng)
        yield Search([example], scope, [block.members] * present)


@cache
def transfers() -> tuple[Graph, list[Subgraph]]:
    """The accounts, without the columns that give the answer away, and the laundering groups."""
    nodes, edges = table("typed/amlsim/nodes.csv.gz"), table("typed/amlsim/transactions.csv.gz")
    graph = graph_of(edges, nodes, directed=True, weight="value")
    fraud = graph.properties["isFraud"] == "1"
    times = {"time": edges["time"].cast(float).to_numpy()}
    graph = replace(graph, properties={}, edge_properties=times, time_name="time")
    return graph, linked_by(graph, (graph.weights <= 20) & fraud[graph.sources] & fraud[graph.targets])


def _laundering_among_blocks() -> Iterator[Case]:
    (graph, rings), rng = transfers(), np.random.default_rng(0)
    rings = sample(rings, 50)
    decoys = blocks_of(graph, (connected_set(graph, ring.size, rng) for ring in rings * 3))
    yield against(rings[:20], rings[20:] + decoys, [[ring.members for ring in rings]] * 20)


def _laundering_found() -> Iterator[Case]:
    graph, rings = transfers()
    for example in sample(rings, 16, seed=1):
        yield Search([example], Subgraph.whole(graph), [ring.members for ring in rings])


@cache
def _circles() -> list[Subgraph]:
    """In the crime graph, each person with their acquaintances, their phone and its calls."""
    pole = typed_graph("pole")
    sets = (person_with_ties(pole, person) for person in np.flatnonzero(pole.vertex_types.having("Person")))
    return blocks_of(pole, (members for members in sets if members is not None))


def _circles_among_blocks() -> Iterator[Case]:
    """Each example has lost a tenth of its edges."""
    rng, examples = np.random.default_rng(0), []
    blocks = sample([block for block in _circles() if block.size >= 12], 60)
    for graph in (block.graph for block in blocks[:30]):
        kept = np.flatnonzero(rng.random(graph.n_edges) > 0.1)
        edges = graph.ids, graph.sources[kept], graph.targets[kept], graph.weights[kept], graph.directed
        types = {"vertex_types": graph.vertex_types, "edge_types": graph.edge_types.take(kept)}
        examples.append(Subgraph.whole(Graph(*edges, **types)))
    yield Case(examples, blocks, np.eye(30, 60))


def _circles_found() -> Iterator[Case]:
    """The baselines are given the other circles, as if by a query written for the purpose."""
    pole = typed_graph("pole")
    for example in sample(_circles(), 8, seed=1):
        simple = sample([block for block in _circles() if block is not example], 50)
        yield Search([example], Subgraph.whole(pole), partial(has_make_up, pole), simple)


def _unrelated() -> Iterator[Case]:
    rng = np.random.default_rng(2)
    yield unmatched(sample(molecules().examples, 10), _protein_sets(50, rng))
    graph, rings = transfers()
    decoys = blocks_of(graph, (connected_set(graph, ring.size, rng) for ring in sample(rings, 100, seed=3)))
    # A set that grew along a laundering transfer is part of a ring.
    yield unmatched(sample(rings, 20, seed=2), [block for block in decoys if block.graph.weights.min() > 20])


TASKS = [
    Task("MUTAG, a molecule of the same class", lambda: [molecules()]),
    Task("HPRD, 30% noise", _proteins_among_blocks, also_without=True),
    Task("HPRD, 10 to 20% noise, found", lambda: _proteins_found(True)),
    Task("pole, a person's circle with edges lost", _circles_among_blocks, also_without=True),
    Task("pole, other circles, found", _circles_found),
    Task("amlsim, laundering groups", _laundering_among_blocks),
    Task("amlsim, found", _laundering_found),
    Task("Molecules among proteins, laundering among honest accounts", _unrelated, "no match"),
    Task("HPRD with the place cut out, found", lambda: _proteins_found(False), "no match"),
]
