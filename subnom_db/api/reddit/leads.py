"""A subreddit's leads as the nominations of a stored query, which can be shown, reviewed and exported."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from ...engine.reddit.course import Course
from ...engine.reddit.tracking import Option
from ...model.address import GIVEN, Address
from ...model.errors import InputError
from ...model.records import Example, QueryRecord, QuerySettings
from ...model.results import QueryResult
from ...store.connection import Store
from ..query.pipeline import Ranked, Row, Search
from ..query.recording import record
from ..sources.stored import StoredSources
from .source import RedditSource

_NOMINATED = 20


class LeadQueries:
    def __init__(self, store: Store, graph: str, delta: str = "default") -> None:
        self.source, self._sources = RedditSource.open(store, graph), StoredSources(store)
        self._sources[graph] = self.source
        self.tracker = self.source.tracker(delta)
        self._search = Search(self._sources, [Address(graph)], QuerySettings(delta, level=2), "track")

    def store(self, found: Sequence[tuple[Course, Sequence[Option]]]) -> dict[Course, QueryResult]:
        """A query for each course. The same leads make the same query, so asking again stores nothing."""
        results = [self._result(course, options[:_NOMINATED]) for course, options in found]
        stored = record(self._sources, results) if results else []
        return {course: result for (course, _), result in zip(found, stored, strict=True)}

    def nominating(self, course: Course, successor: str, step: tuple[str, str]) -> QueryResult:
        """The query of `course`, with `successor` added if it is no lead: a person can know better."""
        ((_, options),) = self.tracker.options([course])
        if successor not in (each.successor for each in options[:_NOMINATED]):
            options = [*options[: _NOMINATED - 1], Option(successor, step, 0.0, None)]
        return self.store([(course, options)])[course]

    def _result(self, course: Course, options: Sequence[Option]) -> QueryResult:
        root = Address(self.source.record.name)
        example = Example(str(root.at((options[0].step[0], course.name))))
        paths = [(each.step[1], each.successor) for each in options]
        rows = []
        for option, block in zip(options, self.source.blocks(GIVEN, paths), strict=True):
            compared = self.tracker.compare(course, option)
            fields = {
                "probability": option.probability,
                "delta": float(compared.delta[0, 0]),
                "evidence": {kind: float(values[0, 0]) for kind, values in compared.evidence.items()},
            }
            rows.append(Row(root.graph, block, fields, root.at(block.path)))
        result = self._search.result([example], Ranked(rows, "where its people went", len(rows)))
        chances = [round(each.probability, 4) for each in options]
        contents = (self.source.record.key, example.address, self._search.settings.delta, paths, chances)
        query = "q" + hashlib.blake2b(repr(contents).encode(), digest_size=6).hexdigest()
        nominations = tuple(replace(row, query=query) for row in result)
        return replace(result, query=replace(result.query, id=query), nominations=nominations)


def track_again(store: Store, old: QueryRecord, delta: str) -> QueryResult:
    """The leads of the subreddit that `old` tracked, on its graph as that is now."""
    queries = LeadQueries(store, old.graph, delta)
    course = queries.tracker.course(Address.parse(old.examples[0].address).path[1])
    ((_, options),) = queries.tracker.options([course])
    if not options:
        raise InputError(f"r/{course.name} has no leads now.")
    return queries.store([(course, options)])[course]
