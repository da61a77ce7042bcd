"""The rules of Al-Qadhi, Priebe, Helm and Lyzinski (2022), section 2.4. They leave probabilities alone."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import IntArray
from ...model.verdicts import Rule
from .records import Agenda, FirstRanking, Judgement, Standing


def by_majority(first: FirstRanking, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    """Definition 2.8: blocks with more yes than no, then those not asked about, then the rest.

    Each group keeps its order. Each round (Remark 2.5) acts on the ranking that the last one left.
    """
    count = len(first.probability)
    votes = [judgement for judgement in judgements if judgement.answer != "unsure"]
    size = rule.round_size or len(votes) + 1
    order: IntArray = np.arange(count)
    confirmed = np.zeros(count, dtype=np.bool_)
    for start in range(0, len(votes) + 1, size):
        before, in_round = order, votes[start : start + size]
        asked = _tally(in_round, count)
        yes = _tally([vote for vote in in_round if vote.answer == "yes"], count)
        group = np.where(asked == 0, 1, np.where(2 * yes > asked, 0, 2))
        order = before[np.argsort(group[before], kind="stable")]
        confirmed = np.where(asked == 0, confirmed, group == 0)

    def agenda(reviewer: str) -> Agenda:
        passes = asked[before] // rule.per_block
        queue = np.argsort(passes, kind="stable")
        return Agenda(before[queue], passes[queue] == 0)

    return Standing(order, first.probability, confirmed, agenda)


def by_first_yes(first: FirstRanking, judgements: Sequence[Judgement], rule: Rule) -> Standing:
    """Section 3.1.1: the first block to get a yes goes first, the rest stay as they are, and asking ends."""
    count = len(first.probability)
    confirmed = np.zeros(count, dtype=np.bool_)
    found = next((each for each in judgements if each.answer == "yes" and each.candidates), None)
    if found is not None:
        confirmed[min(found.candidates)] = True

    def agenda(reviewer: str) -> Agenda:
        asked = _tally([each for each in judgements if each.answer == "no"], count)
        queue = np.flatnonzero((asked == 0) & (found is None))
        return Agenda(queue, np.ones(len(queue), dtype=np.bool_))

    return Standing(np.argsort(~confirmed, kind="stable"), first.probability, confirmed, agenda)


def _tally(judgements: Sequence[Judgement], count: int) -> IntArray:
    judged = [candidate for judgement in judgements for candidate in judgement.candidates]
    return np.bincount(np.array(judged, dtype=np.int64), minlength=count)
