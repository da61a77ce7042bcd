"""Keep a graph in step with its source, and put results on the user's own nodes."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.loading.refresh import Changes, refresh
from ...api.own import write_back as writing
from ...api.own.nodes import browse
from ...model.address import Address
from ...model.limits import MAX_NOMINATIONS
from ...store.own import WriteBack
from ..context import OWNERS_ONLY, STILL_RUNNING, AllUploads, Body, Database, Page, Paging, Start, Text
from ..runs import Run
from .loading import ReadSettings, UploadId

router = APIRouter(tags=["own data"])


class Refresh(Body):
    name: Text
    dry_run: bool = Field(default=False, description="Only say what would change.")


class RefreshFromFiles(Refresh, ReadSettings):
    """What is left out is read as it was the last time."""


class WriteBackName(Body):
    name: Text


class TakeBack(WriteBackName):
    keep: bool = Field(default=False, description="Leave the values, and only forget the write-back.")


class NewWriteBack(WriteBackName):
    source: Text = Field(description="The id of a query or a cleaning.")
    top: int | None = Field(default=None, ge=1, le=MAX_NOMINATIONS)
    replace: bool = Field(default=False, description="Write over other results under this name.")
    dry_run: bool = Field(default=False, description="Only count the nodes.")


@dataclass(frozen=True)
class Refreshed:
    address: str
    summary: str
    changes: Changes


@router.post("/refresh", responses=STILL_RUNNING, dependencies=OWNERS_ONLY)
async def refresh_graph(store: Database, start: Start, body: Refresh) -> Run[Refreshed]:
    """For owners: bring a graph up to date from where it came from. Its queries and verdicts stay."""
    return await start(lambda: _refreshed(refresh(store, body.name, dry_run=body.dry_run)), slow=True)


@router.post("/uploads/{upload}/refresh", responses=STILL_RUNNING, dependencies=OWNERS_ONLY)
async def refresh_from_upload(
    store: Database, uploads: AllUploads, start: Start, upload: UploadId, body: RefreshFromFiles
) -> Run[Refreshed]:
    """For owners: bring a graph up to date from an upload. Its queries and verdicts stay."""
    work = uploads.work_on(upload, lambda files: refresh(store, **body.arguments(files)), keep=body.dry_run)
    return await start(lambda: _refreshed(work()), slow=True)


@router.get("/write-backs")
def list_write_backs(store: Database, window: Paging) -> Page[WriteBack]:
    """What is written on the user's own nodes."""
    return window.of(writing.write_backs(store))


@router.post("/write-backs", responses=STILL_RUNNING, dependencies=OWNERS_ONLY)
async def write_back(store: Database, start: Start, body: NewWriteBack) -> Run[WriteBack]:
    """For owners: set a query's or a cleaning's results as properties of the graph's original nodes."""
    return await start(lambda: writing.write_back(store, **body.model_dump()), slow=True)


@router.post("/write-backs/take-back", responses=STILL_RUNNING, dependencies=OWNERS_ONLY)
async def take_back(store: Database, start: Start, body: TakeBack) -> Run[WriteBack]:
    """For owners: remove what was written under a name."""
    return await start(lambda: writing.take_back(store, body.name, keep=body.keep), slow=True)


@router.get("/queries/{query}/statements")
def list_statements(store: Database, window: Paging, query: Text) -> Page[str]:
    """For each nomination, Cypher that shows it in Neo4j Browser."""
    result = catalog.show(store, query, top=window.end + 1)
    return window.read(lambda offset, limit: browse(store, result[offset : offset + limit]))


def _refreshed(changes: Changes) -> Refreshed:
    return Refreshed(str(Address(changes.graph)), str(changes), changes)
