"""Fits a learned Δ by a conditional logit (McFadden, 1974), so that known matches come before their rivals.

Its probability is fitted on cross-validated rankings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.progress import progress
from ...model.requests import DeltaSettings
from ..kernels.logistic import Bounds, fit_conditional_logit, fit_logistic
from .learned import (
    CALIBRATION_SIGNS,
    LearnedModel,
    calibration_terms,
    evidence_kinds,
    gather_evidence,
    log_deltas,
)
from .protocol import same_blocks

MIN_EXAMPLES = 3

_FOLDS = 10
# A few pairs should not pull far from the default Δ, which starts with this weight and the others with none.
_DEFAULT_WEIGHT, _DOUBT = 3.0, 3.0
_NEGLIGIBLE = 0.02
# Probabilities allow for the match being absent in this share of queries.
_ABSENT_SHARE = 0.2


@dataclass(frozen=True)
class Lesson:
    """Examples, the candidates that they compete among, and which of those are known to match."""

    examples: Sequence[Subgraph]
    candidates: Sequence[Subgraph]
    matches: BoolArray
    """(examples, candidates)."""


@dataclass(frozen=True)
class Learning:
    model: LearnedModel
    examples: int
    first: float
    """How often a known match came first, by cross-validation over the examples."""
    first_by_default: float


@dataclass(frozen=True)
class _Query:
    logs: FloatArray
    """(candidates, kinds of evidence)."""
    matches: BoolArray

    def is_answered(self, weights: FloatArray) -> bool:
        distance = self.logs @ weights
        return bool(distance[self.matches].min() < distance[~self.matches].min())


def learn_delta(lessons: Sequence[Lesson], settings: DeltaSettings | None = None) -> Learning:
    """Each of `settings.features` is one more kind of evidence, which may get no weight."""
    settings = settings or DeltaSettings()
    kinds = evidence_kinds(settings.features)
    queries = []
    with progress("Comparing the pairs with their rivals", len(lessons)) as advance:
        for lesson in lessons:
            queries += _queries(lesson, kinds, settings)
            advance(1)
    if len(queries) < MIN_EXAMPLES:
        raise InputError(
            f"Learning needs at least {MIN_EXAMPLES} examples, each with a match that has other blocks "
            f"beside it; these pairs give {len(queries)}."
        )
    # The folds must not depend on the order in which the pairs were listed.
    queries.sort(key=lambda query: float(query.logs[query.matches].sum()))
    folds = min(_FOLDS, len(queries))
    blind = [_fit([q for n, q in enumerate(queries) if n % folds != fold]) for fold in range(folds)]
    held_out = [(query, blind[number % folds]) for number, query in enumerate(queries)]
    weights = sorted(zip(kinds, _fit(queries).tolist(), strict=True), key=lambda pair: -pair[1])
    model = LearnedModel(
        {kind: weight for kind, weight in weights if weight}, _calibration(held_out), settings.use_coordinates
    )
    first = np.mean([query.is_answered(fitted) for query, fitted in held_out])
    by_default = np.mean([query.is_answered(np.eye(len(kinds))[0]) for query in queries])
    return Learning(model, len(queries), float(first), float(by_default))


def _queries(lesson: Lesson, kinds: Sequence[str], settings: DeltaSettings) -> list[_Query]:
    logs = log_deltas(gather_evidence(lesson.examples, lesson.candidates, kinds, settings))
    rows = zip(logs, lesson.matches, ~same_blocks(lesson.examples, lesson.candidates), strict=True)
    queries = (_Query(row[eligible], matches[eligible]) for row, matches, eligible in rows)
    return [query for query in queries if query.matches.any() and not query.matches.all()]


def _fit(queries: Sequence[_Query]) -> FloatArray:
    """A conditional logit with weights of at least 0: each match against the rivals of its example."""
    contests = [
        match - query.logs[~query.matches] for query in queries for match in query.logs[query.matches]
    ]
    prior = _DEFAULT_WEIGHT * np.eye(contests[0].shape[1])[0]
    # A prior below 0 keeps a kind of evidence at no weight until the pairs speak for it.
    pull = np.where(prior > 0, prior, -_DOUBT)
    weights = fit_conditional_logit(contests, prior=pull, prior_sd=_DOUBT, bounds=[(0, None)] * len(prior))
    weights = weights * (weights > _NEGLIGIBLE * weights.sum())
    weights = weights if weights.any() else prior
    shares: FloatArray = weights / weights.sum()
    return shares


def _calibration(held_out: Sequence[tuple[_Query, FloatArray]]) -> tuple[float, ...]:
    """From each query as it is, and again with its matches taken away."""
    terms, outcomes, shares = [], [], []
    for query, weights in held_out:
        distance = (query.logs @ weights)[None]
        for eligible, share in (
            (np.ones_like(query.matches), 1 - _ABSENT_SHARE),
            (~query.matches, _ABSENT_SHARE),
        ):
            terms.append(calibration_terms(distance, eligible[None])[0, eligible])
            outcomes.append(query.matches[eligible])
            shares.append(np.full(eligible.sum(), share))
    # Closer is never less likely.
    bounds: Bounds = [(None, None), *((0, None) if sign > 0 else (None, 0) for sign in CALIBRATION_SIGNS[1:])]
    weights = np.concatenate(shares)
    fitted = fit_logistic(np.concatenate(terms), np.concatenate(outcomes), weights=weights, bounds=bounds)
    return tuple(fitted.tolist())
