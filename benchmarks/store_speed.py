"""Loading and pulling a million edges."""

import csv
import itertools

from subnom_db import connect
from subnom_db.api.sources import open_source
from subnom_db.model.address import GIVEN

from .generated import write_blocks_graph
from .harness import SUBNOM, Table, command_cost, scratch_home, seconds

BLOCKS, BLOCK_SIZE = 200, 500
USUAL_BATCH = 10_000

USUAL_VERTICES = "UNWIND $rows AS row MERGE (v:Usual {id: row.id}) SET v.side = row.side, v.block = row.block"
USUAL_EDGES = """
UNWIND $rows AS row
MATCH (a:Usual {id: row.source}) MATCH (b:Usual {id: row.target})
MERGE (a)-[e:EDGE]->(b) SET e.weight = toFloat(row.weight)
"""
ROW_PER_EDGE = """
MATCH (:SubnomGraph {name: $name})<-[:OF]-()-[:ROOT]->()<-[:PART_OF]-(block)
MATCH (block)<-[:IN]-(a)-[e:EDGE]->(b)-[:IN]->(block)
RETURN block.name, a.id, b.id, e.weight
"""


def usual_load(db, edges, nodes):
    with db.session("WRITE") as session:
        session.run("CREATE CONSTRAINT IF NOT EXISTS FOR (v:Usual) REQUIRE v.id IS UNIQUE").consume()
        for path, statement in ((nodes, USUAL_VERTICES), (edges, USUAL_EDGES)):
            with path.open(newline="") as file:
                rows = csv.DictReader(file)
                while batch := list(itertools.islice(rows, USUAL_BATCH)):
                    session.run(statement, rows=batch).consume()


def pull_rows(db):
    with db.session(fetch_size=-1) as session:
        return session.run(ROW_PER_EDGE, name="large").values()


def pull_blocks(db, hosted):
    source = open_source(db, "large")
    source.hosted = hosted
    return source.blocks(GIVEN, [(str(block),) for block in range(BLOCKS)])


def run():
    loads = {}
    for way in ("usual", "subnom"):
        with scratch_home() as home, connect() as db:
            files = write_blocks_graph(home, BLOCKS, BLOCK_SIZE)
            db.graphs()
            if way == "usual":
                loads[way] = seconds(lambda: usual_load(db, *files))  # noqa: B023
                continue
            command = ["load", "graph", "large", files[0], "--nodes", files[1], "--levels", "block"]
            loads[way], peak = command_cost(SUBNOM, *command)
            rows = seconds(lambda: pull_rows(db), 2)
            pulls = {
                "One packed value per block": seconds(lambda: pull_blocks(db, False), 10),
                "The packed graph with each block's members, which keeps the surroundings": seconds(
                    lambda: pull_blocks(db, True), 10
                ),
            }
    yield Table(
        "Load",
        f"100,000 vertices and a million weighted edges in {BLOCKS} blocks, from CSV files, each on a server "
        "that has just started. The usual recipe is UNWIND batches of 10,000 rows with MERGE on an "
        f"indexed id, and makes no blocks. The command took {peak:.0f} MB at its peak.",
        ["Way", "Seconds", "Times faster"],
        [
            ["The usual recipe", loads["usual"], 1],
            ["`subnom load graph`", loads["subnom"], loads["usual"] / loads["subnom"]],
        ],
    )
    yield Table(
        "Pull",
        "Every block of that graph, from the server into memory. The best of several runs.",
        ["Way", "Seconds", "Times faster"],
        [["A row per edge", rows, 1], *([way, time, rows / time] for way, time in pulls.items())],
    )
