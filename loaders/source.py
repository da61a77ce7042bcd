"""A file's bytes or text, decompressed, within the limits on size."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_DECOMPRESSED_BYTES, MAX_LINE_BYTES

MAX_COMPRESSION_RATIO = 500
"""Graph files shrink by less than this, except sparse matrices written in full, which get the floor below."""
ANY_RATIO_BYTES = 128 * 2**20
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip", ".graphmlz")
WRITTEN_BY = "Written by subnom-db"
"""Marks an export, whose names are read back exactly, with no tidying."""

PIECE_BYTES = 2**24
"""A larger edge list is read in pieces of about this size."""

_CHUNK = 2**22


@dataclass(frozen=True)
class InputFile:
    name: str
    """As messages call it."""
    suffix: str
    """In lower case, without the dot or the compression."""
    data: bytes

    @classmethod
    def read(cls, path: Path) -> "InputFile":
        with reading(path), path.open("rb") as file:
            return cls._from_file(file, path, path.stat().st_size)

    @classmethod
    def pieces(cls, path: Path) -> Iterator["InputFile"]:
        """A file in pieces that end with a line. One is empty where a line is longer than a piece."""
        is_packed = path.suffix.lower() in COMPRESSIONS
        with (
            reading(path),
            path.open("rb") as file,
            _decompress(file, path) if is_packed else nullcontext((file, path.name)) as (stream, name),
        ):
            waiting, size = bytearray(), 0
            while chunk := stream.read(PIECE_BYTES):
                waiting += chunk
                size += len(chunk)
                check_size(size, file.tell(), path.name)
                if len(waiting) > MAX_LINE_BYTES + 2 * PIECE_BYTES:
                    raise LimitError(f"{path.name} has a line longer than {MAX_LINE_BYTES // 2**20} MiB.")
                if len(waiting) >= PIECE_BYTES:
                    cut = waiting.rfind(b"\n") + 1
                    yield cls(path.name, _suffix(name), bytes(waiting[:cut]))
                    del waiting[:cut]
            yield cls(path.name, _suffix(name), bytes(waiting))

    @classmethod
    def unzip(cls, path: Path, member: zipfile.ZipInfo) -> "InputFile":
        with reading(path), zipfile.ZipFile(path) as archive, archive.open(member) as file:
            return cls._from_file(file, PurePath(member.filename), member.file_size)

    @classmethod
    def _from_file(cls, file: IO[bytes], path: PurePath, size: int) -> "InputFile":
        if path.suffix.lower() in COMPRESSIONS:
            with _decompress(file, path) as (stream, inner_name):
                return cls(path.name, _suffix(inner_name), _drain(stream, file.tell, path.name))
        check_size(size, size, path.name)
        # A pipe does not know its size.
        data = file.read() if size else _drain(file, lambda: MAX_DECOMPRESSED_BYTES, path.name)
        return cls(path.name, _suffix(path.name), data)

    def text(self, encoding: str | None) -> str:
        try:
            return self.data.decode(encoding or json.detect_encoding(self.data))
        except LookupError:
            raise InputError(f"{encoding} is not a known text encoding.") from None
        except UnicodeError as error:
            if encoding is None and b"\0" in self.data:
                raise InputError(
                    f"{self.name} is not text, nor in any other format of graphs or tables that is read."
                ) from None
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{self.name}, line {line}: this is not {encoding or 'UTF-8'} text. Name its encoding, such "
                "as `encoding=cp1252` for Excel on Windows, or its format with `file_format`."
            ) from None

    def lines(self, encoding: str | None) -> str:
        """The text of a format made of lines, each ending in a line feed."""
        text = self.text(encoding)
        if "\r" in text and "\n" not in text:
            text = text.replace("\r", "\n")
        start = 0
        while len(text) - start > MAX_LINE_BYTES:
            end = text.rfind("\n", start, start + MAX_LINE_BYTES + 1)
            if end < 0:
                line = text.count("\n", 0, start) + 1
                raise LimitError(f"{self.name}, line {line}: longer than {MAX_LINE_BYTES // 2**20} MiB.")
            start = end + 1
        return text


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def uncompressed(path: PurePath) -> PurePath:
    """The name of a file once it is decompressed."""
    suffix = path.suffix.lower()
    return path.with_suffix(".graphml" if suffix == ".graphmlz" else "") if suffix in COMPRESSIONS else path


def check_size(size: int, packed_size: int, name: str) -> None:
    allowed = min(MAX_DECOMPRESSED_BYTES, max(ANY_RATIO_BYTES, MAX_COMPRESSION_RATIO * packed_size))
    if size > allowed:
        raise LimitError(
            f"{name} holds more than {allowed // 2**20:,} MiB. The limit is "
            f"{MAX_DECOMPRESSED_BYTES // 2**30} GiB, "
            f"and {MAX_COMPRESSION_RATIO} times the size of a compressed file."
        )


def open_archive(source: InputFile) -> zipfile.ZipFile:
    """A workbook or .npz file, if it unpacks within the limits."""
    archive = zipfile.ZipFile(io.BytesIO(source.data))
    check_size(sum(member.file_size for member in archive.infolist()), len(source.data), source.name)
    return archive


@contextmanager
def damaged(source: InputFile, kind: str) -> Iterator[None]:
    """Report a library's failure to parse a file. Parsers raise all sorts of errors on damaged input."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
        raise InputError(f"{source.name} cannot be read as {kind}: {cause}.") from None


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower().lstrip(".")


def _drain(stream: IO[bytes], consumed: Callable[[], int], name: str) -> bytes:
    """The ratio is checked against the bytes `consumed` so far, which stops a bomb at its start."""
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        check_size(size, consumed(), name)
    return b"".join(chunks)


@contextmanager
def _decompress(file: IO[bytes], path: PurePath) -> Iterator[tuple[Any, str]]:
    compression = path.suffix.lower()
    if compression == ".zip":
        with zipfile.ZipFile(file) as archive:
            files = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(files) != 1:
                raise InputError(f"{path.name} holds {len(files)} files, where one is needed. Unpack it.")
            with archive.open(files[0]) as stream:
                yield stream, files[0]
    elif compression == ".zst":
        import zstandard

        try:
            yield _ZstandardFrames(file), path.stem
        except zstandard.ZstdError as error:
            raise OSError(str(error)) from None
    else:
        opener: Any = {".bz2": bz2.open, ".xz": lzma.open}.get(compression, gzip.open)
        with opener(file) as stream:
            yield stream, uncompressed(path).name


class _ZstandardFrames:
    """zstandard's own stream reader takes a file that was cut short for a whole one."""

    # A few bytes can stand for 128 KiB, so small steps keep the output of each bounded.
    _STEP = 1024

    def __init__(self, file: IO[bytes]) -> None:
        import zstandard

        self._file = file
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        self._frame = self._decompressor.decompressobj()

    def read(self, _size: int) -> bytes:
        while packed := (self._frame.eof and self._frame.unused_data) or self._file.read(self._STEP):
            if self._frame.eof:
                self._frame = self._decompressor.decompressobj()
            if data := self._frame.decompress(packed):
                return data
        if not self._frame.eof:
            raise EOFError("the file ends early")
        return b""
