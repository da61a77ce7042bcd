"""A query's nominated blocks or vertices: which of them a verdict bears on, and what to show of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from ...engine.review.records import FirstRanking
from ...engine.review.rules import Choice
from ...engine.review.structure import asking_order, neighbours, pull_of
from ...model.address import GIVEN, Address
from ...model.arrays import FloatArray
from ...model.errors import ChangedError, InputError, NotFoundError
from ...model.graph import Graph
from ...model.records import QueryRecord
from ...model.verdicts import Neighbour, Question
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.verdicts import has_vertex, read_first_ranking, read_star
from ..sources.stored import open_source

NEIGHBOURS_SHOWN = 8
_KEPT_EDGES_AND_VERTICES = 5_000_000
_LARGEST_BATCH = 64
_LINK_NAMES = ("link", "url", "permalink")


class Bearing(NamedTuple):
    """What a verdict is about, and the candidates that it bears on."""

    vertex: str | None
    block: str | None
    candidates: tuple[int, ...]
    neighbours: tuple[int, ...] = ()
    closeness: tuple[float, ...] = ()


class _Block(NamedTuple):
    graph: Graph
    positions: dict[str, int]
    """By vertex id, in the order of asking."""


class _Nominated:
    def __init__(self, store: Store, query: QueryRecord) -> None:
        self.store, self.query = store, query
        self.names, self.first_values, self.sizes = read_first_ranking(store, query.id)
        self.place_of = {name: place for place, name in enumerate(self.names)}

    def _question(
        self, choice: Choice, rank: int, block: str | None, graph: Graph, position: int
    ) -> Question:
        others, weights = neighbours(graph, position)
        shown = zip(others[:NEIGHBOURS_SHOWN].tolist(), weights[:NEIGHBOURS_SHOWN].tolist(), strict=True)
        near = tuple(
            Neighbour(graph.ids[other], weight, _properties(graph, other)) for other, weight in shown
        )
        properties = _properties(graph, position)
        link = _link(properties)
        return Question(
            self.query.id, choice.vertex, block, rank, properties, link, len(others), near, choice.worthwhile
        )


class NominatedBlocks(_Nominated):
    """Blocks are pulled in their packed form, and only when needed, so vertices need not be native nodes."""

    def __init__(self, store: Store, query: QueryRecord) -> None:
        super().__init__(store, query)
        self._graph = find_graph(store, query.graph)
        if self._graph.key != query.graph_key:
            raise ChangedError()
        method = self._graph.hierarchy(Address.parse(self.names[0]).hierarchy).method
        self._disjoint = method != "grown" and query.settings.level != "all"
        # A subreddit's size says nothing of its purity, and can change as more of its period is loaded.
        ratio = None if self._graph.kind == "reddit" else query.example_size / np.maximum(self.sizes, 1)
        self.first = FirstRanking(self.first_values, size_ratio=ratio, estimated=method != GIVEN)
        self._kept: dict[int, _Block] = {}
        self._kept_size = 0
        self._keeping = Lock()

    def values(self, probability: FloatArray) -> FloatArray:
        return probability

    def members(self, candidate: int) -> Iterable[str]:
        return self._block(candidate).positions

    def question(self, choice: Choice, rank: int) -> Question:
        graph, positions = self._block(choice.candidate)
        return self._question(choice, rank, self.names[choice.candidate], graph, positions[choice.vertex])

    def whole_block(self, name: str) -> Bearing:
        """By address or, where that is not ambiguous, by the end of its path."""
        if name not in self.place_of:
            path = Address.parse(name if ":" in name else f"-:{name}").path
            ends = [each for each in self.names if path and Address.parse(each).path[-len(path) :] == path]
            if len(ends) != 1 or ":" in name:
                raise NotFoundError.among(f"block nominated by {self.query.id} called", name, self.names)
            name = ends[0]
        return Bearing(None, name, (self.place_of[name],))

    def vertices(self, wanted: Iterable[str]) -> dict[str, Bearing]:
        """Those of `wanted` that exist."""
        holders: dict[str, list[int]] = {vertex: [] for vertex in wanted}
        sought = set(holders)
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
            if places or has_vertex(self.store, self.query.graph_key, vertex)
        }

    def known_vertices(self) -> Iterable[str]:
        return (vertex for block in list(self._kept.values()) for vertex in block.positions)

    def _block(self, candidate: int) -> _Block:
        return self._kept.get(candidate) or self._pull([candidate])[0]

    def _scan(self) -> Iterator[tuple[int, _Block]]:
        """Every block: those at hand, then the rest from the top down in growing batches."""
        kept = self._kept.copy()
        yield from kept.items()
        rest, size = (place for place in range(len(self.names)) if place not in kept), 2
        while batch := list(islice(rest, size)):
            yield from zip(batch, self._pull(batch), strict=True)
            size = min(2 * size, _LARGEST_BATCH)

    def _pull(self, candidates: Sequence[int]) -> list[_Block]:
        source = open_source(self.store, self._graph)
        source.hosted = False
        addresses = [Address.parse(self.names[candidate]) for candidate in candidates]
        blocks = []
        for pulled in source.blocks(addresses[0].hierarchy, [address.path for address in addresses]):
            order = asking_order(pulled.graph, estimated=self.first.estimated)
            blocks.append(
                _Block(pulled.graph, dict(zip(pulled.graph.ids[order], order.tolist(), strict=True)))
            )
        with self._keeping:
            if self._kept_size > _KEPT_EDGES_AND_VERTICES:
                self._kept, self._kept_size = {}, 0
            self._kept.update(zip(candidates, blocks, strict=True))
            self._kept_size += sum(block.graph.n_edges + block.graph.n_vertices for block in blocks)
        return blocks


class NominatedVertices(_Nominated):
    def __init__(self, store: Store, query: QueryRecord) -> None:
        super().__init__(store, query)
        self.first = FirstRanking.of_vertices(len(self.names), max(1, query.example_size))
        self._star = lru_cache(64)(lambda vertex: read_star(store, query.graph_key, vertex))

    def values(self, probability: FloatArray) -> FloatArray:
        """Scores in the order of `probability`, on the scale of the first ones."""
        scores = self.first_values[::-1]
        scale = np.concatenate([[min(0, scores[0])], scores, [max(1, scores[-1])]])
        return np.interp(probability, np.concatenate([[0], self.first.probability[::-1], [1]]), scale)

    def members(self, candidate: int) -> Iterable[str]:
        return [self.names[candidate]]

    def question(self, choice: Choice, rank: int) -> Question:
        if (star := self._star(choice.vertex)) is None:
            raise ChangedError()
        return self._question(choice, rank, None, star, 0)

    def whole_block(self, name: str) -> Bearing:
        raise InputError(f"Query {self.query.id} ranks vertices, so its verdicts cannot be about blocks.")

    def vertices(self, wanted: Iterable[str]) -> dict[str, Bearing]:
        """Those of `wanted` that exist."""
        return {
            vertex: Bearing(vertex, None, self._places(vertex), *pull_of(star, 0, self.place_of))
            for vertex in dict.fromkeys(wanted)
            if (star := self._star(vertex)) is not None
        }

    def known_vertices(self) -> Iterable[str]:
        return self.names

    def _places(self, vertex: str) -> tuple[int, ...]:
        return (self.place_of[vertex],) if vertex in self.place_of else ()


def _properties(graph: Graph, position: int) -> dict[str, Any]:
    values = {name: column.item(position) for name, column in graph.properties.items()}
    return {name: value for name, value in values.items() if value is not None and value == value}


def _link(properties: Mapping[str, Any]) -> str | None:
    for name, value in properties.items():
        if name.lower() in _LINK_NAMES and str(value).startswith(("http://", "https://")):
            return str(value)
    return None
