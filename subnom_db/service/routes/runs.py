"""Poll or cancel long work."""

from typing import Any

from fastapi import APIRouter

from ..context import AllRuns, Wait
from ..runs import Run

router = APIRouter(prefix="/runs", tags=["runs"])


@router.get("/{run}")
async def read_run(runs: AllRuns, run: str, wait: Wait = 0) -> Run[Any]:
    """A run's status and, once it has finished, its result or failure."""
    return await runs.wait(run, wait)


@router.delete("/{run}")
async def cancel_run(runs: AllRuns, run: str) -> Run[None]:
    """Cancel a run that is still queued."""
    return runs.cancel(run)
