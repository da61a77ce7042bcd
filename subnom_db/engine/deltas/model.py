"""The fitted model of the default Δ: how far each kind of evidence counts, and the chance of a match."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ..calibration.probability import FLOOR, Numbers, Terms, probability_of, standing, weighed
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
        """What a kind's share depends on: its signs and its Δ, for the candidate that it puts first."""
        first = np.where(self.eligible, self.by_kind[kind].delta, 2).argmin(axis=1)
        return {
            name: np.broadcast_to(values, self.eligible.shape)[np.arange(len(first)), first]
            for name, values in self._terms(kind).items()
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
        """The weighted geometric mean. The floor keeps one Δ of 0 from settling it."""
        logs = sum(
            share[:, None] * np.log(self.by_kind[kind].delta + FLOOR) for kind, share in shares.items()
        )
        found: FloatArray = np.clip((np.exp(logs) - FLOOR).round(12), 0, 1)
        return found

    def probability_terms(self, shares: Mapping[str, FloatArray]) -> Terms:
        # An alignment points to one counterpart, while the rest can find many of a kind.
        aligned = self.aligned(shares)[:, None]
        terms: dict[str, FloatArray] = {}
        for name, values in (standing(self.delta(shares), self.eligible) | self.facts).items():
            terms |= {f"{name}, aligned": aligned * values, name: (1 - aligned) * values}
        for kind, share in shares.items():
            terms |= {name: share[:, None] * values for name, values in self._terms(kind).items()}
        return terms

    def probability(self, shares: Mapping[str, FloatArray], numbers: Numbers) -> FloatArray:
        terms = self.probability_terms(shares)
        return probability_of(terms, numbers["default"], self.delta(shares), self.eligible)

    def _terms(self, kind: str) -> Terms:
        reading = self.by_kind[kind]
        signs = {"closeness": -np.log(reading.delta + FLOOR), **reading.signs}
        return {kind: np.ones(1)} | {f"{kind}: {name}": values for name, values in signs.items()}
