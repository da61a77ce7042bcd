"""The evidence of every task, read once, and how a ranking of it is scored."""

import os
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from subnom_db.engine.deltas.evidence.reading import Blocks
from subnom_db.engine.deltas.model import Readings
from subnom_db.engine.deltas.protocol import same_blocks
from subnom_db.engine.nominate.shortlist import Pool, shortlist

from . import connectomes, groups, pairs, simulations, typed
from .baselines import BASELINES
from .tasks import RIGHT, Case, Task

TOP = 100
FAMILIES = {
    "connectomes": connectomes.TASKS,
    "pairs": pairs.TASKS,
    "groups": groups.TASKS,
    "typed": typed.TASKS,
    "simulations": simulations.TASKS,
}


@dataclass(frozen=True)
class Record:
    family: str
    task: str
    measure: str
    readings: Readings
    truth: np.ndarray
    together: bool
    precedence: np.ndarray | None = None
    more: "Record | None" = None
    """These two are as in `Case`."""
    unlisted: bool = False
    """Whether the matches were taken off the list."""

    @property
    def parts(self) -> list["Record"]:
        return [self, self.more] if self.more else [self]

    @property
    def right(self) -> np.ndarray:
        return (self.truth >= RIGHT) & self.readings.eligible

    @property
    def has_match(self) -> bool:
        return self.measure != "no match" and not self.unlisted


@dataclass(frozen=True)
class Outcome:
    """One query. The arrays are its nominations in order."""

    task: str
    has_match: bool
    score: float
    right: np.ndarray
    probability: np.ndarray
    first_is_exact: bool


def records_of(family: str, task: Task) -> list[Record]:
    found = cached(
        f"evidence {task.name}",
        lambda: [_read(family, task, case) for case in task.cases() if case.candidates],
    )
    for record in found[:] if task.also_without else ():
        # What overlaps a match goes with it.
        readings = replace(record.readings, eligible=record.readings.eligible & (record.truth < RIGHT / 2))
        found.append(replace(record, readings=readings, unlisted=True))
    return found


def _read(family: str, task: Task, case: Case) -> Record:
    delta, kept = case.delta(case.settings), np.arange(len(case.candidates))
    if case.precedence is None:
        kept = shortlist(case.examples, Pool.of(case.candidates), delta, case.settings, TOP)
    blocks = Blocks(case.examples, [case.candidates[column] for column in kept], case.settings)
    readings, more = delta.read(blocks, spare_costly=False), case.more and _read(family, task, case.more)
    return Record(
        family, task.name, task.measure, readings, case.truth[:, kept], case.together, case.precedence, more
    )


def all_records() -> list[Record]:
    return [
        record for family, tasks in FAMILIES.items() for task in tasks for record in records_of(family, task)
    ]


def queries(
    distance: np.ndarray, eligible: np.ndarray, together: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each query, the rows and columns of its nominations, best first. Ties fall at random."""
    distance = np.where(eligible, distance, np.inf).round(9)
    luck = np.random.default_rng(distance.size).random(distance.shape[1])
    for rows in [distance.argmin(axis=0)] if together else np.indices(distance.shape)[0]:
        columns = np.lexsort((luck, distance[rows, np.arange(len(rows))]))
        columns = columns[eligible.all(axis=0)[columns] if together else eligible[rows[0], columns]]
        yield rows[columns], columns


def score(measure: str, truth: np.ndarray) -> float:
    """Of one query, from the truth of its nominations in order. At best 1."""
    right = truth >= RIGHT
    if measure == "first":
        return float(right[:1].sum())
    if measure == "precision":
        return float((np.cumsum(right) / np.arange(1, len(right) + 1))[right].mean())
    count = int(measure.removeprefix("F1 at "))
    return float((2 * truth / (1 + truth))[:count].sum() / count)


def best_baseline(task: Task) -> tuple[str, np.ndarray]:
    """The simple method that does best on this task, and its score in each query."""

    def scores() -> dict[str, list[float]]:
        found = defaultdict(list)
        for case in task.cases():
            for name, values in _baseline_scores(case.for_baselines or case, task.measure):
                found[name] += values
        return dict(found)

    found = cached(f"baselines {task.name}", scores)
    name = max(
        (name for name in found if len(found[name]) == len(found["size"])), key=lambda n: sum(found[n])
    )
    return name, np.array(found[name])


def _baseline_scores(case: Case, measure: str) -> Iterator[tuple[str, list[float]]]:
    eligible = ~same_blocks(case.examples, case.candidates)
    for name, baseline in BASELINES.items():
        if (distance := baseline(case)) is not None:
            yield name, [score(measure, case.truth[at]) for at in queries(distance, eligible, case.together)]


def cached(name: str, compute: Callable[[], object]):
    """In the folder SUBNOM_SCOREBOARD_CACHE, if that is set. Empty it when the evidence changes."""
    if not (folder := os.environ.get("SUBNOM_SCOREBOARD_CACHE")):
        return compute()
    path = Path(folder, re.sub(r"[^a-z0-9]+", "_", name.lower()) + ".pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())
