"""Merge sets that are nearly the same."""

from collections import Counter
from collections.abc import Iterable

from ...model.arrays import IntArray

NEAR_DUPLICATE = 0.6
"""The Jaccard index from which two sets count as one."""


def distinct(sets: Iterable[IntArray], count: int | None = None) -> list[IntArray]:
    """Up to `count` of the sets, in order, leaving out the empty and any near-duplicate of an earlier one."""
    kept: list[IntArray] = []
    holders: dict[int, list[int]] = {}
    for members in sets:
        vertices = members.tolist()
        shared = Counter(index for vertex in vertices for index in holders.get(vertex, ()))
        jaccards = (both / (len(members) + len(kept[index]) - both) for index, both in shared.items())
        if not vertices or any(jaccard >= NEAR_DUPLICATE for jaccard in jaccards):
            continue
        for vertex in vertices:
            holders.setdefault(vertex, []).append(len(kept))
        kept.append(members)
        if len(kept) == count:
            break
    return kept
