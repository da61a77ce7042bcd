"""Queries whose right answers are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from ...model.arrays import IntArray
from ...model.errors import InputError, NotFoundError
from ...model.graph import Subgraph
from ..simulate.draw import draw
from ..simulate.models import paper_hsbm

HSBM_TRUTHS = ("motif", "twin")


@dataclass(frozen=True, eq=False)
class TrialCase:
    example: Subgraph
    truths: Sequence[Subgraph]
    """The blocks that it should find."""


@dataclass(frozen=True, eq=False)
class Task:
    """Queries on one scope, whose true blocks are `blocks`."""

    cases: Sequence[TrialCase]
    scope: Subgraph
    blocks: Sequence[Subgraph]

    @cached_property
    def standalone(self) -> dict[Subgraph, IntArray]:
        """Positions end to end for blocks that are graphs of their own, as subreddits are."""
        blocks = [block for block in self.blocks if block.host is not self.scope.host]
        stops = accumulate(block.size for block in blocks)
        return {block: np.arange(stop - block.size, stop) for block, stop in zip(blocks, stops, strict=True)}

    def positions(self, blocks: Iterable[Subgraph]) -> list[IntArray]:
        """Numbers for the blocks' vertices, equal only for the same vertex."""
        return [self.standalone.get(block, block.members) for block in blocks]


def hsbm_task(seed: int, truth: str = "motif", scale: float = 1.0) -> Task:
    """A draw of section 3.1.1, with block 1 as the example. The truth is its motif, or block 9 alone."""
    if truth not in HSBM_TRUTHS:
        raise NotFoundError.among("truth", truth, HSBM_TRUTHS)
    drawn = draw(paper_hsbm(seed, scale=scale), seed=seed)
    blocks = drawn.hierarchy.subgraphs_under(drawn.graph)
    example, *others = blocks
    alike = [block for block in others if drawn.motifs[block.path] == drawn.motifs[example.path]]
    truths = [block for block in alike if truth == "motif" or block.path == ("9",)]
    return Task([TrialCase(example, truths)], example.parent or Subgraph.whole(drawn.graph), blocks)


def paired_task(
    examples: Sequence[Subgraph],
    scope: Subgraph,
    blocks: Sequence[Subgraph],
    pairs: Iterable[tuple[str, str]] | None = None,
    min_size: int = 1,
) -> Task:
    """Each example should find the block with its own name or, given `pairs`, those paired with its name.

    A pair is left out if either block has fewer than `min_size` vertices.
    """
    example_named, block_named = ({block.path[-1]: block for block in side} for side in (examples, blocks))
    if pairs is None:
        pairs = [(name, name) for name in example_named if name in block_named]
    truths: dict[Subgraph, list[Subgraph]] = {}
    for first, second in dict.fromkeys(pairs):
        if first not in example_named:
            raise NotFoundError.among("example block", first, example_named)
        if second not in block_named:
            raise NotFoundError.among("block in the scope called", second, block_named)
        example, match = example_named[first], block_named[second]
        if example is not match and min(example.size, match.size) >= max(min_size, 1):
            truths.setdefault(example, []).append(match)
    if not truths:
        large = f" with {min_size} or more vertices" if min_size > 1 else ""
        raise InputError(
            f"No example{large} has a true match in the scope, other than itself. "
            "Matching blocks need equal names, or a row in `pairs`."
        )
    return Task(
        [TrialCase(example, truths[example]) for example in examples if example in truths], scope, blocks
    )
