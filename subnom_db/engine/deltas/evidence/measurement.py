"""What a kind of evidence is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ....model.graph import Graph, Subgraph
from ....model.requests import DeltaSettings
from ...context.locate import Meeting, Overlap, meetings, overlaps
from ...context.sides import indicators
from ...describe.neighbourhoods import Labelled
from ...describe.signature import signatures_of_blocks
from ...kernels.profiles import ties_by_class
from ..protocol import same_blocks

Ties: TypeAlias = list[Sparse]
"""(blocks, partners): summed weights. If all graphs are directed there are two, of ties out and ties in."""


class BlockPairs:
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
    def meetings(self) -> list[Meeting]:
        return meetings(self.examples, self.candidates, self.settings)

    @cached_property
    def overlaps(self) -> dict[str, Overlap]:
        return overlaps(self.examples, self.candidates, self.meetings)

    @property
    def placed(self) -> BoolArray:
        """The examples that an alignment puts somewhere."""
        placed = [overlap.measured.any(axis=1) for overlap in self.overlaps.values()]
        return np.asarray(np.any([np.zeros(len(self.examples), dtype=bool), *placed], axis=0))

    def ties(self, host: Graph, rows: IntArray | Sparse) -> Ties:
        """The ties of some vertices of `host`, or of the sets that are the rows of a matrix."""
        size = host.n_vertices
        ties = ties_by_class(host, rows, np.arange(size))
        if not host.directed:
            return [ties]
        leaving, entering = ties[:, :size], ties[:, size:]
        return [leaving, entering] if self._directed else [leaving + entering]

    def all_ties(self, blocks: Sequence[Subgraph]) -> Ties:
        """The ties of some of the examples or candidates, which are in one graph."""
        row_of, ties = self._ties[blocks[0].host]
        return [way[[row_of[block] for block in blocks]] for way in ties]

    def outer_ties(self, blocks: Sequence[Subgraph]) -> Ties:
        """`all_ties`, without those inside each block."""
        inside = indicators(Subgraph.whole(blocks[0].host), blocks)
        return [sparse.csr_array(way - way.multiply(inside)) for way in self.all_ties(blocks)]

    @cached_property
    def _ties(self) -> dict[Graph, tuple[dict[Subgraph, int], Ties]]:
        """Each graph's edges are read once, for all its blocks."""
        rows: dict[Graph, dict[Subgraph, int]] = {}
        for block in (*self.examples, *self.candidates):
            row_of = rows.setdefault(block.host, {})
            row_of.setdefault(block, len(row_of))
        return {
            host: (row_of, self.ties(host, indicators(Subgraph.whole(host), list(row_of))))
            for host, row_of in rows.items()
        }

    @cached_property
    def _directed(self) -> bool:
        return all(block.host.directed for block in (*self.examples, *self.candidates))

    @cached_property
    def eligible(self) -> BoolArray:
        """False where the candidate is the example."""
        return ~same_blocks(self.examples, self.candidates)

    @cached_property
    def same_graph(self) -> BoolArray:
        return np.array([[ours.host is theirs.host for theirs in self.candidates] for ours in self.examples])

    @cached_property
    def two_sides(self) -> BoolArray:
        """True where the two blocks have different parents, so that one can be the other's counterpart."""
        ours, theirs = (np.array(list(map(_parent, each))) for each in (self.examples, self.candidates))
        apart: BoolArray = (ours[:, None] != theirs).any(axis=2)
        return apart

    @cached_property
    def known_by_ties(self) -> BoolArray:
        """The examples whose ties to the rest of their graph say what they are.

        Counterparts have like ties. Communities of one kind do not, unless they have next to no edges inside.
        """
        return np.asarray(self.hollow | self.two_sides.any(axis=1))

    @cached_property
    def hollow(self) -> BoolArray:
        """The examples with next to no edges inside, as a cell type often is."""
        return np.array([2 * example.graph.n_edges < example.size for example in self.examples])

    @cached_property
    def example_size(self) -> FloatArray:
        """A column of logarithms, 0 at 20 vertices. It stays within the sizes fitted on."""
        found: FloatArray = np.log(np.clip([[example.size] for example in self.examples], 3, 700) / 20)
        return found


def _parent(block: Subgraph) -> tuple[int, int, int]:
    """The same numbers for siblings, even if each was given a parent object of its own."""
    if block.parent is None:
        return id(block.host), block.host.n_vertices, 0
    return id(block.host), block.parent.size, int(block.parent.members[0])


@dataclass(frozen=True)
class Measurement:
    delta: FloatArray
    """(examples, candidates): the Δ by this evidence alone."""
    phrase: str
    """For the note that says what was compared."""
    signs: Mapping[str, FloatArray] = field(default_factory=dict)
    """Numbers that tell how far to believe it, the higher the more. They broadcast to `delta`."""
    applies: BoolArray | bool = True
    """To which examples."""
    measured: BoolArray | bool = field(default=True, kw_only=True)
    """For which of their candidates. The others were ruled out more cheaply, and rank as at a Δ of 1."""
    way: FloatArray | float = field(default=1.0, kw_only=True)
    """For an alignment, the chance that it runs the way round that points to the candidate."""
    mutual: FloatArray | float = field(default=0.0, kw_only=True)
    """The share of the vertices most like the candidate that are the example's, where that was checked."""
    rival: FloatArray | float = field(default=1.0, kw_only=True)
    """A column: the Δ between the closest candidate and its own nearest among the others, where measured."""
    floor: float = 0.1
    """Added to the Δ before its logarithm is taken, so that differences far below it count little."""

    @property
    def reported(self) -> FloatArray:
        """`delta`, with NaN where it was not measured."""
        return np.where(np.reshape(self.applies, (-1, 1)) & self.measured, self.delta, np.nan)

    @cached_property
    def logs(self) -> FloatArray:
        found: FloatArray = np.log1p(self.delta / self.floor)
        return found


class EvidenceKind(Protocol):
    name: str

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        """None where it does not apply. It need not read the examples that are not `wanted`."""


def squashed(distance: FloatArray) -> FloatArray:
    """A distance as a Δ."""
    return distance / (1 + distance)
