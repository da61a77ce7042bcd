"""What every method is given, and what it hands back."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from ...model.arrays import BoolArray, IntArray, Sparse
from .blocks import Blocks


@dataclass(frozen=True)
class Problem:
    links: Sparse
    communities: int | None
    outliers: int | None
    corrected: bool
    seed: int
    deadline: float = float("inf")
    """On the wall clock, which the workers of a cluster share."""

    @property
    def late(self) -> bool:
        return time.time() > self.deadline


class Merit(NamedTuple):
    """What the default search ranks its results by. Lower is better throughout."""

    implausible: bool = False
    fit: float = 0.0
    tie_break: float = 0.0


@dataclass(frozen=True)
class Outcome:
    """Where one start ended. It leaves the graph out, since it may travel back from a worker."""

    labels: IntArray
    kept: BoolArray
    corrected: bool
    suspects: BoolArray
    trace: list[float]
    """The cost of the current subgraph after each evaluation."""
    excess: float
    merit: Merit

    @classmethod
    def of(
        cls, blocks: Blocks, trace: list[float], excess: float = 0, merit: Merit | None = None
    ) -> "Outcome":
        state = blocks.labels, blocks.kept, blocks.corrected, blocks.suspects
        return cls(*state, trace, excess, merit or Merit())

    def blocks(self, links: Sparse) -> Blocks:
        return Blocks(links, self.labels, self.kept, self.corrected, self.suspects)
