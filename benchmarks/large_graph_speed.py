"""Loading, refreshing and asking a graph of 50 million edges."""

import json
import subprocess
import sys

from subnom_db.store.private.server import PrivateServer

from .harness import SUBNOM, Table, scratch_home

SMALL, LOADED_ONLY, LARGE = 50_000, 5_000_000, 50_000_000
READ = "import sys, subnom_db; subnom_db.read_graph(sys.argv[1], edge_type='kind', directed=True)"
# A child's peak starts at its parent's size, so a small process does the measuring.
MEASURE = """
import json, resource, subprocess, sys
printed = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([used.ru_utime + used.ru_stime, used.ru_maxrss, printed]))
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
    """The processor seconds of a command and the server together, its peak megabytes, and its output."""
    server = PrivateServer().process()
    before = sum(server.cpu_times()[:2])
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken, peak, printed = json.loads(done.stdout)
    megabytes = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    return taken + sum(server.cpu_times()[:2]) - before, megabytes, printed


def load_and_refresh(home, edges):
    path, later = home / "payments.csv", home / "later.csv"
    subprocess.run([sys.executable, "-c", WRITE, str(edges), path, later], check=True)
    read = cost(sys.executable, "-c", READ, path)
    load = cost(
        SUBNOM,
        "load",
        "graph",
        "bank",
        path,
        "--edge-type",
        "kind",
        "--directed",
        "--replace",
        "--discard-verdicts",
    )
    with path.open("ab") as file:
        file.write(later.read_bytes())
    refresh = cost(SUBNOM, "refresh", "bank")
    return [
        edges,
        read[0],
        load[0],
        load[0] / read[0],
        refresh[0],
        (refresh[0] - read[0]) / load[0],
        max(load[1], refresh[1]),
    ]


def ask(home):
    """By question, the cost of its command the first time and the second."""
    with (home / "payments.csv").open() as file:
        source, target = (file.readline() and file.readline()).split(",")[:2]
    (ids := home / "ids.txt").write_text(f"{source}\n{target}\n")
    costs, listed = {}, ("--in", "bank", "--format", "json")

    def twice(question, *arguments):
        costs[question] = [cost(SUBNOM, *arguments) for _ in range(2)]
        return costs[question][-1][2]

    pattern = f"(a {{id: '{source}'}})-[first]->(b)-[second]->(c) WHERE first.time < second.time"
    found = json.loads(
        twice("A pattern from one account", "nominate", "--pattern", pattern, "--exact", *listed)
    )
    twice("`explain`", "explain", found[0]["query"])
    group = json.loads(twice("`expand` two accounts", "expand", "--vertex-ids", ids, *listed))
    twice("A verdict on that", "verdict", group[0]["query"], group[0]["vertex"], "yes")
    cost(SUBNOM, "jobs", "add", "standing", "--query", found[0]["query"], "--replace")
    twice("A standing query", "jobs", "run", "standing", "--now")
    cost(SUBNOM, "jobs", "remove", "standing")
    return costs


def run():
    loads, asked = [], {}
    with scratch_home() as home:
        subprocess.run([SUBNOM, "graphs"], check=True, capture_output=True)
        for edges in (SMALL, LOADED_ONLY, LARGE):
            loads.append(load_and_refresh(home, edges))
            if edges != LOADED_ONLY:
                asked[edges] = ask(home)
    yield Table(
        "Load and refresh",
        "A made bank in one CSV file: twenty typed, timed payments for each account, with hubs. The refresh "
        "follows 1% more rows at the end of the file. Times are processor seconds, of the whole command and "
        "the server together. The smallest graph also gets native nodes.",
        [
            "Edges",
            "Only reading",
            "`load graph`",
            "Load over reading",
            "`refresh`",
            "Refresh beyond reading, over load",
            "Peak MB",
        ],
        loads,
    )
    yield Table(
        "Questions",
        "Each command is run twice. The first run on the large graph builds the indexes that the cache then "
        "keeps. The peak counts the mapped files' pages too.",
        [
            "Command",
            f"{SMALL:,} edges, again",
            f"{LARGE:,} edges, first",
            "Again",
            "Again, over the small graph",
            "Peak MB",
        ],
        [
            [question, small[0], first[0], again[0], again[0] / small[0], max(first[1], again[1])]
            for (question, (_, small)), (first, again) in zip(
                asked[SMALL].items(), asked[LARGE].values(), strict=True
            )
        ],
    )
