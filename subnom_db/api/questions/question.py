"""What every question does. Code outside this folder calls these methods, and never asks which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from ...model.progress import progress
from ...model.records import Example
from ...model.results import Nomination, QueryResult
from ..query.pipeline import Ranked, Search
from ..review.subjects import Nominated
from ..sources.stored import StoredSources


class Question(ABC):
    request: ClassVar[type]
    """The settings that it takes."""
    title: ClassVar[str]
    """What a query is called, with {} for its examples."""
    candidate: ClassVar[str] = "vertex"
    """What it calls a candidate."""
    can_stand: ClassVar[bool] = True
    """Whether a job can ask it again and report new matches."""
    answers_are_examples: ClassVar[bool] = False
    """Whether its method takes each answer as it takes an example, so that no answer is beside the point."""

    def answer(self, search: Search, groups: Sequence[Sequence[Example]]) -> list[QueryResult]:
        """One result for each group of examples."""
        search = search.with_known_checked([example for group in groups for example in search.pull(group)])
        with progress("Searching"):
            rankings = self.rank_each(search, groups)
        if any(not ranked.rows and ranked.complete is None for ranked in rankings):
            raise search.nothing_to_rank(self.candidate)
        return [search.result(*pair) for pair in zip(groups, rankings, strict=True)]

    def rank_each(self, search: Search, groups: Sequence[Sequence[Example]]) -> list[Ranked]:
        """A question that can share work between groups does so here."""
        return [self.rank(search, group) for group in groups]

    @abstractmethod
    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        """The candidates for these examples, best first."""

    @abstractmethod
    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        """A stored first ranking, ready to take verdicts."""

    @abstractmethod
    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        """The fields of an `Explanation` that depend on the question. `pairing` is always one."""
