"""Where a stored graph came from, so that it can be read again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ELEMENT_ID, NODE_KEY = "element_id", "node_key"
"""The columns that lead from a vertex back to the user's node: where it was, and what identifies it."""


class Key(NamedTuple):
    """Properties that tell apart the user's nodes of one label, or with no label all of them."""

    label: str
    properties: tuple[str, ...]


class Server(NamedTuple):
    """The database that holds the user's nodes."""

    address: str | None
    """None if that was the store's own."""
    database_id: str


class FileState(NamedTuple):
    size: int
    modified: int
    digest: str


@dataclass(frozen=True)
class FileOrigin:
    paths: tuple[str, ...]
    options: Mapping[str, Any]
    """Fields of `ReadOptions`."""
    states: Mapping[str, FileState] = field(default_factory=dict)
    """Of every file at or under the paths, node tables included."""


@dataclass(frozen=True)
class CypherOrigin:
    edges: str | None = None
    nodes: str | None = None
    labels: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    parameters: Mapping[str, Any] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    keys: tuple[Key, ...] = ()
    """A node goes by the first that it has."""
    prefixed: bool = False
    """Whether vertex ids start with a label, because labels share key values."""
    counts: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The nodes of each label and the relationships that leave them, when they were last read."""
    server: Server | None = None
    """None where an earlier release did not record it."""
    repeatable: bool = True
    """False if `parameters` could not be kept."""


Origin = FileOrigin | CypherOrigin
