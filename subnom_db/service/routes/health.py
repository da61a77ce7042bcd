"""Whether the service is up, and whether it can do its work. These need no token and tell nothing else."""

import asyncio
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from ...api.catalog.listing import queries
from ...model.errors import SubnomError
from ...store.connection import Store

_READY_SECONDS = 3

router = APIRouter(tags=["health"])


@dataclass(frozen=True)
class Health:
    status: str


class Probe:
    """One check at a time, however many ask: a lost database keeps a check waiting."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._check: asyncio.Task[bool] | None = None

    async def database_answers(self) -> bool:
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(run_in_threadpool(self._ask))
        done, _ = await asyncio.wait([self._check], timeout=_READY_SECONDS)
        return any(check.result() for check in done)

    def _ask(self) -> bool:
        try:
            queries(self._store, limit=0)
        except SubnomError:
            return False
        return True


@router.get("/health")
async def health() -> Health:
    """The service is up."""
    return Health("up")


@router.get("/ready", responses={503: {"model": Health, "description": "The database does not answer."}})
async def ready(request: Request, response: Response) -> Health:
    """The service is up and the database answers."""
    if await request.app.state.probe.database_answers():
        return Health("ready")
    response.status_code = 503
    return Health("the database does not answer")
