"""Answers and notes under double clicks, lost replies, stale pages and two people at once."""

import re

import pytest

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.reddit import load as reddit_load
from subnom_db.api.reddit import track as reddit_track
from subnom_db.api.reddit.decisions import lineage
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.engine.reddit.invent import write_invented_dumps

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def query(service, brain):
    return service.query(brain)


@pytest.fixture
def page(page_of, name, query):
    page = page_of(name)
    page.goto(f"/queries/{query}/review")
    return page


def said(store, query):
    return [(each.answer, each.note) for each in review.verdicts(store, query)]


def asked(page):
    return page.locator("#question").get_attribute("data-vertex")


def press(page, key, then_says):
    page.keyboard.press(key)
    expect(page.locator("main")).to_contain_text(then_says)
    expect(page.get_by_role("status")).to_have_text(re.compile("^(Saved|Undone)"))


def test_a_review_by_keyboard_moves_the_ranking_and_undo_moves_it_back(store, page, brain, query):
    leader = page.locator("#standing .name").first
    page.keyboard.type("t" + "not <b>yours</b>")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("any\n")
    chance = catalog.show(store, query)[0].probability
    press(page, "n", f"You said No to {asked(page)}.")
    expect(page.locator("#standing li", has_text="region_03")).to_contain_text("Neurons: 1 no")
    assert catalog.show(store, query)[0].probability < chance
    press(page, "Shift+N", "You said No to region_03.")
    assert f"{brain}:right/region_03" != catalog.show(store, query)[0].block
    expect(leader).to_have_text(catalog.show(store, query)[0].block.rpartition("/")[2])
    assert said(store, query) == [("no", "not <b>yours</b>\nany"), ("no", "")]
    press(page, "u", "no longer counts")
    expect(leader).to_have_text("region_03")
    press(page, "Shift+Y", "You said Yes to region_")


def test_what_is_typed_during_a_save_is_kept_whole_and_answers_nothing(store, page, query):
    held = []
    page.route("**/verdicts", lambda route: held.append(route))
    page.keyboard.type("t" + "too far off\n" + "nyy")
    expect(page.get_by_role("status")).to_contain_text("was not counted")
    page.keyboard.type("t" + "not in the same")
    while not held:
        page.wait_for_timeout(20)
    held.pop().continue_()
    expect(page.get_by_role("status")).to_contain_text(re.compile("Saved.*was not counted"))
    page.keyboard.type(" tract")
    expect(page.get_by_label("Note")).to_have_value("not in the same tract")
    assert held == [] and said(store, query) == [("no", "too far off")]


def test_a_note_stays_with_its_question_through_a_reload_and_an_undo(store, page, query):
    first = asked(page)
    press(page, "s", "You said Unsure")
    second = asked(page)
    page.get_by_label("Note").fill("about the second")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("about the second")
    press(page, "u", f"Your unsent note on {second}: about the second")
    assert asked(page) == first
    press(page, "s", "You said Unsure")
    press(page, "y", "You said Yes")
    assert said(store, query) == [("unsure", ""), ("undo", ""), ("unsure", ""), ("yes", "about the second")]
    expect(page.locator(".unsent")).to_have_count(0)


def test_lost_replies_and_double_clicks_count_once(store, page, query):
    page.route("**/verdicts", lambda route: (route.fetch(), route.abort()))
    page.get_by_label("Note").fill("once")
    page.locator("#answer-yes").click()
    expect(page.get_by_role("status")).to_contain_text("may not have been done")
    expect(page.get_by_label("Note")).to_have_value("once")
    page.unroute("**/verdicts")
    box = page.locator("#answer-yes").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(page.get_by_role("status")).to_have_text("Saved.")
    page.locator("#answer-yes").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert said(store, query) == [("yes", "once")]
    press(page, "u", "no longer counts")
    assert review.verdicts(store, query, current=True) == []


def test_an_older_tab_neither_doubles_nor_replaces_an_answer(store, page, brain, query):
    older = page.context.new_page()
    for tab in (older, page):
        tab.goto(f"/queries/{query}/compare?block={brain}:right/region_03")
    page.get_by_role("button", name="It is a match").click()
    expect(page.get_by_role("button", name="It is a match")).to_have_count(0)
    older.get_by_label("Note").fill("second thoughts")
    older.get_by_role("button", name="Rule it out").click()
    expect(older.get_by_role("status")).to_contain_text("You already answered yes")
    expect(older.locator("#judging")).to_contain_text(re.compile("You said Yes.*second thoughts", re.S))
    older.get_by_role("button", name="Undo").click()
    expect(older.get_by_role("status")).to_have_text("Undone.")
    expect(older.get_by_label("Note")).to_have_value("second thoughts")
    assert said(store, query) == [("yes", ""), ("undo", "")]


def test_an_answer_that_is_not_saved_says_so_and_keeps_its_note(store, page, name, query):
    page.get_by_label("Note").fill("a long thought")
    tokens.revoke_token(store, name)
    page.locator("#answer-yes").click()
    expect(page.get_by_role("status")).to_contain_text("no longer signed in")
    expect(page.get_by_label("Note")).to_have_value("a long thought")
    assert said(store, query) == []


def test_two_moderators_decide_on_one_lead(store, page_of, name, tmp_path):
    reddit_load.load_reddit(store, name, write_invented_dumps(tmp_path), period="month", native=False)
    first, second = page_of(f"{name} one"), page_of(f"{name} two")
    for page in (first, second):
        page.goto(f"/track?graph={name}&subreddit=kitefliers")
    first.get_by_label("Note on r/windriders").fill("same rules")
    first.get_by_role("button", name="Add to the watchlist").click()
    expect(first.get_by_role("status")).to_contain_text("Added")
    expect(first.get_by_label("Note on r/windriders")).to_have_value("same rules")
    first.get_by_role("button", name="Confirm").first.click()
    expect(first.get_by_role("status")).to_contain_text("Confirmed")

    second.get_by_label("Note on r/windriders").fill("other people")
    second.get_by_role("button", name="Reject").first.click()
    expect(second.get_by_role("status")).to_contain_text(f"{name} one")
    expect(second.locator(".unsent")).to_contain_text("other people")
    (rename,) = lineage(store, name)
    assert (rename.successor, rename.reviewer, rename.note) == ("windriders", f"{name} one", "same rules")

    second.get_by_role("button", name="Take back the decision on r/windriders").first.click()
    expect(second.get_by_label("Note on r/windriders")).to_have_value("other people")
    assert lineage(store, name) == []
    assert reddit_track.track(store, name, "kitefliers").leads[0].successor == "windriders"


def test_a_match_of_a_subreddit_confirms_the_move(store, service, page_of, name, tmp_path):
    reddit_load.load_reddit(store, name, write_invented_dumps(tmp_path), period="month", native=False)
    query = service.query(name, examples=[f"{name}:2024-03/kitefliers"], scope=f"{name}:2024-04")
    page = page_of(name)
    page.goto(f"/queries/{query}/compare?block={name}:2024-04/windriders")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("status")).to_contain_text("Confirmed the move to r/windriders")
    assert [each.successor for each in lineage(store, name)] == ["windriders"]
