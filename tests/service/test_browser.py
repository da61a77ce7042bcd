"""The pages in a real Chromium."""

import re
import shutil

import pytest

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.reddit import load as reddit_load
from subnom_db.api.reddit import track as reddit_track
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.engine.reddit.invent import write_invented_dumps

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, store, service, name):
    """Signed in as `name`. A script error, a blocked resource or a request to another site fails the test."""
    faults = []
    with browser.new_context(base_url=service.url) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(service.url) or faults.append(request.url))
        page.goto(f"/sign-in?token={tokens.add_token(store, name)}")
        yield page
    assert faults == []


def press(page, key, then_shows):
    page.keyboard.press(key)
    expect(page.locator("main")).to_contain_text(then_shows)
    page.wait_for_load_state()


def test_from_search_to_a_changed_ranking_by_keyboard_alone(store, page, brain, name):
    assert "token" not in page.url
    page.keyboard.type(f"{brain} left on_03")
    expect(page.locator("#results li")).to_have_text([re.compile("region_03")])
    page.keyboard.press("ArrowDown")
    press(page, "Enter", "Where should we look")
    expect(page.get_by_role("button", name="Find more like this")).to_be_focused()
    press(page, "Enter", "More like region_03")
    query = page.url.rpartition("/")[2]
    expect(page.locator(".candidate-card").first).to_contain_text(
        re.compile("region_03.*Closest of all", re.S)
    )
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    press(page, "r", "The ranking now")
    leader, asked = page.locator("#standing .name").first, []
    page.keyboard.press("t")
    page.keyboard.type("not <b>yours</b>\n")
    while leader.inner_text() == "region_03":
        asked.append(page.locator("#question").get_attribute("data-vertex"))
        press(page, "n", f"You said No to vertex {asked[-1]}.")
        assert len(asked) < 10
    expect(page.locator("#standing li", has_text="region_03")).to_contain_text("▼")
    assert catalog.show(store, query).nominations[0].block == f"{brain}:right/{leader.inner_text()}"
    with store.session() as session:
        stored = session.run(
            "MATCH (v:SubnomVerdict)-[:FOR]->(:SubnomQuery {id: $id}) "
            "RETURN v.vertex, v.answer, v.reviewer, v.note ORDER BY v.time",
            id=query,
        ).values()
    assert [row[:3] for row in stored] == [[vertex, "no", name] for vertex in asked]
    assert [row[3] or "" for row in stored] == ["not <b>yours</b>"] + [""] * (len(asked) - 1)

    press(page, "u", "no longer counts")
    expect(leader).to_have_text("region_03")
    press(page, "Shift+Y", "You said Yes to all of")
    assert review.verdicts(store, query)[-1].vertex is None
    page.get_by_role("link", name="History").click()
    expect(page.locator(".note")).to_have_text("not <b>yours</b>")


def test_keys_that_are_pressed_while_an_answer_is_saved_answer_nothing(store, service, page, brain):
    query, held = service.query(brain), []
    page.route("**/verdicts", lambda route: held.append(route))
    page.goto(f"/queries/{query}/review")
    with page.expect_request("**/verdicts"):
        page.keyboard.type("nyy" + "t" + "sunny")
    for _ in range(PATIENCE_MS // 20):
        if held:
            break
        page.wait_for_timeout(20)
    held.pop().continue_()
    expect(page.locator("main")).to_contain_text("You said No")
    expect(page.get_by_label("Note")).to_have_value("sunny")
    expect(page.get_by_label("Note")).to_be_focused()
    assert held == [] and [each.answer for each in review.verdicts(store, query)] == ["no"]


def test_an_answer_that_is_not_saved_says_so_and_keeps_its_note(store, service, page, brain, name):
    page.goto(f"/queries/{service.query(brain)}/review")
    page.get_by_label("Note").fill("a long thought")
    tokens.revoke_token(store, name)
    page.locator("#answer-yes").click()
    expect(page.get_by_role("status")).to_contain_text("no longer signed in")
    expect(page.get_by_label("Note")).to_have_value("a long thought")


def test_confirming_a_lead_on_a_phone(store, page, name, tmp_path):
    reddit_load.load_reddit(store, name, write_invented_dumps(tmp_path), period="month", native=False)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/watchlist?graph={name}")
    expect(page.locator("main")).to_contain_text("not watching anything yet")
    page.get_by_label("Subreddits to watch").fill("r/kitefliers, teatalk")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Check the lead").click()
    page.get_by_label("Note on r/windriders").fill("same rules")
    page.keyboard.press("Enter")
    assert reddit_track.lineage(store, name, history=True) == []
    page.get_by_role("button", name="Confirm", exact=True).first.click()
    expect(page.locator("h1")).to_contain_text("Active")
    (rename,) = reddit_track.lineage(store, name)
    assert (rename.successor, rename.reviewer, rename.note) == ("windriders", name, "same rules")
    page.goto(f"/watchlist?graph={name}")
    expect(page.locator(".log")).to_contain_text("r/kitefliers → r/windriders")


def test_no_page_is_wider_than_a_small_phone(service, page, brain, reddit, cleaning):
    page.set_viewport_size({"width": 320, "height": 600})
    query = f"/queries/{service.query(brain)}"
    paths = [
        "/",
        f"/block?address={brain}:left",
        query,
        f"{query}/review",
        "/queries",
        "/reference",
        "/cleaning",
    ]
    paths += [f"{query}/compare?block={brain}:right/region_03", f"/cleaning/runs/{cleaning}"]
    for path in [*paths, f"/track?graph={reddit}&subreddit=kitefliers"]:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
