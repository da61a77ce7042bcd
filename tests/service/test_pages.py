import math
import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.service_load import client
from subnom_db.api.catalog.sketch import MAX_LINES, MAX_POINTS_LAID_OUT, sketch
from subnom_db.api.jobs import clean
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query import nominate
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.address import Address
from subnom_db.model.arrays import object_array
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.records import Example
from subnom_db.model.results import Nomination
from subnom_db.service.pages.evidence import evidence_in_words
from subnom_db.service.pages.pictures import radial_tree

MARKUP = "\"'><marquee onstart=x> &#/\\:@?{{7*7}}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def crawl(http, start, follows):
    """The text of each page that is reached. Every one must load, and hold none of a user's markup."""
    pages, waiting = {}, list(start)
    while waiting:
        if (path := waiting.pop()) in pages:
            continue
        response = http.get(path)
        assert response.status_code == 200, path
        assert response.headers["content-security-policy"].startswith("default-src 'none';")
        page = Page(response.text)
        assert not page.tags & {"marquee", "onstart"}, path
        if ".svg" in path:
            ElementTree.fromstring(response.text)
            assert "No picture" not in page.text and not re.search(r"[ML ]nan\b", response.text), path
        pages[path] = page.text
        links = {urljoin(path, link).partition("#")[0] for link in page.links}
        assert all(link.startswith(("/", "https://www.reddit.com/")) for link in links)
        waiting += [link for link in links if link.startswith("/") and follows(link)]
    return pages


def test_names_and_notes_stay_text_on_every_page(store, service, name):
    graph, hierarchy = mirrored_brain(2)
    properties = {MARKUP: object_array([MARKUP] * graph.n_vertices), "link": graph.ids * 0 + "javascript:x"}
    graph = replace(graph, ids=graph.ids + MARKUP, properties=properties, coordinate_names=())
    blocks = {tuple(part + MARKUP for part in path): members for path, members in hierarchy.blocks.items()}
    root = Address(save_graph(store, name + MARKUP, graph, Hierarchy(blocks)).name)
    example, scope = root.at(("left" + MARKUP, "region_01" + MARKUP)), root.at(("right" + MARKUP,))
    queries = [nominate.nominate(store, example, scope, vertices=each).id for each in (False, True)]
    for query in queries:
        vertex = review.next_question(store, query).vertex
        review.verdict(store, query, vertex, "yes", reviewer=MARKUP, note=MARKUP)
    run = clean.clean(store, root, communities=2, outliers=0.1, starts=1).id

    start = [f"/?{urlencode({'text': name + MARKUP})}", f"/cleaning/runs/{run}"]
    start += [f"/queries/{query}" for query in queries]
    with client(service.url, tokens.add_token(store, MARKUP)) as http:
        pages = crawl(http, start, lambda link: any(each in link for each in [name, *queries]))
        pages |= crawl(http, ["/", "/queries", "/cleaning", "/reference"], lambda link: False)
    assert len(pages) > 25
    assert pages[f"/queries/{queries[0]}/history"].count(MARKUP) >= 5
    missing = Page(service.http.get("/block", params={"address": "<marquee>"}).text)
    assert "<marquee>" in missing.text and "marquee" not in missing.tags


def test_every_reddit_page_loads_with_its_pictures(store, service, reddit):
    service.post("/api/watchlist/add", graph=reddit, subreddits=["stampswap", "teatalk", "notyet"])
    query = nominate.nominate(store, f"{reddit}:2024-03/kitefliers", f"{reddit}:2024-04").id
    start = [
        f"/watchlist?graph={reddit}",
        f"/queries/{query}/review",
        f"/block?address={reddit}:2024-01/teatalk",
    ]
    pages = crawl(
        service.http, start, lambda link: (query in link and "offset" not in link) or "/track" in link
    )
    assert "Not seen yet" in pages[start[0]] and "no convincing successor" in pages[start[0]]
    assert "threads" in pages[f"/queries/{query}/example.svg?number=0"]


def test_a_replaced_example_is_not_drawn_as_if_it_were_the_same(store, service, brain, name):
    save_graph(store, name, *mirrored_brain(3))
    query = nominate.nominate(store, f"{name}:left/region_03", f"{brain}:right", delta="size").id
    assert "<path" in service.http.get(f"/queries/{query}/example.svg").text
    save_graph(store, name, *mirrored_brain(3, seed=1), replace=True)
    assert "replaced" in service.http.get(f"/queries/{query}/example.svg").text


def test_a_sketch_keeps_coordinates_and_its_focus(store, brain, name):
    left, right = (sketch(store, Example(f"{brain}:{side}/region_02")) for side in ("left", "right"))
    assert left.points[:, 0].mean() < 0.5 < right.points[:, 0].mean()
    assert left.points[:, 1].mean() == pytest.approx(right.points[:, 1].mean(), abs=0.05)

    graph = replace(mirrored_brain(4)[0], coordinate_names=())
    save_graph(store, name, graph)
    whole = sketch(store, Example(name))
    assert (len(whole.points), whole.size) == (MAX_POINTS_LAID_OUT, graph.n_vertices)
    assert (np.abs(whole.points - 0.5) <= 0.5 + 1e-9).all()
    star = sketch(store, Example(name), focus=graph.ids[5])
    assert len(star.points) == 1 + graph.adjacency[[5]].nnz and star.focus is not None


def test_leaving_edges_out_of_a_sketch_makes_up_no_hubs(store, corrupted, cleaning):
    community = sketch(store, Example(f"{corrupted[0]}@{cleaning}:0"))
    degrees = np.bincount(community.lines.ravel())
    assert len(community.lines) == MAX_LINES and degrees.max() < 2 * np.median(degrees)


def test_evidence_is_worded_against_the_rivals():
    columns = {"positions": [0.1, 0.5, 0.6, 0.9, 0.9], "other": [1.0, 0.2, 0.5, 0.3, 0.6], "same": [1.0] * 5}
    rows = [
        Nomination(
            "q", "e", n, "g", None, block="b", evidence={kind: values[n] for kind, values in columns.items()}
        )
        for n in range(5)
    ]
    assert evidence_in_words(rows[:3], rows) == [
        ["Closest of all: position.", "Further than most: other."],
        ["Closest of all: other.", "Closer than most: position."],
        ["Ordinary: position, other."],
    ]


@given(st.integers(0, 30).flatmap(lambda n: st.tuples(*(st.integers(-1, i - 1) for i in range(n)))))
def test_a_reply_is_drawn_further_out_than_what_it_answers(parents):
    lines = radial_tree(parents)
    assert len({line[:2] for line in lines}) == len(parents)
    for (x, y, *above), parent in zip(lines, parents, strict=True):
        assert tuple(above) == (lines[parent][:2] if parent >= 0 else (0, 0))
        assert math.hypot(*above) < math.hypot(x, y) <= 1.001
