"""Ranks the vertices of a scope by how surely each is part of a match for an example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...model.text import listed
from ..context.locate import locate_each
from ..context.sides import places
from ..context.transport import SideEdges
from ..deltas.model import SETTLED
from ..kernels.matrices import inverse
from ..limits import CANDIDATES_FOR_VERTICES

# Small enough to order only what would tie.
_NUDGE = 1e-4


@dataclass(frozen=True)
class VertexRanking:
    vertices: IntArray
    """Positions in the scope's host, best first. The examples' own vertices are left out."""
    score: FloatArray
    """From 0 to 1; higher is better."""
    used: str


def rank_vertices(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings | None = None
) -> VertexRanking:
    """By aligning the surroundings where that tells enough, and otherwise through a search."""
    settings = settings or DeltaSettings()
    if not examples or not all(example.size for example in examples):
        raise InputError("A query needs at least one example, and an example at least one vertex.")
    free = np.ones(scope.size, dtype=bool)
    for example in examples:
        if example.host is scope.host:
            free &= places(example, scope.members) < 0
    if not free.any():
        return VertexRanking(scope.members[:0], np.zeros(0), "")
    of_vertices = tuple(name for name in settings.features if name not in scope.host.edge_properties)
    located, trust, used = locate_each(examples, scope, replace(settings, features=of_vertices))
    trusted = trust >= SETTLED
    score = located[trusted].max(axis=0, initial=0).astype(np.float64)
    phrases = [listed(used)] if trusted.any() else []
    if not trusted.all():
        by_candidates, how = _by_candidates(
            [examples[row] for row in np.flatnonzero(~trusted)], scope, settings
        )
        score = np.maximum(score, by_candidates)
        phrases.append(f"{how}, on found candidates" if how else "found candidates")
    edges = SideEdges(scope)
    near = edges.spread(score[None])
    score = ((1 - _NUDGE) * score + _NUDGE * (near + edges.spread(near))[0] / 2).round(7)
    order = np.lexsort((-edges.strength.round(3), -score))
    order = order[free[order]]
    return VertexRanking(scope.members[order], np.clip(score[order], 0, 1), "; ".join(phrases))


def _by_candidates(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings
) -> tuple[FloatArray, str]:
    """A vertex scores 1 − Δ of the best candidate that holds it, a hair less the fewer ties it has there."""
    from .search import find_occurrences

    found = find_occurrences(examples, scope, settings, top=CANDIDATES_FOR_VERTICES)
    score = np.zeros(scope.size)
    degree = np.diff(scope.host.adjacency.indptr)
    for members, delta in zip(found.members, found.delta.tolist(), strict=True):
        inside = np.diff(scope.host.adjacency[members][:, members].indptr) * inverse(degree[members])
        held = places(scope, members)
        score[held] = np.maximum(score[held], (1 - delta) * (1 - _NUDGE * (1 - inside)))
    return score, found.used
