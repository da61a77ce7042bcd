"""Loading and pulling a million edges."""

import csv
import itertools
import shutil
import time

from subnom_db import connect
from subnom_db.api.sources.cache import forget
from subnom_db.api.sources.stored import open_source
from subnom_db.model.address import GIVEN
from subnom_db.store.private.server import PrivateServer

from .generated import write_blocks_graph
from .harness import Table, scratch_home

BLOCKS, BLOCK_SIZE = 200, 500
USUAL_BATCH = 10_000

USUAL_VERTICES = "UNWIND $rows AS row MERGE (v:Usual {id: row.id}) SET v.side = row.side, v.block = row.block"
USUAL_EDGES = """
UNWIND $rows AS row
MATCH (a:Usual {id: row.source}) MATCH (b:Usual {id: row.target})
MERGE (a)-[e:EDGE]->(b) SET e.weight = toFloat(row.weight)
"""
ROW_PER_EDGE = """
MATCH (a:SubnomVertex {graph: $name})-[e:SUBNOM_EDGE]->(b)
WHERE a.block = b.block
RETURN a.block, a.id, b.id, e.weight
"""


def cost(work):
    """The processor seconds of this process and the server together, and what `work` returns."""
    server = PrivateServer().process()

    def clock():
        return time.process_time() + sum(server.cpu_times()[:2])

    forget()
    before, result, after = clock(), work(), clock()
    return after - before, result


def usual_load(db, label, edges, nodes):
    with db.session("WRITE") as session:
        session.run(f"CREATE CONSTRAINT FOR (v:{label}) REQUIRE v.id IS UNIQUE").consume()
        for path, statement in ((nodes, USUAL_VERTICES), (edges, USUAL_EDGES)):
            with path.open(newline="") as file:
                rows = csv.DictReader(file)
                while batch := list(itertools.islice(rows, USUAL_BATCH)):
                    session.run(statement.replace("Usual", label), rows=batch).consume()


def pull_rows(db):
    with db.session(fetch_size=-1) as session:
        return session.run(ROW_PER_EDGE, name="large").values()


def pull_blocks(db):
    return open_source(db, "large").blocks(GIVEN, [(str(block),) for block in range(BLOCKS)])


def run():
    with scratch_home() as home, connect() as db:
        edges, nodes = write_blocks_graph(home, BLOCKS, BLOCK_SIZE)
        db.graphs()
        ours, _ = cost(lambda: db.load_graph("large", edges, nodes=nodes, levels=["block"]))
        pulls = {"A row per edge": cost(lambda: pull_rows(db))[0]}
        pull_blocks(db)
        shutil.rmtree(home / "graphs")
        pulls["Packed, from Neo4j"] = cost(lambda: pull_blocks(db))[0]
        pulls["Packed, from this machine's cache"] = cost(lambda: pull_blocks(db))[0]
        usual, _ = cost(lambda: usual_load(db, "Usual", edges, nodes))
    yield Table(
        "Load",
        f"100,000 vertices and a million weighted edges in {BLOCKS} blocks, from CSV files, as native nodes "
        "and relationships. The usual recipe is UNWIND batches of 10,000 rows with MERGE on an indexed id, "
        "makes no blocks, and runs second, on the warmer server. Times are processor seconds, of the client "
        "and the server together.",
        ["The usual recipe, s", "`load_graph`, s", "Times faster"],
        [[usual, ours, usual / ours]],
    )
    yield Table(
        "Pull",
        "Every block of that graph, into memory.",
        ["Way", "Seconds", "Times faster"],
        [[way, taken, pulls["A row per edge"] / taken] for way, taken in pulls.items()],
    )
