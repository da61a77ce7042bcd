"""A Δ that weighs kinds of evidence as fitted to pairs that are known to match. See learning.py."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...model.text import listed
from ..calibration.probability import standing_of_logs
from ..describe.signature import SIGNATURE_PARTS, signature_distances
from ..fitted import NUMBERS
from ..kernels.logistic import logistic
from .default import COSTLY, DefaultDelta
from .evidence.features import feature_delta
from .evidence.measurement import BlockPairs, squashed
from .protocol import Comparison, same_blocks

CALIBRATION_SIGNS = np.array([1, -1, 1, -1, -1])
FLOOR = 0.05
"""Added to each Δ before its logarithm is taken."""

_VERSION = 1
_FEATURE = "feature "
_NOT_LEARNED = ("signature", "features")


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
        self.settings = replace(given, use_coordinates=given.use_coordinates and model.use_coordinates)
        if unlearned := [name for name in given.features if _FEATURE + name not in model.weights]:
            raise InputError(f"A learned Δ has its own features, and {unlearned[0]!r} is not among them.")

    def describe(self, block: Subgraph, /) -> Subgraph:
        return block

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        weights = self.model.weights
        evidence = gather_evidence(examples, candidates, weights, self.settings)
        distance = log_deltas(evidence) @ np.array(list(weights.values()))
        terms = calibration_terms(distance, ~same_blocks(examples, candidates))
        used = listed([f"{kind} {weight:.0%}" for kind, weight in weights.items()])
        delta = np.clip((np.exp(distance) - FLOOR).round(12), 0, 1)
        return Comparison(
            delta, evidence, logistic(terms @ self.model.calibration), f"learned weights: {used}"
        )


def calibration_terms(distance: FloatArray, eligible: BoolArray) -> FloatArray:
    """(examples, candidates, terms), in the order and with the signs of `LearnedModel.calibration`."""
    terms = np.broadcast_arrays(*standing_of_logs(distance, eligible).values())
    found: FloatArray = np.stack(terms, axis=-1) * CALIBRATION_SIGNS
    return found


def evidence_kinds(features: Sequence[str]) -> list[str]:
    """What a Δ can be learned from, the default Δ first."""
    parts = [each.name for each in DefaultDelta.evidence if each.name not in _NOT_LEARNED]
    return ["default", *parts, *SIGNATURE_PARTS, *(_FEATURE + name for name in dict.fromkeys(features))]


def gather_evidence(
    examples: Sequence[Subgraph],
    candidates: Sequence[Subgraph],
    kinds: Collection[str],
    settings: DeltaSettings,
) -> dict[str, FloatArray]:
    """Each of `kinds` as a Δ, with NaN where it was not measured."""
    blocks = BlockPairs(examples, candidates, replace(settings, features=()))
    costly = any(each.name in kinds for each in COSTLY)
    measured = DefaultDelta(blocks.settings).measure(blocks, spare_costly=not costly)
    found = {kind: each.reported for kind, each in measured.by_kind.items()}
    found["default"] = measured.delta(measured.weights(NUMBERS))
    for kind in kinds:
        if kind in SIGNATURE_PARTS:
            parts = (side[:, SIGNATURE_PARTS[kind]] for side in blocks.signatures)
            found[kind] = squashed(signature_distances(*parts))
        elif kind.startswith(_FEATURE):
            found[kind] = feature_delta([kind.removeprefix(_FEATURE)], examples, candidates)
    return {kind: found.get(kind, np.full(blocks.shape, np.nan)) for kind in kinds}


def log_deltas(evidence: Mapping[str, FloatArray]) -> FloatArray:
    """(examples, candidates, kinds). A kind that was not measured favours no candidate."""
    found: FloatArray = np.log(np.nan_to_num(np.stack(list(evidence.values()), axis=-1), nan=1) + FLOOR)
    return found


def open_learned(data: bytes, settings: DeltaSettings) -> LearnedDelta:
    return LearnedDelta(LearnedModel.from_bytes(data), settings)
