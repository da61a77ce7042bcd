"""The evidence of every task, measured once.

With SUBNOM_SCOREBOARD_CACHE set, each kind of evidence has a folder of its own there, under `evidence`.
Delete that folder when the kind changes, and only it is measured again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from subnom_db.engine.calibration.probability import Numbers
from subnom_db.engine.context.alignment import CONNECTIONS, POSITIONS
from subnom_db.engine.deltas.default import DefaultDelta
from subnom_db.engine.deltas.evidence.measurement import BlockPairs
from subnom_db.engine.deltas.found import Found
from subnom_db.engine.deltas.model import Measurements
from subnom_db.engine.fitted import NUMBERS
from subnom_db.engine.grow.regions import aligned_place
from subnom_db.engine.nominate.shortlist import Pool, shortlist

from . import connectomes, groups, pairs, simulations, typed
from .tasks import RIGHT, Case, Search, Task, cached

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
    task: Task
    measured: Measurements
    truth: np.ndarray
    together: bool
    unlisted: bool = False
    """Whether the matches were taken off the list."""

    @property
    def right(self) -> np.ndarray:
        return (self.truth >= RIGHT) & self.measured.eligible

    @property
    def has_match(self) -> bool:
        return self.task.measure != "no match" and not self.unlisted


@contextmanager
def using(numbers: Numbers) -> Iterator[None]:
    """Run the engine with these fitted numbers in place of those that it ships."""
    shipped = dict(NUMBERS)
    NUMBERS.update(numbers)
    try:
        yield
    finally:
        NUMBERS.update(shipped)


def all_records() -> list[Record]:
    return [
        record for family, tasks in FAMILIES.items() for task in tasks for record in records_of(family, task)
    ]


def records_of(family: str, task: Task) -> list[Record]:
    @cache
    def cases() -> list[tuple[Case, BlockPairs]]:
        if task.is_search:
            given = list(filter(None, map(_regions, task.cases())))
        else:
            given = [case for case in task.cases() if case.candidates]
            kept = cached(f"shortlists/{task.name}", lambda: list(map(_shortlist, given)))
            given = [
                replace(case, candidates=[case.candidates[n] for n in columns], truth=case.truth[:, columns])
                for case, columns in zip(given, kept, strict=True)
            ]
        return [(case, BlockPairs(case.examples, case.candidates, case.settings)) for case in given]

    def measure(*kinds) -> list[Measurements]:
        return [DefaultDelta(c.settings, kinds).measure(blocks, spare_costly=False) for c, blocks in cases()]

    outlines = cached(
        f"queries/{task.name}",
        lambda: [
            (each, case.truth, case.together) for each, (case, _) in zip(measure(), cases(), strict=True)
        ],
    )
    for kind in DefaultDelta.evidence:
        found = cached(
            f"evidence/{kind.name}/{task.name}", lambda kind=kind: [m.by_kind for m in measure(kind)]
        )
        for (measured, _, _), by_kind in zip(outlines, found, strict=True):
            measured.by_kind.update(by_kind)
    records = [Record(family, task, *outline) for outline in outlines]
    for record in records[:] if task.also_without else ():
        # What overlaps a match goes with it.
        measured = replace(record.measured, eligible=record.measured.eligible & (record.truth < RIGHT / 2))
        records.append(replace(record, measured=measured, unlisted=True))
    return records


def _shortlist(case: Case) -> np.ndarray:
    """All evidence weighs the same in it, so that it owes nothing to a fit."""
    delta = DefaultDelta(case.settings)
    with using({"weight": {kind.name: 1.0 for kind in delta.evidence}}):
        return shortlist(case.examples, Pool.of(case.candidates), delta, case.settings, TOP)


def _regions(search: Search) -> Case | None:
    """The regions that a search would have the default Δ compare, if an alignment gives it a place.

    These only serve the fit. A search is scored by running it.
    """
    example, scope = search.examples[0], search.scope
    if (
        len(search.examples) > 1
        or not search.pool
        or example.host.vertex_types
        or example.size == example.host.n_vertices
    ):
        return None
    free = np.isin(np.arange(scope.host.n_vertices), example.members, invert=True) | (
        example.host is not scope.host
    )
    # So that the candidates owe nothing to a fit, an alignment is believed where its ties agree by half.
    with using({f"trust {kind}": {"constant": -3, "ties agree": 6} for kind in (POSITIONS, CONNECTIONS)}):
        if not (places := aligned_place(example, scope, search.settings, free)):
            return None
    others = [b.members for b in search.pool if np.isin(b.members, places[0]).sum() < RIGHT * b.size]
    return search.among([Found(scope.host, members, scope) for members in (*places, *others[:30])])
