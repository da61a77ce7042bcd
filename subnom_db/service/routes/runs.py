"""Poll or cancel long work."""

from typing import Any

from fastapi import APIRouter, Request

from ..context import AllRuns, Wait
from ..preparation import Preparation
from ..runs import Run

router = APIRouter(prefix="/runs", tags=["runs"])


@router.get("/{run}")
async def read_run(request: Request, runs: AllRuns, run: str, wait: Wait = 0) -> Run[Any]:
    """A run's status and, once it has finished, its result or failure."""
    preparation: Preparation = request.app.state.preparation
    return preparation.told_in(await runs.wait(run, wait))


@router.delete("/{run}")
async def cancel_run(runs: AllRuns, run: str) -> Run[None]:
    """Cancel a run that is still queued."""
    return runs.cancel(run)
