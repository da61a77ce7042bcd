"""Find outliers, and read cleaning runs back."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...api.jobs import clean
from ...model.cleaning import CleanRequest
from ...model.errors import InputError
from ...model.runs import RunRecord, RunResult
from ..bodies import settings_body
from ..context import STILL_RUNNING, Database, Page, Paging, Start, Text
from ..limits import MAX_CLEANING_SECONDS
from ..runs import Run

router = APIRouter(prefix="/cleanings", tags=["cleaning"])


CleanOptions = settings_body(CleanRequest)


class NewCleaning(CleanOptions):  # type: ignore[misc, valid-type]
    """Whatever is left out is chosen from the data. With no `time_limit`, the service's own applies."""

    address: Text


@dataclass(frozen=True)
class Group:
    members: list[str]
    reason: str


@dataclass(frozen=True)
class CleaningSummary:
    run: RunRecord
    connectivity: list[list[float]]
    sizes: list[int]
    uncleaned_cost: float
    noise: float
    summary: str
    groups: list[Group]
    weights: list[list[float]] | None
    community_types: list[str] | None


@dataclass(frozen=True)
class Assessment:
    vertex: str
    community: int | None
    outlier: bool
    score: float | None
    reason: str | None
    doubtful: bool


@router.post("", responses=STILL_RUNNING)
async def run_cleaning(store: Database, start: Start, body: NewCleaning) -> Run[CleaningSummary]:
    """Flag the outliers of a graph or block, and fit a block model without them. Nothing is deleted."""
    settings = body.model_dump()
    settings["time_limit"] = within_limit(body.time_limit)
    return await start(lambda: _summary(clean.clean(store, **settings)), slow=True)


@router.get("")
def list_cleanings(store: Database, window: Paging, graph: Text | None = None) -> Page[RunRecord]:
    """Stored cleaning runs, newest first."""
    return window.of(clean.runs(store, graph))


@router.get("/{cleaning}")
def read_cleaning(store: Database, cleaning: Text) -> CleaningSummary:
    """A cleaning run's summary, groups of outliers, Γ̂, community sizes and costs."""
    return _summary(clean.show_run(store, cleaning))


@router.get("/{cleaning}/vertices")
def list_assessments(store: Database, window: Paging, cleaning: Text) -> Page[Assessment]:
    """Each vertex's community, or why it is an outlier. Outliers come first, worst first."""
    rows = clean.show_run(store, cleaning).rows()
    return window.read(lambda offset, limit: [Assessment(**row) for row in rows[offset : offset + limit]])


def within_limit(seconds: float | None) -> float:
    if seconds is not None and seconds > MAX_CLEANING_SECONDS:
        raise InputError(f"`time_limit` can be at most {MAX_CLEANING_SECONDS} seconds.")
    return seconds or MAX_CLEANING_SECONDS


def _summary(result: RunResult) -> CleaningSummary:
    found = result.cleaning
    return CleaningSummary(
        run=result.run,
        connectivity=found.connectivity.tolist(),
        sizes=found.sizes.tolist(),
        uncleaned_cost=found.uncleaned_cost,
        noise=found.noise,
        summary=found.summary,
        groups=[Group(**group) for group in result.groups],
        weights=None if found.weights is None else found.weights.tolist(),
        community_types=found.community_types,
    )
