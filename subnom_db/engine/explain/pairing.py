"""Which vertex of an example corresponds to which vertex of a candidate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ..context.locate import correspondence
from ..deltas.protocol import DeltaSettings
from ..describe.colours import canonical_order, in_canonical_order
from ..match.padded import MAX_MATCHING_VERTICES, match_graphs
from ..matrices import clipped_weights

MAX_PAIRED_VERTICES = 800
"""Of a larger block, graph matching pairs only this many, the best connected."""
_MAX_ALIGNED_PAIRS = 16_000_000
_LEAST_CONFIDENCE = 1e-3


@dataclass(frozen=True, eq=False)
class Pairing:
    """Vertices are positions in `example.graph` and `candidate.graph`."""

    example: Subgraph
    candidate: Subgraph
    partner: IntArray
    """For each vertex of the example, its vertex of the candidate, or -1."""
    method: str
    confidence: FloatArray | None = None
    """For each vertex of the example, how much of it an alignment sends to its partner."""

    @cached_property
    def directed(self) -> bool:
        return self.example.host.directed and self.candidate.host.directed

    @cached_property
    def edges(self) -> tuple[IntArray, IntArray]:
        """The (edges, 2) ends of each side's distinct edges."""
        return _edges(self.example.graph, self.directed), _edges(self.candidate.graph, self.directed)

    @cached_property
    def shared(self) -> tuple[BoolArray, BoolArray]:
        """For each of `edges`, whether the other side has it too."""
        ours, theirs = self.partner[self.edges[0]], self.edges[1]
        ours = ours if self.directed else np.sort(ours, axis=1)
        keys = [ends.astype(np.int64) @ [self.candidate.size, 1] for ends in (ours, theirs)]
        keys[0][(ours < 0).any(axis=1)] = -1
        return np.isin(keys[0], keys[1]), np.isin(keys[1], keys[0])

    @cached_property
    def agreement(self) -> FloatArray:
        """For each vertex of the example: of its and its partner's edges, the share that both have."""
        ours = np.bincount(self.edges[0].ravel(), minlength=self.example.size)
        theirs = np.bincount(self.edges[1].ravel(), minlength=self.candidate.size)[self.partner]
        both = np.bincount(self.edges[0][self.shared[0]].ravel(), minlength=self.example.size)
        either = ours + theirs - both
        found: FloatArray = np.where(either > 0, both / np.maximum(either, 1), 1.0) * (self.partner >= 0)
        return found


def pair_vertices(
    example: Subgraph,
    candidate: Subgraph,
    settings: DeltaSettings,
    *,
    aligned: bool = True,
    raw_weights: bool = False,
) -> Pairing:
    """By aligning the surroundings, if `aligned` and that puts one on the other. Else by graph matching.

    With `raw_weights` the matching is exactly Method 2's. Otherwise the weights lose their unit first.
    """
    if aligned and example.size * candidate.size <= _MAX_ALIGNED_PAIRS:
        soft = correspondence(example, candidate, settings)
        if soft is not None:
            return _from_alignment(example, candidate, soft)
    most = MAX_MATCHING_VERTICES if raw_weights else MAX_PAIRED_VERTICES
    (first, ours), (second, theirs) = (
        _core(block.graph, most, raw_weights) for block in (example, candidate)
    )
    found = match_graphs(first, second, seed=settings.seed).partner
    partner = np.full(example.size, -1)
    partner[ours[found >= 0]] = theirs[found[found >= 0]]
    whole = max(example.size, candidate.size) <= most
    method = "graph matching" if whole else f"graph matching of the {most:,} best-connected vertices"
    return Pairing(example, candidate, partner, method)


def _from_alignment(example: Subgraph, candidate: Subgraph, soft: FloatArray) -> Pairing:
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(soft, maximize=True)
    partner, confidence = np.full(example.size, -1), np.zeros(example.size)
    partner[rows], confidence[rows] = columns, np.clip(soft[rows, columns], 0, 1)
    partner[confidence < _LEAST_CONFIDENCE] = -1
    return Pairing(example, candidate, partner, "aligning their surroundings", confidence)


def _core(graph: Graph, most: int, raw_weights: bool) -> tuple[Sparse, IntArray]:
    """The matrix of the `most` best-connected vertices, in canonical order, and which they are."""
    adjacency = graph.adjacency if raw_weights else clipped_weights(graph.adjacency).sqrt()
    kept: IntArray = np.arange(graph.n_vertices)
    if graph.n_vertices > most:
        degree = np.diff(adjacency.indptr) + np.bincount(adjacency.indices, minlength=graph.n_vertices)
        order = canonical_order(adjacency, rounds=3)
        kept = order[np.argsort(-degree[order], kind="stable")[:most]]
        adjacency = adjacency[kept][:, kept]
    matrix, order = in_canonical_order(adjacency)
    return matrix, kept[order]


def _edges(graph: Graph, directed: bool) -> IntArray:
    present = graph.adjacency != 0
    return np.column_stack((present if directed else sparse.triu(present + present.T)).nonzero())
