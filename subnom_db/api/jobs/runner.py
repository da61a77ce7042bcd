"""Store jobs, and run those that are due."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from dataclasses import replace as with_fields
from typing import Any

from ...model.address import Address, check_name
from ...model.cleaning import CleanSettings
from ...model.errors import DatabaseError, InputError, SubnomError, UnavailableError
from ...model.progress import log
from ...model.records import now
from ...model.runs import Job, JobRun, Status
from ...model.schedule import next_time
from ...store import jobs as stored_jobs
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.jobs import Claim, ClaimLostError
from .clean import open_cleanable
from .kinds import end, perform

# After this many runners have died on it, as of too little memory, a job waits for its next turn.
MAX_DEATHS = 3
_POLL_SECONDS = 5


def add_job(
    store: Store,
    name: str,
    address: str | Address,
    cron: str,
    *,
    timezone: str = "UTC",
    watch: Sequence[str] = (),
    due_now: bool = False,
    replace: bool = False,
    **settings: Any,
) -> Job:
    """Schedule a cleaning of `address` or, for a Reddit graph, a pass over its watchlist or over `watch`.

    `settings` are the fields of `CleanSettings`. A job that is replaced keeps its history.
    """
    checked, address = CleanSettings(**settings), Address.parse(address)
    due = next_time(cron, timezone, now())
    watching = find_graph(store, address.graph).kind == "reddit"
    if watching and (checked != CleanSettings() or address != Address(address.graph)):
        raise InputError(
            "A job on Reddit data goes through a watchlist: it takes no block and no cleaning settings."
        )
    if not watching:
        if watch:
            raise InputError(f"{address.graph} holds no Reddit data, so it has no subreddits to watch.")
        open_cleanable(store, address)
    job = Job(
        id=secrets.token_hex(6),
        name=check_name("job", name),
        kind="watch" if watching else "clean",
        address=str(address),
        cron=cron,
        timezone=timezone,
        due=now() if due_now else due,
        settings=checked,
        subreddits=tuple(dict.fromkeys([watch] if isinstance(watch, str) else watch)),
    )
    stored_jobs.write_job(store, job, replace=replace)
    return stored_jobs.find_job(store, name)


def change_job(store: Store, name: str, **changes: Any) -> Job:
    """Change some of what `add_job` was given, by its keywords. The rest, and the history, stay."""
    old = stored_jobs.find_job(store, name)
    given = {"address": old.address, "cron": old.cron, "timezone": old.timezone, "watch": old.subreddits}
    return add_job(store, name, **(given | asdict(old.settings) | changes), replace=True)


def jobs(store: Store) -> list[Job]:
    return stored_jobs.list_jobs(store)


def job(store: Store, name: str) -> Job:
    return stored_jobs.find_job(store, name)


def job_history(
    store: Store, name: str | None = None, *, limit: int = 50, statuses: Sequence[Status] = ()
) -> list[JobRun]:
    """Of one job or of all, newest first. With `statuses`, only the runs that ended in one of those."""
    if limit < 1:
        raise InputError("The limit must be at least 1.")
    if name is not None:
        stored_jobs.find_job(store, name)
    return stored_jobs.read_history(store, name, limit, statuses)


def remove_job(store: Store, name: str) -> None:
    """Remove a job and its history. The cleaning runs that it made stay with their graph."""
    store.transact(lambda transaction: stored_jobs.delete_job(transaction, name))


def run_jobs(store: Store, names: Sequence[str] = (), *, even_if_early: bool = False) -> list[JobRun]:
    """Run the named jobs, or all, that are due and that no other runner has.

    A job that fails raises nothing: it is recorded and returned with the status "failed".
    """
    return list(_run_due(store, [names] if isinstance(names, str) else names, even_if_early))


def run_jobs_forever(
    store: Store, names: Sequence[str] = (), stop: threading.Event | None = None
) -> Iterator[JobRun]:
    """Yield each run as it ends, until `stop` is set. A database that goes away is waited for."""
    stop = stop or threading.Event()
    # A wrong name or password should fail at once.
    _chosen(store, names)
    reachable = True
    while not stop.is_set():
        try:
            known = [job.name for job in jobs(store) if job.name in names]
            if known or not names:
                yield from _run_due(store, known, even_if_early=False)
            reachable = True
        except DatabaseError as error:
            if reachable:
                log.info("%s Waiting for the database.", error)
            reachable = False
        stop.wait(_POLL_SECONDS)


def _chosen(store: Store, names: Sequence[str]) -> list[Job]:
    return [stored_jobs.find_job(store, name) for name in dict.fromkeys(names)] or jobs(store)


def _run_due(store: Store, names: Sequence[str], even_if_early: bool) -> Iterator[JobRun]:
    # A job that killed its last runner goes last, where it cannot starve the others.
    for job in sorted(_chosen(store, names), key=lambda job: (job.last_status == "running", job.due)):
        if not (even_if_early or job.due <= now() or job.last_status == "running"):
            continue
        if claim := stored_jobs.claim_job(store, job.name, even_if_early=even_if_early):
            try:
                yield _run(store, claim)
            except ClaimLostError as error:
                log.info("%s Nothing was published.", error)


def _run(store: Store, claim: Claim) -> JobRun:
    if claim.deaths >= MAX_DEATHS:
        message = f"{claim.deaths} runners in a row died on it. It may need more memory."
        return end(store, claim, status="failed", message=message)
    try:
        with stored_jobs.keep_alive(store, claim):
            return perform(store, claim)
    except ClaimLostError:
        raise
    except (KeyboardInterrupt, UnavailableError) as error:
        # Neither is the job's fault, so it stays due.
        message = str(error) or "Its runner was stopped."
        run = with_fields(claim.run, status="interrupted", finished=now(), message=message)
        with suppress(SubnomError):
            store.transact(lambda transaction: stored_jobs.finish(transaction, run, None), idempotent=True)
        raise
    except Exception as error:
        message = str(error) if isinstance(error, SubnomError) else f"{type(error).__name__}: {error}"
        return end(store, claim, status="failed", message=message)
