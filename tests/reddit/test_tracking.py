import pickle

import numpy as np
import pytest
from scipy.special import logit

from benchmarks.reddit_cases import profiles, timeline_of
from subnom_db.engine.reddit.invent import DISBANDED, MONTHS, RENAMED, SUCCESSOR
from subnom_db.engine.reddit.members import SharedMembers
from subnom_db.engine.reddit.profile import PeriodProfiles, Profile
from subnom_db.engine.reddit.tracking import Tracker
from subnom_db.engine.reddit.transition import REDDIT_DELTAS, Transition
from subnom_db.model.errors import NotFoundError
from subnom_db.model.lineage import Rename

MARCH, APRIL = MONTHS[-2:]


def tracker(periods, *decisions):
    return Tracker(
        timeline_of({period: profiles(period, found) for period, found in periods.items()}), decisions
    )


def some_threads(records, share):
    return records[np.isin(records["thread"], np.unique(records["thread"])[:: round(1 / share)])]


def changed(periods, period, **subreddits):
    merged = periods.get(period, {}) | subreddits
    return periods | {period: {name: rows for name, rows in merged.items() if rows is not None}}


def test_a_rename_is_found_and_a_disbanding_is_not_one(invented):
    periods = tracker(invented)
    found = periods.track(f"https://www.reddit.com/r/{RENAMED.upper()}/new")
    assert (found.status, found.leads[0].successor) == ("lead", SUCCESSOR)
    assert "all new" in found.leads[0].evidence[1] and found.leads[0].share is None and found.stopped is None
    assert not {lead.successor for lead in found.leads} & invented[MARCH].keys()
    assert periods.track(DISBANDED).status == "no convincing successor"
    assert periods.track("teatalk").status == "active"
    assert [(lead.subreddit, lead.successor) for lead in periods.sweep(MARCH, APRIL)] == [
        (RENAMED, SUCCESSOR)
    ]
    with pytest.raises(NotFoundError, match="teatalk"):
        periods.track("teatalks")


@pytest.mark.parametrize(
    "case", ["two periods", "a quarter", "stragglers", "an old name", "a gap", "mid-month"]
)
def test_harder_moves(invented, case):
    old, new = invented[MARCH][RENAMED], invented[APRIL][SUCCESSOR]
    periods = {
        "two periods": {period: invented[period] for period in (MARCH, APRIL)},
        "a quarter": changed(invented, APRIL, **{SUCCESSOR: some_threads(new, 1 / 4)}),
        "stragglers": changed(invented, APRIL, **{RENAMED: old[:3]}),
        "an old name": changed(invented, MARCH, **{SUCCESSOR: new[:20]}),
        "a gap": changed(invented, APRIL, **{SUCCESSOR: None}) | {"2024-05": invented[APRIL]},
        "mid-month": changed(
            invented, MARCH, **{RENAMED: some_threads(old, 1 / 3), SUCCESSOR: some_threads(new, 1 / 2)}
        ),
    }[case]
    (first, *_) = tracker(periods).track(RENAMED).leads
    assert first.successor == SUCCESSOR and (first.convincing or case != "two periods")


def test_a_sweep_in_parts_gives_what_track_gives(invented, monkeypatch):
    def shipped(work, parts, processes):
        assert len(parts) == 3
        return [pickle.loads(pickle.dumps(work))(part) for part in parts]

    periods = tracker(invented)
    changes = periods.changes(APRIL)
    monkeypatch.setenv("SUBNOM_CORES", "3")
    monkeypatch.setattr("subnom_db.engine.reddit.tracking.REDDIT_SUBREDDITS_A_TASK", 1)
    monkeypatch.setattr("subnom_db.engine.reddit.tracking.parallel_map", shipped)
    assert periods.sweep(MARCH, APRIL, 0) == [periods.track(name).leads[0] for name in (RENAMED, DISBANDED)]
    assert periods.changes(APRIL) == changes


def test_a_period_that_has_only_begun_is_no_vanishing(invented):
    periods = invented | {"2024-05": {name: rows[:4] for name, rows in invented[APRIL].items()}}
    assert tracker(periods).track("teatalk").status == "active"


def test_decisions_are_followed_and_rejected_leads_hidden(invented):
    confirm, reject = (Rename(RENAMED, SUCCESSOR, MARCH, APRIL, answer, "ann") for answer in (True, False))
    found = tracker(invented, confirm).track(RENAMED)
    assert found.status == "active" and [each.subreddit for each in found.course] == [RENAMED] * 3 + [
        SUCCESSOR
    ]
    assert SUCCESSOR not in [lead.successor for lead in tracker(invented, reject).track(RENAMED).leads]


@pytest.mark.parametrize("delta", REDDIT_DELTAS)
def test_a_result_depends_on_neither_the_successors_name_nor_other_queries(invented, delta):
    earlier, later = (profiles(period, invented[period]) for period in MONTHS[:2])
    everyone = np.arange(len(later))
    together = Transition(earlier, later, delta=delta).compare(np.arange(len(earlier)), everyone)
    assert (together.delta.argmin(axis=1) == earlier.namesakes_in(later)).all()
    renamed = PeriodProfiles(
        "", ["other" if name == "teatalk" else name for name in later.names], later.profiles
    )
    row = earlier.position["teatalk"]
    alone = Transition(earlier, renamed, delta=delta).compare(np.array([row]), everyone)
    assert alone.delta[0] == pytest.approx(together.delta[row], abs=1e-6)


def test_members_discount_bots_and_giants():
    def period(*memberships):
        profiles = [
            Profile(np.zeros(0), np.array(list(each)), np.ones(len(each)), len(each)) for each in memberships
        ]
        return PeriodProfiles("", [], profiles)

    bots, own = list(range(900, 930)), list(range(100, 120))
    bystanders = [[*bots, 2_000 + number] for number in range(30)]
    earlier = period([*own, *bots], range(3_000, 8_000), *bystanders)
    later = period(own[:10], [*own, *range(3_000, 8_000)], *bystanders)
    successor, giant, by_bots = SharedMembers(earlier, later).overlap(np.array([0]), np.arange(3))[0]
    assert successor > 10 * max(giant, by_bots)


def test_a_single_tiny_block_on_each_side_gives_valid_numbers(invented):
    earlier, later = (profiles(period, {period: invented[period]["teatalk"][-1:]}) for period in MONTHS[:2])
    found = Transition(earlier, later).compare(np.array([0]), np.array([0]))
    assert 0 < found.delta[0, 0] < 1 and found.probability[0, 0] < 0.5


def test_many_candidates_are_shortlisted_without_losing_the_right_one(invented, monkeypatch):
    monkeypatch.setattr("subnom_db.engine.reddit.structure.REDDIT_SHORTLIST", 4)
    earlier, later = (profiles(period, invented[period]) for period in MONTHS[:2])
    found = Transition(earlier, later, delta="structure").compare(
        np.arange(len(earlier)), np.arange(len(later))
    )
    assert (found.delta.argmin(axis=1) == earlier.namesakes_in(later)).all()


def test_real_subreddits_are_found_a_month_later_under_new_accounts(data):
    from benchmarks.reddit_cases import disguised, outcomes, top, with_comments
    from subnom_db.loaders.reddit import read_dumps
    from subnom_db.model.reddit import DumpOptions

    files, months = sorted((data / "reddit/year2016").glob("R?_2016-0[23].zst")), {}
    for blocks in read_dumps(files, DumpOptions("month"), b"key")[1]:
        for (period, name), records in blocks:
            months.setdefault(period, {})[name] = records
    earlier, later = (with_comments(found, 300) for found in months.values())
    assert top(outcomes(profiles("", earlier), profiles("", disguised(later)), []), 1) >= 0.9


@pytest.mark.parametrize(
    ("name", "leads"),
    [
        ("kitefliers", {"windriders": 7.24, "rockpools": -8.83, "sundials": -12.84, "mossgarden": -13.4}),
        ("stampswap", {"sundials": -4.26, "mossgarden": -4.97, "windriders": -5.89, "rockpools": -6.44}),
    ],
)
def test_the_leads_under_new_accounts_are_pinned(invented, monkeypatch, name, leads):
    """A change to these values needs reddit_accuracy."""
    monkeypatch.setattr("subnom_db.engine.reddit.tracking.LEAST_PROBABILITY", 0)
    periods = tracker(invented)
    ((_, found),) = periods.options([periods.course(name)])
    assert [each.successor for each in found] == list(leads)
    assert logit([each.probability for each in found]) == pytest.approx(list(leads.values()), abs=0.2)
