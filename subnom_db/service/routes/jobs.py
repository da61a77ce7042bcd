"""Scheduled cleanings, watchlists and queries. No request holds a webhook, a path or a command."""

from datetime import time
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.jobs import runner as jobs
from ...api.reddit.track import MAX_WATCHED
from ...model.address import Address
from ...model.errors import ConflictError, InputError
from ...model.requests import cypher_in
from ...model.runs import Job, JobRun, Status
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.tokens import Person
from ..access import check_cypher, check_owner
from ..context import STILL_RUNNING, Body, Caller, Database, Page, Paging, Settings, Start, Text
from ..runs import Run
from ..schedule import Every, Schedule
from ..settings import ServiceSettings
from .cleaning import CleanOptions, within_limit

router = APIRouter(prefix="/jobs", tags=["jobs"])


class JobName(Body):
    name: Text


class JobSettings(JobName, CleanOptions):  # type: ignore[misc]
    address: Text | None = None
    watch: list[Text] = Field(
        default=[], max_length=MAX_WATCHED, description="Track these subreddits instead of cleaning."
    )
    query: Text | None = Field(default=None, description="In place of `address`: report its new matches.")
    refresh: bool = Field(
        default=False, description="Only an owner can ask to first refresh the graph from its source."
    )
    cron: Text | None = Field(default=None, examples=["0 3 * * *"])
    every: Every | None = Field(default=None, description="With `at` and `weekday`, in place of `cron`.")
    at: time = Schedule.at
    weekday: int = Field(default=Schedule.weekday, ge=0, le=6, description="From 0 for Sunday.")
    minute: int | None = Field(default=None, ge=0, le=59, description="For an hourly job, in place of `at`.")
    timezone: Text = "UTC"

    def given(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True, exclude={"every", "at", "weekday", "minute"})
        if self.every is not None:
            at = self.at if self.minute is None else self.at.replace(minute=self.minute)
            fields["cron"] = Schedule(self.every, at, self.weekday).cron
        return {name: value for name, value in fields.items() if value is not None or name in _CAN_BE_UNSET}


class NewJob(JobSettings):
    replace: bool = False


_CAN_BE_UNSET = set(CleanOptions.model_fields)


@router.get("")
def list_jobs(store: Database, window: Paging) -> Page[Job]:
    """The stored jobs, with when each is next due."""
    return window.of(jobs.jobs(store))


@router.post("")
def add_job(store: Database, settings: Settings, caller: Caller, body: NewJob) -> Job:
    """Schedule a job."""
    _check_rights(store, settings, caller, body)
    fields = body.given()
    if "cron" not in fields:
        raise InputError("A job needs a schedule: set `every` or `cron`.")
    if body.address is not None and find_graph(store, Address.parse(body.address).graph).kind == "graph":
        fields["time_limit"] = within_limit(body.time_limit)
    return jobs.add_job(store, **fields)


@router.post("/change")
def change_job(store: Database, settings: Settings, caller: Caller, body: JobSettings) -> Job:
    """Change the settings that are given. The others, and the history, stay."""
    _check_rights(store, settings, caller, body)
    fields = body.given()
    # A longer limit, or none, that was set on the command line stays until it is changed.
    if "time_limit" in fields and body.time_limit != jobs.job(store, body.name).settings.time_limit:
        fields["time_limit"] = within_limit(body.time_limit)
    return jobs.change_job(store, **fields)


@router.post("/run", responses=STILL_RUNNING)
async def run_job(store: Database, start: Start, body: JobName) -> Run[JobRun]:
    """Do a job now, due or not. The result's `status` says whether it succeeded."""

    def work() -> JobRun:
        for done in jobs.run_jobs(store, [body.name], even_if_early=True):
            return done
        raise ConflictError(f"The job {body.name!r} is already running.")

    return await start(work, slow=True)


@router.post("/remove", status_code=204)
def remove_job(store: Database, caller: Caller, body: JobName) -> None:
    """Remove a job and its history. The cleaning runs that it made stay."""
    if _is_owners(store, body.name):
        check_owner(caller)
    jobs.remove_job(store, body.name)


@router.get("/history")
def list_job_runs(
    store: Database,
    window: Paging,
    name: Text | None = None,
    status: Annotated[list[Status] | None, Query(description="Only the runs that ended so.")] = None,
) -> Page[JobRun]:
    """What one job did, or all, newest first, with what changed from run to run."""
    return window.of(jobs.job_history(store, name, limit=window.end + 1, statuses=status or ()))


def _is_owners(store: Store, name: str) -> bool:
    """A refresh changes a graph, and a webhook would carry the news of whatever its job is pointed at."""
    return any(job.name == name and (job.refresh or job.has_webhook) for job in jobs.jobs(store))


def _check_rights(store: Store, settings: ServiceSettings, caller: Person, body: JobSettings) -> None:
    if body.refresh or _is_owners(store, body.name):
        check_owner(caller)
    if body.query is not None:
        check_cypher(settings, *cypher_in(catalog.show(store, body.query, top=1).query.settings))
