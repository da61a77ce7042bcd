"""Graphs, and their blocks and vertices."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from ...api.catalog import finding, vertices
from ...api.catalog import listing as catalog
from ...api.catalog.picture import MAX_VERTICES, Vertex
from ...api.catalog.schema import Schema, schema, set_captions
from ...api.catalog.sketch import PlacedPicture, with_places
from ...model.records import GraphRecord
from ..context import OWNERS_ONLY, Body, Database, Page, Paging, Text
from ..limits import MAX_CYPHER_LENGTH

router = APIRouter(tags=["graphs"])


@dataclass(frozen=True)
class Block:
    block: str
    size: int
    children: int


class Walk(Body):
    graph: Text
    vertices: list[Text] = Field(default=[], max_length=MAX_VERTICES)
    around: Text | None = Field(default=None, description="Add this vertex, and more of its neighbours.")


class Pasted(Body):
    graph: Text
    text: str = Field(
        max_length=MAX_CYPHER_LENGTH, description="Ids or captions, with lines or commas between."
    )


class Captions(Body):
    graph: Text
    type: Text = Field(default="", description="Its labels, joined by colons. Empty: vertices with no label.")
    properties: list[Text] = Field(max_length=10, description="Empty: the id.")
    reset: bool = Field(default=False, description="Return to what the load chose.")


@router.get("/graphs")
def list_graphs(store: Database, window: Paging) -> Page[GraphRecord]:
    """The stored graphs, with their hierarchies."""
    return window.of(catalog.graphs(store))


@router.get("/schema")
def read_schema(store: Database, graph: Text) -> Schema:
    """A graph's types of vertices and edges, with their counts and properties."""
    return schema(store, graph)


@router.post("/captions", dependencies=OWNERS_ONLY)
def choose_caption(store: Database, body: Captions) -> GraphRecord:
    """For owners: choose the properties by which one type of vertex is shown."""
    return set_captions(store, body.graph, {body.type: None if body.reset else body.properties})


@router.get("/blocks")
def list_blocks(store: Database, window: Paging, address: Text) -> Page[Block]:
    """The blocks directly under an address; for a block with none under it, that block."""
    return window.of(_blocks(catalog.blocks(store, address)))


@router.get("/blocks/search")
def search_blocks(store: Database, window: Paging, text: Text) -> Page[Block]:
    """The blocks whose address holds every word of `text`, with the closest names first."""
    return window.read(
        lambda offset, limit: _blocks(finding.find_blocks(store, text, offset=offset, limit=limit))
    )


@router.get("/blocks/members")
def list_members(store: Database, window: Paging, address: Text) -> Page[str]:
    """The ids of a block's vertices."""
    return window.of(catalog.graph(store, address).ids.tolist())


@router.get("/vertices")
def search_vertices(store: Database, window: Paging, address: Text, text: Text = "") -> Page[Vertex]:
    """The vertices of a graph or block with every word of `text` in their id, type or a property."""
    return window.read(
        lambda offset, limit: vertices.find_vertices(store, address, text, offset=offset, limit=limit)
    )


@router.post("/vertices/identify")
def identify_vertices(store: Database, body: Pasted) -> list[str]:
    """The ids of the vertices in a pasted list. This changes nothing."""
    return vertices.identify(store, body.graph, body.text)


@router.post("/neighbourhood")
def read_neighbourhood(store: Database, body: Walk) -> PlacedPicture:
    """Some vertices, the edges among them, and where to draw them. This changes nothing."""
    return with_places(vertices.neighbourhood(store, body.graph, body.vertices, around=body.around))


def _blocks(rows: list[catalog.BlockInfo]) -> list[Block]:
    return [Block(row.block, row.size, row.children) for row in rows]
