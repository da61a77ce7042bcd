"""A whole graph as blobs: an outline, and the pieces of its long columns.

A piece is named after its contents. So the outline's digest is a fingerprint of the whole graph, a refresh
writes only the pieces that are new, and the cache on this machine cannot be stale.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain

import msgspec
import numpy as np
import zstandard

from ..model.arrays import Column
from ..model.errors import ChangedError
from ..model.graph import Graph
from ..model.indexes import Build, keep_indexes
from ..model.packed import deposited_pieces, pack_graph, unpack_graph
from ..model.records import GraphRecord
from ..parallel import parallel_map
from .blobs import BlobWriter, read_blob, read_blobs, write_blob
from .cache import GraphCache
from .drafts import Draft, InPlace
from .driver import Connection, Transaction

_OUTLINE = "graph"
_PIECE_BYTES = 2**20


def write_packed(draft: Draft, graph: Graph) -> str:
    """Store a new graph, and return its fingerprint."""
    outline = _write_pieces(draft, graph, set())
    write_blob(draft, _OUTLINE, outline)
    return _digest(outline)


@dataclass(frozen=True)
class Repacking:
    """A graph's next version, whose new pieces wait in a draft."""

    draft_key: str
    old_outline: bytes
    outline: bytes

    @classmethod
    def stage(cls, draft: Draft, record: GraphRecord, graph: Graph) -> "Repacking":
        old = _read_outline(draft.store, record)
        return cls(draft.key, old, _write_pieces(draft, graph, _pieces(old)))

    def apply(self, part: InPlace) -> str:
        """Swap the draft's pieces for the outdated ones, which then go with it. Returns the fingerprint."""
        if not any(alive for (alive,) in part.transaction.run("drafts/heartbeat", key=self.draft_key)):
            raise ChangedError()
        old, new = _pieces(self.old_outline), _pieces(self.outline)
        _move(part.transaction, new - old, self.draft_key, part.key)
        _move(part.transaction, old - new, part.key, self.draft_key)
        part.write("blobs/delete", prefix=_OUTLINE)
        write_blob(part, _OUTLINE, self.outline)
        return _digest(self.outline)


def read_packed(store: Connection, record: GraphRecord, *, cached: bool = True) -> Graph:
    """Long columns come from this machine's cache, which is filled on the way, unless `cached` is False."""
    outline = _read_outline(store, record)
    columns = deposited_pieces(outline)
    if not (cached and columns):
        return unpack_graph(outline, lambda names: _in_memory(_pull(store, record, names)))
    cache = GraphCache.of(store.endpoint, record.key)

    def fetch(names: Sequence[str]) -> memoryview:
        name = "".join(names)
        if (data := cache.get(name)) is None and cache.put(name, _pull(store, record, names)):
            data = cache.get(name)
        return _in_memory(_pull(store, record, names)) if data is None else data

    # Its presence says that this version of the graph was checked, and that older ones are cleared away.
    checked = cache.get(record.fingerprint) is not None
    if not checked:
        cache.keep_only(list(map("".join, columns)))
    graph = unpack_graph(outline, fetch, checked=checked)
    if not checked:
        cache.put(record.fingerprint, [b"checked"])
    keep_indexes(graph, _CachedIndexes(cache, record.fingerprint))
    return graph


@dataclass(frozen=True)
class _CachedIndexes:
    cache: GraphCache
    fingerprint: str

    def __call__(self, name: str, build: Build) -> Sequence[Column]:
        name = f"{self.fingerprint} {version('subnom-db')} {name}"
        if (listing := self.cache.get(name)) is not None:
            layouts = msgspec.msgpack.decode(listing)
            found = [self.cache.get(f"{name} {place}") for place in range(len(layouts))]
            arrays = [
                np.frombuffer(data, dtype).reshape(shape)
                for data, (dtype, shape) in zip(found, layouts, strict=True)
                if data is not None
            ]
            if len(arrays) == len(layouts):
                return arrays
        built = build()
        # On a worker of another machine, or after a drop, there is no folder to add to.
        if self.cache.get(self.fingerprint) is not None:
            for place, array in enumerate(built):
                self.cache.put(f"{name} {place}", [array.ravel().view(np.uint8).data])
            self.cache.put(name, [msgspec.msgpack.encode([(each.dtype.str, each.shape) for each in built])])
        return built


def _write_pieces(draft: Draft, graph: Graph, stored: set[str]) -> bytes:
    """Write those that are not `stored` already, and return the outline."""
    writer, compressor = BlobWriter(draft), zstandard.ZstdCompressor(level=1)
    cache = GraphCache.of(draft.store.endpoint, draft.graph_key)

    def deposit(data: memoryview) -> list[str]:
        pieces = [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]
        names = list(parallel_map(_digest, pieces))
        for name, piece in zip(names, pieces, strict=True):
            if name not in stored:
                writer.add(_blob_name(name), compressor.compress(piece))
                stored.add(name)
        if cache.get("".join(names)) is None:
            cache.put("".join(names), pieces)
        return names

    outline = pack_graph(graph, deposit)
    writer.flush()
    return outline


def _read_outline(store: Connection, record: GraphRecord) -> bytes:
    outline = read_blob(store, record.key, _OUTLINE)
    if _digest(outline) != record.fingerprint:
        raise ChangedError()
    return outline


def _pull(store: Connection, record: GraphRecord, names: Sequence[str]) -> Iterator[bytes]:
    decompressor = zstandard.ZstdDecompressor()
    for name, blob in zip(
        names, read_blobs(store, [(record.key, _blob_name(n)) for n in names]), strict=True
    ):
        try:
            piece = decompressor.stream_reader(blob).read(_PIECE_BYTES)
        except zstandard.ZstdError:
            raise ChangedError() from None
        if _digest(piece) != name:
            raise ChangedError()
        yield piece


def _in_memory(pieces: Iterator[bytes]) -> memoryview:
    return memoryview(bytearray().join(pieces))


def _pieces(outline: bytes) -> set[str]:
    return set(chain.from_iterable(deposited_pieces(outline)))


def _move(transaction: Transaction, pieces: set[str], source: str, target: str) -> None:
    names = list(map(_blob_name, sorted(pieces)))
    if names and transaction.run("blobs/move", names=names, source=source, target=target)[0][0] != len(names):
        raise ChangedError()


def _blob_name(piece: str) -> str:
    return f"piece {piece}"


def _digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
