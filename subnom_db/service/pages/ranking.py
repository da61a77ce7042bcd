"""Queries and their rankings."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ..context import Database, Text, Window
from ..limits import MAX_PAGE_SIZE
from .evidence import evidence_in_words
from .render import Skip, page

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
def ranking(request: Request, store: Database, query: Text, offset: Skip = 0) -> Response:
    result = catalog.show(store, query, top=max(MAX_PAGE_SIZE, offset + _VERTICES_SHOWN + 1))
    window = Window(offset, _VERTICES_SHOWN if result.query.settings.vertices else _BLOCKS_SHOWN)
    blocks = [each for each in result.nominations if each.block is not None]
    return page(
        request,
        "ranking.html",
        query=result.query,
        window=window,
        nominations=window.of(result.nominations),
        evidence=evidence_in_words(window.of(blocks).items, blocks),
    )
