"""What differs between two versions of a graph, whose vertices are known by their ids."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import TypeAlias

import numpy as np

from .arrays import BoolArray, Column, IntArray
from .graph import Graph
from .types import Types

EdgeName: TypeAlias = tuple[str, str, str, float, float | None]
"""An edge's ends, type, weight and time."""


@dataclass(frozen=True, eq=False)
class Difference:
    old: Graph
    new: Graph
    moved: IntArray
    """For each old vertex its new position, or -1."""
    added: IntArray
    changed: IntArray
    """The new positions of vertices whose types or properties differ."""
    cleared: IntArray
    """All the old edges of each pair of vertices whose edges differ."""
    written: IntArray
    """All the new edges of those pairs."""
    edges_added: int
    """An edge whose weight, type or properties changed counts as removed and added."""
    edges_removed: int

    @property
    def removed(self) -> IntArray:
        return np.flatnonzero(self.moved < 0)

    @property
    def reshaped(self) -> bool:
        """Whether the graph's columns or their roles differ."""
        return _shape(self.old) != _shape(self.new)

    def touched(self) -> BoolArray:
        """For each new vertex, whether it or one of its edges differs."""
        touched = np.full(self.new.n_vertices + 1, self.reshaped)
        for ends in (self.old.sources, self.old.targets):
            touched[self.moved[ends[self.cleared]]] = True
        for some in (
            self.added,
            self.changed,
            self.new.sources[self.written],
            self.new.targets[self.written],
        ):
            touched[some] = True
        return touched[:-1]

    def follow(self, members: IntArray) -> IntArray:
        """The new positions, ascending, of those old vertices that remain."""
        positions = self.moved[members]
        return np.sort(positions[positions >= 0])


def difference(old: Graph, new: Graph) -> Difference:
    """Rows are compared by 64-bit hashes, whatever their order and however their numbers are held."""
    moved = np.fromiter(map(new.position_of.get, old.ids.tolist(), repeat(-1)), np.int64, old.n_vertices)
    kept = moved >= 0
    before, after = (
        _hashes(each.n_vertices, each.properties.items(), each.vertex_types) for each in (old, new)
    )
    is_added = np.ones(new.n_vertices, dtype=bool)
    is_added[moved[kept]] = False

    numbers = np.where(kept, moved, new.n_vertices + np.arange(old.n_vertices))
    (old_pairs, old_rows), (new_pairs, new_rows) = (
        _edges(old, numbers),
        _edges(new, np.arange(new.n_vertices)),
    )
    rows, row_of = np.unique(np.r_[old_rows, new_rows], return_inverse=True)
    gained = np.bincount(row_of, np.repeat([-1, 1], [old.n_edges, new.n_edges]), len(rows))
    pairs = np.unique(np.r_[old_pairs, new_pairs][gained[row_of] != 0])
    return Difference(
        old,
        new,
        moved,
        np.flatnonzero(is_added),
        moved[kept][before[kept] != after[moved[kept]]],
        np.flatnonzero(np.isin(old_pairs, pairs)),
        np.flatnonzero(np.isin(new_pairs, pairs)),
        int(gained[gained > 0].sum()),
        int(-gained[gained < 0].sum()),
    )


def name_edges(graph: Graph, edges: IntArray) -> list[EdgeName]:
    """What those edges are known by in any version of their graph."""
    names = []
    for edge in edges.tolist():
        ends = graph.ids[graph.sources[edge]], graph.ids[graph.targets[edge]]
        source, target = ends if graph.directed else sorted(ends)
        kind = graph.edge_types.name(edge) if graph.edge_types else ""
        time = None if graph.times is None or np.isnan(graph.times[edge]) else float(graph.times[edge])
        names.append((source, target, kind, float(graph.weights[edge]), time))
    return names


def find_edges(graph: Graph, groups: Sequence[Sequence[EdgeName]]) -> list[list[int]]:
    """For each group, the positions of those of its edges that the graph has. No edge is in one twice."""
    ends = {end for group in groups for name in group for end in name[:2]}
    if not ends:
        return [[] for _ in groups]
    named = np.zeros(graph.n_vertices, dtype=bool)
    named[graph.positions(ends & graph.position_of.keys())] = True
    among = np.flatnonzero(named[graph.sources] & named[graph.targets])
    places = defaultdict(list)
    for edge, name in zip(among.tolist(), name_edges(graph, among), strict=True):
        places[name].append(edge)
    found = []
    for group in groups:
        unused = {name: iter(places[name]) for name in group}
        found.append([edge for name in group for edge in islice(unused[name], 1)])
    return found


def _shape(graph: Graph) -> tuple[object, ...]:
    columns = set(graph.properties), set(graph.edge_properties)
    return columns, graph.directed, graph.coordinate_names, graph.time_name, graph.caption_name


def _edges(graph: Graph, numbers: IntArray) -> tuple[Column, Column]:
    """For each edge, a number for its ends and a hash of all of it."""
    first, second = numbers[graph.sources], numbers[graph.targets]
    if not graph.directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    pairs = (first.astype(np.int64) << 32 | second) << 1 | graph.directed
    columns = [*graph.edge_properties.items(), (None, graph.weights)]
    return pairs, _mixed(_mixed(pairs.view(np.uint64)) + _hashes(graph.n_edges, columns, graph.edge_types))


def _hashes(count: int, columns: Iterable[tuple[str | None, Column]], types: Types | None) -> Column:
    """A missing value adds nothing, so a new column changes only the rows that fill it."""
    total = np.zeros(count, dtype=np.uint64)
    if types is not None:
        total += np.array([hash(labels) for labels in types.labels]).view(np.uint64)[types.codes]
    for name, column in columns:
        if column.dtype == object:
            present = np.not_equal(column, np.array(None))
            bits = np.fromiter(map(hash, map(repr, column.tolist())), np.int64, count)
        else:
            numbers = column.astype(np.float64)
            present, bits = ~np.isnan(numbers), numbers.view(np.int64)
            if column.dtype.kind == "i":
                # Large integers differ in digits that a float drops.
                bits = np.where(np.abs(numbers) < 2**53, bits, column)
        total += _mixed(_mixed(bits.view(np.uint64)) ^ np.uint64(hash(name) % 2**64)) * present
    return total


def _mixed(bits: Column) -> Column:
    """The finishing step of SplitMix64, in which every bit of the input reaches every bit of the output."""
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits
