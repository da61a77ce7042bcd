"""What a Δ is: describe each block once, then compare many descriptions at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from ...model.arrays import FloatArray
from ...model.graph import Subgraph

Description = TypeVar("Description")


@dataclass(frozen=True)
class DeltaSettings:
    """The choices of a query that a Δ may use. Every Δ is built from one of these."""

    seed: int = 0
    features: tuple[str, ...] = ()
    """Vertex properties to compare."""
    use_coordinates: bool = True


@dataclass(frozen=True)
class Comparison:
    """Every array has shape (examples, candidates)."""

    delta: FloatArray
    """In [0, 1]; lower is closer."""
    evidence: Mapping[str, FloatArray] = field(default_factory=dict)
    """Each kind of evidence, under a plain name, as a Δ of its own."""
    probability: FloatArray | None = None
    """The chance of a true match, where the Δ can tell. Otherwise the ranking estimates it from `delta`."""
    used: str = ""
    """What the comparison drew on, as a phrase for the user."""


class Delta(Protocol[Description]):
    def describe(self, block: Subgraph, /) -> Description: ...

    def compare(
        self, examples: Sequence[Description], candidates: Sequence[Description], /
    ) -> Comparison: ...
