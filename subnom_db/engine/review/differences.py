"""What answers about some found candidates say about the rest, through their kinds of difference."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...model.arrays import FloatArray
from ..patterns.feedback import rerank
from .priors import logit
from .records import Judgement

# The first ranking's odds fall steeply with rank, and what reviewers say has to be able to overturn them.
_WEIGHT = 2.0


def taught_odds(
    delta: FloatArray, evidence: Mapping[str, FloatArray], judgements: Sequence[Judgement]
) -> FloatArray:
    """Log-odds to add for each candidate. They add up to 0: answers say which are better, not how many."""
    lead = np.zeros(len(delta))
    for each in judgements:
        lead[list(each.candidates)] += (each.answer == "yes") - (each.answer == "no")
    if not lead.any():
        return lead
    answers = np.where(lead == 0, np.nan, lead > 0)
    gain = logit(rerank(delta, {}, answers)) - logit(rerank(delta, evidence, answers))
    found: FloatArray = _WEIGHT * (gain - gain.mean())
    return found
