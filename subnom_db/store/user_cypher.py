"""Run Cypher that a user wrote: read-only, timed, capped, and always rolled back."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any

from neo4j import Record
from neo4j.exceptions import AuthError, ClientError
from neo4j.graph import Node, Path, Relationship

from ..model.errors import InputError, LimitError
from ..model.limits import MAX_CYPHER_ROWS, MAX_CYPHER_SECONDS
from .connection import Store
from .guard import check_words, not_a_read, tokens_of
from .statements import filled


def run_user_cypher(
    store: Store,
    text: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    max_rows: int = MAX_CYPHER_ROWS,
    max_seconds: float = MAX_CYPHER_SECONDS,
) -> Generator[Record, None, None]:
    check_words(text)
    with store.session() as session:
        transaction = session.begin_transaction(timeout=max_seconds)
        try:
            summary = transaction.run(f"EXPLAIN {text}", dict(parameters or {})).consume()
            if summary.query_type != "r":
                raise not_a_read()
            for count, record in enumerate(transaction.run(text, dict(parameters or {})), start=1):
                if count > max_rows:
                    raise LimitError(f"The Cypher returned more than {max_rows:,} rows.")
                yield record
        except AuthError:
            raise
        except ClientError as error:
            if "TimedOut" in (error.code or ""):
                raise LimitError(f"The Cypher ran for more than {max_seconds:g} seconds.") from None
            cause = (error.message or "").partition(" (line ")[0].partition("\n")[0]
            raise InputError(f"Neo4j refused the Cypher: {cause}") from None
        finally:
            transaction.close()


def select_where(store: Store, name: str, predicate: str, **parameters: Any) -> set[str]:
    """The first column of a statement whose marker stands for the user's predicate."""
    tokens = tokens_of(predicate)
    for variable, colon, label in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (variable, colon) == ("v", ":") and label.isidentifier() and not label.startswith("Subnom"):
            raise InputError(f"A vertex has its labels as a list. In `where`, write '{label}' IN v.labels.")
    text = filled(name, predicate=predicate)
    return {record[0] for record in run_user_cypher(store, text, parameters)}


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
