"""Propose candidates for examples in a scope that has no useful blocks."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ...model.progress import progress
from ..context.survey import locate
from ..deltas.protocol import DeltaSettings
from .merge import distinct

_SEARCHED_PER_EXAMPLE = 20


def propose_candidates(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, seeds: Sequence[IntArray] = ()
) -> list[IntArray]:
    """Sets of ascending positions in `scope.host`, which may overlap and hold no vertex of an example.

    They are the place where an example's surroundings put it, sets that were grown to fit its edges, and
    `seeds`, such as the blocks of an estimated partition. Of near-duplicates the earliest in that order stays,
    except that a seed beats a loose fit.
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
    # What is left of the block that held an example is its rim, and no match.
    seeds = [seed[free[seed]] for seed in seeds if 2 * free[seed].sum() > len(seed)]
    located, copies, others = [], [], []
    with progress("Growing candidates", len(examples) + 1) as advance:
        directed = scope.host.directed and all(example.host.directed for example in examples)
        terrain = Terrain.of(scope.host, np.flatnonzero(free), directed=directed)
        number = np.zeros(len(free), dtype=np.int64)
        number[terrain.positions] = np.arange(terrain.size)
        starts = sorted((np.sort(number[seed]) for seed in seeds), key=lambda members: members[0])
        advance(1)
        for example in examples:
            located += _located(example, scope, settings, free[scope.members])
            finds = search(example, scope, terrain, starts, settings.seed)
            best = distinct([*finds.copies, *finds.others], _SEARCHED_PER_EXAMPLE)
            close = len(distinct(finds.copies))
            copies += best[:close]
            others += best[close:]
            advance(1)
    return distinct([*located, *copies, *seeds, *others])


def _located(example: Subgraph, scope: Subgraph, settings: DeltaSettings, free: IntArray) -> list[IntArray]:
    """The vertices that an alignment of the surroundings puts in the example's place."""
    scores = locate(example, scope, settings)
    if scores is None:
        return []
    scores = scores * free
    if scores.max() <= 0:
        return []
    return [scope.members[scores >= np.sort(scores)[-min(example.size, np.count_nonzero(scores))]]]
