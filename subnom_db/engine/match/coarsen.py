"""Graph coarsening: neighbouring vertices are merged into cells, so that large graphs can be aligned.

It follows heavy-edge matching (Karypis and Kumar, 1998), but weighs an edge by the sizes of its two cells,
and lets several cells join one at a time.
"""

import numpy as np
from scipy import sparse

from ...model.arrays import IntArray, Sparse
from ..kernels.matrices import scaled

_MAX_ROUNDS = 60
# No cell grows past this many times its fair share of the vertices.
_MAX_SHARE = 3


def cells_of(arcs: Sparse, count: int) -> Sparse:
    """(cells, vertices), 0/1, with at most `count` cells. Vertices in stray fragments are in none."""
    size = arcs.shape[0]
    links = sparse.csr_array(arcs + arcs.T)
    cells = sparse.eye_array(size, format="csr", dtype=np.float32)
    for _ in range(_MAX_ROUNDS):
        if cells.shape[0] <= count:
            break
        merged = _merge(links, np.diff(cells.indptr), cells.shape[0] - count, _MAX_SHARE * size / count)
        if merged.shape[0] == cells.shape[0]:
            break
        cells, links = sparse.csr_array(merged @ cells), sparse.csr_array(merged @ links @ merged.T)
    return cells[np.sort(np.argsort(-np.diff(cells.indptr), kind="stable")[:count])]


def _merge(links: Sparse, sizes: IntArray, most: int, largest: float) -> Sparse:
    """Let cells in a random half join their closest neighbour in the other half, the closest first."""
    count = len(sizes)
    joins = np.random.default_rng(count).random(count) < 0.5
    density = scaled(links, joins / sizes, ~joins / sizes).tocoo()
    allowed = (density.data > 0) & (sizes[density.row] + sizes[density.col] <= largest)
    by_density = np.argsort(-density.data[allowed], kind="stable")
    guests, hosts = density.row[allowed][by_density], density.col[allowed][by_density]
    best = np.sort(np.unique(guests, return_index=True)[1])[:most]
    label = np.arange(count)
    label[guests[best]] = hosts[best]
    label = np.unique(label, return_inverse=True)[1]
    return sparse.csr_array((np.ones(count, dtype=np.float32), (label, np.arange(count))))
