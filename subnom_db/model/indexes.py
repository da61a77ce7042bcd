"""Indexes of a graph that are built once, and for a large stored graph kept from one command to the next."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias
from weakref import WeakKeyDictionary

from .arrays import Column

Build: TypeAlias = Callable[[], Sequence[Column]]
IndexKeeper: TypeAlias = Callable[[str, Build], Sequence[Column]]

# Not a field of the graph, which `dataclasses.replace` would hand on to a graph with other edges.
_keepers: WeakKeyDictionary[Hashable, IndexKeeper] = WeakKeyDictionary()


def kept_index(graph: Hashable, name: str, build: Build) -> Sequence[Column]:
    """The numeric arrays that `build` makes from `graph` alone. `name` must tell them from any others."""
    keeper = _keepers.get(graph)
    return build() if keeper is None else keeper(name, build)


def keep_indexes(graph: Hashable, keeper: IndexKeeper) -> None:
    _keepers[graph] = keeper


def share_indexes(graph: Hashable, copy: Hashable) -> None:
    """For a copy that has the same vertices and edges."""
    if graph in _keepers:
        _keepers[copy] = _keepers[graph]
