"""Put a query's or a cleaning's results on the user's own nodes, and take them off again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.progress import log
from ...model.results import QueryResult
from ...model.text import counted
from ...store import own
from ...store.connection import Store, Transaction
from ...store.own import Ledger, WriteBack
from ...store.runs import list_runs, read_run
from ...store.snapshot import Entities
from ..query.recording import show
from ..review.verdicts import verdicts
from .keys import node_keys
from .nodes import OwnNodes

Values: TypeAlias = dict[str, dict[str, Any]]


def write_back(store: Store, source: str, name: str, *, top: int | None = None) -> WriteBack:
    """Set results as properties of the nodes that a graph was loaded from: all of them, or none.

    Parameters
    ----------
    source : a query, which gives NAME_rank, NAME_probability and NAME_verdict; or a cleaning run, which gives
        NAME_score, NAME_outlier and NAME_community
    name : starts the properties' names. What was written under it before is replaced
    top : how many of a query's rows to write. A node in several gets the best

    Returns
    -------
    The properties, and how many nodes have them. ConflictError is raised rather than change a value that
    this function did not write.
    docs/own-data.md has an example.
    """
    if not re.fullmatch(r"[^\W\d_]\w{0,99}", name):
        raise InputError("The name of a write-back is a letter, then letters, digits or underscores.")
    graph, fields, results = _results(store, source, top)
    behind = OwnNodes(store, graph)
    properties = tuple(f"{name}_{field}" for field in fields)
    wanted = {
        vertex: {column: value for column, value in zip(properties, row, strict=True) if _is_value(value)}
        for vertex, row in results.items()
    }

    def write(transaction: Transaction) -> WriteBack:
        before, ledger = own.claim_write_back(transaction, name)
        nodes = own.lock_nodes(transaction, [*before, *properties], behind.last_seen(wanted))
        changes, foreign = _undoing(nodes, ledger, [*before, *properties])
        if clashes := sorted({column for _, column in foreign} & set(properties)):
            raise ConflictError(
                f"Some of your nodes have a value of {clashes[0]} that subnom-db did not write. "
                "Nothing was changed. Choose another name."
            )
        now, vertex_of = Ledger(behind.origin.keys), behind.vertices(transaction, nodes.ends[0])
        for element_id, key in zip(nodes.ends[0], _ledger_keys(nodes, now), strict=True):
            if values := wanted.get(vertex_of.get(element_id, "")):
                changes[element_id] |= values
                now.values[key] = values
        own.set_properties(transaction, changes)
        written = WriteBack(name, source, properties, len(now.values))
        own.record_write_back(transaction, written, now)
        return written

    written = store.transact(write, idempotent=True)
    if (missed := sum(map(bool, wanted.values())) - written.nodes) > 0:
        log.info("Left out %s, deleted or changed since %s was read.", counted(missed, "node"), graph)
    return written


def take_back(store: Store, name: str) -> WriteBack:
    """Remove what `write_back` set under `name`. A value that has been edited since is yours, and stays.

    Returns the properties, and how many nodes lost them.
    """

    def remove(transaction: Transaction) -> tuple[WriteBack, int]:
        properties, ledger = own.claim_write_back(transaction, name)
        known = {each.name: each for each in own.list_write_backs(transaction)}
        if name not in known:
            raise NotFoundError.among("write-back", name, known)
        changes, foreign = _undoing(own.lock_nodes(transaction, properties, []), ledger, properties)
        own.set_properties(transaction, changes)
        transaction.run("own/forget", name=name)
        return replace(known[name], nodes=sum(map(bool, changes.values()))), len(foreign)

    removed, kept = store.transact(remove)
    if kept:
        log.info("Kept %s that subnom-db did not write.", counted(kept, "value"))
    return removed


def write_backs(store: Store) -> list[WriteBack]:
    """What is written on your nodes now: each name, its query or run, its properties and how many nodes."""
    return own.list_write_backs(store)


def _results(
    store: Store, source: str, top: int | None
) -> tuple[str, Sequence[str], dict[str, Sequence[Any]]]:
    """The graph, the fields, and each vertex's values of those."""
    for run in list_runs(store, run_id=source):
        fields = ("score", "outlier", "community")
        return (
            run.graph,
            fields,
            {row["vertex"]: [row[n] for n in fields] for row in read_run(store, run).rows()},
        )
    result = show(store, source, top=top)
    if len(result.query.graphs) > 1:
        raise InputError(f"Query {source} ranks several graphs. Only a query on one can be written back.")
    measure = "score" if result.query.ranks == "vertices" else "probability"
    rows = dict(_ranked(result, measure))
    answers: dict[str, set[str]] = {}
    for verdict in verdicts(store, source):
        if verdict.current and verdict.vertex is not None and verdict.undoes is None:
            answers.setdefault(verdict.vertex, set()).add(verdict.answer)
    for vertex, given in answers.items():
        rows[vertex] = (*rows.get(vertex, (None, None))[:2], given.pop() if len(given) == 1 else "unsure")
    return result.query.graphs[0], ("rank", measure, "verdict"), rows


def _ranked(result: QueryResult, measure: str) -> Iterator[tuple[str, Sequence[Any]]]:
    """The best row last."""
    for row in reversed(result):
        yield from ((vertex, (row.rank, getattr(row, measure), row.answer)) for vertex in row.members)


def _undoing(
    nodes: Entities, ledger: Ledger, properties: Sequence[str]
) -> tuple[Values, set[tuple[str, str]]]:
    """The changes that remove what the ledger wrote, and the element id and name of every other value."""
    changes: Values = {element_id: {} for element_id in nodes.ends[0]}
    foreign = set()
    keys = _ledger_keys(nodes, ledger)
    for name in nodes.columns.keys() & set(properties):
        for element_id, key, value in zip(nodes.ends[0], keys, nodes.columns[name], strict=True):
            if value is not None and value == ledger.values.get(key, {}).get(name):
                changes[element_id][name] = None
            elif value is not None:
                foreign.add((element_id, name))
    return changes, foreign


def _ledger_keys(nodes: Entities, ledger: Ledger) -> list[str]:
    return [key or each for key, each in zip(node_keys(nodes, ledger.keys), nodes.ends[0], strict=True)]


def _is_value(value: Any) -> bool:
    return value is not None and value == value
