import threading

import pytest

from subnom_db.engine.deltas.registry import make_delta, register_delta, unregister_delta
from subnom_db.model.progress import progress
from subnom_db.service import runs
from subnom_db.service.limits import QUICK_WORKERS


@pytest.fixture
def held(name):
    """A Δ called `name` that waits until the event is set."""
    release = threading.Event()

    def slow_delta(settings):
        with progress("Holding"):
            release.wait(120)
        if settings.seed == 13:
            raise RuntimeError("an inner detail")
        return make_delta("size", settings)

    register_delta(name, slow_delta)
    yield release
    release.set()
    unregister_delta(name)


def start(service, brain, delta, **settings):
    body = {"examples": [f"{brain}:left/region_03"], "scope": f"{brain}:right", "delta": delta} | settings
    return service.http.post("/api/queries?wait=0", json=body)


def until_held(service, response):
    while (run := service.get(response.headers["location"], wait=0.02))["stage"] != "Holding":
        assert run["status"] in ("queued", "running")


def test_long_work_returns_a_run_and_holds_nothing_up(service, brain, name, held):
    response = start(service, brain, name)
    assert response.status_code == 202
    until_held(service, response)
    query = service.query(brain)
    assert service.get(f"/api/queries/{query}/next")["question"]
    assert service.http.delete(response.headers["location"]).status_code == 409
    held.set()
    run = service.get(response.headers["location"], wait=60)
    assert run["status"] == "done" and len(run["result"]["nominations"]["items"]) == 6


def test_a_full_queue_refuses_work_and_a_queued_run_can_be_cancelled(
    start_service, brain, name, held, monkeypatch
):
    monkeypatch.setattr(runs, "MAX_OPEN_RUNS", QUICK_WORKERS + 1)
    with start_service() as service:
        *running, queued, refused = [start(service, brain, name) for _ in range(QUICK_WORKERS + 2)]
        for response in running:
            until_held(service, response)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
        assert service.get("/ready") == {"status": "ready"} and service.get("/api/graphs")["items"]
        assert service.http.delete(queued.headers["location"]).json()["status"] == "cancelled"
        running.append(start(service, brain, name))
        held.set()
        assert {service.get(each.headers["location"], wait=60)["status"] for each in running} == {"done"}
        assert service.get(queued.headers["location"])["status"] == "cancelled"


def test_a_late_failure_is_kept_for_polling_without_its_insides(service, brain, name, held):
    response = start(service, brain, name, seed=13)
    held.set()
    run = service.get(response.headers["location"], wait=60)
    assert (run["status"], run["failure"]["status"]) == ("failed", 500)
    assert "inner detail" not in str(run)


def test_old_runs_are_forgotten_but_not_before_they_are_read(start_service, brain, name, held, monkeypatch):
    monkeypatch.setattr(runs, "KEPT_READ_RUNS", 2)
    with start_service() as service:
        unread = start(service, brain, name).headers["location"]
        held.set()
        body = {"examples": [f"{brain}:left/region_03"], "scope": f"{brain}:right", "delta": "size"}
        ids = [service.post("/api/queries", **body)["id"] for _ in range(3)]
        assert [service.http.get(f"/api/runs/{run}").status_code for run in ids] == [404, 200, 200]
        assert service.get(unread, wait=60)["status"] == "done"
