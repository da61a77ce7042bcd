"""Jobs: their list, their settings in plain words, and what each has found."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.jobs import clean
from ...api.jobs import runner as jobs
from ...api.upkeep import visits
from ...model.address import Address
from ...model.cleaning import CleanSettings
from ...model.errors import NotFoundError
from ...model.limits import MAX_NOMINATIONS
from ...model.runs import Job, JobRun, Status
from ...store.connection import Store
from ..context import Database, Reviewer, Text, Window
from ..limits import MAX_CLEANING_SECONDS
from ..schedule import Schedule
from .naming import Naming
from .origins import can_refresh
from .render import Skip, page

_RUNS_SHOWN = 30
_MATCHES_SHOWN = 10
_NOT_SKIPPED: tuple[Status, ...] = ("succeeded", "failed", "interrupted", "running")

router = APIRouter(prefix="/jobs")


@router.get("")
def listing(request: Request, store: Database, reviewer: Reviewer) -> Response:
    stored = jobs.jobs(store)
    return page(request, "jobs.html", jobs=stored, news=news(store, reviewer, stored))


@router.get("/new")
def new(
    request: Request,
    store: Database,
    kind: Literal["clean", "watch", "query"] = "clean",
    address: Text | None = None,
    query: Text | None = None,
    cleaning: Text | None = None,
) -> Response:
    """A cleaning's settings come from the run `cleaning`, or as they were typed into the form for one."""
    run = None if cleaning is None else clean.show_run(store, cleaning).run
    address = run.address if run else address
    wanted = "reddit" if kind == "watch" else "graph"
    addresses = [str(Address(graph.name)) for graph in catalog.graphs(store) if graph.kind == wanted]
    record = None if query is None else catalog.show(store, query, top=1).query
    graphs = record.graphs if record else [Address.parse(each).graph for each in addresses]
    return page(
        request,
        "job_form.html",
        job=None,
        kind=kind,
        addresses=list(dict.fromkeys([address, *addresses] if address else addresses)),
        query=record,
        title=record and Naming(store, record).title,
        schedule=Schedule(),
        values=_form_values(run.settings) if run else request.query_params,
        can_refresh=any(can_refresh(store, graph) for graph in graphs),
    )


@router.get("/change")
def change(request: Request, store: Database, name: Text) -> Response:
    found = jobs.job(store, name)
    return page(
        request,
        "job_form.html",
        job=found,
        kind=found.kind,
        schedule=Schedule.of(found.cron),
        values=_form_values(found.settings),
        can_refresh=found.refresh or can_refresh(store, Address.parse(found.address).graph),
    )


@router.get("/job")
def job(request: Request, store: Database, reviewer: Reviewer, name: Text, offset: Skip = 0) -> Response:
    found, window = jobs.job(store, name), Window(offset, _RUNS_SHOWN)
    history = jobs.job_history(store, name, limit=window.end + 1, statuses=_NOT_SKIPPED)
    return page(
        request,
        "job.html",
        job=found,
        latest=next(iter(jobs.job_history(store, name, limit=1)), None),
        window=window,
        history=window.of(history),
        subject=_subject(found),
        new=_unseen(store, reviewer, found, history[:_RUNS_SHOWN]),
        titles=_titles(store, history[offset : window.end]),
        stored={run.id for run in clean.runs(store)},
    )


def news(store: Store, reviewer: str, among: list[Job]) -> dict[str, int]:
    """By job, how many things it found that this person has not opened."""
    counts = {each.name: len(_unseen(store, reviewer, each, _recent(store, each))) for each in among}
    return {name: count for name, count in counts.items() if count}


def reported_by_job(store: Store, query: str) -> set[str]:
    """The blocks or vertices of a ranking that were new to the job that made it."""
    runs = [run for job in jobs.jobs(store) if job.kind == "query" for run in _recent(store, job)]
    return {match["block"] or match["vertex"] for run in runs if run.query == query for match in run.matches}


def _recent(store: Store, job: Job) -> list[JobRun]:
    return jobs.job_history(store, job.name, limit=_RUNS_SHOWN, statuses=_NOT_SKIPPED)


def _subject(job: Job) -> str:
    return f"job {job.id}"


def _unseen(store: Store, reviewer: str, job: Job, history: list[JobRun]) -> set[str]:
    """A match or lead is "RUN NAME", and any other finding is "RUN". Seeing a run covers its parts."""
    parts = {run.id: _parts(run) for run in history if run.has_news}
    things = [*parts, *(part for each in parts.values() for part in each)]
    new = visits.unseen(store, reviewer, {_subject(job): things})[_subject(job)]
    return {part for run in new & parts.keys() for part in parts[run] or [run] if part in new}


def _parts(run: JobRun) -> list[str]:
    names = [match["rank"] for match in run.matches[:_MATCHES_SHOWN]]
    names += [finding["subreddit"] for finding in run.findings if finding["new"]]
    return [f"{run.id} {name}" for name in names]


def _titles(store: Store, history: list[JobRun]) -> dict[str, dict[int, str]]:
    """For each ranking that is still stored, what its first few new matches are called, by rank."""
    titles = {}
    for run in history:
        if run.query and (
            wanted := {each["block"] or each["vertex"]: each for each in run.matches[:_MATCHES_SHOWN]}
        ):
            with suppress(NotFoundError):
                rows = catalog.show(store, run.query, top=MAX_NOMINATIONS)
                naming = Naming.of(store, rows)
                titles[run.query] = {
                    wanted[name]["rank"]: naming.row(row)
                    for row in rows
                    if (name := row.block or row.vertex) in wanted
                }
    return titles


def _form_values(settings: CleanSettings) -> dict[str, Any]:
    """The service's own limit on time is not something that a person chose."""
    return asdict(settings) | {
        "outliers": None if settings.outliers is None else round(100 * settings.outliers, 10),
        "time_limit": None if settings.time_limit == MAX_CLEANING_SECONDS else settings.time_limit,
    }
