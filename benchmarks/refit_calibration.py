"""Refits the models behind `probability`, and rewrites their coefficients. Takes a few minutes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from subnom_db.engine.calibration.logistic import ANY_DELTA, Signal, delta_signal, fit_standing
from subnom_db.engine.deltas.protocol import DeltaSettings, same_blocks
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import compare_blocks

from .context_tasks import (
    Task,
    brains,
    lesions,
    motifs,
    noisy_copy,
    regions,
    small_motifs,
    unrelated,
)
from .harness import ROOT

# The share of queries in which the match is taken to be absent.
ABSENT_SHARE = 0.2
ABSENT_QUERIES = 6
OTHER_DELTAS = ("spectral", "matching", "blockmodel", "signature", "size")
BOTH_WAYS = [("left", "right"), ("right", "left")]
HEADER = '''"""For logistic.py. `python -m benchmarks.refit_calibration` writes this file."""

COEFFICIENTS: dict[str, tuple[float, ...]] = {
'''


def surrounded_tasks() -> Iterator[tuple[Task, bool]]:
    """Each with whether coordinates are used. Subject B, ds01876 and witvliet8 are kept for testing."""
    for coordinates in (False, True):
        for name in ("A1", "A2", "hcp"):
            yield from ((regions(name, name, sides, 2), coordinates) for sides in BOTH_WAYS)
        yield regions("A1", "A2", smallest=2), coordinates
        yield regions("A1", "A2", ("left", "left"), 2), coordinates
        yield from ((task, coordinates) for name in ("A1", "A2") for task in lesions(name, 18))
        yield from ((brains(seed), coordinates) for seed in range(4))
    for sides in BOTH_WAYS:
        yield regions("cook", "cook", sides, 1), False
        yield regions("cook", "witvliet7", sides, 1), False
    yield regions("larva", "larva"), False
    yield unrelated("cook", "A1"), False
    yield unrelated("A2", "cook"), False


def bare_tasks(count: int, scale: float) -> Iterator[Task]:
    """Tasks in which only the blocks' own edges tell."""
    yield from map(noisy_copy, range(4 * count))
    yield from map(small_motifs, range(count // 2))
    yield from (motifs(seed, scale * [1, 1, 0.4][seed % 3], 5) for seed in range(count // 2))
    yield regions("A1", "A1").self_contained()
    yield regions("A1", "A2", ("left", "left")).self_contained()
    yield regions("cook", "witvliet7").self_contained()


class Sample:
    def __init__(self) -> None:
        self.rows = defaultdict(list)

    def add(self, task: Task, signals: dict[str, Signal], share: float) -> None:
        eligible = ~same_blocks(task.examples, task.candidates)
        for name, signal in signals.items():
            weights = np.broadcast_to(share * signal.weight[:, None], eligible.shape)
            self.rows[name].append((signal.terms[eligible], task.truth[eligible], weights[eligible]))

    def add_default(self, name: str, task: Task, coordinates: bool) -> None:
        delta = make_delta(name, DeltaSettings(use_coordinates=coordinates))
        self.add(task, delta.weigh(task.examples, task.candidates)[1], 1 - ABSENT_SHARE)
        rows = np.flatnonzero(task.truth.any(axis=1))
        drawn = np.random.default_rng(0).permutation(rows)[:ABSENT_QUERIES]
        for absent in map(task.without_matches, drawn):
            signals = delta.weigh(absent.examples, absent.candidates)[1]
            self.add(absent, signals, ABSENT_SHARE * len(rows) / len(drawn))

    def add_other(self, name: str, task: Task) -> None:
        delta = make_delta(name)
        values = compare_blocks(task.examples, task.candidates, delta).delta
        sizes = np.array([example.size for example in task.examples])
        present = ~same_blocks(task.examples, task.candidates)
        for eligible, share in ((present, 1 - ABSENT_SHARE), (present & ~task.truth, ABSENT_SHARE)):
            for model in (name, ANY_DELTA):
                terms = delta_signal(model, values, eligible, sizes).terms[eligible]
                self.rows[model].append((terms, task.truth[eligible], np.full(len(terms), share)))


def gather() -> Sample:
    sample = Sample()
    for task, coordinates in surrounded_tasks():
        sample.add_default("default", task, coordinates)
    for task in bare_tasks(36, 1):
        sample.add_default("default", task, False)
    for task in bare_tasks(12, 0.2):
        sample.add_default("context", task, False)
        for name in OTHER_DELTAS:
            sample.add_other(name, task)
    return sample


def write(sample: Sample) -> None:
    lines = []
    for name, rows in sorted(sample.rows.items()):
        fitted = fit_standing(*map(np.concatenate, zip(*rows, strict=True)))
        lines.append(f'    "{name}": {tuple((fitted.round(2) + 0.0).tolist())},\n')
    (ROOT / "subnom_db" / "engine" / "calibration" / "fitted.py").write_text(
        HEADER + "".join(lines) + "}\n", encoding="utf-8"
    )


if __name__ == "__main__":
    write(gather())
