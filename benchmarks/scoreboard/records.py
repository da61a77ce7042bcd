"""The evidence of every task, measured once.

With SUBNOM_SCOREBOARD_CACHE set, each kind of evidence has a folder of its own there, under `evidence`.
Delete that folder when the kind changes, and only it is measured again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from subnom_db.engine.calibration.probability import Numbers, Terms
from subnom_db.engine.context.alignment import CONNECTIONS, POSITIONS
from subnom_db.engine.deltas.default import DefaultDelta
from subnom_db.engine.deltas.evidence.measurement import BlockPairs
from subnom_db.engine.deltas.fits import FitDelta, fit_terms
from subnom_db.engine.deltas.model import Measurements
from subnom_db.engine.deltas.protocol import same_blocks
from subnom_db.engine.fitted import NUMBERS
from subnom_db.engine.nominate.candidates import Candidate
from subnom_db.engine.nominate.ordering import Part, parts_of
from subnom_db.engine.nominate.search import copy_search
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
_EVEN_WEIGHTS = {"weight": {kind.name: 1.0 for kind in DefaultDelta.evidence}}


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


@dataclass(frozen=True)
class FitRecord:
    """The places that one search fitted its example to, best first."""

    family: str
    task: str
    has_match: bool
    terms: Terms
    right: np.ndarray


@contextmanager
def using(numbers: Numbers) -> Iterator[None]:
    """Run the engine with these fitted numbers in place of those that it ships."""
    shipped = dict(NUMBERS)
    NUMBERS.update(numbers)
    try:
        yield
    finally:
        NUMBERS.update(shipped)


@cache
def all_records() -> list[Record]:
    return [
        record for family, tasks in FAMILIES.items() for task in tasks for record in records_of(family, task)
    ]


def records_of(family: str, task: Task) -> list[Record]:
    @cache
    def cases() -> list[tuple[Case, BlockPairs]]:
        if task.is_search:
            given = [search.among(found) for search, found in _proposed(task, DefaultDelta)]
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
    with using(_EVEN_WEIGHTS):
        return shortlist(case.examples, Pool.of(case.candidates), delta, case.settings, TOP)


@cache
def all_fits() -> list[FitRecord]:
    def measure(family: str, task: Task) -> Iterator[FitRecord]:
        for search, fits in _proposed(task, FitDelta):
            delta, terms = fit_terms(fits, ~same_blocks(search.examples[:1], fits))
            # Where nothing was planted, an exact copy that chance put there is neither right nor wrong.
            counts = [task.measure != "no match" or not each.exact for each in fits]
            order = np.lexsort((delta[0], [not each.exact for each in fits]))
            order = order[np.array(counts)[order]]
            ranked = {name: np.broadcast_to(values, delta.shape)[0, order] for name, values in terms.items()}
            right = search.among(fits).truth[0, order] >= RIGHT
            yield FitRecord(family, task.name, task.measure != "no match", ranked, right)

    return [
        record
        for family, tasks in FAMILIES.items()
        for task in tasks
        if task.is_search and task.all_matches_known
        for record in cached(f"fits/{task.name}", lambda: list(measure(family, task)))  # noqa: B023
    ]


def _proposed(task: Task, delta: type) -> list[tuple[Search, list[Candidate]]]:
    """The candidates that each search would have this Δ compare. These only serve the fit."""
    return [
        (search, part.candidates)
        for search, parts in _parts(task)
        for part in parts
        if part.delta is delta and part.candidates
    ]


@cache
def _parts(task: Task) -> list[tuple[Search, list[Part]]]:
    """So that they owe nothing to a fit, an alignment is believed where its ties agree by half."""
    trust = {f"trust {kind}": {"constant": -3, "ties agree": 6} for kind in (POSITIONS, CONNECTIONS)}
    with using(trust | _EVEN_WEIGHTS):
        return [
            (each, parts_of(copy_search(each.examples, each.scope, each.settings, each.top)))
            for each in task.cases()
        ]
