"""The backup format: one zstandard stream of msgpack records, each after its length in four bytes.

A header comes first, then the catalog's nodes, the parts' contents, all relationships, and an end mark.
"""

from collections.abc import Iterable, Iterator
from datetime import timezone
from pathlib import Path
from typing import IO, Any, TypeAlias

import msgspec
import zstandard
from neo4j import time as neo4j_time

from ..model.columns import pack_values, unpack_values
from ..model.errors import InputError
from .values import from_neo4j, to_neo4j

MAX_RECORD_BYTES = 2**29
_MAGIC = b"subnom-db backup\n"
_TIME_TYPES = (neo4j_time.DateTime, neo4j_time.Date, neo4j_time.Time)

_PACKED_VALUE = len(_TIME_TYPES)
_PLAIN = frozenset({str, int, float, bool, bytes})

Properties: TypeAlias = dict[str, Any]


class Header(msgspec.Struct, tag=True):
    schema_version: int
    created: str


class NodeChunk(msgspec.Struct, tag="Nodes"):
    labels: tuple[str, ...]
    ids: list[int]
    """Only for `LinkChunk` to refer to."""
    rows: list[Properties]


class LinkChunk(msgspec.Struct, tag="Links"):
    kind: str
    sources: list[int]
    targets: list[int]
    rows: list[Properties]


class End(msgspec.Struct, tag=True):
    pass


Chunk: TypeAlias = NodeChunk | LinkChunk


def encode(value: Any) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_time)


def savable(properties: Properties) -> Properties:
    """With what MessagePack would lose packed: points, durations and the names of time zones."""

    def saved(value: Any) -> Any:
        first = value[0] if isinstance(value, list) and value else value
        zone = getattr(getattr(first, "tzinfo", None), "zone", None)
        if isinstance(first, tuple) or zone not in (None, "UTC"):
            return msgspec.msgpack.Ext(_PACKED_VALUE, pack_values(from_neo4j([value])))
        return value

    if _PLAIN.issuperset(map(type, properties.values())):
        return properties
    return {name: saved(value) for name, value in properties.items()}


def write_backup(file: IO[bytes], header: Header, chunks: Iterable[bytes]) -> None:
    with zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False) as stream:
        stream.write(_MAGIC)
        for records in ([encode(header)], chunks, [encode(End())]):
            for record in records:
                stream.write(len(record).to_bytes(4, "big"))
                stream.write(record)


def read_backup(path: Path, newest_version: int) -> Iterator[Header | Chunk]:
    """The header, then the chunks. Only when the last has been taken is the file known to be whole."""
    decoder = msgspec.msgpack.Decoder(Header | NodeChunk | LinkChunk | End, ext_hook=_decode_time)
    known = False
    try:
        with path.open("rb") as file, zstandard.ZstdDecompressor().stream_reader(file) as stream:

            def take() -> Any:
                size = int.from_bytes(stream.read(4), "big")
                if size > MAX_RECORD_BYTES:
                    raise ValueError
                return decoder.decode(stream.read(size))

            if stream.read(len(_MAGIC)) != _MAGIC or not isinstance(header := take(), Header):
                raise ValueError
            if header.schema_version > newest_version:
                raise InputError(f"{path} was written by a newer subnom-db. Upgrade. Nothing was restored.")
            known = True
            yield header
            while not isinstance(chunk := take(), End):
                _check(chunk)
                yield chunk
            # Reading on makes zstandard compare its checksum.
            if stream.read(1):
                raise ValueError
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, zstandard.ZstdError):
        fault = "is damaged or cut short" if known else "is not a whole subnom-db backup"
        raise InputError(f"{path} {fault}. Nothing was restored.") from None


def _check(chunk: Header | Chunk) -> None:
    if isinstance(chunk, NodeChunk):
        ours = chunk.labels and all(label.startswith("Subnom") for label in chunk.labels)
        sound = ours and len(chunk.ids) == len(chunk.rows)
    else:
        sound = isinstance(chunk, LinkChunk) and len(chunk.sources) == len(chunk.targets) == len(chunk.rows)
    if not sound:
        raise ValueError


def _encode_time(value: Any) -> Any:
    if type(value) not in _TIME_TYPES:
        raise InputError(f"A property of type {type(value).__name__} cannot be backed up.")
    return msgspec.msgpack.Ext(_TIME_TYPES.index(type(value)), value.iso_format().encode())


def _decode_time(code: int, data: memoryview) -> Any:
    if code == _PACKED_VALUE:
        return to_neo4j(unpack_values(data))[0]
    value = _TIME_TYPES[code].from_iso_format(bytes(data).decode())
    if isinstance(value, neo4j_time.DateTime) and (offset := value.utcoffset()) is not None:
        # The driver would send its own UTC as a named zone, which Neo4j prints as `Z[UTC]`.
        return value.replace(tzinfo=timezone(offset))
    return value
