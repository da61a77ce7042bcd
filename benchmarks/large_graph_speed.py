"""Loading, refreshing and asking a large graph.

SUBNOM_BENCHMARK_EDGES sets its size. The default is 5 million.
"""

import json
import os
import subprocess
import sys

from subnom_db.store.private.server import PrivateServer

from .harness import SUBNOM, Table, scratch_home

SMALL, LARGE = 50_000, int(os.environ.get("SUBNOM_BENCHMARK_EDGES", 5_000_000))
READ = "import sys, subnom_db; subnom_db.read_graph(sys.argv[1], edge_type='kind', directed=True)"
# A child's peak starts at its parent's size, so a small process does the measuring.
MEASURE = """
import json, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([used.ru_utime + used.ru_stime, used.ru_maxrss]))
"""
WRITE = """
import sys
from benchmarks.generated import payments
edges = int(sys.argv[1])
rows = payments(edges + edges // 100)
rows[:edges].write_csv(sys.argv[2])
rows[edges:].write_csv(sys.argv[3], include_header=False)
"""


def cost(*command):
    """The processor seconds of a command and the server together, and its peak megabytes."""
    server = PrivateServer().process()
    before = sum(server.cpu_times()[:2])
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken, peak = json.loads(done.stdout)
    megabytes = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    return taken + sum(server.cpu_times()[:2]) - before, megabytes


def write_payments(home, edges):
    """A file of so many, and one of the next 1%."""
    paths = home / f"{edges}.csv", home / f"{edges}-later.csv"
    subprocess.run([sys.executable, "-c", WRITE, str(edges), *paths], check=True)
    return paths


def load(name, path):
    return cost(SUBNOM, "load", "graph", name, path, "--edge-type", "kind", "--directed")


def ask(name, path, times):
    """By question, the cost of each run of its command."""
    with path.open() as file:
        source, target = (file.readline() and file.readline()).split(",")[:2]
    (ids := path.with_suffix(".txt")).write_text(f"{source}\n{target}\n")
    pattern = f"(a {{id: '{source}'}})-[first]->(b)-[second]->(c) WHERE first.time < second.time"
    commands = {
        "A pattern from one account": ("nominate", "--pattern", pattern, "--exact"),
        "`expand` two accounts": ("expand", "--vertex-ids", ids),
    }
    return {
        question: [cost(SUBNOM, *command, "--in", name, "--format", "json") for _ in range(times)]
        for question, command in commands.items()
    }


def run():
    with scratch_home() as home:
        (small, _), (large, later) = write_payments(home, SMALL), write_payments(home, LARGE)
        PrivateServer().start()
        load("small", small)
        read, loaded = cost(sys.executable, "-c", READ, large), load("large", large)
        on_large, on_small = ask("large", large, 2), ask("small", small, 1)
        with large.open("ab") as file:
            file.write(later.read_bytes())
        refreshed = cost(SUBNOM, "refresh", "large")
    steps = {"Only reading the file": read, "`load graph`": loaded, "`refresh`": refreshed}
    yield Table(
        "Load and refresh",
        f"A made bank in one CSV file: {LARGE:,} typed, timed payments, twenty for each account, with hubs. "
        "The refresh follows 1% more rows at the end of the file. Times are processor seconds, of the whole "
        "command and the server together.",
        ["Step", "Seconds", "Over reading", "Peak MB"],
        [[step, taken, taken / read[0], peak] for step, (taken, peak) in steps.items()],
    )
    yield Table(
        "Questions",
        "The first run on the large graph builds the indexes that the cache then keeps. The peak counts the "
        "mapped files' pages too.",
        ["Command", "First", "Again", f"On {SMALL:,} edges", "Again, over the small graph", "Peak MB, again"],
        [
            [question, first[0], again[0], small_run[0], again[0] / small_run[0], again[1]]
            for (question, (first, again)), (small_run,) in zip(
                on_large.items(), on_small.values(), strict=True
            )
        ],
    )
