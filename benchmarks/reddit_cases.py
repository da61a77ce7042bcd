"""Disguised periods of the public Reddit data, and how a Δ fares on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from subnom_db.engine.reddit.calibration import CONVINCING
from subnom_db.engine.reddit.presence import PeriodListing
from subnom_db.engine.reddit.profile import PeriodProfiles, describe_blocks
from subnom_db.engine.reddit.timeline import Timeline
from subnom_db.engine.reddit.transition import Transition
from subnom_db.loaders.reddit import read_dumps
from subnom_db.model.reddit import SUBMISSION, Blocks, DumpOptions, Period, Records

from .harness import DATA

Subreddits = dict[str, Records]

TEST_MONTHS = (("2016-04", "2016-05"), ("2016-05", "2016-06"))


@cache
def periods(folder: str, period: Period) -> dict[str, Subreddits]:
    found: dict[str, Subreddits] = {}
    for blocks in read_dumps([DATA / "reddit" / folder], DumpOptions(period), b"benchmark")[1]:
        for (name, subreddit), records in blocks:
            found.setdefault(name, {})[subreddit] = records
    return found


def with_comments(subreddits: Subreddits, fewest: int) -> Subreddits:
    return {name: rows for name, rows in subreddits.items() if (rows["parent"] != SUBMISSION).sum() >= fewest}


def profiles(period: str, subreddits: Subreddits) -> PeriodProfiles:
    blocks = Blocks.of([((period, name), records) for name, records in subreddits.items()])
    return PeriodProfiles(period, list(subreddits), describe_blocks(blocks))


def timeline_of(periods_read: Mapping[str, PeriodProfiles]) -> Timeline:
    def listing(period: str) -> PeriodListing:
        return PeriodListing(
            dict(zip(periods_read[period].names, periods_read[period].sizes.tolist(), strict=True))
        )

    return Timeline(list(periods_read), listing, periods_read.__getitem__)


def disguised(
    subreddits: Subreddits, *, replaced: float = 1, threads: float = 1, apart: bool = False, seed: int = 0
) -> Subreddits:
    """Shuffled and renamed, with a share of the accounts replaced and a share of the threads kept.

    With `apart`, a person gets a different new account in each subreddit.
    """
    rng = np.random.default_rng(seed)
    salt, result = rng.integers(2**62), {}
    for name in rng.permutation(list(subreddits)).tolist():
        records = subreddits[name].copy()
        if threads < 1:
            ids = np.unique(records["thread"])
            records = records[
                np.isin(records["thread"], rng.permutation(ids)[: max(1, int(len(ids) * threads))])
            ]
        account = records["account"]
        account[(account >> 1 != 0) & (account % 1_000 < replaced * 1_000)] ^= (
            rng.integers(2**62) if apart else salt
        )
        result[f"new {name}"] = records
    return result


@dataclass(frozen=True)
class Outcome:
    rank: float
    """From 1. Ties count against the right answer."""
    probability: float
    """Of the first candidate."""
    probability_without: float
    """Of the first candidate, with the true successor taken off the list."""


def outcomes(
    earlier: PeriodProfiles, later: PeriodProfiles, history: Iterable[PeriodProfiles], delta: str = "default"
) -> list[Outcome]:
    """One for each earlier subreddit that is in the disguised `later`."""
    transition, everyone = Transition(earlier, later, history, delta), np.arange(len(later))
    pairs = [
        (row, later.position[f"new {name}"])
        for row, name in enumerate(earlier.names)
        if f"new {name}" in later.position
    ]
    if not pairs:
        return []
    found = transition.compare(np.array([row for row, _ in pairs]), everyone)
    assert found.probability is not None
    results = []
    for (_, truth), deltas, chances in zip(pairs, found.delta, found.probability, strict=True):
        rest = np.delete(chances, truth)
        results.append(
            Outcome(
                (deltas <= deltas[truth]).sum(),
                chances.max(),
                rest.max(initial=0) / max(1 - chances[truth], 1e-15),
            )
        )
    return results


def top(results: Sequence[Outcome], count: int) -> float:
    return float(np.mean([result.rank <= count for result in results]))


def announced(results: Sequence[Outcome]) -> tuple[float, float]:
    """The shares of queries that announce the right successor, and a wrong one."""
    right, sure = np.array([[result.rank == 1, result.probability >= CONVINCING] for result in results]).T
    return float(np.mean(right & sure)), float(np.mean(~right & sure))


@cache
def months() -> dict[str, Subreddits]:
    """year2016's subreddits with 300 or more comments."""
    return {name: with_comments(found, 300) for name, found in sorted(periods("year2016", "month").items())}


@dataclass(frozen=True, eq=False)
class Task:
    earlier: PeriodProfiles
    later: PeriodProfiles
    history: Sequence[PeriodProfiles]


@cache
def _month(name: str) -> PeriodProfiles:
    return profiles(name, months()[name])


@cache
def year_tasks(*, alone: bool = False, **disguise: Any) -> list[Task]:
    return [
        Task(
            _month(earlier),
            profiles(later, disguised(months()[later], **disguise)),
            [] if alone else [_month(name) for name in sorted(months(), reverse=True) if name < earlier],
        )
        for earlier, later in TEST_MONTHS
    ]


def college_tasks(fewest: int, **disguise: Any) -> list[Task]:
    weeks = {week: with_comments(found, fewest) for week, found in sorted(periods("college", "week").items())}
    names = [week for week in weeks if "2020-W27" <= week <= "2021-W52" and weeks[week]]
    periods_read = [profiles(week, weeks[week]) for week in names]
    return [
        Task(
            periods_read[place],
            profiles(later, disguised(weeks[later], **disguise)),
            periods_read[:place][::-1],
        )
        for place, later in enumerate(names[1:])
        if later > "2021-W01"
    ]


def wide_tasks(**disguise: Any) -> list[Task]:
    earlier, later = (with_comments(periods("wide", "month")[name], 20) for name in ("2021-10", "2021-11"))
    return [Task(profiles("2021-10", earlier), profiles("2021-11", disguised(later, **disguise)), [])]


def nearest(tasks: Sequence[Task], *, statistics: bool) -> list[bool]:
    """For each query, whether the block of the nearest size, or statistics, is the right one."""
    hits = []
    for task in tasks:
        both = (task.earlier, task.later)
        values = np.concatenate(
            [each.statistics[:, 0] if statistics else np.log(each.sizes)[:, None] for each in both]
        )
        table = np.ma.masked_invalid(values.astype(float))
        standard = ((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-3)).filled(0)
        for name, example in zip(task.earlier.names, standard, strict=False):
            if f"new {name}" in task.later.position:
                distances = ((standard[len(task.earlier) :] - example) ** 2).sum(axis=1)
                hits.append(distances.argmin() == task.later.position[f"new {name}"])
    return hits
