"""Byte strings of any length, kept in pieces under a part and a name."""

from ..model.errors import ChangedError
from .connection import Reader
from .drafts import Draft

_PIECE_BYTES = 4 * 2**20


def write_blob(draft: Draft, name: str, data: bytes) -> None:
    starts = range(0, max(1, len(data)), _PIECE_BYTES)
    for piece, start in enumerate(starts):
        chunk = data[start : start + _PIECE_BYTES]
        draft.write("blobs/write", name=name, piece=piece, pieces=len(starts), data=chunk)


def read_blob(reader: Reader, part: str, name: str) -> bytes:
    rows = reader.read("blobs/read", part=part, name=name)
    if not rows or any(row["data"] is None or row["pieces"] != len(rows) for row in rows):
        raise ChangedError()
    return b"".join(row["data"] for row in sorted(rows, key=lambda row: row["piece"]))
