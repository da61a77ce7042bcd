"""Subgraphs that were found by search, under review. Each is judged whole, beside the example."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from ...engine.review.cases import FoundCases, by_cases, taught, whole_answers
from ...engine.review.records import Judgement, Standing
from ...model.errors import ConflictError, NotFoundError
from ...model.results import Nomination, QueryResult
from ...model.shapes import title_of
from ...model.ties import Tie, ties_of
from ...model.verdicts import ReviewQuestion, Rule
from ..query.recording import record_new_search, sources_of
from ..sources.stored import StoredSources
from .blocks import NominatedBlocks
from .searching import searched_again
from .subjects import Bearing, Settle


class NominatedCases(NominatedBlocks):
    """The paper's rules are defined on vertices, so under those the cases are reviewed as blocks are."""

    def __init__(self, sources: StoredSources, result: QueryResult) -> None:
        super().__init__(sources, result)
        self._title = cache(lambda place: title_of(result[place].subgraph.graph))
        self.found = FoundCases.of(result)

    def standing(self, judgements: Sequence[Judgement], rule: Rule, before: Standing | None) -> Standing:
        if rule.name != "bayes":
            return super().standing(judgements, rule, before)
        return by_cases(self.found, judgements, rule)

    def calls_for_search(self, judgements: Sequence[Judgement], rule: Rule, old: Sequence[Judgement]) -> bool:
        """After a yes, when another rule leads, and when an answer that a search took in no longer holds."""
        answers, before = whole_answers(judgements), {rank - 1: yes for rank, yes in self.query.searched_with}
        if not self.query.rules or self.query.further_scopes or rule.name != "bayes":
            return False
        if answers == whole_answers(old):
            return False
        if any(is_yes and not before.get(case) for case, is_yes in answers.items()):
            return True
        leading, led = (_leading(taught(self.found, each, rule).chances) for each in (answers, before))
        return leading != led or not before.items() <= answers.items()

    def search_again(self, judgements: Sequence[Judgement], rule: Rule, settle: Settle) -> None:
        answers, sources = whole_answers(judgements), sources_of(self.sources.store, self.query)
        chances = taught(self.found, answers, rule).chances
        # While the same rule leads, the further examples speak for themselves.
        has_new_leader = _leading(chances) != _leading(self.found.chances)
        result = searched_again(sources, self.result, answers, chances if has_new_leader else None)
        now = NominatedCases(sources, result)
        record_new_search(sources, result, len(self.result), lambda each: settle(each, now, None))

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


def _leading(chances: Mapping[str, float]) -> set[str]:
    """The conditions of the leading rule."""
    return {name for name, chance in chances.items() if chance > 0.5}
