"""Loading, refreshing and asking a large graph.

SUBNOM_BENCHMARK_EDGES sets its size. The default is 50 million, which takes 15 GB of disk.
"""

import json
import os
import subprocess
import sys

import polars as pl

from subnom_db.store.private.server import PrivateServer

from .harness import SUBNOM, Table, command_cost, scratch_home

SMALL, LARGE = 50_000, int(os.environ.get("SUBNOM_BENCHMARK_EDGES", 50_000_000))
READ = "import sys, subnom_db; subnom_db.read_graph(sys.argv[1], edge_type='kind', directed=True)"
WRITE = """
import sys
from benchmarks.generated import payments
edges = int(sys.argv[1])
rows = payments(edges + edges // 100)
rows[:edges].write_csv(sys.argv[2])
rows[edges:].write_csv(sys.argv[3], include_header=False)
"""
REPEATS = 3


def write_payments(home, edges):
    """A file of so many, and one of the next 1%. Another process makes them, so that this one stays small."""
    paths = home / f"{edges}.csv", home / f"{edges}-later.csv"
    subprocess.run([sys.executable, "-c", WRITE, str(edges), *paths], check=True)
    return paths


def load(name, path):
    return command_cost(SUBNOM, "load", "graph", name, path, "--edge-type", "kind", "--directed")


def write_chain(path):
    """A case: the first payment, and three that pass on from it in turn."""
    rows = pl.read_csv(path, n_rows=10_000_000).with_row_index()
    chain = [rows[0]]
    for _ in range(3):
        last = chain[-1].row(0, named=True)
        chain.append(rows.filter(pl.col("index") > last["index"], source=last["target"])[0])
    pl.concat(chain).drop("index").write_csv(case := path.with_suffix(".case.csv"))
    return case, chain[0]["source"][0], chain[0]["target"][0]


def ask(name, path):
    """By question, the cost of its first command, and the least of the later ones."""
    case, source, target = write_chain(path)
    (ids := path.with_suffix(".txt")).write_text(f"{source}\n{target}\n")
    pattern = f"(a {{id: '{source}'}})-[first]->(b)-[second]->(c) WHERE first.time < second.time"

    def costs(commands):
        first, *later = (command_cost(SUBNOM, *command) for command in commands)
        return first, min(later)

    def repeated(*command):
        return costs([command] * (1 + REPEATS))

    found = {
        "A pattern from one account": repeated("nominate", "--pattern", pattern, "--exact", "--in", name),
        "`expand` two accounts": repeated("expand", "--vertex-ids", ids, "--in", name),
        "A case, sought everywhere": repeated("nominate", case, "--in", name),
        "`explain` a result of it": repeated("explain", "last", 1),
    }
    rows = json.loads(subprocess.check_output([SUBNOM, "show", "last", "--format", "json"]))
    query = rows[0]["query"]
    found["A verdict on it"] = costs(("verdict", query, row["block"], "no") for row in rows[: 1 + REPEATS])
    subprocess.run([SUBNOM, "jobs", "add", name, "--query", query, "--cron", "@daily"], check=True)
    return found


def run():
    with scratch_home() as home:
        (small, _), (large, later) = write_payments(home, SMALL), write_payments(home, LARGE)
        PrivateServer().start()
        load("small", small)
        steps = {"Only reading the file": command_cost(sys.executable, "-c", READ, large)}
        steps["`load graph`"] = load("large", large)
        on_small, on_large = ask("small", small), ask("large", large)
        with large.open("ab") as file:
            file.write(later.read_bytes())
        steps["`refresh`"] = command_cost(SUBNOM, "refresh", "large")
        steps["The case as a standing query, after that"] = command_cost(
            SUBNOM, "jobs", "run", "large", "--now"
        )
    read, loaded, refreshed, _ = (seconds for seconds, _ in steps.values())
    yield Table(
        "Load and refresh",
        f"A made bank in one CSV file: {LARGE:,} typed, timed payments, twenty for each account, with hubs. "
        "Times are of the whole command, by the clock. The refresh follows 1% more rows at the end of the "
        f"file, with the queries below stored. Beyond reading, it takes {(refreshed - read) / loaded:.2f} of "
        "a load.",
        ["Step", "Seconds", "Over reading", "Peak MB"],
        [[step, taken, taken / read, peak] for step, (taken, peak) in steps.items()],
    )
    yield Table(
        "Questions",
        "Seconds. The first run builds the indexes that the cache then keeps, and *again* is the best of "
        f"the next {REPEATS}. The peak counts the mapped files' pages too.",
        ["Command", "First", "Again", f"On {SMALL:,} edges", "Again, over the small graph", "Peak MB"],
        [
            [question, first[0], again[0], little[0], again[0] / little[0], max(first[1], again[1])]
            for (question, (first, again)), (_, little) in zip(
                on_large.items(), on_small.values(), strict=True
            )
        ],
    )
