"""Graphs and their blocks."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...model.records import GraphRecord
from ..context import Database, Page, Paging, Reviewer, Settings, Text

router = APIRouter(tags=["graphs"])


@dataclass(frozen=True)
class Block:
    block: str
    size: int
    children: int


@dataclass(frozen=True)
class Caller:
    reviewer: str
    cypher_allowed: bool


@router.get("/me")
async def read_caller(reviewer: Reviewer, settings: Settings) -> Caller:
    """Whose token this is."""
    return Caller(reviewer, settings.allow_cypher)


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


def _blocks(rows: list[catalog.BlockInfo]) -> list[Block]:
    return [Block(row.block, row.size, row.children) for row in rows]
