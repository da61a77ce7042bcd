"""Ranking quality of the default Δ, and the calibration of its probabilities."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from subnom_db.engine.deltas.learned import LearnedDelta
from subnom_db.engine.deltas.learning import Lesson, learn_delta
from subnom_db.engine.deltas.protocol import DeltaSettings
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank_each
from subnom_db.engine.nominate.vertices import rank_vertices

from .context_tasks import Task, lesions, motifs, noisy_copy, regions, small_motifs, unrelated
from .harness import Table

BLIND = DeltaSettings(use_coordinates=False)
# Seeds below this were used to choose constants or to fit probabilities.
FRESH = 1_000
PAIRINGS = {
    "BNU1 subject A, 2 scans (tuning)": [("A1", "A1"), ("A2", "A2")],
    "BNU1 subject B, 2 scans": [("B1", "B1"), ("B2", "B2")],
    "BNU1 subject A against B (tuning)": [("A1", "B1"), ("A2", "B2")],
    "ds01876": [("ds01876", "ds01876")],
    "BNU1 subject B against ds01876 (tuning)": [("B1", "ds01876")],
    "hcp (tuning)": [("hcp", "hcp")],
    "larva (tuning)": [("larva", "larva")],
    "Worm, Cook (tuning)": [("cook", "cook")],
    "Worm, Witvliet 8": [("witvliet8", "witvliet8")],
    "Worm against worm, Cook and Witvliet 7 (tuning)": [("cook", "witvliet7")],
    "Worm against worm, Witvliet 7 and 8": [("witvliet7", "witvliet8")],
    "Worm against worm, Cook and Witvliet 8": [("cook", "witvliet8")],
}


@dataclass(frozen=True)
class Outcome:
    """One query's candidates, best first."""

    right: np.ndarray
    probability: np.ndarray

    @property
    def average_precision(self) -> float:
        return float((np.cumsum(self.right) / np.arange(1, len(self.right) + 1))[self.right].mean())


def outcomes(tasks: Iterable[Task], delta) -> list[Outcome]:
    return [
        Outcome(truth[ranking.order], ranking.probability)
        for task in tasks
        for ranking, truth in zip(rank_each(task.examples, task.candidates, delta), task.truth, strict=True)
    ]


def first(found: list[Outcome]) -> float:
    return float(np.mean([outcome.right[0] for outcome in found]))


@cache
def connectome_tasks(name: str) -> list[Task]:
    return [regions(*pair) for pair in PAIRINGS[name]]


def has_coordinates(name: str) -> bool:
    return connectome_tasks(name)[0].examples[0].host.coordinates is not None


@cache
def on_connectomes(name: str, delta: str, coordinates: bool = False) -> list[Outcome]:
    return outcomes(connectome_tasks(name), make_delta(delta, DeltaSettings(use_coordinates=coordinates)))


@cache
def simulations() -> dict[str, list[Task]]:
    return {
        "The paper's HSBM, true blocks": [motifs(FRESH + seed) for seed in range(20)],
        "Motifs of 15 to 120 vertices": [small_motifs(FRESH + seed) for seed in range(15)],
        "Noisy copies of 10 to 80 vertices": [noisy_copy(FRESH + seed) for seed in range(80)],
    }


@cache
def on_simulations(name: str, delta: str) -> list[Outcome]:
    return outcomes(simulations()[name], make_delta(delta))


def region_table() -> Table:
    rows = [
        [
            name,
            len(on_connectomes(name, "size")),
            *(first(on_connectomes(name, delta)) for delta in ("size", "spectral", "matching", "default")),
            first(on_connectomes(name, "default", True)) if has_coordinates(name) else "",
        ]
        for name in PAIRINGS
    ]
    return Table(
        "The matching region ranked first",
        "Each left-hemisphere region is the example of one query, among all right-hemisphere regions of the "
        "same or another graph. Both regions have at least 10 vertices, or 3 in worms. The constants of the "
        "alignment were chosen on the rows marked tuning; the others are held out. All BNU1 scans share one "
        "atlas, so with coordinates subject B is no independent test, and ds01876 is.",
        ["Data", "Queries", "Size", "Method 1", "Method 2", "Default", "Default with coordinates"],
        rows,
    )


def vertex_share(name: str, settings: DeltaSettings | None) -> float:
    """With no settings, the share that chance gives."""
    shares = []
    for task in connectome_tasks(name):
        for example, truth in zip(task.examples, task.truth, strict=True):
            match = task.candidates[truth.argmax()]
            if settings is None:
                shares.append(match.size / match.parent.size)
            else:
                top = rank_vertices([example], match.parent, settings).vertices[: match.size]
                shares.append(np.isin(top, match.members).mean())
    return float(np.mean(shares))


def vertex_table() -> Table:
    rows = [
        [
            name,
            vertex_share(name, None),
            vertex_share(name, BLIND),
            vertex_share(name, DeltaSettings()) if has_coordinates(name) else "",
        ]
        for name in PAIRINGS
    ]
    return Table(
        "Ranking vertices",
        "The same queries, with no regions on the right: the region's share of the top |region| vertices.",
        ["Data", "Chance", "Default", "Default with coordinates"],
        rows,
    )


def simulation_table() -> Table:
    deltas = ("size", "signature", "blockmodel", "default")
    rows = [
        [
            name,
            len(on_simulations(name, "size")),
            *(float(np.mean([one.average_precision for one in on_simulations(name, d)])) for d in deltas),
        ]
        for name in simulations()
    ]
    return Table(
        "Where surroundings tell nothing",
        "Mean average precision on fresh seeds. A noisy copy has up to 30% of its edges moved and 10% of its "
        "vertices removed, and hides among 20 graphs of like size and kind.",
        ["Task", "Queries", *deltas],
        rows,
    )


def calibration_table() -> Table:
    held_out = [name for name in PAIRINGS if "tuning" not in name]
    groups = [
        [one for name in held_out for one in on_connectomes(name, "default")],
        [one for name in filter(has_coordinates, held_out) for one in on_connectomes(name, "default", True)],
        [one for name in simulations() for one in on_simulations(name, "default")],
    ]
    rows = []
    for low, high in pairwise([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01]):
        rows.append([f"{low:g} to {min(high, 1):g}"])
        for found in groups:
            given = np.concatenate([one.probability for one in found])
            right = np.concatenate([one.right for one in found])[(given >= low) & (given < high)]
            mean = given[(given >= low) & (given < high)].sum() / max(1, len(right))
            rows[-1].append(f"{mean:.2f}, {right.mean():.2f} ({len(right):,})" if len(right) else "")
    return Table(
        "Calibration",
        "Every nomination of the held-out queries above, by its probability: the mean probability, the share "
        "that were right, and their number. These queries all have a match, while the probabilities allow "
        "for queries that have none.",
        ["Probability", "Connectomes", "Connectomes with coordinates", "Simulations"],
        rows,
    )


def absent_table() -> Table:
    def unlisted(tasks: Iterable[Task]) -> list[Task]:
        return [task.without_matches(row) for task in tasks for row in range(len(task.examples))]

    real = unlisted(regions(name, name) for name in ("B1", "B2", "ds01876"))
    cases = {
        "Subject B and ds01876, match off the list": (real, BLIND),
        "The same with coordinates": (real, DeltaSettings()),
        "Subject B, match cut out of the graph": (list(lesions("B1", 18)), BLIND),
        "The same with coordinates ": (list(lesions("B1", 18)), DeltaSettings()),
        "Worm regions in a human brain, and the reverse": (
            [unrelated("witvliet8", "B1"), unrelated("B2", "witvliet8")],
            BLIND,
        ),
        **{
            f"{name}, matches off the list": (unlisted(task.only([0]) for task in tasks[:40]), BLIND)
            for name, tasks in simulations().items()
        },
    }
    rows = []
    for name, (tasks, settings) in cases.items():
        top = np.array([one.probability[0] for one in outcomes(tasks, make_delta("default", settings))])
        rows.append(
            [
                name.strip(),
                len(top),
                float(np.median(top)),
                float(np.mean(top > 0.5)),
                float(np.mean(top > 0.8)),
            ]
        )
    return Table(
        "When nothing matches",
        "The probability of the first nomination, on held-out queries.",
        ["Case", "Queries", "Median", "Share above 0.5", "Share above 0.8"],
        rows,
    )


def learned_table() -> Table:
    cases = {
        "BNU1 regions cut out of their surroundings, subject A to B": (
            [regions(name, name).self_contained() for name in ("A1", "A2")],
            [regions(name, name).self_contained() for name in ("B1", "B2")],
        ),
        "BNU1 regions in their surroundings, subject A to B": ([regions("A1", "A1")], [regions("B1", "B1")]),
        "Worms, Cook and Witvliet 7 to Cook and Witvliet 8": (
            [regions("cook", "witvliet7", smallest=1)],
            [regions("cook", "witvliet8", smallest=1)],
        ),
        "Noisy copies, on other seeds": (
            [noisy_copy(seed) for seed in range(40)],
            simulations()["Noisy copies of 10 to 80 vertices"],
        ),
    }
    rows = []
    for name, (training, testing) in cases.items():
        lessons = [Lesson(task.examples, task.candidates, task.truth) for task in training]
        learning = learn_delta(lessons, BLIND)
        deltas = make_delta("default", BLIND), LearnedDelta(learning.model)
        rows.append([name, learning.examples, *(first(outcomes(testing, delta)) for delta in deltas)])
    return Table(
        "Learned Δs",
        "A match ranked first, without coordinates or features: learned on one set and tested on another.",
        ["Data", "Examples learned from", "Default", "Learned"],
        rows,
    )


def run() -> Iterator[Table]:
    for table in (
        region_table,
        vertex_table,
        simulation_table,
        calibration_table,
        absent_table,
        learned_table,
    ):
        yield table()
