"""Remember the files that a graph came from, and tell when a graph is behind its source."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...model.address import GIVEN
from ...model.errors import ChangedError, DatabaseError, InputError
from ...model.origin import CypherOrigin, FileOrigin, FileState, Origin
from ...model.progress import log, quietly
from ...model.reading import Reading, as_paths
from ...model.records import GraphRecord
from ...model.results import QueryResult
from ...store.connection import Store
from ...store.graphs import find_origin
from ...store.own import count_labelled

# In nodes and relationships. Reading this much again adds no noticeable time to a query.
_COMPARED_IN_FULL = 20_000
_SCANNED_PER_READ = 20


def file_origin(source: Any, options: Mapping[str, Any]) -> FileOrigin | None:
    """Call this before reading, so that a file that changes meanwhile counts as changed."""
    from .files import are_paths

    if not are_paths(source):
        return None
    paths, nodes = (
        tuple(str(Path(path).absolute()) for path in as_paths(each))
        for each in (source, options.get("nodes"))
    )
    given = {name: value for name, value in options.items() if value is not None} | {"nodes": list(nodes)}
    return FileOrigin(paths, given, _states([*paths, *nodes], {}))


def read_files_again(
    record: GraphRecord, origin: FileOrigin | None, source: Any, options: Mapping[str, Any]
) -> tuple[Reading, FileOrigin | None]:
    from .files import read_graph

    if origin is None:
        if source is None:
            raise InputError(f"Where {record.name} came from is not recorded. Give the files to read.")
        levels = record.hierarchy(GIVEN).level_names or None
        origin = FileOrigin((), {"levels": levels, "directed": record.directed or None})
    options = {**origin.options, **options}
    if source is None:
        source = list(origin.paths)
        for path in [*source, *as_paths(options.get("nodes"))]:
            if not Path(path).exists():
                raise InputError(f"{record.name} came from {path}, which is gone. Give the files to read.")
    again = file_origin(source, options)
    with quietly():
        return read_graph(source, **options | {"nodes": options.get("nodes") or None}), again


def same_source(origin: Origin, other: Origin | None) -> bool:
    """Whether they are the same Cypher over as many nodes, or the same files with the same contents."""
    if isinstance(origin, FileOrigin) and isinstance(other, FileOrigin):
        return origin.paths == other.paths and _digests(origin.states) == _digests(other.states)
    return origin == other


def is_behind(store: Store, name: str) -> bool:
    """Whether a graph's source is seen to have changed since it was loaded or refreshed.

    Files are compared by their contents. Data in Neo4j is compared in full for a small graph, and otherwise
    by the number of nodes and relationships of each label; `refresh(name, dry_run=True)` compares it all.
    """
    origin = find_origin(store, name)
    if isinstance(origin, FileOrigin):
        paths = [*origin.paths, *origin.options["nodes"]]
        states = _states(paths, origin.states)
        return all(Path(path).exists() for path in paths) and _digests(states) != _digests(origin.states)
    if not isinstance(origin, CypherOrigin):
        return False
    counts = count_labelled(store, origin)
    # With no labels chosen every node is scanned, and the user's own Cypher can take any time.
    scanned = 0 if origin.labels else store.read("own/count_all")[0]["nodes"] // _SCANNED_PER_READ
    if origin.edges or origin.nodes or scanned + sum(map(sum, counts.values())) > _COMPARED_IN_FULL:
        return counts != origin.counts
    from .refresh import refresh

    try:
        return refresh(store, name, dry_run=True).changed
    except InputError:
        return True
    except (ChangedError, DatabaseError) as error:
        log.debug("Cannot compare %s with its source: %s", name, error)
        return counts != origin.counts


def noting_if_behind(store: Store, results: Sequence[QueryResult]) -> list[QueryResult]:
    """The results of one call, each with a note on any graph of theirs that is behind its source."""
    names = dict.fromkeys(name for result in results for name in result.query.graphs)
    notes = [
        f"{name} is behind its source, which has changed. Refresh it."
        for name in names
        if is_behind(store, name)
    ]
    return [replace(each, query=replace(each.query, notes=(*each.query.notes, *notes))) for each in results]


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
