"""The files in a folder or a zip. A zip is read in memory, so its names never become paths."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from subnom_db.model.errors import InputError

from .formats import is_known
from .source import PIECE_BYTES, InputFile, check_size, reading, uncompressed

_PAPERWORK = re.compile(r"(?i)^(?:[.~]|__macosx|readme|licen[cs]e|changes|participants\.)")
_ROLE = re.compile(r"(?i)(?:^|[-_. ])(nodes?|vertices|edges?)(?:[-_]?(?:list|table))?(?=$|[-_. ])")
# As Spark, Dask, Arrow and Beam name the pieces of one table.
_PART = re.compile(r"(?i)(?<![a-z])(?:part|chunk|shard)[-_.]?[rm]?-?\d|\d\.part$|\d-of-\d")
_HEADER = re.compile(r"(?i)(.*?)[-_.]?headers?")


@dataclass(frozen=True)
class Entry:
    """A file that is yet to be read."""

    path: PurePath
    """From the top of its folder or zip."""
    read: Callable[[], InputFile]
    pieces: Callable[[], Iterator[InputFile]] | None = None
    """For a large file, another way to read it."""

    @classmethod
    def of(cls, path: Path, folder: Path | None = None) -> "Entry":
        is_large = path.is_file() and path.stat().st_size > PIECE_BYTES
        name = path.relative_to(folder or path.parent)
        return cls(name, partial(InputFile.read, path), partial(InputFile.pieces, path) if is_large else None)

    @property
    def stem(self) -> str:
        return uncompressed(self.path).stem

    @property
    def subject(self) -> str:
        """The stem without "edges" or "nodes"."""
        role = self._role
        return (self.stem[: role.start()] + self.stem[role.end() :] if role else self.stem).strip("-_. ")

    @property
    def named_as_nodes(self) -> bool:
        return self._role is not None and not self._role[1].lower().startswith("edge")

    @property
    def is_part(self) -> bool:
        return _PART.search(uncompressed(self.path).name) is not None

    @property
    def _role(self) -> re.Match[str] | None:
        return next(reversed(list(_ROLE.finditer(self.stem))), None)


def is_container(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def entries_in(path: Path, but: set[Path]) -> tuple[list[Entry], list[str]]:
    """The graph files of a folder or zip, and the names of the others."""
    found = [entry for entry in _entries(path, but) if "__MACOSX" not in entry.path.parts]
    files = [entry for entry in found if not any(map(_PAPERWORK.match, entry.path.parts))]
    # KONECT calls its edge lists out.NAME.
    known = [
        entry
        for entry in files
        if is_known(uncompressed(entry.path).suffix.lower()[1:])
        or entry.path.name.startswith("out.")
        or entry.path.suffix == ".part"
    ]
    if not path.is_dir():
        # Public collections pack a description beside the graph.
        known = [entry for entry in known if entry.path.suffix != ".txt"] or known or files[: len(files) == 1]
    if not known:
        raise InputError(f"{path} holds no graph files.")
    return known, [str(entry.path) for entry in found if entry not in known]


def with_headers(entries: list[Entry]) -> list[Entry]:
    """Neo4j's tools keep the header of roles.csv, or of roles-part1.csv, in roles-header.csv."""
    headers = {match[1]: entry for entry in entries if (match := _HEADER.fullmatch(entry.stem))}

    def headed(entry: Entry) -> Entry:
        stem = max(filter(entry.stem.startswith, headers), key=len, default=None)
        return (
            entry if stem is None else replace(entry, read=partial(_under, headers[stem], entry), pieces=None)
        )

    return [headed(entry) for entry in entries if entry not in headers.values()] or entries


def _under(header: Entry, entry: Entry) -> InputFile:
    source = entry.read()
    return replace(source, data=header.read().data.rstrip() + b"\n" + source.data)


def _entries(path: Path, but: set[Path]) -> Iterator[Entry]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            entry = Entry.of(file, path)
            # Spark writes an empty file for a part with no rows.
            if file.is_file() and file.resolve() not in but and (file.stat().st_size or not entry.is_part):
                yield entry
        return
    with reading(path), zipfile.ZipFile(path) as archive:
        members = sorted(
            (member for member in archive.infolist() if not member.is_dir()), key=lambda m: m.filename
        )
        check_size(sum(member.file_size for member in members), path.stat().st_size, path.name)
    names = [
        PurePosixPath(re.sub(r"^(?:\.*/)+", "", member.filename.replace("\\", "/"))) for member in members
    ]
    # A zip of a folder is that folder.
    tops = {name.parts[:-1][:1] for name in names} - {("__MACOSX",)}
    for member, name in zip(members, names, strict=True):
        inner = (
            PurePosixPath(*name.parts[1:]) if len(tops) == 1 and name.parts[:-1][:1] in tops - {()} else name
        )
        yield Entry(inner, partial(InputFile.unzip, path, member))
