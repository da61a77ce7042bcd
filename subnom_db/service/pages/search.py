"""Find an example, and start a query from it."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import finding, vertices
from ...api.catalog import listing as catalog
from ...api.catalog.picture import MAX_VERTICES
from ...api.catalog.schema import schema
from ...api.jobs.runner import jobs
from ...model.address import Address
from ..context import Database, Reviewer, Text, Window
from .jobs import news
from .naming import Naming
from .origins import can_refresh, is_own
from .render import Skip, page
from .schema import completions, schema_drawing
from .wording import block_name, words_for

_MATCHES_SHOWN = 12
_GRAPHS_SHOWN = 30
_CHILDREN_SHOWN = 60
_VERTICES_SHOWN = 8
_MEMBERS_SHOWN = 60
_RECENT_QUERIES = 5

router = APIRouter()


@router.get("/")
def search(
    request: Request, store: Database, reviewer: Reviewer, text: Text = "", offset: Skip = 0
) -> Response:
    if text.strip():
        records = catalog.graphs(store)
        graphs = [graph for graph in records if graph.kind == "graph"][:_GRAPHS_SHOWN]
        window = Window(offset, _MATCHES_SHOWN)
        found = window.read(lambda skip, limit: finding.find_blocks(store, text, offset=skip, limit=limit))
        words = {graph.name: words_for(graph) for graph in records}
        return page(
            request, "search.html", text=text, window=window, matches=found, graphs=graphs, words=words
        )
    window = Window(offset, _GRAPHS_SHOWN)
    listed, recent = window.of(catalog.graphs(store)), catalog.queries(store, limit=_RECENT_QUERIES)
    return page(
        request,
        "search.html",
        text="",
        window=window,
        graphs=listed,
        recent=Naming.of_each(store, recent),
        news=news(store, reviewer, jobs(store)),
    )


@router.get("/block")
def block(request: Request, store: Database, address: Text, offset: Skip = 0) -> Response:
    parsed = Address.parse(address)
    found, window = finding.look_up(store, parsed), Window(offset, _CHILDREN_SHOWN)
    is_leaf = found.graph.kind == "graph" and not found.block.children
    types = (
        schema(store, parsed.graph)
        if found.graph.kind == "graph" and parsed == Address(parsed.graph)
        else None
    )
    query = None
    if parsed.path and found.graph.hierarchy(parsed.hierarchy).method == "grown":
        query = Naming.of(store, catalog.show(store, parsed.found_by))
    return page(
        request,
        "block.html",
        w=words_for(found.graph),
        name=query.block(str(parsed)) if query else block_name(str(parsed)),
        found_by=query,
        schema=types,
        drawing=types and schema_drawing(types),
        completions=types and completions(types),
        address=parsed,
        graph=found.graph,
        block=found.block,
        trail=[str(parsed.at(parsed.path[:depth])) for depth in range(len(parsed.path))],
        hierarchies=[
            str(Address(parsed.graph, name))
            for name, hierarchy in found.graph.hierarchies.items()
            if not parsed.path
            and name != parsed.hierarchy
            and hierarchy.method != "grown"
            and hierarchy.depth
        ],
        window=window,
        children=window.of(catalog.blocks(store, parsed) if found.block.children else []),
        scopes=finding.suggest_scopes(store, parsed),
        can_refresh=can_refresh(store, parsed.graph),
        is_own=is_own(store, parsed.graph),
        partners=finding.suggest_partners(store, parsed),
        members=vertices.find_vertices(store, parsed, limit=_MEMBERS_SHOWN) if is_leaf else [],
        deltas=finding.offered_deltas(store, found.graph),
    )


@router.get("/explore")
def explore(request: Request, store: Database, address: Text, text: Text = "", offset: Skip = 0) -> Response:
    parsed, window = Address.parse(address), Window(offset, _VERTICES_SHOWN)
    found = finding.look_up(store, parsed)
    return page(
        request,
        "explore.html",
        w=words_for(found.graph),
        address=parsed,
        graph=found.graph,
        block=found.block,
        text=text,
        window=window,
        matches=window.read(
            lambda skip, limit: vertices.find_vertices(store, parsed, text, offset=skip, limit=limit)
        ),
        room=MAX_VERTICES - vertices.NEIGHBOURS_ADDED - 1,
        scopes=finding.scopes_for_vertices(store, parsed.graph),
        deltas=finding.offered_deltas(store, found.graph),
    )
