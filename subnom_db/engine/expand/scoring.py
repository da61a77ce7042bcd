"""One score for every vertex, from evidence that is weighed for the kind of group that the members form.

This is a mixture of experts (Jacobs, Jordan, Nowlan and Hinton, 1991). Each kind of group has fitted weights
for the evidence, as a conditional logit of which vertex is a member. The kinds are mixed by how well each
finds the members again when they are hidden in turn, and by how plainly its group ends. The weights are
mixed, and not the predictions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from ...model.requests import DeltaSettings
from ...model.text import listed
from ..calibration.checks import Folds
from ..calibration.probability import Numbers, Terms, weighed
from .attributes import attribute_evidence
from .boundary import boundaries, sweep
from .evidence import degree_evidence, edge_evidence
from .region import region_around

KINDS = ("community", "circle", "role", "case")
"""A community is one of the parts that a graph falls into. A circle is close-knit, and lies inside or across
those. The members of a role have the same partners, and need not be linked. A case is a few events that join
its members at about one time."""

# Evidence is named as used if it makes up this share of the first vertices' lead.
_NAMED_SHARE = 0.1


@dataclass(frozen=True)
class GroupEvidence:
    """All that is measured about a group. No fitted number has gone into it."""

    folds: Folds
    region: IntArray
    links: Sparse
    """Among the vertices of the region."""
    by_edges: Terms
    """(vertices of the region, folds) for each kind of evidence."""
    by_attributes: list[Terms]
    """For each fold, the log-likelihood ratios of every vertex of the host."""
    degree: IntArray
    nearness: FloatArray
    """Of every vertex of the host, as `degree` is."""
    is_timed: bool
    one_way: float
    """The share of the region's weight that is not returned."""

    @classmethod
    def gather(cls, host: Graph, folds: Folds, settings: DeltaSettings) -> "GroupEvidence":
        region, nearness = region_around(
            host, folds.vertices[folds.is_member], settings.features, settings.seed
        )
        by_attributes = [
            attribute_evidence(host, folds.vertices[seen & folds.is_member], settings.features)
            for seen in folds.seen.T
        ]
        by_edges, is_timed = edge_evidence(region, folds), host.times is not None
        return cls(
            folds,
            region.vertices,
            region.links,
            by_edges,
            by_attributes,
            region.degree,
            nearness,
            is_timed,
            region.one_way,
        )

    def scores(self, weights: dict[str, float], fold: int) -> FloatArray:
        """Of every vertex of the host. Beyond the region, nearness only breaks ties."""
        scores = weights.get("degree", 0) * degree_evidence(self.degree)
        scores[self.region] = weighed(
            {kind: values[:, fold] for kind, values in self.by_edges.items()}, weights
        )
        scores[self.degree == 0] = 0
        found: FloatArray = scores + sum(self.by_attributes[fold].values())
        if fold == 0:
            found += 1e-3 * self.nearness
        return found

    def conductance(self, order: IntArray) -> FloatArray:
        """For each beginning of `order` with the members, the share of their ties that leave them."""
        members = self.folds.vertices[self.folds.is_member]
        count = len(members) + len(order)
        places = np.full(len(self.degree), count)
        places[np.r_[members, order]] = np.arange(count)
        return sweep(self.links, places[self.region], count)[len(members) :]

    def by_kind(self, weights: dict[str, float]) -> Terms:
        """What each kind of evidence adds to every vertex's score."""
        found = {}
        for kind, values in self.by_edges.items():
            if weights.get(kind):
                found[kind] = np.zeros(len(self.degree), dtype=np.float32)
                found[kind][self.region] = weights[kind] * values[:, 0]
        return found | self.by_attributes[0]

    def used(self, weights: dict[str, float], first: IntArray) -> str:
        """The kinds of evidence that do most to set the `first` vertices apart."""
        leads = {
            kind: float(values[first].mean() - values[self.region].mean()) if len(first) else 0.0
            for kind, values in self.by_kind(weights).items()
        }
        least = _NAMED_SHARE * sum(max(lead, 0) for lead in leads.values())
        named = [kind for kind in sorted(leads, key=lambda kind: -leads[kind]) if leads[kind] > least]
        return listed(named or ["nearness"])


def kind_terms(evidence: GroupEvidence, numbers: Numbers) -> Terms:
    """What speaks for each of `KINDS`: how it ranks the hidden members, how it ends, and the graph."""
    folds, region = evidence.folds, evidence.region
    hidden = folds.is_member & (folds.hidden_in > 0)
    rows, hidden_in = np.searchsorted(region, folds.vertices[hidden]), folds.hidden_in[hidden]
    unanswered = ~np.isin(region, folds.vertices)
    by_attributes = np.column_stack(
        [
            sum((values[region] for values in each.values()), np.zeros(len(region)))
            for each in evidence.by_attributes
        ]
    )
    ranks, sharpness = np.ones((len(KINDS), max(len(rows), 1))), np.zeros(len(KINDS))
    # Ties are broken at random, since files tend to list a group's members together.
    others = np.random.default_rng(0).permutation(np.flatnonzero(unanswered))
    for place, kind in enumerate(KINDS):
        scores = weighed(evidence.by_edges, numbers[f"expand {kind}"]) + by_attributes
        for fold in np.unique(hidden_in):
            own = scores[rows[hidden_in == fold], fold]
            ahead = unanswered.sum() - np.searchsorted(np.sort(scores[unanswered, fold]), own)
            # The vertices beyond the region score about 0.
            ranks[place, : len(rows)][hidden_in == fold] += ahead + (len(evidence.degree) - len(region)) * (
                own <= 0
            )
        if len(rows) and len(others):
            order = others[np.argsort(-scores[others, 0])]
            cuts, known = evidence.conductance(region[order]), int(folds.is_member.sum())
            ends = boundaries(scores[order, 0], cuts, known, scores[rows, hidden_in])
            sharpness[place] = ends.chance @ ends.sharpness
    is_kind = dict(zip(KINDS, np.eye(len(KINDS)), strict=True))
    return {
        **{kind: is_kind[kind] for kind in KINDS[1:]},
        "finds the hidden members": -np.log(ranks.mean(axis=1)) * len(rows),
        "shows a sharp boundary": sharpness,
        "role, if edges run one way": is_kind["role"] * evidence.one_way,
        "case, if edges run one way": is_kind["case"] * evidence.one_way,
        "case, if edges have times": is_kind["case"] * evidence.is_timed,
    }


def kind_shares(evidence: GroupEvidence, numbers: Numbers) -> dict[str, float]:
    """The chance that the group is of each kind."""
    shares = softmax(weighed(kind_terms(evidence, numbers), numbers["expand kinds"]))
    return dict(zip(KINDS, shares.tolist(), strict=True))


def mixed_weights(shares: dict[str, float], numbers: Numbers) -> dict[str, float]:
    # No data to fit on has typed edges. Types are chosen to mean something and times are not, so for every
    # kind they count twice what times do for a case.
    weights = {"edge types": 2 * numbers["expand case"]["paths between them"]}
    for kind, share in shares.items():
        for name, weight in numbers[f"expand {kind}"].items():
            weights[name] = weights.get(name, 0) + share * weight
    return weights
