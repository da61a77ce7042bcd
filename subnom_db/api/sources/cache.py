"""What this process has pulled, so that a repeated query neither pulls nor indexes a graph again."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from ...model.graph import Graph
from ...model.records import GraphRecord
from ...store.connection import Store
from ...store.packed import read_packed

Value = TypeVar("Value")

# In vertices, edges and the like, each of which takes about 100 bytes with its indexes.
_CAPACITY = 20_000_000
_LEAST_SIZE = _CAPACITY // 200

_values: dict[Hashable, tuple[int, Any]] = {}
_lock = Lock()


def remembered(key: Hashable, size: int, read: Callable[[], Value]) -> Value:
    """What `read` gave for `key`, which must name contents that never change. The least recent go first."""
    with _lock:
        entry = _values.pop(key, None)
        if entry is not None:
            _values[key] = entry
    if entry is None:
        entry = max(size, _LEAST_SIZE), read()
        with _lock:
            entry = _values.setdefault(key, entry)
            while len(_values) > 1 and sum(held for held, _ in _values.values()) > _CAPACITY:
                del _values[next(iter(_values))]
    value: Value = entry[1]
    return value


def stored_graph(store: Store, record: GraphRecord) -> Graph:
    """That version of a stored graph, or ChangedError if it has been refreshed or replaced."""
    size = record.vertices + record.edges
    return remembered((record.key, record.fingerprint, "graph"), size, lambda: read_packed(store, record))


def forget() -> None:
    with _lock:
        _values.clear()
