"""Run queries, and read them and their nominations back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.query import nominate
from ...api.query.examples import gather_examples
from ...model.limits import MAX_HIERARCHY_DEPTH, MAX_NOMINATIONS, MAX_SCOPES
from ...model.records import QueryRecord, QuerySettings
from ...model.results import Nomination, QueryResult
from ..access import check_cypher
from ..context import STILL_RUNNING, Body, Database, Page, Paging, Seed, Settings, Start, Text, Window
from ..limits import MAX_CYPHER_LENGTH, MAX_EXAMPLE_VERTICES, MAX_EXAMPLES, MAX_PAGE_SIZE
from ..runs import Run

router = APIRouter(prefix="/queries", tags=["queries"])

Cypher = Annotated[str, Field(max_length=MAX_CYPHER_LENGTH)]


class QueryOptions(Body):
    delta: Text = QuerySettings.delta
    top: int = Field(default=QuerySettings.top, ge=1, le=MAX_NOMINATIONS)
    level: Annotated[int, Field(ge=1, le=MAX_HIERARCHY_DEPTH)] | Literal["all"] = QuerySettings.level
    where: Cypher | None = Field(default=None, description="A Cypher predicate. Needs --allow-cypher.")
    vertices: bool = QuerySettings.vertices
    grow: bool = QuerySettings.grow
    features: list[Text] = Field(default=[], max_length=1_000)
    use_coordinates: bool = QuerySettings.use_coordinates
    exhaustive: bool = QuerySettings.exhaustive
    without_outliers: Text | None = None
    key: Text | None = None
    seed: Seed = QuerySettings.seed

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(QueryOptions.model_fields), exclude_unset=True)


class NewQuery(QueryOptions):
    scope: Text | Annotated[list[Text], Field(min_length=1, max_length=MAX_SCOPES)] = Field(
        description="The address to look under, or several."
    )
    members: bool = Field(default=False, description="List each row's vertex ids.")
    examples: list[Text] = Field(default=[], max_length=MAX_EXAMPLES, description="Addresses of blocks.")
    vertex_ids: list[Text] = Field(
        default=[], max_length=MAX_EXAMPLE_VERTICES, description="One more example."
    )
    from_graph: Text | None = Field(default=None, description="The graph of those ids, if not the scope's.")
    cypher: Cypher | None = Field(default=None, description="Returns more examples. Needs --allow-cypher.")


@dataclass(frozen=True)
class Query:
    id: str
    examples: list[str]
    """An address, or for an example given as vertex ids, how many there are."""
    scope: str
    scopes: tuple[str, ...]
    kind: str
    notes: tuple[str, ...]
    complete: bool | None
    graph: str
    settings: QuerySettings
    used: str
    candidates: int
    created: str
    verdicts: int


@dataclass(frozen=True)
class Row:
    """One nomination. What does not apply to its kind of query is null."""

    query: str
    example: str
    rank: int
    first_rank: int
    graph: str
    block: str | None
    vertex: str | None
    partner: str | None
    delta: float | None
    probability: float | None
    confidence: float | None
    score: float | None
    size: int
    ties: int
    caption: str | None
    evidence: Mapping[str, float]
    exact: bool | None
    mapping: Mapping[str, str] | None
    differences: tuple[str, ...] | None
    answer: str | None
    members: list[str] | None


@dataclass(frozen=True)
class Ranking:
    query: Query
    nominations: Page[Row]


@router.post("", responses=STILL_RUNNING)
async def run_query(store: Database, settings: Settings, start: Start, body: NewQuery) -> Run[Ranking]:
    """Rank the blocks or vertices under a scope by how like the examples they are, and store the query."""
    check_cypher(settings, body.where, body.cypher)

    def work() -> Ranking:
        scopes = [body.scope] if isinstance(body.scope, str) else body.scope
        ids = body.vertex_ids or None
        examples = gather_examples(store, scopes[0], body.examples, ids, body.cypher, body.from_graph)
        return ranking_of(nominate.nominate(store, examples, scopes, **body.given()), body.members)

    return await start(work)


@router.get("")
def list_queries(store: Database, window: Paging, graph: Text | None = None) -> Page[Query]:
    """Stored queries, newest first."""
    return window.read(
        lambda offset, limit: list(map(_query, catalog.queries(store, graph, offset=offset, limit=limit)))
    )


@router.get("/{query}")
def read_query(store: Database, query: Text) -> Query:
    """One query's examples, scope and settings."""
    return _query(catalog.show(store, query, top=1).query)


@router.get("/{query}/nominations")
def list_nominations(store: Database, window: Paging, query: Text, members: bool = False) -> Page[Row]:
    """The ranking as it stands after any verdicts."""
    return _rows(window, catalog.show(store, query, top=window.end + 1), members)


@router.post("/{query}/rerun", responses=STILL_RUNNING)
async def rerun_query(
    store: Database, settings: Settings, start: Start, query: Text, changes: QueryOptions
) -> Run[Ranking]:
    """A new query like a stored one, on the graphs as they are now, with the settings given here changed."""

    def work() -> Ranking:
        stored = catalog.show(store, query, top=1).query.settings
        check_cypher(settings, replace(stored, **changes.given()).where)
        return ranking_of(nominate.rerun(store, query, **changes.given()))

    return await start(work)


def ranking_of(result: QueryResult, members: bool = False) -> Ranking:
    return Ranking(_query(result.query), _rows(Window(0, MAX_PAGE_SIZE), result, members))


def _rows(window: Window, result: QueryResult, members: bool) -> Page[Row]:
    def row(nomination: Nomination) -> Row:
        copied = {name: getattr(nomination, name) for name in Row.__annotations__ if name != "members"}
        return Row(**copied, members=nomination.members if members else None)

    return window.read(lambda offset, limit: list(map(row, result[offset : offset + limit])))


def _query(record: QueryRecord) -> Query:
    copied = {name: getattr(record, name) for name in Query.__annotations__}
    copied["examples"] = [example.label for example in record.examples]
    return Query(**copied)
