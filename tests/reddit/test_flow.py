from dataclasses import replace

import numpy as np
import pytest

from benchmarks.reddit_cases import profiles, timeline_of
from subnom_db.engine.reddit.invent import DISBANDED, MONTHS, RENAMED, SUCCESSOR
from subnom_db.engine.reddit.timeline import Timeline
from subnom_db.engine.reddit.tracking import Tracker
from subnom_db.model.lineage import Rename
from subnom_db.model.reddit import join_records

MARCH, APRIL = MONTHS[-2:]
SOURCE, HOST = "teatalk", "nightsky"


@pytest.fixture(scope="module")
def described(invented):
    return {period: profiles(period, found) for period, found in invented.items()}


@pytest.fixture(scope="module")
def april(invented, described):
    """A timeline with other blocks in April. None takes one away."""

    def change(**blocks):
        kept = {name: rows for name, rows in (invented[APRIL] | blocks).items() if rows is not None}
        return timeline_of(described | {APRIL: profiles(APRIL, kept)})

    return change


@pytest.fixture(scope="module")
def written_by(invented):
    """What the members between two points of a random order wrote in April."""
    records = invented[APRIL][SOURCE]
    accounts, account_of = np.unique(records["account"], return_inverse=True)
    lot = (np.random.default_rng(0).permutation(len(accounts)) / len(accounts))[account_of]
    return lambda start, stop: records[(lot >= start) & (lot < stop)]


@pytest.mark.parametrize("move", ["renamed", "stragglers", "split", "absorbed", "offshoot"])
def test_each_kind_of_move_gives_its_leads_and_their_shares(invented, april, written_by, move):
    blocks, truth, stayed = {
        "renamed": ({"a": written_by(0, 0.3)}, {"a": 0.3}, 0),
        "stragglers": ({SOURCE: written_by(0.88, 1), "a": written_by(0, 0.88)}, {"a": 0.88}, 0.12),
        "split": ({"a": written_by(0, 0.6), "b": written_by(0.6, 1)}, {"a": 0.6, "b": 0.4}, 0),
        "absorbed": ({HOST: join_records([invented[APRIL][HOST], written_by(0, 0.3)])}, {HOST: 0.3}, 0),
        "offshoot": ({SOURCE: written_by(0.3, 1), "a": written_by(0, 0.3)}, {"a": 0.3}, 0.7),
    }[move]
    tracker = Tracker(april(**{SOURCE: None} | blocks))
    found = tracker.track(SOURCE, top=1)
    assert found.status == "lead" and {lead.successor for lead in found.leads} == truth.keys()
    for lead in found.leads:
        assert lead.kind == move.replace("stragglers", "renamed") and lead.probability > 0.9
        assert lead.share_low <= truth[lead.successor] <= lead.share_high < lead.share_low + 0.5
        assert lead.observed > 5 * lead.expected and f"{lead.observed} of the people" in lead.evidence[1]
    assert (found.stayed, found.stopped) == pytest.approx(
        (stayed, 1 - stayed - sum(truth.values())), abs=0.12
    )
    assert {lead for lead in tracker.sweep(MARCH, APRIL) if lead.subreddit == SOURCE} == set(found.leads)


def test_members_who_also_write_in_a_new_subreddit_have_not_moved(invented, april, written_by):
    both = join_records([invented[APRIL]["sundials"], written_by(0, 0.3)])
    found = Tracker(april(sundials=both)).track(SOURCE)
    assert (found.status, found.leads) == ("active", ())


def test_a_subreddit_that_loses_its_people_is_draining(april, written_by):
    found = Tracker(april(**{SOURCE: written_by(0, 0.3)})).track(SOURCE)
    assert found.status == "draining" and found.stopped == pytest.approx(0.7, abs=0.12)


def test_rejecting_a_lead_changes_no_other(described, monkeypatch):
    monkeypatch.setattr("subnom_db.engine.reddit.tracking.LEAST_PROBABILITY", 0)
    timeline = timeline_of(described)
    first, *others = Tracker(timeline).track(DISBANDED).leads
    rejection = Rename(DISBANDED, first.successor, MARCH, APRIL, False, "ann")
    assert others and list(Tracker(timeline, [rejection]).track(DISBANDED).leads) == others


@pytest.mark.parametrize("cause", ["its size", "not asked for", "one day loaded", "one file loaded"])
def test_what_was_not_loaded_is_not_absent(invented, april, cause):
    gone = dict.fromkeys(invented[APRIL].keys() - {HOST} if cause == "one file loaded" else [SOURCE])
    loaded = april(**gone)
    unloaded = {
        "its size": {"left_out": {SOURCE: 500}},
        "not asked for": {"only": loaded.listing(APRIL).sizes.keys()},
        "one day loaded": {"days": 1},
    }.get(cause, {})

    def listing(period):
        return replace(loaded.listing(period), **{"days": 30} | (unloaded if period == APRIL else {}))

    tracker = Tracker(Timeline(MONTHS, listing, loaded.profiles))
    found = tracker.track(SOURCE)
    assert (found.status, found.leads) == ("active", ()) and not found.stopped
    assert not found.course[-1].complete and SOURCE not in [
        lead.subreddit for lead in tracker.sweep(MARCH, APRIL, 0)
    ]


def test_a_subreddit_that_was_left_out_is_no_newcomer(described):
    loaded = timeline_of(described)

    def listing(period):
        return replace(loaded.listing(period), left_out={} if period == APRIL else {SUCCESSOR: 600})

    assert (
        Tracker(Timeline(MONTHS, listing, loaded.profiles)).track(RENAMED).status == "no convincing successor"
    )


def test_moves_and_siblings_among_real_subreddits(data):
    from benchmarks.reddit_planting import plant, plant_no_move, scenes

    def leads(case):
        found = Tracker(case.timeline(), delta="members").track(case.scene.source)
        return {lead.successor for lead in found.leads if lead.convincing}

    for scene in scenes("college", "month", ["2020-11"]):
        split = plant(scene, "split", 0.4, np.random.default_rng(0))
        assert leads(split) == split.truth.keys()
        assert not leads(plant_no_move(scene, "vanishes, sibling appears"))


@pytest.mark.parametrize(
    ("move", "share", "log_odds"),
    [("absorbed", 0.05, -1.69), ("absorbed", 0.1, 1.68), ("renamed", 0.05, 4.02), ("offshoot", 0.05, 8.48)],
)
def test_the_odds_of_small_moves_are_pinned(invented, april, written_by, move, share, log_odds):
    """Large moves are found under any prior. A change to these values needs reddit_moves_accuracy."""
    movers = written_by(0, share)
    rest = {"absorbed": None, "renamed": None, "offshoot": written_by(share, 1)}[move]
    block = join_records([invented[APRIL][HOST], movers]) if move == "absorbed" else movers
    tracker = Tracker(april(**{SOURCE: rest, HOST if move == "absorbed" else "a": block}), delta="members")
    ((_, (first, *_)),) = tracker.options([tracker.course(SOURCE)])
    assert first.flow.log_odds == pytest.approx(log_odds, abs=0.2)
