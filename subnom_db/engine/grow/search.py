"""Search a scope for sets whose own edges are like an example's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import IntArray
from ...model.graph import Subgraph
from ..signature import signature_distances, signatures, signatures_of_graphs
from .fit import Fit, Fitter
from .grower import Grower
from .merge import distinct
from .terrain import Terrain

MAX_FITTED_VERTICES = 150
"""A larger example gets cohesive sets of its size, without a vertex-by-vertex fit."""

_MAX_TRIED = 60
_TRIED_VERTICES = 1_800
_CLOSE_FIT = 0.75


class Finds(NamedTuple):
    """Sets of host positions, the better first."""

    copies: list[IntArray]
    """Those that have most of the example's edges."""
    others: list[IntArray]


def search(
    example: Subgraph, scope: Subgraph, terrain: Terrain, seeds: Sequence[IntArray], seed: int
) -> Finds:
    """`terrain` is the part of `scope` to search, and `seeds` are further sets of it to start from."""
    pattern = Terrain.of(example.host, example.members, directed=terrain.arcs is not terrain.links)
    if not pattern.links.nnz or not terrain.links.nnz:
        return Finds([], [])
    grower = Grower(pattern, terrain, seed)
    count = int(np.clip(_TRIED_VERTICES // example.size, 10, _MAX_TRIED))
    every = [*grower.starting_sets(), *seeds]
    found = signatures(scope.host, [np.sort(terrain.positions[members]) for members in every])
    nearest = np.argsort(signature_distances(signatures_of_graphs([example.graph]), found)[0], kind="stable")
    in_turn = (every[index] for pair in enumerate(nearest) for index in pair)
    starts = distinct(in_turn, count)
    fits: list[Fit] = []
    if example.size <= MAX_FITTED_VERTICES:
        fits = _fits(Fitter(pattern, grower, seed), [s for s in starts if len(s) <= 2 * example.size])
    others = [fit.image for fit in fits if fit.kept < _CLOSE_FIT] if fits else starts
    copies = [fit.image for fit in fits if fit.kept >= _CLOSE_FIT]
    return Finds(*([np.sort(terrain.positions[members]) for members in sets] for sets in (copies, others)))


def _fits(fitter: Fitter, starts: Sequence[IntArray]) -> list[Fit]:
    """A quick fit from every start, then a thorough one from the best."""

    def ranked(fits: Iterable[Fit | None]) -> list[Fit]:
        return sorted((fit for fit in fits if fit is not None), key=lambda fit: -fit.score)

    quick = ranked(fitter.fit(start, tries=2, rounds=1) for start in starts)
    best = len(quick) // 6 + 2
    return ranked([*(fitter.fit(fit.image, tries=5, placed=True) for fit in quick[:best]), *quick[best:]])
