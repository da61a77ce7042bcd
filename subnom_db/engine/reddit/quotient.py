"""A graph as the Graph Matching Network takes it: no larger than the paper's, with twins merged.

Vertices that `rounds` of message passing cannot tell apart would all get the same state, so one of them
stands for the rest. The network's output is exactly what it would be on the unmerged graph.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ..kernels.colours import refine
from ..limits import NETWORK_VERTICES


@dataclass(frozen=True)
class Quotient:
    counts: FloatArray
    """How many vertices each class has."""
    incoming: Sparse
    """COO, (classes, classes): how many edges a vertex of the row's class gets from the column's class."""
    outgoing: Sparse
    """The same for the edges that it sends."""


def reduce_graph(graph: Graph, rounds: int, seed: int) -> Quotient:
    """The whole graph if merging makes it small enough, and otherwise a sample of its threads."""
    edges = (graph.adjacency != 0).astype(np.int64)
    whole = merge_twins(edges, rounds)
    if len(whole.counts) <= NETWORK_VERTICES:
        return whole
    kept = _some_threads(graph, edges, np.random.default_rng(seed))
    return merge_twins(edges[kept][:, kept], rounds)


def _some_threads(graph: Graph, edges: Sparse, rng: np.random.Generator) -> IntArray:
    """The subreddit's own vertex, and as many whole threads as fit."""
    hub = int(np.argmax(graph.properties["kind"] == "subreddit")) if "kind" in graph.properties else 0
    others = np.delete(np.arange(graph.n_vertices), hub)
    _, piece = connected_components(edges[others][:, others], directed=False)
    sizes, room = np.bincount(piece).tolist(), NETWORK_VERTICES - 1
    chosen = []
    for number in rng.permutation(len(sizes)).tolist():
        if sizes[number] <= room:
            chosen.append(number)
            room -= sizes[number]
    return np.append(others[np.isin(piece, chosen)] if chosen else others[:room], hub)


def merge_twins(edges: Sparse, rounds: int) -> Quotient:
    leaving, entering = sparse.csr_array(edges, dtype=np.uint64), sparse.csr_array(edges.T, dtype=np.uint64)
    colours = refine(np.zeros(edges.shape[0], dtype=np.uint64), leaving, entering, rounds=rounds)
    _, one_each, classes, counts = np.unique(
        colours, return_index=True, return_inverse=True, return_counts=True
    )
    belongs = sparse.csr_array((np.ones(len(classes), dtype=np.float32), (np.arange(len(classes)), classes)))
    incoming, outgoing = (
        sparse.coo_array(way[one_each].astype(np.float32) @ belongs) for way in (entering, leaving)
    )
    return Quotient(counts.astype(np.float32), incoming, outgoing)
