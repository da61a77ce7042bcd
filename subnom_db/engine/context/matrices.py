"""The matrices that context is computed from."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import IntArray, Sparse
from ...model.graph import Subgraph
from ..kernels.matrices import clipped_weights


def arcs_of(block: Subgraph) -> Sparse:
    """The block's adjacency without loops, as positive weights in units of their median."""
    whole = block.host.adjacency
    return clipped_weights(whole if block.size == whole.shape[0] else whole[block.members][:, block.members])


def places(around: Subgraph, vertices: IntArray) -> IntArray:
    """Where each of the host's `vertices` is in `around.members`, or -1."""
    found = np.minimum(np.searchsorted(around.members, vertices), around.size - 1)
    return np.where(around.members[found] == vertices, found, -1)


def indicators(around: Subgraph, blocks: Sequence[Subgraph]) -> Sparse:
    """(blocks, around.size): 1 where a block has that vertex."""
    columns = places(around, np.concatenate([block.members for block in blocks]))
    rows = np.repeat(np.arange(len(blocks)), [block.size for block in blocks])[columns >= 0]
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_array((ones, (rows, columns[columns >= 0])), shape=(len(blocks), around.size))
