"""The scoreboard: `nominate` beside the best simple method, and whether its probabilities hold."""

from collections.abc import Iterator

import numpy as np

from subnom_db.engine.fitted import NUMBERS

from .harness import Table
from .scoreboard.fit import fit_without
from .scoreboard.records import FAMILIES, all_records
from .scoreboard.scoring import Outcome, best_baseline, outcomes, search_outcomes
from .scoreboard.tasks import cached

MEASURES = {"first": "A match first", "precision": "Average precision"}


def run() -> Iterator[Table]:
    records = all_records()
    left_out, shipped = {}, {}
    for family, tasks in FAMILIES.items():
        numbers = fit_without(family)
        own = [record for record in records if record.family == family and not record.task.is_search]
        left_out[family], shipped[family] = (
            [outcome for record in own for outcome in outcomes(record, model)] for model in (numbers, NUMBERS)
        )
        for task in filter(lambda task: task.is_search, tasks):
            left_out[family] += cached(f"searches/{task.name}", lambda: list(search_outcomes(task, numbers)))  # noqa: B023
    yield ranking_table(left_out, shipped)
    yield calibration_table(left_out)
    yield absent_table(left_out, shipped)


def _of(found: list[Outcome], task: str, has_match: bool) -> list[Outcome]:
    return [each for each in found if each.task == task and each.has_match == has_match]


def _mean(values, digits: int = 2) -> float | str:
    return round(float(np.mean(values)), digits) if len(values) else ""


def _brier(found: list[Outcome]) -> float | str:
    errors = np.array([each.probability[0] - each.right[0] for each in found if len(each.right)])
    return _mean(errors[~np.isnan(errors)] ** 2)


def _above(found: list[Outcome], level: float) -> float | str:
    """The share of the queries that have a row above `level`."""
    return _mean([(each.probability > level).any() for each in found], 3)


def ranking_table(left_out, shipped) -> Table:
    rows, shortfalls = [], []

    def add(family, task, measure, ours, fitted, name, theirs):
        scores = np.array([each.score for each in ours])
        margin = round(float(2 * np.std(scores - theirs) / np.sqrt(len(scores))), 2)
        shortfalls.append([1 - theirs.mean(), 1 - scores.mean()])
        figures = _mean(theirs), _mean(scores), margin, _mean([each.score for each in fitted])
        rows.append([family, task, measure, len(scores), name, *figures, _brier(fitted or ours)])

    for family, tasks in FAMILIES.items():
        for task in filter(lambda task: task.measure != "no match", tasks):
            ours, fitted = (_of(found[family], task.name, True) for found in (left_out, shipped))
            add(
                family,
                task.name,
                MEASURES.get(task.measure, task.measure),
                ours,
                fitted,
                *best_baseline(task),
            )
    theirs, ours = np.mean(shortfalls, axis=0)
    summary = (
        f"Over the {len(rows)} tasks, the mean shortfall from a perfect score is {ours:.3f} "
        f"left out, against {theirs:.3f} for the best baselines."
    )
    return Table(
        "Ranking",
        f"{summary}\n\n"
        "- *Left out* is the default Δ with all its numbers fitted on the other families, which share no "
        "graph with this one. *As shipped* is fitted on all of them. The kinds of evidence, the model's "
        "terms and its priors were chosen with every task in view.\n"
        "- The baseline is whichever simple method does best on the task, chosen afterwards. *Margin* is "
        "twice the standard error of its difference from *left out*.\n"
        "- In a *found* task there are no blocks. The whole search is run, with the default Δ left out, and "
        "a result is right from a Jaccard index of 0.5. Its baselines are every simple search with every "
        "simple ranking.\n"
        "- *Brier* is the mean squared error of the first row's probability, as shipped if that is given.\n"
        "- `expand`, `align` and `track` have figures of their own.",
        [
            "Family",
            "Task",
            "Measure",
            "Queries",
            "Best baseline",
            "Its score",
            "Left out",
            "Margin",
            "As shipped",
            "Brier",
        ],
        rows,
    )


def calibration_table(left_out) -> Table:
    unknown = {task.name for tasks in FAMILIES.values() for task in tasks if not task.all_matches_known}

    def row(name, found):
        found = [each for each in found if each.task not in unknown]
        chance, right = (
            np.concatenate([getattr(each, f) for each in found]) for f in ("probability", "right")
        )
        bands = right[chance >= 0.9], right[(chance >= 0.5) & (chance < 0.9)]
        shares = [f"{band.mean():.2f} of {len(band):,}" if len(band) else "none" for band in bands]
        return [name, len(found), *shares, _above([each for each in found if not each.has_match], 0.5)]

    return Table(
        "Probabilities",
        "Left out, over all of a family's queries, with a match and without. The first two figures are the "
        "share of the rows stated at that probability that are right. The last is the share of the queries "
        "with no match that have a row above 0.5. The research groups do not count, since the network's own "
        "groups are not known.",
        ["Family", "Queries", "Right at 0.9 or more", "Right at 0.5 to 0.9", "Above 0.5 with no match"],
        [row(name, found) for name, found in left_out.items()],
    )


def absent_table(left_out, shipped) -> Table:
    def row(label, ours, fitted):
        return [label, len(ours), *(_above(found, level) for found in (ours, fitted) for level in (0.5, 0.9))]

    rows = [
        row(
            task.name + ", the matches taken off the list" * task.also_without,
            *(_of(found[family], task.name, False) for found in (left_out, shipped)),
        )
        for family, tasks in FAMILIES.items()
        for task in tasks
        if task.measure == "no match" or task.also_without
    ]
    every = ([o for own in found.values() for o in own if not o.has_match] for found in (left_out, shipped))
    return Table(
        "When nothing matches",
        "The share of queries that have a row above 0.5, and above 0.9. An exact copy that chance put in the "
        "scope does not count.",
        ["Case", "Queries", "Left out: 0.5", "0.9", "As shipped: 0.5", "0.9"],
        [*rows, row("**All of the above**", *every)],
    )
