"""A subreddit's leads as the nominations of a stored query, which can be shown, reviewed and exported."""

from collections.abc import Sequence

from ...engine.reddit.course import SubredditCourse
from ...engine.reddit.tracking import CandidateMove
from ...model.address import Address
from ...model.lineage import Track
from ...model.requests import QuerySettings
from ...model.results import QueryResult
from ...store.connection import Store
from ..query.pipeline import Search
from ..query.recording import record
from ..questions.leads import LEADS_KEPT, ranked_leads
from ..sources.stored import StoredSources
from .source import RedditSource


class LeadQueries:
    def __init__(self, store: Store, graph: str, delta: str = "default") -> None:
        self.source, self._sources = RedditSource.open(store, graph), StoredSources(store)
        self._sources[graph] = self.source
        self.tracker = self.source.tracker(delta)
        self._search = Search(self._sources, [Address(graph)], QuerySettings(delta=delta, level=2), "track")

    def store(
        self, found: Sequence[tuple[SubredditCourse, Sequence[CandidateMove]]]
    ) -> dict[SubredditCourse, QueryResult]:
        """A query for each course. The same leads make the same query, so asking again stores nothing."""
        rankings = [ranked_leads(self._search, self.tracker, course, options) for course, options in found]
        results = [self._search.result((), ranked) for ranked in rankings]
        stored = record(self._sources, results) if results else []
        return {course: result for (course, _), result in zip(found, stored, strict=True)}

    def tracks(self, names: Sequence[str], top: int) -> list[Track]:
        """With the leads of each stored as a query."""
        return self.tracker.tracks(
            names, top, lambda found: {course: result.id for course, result in self.store(found).items()}
        )

    def nominating(self, course: SubredditCourse, successor: str, step: tuple[str, str]) -> QueryResult:
        """The query of `course`, with `successor` added if it is no lead: a person can know better."""
        ((_, options),) = self.tracker.options([course])
        if successor not in (each.successor for each in options[:LEADS_KEPT]):
            options = [*options[: LEADS_KEPT - 1], CandidateMove(successor, step, 0.0, None)]
        return self.store([(course, options)])[course]
