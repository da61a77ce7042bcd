"""Read the whole store as it was at one moment, although Neo4j offers no snapshot.

The contents of a published part (vertices, blocks and blobs) stay as they are, but for the nodes that a
packed graph gains. Every other node is the catalog, which is small, and is read again until two
readings agree.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

from neo4j import Record

from ..model.errors import ChangedError, ConflictError
from ..model.progress import Advance
from .backup_file import LinkChunk, NodeChunk, Properties, encode, savable
from .drafts import confirm_published
from .driver import Connection
from .statements import filled, statement

CONTENT_LABELS = frozenset({"SubnomVertex", "SubnomBlock", "SubnomBlob"})
# The format's version is the server's own, and a restore must not bring a revoked token back.
UNSAVED_LABELS = frozenset(
    {"SubnomStore", "SubnomToken", "SubnomSession", "SubnomVisit", "SubnomDraft", "SubnomStaged"}
)

_CHUNK_ROWS = 20_000
_CHUNK_BYTES = 8 * 2**20
_CATALOG_ATTEMPTS = 8


class SavedNode(NamedTuple):
    handle: Any
    """An element id in the database, or a number in a backup."""
    labels: tuple[str, ...]
    properties: Properties


@dataclass(frozen=True)
class Catalog:
    nodes: Sequence[SavedNode]

    def labelled(self, label: str) -> list[Properties]:
        return [node.properties for node in self.nodes if label in node.labels]

    @property
    def parts(self) -> list[str]:
        return [part["key"] for part in self.labelled("SubnomPart")]


def read_store(store: Connection, advance: Advance) -> tuple[Catalog, Iterator[bytes]]:
    """The catalog, and the encoded chunks of everything. They end in ChangedError if a graph changed."""
    catalog, links = _steady_catalog(store)
    numbers: dict[str, int] = defaultdict(count().__next__)

    def numbered(nodes: Iterable[SavedNode]) -> Iterator[NodeChunk]:
        return node_chunks(node._replace(handle=numbers[node.handle]) for node in nodes)

    def chunks() -> Iterator[bytes]:
        yield from map(encode, numbered(catalog.nodes))
        for nodes in numbered(content_nodes(store, catalog.parts)):
            yield encode(nodes)
            advance(len(nodes.rows))
        for chunk in _link_chunks(chain(content_links(store, catalog.parts), links), numbers):
            yield encode(chunk)
            advance(len(chunk.rows))
        confirm_published(store, catalog.parts)
        # A refresh, or a new period of a Reddit graph, changes parts in place, and the graph's node.
        now = [node.properties for node in _labelled(store, "SubnomGraph")]
        if any(graph not in now for graph in catalog.labelled("SubnomGraph")):
            raise ChangedError()

    return catalog, chunks()


def read_catalog(store: Connection) -> Catalog:
    labels = {row["label"] for row in store.read("backup/labels")} - CONTENT_LABELS - UNSAVED_LABELS
    nodes = {node.handle: node for label in sorted(labels) for node in _labelled(store, label)}
    return Catalog([nodes[handle] for handle in sorted(nodes)])


def content_nodes(store: Connection, parts: Sequence[str]) -> Iterator[SavedNode]:
    return map(_node, _stream(store, statement("backup/content_nodes"), parts=list(parts)))


def content_links(store: Connection, parts: Sequence[str]) -> Iterator[tuple[str, str, str, Properties]]:
    for source, links in _stream(store, statement("backup/content_links"), parts=list(parts)):
        for kind, target, properties in links:
            yield kind, source, target, savable(properties)


def node_chunks(nodes: Iterable[SavedNode]) -> Iterator[NodeChunk]:
    open_chunks: dict[tuple[str, ...], NodeChunk] = {}
    size = 0
    for seen, (handle, labels, properties) in enumerate(nodes, 1):
        chunk = open_chunks.get(labels) or open_chunks.setdefault(labels, NodeChunk(labels, [], []))
        chunk.ids.append(handle)
        chunk.rows.append(properties)
        size += len(encode(properties))
        if seen % _CHUNK_ROWS == 0 or size > _CHUNK_BYTES:
            yield from open_chunks.values()
            open_chunks, size = {}, 0
    yield from open_chunks.values()


def _link_chunks(links: Iterable[Sequence[Any]], numbers: Mapping[str, int]) -> Iterator[LinkChunk]:
    open_chunks: dict[str, LinkChunk] = {}
    for kind, source, target, properties in links:
        chunk = open_chunks.get(kind) or open_chunks.setdefault(kind, LinkChunk(kind, [], [], []))
        chunk.sources.append(numbers[source])
        chunk.targets.append(numbers[target])
        chunk.rows.append(properties)
        if len(chunk.rows) == _CHUNK_ROWS:
            yield open_chunks.pop(kind)
    yield from open_chunks.values()


def _steady_catalog(store: Connection) -> tuple[Catalog, list[Record]]:
    """Whatever changes a relationship of the catalog also changes one of its nodes."""
    catalog = read_catalog(store)
    for attempt in range(_CATALOG_ATTEMPTS):
        ids = [node.handle for node in catalog.nodes]
        links = store.read("backup/catalog_links", ids=ids, parts=catalog.parts)
        if _state(again := read_catalog(store)) == _state(catalog):
            return catalog, links
        time.sleep(0.05 * attempt)
        catalog = read_catalog(store) if attempt else again
    raise ConflictError("The database kept changing, so no backup was written. Try again when it is quieter.")


def _state(catalog: Catalog) -> list[tuple[str, tuple[str, ...], bytes]]:
    # As bytes, NaN equals itself.
    return [
        (handle, labels, encode(sorted(item for item in properties.items() if item[0] != "heartbeat")))
        for handle, labels, properties in catalog.nodes
    ]


def _labelled(store: Connection, label: str) -> Iterator[SavedNode]:
    return map(_node, _stream(store, filled("backup/catalog_nodes", label=label)))


def _node(record: Record) -> SavedNode:
    handle, labels, properties = record
    return SavedNode(
        handle, tuple(sorted(label for label in labels if label.startswith("Subnom"))), savable(properties)
    )


def _stream(store: Connection, text: str, **parameters: Any) -> Iterator[Record]:
    with store.session() as session:
        yield from session.run(text, parameters)
