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
from ..kernels.logistic import logistic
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
_FINDS = "finds the hidden members"
# The prior log odds that the edges say something about a group that has types or features.
_EDGES_TELL = 1.0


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

    def attributes_in_region(self) -> FloatArray:
        """(vertices of the region, folds): what all types and features say."""
        nothing = np.zeros(len(self.region))
        return np.column_stack(
            [sum((values[self.region] for values in each.values()), nothing) for each in self.by_attributes]
        )

    def hidden_members(self) -> tuple[IntArray, IntArray]:
        """The place in the region of each member that a fold hides, and that fold."""
        hidden = self.folds.is_member & (self.folds.hidden_in > 0)
        return np.searchsorted(self.region, self.folds.vertices[hidden]), self.folds.hidden_in[hidden]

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
    by_attributes = evidence.attributes_in_region()
    scores = [weighed(evidence.by_edges, numbers[f"expand {kind}"]) + by_attributes for kind in KINDS]
    is_kind = dict(zip(KINDS, np.eye(len(KINDS)), strict=True))
    return {
        **{kind: is_kind[kind] for kind in KINDS[1:]},
        _FINDS: np.array([_finds_hidden(evidence, each) for each in scores]),
        "shows a sharp boundary": np.array([_sharpness(evidence, each) for each in scores]),
        "role, if edges run one way": is_kind["role"] * evidence.one_way,
        "case, if edges run one way": is_kind["case"] * evidence.one_way,
        "case, if edges have times": is_kind["case"] * evidence.is_timed,
    }


def _finds_hidden(evidence: GroupEvidence, scores: FloatArray) -> float:
    """Minus the logarithm of the hidden members' mean rank, once for each. `scores` is (region, folds)."""
    rows, folds = evidence.hidden_members()
    if not len(rows):
        return 0
    others = np.sort(scores[~np.isin(evidence.region, evidence.folds.vertices)], axis=0)
    own, beyond = scores[rows, folds], len(evidence.degree) - len(evidence.region)
    behind = np.array([np.searchsorted(others[:, fold], each) for fold, each in zip(folds, own, strict=True)])
    # The vertices beyond the region score about 0.
    return float(-np.log(np.mean(1 + len(others) - behind + beyond * (own <= 0))) * len(rows))


def _sharpness(evidence: GroupEvidence, scores: FloatArray) -> float:
    """Of the boundary that is expected in the ranking by these `scores`."""
    (rows, folds), region = evidence.hidden_members(), evidence.region
    # Ties are broken at random, since files tend to list a group's members together.
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isin(region, evidence.folds.vertices)))
    if not (len(rows) and len(order)):
        return 0
    order, known = order[np.argsort(-scores[order, 0])], int(evidence.folds.is_member.sum())
    ends = boundaries(scores[order, 0], evidence.conductance(region[order]), known, scores[rows, folds])
    return float(ends.chance @ ends.sharpness)


def kind_shares(evidence: GroupEvidence, numbers: Numbers) -> dict[str, float]:
    """The chance that the group is of each kind. What is left is that only types and features tell."""
    terms, coefficients = kind_terms(evidence, numbers), numbers["expand kinds"]
    shares = softmax(weighed(terms, coefficients))
    if evidence.by_attributes[0]:
        gain = shares @ terms[_FINDS] - _finds_hidden(evidence, evidence.attributes_in_region())
        shares *= logistic(coefficients[_FINDS] * gain + _EDGES_TELL)
    return dict(zip(KINDS, shares.tolist(), strict=True))


def mixed_weights(shares: dict[str, float], numbers: Numbers) -> dict[str, float]:
    # No data to fit on has typed edges. Types are chosen to mean something and times are not, so for every
    # kind they count twice what times do for a case.
    weights = {"edge types": 2 * numbers["expand case"]["paths between them"]}
    for kind, share in shares.items():
        for name, weight in numbers[f"expand {kind}"].items():
            weights[name] = weights.get(name, 0) + share * weight
    return weights
