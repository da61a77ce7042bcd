"""The time and memory of `align`, beside graspologic and as graphs grow."""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from subnom_db.engine.align.align import align

from .alignment_cases import noisy_copies, public_pair, unrelated, with_hubs
from .harness import Table, command_cost

LARGE = ("acm_dblp", "10000", "100000", "10000 unrelated", "100000 unrelated")


def run():
    warnings.simplefilter("ignore")
    _measured("worm_sides")
    rows = []
    for name in "yeast5", "yeast25", "arenas":
        case, (ours, right) = public_pair(name), min(_measured(name) for _ in range(2))
        start = time.process_time()
        peer_right = case.accuracy(peer_partners(case))
        peer = time.process_time() - start
        rows.append([name, ours, peer, peer / ours, right, peer_right])
    yield Table(
        "About 1,000 vertices",
        "Processor time with the graphs in memory, beside graspologic's `graph_match` with its defaults.",
        ["Pair", "subnom-db, s", "graspologic, s", "Times faster", "Right", "graspologic's"],
        rows,
    )
    yield Table(
        "Larger pairs",
        "Each in a process of its own, whose peak memory includes making or reading the graphs. The made "
        "graphs have a mean degree of 10 and hubs, and each copy loses 5% of the edges. For unrelated "
        "graphs, no partner is right.",
        ["Pair", "Processor time, s", "Right", "Peak memory, MB"],
        [[name, *_in_own_process(name)] for name in LARGE],
    )


def peer_partners(case):
    from graspologic.match import graph_match

    match = graph_match(*(block.graph.adjacency.toarray() for block in (case.first, case.second)), rng=0)
    partners = np.full(len(case.truth), -1)
    partners[match.indices_A] = match.indices_B
    return partners


def _case(name):
    size, *kind = name.split()
    if not size.isdigit():
        return public_pair(name)
    graph = with_hubs(int(size))
    return unrelated(graph, with_hubs(int(size), seed=1)) if kind else noisy_copies(graph, 0, lost=0.05)


def _measured(name):
    """The processor time, and the share of the vertices that rightly get their partner, or rightly none."""
    case = _case(name)
    start = time.process_time()
    found = align(case.first, case.second)
    spent = time.process_time() - start
    return spent, case.accuracy(found.partners) if (case.truth >= 0).any() else (found.partners < 0).mean()


def _in_own_process(name):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report"
        peak = command_cost(sys.executable, "-m", __name__, name, report)[1]
        return *map(float, report.read_text().split()), peak


if __name__ == "__main__":
    _measured("worm_sides")
    Path(sys.argv[2]).write_text(" ".join(map(str, _measured(sys.argv[1]))))
