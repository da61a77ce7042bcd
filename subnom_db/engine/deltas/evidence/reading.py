"""What a kind of evidence is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from ....model.arrays import BoolArray, FloatArray
from ....model.graph import Subgraph
from ...context.locate import Overlap, overlaps
from ...describe.neighbourhoods import Labelled
from ...describe.signature import signatures_of_blocks
from ...settings import DeltaSettings
from ..protocol import same_blocks


class Blocks:
    """The blocks of one comparison, with the descriptions that several kinds of evidence share."""

    def __init__(
        self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], settings: DeltaSettings
    ) -> None:
        self.examples, self.candidates, self.settings = examples, candidates, settings
        self.shape = len(examples), len(candidates)

    @cached_property
    def signatures(self) -> tuple[FloatArray, FloatArray]:
        return signatures_of_blocks(self.examples), signatures_of_blocks(self.candidates)

    @cached_property
    def labelled(self) -> Labelled:
        """The examples, then the candidates."""
        return Labelled.of([block.graph for block in (*self.examples, *self.candidates)])

    @cached_property
    def overlaps(self) -> dict[str, Overlap]:
        return overlaps(self.examples, self.candidates, self.settings)

    @cached_property
    def eligible(self) -> BoolArray:
        """False where the candidate is the example."""
        return ~same_blocks(self.examples, self.candidates)

    @cached_property
    def same_graph(self) -> BoolArray:
        return np.array([[ours.host is theirs.host for theirs in self.candidates] for ours in self.examples])

    @cached_property
    def example_size(self) -> FloatArray:
        """A column of logarithms, 0 at 20 vertices. It stays within the sizes fitted on."""
        found: FloatArray = np.log(np.clip([[example.size] for example in self.examples], 3, 700) / 20)
        return found


@dataclass(frozen=True)
class Reading:
    delta: FloatArray
    """(examples, candidates): the Δ by this evidence alone."""
    phrase: str
    """For the note that says what was compared."""
    signs: Mapping[str, FloatArray] = field(default_factory=dict)
    """Numbers that tell how far to believe it, the higher the more. They broadcast to `delta`."""
    applies: BoolArray | bool = True
    """To which examples."""
    way: FloatArray | float = field(default=1.0, kw_only=True)
    """For an alignment, the chance that it runs the way round that points to the candidate."""
    floor: float = 0.1
    """Added to the Δ before its logarithm is taken, so that differences far below it count little."""

    @cached_property
    def logs(self) -> FloatArray:
        found: FloatArray = np.log1p(self.delta / self.floor)
        return found


class Evidence(Protocol):
    name: str

    def read(self, blocks: Blocks, wanted: BoolArray) -> Reading | None:
        """None where it does not apply. It need not read the examples that are not `wanted`."""


def squashed(distance: FloatArray) -> FloatArray:
    """A distance as a Δ."""
    return distance / (1 + distance)
