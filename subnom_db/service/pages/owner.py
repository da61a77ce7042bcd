"""What only owners see: bringing data in, and inviting people."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.upkeep.tokens import tokens
from ..context import OWNERS_ONLY, AllUploads, Database, Text
from .render import page

router = APIRouter(dependencies=OWNERS_ONLY)


@router.get("/data")
def data(request: Request, store: Database, uploads: AllUploads, graph: Text | None = None) -> Response:
    return page(request, "data.html", graphs=catalog.graphs(store), max_bytes=uploads.max_bytes, graph=graph)


@router.get("/data/uploads/{upload}")
def upload(
    request: Request,
    store: Database,
    uploads: AllUploads,
    upload: Text,
    kind: Literal["graph", "connectome", "reddit"] = "graph",
    graph: Text | None = None,
) -> Response:
    files, graphs = uploads.find(upload), catalog.graphs(store)
    return page(request, "upload.html", upload=upload, files=files, kind=kind, graphs=graphs, graph=graph)


@router.get("/people")
def people(request: Request, store: Database) -> Response:
    return page(request, "people.html", tokens=tokens(store))
