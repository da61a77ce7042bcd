"""What review reads from the graph: which vertices stand for a block, and which are close to a vertex."""

from collections.abc import Callable

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph
from ..limits import PULLED_NEIGHBOURS


def asking_order(block: Graph, *, estimated: bool) -> IntArray:
    """A block's vertices in the order to ask about them.

    A given block's best connected vertices are the easiest to judge. An estimated block can mix several
    things, of which its core would show only one, so it is sampled at random.
    """
    shuffled = np.random.default_rng(0).permutation(block.n_vertices)
    if estimated:
        return shuffled
    joined = block.sources != block.targets
    ends = np.concatenate([block.sources[joined], block.targets[joined]])
    weights = np.tile(np.sqrt(np.abs(block.weights[joined])), 2)
    return shuffled[np.argsort(-np.bincount(ends, weights, block.n_vertices)[shuffled], kind="stable")]


def neighbours(graph: Graph, vertex: int) -> tuple[IntArray, FloatArray]:
    """The vertices joined to `vertex` either way, and the total weight to each, heaviest first."""
    edges = np.flatnonzero((graph.sources == vertex) != (graph.targets == vertex))
    others = np.where(graph.sources[edges] == vertex, graph.targets[edges], graph.sources[edges])
    others, which = np.unique(others, return_inverse=True)
    weights = np.bincount(which, graph.weights[edges], len(others))
    order = np.argsort(-np.abs(weights), kind="stable")
    return others[order], weights[order].astype(np.float64)


def pull_of(
    graph: Graph, vertex: int, place_of: Callable[[str], int | None]
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """A `Judgement`'s neighbours and closeness, in a ranking of vertices whose places `place_of` gives."""
    others, weights = neighbours(graph, vertex)
    closeness = np.sqrt(np.abs(weights) / (np.abs(weights).max(initial=0) or 1)).round(3)
    near = zip(map(place_of, graph.ids[others].tolist()), closeness.tolist(), strict=True)
    listed = sorted((-close, place) for place, close in near if place is not None)[:PULLED_NEIGHBOURS]
    return tuple(place for _, place in listed), tuple(-close for close, _ in listed)
