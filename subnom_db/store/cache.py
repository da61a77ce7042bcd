"""Copies on this machine of a stored graph's long columns and indexes, which are mapped into memory.

A file is named after what it holds, so a stale one is never asked for. Its time of modification is set from
its size once it is whole, so one that has been written to or cut short since is known, and is made again.
"""

import hashlib
import mmap
import os
import secrets
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .endpoint import Endpoint, default_home

_OWNER_ONLY = 0o700


@dataclass(frozen=True)
class GraphCache:
    """One graph's folder. Where that cannot be written, everything is simply held in memory."""

    folder: Path

    @classmethod
    def of(cls, endpoint: Endpoint, graph_key: str) -> "GraphCache":
        return cls(_server_folder(endpoint) / _file_name(graph_key))

    def get(self, name: str) -> memoryview | None:
        with suppress(OSError, ValueError), (self.folder / _file_name(name)).open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_mtime_ns == _seal(status.st_size):
                # A private mapping can be written to, as compiled loops require, and leaves the file alone.
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return None

    def put(self, name: str, chunks: Iterable[bytes | memoryview]) -> bool:
        """Returns whether it could be written."""
        partial = self.folder / f"partial-{secrets.token_hex(8)}"
        try:
            for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
                folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
            with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                size = sum(map(file.write, chunks))
                file.flush()
                # After a power cut, a sealed file must not be missing its contents.
                os.fsync(file.fileno())
            os.utime(partial, ns=(_seal(size), _seal(size)))
            partial.replace(self.folder / _file_name(name))
        except OSError:
            return False
        finally:
            with suppress(OSError):
                partial.unlink(missing_ok=True)
        return True

    def keep_only(self, names: Collection[str]) -> None:
        """A process that has another file mapped can go on reading it."""
        wanted = set(map(_file_name, names))
        with suppress(OSError):
            for file in self.folder.iterdir():
                if file.name not in wanted:
                    file.unlink(missing_ok=True)


def has_cached_graphs(endpoint: Endpoint) -> bool:
    return any(_server_folder(endpoint).glob("*"))


def forget_other_graphs(endpoint: Endpoint, graph_keys: Collection[str]) -> None:
    """Remove the folders of graphs that the server no longer has, whoever dropped them."""
    wanted = set(map(_file_name, graph_keys))
    for folder in _server_folder(endpoint).glob("*"):
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)


def _server_folder(endpoint: Endpoint) -> Path:
    server = "private" if endpoint.private else _file_name(endpoint.address)
    return (endpoint.home or default_home()).expanduser() / "graphs" / server


def _file_name(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def _seal(size: int) -> int:
    """An even second in 2001 to 2003, in nanoseconds, which every file system can hold."""
    return (1_000_000_000 + 2 * (size % 30_000_001)) * 10**9
