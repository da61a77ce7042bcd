"""Evidence that a candidate is a copy of the example, vertex for vertex."""

from functools import cache, partial
from math import lgamma, log

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ....model.graph import Subgraph
from ....parallel import parallel_map
from ...describe.colours import canonical_order
from ...match.padded import pair_disagreement
from ...matrices import in_median_units
from .reading import Blocks, Reading

# A copy has at least this share of the larger block's vertices and edges. Past the first size, where matching
# grows slow, its degrees must be nearly the same, and past the second nothing is matched.
_LEAST_SHARE = 0.7
_ALWAYS_MATCHED, _NEVER_MATCHED = 150, 600
_DEGREE_TOLERANCE = 0.05
# A pairing counts if not one of this many random graphs would be expected to allow as good a one.
_RANDOM_GRAPHS = 10_000


class GraphMatching:
    """The edges that differ under the best pairing of vertices, or 1 where chance pairs graphs as well.

    It applies to what could be a copy. Where vertices have types, their neighbourhoods tell one at less cost.
    """

    name = "graph matching"

    def read(self, blocks: Blocks, wanted: BoolArray) -> Reading | None:
        if np.ptp(blocks.labelled.vertex_labels):
            return None
        chance = np.array([_chance_level(example) for example in blocks.examples])
        pairs = [
            (row, column)
            for row in np.flatnonzero(wanted & (chance >= 0)).tolist()
            for column, candidate in enumerate(blocks.candidates)
            if _could_be_copy(blocks.examples[row], candidate)
        ]
        if not pairs:
            return None
        matrix = cache(_signed_matrix)
        work = ((matrix(blocks.examples[row]), matrix(blocks.candidates[column])) for row, column in pairs)
        delta = np.ones(blocks.shape)
        delta[tuple(np.transpose(pairs))] = list(
            parallel_map(partial(pair_disagreement, blocks.settings.seed), work)
        )
        delta[delta > chance[:, None]] = 1
        surprise = np.array([_surprise(*each) for each in zip(blocks.examples, 1 - delta, strict=True)])
        return Reading(delta, "graph matching", {"beyond chance": surprise}, (delta < 1).any(axis=1))


def _could_be_copy(example: Subgraph, candidate: Subgraph) -> bool:
    counts = (example.size, candidate.size), (example.graph.n_edges, candidate.graph.n_edges)
    if example.size > _NEVER_MATCHED or any(min(pair) < _LEAST_SHARE * max(pair) for pair in counts):
        return False
    if example.size <= _ALWAYS_MATCHED:
        return True
    ours, theirs = (np.quantile(_degrees(block), np.linspace(0, 1, 21)) for block in (example, candidate))
    return bool(np.abs(ours - theirs).mean() <= _DEGREE_TOLERANCE * (ours.mean() + 1))


def _degrees(block: Subgraph) -> IntArray:
    return np.diff(block.graph.adjacency.indptr)


def _signed_matrix(block: Subgraph) -> Sparse:
    """Weights without their unit, and with their signs."""
    # Dense, because each sparse operation costs more than all of these on a small block.
    matrix = block.graph.adjacency.toarray()
    np.fill_diagonal(matrix, 0)
    weights = matrix[matrix != 0]
    matrix[matrix != 0] = np.sign(weights) * np.sqrt(in_median_units(weights))
    order = canonical_order(sparse.csr_array(matrix))
    return sparse.csr_array(matrix[np.ix_(order, order)])


def _chance_level(example: Subgraph) -> float:
    """The least Δ that random graphs of the example's size and density reach; -1 if they hold a copy."""
    correlations = np.linspace(0, 1, 101)
    choices = lgamma(example.size + 1) + log(_RANDOM_GRAPHS)
    return 1 - float(np.interp(choices, _shared_information(example, correlations), correlations, right=2))


def _surprise(example: Subgraph, correlation: FloatArray) -> FloatArray:
    """The log of the information that two graphs so correlated share, over what picking a pairing takes."""
    found: FloatArray = np.log(
        (_shared_information(example, correlation) + 5) / (lgamma(example.size + 1) + 5)
    )
    return found.clip(-1, 1.5)


def _shared_information(example: Subgraph, correlation: FloatArray) -> FloatArray:
    """In nats, between the example and a graph of its density whose edges are so correlated with its own."""
    size, graph = example.size, example.graph
    pairs = max(size * (size - 1) / (1 if graph.directed else 2), 1)
    density = np.clip(graph.adjacency.nnz / max(size * (size - 1), 1), 1e-6, 1 - 1e-6)

    def entropy(chance: FloatArray) -> FloatArray:
        chance = np.clip(chance, 1e-9, 1 - 1e-9)
        return np.asarray(-chance * np.log(chance) - (1 - chance) * np.log1p(-chance))

    kept, added = density + correlation * (1 - density), density * (1 - correlation)
    shared: FloatArray = pairs * (entropy(density) - density * entropy(kept) - (1 - density) * entropy(added))
    if graph.n_edges and np.ptp(np.abs(graph.weights)):
        shared -= graph.n_edges * np.log1p(-0.99 * correlation**2) / 2
    return shared
