"""What review reads from the graph: which vertices stand for a block, and which are close to a vertex."""

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph


def asking_order(block: Graph) -> IntArray:
    """A block's vertices, the best connected within it first: they are the least likely to be misplaced."""
    joined = block.sources != block.targets
    ends = np.concatenate([block.sources[joined], block.targets[joined]])
    weights = np.tile(np.sqrt(np.abs(block.weights[joined])), 2)
    # File order can give away the answer, so ties are broken at random.
    shuffled = np.random.default_rng(0).permutation(block.n_vertices)
    return shuffled[np.argsort(-np.bincount(ends, weights, block.n_vertices)[shuffled], kind="stable")]


def neighbours(graph: Graph, vertex: int) -> tuple[IntArray, FloatArray]:
    """The vertices joined to `vertex` either way, closest first, and how close they are, up to 1."""
    edges = np.flatnonzero((graph.sources == vertex) != (graph.targets == vertex))
    others = np.where(graph.sources[edges] == vertex, graph.targets[edges], graph.sources[edges])
    others, which = np.unique(others, return_inverse=True)
    strength = np.sqrt(np.bincount(which, np.abs(graph.weights[edges]), len(others)))
    order = np.argsort(-strength, kind="stable")
    return others[order], strength[order] / (strength.max(initial=0) or 1)
