"""One level of a hierarchy."""

import numpy as np

from ...model.address import BlockPath
from ...model.arrays import IntArray
from ...model.hierarchy import Hierarchy


def labels_at(hierarchy: Hierarchy, level: int, n_vertices: int) -> IntArray:
    """Each vertex's block at `level`, counted from 0 in the hierarchy's order, or -1 if it has none."""
    labels = np.full(n_vertices, -1)
    for label, path in enumerate(path for path in hierarchy.blocks if len(path) == level):
        labels[hierarchy.blocks[path]] = label
    return labels


def cut_at(hierarchy: Hierarchy, level: int) -> list[BlockPath]:
    """The blocks at `level`, and the smallest ones where the hierarchy stops short of it."""
    return [
        path
        for path in hierarchy.blocks
        if len(path) == level or (len(path) < level and not hierarchy.children(path))
    ]
