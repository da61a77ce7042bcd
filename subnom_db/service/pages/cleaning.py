"""Cleaning runs and the jobs that make them."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.jobs import clean
from ...api.jobs import runner as jobs
from ...model.address import Address
from ..context import Database, Text, Window
from .render import Skip, page

_RUNS_SHOWN = 20
_OUTLIERS_SHOWN = 25
_JOB_RUNS_SHOWN = 30
_JOB_RUNS_SEARCHED = 1_000
_COMMUNITIES_DRAWN = 24

router = APIRouter(prefix="/cleaning")


@router.get("")
def runs(request: Request, store: Database, offset: Skip = 0) -> Response:
    window = Window(offset, _RUNS_SHOWN)
    return page(
        request,
        "cleanings.html",
        graphs=[str(Address(record.name)) for record in catalog.graphs(store) if record.kind == "graph"],
        window=window,
        runs=window.of(clean.runs(store)),
        jobs=jobs.jobs(store),
    )


@router.get("/job")
def job(request: Request, store: Database, name: Text) -> Response:
    history = jobs.job_history(store, name, limit=_JOB_RUNS_SHOWN)
    found = [each for each in jobs.jobs(store) if each.name == name]
    stored = {run.id for run in clean.runs(store)}
    return page(request, "job.html", job=found[0], history=history, stored=stored)


@router.get("/runs/{run}")
def run(request: Request, store: Database, run: Text, offset: Skip = 0) -> Response:
    result, window = clean.show_run(store, run), Window(offset, _OUTLIERS_SHOWN)
    found = result.cleaning
    has_job = any(each.name == result.run.job for each in jobs.jobs(store))
    history = jobs.job_history(store, result.run.job, limit=_JOB_RUNS_SEARCHED) if has_job else []
    return page(
        request,
        "cleaning.html",
        run=result.run,
        cleaning=found,
        connectivity=found.connectivity[:_COMMUNITIES_DRAWN, :_COMMUNITIES_DRAWN],
        sizes=found.sizes,
        ids=result.ids,
        window=window,
        outliers=window.of(found.outliers.tolist()),
        job_run=next((each for each in history[::-1] if each.run == run), None),
    )
