"""Signatures, shortlists and untyped search as the graph gets larger."""

import networkx as nx
import numpy as np

from subnom_db.engine.deltas.protocol import DeltaSettings
from subnom_db.engine.describe.signature import nearest, signature_distances, signatures
from subnom_db.engine.patterns.search import find_occurrences

from .harness import Table, seconds
from .planted import as_graph, jaccard, planted_case

EDGES = 1_000_000
PEER_SAMPLE_EDGES = 20_000


def run():
    yield Table(
        "Signatures",
        f"About {EDGES:,} random edges inside equal blocks. The baseline takes each block's induced subgraph "
        "and asks networkx only for its transitivity and components, on a sample of the blocks.",
        ["Blocks", "Vertices each", "All signatures, s", "Baseline, s", "Times faster", "Shortlist, ms"],
        [signature_row(*shape) for shape in [(200, 500), (5_000, 50), (100_000, 12)]],
    )
    growing_row(1_000)
    yield Table(
        "A planted structure with no types",
        "`find_occurrences` for a 30-vertex ring lattice with 10% rewired, at mean degree 6.",
        ["Vertices", "Edges", "Seconds", "Best Jaccard index"],
        [growing_row(size) for size in (10_000, 100_000, 1_000_000)],
    )


def signature_row(count, size):
    rng = np.random.default_rng(0)
    graph = as_graph(
        rng.integers(count, size=(EDGES, 1)) * size + rng.integers(size, size=(EDGES, 2)), count * size
    )
    blocks, found = list(np.arange(count * size).reshape(count, size)), []
    sample = blocks[: count * PEER_SAMPLE_EDGES // EDGES]

    def one_by_one():
        for block in map(graph.induced, sample):
            converted = nx.Graph(zip(block.sources.tolist(), block.targets.tolist(), strict=True))
            nx.transitivity(converted), nx.number_connected_components(converted)

    ours = seconds(lambda: found.append(signatures(graph, blocks)), 2)
    peer = seconds(one_by_one, 2) * count / len(sample)
    return (
        count,
        size,
        ours,
        peer,
        peer / ours,
        1000 * seconds(lambda: nearest(signature_distances(found[0][:1], found[0])[0], 100), 3),
    )


def growing_row(size):
    example, scope, truth = planted_case("ring lattice", "uniform", 0, size=size)
    grown = []
    spent = seconds(lambda: grown.extend(find_occurrences([example], scope, DeltaSettings()).members))
    return size, scope.host.n_edges, spent, max(jaccard(members, truth) for members in grown)
