"""What a page can offer, given where a graph came from."""

from pathlib import Path

from ...api.own.write_back import write_backs
from ...model.origin import CypherOrigin
from ...store.connection import Store
from ...store.graphs import find_origin, list_graphs
from ...store.own import WriteBack


def can_refresh(store: Store, graph: str) -> bool:
    """Uploaded files are gone once they are loaded."""
    origin = find_origin(store, graph)
    if isinstance(origin, CypherOrigin):
        return origin.repeatable
    return bool(origin and all(Path(path).exists() for path in origin.paths))


def is_own(store: Store, graph: str) -> bool:
    """Whether its vertices are the user's own nodes."""
    return any(record.own for record in list_graphs(store, graph))


def written_from(store: Store, graph: str, source: str) -> list[WriteBack] | None:
    """What a query or cleaning has put on the user's nodes. None if the graph has no such nodes."""
    return [each for each in write_backs(store) if each.source == source] if is_own(store, graph) else None
