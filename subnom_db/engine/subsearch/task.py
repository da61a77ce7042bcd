"""What every method of cleaning is given, and what it hands back."""

import time
from dataclasses import dataclass, field
from enum import IntEnum

from ...model.arrays import BoolArray, FloatArray, IntArray
from .blocks import BlockAssignment
from .links import LabelledLinks
from .rings import Ring


@dataclass(frozen=True)
class CleaningTask:
    """A graph and the settings, with the fraction of outliers turned into their number."""

    links: LabelledLinks
    communities: int | None
    outliers: int | None
    corrected: bool | None
    """Whether degrees may vary within a community. None leaves that to the data."""
    seed: int
    deadline: float = float("inf")
    """On the wall clock, which the workers of a cluster share."""

    @property
    def out_of_time(self) -> bool:
        return time.time() > self.deadline


class Cause(IntEnum):
    """The kinds of evidence against a vertex."""

    MISFIT, SPAM, BACKGROUND, SURPLUS, RING = range(5)


@dataclass(frozen=True, eq=False)
class StartResult:
    """Where one start ended. It leaves the graph out, since it may travel back from a worker."""

    labels: IntArray
    """Outliers have one too: the community that they are measured against."""
    kept: BoolArray
    corrected: bool
    trace: list[float]
    """The cost of the current subgraph after each evaluation."""
    log_odds: FloatArray
    """That each vertex is an outlier."""
    causes: IntArray
    undecided: BoolArray
    """Whose links say nothing of their community."""
    rings: list[Ring] = field(default_factory=list)
    blocks_apart: list[IntArray] = field(default_factory=list)
    """The members of each block that is no community."""
    connectivity: FloatArray | None = None
    """Γ̂ by the beliefs, where labels are too unsure to count links by."""

    def blocks(self, links: LabelledLinks) -> BlockAssignment:
        return BlockAssignment(links, self.labels, self.kept, self.corrected)
