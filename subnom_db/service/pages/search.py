"""Find an example, and start a query from it."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...model.address import Address
from ..context import Database, Text, Window
from .render import Skip, page

_MATCHES_SHOWN = 12
_GRAPHS_SHOWN = 30
_CHILDREN_SHOWN = 60
_SCOPES_SHOWN = 200
_RECENT_QUERIES = 5

router = APIRouter()


@router.get("/")
def search(request: Request, store: Database, text: Text = "", offset: Skip = 0) -> Response:
    if text.strip():
        window = Window(offset, _MATCHES_SHOWN)
        found = window.read(lambda skip, limit: finding.find_blocks(store, text, offset=skip, limit=limit))
        return page(request, "search.html", text=text, window=window, matches=found)
    window = Window(offset, _GRAPHS_SHOWN)
    graphs, recent = window.of(catalog.graphs(store)), catalog.queries(store, limit=_RECENT_QUERIES)
    return page(request, "search.html", text="", window=window, graphs=graphs, recent=recent)


@router.get("/block")
def block(request: Request, store: Database, address: Text, offset: Skip = 0) -> Response:
    parsed = Address.parse(address)
    found, window = finding.look_up(store, parsed), Window(offset, _CHILDREN_SHOWN)
    return page(
        request,
        "block.html",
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
        scopes=finding.suggest_scopes(store, parsed)[:_SCOPES_SHOWN],
        deltas=finding.offered_deltas(store, found.graph),
    )
