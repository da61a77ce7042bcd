"""From drawn pairings to one pairing, and how likely each of its pairs is to be right.

Chains that agree can still be wrong together, since a search always finds some fit. So how often a pair was
drawn is only one term of a logistic model. `python -m benchmarks.refit_alignment` fits the coefficients.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ..calibration.fitting import logistic
from ..matrices import inverse
from .chains import Sampler

RIGHT = (-0.5, 0.7, 0.0, 0.0, 0.0, 0.0, 1.0)
HAS_PARTNER = (2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0)
_LEAST_CHANCE = 0.3


class Judged(NamedTuple):
    """Arrays have an entry for each vertex of the joint graph's first side."""

    partner: IntArray
    has_partner: BoolArray
    confidence: FloatArray
    soft: Sparse
    terms: FloatArray
    classes: IntArray


def judge(sampler: Sampler) -> Judged:
    joint, first = sampler.joint, sampler.first
    draws = sampler.draw()
    classes = joint.classes(np.r_[sampler.known.ravel(), sampler.rejected.ravel()])
    sizes = np.bincount(classes)
    _, ours = np.nonzero(draws >= 0)
    soft = sparse.csr_array(
        (np.full(len(ours), 1 / len(draws)), (ours, draws[draws >= 0])), (first, joint.size)
    )
    ours, theirs = soft.nonzero()
    # Interchangeable vertices pool their draws, whichever of them a chain happened to settle on.
    _, pool = np.unique(classes[ours] * len(sizes) + classes[theirs], return_inverse=True)
    soft.data = np.bincount(pool, soft.data)[pool] / (sizes[classes[ours]] * sizes[classes[theirs]])
    # Ties go the way of one draw, so that symmetric parts stay whole.
    order = np.lexsort((sampler.rng.random(len(ours)), -soft.data * (1 + 0.05 * (draws[-1, ours] == theirs))))
    mate = sampler.mates(np.column_stack([ours, theirs])[order])

    partner, own = mate[:first], classes[:first]
    paired, rivals = partner >= 0, np.maximum(sizes[own], sizes[classes[partner]])
    terms = _terms(sampler, mate, soft[np.arange(first), partner] * rivals * paired)
    right = logistic(terms @ RIGHT)
    has_partner = paired & (np.maximum(right, logistic(terms @ HAS_PARTNER)) >= _LEAST_CHANCE)
    shared = np.bincount(own, has_partner * right / rivals) * inverse(np.bincount(own, has_partner))
    confidence = shared[own]
    has_partner[sampler.known[:, 0]], confidence[sampler.known[:, 0]] = True, 1
    return Judged(partner, has_partner, confidence, soft, terms, classes)


def _terms(sampler: Sampler, mate: IntArray, share: FloatArray) -> FloatArray:
    """`share` is how often each pair, or one that is interchangeable with it, was drawn."""
    joint, first = sampler.joint, sampler.first
    partner = mate[:first]
    degree = np.diff(joint.arcs.starts)
    kept = np.bincount(joint.arcs.tails, sampler.model.images(mate)[1] >= 0, joint.size)[:first]
    # Picking a partner out of many must be paid for.
    surplus = (sampler.evidence(mate) - np.log(max(block.size for block in joint.blocks))) * (partner >= 0)
    links = joint.links[:first, :first]

    def nearby(values: FloatArray) -> FloatArray:
        found: FloatArray = (links @ values + values) / (np.diff(links.indptr) + 1)
        return found

    columns = [
        np.ones(first),
        np.log((share + 0.02) / (1.02 - np.minimum(share, 1))),
        (2 * kept + 0.5) / (degree[:first] + degree[partner] + 1),
        np.arcsinh(surplus),
        nearby(share),
        nearby(np.arcsinh(surplus)),
        np.full(first, np.arcsinh(surplus.sum() / max((partner >= 0).sum(), 1))),
    ]
    return np.column_stack(columns)
