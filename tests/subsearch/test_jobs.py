import json
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.api.jobs.clean import runs
from subnom_db.api.jobs.kinds import perform
from subnom_db.api.jobs.runner import MAX_DEATHS, add_job, job_history, jobs, remove_job, run_jobs
from subnom_db.api.reddit.decisions import decide_lead
from subnom_db.api.reddit.load import load_reddit
from subnom_db.engine.reddit.invent import RENAMED, SUCCESSOR, write_invented_dumps
from subnom_db.model.errors import ConflictError, InputError, NotFoundError, SubnomError
from subnom_db.model.records import now
from subnom_db.model.schedule import next_time
from subnom_db.store import jobs as stored_jobs

YEARLY = "0 0 1 1 *"
# Annealing uses all the time that it is given, which keeps a job running while a test acts on its runner.
SLOW = {"communities": 2, "outliers": 0.4, "method": "annealing", "time_limit": 1.5, "due_now": True}


@pytest.fixture
def runner(subnom):
    started = []

    def start(*arguments):
        command = [subnom.path, "jobs", "run", *arguments, "--format", "json"]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def statuses(store, name):
    return [run.status for run in reversed(job_history(store, name))]


def wait_for(store, name, status):
    deadline = time.monotonic() + 180
    while statuses(store, name)[-1:] != [status]:
        assert time.monotonic() < deadline, job_history(store, name)
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "due"),
    [
        ("0 3 * * *", "Asia/Tokyo", "2026-01-01T00:00Z", "2026-01-01T18:00"),
        ("@daily", "UTC", "2026-01-01T00:00Z", "2026-01-02T00:00"),
        # Paris has no 02:30 on 29 March, and two on 25 October.
        ("30 2 * * *", "Europe/Paris", "2026-03-28T12:00Z", "2026-03-29T01:00"),
        ("30 2 * * *", "Europe/Paris", "2026-10-25T00:31Z", "2026-10-26T01:30"),
        ("30 2 * * *", "Europe/Paris", "2026-10-25T01:10Z", "2026-10-26T01:30"),
    ],
)
def test_the_calendar(cron, zone, after, due):
    assert next_time(cron, zone, after).startswith(due)


@given(
    st.lists(st.text("0123456789*/,-L#", min_size=1, max_size=4) | st.just("*"), min_size=4, max_size=6),
    st.sampled_from(["UTC", "America/New_York", "Australia/Lord_Howe", "Paris", "../etc", "", "Europe"]),
    st.integers(0, 365 * 24 * 60),
)
def test_a_schedule_is_refused_or_lies_ahead(fields, zone, minutes):
    after = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)
    try:
        assert datetime.fromisoformat(next_time(" ".join(fields), zone, after.isoformat())) > after
    except SubnomError as error:
        assert "cron" in str(error) or "time zone" in str(error) or "never" in str(error)


def test_bad_jobs_are_refused(store, name, load):
    load()
    add_job(store, name, name, YEARLY)
    for error, arguments, options in [
        (ConflictError, (name, name, YEARLY), {}),
        (InputError, (name + "b", name, "0 0 30 2 *"), {}),
        (InputError, (name + "b", name, YEARLY), {"watch": ["lakers"]}),
        (NotFoundError, (name + "b", name, YEARLY), {"timezone": "Paris"}),
        (NotFoundError, (name + "b", f"{name}:9", YEARLY), {}),
    ]:
        with pytest.raises(error):
            add_job(store, *arguments, **options)
    assert [job.name for job in jobs(store) if job.name.startswith(name)] == [name]
    assert run_jobs(store, [name]) == [], "it is not due"


def test_history_and_drift_outlive_the_graph(store, name, load):
    def run():
        return run_jobs(store, [name], even_if_early=True)[0]

    before = load(0.1)
    add_job(store, name, name, YEARLY)
    first = run()
    assert set(first.new_outliers) == before and first.drift is None
    assert run().status == "skipped" and len(runs(store, name)) == 1

    after = load(0.2)
    second = run()
    change = sum(
        abs(a - b)
        for x, y in zip(first.connectivity, second.connectivity, strict=True)
        for a, b in zip(x, y, strict=True)
    )
    assert set(second.new_outliers) == after - before != set() and second.drift == pytest.approx(change) != 0

    load(0.2)
    reloaded = run()
    assert (reloaded.drift, reloaded.new_outliers) == (0, [])
    assert [each.id for each in runs(store, name)] == [reloaded.run], "the new copy has its flags too"

    add_job(store, name, name, YEARLY, replace=True, outliers=0.1)
    assert run().cleared_outliers == 8
    load(0.1)
    assert statuses(store, name) == ["succeeded", "skipped", "succeeded", "succeeded", "succeeded"]
    assert job_history(store, name)[-1] == first
    remove_job(store, name)
    assert not [each for each in job_history(store, limit=10_000) if each.job == name]


def test_a_watchlist_reports_new_leads_once(store, name, load, tmp_path):
    load_reddit(store, name, write_invented_dumps(tmp_path), period="month", native=False)
    assert add_job(store, name, name, YEARLY, watch=[RENAMED], due_now=True).kind == "watch"
    (first,) = run_jobs(store, [name])
    assert [(row["successor"], row["new"]) for row in first.findings] == [(SUCCESSOR, True)]
    assert run_jobs(store, [name], even_if_early=True)[0].status == "skipped"
    add_job(store, name, name, YEARLY, watch=[RENAMED, "teatalk"], due_now=True, replace=True)
    (wider,) = run_jobs(store, [name])
    assert "Nothing is new" in wider.message and not wider.has_news


def test_a_watchlist_tells_of_absences_and_not_of_decisions(store, name, load, tmp_path):
    def news():
        (run,) = run_jobs(store, [name], even_if_early=True)
        assert run.status == "succeeded" and run.has_news == any(row["news"] for row in run.findings)
        return run.message.partition("watched. ")[2]

    load_reddit(store, name, write_invented_dumps(tmp_path)[4:], period="month", native=False)
    add_job(store, name, name, YEARLY, watch=[RENAMED, "stampswap", "teatalks"])
    assert news() == (
        f"r/{RENAMED} vanished after 2024-03. r/{RENAMED} may have moved to r/{SUCCESSOR}. "
        "r/stampswap vanished after 2024-03. r/teatalks is in none of the periods loaded."
    )
    for confirmed, kind in ((True, None), (None, None), (False, None), (True, "split")):
        decide_lead(store, name, RENAMED, SUCCESSOR, confirmed=confirmed, kind=kind)
        assert news() == "Nothing is new."


def test_a_failure_is_recorded_and_blocks_nothing(subnom, store, name, load):
    load()
    add_job(store, name + "bad", name, YEARLY, communities=60, due_now=True)
    subnom("jobs", "add", name, name, "--cron", "0 3 * * *", "--timezone", "Asia/Tokyo", "--now")
    done = subnom("jobs", "run", name + "bad", name, "--format", "json", expect=1)
    assert [run["status"] for run in json.loads(done.stdout)] == ["failed", "succeeded"]
    assert "too few" in done.stderr and "too few" in subnom("jobs", "history", name + "bad").stdout
    listed = {job["name"]: job for job in subnom.json("jobs", "list")}
    assert listed[name]["due"].endswith("T03:00:00+09:00") and listed[name + "bad"]["last_status"] == "failed"
    subnom("jobs", "remove", name)
    assert len(runs(store, name)) == 1


def test_racing_runners_publish_one_run(store, name, load, runner):
    load()
    add_job(store, name, name, YEARLY, **SLOW)
    racers = [runner(name) for _ in range(3)]
    assert sorted(len(json.loads(racer.communicate()[0])) for racer in racers) == [0, 0, 1]
    assert [racer.returncode for racer in racers] == [0, 0, 0]
    (only,) = job_history(store, name)
    assert (
        only.status == "succeeded" and only.timed_out and [run.id for run in runs(store, name)] == [only.run]
    )


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_runners_job_is_taken_up_again(store, name, load, runner, how):
    load()
    add_job(store, name, name, YEARLY, **SLOW)
    victim = runner(name)
    wait_for(store, name, "running")
    assert run_jobs(store, [name]) == [], "a live runner keeps its job"
    victim.send_signal(how)
    victim.wait()
    assert runs(store, name) == []
    run_jobs(store, [name])
    assert statuses(store, name) == ["interrupted", "succeeded"] and len(runs(store, name)) == 1


def test_a_runner_that_wakes_after_losing_its_job_publishes_nothing(store, name, load, runner, monkeypatch):
    load()
    add_job(store, name, name, YEARLY, **SLOW)
    sleeper = runner(name)
    wait_for(store, name, "running")
    sleeper.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(stored_jobs, "SILENCE_SECONDS", -1)
    (taken,) = run_jobs(store, [name])
    sleeper.send_signal(signal.SIGCONT)
    assert "Nothing was published" in sleeper.communicate()[1]
    assert statuses(store, name) == ["interrupted", "succeeded"]
    assert [run.id for run in runs(store, name)] == [taken.run]


def test_a_job_that_kills_its_runners_waits_for_its_next_turn(store, name, load, monkeypatch):
    load()
    add_job(store, name, name, YEARLY, due_now=True)
    monkeypatch.setattr(stored_jobs, "SILENCE_SECONDS", -1)
    for _ in range(MAX_DEATHS):
        stored_jobs.claim_job(store, name, even_if_early=False)
    run_jobs(store, [name])
    assert statuses(store, name) == ["interrupted"] * MAX_DEATHS + ["failed"]
    assert stored_jobs.find_job(store, name).due > now()


def test_a_job_with_no_runner_says_that_it_is_overdue(store, name, load):
    load()
    assert not add_job(store, name, name, YEARLY, due_now=True).overdue
    with store.session("WRITE") as session:
        session.run("MATCH (j:SubnomJob {name: $name}) SET j.due = '2020-01-01T00:00:00+00:00'", name=name)
    assert stored_jobs.find_job(store, name).overdue
    claim = stored_jobs.claim_job(store, name, even_if_early=False)
    assert not stored_jobs.find_job(store, name).overdue, "a runner is at work on it"
    perform(store, claim)
    assert not stored_jobs.find_job(store, name).overdue


def test_a_runner_outlives_a_database_restart(server, store, name, load, runner):
    outliers, later = load(), f"{name}-later"
    add_job(store, name, name, YEARLY, **SLOW)
    forever = runner("--forever")
    wait_for(store, name, "running")
    server.process().kill()
    wait_for(store, name, "succeeded")
    assert len(runs(store, name)) == 1

    add_job(store, later, name, YEARLY, due_now=True)
    wait_for(store, later, "succeeded")
    assert set(job_history(store, later)[0].new_outliers) == outliers
    forever.terminate()
    assert forever.wait() == 0
