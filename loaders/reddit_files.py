"""Dump files, plain or compressed, as chunks of whole lines."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_LINE_BYTES
from subnom_db.model.progress import Advance, log

CHUNK_BYTES = 8 * 2**20
# Dumps shrink 10 to 20 times.
MAX_EXPANSION, FREE_EXPANSION_BYTES = 2_000, 2**30
_PLAIN_SUFFIXES = ("", ".json", ".jsonl", ".ndjson")
_END_MARK = b"\0end of the archive\0" * 8


@dataclass(frozen=True)
class Chunk:
    path: Path
    lines: bytearray
    """Ends with a line break."""


def dump_files(paths: Sequence[Path]) -> list[Path]:
    """The files named and the dumps in the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        found = _dumps_in(path) if path.is_dir() else [path]
        files.update({file.resolve(): file for file in found})
    return list(files.values())


def read_chunks(path: Path, advance: Advance) -> Iterator[Chunk]:
    """Report the bytes taken from the file to `advance`."""
    try:
        with path.open("rb") as file:
            source = _Counted(file, advance)
            stream = _DECOMPRESSORS.get(path.suffix.lower(), lambda plain: plain)(source)
            rest, total = bytearray(), 0
            while count := _fill(stream, buffer := bytearray(len(rest) + CHUNK_BYTES), rest):
                total += count
                if total > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * source.count):
                    raise LimitError(f"{path} expands more than {MAX_EXPANSION:,} times, which no dump does.")
                first_break = buffer.find(b"\n", len(rest))
                if (len(buffer) if first_break < 0 else first_break) > MAX_LINE_BYTES:
                    raise LimitError(
                        f"{path} has a line of more than {MAX_LINE_BYTES // 2**20} MiB. "
                        "A dump has one JSON object a line."
                    )
                end = buffer.rfind(b"\n") + 1
                rest = buffer[end:]
                del buffer[end:]
                if buffer:
                    yield Chunk(path, buffer)
            if not source.count and stream is not source:
                raise EOFError("it is empty")
            if not total:
                log.info(f"{path} is empty.")
            if rest:
                yield Chunk(path, rest + b"\n")
    except (EOFError, OSError, zstandard.ZstdError, lzma.LZMAError, zlib.error) as error:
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
        raise InputError(f"{folder} holds no .zst, .bz2, .xz, .gz, .json, .jsonl or .ndjson file.")
    if others := [file.name for file in sorted(set(visible) - set(dumps))]:
        log.info(
            f"Left out {len(others):,} files of {folder} that are not named like dumps, such as {others[0]}."
        )
    return dumps


def _fill(stream: Any, buffer: bytearray, start: bytearray) -> int:
    """Make `buffer` hold `start` and what follows it in `stream`, and count the latter."""
    buffer[: len(start)] = start
    with memoryview(buffer) as view, view[len(start) :] as free:
        count: int = stream.readinto(free)
    del buffer[len(start) + count :]
    return count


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


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".zst": _Zstandard,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".gz": gzip.open,
}
