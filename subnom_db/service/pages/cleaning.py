"""Cleaning runs."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.jobs import clean
from ...api.jobs import runner as jobs
from ...api.sources.stored import open_source
from ...model.address import Address
from ..context import Database, Text, Window
from .origins import written_from
from .render import Skip, page
from .wording import words_for

_RUNS_SHOWN = 20
_OUTLIERS_SHOWN = 25
_JOB_RUNS_SEARCHED = 1_000
_COMMUNITIES_DRAWN = 24

router = APIRouter(prefix="/cleaning")


@router.get("")
def runs(request: Request, store: Database, address: Text | None = None, offset: Skip = 0) -> Response:
    window = Window(offset, _RUNS_SHOWN)
    graphs = [str(Address(record.name)) for record in catalog.graphs(store) if record.kind == "graph"]
    return page(
        request,
        "cleanings.html",
        addresses=list(dict.fromkeys([address, *graphs] if address else graphs)),
        window=window,
        runs=window.of(clean.runs(store)),
    )


@router.get("/runs/{run}")
def run(request: Request, store: Database, run: Text, offset: Skip = 0) -> Response:
    result, window = clean.show_run(store, run), Window(offset, _OUTLIERS_SHOWN)
    found, job = result.cleaning, result.run.job
    source = open_source(store, result.run.graph)
    host, words = source.host, words_for(source.record)
    has_job = any(each.name == job for each in jobs.jobs(store))
    history = (
        jobs.job_history(store, job, limit=_JOB_RUNS_SEARCHED, statuses=["succeeded"]) if has_job else []
    )
    return page(
        request,
        "cleaning.html",
        w=words | {"link": words["edge"], "links": words["edges"]},
        caption=lambda vertex: (
            host.caption(host.position_of[vertex]) if vertex in host.position_of else vertex
        ),
        run=result.run,
        result=result,
        cleaning=found,
        connectivity=found.connectivity[:_COMMUNITIES_DRAWN, :_COMMUNITIES_DRAWN],
        sizes=found.sizes,
        window=window,
        doubtful=found.is_doubtful,
        outliers=window.of(found.outliers.tolist()),
        written=written_from(store, result.run.graph, run),
        job_run=next((each for each in history if each.run == run), None),
    )
