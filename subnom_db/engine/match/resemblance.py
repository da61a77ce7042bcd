"""How alike two vertices look before any others are paired."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, Sparse
from ...model.graph import Graph, Subgraph
from ..kernels.matrices import clipped_weights, inverse, scaled, unit_rows, z_scores
from .joint import BETWEEN, JointGraph

# The weights of the share of edges that leave the block, and of each type or feature. Degrees weigh 1.
_OUTWARD, _FEATURES = 0.5, 2

# A graph of many scans is aligned many times.
_host_arcs: WeakKeyDictionary[Graph, tuple[Sparse, Sparse]] = WeakKeyDictionary()


def resemblance(joint: JointGraph, merge: Sparse, spans: tuple[slice, slice]) -> FloatArray:
    """A score for each pair of cells. `merge` is (cells, vertices), and `spans` are each side's cells."""
    means = scaled(merge, 1 / np.diff(merge.indptr))[:, : joint.paired]

    def by_side(columns: FloatArray) -> list[FloatArray]:
        return [z_scores(means[span] @ columns) for span in spans]

    ties = np.vstack([_ties(block, joint.directed) for block in joint.blocks])[joint.order[: joint.paired]]
    ours, theirs = by_side(ties[:, 1:])
    found: FloatArray = standardised(ours @ theirs.T)
    if not (joint.mirror or (joint.arcs.reach == BETWEEN).any()):
        # With no edges between the sides to go by, this tells which way round they lie.
        ours, theirs = by_side(ties[:, :1])
        found += _OUTWARD * standardised(ours @ theirs.T)
    for column in joint.categories.T:
        has = np.flatnonzero(column >= 0)
        codes = sparse.csr_array((np.ones(len(has)), (has, column[has])), (len(column), column.max() + 2))
        shares = unit_rows(means @ codes)
        found += _FEATURES * standardised((shares[spans[0]] @ shares[spans[1]].T).toarray())
    if joint.numbers.size:
        values = means @ np.nan_to_num(joint.numbers)
        found -= _FEATURES * standardised(_distances(values[spans[0]], values[spans[1]]))
    return found


def standardised(scores: FloatArray) -> FloatArray:
    """Without row and column means, which no assignment feels, and with a spread of 1."""
    size = max(scores.max(), -scores.min())
    found: FloatArray = scores - scores.mean(axis=0)
    found -= found.mean(axis=1, keepdims=True)
    spread = float(np.linalg.norm(found)) / found.size**0.5
    found *= 1 / spread if spread > 1e-5 * size else 0
    return found


def _distances(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    found: FloatArray = np.sqrt(np.maximum(squares, 1e-4))
    return found


def _ties(block: Subgraph, directed: bool) -> FloatArray:
    """The share of each vertex's edges that leave the block, then its log strength, twice, and degree.

    All are of the whole graph, and out and in if it is directed.
    """
    host = block.host
    if host not in _host_arcs:
        arcs = clipped_weights(host.adjacency)
        _host_arcs[host] = arcs, sparse.csr_array(arcs.T) if host.directed else arcs
    leaving, entering = (arcs[block.members].astype(np.float64) for arcs in _host_arcs[host])
    outside = np.ones(host.n_vertices)
    outside[block.members] = 0
    links = (leaving + entering).sqrt()
    columns = [np.sqrt(links @ outside * inverse(links.sum(axis=1)))]
    for rows in (leaving, entering) if directed else (leaving + entering,):
        strength = np.log(rows.sum(axis=1) + 0.3)
        columns += [strength, strength, np.log1p(np.diff(rows.indptr))]
    return np.column_stack(columns)
