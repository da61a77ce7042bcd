"""Batches of matches, and how each set of vertices is listed once in bounded memory.

That is hybrid hash aggregation, as in a database's DISTINCT.
A set is known by a 64-bit fingerprint. Among 100 million sets, the chance that any two share one is 1 in
3,700.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ..kernels.adjacency import mix
from ..kernels.compiled import compiled
from ..limits import SETS_IN_MEMORY

_FILE_BITS = 5
"""Sets that memory cannot hold are dealt to 32 files, by this many bits of their fingerprints."""
_SEEN, _NEW, _UNKNOWN = range(3)


class Ragged(NamedTuple):
    """Rows of different lengths: row n is `values[starts[n]:starts[n + 1]]`."""

    values: IntArray
    starts: IntArray

    @classmethod
    def of(cls, pairs: list[tuple[IntArray, IntArray]], rows: int) -> "Ragged":
        """From arrays of rows and of their values. Each row's values come out distinct and ascending."""
        keys = np.unique(np.concatenate([owners.astype(np.int64) << 32 | values for owners, values in pairs]))
        return cls(keys & 0xFFFFFFFF, np.searchsorted(keys >> 32, np.arange(rows + 1)))

    @classmethod
    def of_table(cls, table: IntArray) -> "Ragged":
        return cls(table.ravel(), np.arange(len(table) + 1) * table.shape[1])

    def row(self, row: int) -> IntArray:
        return self.values[self.starts[row] : self.starts[row + 1]]

    def take(self, rows: BoolArray) -> "Ragged":
        lengths = np.diff(self.starts)
        return Ragged(self.values[np.repeat(rows, lengths)], np.r_[0, np.cumsum(lengths[rows])])

    def pairs(self) -> tuple[IntArray, IntArray]:
        """The row of each value, and the values."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts)), self.values


@dataclass(frozen=True, eq=False)
class MatchBatch:
    """Some occurrences of one length, as positions in the graph."""

    vertices: IntArray
    """(occurrences, vertices of the pattern)"""
    edges: IntArray
    """(occurrences, relationships of the pattern)"""
    vertex_names: tuple[str, ...] = ()
    """As in the pattern: `a`, `x[2]` in a quantified path, or `#1` for one that has none."""
    edge_names: tuple[str, ...] = ()
    seeds: IntArray = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    """In a subquery, the row that each match answers."""
    all_vertices: Ragged | None = None
    """If the pattern has a COLLECT: each occurrence's vertices with those that it adds."""
    all_edges: Ragged | None = None

    def __len__(self) -> int:
        return len(self.vertices)

    def members(self, row: int) -> IntArray:
        """All the vertices of one occurrence, ascending."""
        return self.all_vertices.row(row) if self.all_vertices else np.sort(self.vertices[row])

    def member_lists(self) -> list[IntArray]:
        """The `members` of every row."""
        if self.all_vertices:
            return list(map(self.members, range(len(self))))
        return list(np.sort(self.vertices, axis=1).astype(np.int64, copy=False))

    def edges_of(self, row: int) -> IntArray:
        """All its edges, ascending."""
        return self.all_edges.row(row) if self.all_edges else np.unique(self.edges[row])

    def edge_lists(self) -> list[IntArray]:
        """The `edges_of` every row."""
        ragged = self.all_edges or Ragged.of([self.edge_pairs()], len(self))
        return list(map(ragged.row, range(len(self))))

    def vertex_pairs(self) -> tuple[IntArray, IntArray]:
        return (self.all_vertices or Ragged.of_table(self.vertices)).pairs()

    def edge_pairs(self) -> tuple[IntArray, IntArray]:
        return (self.all_edges or Ragged.of_table(self.edges)).pairs()

    def take(self, rows: BoolArray) -> "MatchBatch":
        ragged = (each and each.take(rows) for each in (self.all_vertices, self.all_edges))
        seeds = self.seeds[rows] if len(self.seeds) else self.seeds
        return MatchBatch(
            self.vertices[rows], self.edges[rows], self.vertex_names, self.edge_names, seeds, *ragged
        )


def first_of_each(batches: Iterable[MatchBatch], depth: int = 0) -> Iterator[MatchBatch]:
    """The batches, without the rows whose set came before. Rows that had to wait in files come last."""
    table, count = np.zeros(1, dtype=np.int64), 0
    with ExitStack() as stack:
        files: dict[int, IO[bytes]] = {}
        for batch in batches:
            values, starts = batch.all_vertices or Ragged.of_table(batch.vertices)
            prints = _fingerprints(np.require(values, np.int32, ["C", "W"]), starts)
            size = 1 << int(2 * min(count + len(prints), SETS_IN_MEMORY)).bit_length()
            if size > len(table):
                old, table = table[table != 0], np.zeros(size, dtype=np.int64)
                _insert(table, old, len(old))
            answers = _insert(table, prints, SETS_IN_MEMORY - count)
            count += (new := int(np.count_nonzero(answers == _NEW)))
            if count == SETS_IN_MEMORY:
                numbers = prints >> (63 - _FILE_BITS * (depth + 1)) & (1 << _FILE_BITS) - 1
                for number in np.unique(numbers[answers == _UNKNOWN]).tolist():
                    files[number] = files.get(number) or stack.enter_context(TemporaryFile())
                    pickle.dump(batch.take((answers == _UNKNOWN) & (numbers == number)), files[number])
            if new:
                yield batch if new == len(prints) else batch.take(answers == _NEW)
        del table
        for number in sorted(files):
            yield from first_of_each(_read_back(files[number]), depth + 1)


def _read_back(file: IO[bytes]) -> Iterator[MatchBatch]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


@compiled
def _fingerprints(vertices: IntArray, starts: IntArray) -> IntArray:
    """Of each set `vertices[starts[n]:starts[n + 1]]`, in any order."""
    prints = np.zeros(len(starts) - 1, dtype=np.int64)
    for row in range(len(prints)):
        for place in range(starts[row], starts[row + 1]):
            prints[row] += mix(vertices[place], 0)
    return prints


@compiled
def row_hashes(table: IntArray) -> IntArray:
    """Of each row, in its order."""
    hashes = np.zeros(len(table), dtype=np.int64)
    for row in range(len(table)):
        for column in range(table.shape[1]):
            hashes[row] = mix(hashes[row], table[row, column])
    return hashes


@compiled
def _insert(table: IntArray, prints: IntArray, room: int) -> IntArray:
    """Open addressing with linear probing, in which 0 is an empty cell."""
    answers = np.full(len(prints), _SEEN, dtype=np.int8)
    for row in range(len(prints)):
        key = prints[row] or 1
        cell = key & (len(table) - 1)
        while table[cell] != 0 and table[cell] != key:
            cell = (cell + 1) & (len(table) - 1)
        if table[cell] == 0 and room:
            table[cell], answers[row], room = key, _NEW, room - 1
        elif table[cell] == 0:
            answers[row] = _UNKNOWN
    return answers
