"""Loading and refreshing a million of the user's own relationships."""

import polars as pl

from subnom_db import connect

from .generated import write_blocks_graph
from .harness import Table, scratch_home
from .store_speed import USUAL_BATCH, cost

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


def run():
    with scratch_home() as home, connect() as db:
        edges = create_accounts(db, home, BLOCKS)
        costs = {"`load cypher --label Account`": cost(lambda: db.load_cypher("own", labels=["Account"]))}
        change_a_hundredth(db, edges, BLOCKS * BLOCK_SIZE)
        costs["`refresh`"] = cost(lambda: db.refresh("own"))
        costs["`refresh`, unchanged"] = cost(lambda: db.refresh("own"))
        costs["Only fetching a row per relationship"] = cost(lambda: run_cypher(db, ROW_PER_RELATIONSHIP))
    fetching = list(costs.values())[-1]
    yield Table(
        "Load and refresh",
        "100,000 nodes and a million weighted relationships on a private server, in the order of the rows. "
        f"Before the first refresh 1% changed ({costs['`refresh`'][1]}) Times are processor seconds, of "
        "the client and the server together.",
        ["Work", "Seconds", "Times as fast as fetching the rows"],
        [[work, taken, fetching[0] / taken] for work, (taken, _) in costs.items()],
    )
