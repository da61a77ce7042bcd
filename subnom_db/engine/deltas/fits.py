"""The Δ of the places that a search fitted the example to."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.graph import Subgraph
from ..calibration.probability import Terms, probability_of
from ..fitted import NUMBERS
from .belief import standing
from .default import DefaultDelta
from .found import FIT, Found
from .protocol import Comparison, same_blocks


class FitDelta(DefaultDelta):
    """The search has weighed types, edges and amounts on the vertices that it paired, so its Δ stands."""

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        eligible = ~same_blocks(examples, candidates)
        delta, terms = fit_terms(cast(list[Found], candidates), eligible)
        chance = probability_of(terms, NUMBERS[FIT], delta, eligible)
        return Comparison(delta, {FIT: delta}, chance, "the fit of the example's vertices and edges")


def fit_terms(fits: Sequence[Found], eligible: BoolArray) -> tuple[FloatArray, Terms]:
    """The Δ of each fit, in a row for each example, and what its probability is made of."""
    delta = np.tile(np.array([each.misfit for each in fits], dtype=np.float64), (len(eligible), 1))
    beyond_chance = np.arcsinh(np.clip([each.surprise for each in fits], -100, 100) / 5)
    is_marked = np.array([1.0 * each.is_marked for each in fits])
    return delta, {
        "constant": np.ones(1),
        "marked": is_marked,
        "within chance": beyond_chance.clip(None, 0),
        # By edges alone, any dense part of a graph holds fits that beat chance.
        "beyond chance, if marked": is_marked * beyond_chance.clip(0),
        **standing(delta, delta, eligible),
    }
