"""Evidence that a candidate is a copy of the example, vertex for vertex, by graph matching.

The Δ is that of Method 2 (Al-Qadhi et al., 2022), but on damped weights, only for likely copies, and only
where the two share more information than it takes to pick a pairing.
"""

from collections.abc import Sequence
from functools import cache, partial
from math import lgamma, log

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ....model.graph import Subgraph
from ....parallel import parallel_map
from ...kernels.colours import canonical_order
from ...kernels.matrices import in_median_units
from ...limits import COPIES_AT_ONCE, COPY_ALWAYS_MATCHED, COPY_NEVER_MATCHED, RIVAL_COPIES
from ...match.padded import pair_disagreement
from .measurement import BlockPairs, Measurement

COPY_BELOW = 0.2
"""The Δ from which a candidate is no copy."""

# A copy has at least this share of the larger block's vertices and edges.
_LEAST_SHARE = 0.5
# The quantiles of a large copy's degrees differ by at most this share of the mean degree.
_DEGREE_TOLERANCE = 0.05
# A pairing counts if not one of this many random graphs would be expected to allow as good a one.
_RANDOM_GRAPHS = 10_000


class GraphMatching:
    """The edges that differ under the best pairing of vertices, or 1 where chance pairs graphs as well.

    It applies to what could be a copy. Where vertices have types, their neighbourhoods tell one at less cost,
    and a key gives the pairing.
    """

    name = "graph matching"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        if blocks.settings.key or np.ptp(blocks.labelled.vertex_labels):
            return None
        delta, matrix = np.ones(blocks.shape), cache(_signed_matrix)
        measured = np.zeros(blocks.shape, dtype=bool)
        match = partial(pair_disagreement, blocks.settings.seed)
        examples, candidates, rows = blocks.examples, blocks.candidates, np.flatnonzero(wanted).tolist()
        waiting = {row: likely_copies(examples[row], candidates).tolist() for row in rows}
        step = len(candidates) if blocks.settings.exhaustive else COPIES_AT_ONCE
        while cells := [(row, column) for row, columns in waiting.items() for column in columns[:step]]:
            pairs = ((matrix(examples[row]), matrix(candidates[column])) for row, column in cells)
            delta[tuple(np.transpose(cells))] = list(parallel_map(match, pairs))
            measured[tuple(np.transpose(cells))] = True
            copied = {cell[0] for cell in cells if delta[cell] < COPY_BELOW and blocks.eligible[cell]}
            waiting = {row: columns[step:] for row, columns in waiting.items() if row in copied}
        for row in rows:
            delta[row, delta[row] > _chance_level(examples[row])] = 1
        if not (applies := (delta < 1).any(axis=1)).any():
            return None
        rival = np.ones((len(examples), 1))
        for row in rows:
            # The check in reverse: the closest copy is matched with the others that paired beyond chance.
            paired = np.flatnonzero(blocks.eligible[row] & (delta[row] < 1))
            paired = paired[np.argsort(delta[row, paired], kind="stable")]
            if len(paired) > 1 and 0 < delta[row, paired[0]] < COPY_BELOW:
                best, *others = (candidates[column] for column in paired)
                likeliest = likely_copies(best, others, RIVAL_COPIES)[:RIVAL_COPIES]
                pairs = ((matrix(best), matrix(others[n])) for n in likeliest)
                rival[row] = min(parallel_map(match, pairs), default=1)
        return Measurement(delta, "graph matching", {}, applies, measured=measured, rival=rival)


def likely_copies(
    example: Subgraph, candidates: Sequence[Subgraph], unsorted: int = COPIES_AT_ONCE
) -> IntArray:
    """The positions of the candidates that could be copies beyond chance, the likeliest first.

    They go by how well their vertices pair off by local counts, which costs a hundredth of matching edges.
    Up to `unsorted` of them are left in their order, since all of those will be matched anyway.
    """
    if example.size > COPY_NEVER_MATCHED or _chance_level(example) < 0:
        return np.zeros(0, dtype=np.int64)
    positions: IntArray = np.flatnonzero([_could_be_copy(example, each) for each in candidates])
    if len(positions) <= unsorted:
        return positions
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    ours = _local_counts(example)
    gaps = (cdist(ours, _local_counts(candidates[position]), "cityblock") for position in positions)
    # A vertex that is left over counts as much as two that are paired badly.
    costs = [gap[linear_sum_assignment(gap)].sum() + abs(np.diff(gap.shape)[0]) * gap.mean() for gap in gaps]
    return positions[np.argsort(np.round(costs, 9), kind="stable")]


def _could_be_copy(example: Subgraph, candidate: Subgraph) -> bool:
    counts = (example.size, candidate.size), (example.graph.n_edges, candidate.graph.n_edges)
    if any(min(pair) < _LEAST_SHARE * max(pair) for pair in counts):
        return False
    if example.size <= COPY_ALWAYS_MATCHED:
        return True
    ours, theirs = (np.quantile(_degrees(block), np.linspace(0, 1, 21)) for block in (example, candidate))
    return bool(np.abs(ours - theirs).mean() <= _DEGREE_TOLERANCE * (ours.mean() + 1))


def _degrees(block: Subgraph) -> IntArray:
    return np.diff(block.graph.adjacency.indptr)


def _local_counts(block: Subgraph) -> FloatArray:
    """For each vertex, the roots of its degree, the mean degrees one and two edges out, and its cycles."""
    links = np.abs(_dense(block))
    links = np.maximum(links, links.T)
    paths, degrees = links @ links, links.sum(axis=1)
    np.fill_diagonal(paths, 0)
    near = links @ degrees
    means = degrees, near / np.maximum(degrees, 1), links @ near / np.maximum(near, 1)
    cycles = (paths * links).sum(axis=1) / 8, (paths * (paths - 1)).clip(0).sum(axis=1) / 16
    counts: FloatArray = np.sqrt(np.column_stack([*means, *cycles]))
    return counts


def _dense(block: Subgraph) -> FloatArray:
    """Weights without their unit, and with their signs. Each sparse operation would cost more than these."""
    graph, matrix = block.graph, np.zeros((block.size, block.size))
    np.add.at(matrix, (graph.sources, graph.targets), graph.weights)
    matrix = matrix if graph.directed else matrix + matrix.T
    np.fill_diagonal(matrix, 0)
    weights = matrix[matrix != 0]
    if (weights != 1).any():
        matrix[matrix != 0] = np.sign(weights) * np.sqrt(in_median_units(weights))
    return matrix


def _signed_matrix(block: Subgraph) -> Sparse:
    order = canonical_order(sparse.csr_array(matrix := _dense(block)))
    return sparse.csr_array(matrix[np.ix_(order, order)])


def _chance_level(example: Subgraph) -> float:
    """The least Δ that random graphs of the example's size and density reach; -1 if they hold a copy."""
    correlations = np.linspace(0, 1, 101)
    choices = lgamma(example.size + 1) + log(_RANDOM_GRAPHS)
    return 1 - float(np.interp(choices, _shared_information(example, correlations), correlations, right=2))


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
