"""Work divided over a real Dask scheduler with worker processes gives what this machine gives."""

import os
import signal
import time

import numpy as np
import pytest

from subnom_db.api.loading.saving import save_graph
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.describe.signature import signatures
from subnom_db.engine.evaluate.trials import evaluate_hsbm
from subnom_db.engine.nominate.ranking import rank_each
from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.subsearch.estimator import SubSearch
from subnom_db.loaders.reddit import read_dumps
from subnom_db.model.reddit import DumpOptions
from subnom_db.parallel import parallel_map, use_scheduler

distributed = pytest.importorskip("distributed")

BRAIN, REGIONS = mirrored_brain(4)


def read(folder):
    _, batches = read_dumps(write_invented_dumps(folder)[:2], DumpOptions("month"), b"key")
    return {name: records for blocks in batches for name, records in blocks}


def describe(folder):
    return signatures(BRAIN, list(REGIONS.blocks.values()))


def sweep(folder):
    sides = [REGIONS.subgraphs_under(BRAIN, (side,)) for side in ("left", "right")]
    return [ranking.delta for ranking in rank_each(*sides, make_delta("matching"))]


def evaluate(folder):
    return repr(evaluate_hsbm(2, scale=0.1).outcomes)


def clean(folder):
    """No block model fits a brain well, so the search goes on past its first start."""
    return SubSearch(communities=2, starts=4).fit(BRAIN.adjacency > 0).labels_


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running


@pytest.mark.parametrize("work", [read, describe, sweep, evaluate, clean])
def test_results_equal_the_local_ones(cluster, tmp_path, work):
    local, tasks_before = work(tmp_path), cluster.scheduler.n_tasks
    with use_scheduler(cluster.scheduler_address):
        np.testing.assert_equal(work(tmp_path), local)
    assert cluster.scheduler.n_tasks > tasks_before


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    def square(number):
        if number == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.01)
        return number**2

    with use_scheduler(cluster.scheduler_address):
        assert list(parallel_map(square, range(20))) == [number**2 for number in range(20)]
        remote = sweep(tmp_path)
    np.testing.assert_equal(remote, sweep(tmp_path))
    assert (tmp_path / "killed").exists()


def test_the_command_line_uses_it(cluster, subnom, store, name):
    save_graph(store, name, BRAIN, REGIONS)
    command = ["nominate", f"{name}:left/region_01", "--in", f"{name}:right", "--delta", "spectral"]
    tasks_before = cluster.scheduler.n_tasks
    remote, local = subnom.json(*command, "--scheduler", cluster.scheduler_address), subnom.json(*command)
    assert [row["delta"] for row in remote] == pytest.approx([row["delta"] for row in local])
    assert cluster.scheduler.n_tasks > tasks_before
