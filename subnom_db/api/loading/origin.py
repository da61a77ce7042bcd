"""Remember the files that a graph came from, and tell when they have changed."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...model.origin import FileOrigin, FileState, Origin
from ...model.reading import as_paths


def file_origin(source: Any, options: Mapping[str, Any]) -> FileOrigin:
    """Call this before reading, so that a file that changes meanwhile counts as changed."""
    paths, nodes = (
        tuple(str(Path(path).absolute()) for path in as_paths(each))
        for each in (source, options.get("nodes"))
    )
    given = {name: value for name, value in options.items() if value is not None} | {"nodes": list(nodes)}
    return FileOrigin(paths, given, _states([*paths, *nodes], {}))


def same_source(origin: Origin, other: Origin | None) -> bool:
    """Whether they are the same Cypher over as many nodes, or the same files with the same contents."""
    if isinstance(origin, FileOrigin) and isinstance(other, FileOrigin):
        return origin.paths == other.paths and _digests(origin.states) == _digests(other.states)
    return origin == other


def files_changed(origin: FileOrigin) -> bool:
    """Files that are gone, as uploads are, have nothing newer to offer."""
    paths = [*origin.paths, *origin.options["nodes"]]
    if not all(Path(path).exists() for path in paths):
        return False
    # Another size settles it without reading gigabytes.
    if any(
        Path(path).is_file() and Path(path).stat().st_size != state.size
        for path, state in origin.states.items()
    ):
        return True
    return _digests(_states(paths, origin.states)) != _digests(origin.states)


def _digests(states: Mapping[str, FileState]) -> dict[str, str]:
    return {path: state.digest for path, state in states.items()}


def _states(paths: Iterable[str], known: Mapping[str, FileState]) -> dict[str, FileState]:
    """A file is read only if its size or time is not the known one. What cannot be read is left out."""
    states = {}
    for path in map(Path, paths):
        for file in filter(Path.is_file, path.rglob("[!.]*") if path.is_dir() else [path]):
            with suppress(OSError), file.open("rb") as stream:
                status, state = file.stat(), known.get(str(file))
                if state is None or state[:2] != (status.st_size, status.st_mtime_ns):
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()[:32]
                    state = FileState(status.st_size, status.st_mtime_ns, digest)
                states[str(file)] = state
    return states
