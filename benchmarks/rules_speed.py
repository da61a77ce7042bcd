"""A query by case on five million timed edges with hubs, beside reading those edges from CSV."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from . import rule_cases as cases
from .harness import ROOT, Table

ACCOUNTS, PAYMENTS, DAYS = 1_000_000, 5_000_000, 365
TYPOLOGIES = ("cycle", "fan_in", "bipartite")
MEASURE = """
import json, resource, sys, time
import subnom_db
from subnom_db.engine.simulate.bank import bank, known_case

def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start

subnom_db.nominate(bank(), known_case())
graph, reading = timed(lambda: subnom_db.read_graph(sys.argv[1], directed=True).graph)
case = subnom_db.read_graph(sys.argv[2], directed=True).graph
result, first = timed(lambda: subnom_db.nominate(graph, case))
again = timed(lambda: subnom_db.nominate(graph, case))[1]
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([reading, first, again, peak, [row.members for row in result]]))
"""


def write(graph, path):
    columns = {"amount": graph.weights, "time": graph.times.astype(np.int64)}
    ids = pl.Series(graph.ids.tolist())
    ends = {"source": ids.gather(graph.sources), "target": ids.gather(graph.targets)}
    pl.DataFrame(ends | columns).write_csv(path)


def run():
    labelled = cases.planted(cases.payments(100, ACCOUNTS, PAYMENTS, DAYS), 100, 20, TYPOLOGIES)
    graph, rows = labelled.graph, []
    with tempfile.TemporaryDirectory() as folder:
        whole, own = Path(folder, "payments.csv"), Path(folder, "case.csv")
        write(graph, whole)
        for typology in TYPOLOGIES:
            write((example := labelled.examples(typology)[1]).graph, own)
            done = subprocess.run(
                [sys.executable, "-c", MEASURE, whole, own], cwd=ROOT, capture_output=True, check=True
            )
            reading, first, again, peak, results = json.loads(done.stdout)
            found = labelled.found(typology, [example], list(map(graph.positions, results)))
            rows.append([typology, reading, first, first / reading, again, peak, found])
    degrees = np.bincount(np.r_[graph.sources, graph.targets])
    yield Table(
        "One case in a large graph",
        f"{graph.n_edges:,} generated payments in no order among {ACCOUNTS:,} accounts, the busiest with "
        f"{degrees.max():,}, and 20 planted cases of each form. Times are processor seconds in one process, "
        "with compiled code loaded. The first query includes indexing the graph. Memory is that process's "
        "peak, reading included. The last column is the share of the other cases that is found.",
        ["Case", "Reading the CSV", "First query", "Ratio", "Second query", "Peak MB", "Found"],
        rows,
    )
