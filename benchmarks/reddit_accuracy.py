"""Finding a subreddit again after its name and accounts have changed."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from subnom_db.engine.reddit.calibration import CONVINCING

from .harness import Table
from .reddit_cases import (
    Outcome,
    Task,
    announced,
    college_tasks,
    nearest,
    outcomes,
    top,
    wide_tasks,
    year_tasks,
)

_COLUMNS = [
    "Queries",
    "Top 1",
    "Top 2",
    "Top 8",
    "Announced, right",
    "Announced, wrong",
    "Top 1 by size alone",
    "Top 1 by nearest statistics",
]


@cache
def _outcomes(task: Task, delta: str) -> list[Outcome]:
    return outcomes(task.earlier, task.later, task.history, delta)


def _results(tasks: Sequence[Task], delta: str = "default") -> list[Outcome]:
    return [each for task in tasks for each in _outcomes(task, delta)]


def _row(label: str, tasks: Sequence[Task]) -> list[object]:
    results = _results(tasks)
    tops = [top(results, count) for count in (1, 2, 8)]
    return [
        label,
        len(results),
        *tops,
        *announced(results),
        *(float(np.mean(nearest(tasks, statistics=each))) for each in (False, True)),
    ]


def _false_alarms(results: Sequence[Outcome]) -> float:
    return float(np.mean([each.probability_without >= CONVINCING for each in results]))


def run() -> Iterator[Table]:
    yield Table(
        "year2016",
        "April to May and May to June, subreddits with 300 or more comments, the default Δ, each query on "
        "its own. The later month has new names and new accounts, and every subreddit in it is a candidate. "
        "Constants were chosen on January to April, but for one: how fast a large subreddit's past is "
        "forgotten was corrected after these months were seen. Nearest statistics is the Euclidean distance "
        "between the same statistics, standardised.",
        ["Case", *_COLUMNS],
        [
            _row("All accounts replaced", year_tasks()),
            _row("With only the two months loaded", year_tasks(alone=True)),
            _row("Successors cut to a quarter of their threads", year_tasks(threads=0.25)),
            _row("A different new account in each subreddit, so no co-membership", year_tasks(apart=True)),
        ],
    )
    college = college_tasks(50)
    yield Table(
        "college and wide",
        "The same on other data. `college` goes week by week through 2021, with at most 8 alike subreddits, "
        "and constants were chosen on data up to 2020. `wide` goes from October to November 2021, with "
        "436 candidates of 20 or more comments; it showed that evidence from tiny blocks needed less "
        "weight, so it is not a clean test.",
        ["Case", *_COLUMNS],
        [
            _row("`college`, 300 or more comments a week", college_tasks(300)),
            _row("`college`, 50 or more", college),
            _row("`college`, 50 or more, cut to a quarter", college_tasks(50, threads=0.25)),
            _row("`wide`", wide_tasks()),
            _row("`wide`, accounts kept", wide_tasks(replaced=0)),
        ],
    )
    yield Table(
        "The default against each single Δ",
        "Top 1 on year2016 as above. The last column takes the true successor off the list, and "
        f"gives the share of queries in which the default still announces one, at probability {CONVINCING} "
        "or more. That column is not a clean test: false announcements in these months led to the "
        "threshold and to the limits on what co-membership can add.",
        ["Accounts replaced", "`structure`", "`members`", "`default`", "Announced with no successor"],
        [
            [
                f"{share:.0%}",
                *(
                    top(_results(year_tasks(replaced=share), delta), 1)
                    for delta in ("structure", "members", "default")
                ),
                _false_alarms(_results(year_tasks(replaced=share))),
            ]
            for share in (0, 0.5, 0.9, 1)
        ],
    )
    results = _results([*year_tasks(), *year_tasks(threads=0.25), *year_tasks(apart=True), *college])
    alarms = _false_alarms(results)
    bands = [
        (low, high, [each for each in results if low <= each.probability < high + (high == 1)])
        for low, high in ((0, 0.25), (0.25, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1))
    ]
    yield Table(
        "Is the probability right?",
        "The first candidate, over the year2016 cases with history and `college` at 50 comments. A "
        "successor always exists in these, while the probability allows even odds that none does, so it "
        f"should fall short of the share that is right. With the successor taken off the list, {alarms:.1%} "
        "of these queries announce one.",
        ["Probability", "Queries", "Mean probability", "Right"],
        [
            [f"{low} to {high}", len(band), float(np.mean([each.probability for each in band])), top(band, 1)]
            for low, high, band in bands
            if band
        ],
    )
