"""One question at a time, and the history of the answers."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.review import verdicts as review
from ..context import Database, Reviewer, Text, Window
from .render import Skip, page

_TOP_SHOWN = 8
_RECENT_SHOWN = 5
_HISTORY_SHOWN = 100

router = APIRouter(prefix="/queries/{query}")


@router.get("/review")
def question(request: Request, store: Database, reviewer: Reviewer, query: Text) -> Response:
    state = review.review(store, query, reviewer=reviewer, top=_TOP_SHOWN)
    result = catalog.show(store, query, top=state.question.rank if state.question else 1)
    history = review.verdicts(store, query)[::-1]
    labels = [example.label for example in result.query.examples]
    closest = result.nominations[-1].example
    return page(
        request,
        "review.html",
        query=result.query,
        state=state,
        example=labels.index(closest) if closest in labels else 0,
        recent=history[:_RECENT_SHOWN],
        last=next((each for each in history if each.current and each.reviewer == reviewer), None),
    )


@router.get("/history")
def history(request: Request, store: Database, query: Text, offset: Skip = 0) -> Response:
    window = Window(offset, _HISTORY_SHOWN)
    record = catalog.show(store, query, top=1).query
    verdicts = window.of(review.verdicts(store, query)[::-1])
    return page(request, "history.html", query=record, window=window, verdicts=verdicts)
