"""The gain from a second core, and from a second Dask worker."""

import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context

import subnom_db
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.evaluate.trials import evaluate_hsbm
from subnom_db.engine.nominate.ranking import rank_each
from subnom_db.engine.reddit.tracking import Tracker
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import paper_hsbm
from subnom_db.parallel import use_scheduler

from . import rule_cases
from .harness import Table, seconds
from .reddit_cases import timeline_of
from .reddit_sweep_speed import MONTHS, invented_site


def each(delta, scale):
    drawn = draw(paper_hsbm(1_000, scale=scale), seed=1_000)
    blocks = drawn.hierarchy.subgraphs_under(drawn.graph)
    return lambda: rank_each(blocks, blocks, make_delta(delta))


def sweep():
    site = invented_site(4_000)
    return lambda: Tracker(timeline_of(site)).sweep(*MONTHS[-2:])


def pattern():
    graph = rule_cases.payments(5, 100_000, 560_000)
    rings = "(a)-[r]->(b)-[s]->(c)-[t]->(d)-[u]->(a) WHERE r.time < s.time < t.time < u.time"
    return lambda: subnom_db.occurrences(graph, pattern=rings).count()


def case():
    labelled = rule_cases.planted(rule_cases.payments(5, 400_000, 3_000_000), 5, 4, ("cycle",))
    example = labelled.examples("cycle")[1].graph
    return lambda: subnom_db.nominate(labelled.graph, example)


JOBS = {
    "Counting a pattern among 560,000 made payments": pattern,
    "A ring's rules among 3 million": case,
    "`--each` on the paper's HSBM": lambda: each("default", 1),
    "The same with Method 1": lambda: each("spectral", 1),
    "The same with Method 2, at 0.3 of the size": lambda: each("matching", 0.3),
    "`evaluate hsbm`, 8 trials": lambda: lambda: evaluate_hsbm(8),
    "`sweep` of 4,000 made-up subreddits": sweep,
}


def timed(workers):
    """With no `workers`, on the cores that this process has."""
    with ExitStack() as stack:
        if workers:
            from distributed import LocalCluster

            cluster = LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
            stack.enter_context(use_scheduler(stack.enter_context(cluster).scheduler_address))
        return [seconds(prepare(), 2) for prepare in JOBS.values()]


def in_new_process(cores, workers=0):
    """Libraries count the cores as they are imported."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(timed, workers).result()
    finally:
        os.sched_setaffinity(0, allowed)


def run():
    columns = [in_new_process(1), in_new_process(2), in_new_process(1, 1), in_new_process(2, 2)]
    yield Table(
        "Seconds",
        "In memory, the better of two runs. A Dask cluster has a core for each worker, which the scheduler "
        "and the client share.",
        ["Job", "1 core", "2 cores", "Gain", "1 worker", "2 workers", "Gain"],
        [[job, a, b, a / b, c, d, c / d] for job, a, b, c, d in zip(JOBS, *columns, strict=True)],
    )
