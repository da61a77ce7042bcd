"""The default Δ from its evidence: how far each kind counts for each example."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ..calibration.probability import Numbers, Terms, weighed
from ..context.alignment import CONNECTIONS, POSITIONS
from .evidence.reading import Reading


@dataclass(frozen=True)
class Readings:
    """All that the model is told about a comparison."""

    by_kind: Mapping[str, Reading]
    eligible: BoolArray
    """(examples, candidates): False where the candidate is the example."""
    facts: Terms
    """What bears on the probability whatever the evidence, such as whether a search fitted the candidate."""

    def share_terms(self, kind: str) -> Terms:
        """What a kind's share depends on: its signs, for the candidate that it puts first."""
        reading = self.by_kind[kind]
        first = np.arange(len(self.eligible)), np.where(self.eligible, reading.delta, 2).argmin(axis=1)
        return {kind: np.ones(len(self.eligible))} | {
            f"{kind}: {name}": np.broadcast_to(values, self.eligible.shape)[first]
            for name, values in reading.signs.items()
        }

    def shares(self, numbers: Numbers) -> dict[str, FloatArray]:
        """For each example, a softmax over the kinds that apply."""
        scores = np.array(
            [
                np.where(reading.applies, weighed(self.share_terms(kind), numbers["share"]), -np.inf)
                for kind, reading in self.by_kind.items()
            ]
        )
        odds = np.exp(scores - scores.max(axis=0))
        return dict(zip(self.by_kind, odds / odds.sum(axis=0), strict=True))

    def aligned(self, shares: Mapping[str, FloatArray]) -> FloatArray:
        """For each example, the share of the alignments."""
        return np.asarray(
            sum(shares.get(kind, np.zeros(len(self.eligible))) for kind in (POSITIONS, CONNECTIONS))
        )

    def delta(self, shares: Mapping[str, FloatArray]) -> FloatArray:
        """The weighted geometric mean, with each kind's floor, scaled to run from 0 to 1."""
        weighed = [(share[:, None], self.by_kind[kind]) for kind, share in shares.items()]
        logs = sum(share * reading.logs for share, reading in weighed)
        most = sum(share * np.log1p(1 / reading.floor) for share, reading in weighed)
        found: FloatArray = np.clip((np.expm1(logs) / np.expm1(most)).round(12), 0, 1)
        return found
