"""Run queries, and read them and their nominations back."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...api.catalog import listing as catalog
from ...api.query import nominate
from ...api.query.examples import gather_examples
from ...api.query.occurrences import OccurrenceCount, OccurrenceStream, stored_occurrences
from ...api.review.again import rerun_reviewed
from ...engine.limits import MAX_CASE_EDGES
from ...model.address import Address
from ...model.errors import ConflictError, InputError
from ...model.limits import MAX_SCOPES
from ...model.records import Example, QueryRecord
from ...model.requests import (
    AlignRequest,
    ExpandRequest,
    NominateRequest,
    OccurrencesRequest,
    QuerySettings,
    cypher_in,
    settings_of,
)
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ...store.graphs import find_graph
from ..access import check_cypher
from ..bodies import settings_body
from ..context import STILL_RUNNING, Body, Cypher, Database, Page, Paging, Settings, Start, Text, Window
from ..limits import MAX_EXAMPLE_VERTICES, MAX_EXAMPLES, MAX_PAGE_SIZE
from ..runs import Run, Runs
from ..settings import ServiceSettings

router = APIRouter(prefix="/queries", tags=["queries"])

_JSON_LINES = "application/x-ndjson"


def _given(body: Body, service: ServiceSettings, old: QuerySettings | None = None) -> dict[str, Any]:
    """The settings that the body names, once any Cypher in them, or in those that they change, is allowed."""
    given = body.model_dump(include={field.name for field in fields(QuerySettings)}, exclude_unset=True)
    check_cypher(service, *cypher_in(replace(old or QuerySettings(), **given)))
    return given


class Examples(Body):
    examples: list[Text] = Field(default=[], max_length=MAX_EXAMPLES, description="Addresses of blocks.")
    vertex_ids: list[Text] = Field(
        default=[], max_length=MAX_EXAMPLE_VERTICES, description="One more example."
    )
    edges: list[Annotated[int, Field(ge=0)]] = Field(
        default=[],
        max_length=MAX_CASE_EDGES,
        description="One more example, as positions of edges in the graph.",
    )
    fingerprint: Text | None = Field(
        default=None, description="Of the graph that `edges` were picked in. After a refresh, that gives 409."
    )
    from_graph: Text | None = Field(default=None, description="The graph of those ids, if not the scope's.")
    cypher: Cypher | None = Field(default=None, description="Returns more examples. Needs --allow-cypher.")

    def gather(self, store: Store, scope: str | None) -> list[Example]:
        ids, graph = self.vertex_ids or None, self.from_graph or (scope and Address.parse(scope).graph)
        if graph and self.fingerprint and self.fingerprint != find_graph(store, graph).fingerprint:
            raise ConflictError(
                f"{graph} has changed since those edges were picked. Reload, and pick them again."
            )
        return gather_examples(store, scope, self.examples, ids, self.cypher, self.from_graph, self.edges)


class Sought(Examples):
    scope: Text | Annotated[list[Text], Field(min_length=1, max_length=MAX_SCOPES)] = Field(
        description="The address to look under, or several."
    )
    pattern: Cypher | None = Field(
        default=None,
        examples=["(a:Person)-[:KNOWS]->(b:Person) WHERE a.age > b.age"],
        description="What follows MATCH. It never reaches Neo4j, so it needs no --allow-cypher.",
    )

    @property
    def scopes(self) -> list[str]:
        return [self.scope] if isinstance(self.scope, str) else self.scope


class NewListing(settings_body(OccurrencesRequest), Sought):  # type: ignore[misc]
    def occurrences(self, store: Store, service: ServiceSettings) -> OccurrenceStream:
        check_cypher(service, self.cypher)
        given = _given(self, service)
        examples = self.gather(store, self.scopes[0])
        return stored_occurrences(store, examples, self.scopes, pattern=self.pattern, **given)


class NewQuery(settings_body(NominateRequest), Sought):  # type: ignore[misc]
    members: bool = Field(default=False, description="List each row's vertex ids.")


class NewExpansion(settings_body(ExpandRequest), Examples):  # type: ignore[misc]
    scope: Text | None = Field(default=None, description="By default, the members' graph.")


class NewAlignment(settings_body(AlignRequest)):  # type: ignore[misc]
    first: Text
    second: Text


class Rerun(settings_body(NominateRequest)):  # type: ignore[misc]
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
    previous: str | None


@dataclass(frozen=True)
class NominationRow:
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
    new: bool | None
    rule: int | None
    members: list[str] | None
    edges: list[dict[str, Any]] | None


@dataclass(frozen=True)
class StoredRanking:
    query: Query
    nominations: Page[NominationRow]


@router.post("", responses=STILL_RUNNING)
async def run_query(store: Database, settings: Settings, start: Start, body: NewQuery) -> Run[StoredRanking]:
    """Rank the blocks or vertices under a scope by how like the examples they are, and store the query."""
    check_cypher(settings, body.cypher)
    given = _given(body, settings)

    def work() -> StoredRanking:
        examples = body.gather(store, body.scopes[0])
        found = nominate.nominate(store, examples, body.scopes, pattern=body.pattern, **given)
        return ranking_of(found, body.members)

    return await start(work)


@router.post("/count", responses=STILL_RUNNING)
async def count_occurrences(
    store: Database, settings: Settings, start: Start, body: NewListing
) -> Run[OccurrenceCount]:
    """Count the sets of vertices that hold a pattern or an example. Nothing is stored."""
    return await start(lambda: body.occurrences(store, settings).count())


@router.post(
    "/occurrences", response_class=StreamingResponse, responses={200: {"content": {_JSON_LINES: {}}}}
)
async def list_occurrences(
    store: Database, settings: Settings, start: Start, body: NewListing
) -> StreamingResponse:
    """Stream them all: JSON lines with `members` and `mapping`, and last `occurrences` and `complete`."""
    found = await start.runs.complete(lambda: body.occurrences(store, settings))

    def lines() -> Iterator[bytes]:
        yield from found.encoded("jsonl")
        yield json.dumps({"occurrences": found.total, "complete": found.complete}).encode() + b"\n"

    return StreamingResponse(await in_turns(start.runs, lines()), media_type=_JSON_LINES)


async def in_turns(runs: Runs, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Each piece takes its turn in the queue of work. The first is made now, so a refusal is the status."""
    piece = await runs.complete(partial(next, pieces, None))

    async def rest(piece: bytes | None) -> AsyncIterator[bytes]:
        while piece is not None:
            yield piece
            piece = await runs.complete(partial(next, pieces, None))

    return rest(piece)


@router.post("/expand", responses=STILL_RUNNING)
async def expand_group(
    store: Database, settings: Settings, start: Start, body: NewExpansion
) -> Run[StoredRanking]:
    """Rank vertices by their chance of belonging with the examples, and store the query."""
    check_cypher(settings, body.cypher)
    given = _given(body, settings)
    return await start(
        lambda: ranking_of(nominate.expand(store, body.gather(store, body.scope), body.scope, **given))
    )


@router.post("/align", responses=STILL_RUNNING)
async def align_graphs(
    store: Database, settings: Settings, start: Start, body: NewAlignment
) -> Run[StoredRanking]:
    """Find each vertex of one graph or block its partner in another, and store the query."""
    return await start(
        lambda: ranking_of(nominate.align(store, body.first, body.second, **_given(body, settings)))
    )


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


@router.get("/{query}/count", responses=STILL_RUNNING)
async def count_again(store: Database, settings: Settings, start: Start, query: Text) -> Run[OccurrenceCount]:
    """Count all the exact occurrences of a stored query's examples, on the graph as it is now."""
    return await start(
        lambda: occurrences_of(store, settings, catalog.show(store, query, top=1).query).count()
    )


@router.get("/{query}/nominations")
def list_nominations(
    store: Database, window: Paging, query: Text, members: bool = False
) -> Page[NominationRow]:
    """The ranking as it stands after any verdicts."""
    return _rows(window, catalog.show(store, query, top=window.end + 1), members)


@router.post("/{query}/rerun", responses=STILL_RUNNING)
async def rerun_query(
    store: Database, settings: Settings, start: Start, query: Text, changes: Rerun
) -> Run[StoredRanking]:
    """A new query like a stored one, on the graphs as they are now, with the settings given here changed."""

    def work() -> StoredRanking:
        stored = catalog.show(store, query, top=1).query.settings
        again = rerun_reviewed if changes.keep_verdicts else nominate.rerun
        return ranking_of(again(store, query, **_given(changes, settings, stored)))

    return await start(work)


def occurrences_of(store: Store, service: ServiceSettings, query: QueryRecord) -> OccurrenceStream:
    check_cypher(service, *cypher_in(query.settings))
    if query.settings.fix:
        raise InputError(
            "Occurrences that must hold a given vertex are listed only as far as the query's top."
        )
    given = {each.name: getattr(query.settings, each.name) for each in settings_of(OccurrencesRequest)}
    return stored_occurrences(store, list(query.examples), query.scopes, **given)


def ranking_of(result: QueryResult, members: bool = False) -> StoredRanking:
    return StoredRanking(_query(result.query), _rows(Window(0, MAX_PAGE_SIZE), result, members))


def _rows(window: Window, result: QueryResult, members: bool) -> Page[NominationRow]:
    def row(nomination: Nomination) -> NominationRow:
        copied = {
            name: getattr(nomination, name)
            for name in NominationRow.__annotations__
            if name not in ("members", "edges")
        }
        return NominationRow(
            **copied,
            members=nomination.members if members else None,
            edges=nomination.links if members else None,
        )

    return window.read(lambda offset, limit: list(map(row, result[offset : offset + limit])))


def _query(record: QueryRecord) -> Query:
    copied = {name: getattr(record, name) for name in Query.__annotations__}
    copied["examples"] = [example.label for example in record.examples]
    return Query(**copied)
