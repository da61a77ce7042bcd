"""An alignment under review: the first one, crossed with the one that the answers lead to.

A new run differs from the first by its random draws as well as by the answers. So the two are combined as in
partition crossover (Whitley, Hains and Howe, 2009), which makes the chance differences cancel.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...model.arrays import BoolArray, FloatArray, IntArray

# An alignment that changes this share of the pairs, by their confidence, is another solution.
_ANOTHER_SOLUTION = 0.25
# Half of the doubtful pairs of a good solution are wrong, and few of a wrong one's are right. So it takes
# this many noes to tell as much as one yes.
_NOES_TO_OVERTURN = 3


class Partnered(NamedTuple):
    """For each vertex: its partner, or -1, and the chance that that is right."""

    partners: IntArray
    confidence: FloatArray


def revised(first: Partnered, new: Partnered, confirmed: BoolArray, rejected: BoolArray) -> Partnered | None:
    """The pairs to show. None if `new` is another solution, and the answers do not speak against `first`.

    A new run can settle on a mirror image by chance, and a no on one doubtful pair is no reason for it.
    `confirmed` marks the vertices whose new partner got a yes, and `rejected` those whose first got a no.

    >>> first = Partnered(np.arange(12), np.full(12, 0.6))
    >>> new = Partnered(np.r_[1, 0, 2:12], np.r_[1, np.full(11, 0.8)])
    >>> revised(first, new, np.arange(12) == 0, np.zeros(12, dtype=bool)).partners[:3].tolist()
    [1, 0, 2]
    """
    had_one, differs = first.partners >= 0, first.partners != new.partners
    if differs @ first.confidence > _ANOTHER_SOLUTION * first.confidence.sum():
        against = rejected.sum() + _NOES_TO_OVERTURN * np.where(differs, 1, -1) @ (confirmed & had_one)
        return new if against >= _NOES_TO_OVERTURN else None
    part = _exchanges(first.partners, new.partners)
    is_answered = np.bincount(part, confirmed | rejected)[part] > 0
    takes_new = is_answered | (np.bincount(part, new.confidence - first.confidence)[part] >= 0)
    partners = np.where(takes_new, new.partners, first.partners)
    # A pair that only one run made counts half, unless an answer forced the other out.
    own = np.where(takes_new, new.confidence, first.confidence) * np.where(is_answered, 1, 0.5)
    both = np.where(differs, own, (first.confidence + new.confidence) / 2)
    # The order is that of both runs, and the level that of the new one, which knows the answers.
    settled = ~differs & ~confirmed
    both[np.flatnonzero(settled)[np.argsort(both[settled], kind="stable")]] = np.sort(new.confidence[settled])
    return Partnered(partners, np.where(confirmed, 1, both) * (partners >= 0))


def _exchanges(first: IntArray, new: IntArray) -> IntArray:
    """A label for each set of vertices that pass their partners round among themselves."""
    count, partners = len(first), np.r_[first, new]
    vertices = np.tile(np.arange(count), 2)[partners >= 0]
    size = count + partners.max(initial=0) + 1
    links = sparse.coo_array(
        (np.ones(len(vertices)), (vertices, count + partners[partners >= 0])), (size, size)
    )
    labels: IntArray = connected_components(links, directed=False)[1][:count]
    return labels
