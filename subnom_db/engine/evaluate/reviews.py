"""Score a ranking again after a simulated or automatic reviewer has answered some questions."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from zlib import crc32

import numpy as np

from ...model.arrays import IntArray
from ...model.text import counted
from ...model.verdicts import Rule
from ..review.simulate import Reviewer, SimulatedReview, SimulatedReviewer
from .measures import BlockScorer, TrialOutcome, VertexScorer
from .settings import EvaluationSettings
from .tasks import TrialCase


def reviewed(
    name: str,
    case: TrialCase,
    review: Callable[..., SimulatedReview],
    scorer: BlockScorer | VertexScorer,
    order: IntArray,
    settings: EvaluationSettings,
) -> dict[str, TrialOutcome]:
    """The outcome for each rule and budget. `review(reviewer, budget, rule, seed=)` reviews `order`."""
    if not settings.budgets:
        return {}
    outcomes: dict[str, list[TrialOutcome]] = defaultdict(list)
    # Queries get different reviewers, and every rule the same one.
    query = crc32(case.example.members.astype("<i8").tobytes())
    for seed in np.random.SeedSequence([settings.seed, query]).generate_state(settings.repeats).tolist():
        for rule in settings.review_rules():
            reviewer: Reviewer
            if settings.reviewer:
                reviewer = partial(settings.reviewer, case.example)
            else:
                wanted = np.concatenate([truth.ids for truth in case.truths])
                reviewer = SimulatedReviewer(wanted, settings.theta, settings.gamma, seed)
            course = review(reviewer, max(settings.budgets), rule, seed=seed + 1) if len(order) else None
            for budget in sorted(set(settings.budgets)):
                after = order[course.order(budget)] if course else order
                outcomes[review_scheme(name, rule, budget)].append(scorer.score(after))
    return {scheme: TrialOutcome.mean(found) for scheme, found in outcomes.items()}


def review_scheme(name: str, rule: Rule, budget: int) -> str:
    """
    >>> review_scheme("default", Rule("paper", per_block=3), 8)
    'default + 8 questions (paper, per_block 3)'
    """
    usual = asdict(Rule(rule.name))
    details = [f"{key} {value}" for key, value in asdict(rule).items() if value != usual[key]]
    return f"{name} + {counted(budget, 'question')} ({', '.join([rule.name, *details])})"
