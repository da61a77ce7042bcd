"""What differs between two versions of a graph, whose vertices are known by their ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from .arrays import BoolArray, Column, IntArray, ranges
from .columns import LARGEST_EXACT
from .graph import Graph
from .types import Types

# Rows are hashed this many at a time, which keeps the work in the processor's cache.
_CHUNK = 2**15


@dataclass(frozen=True, eq=False)
class Difference:
    old: Graph
    new: Graph
    moved: IntArray
    """For each old vertex its new position, or -1."""
    added: IntArray
    changed: IntArray
    """The new positions of vertices whose types or properties differ."""
    pairs: IntArray
    """The pairs of vertices whose edges differ, as `_pairs` numbers them."""
    edges_added: int
    """An edge whose weight, type or properties changed counts as removed and added."""
    edges_removed: int
    common_start: int
    """At least this many edges, from the first on, are the same and in the same positions."""

    @property
    def removed(self) -> IntArray:
        return np.flatnonzero(self.moved < 0)

    @cached_property
    def cleared(self) -> IntArray:
        """All the old edges of each pair of vertices whose edges differ."""
        numbers = _numbers(self.moved, self.new)
        return np.flatnonzero(np.isin(_pairs(self.old, numbers, slice(None)), self.pairs))

    @cached_property
    def written(self) -> IntArray:
        """All the new edges of those pairs."""
        numbers = np.arange(self.new.n_vertices)
        return np.flatnonzero(np.isin(_pairs(self.new, numbers, slice(None)), self.pairs))

    @property
    def reshaped(self) -> bool:
        """Whether the graph's columns or their roles differ."""
        return _shape(self.old) != _shape(self.new)

    def bears_on(self, members: IntArray) -> bool:
        """Whether one of these new vertices (ascending) differs, or the edges between two of them do."""
        if self.reshaped or self._is_altered[members].any():
            return True
        # The pairs are ascending, so those of one first end are side by side.
        bounds = (np.searchsorted(self.pairs, (members.astype(np.int64) + step) << 33) for step in (0, 1))
        return bool(np.isin(self.pairs[ranges(*bounds)] >> 1 & 2**32 - 1, members).any())

    @cached_property
    def _is_altered(self) -> BoolArray:
        return np.bincount(np.r_[self.added, self.changed], minlength=self.new.n_vertices) > 0

    def follow(self, members: IntArray) -> IntArray:
        """The new positions, ascending, of those old vertices that remain."""
        positions = self.moved[members]
        return np.sort(positions[positions >= 0])


def difference(old: Graph, new: Graph) -> Difference:
    """Rows are compared by 64-bit hashes, whatever their order and however their numbers are held."""
    if np.array_equal(old.ids, new.ids[: old.n_vertices]):
        moved = np.arange(old.n_vertices)
    else:
        moved = np.fromiter(map(new.position_of.get, old.ids.tolist(), repeat(-1)), np.int64, old.n_vertices)
    kept = moved >= 0
    before, after = (
        _hashes(each.n_vertices, each.properties.items(), each.vertex_types) for each in (old, new)
    )
    is_added = np.ones(new.n_vertices, dtype=bool)
    is_added[moved[kept]] = False

    numbers = _numbers(moved, new), np.arange(new.n_vertices)
    start = _common_start(old, new) if np.array_equal(moved, numbers[1][: len(moved)]) else 0
    hashes = _edge_hashes(old, numbers[0], start), _edge_hashes(new, numbers[1], start)
    old_edges, new_edges = _perhaps_unmatched(*hashes)
    rows, row_of = np.unique(np.r_[hashes[0][old_edges], hashes[1][new_edges]], return_inverse=True)
    gained = np.bincount(row_of, np.repeat([-1, 1], [len(old_edges), len(new_edges)]), len(rows))
    pairs = np.r_[_pairs(old, numbers[0], start + old_edges), _pairs(new, numbers[1], start + new_edges)]
    return Difference(
        old,
        new,
        moved,
        np.flatnonzero(is_added),
        moved[kept][before[kept] != after[moved[kept]]],
        np.unique(pairs[gained[row_of] != 0]),
        int(gained[gained > 0].sum()),
        int(-gained[gained < 0].sum()),
        start,
    )


def _shape(graph: Graph) -> tuple[object, ...]:
    columns = set(graph.properties), set(graph.edge_properties)
    return (
        columns,
        graph.directed,
        graph.coordinate_names,
        graph.time_name,
        graph.caption_name,
        graph.weight_name,
    )


def _numbers(moved: IntArray, new: Graph) -> IntArray:
    """For each old vertex its new position or, if it is removed, a number past all of those."""
    return np.where(moved >= 0, moved, new.n_vertices + np.arange(len(moved)))


def _pairs(graph: Graph, numbers: IntArray, edges: IntArray | slice) -> Column:
    """For each of those edges, one number for its two ends."""
    first, second = numbers[graph.sources[edges]], numbers[graph.targets[edges]]
    if not graph.directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    pairs: Column = (first.astype(np.int64) << 32 | second) << 1 | graph.directed
    return pairs


def _common_start(old: Graph, new: Graph) -> int:
    """How many edges two graphs with the same vertices start with alike, as a growing log does."""
    if (
        _shape(old) != _shape(new)
        or len({each.edge_types and each.edge_types.labels for each in (old, new)}) > 1
    ):
        return 0
    columns = [
        [
            each.sources,
            each.targets,
            each.weights,
            *(each.edge_properties[name] for name in old.edge_properties),
        ]
        + ([each.edge_types.codes] if each.edge_types else [])
        for each in (old, new)
    ]
    for start in range(0, min(old.n_edges, new.n_edges) - _CHUNK, _CHUNK):
        for first, second in zip(*columns, strict=True):
            before, after = first[start : start + _CHUNK], second[start : start + _CHUNK]
            if before.dtype == object or after.dtype != before.dtype:
                same = np.array_equal(_bits(before)[0], _bits(after)[0])
            else:
                same = before.tobytes() == after.tobytes()
            if not same:
                return start
    return max(0, min(old.n_edges, new.n_edges) - _CHUNK)


def _edge_hashes(graph: Graph, numbers: IntArray, first: int) -> Column:
    """Of the edges from `first` on."""
    columns = [
        (name, column[first:]) for name, column in (*graph.edge_properties.items(), (None, graph.weights))
    ]
    types = graph.edge_types and Types(graph.edge_types.codes[first:], graph.edge_types.labels)
    hashes = _hashes(graph.n_edges - first, columns, types)
    for start in range(0, len(hashes), _CHUNK):
        pairs = _pairs(graph, numbers, slice(first + start, first + start + _CHUNK))
        hashes[start : start + _CHUNK] = _mixed(
            _mixed(pairs.view(np.uint64)) + hashes[start : start + _CHUNK]
        )
    return hashes


def _perhaps_unmatched(old: Column, new: Column) -> tuple[IntArray, IntArray]:
    """The rows of each whose hashes may have no counterpart. Sorting all of them would take far longer.

    Rows that are equal where they stand match. The rest are dealt into buckets by their first bits, and those
    of a bucket match if they have the same sum on both sides.
    """
    common = min(len(old), len(new))
    differing = np.flatnonzero(old[:common] != new[:common])
    rows = [np.r_[differing, common : len(each)] for each in (old, new)]
    bits, sums, buckets = max(len(differing) // 4, 1).bit_length(), [], []
    for hashes in (old[rows[0]], new[rows[1]]):
        buckets.append((hashes >> np.uint64(64 - bits)).view(np.int64))
        sums.append(np.zeros(2**bits, dtype=np.uint64))
        np.add.at(sums[-1], buckets[-1], hashes)
    unequal = sums[0] != sums[1]
    return rows[0][unequal[buckets[0]]], rows[1][unequal[buckets[1]]]


def _hashes(count: int, columns: Iterable[tuple[str | None, Column]], types: Types | None) -> Column:
    """A missing value adds nothing, so a new column changes only the rows that fill it."""
    total = np.zeros(count, dtype=np.uint64)
    if types is not None:
        total += np.array([hash(labels) for labels in types.labels]).view(np.uint64)[types.codes]
    for name, column in columns:
        salt = np.uint64(hash(name) % 2**64)
        for start in range(0, count, _CHUNK):
            bits, present = _bits(column[start : start + _CHUNK])
            total[start : start + _CHUNK] += _mixed(bits.view(np.uint64) ^ salt) * present
    return total


def _bits(column: Column) -> tuple[Column, BoolArray]:
    """64 bits that stand for each value, and which values are not missing."""
    if column.dtype == object:
        # In Python, 1 has the hash of True and -1 that of -2.
        texts = [value if type(value) is str else (repr(value),) for value in column.tolist()]
        return np.fromiter(map(hash, texts), np.int64, len(texts)), np.not_equal(column, np.array(None))
    numbers = column.astype(np.float64)
    bits = numbers.view(np.int64)
    if column.dtype.kind == "i":
        # Large integers differ in digits that a float drops.
        bits = np.where(np.abs(numbers) < LARGEST_EXACT, bits, column)
    return bits, ~np.isnan(numbers)


def _mixed(bits: Column) -> Column:
    """The finishing step of SplitMix64, in which every bit of the input reaches every bit of the output."""
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits
