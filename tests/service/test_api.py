from dataclasses import asdict

import pytest

from subnom_db.api.catalog import dropping, finding
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query import explain, nominate
from subnom_db.api.reddit import track as reddit_track
from subnom_db.api.review import verdicts as review
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.service.limits import MAX_CLEANING_SECONDS, MAX_PAGE_SIZE


def every_page(service, path, limit, **parameters):
    items, offset = [], 0
    while offset is not None:
        page = service.get(path, offset=offset, limit=limit, **parameters)
        assert 0 < len(page["items"]) <= limit
        items, offset = items + page["items"], page["next_offset"]
    return items


def test_a_query_gives_what_python_gives(store, service, brain):
    example, scope = f"{brain}:left/region_03", f"{brain}:right"
    result = service.post("/api/queries", examples=[example], scope=scope, top=4, delta="signature")["result"]
    expected = nominate.nominate(store, example, scope, top=4, delta="signature").nominations
    query = result["query"]["id"]
    assert [row["block"] for row in result["nominations"]["items"]] == [row.block for row in expected]
    assert service.get(f"/api/queries/{query}") == result["query"]
    assert query in [each["id"] for each in every_page(service, "/api/queries", 50, graph=brain)]


def test_an_example_can_be_vertex_ids_and_the_ranking_vertices(service, brain):
    ids = every_page(service, "/api/blocks/members", 7, address=f"{brain}:left/region_03")
    query = service.query(brain, examples=[], vertex_ids=ids, vertices=True)
    top = {row["vertex"] for row in service.get(f"/api/queries/{query}/nominations", limit=5)["items"]}
    assert top <= set(service.get("/api/blocks/members", address=f"{brain}:right/region_03")["items"])


@pytest.mark.parametrize("limit", [1, 4, 6, MAX_PAGE_SIZE])
def test_pages_add_up_to_the_whole(store, service, brain, limit):
    blocks = [row.block for row in catalog.blocks(store, f"{brain}:left")]
    assert [
        row["block"] for row in every_page(service, "/api/blocks", limit, address=f"{brain}:left")
    ] == blocks
    found = every_page(service, "/api/blocks/search", limit, text=f"REG {brain} left")
    assert [row["block"] for row in found] == blocks
    nominations = every_page(service, f"/api/queries/{service.query(brain)}/nominations", limit)
    assert [row["rank"] for row in nominations] == [1, 2, 3, 4, 5, 6]


def test_search_takes_text_literally_and_puts_the_closest_name_first(store, service, brain, reddit):
    def found(text):
        return [row.block for row in finding.find_blocks(store, text)]

    assert found(f"{brain} left")[0] == f"{brain}:left"
    assert found(f"r/KiteFliers {reddit}") == [f"{reddit}:2024-0{month}/kitefliers" for month in (1, 2, 3)]
    assert found(f"{brain} .*") == found(f"{brain} ') RETURN 1 //") == found("  ") == []
    grown = service.query(brain, grow=True)
    assert catalog.blocks(store, f"{brain}@{grown}") and found(grown) == []


def test_the_first_scope_suggested_is_the_other_side_or_the_next_period(store, brain, reddit):
    related = finding.suggest_scopes(store, f"{brain}:right/region_01").related
    assert related[:2] == [f"{brain}:left", f"{brain}:right"]
    periods = [
        each.partition(":")[2] for each in finding.suggest_scopes(store, f"{reddit}:2024-03/teatalk")[0]
    ]
    assert periods[:4] == ["2024-04", "2024-02", "2024-01", "2024-03"]


def test_only_the_same_part_of_another_scan_is_a_related_scope(store, name, monkeypatch):
    scan, other, unrelated = (
        save_graph(store, f"{name}{number}", *made)
        for number, made in enumerate([mirrored_brain(2), mirrored_brain(2, seed=1), mirrored_brain(2)[:1]])
    )
    monkeypatch.setattr(finding, "graphs", lambda store: [unrelated, other, scan])
    assert finding.suggest_scopes(store, f"{scan.name}:left/region_01") == (
        [f"{scan.name}:right", f"{scan.name}:left", f"{other.name}:left"],
        [unrelated.name],
    )
    assert finding.suggest_scopes(store, unrelated.name).related == []


def test_expand_align_and_patterns_give_what_python_gives(store, service, brain):
    def same(path, expected, **body):
        rows = service.post(f"/api/queries{path}", **body)["result"]["nominations"]["items"]
        assert rows and [(row["vertex"], row["partner"], row["size"]) for row in rows] == [
            (row.vertex, row.partner, row.size) for row in expected
        ]

    left, right = f"{brain}:left/region_03", f"{brain}:right/region_03"
    ours, theirs = (catalog.graph(store, each).ids.tolist() for each in (left, right))
    same("/expand", nominate.expand(store, ours[:3], brain, top=5), vertex_ids=ours[:3], scope=brain, top=5)
    known = [[ours[0], theirs[0]]]
    same("/align", nominate.align(store, left, right, known=known), first=left, second=right, known=known)
    triangle = {"pattern": "(a)--(b)--(c)--(a)", "exact": True, "top": 3}
    same("", nominate.nominate(store, scope=right, **triangle), scope=right, **triangle)
    as_path = service.http.post("/api/queries/align", json={"first": left, "second": right, "known": "a.csv"})
    assert "`known` should be" in as_path.json()["detail"]


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"scope": "{brain}:rigth"}, 404, "Did you mean right"),
        ({"scope": ":"}, 422, "is not an address"),
        ({"examples": []}, 422, "at least one example"),
        ({"delta": "signatrue"}, 404, "Did you mean signature"),
        ({"top": 0}, 422, "`top` should be greater than or equal to 1."),
        ({"tpo": 3}, 422, "`tpo` is not a setting"),
        ({"file": "/some/path"}, 422, "`file` is not a setting"),
    ],
)
def test_an_error_names_its_cause(service, brain, changes, status, cause):
    body = {"examples": [f"{brain}:left/region_03"], "scope": "{brain}:right"} | changes
    response = service.http.post(
        "/api/queries?wait=60", json=body | {"scope": body["scope"].format(brain=brain)}
    )
    assert response.status_code == status and cause in response.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [b"{", b"\xff", b"[" * 100_000, b'{"scope": "\\ud800"}', b'{"\\ud800": 1}', b'{"top": NaN}', b"9" * 5000],
)
def test_broken_json_is_the_callers_error(service, body):
    response = service.http.post("/api/queries", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422) and response.json()["detail"]


def test_verdicts_move_the_ranking_and_undo_moves_it_back(store, service, reviewer, brain):
    path = f"/api/queries/{service.query(brain)}"
    before = reviewer.get(f"{path}/next")
    first = before["top"][0]["name"]
    body = {"block": first, "answer": "no", "note": "too small", "id": "mine"}
    after = reviewer.post(f"{path}/verdicts", **body)
    assert after["top"][0]["name"] != first
    assert reviewer.post(f"{path}/verdicts", **body) == after
    assert service.get(f"{path}/nominations")["items"][0]["block"] == after["top"][0]["name"]
    assert service.http.post(f"{path}/undo", json={"verdict": "mine"}).json()["error"] == "not_yours"
    assert reviewer.post(f"{path}/undo")["top"] == before["top"]
    history = every_page(service, f"{path}/verdicts", 1)
    assert [(row["answer"], row["note"]) for row in history] == [("no", "too small"), ("undo", "")]
    assert service.get(f"{path}/verdicts", current=True)["items"] == []


@pytest.mark.parametrize("target", [{}, {"vertex": "1", "block": "region_01"}])
def test_a_verdict_is_about_one_thing(store, service, brain, target):
    query = service.query(brain)
    assert (
        service.http.post(f"/api/queries/{query}/verdicts", json=target | {"answer": "yes"}).status_code
        == 422
    )
    assert review.verdicts(store, query) == []


def test_an_explanation_is_pythons_with_its_pairs_in_pages(store, service, brain):
    query = service.query(brain)
    expected = explain.explain_query(store, query, 1)
    for which in ({}, {"rank": 1}, {"name": expected.block}):
        found = service.get(f"/api/queries/{query}/explanation", limit=3, wait=60, **which)["result"]
        assert (found["block"], found["sentences"]) == (expected.block, expected.sentences)
        assert found["pairs"] == {"items": list(map(asdict, expected.pairs[:3])), "next_offset": 3}


def test_a_dropped_querys_questions_are_gone_too(store, service, name):
    save_graph(store, name, *mirrored_brain(3))
    path = f"/api/queries/{service.query(name)}"
    vertex = service.get(f"{path}/next")["question"]["vertex"]
    dropping.drop(store, name)
    assert service.http.post(f"{path}/verdicts", json={"vertex": vertex, "answer": "yes"}).status_code in (
        404,
        409,
    )
    assert service.http.get(f"{path}/nominations").status_code == 404


def test_tracking_watching_and_deciding(store, reviewer, name, reddit):
    assert (
        "kitefliers"
        in reviewer.post("/api/watchlist/add", graph=reddit, subreddits=["r/kitefliers"])["subreddits"]
    )
    tracks = reviewer.get("/api/watchlist", graph=reddit, wait=60)["result"]["items"]
    (lead, *_) = next(track["leads"] for track in tracks if track["subreddit"] == "kitefliers")
    assert lead["successor"] == "windriders"
    swept = reviewer.get("/api/sweep", graph=reddit, wait=60)["result"]["items"]
    assert [row["successor"] for row in swept] == ["windriders"]
    assert reviewer.get("/api/activity", address=f"{reddit}:2024-04/windriders")["threads"] > 0

    pair = {"graph": reddit, "subreddit": "stampswap", "successor": "windriders"}
    reviewer.post("/api/lineage", **pair, confirmed=False, note="other people")
    decided = reviewer.get("/api/lineage", graph=reddit, history=True)["items"][-1]
    assert (decided["reviewer"], decided["note"], decided["confirmed"]) == (name, "other people", False)
    leads = reviewer.get("/api/track", graph=reddit, subreddit="stampswap", wait=60)["result"]["leads"]
    assert "windriders" not in [row["successor"] for row in leads]
    reviewer.post("/api/watchlist/remove", graph=reddit, subreddits=["kitefliers"])
    assert "kitefliers" not in [track.subreddit for track in reddit_track.watchlist(store, reddit)]


def test_cleaning_finds_the_outliers_within_a_time_limit(service, corrupted):
    graph, outliers = corrupted
    found = service.post("/api/cleanings", address=graph, communities=2, outliers=0.1)["result"]
    run = found["run"]
    assert run["settings"]["time_limit"] == MAX_CLEANING_SECONDS
    assert found["connectivity"][0][0] == pytest.approx(0.65, abs=0.06)
    assert service.get(f"/api/cleanings/{run['id']}") == found
    assert service.get("/api/cleanings", graph=graph)["items"][0] == run
    rows = every_page(service, f"/api/cleanings/{run['id']}/vertices", 30)
    assert len(rows) == 100 and len({row["vertex"] for row in rows[:10] if row["outlier"]} & outliers) >= 8


def test_jobs_are_added_run_and_removed(service, corrupted, reddit, name):
    # A name is text, so it travels in a body and never in a path.
    cleaner, watcher = f"../{name}?", f"{name} watch"
    service.post("/api/jobs", name=cleaner, address=corrupted[0], cron="0 3 * * *", communities=2, starts=1)
    service.post("/api/jobs", name=watcher, address=reddit, cron="0 3 * * *", watch=["teatalk"])
    assert service.post("/api/jobs/run", name=watcher)["result"]["findings"][0]["status"] == "active"
    done = service.post("/api/jobs/run", name=cleaner)["result"]
    assert done["status"] == "succeeded"
    assert service.get("/api/jobs/history", name=cleaner)["items"] == [done]
    assert done["run"] in service.http.get("/jobs/job", params={"name": cleaner}).text
    assert "teatalk" in service.http.get("/jobs/job", params={"name": watcher}).text
    for job in (cleaner, watcher):
        service.post("/api/jobs/remove", name=job)
    assert not [job for job in service.get("/api/jobs", limit=1000)["items"] if name in job["name"]]
    assert service.http.get(f"/cleaning/runs/{done['run']}").status_code == 200
