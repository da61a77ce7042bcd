"""How much likelier a value is in a group than in the graph, judged by the values that its members have.

Each ratio is a Bayesian average over models that run from "the group has one value" to "the group is like any
other sample", as in Bayesian sets (Ghahramani and Heller, 2005). So a value on which the members agree no
more than chance would have it counts for nothing. The values can be those of vertices or of edges.
"""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import gammaln, softmax

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ..kernels.matrices import normal_scores
from ..match.attributes import Attributes, attributes_of

# The four models. For a category they are the concentration of a Dirichlet around the graph's own shares, and
# for a number the group's deviation over the graph's.
_CONCENTRATIONS = np.array([0.1, 1, 10, 1e4])
_SPREADS = np.array([0.1, 0.3, 0.6, 0.9999])
_LOG_PRIOR = np.log([0.2, 0.15, 0.15, 0.5])
# The share of members whose number may lie anywhere.
_STRAYS = 0.02

_encoded: WeakKeyDictionary[Graph, tuple[tuple[str, ...], Attributes]] = WeakKeyDictionary()


def attributes_in(host: Graph, features: tuple[str, ...]) -> Attributes:
    """The types and `features` of every vertex, which are encoded once for all folds and answers."""
    if host not in _encoded or _encoded[host][0] != features:
        _encoded[host] = features, attributes_of([Subgraph.whole(host)], features)
    return _encoded[host][1]


def attribute_evidence(host: Graph, members: IntArray, features: tuple[str, ...]) -> dict[str, FloatArray]:
    """For the types and each feature, the log-likelihood ratio of every vertex's value."""
    attributes = attributes_in(host, features)
    found = [by_category(codes, members) for codes in attributes.categories.T]
    for column, vectors in attributes.text_vectors.items():
        found[column] += _by_text(attributes.categories[:, column], vectors, members)
    found += [by_number(scores, members) for scores in attributes.numbers.T]
    return dict(zip(attributes.names, found, strict=True))


def by_category(codes: IntArray, members: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """A Dirichlet-multinomial around the graph's own shares. A member with a weight counts in part."""
    everyone = np.bincount(codes + 1)[1:]
    ours = np.bincount(codes[members] + 1, weights, minlength=len(everyone) + 1)[1:]
    prior = _CONCENTRATIONS[:, None] * (everyone + 1e-9) / max(everyone.sum(), 1)
    totals = _CONCENTRATIONS + ours.sum()
    fit = (gammaln(prior + ours) - gammaln(prior)).sum(axis=1) - gammaln(totals) + gammaln(_CONCENTRATIONS)
    ratios = (softmax(fit + _LOG_PRIOR) * _CONCENTRATIONS / totals) @ (1 + ours / prior)
    found: FloatArray = np.r_[np.log(ratios), 0][codes]
    return found


def by_number(scores: FloatArray, members: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """The group's normal scores scatter around a mean of its own."""
    ours = scores[members].astype(np.float64)
    weights = ~np.isnan(ours) * (1.0 if weights is None else weights)
    ours, count, within = np.nan_to_num(ours), weights.sum(), _SPREADS**2
    precision = 1 / (1 - within) + count / within
    mean, variance = weights @ ours / within / precision, within + 1 / precision
    fit = (
        mean**2 * precision
        - weights @ ours**2 / within
        - count * np.log(within)
        - np.log(precision * (1 - within))
    )
    grid = np.linspace(-5, 5, 1_001)[:, None]
    ratios = np.exp(grid**2 / 2 - (grid - mean) ** 2 / (2 * variance)) / np.sqrt(variance)
    logs = np.log((1 - _STRAYS) * ratios @ softmax(fit / 2 + _LOG_PRIOR) + _STRAYS)
    found: FloatArray = np.r_[logs, 0][
        np.nan_to_num(scores * 100 + 500.5, nan=-1).clip(-1, 1_000).astype(np.int64)
    ]
    return found


def _by_text(codes: IntArray, vectors: Sparse, members: IntArray) -> FloatArray:
    """Texts like the members' count as far as the members' own different texts are like each other."""
    ours = np.setdiff1d(codes[members], -1)
    if len(ours) < 2:
        return np.zeros(len(codes))
    total = vectors @ vectors[ours].sum(axis=0)
    # A member's text is judged by its similarity to the others alone.
    similarity = total / len(ours)
    similarity[ours] = (total[ours] - 1) / (len(ours) - 1)
    scores = normal_scores(similarity)
    # Being more alike than the members are is no worse. Each similarity is between two, so counts as half.
    ratios = by_number(np.minimum(scores, np.median(scores[ours])), ours, np.full(len(ours), 0.5))
    found: FloatArray = np.r_[ratios, 0][codes]
    return found
