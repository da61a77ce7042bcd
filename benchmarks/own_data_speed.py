"""Loading and refreshing a million of the user's own relationships."""

import time

import polars as pl

from subnom_db import connect
from subnom_db.api.sources.cache import forget
from subnom_db.store.private.server import PrivateServer

from .generated import write_blocks_graph
from .harness import Table, scratch_home
from .store_speed import USUAL_BATCH, USUAL_EDGES

BLOCKS, BLOCK_SIZE = 200, 500

CREATE_NODES = "UNWIND $ids AS id CREATE (:Account {id: id})"
CREATE_RELATIONSHIPS = """
UNWIND $rows AS row
MATCH (a:Account {id: row[0]}) MATCH (b:Account {id: row[1]})
CREATE (a)-[:PAID {weight: row[2]}]->(b)
"""
ROW_PER_RELATIONSHIP = "MATCH (a:Account)-[r]->(b) RETURN a.id AS source, b.id AS target, r.weight AS weight"


def run_in_batches(db, statement, name, values):
    with db.session("WRITE") as session:
        for start in range(0, len(values), USUAL_BATCH):
            session.run(statement, {name: values[start : start + USUAL_BATCH]}).consume()


def run_cypher(db, statement):
    with db.session("WRITE", fetch_size=-1) as session:
        return session.run(statement).data()


def create_accounts(db, folder, blocks):
    edges = pl.read_csv(write_blocks_graph(folder, blocks, BLOCK_SIZE)[0]).sort("source").rows()
    run_cypher(db, "CREATE CONSTRAINT FOR (n:Account) REQUIRE n.id IS UNIQUE")
    run_in_batches(db, CREATE_NODES, "ids", list(range(blocks * BLOCK_SIZE)))
    run_in_batches(db, CREATE_RELATIONSHIPS, "rows", edges)
    return edges


def change_a_hundredth(db, edges, vertices):
    """Half of it relationships that go, some with their nodes, and half new ones, some on new nodes."""
    few = vertices // 2000
    run_cypher(db, f"MATCH (n:Account) WHERE n.id < {few} DETACH DELETE n")
    run_cypher(db, "MATCH (a:Account)-[r]->(b) WHERE (a.id + b.id) % 250 = 0 DELETE r")
    run_in_batches(db, CREATE_NODES, "ids", list(range(vertices, vertices + few)))
    added = [(source + few, (7 * target) % vertices + few, weight) for source, target, weight in edges[::200]]
    run_in_batches(db, CREATE_RELATIONSHIPS, "rows", added)


def usual_copy(db):
    rows = run_cypher(db, ROW_PER_RELATIONSHIP)
    ids = list({row[end] for row in rows for end in ("source", "target")})
    run_cypher(db, "CREATE CONSTRAINT FOR (v:Usual) REQUIRE v.id IS UNIQUE")
    run_in_batches(db, "UNWIND $ids AS id MERGE (:Usual {id: id})", "ids", ids)
    run_in_batches(db, USUAL_EDGES, "rows", rows)


def cost(work):
    """Wall seconds, the CPU seconds of this process and the server together, and what `work` returns."""
    server = PrivateServer().process()

    def clocks():
        return time.perf_counter(), time.process_time() + sum(server.cpu_times()[:2])

    forget()
    before, result, after = clocks(), work(), clocks()
    return after[0] - before[0], after[1] - before[1], result


def run():
    with scratch_home() as home, connect() as db:
        edges = create_accounts(db, home, BLOCKS)
        costs = {"`load cypher --label Account`": cost(lambda: db.load_cypher("own", labels=["Account"]))}
        change_a_hundredth(db, edges, BLOCKS * BLOCK_SIZE)
        costs["`refresh`"] = cost(lambda: db.refresh("own"))
        costs["`refresh`, unchanged"] = cost(lambda: db.refresh("own"))
        statement = "MATCH (:Account)-[r]->() RETURN r"
        costs[f"`load cypher '{statement}'`"] = cost(lambda: db.load_cypher("returned", statement))
        costs["A row per relationship, then the usual recipe"] = cost(lambda: usual_copy(db))
    first, usual = next(iter(costs.values())), list(costs.values())[-1]
    yield Table(
        "Load and refresh",
        "100,000 nodes and a million weighted relationships on a private server, in the order of the rows. "
        f"Before the first refresh 1% changed ({costs['`refresh`'][2]}) The usual recipe is batches of "
        "10,000 rows with MERGE on an indexed id. CPU time is the client's and the server's together.",
        [
            "Work",
            "Seconds",
            "CPU seconds",
            "Share of the first load, by CPU",
            "Times the usual speed, by CPU",
        ],
        [[work, wall, cpu, cpu / first[1], usual[1] / cpu] for work, (wall, cpu, _) in costs.items()],
    )
