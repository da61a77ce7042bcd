"""Δ by how a block sits in its surroundings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.graph import Subgraph
from ...model.text import listed
from ..calibration.logistic import Signal, in_order, log_size, probability_of, standing
from ..context.features import chosen_features
from ..context.locate import Survey, survey
from ..context.matrices import blend, ramp
from ..context.roles import role_delta
from .protocol import Comparison, DeltaSettings, same_blocks

# Even a trusted alignment leaves this much to the rest, which orders the candidates that it misses.
_UNALIGNED_SHARE = 0.1
_FULL_TRUST = 0.8
_NEIGHBOURS_DISCOUNT = 0.5
# Chosen features count for less beside an alignment, which has drawn on them already.
_FEATURES_SHARE, _FEATURES_SHARE_ALIGNED = 0.5, 0.25


@dataclass(frozen=True)
class Fallback:
    """What a Δ goes by where no alignment tells anything."""

    delta: FloatArray
    evidence: dict[str, FloatArray]
    models: dict[str, FloatArray]
    """For each model of probability, how far it applies to each example."""
    used: list[str]
    copies: FloatArray | float = 0
    """From 0 to 1: how surely a candidate is a copy of the example, too close to be chance."""


class ContextDelta:
    """Aligns the two surroundings, and asks how well a candidate covers the place where the example lands."""

    def __init__(self, settings: DeltaSettings) -> None:
        self.settings = settings

    def describe(self, block: Subgraph, /) -> Subgraph:
        # What matters is shared between blocks, so all the work is in `compare`.
        return block

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        comparison, signals = self.weigh(examples, candidates)
        eligible = ~same_blocks(examples, candidates)
        return replace(comparison, probability=in_order(probability_of(signals), comparison.delta, eligible))

    def weigh(
        self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph]
    ) -> tuple[Comparison, dict[str, Signal]]:
        """The comparison, and what to compute its probabilities from."""
        features = chosen_features(self.settings, [*examples, *candidates])
        found = survey(examples, candidates, self.settings, features)
        fallback = self.fallback(examples, candidates, found.trust)
        evidence = {kind: 1 - overlap for kind, overlap in found.overlap_by_kind.items()} | fallback.evidence
        used = found.used + fallback.used
        unaligned = fallback.delta * (1 - _NEIGHBOURS_DISCOUNT * found.shared_neighbours)
        eligible = ~same_blocks(examples, candidates)
        if (found.shared_neighbours[eligible] > 0.05).any():
            evidence["shared neighbours"] = 1 - found.shared_neighbours
            used.append("shared neighbours")
        # A clear copy outweighs a doubtful alignment.
        found.trust = ramp(found.trust, 0, _FULL_TRUST) * (1 - 0.8 * (fallback.copies * eligible).max(axis=1))
        trust = found.trust[:, None]
        delta = blend(unaligned, 1 - found.overlap, (1 - _UNALIGNED_SHARE) * trust)
        if features is not None:
            unlike = evidence["features"] = features.delta(examples, candidates)
            delta = blend(
                delta, unlike, _FEATURES_SHARE + (_FEATURES_SHARE_ALIGNED - _FEATURES_SHARE) * trust
            )
            unaligned = blend(unaligned, unlike, _FEATURES_SHARE)
            used.append(f"the features {', '.join(features.names)}")
        signals = _signals(examples, candidates, eligible, found, unaligned, fallback.models)
        return Comparison(delta, evidence, used=listed(used)), signals

    def fallback(
        self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], trust: FloatArray
    ) -> Fallback:
        role = role_delta(examples, candidates)
        used = ["the blocks' sizes and ties"] if (trust < 0.5).any() else []
        return Fallback(role, {"role": role}, {"role": np.ones(len(examples))}, used)


def _signals(
    examples: Sequence[Subgraph],
    candidates: Sequence[Subgraph],
    eligible: BoolArray,
    found: Survey,
    unaligned: FloatArray,
    models: dict[str, FloatArray],
) -> dict[str, Signal]:
    sizes = np.array([[example.size] for example in examples])
    signals = {}
    if found.trust.any():
        missed = np.log((1.02 - found.overlap) / (found.overlap + 0.02))
        terms = standing(missed, eligible, log_size(np.minimum(sizes, 20)), found.by_position)
        signals["aligned"] = Signal(terms, found.trust)
    distance = np.log(unaligned + 0.01)
    for name, share in models.items():
        if (weight := share * (1 - found.trust)).any():
            others = [log_size(sizes)]
            if name == "motif":
                smaller = np.minimum(sizes, [candidate.size for candidate in candidates])
                # The larger the blocks, the less of a difference is noise.
                others += [log_size(smaller), distance * (log_size(smaller) - 3).clip(0)]
            if name == "kind":
                # Small graphs are often copies by chance, and large ones never.
                others.append(ramp(unaligned, 0.2, 0) * ramp(sizes, 6, 30))
            signals[name] = Signal(standing(distance, eligible, *others), weight)
    return signals
