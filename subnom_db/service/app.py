"""Puts the service together."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ..api.jobs.runner import run_jobs_forever
from ..store.connection import Store
from .failures import Failure, describe_failure
from .guard import Guard
from .pages.router import router as pages
from .preparation import VIEWER_VERSION, Preparation, viewer_script
from .responses import Json, failure_response
from .routes import health
from .routes.router import router as api
from .runs import Runs
from .settings import ServiceSettings
from .uploads import Uploads

_DESCRIPTION = (
    "Query by example for networks. Lists come in pages. Work that can be long answers with a run: "
    "200 and its result if it finishes within `wait` seconds, or else 202 and the run to poll."
)
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused; `detail` says why."},
    "5XX": {"model": Failure, "description": "The database does not answer, or the work failed."},
}


def create_app(store: Store, settings: ServiceSettings) -> FastAPI:
    app = FastAPI(
        title="subnom-db",
        version=version("subnom-db"),
        description=_DESCRIPTION,
        lifespan=_lifespan,
        default_response_class=Json,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        redirect_slashes=False,
        # FastAPI's own documentation pages load scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    app.state.store, app.state.settings = store, settings
    app.state.runs, app.state.probe = Runs(), health.Probe(store)
    app.state.uploads = Uploads(settings.upload_folder, settings.max_upload_bytes)
    app.state.preparation = Preparation()
    app.add_middleware(Guard)

    app.include_router(api, prefix="/api", responses=_FAILURES)
    app.include_router(health.router)
    app.include_router(pages, include_in_schema=False)
    app.add_api_route("/static/cytoscape.js", _viewer, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    _declare_token(app.openapi())
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    stop = threading.Event()
    if app.state.settings.run_jobs:
        # Each run is in its job's history, so there is nothing to keep here.
        job_runs = run_jobs_forever(app.state.store, stop=stop)
        threading.Thread(target=deque, args=(job_runs, 0), name="jobs", daemon=True).start()
    if app.state.settings.warm_up:
        app.state.preparation.start()
    tidying = asyncio.create_task(app.state.uploads.discard_forgotten())
    yield
    stop.set()
    tidying.cancel()
    app.state.runs.close()
    app.state.uploads.close()


def _viewer(request: Request) -> Response:
    tag = {"ETag": f'"{VIEWER_VERSION}"'}
    if request.headers.get("if-none-match") == tag["ETag"]:
        return Response(status_code=304, headers=tag)
    return Response(viewer_script(), media_type="text/javascript", headers=tag)


async def _refuse(request: Request, error: Exception) -> Response:
    return failure_response(request, describe_failure(error), getattr(error, "headers", None))


def _declare_token(description: dict[str, Any]) -> None:
    """The guard checks tokens before any route does, so FastAPI cannot know of them."""
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in description["paths"].items():
        for operation in operations.values():
            operation["security"] = [{"token": []}] if path.startswith("/api/") else []
