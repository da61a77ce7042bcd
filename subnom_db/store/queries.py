"""Write queries with their nominations, read them back and delete them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import isnan, nan
from typing import Any

import msgspec
from neo4j import Record

from ..model.address import Address
from ..model.errors import ChangedError, NotFoundError
from ..model.graph import Subgraph
from ..model.records import QueryRecord
from ..model.results import Nomination, QueryResult
from ..model.text import counted, listed
from .drafts import hold
from .driver import Connection, Reader, Transaction

Pull = Callable[[str, str | None, str | None], Subgraph]
"""Fetches a nomination by its graph, block and vertex."""

_NESTED_FIELDS = ("examples", "settings", "rules", "conditions", "searched_with")
# The fields of a nomination that its relationship holds as they are.
_PLAIN_FIELDS = (
    "example",
    "rank",
    "first_rank",
    "partner",
    "delta",
    "probability",
    "score",
    "size",
    "caption",
    "exact",
    "rule",
    "ties",
    "answer",
    "new",
    "search_probability",
)
# What a later search of the same query can change.
_SEARCHED_OF_QUERY = ("searches", "searched_with", "rules", "candidates", "further_keys")


def write_query(transaction: Transaction, result: QueryResult, key_of: Callable[[Address], str]) -> None:
    """Store a query and its nominations, given each block's key. Repeating the call changes nothing."""
    query = result.query
    for key in dict.fromkeys([query.graph_key, query.scope_hierarchy_key, *query.further_keys]):
        hold(transaction, key)
    blocks = [each.address for each in query.examples if each.vertex_ids is None and not each.stands_alone]
    if not transaction.run(
        "queries/create",
        query=_query_properties(query),
        scope_keys=[key_of(Address.parse(scope)) for scope in query.scopes],
        example_keys=[key_of(Address.parse(block)) for block in blocks],
    ):
        return
    _nominate(transaction, query, result, key_of)


def write_new_search(
    transaction: Transaction, result: QueryResult, known: int, key_of: Callable[[Address], str]
) -> None:
    """Store what a review's search made of a query's first `known` rows, and add the rest.

    Their ranks and probabilities are left to `write_log`, in the same transaction.
    """
    query, of_query = result.query, _query_properties(result.query)
    if not transaction.run(
        "queries/search_again",
        id=query.id,
        query={name: of_query[name] for name in _SEARCHED_OF_QUERY},
        chances=[row.search_probability for row in result[:known]],
    ):
        raise ChangedError()
    _nominate(transaction, query, result[known:], key_of)


def find_query(reader: Reader, query_id: str) -> QueryRecord:
    if rows := reader.read("queries/read", id=query_id):
        return _query_record(rows[0])
    recent = [query.id for query in list_queries(reader, limit=1_000)]
    raise NotFoundError.among("query", query_id, recent)


def list_queries(
    reader: Reader, graph: str | None = None, offset: int = 0, limit: int = 2**31
) -> list[QueryRecord]:
    """Newest first."""
    rows = reader.read("queries/list", graph=graph, offset=offset, limit=min(limit, 2**31 - 1 - offset))
    return list(map(_query_record, rows))


def read_nominations(
    store: Connection, query: QueryRecord, top: int, pull: Pull, reviewed: bool = True
) -> tuple[Nomination, ...]:
    """The `top` ones in their current order, or unless `reviewed` as they first were."""
    found = store.transact(
        lambda transaction: transaction.run("queries/nominations", id=query.id, top=top, reviewed=reviewed),
        idempotent=True,
    )
    if not found:
        raise ChangedError()
    return tuple(_nomination(query, row, pull) for row in found[0]["nominations"])


def read_example_keys(reader: Reader, query_id: str) -> set[str]:
    """The keys of the query's example blocks that still exist."""
    return {key for (key,) in reader.read("queries/example_keys", id=query_id)}


def lock_queries(transaction: Transaction, keys: Sequence[str], ids: Sequence[str] = ()) -> list[Record]:
    """Those in the parts `keys`, and those named: each one's `id`, `verdicts` and `found_keys`."""
    return transaction.run("queries/lock_in_hierarchies", keys=list(keys), ids=list(ids))


def _query_properties(query: QueryRecord) -> dict[str, Any]:
    properties: dict[str, Any] = msgspec.to_builtins(query)
    del properties["verdicts"]
    properties |= {name: msgspec.json.encode(properties[name]).decode() for name in _NESTED_FIELDS}
    properties |= {"example_labels": [each.label for each in query.examples], "delta": query.settings.delta}
    return properties


def _nominate(
    transaction: Transaction, query: QueryRecord, result: QueryResult, key_of: Callable[[Address], str]
) -> None:
    rows = [
        {
            "key": row.vertex if row.block is None else key_of(Address.parse(row.block)),
            "graph": row.graph,
            "properties": _properties(query, row),
        }
        for row in result
    ]
    name = "queries/nominate_vertices" if query.layout.of_vertices else "queries/nominate_blocks"
    if transaction.run(name, id=query.id, rows=rows)[0]["created"] != len(rows):
        raise ChangedError()


def _query_record(row: Record) -> QueryRecord:
    fields = row["query"]
    nested = {name: msgspec.json.decode(fields[name]) for name in _NESTED_FIELDS if name in fields}
    return msgspec.convert({**fields, **nested, "verdicts": row["verdicts"]}, QueryRecord)


def _properties(query: QueryRecord, row: Nomination) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _PLAIN_FIELDS} | {
        "first_probability": row.probability,
        "first_score": row.score,
        # Otherwise it is the block's own, which follows the graph as that grows or is refreshed.
        "size": row.size if query.settings.without_outliers else None,
        "first_partner": row.partner,
        # A list can hold no null, and scopes can differ in their evidence.
        "evidence": [row.evidence.get(name, nan) for name in query.evidence_names],
        "differences": row.differences,
        "edges": row.edges,
        "mapped_from": None if row.mapping is None else list(row.mapping),
        "mapped_to": None if row.mapping is None else list(row.mapping.values()),
    }


def _nomination(query: QueryRecord, row: Mapping[str, Any], pull: Pull) -> Nomination:
    block, vertex = row["block"], row["vertex"]
    graph = row["graph"] if block is None else Address.parse(block).graph
    evidence = zip(query.evidence_names, row.get("evidence", ()), strict=False)
    gone = [(row.get("gone_vertices"), "vertex", "vertices"), (row.get("gone_edges"), "edge", "edges")]
    if lost := [counted(count, *words) for count, *words in gone if count]:
        since = f"has lost {listed(lost)} since it was found"
        row = {**row, "exact": False, "differences": [since, *row.get("differences", ())]}
    return Nomination(
        query=query.id,
        graph=graph,
        pull=partial(pull, graph, block, vertex),
        block=block,
        vertex=vertex,
        evidence={name: value for name, value in evidence if not isnan(value)},
        mapping=dict(zip(row["mapped_from"], row["mapped_to"], strict=True)) if "mapped_to" in row else None,
        differences=tuple(row["differences"]) if "differences" in row else None,
        edges=tuple(row["edges"]) if "edges" in row else None,
        **{name: row[name] for name in _PLAIN_FIELDS if row.get(name) is not None},
    )
