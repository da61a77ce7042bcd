"""What only owners see: bringing data in, and inviting people."""

import re
from itertools import chain, count
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.datastructures import QueryParams

from ...api.catalog import listing as catalog
from ...api.catalog.preview import own_names, preview
from ...api.loading.snapshot import read_cypher
from ...api.own.write_back import write_backs
from ...api.upkeep.tokens import tokens
from ...model.errors import DatabaseError, InputError, NotFoundError
from ...model.origin import CypherOrigin
from ...model.reading import ColumnsRequest
from ..bodies import settings_body
from ..context import OWNERS_ONLY, AllRuns, AllUploads, Database, Text
from .render import page

_Columns = settings_body(ColumnsRequest)

router = APIRouter(dependencies=OWNERS_ONLY)


@router.get("/data")
def data(request: Request, store: Database, uploads: AllUploads, graph: Text | None = None) -> Response:
    labels: list[str] = []
    graphs, failure = catalog.graphs(store), None
    try:
        labels, _ = own_names(store)
    except DatabaseError as error:
        # Files can be uploaded while a separate source is away.
        failure = str(error)
    values = {
        "max_bytes": uploads.max_bytes,
        "labels": labels,
        "failure": failure,
        "written": write_backs(store),
    }
    return page(request, "data.html", graphs=graphs, graph=graph, **values)


@router.get("/data/own")
async def own_nodes(request: Request, store: Database, runs: AllRuns) -> Response:
    """The form sends its settings back here to see what they would load. Nothing is stored."""

    def work() -> Response:
        (labels, types), shown, failure = own_names(store), None, None
        if "_read" in request.query_params:
            try:
                shown = preview(read_cypher(store, _origin(request.query_params))[0])
            except (InputError, NotFoundError) as error:
                failure = str(error)
        values = {"labels": labels, "types": types, "separate": store.source is not store}
        return page(request, "own_nodes.html", preview=shown, failure=failure, **values)

    return await runs.complete(work)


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
    taken = {each.name for each in graphs}
    unused = next(name for name in chain([kind], (f"{kind}-{n}" for n in count(2))) if name not in taken)
    return page(
        request,
        "upload.html",
        unused_name=unused,
        upload=upload,
        files=files,
        kind=kind,
        graphs=graphs,
        graph=graph,
    )


@router.get("/people")
def people(request: Request, store: Database) -> Response:
    return page(request, "people.html", tokens=tokens(store))


def _origin(form: QueryParams) -> CypherOrigin:
    typed = {name: text for name in _Columns.model_fields if (text := form.get(name, "").strip())}
    lists = {name: re.split(r"\s*,\s*", typed[name]) for name in ("levels", "coords") if name in typed}
    try:
        options = _Columns.model_validate({**typed, **lists}).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(f"`{error.errors()[0]['loc'][0]}` cannot be read.") from None
    return CypherOrigin(
        None, None, tuple(form.getlist("labels")), tuple(form.getlist("types")), None, options
    )
