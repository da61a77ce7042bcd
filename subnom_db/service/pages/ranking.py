"""Queries and their rankings."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.catalog.schema import schema
from ...api.query.rules import rules
from ..context import Database, Reviewer, Text, Window
from ..limits import MAX_PAGE_SIZE
from .cases import beside_example, example_alone, group_so_far, is_case
from .evidence import evidence_in_words
from .jobs import reported_by_job
from .naming import Naming
from .origins import written_from
from .render import Skip, page
from .review import places
from .schema import completions

_QUERIES_SHOWN = 25
_BLOCKS_SHOWN = 10
_VERTICES_SHOWN = 50
# Past this, people download the rest.
_MOST_LISTED = 10_000

router = APIRouter(prefix="/queries")


@router.get("")
def queries(request: Request, store: Database, offset: Skip = 0) -> Response:
    window = Window(offset, _QUERIES_SHOWN)
    found = window.read(lambda skip, limit: catalog.queries(store, offset=skip, limit=limit))
    return page(
        request, "queries.html", window=window, queries=found, namings=Naming.of_each(store, found.items)
    )


@router.get("/{query}")
def ranking(request: Request, store: Database, reviewer: Reviewer, query: Text, offset: Skip = 0) -> Response:
    result = catalog.show(store, query, top=max(_MOST_LISTED, offset + _VERTICES_SHOWN + 1))
    window = Window(offset, _VERTICES_SHOWN if result.query.layout.of_vertices else _BLOCKS_SHOWN)
    shown = window.of(result.nominations)
    has_patterns = result.query.rules or result.query.examples[0].pattern
    cases = [row for row in shown.items if is_case(result, row)]
    group, ties = group_so_far(result, shown.items) if result.query.layout.of_group else (None, {})
    return page(
        request,
        "ranking.html",
        query=result.query,
        names=Naming.of(store, result),
        example=example_alone(result, cases[0]) if cases else None,
        drawings={row.rank: beside_example(result, row)[1] for row in cases},
        rules=rules(store, query) if result.query.rules else [],
        completions=completions(schema(store, result.query.graph)) if has_patterns else {},
        listed=len(result),
        most_listed=_MOST_LISTED,
        group=group,
        ties=ties,
        new=reported_by_job(store, query),
        window=window,
        nominations=shown,
        written=written_from(store, result.query.graph, query),
        places=places(store, result.query, reviewer, window.end),
        evidence=evidence_in_words(shown.items, result.nominations[:MAX_PAGE_SIZE]),
    )
