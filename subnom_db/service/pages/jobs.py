"""Jobs: their list, their settings in plain words, and what each has found."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.jobs import clean
from ...api.jobs import runner as jobs
from ...api.upkeep import visits
from ...model.address import Address
from ...model.runs import Job, JobRun, Status
from ...store.connection import Store
from ..context import Database, Reviewer, SameVisit, Text, Window
from ..schedule import Schedule
from .origins import can_refresh
from .render import Skip, page

_RUNS_SHOWN = 30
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
) -> Response:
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
        schedule=Schedule(),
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
        can_refresh=found.refresh or can_refresh(store, Address.parse(found.address).graph),
    )


@router.get("/job")
def job(
    request: Request, store: Database, reviewer: Reviewer, again: SameVisit, name: Text, offset: Skip = 0
) -> Response:
    found, window = jobs.job(store, name), Window(offset, _RUNS_SHOWN)
    history = jobs.job_history(store, name, limit=window.end + 1, statuses=_NOT_SKIPPED)
    return page(
        request,
        "job.html",
        job=found,
        latest=next(iter(jobs.job_history(store, name, limit=1)), None),
        window=window,
        history=window.of(history),
        new=visits.visit(store, reviewer, _subject(found), _with_news(history[:_RUNS_SHOWN]), again=again),
        stored={run.id for run in clean.runs(store)},
    )


def news(store: Store, reviewer: str, among: list[Job]) -> dict[str, int]:
    """By job, how many of its runs found something that this person has not seen."""
    found = {
        _subject(each): _with_news(
            jobs.job_history(store, each.name, limit=_RUNS_SHOWN, statuses=_NOT_SKIPPED)
        )
        for each in among
    }
    unseen = visits.unseen(store, reviewer, found)
    return {each.name: len(unseen[_subject(each)]) for each in among if unseen[_subject(each)]}


def _subject(job: Job) -> str:
    return f"job {job.id}"


def _with_news(history: list[JobRun]) -> list[str]:
    return [run.id for run in history if run.has_news]
