"""Subgraphs that were found by search, under review. Each is judged whole, beside the example."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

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
        query, chances = self.query, dict(self.query.conditions)
        self.found = FoundCases(
            np.argsort([row.search_rank or row.rank for row in result], kind="stable"),
            np.array([row.latest_probability for row in result], dtype=np.float64),
            {name: np.array([row.evidence.get(name, np.nan) for row in result]) for name in chances},
            chances,
            dict(query.first_conditions) if query.searches else chances,
            {rank - 1: is_yes for rank, is_yes in query.searched_with},
        )

    def standing(self, judgements: Sequence[Judgement], rule: Rule, before: Standing | None) -> Standing:
        if rule.name != "bayes":
            return super().standing(judgements, rule, before)
        return by_cases(self.found, judgements, rule)

    def calls_for_search(self, judgements: Sequence[Judgement], rule: Rule, old: Sequence[Judgement]) -> bool:
        """After a yes, when another rule leads, and when an answer that a search took in no longer holds."""
        answers, taken_in = whole_answers(judgements), self.found.taken_in
        if not self.query.rules or self.query.further_scopes or rule.name != "bayes":
            return False
        has_new_yes = any(is_yes and not taken_in.get(case) for case, is_yes in answers.items())
        is_withdrawn = not taken_in.items() <= answers.items()
        is_changed = answers != whole_answers(old)
        return is_changed and (has_new_yes or is_withdrawn or taught(self.found, answers, rule).new_leader)

    def search_again(self, judgements: Sequence[Judgement], rule: Rule, settle: Settle) -> None:
        answers, sources = whole_answers(judgements), sources_of(self.sources.store, self.query)
        lessons = taught(self.found, answers, rule)
        # A further example speaks for itself. Chances that came from a withdrawn answer must not be kept.
        is_taught = lessons.new_leader and self.found.taken_in.items() <= answers.items()
        result = searched_again(sources, self.result, answers, lessons.chances if is_taught else None)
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
