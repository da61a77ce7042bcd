"""Why a nomination matches, and the rules that a query found."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from ...api.query.explain import explain_query
from ...api.query.rules import WeighedRule, rules
from ...engine.explain.evidence import Contribution
from ...engine.explain.explanation import EdgeCounts, VertexPair
from ..context import STILL_RUNNING, Database, Page, Paging, Start, Text
from ..runs import Run

router = APIRouter(tags=["queries"])


class ExplanationBody(BaseModel):
    query: str
    example: str
    rank: int
    block: str | None
    vertex: str | None
    partner: str | None
    rule: str | None
    delta: float | None
    probability: float | None
    used: str
    sentences: list[str]
    differences: list[str]
    evidence: list[Contribution]
    paired_by: str
    edges: EdgeCounts
    pairs: Page[VertexPair]


@router.get("/queries/{query}/explanation", responses=STILL_RUNNING)
async def explain_nomination(
    store: Database,
    start: Start,
    window: Paging,
    query: Text,
    rank: Annotated[int, Query(ge=1)] = 1,
    name: Annotated[
        Text | None, Query(description="A block's address or a vertex, instead of `rank`.")
    ] = None,
) -> Run[ExplanationBody]:
    """The evidence for one nomination, and which of its vertices matches which of the example's."""

    def work() -> ExplanationBody:
        found = explain_query(store, query, rank if name is None else name)
        return ExplanationBody.model_validate(found.as_dict() | {"pairs": window.of(found.pairs)})

    return await start(work)


@router.get("/queries/{query}/rules")
def list_rules(store: Database, query: Text) -> list[WeighedRule]:
    """What the query's examples could be instances of, likeliest first after any verdicts."""
    return rules(store, query)
