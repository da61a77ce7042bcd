"""Read the user's own nodes and relationships, as columns."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from neo4j import Record
from neo4j.graph import Node, Path, Relationship

from ..model.errors import DatabaseError, InputError, LimitError
from ..model.types import Types
from .connection import Reader, Store
from .statements import filled, quoted
from .user_cypher import entities_in, run_user_cypher

MAX_SNAPSHOT_ROWS = 20_000_000
MAX_SNAPSHOT_SECONDS = 600

_PAGE = 10_000
_READERS = 2


@dataclass(frozen=True)
class Entities:
    """Some nodes, or some relationships."""

    ends: list[list[str]]
    """The nodes' element ids, or those of the relationships' starts and of their ends."""
    types: Types
    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, rows: Sequence[Record], sides: int) -> "Entities":
        """From rows of `snapshot/columns`."""
        sizes = [len(row["ends"][0]) for row in rows]
        values = [dict(zip(row["names"], row["columns"], strict=True)) for row in rows]
        kinds = Types.of([row["kind"]] if isinstance(row["kind"], str) else row["kind"] for row in rows)

        def column(name: str) -> list[Any]:
            parts = (each.get(name) or [None] * size for each, size in zip(values, sizes, strict=True))
            return list(chain.from_iterable(parts))

        return cls(
            [list(chain.from_iterable(row["ends"][side] for row in rows)) for side in range(sides)],
            kinds.take(np.repeat(np.arange(len(rows)), np.array(sizes, dtype=np.int64))),
            {name: column(name) for name in sorted(set().union(*values))},
        )

    def without(self, names: Collection[str]) -> "Entities":
        return Entities(self.ends, self.types, {n: c for n, c in self.columns.items() if n not in names})

    def __len__(self) -> int:
        return len(self.ends[0])


@dataclass
class Snapshot:
    node_rows: list[Record] = field(default_factory=list)
    relationship_rows: list[Record] = field(default_factory=list)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """The rows as they were returned, unless they held relationships."""

    def add_nodes(self, reader: Reader, element_ids: Iterable[str]) -> None:
        held = chain.from_iterable(row["ends"][0] for row in self.node_rows)
        self.node_rows += _paged(reader, "nodes_by_element_id", sorted(set(element_ids).difference(held)))


def read_nodes(reader: Reader, element_ids: Iterable[str]) -> Entities:
    """Those of the nodes that exist, in any order."""
    snapshot = Snapshot()
    snapshot.add_nodes(reader, element_ids)
    return Entities.of(snapshot.node_rows, 1)


def read_labelled(store: Store, labels: Sequence[str], types: Sequence[str]) -> Snapshot:
    """The user's nodes with any of `labels`, and relationships of any of `types` from them. Empty is all."""
    name = f"snapshot/{'labelled_nodes' if labels else 'nodes'}+snapshot/columns"
    nodes = store.read(filled(name, labels="|".join(map(quoted, labels))))
    element_ids = [element_id for row in nodes for element_id in row["ends"][0]]
    return Snapshot(nodes, _paged(store, "relationships", element_ids, types=list(types)))


def read_statement(store: Store, text: str, parameters: Mapping[str, Any] | None = None) -> Snapshot:
    """What a statement returns, with the nodes at both ends of each relationship."""
    with closing(_guarded(store, text, parameters)) as records:
        if (first := next(records, None)) is None:
            return Snapshot()
        snapshot = _in_bulk(store, text, parameters, first) or _row_by_row(store, first, records)
    ends = (side for row in snapshot.relationship_rows for side in row["ends"])
    snapshot.add_nodes(store, chain.from_iterable(ends))
    if "Subnom" not in text:
        # A pattern with no labels matches the stored copies too, which would double the graph.
        snapshot.node_rows = [row for row in snapshot.node_rows if not is_stored(row["kind"])]
    return snapshot


def is_stored(labels: Iterable[str]) -> bool:
    """Whether a node with these labels is subnom-db's, and not the user's."""
    return any(label.startswith("Subnom") for label in labels)


def _in_bulk(store: Store, text: str, parameters: Mapping[str, Any] | None, first: Record) -> Snapshot | None:
    """Have Neo4j gather relationships into columns. That takes a statement that can be a subquery."""
    if any(isinstance(value, list | dict) for value in first.values()) or not any(
        isinstance(value, Relationship | Path) for value in first.values()
    ):
        return None
    columns = ", ".join(map(quoted, first.keys()))
    whole = filled("snapshot/returned+snapshot/columns", statement=text, columns=columns)
    try:
        rows = list(_guarded(store, whole, parameters))
    except LimitError:
        raise
    except (InputError, DatabaseError):
        return None
    nodes, links = ([row for row in rows if len(row["ends"]) == sides] for sides in (1, 2))
    return Snapshot(nodes, links)


def _row_by_row(store: Store, first: Record, rest: Iterator[Record]) -> Snapshot:
    rows = map(tuple, chain([first], rest))
    columns = dict(zip(first.keys(), map(list, zip(*rows, strict=True)), strict=True))
    nodes, links = set[str](), set[str]()
    for values in columns.values():
        if not set(map(type, values)) <= {str, int, float, bool, type(None)}:
            for entity in entities_in(values):
                (nodes if isinstance(entity, Node) else links).add(entity.element_id)
    snapshot = Snapshot([], _paged(store, "relationships_by_element_id", sorted(links)), columns)
    snapshot.add_nodes(store, nodes)
    return snapshot


def _guarded(store: Store, text: str, parameters: Mapping[str, Any] | None) -> Generator[Record, None, None]:
    return run_user_cypher(
        store, text, parameters, max_rows=MAX_SNAPSHOT_ROWS, max_seconds=MAX_SNAPSHOT_SECONDS
    )


def _paged(reader: Reader, items: str, element_ids: Sequence[str], **parameters: Any) -> list[Record]:
    def read(start: int) -> list[Record]:
        page = element_ids[start : start + _PAGE]
        return reader.read(f"snapshot/{items}+snapshot/columns", element_ids=page, **parameters)

    starts = range(0, len(element_ids), _PAGE)
    if len(starts) < 2 or not isinstance(reader, Store):
        return list(chain.from_iterable(map(read, starts)))
    # A statement runs on one of the server's cores.
    pool = ThreadPoolExecutor(_READERS)
    try:
        return list(chain.from_iterable(pool.map(read, starts)))
    finally:
        pool.shutdown(cancel_futures=True)
