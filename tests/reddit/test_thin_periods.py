"""Real dumps begin and end with periods that hold next to nothing."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.reddit_cases import profiles, timeline_of
from subnom_db.engine.reddit.invent import DISBANDED, MONTHS, RENAMED, SUCCESSOR
from subnom_db.engine.reddit.tracking import Tracker
from subnom_db.model.lineage import Rename
from subnom_db.model.reddit import join_records

MARCH, APRIL = MONTHS[-2:]


def tracker_of(periods, *decisions):
    return Tracker(timeline_of({name: profiles(name, found) for name, found in periods.items()}), decisions)


def some_members(records, start, stop):
    lot = records["account"] % 100 / 100
    return records[(lot >= start) & (lot < stop)]


@pytest.fixture(scope="module")
def moved(invented):
    """In April, teatalk splits, fernfans joins nightsky, pondlife falls, and two others vanish."""
    april = dict(invented[APRIL])
    tea = april.pop("teatalk")
    april |= {"green": some_members(tea, 0, 0.5), "black": some_members(tea, 0.5, 1)}
    april["nightsky"] = join_records([april["nightsky"], april.pop("fernfans")])
    april["pondlife"] = april["pondlife"][::8].copy()
    return invented | {APRIL: april}


def results(tracker):
    tracks = map(tracker.track, ("teatalk", "fernfans", "pondlife", "breadlab", RENAMED, DISBANDED))
    return [
        (each.status, {(lead.successor, lead.kind) for lead in each.leads if lead.convincing})
        for each in tracks
    ]


RIGHT = [
    ("lead", {("green", "split"), ("black", "split")}),
    ("lead", {("nightsky", "absorbed")}),
    ("draining", set()),
    ("active", set()),
    ("lead", {(SUCCESSOR, "renamed")}),
    ("no convincing successor", set()),
]


@pytest.mark.parametrize("later", ["nothing", "one line", "one subreddit", "a little of each", "a straggler"])
def test_a_few_later_lines_change_no_result(moved, later):
    april = moved[APRIL]
    may = {
        "nothing": {},
        "one line": {"breadlab": april["breadlab"][:1]},
        "one subreddit": {"breadlab": april["breadlab"][:150]},
        "a little of each": {name: rows[:10] for name, rows in april.items()},
        "a straggler": {"breadlab": april["breadlab"][:5], DISBANDED: moved[MARCH][DISBANDED][:2]},
    }[later]
    tracker = tracker_of(moved | ({"2024-05": may} if may else {}))
    assert results(tracker) == RIGHT and tracker.timeline.full_periods == list(MONTHS)
    changes = tracker.changes(tracker.timeline.periods[-1])
    assert {(each.period, each.subreddit, each.change) for each in changes} == {
        *((APRIL, name, "moved") for name in ("teatalk", "fernfans", RENAMED)),
        (APRIL, DISBANDED, "vanished"),
        (APRIL, "pondlife", "fell"),
    }


def test_a_thin_first_period_makes_nothing_new(moved):
    first = {name: rows[:8] for name, rows in moved[MONTHS[1]].items() if name != "nightsky"}
    two = {MARCH: moved[MARCH], APRIL: moved[APRIL]}
    found = results(tracker_of({MONTHS[1]: first} | two))
    assert found == results(tracker_of(two)) and found[:4] == RIGHT[:4]


def test_a_confirmed_split_is_settled_and_its_parts_are_followed(moved):
    green = Rename("teatalk", "green", MARCH, APRIL, True, "ann", kind="split", whole=False)
    assert tracker_of(moved, green).track("teatalk").status == "lead"
    may = {name: rows for name, rows in moved[APRIL].items() if name != "black"}
    found = tracker_of(moved | {"2024-05": may}, green, replace(green, successor="black")).track("teatalk")
    assert (found.status, found.alerts) == ("moved", ()) and "to check" not in found.summary
    assert [(each.subreddit, each.came_from, each.status) for each in found.followed] == [
        ("green", "teatalk", "active"),
        ("black", "teatalk", "no convincing successor"),
    ]


def test_moves_that_lead_back_are_followed_once(moved):
    there = Rename("breadlab", "nightsky", MARCH, APRIL, True, "ann", kind="absorbed", whole=False)
    found = tracker_of(moved, there, replace(there, subreddit="nightsky", successor="breadlab")).track(
        "breadlab"
    )
    assert [each.subreddit for each in found.with_followed()] == ["breadlab", "nightsky"]


def test_a_removal_a_rename_and_a_split_among_real_subreddits(data):
    from benchmarks.reddit_cases import periods

    months = {name: dict(found) for name, found in periods("college", "month").items() if name >= "2021"}
    for found in (months[name] for name in ("2021-11", "2021-12")):
        del found["CollegeRant"]
        found["gradlife"], whole = found.pop("GradSchool"), found.pop("AskAcademia")
        found |= {"a": some_members(whole, 0, 0.5), "b": some_members(whole, 0.5, 1)}
    tracker = tracker_of(months)
    assert tracker.timeline.periods[-1] == "2022-02" and tracker.timeline.full_periods[-1] == "2021-12"
    removed, renamed, split = map(tracker.track, ("CollegeRant", "GradSchool", "AskAcademia"))
    assert removed.status == "no convincing successor" and "absent after 2021-10" in removed.summary
    assert [(lead.successor, lead.kind, lead.period) for lead in renamed.leads if lead.convincing] == [
        ("gradlife", "renamed", "2021-11")
    ]
    assert {(lead.successor, lead.kind) for lead in split.leads if lead.convincing} == {
        ("a", "split"),
        ("b", "split"),
    }
    leads = [*removed.leads, *renamed.leads, *split.leads]
    assert np.all([lead.probability >= 0.01 and lead.period >= "2021-11" for lead in leads])
    assert not any("unlike" in sentence for lead in leads for sentence in lead.evidence)
    assert {each.subreddit: each.change for each in tracker.changes("2022-02")} == {
        "CollegeRant": "vanished",
        "GradSchool": "moved",
        "AskAcademia": "moved",
    }
