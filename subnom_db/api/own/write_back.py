"""Put a query's or a cleaning's results on the user's own nodes, and take them off again.

A ledger in the store says what was written where, so that nothing else is ever changed or removed.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import partial
from typing import Any, TypeAlias, TypeVar

from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.limits import MAX_NOMINATIONS
from ...model.progress import log
from ...model.results import Nomination
from ...model.text import counted
from ...store import own
from ...store.connection import Connection, Store, Transaction
from ...store.own import Ledger, WriteBack
from ...store.runs import list_runs, read_run
from ...store.snapshot import Entities
from ..query.recording import show
from ..review.verdicts import verdicts
from .keys import node_keys
from .nodes import OwnNodes

Values: TypeAlias = dict[str, dict[str, Any]]
"""Properties by name, for each vertex or element id."""
Outcome = TypeVar("Outcome")


def write_back(
    store: Store,
    source: str,
    name: str,
    *,
    top: int | None = None,
    replace: bool = False,
    dry_run: bool = False,
) -> WriteBack:
    """Set results as properties of the nodes that a graph was loaded from: all of them, or none.

    Parameters
    ----------
    source
        A query, which gives NAME_rank, NAME_probability and NAME_verdict; or a cleaning run, which gives
        NAME_score, NAME_outlier, NAME_doubtful and NAME_community. A query with rules also gives NAME_rule,
        and in NAME_next the ids to which the edges of the node's case lead from it.
    name
        Starts the properties' names.
    top
        Write only the nodes of this many rows. A node in several gets the best.
    replace
        Go ahead although the name holds the results of another query or run.
    dry_run
        Only count the nodes.

    Returns
    -------
    WriteBack
        The properties, and how many nodes have them. ConflictError is raised rather than change a value that
        this function did not write.

    Examples
    --------
    >>> with db.session("WRITE") as session:
    ...     _ = session.run("CREATE (:Pal {id: 'ann'})-[:MET]->(:Pal {id: 'bo'})-[:MET]->(:Pal {id: 'cy'})")
    >>> _ = db.load_cypher("own-pals", labels=["Pal"], replace=True)
    >>> query = db.expand({"ann", "bo"}, "own-pals")
    >>> db.write_back(query.id, "circle", replace=True).nodes
    1
    """
    if not re.fullmatch(r"[^\W\d_]\w{0,99}", name):
        raise InputError("The name of a write-back is a letter, then letters, digits or underscores.")
    if top is not None and top < 1:
        raise InputError("`top` must be at least 1.")
    graph, fields, results = _results(store, source, top)
    behind = OwnNodes(store, graph)
    properties = tuple(f"{name}_{field}" for field in fields)
    wanted = {
        vertex: {column: value for column, value in zip(properties, row, strict=True) if _is_value(value)}
        for vertex, row in results.items()
    }
    if dry_run:
        return WriteBack(name, source, properties, len(behind.element_ids(behind.connection, wanted)))

    def write(ours: Transaction, theirs: Transaction, *, ledger_only: bool) -> WriteBack:
        earlier, ledger = own.claim_write_back(ours, name)
        if earlier is not None and earlier.source != source and not replace:
            raise ConflictError(
                f"{name} holds the results of {earlier.source}, on {counted(earlier.nodes, 'node')}. "
                "Nothing was changed. Choose another name, or set `replace`."
            )
        if earlier is not None and _written_to(store, ledger) is not behind.connection:
            raise ConflictError(f"{name} was written to another database. Take it back first.")
        touched = tuple(dict.fromkeys([*properties, *(earlier.properties if earlier else ())]))
        nodes = own.lock_nodes(theirs, touched, behind.last_seen(wanted))
        changes, foreign = _undoing(nodes, ledger, touched)
        if clashes := sorted({column for _, column in foreign} & set(properties)):
            raise ConflictError(
                f"Some of your nodes have a value of {clashes[0]} that subnom-db did not write. "
                "Nothing was changed. Choose another name."
            )
        new = Ledger(behind.origin.keys, server=behind.origin.server, earlier=ledger if ledger_only else None)
        vertex_of = behind.vertices(theirs, nodes.ends[0])
        for element_id, key in zip(nodes.ends[0], _ledger_keys(nodes, new), strict=True):
            if values := wanted.get(vertex_of.get(element_id, "")):
                changes[element_id] |= values
                # A key that no constraint guards can be shared.
                entry = element_id if key in new.values else key
                new.values[entry], new.last_seen[element_id] = values, entry
        written = WriteBack(name, source, touched if ledger_only else properties, len(new.values))
        own.record_write_back(ours, written, new)
        if not ledger_only:
            own.set_properties(theirs, changes)
        return written

    if behind.connection is not store:
        # Two servers cannot commit together. So the ledger first owns both the old values and the new.
        _on_both(store, behind.connection, partial(write, ledger_only=True))
    written = _on_both(store, behind.connection, partial(write, ledger_only=False))
    if (missed := len(wanted) - written.nodes) > 0:
        log.info("Left out %s, deleted or changed since %s was read.", counted(missed, "node"), graph)
    return written


def take_back(store: Store, name: str, *, keep: bool = False) -> WriteBack:
    """Remove what `write_back` set. A value that has been edited since is yours, and stays.

    Parameters
    ----------
    name
        As given to `write_back`. Its query and graph may be gone.
    keep
        Leave all the values on the nodes, as data of your own, and only forget the write-back.

    Returns
    -------
    WriteBack
        The properties, and how many nodes lost them.

    Examples
    --------
    >>> for written in db.write_backs():
    ...     _ = db.take_back(written.name)
    >>> db.write_backs()
    []
    """

    def remove(ours: Transaction) -> tuple[WriteBack, int]:
        written, ledger = own.claim_write_back(ours, name)
        if written is None:
            raise NotFoundError.among("write-back", name, [each.name for each in own.list_write_backs(ours)])
        ours.run("own/forget", name=name)
        if keep:
            return with_fields(written, nodes=0), 0

        def undo(theirs: Transaction) -> tuple[WriteBack, int]:
            changes, foreign = _undoing(
                own.lock_nodes(theirs, written.properties, []), ledger, written.properties
            )
            own.set_properties(theirs, changes)
            return with_fields(written, nodes=sum(map(bool, changes.values()))), len(foreign)

        connection = _written_to(store, ledger)
        return undo(ours) if connection is store else connection.transact(undo, idempotent=True)

    removed, kept = store.transact(remove)
    if kept:
        log.info("Kept %s that subnom-db did not write.", counted(kept, "value"))
    return removed


def write_backs(store: Store) -> list[WriteBack]:
    """List what is written on your nodes now.

    Returns
    -------
    list of WriteBack
        Each `name`, its query or run as `source`, its `properties` and how many `nodes` have them.

    Examples
    --------
    >>> names = [written.name for written in db.write_backs()]
    """
    return own.list_write_backs(store)


def _written_to(store: Store, ledger: Ledger) -> Connection:
    return store if ledger.server is None else store.connection_to(ledger.server)


def _on_both(
    store: Store, source: Connection, work: Callable[[Transaction, Transaction], Outcome]
) -> Outcome:
    """Run `work` with a transaction on the store and one on the source, which commits first."""

    def within(ours: Transaction) -> Outcome:
        return work(ours, ours) if source is store else source.transact(partial(work, ours))

    return store.transact(within, idempotent=source is store)


def _results(
    store: Store, source: str, top: int | None
) -> tuple[str, Sequence[str], Mapping[str, Sequence[Any]]]:
    """The graph, the fields, and each vertex's values of those."""
    for run in list_runs(store, run_id=source):
        fields = ("score", "outlier", "doubtful", "community")
        rows = read_run(store, run).rows()[:top]
        return run.graph, fields, {row["vertex"]: [row[name] for name in fields] for row in rows}
    result = show(store, source, top=top)
    if len(result.query.graphs) > 1:
        raise InputError(f"Query {source} ranks several graphs. Only a query on one can be written back.")
    measure = "score" if result.query.layout.is_scored else "probability"
    ranked = {vertex: (row.rank, getattr(row, measure)) for row in reversed(result) for vertex in row.members}
    answers = _answers(store, source) if result.query.verdicts else {}
    vertices = ranked if top else ranked | answers
    values = {vertex: (*ranked.get(vertex, (None, None)), answers.get(vertex)) for vertex in vertices}
    if not result.query.rules:
        return result.query.graphs[0], ("rank", measure, "verdict"), values
    places = {vertex: place for row in reversed(result) for vertex, place in _places_in(row).items()}
    extended = {vertex: (*own, *places.get(vertex, (None, None))) for vertex, own in values.items()}
    return result.query.graphs[0], ("rank", measure, "verdict", "rule", "next"), extended


def _places_in(row: Nomination) -> dict[str, tuple[int | None, list[str] | None]]:
    """For each vertex of a case, the case's rule and the vertices to which the case's edges lead from it."""
    edges = row.links or []
    return {
        vertex: (row.rule, sorted({each["target"] for each in edges if each["source"] == vertex}) or None)
        for vertex in row.members
    }


def _answers(store: Store, query: str) -> dict[str, str]:
    """What people said of each vertex itself or, failing that, of whole candidates that hold it."""
    of_vertices: dict[str, list[str]] = defaultdict(list)
    of_blocks: dict[str | None, list[str]] = defaultdict(list)
    for verdict in verdicts(store, query, current=True):
        if not verdict.gone:
            (of_vertices[verdict.vertex] if verdict.vertex else of_blocks[verdict.block]).append(
                verdict.answer
            )
    held = defaultdict(set)
    for row in show(store, query, top=MAX_NOMINATIONS) if of_blocks else ():
        for vertex in row.members if row.block in of_blocks else ():
            held[vertex].add(_agreed(of_blocks[row.block]))
    # A member of one true case is not cleared by being in a false one too.
    found = {vertex: "yes" if "yes" in answers else _agreed(answers) for vertex, answers in held.items()}
    return found | {vertex: _agreed(answers) for vertex, answers in of_vertices.items()}


def _agreed(answers: Iterable[str]) -> str:
    first, *others = set(answers)
    return "unsure" if others else first


def _undoing(
    nodes: Entities, ledger: Ledger, properties: Sequence[str]
) -> tuple[Values, set[tuple[str, str]]]:
    """The changes that remove what the ledger wrote, and the element id and name of every other value."""
    changes: Values = {element_id: {} for element_id in nodes.ends[0]}
    foreign = set()
    entries = _entries(nodes, ledger)
    for name in nodes.columns.keys() & set(properties):
        for element_id, written, value in zip(nodes.ends[0], entries, nodes.columns[name], strict=True):
            if value is not None and any(value == values.get(name) for values in written):
                changes[element_id][name] = None
            elif value is not None:
                foreign.add((element_id, name))
    return changes, foreign


def _entries(nodes: Entities, ledger: Ledger) -> list[list[dict[str, Any]]]:
    """For each node, what may have been written to it. A key can be edited, and an element id can change."""
    earlier = _entries(nodes, ledger.earlier) if ledger.earlier else [[]] * len(nodes)
    return [
        [ledger.values.get(key, {}), ledger.values.get(ledger.last_seen.get(element_id, ""), {}), *before]
        for key, element_id, before in zip(_ledger_keys(nodes, ledger), nodes.ends[0], earlier, strict=True)
    ]


def _ledger_keys(nodes: Entities, ledger: Ledger) -> list[str]:
    return [key or each for key, each in zip(node_keys(nodes, ledger.keys), nodes.ends[0], strict=True)]


def _is_value(value: Any) -> bool:
    return value is not None and value == value
