"""Patterns beside Kuzu and Neo4j, each on one thread with the graph loaded."""

import os
import sys
import tempfile
import time
from functools import partial
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil

import subnom_db
from subnom_db.engine.patterns.matcher import find_matches, kept_search
from subnom_db.engine.patterns.parser import parse_pattern
from subnom_db.model.graph import Graph

from . import typed_cases
from .harness import DATA, Table, scratch_home

HPRD_QUERIES, SECONDS_EACH = 3, 0.4
ROUTE_TYPES = (
    "MEMBER_OF|ADMIN_TO|HAS_SESSION|CAN_RDP|EXECUTE_DCOM|ALLOWED_TO_DELEGATE|GENERIC_ALL|GENERIC_WRITE"
)
MONTH = 30 * 86_400


class Task(NamedTuple):
    name: str
    patterns: list[str]
    kuzu: list[str]
    neo4j: list[str]
    """Statements whose counts add up to the answer."""
    counts_sets: bool = False
    """Whether the peers count sets of vertices. If not, they count matches, and need no DISTINCT."""


class Suite(NamedTuple):
    graph: Graph
    tasks: list[Task]
    for_peers: Graph | None = None


def motif():
    """The peers get the synapses summed beforehand, and a hand-written rule that breaks the symmetry."""
    folder = DATA / "connectomes/antennal_lobe"
    reading = subnom_db.read_graph(
        folder / "connections.csv.zst", nodes=folder / "classification.csv", vertex_type="class"
    )
    graph, tasks = reading.graph, []
    summed = Graph.from_adjacency(graph.adjacency, directed=True, vertex_types=graph.vertex_types)
    shape = "(o:ORN)-[oa]->(a:LN)-[ap]->(p:uPN), (o)-[ob]->(b:LN)-[bp]->(p)"
    for first, second in (40, 100), (20, 50), (5, 5):
        least = {"oa": first, "ob": first, "ap": second, "bp": second}
        ours = " AND ".join(f"sum({edge}.weight) >= {count}" for edge, count in least.items())
        theirs = " AND ".join(f"{edge}.weight >= {count}" for edge, count in least.items())
        statement = f"MATCH {shape} WHERE {theirs} AND a.row < b.row RETURN count(*)"
        tasks.append(
            Task(
                f"Antennal lobe's motif at {first} and {second}",
                [f"{shape} WHERE {ours}"],
                [statement],
                [statement],
                True,
            )
        )
    return Suite(graph, tasks, summed)


def hprd():
    patterns, kuzu, neo4j = [], [], []
    for query, _ in islice(typed_cases.hprd_queries(), HPRD_QUERIES):
        kinds = [query.vertex_types.name(vertex) for vertex in range(query.n_vertices)]
        edges = [
            f"(v{source})--(v{target})" for source, target in zip(query.sources, query.targets, strict=True)
        ]
        apart = [
            f"v{a}.row <> v{b}.row" for a, b in combinations(range(len(kinds)), 2) if kinds[a] == kinds[b]
        ]
        patterns.append(", ".join([*(f"(v{vertex}:{kind})" for vertex, kind in enumerate(kinds)), *edges]))
        neo4j.append(f"MATCH {patterns[-1]} WHERE {' AND '.join(apart) or 'true'} RETURN count(*)")
        typed = [f"v{vertex}.kind = '{kind}'" for vertex, kind in enumerate(kinds)]
        kuzu.append(
            f"MATCH {', '.join(edges).replace('--', '-[]-')} "
            f"WHERE {' AND '.join(typed + apart)} RETURN count(*)"
        )
    return Suite(
        typed_cases.typed_graph("hprd"), [Task(f"HPRD's first {HPRD_QUERIES} queries", patterns, kuzu, neo4j)]
    )


def routes():
    folder = DATA / "cases/directory"
    graph = subnom_db.read_graph(folder / "edges.csv", nodes=folder / "nodes.csv").graph
    target = f"(g:Group {{row: {graph.position_of['n0']}}})"
    ends = f"WHERE u.kind CONTAINS 'User' AND g.row = {graph.position_of['n0']} RETURN count(*)"
    simple = "all(n IN nodes(p) WHERE single(m IN nodes(p) WHERE m = n))"
    every = Task(
        "Routes of up to 8 steps to Domain Admins",
        [f"(u:User)-[:{ROUTE_TYPES}*1..8]->(g {{id: 'n0'}})"],
        # Kuzu's ACYCLIC lets a path pass through its own ends.
        [
            f"MATCH p = (u)-[:{ROUTE_TYPES}* ACYCLIC 1..8]->(g) "
            f"{ends.replace('WHERE', 'WHERE is_acyclic(p) AND')}"
        ],
        [f"MATCH p = (u:User)-[:{ROUTE_TYPES}*1..8]->{target} WHERE {simple} RETURN count(*)"],
    )
    shortest = Task(
        "All shortest routes to Domain Admins",
        [f"allShortestPaths((u:User)-[:{ROUTE_TYPES}*]->(g {{id: 'n0'}}))"],
        [f"MATCH (u)-[:{ROUTE_TYPES}* ALL SHORTEST 1..30]->(g) {ends}"],
        # Neo4j's ALL SHORTEST had no answer to this after several minutes.
        [f"MATCH (u:User), {target} MATCH p = allShortestPaths((u)-[:{ROUTE_TYPES}*]->(g)) RETURN count(*)"],
    )
    return Suite(graph, [every, shortest])


def rings():
    """The peers get each length written out, which they run faster than a quantified path."""
    graph, statements = subnom_db.read_graph(DATA / "cases/bitcoin_otc.csv", directed=True).graph, []
    for size in 3, 4:
        ring = "".join(f"(v{hop})-[r{hop}]->" for hop in range(size)) + "(v0)"
        times = [
            f"r{hop - 1}.time < r{hop}.time AND r{hop}.time <= r0.time + {MONTH}" for hop in range(1, size)
        ]
        apart = [f"v{a}.row <> v{b}.row" for a, b in combinations(range(size), 2)]
        statements.append(f"MATCH {ring} WHERE {' AND '.join(times + apart)} RETURN count(*)")
    rising = "all(i IN range(1, size(r) - 1) WHERE r[i - 1].time < r[i].time)"
    pattern = f"(a)-[r*3..4]->(a) WHERE {rising} AND r[-1].time <= r[0].time + {MONTH}"
    return Suite(
        graph, [Task("Bitcoin rings of 3 or 4, in time order, in 30 days", [pattern], statements, statements)]
    )


def tables(graph):
    """The vertices and the edges, as both peers load them."""
    kinds = [graph.vertex_types.name(row) if graph.vertex_types else "" for row in range(graph.n_vertices)]
    types = graph.edge_types.column(several=False).tolist() if graph.edge_types else ["E"] * graph.n_edges
    times = np.zeros(graph.n_edges) if graph.times is None else graph.times
    ends = {"source": graph.sources.astype(np.int64), "target": graph.targets.astype(np.int64)}
    edges = pl.DataFrame({**ends, "weight": graph.weights, "time": times, "type": types})
    return pl.DataFrame({"row": np.arange(graph.n_vertices), "kind": kinds}), edges


def in_kuzu(graph, folder, table_for_each_kind):
    import kuzu

    connection = kuzu.Connection(kuzu.Database(Path(folder) / "kuzu", buffer_pool_size=2**31), num_threads=1)
    vertices, edges = tables(graph)

    def copy(table, frame, options=""):
        frame.write_csv(file := Path(folder) / "rows.csv")
        connection.execute(f"COPY {table} FROM '{file}' (header = true{options})")

    vertices = vertices.with_columns(table=pl.col("kind") if table_for_each_kind else pl.lit("V"))
    for (table,), rows in vertices.group_by("table"):
        connection.execute(f"CREATE NODE TABLE {table} (row INT64 PRIMARY KEY, kind STRING)")
        copy(table, rows.drop("table"))
    edges = edges.with_columns(
        start=vertices["table"][edges["source"]], end=vertices["table"][edges["target"]]
    )
    for (kind,), rows in edges.group_by("type"):
        pairs = ", ".join(
            f"FROM {start} TO {end}" for start, end in rows.select("start", "end").unique().rows()
        )
        connection.execute(f"CREATE REL TABLE {kind} ({pairs}, weight DOUBLE, time DOUBLE)")
        for (start, end), part in rows.group_by("start", "end"):
            copy(kind, part.drop("type", "start", "end"), f", from = '{start}', to = '{end}'")
    return lambda statements: sum(connection.execute(each).get_next()[0] for each in statements)


def in_neo4j(graph, session):
    vertices, edges = tables(graph)
    session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
    session.run("CREATE INDEX IF NOT EXISTS FOR (n:Group) ON n.row").consume()
    session.run(
        "UNWIND $vertices AS v CREATE (n:$([label IN split(v[1], ':') WHERE label <> '']) {row: v[0]}) "
        "WITH collect(n) AS nodes UNWIND $edges AS e WITH nodes[e[0]] AS a, nodes[e[1]] AS b, e "
        "CREATE (a)-[:$(e[4]) {weight: e[2], time: e[3]}]->(b)",
        vertices=vertices.rows(),
        edges=edges.rows(),
    ).consume()
    session.run("CALL db.prepareForReplanning()").consume()
    return lambda statements: sum(session.run(each).single()[0] for each in statements)


def milliseconds(work, clock=time.process_time):
    """The mean over runs that fill `SECONDS_EACH`: on the processor, or by the wall if that is less."""
    runs, wall, start = 0, time.perf_counter(), clock()
    while clock() - start < SECONDS_EACH:
        work()
        runs += 1
    return 1_000 * min(clock() - start, time.perf_counter() - wall) / runs


def count_sets(graph, patterns, *, afresh=False):
    if afresh:
        parse_pattern.cache_clear()
        kept_search.cache_clear()
    return sum(subnom_db.occurrences(graph, pattern=each).count().occurrences for each in patterns)


def row(task, graph, kuzu, neo4j, server):
    sets = count_sets(graph, task.patterns)
    answer = (
        sets
        if task.counts_sets
        else sum(find_matches(parse_pattern(each), graph, every=True).count() for each in task.patterns)
    )
    assert (answer, answer) == (found := (kuzu(task.kuzu), neo4j(task.neo4j))), (
        f"{task.name}: {answer}, {found}"
    )
    first, again = (
        milliseconds(partial(count_sets, graph, task.patterns, afresh=each)) for each in (True, False)
    )
    by_kuzu = milliseconds(partial(kuzu, task.kuzu))
    # Java compiles as it goes, so a quick statement gets further rounds, of which the best counts.
    timing = partial(milliseconds, partial(neo4j, task.neo4j), lambda: sum(server.cpu_times()[:2]))
    by_neo4j = timing()
    if by_neo4j < 1_000 * SECONDS_EACH:
        by_neo4j = min(timing() for _ in range(5))
    print(task.name, sets, first, again, by_kuzu, by_neo4j, file=sys.stderr, flush=True)
    return [task.name, sets, first, again, by_kuzu, by_neo4j, by_kuzu / first, by_neo4j / again]


def run():
    rows, os.environ["SUBNOM_CORES"] = [], "1"
    with scratch_home() as home, subnom_db.connect() as db, db.session("WRITE") as session:
        server = next(
            each
            for each in psutil.process_iter(["cmdline"])
            if any(str(home) in word for word in each.info["cmdline"] or ())
        )
        for make in motif, routes, rings, hprd:
            graph, tasks, for_peers = make()
            with tempfile.TemporaryDirectory() as folder:
                kuzu = in_kuzu(for_peers or graph, folder, table_for_each_kind=make is motif)
                neo4j = in_neo4j(for_peers or graph, session)
                rows += [row(task, graph, kuzu, neo4j, server) for task in tasks]
    del os.environ["SUBNOM_CORES"]
    yield Table(
        "Counting occurrences",
        "Processor time in milliseconds of `subnom_db.occurrences(...).count()`, Kuzu 0.11 and Neo4j 5.26 "
        "Community, after all three gave the same answer. *New* includes parsing, planning and evaluating "
        "conditions, as Kuzu's time includes planning. *Again* reuses the plan, as Neo4j does.",
        ["Task", "Sets", "New", "Again", "Kuzu", "Neo4j", "Kuzu ÷ new", "Neo4j ÷ again"],
        rows,
    )
