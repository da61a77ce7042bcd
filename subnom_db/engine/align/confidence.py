"""From drawn pairings to one pairing, and how likely each of its pairs is to be right.

The pairing takes the pairs that were drawn most often, which is maximum posterior marginal decoding. Chains
that agree can still be wrong together, since a search always finds some fit. So how often a pair was drawn is
only one term of a logistic model.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..calibration.checks import UNSETTLED, kept_below
from ..calibration.probability import Numbers, Terms, weighed
from ..kernels.logistic import logistic
from ..kernels.matrices import inverse
from .rival import Solution, solve
from .sampler import Sampler

# A pair is shown if it is this likely to be right, or its vertex is this likely to have a partner and the
# pair's surplus of evidence is no lower than this.
_LEAST_RIGHT, _LEAST_HAS_PARTNER, _LEAST_SURPLUS = 0.2, 0.8, -5


class DrawnPairing(NamedTuple):
    """All that is measured about the pairs. Arrays have an entry for each vertex of the first side."""

    mate: IntArray
    """Of every vertex of the joint graph, as `classes` is."""
    classes: IntArray
    """Equal for interchangeable vertices."""
    solution: Solution
    surplus: FloatArray
    terms: Terms
    known: IntArray

    @property
    def partner(self) -> IntArray:
        return self.mate[: len(self.surplus)]

    @property
    def is_supported(self) -> bool:
        """False if a second solution replaces most pairs and fits as well, and neither fits better than luck.

        The few pairs that both have are then only alike, as the largest hubs of any two graphs are.
        """
        is_paired = self.partner >= 0
        is_open = is_paired & (self.solution.share < UNSETTLED)
        return bool(2 * is_open.sum() <= is_paired.sum() or self.surplus.sum() >= 0)


def find_pairing(sampler: Sampler, earlier: IntArray | None = None) -> DrawnPairing:
    joint, first = sampler.joint, sampler.first
    classes = joint.classes(np.r_[sampler.known.ravel(), sampler.rejected.ravel()])
    solution, sizes = solve(sampler, classes, earlier), np.bincount(classes)
    draws = solution.draws
    _, ours = np.nonzero(draws >= 0)
    drawn = sparse.csr_array(
        (np.full(len(ours), 1 / len(draws)), (ours, draws[draws >= 0])), (first, joint.size)
    )
    ours, theirs = drawn.nonzero()
    # Interchangeable vertices pool their draws, whichever of them a chain happened to settle on.
    _, pool = np.unique(classes[ours] * len(sizes) + classes[theirs], return_inverse=True)
    drawn.data = np.bincount(pool, drawn.data)[pool] / (sizes[classes[ours]] * sizes[classes[theirs]])
    # Ties go the way of one draw, so that symmetric parts stay whole.
    order = np.lexsort(
        (sampler.rng.random(len(ours)), -drawn.data * (1 + 0.05 * (draws[-1, ours] == theirs)))
    )
    mate = sampler.mates(np.column_stack([ours, theirs])[order])

    partner = mate[:first]
    share = drawn[np.arange(first), partner] * _alternatives(classes, partner) * (partner >= 0)
    likelihood = sampler.model.fit(mate)
    surplus = sampler.surplus(mate, likelihood)
    terms = _terms(sampler, mate, share, surplus, *sampler.model.value_evidence(mate, likelihood))
    return DrawnPairing(mate, classes, solution, surplus, terms, sampler.known[:, 0])


def judge(pairing: DrawnPairing, numbers: Numbers) -> tuple[BoolArray, FloatArray]:
    """Whether each vertex is given its partner, and the chance that that is right or else 0."""
    partner = pairing.partner
    right, has_one = (
        logistic(weighed(pairing.terms, numbers[f"align {name}"])) for name in ("right", "has a partner")
    )
    is_plausible = (has_one >= _LEAST_HAS_PARTNER) & (pairing.surplus >= _LEAST_SURPLUS)
    is_given = (partner >= 0) & ((right >= _LEAST_RIGHT) | is_plausible)
    chance = is_given * right * pairing.solution.share / _alternatives(pairing.classes, partner)
    own = pairing.classes[: len(partner)]
    confidence = is_given * (np.bincount(own, chance) * inverse(np.bincount(own, is_given)))[own]
    confidence = confidence if pairing.is_supported else kept_below(confidence, 0.5)
    is_given[pairing.known], confidence[pairing.known] = True, 1
    return is_given, confidence


def _alternatives(classes: IntArray, partner: IntArray) -> IntArray:
    """How many pairs are interchangeable with each vertex's own, counting that one."""
    sizes = np.bincount(classes)[classes]
    return np.maximum(sizes[: len(partner)], sizes[partner])


def _terms(
    sampler: Sampler,
    mate: IntArray,
    share: FloatArray,
    surplus: FloatArray,
    agreeing: FloatArray,
    differing: FloatArray,
) -> Terms:
    """`share` is how often each pair, or one that is interchangeable with it, was drawn.

    `agreeing` and `differing` are what its types, categories and texts say for it and against it.
    """
    joint, first = sampler.joint, sampler.first
    partner, links, degree = mate[:first], joint.links[:first, :first], np.diff(joint.arcs.starts)
    kept = np.bincount(joint.arcs.tails, sampler.model.images(mate, mate)[1] >= 0, joint.size)[:first]
    count = np.count_nonzero(partner >= 0)

    def nearby(values: FloatArray) -> FloatArray:
        found: FloatArray = (links @ values + values) / (np.diff(links.indptr) + 1)
        return found

    def overall(values: FloatArray) -> float:
        return float(values @ (partner >= 0)) / max(count, 1)

    edges = degree[:first] + degree[partner] + 1
    overlap = (2 * kept + 0.5) / edges
    usual = overall(overlap)
    terms = {
        "constant": 1.0,
        "drawn": np.log((share + 0.02) / (1.02 - np.minimum(share, 1))),
        "drawn, nearby": nearby(share),
        "drawn, overall": overall(share),
        "surplus": np.arcsinh(surplus),
        "surplus, nearby": nearby(np.arcsinh(surplus)),
        "surplus, overall": np.arcsinh(overall(surplus)),
        "edges kept": np.log1p(kept),
        "overlap": overlap,
        # In standard errors.
        "overlap below the usual": np.minimum(overlap - usual, 0)
        / np.sqrt(2 * usual * (1 - usual) / edges + 0.005),
        "overlap, overall": usual,
        "values agree": np.arcsinh(agreeing),
        "values agree, overall": np.arcsinh(overall(agreeing)),
        "values differ": np.arcsinh(differing),
        "values differ, nearby": nearby(np.arcsinh(differing)),
        "values agree less than usual": np.minimum(np.arcsinh(agreeing) - np.arcsinh(overall(agreeing)), 0),
        "share paired": np.log(count / first + 0.02),
        "all are paired": float(first == count == joint.blocks[1].size),
    }
    terms |= _text_terms(joint.text_similarity(partner))
    return {name: np.broadcast_to(values, first) for name, values in terms.items()}


def _text_terms(similarity: FloatArray) -> Terms:
    """Texts that differ count against a pair as far as those of the other pairs agree."""
    is_compared = ~np.isnan(similarity)
    usual = np.median(similarity[is_compared]) if is_compared.any() else 0.0
    return {
        "texts agree": np.nan_to_num(similarity) ** 2,
        "texts agree less than usual": np.nan_to_num(np.minimum(similarity - usual, 0)),
    }
