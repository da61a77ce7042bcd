"""The Δ of the places that a search fitted the example to."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ...model.graph import Subgraph
from ..calibration.probability import probability_of
from ..fitted import NUMBERS
from .belief import standing
from .default import DefaultDelta
from .found import FIT, Found
from .protocol import Comparison, same_blocks


class FitDelta(DefaultDelta):
    """The search has weighed types, edges and amounts on the vertices that it paired, so its Δ stands."""

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        fits, eligible = cast(list[Found], candidates), ~same_blocks(examples, candidates)
        delta = np.tile(np.array([each.misfit for each in fits], dtype=np.float64), (len(examples), 1))
        beyond_chance = np.arcsinh(np.clip([each.surprise for each in fits], -100, 100) / 5)
        terms = {"constant": np.ones(1), "beyond chance": beyond_chance, **standing(delta, delta, eligible)}
        chance = probability_of(terms, NUMBERS[FIT], delta, eligible)
        return Comparison(delta, {FIT: delta}, chance, "the fit of the example's vertices and edges")
