"""Run queries, and read them and their nominations back."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.query import nominate
from ...api.query.examples import gather_examples
from ...api.review.again import rerun_reviewed
from ...model.limits import MAX_HIERARCHY_DEPTH, MAX_NOMINATIONS, MAX_SCOPES
from ...model.records import Example, QueryRecord, QuerySettings
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ..access import check_cypher
from ..context import STILL_RUNNING, Body, Cypher, Database, Page, Paging, Seed, Settings, Start, Text, Window
from ..limits import MAX_EXAMPLE_VERTICES, MAX_EXAMPLES, MAX_PAGE_SIZE
from ..runs import Run

router = APIRouter(prefix="/queries", tags=["queries"])

Top = Annotated[int, Field(ge=1, le=MAX_NOMINATIONS)]
Pairs = Annotated[
    list[tuple[Text, Text]], Field(max_length=MAX_EXAMPLE_VERTICES, description="Ids that correspond.")
]


class Options(Body):
    """The settings that every kind of query takes."""

    features: list[Text] = Field(default=[], max_length=1_000)
    without_outliers: Text | None = None
    seed: Seed = QuerySettings.seed

    def given(self) -> dict[str, Any]:
        return self.model_dump(include={field.name for field in fields(QuerySettings)}, exclude_unset=True)


class QueryOptions(Options):
    delta: Text = QuerySettings.delta
    top: Top = QuerySettings.top
    level: Annotated[int, Field(ge=1, le=MAX_HIERARCHY_DEPTH)] | Literal["all"] = QuerySettings.level
    where: Cypher | None = Field(default=None, description="A Cypher predicate. Needs --allow-cypher.")
    vertices: bool = QuerySettings.vertices
    grow: bool = QuerySettings.grow
    exact: bool = QuerySettings.exact
    use_coordinates: bool = QuerySettings.use_coordinates
    exhaustive: bool = QuerySettings.exhaustive
    key: Text | None = None
    known: Pairs = Field(default=[])


class Examples(Body):
    examples: list[Text] = Field(default=[], max_length=MAX_EXAMPLES, description="Addresses of blocks.")
    vertex_ids: list[Text] = Field(
        default=[], max_length=MAX_EXAMPLE_VERTICES, description="One more example."
    )
    from_graph: Text | None = Field(default=None, description="The graph of those ids, if not the scope's.")
    cypher: Cypher | None = Field(default=None, description="Returns more examples. Needs --allow-cypher.")

    def gather(self, store: Store, scope: str | None) -> list[Example]:
        ids = self.vertex_ids or None
        return gather_examples(store, scope, self.examples, ids, self.cypher, self.from_graph)


class NewQuery(QueryOptions, Examples):
    scope: Text | Annotated[list[Text], Field(min_length=1, max_length=MAX_SCOPES)] = Field(
        description="The address to look under, or several."
    )
    pattern: Text | None = Field(default=None, examples=["(:Person)-[:KNOWS]->(:Person)"])
    members: bool = Field(default=False, description="List each row's vertex ids.")


class NewExpansion(Options, Examples):
    scope: Text | None = Field(default=None, description="By default, the members' graph.")
    top: Top = QuerySettings.top


class NewAlignment(Options):
    first: Text
    second: Text
    known: Pairs = Field(default=[])


class Rerun(QueryOptions):
    keep_verdicts: bool = Field(default=False, description="Copy the answers over, so that they rank it too.")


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
        examples = body.gather(store, scopes[0])
        found = nominate.nominate(store, examples, scopes, pattern=body.pattern, **body.given())
        return ranking_of(found, body.members)

    return await start(work)


@router.post("/expand", responses=STILL_RUNNING)
async def expand_group(store: Database, settings: Settings, start: Start, body: NewExpansion) -> Run[Ranking]:
    """Rank vertices by their chance of belonging with the examples, and store the query."""
    check_cypher(settings, body.cypher)
    return await start(
        lambda: ranking_of(nominate.expand(store, body.gather(store, body.scope), body.scope, **body.given()))
    )


@router.post("/align", responses=STILL_RUNNING)
async def align_graphs(store: Database, start: Start, body: NewAlignment) -> Run[Ranking]:
    """Find each vertex of one graph or block its partner in another, and store the query."""
    return await start(lambda: ranking_of(nominate.align(store, body.first, body.second, **body.given())))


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
    store: Database, settings: Settings, start: Start, query: Text, changes: Rerun
) -> Run[Ranking]:
    """A new query like a stored one, on the graphs as they are now, with the settings given here changed."""

    def work() -> Ranking:
        stored = catalog.show(store, query, top=1).query.settings
        check_cypher(settings, replace(stored, **changes.given()).where)
        again = rerun_reviewed if changes.keep_verdicts else nominate.rerun
        return ranking_of(again(store, query, **changes.given()))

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
