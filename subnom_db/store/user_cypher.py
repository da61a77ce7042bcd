"""Run Cypher that a user wrote: read-only, timed, capped, and always rolled back."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j import Record
from neo4j.exceptions import AuthError, ClientError
from neo4j.graph import Node, Path, Relationship

from ..model.errors import InputError, LimitError
from ..model.limits import MAX_CYPHER_ROWS, MAX_CYPHER_SECONDS
from .driver import Connection
from .guard import check_words, not_a_read
from .statements import filled, statement


class ReadTransaction:
    """Within one transaction, and only there, an element id always means the same node."""

    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def read(self, name: str, /, **parameters: Any) -> list[Record]:
        return list(self._transaction.run(statement(name), parameters))

    def check(self, text: str, parameters: Mapping[str, Any] | None = None) -> None:
        """Raise InputError unless the user's Cypher is sound and only reads. The transaction then ends."""
        check_words(text)
        with _refusals():
            summary = self._transaction.run(f"EXPLAIN {text}", dict(parameters or {})).consume()
        if summary.query_type != "r":
            raise not_a_read()

    def run_guarded(
        self, text: str, parameters: Mapping[str, Any] | None = None, max_rows: int = MAX_CYPHER_ROWS
    ) -> Generator[Record, None, None]:
        self.check(text, parameters)
        with _refusals():
            for count, record in enumerate(self._transaction.run(text, dict(parameters or {})), start=1):
                if count > max_rows:
                    raise LimitError(f"The Cypher returned more than {max_rows:,} rows.")
                yield record


@contextmanager
def read_transaction(connection: Connection, max_seconds: float | None) -> Iterator[ReadTransaction]:
    with connection.session() as session:
        transaction = session.begin_transaction(timeout=max_seconds)
        try:
            yield ReadTransaction(transaction)
        except ClientError as error:
            if max_seconds is None or not _timed_out(error):
                raise
            raise LimitError(f"The Cypher ran for more than {max_seconds:g} seconds.") from None
        finally:
            transaction.close()


def run_user_cypher(
    connection: Connection,
    text: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    max_rows: int = MAX_CYPHER_ROWS,
    max_seconds: float = MAX_CYPHER_SECONDS,
) -> Generator[Record, None, None]:
    check_words(text)
    with read_transaction(connection, max_seconds) as transaction:
        yield from transaction.run_guarded(text, parameters, max_rows)


def select_where(
    connection: Connection,
    name: str,
    predicate: str,
    markers: Mapping[str, str] | None = None,
    **parameters: Any,
) -> set[str]:
    """The list that a statement returns whose marker stands for the user's predicate."""
    records = run_user_cypher(connection, filled(name, predicate=predicate, **(markers or {})), parameters)
    return {each for record in records for each in record[0]}


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if isinstance(error, AuthError) or _timed_out(error):
            raise
        cause = (error.message or "").partition(" (line ")[0].partition("\n")[0]
        raise InputError(f"Neo4j refused the Cypher: {cause}") from None


def _timed_out(error: ClientError) -> bool:
    return "TimedOut" in (error.code or "")


def entities_in(value: Any) -> Iterator[Node | Relationship]:
    """The nodes and relationships in a record, or in any list, map or path in it."""
    if isinstance(value, Node | Relationship):
        yield value
    elif isinstance(value, Path):
        yield from value.nodes
        yield from value.relationships
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from entities_in(item)


def nodes_in(value: Any) -> Iterator[Node]:
    """With the ends of relationships, which have no labels or properties unless they were returned too."""
    for entity in entities_in(value):
        ends = [entity] if isinstance(entity, Node) else entity.nodes
        yield from (node for node in ends if node is not None)
