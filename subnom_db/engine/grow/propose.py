"""Propose candidates for examples in a scope that has no useful blocks."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.graph import Subgraph
from ...model.progress import progress
from ..context.survey import locate
from ..deltas.protocol import DeltaSettings
from ..describe.signature import shortlist, signatures, signatures_of_graphs
from .merge import distinct

MAX_SEEDS = 300
"""Of more seeds than this for each example, only the nearest by signature are kept."""


def propose_candidates(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, seeds: Sequence[IntArray] = ()
) -> list[IntArray]:
    """Sets of ascending positions in `scope.host`, which may overlap and hold no vertex of an example.

    They are the place where an example's surroundings put it, sets that were grown to fit its edges, and
    `seeds`, such as the blocks of an estimated partition. Of near-duplicates the earliest in that order
    stays, except that a seed beats a loose fit.
    """
    from .search import search
    from .terrain import Terrain

    free = np.zeros(scope.host.n_vertices, dtype=bool)
    free[scope.members] = True
    for example in examples:
        if example.host is scope.host:
            free[example.members] = False
    if not free.any():
        return []
    located, copies, others = [], [], []
    with progress("Growing candidates", len(examples) + 1) as advance:
        seeds = _useful_seeds(examples, scope, seeds, free)
        directed = scope.host.directed and all(example.host.directed for example in examples)
        terrain = Terrain.of(scope.host, np.flatnonzero(free), directed=directed)
        advance(1)
        for example in examples:
            place = _located(example, scope, settings, free[scope.members])
            finds = search(example, scope.host, terrain, seeds, settings.seed, brief=bool(place))
            located += place
            copies += finds.copies
            others += finds.others
            advance(1)
    return distinct([*located, *copies, *seeds, *others])


def _useful_seeds(
    examples: Sequence[Subgraph], scope: Subgraph, seeds: Sequence[IntArray], free: BoolArray
) -> list[IntArray]:
    """The seeds without the examples' vertices, the nearest to an example in size first."""
    # What is left of the block that held an example is its rim, and no match.
    kept = [seed[free[seed]] for seed in seeds if 2 * np.count_nonzero(free[seed]) > len(seed)]
    if len(kept) > MAX_SEEDS:
        wanted = signatures_of_graphs([example.graph for example in examples])
        described = signatures(scope.host, kept)
        nearest = [shortlist(row[None], described, MAX_SEEDS) for row in wanted]
        kept = [kept[index] for index in np.unique(nearest)]
    sizes = np.array([example.size for example in examples])
    return sorted(kept, key=lambda seed: np.abs(np.log(len(seed) / sizes)).min())


def _located(example: Subgraph, scope: Subgraph, settings: DeltaSettings, free: BoolArray) -> list[IntArray]:
    """The vertices that an alignment of the surroundings puts in the example's place, if it can."""
    scores = locate(example, scope, settings)
    if scores is None or not (scores := scores * free).any():
        return []
    # Each score is the chance of belonging, so they add up to the size to expect.
    return [scope.members[scores >= np.sort(scores)[-max(1, round(float(scores.sum())))]]]
