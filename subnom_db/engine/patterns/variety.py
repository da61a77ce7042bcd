"""Tell other places from variations of one place."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ...model.arrays import IntArray

SAME_PLACE = 0.5
"""A result varies an earlier one that holds this share of its vertices, each weighted by its edges."""


class Places:
    """The places met so far."""

    def __init__(self) -> None:
        self.count = 0
        self._holders: dict[int, list[int]] = defaultdict(list)

    def has(self, vertices: Iterable[int], weights: Iterable[float]) -> bool:
        shared: dict[int, float] = defaultdict(float)
        total = 0.0
        for vertex, weight in zip(vertices, weights, strict=True):
            if vertex >= 0:
                total += weight
                # Everything is near a hub, so only its latest holders are worth a look.
                for place in self._holders.get(vertex, ())[-50:]:
                    shared[place] += weight
        return max(shared.values(), default=0) >= SAME_PLACE * total

    def add(self, vertices: Iterable[int]) -> None:
        for vertex in vertices:
            self._holders[vertex].append(self.count)
        self.count += 1


def distinct_places(images: IntArray, weights: list[int], count: int) -> IntArray:
    """Up to `count` rows of `images` that are no variation of an earlier row."""
    places = Places()
    kept: list[int] = []
    for row in range(len(images)):
        if len(kept) < count and not places.has(vertices := images[row].tolist(), weights):
            places.add(vertices)
            kept.append(row)
    return np.array(kept, dtype=np.int64)
