"""Partitions as one integer label per vertex."""

import numpy as np

from ...model.arrays import IntArray
from ...model.hierarchy import Hierarchy


def labels_at(hierarchy: Hierarchy, level: int, n_vertices: int) -> IntArray:
    """Each vertex's block at `level`, counted from 0 in the hierarchy's order, or -1 if it has none."""
    labels = np.full(n_vertices, -1)
    for label, path in enumerate(path for path in hierarchy.blocks if len(path) == level):
        labels[hierarchy.blocks[path]] = label
    return labels
