"""Subgraphs that were found by search, under review. Each is judged whole, beside the example."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from ...engine.review.cases import by_cases
from ...engine.review.records import Judgement, Standing
from ...model.errors import ConflictError, NotFoundError
from ...model.results import Nomination, QueryResult
from ...model.shapes import title_of
from ...model.ties import Tie, ties_of
from ...model.verdicts import ReviewQuestion, Rule
from ..sources.stored import StoredSources
from .blocks import NominatedBlocks
from .subjects import Bearing


class NominatedCases(NominatedBlocks):
    """The paper's rules are defined on vertices, so under those the cases are reviewed as blocks are."""

    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self._title = cache(lambda place: title_of(result[place].subgraph.graph))

    def standing(self, judgements: Sequence[Judgement], rule: Rule, before: Standing | None) -> Standing:
        if rule.name != "bayes":
            return super().standing(judgements, rule, before)
        return by_cases(self.first, judgements, rule)

    def next_question(
        self, standing: Standing, judgements: Sequence[Judgement], reviewer: str
    ) -> ReviewQuestion | None:
        if not standing.asks_whole:
            return super().next_question(standing, judgements, reviewer)
        answered = {
            each.candidates[0] for each in judgements if each.vertex is None and each.reviewer == reviewer
        }
        agenda = standing.agenda(reviewer)
        for place, worthwhile in zip(agenda.candidates.tolist(), agenda.worthwhile.tolist(), strict=True):
            # A refresh can leave a case with no vertices.
            if place not in answered and self.result[place].size:
                return self._about_case(place, standing.rank_of(place), worthwhile)
        return None

    def words(self, bearing: Bearing, partner: str | None = None) -> str:
        if bearing.vertex is not None:
            return super().words(bearing)
        return f"{self._title(bearing.candidates[0])}. Is this the same kind of case as the example?"

    def _about_case(self, place: int, rank: int, worthwhile: bool) -> ReviewQuestion:
        row = self.result[place]
        return ReviewQuestion(
            query=self.query.id,
            vertex=None,
            block=row.block,
            rank=rank,
            words=self.words(Bearing(None, row.block, (place,))),
            caption=self._title(place),
            worthwhile=worthwhile,
            ties=ties_of(row.subgraph.graph),
            example_ties=self._example_ties(row),
            differences=row.differences or (),
        )

    def _example_ties(self, row: Nomination) -> tuple[Tie, ...]:
        """None for a pattern, which says itself what it is, nor for an example that has been dropped."""
        for example in self.query.examples:
            if example.label == row.example and example.pattern is None:
                with suppress(ConflictError, NotFoundError):
                    return ties_of(self.result.pull_example(example).graph)
        return ()
