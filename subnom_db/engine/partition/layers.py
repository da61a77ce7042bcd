"""How much each type of edge says about communities."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import IntArray, Sparse
from .evidence import supported_communities
from .links import Links
from .modularity import modularity_communities

_MAX_TRIED_ALONE = 8
# A type that says nothing still holds on to the vertices that have no other edges.
_LEAST_WEIGHT = 0.02
# Past this ratio of rates, an edge is as sure a sign of a shared community as any.
_SURE_RATIO = 10.0


def weighted_sum(layers: Sequence[Sparse], seed: int) -> Sparse:
    """One matrix of the symmetric `layers`, in which a type of edge that ignores communities counts little.

    The communities are those of all layers or of one, whichever explain most. A layer then weighs the log
    of how much likelier its edges are inside them than between, as in Pamfil et al. (2019).
    """
    every = [Links.of(layer) for layer in layers]
    largest = sorted(every, key=lambda links: -links.nnz)[:_MAX_TRIED_ALONE]
    found = [modularity_communities(links, seed, passes=1) for links in (Links.of(sum(layers)), *largest)]
    best = max(
        found, key=lambda labels: sum(max(supported_communities(links, labels)[1], 0) for links in every)
    )
    weights = np.array([_log_ratio(links, best) for links in every])
    weights = np.maximum(weights / weights.max(), _LEAST_WEIGHT) if weights.max() > 0 else np.ones(len(every))
    return sum(weight * layer for weight, layer in zip(weights, layers, strict=True))


def _log_ratio(links: Links, labels: IntArray) -> float:
    between = links.quotient(labels)
    totals = between.degrees()
    inside, total = between.weights[between.rows() == between.neighbours].sum(), totals.sum()
    expected = totals @ totals / total
    # One edge more on each side keeps a type with few edges from deciding.
    ratio = (inside + 1) / (expected + 1) * (total - expected + 1) / (total - inside + 1)
    return float(np.log(min(ratio, _SURE_RATIO)))
