"""Scheduled cleanings, watchlists and queries. No request holds a webhook, a path or a command."""

from datetime import time
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from ...api.jobs import runner as jobs
from ...api.reddit.track import MAX_WATCHED
from ...model.address import Address
from ...model.errors import ConflictError, InputError
from ...model.runs import Job, JobRun, Status
from ...store.graphs import find_graph
from ..context import STILL_RUNNING, Body, Database, Page, Paging, Start, Text
from ..limits import MAX_CLEANING_SECONDS
from ..runs import Run
from ..schedule import Every, Schedule
from .cleaning import CleanOptions

router = APIRouter(prefix="/jobs", tags=["jobs"])


class JobName(Body):
    name: Text


class JobSettings(JobName, CleanOptions):
    address: Text | None = None
    watch: list[Text] = Field(
        default=[], max_length=MAX_WATCHED, description="Track these subreddits instead of cleaning."
    )
    cron: Text | None = Field(default=None, examples=["0 3 * * *"])
    every: Every | None = Field(default=None, description="With `at` and `weekday`, in place of `cron`.")
    at: time = Schedule.at
    weekday: int = Field(default=Schedule.weekday, ge=0, le=6, description="From 0 for Sunday.")
    timezone: Text = "UTC"

    def given(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True, exclude={"every", "at", "weekday"})
        if self.every is not None:
            fields["cron"] = Schedule(self.every, self.at, self.weekday).cron
        return {name: value for name, value in fields.items() if value is not None or name in _CAN_BE_UNSET}


class NewJob(JobSettings):
    replace: bool = False


_CAN_BE_UNSET = set(CleanOptions.model_fields)


@router.get("")
def list_jobs(store: Database, window: Paging) -> Page[Job]:
    """The stored jobs, with when each is next due."""
    return window.of(jobs.jobs(store))


@router.post("")
def add_job(store: Database, body: NewJob) -> Job:
    """Schedule a job."""
    fields = body.given()
    if "cron" not in fields:
        raise InputError("A job needs a schedule: set `every` or `cron`.")
    if body.address is None:
        raise InputError("`address` is needed.")
    if find_graph(store, Address.parse(body.address).graph).kind == "graph":
        fields.setdefault("time_limit", MAX_CLEANING_SECONDS)
    return jobs.add_job(store, **fields)


@router.post("/change")
def change_job(store: Database, body: JobSettings) -> Job:
    """Change the settings that are given. The others, and the history, stay."""
    return jobs.change_job(store, **body.given())


@router.post("/run", responses=STILL_RUNNING)
async def run_job(store: Database, start: Start, body: JobName) -> Run[JobRun]:
    """Do a job now, due or not. The result's `status` says whether it succeeded."""

    def work() -> JobRun:
        for done in jobs.run_jobs(store, [body.name], even_if_early=True):
            return done
        raise ConflictError(f"The job {body.name!r} is already running.")

    return await start(work, slow=True)


@router.post("/remove", status_code=204)
def remove_job(store: Database, body: JobName) -> None:
    """Remove a job and its history. The cleaning runs that it made stay."""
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
