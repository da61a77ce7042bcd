"""Cleaning: accuracy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from subnom_db.engine.subsearch.clean import clean_adjacency
from subnom_db.model.cleaning import CleanSettings

from .harness import DATA, Table
from .subsearch_cases import jazz, make_case, polblogs, share_right, with_spam

# The search was developed on seeds below 6,000.
_SEEDS = range(6_000, 6_010)
_FOUR = {"sizes": (100,) * 4, "within": 0.5, "between": 0.15}
_SPARSE = {"sizes": (500, 500), "within": 0.04, "between": 0.008}
_MODELS: dict[str, dict[str, Any]] = {
    "K = 2, n = 200": {},
    "K = 4, n = 400": _FOUR,
    "K = 8, n = 800": {"sizes": (100,) * 8, "within": 0.5, "between": 0.1},
    "sizes 240, 110, 50": {"sizes": (240, 110, 50), "within": 0.5, "between": 0.2},
    "disassortative, n = 200": {"within": 0.3, "between": 0.65},
    "mean degree 24, n = 1,000": _SPARSE,
    "mean degree 8, n = 1,000": _SPARSE | {"within": 0.014, "between": 0.002},
}
_CORRUPTIONS = {
    "none": (0, "beta", 1),
    "beta": (0.2, "beta", 1),
    "milder beta": (0.2, "beta", 0.4),
    "clique": (0.2, "clique", 1),
    "hubs": (0.2, "hubs", 0.5),
    "imitators": (0.2, "imitators", 1),
    "straddlers": (0.2, "straddlers", 1),
    "rewired": (0.2, "rewired", 1),
}


def run() -> Iterator[Table]:
    yield _authors_setting()
    yield _other_settings()
    if DATA.is_dir():
        yield _jazz()
        yield _polblogs()


def _authors_setting() -> Table:
    rows = []
    for fraction in (0.1, 0.2, 0.3, 0.4):
        errors = []
        for seed in _SEEDS:
            case = make_case(seed, fraction)
            settings = [
                case.given(),
                None,
                case.given("filtering"),
                case.given("pruning"),
                CleanSettings(2, 0),
            ]
            found = [clean_adjacency(case.adjacency, each) for each in settings]
            errors.append([case.oracle_error(), *map(case.error_of, found)])
        oracle, *others = np.mean(errors, axis=0).tolist()
        rows.append([fraction, oracle, *(error / oracle for error in others)])
    return Table(
        "The author's setting",
        "n = 200, K = 2, edge chances 0.65 within and 0.35 between, beta corruption of the largest variance, "
        "10 draws on seeds not used in development. Error sums |Γ − Γ̂|. The oracle knows the inliers "
        "and their communities; the other columns are mean errors over the oracle's. "
        "The target is 1.25.",
        [
            "γ",
            "Oracle's error",
            "Default",
            "Default, K and γ left out",
            "Filtering",
            "Pruning",
            "No cleaning",
        ],
        rows,
    )


def _other_settings() -> Table:
    return Table(
        "Other graphs and corruptions",
        "γ = 0.2, 5 draws a row, on seeds not used in development, though these models were. "
        "Errors are over the oracle's. Where labels cannot be known, the third column is the error of belief "
        "propagation with EM started from the truth (this package's own, with outliers as one more block or, "
        "if they are not alike, left out), and the target is 1.25 times the larger. Bold misses it. "
        "The last three columns are with K and γ left out; imitators are then a valid community. "
        "An outlier with no links at all is unplaced, and not counted as found.",
        [
            *("Graph", "Corruption", "Belief propagation", "K, γ given", "Left out", "Pruning"),
            *("K right", "Outliers found", "Inliers lost"),
        ],
        [measure_row(model, corruption, _SEEDS[:5]) for model in _MODELS for corruption in _CORRUPTIONS],
    )


def measure_row(model: str, corruption: str, seeds: range) -> list[object]:
    (fraction, kind, strength), measures = _CORRUPTIONS[corruption], []
    for seed in seeds:
        case = make_case(seed, fraction, kind, strength, **_MODELS[model])
        settings = [case.given(), None, case.given("pruning")]
        given, chosen, pruned = (clean_adjacency(case.adjacency, each) for each in settings)
        oracle = case.oracle_error()
        alike = kind not in ("beta", "clique") and (kind != "straddlers" or len(case.connectivity) == 2)
        errors = [
            oracle,
            case.propagation_error(alike) or oracle,
            *map(case.error_of, (given, chosen, pruned)),
        ]
        found = chosen.is_outlier[case.labels < 0].mean() if fraction else 0
        lost = chosen.is_outlier[case.labels >= 0].mean()
        measures.append([*errors, len(chosen.sizes) == len(case.connectivity), found, lost])
    means = np.mean(measures, axis=0)
    propagation, *own, pruning = (means[1:5] / means[0]).tolist()
    marked = [f"**{each:.2f}**" if each > 1.25 * max(propagation, 1) else f"{each:.2f}" for each in own]
    reference = "" if propagation == 1 else f"{propagation:.2f}"
    return [model, corruption, reference, *marked, pruning, *(f"{share:.0%}" for share in means[5:])]


def _jazz() -> Table:
    adjacency, rows = jazz(), []
    for method, fraction in (("default", 20), ("filtering", 20), ("pruning", 20), ("pruning", 0)):
        found = [
            clean_adjacency(adjacency, CleanSettings(3, fraction / 198, method=method, seed=seed))
            for seed in range(3)
        ]
        costs = [each.cost for each in found]
        corrected = sum(each.degree_corrected for each in found)
        rows.append([method if fraction else "no cleaning", costs[0], max(costs), corrected])
    return Table(
        "Jazz musicians",
        "Gleiser and Danon (2003), K = 3, 20 outliers. The target is 15.2, the cost that annealing reaches. "
        "The swaps and the rules for rings and degree correction were developed with this graph in view.",
        ["Method", "Cost", "Worst of 3 seeds", "Seeds with degree correction"],
        rows,
    )


def _polblogs() -> Table:
    (adjacency, parties), rows = polblogs(), []
    size = len(parties)
    for name, graph, settings in [
        ("no options", adjacency, None),
        ("K = 2", adjacency, CleanSettings(2)),
        ("K = 2, γ = 0.05", adjacency, CleanSettings(2, 0.05)),
        ("K = 2, γ = 0.05, pruning", adjacency, CleanSettings(2, 0.05, method="pruning")),
        ("no options; 60 spammers of 40 links", with_spam(adjacency, 60, 40, seed=1_000), None),
        ("no options; a ring of 30, all linked", with_spam(adjacency, 30, 5, True, seed=1_000), None),
    ]:
        found = clean_adjacency(graph, settings)
        right, lost = share_right(found.labels[:size], parties), int(found.is_outlier[:size].sum())
        rows.append([name, len(found.sizes), f"{right:.1%}", lost, int(found.is_outlier[size:].sum())])
    return Table(
        "Political blogs",
        "The largest component of Adamic and Glance (2005), 1,222 blogs. The target is 94%. "
        "Degree correction was developed on this graph, with other planted spam.",
        ["Settings", "K", "Kept blogs in the right party", "Blogs left out", "Planted vertices left out"],
        rows,
    )
