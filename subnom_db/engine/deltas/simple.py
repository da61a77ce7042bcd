"""Three Δs that each compare one thing about the blocks' own edges: size, signature and best pairing.

`MatchingDelta` is Method 2 of Al-Qadhi et al. (2022): the graph matching distance, scaled by its mean.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from ...model.arrays import FloatArray, Sparse
from ...model.graph import Graph, Subgraph
from ...model.requests import DeltaSettings
from ...parallel import parallel_map
from ..describe.signature import SIGNATURE_PARTS, signature_distances, signatures_of_graphs
from ..kernels.colours import in_canonical_order
from ..match.padded import check_matchable, pair_disagreement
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


class SignatureDelta:
    """Δ = d / (1 + d), for the Euclidean distance d between signatures."""

    calibration = "signature"

    def __init__(self, settings: DeltaSettings) -> None:
        self.settings = settings

    def describe(self, block: Subgraph, /) -> Graph:
        # Signing all blocks in one pass is a hundred times faster than one by one, so `compare` does it.
        return block.graph

    def compare(self, examples: Sequence[Graph], candidates: Sequence[Graph], /) -> Comparison:
        return compare_signatures(signatures_of_graphs(examples), signatures_of_graphs(candidates))


def compare_signatures(examples: FloatArray, candidates: FloatArray) -> Comparison:
    """`SignatureDelta`, for signatures that are already computed."""

    def delta(columns: slice) -> FloatArray:
        distance = signature_distances(examples[:, columns], candidates[:, columns])
        return distance / (1 + distance)

    evidence = {
        name: delta(columns)
        for name, columns in SIGNATURE_PARTS.items()
        if np.any(examples[:, columns]) or np.any(candidates[:, columns])
    }
    return Comparison(delta(slice(None)), evidence, used="signatures of the blocks' own edges")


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
