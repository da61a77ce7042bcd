"""A moderator's pages: bringing data, what changed, and deciding on leads."""

import json

from playwright.sync_api import expect

from subnom_db.api.reddit.decisions import lineage
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.reddit.source import RedditSource
from subnom_db.engine.reddit.invent import write_invented_dumps


def test_an_upload_is_previewed_shows_what_changed_and_can_be_taken_back(store, owner, name, tmp_path):
    dumps = write_invented_dumps(tmp_path)
    load_reddit(store, name, dumps[4:6], period="month", native=False)
    owner.goto("/data")
    owner.get_by_role("radio", name="Reddit").check()
    owner.locator("[type=file]").set_input_files(dumps[6:])
    owner.get_by_role("button", name="Upload").click()
    expect(owner.locator("#outcome")).to_contain_text("stored as new data called reddit")
    owner.get_by_label("Name").fill(name)
    owner.get_by_role("button", name="Read again").click()
    expect(owner.locator("#outcome")).to_contain_text(f"added to {name}, which covers 2024-03")
    assert list(RedditSource.open(store, name).state.indexes) == ["2024-03"]

    owner.get_by_role("button", name="Load", exact=True).click()
    expect(owner.locator(".changes li")).to_contain_text(["r/kitefliers → r/windriders", "Vanished"])
    owner.get_by_role("button", name="Take back the last load").click()
    expect(owner.get_by_text("No subreddit vanished, fell or moved")).to_be_visible()


def test_a_confirmed_split_is_followed_and_an_unlikely_lead_gets_no_card(store, owner, name, tmp_path):
    dumps = write_invented_dumps(tmp_path)[4:]
    for dump in dumps[2:]:
        lines = list(map(json.loads, dump.read_text().splitlines()))
        for line in lines:
            if line["subreddit"] == "teatalk":
                line["subreddit"] = "green" if line["author"][-1] in "01234" else "black"
        dump.write_text("".join(json.dumps(line) + "\n" for line in lines))
    load_reddit(store, name, dumps, period="month", native=False)
    owner.goto(f"/track?graph={name}&subreddit=teatalk")
    for left in (1, 0):
        owner.get_by_role("button", name="Confirm").first.click()
        expect(owner.get_by_role("button", name="Confirm")).to_have_count(left)
    expect(owner.locator("h1")).to_contain_text("Moved")
    expect(owner.locator("#followed h3")).to_contain_text(["Active", "Active"])
    owner.get_by_role("button", name="Add to the watchlist").click()
    expect(owner.get_by_role("status")).to_contain_text("Added")
    owner.goto(f"/watchlist?graph={name}")
    expect(owner.locator(".watched")).to_contain_text(["Moved", "people of r/teatalk", "people of r/teatalk"])

    owner.goto(f"/track?graph={name}&subreddit=stampswap")
    expect(owner.locator("h1")).to_contain_text("Absent")
    expect(owner.get_by_role("button", name="Confirm")).to_have_count(0)
    owner.get_by_text("I know where its people went").click()
    owner.get_by_label("The subreddit that they went to").fill("sundials")
    owner.get_by_role("button", name="Record this move").click()
    expect(owner.locator("#decisions")).to_contain_text("r/sundials")
    assert lineage(store, name)[-1].successor == "sundials"
