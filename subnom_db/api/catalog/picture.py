"""A few vertices of a graph and the edges among them, as a viewer needs them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np

from ...model.arrays import Column, IntArray, Sparse
from ...model.columns import as_cell
from ...model.graph import Graph
from ...model.ties import amount_column, amount_in_words, amounts, time_in_words

MAX_VERTICES = 300
MAX_EDGES = 1_500
_MAX_PARALLEL = 8
_MAX_PROPERTIES = 30
_MAX_VALUE_LENGTH = 300
# Each stands out on a light and on a dark page.
_COLOURS = (
    *("#3b7ddd", "#e0862b", "#1fa187", "#c868b4", "#d9b310", "#56b4e9"),
    *("#7c5cd6", "#8f6b4a", "#dc5a5a", "#7cb342", "#7d8fa3", "#f0a3b5"),
)


@dataclass(frozen=True)
class Vertex:
    id: str
    caption: str
    type: str
    neighbours: int
    """In the whole graph."""
    properties: Mapping[str, Any]
    amount: str = ""
    """For a vertex that stands for a payment."""


@dataclass(frozen=True)
class Edge:
    """Parallel edges are drawn apart, but for very many of one type, which are drawn as one."""

    source: int
    target: int
    """Places in the picture's vertices."""
    type: str
    weight: float
    count: int
    position: int | None
    """In the graph's edges, if it is a single one."""
    amount: str
    time: str
    """In words. Both are empty where there is none."""


@dataclass(frozen=True)
class Picture:
    vertices: list[Vertex]
    edges: list[Edge]
    """The heaviest."""
    edges_left_out: int
    directed: bool
    colours: Mapping[str, str]
    """By type of vertex."""


class Incidence:
    """The edges at each vertex of a graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @cached_property
    def counts(self) -> IntArray:
        return np.diff(self._matrix.indptr).astype(np.int64)

    def neighbours(self, vertex: int) -> IntArray:
        """The most strongly joined first, with the types taking turns so that a common one hides no other."""
        edges = self._edges_at(vertex)
        others = self._other_ends(vertex, edges)[
            np.argsort(-np.abs(self.graph.weights[edges]), kind="stable")
        ]
        others = others[np.sort(np.unique(others, return_index=True)[1])]
        others = others[others != vertex]
        codes = self.graph.vertex_types.codes[others] if self.graph.vertex_types else np.zeros_like(others)
        by_type = np.argsort(codes, kind="stable")
        turn = np.arange(len(others)) - np.searchsorted(codes[by_type], codes[by_type])
        ordered: IntArray = others[by_type[np.argsort(turn, kind="stable")]]
        return ordered

    def vertices(self, positions: IntArray) -> list[Vertex]:
        return [self._vertex(position) for position in positions.tolist()]

    def picture(self, positions: IntArray) -> Picture:
        graph = self.graph
        place = np.full(graph.n_vertices, -1, dtype=np.int32)
        place[positions] = np.arange(len(positions))
        edges = self._matrix[positions].indices
        edges = np.unique(edges[(place[graph.sources[edges]] >= 0) & (place[graph.targets[edges]] >= 0)])
        ends = np.column_stack([place[graph.sources[edges]], place[graph.targets[edges]]])
        codes = graph.edge_types.codes[edges] if graph.edge_types else np.zeros(len(edges), dtype=int)
        kinds = np.column_stack([ends if graph.directed else np.sort(ends), codes])
        _, kind, counts = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
        bundled = counts[kind.ravel()] > _MAX_PARALLEL
        lines = np.where(bundled, kind.ravel(), len(counts) + np.arange(len(edges)))
        _, first, line, counts = np.unique(lines, return_index=True, return_inverse=True, return_counts=True)
        weights = np.bincount(line, graph.weights[edges], len(first))
        totals = np.bincount(line, amounts(graph, edges), len(first))
        times = np.where(counts == 1, np.nan if graph.times is None else graph.times[edges[first]], np.nan)
        # Ties are broken at random: in file order, the first vertices would look like hubs.
        heaviest = np.lexsort((np.random.default_rng(0).random(len(first)), -np.abs(weights)))[:MAX_EDGES]
        drawn = [
            Edge(
                source=int(ends[first[each], 0]),
                target=int(ends[first[each], 1]),
                type=graph.edge_types.name(edges[first[each]]) if graph.edge_types else "",
                weight=float(weights[each]),
                count=int(counts[each]),
                position=int(edges[first[each]]) if counts[each] == 1 else None,
                amount=amount_in_words(totals[each]),
                time=time_in_words(times[each], graph.time_name),
            )
            for each in heaviest
        ]
        vertices, colours = self.vertices(positions), palette(graph)
        shown = {vertex.type: colours[vertex.type] for vertex in vertices if vertex.type}
        return Picture(vertices, drawn, len(first) - len(drawn), graph.directed, shown)

    @cached_property
    def _matrix(self) -> Sparse:
        from scipy import sparse

        graph = self.graph
        ends = np.column_stack([graph.sources, graph.targets]).ravel()
        by_edge = (np.ones(len(ends), dtype=bool), ends, np.arange(0, len(ends) + 1, 2, dtype=ends.dtype))
        return sparse.csc_array(by_edge, shape=(graph.n_vertices, graph.n_edges)).tocsr()

    def _edges_at(self, vertex: int) -> IntArray:
        edges: IntArray = self._matrix.indices[self._matrix.indptr[vertex] : self._matrix.indptr[vertex + 1]]
        return edges

    def _other_ends(self, vertex: int, edges: IntArray) -> IntArray:
        sources = self.graph.sources[edges]
        return np.where(sources == vertex, self.graph.targets[edges], sources)

    def _vertex(self, position: int) -> Vertex:
        graph = self.graph
        others = np.unique(self._other_ends(position, self._edges_at(position)))
        values = ((name, _value(column, position)) for name, column in graph.properties.items())
        amount = amount_column(graph.properties)
        return Vertex(
            id=graph.ids[position],
            caption=graph.caption(position),
            type=graph.vertex_types.name(position) if graph.vertex_types else "",
            neighbours=int((others != position).sum()),
            properties=dict([each for each in values if each[1] is not None][:_MAX_PROPERTIES]),
            amount="" if amount is None else amount_in_words(amount.item(position)),
        )


def palette(graph: Graph) -> dict[str, str]:
    """A colour for each type of vertex. It follows from the name, unless another type has that one."""
    return colours_for(map(":".join, graph.vertex_types.labels if graph.vertex_types else ()))


def colours_for(types: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in sorted(filter(None, types)):
        start, taken = crc32(name.encode()) % len(_COLOURS), set(found.values())
        choices = _COLOURS[start:] + _COLOURS[:start]
        found[name] = next((colour for colour in choices if colour not in taken), choices[0])
    return found


def _value(column: Column, position: int) -> Any:
    value = column.item(position)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else as_cell(value)[:_MAX_VALUE_LENGTH]
