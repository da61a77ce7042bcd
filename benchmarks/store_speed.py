"""Loading and pulling a million edges."""

import csv
import itertools

from subnom_db import connect
from subnom_db.api.sources.cache import forget
from subnom_db.api.sources.stored import open_source
from subnom_db.model.address import GIVEN

from .generated import write_blocks_graph
from .harness import SUBNOM, Table, command_cost, scratch_home, seconds

BLOCKS, BLOCK_SIZE = 200, 500
USUAL_BATCH = 10_000

USUAL_VERTICES = "UNWIND $rows AS row MERGE (v:Usual {id: row.id}) SET v.side = row.side, v.block = row.block"
USUAL_EDGES = """
UNWIND $rows AS row
MATCH (a:Usual {id: row.source}) MATCH (b:Usual {id: row.target})
MERGE (a)-[e:SUBNOM_EDGE]->(b) SET e.weight = toFloat(row.weight)
"""
ROW_PER_EDGE = """
MATCH (a:SubnomVertex {graph: $name})-[e:SUBNOM_EDGE]->(b)
WHERE a.block = b.block
RETURN a.block, a.id, b.id, e.weight
"""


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


def pull_blocks(db, surroundings):
    forget()
    source = open_source(db, "large")
    return source.blocks(GIVEN, [(str(block),) for block in range(BLOCKS)], surroundings=surroundings)


def run():
    with scratch_home() as home, connect() as db:
        files = write_blocks_graph(home, BLOCKS, BLOCK_SIZE)
        db.graphs()
        usual = [seconds(lambda label=label: usual_load(db, label, *files)) for label in ("First", "Second")]
    with scratch_home() as home, connect() as db:
        edges, nodes = write_blocks_graph(home, BLOCKS, BLOCK_SIZE)
        db.graphs()
        ours = [
            command_cost(SUBNOM, "load", "graph", name, edges, "--nodes", nodes, "--levels", "block")
            for name in ("first", "large")
        ]
        rows = seconds(lambda: pull_rows(db), 2)
        pulls = {
            "One packed value per block": seconds(lambda: pull_blocks(db, False), 10),
            "The packed graph with each block's members, which keeps the surroundings": seconds(
                lambda: pull_blocks(db, True), 10
            ),
        }
    states = ("Just started", "After one such load")
    yield Table(
        "Load",
        f"100,000 vertices and a million weighted edges in {BLOCKS} blocks, from CSV files, each way on a "
        "private server of its own. The usual recipe is UNWIND batches of 10,000 rows with MERGE on an "
        "indexed id, and makes no blocks. A new server spends one of the two cores on compiling Java.",
        ["Server", "The usual recipe, s", "`subnom load graph`, s", "Times faster", "The command's peak MB"],
        [
            [state, theirs, taken, theirs / taken, round(peak)]
            for state, theirs, (taken, peak) in zip(states, usual, ours, strict=True)
        ],
    )
    yield Table(
        "Pull",
        "Every block of that graph, from the server into memory. The best of several runs.",
        ["Way", "Seconds", "Times faster"],
        [["A row per edge", rows, 1], *([way, time, rows / time] for way, time in pulls.items())],
    )
