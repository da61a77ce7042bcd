"""Read the user's own nodes and relationships, as columns.

All of one load is read in one transaction. Across two, a deleted node's element id could pass to a new node,
whose relationships would then be taken for the old one's.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from neo4j import Record
from neo4j.graph import Node, Path, Relationship

from ..model.errors import DatabaseError, InputError
from ..model.origin import CypherOrigin
from ..model.types import Types
from .driver import Connection, Reader
from .statements import filled, quoted
from .user_cypher import ReadTransaction, entities_in, read_transaction
from .values import from_neo4j, parse_dates

MAX_SNAPSHOT_ROWS = 20_000_000
MAX_SNAPSHOT_SECONDS = 600

_PAGE = 10_000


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
        values = [
            {
                name: parse_dates(cells) if dated else from_neo4j(cells)
                for name, dated, cells in zip(row["names"], row["dated"], row["columns"], strict=True)
            }
            for row in rows
        ]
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
class OwnData:
    node_rows: list[Record] = field(default_factory=list)
    relationship_rows: list[Record] = field(default_factory=list)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """The rows as they were returned, unless they held relationships."""

    def add_nodes(self, reader: Reader, element_ids: Iterable[str]) -> None:
        held = chain.from_iterable(row["ends"][0] for row in self.node_rows)
        self.node_rows += _paged(reader, "nodes_by_element_id", sorted(set(element_ids).difference(held)))


def read_nodes(reader: Reader, element_ids: Iterable[str]) -> Entities:
    """Those of the nodes that exist, in any order."""
    snapshot = OwnData()
    snapshot.add_nodes(reader, element_ids)
    return Entities.of(snapshot.node_rows, 1)


def read_neighbours(reader: Reader, element_ids: Sequence[str]) -> list[list[str]]:
    """Two lists, which pair those nodes with each of their neighbours."""
    rows = [reader.read("own/neighbours", element_ids=page)[0] for page in _pages(element_ids)]
    return [list(chain.from_iterable(row[side] for row in rows)) for side in (0, 1)]


def read_own_data(connection: Connection, origin: CypherOrigin) -> tuple[OwnData, OwnData]:
    """What the origin chooses as edges, and what its `nodes` returns."""
    statements = [
        UserStatement.tried(connection, text, origin.parameters) if text else None
        for text in (origin.edges, origin.nodes)
    ]
    try:
        return _read_at_once(connection, origin, *statements)
    except DatabaseError:
        if not any(each and each.in_bulk for each in statements):
            raise
    # Gathering takes memory on the server, and streaming rows does not.
    return _read_at_once(connection, origin, *(each and each._replace(in_bulk=None) for each in statements))


def _read_at_once(
    connection: Connection, origin: CypherOrigin, edges: "UserStatement | None", nodes: "UserStatement | None"
) -> tuple[OwnData, OwnData]:
    with read_transaction(connection, MAX_SNAPSHOT_SECONDS if edges or nodes else None) as transaction:
        chosen = (
            read_statement(transaction, edges)
            if edges
            else read_labelled(transaction, origin.labels, origin.types)
        )
        described = read_statement(transaction, nodes) if nodes else OwnData()
        if chosen.node_rows:
            chosen.add_nodes(transaction, (each for row in described.node_rows for each in row["ends"][0]))
    return chosen, described


def read_labelled(reader: Reader, labels: Sequence[str], types: Sequence[str]) -> OwnData:
    """The user's nodes with any of `labels`, and relationships of any of `types` from them. Empty is all."""
    name = f"snapshot/{'labelled_nodes' if labels else 'nodes'}+snapshot/columns"
    nodes = reader.read(filled(name, labels="|".join(map(quoted, labels))))
    element_ids = [element_id for row in nodes for element_id in row["ends"][0]]
    return OwnData(nodes, _paged(reader, "relationships", element_ids, types=list(types)))


class UserStatement(NamedTuple):
    text: str
    parameters: Mapping[str, Any] | None
    in_bulk: str | None
    """The same inside a statement that has Neo4j gather its relationships into columns, if it can be."""

    @classmethod
    def tried(
        cls, connection: Connection, text: str, parameters: Mapping[str, Any] | None
    ) -> "UserStatement":
        """Look at its first row, in a transaction of its own, since a refusal would end the load's."""
        with read_transaction(connection, MAX_SNAPSHOT_SECONDS) as transaction:
            with closing(transaction.run_guarded(text, parameters)) as records:
                first = dict(next(records, {}))
            if any(isinstance(value, list | dict) for value in first.values()) or not any(
                isinstance(value, Relationship | Path) for value in first.values()
            ):
                return cls(text, parameters, None)
        whole = filled(
            "snapshot/returned+snapshot/columns", statement=text, columns=", ".join(map(quoted, first))
        )
        try:
            with read_transaction(connection, MAX_SNAPSHOT_SECONDS) as transaction:
                transaction.check(whole, parameters)
        except (InputError, DatabaseError):
            return cls(text, parameters, None)
        return cls(text, parameters, whole)


def read_statement(transaction: ReadTransaction, statement: UserStatement) -> OwnData:
    """What a statement returns, with the nodes at both ends of each relationship."""
    records = transaction.run_guarded(
        statement.in_bulk or statement.text, statement.parameters, MAX_SNAPSHOT_ROWS
    )
    if statement.in_bulk:
        rows = list(records)
        nodes, links = ([row for row in rows if len(row["ends"]) == sides] for sides in (1, 2))
        snapshot = OwnData(nodes, links)
    else:
        snapshot = _row_by_row(transaction, records)
    ends = (side for row in snapshot.relationship_rows for side in row["ends"])
    snapshot.add_nodes(transaction, chain.from_iterable(ends))
    if "Subnom" not in statement.text:
        # A pattern with no labels matches the store's own nodes too.
        snapshot.node_rows = [row for row in snapshot.node_rows if not is_stored(row["kind"])]
    return snapshot


def is_stored(labels: Iterable[str]) -> bool:
    """Whether a node with these labels is subnom-db's, and not the user's."""
    return any(label.startswith("Subnom") for label in labels)


def _row_by_row(reader: Reader, records: Iterator[Record]) -> OwnData:
    if (first := next(records, None)) is None:
        return OwnData()
    rows = map(tuple, chain([first], records))
    columns = dict(zip(first.keys(), map(from_neo4j, map(list, zip(*rows, strict=True))), strict=True))
    nodes, links = set[str](), set[str]()
    for values in columns.values():
        if not set(map(type, values)) <= {str, int, float, bool, type(None)}:
            for entity in entities_in(values):
                (nodes if isinstance(entity, Node) else links).add(entity.element_id)
    snapshot = OwnData([], _paged(reader, "relationships_by_element_id", sorted(links)), columns)
    snapshot.add_nodes(reader, nodes)
    return snapshot


def _paged(reader: Reader, items: str, element_ids: Sequence[str], **parameters: Any) -> list[Record]:
    name = f"snapshot/{items}+snapshot/columns"
    return [row for page in _pages(element_ids) for row in reader.read(name, element_ids=page, **parameters)]


def _pages(element_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (element_ids[start : start + _PAGE] for start in range(0, len(element_ids), _PAGE))
