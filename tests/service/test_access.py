import re
import signal
import subprocess
from datetime import timedelta

import httpx
import psutil
import pytest

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.planning import plan_job, store_job
from subnom_db.api.query import nominate
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens
from subnom_db.model.errors import InputError, NotFoundError
from subnom_db.service.limits import MAX_REQUEST_BYTES
from subnom_db.service.settings import ServiceSettings
from subnom_db.store.tokens import Person

PAGES = [
    "/",
    "/queries",
    "/watchlist",
    "/cleaning",
    "/reference",
    "/block.svg",
    "/openapi.json",
    "/no-such-page",
]


def test_everything_but_health_and_signing_in_needs_a_token(service, stranger):
    described = service.get("/openapi.json")["paths"]
    requests = [
        (method, path) for path, methods in described.items() for method in methods if "/api/" in path
    ]
    assert len(requests) > 30
    for method, path in requests + [("get", path) for path in PAGES]:
        for headers in (
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": f"Bearer {tokens.new_secret()}"},
        ):
            assert stranger.request(method, path, headers=headers).status_code == 401, path
    for path in ("/health", "/ready", "/sign-in", "/static/app.js"):
        assert stranger.get(path).status_code == 200


def test_the_link_signs_in_with_a_cookie_that_scripts_cannot_read(service, stranger):
    response = stranger.get("/sign-in", params={"token": service.token})
    assert (response.status_code, response.headers["location"]) == (303, "/")
    assert {"httponly", "samesite=lax"} <= set(response.headers["set-cookie"].lower().split("; "))
    assert stranger.get("/api/me").json() == {
        "reviewer": "operator",
        "role": "owner",
        "cypher_allowed": False,
    }
    ((cookie, session),) = stranger.cookies.items()
    assert session != service.token
    assert stranger.get("/api/me", headers={"Authorization": f"Bearer {session}"}).status_code == 401
    stranger.post("/sign-out", headers={"Origin": service.url})
    for old in (session, service.token):
        assert stranger.get("/api/me", headers={"Cookie": f"{cookie}={old}"}).status_code == 401


def test_a_session_ends_with_its_token_or_its_time_and_ends_no_other(store, name, monkeypatch):
    token = tokens.add_token(store, name)
    first, second = (tokens.start_session(store, token) for _ in range(2))
    monkeypatch.setattr(tokens, "SESSION_LENGTH", timedelta(seconds=-1))
    expired = tokens.start_session(store, token)
    tokens.end_session(store, first)
    holders = [tokens.session_holder(store, each, {}) for each in (first, second, expired)]
    assert holders == [None, Person(name, "reviewer"), None]
    tokens.revoke_token(store, name)
    assert tokens.session_holder(store, second, {}) is None


def test_a_token_that_was_stored_without_a_role_is_a_reviewers(store, reviewer, name):
    with store.session("WRITE") as session:
        session.run("MATCH (token:SubnomToken {reviewer: $name}) REMOVE token.role", name=name).consume()
    assert reviewer.get("/api/me")["role"] == "reviewer"


def test_only_an_owner_loads_drops_writes_back_and_invites(store, service, reviewer, brain, name):
    described = service.get("/openapi.json")["paths"]
    for path, methods in described.items():
        for method, operation in methods.items():
            refused = reviewer.http.request(method, path, json={}).json().get("error") == "owners_only"
            assert refused == operation["description"].startswith("For owners"), path
    assert [reviewer.http.get(path).status_code for path in ("/data", "/people")] == [403, 403]
    assert reviewer.http.post("/api/drop", json={"name": brain}).status_code == 403
    invited = service.post("/api/tokens", reviewer=f"{name} two", role="owner")["token"]
    assert reviewer.http.get("/api/tokens", headers={"Authorization": f"Bearer {invited}"}).status_code == 200


@pytest.mark.parametrize(
    ("then", "goes_to"),
    [("/queries?offset=1", "/queries?offset=1"), ("//a.invalid", "/"), ("/\\a.invalid", "/"), ("/\t/a", "/")],
)
def test_signing_in_returns_only_to_a_page_of_the_service(service, stranger, then, goes_to):
    pasted = f" {service.url}/sign-in?token={service.token}\n"
    response = stranger.post(
        "/sign-in", data={"token": pasted, "then": then}, headers={"Origin": service.url}
    )
    assert response.headers["location"] == goes_to


def test_a_wrong_token_is_named_and_not_echoed(stranger):
    response = stranger.get("/sign-in?token=mistyped-secret")
    assert response.status_code == 401
    assert "That link is wrong" in response.text and "mistyped-secret" not in response.text


@pytest.mark.parametrize("origin", [None, "null", "http://other.invalid", "http://127.0.0.1:1"])
def test_a_cookie_writes_only_from_the_services_own_pages(store, service, stranger, brain, origin):
    query = service.query(brain)
    stranger.get("/sign-in", params={"token": service.token})
    path, body = f"/api/queries/{query}/verdicts", {"block": f"{brain}:right/region_01", "answer": "yes"}
    refused = stranger.post(path, json=body, headers={"Origin": origin} if origin else {})
    assert (refused.status_code, refused.json()["error"]) == (403, "cross_site")
    assert "access-control-allow-origin" not in refused.headers
    assert review.verdicts(store, query) == []
    assert stranger.post(path, json=body, headers={"Origin": service.url}).status_code == 200


@pytest.mark.parametrize("public_url", ["https://subnom.example", "HTTPS://Subnom.Example:443/"])
def test_only_known_host_names_are_answered(service, start_service, public_url):
    assert service.http.get("/api/me", headers={"Host": "localhost:1"}).status_code == 200
    assert service.http.get("/api/me", headers={"Host": "subnom.example"}).json()["error"] == "wrong_host"
    with start_service(public_url=public_url) as proxied:
        headers = {"Host": "subnom.example", "Origin": "https://subnom.example"}
        response = proxied.http.post("/sign-in", data={"token": proxied.token}, headers=headers)
        assert response.status_code == 303 and "Secure" in response.headers["set-cookie"]


def test_a_reviewers_token_names_the_author_until_it_is_revoked(store, service, reviewer, name, brain):
    query = service.query(brain)
    body = {"block": f"{brain}:right/region_01", "answer": "no"}
    assert reviewer.post(f"/api/queries/{query}/verdicts", **body)["verdict"]["reviewer"] == name
    posing = reviewer.http.post(f"/api/queries/{query}/verdicts", json=body | {"reviewer": "operator"})
    assert posing.status_code == 422
    assert tokens.revoke_token(store, name) == 1
    assert reviewer.http.get("/api/me").json()["error"] == "wrong_token"
    assert [each.reviewer for each in review.verdicts(store, query)] == [name]
    with pytest.raises(NotFoundError):
        tokens.revoke_token(store, name)


def test_the_token_commands_store_only_a_hash(store, subnom, name):
    secret = subnom("tokens", "add", name).stdout.strip()
    assert tokens.token_holder(store, secret, {}) == Person(name, "reviewer")
    with store.session() as session:
        (stored,) = session.run(
            "MATCH (t:SubnomToken {reviewer: $name}) RETURN properties(t)", name=name
        ).value()
    assert secret[-32:] not in str(stored) and tokens.token_holder(store, stored["hash"], {}) is None
    (listed,) = [row for row in subnom.json("tokens", "list") if row["reviewer"] == name]
    assert set(listed) == {"id", "reviewer", "created", "role"}
    subnom("tokens", "revoke", listed["id"])
    assert tokens.token_holder(store, secret, {}) is None


def test_no_cypher_runs_unless_the_operator_allows_it(store, service, start_service, brain):
    example, scope, where = f"{brain}:left/region_03", f"{brain}:right", "b.name <> 'region_03'"
    stored = nominate.nominate(store, example, scope, where=where)
    review.verdict(store, stored.id, stored.nominations[0].block, "yes")
    cypher = f"MATCH (b:SubnomBlock {{address: '{example}'}}) RETURN b"
    requests = [
        ("/api/queries", {"examples": [example], "scope": scope, "where": where}),
        ("/api/queries", {"cypher": cypher, "scope": scope}),
        (f"/api/queries/{service.query(brain)}/rerun", {"where": where}),
        (f"/api/queries/{stored.id}/rerun", {}),
        (f"/api/queries/{stored.id}/widen", {}),
    ]
    standing = {"name": stored.id, "query": stored.id, "every": "day"}
    assert service.http.post("/api/jobs", json=standing).json()["error"] == "cypher_off"
    before = len(catalog.queries(store, brain))
    for path, body in requests:
        assert service.http.post(path, json=body, params={"wait": 60}).json()["error"] == "cypher_off"
    assert len(catalog.queries(store, brain)) == before
    assert service.post(f"/api/queries/{stored.id}/rerun", where=None)["result"]["query"]["candidates"] == 6
    with start_service(allow_cypher=True) as allowing:
        counts = [allowing.post(path, **body)["result"]["query"]["candidates"] for path, body in requests]
        assert counts == [5, 6, 5, 5, 4]
        writing = allowing.http.post("/api/queries", json={"cypher": "CREATE (n) RETURN n", "scope": scope})
        assert writing.status_code == 422


def test_a_body_can_reach_the_limit_and_not_pass_it(service, stranger):
    def send(size, chunked):
        body = b'{"name": "no such job"}'.ljust(size)
        headers = {"Content-Type": "application/json"}
        return service.http.post(
            "/api/jobs/remove", content=iter([body]) if chunked else body, headers=headers
        )

    for chunked in (False, True):
        assert send(MAX_REQUEST_BYTES, chunked).status_code == 404
        assert send(MAX_REQUEST_BYTES + 1, chunked).json()["error"] == "over_limit"
    assert (
        stranger.post("/sign-in", content=b"x" * 40_000, headers={"Origin": service.url}).status_code == 413
    )


@pytest.mark.parametrize(
    "wrong", [{"token": "short"}, {"token": "a b" * 20}, {"public_url": "subnom.example"}]
)
def test_unsafe_settings_are_refused(wrong):
    with pytest.raises(InputError):
        ServiceSettings("operator", **wrong)


def test_serve_prints_a_link_listens_on_loopback_and_stops_cleanly(store, subnom, monkeypatch):
    monkeypatch.delenv("SUBNOM_TOKEN", raising=False)
    command = [subnom.path, "serve", "--port", "0", "--reviewer", "first", "--no-jobs"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            (link,) = re.findall(r"http://\S+", process.stdout.readline())
            with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as http:
                assert "Find more like this" in http.get(link).text
            (listening,) = [each.laddr for each in process.net_connections() if each.status == "LISTEN"]
            assert listening.ip == "127.0.0.1"
            assert "Address already in use" in subnom("serve", "--port", listening.port, expect=1).stderr
        finally:
            process.send_signal(signal.SIGINT)
        output = "".join(process.communicate(timeout=60))
        assert process.returncode == 0
    assert link.rpartition("=")[2] not in output and "Traceback" not in output


def test_no_request_sets_a_webhook_and_only_an_owner_changes_a_job_that_has_one(
    store, service, reviewer, corrupted, brain, name
):
    job = {"name": name, "address": corrupted[0], "cron": "0 0 29 2 *"}
    hook = f"{service.url}/a-secret"
    assert service.http.post("/api/jobs", json=job | {"webhook": hook}).status_code == 422
    assert reviewer.http.post("/api/jobs", json=job | {"refresh": True}).status_code == 403
    store_job(store, plan_job(store, **job), replace=False, webhook=hook)
    for path, more in (("/api/jobs", {"replace": True}), ("/api/jobs/change", {})):
        assert reviewer.http.post(path, json=job | {"address": brain} | more).status_code == 403
    changed = service.post("/api/jobs/change", name=name, timezone="Asia/Tokyo")
    assert changed["has_webhook"] and changed["address"] == corrupted[0]
    assert "a-secret" not in str(changed) + service.http.get("/jobs/job", params={"name": name}).text
    service.post("/api/jobs/remove", name=name)
