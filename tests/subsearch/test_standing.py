import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs import kinds
from subnom_db.api.jobs.planning import plan_job, store_job
from subnom_db.api.jobs.runner import add_job, change_job, job, job_history, run_jobs
from subnom_db.api.loading.files import load_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.query.recording import show
from subnom_db.api.review.verdicts import verdict
from subnom_db.model.errors import DatabaseError, InputError
from subnom_db.store import deliveries

YEARLY = "0 0 1 1 *"
PATTERN = "(a:Person)-[:OWNS]->(:Phone)<-[:OWNS]-(b:Person), (a)-[:DRIVES]->(:Car)"


def case(number):
    return {f"a{number}", f"b{number}", f"phone{number}", f"car{number}"}


@pytest.fixture
def cases(store, name, load, tmp_path):
    """Writes the files of a graph that holds the numbered cases. The first call also loads them."""
    edges, nodes = tmp_path / "edges.csv", tmp_path / "nodes.csv"

    def write(*numbers):
        first = not edges.exists()
        links = [f"p{n},t{n},OWNS" for n in range(30)] + [f"p{n},p{n + 1},KNOWS" for n in range(29)]
        kinds = [f"p{n},Person" for n in range(30)] + [f"t{n},Phone" for n in range(30)]
        for n in numbers:
            links += [f"a{n},phone{n},OWNS", f"b{n},phone{n},OWNS", f"a{n},car{n},DRIVES"]
            kinds += [f"a{n},Person", f"b{n},Person", f"phone{n},Phone", f"car{n},Car"]
        edges.write_text("\n".join(["source,target,type", *links]))
        nodes.write_text("\n".join(["id,label", *kinds]))
        if first:
            options = {"vertex_type": "label", "edge_type": "type", "directed": True}
            load_graph(store, name, edges, nodes=nodes, **options)

    return write


@pytest.fixture
def hook():
    """A server on this machine that answers with the `statuses` in turn, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 204
            server.posts.append((status, self.path, self.headers["Idempotency-Key"], body))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.posts = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def run(store, name):
    (done,) = run_jobs(store, [name], even_if_early=True)
    assert done.status != "failed", done.message
    return done


def reported(done):
    return sorted((set(match["members"]) for match in done.matches), key=min)


@pytest.mark.parametrize("settings", [{}, {"exact": True, "top": 2}])
def test_exactly_the_new_matches_are_reported_once(store, name, cases, settings):
    cases(1, 2, 3, 4)
    query = nominate(store, scope=name, pattern=PATTERN, **settings)
    add_job(store, name, cron=YEARLY, query=query.id, refresh=True)
    assert run(store, name).matches == [] and run(store, name).status == "skipped"
    assert [each.id for each in catalog.queries(store, name)] == [query.id], (
        "a ranking with no news is not kept"
    )

    cases(2, 3, 4, 5, 6)
    news = run(store, name)
    assert reported(news) == [case(5), case(6)] and "4 vertices removed" in news.message
    assert run(store, name).matches == []

    ranking = show(store, news.query)
    rejected = next(row for row in ranking if set(row.members) == case(5))
    verdict(store, news.query, rejected.block, "no", block=True)
    cases(2, 3, 4, 5, 6, 7)
    latest = run(store, name)
    assert reported(latest) == [case(7)]
    assert [set(row.members) for row in show(store, latest.query) if row.answer == "no"] == [case(5)]
    assert job_history(store, name, statuses=["succeeded"])[0] == latest


@pytest.mark.parametrize("exact", [True, False])
def test_a_pattern_that_does_not_occur_yet_is_reported_when_it_does(store, name, tmp_path, exact):
    calls = tmp_path / "calls.csv"
    calls.write_text("source,target\nann,bo\nbo,cy\ncy,di\n")
    load_graph(store, name, calls)
    query = nominate(store, scope=name, pattern="(a)--(b)--(c)--(a)", exact=exact)
    add_job(store, name, cron=YEARLY, query=query.id, refresh=True)
    assert run(store, name).matches == []
    calls.write_text(calls.read_text() + "di,bo\n")
    assert reported(run(store, name)) == [{"bo", "cy", "di"}]


def test_news_survives_a_run_that_fails_to_record_it(store, name, cases, monkeypatch):
    cases(1, 2)
    add_job(store, name, cron=YEARLY, query=nominate(store, scope=name, pattern=PATTERN).id, refresh=True)
    cases(1, 2, 3)

    def fail(*arguments, **fields):
        raise DatabaseError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(kinds, "end", fail)
        assert run_jobs(store, [name], even_if_early=True)[0].status == "failed"
    change_job(store, name, cron="@weekly")
    assert reported(run(store, name)) == [case(3)]


def test_a_failed_delivery_is_retried_and_not_doubled(store, name, cases, hook):
    cases(1, 2)
    query = nominate(store, scope=name, pattern=PATTERN).id
    store_job(
        store, plan_job(store, name, None, YEARLY, query=query, refresh=True), replace=False, webhook=hook.url
    )
    assert run(store, name).delivery is None and hook.posts == [], "no news, no post"
    assert change_job(store, name, timezone="Asia/Tokyo").has_webhook

    hook.statuses += [500, 307]
    cases(1, 2, 3)
    first = run(store, name)
    assert (first.status, first.delivery) == ("succeeded", "pending") and "500" in first.delivery_error
    assert deliveries.hold_oldest(store, name, patient=True) is None, "a runner that stays up waits a while"
    cases(1, 2, 3, 4)
    second = run(store, name)
    with ThreadPoolExecutor(3) as runners:
        assert list(runners.map(lambda _: run_jobs(store, [name]), range(3))) == [[], [], []]
    run_jobs(store, [name])
    keys = [first.id] * 3 + [second.id]
    assert [post[:3] for post in hook.posts] == list(
        zip([500, 307, 204, 204], ["/secret"] * 4, keys, strict=True)
    )
    assert [set(post[3]["matches"][0]["members"]) for post in hook.posts[2:]] == [case(3), case(4)]
    history = job_history(store, name)
    assert [(each.delivery, each.delivery_error) for each in history[:2]] == [("delivered", None)] * 2
    assert "secret" not in str([asdict(job(store, name)), first, history])


def test_refused_news_does_not_block_later_news_and_is_sent_to_a_new_webhook(store, name, cases, hook):
    cases(1, 2)
    planned = plan_job(
        store, name, None, YEARLY, query=nominate(store, scope=name, pattern=PATTERN).id, refresh=True
    )
    store_job(store, planned, replace=False, webhook=hook.url)
    hook.statuses += [429, 400]
    cases(1, 2, 3)
    first = run(store, name)
    assert first.delivery == "pending", "a rate limit passes"
    cases(1, 2, 3, "<!channel>[x](y)@everyone")
    second = run(store, name)
    assert [each.delivery for each in job_history(store, name)] == ["delivered", "refused"]
    body = hook.posts[-1][3]
    assert body["text"].startswith(f"{name}: ") and "1 new match." in body["text"]
    assert "&lt;!channel&gt;" in body["text"] and "<" not in body["text"]
    assert r"\[x\](y)" in body["content"] and body["allowed_mentions"] == {"parse": []}

    store_job(store, planned, replace=True, webhook=hook.url + "2")
    run_jobs(store, [name])
    assert [post[2] for post in hook.posts] == [first.id, first.id, second.id, first.id]
    assert hook.posts[-1][:2] == (204, "/secret2")


def test_bad_standing_queries_are_refused(store, name, load):
    load()
    query = nominate(store, f"{name}:1", name).id
    for options in [{}, {"query": query, "address": name}, {"query": query, "communities": 2}]:
        with pytest.raises(InputError):
            add_job(store, name, **options)
    with pytest.raises(InputError, match="no recorded files"):
        add_job(store, name, query=query, refresh=True)
    with pytest.raises(TypeError):
        add_job(store, name, query=query, webhook="http://127.0.0.1/")
    for url in ["ftp://127.0.0.1/", "hook", "http://", "http://127.0.0.1:port/", "http://127.0.0.1/\r\nX: y"]:
        with pytest.raises(InputError, match="webhook"):
            store_job(store, plan_job(store, name, name, YEARLY), replace=False, webhook=url)


def test_the_commands(subnom, store, name, cases, hook):
    cases(1, 2)
    query = nominate(store, scope=name, pattern=PATTERN).id
    subnom(
        "jobs", "add", name, "--query", query, "--cron", "@daily", "--refresh", "--webhook", hook.url, "--now"
    )
    cases(1, 2, 3)
    (printed,) = subnom.json("jobs", "run", name)
    assert [set(match["members"]) for match in printed["matches"]] == [case(3)]
    assert printed["delivery"] == "delivered" and [post[3]["matches"] for post in hook.posts] == [
        printed["matches"]
    ]


def test_a_new_ring_that_shares_an_account_with_the_example_is_news(store, name, tmp_path):
    def ring(*accounts):
        return [f"{a},{b}" for a, b in zip(accounts, [*accounts[1:], accounts[0]], strict=True)]

    payments = tmp_path / "payments.csv"
    rows = ["source,target", *ring(*"abcd"), *ring(*"efgh"), *(f"p{n // 3},p{n + 1}" for n in range(60))]
    payments.write_text("\n".join(rows))
    load_graph(store, name, payments, directed=True)
    add_job(store, name, cron=YEARLY, query=nominate(store, set("abcd"), name).id, refresh=True)
    payments.write_text("\n".join([*rows, *ring(*"axyz")]))
    assert reported(run(store, name)) == [set("axyz")]
