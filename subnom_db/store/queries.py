"""Write queries with their nominations, read them back and delete them."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from neo4j import Record

from ..model.address import Address
from ..model.errors import ChangedError, ConflictError, NotFoundError
from ..model.records import Nomination, QueryRecord, QueryResult, VertexNomination
from .blocks import block_key
from .connection import Reader, Store, Transaction
from .drafts import hold

# Without vowels and look-alikes, an id is easy to retype and is never a word.
_ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz"
_NESTED_FIELDS = ("examples", "settings")


@dataclass(frozen=True)
class Loss:
    """What went with a graph or hierarchy."""

    queries: int = 0
    verdicts: int = 0
    grown_hierarchy_keys: tuple[str, ...] = ()


def new_query_id() -> str:
    return "q" + "".join(secrets.choice(_ID_CHARACTERS) for _ in range(9))


def write_query(transaction: Transaction, result: QueryResult, example_block_keys: Sequence[str]) -> None:
    """Store a query and its nominations. Repeating the call changes nothing."""
    query = result.query
    for key in dict.fromkeys([query.graph_key, query.scope_hierarchy_key]):
        hold(transaction, key)
    fields = msgspec.to_builtins(query)
    del fields["verdicts"]
    fields |= {name: msgspec.json.encode(fields[name]).decode() for name in _NESTED_FIELDS}
    fields |= {"example_labels": [example.label for example in query.examples], "delta": query.settings.delta}
    scope_key = block_key(query.scope_hierarchy_key, Address.parse(query.scope).path)
    if not transaction.run(
        "queries/create", query=fields, scope_key=scope_key, example_keys=list(example_block_keys)
    ):
        return
    rows = [_stored_row(query, nomination) for nomination in result.nominations]
    name = "queries/nominate_vertices" if query.settings.vertices else "queries/nominate_blocks"
    if transaction.run(name, id=query.id, rows=rows)[0]["created"] != len(rows):
        raise ChangedError()


def find_query(reader: Reader, query_id: str) -> QueryRecord:
    if rows := reader.read("queries/read", id=query_id):
        return _query_record(rows[0])
    recent = [query.id for query in list_queries(reader, limit=1_000)]
    raise NotFoundError.among("query", query_id, recent, "`subnom queries` lists them.")


def list_queries(
    reader: Reader, graph: str | None = None, offset: int = 0, limit: int = 2**31
) -> list[QueryRecord]:
    """Newest first."""
    rows = reader.read("queries/list", graph=graph, offset=offset, limit=min(limit, 2**31 - 1 - offset))
    return list(map(_query_record, rows))


def read_result(store: Store, query: QueryRecord, top: int) -> QueryResult:
    """The `top` nominations in their current order."""
    rows = store.transact(
        lambda transaction: transaction.run("queries/nominations", id=query.id, top=top), idempotent=True
    )[0]["nominations"]
    if not rows:
        raise ChangedError()
    if query.settings.vertices:
        return QueryResult(query, tuple(_vertex_nomination(query, row) for row in rows))
    return QueryResult(query, tuple(_nomination(query, row) for row in rows))


def check_verdicts(
    transaction: Transaction, hierarchy_keys: Sequence[str], ids: Sequence[str] = (), *, discard: bool
) -> list[Record]:
    """Lock the queries that a removal would take along, and refuse if they have verdicts to keep."""
    rows = transaction.run("queries/lock_in_hierarchies", keys=list(hierarchy_keys), ids=list(ids))
    reviewed = [row for row in rows if row["verdicts"]]
    if reviewed and not discard:
        counts = ", ".join(f"{row['verdicts']} on query {row['id']}" for row in reviewed[:5])
        more = f" and more on {len(reviewed) - 5} other queries" if len(reviewed) > 5 else ""
        raise ConflictError(
            f"That would discard verdicts: {counts}{more}. Nothing was changed. "
            "Export the queries to keep them, and set `discard_verdicts` to go ahead."
        )
    return rows


def delete_queries(
    transaction: Transaction, hierarchy_keys: Sequence[str], ids: Sequence[str], *, discard_verdicts: bool
) -> Loss:
    rows = check_verdicts(transaction, hierarchy_keys, ids, discard=discard_verdicts)
    # Other queries can have the candidates that were grown for these as their scope.
    grown = {row["hierarchy_key"] for row in rows if row["hierarchy_key"] != row["scope_hierarchy_key"]}
    if not grown <= set(hierarchy_keys):
        loss = delete_queries(transaction, [*hierarchy_keys, *grown], ids, discard_verdicts=discard_verdicts)
        return Loss(loss.queries, loss.verdicts, (*grown, *loss.grown_hierarchy_keys))
    transaction.run("queries/delete", ids=[row["id"] for row in rows])
    return Loss(len(rows), sum(row["verdicts"] for row in rows))


def _query_record(row: Record) -> QueryRecord:
    fields = row["query"]
    nested = {name: msgspec.json.decode(fields[name]) for name in _NESTED_FIELDS}
    return msgspec.convert({**fields, **nested, "verdicts": row["verdicts"]}, QueryRecord)


def _stored_row(query: QueryRecord, nomination: Nomination | VertexNomination) -> dict[str, Any]:
    row = {"rank": nomination.rank, "example": nomination.example}
    if isinstance(nomination, VertexNomination):
        return row | {"key": nomination.vertex, "score": nomination.score}
    return row | {
        "key": block_key(query.hierarchy_key, Address.parse(nomination.block).path),
        "delta": nomination.delta,
        "probability": nomination.probability,
        "evidence": [nomination.evidence[name] for name in query.evidence_names],
    }


def _nomination(query: QueryRecord, row: Mapping[str, Any]) -> Nomination:
    evidence = dict(zip(query.evidence_names, row["evidence"], strict=True))
    stored = (row[name] for name in ("example", "rank", "name", "delta", "probability", "size"))
    example, rank, block, delta, probability, size = stored
    return Nomination(
        query.id,
        example,
        rank,
        block,
        delta,
        probability,
        size,
        evidence,
        row["first_rank"],
        row.get("answer"),
    )


def _vertex_nomination(query: QueryRecord, row: Mapping[str, Any]) -> VertexNomination:
    return VertexNomination(
        query.id, row["example"], row["rank"], row["name"], row["score"], row["first_rank"], row.get("answer")
    )
