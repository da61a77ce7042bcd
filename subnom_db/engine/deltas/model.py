"""The default Δ from its evidence: a weighted geometric mean, with weights that each example gets anew.

The weights are those of a conditional logit (McFadden, 1974), in which a match is chosen from among its
rivals. Each is linear in the signs that its kind of evidence reports, and none is negative.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ..calibration.probability import Numbers, Terms, weighed
from ..context.alignment import CONNECTIONS, POSITIONS, trust
from .evidence.features import ChosenFeatures
from .evidence.measurement import Measurement
from .evidence.partners import PartnerTypes
from .evidence.values import SameVertices

Weights: TypeAlias = Mapping[str, FloatArray]
"""For each kind of evidence, its weight for each example."""

SETTLED = 0.7
"""An alignment that is this likely to be right settles the matter, and the costly evidence is spared."""

# These compare labels that the user gave, which an alignment cannot overrule.
_GIVEN = {ChosenFeatures.name, SameVertices.name, PartnerTypes.name}
# The others lose this share of their weight to a sure alignment. The rest settles what that leaves open.
_GIVES_WAY = 0.8


@dataclass(frozen=True)
class Measurements:
    """All that the model is told about a comparison."""

    by_kind: dict[str, Measurement]
    eligible: BoolArray
    """(examples, candidates): False where the candidate is the example."""
    facts: Terms
    """What bears on the probability whatever the evidence, such as whether a search fitted the candidate."""

    def signs(self, kind: str) -> Terms:
        """For each example, the signs of one kind of evidence at the candidate that it puts first."""
        measurement, shape = self.by_kind[kind], self.eligible.shape
        first = np.arange(shape[0]), np.where(self.eligible, measurement.delta, 2).argmin(axis=1)
        return {name: np.broadcast_to(values, shape)[first] for name, values in measurement.signs.items()}

    def trust(self, numbers: Numbers) -> dict[str, FloatArray]:
        """For each alignment that was made, the chance that it places each example rightly."""
        kinds = (kind for kind in (POSITIONS, CONNECTIONS) if kind in self.by_kind)
        return {kind: self.by_kind[kind].applies * trust(kind, self.signs(kind), numbers) for kind in kinds}

    def aligned(self, numbers: Numbers) -> FloatArray:
        """For each example, the chance that the better alignment places it rightly."""
        best: FloatArray = np.max([np.zeros(len(self.eligible)), *self.trust(numbers).values()], axis=0)
        return best

    def weight_terms(self, numbers: Numbers) -> dict[str, Terms]:
        """For each kind, what its weight is made of.

        An alignment counts as far as it is trusted, and what only stands in for one gives way as far.
        """
        trusted = self.trust(numbers)
        found: dict[str, Terms] = {}
        room = 1 - _GIVES_WAY * self.aligned(numbers)
        for kind, measurement in self.by_kind.items():
            scale = np.where(measurement.applies, np.ones_like(room) if kind in _GIVEN else room, 0)
            signs = {f"{kind}: {name}": scale * each.clip(0) for name, each in self.signs(kind).items()}
            found[kind] = {kind: trusted[kind]} if kind in trusted else {kind: scale, **signs}
        return found

    def weights(self, numbers: Numbers) -> dict[str, FloatArray]:
        return {kind: weighed(terms, numbers["weight"]) for kind, terms in self.weight_terms(numbers).items()}

    def scores(self, weights: Weights) -> FloatArray:
        """(examples, candidates): the log-odds of being the match, up to a constant for each example."""
        parts = (weight[:, None] * self.by_kind[kind].logs for kind, weight in weights.items())
        return -sum(parts, np.zeros(self.eligible.shape))

    def delta(self, weights: Weights) -> FloatArray:
        """The weighted geometric mean, with each kind's floor, scaled to run from 0 to 1."""
        total = sum(weights.values(), np.full(len(self.eligible), 1e-12))[:, None]
        most = sum((w * np.log1p(1 / self.by_kind[k].floor) for k, w in weights.items()), np.full(1, 1e-12))
        mean = np.expm1(-self.scores(weights) / total) / np.expm1(most[:, None] / total)
        found: FloatArray = np.clip(mean.round(12), 0, 1)
        return found
