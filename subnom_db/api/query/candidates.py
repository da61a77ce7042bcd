"""Which blocks a query compares: all those in its scope, or a shortlist when there are very many."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...engine.describe.signature import SIGNATURE_VERSION, shortlist, signatures, signatures_of_graphs
from ...model.address import Address, BlockPath
from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.records import QuerySettings
from ...store.blocks import BlockRow, block_key, read_blocks, read_children
from ...store.hierarchies import LevelIndex, read_level_index
from ...store.user_cypher import select_where
from ..sources.stored import GraphSource

SHORTLIST_ABOVE = 2_000
SHORTLIST_LENGTH = 300


class Candidates:
    def __init__(self, source: GraphSource, scope: Address, settings: QuerySettings) -> None:
        self.source, self.scope, self.settings = source, scope, settings
        self.hierarchy = source.record.hierarchy(scope.hierarchy)
        self.scope_row = source.row(scope)
        first = len(scope.path) + 1
        if settings.level == "all":
            self.levels = range(first, self.hierarchy.depth + 1)
        else:
            self.levels = range(first + settings.level - 1, first + settings.level)
        self._rows = self._list_rows()

    @property
    def shortlisted(self) -> bool:
        return self._rows is None

    @property
    def count(self) -> int:
        if self._rows is None:
            return sum(len(blocks) for _, blocks in self._indexes)
        return len(self.rows_for([]))

    def rows_for(self, examples: Sequence[Subgraph]) -> list[BlockRow]:
        """The blocks to compare with these examples."""
        if self._rows is None:
            return read_blocks(self.source.store, self.hierarchy.key, self._shortlist(examples))
        return [row for row in self._rows if self._allowed is None or row.key in self._allowed]

    def _list_rows(self) -> list[BlockRow] | None:
        """Every candidate, or None as soon as there prove to be enough for a shortlist."""
        shortlists = self.source.can_shortlist and not self.settings.exhaustive
        found: list[BlockRow] = []
        parents = [self.scope_row] if self.scope_row.children else []
        for level in range(len(self.scope.path) + 1, self.levels.stop):
            if shortlists and len(found) + sum(row.children for row in parents) > SHORTLIST_ABOVE:
                return None
            rows = read_children(self.source.store, parents)
            found += rows if level in self.levels else []
            parents = [row for row in rows if row.children]
        return found

    @cached_property
    def _allowed(self) -> set[str] | None:
        if self.settings.where is None:
            return None
        return select_where(
            self.source.store,
            "blocks/where",
            self.settings.where,
            graph_key=self.source.record.key,
            levels=list(self.levels),
            path=list(self.scope.path),
        )

    @cached_property
    def _indexes(self) -> list[tuple[LevelIndex, IntArray]]:
        """Each level's index, and which of its blocks are candidates."""
        indexes = []
        for level in range(self.levels.start, min(self.levels.stop, self.hierarchy.depth + 1)):
            index = read_level_index(self.source.store, self.hierarchy.key, level)
            blocks = index.under(self.scope.path)
            if (allowed := self._allowed) is not None:
                keys = (block_key(self.hierarchy.key, index.path(block)) for block in blocks.tolist())
                blocks = blocks[np.array([key in allowed for key in keys], dtype=bool)]
            indexes.append((index, blocks))
        return indexes

    def _shortlist(self, examples: Sequence[Subgraph]) -> list[BlockPath]:
        if not self.count:
            return []
        wanted = signatures_of_graphs([example.graph for example in examples])
        length = max(SHORTLIST_LENGTH, self.settings.top + len(examples))
        return [
            index.path(block)
            for index, blocks in self._indexes
            if len(blocks)
            for block in blocks[shortlist(wanted, self._signatures(index, blocks), length)].tolist()
        ]

    def _signatures(self, index: LevelIndex, blocks: IntArray) -> FloatArray:
        if index.version == SIGNATURE_VERSION:
            return index.signatures if len(blocks) == len(index.signatures) else index.signatures[blocks]
        members = self.source.hierarchy(self.scope.hierarchy).blocks
        return signatures(self.source.host, [members[index.path(block)] for block in blocks.tolist()])


def nothing_to_rank(scope: Address, settings: QuerySettings) -> InputError:
    kind = "vertex" if settings.vertices else "block"
    if settings.where is not None:
        return InputError(f"No {kind} under {scope}, other than the example, satisfies {settings.where!r}.")
    depth = "" if settings.level in (1, "all") else f" {settings.level} levels"
    return InputError(f"There is no {kind}{depth} under {scope} to rank, other than the example.")
