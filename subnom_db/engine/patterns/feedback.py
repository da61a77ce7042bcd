"""Learn from verdicts which kinds of difference matter, and rerank by that."""

from collections.abc import Mapping

import numpy as np

from ...model.arrays import FloatArray
from ..kernels.logistic import fit_logistic, logistic

# Terms are in standard deviations over the results. Before any verdict only Δ counts, with this slope.
_SLOPE = -1.0
_LEVEL_DOUBT, _SLOPE_DOUBT, _KIND_DOUBT = 2.0, 1.0, 2.0


def rerank(delta: FloatArray, evidence: Mapping[str, FloatArray], answers: FloatArray) -> FloatArray:
    """A new Δ for every result: the chance of a no, by logistic regression on its kinds of difference.

    `answers` is 1 for a yes, 0 for a no, and NaN where there is neither. With no answers Δ stays as it is.

    >>> evidence = {"types": np.array([0.1, 0, 0.1, 0]), "amounts": np.array([0, 0.2, 0, 0.2])}
    >>> answers = np.array([0, 1, np.nan, np.nan])
    >>> rerank(np.array([0.1, 0.2, 0.21, 0.22]), evidence, answers).argsort().tolist()
    [1, 3, 0, 2]
    """
    asked = ~np.isnan(answers)
    if not asked.any():
        return delta
    # Roots make the step from no difference to some count for more than its size.
    columns = np.column_stack([delta, *(np.sqrt(np.nan_to_num(values)) for values in evidence.values())])
    scaled = (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-9)
    terms = np.column_stack([np.ones(len(delta)), scaled])
    prior = np.r_[0, _SLOPE, np.zeros(len(evidence))]
    doubt = np.r_[_LEVEL_DOUBT, _SLOPE_DOUBT, np.full(len(evidence), _KIND_DOUBT)]
    return logistic(-terms @ fit_logistic(terms[asked], answers[asked] > 0.5, prior=prior, prior_sd=doubt))
