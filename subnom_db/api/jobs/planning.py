"""Check what a job is asked to do, and store it."""

import secrets
from collections.abc import Sequence
from typing import Literal, Unpack

from ...model.address import Address, check_name
from ...model.cleaning import CleanRequest, CleanSettings
from ...model.errors import InputError
from ...model.records import now
from ...model.runs import Job
from ...model.schedule import next_time
from ...store import jobs as stored_jobs
from ...store.connection import Store
from ...store.graphs import find_graph, find_origin
from .clean import open_cleanable
from .standing import cases_so_far, find_standing
from .webhook import check_webhook


def plan_job(
    store: Store,
    name: str,
    address: str | Address | None,
    cron: str,
    *,
    timezone: str = "UTC",
    query: str | None = None,
    refresh: bool = False,
    watch: Sequence[str] = (),
    due_now: bool = False,
    **settings: Unpack[CleanRequest],
) -> Job:
    """The parameters are those of `add_job`."""
    checked, due = CleanSettings(**settings), next_time(cron, timezone, now())
    kind: Literal["clean", "watch", "query"]
    if query is not None and address is None:
        record = find_standing(store, query)
        kind, place, graphs = "query", Address.parse(record.scope), record.graphs
    elif address is not None and query is None:
        place = Address.parse(address)
        kind, graphs = "watch" if find_graph(store, place.graph).kind == "reddit" else "clean", (place.graph,)
    else:
        raise InputError("Give either the address of a graph, or a `query` to ask again.")
    if kind == "watch" and (checked != CleanSettings() or place != Address(place.graph)):
        raise InputError(
            "A job on Reddit data goes through a watchlist: it takes no block and no cleaning settings."
        )
    if kind == "query" and (checked != CleanSettings() or watch):
        raise InputError(
            "A standing query keeps its own settings: it takes none for cleaning, and no `watch`."
        )
    if kind == "clean":
        if watch:
            raise InputError(f"{place.graph} holds no Reddit data, so it has no subreddits to watch.")
        open_cleanable(store, place)
    for graph in graphs:
        if refresh and find_origin(store, graph) is None:
            raise InputError(f"{graph} has no recorded files or Cypher to `refresh` from. Load it again.")
    return Job(
        id=secrets.token_hex(6),
        name=check_name("job", name),
        kind=kind,
        address=str(place),
        cron=cron,
        timezone=timezone,
        due=now() if due_now else due,
        settings=checked,
        subreddits=tuple(dict.fromkeys([watch] if isinstance(watch, str) else watch)),
        query=query,
        refresh=refresh,
    )


def store_job(store: Store, job: Job, *, replace: bool, webhook: str | None = None) -> Job:
    """A `webhook` of None keeps the one that the job had, and "" removes it.

    Only the command line may pass one: it makes the runner's machine post to any address.
    """
    webhook = webhook and check_webhook(webhook)
    known = None if job.query is None else cases_so_far(store, find_standing(store, job.query))
    stored_jobs.write_job(store, job, replace=replace, snapshot=known, webhook=webhook)
    return stored_jobs.find_job(store, job.name)
