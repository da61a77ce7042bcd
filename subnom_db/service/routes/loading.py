"""Bring data in, and drop it. All of this is for owners."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from pydantic import Field

from ...api.catalog import dropping
from ...api.catalog.preview import Preview, preview
from ...api.loading.files import load_graph, read_graph
from ...api.loading.snapshot import load_cypher
from ...api.reddit.load import RedditPreview, load_reddit, preview_reddit
from ...api.reddit.unload import unload
from ...model.address import Address
from ...model.errors import InputError
from ...model.reading import ColumnsRequest, ReadRequest
from ...model.records import GraphRecord
from ...model.reddit import Period
from ..access import check_cypher
from ..bodies import settings_body
from ..context import OWNERS_ONLY, STILL_RUNNING, AllUploads, Body, Cypher, Database, Settings, Start, Text
from ..limits import MAX_PAGE_SIZE, MAX_UPLOADED_FILES
from ..runs import Run
from ..uploads import Upload

UploadId = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$", description="Of your own making.")]
Names = Annotated[list[Text], Field(max_length=MAX_PAGE_SIZE)]

router = APIRouter(tags=["loading"], dependencies=OWNERS_ONLY)


class ReadSettings(settings_body(ReadRequest)):  # type: ignore[misc]
    nodes: list[Text] = Field(default=[], max_length=MAX_UPLOADED_FILES, description="Tables of vertices.")

    def arguments(self, upload: Upload) -> dict[str, Any]:
        edges = [upload.path(name) for name in upload.sizes if name not in self.nodes]
        if not edges:
            raise InputError("At least one file must hold the edges, and `nodes` names them all.")
        given: dict[str, Any] = self.model_dump(exclude_unset=True)
        return given | {
            "source": edges,
            "nodes": list(map(upload.path, self.nodes)),
        }


class Target(Body):
    name: Text
    replace: bool = False
    discard_verdicts: bool = False


class GraphLoad(ReadSettings, Target):
    pass


class DumpsLoad(Target):
    period: Period | None = None
    subreddits: Names = Field(default=[])
    since: Text | None = None
    until: Text | None = None


class Unload(Body):
    graph: Text


class OwnNodesLoad(settings_body(ColumnsRequest), Target):  # type: ignore[misc]
    labels: Names = Field(default=[], description="Only the nodes with one of these labels.")
    types: Names = Field(default=[], description="Only the relationships of these types.")
    edges: Cypher | None = Field(default=None, description="In place of both. Needs --allow-cypher.")


class Drop(Body):
    name: Text = Field(description="A graph, GRAPH@HIERARCHY, or a query.")
    discard_verdicts: bool = False
    cascade: bool = Field(
        default=False, description="Also remove the jobs, write-backs and queries that need it."
    )


@dataclass(frozen=True)
class Dependents:
    summary: str
    needs_cascade: bool
    hierarchies: tuple[str, ...]
    queries: tuple[str, ...]
    verdicts: int
    jobs: tuple[str, ...]
    write_backs: tuple[str, ...]


@dataclass(frozen=True)
class Loaded:
    address: str
    graph: GraphRecord


@router.put("/uploads/{upload}")
async def upload_file(request: Request, uploads: AllUploads, upload: UploadId, name: Text) -> dict[str, int]:
    """For owners: add the request's body to an upload, as the file `name`. Returns the files' sizes."""
    size = int(request.headers.get("content-length", 0))
    return (await uploads.receive(upload, name, size, request.stream())).sizes


@router.post("/uploads/{upload}/read", responses=STILL_RUNNING)
async def read_upload(
    uploads: AllUploads, start: Start, upload: UploadId, body: ReadSettings
) -> Run[Preview]:
    """For owners: what a load with these settings would store. Nothing is stored."""

    def read(files: Upload) -> Preview:
        files.preview = None
        files.preview = preview(read_graph(**body.arguments(files)))
        return files.preview

    return await start(uploads.work_on(upload, read, keep=True))


@router.post("/uploads/{upload}/graph", responses=STILL_RUNNING)
async def load_uploaded_graph(
    store: Database, uploads: AllUploads, start: Start, upload: UploadId, body: GraphLoad
) -> Run[Loaded]:
    """For owners: store the upload as a graph, and delete its files."""
    work = uploads.work_on(upload, lambda files: _loaded(load_graph(store, **body.arguments(files))))
    return await start(work, slow=True)


@router.post("/uploads/{upload}/reddit", responses=STILL_RUNNING)
async def load_uploaded_dumps(
    store: Database, uploads: AllUploads, start: Start, upload: UploadId, body: DumpsLoad
) -> Run[Loaded]:
    """For owners: add the upload to a Reddit graph, new or not, and delete its files."""

    def load(files: Upload) -> Loaded:
        return _loaded(load_reddit(store, files=map(files.path, files.sizes), **body.model_dump()).graph)

    return await start(uploads.work_on(upload, load), slow=True)


@router.post("/uploads/{upload}/reddit/read", responses=STILL_RUNNING)
async def read_uploaded_dumps(
    store: Database, uploads: AllUploads, start: Start, upload: UploadId, body: DumpsLoad
) -> Run[RedditPreview]:
    """For owners: the periods and subreddits of the upload, and where a load would put them."""

    def read(files: Upload) -> RedditPreview:
        settings = body.model_dump(exclude={"discard_verdicts"})
        return preview_reddit(store, files=map(files.path, files.sizes), **settings)

    return await start(uploads.work_on(upload, read, keep=True), slow=True)


@router.post("/unload", responses=STILL_RUNNING)
async def take_back_load(store: Database, start: Start, body: Unload) -> Run[Loaded]:
    """For owners: remove what the last load added to a Reddit graph."""
    return await start(lambda: _loaded(unload(store, body.graph)), slow=True)


@router.post("/uploads/{upload}/discard", status_code=204)
def discard_upload(uploads: AllUploads, upload: UploadId) -> None:
    """For owners: delete an upload's files."""
    uploads.discard(upload)


@router.post("/snapshots", responses=STILL_RUNNING)
async def load_own_nodes(
    store: Database, settings: Settings, start: Start, body: OwnNodesLoad
) -> Run[Loaded]:
    """For owners: store some or all of the database's other nodes and relationships as a graph."""
    check_cypher(settings, body.edges)
    return await start(lambda: _loaded(load_cypher(store, **body.model_dump(exclude_unset=True))), slow=True)


@router.get("/dependents")
def list_dependents(store: Database, name: Text) -> Dependents:
    """For owners: what would go with a graph, a hierarchy or a query if it were dropped."""
    loss = dropping.dependents(store, name)
    verdicts = sum(loss.verdicts.values())
    return Dependents(
        str(loss), loss.needs_cascade, loss.hierarchies, loss.queries, verdicts, loss.jobs, loss.write_backs
    )


@router.post("/drop", status_code=204)
def drop(store: Database, body: Drop) -> None:
    """For owners: remove a graph, a hierarchy or a query, with the queries that depend on it."""
    dropping.drop(store, body.name, discard_verdicts=body.discard_verdicts, cascade=body.cascade)


def _loaded(record: GraphRecord) -> Loaded:
    return Loaded(str(Address(record.name)), record)
