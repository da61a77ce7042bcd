"""Write a backup out of sight, and publish all of it in one transaction.

Parts are written as drafts, and the catalog's nodes without their labels. A part that the database still has
keeps its key, so its nodes are reused wherever they equal the backup's.
"""

import hashlib
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..model.errors import ChangedError, ConflictError, DatabaseError, InputError
from ..model.progress import Advance
from .backup import (
    CONTENT_LABELS,
    UNSAVED_LABELS,
    Catalog,
    SavedNode,
    content_links,
    content_nodes,
    node_chunks,
    read_catalog,
)
from .backup_file import Chunk, Header, LinkChunk, NodeChunk, Properties, encode, read_backup
from .connection import Store, Transaction
from .drafts import Draft, draft, hold, sweep
from .graphs import check_graph_name, delete_graph, empty_graph
from .migration import PREFIXED_TYPES
from .native import link
from .schema import SCHEMA_VERSION, ensure_schema
from .statements import statement, statements_in

_UNIQUE = re.compile(r"FOR \(\w+:(\w+)\) REQUIRE (.*) IS UNIQUE")


def restore_store(
    store: Store, path: Path, advance: Advance, *, replace: bool, discard_verdicts: bool
) -> Catalog:
    """Add the backup's contents to the store. With `replace`, they displace what has the same name."""
    records = read_backup(path, SCHEMA_VERSION)
    header = next(records)
    assert isinstance(header, Header)
    saved, chunks = _split_catalog(cast(Iterator[Chunk], records), path)
    sweep(store)
    live = read_catalog(store)
    clashes = _clashes(saved, live)
    if clashes and not replace:
        named = [
            f"{old['label'][6:].lower()} {old['key']['name']!r}"
            for old in clashes
            if list(old["key"]) == ["name"]
        ]
        raise ConflictError(
            f"The database already has {', '.join(named[:8]) or 'some of what is in the backup'}. "
            "Nothing was restored. Set `replace` to put the backup's in their place."
        )
    for name in _names(clashes, "SubnomGraph"):
        check_graph_name(store, name, replace=True, discard_verdicts=discard_verdicts)
    if {row["key"] for row in store.read("drafts/list")} & set(saved.parts):
        raise ConflictError("Another command is restoring or clearing the same graphs. Try again after it.")
    with draft(store) as staging:
        restore = _Restore(staging, saved, live, header.schema_version)
        try:
            restore.write_catalog()
            for chunk in chunks:
                restore.write(chunk)
                advance(len(chunk.rows))
            restore.check_reused_links()
            store.transact(lambda work: restore.publish(work, clashes, discard_verdicts, header))
        except BaseException:
            with suppress(DatabaseError):
                for key in restore.opened:
                    store.write("drafts/abandon", key=key)
            raise
    ensure_schema(store)
    return saved


class _Restore:
    def __init__(self, staging: Draft, saved: Catalog, live: Catalog, version: int) -> None:
        self.opened: list[str] = []
        """The keys of the parts that this restore has created."""
        self._staging, self._store, self._saved = staging, staging.store, saved
        parts = set(saved.parts)
        self._reused_parts = {
            node.properties["key"]: node.handle
            for node in live.nodes
            if "SubnomPart" in node.labels and node.properties["key"] in parts
        }
        self._handles: dict[int, str] = {}
        """From an id in the backup to the node in the database."""
        self._reused: set[str] = set()
        self._reused_links = 0
        self._outdated = _refreshed_parts(saved, live) if version == SCHEMA_VERSION else parts
        """Reused parts whose contents are all written again."""
        self._kept = [key for key in self._reused_parts if key not in self._outdated]
        self._unmatched: dict[bytes, list[dict[str, Any]]] = defaultdict(list)
        for node in content_nodes(self._store, self._kept) if self._kept else ():
            self._unmatched[_digest(node.labels, node.properties)].append(
                _old(node, node.labels[0], ["_part"])
            )

    def write_catalog(self) -> None:
        for chunk in node_chunks(self._saved.nodes):
            if "SubnomPart" not in chunk.labels:
                self._create(
                    "backup/stage_nodes", chunk.labels, list(zip(chunk.ids, chunk.rows, strict=True))
                )
                continue
            new = []
            for saved_id, row in zip(chunk.ids, chunk.rows, strict=True):
                if row["key"] in self._reused_parts:
                    self._handles[saved_id] = self._reused_parts[row["key"]]
                else:
                    new.append((saved_id, row))
            self._create("backup/open_parts", chunk.labels, new)
            self.opened += [row["key"] for _, row in new]

    def write(self, chunk: Chunk) -> None:
        self._keep_alive(self._store.write("backup/keep_alive", keys=self.opened), self.opened)
        if isinstance(chunk, LinkChunk):
            self._write_links(chunk)
        else:
            self._write_contents(chunk)

    def check_reused_links(self) -> None:
        links = content_links(self._store, self._kept) if self._kept else ()
        if self._reused_links != sum(a in self._reused and b in self._reused for _, a, b, _ in links):
            raise ConflictError(
                "A stored graph's relationships were edited since the backup. Nothing was restored. "
                "A check of the store names the graph: drop it, then restore."
            )

    def publish(
        self, transaction: Transaction, clashes: list[dict[str, Any]], discard_verdicts: bool, header: Header
    ) -> None:
        drafts = [self._staging.key, *self.opened]
        self._keep_alive(transaction.run("backup/keep_alive", keys=drafts), drafts)
        for key in self._reused_parts:
            hold(transaction, key)
        for name in _names(clashes, "SubnomJob"):
            transaction.run("jobs/remove", name=name)
        for name in _names(clashes, "SubnomGraph"):
            empty_graph(transaction, name, discard_verdicts=discard_verdicts)
            delete_graph(transaction, name)
        transaction.run("backup/delete_owned", keys=list(self._reused_parts))
        for key in self._outdated & self._reused_parts.keys():
            transaction.run("backup/retire_contents", key=key, trash=secrets.token_hex(6))
        displaced = [old for old in clashes if old["label"] != "SubnomPart"]
        transaction.run("backup/delete_nodes", nodes=[*displaced, *chain(*self._unmatched.values())])
        transaction.run("backup/publish_parts", keys=self._saved.parts)
        transaction.run("backup/unstage", part=self._staging.key)
        # What came from an older format is migrated next, or after a crash by the next command.
        transaction.run("store/lower_version", version=header.schema_version)

    def _write_contents(self, chunk: NodeChunk) -> None:
        opened, new, changed = set(self.opened), [], []
        for saved_id, row in zip(chunk.ids, chunk.rows, strict=True):
            part = row.get("_part") if set(chunk.labels) <= CONTENT_LABELS else None
            if part in opened:
                new.append((saved_id, row))
            elif part not in self._reused_parts:
                raise InputError(
                    "The backup holds a node that belongs to none of its parts. Nothing was restored."
                )
            elif same := self._unmatched.get(_digest(chunk.labels, row)):
                self._handles[saved_id] = same.pop()["handle"]
                self._reused.add(self._handles[saved_id])
            else:
                changed.append((saved_id, row))
        self._create("backup/create_contents", chunk.labels, new)
        self._create("backup/stage_nodes", chunk.labels, changed)

    def _write_links(self, chunk: LinkChunk) -> None:
        ends, rows = [], []
        for source, target, row in zip(chunk.sources, chunk.targets, chunk.rows, strict=True):
            pair = self._handles.get(source), self._handles.get(target)
            if pair[0] in self._reused and pair[1] in self._reused:
                self._reused_links += 1
            elif None not in pair:
                ends.append(pair)
                rows.append(row)
        if rows:
            # An earlier format's types are never written, since the user may have constraints on them.
            kind = f"SUBNOM_{chunk.kind}" if chunk.kind in PREFIXED_TYPES else chunk.kind
            link(self._staging, "backup/create_links", *np.array(ends).T, type=kind, rows=rows)

    def _create(self, name: str, labels: tuple[str, ...], nodes: list[tuple[int, Properties]]) -> None:
        if nodes:
            ((handles,),) = self._staging.write(name, labels=list(labels), rows=[row for _, row in nodes])
            if len(handles) != len(nodes):
                raise ChangedError()
            self._handles.update((nodes[place][0], handle) for place, handle in handles)

    @staticmethod
    def _keep_alive(rows: list[Any], keys: list[str]) -> None:
        if rows[0]["alive"] != len(keys):
            raise ChangedError()


def _split_catalog(chunks: Iterator[Chunk], path: Path) -> tuple[Catalog, Iterator[Chunk]]:
    nodes: list[SavedNode] = []
    for chunk in chunks:
        if isinstance(chunk, LinkChunk) or CONTENT_LABELS.intersection(chunk.labels):
            return Catalog(nodes), chain([chunk], chunks)
        keyless = "SubnomPart" in chunk.labels and not all(
            isinstance(row.get("key"), str) for row in chunk.rows
        )
        if keyless or UNSAVED_LABELS.intersection(chunk.labels):
            raise InputError(f"{path} holds nodes that no backup does. Nothing was restored.")
        nodes += [
            SavedNode(saved_id, chunk.labels, row)
            for saved_id, row in zip(chunk.ids, chunk.rows, strict=True)
        ]
    return Catalog(nodes), chunks


def _refreshed_parts(saved: Catalog, live: Catalog) -> set[str]:
    """The saved parts of graphs that a refresh has changed since, relationships and all."""
    now = {graph["key"]: graph["fingerprint"] for graph in live.labelled("SubnomGraph")}
    changed = {
        graph["key"]
        for graph in saved.labelled("SubnomGraph")
        if graph["kind"] == "graph" and now.get(graph["key"]) != graph["fingerprint"]
    }
    return {part["key"] for part in saved.labelled("SubnomPart") if part.get("graph_key") in changed}


def _clashes(saved: Catalog, live: Catalog) -> list[dict[str, Any]]:
    """The live nodes that a uniqueness constraint would not allow beside the saved ones."""
    clashes = []
    for rule in filter(None, (_UNIQUE.search(statement(name)) for name in statements_in("schema"))):
        label, names = rule[1], re.findall(r"\.(\w+)", rule[2])
        taken = {encode([row.get(name) for name in names]) for row in saved.labelled(label)}
        clashes += [
            _old(node, label, names)
            for node in live.nodes
            if label in node.labels and encode([node.properties.get(name) for name in names]) in taken
        ]
    return clashes


def _old(node: SavedNode, label: str, names: list[str]) -> dict[str, Any]:
    """A live node, as `backup/delete_nodes` finds it again."""
    return {"handle": node.handle, "label": label, "key": {name: node.properties.get(name) for name in names}}


def _names(clashes: list[dict[str, Any]], label: str) -> list[str]:
    return [old["key"]["name"] for old in clashes if old["label"] == label]


def _digest(labels: tuple[str, ...], properties: Properties) -> bytes:
    return hashlib.blake2b(encode([labels, sorted(properties.items())]), digest_size=16).digest()
