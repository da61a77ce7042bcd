"""What a Δ is: describe each block once, then compare many descriptions at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.graph import Subgraph

Description = TypeVar("Description")


@dataclass(frozen=True)
class Comparison:
    """Every array has shape (examples, candidates)."""

    delta: FloatArray
    """In [0, 1]; lower is closer."""
    evidence: Mapping[str, FloatArray] = field(default_factory=dict)
    """Each kind of evidence, under a plain name, as a Δ of its own. NaN where it was not measured."""
    probability: FloatArray | None = None
    """The chance of a true match, where the Δ can tell. Otherwise the ranking estimates it from `delta`."""
    used: str = ""
    """What the comparison drew on, as a phrase for the user."""


class Delta(Protocol[Description]):
    def describe(self, block: Subgraph, /) -> Description: ...

    def compare(
        self, examples: Sequence[Description], candidates: Sequence[Description], /
    ) -> Comparison: ...


def same_blocks(examples: Sequence[Subgraph], candidates: Sequence[Subgraph]) -> BoolArray:
    """(examples, candidates): where the two are the same vertices of the same graph."""
    rows: dict[tuple[object, int, int], list[int]] = {}
    for row, example in enumerate(examples):
        rows.setdefault(_outline(example), []).append(row)
    same = np.zeros((len(examples), len(candidates)), dtype=bool)
    for column, candidate in enumerate(candidates):
        for row in rows.get(_outline(candidate), ()):
            same[row, column] = np.array_equal(examples[row].members, candidate.members)
    return same


def _outline(block: Subgraph) -> tuple[object, int, int]:
    return block.host, block.size, int(block.members[0]) if block.size else -1
