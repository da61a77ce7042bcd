"""What the members' types and chosen properties say about every other vertex."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import gammaln, softmax

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ..match.attributes import Attributes, attributes_of

# From a group that has one category, or one value, to a group that is like any other sample.
_CONCENTRATIONS = np.array([0.1, 1, 10, 1e4])
_SPREADS = np.array([0.1, 0.3, 0.6, 0.9999])
_LOG_PRIOR = np.log([0.2, 0.15, 0.15, 0.5])

_encoded: WeakKeyDictionary[Graph, tuple[tuple[str, ...], Attributes]] = WeakKeyDictionary()


def attribute_evidence(host: Graph, members: IntArray, features: tuple[str, ...]) -> dict[str, FloatArray]:
    """For each vertex, the log of how much likelier each attribute is in the group than in the graph.

    An attribute on which the members agree no more than chance would have it counts for nothing.
    """
    if host not in _encoded or _encoded[host][0] != features:
        _encoded[host] = features, attributes_of([Subgraph.whole(host)], features)
    categories, numbers, names = _encoded[host][1]
    found = [_by_category(codes, members) for codes in categories.T]
    return dict(zip(names, [*found, *(_by_number(scores, members) for scores in numbers.T)], strict=True))


def _by_category(codes: IntArray, members: IntArray) -> FloatArray:
    """A Dirichlet-multinomial around the graph's own shares."""
    everyone = np.bincount(codes + 1)[1:]
    ours = np.bincount(codes[members] + 1, minlength=len(everyone) + 1)[1:]
    prior = _CONCENTRATIONS[:, None] * (everyone + 1e-9) / max(everyone.sum(), 1)
    totals = _CONCENTRATIONS + ours.sum()
    fit = (gammaln(prior + ours) - gammaln(prior)).sum(axis=1) - gammaln(totals) + gammaln(_CONCENTRATIONS)
    ratios = (softmax(fit + _LOG_PRIOR) * _CONCENTRATIONS / totals) @ (1 + ours / prior)
    found: FloatArray = np.r_[np.log(ratios), 0][codes]
    return found


def _by_number(scores: FloatArray, members: IntArray) -> FloatArray:
    """The group's normal scores scatter around a mean of its own."""
    ours = scores[members][~np.isnan(scores[members])].astype(np.float64)
    within = _SPREADS**2
    precision = 1 / (1 - within) + len(ours) / within
    mean, variance = ours.sum() / within / precision, within + 1 / precision
    fit = (
        mean**2 * precision
        - ours @ ours / within
        - len(ours) * np.log(within)
        - np.log(precision * (1 - within))
    )
    grid = np.linspace(-5, 5, 1_001)[:, None]
    ratios = np.exp(grid**2 / 2 - (grid - mean) ** 2 / (2 * variance)) / np.sqrt(variance)
    # One member in fifty may lie anywhere.
    logs = np.log(0.98 * ratios @ softmax(fit / 2 + _LOG_PRIOR) + 0.02)
    return np.nan_to_num(np.interp(scores, grid[:, 0], logs))
