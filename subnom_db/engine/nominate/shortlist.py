"""The one stage that narrows many candidates to those worth comparing in full."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model.arrays import FloatArray, IntArray, groups
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ..context.alignment import alignment_cost
from ..context.locate import meetings, overlaps
from ..context.sides import Surroundings
from ..deltas.default import cheap_delta
from ..deltas.evidence.copies import likely_copies
from ..deltas.protocol import Delta
from ..describe.signature import nearest, signature_distances, signatures_of_blocks
from ..limits import (
    ALIGNED_PAIRS,
    ALIGNED_PARENTS,
    COMPARED_IN_FULL,
    COPIES_AT_ONCE,
    SHORTLIST,
    SHORTLIST_PAIRED,
    SHORTLIST_PULLED,
)


@dataclass(frozen=True)
class Pool:
    """All the candidates of a query, of which only a few need be pulled."""

    count: int
    pull: Callable[[IntArray], list[Subgraph]]
    """The candidates at these positions, in their host and with their parents."""
    signatures: Callable[[], FloatArray]
    """A row for each candidate."""
    parents: Callable[[], IntArray]
    """A number for each candidate, which siblings share."""

    @classmethod
    def of(cls, blocks: Sequence[Subgraph]) -> "Pool":
        numbers: dict[object, int] = {}
        return cls(
            len(blocks),
            lambda positions: [blocks[position] for position in positions.tolist()],
            lambda: signatures_of_blocks(blocks),
            lambda: np.array([numbers.setdefault(b.parent or b.host, len(numbers)) for b in blocks]),
        )


def shortlist(
    examples: Sequence[Subgraph], pool: Pool, delta: Delta[Any], settings: DeltaSettings, top: int
) -> IntArray:
    """The ascending positions of the candidates that `delta` should compare, to find the first `top`.

    They are those where the surroundings put an example, the nearest by all the evidence that is cheap,
    and the likeliest copies. With few candidates, or `settings.exhaustive`, they are all.
    """
    affordable = getattr(delta, "affordable", COMPARED_IN_FULL)
    length = max(min(SHORTLIST, affordable // 2), top + len(examples))
    if settings.exhaustive or pool.count <= max(affordable, length):
        return np.arange(pool.count)
    positions: IntArray = np.arange(pool.count)
    if not (
        settings.features or settings.key or any(e.host.vertex_types or e.host.edge_types for e in examples)
    ):
        # The stored signatures know nothing of types and properties, and can otherwise stand in for the rest.
        distances = signature_distances(signatures_of_blocks(examples), pool.signatures())
        positions = nearest(distances.min(axis=0), SHORTLIST_PULLED * length)
    pulled = pool.pull(positions)
    cheap = cheap_delta(examples, pulled, settings)
    kept = [positions[nearest(cheap.min(axis=0).round(9), length)]]
    for example, own in zip(examples, cheap, strict=True):
        if not (settings.key or example.host.vertex_types):
            near = nearest(own.round(9), SHORTLIST_PAIRED * length)
            kept.append(positions[near[likely_copies(example, [pulled[n] for n in near])[:COPIES_AT_ONCE]]])
        if families := list(_alignable(example, pool, settings)):
            placed = np.concatenate(families)
            blocks = pool.pull(placed)
            for overlap in overlaps([example], blocks, meetings([example], blocks, settings)).values():
                best = nearest(-overlap.covered[0], length)
                kept.append(placed[best[overlap.covered[0, best] > 0]])
    union: IntArray = np.unique(np.concatenate(kept))
    return union


def _alignable(example: Subgraph, pool: Pool, settings: DeltaSettings) -> Iterator[IntArray]:
    """The families of siblings whose surroundings can tell something about the example, within the budget."""
    if example.size == example.host.n_vertices:
        return
    parents = pool.parents()
    families = groups(parents) if np.ptp(parents) else [np.arange(pool.count)]
    if len(families) > ALIGNED_PARENTS:
        # Pulling a parent is costly, so the total size of its blocks stands in for its own.
        sizes = np.exp(pool.signatures()[:, 0])
        totals = np.array([sizes[family].sum() for family in families])
        wanted = example.parent.size if example.parent else example.host.n_vertices
        families = [families[n] for n in nearest(np.abs(np.log(totals / wanted)), ALIGNED_PARENTS)]
    around, priced = Surroundings(), []
    for family, block in zip(families, pool.pull(np.array([f[0] for f in families])), strict=True):
        sides = around.sides(example, around.enclosing(block))
        if sides is not None and (cost := alignment_cost(sides, example, settings)):
            priced.append((abs(np.log(sides.source.size / sides.target.size)), cost, sides, family))
    paid: dict[object, int] = {}
    for _, cost, sides, family in sorted(priced, key=lambda each: each[0]):
        if sides in paid or sum(paid.values()) + cost <= ALIGNED_PAIRS:
            paid[sides] = cost
            yield family
