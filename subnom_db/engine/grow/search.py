"""Search a scope for sets whose own edges are like an example's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import IntArray
from ...model.graph import Graph, Subgraph
from ..describe.signature import signature_distances, signatures, signatures_of_graphs
from .fit import Fit, Fitter
from .grower import Grower
from .merge import distinct
from .terrain import Terrain

MAX_FITTED_VERTICES = 150
"""A larger example gets cohesive sets of its size, without a vertex-by-vertex fit."""

_FOUND = 20
_TRIED = 10, 60
_TRIED_VERTICES = 1_800
_CLOSE_FIT = 0.75


class Finds(NamedTuple):
    """Sets of ascending host positions, the better first."""

    copies: list[IntArray]
    """Those that have most of the example's edges."""
    others: list[IntArray]


def search(
    example: Subgraph, host: Graph, terrain: Terrain, seeds: Sequence[IntArray], seed: int, *, brief: bool
) -> Finds:
    """Search `terrain`, a part of `host`. `seeds` are further sets of host positions to start from."""
    pattern = Terrain.of(example.host, example.members, directed=terrain.directed)
    if not pattern.links.nnz or not terrain.links.nnz:
        return Finds([], [])
    grower = Grower(pattern, terrain, seed)
    usable = [terrain.vertices_at(members) for members in seeds if len(members) <= 2 * example.size]
    sets = [*grower.starting_sets(), *sorted(usable, key=lambda members: members.tolist())]
    described = signatures(host, [terrain.in_host(members) for members in sets])
    nearest = signature_distances(signatures_of_graphs([example.graph]), described)[0].argsort(kind="stable")
    count = _TRIED[0] if brief else int(np.clip(_TRIED_VERTICES // example.size, *_TRIED))
    # By turns the most promising set, and the nearest by signature.
    starts = distinct((sets[index] for pair in enumerate(nearest) for index in pair), count)
    fits = _fits(Fitter(pattern, grower, seed), starts) if example.size <= MAX_FITTED_VERTICES else []
    copies = distinct((fit.members for fit in fits if fit.kept >= _CLOSE_FIT), _FOUND)
    loose = [fit.image for fit in fits if fit.kept < _CLOSE_FIT] if fits else starts
    others = distinct([*copies, *loose], _FOUND)[len(copies) :]
    return Finds(list(map(terrain.in_host, copies)), list(map(terrain.in_host, others)))


def _fits(fitter: Fitter, starts: Sequence[IntArray]) -> list[Fit]:
    """A quick fit from every start, then a thorough one from the best."""

    def ranked(fits: Iterable[Fit | None]) -> list[Fit]:
        return sorted((fit for fit in fits if fit is not None), key=lambda fit: -fit.score)

    quick = ranked(map(fitter.quick_fit, starts))
    best = len(quick) // 8 + 1
    fits = ranked([*map(fitter.refined, quick[:best]), *quick[best:]])
    if fits and _CLOSE_FIT <= fits[0].kept < 1:
        fits[0] = fitter.refined(fits[0], effort=2)
    return fits
