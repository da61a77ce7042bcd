"""How the cost of a sweep grows with the number of subreddits."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subnom_db.engine.reddit.profile import PeriodProfiles, Profile
from subnom_db.engine.reddit.tracking import Tracker

from .harness import Table
from .reddit_cases import periods, profiles, timeline_of, with_comments

SIZES = (1_000, 10_000)
MONTHS = ("2024-01", "2024-02", "2024-03")
_POOL = 1_000


def invented_site(count: int) -> dict[str, PeriodProfiles]:
    """In the last month, one subreddit in 40 is renamed, one has new accounts too, and one vanishes."""
    rng = np.random.default_rng(0)
    real = profiles("", with_comments(periods("wide", "month")["2021-10"], 50)).profiles
    models = [real[place] for place in rng.integers(len(real), size=count)]
    traits = [model.statistics + rng.normal(0, 0.3, model.statistics.shape[1]) for model in models]
    neighbours = rng.integers(count, size=(count, 5))
    site = {}
    for month in MONTHS:
        blocks: dict[str, Profile] = {}
        for number, model in enumerate(models):
            fate, size = number % 40 if month == MONTHS[-1] else -1, 2 * len(model.members) + 10
            homes = np.where(rng.random(size) < 0.85, number, rng.choice(neighbours[number], size))
            accounts = homes * _POOL + (_POOL ** rng.random(size)).astype(int) + (fate == 1) * (number << 32)
            members, activity = np.unique(accounts, return_counts=True)
            statistics = (traits[number] + rng.normal(0, 0.1, traits[number].shape)).astype(np.float16)
            if fate != 2:
                name = f"new{number}" if fate in (0, 1) else f"sub{number}"
                blocks[name] = replace(model, statistics=statistics, members=members, activity=activity)
        site[month] = PeriodProfiles(month, list(blocks), list(blocks.values()))
    return site


def run() -> Iterator[Table]:
    Tracker(timeline_of(invented_site(100))).sweep(*MONTHS[-2:])
    rows: list[list[float]] = []
    for count in SIZES:
        tracker = Tracker(timeline_of(invented_site(count)))
        start = time.process_time()
        leads = tracker.sweep(*MONTHS[-2:])
        cost = time.process_time() - start
        right = sum(lead.successor == lead.subreddit.replace("sub", "new") for lead in leads)
        rows.append(
            [count, count // 20, right, len(leads) - right, cost, cost / (rows[0][4] if rows else cost)]
        )
    yield Table(
        "A sweep",
        "Made-up subreddits with the sizes and statistics of real ones in `wide`, over three months. In the "
        "last, one in 20 is renamed, half of them with new accounts, and one in 40 vanishes. Profiles are "
        "in memory.",
        ["Subreddits", "Renamed", "Right leads", "False leads", "CPU seconds", "Times the smallest"],
        rows,
    )
