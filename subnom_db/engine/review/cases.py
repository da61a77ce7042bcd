"""The default rule for cases that were found by search, which are judged whole.

An answer settles its own case, as one about a whole block does in `bayes`. It reaches the other cases in two
ways only: through which conditions of the query's rules matter (`rules.verdicts`), and through how far the
stated probabilities can be trusted, which leaves their order alone.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.results import QueryResult
from ...model.verdicts import Rule
from ..kernels.logistic import logistic
from ..rules.verdicts import lesson, reweigh
from .bayes import by_posterior
from .priors import logit
from .records import Agenda, FirstRanking, Judgement, Standing

CASE_ACCURACY = 0.9
"""How often a reviewer is taken to be right about a whole case."""
_TOO_HIGH_SD, _TOO_LOW_SD = 1.5, 0.75
"""The prior standard deviations of how far off, in log-odds, all of a query's stated probabilities are. The
questions are about the first cases, so a run of yeses says less of the rest than a run of noes does."""
LEAST_DOUBT = 0.05
"""A question about something that is this sure, either way, is unlikely to help."""


@dataclass(frozen=True)
class FoundCases:
    """A query's cases before any answer. Arrays are by candidate."""

    order: IntArray
    """Candidates, best first."""
    probability: FloatArray
    """NaN where the search could state none."""
    broken: Mapping[str, FloatArray] = field(default_factory=dict)
    """By condition, 1 for a case that breaks it."""
    chances: Mapping[str, float] = field(default_factory=dict)
    """That each condition matters."""

    @classmethod
    def of(cls, first: QueryResult) -> "FoundCases":
        """Cases that the review's own searches added go in among the others, by their probabilities."""
        added = np.array([row.search_probability for row in first], dtype=np.float64)
        is_added, chances = ~np.isnan(added), dict(first.query.conditions)
        probability = np.where(
            is_added, added, np.array([row.probability for row in first], dtype=np.float64)
        )
        order = np.argsort(-probability, kind="stable") if is_added.any() else np.arange(len(first))
        # The search that added a case has already allowed for the conditions that it breaks.
        broken = {
            name: np.array([row.evidence.get(name, 0) for row in first]) * ~is_added for name in chances
        }
        return cls(order, probability, broken, chances)


class Taught(NamedTuple):
    """What the answers make of the cases that were not asked about."""

    probability: FloatArray
    information: FloatArray
    """What each case's answer is expected to tell about the rule, in nats."""
    chances: Mapping[str, float]


def whole_answers(judgements: Sequence[Judgement]) -> dict[int, bool]:
    """For each case that most of those who judged it whole agree on, whether they said yes."""
    lead: dict[int, int] = {}
    for each in judgements:
        if each.vertex is None:
            (case,) = each.candidates
            lead[case] = lead.get(case, 0) + (each.answer == "yes") - (each.answer == "no")
    return {case: count > 0 for case, count in lead.items() if count}


def taught(found: FoundCases, answers: Mapping[int, bool], rule: Rule) -> Taught:
    error = max(1 - (rule.accuracy or CASE_ACCURACY), 0.001)
    said = np.full(len(found.order), np.nan)
    said[list(answers)] = list(answers.values())
    stated = np.nan_to_num(found.probability, nan=0.5)
    if not found.chances:
        return Taught(_levelled(stated, stated, answers, error), np.zeros(len(stated)), {})
    weighed = reweigh(found.chances, found.broken, stated, said, error)
    probability = _levelled(weighed.probability, stated, answers, error)
    return Taught(probability, weighed.information, weighed.chances)


def by_cases(found: FoundCases, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    """Rank the cases by the answers, and ask about the one whose answer would help most."""
    answers = whole_answers(judgements)
    lessons = taught(found, answers, rule)
    order = found.order
    if answers and found.chances:
        order = order[np.argsort(-lessons.probability[order], kind="stable")]
    place = np.argsort(order)
    in_order = [each._replace(candidates=tuple(place[list(each.candidates)].tolist())) for each in judgements]
    own = by_posterior(FirstRanking(lessons.probability[order]), in_order, rule)

    ranked, probability = order[own.order], own.probability[place]
    # A case that was judged whole goes to its end of the list, whatever the search made of it.
    side = np.zeros(len(order))
    side[list(answers)] = [-1 if is_yes else 1 for is_yes in answers.values()]
    ranked = ranked[np.argsort(side[ranked], kind="stable")]
    counted = own.counted and [
        each._replace(candidates=tuple(order[list(each.candidates)].tolist())) for each in own.counted
    ]
    agenda = _agenda(ranked, probability, lessons.information, _judged_whole(judgements))
    return replace(
        own,
        order=ranked,
        probability=np.where(np.isnan(found.probability), np.nan, probability),
        confirmed=(own.confirmed[place] | (side < 0)) & (side <= 0),
        agenda=lambda reviewer: agenda,
        counted=counted,
        learned=lesson(found.chances, lessons.chances) if answers else (),
        asks_whole=True,
    )


def _judged_whole(judgements: Sequence[Judgement]) -> list[int]:
    return [each.candidates[0] for each in judgements if each.vertex is None]


def _levelled(
    probability: FloatArray, foreseen: FloatArray, answers: Mapping[int, bool], error: float
) -> FloatArray:
    """Shift every log-odds alike, by as much as the answers show the `foreseen` ones to be off."""
    if not answers:
        return probability
    deviations = np.linspace(-3, 3, 25)[:, None]
    shifts = deviations * np.where(deviations < 0, _TOO_HIGH_SD, _TOO_LOW_SD)
    is_right = logistic(logit(foreseen[list(answers)]) + shifts)
    says_yes = error + (1 - 2 * error) * is_right
    logs = (
        np.log(np.where(list(answers.values()), says_yes, 1 - says_yes)).sum(axis=1)
        - deviations[:, 0] ** 2 / 2
    )
    weights = np.exp(logs - logs.max())
    levelled: FloatArray = weights @ logistic(logit(probability) + shifts) / weights.sum()
    return levelled


def _agenda(
    ranked: IntArray, probability: FloatArray, information: FloatArray, judged: Collection[int]
) -> Agenda:
    """The cases that best tell the rules apart, weighted towards the top. Second opinions come last."""
    is_open = ~np.isin(ranked, list(judged))
    chance = probability[ranked]
    doubt = np.minimum(chance, 1 - chance)
    value = (information[ranked] + doubt) / np.sqrt(np.maximum(np.cumsum(is_open), 1))
    queue = np.argsort(np.where(is_open, -value, 1), kind="stable")
    return Agenda(ranked[queue], (is_open & (doubt + information[ranked] >= LEAST_DOUBT))[queue])
