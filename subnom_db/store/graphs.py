"""Find, publish and remove graphs and their hierarchies."""

from collections.abc import Sequence
from dataclasses import asdict

import msgspec

from ..model.errors import ChangedError, ConflictError, NotFoundError
from ..model.origin import CypherOrigin, FileOrigin, Origin
from ..model.records import GraphRecord, HierarchyRecord
from .blocks import block_key
from .drafts import hold
from .driver import Connection, Reader, Transaction
from .removal import Loss, check_replacement, find_loss, remove


def list_graphs(reader: Reader, name: str | None = None) -> list[GraphRecord]:
    return [
        msgspec.convert(
            graph
            | {"hierarchies": {each["name"]: each for each in hierarchies}}
            | {"captions": msgspec.json.decode(graph.get("captions", "{}"))},
            GraphRecord,
        )
        for graph, hierarchies in reader.read("graphs/list", name=name)
        # A name that this transaction has only just claimed has no key yet.
        if "key" in graph
    ]


def find_graph(reader: Reader, name: str) -> GraphRecord:
    if found := list_graphs(reader, name):
        return found[0]
    names = [graph.name for graph in list_graphs(reader)]
    raise NotFoundError.among("graph", name, names, "Load it first.")


def find_origin(reader: Reader, name: str) -> Origin | None:
    """What a graph was read from. None for one that was made in memory, or stored in format 1."""
    for files, cypher in reader.read("graphs/origin", name=name):
        if cypher is not None:
            return msgspec.json.decode(cypher, type=CypherOrigin)
        if files is not None:
            return msgspec.json.decode(files, type=FileOrigin)
    return None


def set_origin(transaction: Transaction, graph: GraphRecord, origin: Origin) -> None:
    text = msgspec.json.encode(origin, enc_hook=str).decode()
    files, cypher = (text, None) if isinstance(origin, FileOrigin) else (None, text)
    transaction.run("graphs/set_origin", key=graph.key, files=files, cypher=cypher)


def write_captions(transaction: Transaction, graph: GraphRecord) -> None:
    text = msgspec.json.encode(graph.captions).decode()
    transaction.run("graphs/set_captions", key=graph.key, captions=text)


def confirm_current(reader: Reader, graph: GraphRecord) -> None:
    """Raise ChangedError if `graph` has been refreshed, which moves its vertices, or is gone."""
    now = [fingerprint for (fingerprint,) in reader.read("graphs/fingerprint", key=graph.key)]
    if graph.kind == "graph" and now != [graph.fingerprint]:
        raise ChangedError()


def publish_graph(
    transaction: Transaction,
    graph: GraphRecord,
    *,
    replace: bool = False,
    discard_verdicts: bool = False,
    origin: Origin | None = None,
) -> Loss:
    """Give the name to `graph` and attach its hierarchies. Call this from `Draft.publish`."""
    loss = Loss()
    if transaction.run("graphs/claim", name=graph.name)[0]["key"] is not None:
        if not replace:
            raise name_taken("graph", graph.name)
        loss = empty_graph(transaction, graph.name, discard_verdicts=discard_verdicts)
    fields = asdict(graph)
    del fields["hierarchies"], fields["captions"]
    transaction.run("graphs/publish", graph=fields)
    if origin is not None:
        set_origin(transaction, graph, origin)
    for hierarchy in graph.hierarchies.values():
        _attach(transaction, hierarchy)
    return loss


def publish_hierarchy(
    transaction: Transaction,
    graph: GraphRecord,
    hierarchy: HierarchyRecord,
    *,
    replace: bool = False,
    discard_verdicts: bool = False,
) -> Loss:
    """Add a hierarchy to a published graph. Call this from `Draft.publish`, which holds the graph."""
    confirm_current(transaction, graph)
    now, loss = find_graph(transaction, graph.name), Loss()
    if now.native_part != graph.native_part:
        # It was unpacked meanwhile, so its new nodes are not linked to these blocks.
        raise ChangedError()
    if (old := now.hierarchies.get(hierarchy.name)) is not None:
        if not replace:
            raise name_taken("hierarchy", hierarchy.name)
        loss = _make_way(transaction, [old.key], discard_verdicts)
    _attach(transaction, hierarchy)
    return loss


def lock_parts(transaction: Transaction, name: str) -> list[str]:
    """The keys of a graph's parts. None can be added until the transaction ends."""
    transaction.run("graphs/claim", name=name)
    graph = find_graph(transaction, name)
    hold(transaction, graph.key)
    return list(transaction.run("graphs/parts", key=graph.key)[0]["keys"])


def check_decisions(reader: Reader, name: str, *, discard: bool) -> None:
    """Refuse to remove a Reddit graph with decisions on its leads, which are verdicts too."""
    if (graph := find_graph(reader, name)).kind == "reddit":
        from .reddit_lineage import check_renames

        check_renames(reader, graph, discard=discard)


def empty_graph(transaction: Transaction, name: str, *, discard_verdicts: bool) -> Loss:
    """Remove a graph's contents and queries, for another graph to take its name."""
    keys = lock_parts(transaction, name)
    check_decisions(transaction, name, discard=discard_verdicts)
    return _make_way(transaction, keys, discard_verdicts)


def delete_graph(transaction: Transaction, name: str) -> None:
    """Free the name of a graph that has been emptied."""
    transaction.run("graphs/delete", key=find_graph(transaction, name).key)


def check_graph_name(store: Connection, name: str, *, replace: bool, discard_verdicts: bool) -> None:
    """Raise now what `publish_graph` would raise after a long load."""
    for old in list_graphs(store, name):
        keys = [hierarchy.key for hierarchy in old.hierarchies.values()]
        check_replaceable(store, "graph", name, keys, replace, discard_verdicts)


def check_replaceable(
    store: Connection,
    kind: str,
    name: str,
    hierarchy_keys: Sequence[str],
    replace: bool,
    discard_verdicts: bool,
) -> None:
    if not replace:
        raise name_taken(kind, name)
    loss = store.transact(lambda transaction: find_loss(transaction, hierarchy_keys, replacing=True))
    check_replacement(loss, discard_verdicts=discard_verdicts)


def name_taken(kind: str, name: str) -> ConflictError:
    return ConflictError(f"There is already a {kind} {name!r}. Choose another name, or set `replace`.")


def _make_way(transaction: Transaction, keys: Sequence[str], discard_verdicts: bool) -> Loss:
    loss = find_loss(transaction, keys, replacing=True)
    check_replacement(loss, discard_verdicts=discard_verdicts)
    remove(transaction, loss)
    return loss


def _attach(transaction: Transaction, hierarchy: HierarchyRecord) -> None:
    root_key = block_key(hierarchy.key, ())
    transaction.run("graphs/attach_hierarchy", hierarchy=asdict(hierarchy), root_key=root_key)
