"""Evidence from the blocks' own edges: their statistics, their neighbourhoods and their block models.

`Neighbourhoods` is the Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011), with the lesser of two
counts in place of their product.
"""

from itertools import compress

import numpy as np

from ....model.arrays import BoolArray
from ....model.graph import Graph
from ....parallel import parallel_map
from ...describe.signature import signature_distances
from ...kernels.blockfit import BlockFit, block_model_misfit, fit_block_model
from ...limits import BLOCK_MODEL_VERTICES
from ..blockmodel import motif_gaps
from .measurement import BlockPairs, Measurement, squashed

# Neighbourhoods reach this many edges out.
_ROUNDS = 2
# A block model needs this many vertices to be seen.
_LEAST_FITTED = 16
# It must also account for the edges, which may scatter at most this many times as much as it expects.
_WORST_MISFIT = 1.25


class Signature:
    """Statistics of size, density, degrees, shape, weights and direction. It always applies."""

    name = "signature"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement:
        # Without edges, a signature is little more than a size.
        signs = {"has edges": 1.0 * ~blocks.hollow[:, None]}
        return Measurement(squashed(signature_distances(*blocks.signatures)), "signatures", signs)


class Neighbourhoods:
    """The share of vertices with the same typed neighbourhood. It applies where there are types or signs."""

    name = "neighbourhoods"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        labelled = blocks.labelled
        if not any(len(each) and np.ptp(each) for each in (labelled.vertex_labels, labelled.edge_labels)):
            return None
        rounds = [labelled.vertex_labels, *labelled.neighbourhoods(_ROUNDS)]
        shared = np.mean([labelled.shared(colours, len(blocks.examples)) for colours in rounds], axis=0)
        # Squared, since one wrong type or edge changes many neighbourhoods.
        return Measurement((1 - shared) ** 2, "typed neighbourhoods")


class BlockModelGap:
    """The gap between fitted block models, whatever the sizes. It applies where one describes the example."""

    name = "block model"

    def measure(self, blocks: BlockPairs, wanted: BoolArray) -> Measurement | None:
        fitted = [
            block
            for block in compress(blocks.examples, wanted)
            if _LEAST_FITTED <= block.size <= BLOCK_MODEL_VERTICES
            and (block.graph.n_edges > 2 * block.size or block.size > 100)
        ]
        tested = dict(
            zip(fitted, parallel_map(_fit_and_test, (block.graph for block in fitted)), strict=True)
        )
        fits = {block: fit for block, (fit, _) in tested.items()}
        misfit = np.array(
            [[tested[each][1] if each in tested else _WORST_MISFIT] for each in blocks.examples]
        )
        if not len(rows := np.flatnonzero(misfit < _WORST_MISFIT)):
            return None
        columns = [n for n, block in enumerate(blocks.candidates) if block.size < 2 * BLOCK_MODEL_VERTICES]
        new = [blocks.candidates[n] for n in columns if blocks.candidates[n] not in fits]
        fits.update(zip(new, parallel_map(fit_block_model, (block.graph for block in new)), strict=True))
        delta = np.ones(blocks.shape)
        ours, theirs = [fits[blocks.examples[n]] for n in rows], [fits[blocks.candidates[n]] for n in columns]
        delta[np.ix_(rows, np.array(columns, dtype=int))] = squashed(motif_gaps(ours, theirs))
        # Almost any model fits a small block.
        fit = (_WORST_MISFIT - np.maximum(misfit, 1)) / (_WORST_MISFIT - 1)
        signs = {"fits a large block": fit**2 * blocks.example_size.clip(0)}
        return Measurement(delta, "fitted block models", signs, misfit[:, 0] < _WORST_MISFIT)


def _fit_and_test(graph: Graph) -> tuple[BlockFit, float]:
    fit = fit_block_model(graph)
    return fit, min(block_model_misfit(graph, fit), _WORST_MISFIT)
