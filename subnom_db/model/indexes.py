"""Indexes of a graph that are built once, and for a large stored graph kept from one command to the next."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from .arrays import Column, Sparse

Build: TypeAlias = Callable[[], Sequence[Column]]
IndexKeeper: TypeAlias = Callable[[str, Build], Sequence[Column]]

_ENTRIES_PER_BISECTION = 25
# Not a field of the graph, which `dataclasses.replace` would hand on to a graph with other edges.
_keepers: WeakKeyDictionary[Hashable, IndexKeeper] = WeakKeyDictionary()


def kept_index(graph: Hashable, name: str, build: Build) -> Sequence[Column]:
    """The numeric arrays that `build` makes from `graph` alone. `name` must tell them from any others."""
    keeper = _keepers.get(graph)
    return build() if keeper is None else keeper(name, build)


def kept_matrix(graph: Hashable, name: str, build: Callable[[], Sparse]) -> Sparse:
    """`kept_index` for a square CSR matrix."""
    from scipy import sparse

    if graph not in _keepers:
        return build()

    def arrays() -> list[Column]:
        matrix = build()
        matrix.sum_duplicates()
        return [matrix.data, matrix.indices, matrix.indptr]

    data, indices, starts = kept_index(graph, name, arrays)
    matrix = sparse.csr_array((data, indices, starts), shape=(len(starts) - 1,) * 2)
    # Otherwise scipy would read all of it to find out.
    matrix.has_canonical_format = True
    return matrix


def positions_by_id(graph: Hashable, ids: Column) -> Mapping[str, int]:
    if graph in _keepers:
        return _SortedPositions(
            ids, kept_index(graph, "ids in order", lambda: [np.argsort(ids, kind="stable")])[0]
        )
    return dict(zip(ids.tolist(), range(len(ids)), strict=True))


class _SortedPositions(Mapping[str, int]):
    """Looks ids up by bisection, until that has cost as much as a dictionary of them all would."""

    def __init__(self, ids: Column, order: Column) -> None:
        self._ids, self._order = ids, order
        self._bisections_left = len(ids) // _ENTRIES_PER_BISECTION

    def __getitem__(self, vertex: str) -> int:
        self._bisections_left -= 1
        if self._bisections_left < 0 or not isinstance(vertex, str):
            return self._dictionary[vertex]
        place = bisect_left(self._order, vertex, key=self._ids.__getitem__)
        if place == len(self._ids) or self._ids[self._order[place]] != vertex:
            raise KeyError(vertex)
        return int(self._order[place])

    def __iter__(self) -> Iterator[str]:
        return iter(self._dictionary)

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def _dictionary(self) -> dict[str, int]:
        return dict(zip(self._ids.tolist(), range(len(self._ids)), strict=True))


def keep_indexes(graph: Hashable, keeper: IndexKeeper) -> None:
    _keepers[graph] = keeper


def share_indexes(graph: Hashable, copy: Hashable) -> None:
    """For a copy that has the same vertices and edges."""
    if graph in _keepers:
        _keepers[copy] = _keepers[graph]
