"""Where a subreddit's people went: moves planted among real reply trees and accounts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from subnom_db.engine.reddit.presence import SMALLEST_STEADY
from subnom_db.engine.reddit.timeline import Timeline
from subnom_db.engine.reddit.tracking import Tracker

from .harness import Table
from .reddit_cases import periods, profiles, timeline_of
from .reddit_planting import (
    MOVES,
    NON_MOVES,
    THIN_PERIODS,
    Case,
    Scene,
    plant,
    plant_new_accounts,
    plant_no_move,
    scenes,
)

_SHARES = (0.05, 0.1, 0.2, 0.4)
_WIDE_MONTHS = ("2021-09", "2021-10", "2021-11", "2021-12")
_THIN_CASES = ("renamed", "split", "absorbed", "vanishes")
_BASELINE_RISE = 0.1


@dataclass(frozen=True)
class Result:
    right: bool
    """Whether the convincing leads are the true destinations, and no others."""
    false_lead: bool
    baseline_right: bool
    told_right: bool
    """Whether the kind of each move, or the status of a subreddit that vanishes, is right too."""
    ranges: list[tuple[bool, float]]
    """For each right lead with a range: whether that holds the true share, and its width."""


def judge(case: Case, kind: str) -> Result:
    timeline = case.timeline()
    if not timeline.knows(case.scene.source):
        # A thin period can lack a small subreddit altogether.
        return Result(right=False, false_lead=False, baseline_right=False, told_right=False, ranges=[])
    tracker = Tracker(timeline)
    ((course, options),) = tracker.options([tracker.course(case.scene.source)])
    # Describing a lead's structure takes most of the time, and changes no probability or share.
    found = Tracker(timeline, delta="members").report(
        course, [each for each in options if each.convincing], 1
    )
    leads = {lead.successor: lead for lead in found.leads if lead.convincing}
    ranges = [
        (lead.share_low <= case.truth[name] <= lead.share_high, lead.share_high - lead.share_low)
        for name, lead in leads.items()
        if name in case.truth and lead.share_low is not None and lead.share_high is not None
    ]
    truth = case.truth.keys()
    right = leads.keys() == truth
    told = (
        all(lead.kind == kind for lead in leads.values())
        if truth
        else found.status == "no convincing successor"
    )
    baseline = not case.thin and _baseline(timeline, course.name) == truth
    return Result(right, bool(leads.keys() - truth), baseline, right and told, ranges)


def _baseline(timeline: Timeline, source: str) -> set[str]:
    """The subreddits in which the count of the source's members rose by a tenth of those who return."""

    def counts(earlier: str, later: str) -> dict[str, float]:
        before, after = timeline.profiles(earlier), timeline.profiles(later)
        members = before.profiles[before.position[source]].members if source in before.position else []
        shared = np.bincount(after.block_of_account, np.isin(after.accounts, members), len(after))
        return dict(zip(after.names, shared, strict=True))

    usual, now = counts(*timeline.periods[-3:-1]), counts(*timeline.periods[-2:])
    least = max(_BASELINE_RISE * usual.get(source, 0), 2)
    return {name for name, count in now.items() if name != source and count - usual.get(name, 0) >= least}


def _rate(results: Sequence[Result], field: str = "right") -> float:
    return float(np.mean([getattr(each, field) for each in results]))


def _beside_baseline(results: Sequence[Result]) -> str:
    return f"{_rate(results):.2f} ({_rate(results, 'baseline_right'):.2f})"


def _results(found: Sequence[Scene]) -> dict[tuple[object, ...], list[Result]]:
    rng, results = np.random.default_rng(1), defaultdict(list)
    for number, scene in enumerate(found):
        for kind, share in product(MOVES, _SHARES if number % 3 == 0 else _SHARES[2:]):
            case = plant(scene, kind, share, rng)
            results[kind, share].append(result := judge(case, kind))
            if share == 0.4 and kind in _THIN_CASES and number % 2 == 0:
                _add_thin(results, kind, case, result)
        for kind in NON_MOVES:
            results[kind, None].append(result := judge(case := plant_no_move(scene, kind), kind))
            if kind in _THIN_CASES and number % 2 == 0:
                _add_thin(results, kind, case, result)
        for parts in (1, 2) if number % 2 == 0 else ():
            results["new accounts", parts].append(judge(plant_new_accounts(scene, parts), ""))
    return results


def _add_thin(results: dict[tuple[object, ...], list[Result]], kind: str, case: Case, full: Result) -> None:
    results["thin", None, kind].append(full)
    for thin in THIN_PERIODS:
        results["thin", thin, kind].append(judge(replace(case, thin=thin), kind))


def run() -> Iterator[Table]:
    late = ["2016-05", "2016-06"]
    sets: dict[str, list[Scene]] = {
        "`college`, all 8": list(scenes("college", "month", [f"2021-{month:02}" for month in range(1, 12)])),
        "`year2016`, 8 loaded": list(scenes("year2016", "month", late, 8))[::2],
        "`year2016`, all 49": list(scenes("year2016", "month", late))[1::3],
    }
    moves, ranges, quiet, fresh, thin = [], [], [], [], []
    for label, found in sets.items():
        results = _results(found)
        large = [each for kind in MOVES for share in (0.2, 0.4) for each in results[kind, share]]
        for kind in MOVES:
            columns = [*(results[kind, share] for share in _SHARES), results[kind, 0.2] + results[kind, 0.4]]
            moves.append([label, kind, len(found), *map(_beside_baseline, columns)])
        holds, widths = zip(*(each for result in large for each in result.ranges), strict=True)
        ranges.append(
            [label, len(holds), float(np.mean(holds)), float(np.median(widths)), _rate(large, "false_lead")]
        )
        still = [results[kind, None] for kind in NON_MOVES]
        rates = [
            f"{_rate(each, 'false_lead'):.3f} ({1 - _rate(each, 'baseline_right'):.2f})" for each in still
        ]
        everything = [result for each in still for result in each]
        quiet.append([label, len(found), *rates, f"{_rate(everything, 'false_lead'):.3f}"])
        for parts in (1, 2):
            cases = results["new accounts", parts]
            fresh.append([label, parts, len(cases), _rate(cases), _rate(cases, "false_lead")])
        for name, words in {None: "None", **THIN_PERIODS}.items():
            by_kind = [results["thin", name, kind] for kind in _THIN_CASES]
            every = [result for each in by_kind for result in each]
            rates = [_rate(each, "told_right") for each in by_kind]
            thin.append([label, words, len(by_kind[0]), *rates, _rate(every, "false_lead")])
    yield Table(
        "The right leads, and no others",
        "Each subreddit with 300 comments a month and 50 members is the source in turn. Members chosen at "
        "random take what they really wrote in the last month elsewhere, and the rest are removed, except "
        "for the 12% that are stragglers and all that an offshoot leaves. Half of the absorptions are by "
        "the subreddit that shares most members with the source. A split sends the share to each of two. "
        "Constants were chosen on `college` in 2020 and `year2016` up to April; these are 2021, and May and "
        "June. In brackets, a baseline: every subreddit where the count of the source's members rose by a "
        "tenth of those who usually return. 5% and 10% use a third of the sources.",
        ["Data", "Move", "Sources", *(f"{share:.0%} move" for share in _SHARES), "20% and 40%"],
        moves,
    )
    yield Table(
        "The range of the share",
        "Over the moves of 20% and 40% above.",
        ["Data", "Right leads", "True share in the range", "Median width", "Cases with a false lead too"],
        ranges,
    )
    yield Table(
        "False leads when nobody moves",
        "The share of cases with a convincing lead, and the baseline's in brackets. The sibling is the real "
        "subreddit that shares most members with the source. Until the last month it is hidden, or cut to "
        "a fifth of its threads.",
        ["Data", "Sources", *(kind.capitalize() for kind in NON_MOVES), "All"],
        quiet,
    )
    yield Table(
        "Thin first and last periods",
        "The moves of 40% and the vanishings above, for half of the sources. A result is right if its leads "
        "and their kind are, and a vanishing if it is also reported as one. A thin month has one thread "
        "in 15, and the months before it are not loaded.",
        ["Data", "Thin period", "Sources", *map(str.capitalize, _THIN_CASES), "A false lead"],
        thin,
    )
    wide = periods("wide", "month")
    tracker = Tracker(timeline_of({name: profiles(name, wide[name]) for name in _WIDE_MONTHS}))
    swept = sum(size >= SMALLEST_STEADY for size in tracker.timeline.listing(_WIDE_MONTHS[-2]).sizes.values())
    yield Table(
        "False leads among many small subreddits",
        "A sweep of `wide` from November to December 2021, with nothing planted. Its crawl drops and picks "
        "up hundreds of subreddits a month, so every lead is taken to be false. Its false leads set the "
        "discount for a handful of shared accounts, so this is not a clean test.",
        ["Subreddits swept", "Leads"],
        [[swept, len(tracker.sweep(*_WIDE_MONTHS[-2:]))]],
    )
    yield Table(
        "Moves under new accounts",
        "The source's threads go on in one or two new subreddits, under accounts that write nowhere else. "
        "Counting members finds none of these.",
        ["Data", "Successors", "Sources", "Right leads and no others", "A false lead"],
        fresh,
    )
