"""Random walks with restart, or personalised PageRank (Page, Brin, Motwani and Winograd, 1999).

Walks are cut off after a few steps and the start itself is not counted, since both callers want to know what
lies near the start. The local form also drops the faintest walkers at each step, as Spielman and Teng's
truncated walks do, so its cost does not grow with the graph's edges.
"""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ..limits import WALK_STEPS
from .matrices import inverse, scaled

DAMPING = 0.85
"""The chance that a walk goes on, as in PageRank."""


def pagerank(links: Sparse, starts: FloatArray) -> FloatArray:
    """(vertices, columns): the expected visits of walks from each column of `starts`.

    `links` is symmetric, and a step follows an edge in proportion to its weight.

    >>> from scipy import sparse
    >>> path = sparse.csr_array(np.eye(4, k=1) + np.eye(4, k=-1))
    >>> pagerank(path, np.eye(4)[:, :1]).ravel().argsort().tolist()
    [3, 0, 2, 1]
    """
    step = scaled(links, columns=DAMPING * inverse(links.sum(axis=0)))
    visits: FloatArray = np.zeros_like(starts)
    for _ in range(WALK_STEPS):
        visits = step @ (visits + starts)
    return visits


def local_pagerank(ways: Sequence[Sparse], degree: IntArray, starts: IntArray, kept: int) -> FloatArray:
    """The expected visits of a walk from each of `starts`, which goes on from only `kept` vertices a step.

    A step follows any entry of any of the CSR matrices `ways`, whatever its weight. `degree` counts them.
    """
    visits, walkers = np.zeros((2, len(degree)))
    walkers[starts] = 1
    for _ in range(WALK_STEPS):
        # What matters is how much goes along each edge, so a hub that many faint walkers reach is dropped.
        reached = np.flatnonzero(walkers > 0)
        shares = DAMPING * walkers[reached] * inverse(degree[reached])
        active = largest(shares, kept)
        walkers = sum(shares[active] @ way[reached[active]].astype(bool) for way in ways)
        visits += walkers
    found: FloatArray = visits
    return found


def largest(values: FloatArray, count: int) -> IntArray:
    """The positions of up to `count` of the largest positive values."""
    found = np.flatnonzero(values > 0)
    return found if len(found) <= count else found[np.argpartition(-values[found], count)[:count]]
