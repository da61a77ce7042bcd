"""Byte strings of any length, kept in pieces under a part and a name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.errors import ChangedError
from .drafts import Writer
from .driver import Reader

_PIECE_BYTES = 4 * 2**20
_BLOBS_AT_ONCE = 32


class BlobWriter:
    """Writes blobs to a draft, small ones several at a time. Call `flush` after the last."""

    def __init__(self, draft: Writer) -> None:
        self._draft = draft
        self._pieces: list[dict[str, Any]] = []
        self._size = 0

    def add(self, name: str, data: bytes) -> None:
        starts = range(0, max(1, len(data)), _PIECE_BYTES)
        for piece, start in enumerate(starts):
            chunk = data[start : start + _PIECE_BYTES]
            self._pieces.append({"name": name, "piece": piece, "pieces": len(starts), "data": chunk})
            self._size += len(chunk)
            if self._size >= _PIECE_BYTES:
                self.flush()

    def flush(self) -> None:
        if self._pieces:
            self._draft.write("blobs/write", rows=self._pieces)
        self._pieces, self._size = [], 0


def write_blob(draft: Writer, name: str, data: bytes) -> None:
    writer = BlobWriter(draft)
    writer.add(name, data)
    writer.flush()


def read_blobs(reader: Reader, places: Sequence[tuple[str, str]]) -> Iterator[bytes]:
    """The blob at each (part, name), in order, pulled a few at a time."""
    for start in range(0, len(places), _BLOBS_AT_ONCE):
        some, pieces = list(places[start : start + _BLOBS_AT_ONCE]), defaultdict(list)
        for row in reader.read("blobs/read", places=some):
            pieces[row["place"]].append(row)
        for rows in map(pieces.__getitem__, range(len(some))):
            if not rows or any(row["data"] is None or row["pieces"] != len(rows) for row in rows):
                raise ChangedError()
            yield b"".join(row["data"] for row in sorted(rows, key=lambda row: row["piece"]))


def read_blob(reader: Reader, part: str, name: str) -> bytes:
    return next(read_blobs(reader, [(part, name)]))
