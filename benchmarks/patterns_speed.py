"""Search by example as the graph gets larger."""

import resource
import time

import numpy as np

import subnom_db
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types

from . import typed_cases as cases
from .harness import Table


def run():
    yield scale_table()


def cpu_ms(work, queries):
    """The mean for each query, after one to warm up."""
    work(queries[0])
    start = time.process_time()
    for query in queries:
        work(query)
    return 1000 * (time.process_time() - start) / len(queries)


def typed_random_graph(size):
    """Ten edges a vertex, of 5 types, among vertices of 8 types. Degrees and types are uneven."""
    rng = np.random.default_rng(0)

    def types(count, kinds):
        return Types(
            (kinds * rng.random(count) ** 2).astype(np.int32), tuple((f"t{n}",) for n in range(kinds))
        )

    sources, targets = (
        rng.integers(size, size=10 * size),
        (size * rng.random(10 * size) ** 2).astype(np.int64),
    )
    ids, weights = object_array(list(map(str, range(size)))), rng.lognormal(size=10 * size)
    return Graph(
        ids, sources, targets, weights, True, vertex_types=types(size, 8), edge_types=types(10 * size, 5)
    )


def scale_row(size):
    graph = typed_random_graph(size)
    cuts = [cases.noisy_cut(graph, 12, 0.1, seed, walk=True) for seed in range(5)]
    cases.links.cache_clear()
    right = []

    def query(cut):
        first = subnom_db.nominate(graph, cut[0])[0]
        right.append(np.isin(cut[1], first.subgraph.members).mean() >= 0.5)

    start = time.process_time()
    query(cuts[0])
    first, later = time.process_time() - start, cpu_ms(query, cuts[1:]) / 1000
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [size, graph.n_edges, first, later, f"{sum(right[2:])} of {len(right) - 2}", peak]


def scale_table():
    scale_row(1_000)
    return Table(
        "Inexact search as the graph gets larger",
        "Processor time of `subnom_db.nominate` on a random typed, weighted graph. The example is 12 of "
        "its vertices with 10% noise. The first query also indexes the graph. Memory is the process's "
        "peak, the graph included.",
        ["Vertices", "Edges", "First query, s", "Later queries, s", "Original first", "Memory, GB"],
        [scale_row(size) for size in (100_000, 1_000_000)],
    )
