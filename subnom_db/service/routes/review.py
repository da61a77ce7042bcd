"""Questions and verdicts. The author of a verdict is always the owner of the token."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.review import verdicts as review
from ...api.review.again import nominate_confirmed
from ...model.errors import InputError
from ...model.limits import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from ...model.requests import cypher_in
from ...model.verdicts import Answer, Review, Verdict
from ..access import check_cypher
from ..context import STILL_RUNNING, Body, Database, Page, Paging, Reviewer, Settings, Start, Text
from ..failures import Refusal
from ..limits import MAX_PAGE_SIZE
from ..runs import Run
from .queries import StoredRanking, ranking_of

router = APIRouter(prefix="/queries/{query}", tags=["review"])

Top = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE, description="How much of the ranking to return.")]


class Record(Body):
    note: str = Field(default="", max_length=MAX_NOTE_LENGTH)
    id: str | None = Field(
        default=None,
        max_length=MAX_NAME_LENGTH,
        description="Of your own making. A request that is sent again with the same id changes nothing.",
    )


class NewVerdict(Record):
    vertex: Text | None = None
    block: Text | None = Field(default=None, description="Instead of `vertex`, to judge a whole block.")
    partner: Text | None = Field(default=None, description="In an alignment: the partner that is judged.")
    answer: Answer
    replaces: Text | None = Field(
        default=None,
        description='The id of your answer on this as you last saw it, or "" for none. Another gives 409.',
    )


class Undo(Record):
    verdict: Text | None = Field(default=None, description="The id of your answer. By default, the last.")


@router.get("/next")
def next_question(store: Database, reviewer: Reviewer, query: Text, top: Top = review.TOP_SHOWN) -> Review:
    """The next question for you, with the top of the ranking."""
    return review.review(store, query, reviewer=reviewer, top=top)


@router.post("/verdicts")
def add_verdict(
    store: Database, reviewer: Reviewer, query: Text, body: NewVerdict, top: Top = review.TOP_SHOWN
) -> Review:
    """Record an answer. Returns the new ranking and your next question."""
    target = body.vertex if body.block is None else body.block
    if target is None or None not in (body.vertex, body.block):
        raise InputError("Give either `vertex` or `block`.")
    given = body.model_dump(exclude={"vertex", "block"})
    return review.verdict(
        store, query, target, reviewer=reviewer, block=body.block is not None, top=top, **given
    )


@router.get("/verdicts")
def list_verdicts(store: Database, window: Paging, query: Text, current: bool = False) -> Page[Verdict]:
    """The history, oldest first, or only the answers that are in force."""
    return window.of(review.verdicts(store, query, current=current))


@router.post("/undo")
def undo_verdict(
    store: Database, reviewer: Reviewer, query: Text, body: Undo, top: Top = review.TOP_SHOWN
) -> Review:
    """Take back one of your own answers. The history keeps both."""
    for verdict in review.verdicts(store, query) if body.verdict is not None else ():
        if verdict.id == body.verdict and verdict.reviewer != reviewer:
            raise Refusal(
                403, "not_yours", f"That answer is {verdict.reviewer}'s. You can undo only your own."
            )
    return review.undo(
        store, query, reviewer=reviewer, verdict_id=body.verdict, note=body.note, id=body.id, top=top
    )


@router.post("/widen", responses=STILL_RUNNING)
async def widen_query(store: Database, settings: Settings, start: Start, query: Text) -> Run[StoredRanking]:
    """A new query in which what was confirmed joins the examples."""

    def work() -> StoredRanking:
        check_cypher(settings, *cypher_in(catalog.show(store, query, top=1).query.settings))
        return ranking_of(nominate_confirmed(store, query))

    return await start(work)
