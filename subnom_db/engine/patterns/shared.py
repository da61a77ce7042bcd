"""With several examples, what they share counts most."""

from collections.abc import Sequence

import numpy as np

from ...model.graph import Subgraph
from ..limits import MAX_FITTED_VERTICES
from .compare import Compared
from .near_misses import NearMissSearch
from .ratios import Importance, log_ratios_of
from .shape import Shape

_UNSHARED = 0.15
_MOST_OTHERS = 5


def importance_of(shape: Shape, others: Sequence[Subgraph], seed: int) -> Importance | None:
    """Fit the example into each of the others, and see which of its parts and amounts they have."""
    others = [other for other in others if other.size <= MAX_FITTED_VERTICES][:_MOST_OTHERS]
    alone, shares = Subgraph.whole(shape.example), []
    for other in others:
        within = Shape(alone, other.graph, np.ones(other.size, dtype=bool), lenient=True)
        ratios = log_ratios_of(within)
        images = NearMissSearch(within, ratios, seed).within([np.arange(other.size)])
        if not len(images):
            continue
        compared = Compared(within, ratios, images)
        right = compared.matched[0] & ~np.any(list(compared.wrong_edges.values()), axis=0)[0]
        placed = compared.present[0] & ~compared.wrong_type[0]
        right &= placed[within.sources] & placed[within.targets]
        ours, theirs = (np.abs(w) + 1e-12 for w in (alone.host.weights[within.edges], other.graph.weights))
        ratio = ours / theirs[compared.their_edges[0]] if len(theirs) else ours
        alike = right / (1 + np.log(ratio) ** 2)
        # The two shapes may list the example's edges in different orders.
        back = np.argsort(within.edges)[shape.edges]
        shares.append((placed, right[back], alike[back]))
    if not shares:
        return None
    return Importance(
        *(_UNSHARED + (1 - _UNSHARED) * np.mean(each, axis=0) for each in zip(*shares, strict=True))
    )
