"""The baseline Δ: blocks are alike when they have as many vertices."""

from collections.abc import Sequence

import numpy as np

from ...model.graph import Subgraph
from ..settings import DeltaSettings
from .protocol import Comparison


class SizeDelta:
    """One minus the smaller size over the larger."""

    calibration = "size"

    def __init__(self, settings: DeltaSettings) -> None:
        self.settings = settings

    def describe(self, block: Subgraph, /) -> int:
        return block.size

    def compare(self, examples: Sequence[int], candidates: Sequence[int], /) -> Comparison:
        larger = np.maximum(np.maximum.outer(examples, candidates), 1)
        return Comparison(np.abs(np.subtract.outer(examples, candidates)) / larger, used="block sizes")
