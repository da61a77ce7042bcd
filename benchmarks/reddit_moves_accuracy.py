"""Where a subreddit's people went: moves planted among real reply trees and accounts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subnom_db.engine.reddit.presence import SMALLEST_STEADY
from subnom_db.engine.reddit.timeline import Timeline
from subnom_db.engine.reddit.tracking import Tracker

from .harness import Table
from .reddit_cases import periods, profiles, timeline_of
from .reddit_planting import MOVES, NON_MOVES, Case, Scene, plant, plant_new_accounts, plant_no_move, scenes

_SHARES = (0.05, 0.1, 0.2, 0.4)
_WIDE_MONTHS = ("2021-09", "2021-10", "2021-11", "2021-12")
_BASELINE_RISE = 0.1


@dataclass(frozen=True)
class Result:
    right: bool
    """Whether the convincing leads are the true destinations, and no others."""
    false_lead: bool
    baseline_right: bool
    ranges: list[tuple[bool, float]]
    """For each right lead with a range: whether that holds the true share, and its width."""


def judge(case: Case) -> Result:
    timeline = case.timeline()
    tracker = Tracker(timeline)
    ((course, options),) = tracker.options([tracker.course(case.scene.source)])
    # Describing a lead's structure takes most of the time, and changes no probability or share.
    found = Tracker(timeline, delta="members").report(course, options, 1)
    leads = {lead.successor: lead for lead in found.leads if lead.convincing}
    ranges = [
        (lead.share_low <= case.truth[name] <= lead.share_high, lead.share_high - lead.share_low)
        for name, lead in leads.items()
        if name in case.truth and lead.share_low is not None and lead.share_high is not None
    ]
    truth = case.truth.keys()
    return Result(
        leads.keys() == truth, bool(leads.keys() - truth), _baseline(timeline, course.name) == truth, ranges
    )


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


def run() -> Iterator[Table]:
    late = ["2016-05", "2016-06"]
    sets: dict[str, list[Scene]] = {
        "`college`, all 8": list(scenes("college", "month", [f"2021-{month:02}" for month in range(1, 12)])),
        "`year2016`, 8 loaded": list(scenes("year2016", "month", late, 8))[::2],
        "`year2016`, all 49": list(scenes("year2016", "month", late))[1::3],
    }
    rng, moves, ranges, quiet, fresh = np.random.default_rng(1), [], [], [], []
    for label, found in sets.items():
        large: list[Result] = []
        for kind in MOVES:
            results = {
                share: [judge(plant(scene, kind, share, rng)) for scene in found[:: 1 if share >= 0.2 else 3]]
                for share in _SHARES
            }
            large += (most := [*results[0.2], *results[0.4]])
            moves.append([label, kind, len(found), *map(_beside_baseline, [*results.values(), most])])
        holds, widths = zip(*(each for result in large for each in result.ranges), strict=True)
        ranges.append(
            [label, len(holds), float(np.mean(holds)), float(np.median(widths)), _rate(large, "false_lead")]
        )
        still = [[judge(plant_no_move(scene, kind)) for scene in found] for kind in NON_MOVES]
        quiet.append(
            [
                label,
                len(found),
                *(
                    f"{_rate(each, 'false_lead'):.3f} ({1 - _rate(each, 'baseline_right'):.2f})"
                    for each in still
                ),
            ]
        )
        for parts in (1, 2):
            results_of = [judge(plant_new_accounts(scene, parts)) for scene in found[::2]]
            fresh.append([label, parts, len(results_of), _rate(results_of), _rate(results_of, "false_lead")])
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
        ["Data", "Sources", *(kind.capitalize() for kind in NON_MOVES)],
        quiet,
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
