"""The scoreboard: the default Δ beside the best simple method, and whether its probabilities hold."""

from collections.abc import Iterator

import numpy as np

from subnom_db.engine.fitted import NUMBERS

from .harness import Table
from .reddit_cases import scoreboard_rows
from .scoreboard.fit import fit, outcomes
from .scoreboard.records import FAMILIES, Outcome, all_records, best_baseline, cached

MEASURES = {"first": "A match first", "precision": "Average precision"}


def run() -> Iterator[Table]:
    records = all_records()
    left_out, shipped = {}, {}
    for family in FAMILIES:
        numbers = fit([record for record in records if record.family != family])
        for found, model in (left_out, numbers), (shipped, NUMBERS):
            found[family] = [
                o for record in records if record.family == family for o in outcomes(record, model)
            ]
    reddit = cached("reddit", scoreboard_rows)
    yield ranking_table(left_out, shipped, reddit)
    yield absent_table(left_out, shipped, reddit)
    yield calibration_table(left_out, shipped, reddit)


def _of(found: list[Outcome], task: str, has_match: bool) -> list[Outcome]:
    return [each for each in found if each.task == task and each.has_match == has_match]


def _sure(found: list[Outcome]) -> float | str:
    chances = [each.probability[0] for each in found if each.right[0]]
    return round(float(np.median(chances)), 2) if chances else ""


def ranking_table(left_out, shipped, reddit) -> Table:
    rows, errors = [], []

    def add(family, task, measure, ours, fitted, name, theirs):
        scores = np.array([each.score for each in ours])
        margin = 2 * np.std(scores - theirs) / np.sqrt(len(scores))
        errors.append([1 - theirs.mean(), 1 - scores.mean()])
        figures = np.round([theirs.mean(), scores.mean(), margin, np.mean([o.score for o in fitted])], 2)
        rows.append([family, task, measure, len(scores), name, *figures.tolist(), _sure(ours)])

    for family, tasks in FAMILIES.items():
        for task in tasks:
            if task.measure != "no match":
                ours, fitted = (_of(found[family], task.name, True) for found in (left_out, shipped))
                add(
                    family,
                    task.name,
                    MEASURES.get(task.measure, task.measure),
                    ours,
                    fitted,
                    *best_baseline(task),
                )
    for name, queries in reddit.items():
        ours = _of(_reddit_outcomes(reddit), name, True)
        add("Reddit", name, MEASURES["first"], ours, ours, "nearest statistics", np.array(queries)[:, 3])
    theirs, ours = np.mean(errors, axis=0)
    return Table(
        "Ranking",
        "*Left out* is the default with its model fitted on the other families, and *as shipped* with all "
        "of them. Reddit has a Δ of its own. The baseline is whichever of ten simple methods does best on "
        "the task. *Margin* is twice the standard error of the difference between the two. *Sure* is the "
        "median probability of a right first nomination, left out. In a *found* task there are no blocks, "
        "candidates come in the order that `nominate` gives, and one is right from a Jaccard index of 0.5. "
        "Only coefficients are left out: the evidence, the model's terms, its priors and the weight of "
        "queries with no match were chosen with every task but those on pole in view."
        f"\n\nOver the {len(rows)} tasks, the mean shortfall from a perfect score is "
        f"{ours:.3f} left out, against {theirs:.3f} for the best baselines.",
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
            "Sure",
        ],
        rows,
    )


def _reddit_outcomes(reddit) -> list[Outcome]:
    return [
        Outcome(name, has_match, float(right), np.array([right and has_match]), np.array([chance]), False)
        for name, queries in reddit.items()
        for right, present, absent, _ in queries
        for has_match, chance in ((True, present), (False, absent))
    ]


def absent_table(left_out, shipped, reddit) -> Table:
    def row(label, *both):
        firsts = [
            np.array([o.probability[0] for o in each if not (o.has_match or o.first_is_exact)])
            for each in both
        ]
        return [
            label,
            len(firsts[0]),
            *(round(float(np.mean(p > cut)), 3) for p in firsts for cut in (0.5, 0.9)),
        ]

    rows = []
    for family, tasks in FAMILIES.items():
        both = left_out[family], shipped[family]
        rows += [
            row(t.name, *(_of(f, t.name, False) for f in both)) for t in tasks if t.measure == "no match"
        ]
        if unlisted := [task.name for task in tasks if task.also_without]:
            label = f"{family.capitalize()}, the matches taken off the list"
            rows.append(row(label, *([o for o in found if o.task in unlisted] for found in both)))
    rows.append(
        row(
            "**All of the above**", *([o for f in found.values() for o in f] for found in (left_out, shipped))
        )
    )
    rows.append(row("Reddit, the successor taken off the list", *[_reddit_outcomes(reddit)] * 2))
    return Table(
        "When nothing matches",
        "The share of queries whose first nomination is inexact and has a probability above 0.5, and above "
        "0.9.",
        ["Case", "Queries", "Left out: 0.5", "0.9", "As shipped: 0.5", "0.9"],
        rows,
    )


def calibration_error(found: list[Outcome]) -> float:
    chance, right = np.array([[each.probability[0], each.right[0]] for each in found]).T
    return float(
        np.abs(np.bincount(np.minimum(10 * chance, 9).astype(int), chance - right)).sum() / len(found)
    )


def calibration_table(left_out, shipped, reddit) -> Table:
    def figures(found):
        sure = np.concatenate([each.right[each.probability >= 0.9] for each in found])
        return [
            f"{sure.mean():.2f} of {len(sure):,}" if len(sure) else "none",
            round(calibration_error(found), 2),
        ]

    rows = [
        [name, len(left_out[name]), *figures(left_out[name]), *figures(shipped[name])] for name in FAMILIES
    ]
    rows.append(["Reddit", len(found := _reddit_outcomes(reddit)), *figures(found) * 2])
    return Table(
        "Calibration",
        "Over all of a family's queries, with a match and without: the share of nominations of 0.9 or more "
        "that are right, and the expected calibration error of first nominations, in ten bins.",
        ["Family", "Queries", "Left out: right at 0.9", "Error", "As shipped: right at 0.9", "Error"],
        rows,
    )
