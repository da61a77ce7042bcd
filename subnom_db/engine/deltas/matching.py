"""Method 2 of Al-Qadhi et al. (2022): the graph matching distance, scaled by its mean."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from ...model.arrays import Sparse
from ...model.graph import Subgraph
from ...parallel import parallel_map
from ..kernels.colours import in_canonical_order
from ..match.padded import check_matchable, pair_disagreement
from ..settings import DeltaSettings
from .protocol import Comparison


class MatchingDelta:
    """Δ = min ‖A − PBPᵀ‖² / mean ‖A − PBPᵀ‖² over permutations P, the smaller block padded with zeros.

    The paper prints 1 − min/mean, which is a similarity.
    """

    calibration = "matching"

    def __init__(self, settings: DeltaSettings) -> None:
        self.settings = settings

    def describe(self, block: Subgraph, /) -> Sparse:
        check_matchable(block.size)
        return in_canonical_order(block.graph.adjacency)[0]

    def compare(self, examples: Sequence[Sparse], candidates: Sequence[Sparse], /) -> Comparison:
        found = parallel_map(partial(pair_disagreement, self.settings.seed), product(examples, candidates))
        delta = np.array(list(found), dtype=np.float64).reshape(len(examples), len(candidates))
        return Comparison(delta, {"graph matching": delta}, used="graph matching of the blocks' own edges")
