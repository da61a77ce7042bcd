"""The tree that a partitioner builds, and its names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from ...model.address import BlockPath
from ...model.arrays import FloatArray, IntArray, groups
from ...model.progress import progress
from ...parallel import parallel_map
from ..limits import PARTITION_EDGES_A_TASK
from .csr import CsrGraph


@dataclass(frozen=True, eq=False)
class Piece:
    """Some rows of the scope, with the edges among them."""

    rows: IntArray
    links: CsrGraph
    features: FloatArray
    """(rows, features); it can have no columns."""
    level: int = 0

    def split(self, labels: IntArray) -> list["Piece"]:
        """One piece for each label, in time linear in the edges however many there are."""
        return [
            Piece(self.rows[part], links, self.features[part], self.level + 1)
            for part, links in zip(*self.links.inside(labels - labels.min()), strict=True)
            if len(part)
        ]


@dataclass(eq=False)
class Branch:
    rows: IntArray
    children: list["Branch"] = field(default_factory=list)


Splitter: TypeAlias = Callable[[Piece], IntArray]
"""Gives a label to each row of a piece; equal labels throughout leave it whole."""
Tidier: TypeAlias = Callable[[Piece, list[Branch]], list[Branch]]
"""Rearranges the children of a piece once their own children are known."""


def grow(piece: Piece, split: Splitter, tidy: Tidier | None, depth: int, min_size: int) -> Branch:
    """Split `piece`, and then each part with at least `min_size` vertices, down to `depth` levels."""
    if piece.level >= depth or len(piece.rows) < (min_size if piece.level else 2):
        return Branch(piece.rows)
    labels = split(piece)
    if labels.min() == labels.max():
        return Branch(piece.rows)
    grow_all = partial(_grow_all, split=split, tidy=tidy, depth=depth, min_size=min_size)
    if piece.level:
        children = grow_all(piece.split(labels))
    else:
        children = []
        with progress("Partitioning", len(piece.rows)) as advance:
            for batch in parallel_map(grow_all, _batches(piece.split(labels))):
                children += batch
                advance(sum(len(child.rows) for child in batch))
    return Branch(piece.rows, tidy(piece, children) if tidy else children)


def name_blocks(
    node: Branch, members: IntArray, depth: int, path: BlockPath = ()
) -> dict[BlockPath, IntArray]:
    """The blocks under `node`, numbered from 1 by falling size. Row i is the vertex `members[i]`."""
    blocks: dict[BlockPath, IntArray] = {}
    if len(path) < depth:
        for number, child in enumerate(sorted(node.children, key=lambda child: -len(child.rows)), 1):
            blocks[(*path, str(number))] = np.sort(members[child.rows])
            blocks.update(name_blocks(child, members, depth, (*path, str(number))))
    return blocks


def _grow_all(
    pieces: list[Piece], split: Splitter, tidy: Tidier | None, depth: int, min_size: int
) -> list[Branch]:
    return [grow(piece, split, tidy, depth, min_size) for piece in pieces]


def _batches(pieces: list[Piece]) -> list[list[Piece]]:
    ends = np.cumsum([piece.links.nnz for piece in pieces])
    return [[pieces[position] for position in batch] for batch in groups(ends // PARTITION_EDGES_A_TASK)]
