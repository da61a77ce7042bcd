"""Four people's whole jobs, from an empty store and one `subnom serve`, with no terminal."""

import csv
import os
import re
import signal
import subprocess
from pathlib import Path

import networkx
import numpy as np
import pytest

from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted

expect = pytest.importorskip("playwright.sync_api").expect
Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe

DESKTOP, PHONE = {"width": 1200, "height": 850}, {"width": 320, "height": 640}
_CHANGED_BY_SCREEN = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
_REFERENCE_TERMS = re.compile(
    r".{,30}\b(?:vertex|vertices|blocks?|Δ|fitted|offshoot|lineage|drift|verdicts?|token)\b", re.I
)
SCREENSHOTS = os.environ.get("SUBNOM_SCREENSHOTS")


@pytest.fixture(scope="module")
def link(subnom, empty_store):
    """The owner's sign-in link, as the service prints it."""
    environment = {name: value for name, value in os.environ.items() if name != "SUBNOM_TOKEN"}
    command = [subnom.path, "serve", "--port", "0", "--reviewer", "first"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(60)


@pytest.fixture
def page(sign_in, link):
    return sign_in(link, viewport=DESKTOP, timezone_id="Europe/Paris", reduced_motion="reduce")


def shows(page, text):
    """Wait for `text`. The page must then pass axe, and again on a small phone in the dark, and fit it."""
    expect(page.locator("main")).to_contain_text(text)
    page.wait_for_load_state()
    assert not re.search(r"`|--[a-z]|\bsubnom [a-z]|\bNone\b[^ .]", page.locator("main").inner_text())
    if "/reference" not in page.url:
        assert not _REFERENCE_TERMS.findall(page.locator("main").inner_text()), page.url
    for scheme, size, rules in (("dark", PHONE, {"runOnly": _CHANGED_BY_SCREEN}), ("light", DESKTOP, {})):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
        found = Axe().run(page, options={"resultTypes": ["violations"], **rules})
        assert not found.violations_count, f"{page.url}\n{found.generate_report()}"
        if SCREENSHOTS:
            name = re.sub(r"\W+", "-", str(getattr(text, "pattern", text)))[:40]
            page.screenshot(path=Path(SCREENSHOTS, f"{name}-{scheme}.png"), full_page=True)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def follow(page, name):
    click(page, name, "link")


def upload(page, kind, files):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Data").click()
    page.get_by_role("radio", name=kind).check()
    page.locator("[type=file]").set_input_files(files)
    click(page, "Upload")


def load_as(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    click(page, "Load it")
    expect(page.locator("#notes")).to_contain_text(f"Stored as {name}")


def download(page, name):
    with page.expect_download() as started:
        follow(page, name)
    return Path(started.value.path())


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write(path, heading, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([heading, *rows])
    return path


def write_graph(path, graph):
    ends = zip(graph.ids[graph.sources], graph.ids[graph.targets], graph.weights, strict=True)
    return write(path, ["source", "target", "weight"], ends)


def write_bank(folder, rings):
    """People who pay each other, each with a phone. In a ring, three share one phone and pay round."""
    random = np.random.default_rng(0)
    nodes = [[f"p{n}", f"Customer {n}", "Person"] for n in range(80)]
    nodes += [[f"t{n}", f"555-{n:04}", "Phone"] for n in range(80)]
    edges = [[f"p{n}", f"t{n}", "USES"] for n in range(80)]
    edges += [[f"p{n}", f"p{(n + random.integers(1, 80)) % 80}", "PAYS"] for n in range(80)]
    for ring in range(rings):
        nodes += [[f"shared{ring}", f"Burner {ring}", "Phone"]]
        for n in range(3):
            nodes += [[f"r{ring}.{n}", f"Suspect {ring}{'abc'[n]}", "Person"]]
            edges += [
                [f"r{ring}.{n}", f"shared{ring}", "USES"],
                [f"r{ring}.{n}", f"r{ring}.{(n + 1) % 3}", "PAYS"],
            ]
    return [
        write(folder / "things.csv", ["id:ID", "name", ":LABEL"], nodes),
        write(folder / "links.csv", [":START_ID", ":END_ID", ":TYPE"], edges),
    ]


def test_a_neuroscientist_finds_the_counterpart_of_a_region(page, tmp_path):
    shows(page, "Find more like this")
    graph, hierarchy = mirrored_brain(6)
    place = {
        vertex: path for path, members in hierarchy.blocks.items() for vertex in members if len(path) == 2
    }
    nodes = [[graph.ids[n], *place[n], *graph.coordinates[n]] for n in range(graph.n_vertices)]
    files = [write(tmp_path / "atlas.csv", ["id", "hemisphere", "region", "x", "y", "z"], nodes)]
    upload(page, "A connectome", [*files, write_graph(tmp_path / "scan.csv", graph)])
    shows(page, f"{graph.n_vertices} nodes and {graph.n_edges:,} undirected relationships")
    load_as(page, "brain")

    follow(page, "Search")
    page.get_by_role("searchbox").fill("left on_03")
    expect(page.locator("#results .rows li")).to_have_text([re.compile("region_03")])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shows(page, "Where should we look")
    assert page.locator("#members li").count() == len(hierarchy.blocks["left", "region_03"])
    expect(page.get_by_role("checkbox", checked=True)).to_have_value("brain:right")
    page.keyboard.press("Enter")
    shows(page, "More like region_03")
    expect(page.locator(".candidate-card").first).to_contain_text("region_03")
    assert table(download(page, "Download the ranking as CSV"))[0]["block"] == "brain:right/region_03"

    follow(page, "region_03")
    shows(page, "Neuron by neuron")
    theirs, ours = page.locator("tr[data-example]").first.locator("td.id").all_inner_texts()
    page.locator("#side-example").get_by_role("button", name=re.compile(f"^{ours}$")).focus()
    expect(page.locator("#side-candidate .lit")).to_have_attribute("aria-label", theirs)
    click(page, "It is a match")
    expect(page.locator("#judging")).to_contain_text("You said Yes to region_03")

    page.goto("/block?address=brain:left")
    page.get_by_role("radio", name="Which neuron is which").check()
    expect(page.get_by_label("Pair it with")).to_have_value("brain:right")
    click(page, "Find them")
    shows(page, "Partners for left")
    region = {graph.ids[vertex]: path[1] for vertex, path in place.items()}
    pairs = table(download(page, "Download the pairs as CSV"))
    assert len(pairs) == len(hierarchy.blocks["left",])
    # The two sides were drawn apart, so most vertices have no counterpart of their own.
    assert np.mean([region[row["vertex"]] == region[row["partner"]] for row in pairs if row["partner"]]) > 0.8
    page.keyboard.press("r")
    shows(page, "the same as")
    page.keyboard.press("y")
    expect(page.locator("main")).to_contain_text("You said Yes")
    for name, text in (("History", "Download the history"), ("Queries", "is kept"), ("HTTP API", "openapi")):
        follow(page, name)
        shows(page, text)
    page.goto("/block?address=brian")
    shows(page, "Did you mean brain")
    click(page, "Sign out")
    shows(page, "Open your sign-in link")


def test_an_analyst_goes_from_one_case_to_the_others(page, tmp_path):
    upload(page, "A graph", write_bank(tmp_path, rings=4))
    shows(page, re.compile("Person.*USES", re.S))
    load_as(page, "bank")
    follow(page, "Search and pick an example")
    page.get_by_role("searchbox").fill("burner 0")
    expect(page.locator("#results li").first).to_contain_text("Burner 0")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    click(page, "Pick it with its drawn neighbours")
    shows(page, "4 nodes picked")
    expect(page.get_by_role("checkbox", checked=True)).to_have_value("bank")
    click(page, "Find them")
    shows(page, "More like Ring of 3: Suspect 0a, Suspect 0b and Suspect 0c")
    ranking = page.url
    page.locator(".candidate-card h2 a").first.click()
    shows(page, re.compile(r"Burner [123] \(Phone\)\s*Burner 0 \(Phone\)"))
    page.goto(f"{ranking}/review")
    shows(page, "The ranking now")
    page.keyboard.press("y")
    expect(page.locator("main")).to_contain_text("You said Yes to Ring of 3")

    page.goto("/explore?address=bank&vertex=r1.0")
    expect(page.locator("#picked")).to_contain_text("Suspect 1a")
    second = page.locator("#picture").get_by_role("button", name="Suspect 1b")
    before = second.get_attribute("style")
    click(page, "Zoom out")
    expect(second).not_to_have_attribute("style", before)
    # The button lets a click through to the canvas.
    second.click(force=True)
    expect(page.locator("#picked li")).to_have_count(2)
    second.focus()
    page.keyboard.press("ArrowRight")
    expect(second).not_to_be_focused()
    page.keyboard.press("ArrowLeft")
    for count in (1, 2):
        page.keyboard.press("Enter")
        expect(page.locator("#picked li")).to_have_count(count)
    page.get_by_role("radio", name="Who else belongs").check()
    click(page, "Find them")
    shows(page, "Who belongs with Suspect 1a and Suspect 1b")
    assert {row["vertex"] for row in table(download(page, "Download the ranking as CSV"))[:2]} == {
        "r1.2",
        "shared1",
    }

    page.goto("/block?address=bank")
    page.get_by_role("textbox", name="Pattern").fill(
        "(:Person)-[:USES]->(t:Phone)<-[:USES]-(:Person), (:Person)-[:USES]->(t)"
    )
    shows(page, "Its best-connected nodes")
    click(page, "Find the pattern")
    shows(page, "Occurrences of")
    expect(page.locator(".candidate-card")).to_have_count(4)

    follow(page, "Keep looking for new matches")
    page.get_by_label("Name of the job").fill("rings")
    click(page, "Save the job")
    expect(page.locator("main")).to_contain_text("Looks for new matches in bank")
    job = page.url
    page.goto("/block?address=bank")
    follow(page, "Upload newer files")
    page.locator("[type=file]").set_input_files(write_bank(tmp_path, rings=5))
    click(page, "Upload")
    click(page, "See what would change")
    shows(page, "Nothing is stored yet. bank: 4 nodes added")
    click(page, "Update the graph")
    expect(page.locator("#notes")).to_contain_text("4 nodes added")
    page.goto(job)
    click(page, "Run now")
    shows(page, "1 finding that you have not opened")
    follow(page, "Suspect 4a")
    expect(page.locator("h1")).to_have_text(re.compile("Suspect 4a.* New$"))


def test_a_moderator_is_invited_and_follows_a_community(page, sign_in, tmp_path):
    follow(page, "Data")
    shows(page, "Bring data")
    dumps = write_invented_dumps(tmp_path)
    for dump in dumps:
        # The people keep their accounts when they move.
        dump.write_text(dump.read_text().replace('"new_', '"'))
    upload(page, "Reddit", dumps)
    shows(page, "Nothing is stored yet")
    page.get_by_label("Compare periods of").select_option("month")
    click(page, "Load")
    expect(page.locator("#notes")).to_contain_text("Loaded into reddit")
    follow(page, "People")
    page.get_by_label("Name").fill("moderator")
    click(page, "Make a sign-in link")
    shows(page, "Send this link to moderator")

    page = sign_in(page.locator("#invitation input").input_value(), viewport=DESKTOP)
    expect(page.get_by_role("link", name="Data", exact=True)).to_have_count(0)
    follow(page, "Watchlist")
    names = page.get_by_label("Subreddits to watch")
    names.fill("kiteflyers")
    names.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("kitefliers")
    names.fill("https://www.reddit.com/r/kitefliers/?utm_source=share teatalk")
    names.press("Enter")
    shows(page, "There is news of 1 subreddit")
    follow(page, "Check the lead")
    shows(page, "Where its regulars went")
    expect(page.locator("#flow")).to_contain_text("r/windriders")
    for subreddit in ("kitefliers", "windriders"):
        thread = page.locator("p", has_text=f"Threads of r/{subreddit}").get_by_role("link").first
        expect(thread).to_have_attribute("href", re.compile("^https://www.reddit.com/"))
    assert table(download(page, "Download these as CSV"))[0]["successor"] == "windriders"
    page.get_by_label("Note on r/windriders").fill("same rules")
    click(page, "Confirm")
    expect(page.locator("#decisions")).to_contain_text(re.compile("Confirmed.*moderator.*same rules", re.S))
    page.locator("#decisions").get_by_role("link", name="r/windriders").click()
    shows(page, "Where it came from")
    expect(page.locator("#ancestry")).to_contain_text("r/kitefliers → r/windriders")


def test_an_operator_cleans_a_graph_and_schedules_it(page, tmp_path):
    made = corrupt(draw(planted([50, 50], 0.65, 0.2)), 0.1)
    ends = zip(made.graph.ids[made.graph.sources], made.graph.ids[made.graph.targets], strict=True)
    rows = [[a, b, "" if n == 7 else 1] for n, (a, b) in enumerate(ends)]
    upload(page, "A graph", [write(tmp_path / "shop.csv", ["source", "target", "weight"], rows)])
    shows(page, "“Weight where it is empty")
    page.get_by_label("Weight where it is empty").fill("1")
    click(page, "Read again")
    load_as(page, "shop")

    follow(page, "Find outliers")
    page.get_by_text("Cleaning settings").click()
    page.get_by_label("Number of communities").fill("2")
    page.get_by_label("Outliers, in percent").fill("10")
    shows(page, "Graph to clean")
    click(page, "Clean now")
    shows(page, "10 of the 100 nodes do not belong")
    outliers = {row["vertex"] for row in table(download(page, "Download the outliers as CSV"))}
    assert len(outliers) == 10 and len(outliers & set(made.graph.ids[made.outliers])) >= 8
    cleaned = networkx.read_graphml(download(page, "Download the cleaned graph as GraphML"))
    assert set(cleaned) == set(made.graph.ids) - outliers
    page.locator(".matrix a").first.click()
    expect(page.locator("#members li").first).to_be_visible()
    page.go_back()

    follow(page, "Repeat this on a schedule")
    page.get_by_label("Name of the job").fill("nightly")
    page.get_by_label("How often").select_option("week")
    shows(page, "Time zone")
    click(page, "Save the job")
    expect(page.locator("main")).to_contain_text(
        re.compile("at 03:00 on Monday.*Mon .* 03:00.*Europe/Paris", re.S)
    )
    click(page, "Run now")
    expect(page.get_by_role("status")).to_contain_text("The last run succeeded")
    click(page, "Run now")
    expect(page.get_by_role("status")).to_contain_text("The last run was skipped")
    shows(page, "Runs with nothing to do are not listed")
    follow(page, "Change")
    page.get_by_label("How often").select_option("day")
    page.get_by_label("At", exact=True).fill("22:15")
    click(page, "Save the job")
    expect(page.locator("main")).to_contain_text("at 22:15 every day")
    follow(page, "Jobs")
    shows(page, "nightly")
    page.goto("/block?address=shop")
    with page.expect_event("dialog") as question:
        click(page, "Remove this graph")
    assert "nightly" in question.value.message
    expect(page.locator("#notes")).to_contain_text("The graph was removed")
    follow(page, "Jobs")
    expect(page.locator("h1")).to_have_text("Jobs")
    expect(page.locator("main")).not_to_contain_text("nightly")
