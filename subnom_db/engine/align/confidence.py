"""From drawn pairings to one pairing, and how likely each of its pairs is to be right.

Chains that agree can still be wrong together, since a search always finds some fit. So how often a pair was
drawn is only one term of a logistic model. `python -m benchmarks.refit_alignment` fits the coefficients.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ..kernels.logistic import logistic
from ..kernels.matrices import inverse
from .chains import Sampler

RIGHT = (-3.62, 0.56, -0.93, 0.47, 0.64, -2.43, -0.28, 1.33, -0.22, 7.01, 3.04, -0.18, 0.18)
HAS_PARTNER = (-1.35, 0.31, -3.87, 0.52, -0.11, 0.19, -0.52, 0.99, 0.0, 10.15, 0.98, 1.82, 0.95)
# A pair that is probably wrong is dropped if its edges speak against it, or there may be no partner.
_LEAST_RIGHT, _LEAST_HAS_PARTNER, _LEAST_SURPLUS = 0.2, 0.8, -5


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
    # Picking a partner out of many must be paid for.
    surplus = (sampler.evidence(mate) - np.log(max(block.size for block in joint.blocks))) * paired
    terms = _terms(sampler, mate, soft[np.arange(first), partner] * rivals * paired, surplus)
    right = logistic(terms @ RIGHT)
    plausible = (logistic(terms @ HAS_PARTNER) >= _LEAST_HAS_PARTNER) & (surplus >= _LEAST_SURPLUS)
    has_partner = paired & ((right >= _LEAST_RIGHT) | plausible)
    shared = np.bincount(own, has_partner * right / rivals) * inverse(np.bincount(own, has_partner))
    confidence = shared[own]
    has_partner[sampler.known[:, 0]], confidence[sampler.known[:, 0]] = True, 1
    return Judged(partner, has_partner, confidence, soft, terms, classes)


def _terms(sampler: Sampler, mate: IntArray, share: FloatArray, surplus: FloatArray) -> FloatArray:
    """`share` is how often each pair, or one that is interchangeable with it, was drawn.

    `surplus` is its log-likelihood ratio, less the cost of the search.
    """
    joint, first = sampler.joint, sampler.first
    partner = mate[:first]
    degree = np.diff(joint.arcs.starts)
    kept = np.bincount(joint.arcs.tails, sampler.model.images(mate)[1] >= 0, joint.size)[:first]
    count = np.count_nonzero(partner >= 0)
    paired = (partner >= 0) / max(count, 1)
    links = joint.links[:first, :first]

    def nearby(values: FloatArray) -> FloatArray:
        found: FloatArray = (links @ values + values) / (np.diff(links.indptr) + 1)
        return found

    edges = degree[:first] + degree[partner] + 1
    overlap = (2 * kept + 0.5) / edges
    usual = overlap @ paired
    of_pair = [
        np.ones(first),
        np.log((share + 0.02) / (1.02 - np.minimum(share, 1))),
        nearby(share),
        np.arcsinh(surplus),
        nearby(np.arcsinh(surplus)),
        overlap,
        np.log1p(kept),
        # How far its edges agree less than those of the other pairs do, in standard errors.
        np.minimum(overlap - usual, 0) / np.sqrt(2 * usual * (1 - usual) / edges + 0.005),
    ]
    all_paired = first == count == joint.blocks[1].size
    of_all = [
        np.arcsinh(surplus @ paired),
        usual,
        share @ paired,
        np.log(count / first + 0.02),
        all_paired,
    ]
    return np.column_stack([*of_pair, np.tile(np.array(of_all), (first, 1))])
