"""What a search by example returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.records import RuleRecord


@dataclass(frozen=True, eq=False)
class Occurrences:
    """Results, best first. Each list and array has an item for each."""

    members: list[IntArray]
    """Ascending positions in the scope's host."""
    example: IntArray
    """Which example it is closest to."""
    mapping: list[IntArray | None]
    """The position that stands for each of that example's members, or -1. None if they were not mapped."""
    exact: BoolArray
    delta: FloatArray
    probability: FloatArray
    evidence: Mapping[str, FloatArray]
    """Each kind of difference as a Δ of its own."""
    differences: Callable[[int], tuple[str, ...]]
    """The sentences that say how one result differs from its example."""
    complete: bool
    """Whether every exact occurrence is listed."""
    equal_places: int
    """How many of the places that the search met fit as well as the first."""
    used: str
    notes: tuple[str, ...] = ()
    edges: Sequence[IntArray | None] = ()
    """The positions of the edges that make each a match. Empty if that is all its edges, for every result."""
    rule: Sequence[int | None] = ()
    """The place in `rules` of the one that it fits."""
    rules: tuple[RuleRecord, ...] = ()
    conditions: tuple[tuple[str, float], ...] = ()
    """The name of each condition of those, and its chance of mattering."""

    def __len__(self) -> int:
        return len(self.members)
