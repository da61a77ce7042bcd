"""What the search keeps about a graph from one query to the next."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Graph
from ...model.types import Types
from ..kernels.adjacency import EITHER, OUT, Adjacency, adjacency_of, kind_of, refined

_Value = TypeVar("_Value")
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

    def __init__(self, types: Types) -> None:
        self.labels = types.labels
        self.counts = np.bincount(types.codes, minlength=len(types.labels))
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
        self.vertex_labels, self.edge_labels = Labels(vertex_types), Labels(edge_types)
        self.directed = graph.directed
        kinds = kind_of(
            edge_types.codes.astype(np.int32), graph.weights < 0, OUT if graph.directed else EITHER
        )
        given = adjacency_of(graph.sources, graph.targets, kinds, vertex_types.codes)
        colours = refined(given, given.types.astype(np.int64), 3)
        self.positions: IntArray = np.lexsort((colours, np.diff(given.starts), given.types))
        """Each vertex's position in the graph."""
        del given
        self.vertex_at: IntArray = np.empty(graph.n_vertices, dtype=np.int32)
        self.vertex_at[self.positions] = np.arange(graph.n_vertices)
        self.adjacency: Adjacency = adjacency_of(
            self.vertex_at[graph.sources],
            self.vertex_at[graph.targets],
            kinds,
            vertex_types.codes[self.positions],
        )
        self.type_starts: IntArray = np.r_[0, np.cumsum(self.vertex_labels.counts)]
        self.n_kinds: int = kind_of(len(edge_types.labels), 0, 0)
        self._remembered: dict[Hashable, Any] = {}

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
