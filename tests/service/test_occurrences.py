"""Counting and streaming over HTTP."""

import json

TRIANGLE = "(a)--(b)--(c)--(a) WHERE a.id <> '`) DETACH DELETE a //'"


def test_a_pattern_is_counted_and_streamed_without_leave_to_run_cypher(service, brain):
    body = {"pattern": TRIANGLE, "scope": f"{brain}:left/region_03"}
    counted = service.post("/api/queries/count", **body)["result"]
    *rows, last = map(json.loads, service.http.post("/api/queries/occurrences", json=body).text.splitlines())
    assert (
        last == counted == {"occurrences": len({frozenset(row["members"]) for row in rows}), "complete": True}
    )
    assert rows and list(rows[0]["mapping"]) == ["a", "b", "c"]


def test_a_refusal_comes_before_the_stream(service, brain):
    for change, error in ({"pattern": "(a)-[*]-(b) WHERE f(a)"}, "f()"), ({"where": "v.x > 0"}, "cypher_off"):
        refused = service.http.post(
            "/api/queries/occurrences", json={"pattern": "()", "scope": brain} | change
        )
        assert refused.is_client_error and error in refused.text
    ranked = service.http.post(
        "/api/queries", json={"pattern": "()", "scope": brain, "candidates": "RETURN 1"}
    )
    assert ranked.json()["error"] == "cypher_off"
