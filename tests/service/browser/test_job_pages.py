"""The forms for jobs keep what they are given, and news stays marked until it is opened."""

import pytest

from subnom_db.api.jobs import clean
from subnom_db.api.jobs import runner as jobs
from subnom_db.api.reddit import track as reddit_track
from subnom_db.service.limits import MAX_CLEANING_SECONDS

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def save(store, owner, name):
    def press():
        owner.get_by_role("button", name="Save the job").click()
        expect(owner.locator("#notes")).to_have_text("Saved.")
        return jobs.job(store, name)

    yield press
    jobs.remove_job(store, name)


def test_repeating_a_cleaning_keeps_its_graph_and_settings(store, owner, save, brain, corrupted, name):
    chosen = {"communities": 2, "outliers": 0.07, "degree_correction": False, "time_limit": 30, "starts": 1}
    run = clean.clean(store, corrupted[0], seed=5, **chosen).run
    owner.goto(f"/cleaning/runs/{run.id}")
    owner.get_by_role("link", name="Repeat this on a schedule").click()
    owner.get_by_label("Name of the job").fill(name)
    job = save()
    assert (job.address, job.settings) == (corrupted[0], run.settings)


def test_a_cleaning_that_is_only_typed_in_can_be_scheduled(owner, save, brain, corrupted, name):
    owner.goto(f"/cleaning?address={brain}")
    owner.get_by_label("Graph to clean").select_option(corrupted[0])
    owner.get_by_text("Cleaning settings").click()
    owner.get_by_label("Outliers, in percent").fill("5")
    owner.get_by_role("button", name="Schedule this cleaning").click()
    owner.get_by_label("Name of the job").fill(name)
    job = save()
    assert (job.address, job.settings.outliers) == (corrupted[0], 0.05)


def test_an_untouched_form_changes_nothing_and_an_emptied_limit_goes(store, owner, save, corrupted, name):
    before = jobs.add_job(store, name, corrupted[0], "30 * * * *", time_limit=3600, outliers=0.07)
    owner.goto(f"/jobs/change?name={name}")
    after = save()
    assert (after.cron, after.settings) == ("30 * * * *", before.settings)
    owner.goto(f"/jobs/change?name={name}")
    owner.get_by_label("Stop after").fill("")
    assert save().settings.time_limit == MAX_CLEANING_SECONDS


def test_the_names_of_a_watch_job_can_be_changed_and_cleared(store, owner, save, reddit, name):
    jobs.add_job(store, name, reddit, watch=["teatalk"])
    for shown, typed, stored in (("teatalk", "a, b", ("a", "b")), ("a, b", "", ())):
        owner.goto(f"/jobs/change?name={name}")
        expect(owner.get_by_label("Subreddits")).to_have_value(shown)
        owner.get_by_label("Subreddits").fill(typed)
        assert save().subreddits == stored


def test_opening_one_lead_leaves_the_other_marks(store, owner, reddit):
    reddit_track.watch(store, reddit, ["kitefliers", "stampswap"])
    owner.goto(f"/watchlist?graph={reddit}")
    marked = owner.locator(".watched:has(.tag.new) h2 a")
    expect(marked).to_have_count(2)
    with owner.context.expect_event("response", lambda response: response.url.endswith("/seen")):
        owner.get_by_role("link", name="r/kitefliers").first.click(modifiers=["Control"])
    owner.reload()
    expect(marked).to_have_text(["r/stampswap"])
    owner.get_by_role("button", name="Mark all as seen").click()
    expect(marked).to_have_count(0)
