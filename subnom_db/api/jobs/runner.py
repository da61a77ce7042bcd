"""Store jobs, and run those that are due."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from dataclasses import replace as with_fields
from typing import Any, Unpack

from ...model.address import Address
from ...model.cleaning import CleanRequest
from ...model.errors import DatabaseError, InputError, SubnomError, UnavailableError
from ...model.progress import log
from ...model.records import now
from ...model.requests import with_keywords
from ...model.runs import Job, JobRun, Status
from ...store import jobs as stored_jobs
from ...store.connection import Store
from ...store.jobs import Claim, ClaimLostError
from .kinds import end, perform
from .planning import plan_job, store_job
from .webhook import deliver

# After this many runners have died on it, as of too little memory, a job waits for its next turn.
MAX_DEATHS = 3
_POLL_SECONDS = 5


@with_keywords
def add_job(
    store: Store,
    name: str,
    address: str | Address | None = None,
    cron: str = "@daily",
    *,
    timezone: str = "UTC",
    query: str | None = None,
    refresh: bool = False,
    watch: Sequence[str] = (),
    due_now: bool = False,
    replace: bool = False,
    **settings: Unpack[CleanRequest],
) -> Job:
    """Schedule a cleaning, a standing query or, for a Reddit graph, a pass over its watchlist.

    Parameters
    ----------
    name
        Of the job.
    address
        The graph or block to clean, or the Reddit graph. A standing query has none.
    cron, timezone
        When it runs.
    query
        The id of a stored query, whose new matches the job reports.
    refresh
        First bring the graph up to date from the Cypher or files that it came from.
    watch
        Subreddits to track in place of the watchlist.
    due_now
        Make the first run due at once.
    replace
        Change the job of this name, and keep its history.
    **settings

    Returns
    -------
    Job
        As stored. Nothing runs until `run_jobs` is called.

    Examples
    --------
    >>> db.add_job("tidy", "demo-corrupted", "0 3 * * *", timezone="Europe/Paris", replace=True).kind
    'clean'
    """
    planned = plan_job(
        store,
        name,
        address,
        cron,
        timezone=timezone,
        query=query,
        refresh=refresh,
        watch=watch,
        due_now=due_now,
        **settings,
    )
    return store_job(store, planned, replace=replace)


class JobChanges(CleanRequest, total=False):
    """The keywords of `add_job` that can be changed. None is a value, so what is to stay is left out."""

    address: str | Address | None
    cron: str
    timezone: str
    query: str | None
    refresh: bool
    watch: Sequence[str]
    due_now: bool


def change_job(store: Store, name: str, **changes: Unpack[JobChanges]) -> Job:
    """Change some of what `add_job` was given. The rest, and the history, stay.

    Parameters
    ----------
    name
        Of the job.
    **changes
        Any keywords of `add_job`.

    Returns
    -------
    Job
        As it is now stored.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> db.change_job("tidy", cron="@weekly").cron
    '@weekly'
    """
    old = stored_jobs.find_job(store, name)
    given: dict[str, Any] = {each: getattr(old, each) for each in ("cron", "timezone", "query", "refresh")}
    given |= {"address": None if old.query else old.address, "watch": old.subreddits, **asdict(old.settings)}
    given.update(changes)
    return add_job(store, name, **given, replace=True)


def jobs(store: Store) -> list[Job]:
    """List the jobs, by name.

    Returns
    -------
    list of Job
        With when each is `due`, and its `last_status`.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> "tidy" in [job.name for job in db.jobs()]
    True
    """
    return stored_jobs.list_jobs(store)


def job(store: Store, name: str) -> Job:
    """Look up one job.

    Parameters
    ----------
    name
        Of the job.

    Returns
    -------
    Job
        With when it is `due`, and its `last_status`.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> db.job("tidy").address
    'demo-corrupted'
    """
    return stored_jobs.find_job(store, name)


def job_history(
    store: Store, name: str | None = None, *, limit: int = 50, statuses: Sequence[Status] = ()
) -> list[JobRun]:
    """List the runs of one job or of all.

    Parameters
    ----------
    name
        Of the job. By default, all jobs.
    limit
        How many runs at most.
    statuses
        Only the runs that ended in one of these ways.

    Returns
    -------
    list of JobRun
        Newest first.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> db.job_history("tidy", statuses=["failed"])
    []
    """
    if limit < 1:
        raise InputError("The limit must be at least 1.")
    if name is not None:
        stored_jobs.find_job(store, name)
    return stored_jobs.read_history(store, name, limit, statuses)


def remove_job(store: Store, name: str) -> None:
    """Remove a job and its history. The cleaning runs that it made stay with their graph.

    Parameters
    ----------
    name
        Of the job.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> db.remove_job("tidy")
    """
    store.transact(lambda transaction: stored_jobs.delete_job(transaction, name))


def run_jobs(store: Store, names: Sequence[str] = (), *, even_if_early: bool = False) -> list[JobRun]:
    """Run the jobs that are due and that no other runner has.

    News that has not reached its webhook is sent again, whether or not its job is due.

    Parameters
    ----------
    names
        Only these jobs. By default, all.
    even_if_early
        Also run those that are not due yet.

    Returns
    -------
    list of JobRun
        A job that fails raises nothing: it is recorded, and returned with the status "failed".

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", "@daily", replace=True)
    >>> [run.status for run in db.run_jobs(["tidy"], even_if_early=True)]
    ['succeeded']
    """
    return list(_run_due(store, [names] if isinstance(names, str) else names, even_if_early, patient=False))


def run_jobs_forever(
    store: Store, names: Sequence[str] = (), stop: threading.Event | None = None
) -> Iterator[JobRun]:
    """Run each job when it comes due. A database that goes away is waited for.

    Parameters
    ----------
    names
        Only these jobs. By default, all.
    stop
        Set it to end the iteration.

    Returns
    -------
    iterator of JobRun
        Each run as it ends.

    Examples
    --------
    >>> _ = db.add_job("tidy", "demo-corrupted", due_now=True, replace=True)
    >>> next(db.run_jobs_forever(["tidy"])).job
    'tidy'
    """
    stop = stop or threading.Event()
    # A wrong name or password should fail at once.
    _chosen(store, names)
    reachable = True
    while not stop.is_set():
        try:
            known = [job.name for job in jobs(store) if job.name in names]
            if known or not names:
                yield from _run_due(store, known, even_if_early=False, patient=True)
            reachable = True
        except DatabaseError as error:
            if reachable:
                log.info("%s Waiting for the database.", error)
            reachable = False
        stop.wait(_POLL_SECONDS)


def _chosen(store: Store, names: Sequence[str]) -> list[Job]:
    return [stored_jobs.find_job(store, name) for name in dict.fromkeys(names)] or jobs(store)


def _run_due(store: Store, names: Sequence[str], even_if_early: bool, patient: bool) -> Iterator[JobRun]:
    # A job that killed its last runner goes last, where it cannot starve the others.
    for job in sorted(_chosen(store, names), key=lambda job: (job.last_status == "running", job.due)):
        run = None
        ready = even_if_early or job.due <= now() or job.last_status == "running"
        if ready and (claim := stored_jobs.claim_job(store, job.name, even_if_early=even_if_early)):
            try:
                run = _run(store, claim)
            except ClaimLostError as error:
                log.info("%s Nothing was published.", error)
        tried = deliver(store, job.name, patient=patient) if job.has_webhook else {}
        if run is not None:
            yield tried.get(run.id, run)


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
