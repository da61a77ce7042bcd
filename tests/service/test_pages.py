import math
import re
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser
from typing import get_args
from urllib.parse import urlencode, urljoin
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.service_load import client
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.catalog.comparison import compare
from subnom_db.api.catalog.sketch import MAX_LINES, MAX_POINTS_LAID_OUT, sketch
from subnom_db.api.jobs import clean
from subnom_db.api.jobs import runner as jobs
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query import nominate
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.engine.explain.pairing import Pairing
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted
from subnom_db.model.address import Address
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.results import Nomination
from subnom_db.model.types import Types
from subnom_db.service.pages.evidence import evidence_in_words
from subnom_db.service.pages.pictures import radial_tree
from subnom_db.service.schedule import Every, Schedule, in_words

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
    pages, waiting, kinds = {}, list(start), Counter()
    while waiting:
        path = waiting.pop()
        # Pages that differ only in their parameters' values are alike, so a few of each will do.
        kinds[kind := re.sub(r"=[^&]*", "", path)] += path not in pages
        if path in pages or (kinds[kind] > 3 and path not in start):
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
        own = [link for link in sorted(links) if link.startswith("/") and not link.startswith("/api/")]
        waiting += filter(follows, own)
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
    with client(service.url, tokens.add_token(store, MARKUP, "owner", same_person=True)) as http:
        pages = crawl(http, start, lambda link: any(each in link for each in [name, *queries]))
        lists = ["/", "/queries", "/cleaning", "/jobs", "/data", "/people", "/reference"]
        pages |= crawl(http, lists, lambda link: False)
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


def test_a_sketch_keeps_coordinates_and_its_focus():
    graph, hierarchy = mirrored_brain(4)
    left, right = (sketch(hierarchy.subgraph(graph, (side, "region_02"))) for side in ("left", "right"))
    assert left.points[:, 0].mean() < 0.5 < right.points[:, 0].mean()
    assert left.points[:, 1].mean() == pytest.approx(right.points[:, 1].mean(), abs=0.05)

    whole = sketch(Subgraph.whole(replace(graph, coordinate_names=())), focus=graph.ids[5])
    assert (len(whole.points), whole.size) == (MAX_POINTS_LAID_OUT, graph.n_vertices)
    assert (np.abs(whole.points - 0.5) <= 0.5 + 1e-9).all()
    drawn = [vertex.id for vertex in whole.vertices]
    assert drawn[whole.focus] == graph.ids[5] and set(graph.ids[graph.adjacency[[5]].indices]) <= set(drawn)


def test_leaving_edges_out_of_a_sketch_makes_up_no_hubs():
    community = sketch(Subgraph.whole(draw(planted([50], 0.65, 0)).graph))
    degrees = np.bincount(community.lines.ravel())
    assert len(community.lines) == MAX_LINES and degrees.max() < 2 * np.median(degrees)


def test_a_comparison_marks_what_is_missing_extra_or_of_another_type():
    def path(ids, types, edges):
        ends = np.array(edges).T
        return Subgraph.whole(
            Graph(object_array(ids), *ends, np.ones(len(edges)), vertex_types=Types.of(map(list, types)))
        )

    example = path("abcd", "PPQP", [(0, 1), (1, 2), (2, 3)])
    candidate = path("wxyz", "PPPP", [(0, 1), (1, 2), (2, 0), (3, 0)])
    ours, theirs = compare(
        Pairing(example, candidate, np.array([0, 1, 2, -1]), "hand"), use_coordinates=False
    )
    assert (ours.partners, theirs.partners) == (["w", "x", "y", None], ["a", "b", "c", None])
    assert ours.vertex_differences == ["", "", "changed", "missing"]
    assert theirs.vertex_differences == ["", "", "changed", "extra"]
    assert ours.points[:3] == theirs.points[:3]
    marked = [
        sorted(
            (edge.source, edge.target, mark)
            for edge, mark in zip(side.picture.edges, side.edge_differences, strict=True)
            if mark
        )
        for side in (ours, theirs)
    ]
    assert marked == [[(2, 3, "missing")], [(2, 0, "extra"), (3, 0, "extra")]]


def test_tags_say_what_was_answered_about_what(store, service, brain):
    query = service.query(brain)
    first, second = catalog.show(store, query, top=2)
    review.verdict(store, query, first.members[0], "no", reviewer="one")
    for reviewer, answer in (("one", "yes"), ("two", "no")):
        review.verdict(store, query, second.block, answer, reviewer=reviewer)
    text = Page(service.http.get(f"/queries/{query}").text).text
    assert "Neurons: 1 no" in text and "Disputed: 1 yes, 1 no" in text and "Unsure" not in text
    asked = review.next_question(store, query, reviewer="operator").vertex
    graph = catalog.graph(store, brain)
    neighbours = graph.adjacency[graph.positions([asked])].nnz
    assert f"{neighbours} in the graph" in service.http.get(f"/queries/{query}/review").text


def test_undo_says_when_an_earlier_answer_counts_again(store, service, brain):
    query = service.query(brain)
    for answer in ("yes", "no"):
        assert "counts again" not in service.http.get(f"/queries/{query}/review").text
        review.verdict(store, query, f"{brain}:right/region_01", answer, reviewer="operator")
    assert "Your earlier answer, yes, counts again" in service.http.get(f"/queries/{query}/review").text


def test_skipped_runs_push_no_real_one_off_the_page_and_news_stays_until_it_is_seen(
    store, reviewer, corrupted, name
):
    jobs.add_job(store, name, corrupted[0], "@daily", communities=2, outliers=0.1, starts=1)
    (real,) = jobs.run_jobs(store, [name], even_if_early=True)
    for _ in range(31):
        jobs.run_jobs(store, [name], even_if_early=True)
    assert f"/jobs/job?name={name}" in reviewer.http.get("/").text
    first, second = (reviewer.http.get("/jobs/job", params={"name": name}).text for _ in range(2))
    assert real.run in first and "that you have not opened" in first and "that you have not opened" in second
    reviewer.post("/api/me/seen", subject=f"job {jobs.job(store, name).id}", things=[real.id])
    assert f"/jobs/job?name={name}" not in reviewer.http.get("/").text
    jobs.remove_job(store, name)


@given(st.sampled_from(get_args(Every)), st.times(), st.integers(0, 6))
def test_a_schedule_reads_back_from_its_cron_expression(every, at, weekday):
    cron = Schedule(every, at, weekday).cron
    assert Schedule.of(cron).cron == cron and Schedule.of(cron).every == every and "*" not in in_words(cron)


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
