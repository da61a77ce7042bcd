"""One question at a time, and the history of the answers."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.catalog.vertices import neighbourhood
from ...api.review import verdicts as review
from ...model.records import QueryRecord
from ...model.verdicts import Place, Verdict
from ...store.connection import Store
from ..context import Database, Reviewer, Text, Window
from .cases import beside_example, is_case
from .naming import Naming
from .render import Skip, page

_TOP_SHOWN = 8
_HISTORY_SHOWN = 100

router = APIRouter(prefix="/queries/{query}")


@router.get("/review")
def question(request: Request, store: Database, reviewer: Reviewer, query: Text) -> Response:
    state = review.review(store, query, reviewer=reviewer, top=_TOP_SHOWN)
    asked, history = state.question, review.verdicts(store, query)
    result = catalog.show(store, query, top=max(asked.rank if asked else 1, _TOP_SHOWN), wait=False)
    names = Naming.of(store, result)
    row = next((each for each in result if asked and asked.block and each.block == asked.block), None)
    labels = [example.label for example in result.query.examples]
    graph, vertex = (asked and asked.vertex and result.query.locate(asked.vertex)) or (
        result.query.graph,
        None,
    )
    return page(
        request,
        "review.html",
        query=result.query,
        names=names,
        state=state,
        row=row,
        sides=beside_example(result, row) if row and is_case(result, row) else None,
        example=labels.index(row.example) if row and row.example in labels else 0,
        vertex=neighbourhood(store, graph, [vertex]).vertices[0] if vertex and not names.reddit else None,
        vertex_graph=graph,
        history=history,
        last=next((each for each in history[::-1] if each.current and each.reviewer == reviewer), None),
        own_on_block=asked and own_answer(history, reviewer, asked.block),
    )


@router.get("/history")
def history(request: Request, store: Database, query: Text, offset: Skip = 0) -> Response:
    window = Window(offset, _HISTORY_SHOWN)
    record = catalog.show(store, query, top=1, wait=False).query
    verdicts = window.of(review.verdicts(store, query)[::-1])
    return page(
        request, "history.html", query=record, names=Naming(store, record), window=window, verdicts=verdicts
    )


def places(store: Store, query: QueryRecord, reviewer: str, top: int) -> dict[int, Place]:
    """By rank, what reviewers said about the `top` of the ranking."""
    found = review.review(store, query.id, reviewer=reviewer, top=top).top if query.verdicts else ()
    return {place.rank: place for place in found}


def own_answer(history: Sequence[Verdict], reviewer: str, block: str | None) -> Verdict | None:
    """The reviewer's standing answer about all of `block`."""
    wanted = True, reviewer, None, block
    return next(
        (each for each in history if (each.current, each.reviewer, each.vertex, each.block) == wanted), None
    )
