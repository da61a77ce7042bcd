"""The time and memory of `align`, beside graspologic and as graphs grow."""

import sys
import tempfile
import time
import warnings
from pathlib import Path

from subnom_db.engine.align.align import align

from .alignment_cases import noisy_copies, public_pair, with_hubs
from .harness import Table, command_cost

SIZES = (10_000, 100_000)


def run():
    from .alignment_accuracy import peer_partners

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
        "graphs have a mean degree of 10 and hubs, and each copy loses 5% of the edges.",
        ["Pair", "Processor time, s", "Right", "Peak memory, MB"],
        [[name, *_in_own_process(name)] for name in ("acm_dblp", *SIZES)],
    )


def _measured(name):
    case = noisy_copies(with_hubs(int(name)), 0, lost=0.05) if name.isdigit() else public_pair(name)
    start = time.process_time()
    found = align(case.first, case.second)
    return time.process_time() - start, case.accuracy(found.partners)


def _in_own_process(name):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report"
        peak = command_cost(sys.executable, "-m", __name__, name, report)[1]
        return *map(float, report.read_text().split()), peak


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(" ".join(map(str, _measured(sys.argv[1]))))
