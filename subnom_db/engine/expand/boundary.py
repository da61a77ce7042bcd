"""Where along a ranking a group could end, and how plainly it would end there.

A group ends where the scores fall, and where the conductance of the vertices so far dips, as in a sweep cut
(Andersen, Chung and Lang, 2006). The hidden members must lie before that place. By the size principle
(Tenenbaum and Griffiths, 2001), the earliest place that holds them explains them best.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...model.arrays import FloatArray, IntArray, Sparse
from ..kernels.matrices import inverse
from ..limits import MEMBERSHIP_RANKS

CONDUCTANCE_FLOOR = 0.05
"""Added to a conductance before its logarithm is taken."""
# The share of members that rank outside their group.
_STRAYS = 0.1
# Towards the whole graph the conductance falls whatever the vertices are, since few are left outside.
_MOST_OF_THE_GRAPH = 0.65


class Boundaries(NamedTuple):
    """Arrays have an entry for each knot, but for `hidden`. Places count the known members too."""

    places: FloatArray
    chance: FloatArray
    """That the group ends there."""
    sharpness: FloatArray
    """How far the scores fall and the conductance dips there, on a scale that levels off."""
    dip: FloatArray
    """How far the logarithm of the conductance is below its values on both sides."""
    hidden: FloatArray
    """The places of the hidden members."""

    def ahead(self, values: FloatArray) -> FloatArray:
        """For each knot, the expected value at the boundary, which counts as 0 if that comes earlier."""
        found: FloatArray = np.cumsum((self.chance * values)[::-1])[::-1]
        return found


def knots_of(count: int) -> IntArray:
    """The positions in a ranking of `count` at which it is examined. The rest are interpolated."""
    places: IntArray = np.geomspace(1, count, MEMBERSHIP_RANKS).round().astype(np.int64) - 1
    return np.unique(places)


def sweep(links: Sparse, places: IntArray, count: int) -> FloatArray:
    """The conductance of each beginning of a ranking of `count`.

    `places` has the position of each vertex of `links` in that ranking, or `count` if it has none.
    """
    ours, theirs = places.repeat(np.diff(links.indptr)), places[links.indices]
    total, inside = (
        np.bincount(at, links.data, count + 1)[:-1].cumsum() for at in (ours, np.maximum(ours, theirs))
    )
    found: FloatArray = 1 - inside * inverse(total)
    return found


def boundaries(scores: FloatArray, conductance: FloatArray, known: int, hidden: FloatArray) -> Boundaries:
    """For a ranking that follows `known` members. `hidden` are the scores that some get when hidden.

    >>> scores, conductance = np.r_[np.linspace(6, 5, 20), np.zeros(80)], np.full(100, 0.5)
    >>> found = boundaries(scores, conductance, 3, np.array([5.8, 5.5, 5.1]))
    >>> bool(20 < found.places[found.chance.argmax()] < 25)
    True
    """
    knots = knots_of(len(scores))
    places, size = knots + 1.0 + known, len(scores) + known
    # A hidden member that ties with others is placed in the middle of them.
    ties = [np.searchsorted(-scores, -hidden, side) for side in ("left", "right")]
    hidden_places = np.mean(ties, axis=0) + 0.5 + known

    def around(values: FloatArray, factor: float) -> tuple[FloatArray, FloatArray]:
        """At each place divided by `factor`, and multiplied by it."""
        before, after = (
            np.round(places * times).astype(np.int64) - known - 1 for times in (1 / factor, factor)
        )
        return values.take(before, mode="clip"), values.take(after, mode="clip")

    step, slope = (np.arcsinh(np.subtract(*around(scores, factor))) for factor in (1.12, 1.5))
    cuts = np.log(conductance + CONDUCTANCE_FLOOR)
    before, after = (each - cuts[knots] for each in around(cuts, 1.4))
    # Past a part that is cut off altogether the conductance leaps, whatever comes next.
    after = after.clip(-0.3, 0.5)
    sharpness = step + slope / 2 + 2 * (before + after)

    # A member is anywhere in its group. A stray is as likely in one doubling of the place as in another.
    inside = (hidden_places <= places[:, None] + 0.5) / (knots[:, None] + 2)
    ratios = (1 - _STRAYS) * inside * hidden_places * np.log(len(scores) + 2) + _STRAYS
    # The folds share most of their members, so they are far from independent.
    holds_them = np.log(ratios).sum(axis=1) / np.sqrt(len(hidden_places))
    is_possible = places <= _MOST_OF_THE_GRAPH * size
    prior = np.log(np.diff(np.r_[-1, knots]) / places)
    chance = softmax(np.where(is_possible, sharpness + holds_them, -9) + prior)
    dip = np.minimum(before, after).clip(0) * is_possible
    return Boundaries(places, chance, np.arcsinh(sharpness), dip, hidden_places)
