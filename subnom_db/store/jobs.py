"""Jobs, their histories, and the claim that lets one runner at a time work on a job.

A claim can be taken from a runner that is dead or silent. So the claim is checked again, under the job's
lock, in the transaction that publishes: a runner that has lost it publishes nothing.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import msgspec
from neo4j import Record

from ..model.errors import ConflictError, DatabaseError, NotFoundError
from ..model.records import now
from ..model.runs import Job, JobRun, Status
from .connection import Reader, Store, Transaction
from .drafts import this_writer, writer_is_gone
from .graphs import name_taken
from .runs import from_properties, new_run_id, to_properties

SILENCE_SECONDS = 60
MAX_SKIPS_KEPT = 100
_HEARTBEAT_SECONDS = 5
_NESTED_IN_JOB = ("settings",)
_NESTED_IN_RUN = ("connectivity", "findings", "community_changes", "matches")


class ClaimLostError(ConflictError):
    """The job was changed, removed or taken over while this runner worked on it."""


@dataclass(frozen=True)
class Claim:
    job: Job
    run: JobRun
    deaths: int
    """How many runners in a row have died on this turn of the job."""


def write_job(store: Store, job: Job, *, replace: bool, snapshot: bytes | None, webhook: str | None) -> None:
    """A job that is replaced keeps its history, and what it last saw unless it now does something else.

    `snapshot` is what a new job starts from. A `webhook` of None keeps the old one, and "" removes it.
    """
    fields = to_properties(job, _NESTED_IN_JOB) | {"overdue": None, "has_webhook": None}

    def write(transaction: Transaction) -> None:
        anew = transaction.run("jobs/add", job=fields)[0]["id"] == job.id
        if not anew and not replace:
            raise name_taken("job", job.name)
        for row in [] if anew else transaction.run("jobs/lock", name=job.name):
            transaction.run("jobs/interrupt", id=row["claim"], message="The job was changed.")
            transaction.run("jobs/change", job=fields)
            anew = (row["job"]["kind"], row["job"].get("query")) != (job.kind, job.query)
        if anew:
            transaction.run("jobs/forget", name=job.name, since=job.created)
        if anew and snapshot is not None:
            transaction.run("jobs/write_snapshot", name=job.name, data=snapshot)
        if webhook is not None:
            transaction.run("jobs/set_webhook", name=job.name, url=webhook or None)

    store.transact(write, idempotent=True)


def list_jobs(reader: Reader, name: str | None = None) -> list[Job]:
    return [_job(row) for row in reader.read("jobs/list", name=name)]


def find_job(reader: Reader, name: str) -> Job:
    if found := list_jobs(reader, name):
        return found[0]
    raise NotFoundError.among("job", name, [job.name for job in list_jobs(reader)])


def delete_job(transaction: Transaction, name: str) -> None:
    transaction.run("jobs/lock", name=name)
    transaction.run("jobs/remove", name=find_job(transaction, name).name)


def claim_job(store: Store, name: str, *, even_if_early: bool) -> Claim | None:
    """None if the job is gone, is not due, or is being worked on."""
    claim_id = "j" + new_run_id()[1:]

    def claim(transaction: Transaction) -> Claim | None:
        rows = transaction.run("jobs/lock", name=name)
        if not rows:
            return None
        row, job = rows[0], _job(rows[0])
        deaths = row["job"].get("deaths", 0)
        run = JobRun(claim_id, name, min(job.due, now()))
        if row["claim"] == claim_id:
            return Claim(job, run, deaths)
        if row["claim"] is not None:
            if _is_worked_on(row):
                return None
            transaction.run("jobs/interrupt", id=row["claim"], message="Its runner died or fell silent.")
            deaths += 1
        elif job.due > now() and not even_if_early:
            return None
        fields = to_properties(run, _NESTED_IN_RUN)
        transaction.run("jobs/claim", name=name, run=fields, runner=this_writer(), deaths=deaths)
        return Claim(job, run, deaths)

    return store.transact(claim, idempotent=True)


@contextmanager
def keep_alive(store: Store, claim: Claim) -> Iterator[None]:
    """Show other machines that this runner is still at work."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                store.write("jobs/heartbeat", name=claim.job.name, claim=claim.run.id)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def finish(transaction: Transaction, run: JobRun, due: str | None, snapshot: bytes | None = None) -> None:
    """Record the end of `run` and give up its claim. Without `due`, the job stays due. Safe to repeat."""
    rows = transaction.run("jobs/lock", name=run.job)
    if not rows or rows[0]["claim"] != run.id:
        if any(job_run(row) == run for row in transaction.run("jobs/read_run", id=run.id)):
            return
        raise ClaimLostError(f"Job {run.job!r} was changed, removed or taken over while it ran.")
    transaction.run("jobs/finish", run=to_properties(run, _NESTED_IN_RUN), due=due, skips_kept=MAX_SKIPS_KEPT)
    if snapshot is not None:
        transaction.run("jobs/write_snapshot", name=run.job, data=snapshot)


def read_history(reader: Reader, name: str | None, limit: int, statuses: Sequence[Status]) -> list[JobRun]:
    """Newest first."""
    rows = reader.read("jobs/history", name=name, limit=min(limit, 2**31 - 1), statuses=list(statuses))
    return [job_run(row) for row in rows]


def last_success(reader: Reader, name: str) -> JobRun | None:
    return next(map(job_run, reader.read("jobs/last_success", name=name)), None)


def rankings(reader: Reader, name: str) -> list[str]:
    """The ids of the stored queries that a standing query has made, oldest first."""
    return [row["id"] for row in reader.read("jobs/rankings", name=name)]


def read_snapshot(reader: Reader, name: str) -> bytes | None:
    """What `finish` was last given."""
    return next((row["data"] for row in reader.read("jobs/read_snapshot", name=name)), None)


def _job(row: Record) -> Job:
    job = msgspec.convert(from_properties(row["job"], _NESTED_IN_JOB), Job)
    return replace(job, has_webhook="webhook" in row["job"], overdue=job.is_late() and not _is_worked_on(row))


def _is_worked_on(row: Record) -> bool:
    return row["claim"] is not None and row["silent_seconds"] <= SILENCE_SECONDS and not writer_is_gone(row)


def job_run(row: Record) -> JobRun:
    return msgspec.convert(from_properties(row["run"], _NESTED_IN_RUN), JobRun)
