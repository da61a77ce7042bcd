"""What the search keeps about a graph from one query to the next."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Graph
from ...model.indexes import kept_index
from ...model.types import Types
from ..kernels.adjacency import EITHER, OUT, Adjacency, adjacency_of, kind_of, mix
from ..kernels.compiled import compiled

_Value = TypeVar("_Value")
_FEW = 64
"""Up to so many entries, insertion is the quickest sort."""
_INDEXES: "WeakKeyDictionary[Graph, Index]" = WeakKeyDictionary()


def index_of(graph: Graph) -> "Index":
    """Made on first use, and dropped with the graph."""
    if graph not in _INDEXES:
        _INDEXES[graph] = Index(graph)
    return _INDEXES[graph]


def types_or_none(types: Types | None, count: int) -> Types:
    """Where a graph has no types, everything has the type with no labels."""
    return types or Types(np.zeros(count, dtype=np.int32), ((),))


class Labels:
    """Which types have which labels."""

    def __init__(self, types: Types, counts: IntArray) -> None:
        self.labels, self.counts = types.labels, counts
        self.known: dict[str, list[int]] = {}
        """The types that have each label."""
        for code, labels in enumerate(types.labels):
            for label in labels:
                self.known.setdefault(label, []).append(code)
        self._having: dict[tuple[str, ...], BoolArray] = {}

    def having(self, wanted: tuple[str, ...]) -> BoolArray:
        """For each type, whether it has all the wanted labels. A graph with no labels rules nothing out."""
        if wanted not in self._having:
            needed = set(wanted) if self.known else set()
            codes = np.array([code for label in needed for code in self.known.get(label, ())], dtype=np.int64)
            self._having[wanted] = np.bincount(codes, minlength=len(self.labels)) == len(needed)
        return self._having[wanted]


class Index:
    """Vertices are renumbered by type, so that a vertex's neighbours of one type are side by side.

    Within a type they go by structure, so that ties do not fall to the file's order. An index does not
    refer to its graph, which would keep both alive.
    """

    def __init__(self, graph: Graph) -> None:
        vertex_types = types_or_none(graph.vertex_types, graph.n_vertices)
        edge_types = types_or_none(graph.edge_types, graph.n_edges)
        both = vertex_types, edge_types
        counts = kept_index(
            graph,
            "type counts",
            lambda: [np.bincount(each.codes, minlength=len(each.labels)) for each in both],
        )
        self.vertex_labels, self.edge_labels = map(Labels, both, counts)
        self.directed = graph.directed
        positions, vertex_at, *adjacency = kept_index(graph, "search", partial(_build, graph))
        self.positions: IntArray = positions
        """Each vertex's position in the graph."""
        self.vertex_at: IntArray = vertex_at
        self.adjacency = Adjacency(*adjacency)
        self.type_starts: IntArray = np.r_[0, np.cumsum(self.vertex_labels.counts)]
        self.n_kinds: int = kind_of(len(edge_types.labels), 0, 0)
        self._remembered: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's workers need the index, but not all that was worked out from it."""
        return {**vars(self), "_remembered": {}}

    def with_edges(self, graph: Graph, edges: IntArray) -> Adjacency:
        """`adjacency` with only these of the graph's edges."""
        ends = self.vertex_at[graph.sources[edges]], self.vertex_at[graph.targets[edges]]
        part = adjacency_of(*ends, _kinds(graph, edges), self.adjacency.types)
        return part._replace(edges=edges.astype(np.int32)[part.edges])

    def remembered(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """Keep something else that was worked out from the graph."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return cast(_Value, self._remembered[key])

    @property
    def size(self) -> int:
        return len(self.positions)

    @cached_property
    def degrees(self) -> IntArray:
        return np.diff(self.adjacency.starts)

    @cached_property
    def kind_shares(self) -> FloatArray:
        """The share of the entries that are of each kind."""
        kinds = self.adjacency.kinds
        return np.bincount(kinds, minlength=self.n_kinds) / max(len(kinds), 1)

    @cached_property
    def mean_degrees(self) -> FloatArray:
        """For each vertex type."""
        entries = np.diff(self.adjacency.starts[self.type_starts]).astype(np.float64)
        entries /= self.vertex_labels.counts.clip(1)
        return entries

    def spans(self, accepts_type: BoolArray) -> IntArray:
        """For each row of accepted types: the range of the vertices that have one, and their count."""
        accepted = accepts_type & (self.vertex_labels.counts > 0)
        first, from_end = accepted.argmax(axis=1), accepted[:, ::-1].argmax(axis=1)
        ends = self.type_starts[first], self.type_starts[-1 - from_end]
        counts = accepted.dot(self.vertex_labels.counts)
        return np.column_stack([ends[0], np.where(counts, ends[1], ends[0]), counts])

    def in_graph(self, images: IntArray) -> IntArray:
        """The positions of these vertices, where -1 stays -1."""
        return np.where(images < 0, -1, self.positions[images])


def _kinds(graph: Graph, edges: IntArray | slice) -> IntArray:
    codes = graph.edge_types.codes[edges].astype(np.int32) if graph.edge_types else np.int32(0)
    kinds: IntArray = kind_of(
        codes, (graph.weights[edges] < 0).astype(np.int32), OUT if graph.directed else EITHER
    )
    return kinds


def _build(graph: Graph) -> list[IntArray]:
    types, kinds = types_or_none(graph.vertex_types, graph.n_vertices).codes, _kinds(graph, slice(None))
    ends = [np.require(each, np.int32, ["C", "W"]) for each in (graph.sources, graph.targets, kinds)]
    colours, degrees = _structure(ends[0], ends[1], ends[2], types.astype(np.int64))
    positions = np.lexsort((colours, degrees, types))
    vertex_at = np.empty(graph.n_vertices, dtype=np.int32)
    vertex_at[positions] = np.arange(graph.n_vertices)
    return [
        positions,
        vertex_at,
        *adjacency_of(vertex_at[ends[0]], vertex_at[ends[1]], kinds, types[positions]),
    ]


@compiled
def _structure(
    sources: IntArray, targets: IntArray, kinds: IntArray, colours: IntArray
) -> tuple[IntArray, IntArray]:
    """Each vertex's colour after three rounds of `adjacency.refined`, and its degree, with no index yet."""
    degrees = np.zeros(len(colours), dtype=np.int64)
    for turn in range(3):
        before, colours = colours, np.empty(len(colours), dtype=np.int64)
        for vertex in range(len(colours)):
            colours[vertex] = mix(before[vertex], -1)
        for edge in range(len(sources)):
            source, target, kind = sources[edge], targets[edge], kinds[edge]
            colours[source] += mix(before[target], kind)
            if source != target:
                colours[target] += mix(before[source], kind + (kind % 3 == OUT))
            if turn == 0:
                degrees[source] += 1
                degrees[target] += source != target
    return colours, degrees


@compiled
def sorted_entries(
    host: Adjacency, column: FloatArray, of_edges: bool, way: int
) -> tuple[IntArray, FloatArray]:
    """Each vertex's entries in the order of a column of their edges or far ends, and those values.

    Entries that do not run that `way` count as missing, so that a window at a hub holds none of them.
    """
    owners = host.edges if of_edges else host.neighbours
    order, keys = np.empty(len(owners), dtype=np.int32), np.full(len(owners), np.nan)
    for vertex in range(len(host.types)):
        start = stop = host.starts[vertex]
        missing = host.starts[vertex + 1]
        for entry in range(start, missing):
            is_wanted = way == EITHER or host.kinds[entry] % 3 == way or host.neighbours[entry] == vertex
            key = column[owners[entry]] if is_wanted else np.nan
            if not np.isnan(key):
                order[stop], keys[stop] = entry, key
                stop += 1
            else:
                missing -= 1
                order[missing] = entry
        if stop - start > _FEW:
            places = np.argsort(keys[start:stop], kind="mergesort")
            entries, ranked = order[start:stop][places], keys[start:stop][places]
            for at in range(stop - start):
                order[start + at], keys[start + at] = entries[at], ranked[at]
            continue
        for place in range(start + 1, stop):
            key, moved, at = keys[place], order[place], place
            while at > start and keys[at - 1] > key:
                keys[at], order[at] = keys[at - 1], order[at - 1]
                at -= 1
            keys[at], order[at] = key, moved
    return order, keys
