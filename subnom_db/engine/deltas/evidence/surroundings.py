"""Evidence from how a block sits in its graph."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ....model.arrays import BoolArray, FloatArray, IntArray
from ....model.graph import Graph, Subgraph
from ...describe.signature import signature_distances
from .measurement import BlockPairs, Measurement, squashed

# Among many candidates, some agree with the example in one or two numbers by luck alone.
_FLOOR = 0.3

_degrees: WeakKeyDictionary[Graph, IntArray] = WeakKeyDictionary()


class Aligned:
    """How well a candidate covers the place where the example lands, once the surroundings are aligned."""

    def __init__(self, name: str) -> None:
        self.name = name

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        if (found := blocks.overlaps.get(self.name)) is None:
            return None
        applies = found.measured.any(axis=1)
        return Measurement(
            1 - found.covered, found.phrase, found.signs, applies, measured=found.measured, way=found.way
        )


class Cut:
    """How far a block is cut off from its surroundings. It applies where edges leave the blocks."""

    name = "cut"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        if not (applies := _surrounded(blocks)).any():
            return None
        ours, theirs = (_ties(each)[:, 0] for each in (blocks.examples, blocks.candidates))
        signs = {"both are communities": np.minimum(ours[:, None], theirs)}
        return Measurement(
            np.abs(ours[:, None] - theirs), "how the blocks are cut off", signs, applies, _FLOOR
        )


class Role:
    """A block's size, degree and balance of arcs, against its own graph. It applies to counterparts."""

    name = "role"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        applies = _surrounded(blocks) & (blocks.known_by_ties | blocks.placed)
        if not applies.any():
            return None
        distance = signature_distances(_ties(blocks.examples)[:, 1:], _ties(blocks.candidates)[:, 1:])
        return Measurement(squashed(distance), "the blocks' parts in their graphs", {}, applies, _FLOOR)


def _surrounded(blocks: BlockPairs) -> BoolArray:
    """The examples that are part of a graph, unless the candidates are all separate graphs."""
    tied = any(b.size < b.host.n_vertices and _ends(b).sum() > 2 * b.graph.n_edges for b in blocks.candidates)
    return np.array([tied and example.size < example.host.n_vertices for example in blocks.examples])


def _ties(blocks: Sequence[Subgraph]) -> FloatArray:
    """For each block: one minus its conductance, its relative size and degree, and its net flow outward."""
    rows = []
    for block in blocks:
        host, (leaving, entering) = block.host, _ends(block)
        volume, share = max(leaving + entering, 1), block.size / host.n_vertices
        degree = volume / share / max(2 * host.n_edges, 1)
        flow = host.directed * (leaving - entering) / volume
        rows.append([2 * block.graph.n_edges / volume, np.log(share), np.log(degree + 0.1), 2 * flow])
    return np.array(rows)


def _ends(block: Subgraph) -> IntArray:
    """How many of the host's edges start in the block, and how many end there."""
    if (host := block.host) not in _degrees:
        counts = [np.bincount(ends, minlength=host.n_vertices) for ends in (host.sources, host.targets)]
        _degrees[host] = np.column_stack(counts)
    found: IntArray = _degrees[host][block.members].sum(axis=0)
    return found
