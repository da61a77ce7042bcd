"""Chooses which surroundings of an example are laid over which surroundings of a candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import log

import numpy as np
from scipy import sparse

from ...model.arrays import IntArray, Sparse
from ...model.graph import Graph, Subgraph

# Going up a level must make the two sides this much more alike in log size.
_CLIMB_COST = 0.25
# A hemisphere on a fine atlas can be as large as a brain on a coarse one, and is still a hemisphere.
_PART_ON_WHOLE_COST = 0.72


@dataclass(frozen=True, eq=False)
class Sides:
    """The surroundings of an example and of a candidate. In one graph they are disjoint or the same."""

    source: Subgraph
    target: Subgraph

    @property
    def is_symmetry(self) -> bool:
        """Whether one set of vertices is laid over itself, so that only a symmetry can tell anything."""
        return self.source is self.target

    @property
    def shares_host(self) -> bool:
        return self.source.host is self.target.host

    @cached_property
    def is_crossed(self) -> bool:
        """Whether edges run between two different sides."""
        if self.is_symmetry or not self.shares_host:
            return False
        adjacency, both = self.source.host.adjacency, (self.source, self.target)
        return any(
            (places(to, adjacency[start.members].indices) >= 0).any() for start, to in (both, both[::-1])
        )


class Surroundings:
    """Gives the same `Sides` object for the same surroundings, so that each is aligned once."""

    def __init__(self) -> None:
        self._sets: dict[tuple[Graph, bytes], Subgraph] = {}
        self._chains: dict[Subgraph | Graph, list[Subgraph]] = {}
        self._remainders: dict[tuple[Subgraph, Subgraph], Subgraph] = {}
        self._pairs: dict[tuple[Subgraph, Subgraph], Sides] = {}

    def enclosing(self, block: Subgraph) -> list[Subgraph]:
        """The blocks that enclose `block` and are larger, nearest first. Empty for a whole graph."""
        return [around for around in self.chain(block.parent or block.host) if around.size > block.size]

    def chain(self, start: Subgraph | Graph) -> list[Subgraph]:
        """`start` and whatever encloses it, up to the whole graph."""
        if start not in self._chains:
            if isinstance(start, Graph):
                self._chains[start] = [self._intern(start, np.arange(start.n_vertices))]
            else:
                own = self._intern(start.host, start.members)
                self._chains[start] = list(dict.fromkeys([own, *self.chain(start.parent or start.host)]))
        return self._chains[start]

    def sides(self, example: Subgraph, targets: list[Subgraph]) -> Sides | None:
        """What to align for candidates that `targets` enclose. None if either has no surroundings."""
        sources = self.enclosing(example)
        if not sources or not targets:
            return None
        if example.host is not targets[0].host:
            return self._nearest(sources, targets)
        shared = next(around for around in sources if around in targets or around is sources[-1])
        options = self._apart(example, sources, targets, shared)
        _, source, target = min(options, key=lambda option: option[0], default=(0, shared, shared))
        sides = self._pair(source, target)
        if source in sources and target in targets and not (sides.is_symmetry or sides.is_crossed):
            # Parts with no edge between them, such as two scans in one graph, are graphs of their own.
            return self._nearest(sources[: sources.index(source) + 1], targets[: targets.index(target) + 1])
        return sides

    def _nearest(self, sources: list[Subgraph], targets: list[Subgraph]) -> Sides:
        """In two graphs: the closest surroundings that are alike in size."""

        def cost(steps: tuple[int, int]) -> float:
            source, target = sources[steps[0]], targets[steps[1]]
            part_on_whole = (source is sources[-1]) != (target is targets[-1])
            return _unlike(source, target) + _CLIMB_COST * sum(steps) + _PART_ON_WHOLE_COST * part_on_whole

        up, over = min(product(range(len(sources)), range(len(targets))), key=cost)
        return self._pair(sources[up], targets[over])

    def _pair(self, source: Subgraph, target: Subgraph) -> Sides:
        return self._pairs.setdefault((source, target), Sides(source, target))

    def _apart(
        self, example: Subgraph, sources: list[Subgraph], targets: list[Subgraph], shared: Subgraph
    ) -> Iterator[tuple[float, Subgraph, Subgraph]]:
        """Disjoint surroundings in one graph, with a cost. Wide ones hold more evidence and cost less."""
        own_sources = [around for around in sources[::-1] if around not in targets]
        own_targets = [around for around in targets[::-1] if around not in sources]
        for (down, source), (under, target) in product(enumerate(own_sources), enumerate(own_targets)):
            if self._without(target, source) is target:
                yield _unlike(source, target) + _CLIMB_COST * (down + under), source, target
        # One side can also be whatever the other leaves, as when only one hemisphere is a block.
        halves = [(half, self._without(shared, half)) for half in own_sources[:1] if _is_half(half, shared)]
        halves += [(self._without(shared, half), half) for half in own_targets[:1] if _is_half(half, shared)]
        for source, target in halves:
            if _holds(source, example) and self._without(targets[0], target) is not targets[0]:
                yield _unlike(source, target) + _CLIMB_COST, source, target

    def _without(self, outer: Subgraph, inner: Subgraph) -> Subgraph:
        if (outer, inner) not in self._remainders:
            left = outer.members[places(inner, outer.members) < 0]
            self._remainders[outer, inner] = self._intern(outer.host, left)
        return self._remainders[outer, inner]

    def _intern(self, host: Graph, members: IntArray) -> Subgraph:
        return self._sets.setdefault((host, members.astype(np.int32).tobytes()), Subgraph(host, members))


def _unlike(first: Subgraph, second: Subgraph) -> float:
    return abs(log(first.size / second.size))


def _is_half(part: Subgraph, whole: Subgraph) -> bool:
    return 0.38 <= part.size / whole.size <= 0.62


def _holds(around: Subgraph, block: Subgraph) -> bool:
    """Whether most of `block` is in `around`."""
    return 2 * int((places(around, block.members) >= 0).sum()) > block.size


def places(around: Subgraph, vertices: IntArray) -> IntArray:
    """Where each of the host's `vertices` is in `around.members`, or -1."""
    found = np.minimum(np.searchsorted(around.members, vertices), around.size - 1)
    return np.where(around.members[found] == vertices, found, -1)


def indicators(around: Subgraph, blocks: Sequence[Subgraph]) -> Sparse:
    """(blocks, around.size): 1 where a block has that vertex."""
    columns = places(around, np.concatenate([block.members for block in blocks]))
    rows = np.repeat(np.arange(len(blocks)), [block.size for block in blocks])[columns >= 0]
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_array((ones, (rows, columns[columns >= 0])), shape=(len(blocks), around.size))
