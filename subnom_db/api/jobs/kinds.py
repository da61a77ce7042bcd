"""What a runner does with a claimed job: clean a graph, ask a query, or go through a watchlist."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.address import Address
from ...model.arrays import IntArray
from ...model.cleaning import UNPLACED
from ...model.packed import pack_arrays, pack_positions, unpack_arrays
from ...model.records import now
from ...model.runs import JobRun, RunResult
from ...model.schedule import next_time
from ...model.text import counted
from ...store import jobs as stored_jobs
from ...store.connection import Store, Transaction
from ...store.graphs import find_graph
from ...store.jobs import Claim
from ...store.queries import find_query
from ...store.runs import list_runs
from ..loading.refresh import refresh
from ..review.verdicts import verdicts
from ..sources.stored import again_if_replaced
from .clean import clean_scope, open_cleanable
from .standing import find_news, find_standing

# Raise this when cleaning finds something else in the same input, so that no job skips it.
_METHOD_VERSION = 3
_UNCHANGED = "The input has not changed."


def perform(store: Store, claim: Claim) -> JobRun:
    job = claim.job
    if job.refresh:
        graphs = find_standing(store, job.query).graphs if job.query else [Address.parse(job.address).graph]
        changes = [refresh(store, graph, keep_most=True) for graph in graphs]
        said = " ".join(str(each) for each in changes if each.changed)
        claim = replace(claim, run=replace(claim.run, message=said))
    work = {"clean": _clean, "watch": _watch, "query": _ask}[job.kind]
    return again_if_replaced(work)(store, claim, stored_jobs.last_success(store, job.name))


def end(store: Store, claim: Claim, snapshot: bytes | None = None, **fields: Any) -> JobRun:
    """Record how the claimed run ended, and move its job on to the next turn."""
    run, record = _ending(claim, snapshot, **fields)
    store.transact(record, idempotent=True)
    return run


def _ending(
    claim: Claim, snapshot: bytes | None, **fields: Any
) -> tuple[JobRun, Callable[[Transaction], None]]:
    run = replace(claim.run, finished=now(), **fields)
    run = replace(
        run,
        message=f"{claim.run.message} {run.message}".strip(),
        delivery="pending" if claim.job.has_webhook and run.has_news else None,
    )
    # Counted from now, so that turns missed while no runner was up are not made up one by one.
    due = next_time(claim.job.cron, claim.job.timezone, now())
    return run, lambda transaction: stored_jobs.finish(transaction, run, due, snapshot)


def _clean(store: Store, claim: Claim, previous: JobRun | None) -> JobRun:
    job, address = claim.job, Address.parse(claim.job.address)
    source = open_cleanable(store, address)
    members = pack_positions(source.block(address).members) if address.path else b""
    fingerprint = _digest(job.address, source.record.fingerprint, members, job.settings, _METHOD_VERSION)
    # Loading the same file again takes the last run's flags away with the old graph, so they are made anew.
    if previous and previous.fingerprint == fingerprint and list_runs(store, run_id=previous.run):
        return end(
            store, claim, status="skipped", message=_UNCHANGED, fingerprint=fingerprint, run=previous.run
        )
    ended: list[JobRun] = []

    def record_with(result: RunResult) -> Callable[[Transaction], None]:
        found = result.cleaning
        snapshot = {"ids": result.ids, "labels": _sure_labels(result), "connectivity": found.connectivity}
        run, record = _ending(
            claim,
            pack_arrays(snapshot),
            status="succeeded",
            message=found.summary,
            fingerprint=fingerprint,
            run=result.id,
            timed_out=found.timed_out,
            cost=found.cost,
            connectivity=found.connectivity.tolist(),
            sizes=found.sizes.tolist(),
            outliers=len(found.outliers),
            doubtful=len(result.doubtful),
            **_changes(stored_jobs.read_snapshot(store, job.name), result),
        )
        ended.append(run)
        return record

    clean_scope(source, address, job.settings, job.name, record_with)
    return ended[0]


def _sure_labels(result: RunResult) -> IntArray:
    """A doubtful outlier is no news until it is sure."""
    return np.where(result.cleaning.is_doubtful, UNPLACED, result.cleaning.labels)


def _changes(snapshot: bytes | None, result: RunResult) -> dict[str, Any]:
    from ...engine.subsearch.drift import RunSnapshot, drift

    if snapshot is None:
        return {"new_outliers": result.outliers[: len(result.outliers) - len(result.doubtful)]}
    found = result.cleaning
    change = drift(
        RunSnapshot(**unpack_arrays(snapshot)),
        RunSnapshot(result.ids, _sure_labels(result), found.connectivity),
    )
    new = set(result.ids[change.new_outliers])
    return {
        "drift": change.total,
        "community_changes": change.communities,
        "new_outliers": [vertex for vertex in result.outliers if vertex in new],
        "cleared_outliers": change.cleared,
    }


def _watch(store: Store, claim: Claim, previous: JobRun | None) -> JobRun:
    from ..reddit.track import watchlist, watchlist_fingerprint

    job, graph = claim.job, Address.parse(claim.job.address).graph
    fingerprint = _digest(graph, watchlist_fingerprint(store, graph), job.subreddits)
    if previous and previous.fingerprint == fingerprint:
        return end(store, claim, status="skipped", message=_UNCHANGED, fingerprint=fingerprint)
    told = {row["subreddit"]: row.get("told", []) for row in previous.findings} if previous else {}
    findings, news = [], []
    for track in watchlist(store, graph, job.subreddits or None):
        # All that was ever told is remembered, so that taking a decision back is no news either.
        before = told.get(track.subreddit, [])
        fresh = [alert for alert in track.alerts if alert not in before]
        findings.append(track.row() | {"new": bool(fresh), "news": fresh, "told": before + fresh})
        news += fresh
    message = f"{counted(len(findings), 'subreddit')} watched. {' '.join(news) or 'Nothing is new.'}"
    return end(store, claim, status="succeeded", message=message, fingerprint=fingerprint, findings=findings)


def _ask(store: Store, claim: Claim, previous: JobRun | None) -> JobRun:
    job, known = claim.job, stored_jobs.read_snapshot(store, claim.job.name)
    assert job.query is not None and known is not None
    query, later = find_standing(store, job.query), stored_jobs.rankings(store, job.name)
    graphs = [find_graph(store, graph).fingerprint for graph in query.graphs]
    asked = [query, *(find_query(store, each) for each in later)]
    # A verdict that was copied into a later ranking is known by the same id.
    answers = {each.id for one in asked if one.verdicts for each in verdicts(store, one.id, current=True)}
    fingerprint = _digest(query.id, graphs, sorted(answers))
    if previous and previous.fingerprint == fingerprint:
        return end(store, claim, status="skipped", message=_UNCHANGED, fingerprint=fingerprint)
    news = find_news(store, query, [each.id for each in asked[1:] if each.verdicts], known)
    message = f"{counted(len(news.matches), 'new match', 'new matches')}."
    fields = {"fingerprint": fingerprint, "query": news.query, "matches": news.matches}
    return end(store, claim, news.known, status="succeeded", message=message, **fields)


def _digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
