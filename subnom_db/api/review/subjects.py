"""What a query nominated: which of it a verdict bears on, how verdicts rank it, and what to show of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...engine.review.records import FirstRanking, Judgement, Standing
from ...engine.review.rules import Choice, choose_question, replay
from ...engine.review.structure import neighbours, pull_of
from ...model.arrays import FloatArray
from ...model.errors import InputError
from ...model.graph import Graph
from ...model.results import QueryResult
from ...model.verdicts import Neighbour, ReviewQuestion, Rule, Verdict
from ...store.connection import Transaction
from ..sources.stored import StoredSources

NEIGHBOURS_SHOWN = 8
_LINK_NAMES = ("link", "url", "permalink")


class Bearing(NamedTuple):
    """What a verdict is about, and the candidates that it bears on."""

    vertex: str | None
    block: str | None
    candidates: tuple[int, ...]
    neighbours: tuple[int, ...] = ()
    closeness: tuple[float, ...] = ()


Settle: TypeAlias = Callable[[Transaction, "Nominated", Standing | None], None]
"""Writes the ranks after a new search, given the rows as they now are and any ranking that it gave."""


class Nominated(ABC):
    """A query's first ranking. A candidate is known by its place there, and a vertex by its `vertex_name`."""

    first: FirstRanking

    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        self.sources, self.result, self.query = sources, result, result.query
        self.names = [row.block or self.query.vertex_name(row.graph, str(row.vertex)) for row in result]
        self.place_of = {name: place for place, name in enumerate(self.names)}
        self.first_values = np.array(
            [row.probability if row.score is None else row.score for row in result], dtype=np.float64
        )
        """NaN where a row has no probability."""
        self.last_asked: dict[str, ReviewQuestion | None] = {}
        """By reviewer."""

    def standing(self, judgements: Sequence[Judgement], rule: Rule, before: Standing | None) -> Standing:
        """The ranking after these answers, quickly. `before` is the one that was last written."""
        return replay(self.first, judgements, rule)

    def calls_for_search(self, judgements: Sequence[Judgement], rule: Rule, old: Sequence[Judgement]) -> bool:
        """Whether the method must run again, now that the answers are no longer the `old` ones."""
        return False

    def search_again(self, judgements: Sequence[Judgement], rule: Rule, settle: Settle) -> None:
        """Run the method again with these answers, and call `settle` in a transaction with what it found."""
        raise NotImplementedError

    def as_stored(self, transaction: Transaction, judgements: Sequence[Judgement]) -> Standing | None:
        """The standing that was last written, where working it out again could give another."""
        return None

    def values(self, probability: FloatArray) -> FloatArray:
        """What the nominations are to hold in place of `first_values`."""
        return probability

    def record(self, transaction: Transaction, verdicts: Sequence[Verdict]) -> None:  # noqa: B027
        """Write whatever else follows from these new verdicts, in their transaction."""

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> ReviewQuestion | None:
        if (choice := choose_question(standing, judgements, reviewer, self.members)) is None:
            return None
        return self.question(choice, standing.rank_of(choice.candidate))

    def vertices(self, wanted: Iterable[str]) -> dict[str, Bearing]:
        """Those of `wanted` that exist. An id needs no graph's name where only one of the graphs has it."""
        meanings = {
            name: [name]
            if self.query.locate(name)
            else [self.query.vertex_name(graph, name) for graph in self.query.graphs]
            for name in wanted
        }
        bearings = self._bearings({each for names in meanings.values() for each in names})
        found = {}
        for name, names in meanings.items():
            if len(existing := [each for each in names if each in bearings]) > 1:
                raise InputError(f"Several graphs have a vertex {name!r}. Write {' or '.join(existing[:3])}.")
            if existing:
                found[name] = bearings[existing[0]]
        return found

    def words(self, bearing: Bearing, partner: str | None = None) -> str:
        """The question that a verdict with this bearing answers."""
        if bearing.vertex is None:
            return f"Is all of {bearing.block} a match?"
        return f"Is {self.caption(bearing)} part of what you are looking for?"

    @abstractmethod
    def caption(self, bearing: Bearing) -> str:
        """What people call the vertex that a verdict is about."""

    @abstractmethod
    def members(self, candidate: int) -> Iterable[str]:
        """Its vertices, the best one to ask about first."""

    @abstractmethod
    def question(self, choice: Choice, rank: int) -> ReviewQuestion: ...

    @abstractmethod
    def whole_block(self, name: str) -> Bearing: ...

    @abstractmethod
    def known_vertices(self) -> Iterable[str]:
        """Names to offer for a misspelt one."""

    @abstractmethod
    def _bearings(self, wanted: set[str]) -> dict[str, Bearing]: ...

    def _question(
        self, choice: Choice, rank: int, block: str | None, graph: Graph, vertex: int
    ) -> ReviewQuestion:
        others, weights = neighbours(graph, vertex)
        shown = zip(others[:NEIGHBOURS_SHOWN].tolist(), weights[:NEIGHBOURS_SHOWN].tolist(), strict=True)
        properties = _properties(graph, vertex)
        return ReviewQuestion(
            query=self.query.id,
            vertex=choice.vertex,
            block=block,
            rank=rank,
            words=self.words(Bearing(choice.vertex, block, (choice.candidate,))),
            properties=properties,
            link=_link(properties),
            degree=len(others),
            neighbours=tuple(neighbour(graph, other, weight) for other, weight in shown),
            worthwhile=choice.worthwhile,
            caption=graph.caption_with_type(vertex),
        )


class NominatedVertices(Nominated):
    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self.first = FirstRanking.of_vertices(len(self.names), max(1, self.query.example_size))

    def values(self, probability: FloatArray) -> FloatArray:
        """Scores in the order of `probability`, on the scale of the first ones."""
        scores = self.first_values[::-1]
        scale = np.concatenate([[min(0, scores[0])], scores, [max(1, scores[-1])]])
        return np.interp(probability, np.concatenate([[0], self.first.probability[::-1], [1]]), scale)

    def caption(self, bearing: Bearing) -> str:
        found = self._find(str(bearing.vertex))
        return str(bearing.vertex) if found is None else Graph.caption_with_type(*found)

    def members(self, candidate: int) -> Iterable[str]:
        return [self.names[candidate]] if self._find(self.names[candidate]) else []

    def question(self, choice: Choice, rank: int) -> ReviewQuestion:
        found = self._find(choice.vertex)
        assert found is not None
        return self._question(choice, rank, None, *found)

    def whole_block(self, name: str) -> Bearing:
        raise InputError(f"Query {self.query.id} ranks vertices, so its verdicts cannot be about blocks.")

    def known_vertices(self) -> Iterable[str]:
        return self.names

    def _bearings(self, wanted: set[str]) -> dict[str, Bearing]:
        return {name: self._bearing(name, *found) for name in wanted if (found := self._find(name))}

    def _bearing(self, name: str, graph: Graph, vertex: int) -> Bearing:
        prefix = name.removesuffix(graph.ids[vertex])
        pull = pull_of(graph, vertex, lambda other: self.place_of.get(prefix + other))
        return Bearing(name, None, self._places(name), *pull)

    def _places(self, name: str) -> tuple[int, ...]:
        return (self.place_of[name],) if name in self.place_of else ()

    def _find(self, name: str) -> tuple[Graph, int] | None:
        """None for a vertex that does not exist, or no longer does."""
        graph, vertex = self.query.locate(name) or ("", "")
        host = self.sources[graph].host
        return (host, host.position_of[vertex]) if vertex in host.position_of else None


def neighbour(graph: Graph, vertex: int, weight: float) -> Neighbour:
    return Neighbour(graph.ids[vertex], weight, _properties(graph, vertex), graph.caption_with_type(vertex))


def _properties(graph: Graph, position: int) -> dict[str, Any]:
    values = {name: column.item(position) for name, column in graph.properties.items()}
    return {name: value for name, value in values.items() if value is not None and value == value}


def _link(properties: Mapping[str, Any]) -> str | None:
    for name, value in properties.items():
        if name.lower() in _LINK_NAMES and str(value).startswith(("http://", "https://")):
            return str(value)
    return None
