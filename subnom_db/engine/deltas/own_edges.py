"""How alike blocks are by their own edges alone: as a kind, as a copy, or as draws of one motif."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ...parallel import parallel_map
from ..context.matrices import blend, clipped_weights, inverse, ramp
from ..describe.blockfit import BlockFit, fit_block_model
from ..describe.colours import in_canonical_order
from ..describe.signature import signature_distances, signatures_of_blocks
from ..match.padded import pair_disagreement
from .blockmodel import motif_gaps

_SMALL = 150
# Larger ones are matched only with the few that could be copies.
_LARGEST_MATCHED = 600
_COPY_TOLERANCE = 0.05
_LARGEST_FITTED = 20_000
# Separate draws of a motif disagree at least this much under their best matching.
_UNRELATED_DISAGREEMENT = 0.4


@dataclass(frozen=True)
class Likeness:
    delta: FloatArray
    """(examples, candidates)."""
    as_motif: FloatArray
    """For each example, from 0 to 1: how far it is compared as a draw of a block model."""
    copies: FloatArray
    """From 0 to 1: how surely a candidate is a copy, too close to be chance."""
    evidence: dict[str, FloatArray]


def own_likeness(examples: Sequence[Subgraph], candidates: Sequence[Subgraph], seed: int) -> Likeness:
    """An example that a block model describes well is compared by that model, whatever the sizes.

    Any other is compared by signature and graph matching. Either way a near copy comes first.
    """
    blocks = Descriptions(examples, candidates)
    as_motif = np.array([blocks.as_motif(example) for example in examples])
    disagreement = blocks.disagreement(seed)
    evidence = {}
    as_kind = by_model = np.zeros_like(disagreement)
    if (as_motif < 1).any():
        signature = evidence["signature"] = blocks.signature_delta
        # A candidate that was not matched counts as unrelated, unless nothing tells it from the example.
        bound = np.where((disagreement == 1) & (signature == 0), 0, (1 + signature) / 2)
        as_kind = blend(np.minimum(disagreement, bound), signature, 0.3)
    if (disagreement < 1).any():
        evidence["graph matching"] = disagreement
    if as_motif.any():
        motif = evidence["block model"] = blocks.motif_delta(np.flatnonzero(as_motif))
        by_model = (motif + 0.03) / 1.03 * np.minimum(1, disagreement / _UNRELATED_DISAGREEMENT) ** 3
    edges = np.array([[example.graph.n_edges] for example in examples])
    copies = ramp(disagreement, 0.2, 0.12) * ramp(edges, 20, 40)
    return Likeness(blend(as_kind, by_model, as_motif[:, None]), as_motif, copies, evidence)


class Descriptions:
    """Descriptions of the blocks, each made once and only when it is needed."""

    def __init__(self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph]) -> None:
        self.examples, self.candidates = examples, candidates
        self.sizes = np.array([candidate.size for candidate in candidates])
        self._fits: dict[Subgraph, BlockFit] = {}
        self._matrices: dict[Subgraph, Sparse] = {}

    @cached_property
    def signatures(self) -> tuple[FloatArray, FloatArray]:
        return signatures_of_blocks(self.examples), signatures_of_blocks(self.candidates)

    @cached_property
    def signature_delta(self) -> FloatArray:
        distance = signature_distances(*self.signatures)
        return distance / (1 + distance)

    def as_motif(self, example: Subgraph) -> float:
        """A block model needs enough vertices and edges to be seen, and must account for the edges."""
        if not 15 < example.size <= _LARGEST_FITTED:
            return 0
        degree = example.graph.adjacency.nnz / example.size
        visible = ramp(example.size, 15, 40) * max(ramp(degree, 5, 9), ramp(example.size, 100, 150))
        if not visible:
            return 0
        self._fit([example])
        return float(visible * ramp(_block_model_misfit(example.graph, self._fits[example]), 1.25, 1.1))

    def disagreement(self, seed: int) -> FloatArray:
        """Method 2's Δ, on weights without their unit. It is 1 for the pairs that are not worth matching."""
        rows = range(len(self.examples))
        pairs = [(row, column) for row in rows for column in self._worth_matching(row).tolist()]
        work = (
            (self._matrix(self.examples[row]), self._matrix(self.candidates[column])) for row, column in pairs
        )
        found = np.ones((len(self.examples), len(self.candidates)))
        for pair, value in zip(pairs, parallel_map(partial(pair_disagreement, seed), work), strict=True):
            found[pair] = value
        return found

    def _worth_matching(self, row: int) -> IntArray:
        example = self.examples[row]
        if example.size <= _SMALL:
            return np.flatnonzero(self.sizes <= 2 * example.size + 10)
        alike = np.flatnonzero(np.abs(self.sizes / example.size - 1) <= _COPY_TOLERANCE)
        gaps = np.array([_degree_gap(example, self.candidates[column]) for column in alike])
        close: IntArray = alike[(gaps <= _COPY_TOLERANCE) & (example.size <= _LARGEST_MATCHED)]
        return close

    def _matrix(self, block: Subgraph) -> Sparse:
        if block not in self._matrices:
            self._matrices[block] = in_canonical_order(clipped_weights(block.graph.adjacency).sqrt())[0]
        return self._matrices[block]

    def motif_delta(self, rows: IntArray) -> FloatArray:
        found = np.ones((len(self.examples), len(self.candidates)))
        columns: IntArray = np.arange(len(self.candidates))
        for row in rows.tolist():
            if self.examples[row].size > _LARGEST_FITTED:
                continue
            columns = columns[self.sizes[columns] <= 2 * _LARGEST_FITTED]
            blocks = [self.candidates[column] for column in columns]
            self._fit([self.examples[row], *blocks])
            gaps = motif_gaps([self._fits[self.examples[row]]], [self._fits[block] for block in blocks])[0]
            found[row, columns] = gaps / (1 + gaps)
        return found

    def _fit(self, blocks: Sequence[Subgraph]) -> None:
        new = [block for block in dict.fromkeys(blocks) if block not in self._fits]
        self._fits.update(
            zip(new, parallel_map(fit_block_model, (block.graph for block in new)), strict=True)
        )


def _degree_gap(first: Subgraph, second: Subgraph) -> float:
    """The relative difference between two distributions of degree."""
    steps = np.linspace(0, 1, 21)
    ours, theirs = (np.quantile(np.diff(block.graph.adjacency.indptr), steps) for block in (first, second))
    return float(np.abs(ours - theirs).mean() / (ours.mean() + 1))


def _block_model_misfit(graph: Graph, fit: BlockFit) -> float:
    """The norm of what the model leaves unexplained, over what chance leaves: near 1 for a true model."""
    links = clipped_weights(graph.adjacency).astype(bool).astype(np.float64)
    members = np.eye(len(fit.sizes))[fit.labels]
    sizes = members.sum(axis=0)
    chance = members.T @ (links @ members) * inverse(np.outer(sizes, sizes))
    variance = chance * (1 - chance)
    scale = (members @ (variance @ sizes + variance.T @ sizes) / 2 + 0.5) ** -0.25

    def residual(matrix: Sparse, cells: FloatArray, vector: FloatArray) -> FloatArray:
        vector = scale * vector
        found: FloatArray = scale * (matrix @ vector - members @ (cells @ (vector @ members)))
        return found

    vector, norm = np.sin(links @ np.sqrt(links.sum(axis=0)) + 1), 0.0
    for _ in range(15):
        vector = residual(
            links.T, chance.T, residual(links, chance, vector * inverse(np.linalg.norm(vector)))
        )
        norm = float(np.linalg.norm(vector))
    return float(np.sqrt(norm) / 2)
