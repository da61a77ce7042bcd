"""Run Cypher that a user wrote: read-only, timed, capped, and always rolled back."""

from collections.abc import Iterator, Mapping
from typing import Any

from neo4j import Record
from neo4j.exceptions import AuthError, ClientError
from neo4j.graph import Node, Path, Relationship

from ..model.errors import InputError, LimitError
from ..model.limits import MAX_CYPHER_ROWS, MAX_CYPHER_SECONDS
from .connection import Store
from .statements import statement

# Neo4j calls these read-only, yet they open files and URLs, stop other work or show the server's state.
_FORBIDDEN_OPERATORS = ("LoadCSV", "ProcedureCall", "Terminate", "Show")
_FORBIDDEN_FUNCTIONS = ("apoc.cypher.", "genai.")


def run_user_cypher(
    store: Store,
    text: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    max_rows: int = MAX_CYPHER_ROWS,
    max_seconds: float = MAX_CYPHER_SECONDS,
) -> Iterator[Record]:
    with store.session() as session:
        transaction = session.begin_transaction(timeout=max_seconds)
        try:
            summary = transaction.run(f"EXPLAIN {text}", dict(parameters or {})).consume()
            if summary.query_type != "r" or summary.plan is None or _is_forbidden(summary.plan):
                raise InputError(
                    "Only Cypher that reads the graph is allowed: no writes, procedures or LOAD CSV."
                )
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
    text = statement(name).replace("/*PREDICATE*/", predicate)
    return {record[0] for record in run_user_cypher(store, text, parameters)}


def nodes_in(value: Any) -> Iterator[Node]:
    """The nodes in a record, or in any list, map, path or relationship in it."""
    if isinstance(value, Node):
        yield value
    elif isinstance(value, Path | Relationship):
        yield from (node for node in value.nodes if node is not None)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nodes_in(item)


def _is_forbidden(plan: Mapping[str, Any]) -> bool:
    details = str(plan.get("args", {}).get("Details", "")).replace("`", "").lower()
    return (
        plan["operatorType"].startswith(_FORBIDDEN_OPERATORS)
        or any(name in details for name in _FORBIDDEN_FUNCTIONS)
        or any(map(_is_forbidden, plan.get("children", ())))
    )
