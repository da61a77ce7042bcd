"""The Δ of the places that a search fitted the example to."""

from typing import cast

import numpy as np

from .default import DefaultDelta
from .evidence.reading import Blocks, Reading
from .found import FIT, Found
from .model import Readings


class FitDelta(DefaultDelta):
    """The search has weighed types, edges and amounts on the vertices that it paired, so its Δ stands."""

    def read(self, blocks: Blocks, *, spare_costly: bool = True) -> Readings:
        fits = cast(list[Found], blocks.candidates)
        delta, surprise, exact = (
            np.broadcast_to(np.array(values, dtype=np.float64), blocks.shape)
            for values in zip(*((each.misfit, each.surprise, each.exact) for each in fits), strict=True)
        )
        signs = {"beyond chance": np.arcsinh(surprise.clip(-100, 100) / 5), "exact": exact}
        reading = Reading(delta, "the fit of the example's vertices and edges", signs)
        return Readings({FIT: reading}, blocks.eligible, {})
