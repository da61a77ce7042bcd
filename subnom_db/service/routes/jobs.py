"""Scheduled cleanings and watchlists. A job holds no Cypher, path or command."""

from fastapi import APIRouter
from pydantic import Field

from ...api.jobs import runner as jobs
from ...api.reddit.track import MAX_WATCHED
from ...model.errors import ConflictError
from ...model.runs import Job, JobRun
from ..context import STILL_RUNNING, Body, Database, Page, Paging, Start, Text
from ..runs import Run
from .cleaning import CleanOptions

router = APIRouter(prefix="/jobs", tags=["jobs"])


class JobName(Body):
    name: Text


class NewJob(JobName, CleanOptions):
    address: Text
    cron: Text = Field(examples=["0 3 * * *"])
    timezone: Text = "UTC"
    watch: list[Text] = Field(
        default=[], max_length=MAX_WATCHED, description="Track these subreddits instead of cleaning."
    )
    replace: bool = False


@router.get("")
def list_jobs(store: Database, window: Paging) -> Page[Job]:
    """The stored jobs, with when each is next due."""
    return window.of(jobs.jobs(store))


@router.post("")
def add_job(store: Database, body: NewJob) -> Job:
    """Schedule a job. The job runner does it when it is due."""
    return jobs.add_job(store, **body.model_dump(exclude_unset=bool(body.watch)))


@router.post("/run", responses=STILL_RUNNING)
async def run_job(store: Database, start: Start, body: JobName) -> Run[JobRun]:
    """Do a job now, due or not."""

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
def list_job_runs(store: Database, window: Paging, name: Text | None = None) -> Page[JobRun]:
    """What one job did, or all, newest first, with the drift of Γ̂ from run to run."""
    return window.of(jobs.job_history(store, name, limit=window.end + 1))
