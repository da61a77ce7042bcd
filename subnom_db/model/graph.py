"""Graphs, and the subgraphs that get compared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .address import BlockPath
from .arrays import Column, FloatArray, IntArray, Sparse, object_array, ranges
from .columns import take_rows
from .errors import InputError, NotFoundError
from .indexes import kept_index, kept_matrix, positions_by_id
from .text import as_text
from .types import Types


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Named vertices and weighted edges. Vertices are referred to by their position in `ids`.

    An undirected edge is listed once, either way round. Loops and parallel edges are allowed.
    """

    ids: Column
    """Distinct strings, in an object array."""
    sources: IntArray
    targets: IntArray
    weights: FloatArray
    directed: bool = False
    properties: Mapping[str, Column] = field(default_factory=dict)
    edge_properties: Mapping[str, Column] = field(default_factory=dict)
    coordinate_names: tuple[str, ...] = ()
    """The float columns of `properties` that place vertices in space."""
    vertex_types: Types | None = None
    edge_types: Types | None = None
    time_name: str | None = None
    """The float column of `edge_properties` that orders edges in time: Unix seconds, or steps."""
    caption_name: str | None = None
    """The column of `properties` by which people know a vertex. For display only."""
    weight_name: str | None = field(default=None, kw_only=True)
    """What the user calls the weights, where that is not "weight"."""
    captions: Mapping[str, tuple[str, ...]] | None = field(default=None, kw_only=True)
    """By vertex type, the columns that people chose in place of `caption_name`. These are not packed."""

    @classmethod
    def from_adjacency(
        cls, adjacency: Any, *, directed: bool | None = None, ids: Iterable[str] | None = None, **fields: Any
    ) -> "Graph":
        """From a square matrix, sparse or dense. By default it is directed unless symmetric."""
        from scipy import sparse

        matrix = sparse.csr_array(adjacency, dtype=np.float64)
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"An adjacency matrix must be square; this one is {matrix.shape}.")
        if not np.isfinite(matrix.data).all():
            raise InputError("The adjacency matrix holds NaN or infinity.")
        if directed is None:
            directed = bool((matrix != matrix.T).nnz)
        edges = sparse.coo_array(matrix if directed else sparse.triu(matrix))
        edges.eliminate_zeros()
        names = list(map(str, range(matrix.shape[0]) if ids is None else ids))
        return cls(object_array(names), edges.row, edges.col, edges.data, directed, **fields)

    @property
    def n_vertices(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return len(self.sources)

    @cached_property
    def adjacency(self) -> Sparse:
        """The (n, n) CSR weight matrix: symmetric if undirected, parallel edges summed, loops kept."""
        return kept_matrix(self, "adjacency", self._summed_weights)

    def _summed_weights(self) -> Sparse:
        from scipy import sparse

        rows, columns, weights = self.sources, self.targets, self.weights
        if not self.directed:
            mirrored = rows != columns
            weights = np.concatenate([weights, weights[mirrored]])
            rows, columns = np.r_[rows, columns[mirrored]], np.r_[columns, rows[mirrored]]
        ends = (rows.astype(np.int32), columns.astype(np.int32))
        return sparse.csr_array((weights, ends), shape=(self.n_vertices, self.n_vertices))

    @cached_property
    def coordinates(self) -> FloatArray | None:
        """(n, dimensions), with NaN where a vertex has no position."""
        if not self.coordinate_names:
            return None
        return np.column_stack([self.properties[name] for name in self.coordinate_names]).astype(np.float64)

    @property
    def times(self) -> FloatArray | None:
        """For each edge, with NaN where it has none."""
        return None if self.time_name is None else self.edge_properties[self.time_name]

    def caption(self, position: int) -> str:
        """What to call a vertex in front of people."""
        kind = self.vertex_types.name(position) if self.vertex_types else ""
        columns = (self.captions or {}).get(kind, () if self.caption_name is None else (self.caption_name,))
        values = (self.properties[name].item(position) for name in columns if name in self.properties)
        words = [as_text(value) for value in values if value is not None and value == value]
        return " ".join(words) or str(self.ids[position])

    def caption_with_type(self, position: int) -> str:
        kind = self.vertex_types and self.vertex_types.name(position)
        return f"{self.caption(position)} ({kind})" if kind else self.caption(position)

    def positions(self, ids: Iterable[str]) -> IntArray:
        """Where the given vertex ids are in `ids`."""
        try:
            return np.array([self.position_of[vertex] for vertex in ids], dtype=np.int64)
        except KeyError as error:
            raise NotFoundError.among("vertex", str(error.args[0]), self.ids[:50_000]) from None

    def induced(self, members: IntArray) -> "Graph":
        """The subgraph on `members` (ascending, distinct), in time proportional to their edges."""
        return self.part(members, self.edges_among(members))

    def edges_among(self, members: IntArray) -> IntArray:
        """The positions of the edges that have both ends in `members` (ascending, distinct)."""
        order, starts = self._edges_by_source
        edges: IntArray = order[ranges(starts[members], starts[members + 1])]
        targets = np.searchsorted(members, self.targets[edges])
        return np.compress(members[np.minimum(targets, len(members) - 1)] == self.targets[edges], edges)

    def part(self, members: IntArray, edges: IntArray) -> "Graph":
        """`members` (ascending, distinct) with just these of the edges among them."""
        return Graph(
            self.ids[members],
            np.searchsorted(members, self.sources[edges]),
            np.searchsorted(members, self.targets[edges]),
            self.weights[edges],
            self.directed,
            take_rows(self.properties, members),
            take_rows(self.edge_properties, edges),
            self.coordinate_names,
            self.vertex_types and self.vertex_types.take(members),
            self.edge_types and self.edge_types.take(edges),
            self.time_name,
            self.caption_name,
            weight_name=self.weight_name,
            captions=self.captions,
        )

    @cached_property
    def position_of(self) -> Mapping[str, int]:
        return positions_by_id(self, self.ids)

    @cached_property
    def _edges_by_source(self) -> Sequence[IntArray]:
        """The edges in the order of their sources, and where each vertex's start."""
        return kept_index(self, "edges by source", self._sorted_by_source)

    def _sorted_by_source(self) -> tuple[IntArray, IntArray]:
        from scipy import sparse

        # A counting sort, in less than half the time of a stable argsort.
        entries = np.ones(self.n_edges, dtype=bool), (self.sources, np.arange(self.n_edges))
        by_source = sparse.csr_array(entries, shape=(self.n_vertices, self.n_edges))
        return by_source.indices, by_source.indptr

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"Graph({self.n_vertices:,} vertices, {self.n_edges:,} {kind} edges)"


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Some vertices of a host graph: an example, a candidate or a scope."""

    host: Graph
    members: IntArray
    """Ascending, distinct positions in `host`."""
    parent: "Subgraph | None" = None
    """The block that encloses this one, shared between siblings. None means the whole host."""
    path: BlockPath = ()
    """For display only. No Δ may read it."""
    edges: IntArray | None = field(default=None, kw_only=True)
    """The positions in `host` of the edges that make it a case. None means all those among the members."""

    @classmethod
    def whole(cls, graph: Graph) -> "Subgraph":
        return cls(graph, np.arange(graph.n_vertices))

    @classmethod
    def of_edges(cls, graph: Graph, edges: IntArray, parent: "Subgraph | None" = None) -> "Subgraph":
        """These edges, given by position, with their ends."""
        edges = np.unique(edges)
        return cls(graph, np.union1d(graph.sources[edges], graph.targets[edges]), parent, edges=edges)

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def ids(self) -> Column:
        return self.host.ids[self.members]

    @cached_property
    def graph(self) -> Graph:
        """Its vertex i is `members[i]`. It has `edges`, or else all the edges among the members."""
        if self.edges is not None:
            return self.host.part(self.members, self.edges)
        return self.host if self.size == self.host.n_vertices else self.host.induced(self.members)
