"""One instance for each place: the best, and none that only varies it or one of the cases."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..limits import RULE_VARIATIONS
from .hops import Hops
from .instances import Instances

_SHARED_COST = 1.5
"""In log-odds, for each hop of an instance that a better one already accounts for."""


class Chosen(NamedTuple):
    source: int
    """The number of its table of instances."""
    row: int
    score: float


def choose(
    host: Hops, tables: Sequence[tuple[Instances, FloatArray]], known: Iterable[IntArray], count: int
) -> Iterator[Chosen]:
    """Up to `count` of the scored instances, best first. `known` are the hops of cases not to be listed."""
    taken = _Taken(host)
    for hops in known:
        taken.add(hops)
    scores = np.concatenate([scores for _, scores in tables]).round(6)
    sources = np.repeat(np.arange(len(tables)), [len(scores) for _, scores in tables])
    rows = np.arange(len(sources)) - np.searchsorted(sources, sources)
    best = np.flatnonzero(np.concatenate([_best_of_each_start(*table) for table in tables]))
    best = best[np.argsort(-scores[best], kind="stable")][: RULE_VARIATIONS * count]
    # An instance is looked at when its turn comes, and goes back into the queue if it has lost since.
    queue = [(-float(scores[at]), at, 0) for at in best.tolist()]
    heapify(queue)
    while queue and count:
        cost, at, charged = heappop(queue)
        found = tables[sources[at]][0]
        hops = found.hops_of(rows[at])
        shared = taken.shared(hops, found.skeleton.is_route)
        if shared is not None and shared > charged:
            heappush(queue, (_SHARED_COST * shared - scores[at], at, shared))
        elif shared is not None:
            taken.add(hops)
            count -= 1
            yield Chosen(int(sources[at]), int(rows[at]), -cost)


def _best_of_each_start(found: Instances, scores: FloatArray) -> BoolArray:
    """Of the stretches of time that start together at one anchor, only the best is worth a look."""
    if found.skeleton.leg or not len(found):
        return np.ones(len(found), dtype=bool)
    firsts = found.timing[1]
    order = np.lexsort((-scores, firsts, found.anchors))
    leads = np.r_[True, (np.diff(found.anchors[order]) != 0) | (np.diff(firsts[order]) != 0)]
    return np.bincount(order[leads], minlength=len(found)) > 0


class _Sets:
    """Sets that can be asked how much of another they hold."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.holders: dict[Hashable, list[int]] = defaultdict(list)

    def add(self, items: set[int]) -> None:
        for item in items:
            self.holders[item].append(len(self.sizes))
        self.sizes.append(len(items))

    def overlaps(self, items: set[int]) -> Iterator[tuple[int, int]]:
        """For each set that meets these items: how many it holds, and its size."""
        counts = Counter(holder for item in items for holder in self.holders.get(item, ()))
        return ((count, self.sizes[holder]) for holder, count in counts.items())


class _Taken:
    def __init__(self, host: Hops) -> None:
        self.host, self.pairs, self.vertices = host, _Sets(), _Sets()
        self.ends: set[frozenset[int]] = set()

    def add(self, hops: IntArray) -> None:
        pairs, vertices = self._contents(hops)
        self.pairs.add(pairs)
        self.vertices.add(vertices)
        self.ends.add(self._ends(hops))

    def shared(self, hops: IntArray, is_route: bool) -> int | None:
        """How many of the hops are taken, or None if they are the same case as one that is."""
        if is_route:
            # Routes to one place run together, and are told apart by where they start.
            return None if self._ends(hops) in self.ends else 0
        pairs, vertices = self._contents(hops)
        shared = sum(pair in self.pairs.holders for pair in pairs)
        is_same = (
            2 * shared >= len(pairs)
            or any(2 * count >= size > 2 for count, size in self.pairs.overlaps(pairs))
            or any(3 * count >= size + len(vertices) for count, size in self.vertices.overlaps(vertices))
        )
        return None if is_same else shared

    def _contents(self, hops: IntArray) -> tuple[set[int], set[int]]:
        vertices = {*self.host.sources[hops].tolist(), *self.host.targets[hops].tolist()}
        return set(self.host.pair_keys(hops).tolist()), vertices

    def _ends(self, hops: IntArray) -> frozenset[int]:
        degrees = Counter([*self.host.sources[hops].tolist(), *self.host.targets[hops].tolist()])
        return frozenset(vertex for vertex, degree in degrees.items() if degree == 1)
