"""Graphs, and their blocks and vertices."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from ...api.catalog import finding, vertices
from ...api.catalog import listing as catalog
from ...api.catalog.picture import MAX_VERTICES, Picture, Vertex
from ...model.records import GraphRecord
from ..context import Body, Database, Page, Paging, Text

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


@router.get("/graphs")
def list_graphs(store: Database, window: Paging) -> Page[GraphRecord]:
    """The stored graphs, with their hierarchies."""
    return window.of(catalog.graphs(store))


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


@router.post("/neighbourhood")
def read_neighbourhood(store: Database, body: Walk) -> Picture:
    """Some vertices and the edges among them. This changes nothing."""
    return vertices.neighbourhood(store, body.graph, body.vertices, around=body.around)


def _blocks(rows: list[catalog.BlockInfo]) -> list[Block]:
    return [Block(row.block, row.size, row.children) for row in rows]
