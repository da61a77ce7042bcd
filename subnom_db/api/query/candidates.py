"""Which blocks a query compares: all those in its scopes, or a shortlist when there are very many."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ...engine.deltas.protocol import Delta
from ...engine.nominate.shortlist import Pool, shortlist
from ...model.address import Address
from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.hierarchy import Level
from ...model.requests import QuerySettings
from ..sources.source import Source, Sources


class ScopeLevel:
    """The blocks of one level of one scope."""

    def __init__(self, source: Source, scope: Address, level: Level) -> None:
        self.source, self.scope, self.level = source, scope, level

    def pull(self, places: IntArray) -> list[Subgraph]:
        return self.source.blocks(self.scope.hierarchy, self.level.take(places).paths())

    def blocks(self, places: IntArray) -> dict[Address, Subgraph]:
        return {self.scope.at(block.path): block for block in self.pull(places) if block.size}

    def all_blocks(self) -> list[Subgraph]:
        return list(self.blocks(np.arange(len(self.level))).values())

    def shortlist(self, examples: Sequence[Subgraph], delta: Delta[Any], settings: QuerySettings) -> IntArray:
        pool = Pool(len(self.level), self.pull, lambda: self._signatures, self.level.parents)
        return shortlist(examples, pool, delta, settings, settings.top)

    @cached_property
    def _signatures(self) -> FloatArray:
        return self.source.signatures(self.scope.hierarchy, self.level)


def listings(
    sources: Sources, scope: Address, below: int | Literal["all"], where: str | None = None
) -> list[ScopeLevel]:
    """One for each level, or for the one that is so many levels `below` the scope."""
    source = sources[scope.graph]
    first, last = len(scope.path) + 1, source.record.hierarchy(scope.hierarchy).depth
    depths = range(first, last + 1) if below == "all" else [first - 1 + below]
    levels = [level for depth in depths if len(level := source.level(scope, depth))]
    if where is not None:
        levels = [source.blocks_where(where, scope, level) for level in levels]
    return [ScopeLevel(source, scope, level) for level in levels if len(level)]
