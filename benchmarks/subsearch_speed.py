"""Cleaning: speed.

GRAPH_TOOL_PYTHON names a Python that has graph-tool. Without it, that row is left out.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from subnom_db.engine.subsearch.baselines import annealing_walk
from subnom_db.engine.subsearch.clean import clean_adjacency
from subnom_db.engine.subsearch.links import LabelledLinks
from subnom_db.engine.subsearch.task import CleaningTask
from subnom_db.model.arrays import IntArray, Sparse
from subnom_db.model.cleaning import OUTLIER

from .harness import Table, command_cost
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
import sys
import numpy as np
from scipy import sparse
from subnom_db.engine.subsearch.clean import clean_adjacency
np.save(sys.argv[2], clean_adjacency(sparse.load_npz(sys.argv[1])).labels)
"""


def run() -> Iterator[Table]:
    yield _small()
    yield _large()
    yield _million()


def _small() -> Table:
    cases = [make_case(seed, 0.3) for seed in range(1_000, 1_010)]
    clean_adjacency(cases[0].adjacency)
    given = _cpu_seconds(lambda: [clean_adjacency(case.adjacency, case.given()) for case in cases], 3) / len(
        cases
    )
    chosen = _cpu_seconds(lambda: [clean_adjacency(case.adjacency) for case in cases], 3) / len(cases)
    walk = annealing_walk(
        CleaningTask(LabelledLinks.plain(cases[0].adjacency), 2, 60, corrected=False, seed=0)
    )
    evaluation = _cpu_seconds(lambda: sum(1 for _ in islice(walk, _TIMED_EVALUATIONS))) / _TIMED_EVALUATIONS
    times = {
        "Default, K and γ given": given,
        "Default, K and γ left out": chosen,
        "Annealing (extrapolated)": evaluation * _ANNEALING_EVALUATIONS,
    }
    if python := os.environ.get("GRAPH_TOOL_PYTHON"):
        times["graph-tool, `minimize_blockmodel_dl`"] = _graph_tool_seconds(python, cases)
    return Table(
        "200 vertices",
        f"The author's setting at γ = 0.3, mean of 10 draws, in memory, in CPU time. Annealing is timed over "
        f"{_TIMED_EVALUATIONS} evaluations and scaled to the {_ANNEALING_EVALUATIONS:,} of one whole run. "
        "Targets: annealing over 1,000 times the default, graph-tool at least twice.",
        ["Method", "Seconds", "Over the default"],
        [[name, each, each / given] for name, each in times.items()],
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
        case, found = _large_case(100_000, count, kind, 40), []
        own = _cpu_seconds(lambda: found.append(clean_adjacency(case.adjacency)), 2)  # noqa: B023
        spectral = _spectral_clustering_seconds(case.adjacency, count)
        shape = [f"K = {count}, 4% {kind}", case.adjacency.nnz // 2]
        rows.append([*shape, own, spectral, own / spectral, *_outcome(case, found[0].labels)])
    return Table(
        "100,000 vertices",
        "No options, in memory, in CPU time, best of 2. Spectral clustering is given K: ARPACK on the "
        "normalised matrix, then one start of scikit-learn's k-means. The target is 4 times its time.",
        ["Graph", "Edges", "Seconds", "Spectral clustering", "Ratio", "K found", "Flags right"],
        rows,
    )


def _million() -> Table:
    case = _large_case(1_000_000, 10, "hubs", 20)
    with tempfile.TemporaryDirectory() as folder:
        graph, result = Path(folder, "graph.npz"), Path(folder, "labels.npy")
        sparse.save_npz(graph, case.adjacency, compressed=False)
        before = os.times()
        megabytes = command_cost(sys.executable, "-c", _CLEAN_FILE, graph, result)[1]
        spent = sum(os.times()[2:4]) - sum(before[2:4])
        row = ["K = 10, 4% hubs", case.adjacency.nnz // 2, spent, megabytes, *_outcome(case, np.load(result))]
    return Table(
        "A million vertices",
        "No options, in a process of its own whose peak is measured. The target is 4,000 MB.",
        ["Graph", "Edges", "CPU seconds", "Peak MB", "K found", "Flags right"],
        [row],
    )


def _large_case(total: int, count: int, kind: str, degree: int) -> Case:
    size, degree_of_inliers = total // count, degree * (0.78 if kind == "hubs" else 1)
    within, between = 0.7 * degree_of_inliers / size, 0.3 * degree_of_inliers / (total - size)
    return make_case(1_000, 0.04, kind, 1, (size,) * count, within, between)


def _outcome(case: Case, labels: IntArray) -> list[object]:
    return [int(labels.max()) + 1, f"{((labels == OUTLIER) == (case.labels < 0)).mean():.1%}"]


def _cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))


def _spectral_clustering_seconds(adjacency: Sparse, count: int) -> float:
    def cluster() -> None:
        degrees = adjacency.sum(axis=1)
        scales = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
        start = np.random.default_rng(0).standard_normal(len(degrees))
        vectors = eigsh(scales @ adjacency @ scales, count, which="LA", v0=start)[1]
        KMeans(count, n_init=1, random_state=0).fit(vectors)

    return _cpu_seconds(cluster, 2)
