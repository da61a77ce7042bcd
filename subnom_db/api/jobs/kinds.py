"""What a runner does with a job that it has claimed: clean a graph, or go through a Reddit watchlist."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...model.address import Address
from ...model.packed import pack_arrays, pack_positions, unpack_arrays
from ...model.records import now
from ...model.runs import JobRun, RunResult
from ...model.schedule import next_time
from ...model.text import counted
from ...store import jobs as stored_jobs
from ...store.connection import Store, Transaction
from ...store.jobs import Claim
from ...store.runs import list_runs
from ..sources.stored import again_if_replaced
from .clean import clean_scope, open_cleanable

_UNCHANGED = "The input has not changed."


@again_if_replaced
def perform(store: Store, claim: Claim) -> JobRun:
    previous = stored_jobs.last_success(store, claim.job.name)
    return (_watch if claim.job.kind == "watch" else _clean)(store, claim, previous)


def end(store: Store, claim: Claim, **fields: Any) -> JobRun:
    """Record how the claimed run ended, and move its job on to the next turn."""
    run, record = _ending(claim, None, **fields)
    store.transact(record, idempotent=True)
    return run


def _ending(
    claim: Claim, snapshot: bytes | None, **fields: Any
) -> tuple[JobRun, Callable[[Transaction], None]]:
    run = replace(claim.run, finished=now(), **fields)
    # Counted from now, so that turns missed while no runner was up are not made up one by one.
    due = next_time(claim.job.cron, claim.job.timezone, now())
    return run, lambda transaction: stored_jobs.finish(transaction, run, due, snapshot)


def _clean(store: Store, claim: Claim, previous: JobRun | None) -> JobRun:
    job, address = claim.job, Address.parse(claim.job.address)
    source = open_cleanable(store, address)
    members = pack_positions(source.block(address).members) if address.path else b""
    fingerprint = _digest(job.address, source.record.fingerprint, members, job.settings)
    # Loading the same file again takes the last run's flags away with the old graph, so they are made anew.
    if previous and previous.fingerprint == fingerprint and list_runs(store, run_id=previous.run):
        return end(
            store, claim, status="skipped", message=_UNCHANGED, fingerprint=fingerprint, run=previous.run
        )
    ended: list[JobRun] = []

    def record_with(result: RunResult) -> Callable[[Transaction], None]:
        found = result.cleaning
        snapshot = {"ids": result.ids, "labels": found.labels, "connectivity": found.connectivity}
        run, record = _ending(
            claim,
            pack_arrays(snapshot),
            status="succeeded",
            message="Stopped at the time limit." if found.timed_out else "",
            fingerprint=fingerprint,
            run=result.id,
            timed_out=found.timed_out,
            cost=found.cost,
            connectivity=found.connectivity.tolist(),
            sizes=found.sizes.tolist(),
            outliers=len(found.outliers),
            **_changes(stored_jobs.read_snapshot(store, job.name), result),
        )
        ended.append(run)
        return record

    clean_scope(source, address, job.settings, job.name, record_with)
    return ended[0]


def _changes(snapshot: bytes | None, result: RunResult) -> dict[str, Any]:
    from ...engine.subsearch.drift import Snapshot, drift

    if snapshot is None:
        return {"new_outliers": result.outliers}
    found = result.cleaning
    change = drift(
        Snapshot(**unpack_arrays(snapshot)), Snapshot(result.ids, found.labels, found.connectivity)
    )
    new = set(result.ids[change.new_outliers])
    return {
        "drift": change.connectivity,
        "new_outliers": [vertex for vertex in result.outliers if vertex in new],
        "cleared_outliers": change.cleared,
    }


def _watch(store: Store, claim: Claim, previous: JobRun | None) -> JobRun:
    from ..reddit.track import watchlist, watchlist_fingerprint

    job, graph = claim.job, Address.parse(claim.job.address).graph
    fingerprint = _digest(graph, watchlist_fingerprint(store, graph), job.subreddits)
    if previous and previous.fingerprint == fingerprint:
        return end(store, claim, status="skipped", message=_UNCHANGED, fingerprint=fingerprint)
    seen = (
        {(row["subreddit"], row["status"], row["successor"]) for row in previous.findings} if previous else ()
    )
    rows = [track.row() for track in watchlist(store, graph, job.subreddits or None)]
    findings = [
        row | {"new": (row["subreddit"], row["status"], row["successor"]) not in seen} for row in rows
    ]
    leads = [
        f"{row['subreddit']} → {row['successor']}" for row in findings if row["new"] and row["successor"]
    ]
    message = f"{counted(len(rows), 'subreddit')} watched. New leads: {', '.join(leads) or 'none'}."
    return end(store, claim, status="succeeded", message=message, fingerprint=fingerprint, findings=findings)


def _digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
