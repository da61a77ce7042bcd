"""Whether right answers help, for every question."""

from collections.abc import Iterator, Sequence

import numpy as np

from subnom_db import Database, connect

from . import review_trials
from .harness import Table, scratch_home
from .review_sittings import QUESTIONS, Shelf, Sitting, sit
from .scoreboard.tasks import cached


def run() -> Iterator[Table]:
    with scratch_home(), connect() as db:
        yield from _right_answers_help(db)


def sittings_of(shelf: Shelf, question: str, family: str, wrong: float = 0) -> list[Sitting]:
    def review() -> list[Sitting]:
        trials = enumerate(review_trials.QUESTIONS[question][family](shelf))
        budget = 15 if wrong else QUESTIONS
        return [sit(shelf.db, trial, wrong=wrong, seed=number, budget=budget) for number, trial in trials]

    return cached(f"review/{question} {family} {wrong}", review)


def helps_row(sittings: Sequence[Sitting]) -> list[object]:
    """For one question on one family."""
    same_rows, all_rows = (
        np.array(
            [[each.precisions(n, added_too=added) for n in range(1, QUESTIONS + 1)] for each in sittings]
        )
        for added in (False, True)
    )
    sure = [right for each in sittings for right in each.sure()]
    return [
        len(sittings),
        _worst_change(same_rows),
        _worst_change(all_rows),
        "{:.2f} → {:.2f}".format(*all_rows[:, -1].mean(axis=0)),
        f"{sum(sure)} of {len(sure)}",
        f"{np.median([each.time_over_allowance() for each in sittings if each.verdict_seconds]):.1f}",
    ]


def _worst_change(precisions: np.ndarray) -> str:
    """`precisions` is (queries, answers, 2): as the rows first stood, and as they stand."""
    gains = precisions[:, :, 1] - precisions[:, :, 0]
    worst = gains[:, gains.mean(axis=0).argmin()]
    error = f" ± {worst.std(ddof=1) / np.sqrt(len(worst)):.3f}" if len(worst) > 1 and worst.any() else ""
    return f"{worst.mean():+.3f}{error}"


def _right_answers_help(db: Database) -> Iterator[Table]:
    shelf, rows, of_cases = Shelf(db), [], []
    for question, families in review_trials.QUESTIONS.items():
        for family in families:
            sittings = sittings_of(shelf, question, family)
            rows.append([question, family, *helps_row(sittings)])
            if family in review_trials.CASES:
                slips = sittings_of(shelf, question, family, wrong=0.1)
                of_cases.append([family, *cases_row(sittings, slips)])
    yield Table(
        "Right answers, for every question",
        f"A simulated reviewer rightly answers the first {QUESTIONS} questions of each stored query. Average "
        "precision is over the rows not yet judged, and is set against that of the first ranking on the same "
        "rows. The worst change is the lowest mean over the numbers of answers, with its standard error, and "
        "should not be below 0. The next two columns also count the cases that a new search added, which the "
        "first ranking lacks. "
        "Sure rows are those shown at 0.9 or more at the end and not judged; 85% "
        "should be right. Time is that of a verdict with its next question, as a multiple of two bare write "
        "transactions plus a tenth of the query's own time, and should be at most 1. Any new search finishes "
        "before the next answer, and is not counted. A row is a true case from a Jaccard index of 0.5.",
        [
            "Question",
            "Data",
            "Queries",
            "Worst change",
            "With added cases",
            f"After {QUESTIONS}",
            "Sure rows right",
            "Time",
        ],
        rows,
    )
    yield Table(
        "Cases, after 15 answers",
        "The true cases outside the top 30, summed over the queries; the target is at most half as many as "
        "before. Average precision is over all rows, the judged ones included.",
        [
            *("Data", "True cases", "Outside, before", "After right answers", "With one in ten wrong"),
            *("Precision, before", "After right answers", "With one in ten wrong"),
        ],
        of_cases,
    )


def cases_row(right: Sequence[Sitting], slipping: Sequence[Sitting]) -> list[object]:
    moments = (right, 0), (right, 15), (slipping, 15)
    return [
        sum(each.sought for each in right),
        *(sum(each.missed(n, 30) for each in sittings) for sittings, n in moments),
        *(
            f"{np.mean([s.precisions(n, judged_too=True)[1] for s in sittings]):.2f}"
            for sittings, n in moments
        ),
    ]
