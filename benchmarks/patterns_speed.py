"""Search by example beside igraph and Cypher, and as the graph gets larger."""

import resource
import time
from functools import partial
from itertools import islice

import numpy as np

import subnom_db
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.engine.settings import DeltaSettings
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.types import Types

from . import typed_cases as cases
from .harness import Table, scratch_home, seconds

ALL, STORED_QUERIES = 100_000, 3


def run():
    yield scale_table()
    yield memory_table()
    yield stored_table()


def cpu_ms(work, queries):
    """The mean for each query, after one to warm up."""
    work(queries[0])
    start = time.process_time()
    for query in queries:
        work(query)
    return 1000 * (time.process_time() - start) / len(queries)


def memory_table():
    graph, queries = cases.typed_graph("hprd"), [query for query, _ in cases.hprd_queries()]
    scope = Subgraph.whole(graph)
    ways = {
        "igraph's LAD, with domains": cases.lad_mappings(graph),
        "`find_occurrences`": lambda query: find_occurrences(
            [Subgraph.whole(query)], scope, DeltaSettings(), exact=True, top=ALL
        ),
        "`subnom_db.nominate`, which also makes a row with ids for each": lambda query: subnom_db.nominate(
            graph, query, exact=True, top=ALL
        ),
    }
    spent = [cpu_ms(work, queries) for work in ways.values()]
    return Table(
        "Exact search in memory",
        "Processor time for every occurrence of each of HPRD's 200 queries, with the graph in memory and "
        "indexed.",
        ["Method", "ms a query", "Times as fast as igraph"],
        [[name, each, spent[0] / each] for name, each in zip(ways, spent, strict=True)],
    )


def as_pattern(query):
    vertices = [f"(v{n}:{query.vertex_types.name(n)})" for n in range(query.n_vertices)]
    return ", ".join(
        vertices + [f"(v{s})--(v{t})" for s, t in zip(query.sources, query.targets, strict=True)]
    )


def stored_table():
    graph = cases.typed_graph("hprd")
    patterns = [as_pattern(query) for query, _ in islice(cases.hprd_queries(), STORED_QUERIES + 1)]
    with scratch_home(), subnom_db.connect() as db:
        db.load_graph("hprd", graph)
        with db.session("WRITE") as session:
            # Cypher gets the graph as its users would have it: a label for each kind, and nothing else.
            for code, (label,) in enumerate(graph.vertex_types.labels):
                members = np.flatnonzero(graph.vertex_types.codes == code).tolist()
                session.run(f"UNWIND $members AS n CREATE (:Own:own_{label} {{n: n}})", members=members)
            session.run("CREATE INDEX FOR (p:Own) ON p.n").consume()
            session.run("CALL db.awaitIndexes()").consume()
            pairs = np.column_stack([graph.sources, graph.targets]).tolist()
            link = "UNWIND $pairs AS p MATCH (a:Own {n: p[0]}), (b:Own {n: p[1]}) CREATE (a)-[:BINDS]->(b)"
            session.run(link, pairs=pairs).consume()
            numbers = ", ".join(f"v{n}.n" for n in range(16))
            ways = {
                "Cypher's `MATCH`, planning included": lambda text: session.run(
                    f"MATCH {text.replace(':', ':own_')} RETURN {numbers}"
                ).values(),
                "`nominate`, which also stores its result": lambda text: db.nominate(
                    text, "hprd", exact=True, top=ALL
                ),
            }
            times = [[seconds(partial(work, text)) for work in ways.values()] for text in patterns]
    spent = np.mean(times[1:], axis=0)
    return Table(
        "Exact search of a stored graph",
        f"Wall time for {STORED_QUERIES} of those queries as patterns, from one Python process, after one "
        "to warm up.",
        ["Method", "Seconds a query", "Times as fast as Cypher"],
        [[name, float(each), float(spent[0] / each)] for name, each in zip(ways, spent, strict=True)],
    )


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
