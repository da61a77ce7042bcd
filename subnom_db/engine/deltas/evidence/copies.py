"""Evidence that a candidate is a copy of the example, vertex for vertex."""

from functools import cache, partial

import numpy as np
from scipy import sparse

from ....model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ....model.graph import Subgraph
from ....parallel import parallel_map
from ...describe.colours import canonical_order
from ...match.padded import pair_disagreement
from ...matrices import in_median_units
from ..found import Found
from .reading import Blocks, Reading

# A copy has at least this share of the larger block's vertices and edges. Past the first size, where matching
# grows slow, its degrees must be nearly the same, and past the second nothing is matched.
_LEAST_SHARE = 0.7
_ALWAYS_MATCHED, _NEVER_MATCHED = 150, 600
_DEGREE_TOLERANCE = 0.05


class GraphMatching:
    """The edges that differ under the best pairing of vertices. It applies to what could be a copy.

    Where vertices have types, their neighbourhoods tell a copy at far less cost.
    """

    name = "graph matching"

    def read(self, blocks: Blocks, wanted: BoolArray) -> Reading | None:
        if np.ptp(blocks.labelled.vertex_labels):
            return None
        pairs = [
            (row, column)
            for row in np.flatnonzero(wanted).tolist()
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
        surprise = np.array([_surprise(*each) for each in zip(blocks.examples, 1 - delta, strict=True)])
        return Reading(delta, "graph matching", {"beyond chance": surprise}, (delta < 1).any(axis=1))


class Search:
    """How well a search fitted the example to a place. It applies to the candidates that one fitted."""

    name = "fit"

    def read(self, blocks: Blocks, wanted: BoolArray) -> Reading | None:
        fitted = {
            n: b for n, b in enumerate(blocks.candidates) if isinstance(b, Found) and b.misfit is not None
        }
        if not fitted:
            return None
        delta, surprise, exact = np.ones(blocks.shape), np.zeros(blocks.shape), np.zeros(blocks.shape)
        for column, block in fitted.items():
            delta[:, column], surprise[:, column], exact[:, column] = (
                block.misfit,
                block.surprise,
                block.exact,
            )
        signs = {"beyond chance": np.arcsinh(surprise.clip(-100, 100) / 5), "exact": exact}
        return Reading(delta, "the fit of the example's vertices and edges", signs)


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


def _surprise(example: Subgraph, correlation: FloatArray) -> FloatArray:
    """The log of the information that two graphs so correlated share, over what picking a pairing takes.

    Below 0, unrelated graphs can be matched as well.
    """
    size, graph = example.size, example.graph
    pairs = max(size * (size - 1) / (1 if graph.directed else 2), 1)
    density = np.clip(graph.adjacency.nnz / max(size * (size - 1), 1), 1e-6, 1 - 1e-6)

    def entropy(chance: FloatArray) -> FloatArray:
        chance = np.clip(chance, 1e-9, 1 - 1e-9)
        return np.asarray(-chance * np.log(chance) - (1 - chance) * np.log1p(-chance))

    kept, added = density + correlation * (1 - density), density * (1 - correlation)
    shared = pairs * (entropy(density) - density * entropy(kept) - (1 - density) * entropy(added))
    found: FloatArray = np.log((shared + 5) / (np.log(np.arange(1, size + 1)).sum() + 5))
    return found.clip(-1, 1.5)
