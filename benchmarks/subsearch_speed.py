"""Cleaning: speed.

GRAPH_TOOL_PYTHON names a Python that has graph-tool. Without it, that row is left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from subnom_db.engine.subsearch.baselines import annealing_walk
from subnom_db.engine.subsearch.blocks import simple_links
from subnom_db.engine.subsearch.clean import clean_adjacency
from subnom_db.engine.subsearch.problem import Problem
from subnom_db.model.arrays import Sparse

from .harness import Table, command_cost, seconds
from .subsearch_cases import Case, make_case

# One whole run of the annealing on the first of these draws took this many evaluations.
_ANNEALING_EVALUATIONS = 28_981
_TIMED_EVALUATIONS = 600

_GRAPH_TOOL = """
import json, sys, time
import graph_tool.all as gt
gt.seed_rng(1)
fits = []
for size, edges in json.load(sys.stdin):
    graph = gt.Graph(size, directed=False)
    graph.add_edge_list(edges)
    start = time.perf_counter()
    gt.minimize_blockmodel_dl(graph)
    fits.append(time.perf_counter() - start)
print(json.dumps(fits))
"""
_CLEAN_FILE = """
import sys, time
import numpy as np
from scipy import sparse
from subnom_db.engine.subsearch.clean import clean_adjacency
adjacency = sparse.load_npz(sys.argv[1])
start = time.perf_counter()
found = clean_adjacency(adjacency)
np.savez(sys.argv[2], seconds=time.perf_counter() - start, labels=found.labels)
"""


def run() -> Iterator[Table]:
    yield _small()
    yield _large()


def _small() -> Table:
    cases = [make_case(seed, 0.3) for seed in range(1_000, 1_010)]
    clean_adjacency(cases[0].adjacency)
    given = seconds(lambda: [clean_adjacency(case.adjacency, case.given()) for case in cases], 3) / len(cases)
    chosen = seconds(lambda: [clean_adjacency(case.adjacency) for case in cases], 3) / len(cases)
    walk = annealing_walk(Problem(simple_links(cases[0].adjacency), 2, 60, corrected=False, seed=0))
    evaluation = seconds(lambda: sum(1 for _ in islice(walk, _TIMED_EVALUATIONS))) / _TIMED_EVALUATIONS
    times = {
        "Default, K and γ given": given,
        "Default, K and γ left out": chosen,
        "Annealing (extrapolated)": evaluation * _ANNEALING_EVALUATIONS,
    }
    if python := os.environ.get("GRAPH_TOOL_PYTHON"):
        times["graph-tool, `minimize_blockmodel_dl`"] = _graph_tool_seconds(python, cases)
    return Table(
        "200 vertices",
        f"The author's setting at γ = 0.3, mean of 10 draws, in memory. Annealing is timed over "
        f"{_TIMED_EVALUATIONS} evaluations and scaled to the {_ANNEALING_EVALUATIONS:,} of one whole run. "
        "Targets: annealing over 1,000 times the default, graph-tool at least twice.",
        ["Method", "Seconds", "Over the default"],
        [[name, time, time / given] for name, time in times.items()],
    )


def _graph_tool_seconds(python: str, cases: list[Case]) -> float:
    graphs = [
        [len(case.labels), np.transpose(sparse.triu(case.adjacency).nonzero()).tolist()] for case in cases
    ]
    done = subprocess.run(
        [python, "-c", _GRAPH_TOOL], input=json.dumps(graphs), capture_output=True, text=True, check=True
    )
    return float(np.mean(json.loads(done.stdout)))


def _large() -> Table:
    rows = []
    for count, kind in ((4, "hubs"), (10, "rewired")):
        size = 100_000 // count
        scale = 0.78 if kind == "hubs" else 1
        case = make_case(
            1_000, 0.04, kind, 1, (size,) * count, scale * 28 / size, scale * 12 / (100_000 - size)
        )
        with tempfile.TemporaryDirectory() as folder:
            graph, result = Path(folder, "graph.npz"), Path(folder, "result.npz")
            sparse.save_npz(graph, case.adjacency, compressed=False)
            megabytes = command_cost(sys.executable, "-c", _CLEAN_FILE, graph, result)[1]
            with np.load(result) as saved:
                time, labels = float(saved["seconds"]), saved["labels"]
        spectral = _spectral_clustering_seconds(case.adjacency, count)
        agreement = f"{((labels < 0) == (case.labels < 0)).mean():.1%}"
        shape = [f"K = {count}, 4% {kind}", case.adjacency.nnz // 2]
        rows.append([*shape, time, spectral, time / spectral, megabytes, int(labels.max()) + 1, agreement])
    return Table(
        "100,000 vertices",
        "No options, in memory, in a process of its own whose peak is measured. Spectral clustering is given "
        "K: ARPACK on the normalised matrix, then one start of scikit-learn's k-means. "
        "Targets: 30 times its time, and 2,000 MB.",
        ["Graph", "Edges", "Seconds", "Spectral clustering", "Ratio", "Peak MB", "K found", "Flags right"],
        rows,
    )


def _spectral_clustering_seconds(adjacency: Sparse, count: int) -> float:
    def cluster() -> None:
        degrees = adjacency.sum(axis=1)
        scales = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
        start = np.random.default_rng(0).standard_normal(len(degrees))
        vectors = eigsh(scales @ adjacency @ scales, count, which="LA", v0=start)[1]
        KMeans(count, n_init=1, random_state=0).fit(vectors)

    return seconds(cluster, 2)
