"""Dump files, plain or compressed, as a stream of bytes."""

import bz2
import gzip
import io
import lzma
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.progress import Advance, log

CHUNK_BYTES = 8 * 2**20
# Dumps shrink 10 to 20 times.
MAX_EXPANSION, FREE_EXPANSION_BYTES = 2_000, 2**30
_PLAIN_SUFFIXES = ("", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet")
_MOST_BLOCK_BYTES = 2**28
_END_MARK = b"\0end of the archive\0" * 8


def dump_files(paths: Sequence[Path]) -> list[Path]:
    """The files named and the dumps in the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        found = _dumps_in(path) if path.is_dir() else [path]
        files.update({file.resolve(): file for file in found})
    return list(files.values())


def read_pieces(path: Path, advance: Advance) -> Iterator[bytearray]:
    """The file's contents, decompressed. Report the bytes taken from the file to `advance`."""
    try:
        with path.open("rb") as file:
            source = _Counted(file, advance)
            stream = _DECOMPRESSORS.get(path.suffix.lower(), lambda plain: plain)(source)
            total = 0
            while count := stream.readinto(memoryview(piece := bytearray(CHUNK_BYTES))):
                total += count
                if total > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * source.count):
                    raise LimitError(f"{path} expands more than {MAX_EXPANSION:,} times, which no dump does.")
                del piece[count:]
                yield piece
            if not source.count and stream is not source:
                raise EOFError("it is empty")
            if not total:
                log.info(f"{path} is empty.")
    except (EOFError, OSError, zstandard.ZstdError, lzma.LZMAError, zlib.error, struct.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        raise InputError(f"{path} is truncated or damaged ({error}). Download it again.") from None


def _dumps_in(folder: Path) -> list[Path]:
    visible = sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
    dumps = [
        file
        for file in visible
        if file.suffix.lower() in (*_DECOMPRESSORS, *_PLAIN_SUFFIXES)
        and (
            file.suffix
            or file.name.startswith(("RC_", "RS_"))
            or file.name.endswith(("comments", "submissions"))
        )
    ]
    if not dumps:
        raise InputError(
            f"{folder} holds no file that ends in {', '.join([*_DECOMPRESSORS, *_PLAIN_SUFFIXES[1:]])}."
        )
    if others := [file.name for file in sorted(set(visible) - set(dumps))]:
        log.info(
            f"Left out {len(others):,} files of {folder} that are not named like dumps, such as {others[0]}."
        )
    return dumps


class _Counted(io.RawIOBase):
    def __init__(self, file: BinaryIO, advance: Advance) -> None:
        self._file: Any = file
        self._advance = advance
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self.count += count
        self._advance(count)
        return count


class _Zstandard:
    """The library's reader ends quietly inside a frame, so a last frame is added, and must come out."""

    def __init__(self, source: _Counted) -> None:
        self._source = source
        self._last_frame = zstandard.compress(_END_MARK)
        decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        feed: Any = self
        self._stream = decompressor.stream_reader(feed, read_size=2**20, read_across_frames=True)
        self._held = b""

    def read(self, size: int) -> bytes:
        """Feed the decompressor."""
        data = self._source.read(size)
        if not data:
            data, self._last_frame = self._last_frame, b""
        return data

    def readinto(self, buffer: memoryview) -> int:
        """Hold back as many bytes as the end mark has."""
        held = len(self._held)
        buffer[:held] = self._held
        end = held + self._stream.readinto(buffer[held:])
        count = max(0, end - len(_END_MARK))
        self._held = bytes(buffer[count:end])
        if end < len(buffer) and self._held != _END_MARK:
            raise EOFError("it ends inside a frame")
        return count


class _ZstandardBlocks:
    """Arctic Shift's format, as lines. Each block is a length and a frame, which lists its rows' places."""

    def __init__(self, source: _Counted) -> None:
        self._source, self._lines = io.BufferedReader(source), io.BytesIO()

    def readinto(self, buffer: memoryview) -> int:
        count = self._lines.readinto(buffer)
        while count < len(buffer) and self._source.peek(1):
            self._lines = io.BytesIO(self._next_block())
            count += self._lines.readinto(buffer[count:])
        return count

    def _next_block(self) -> bytes:
        (length,) = struct.unpack("<I", self._source.read(4))
        if length > _MOST_BLOCK_BYTES or len(frame := self._source.read(length)) < length:
            raise EOFError("it ends inside a block")
        block = zstandard.ZstdDecompressor().stream_reader(frame).read(_MOST_BLOCK_BYTES)
        start = 4 + 8 * struct.unpack_from("<I", block)[0]
        places = list(struct.iter_unpack("<II", block[4:start]))
        if start + sum(size for _, size in places) > len(block):
            raise EOFError("a block lacks some of its rows")
        return b"".join(block[start + at : start + at + size] + b"\n" for at, size in places)


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".zst": _Zstandard,
    ".zst_blocks": _ZstandardBlocks,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".gz": gzip.open,
}
