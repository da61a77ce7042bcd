"""A Δ that weighs kinds of evidence as fitted to pairs that are known to match. See learning.py."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from ...model.arrays import FloatArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.text import listed
from ..calibration.fitting import logistic
from ..calibration.logistic import standing
from ..context.features import Features
from ..context.roles import role_delta
from .default import DefaultDelta
from .protocol import Comparison, DeltaSettings, same_blocks

FLOOR = 0.05
"""Added to each Δ before its logarithm is taken."""

_VERSION = 1
_FEATURE = "feature "
_FROM_DEFAULT = ("default", "positions", "connections", "shared neighbours")
_FROM_SIGNATURE = ("size", "density", "degrees", "shape", "weights", "direction")


@dataclass(frozen=True)
class LearnedModel:
    weights: dict[str, float]
    """For each kind of evidence that counts. They are positive and add up to 1."""
    calibration: tuple[float, ...]
    use_coordinates: bool = True
    version: int = _VERSION

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "LearnedModel":
        try:
            model = msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"The learned Δ is damaged: {error}.") from None
        if model.version != _VERSION:
            raise InputError("The Δ was learned by another release of subnom-db. Learn it again.")
        return model


class LearnedDelta:
    """The weighted geometric mean of several Δs."""

    affordable = DefaultDelta.affordable

    def __init__(self, model: LearnedModel, settings: DeltaSettings | None = None) -> None:
        given = settings or DeltaSettings()
        self.model = model
        self.settings = DeltaSettings(
            given.seed, given.features, given.use_coordinates and model.use_coordinates
        )
        if unlearned := [name for name in given.features if _FEATURE + name not in model.weights]:
            raise InputError(f"A learned Δ has its own features, and {unlearned[0]!r} is not among them.")

    def describe(self, block: Subgraph, /) -> Subgraph:
        return block

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        weights = self.model.weights
        evidence = gather_evidence(examples, candidates, weights, self.settings)
        distance = np.sum(
            [weight * np.log(evidence[kind] + FLOOR) for kind, weight in weights.items()], axis=0
        )
        terms = standing(distance, ~same_blocks(examples, candidates))
        used = listed([f"{kind} {weight:.0%}" for kind, weight in weights.items()])
        delta = np.clip((np.exp(distance) - FLOOR).round(12), 0, 1)
        return Comparison(
            delta, evidence, logistic(terms @ self.model.calibration), f"learned weights: {used}"
        )


def evidence_kinds(features: Sequence[str]) -> list[str]:
    """What a Δ can be learned from, the default Δ first."""
    own = [*_FROM_SIGNATURE, "graph matching", "block model"]
    return [*_FROM_DEFAULT, "role", *own, *(_FEATURE + name for name in dict.fromkeys(features))]


def gather_evidence(
    examples: Sequence[Subgraph],
    candidates: Sequence[Subgraph],
    kinds: Collection[str],
    settings: DeltaSettings,
) -> dict[str, FloatArray]:
    """Each of `kinds` as a Δ. One that the data does not offer is 1 throughout, and so changes no order."""
    from ..describe.signature import SIGNATURE_PARTS, signature_distances
    from .own_edges import Descriptions

    found: dict[str, FloatArray] = {}
    if set(kinds) & set(_FROM_DEFAULT):
        plain = DeltaSettings(settings.seed, use_coordinates=settings.use_coordinates)
        comparison = DefaultDelta(plain).compare(examples, candidates)
        found = {kind: comparison.evidence[kind] for kind in _FROM_DEFAULT if kind in comparison.evidence}
        found["default"] = comparison.delta
    described = Descriptions(examples, candidates)
    for kind in kinds:
        if kind in _FROM_SIGNATURE:
            distance = signature_distances(*(side[:, SIGNATURE_PARTS[kind]] for side in described.signatures))
            found[kind] = distance / (1 + distance)
        elif kind == "role":
            found[kind] = role_delta(examples, candidates)
        elif kind == "graph matching":
            found[kind] = described.disagreement(settings.seed)
        elif kind == "block model":
            found[kind] = described.motif_delta(np.arange(len(examples)))
        elif kind.startswith(_FEATURE):
            features = Features(
                [kind.removeprefix(_FEATURE)], (block.host for block in (*examples, *candidates))
            )
            found[kind] = features.delta(examples, candidates)
    return {kind: found.get(kind, np.ones((len(examples), len(candidates)))) for kind in kinds}


def open_learned(data: bytes, settings: DeltaSettings) -> LearnedDelta:
    return LearnedDelta(LearnedModel.from_bytes(data), settings)
