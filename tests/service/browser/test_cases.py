"""An analyst's pages: types, captions, search, pictures, downloads and loading."""

import csv
import math
import re
import secrets
import threading

import numba.core.event
import pytest

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.catalog.schema import set_captions
from subnom_db.api.loading.files import load_graph
from subnom_db.service import preparation

expect = pytest.importorskip("playwright.sync_api").expect

GIVEN, FAMILY = ["Zoë", "Ann", "Raúl"], [f"Family{n}" for n in range(40)]
PEOPLE = [f"{GIVEN[n % 3]} {FAMILY[n // 3]}" for n in range(120)]
RING = "".join(f"(p{n}:Person)-[:PAID]->" for n in range(6)) + "(p0)"
FIRST_DAY = 1_700_006_400


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Twenty rings of six, and two crimes. In the first ring, one payment is made twice."""
    folder = tmp_path_factory.mktemp("town")
    nodes = [[n, *name.split(), "", "Person"] for n, name in enumerate(PEOPLE)]
    nodes += [[200, "", "", "Public order", "Crime"], [201, "", "", "Public nuisance", "Crime"]]
    edges = [[n, n - n % 6 + (n + 1) % 6, "PAID", 1000 + n, FIRST_DAY + 86_400 * n] for n in range(120)]
    edges += [[0, 1, "PAID", 77, FIRST_DAY], [7, 200, "PARTY_TO", 1, ""], [8, 201, "PARTY_TO", 1, ""]]
    tables = {
        "nodes.csv": [[":ID", "name", "surname", "type", ":LABEL"], *nodes],
        "edges.csv": [[":START_ID", ":END_ID", ":TYPE", "amount", "time"], *edges],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return [folder / name for name in tables]


@pytest.fixture(scope="module")
def town(store, files):
    return load_graph(store, f"town{secrets.token_hex(4)}", files[1], nodes=files[0]).name


@pytest.fixture(scope="module")
def like_a_ring(service, town):
    asked = service.post("/api/queries", vertex_ids=list(map(str, range(12, 18))), scope=town)
    return asked["result"]["query"]["id"]


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    with started.value.path().open(newline="", encoding="utf-8-sig") as file:
        return started.value.suggested_filename, list(csv.DictReader(file))


def drawn(page, figure, kind):
    """What Cytoscape.js shows of each node or edge."""
    expect(page.locator(f"{figure} .nodes button").first).to_be_attached()
    script = """(drawing, kind) => drawing._cyreg.cy.$(kind).map((each) => ({
        label: each.style("label"), colour: each.style("background-color"),
        at: each.isEdge() ? each.midpoint() : each.position(),
    }))"""
    return page.locator(f"{figure} .drawing").evaluate(script, kind)


def find_pattern(page, graph, pattern):
    page.goto(f"/block?address={graph}")
    page.get_by_role("textbox", name="Pattern").fill(pattern)
    page.get_by_role("button", name="Find the pattern").click()
    expect(page.locator("h1")).to_contain_text("Occurrences of")


def test_a_graphs_page_shows_its_types_beside_a_box_that_completes_them(owner, town):
    owner.goto(f"/block?address={town}")
    expect(owner.locator(".head")).to_contain_text("122 nodes and 123 relationships")
    assert {each["label"] for each in drawn(owner, "#schema", "node")} == {"Person\n120", "Crime\n2"}
    assert {each["label"] for each in drawn(owner, "#schema", "edge")} == {"PAID\n121", "PARTY_TO\n2"}
    box = owner.get_by_role("textbox", name="Pattern")
    box.press_sequentially("(a:pe")
    box.press("Tab")
    box.press_sequentially(")\n-[:PA")
    expect(owner.get_by_role("listbox").get_by_role("option")).to_have_text(["PAID", "PARTY_TO"])
    box.press("ArrowDown")
    box.press_sequentially("\n]->")
    owner.locator("#schema").get_by_role("button", name="Crime").press("Enter")
    expect(box).to_have_value("(a:Person)\n-[:PARTY_TO]->(:Crime)")


def test_each_type_has_a_caption_that_can_be_changed(store, owner, town):
    owner.goto(f"/block?address={town}")
    expect(owner.locator("#types .sample")).to_have_text([PEOPLE[0], "200"])
    for kind, columns, samples in (
        ("Crime", ["type"], [PEOPLE[0], "Public order"]),
        ("Person", ["surname", "name"], ["Family0 Zoë", "Public order"]),
    ):
        row = owner.locator("#types li", has_text=f"Change the caption of {kind}")
        row.get_by_text("Change the caption").click()
        for place, column in enumerate(columns):
            row.get_by_role("combobox").nth(place).select_option(column)
        row.get_by_role("button", name="Save the caption").click()
        expect(owner.locator("#types .sample")).to_have_text(samples)
    owner.goto(f"/explore?address={town}&vertex=200")
    assert {each["label"] for each in drawn(owner, "#picture", "node")} == {"Public order", "Family2 Ann"}
    set_captions(store, town, {"Person": None, "Crime": None})


def test_search_takes_names_as_people_type_and_paste_them(owner, town):
    owner.goto(f"/explore?address={town}")
    expect(owner.locator("#explorer")).not_to_have_attribute("inert", "")
    for typed, found in (("raul family39", [PEOPLE[119]]), ("type=Public order", ["200"])):
        owner.get_by_role("searchbox").fill(typed)
        expect(owner.locator("#results li strong")).to_have_text(found)
    owner.get_by_text("Paste a list").click()
    owner.get_by_label("Names or ids").fill("0, 1,2\n'3'; zoe family2")
    owner.get_by_role("button", name="Pick these").click()
    expect(owner.locator("#picked li")).to_have_text([f"{PEOPLE[n]} (Person) ×" for n in (0, 1, 2, 3, 6)])
    twice = [each for each in drawn(owner, "#picture", "edge") if "2023-11-15" in each["label"]]
    assert {each["label"] for each in twice} == {"PAID 1,000\n2023-11-15", "PAID 77\n2023-11-15"}
    assert math.dist(*(each["at"].values() for each in twice)) > 20


def test_a_match_keeps_its_title_colours_and_layout_on_every_page(owner, town, like_a_ring):
    owner.goto(f"/block?address={town}")
    person = drawn(owner, "#schema", "node")[0]["colour"]
    owner.goto(f"/queries/{like_a_ring}/review")
    title = owner.locator("#question a").first.inner_text()
    assert re.fullmatch(r"Ring of 6: (\w+ Family\d+(, | and )){3}3 more", title)
    owner.locator("#answer-yes").click()
    expect(owner.locator("main")).to_contain_text(f"You said Yes to {title}")
    owner.get_by_role("link", name="History").click()
    expect(owner.locator(".log")).to_contain_text(title)
    owner.get_by_role("link", name="Ranking").click()
    expect(owner.locator("h1")).to_have_text(f"More like Ring of 6: {', '.join(PEOPLE[12:15])} and 3 more")
    assert not re.search(r"(?i)vert[ei]|block|Δ|candidate|verdict|@q", owner.locator("main").inner_text())
    owner.get_by_role("link", name=title).click()
    expect(owner.locator("h1")).to_have_text(title)
    example, match = (drawn(owner, f"#side-{side}", "node") for side in ("example", "candidate"))
    assert {each["colour"] for each in example + match} == {person}
    places = [
        sorted((round(each["at"]["x"]), round(each["at"]["y"])) for each in side) for side in (example, match)
    ]
    assert places[0] == places[1]
    expect(owner.locator(".side.example .events li").first).to_have_text(
        re.compile(rf"2023-11-27\s+{PEOPLE[12]} → {PEOPLE[13]}\s+1,012")
    )


def test_a_case_is_picked_by_its_relationships_and_its_rule_can_be_edited_and_run(store, owner, town):
    owner.goto(f"/explore?address={town}")
    owner.get_by_text("Paste a list").click()
    owner.get_by_label("Names or ids").fill("0 1 2 3 4 5")
    owner.get_by_role("button", name="Pick these").click()
    payments = owner.locator("#edges label", has_text=re.compile("1,00[0-5]"))
    expect(payments).to_have_count(6)
    for payment in payments.all():
        payment.get_by_role("checkbox").check()
    expect(owner.locator("#picked-count")).to_have_text("6 nodes and 6 relationships picked")
    owner.get_by_role("button", name="Find them").click()
    expect(owner.locator("#rules .rule").first).to_contain_text("A ring of")
    assert len(drawn(owner, "#example", "edge")) == 6
    expect(owner.locator(".case").first).to_contain_text(re.compile(r"Ring of 6.*Fits rule \d", re.S))

    owner.get_by_text("as a pattern").first.click()
    box = owner.get_by_role("textbox", name="Pattern").first
    box.fill(box.input_value().replace("WHERE", "WHERE a.surname = 'Family38' AND", 1))
    owner.get_by_role("button", name="Find this pattern").first.click()
    expect(owner.locator("h1")).to_contain_text("Occurrences of")
    expect(owner.locator(".case h2")).to_have_text([re.compile(f"Ring of 6: {PEOPLE[114]}")])


def test_a_picked_node_can_be_held_in_every_match(store, owner, town):
    owner.goto(f"/explore?address={town}&vertex=200")
    owner.get_by_role("button", name="Pick it with its drawn neighbours").click()
    owner.get_by_label("Every match must hold").check()
    owner.get_by_role("radio", name="Where does exactly this occur").check()
    owner.get_by_role("button", name="Find them").click()
    expect(owner.locator(".case h2")).to_have_text([re.compile(PEOPLE[7])])
    assert catalog.queries(store, town)[0].settings.fix == ("200",)


def test_a_pattern_with_hundreds_of_occurrences_has_a_count_pages_and_a_download(service, owner, town):
    # Any three of a ring's people in a row, or any two.
    pattern, count = "(a:Person)-[:PAID*1..2]->(b:Person)", 240
    find_pattern(owner, town, pattern)
    expect(owner.locator("#count")).to_contain_text(f"{count} occurrences.")
    owner.get_by_role("link", name="Page 24").click()
    expect(owner.locator(".case .rank")).to_have_text([str(rank) for rank in range(231, 241)])

    few = service.post("/api/queries", pattern=pattern, scope=town, exact=True)["result"]["query"]["id"]
    owner.goto(f"/queries/{few}?offset=90")
    expect(owner.locator("#count")).to_contain_text(f"{count} occurrences. The first 100 are listed")
    expect(owner.locator("main")).not_to_contain_text("Raise")
    file, rows = download(owner, "Download all")
    assert file.startswith("Occurrences-of-a-Person") and len(rows) == 120 * 2 + 120 * 3
    assert len({row["occurrence"] for row in rows}) == count
    assert all(row["shown_as"] == PEOPLE[int(row["id"])] and row["surname"] for row in rows)
    owner.get_by_role("button", name="List more").click()
    expect(owner.locator(".pager")).to_contain_text(f"101 to 110 of {count}")


def test_edges_that_were_picked_before_a_refresh_are_refused(service, town):
    body = {"edges": [0], "scope": town, "fingerprint": "an earlier one"}
    assert service.http.post("/api/queries", json=body).json()["error"] == "conflict"


def test_downloads_hold_every_name_and_are_called_after_the_query(owner, like_a_ring):
    owner.goto(f"/queries/{like_a_ring}")
    file, ranking = download(owner, "Download the ranking as CSV")
    assert file.startswith("More-like-Ring-of-6-Zoë-Family4")
    assert not any("more" in row["caption"] for row in ranking)
    assert not {"vertices", "edges", "fit"} & set(ranking[0])
    _, members = download(owner, "Download a row for each member as CSV")
    _, payments = download(owner, "Download a row for each relationship as CSV")
    for row in ranking:
        own = [each for each in members if each["rank"] == row["rank"]]
        assert len(own) == int(row["size"])
        assert row["caption"].split("; ") == [each["shown_as"] for each in own]
    people = [each for each in members if each[":LABEL"] == "Person"]
    assert all(
        each["shown_as"] == PEOPLE[int(each["id"])] == f"{each['name']} {each['surname']}" for each in people
    )
    assert {each["shown_as"] for each in people} >= set(PEOPLE[18:])
    paid = {(each["source_shown_as"], each["target_shown_as"], float(each["amount"])) for each in payments}
    assert (PEOPLE[20], PEOPLE[21], 1020) in paid


@pytest.mark.parametrize("size", [(1280, 800), (375, 667)])
def test_the_question_its_match_the_note_and_the_answers_fit_one_screen(owner, like_a_ring, size):
    owner.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    owner.goto(f"/queries/{like_a_ring}/review")
    owner.locator("#answer-unsure").click()
    expect(owner.get_by_role("status")).to_have_text("Saved.")
    parts = ["#status", "#question h2", "#side-candidate .frame", "#note", "#answer-yes"]
    boxes = [owner.locator(part).bounding_box() for part in parts]
    edges = [0, *(y for box in boxes for y in (box["y"], box["y"] + box["height"])), size[1]]
    assert edges == sorted(edges)


def test_an_alignment_marks_the_chosen_node(service, owner, brain):
    asked = service.post("/api/queries/align", first=f"{brain}:left", second=f"{brain}:right")["result"]
    row = asked["nominations"]["items"][0]
    owner.goto(f"/queries/{asked['query']['id']}/compare?rank=1")
    expect(owner.locator("#comparison .chosen")).to_have_count(2)
    chosen = owner.locator("#comparison .chosen").evaluate_all("all => all.map((each) => each.dataset.id)")
    assert chosen == [row["vertex"], row["partner"]]


def test_reading_again_keeps_the_graphs_name(owner, files, name):
    owner.goto("/data")
    owner.locator("[type=file]").set_input_files(files)
    owner.get_by_role("button", name="Upload").click()
    owner.get_by_label("Name", exact=True).fill(name)
    owner.get_by_text("What the columns mean").click()
    owner.get_by_label("Direction").select_option("false")
    owner.get_by_role("button", name="Read again").click()
    expect(owner.locator("#preview")).to_contain_text("undirected relationships")
    expect(owner.get_by_label("Name", exact=True)).to_have_value(name)


def test_own_nodes_are_chosen_from_a_list_previewed_and_written_back(store, owner, town, name):
    with store.session("WRITE") as session:
        session.run(f"CREATE (:{name} {{name: 'Ann'}})-[:{name.upper()}]->(:{name} {{name: 'Bo'}})").consume()
    owner.goto("/data")
    owner.get_by_role("link", name="Choose labels and types").click()
    expect(owner.locator("main")).not_to_contain_text(re.compile("Subnom|SUBNOM|NOMINATES"))
    owner.get_by_label(name, exact=True).check()
    owner.get_by_role("button", name="See what would be loaded").click()
    expect(owner.locator("#preview")).to_contain_text(
        re.compile("2 nodes and 1 directed relationship.*Ann", re.S)
    )
    assert name not in [graph.name for graph in catalog.graphs(store)]
    owner.get_by_label("Name", exact=True).fill(town)
    owner.get_by_role("button", name="Load it").click()
    expect(owner.get_by_role("alert")).to_contain_text("set “Replace the graph of that name”")
    owner.get_by_label("Name", exact=True).fill(name)
    owner.get_by_role("button", name="Load it").click()
    expect(owner.locator(".head")).to_contain_text("2 nodes and 1 relationship")

    find_pattern(owner, name, "(a)-->(b)")
    owner.get_by_label("Name for the properties").fill(name)
    owner.get_by_label("Only the first").fill("1")
    with owner.expect_event("dialog") as question:
        owner.get_by_role("button", name="Write these results").click()
    assert "writes to 2 of your nodes" in question.value.message
    expect(owner.get_by_role("status")).to_have_text("Written to 2 of your nodes.")
    owner.goto("/data")
    owner.get_by_role("button", name=f"Take back {name}").click()
    expect(owner.get_by_role("status")).to_have_text("Removed from 2 of your nodes.")
    with store.session("WRITE") as session:
        session.run(f"MATCH (own:{name}) DETACH DELETE own").consume()


def test_the_service_compiles_at_its_start_and_says_so(start_service, sign_in, town, monkeypatch):
    may_go_on, ask = threading.Event(), preparation.ask_each_question
    monkeypatch.setattr(preparation, "ask_each_question", lambda: (may_go_on.wait(), ask()))
    with start_service(warm_up=True) as service:
        page = sign_in(f"{service.url}/sign-in?token={service.token}")
        expect(page.locator("#preparing")).to_contain_text("getting its searches ready")
        (thread,) = (each for each in threading.enumerate() if each.name == "preparation")
        may_go_on.set()
        thread.join()
        with numba.core.event.install_recorder("numba:compile") as compiled:
            find_pattern(page, town, RING)
        assert compiled.buffer == []
        expect(page.locator("#preparing")).to_have_count(0)
        # The page may still be fetching its viewer when the service stops.
        page.wait_for_load_state("networkidle")
        page.close()
