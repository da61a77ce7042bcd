"""Read the user's own nodes and relationships, through the guard for users' Cypher."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from neo4j.graph import Node, Path, Relationship

from ..model.errors import ConflictError, InputError
from .connection import Store
from .statements import statement
from .user_cypher import run_user_cypher

MAX_SNAPSHOT_ROWS = 20_000_000
MAX_SNAPSHOT_SECONDS = 600


@dataclass
class Snapshot:
    nodes: dict[str, Node] = field(default_factory=dict)
    """By element id, as are the relationships."""
    relationships: dict[str, Relationship] = field(default_factory=dict)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """The rows as they were returned."""

    def add(self, value: Any) -> None:
        if isinstance(value, Relationship):
            self.relationships[value.element_id] = value
        elif isinstance(value, Node):
            self.nodes[value.element_id] = value
        elif isinstance(value, Path):
            self.add([*value.nodes, *value.relationships])
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.add(item)


def read_statement(store: Store, text: str, parameters: Mapping[str, Any] | None = None) -> Snapshot:
    """What a statement returns, with the nodes at both ends of each relationship."""
    snapshot = _read(store, text, parameters or {})
    missing = {
        end for link in snapshot.relationships.values() for end in ends_of(link)
    } - snapshot.nodes.keys()
    if missing:
        found = _read(store, statement("snapshot/nodes_by_element_id"), {"element_ids": sorted(missing)})
        snapshot.nodes |= found.nodes
        _check_whole(snapshot, missing)
    return snapshot


def read_labelled(store: Store, labels: Sequence[str], types: Sequence[str]) -> Snapshot:
    """The user's nodes with any of `labels` and their relationships of any of `types`. Empty means all."""
    chosen = {"labels": list(labels), "types": list(types)}
    links = _read(store, statement("snapshot/relationships"), chosen).relationships
    snapshot = Snapshot(_read(store, statement("snapshot/nodes"), chosen).nodes, links)
    _check_whole(snapshot, (end for link in links.values() for end in ends_of(link)))
    unknown = {*labels} - {label for node in snapshot.nodes.values() for label in node.labels}
    unknown |= {*types} - {link.type for link in links.values()}
    if unknown:
        raise InputError(f"None of the chosen data has the label or type {min(unknown)!r}. Mind the case.")
    return snapshot


def ends_of(relationship: Relationship) -> list[str]:
    return [node.element_id for node in relationship.nodes if node is not None]


def _read(store: Store, text: str, parameters: Mapping[str, Any]) -> Snapshot:
    snapshot, rows = Snapshot(), []
    names: Sequence[str] = ()
    for record in run_user_cypher(
        store, text, parameters, max_rows=MAX_SNAPSHOT_ROWS, max_seconds=MAX_SNAPSHOT_SECONDS
    ):
        names = names or record.keys()
        rows.append(tuple(record))
    for name, values in zip(names, zip(*rows, strict=True), strict=True):
        snapshot.add(list(values))
        snapshot.columns[name] = list(values)
    return snapshot


def _check_whole(snapshot: Snapshot, element_ids: Iterable[str]) -> None:
    if any(element_id not in snapshot.nodes for element_id in element_ids):
        raise ConflictError("Some nodes were deleted while they were being read. Run the command again.")
