"""The cheapest Δ that sees structure: the distance between two blocks' signatures."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray
from ...model.graph import Graph, Subgraph
from ..describe.signature import SIGNATURE_PARTS, signature_distances, signatures_of_graphs
from ..settings import DeltaSettings
from .protocol import Comparison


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
