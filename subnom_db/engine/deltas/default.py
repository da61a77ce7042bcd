"""The default Δ: every kind of evidence that applies, weighed by one fitted model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import BoolArray
from ...model.graph import Subgraph
from ..calibration.probability import Numbers
from ..context.alignment import CONNECTIONS, POSITIONS
from ..fitted import NUMBERS
from ..settings import DeltaSettings
from .belief import probability
from .evidence.copies import GraphMatching
from .evidence.edges import BlockModel, Neighbourhoods, Signature
from .evidence.reading import Blocks, Evidence, Reading
from .evidence.surroundings import Aligned, Cut, Role
from .evidence.values import Amounts, ChosenFeatures, SameVertices
from .found import Found
from .model import Readings
from .protocol import Comparison
from .weighed import Weighed

ALIGNED: tuple[Evidence, ...] = Aligned(POSITIONS), Aligned(CONNECTIONS)
CHEAP: tuple[Evidence, ...] = (
    Signature(),
    Neighbourhoods(),
    Cut(),
    Role(),
    Amounts(),
    SameVertices(),
    ChosenFeatures(),
)
COSTLY: tuple[Evidence, ...] = BlockModel(), GraphMatching()

SETTLED = 0.7
"""Where the alignments have this share, the costly evidence is not read."""


class DefaultDelta:
    affordable = 200
    evidence: Sequence[Evidence] = (*ALIGNED, *CHEAP, *COSTLY)

    def __init__(self, settings: DeltaSettings, evidence: Sequence[Evidence] | None = None) -> None:
        self.settings = settings
        self.evidence = self.evidence if evidence is None else evidence

    def describe(self, block: Subgraph, /) -> Subgraph:
        # What matters is shared between blocks, so all the work is in `compare`.
        return block

    def compare(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], /) -> Comparison:
        readings = self.read(Blocks(examples, candidates, self.settings))
        shares = readings.shares(NUMBERS)
        return Weighed(
            readings.delta(shares),
            {kind: reading.delta for kind, reading in readings.by_kind.items()},
            probability(readings, shares, NUMBERS),
            shares=shares,
            phrases={kind: reading.phrase for kind, reading in readings.by_kind.items()},
        ).for_examples(np.arange(len(examples)))

    def read(self, blocks: Blocks, *, spare_costly: bool = True) -> Readings:
        found: dict[str, Reading] = {}
        searched = np.array([isinstance(block, Found) for block in blocks.candidates])
        facts = {
            "same graph": 1.0 * blocks.same_graph,
            "searched": 1.0 * searched,
            "size": blocks.example_size,
        }
        readings = Readings(found, blocks.eligible, facts)
        wanted = np.ones(len(blocks.examples), dtype=bool)
        gap = blocks.labelled.label_gap(len(blocks.examples))
        for evidence in self.evidence:
            if evidence is COSTLY[0] and spare_costly:
                wanted = unsettled(readings, NUMBERS)
            if (reading := evidence.read(blocks, wanted)) and np.any(reading.applies):
                # However well the rest agrees, blocks of other types or signs are that far apart.
                found[evidence.name] = replace(reading, delta=reading.delta + gap * (1 - reading.delta))
        return readings


def unsettled(readings: Readings, numbers: Numbers) -> BoolArray:
    """The examples for which the costly evidence could still change the order."""
    return readings.aligned(readings.shares(numbers)) < SETTLED
