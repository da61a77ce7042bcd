"""The default Δ: every kind of evidence that applies, weighed by one fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...model.text import listed
from ..calibration.probability import Numbers
from ..context.alignment import CONNECTIONS, POSITIONS
from ..fitted import NUMBERS
from ..limits import COMPARED_BY_DEFAULT
from .belief import probability
from .evidence.copies import GraphMatching
from .evidence.edges import BlockModelGap, Neighbourhoods, Signature
from .evidence.features import ChosenFeatures
from .evidence.measurement import BlockPairs, EvidenceKind
from .evidence.partners import PartnerTypes, SharedPartners
from .evidence.surroundings import Aligned, Cut, Role
from .evidence.values import Amounts, SameVertices
from .found import Found
from .model import SETTLED, Measurements, Weights
from .protocol import Comparison

ALIGNED: tuple[EvidenceKind, ...] = Aligned(POSITIONS), Aligned(CONNECTIONS), SharedPartners()
CHEAP: tuple[EvidenceKind, ...] = (
    Signature(),
    Neighbourhoods(),
    Cut(),
    Role(),
    PartnerTypes(),
    Amounts(),
    SameVertices(),
    ChosenFeatures(),
)
COSTLY: tuple[EvidenceKind, ...] = BlockModelGap(), GraphMatching()

_WORTH_NAMING = 0.1
"""The note names the kinds of evidence that have this share of the weight."""


@dataclass(frozen=True)
class WeighedComparison(Comparison):
    """A comparison in which each example had its own mix of evidence."""

    weights: Weights = field(default_factory=dict)
    phrases: Mapping[str, str] = field(default_factory=dict)

    def for_examples(self, rows: IntArray) -> Comparison:
        """With only the evidence that applied to these, and a note that names what counted."""
        total = sum(self.weights.values())
        share = {kind: float((weight / total)[rows].max()) for kind, weight in self.weights.items()}
        named = [kind for kind in share if share[kind] >= _WORTH_NAMING or kind == ChosenFeatures.name]
        used = listed([self.phrases[kind] for kind in sorted(named, key=lambda kind: -share[kind])])
        return replace(self, evidence={k: v for k, v in self.evidence.items() if share[k]}, used=used)


class DefaultDelta:
    """Measures each kind of `evidence` that applies. `model.py` weighs them, and `belief.py` judges them."""

    affordable = COMPARED_BY_DEFAULT
    evidence: Sequence[EvidenceKind] = (*ALIGNED, *CHEAP, *COSTLY)

    def __init__(self, settings: DeltaSettings, evidence: Sequence[EvidenceKind] | None = None) -> None:
        self.settings = settings
        self.evidence = self.evidence if evidence is None else evidence

    def describe(self, block: Subgraph, /) -> Subgraph:
        # What matters is shared between blocks, so all the work is in `compare`.
        return block

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        measured = self.measure(BlockPairs(examples, candidates, self.settings))
        weights = measured.weights(NUMBERS)
        return WeighedComparison(
            measured.delta(weights),
            {kind: each.reported for kind, each in measured.by_kind.items()},
            probability(measured, weights, NUMBERS),
            weights=weights,
            phrases={kind: each.phrase for kind, each in measured.by_kind.items()},
        ).for_examples(np.arange(len(examples)))

    def measure(self, blocks: BlockPairs, *, spare_costly: bool = True) -> Measurements:
        facts = {
            "same graph": 1.0 * blocks.same_graph,
            "two sides": 1.0 * blocks.two_sides,
            "searched": np.array([1.0 * isinstance(block, Found) for block in blocks.candidates]),
            "size": blocks.example_size,
        }
        measured = Measurements({}, blocks.eligible, facts)
        wanted = np.ones(len(blocks.examples), dtype=bool)
        gap = blocks.labelled.label_gap(len(blocks.examples))
        for kind in self.evidence:
            if kind in COSTLY and spare_costly:
                wanted = measured.aligned(NUMBERS) < SETTLED
            if (found := kind.measure(blocks, wanted)) and np.any(found.applies):
                # However well the rest agrees, blocks of other types or signs are that far apart.
                measured.by_kind[kind.name] = replace(found, delta=found.delta + gap * (1 - found.delta))
        return measured


def cheap_delta(
    examples: Sequence[Subgraph], candidates: Sequence[Subgraph], settings: DeltaSettings
) -> FloatArray:
    """The default Δ by the cheap evidence alone, with nothing aligned and nothing checked."""
    blocks = BlockPairs(examples, candidates, settings)
    blocks.meetings = []
    measured = DefaultDelta(settings, CHEAP).measure(blocks)
    return measured.delta(measured.weights(NUMBERS))


class ContextDelta(DefaultDelta):
    """The default Δ on the alignments. Signatures, cuts and roles stand in where those tell nothing."""

    evidence = (*ALIGNED, Signature(), Cut(), Role(), ChosenFeatures())


def as_queried(measured: Measurements, numbers: Numbers) -> Measurements:
    """Full measurements, without the costly evidence where a query would have spared it."""
    wanted, costly = measured.aligned(numbers) < SETTLED, [kind.name for kind in COSTLY]
    spared = {k: replace(m, applies=m.applies & wanted) for k, m in measured.by_kind.items() if k in costly}
    return replace(measured, by_kind=measured.by_kind | spared)
