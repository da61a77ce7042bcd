"""Nominated blocks under review. Each is pulled by itself, and only when it is needed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np

from ...engine.review.records import FirstRanking
from ...engine.review.rules import Choice
from ...engine.review.structure import asking_order
from ...model.address import GIVEN, Address
from ...model.errors import NotFoundError
from ...model.graph import Graph
from ...model.results import QueryResult
from ...model.verdicts import ReviewQuestion
from ..sources.stored import StoredSources
from .subjects import Bearing, Nominated

_KEPT_EDGES_AND_VERTICES = 5_000_000
_LARGEST_BATCH = 64


class _Block(NamedTuple):
    graph: Graph
    positions: dict[str, int]
    """By vertex name, in the order of asking."""


class NominatedBlocks(Nominated):
    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        query, self._addresses = self.query, list(map(Address.parse, self.names))
        hierarchies = {address.hierarchy for address in self._addresses}
        self._disjoint = not query.searched and query.settings.level != "all" and not query.further_scopes
        # A subreddit's size says nothing of its purity, and can change as more of its period is loaded.
        ratio = query.example_size / np.maximum([row.size for row in result], 1)
        self.first = FirstRanking(
            self.first_values,
            size_ratio=None if sources[query.graph].record.kind == "reddit" else ratio,
            estimated=hierarchies != {GIVEN},
        )
        self._kept: dict[int, _Block] = {}
        self._kept_size = 0
        self._keeping = Lock()

    def caption(self, bearing: Bearing) -> str:
        vertex = str(bearing.vertex)
        holders = (block for block in map(self._block, bearing.candidates) if vertex in block.positions)
        return next((graph.caption_with_type(positions[vertex]) for graph, positions in holders), vertex)

    def members(self, candidate: int) -> Iterable[str]:
        return self._block(candidate).positions

    def question(self, choice: Choice, rank: int) -> ReviewQuestion:
        graph, positions = self._block(choice.candidate)
        return self._question(choice, rank, self.names[choice.candidate], graph, positions[choice.vertex])

    def whole_block(self, name: str) -> Bearing:
        """By address or, where that is not ambiguous, by the end of its path."""
        if name not in self.place_of:
            path = Address.parse(name if ":" in name else f"-:{name}").path
            ends = [str(each) for each in self._addresses if path and each.path[-len(path) :] == path]
            if len(ends) != 1 or ":" in name:
                raise NotFoundError.among(f"block nominated by {self.query.id} called", name, self.names)
            name = ends[0]
        return Bearing(None, name, (self.place_of[name],))

    def known_vertices(self) -> Iterable[str]:
        return (vertex for block in list(self._kept.values()) for vertex in block.positions)

    def _bearings(self, wanted: set[str]) -> dict[str, Bearing]:
        holders: dict[str, list[int]] = {vertex: [] for vertex in wanted}
        sought = set(wanted)
        for candidate, block in self._scan() if sought else ():
            found = block.positions.keys() & sought
            for vertex in found:
                holders[vertex].append(candidate)
            if self._disjoint:
                sought -= found
            if not sought:
                break
        return {
            vertex: Bearing(vertex, self.names[min(places)] if places else None, tuple(sorted(places)))
            for vertex, places in holders.items()
            if places or self._exists(vertex)
        }

    def _exists(self, name: str) -> bool:
        found = self.query.locate(name)
        return found is not None and self.sources[found[0]].has_vertex(found[1])

    def _block(self, candidate: int) -> _Block:
        return self._kept.get(candidate) or self._pull([candidate])[candidate]

    def _scan(self) -> Iterator[tuple[int, _Block]]:
        """Every block: those at hand, then the rest from the top down in growing batches."""
        kept = self._kept.copy()
        yield from kept.items()
        rest, size = (place for place in range(len(self.names)) if place not in kept), 2
        while batch := list(islice(rest, size)):
            yield from self._pull(batch).items()
            size = min(2 * size, _LARGEST_BATCH)

    def _pull(self, candidates: Sequence[int]) -> dict[int, _Block]:
        pulled = self.sources.blocks([self._addresses[each] for each in candidates], surroundings=False)
        blocks = {}
        for candidate, block in zip(candidates, pulled, strict=True):
            order = asking_order(block.graph, estimated=self.first.estimated)
            prefix = self.query.vertex_name(self._addresses[candidate].graph, "")
            names = prefix + block.graph.ids[order]
            blocks[candidate] = _Block(block.graph, dict(zip(names, order.tolist(), strict=True)))
        with self._keeping:
            if self._kept_size > _KEPT_EDGES_AND_VERTICES:
                self._kept, self._kept_size = {}, 0
            self._kept.update(blocks)
            self._kept_size += sum(each.graph.n_edges + each.graph.n_vertices for each in blocks.values())
        return blocks
