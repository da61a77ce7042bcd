"""The default rule for cases that were found by search, which are judged whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.verdicts import Rule
from .bayes import by_posterior
from .records import Agenda, FirstRanking, Judgement, Standing, latest


def by_cases(first: FirstRanking, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    """Rank by the answers, and ask about the best case that nobody has judged."""
    standing = by_posterior(first, latest(judgements), rule)
    judged = np.isin(standing.order, [each.candidates[0] for each in judgements if each.vertex is None])
    queue = np.argsort(judged, kind="stable")
    likely = ~(standing.probability[standing.order] < 0.05)
    agenda = Agenda(standing.order[queue], (likely & ~judged)[queue])
    return replace(standing, agenda=lambda reviewer: agenda, asks_whole=True)
