"""More members of a group, from a few."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.errors import InputError
from ...model.graph import Graph, Subgraph
from ...model.text import listed
from ..calibration.checks import Folds
from ..settings import DeltaSettings
from .attributes import attribute_evidence
from .boundary import membership
from .region import region_around
from .weighing import edge_evidence, fitted_weights

_NAMED_SHARE = 0.1
# Just past the end of the group, a yes finds a member that would have been missed.
_BEST_TO_ASK = 0.4


@dataclass(frozen=True, eq=False)
class Expansion:
    """Vertices are positions in `scope.members`."""

    probability: FloatArray
    """The chance that each belongs: 1 for the members, and 0 for those known not to."""
    order: IntArray
    """The vertices that nobody has answered for, the likeliest first."""
    size: int
    """How many of the scope's vertices the group probably has, with those that are known."""
    used: str

    def next_question(self, skip: Iterable[int] = ()) -> int | None:
        """The vertex that is best to ask about, or None if none is left."""
        left = self.order[~np.isin(self.order, list(skip))]
        return int(left[np.argmin(np.abs(self.probability[left] - _BEST_TO_ASK))]) if len(left) else None


def expand(
    scope: Subgraph,
    members: IntArray | Sequence[int],
    settings: DeltaSettings | None = None,
    non_members: IntArray | Sequence[int] = (),
    confirmed: IntArray | Sequence[int] = (),
) -> Expansion:
    """Rank the vertices of `scope` by the chance that they belong with `members`.

    `members` are the examples, `confirmed` the vertices that a review added to them, and `non_members` those
    that it ruled out: all are positions in `scope.host`, in or out of the scope. The result depends only on
    the arguments.

    >>> cliques = np.kron(np.eye(5), np.ones((6, 6))) + np.eye(30, k=1) + np.eye(30, k=-1) > 0
    >>> found = expand(Subgraph.whole(Graph.from_adjacency(cliques)), [13, 14, 15])
    >>> sorted(found.order[:3].tolist())
    [12, 16, 17]
    """
    host, settings = scope.host, settings or DeltaSettings()
    examples, added, ruled_out = (
        np.unique(np.array(each, np.int64)) for each in (members, confirmed, non_members)
    )
    yes = np.union1d(examples, added)
    if not len(yes):
        raise InputError("Give at least one member of the group.")
    if len(both := np.intersect1d(yes, ruled_out)):
        raise InputError(f"The vertex {host.ids[both[0]]!r} is given as a member and as no member.")
    folds = Folds.of(yes, ruled_out)
    scored = score_vertices(host, folds, settings)
    scores, tested = scored.scores, scored.tested
    unanswered = np.ones(host.n_vertices, dtype=bool)
    unanswered[folds.vertices] = False
    order = np.flatnonzero(unanswered)[np.argsort(-scores[unanswered], kind="stable")]
    probability = np.zeros(host.n_vertices)
    probability[yes] = 1
    if len(order):
        asked, drawn = (
            ~np.isin(folds.vertices, examples),
            np.isin(folds.vertices, examples) & (folds.hidden_in > 0),
        )
        probability[order] = membership(scores[order], tested[drawn], tested[asked], folds.is_member[asked])
    place = np.full(host.n_vertices, -1)
    place[scope.members] = np.arange(scope.size)
    probability, order = probability[scope.members], place[order]
    return Expansion(probability, order[order >= 0], round(probability.sum()), scored.used())


def evidence_for(
    host: Graph, vertex: int, members: IntArray, settings: DeltaSettings, non_members: IntArray
) -> dict[str, FloatArray]:
    """What each kind of evidence adds to the scores of `vertex`, and then of those around the members."""
    scored = score_vertices(host, Folds.of(np.setdiff1d(members, vertex), non_members), settings)
    others = np.setdiff1d(scored.region, np.r_[members, non_members, vertex])
    return {kind: values[np.r_[vertex, others]] for kind, values in scored.by_kind().items()}


class Scores(NamedTuple):
    scores: FloatArray
    tested: FloatArray
    """Each answered vertex's score in the fold that is blind to it."""
    region: IntArray
    by_edges: dict[str, FloatArray]
    by_attributes: dict[str, FloatArray]

    def by_kind(self) -> dict[str, FloatArray]:
        spread = {kind: np.zeros(len(self.scores), dtype=np.float32) for kind in self.by_edges}
        for kind, values in self.by_edges.items():
            spread[kind][self.region] = values
        return {**spread, **self.by_attributes}

    def used(self) -> str:
        """The kinds that do most to set the first vertices apart."""
        first = self.region[np.argsort(-self.scores[self.region])[: 2 * len(self.tested) + 10]]
        leads = {kind: float(x[first].mean() - x[self.region].mean()) for kind, x in self.by_kind().items()}
        least = _NAMED_SHARE * sum(max(lead, 0) for lead in leads.values())
        return listed(
            [kind for kind in sorted(leads, key=lambda k: -leads[k]) if leads[kind] > least] or ["nearness"]
        )


def score_vertices(host: Graph, folds: Folds, settings: DeltaSettings) -> Scores:
    region, nearness = region_around(host, folds.vertices[folds.is_member], settings.seed)
    evidence = edge_evidence(region, folds)
    weights = fitted_weights(evidence, region, folds, host.n_vertices - len(region.vertices))
    by_edges = np.tensordot(weights, list(evidence.values()), 1)
    tested = np.zeros(len(folds.vertices))
    # Fold 0 comes last, and its scores are the result.
    for fold, seen in reversed(list(enumerate(folds.seen.T))):
        by_attributes = attribute_evidence(host, folds.vertices[seen & folds.is_member], settings.features)
        # Beyond the region, nearness only breaks ties.
        scores = 1e-3 * nearness + sum(by_attributes.values())
        scores[region.vertices] += by_edges[:, fold]
        tested[folds.hidden_in == fold] = scores[folds.vertices[folds.hidden_in == fold]]
    weighted = {kind: weight * evidence[kind][:, 0] for kind, weight in zip(evidence, weights, strict=True)}
    return Scores(scores, tested, region.vertices, weighted, by_attributes)
