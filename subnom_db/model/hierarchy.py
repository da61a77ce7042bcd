"""Nested blocks of a graph's vertices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .address import BlockPath
from .arrays import Column, IntArray, groups, object_array
from .errors import LimitError, NotFoundError
from .graph import Graph, Subgraph
from .limits import MAX_HIERARCHY_DEPTH


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Blocks by path, parents before children, starting with the root `()`.

    Each block holds ascending vertex positions, all of them in its parent. A vertex can be in no child
    of its block, and candidates that were grown to fit an example can overlap.
    """

    blocks: Mapping[BlockPath, IntArray]
    level_names: tuple[str, ...] = ()

    @classmethod
    def from_labels(
        cls, members: IntArray, levels: Sequence[Column], level_names: Sequence[str] = ()
    ) -> "Hierarchy":
        """Split `members` by one column of labels per level, each as long as `members`.

        A vertex stops at the first level where its label is None, empty or a negative integer.
        """
        if len(levels) > MAX_HIERARCHY_DEPTH:
            raise LimitError(f"A hierarchy can have at most {MAX_HIERARCHY_DEPTH} levels.")
        blocks: dict[BlockPath, IntArray] = {(): members}
        paths: list[BlockPath] = [()]
        rows: IntArray = np.arange(len(members))
        parents = np.zeros(len(members), dtype=np.int64)
        for labels in levels:
            names, codes = _encode(labels[rows])
            rows, pairs = rows[codes >= 0], (parents * len(names) + codes)[codes >= 0]
            distinct, parents = np.unique(pairs, return_inverse=True)
            paths = [(*paths[pair // len(names)], names[pair % len(names)]) for pair in distinct.tolist()]
            blocks.update(zip(paths, (members[rows[group]] for group in groups(parents)), strict=True))
        return cls(blocks, tuple(level_names))

    @classmethod
    def flat(cls, graph: Graph) -> "Hierarchy":
        """The hierarchy of a graph that has no blocks."""
        return cls({(): np.arange(graph.n_vertices)})

    @property
    def depth(self) -> int:
        return max(map(len, self.blocks))

    def levels(self) -> list[list[BlockPath]]:
        """The blocks below the root, a list for each depth."""
        return [[path for path in self.blocks if len(path) == depth + 1] for depth in range(self.depth)]

    def children(self, path: BlockPath = ()) -> list[BlockPath]:
        return self._children.get(path, [])

    def direct_members(self, path: BlockPath) -> IntArray:
        """The vertices of a block that are in none of its children."""
        if not (children := self.children(path)):
            return self.blocks[path]
        return np.setdiff1d(self.blocks[path], np.concatenate([self.blocks[child] for child in children]))

    def subgraph(self, graph: Graph, path: BlockPath) -> Subgraph:
        """The block at `path`, linked to the blocks that enclose it."""
        if path not in self.blocks:
            raise NotFoundError.among("block", "/".join(path), map("/".join, self.blocks))
        parent = self.subgraph(graph, path[:-1]) if path else None
        return Subgraph(graph, self.blocks[path], parent, path)

    def enclosing(self, graph: Graph, members: IntArray) -> Subgraph:
        """The deepest block that holds these vertices and more, or the root."""
        path: BlockPath = ()
        while inside := [
            child
            for child in self.children(path)
            if len(self.blocks[child]) > len(members) and np.isin(members, self.blocks[child]).all()
        ]:
            path = inside[0]
        return self.subgraph(graph, path)

    def subgraphs_under(self, graph: Graph, path: BlockPath = ()) -> list[Subgraph]:
        """The blocks directly under `path`, which share one parent."""
        parent = self.subgraph(graph, path)
        return [Subgraph(graph, self.blocks[child], parent, child) for child in self.children(path)]

    @cached_property
    def _children(self) -> dict[BlockPath, list[BlockPath]]:
        children: dict[BlockPath, list[BlockPath]] = {}
        for path in self.blocks:
            if path:
                children.setdefault(path[:-1], []).append(path)
        return children

    def __repr__(self) -> str:
        return f"Hierarchy({len(self.blocks) - 1:,} blocks, depth {self.depth})"


@dataclass(frozen=True, eq=False)
class Level:
    """Some blocks of one depth, by name alone. Millions of them take no Python object each."""

    names: Sequence[Column]
    """One array for each depth from the top down: row i is the path `names[0][i], names[1][i], ...`."""
    rows: IntArray
    """The rows that are meant."""

    @classmethod
    def of(cls, paths: Sequence[BlockPath]) -> "Level":
        return cls([object_array(column) for column in zip(*paths, strict=True)], np.arange(len(paths)))

    @property
    def depth(self) -> int:
        return len(self.names)

    def paths(self) -> list[BlockPath]:
        return list(zip(*(column[self.rows].tolist() for column in self.names), strict=True))

    def parents(self) -> IntArray:
        """A number for each block, which siblings share. They are listed together."""
        changes = np.zeros(len(self.rows), dtype=bool)
        for column in self.names[:-1]:
            changes[1:] |= column[self.rows[1:]] != column[self.rows[:-1]]
        return np.cumsum(changes)

    def take(self, places: IntArray) -> "Level":
        return Level(self.names, self.rows[places])

    def under(self, scope: BlockPath) -> "Level":
        rows = self.rows
        for column, name in zip(self.names, scope, strict=False):
            rows = rows[column[rows] == name]
        return Level(self.names, rows)

    def __len__(self) -> int:
        return len(self.rows)


def _encode(labels: Column) -> tuple[list[str], IntArray]:
    """The sorted distinct labels as text, and each label's place among them, or -1 for none."""
    if labels.dtype.kind in "iu":
        distinct = np.unique(labels[labels >= 0])
        return list(map(str, distinct.tolist())), np.where(labels >= 0, np.searchsorted(distinct, labels), -1)
    texts = ["" if label is None or label != label else str(label) for label in labels.tolist()]
    names = sorted(set(texts) - {""})
    code_of = {name: code for code, name in enumerate(names)} | {"": -1}
    return names, np.array([code_of[text] for text in texts], dtype=np.int64)
