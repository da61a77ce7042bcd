"""Queries and their rankings."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...model.address import Address
from ..context import Database, Reviewer, Text, Window
from ..limits import MAX_PAGE_SIZE
from .evidence import evidence_in_words
from .origins import written_from
from .render import Skip, page
from .review import places

_QUERIES_SHOWN = 25
_BLOCKS_SHOWN = 10
_VERTICES_SHOWN = 50

router = APIRouter(prefix="/queries")


@router.get("")
def queries(request: Request, store: Database, offset: Skip = 0) -> Response:
    window = Window(offset, _QUERIES_SHOWN)
    found = window.read(lambda skip, limit: catalog.queries(store, offset=skip, limit=limit))
    return page(request, "queries.html", window=window, queries=found)


@router.get("/{query}")
def ranking(request: Request, store: Database, reviewer: Reviewer, query: Text, offset: Skip = 0) -> Response:
    result = catalog.show(store, query, top=max(MAX_PAGE_SIZE, offset + _VERTICES_SHOWN + 1))
    window = Window(offset, _BLOCKS_SHOWN if result.query.ranks == "blocks" else _VERTICES_SHOWN)
    shown = window.of(result.nominations)
    return page(
        request,
        "ranking.html",
        query=result.query,
        reddit=finding.look_up(store, Address(result.query.graph)).graph.kind == "reddit",
        window=window,
        nominations=shown,
        written=written_from(store, result.query.graph, query),
        places=places(store, result.query, reviewer, window.end),
        evidence=evidence_in_words(shown.items, result.nominations),
    )
