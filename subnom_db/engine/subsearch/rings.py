"""Rings: densely linked sets whose members have nothing else in common.

Members of a real community share their other neighbours too. Where that test would accuse many sets, as
among co-authors, tight sets are the graph's habit, and only those far beyond the rest are rings.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray
from .dense import DenseSet, dense_sets
from .links import LabelledLinks
from .misfit import weighted_median
from .mixture import Mixture

_LEAST_DENSITY = 0.4
"""The least share of a ring's pairs that are linked."""
_LEAST_LOG_ODDS = 30
"""Against a ring's arising by chance."""
_DENSER = 3
"""A ring's odds of a link are this many times those within the usual community."""
_RING_SHARING = 0.1
"""The share of its outside links that a ring sends to its other members' neighbours."""
_COMMUNITY_SHARING = {4: 0.25, 24: 0.95}
"""The same for a community, at two levels of tightness, since a tighter one shares more."""
_MOST_IN_RINGS = 1 / 3
"""The largest share of the vertices that rings can hold."""
_NEAR, _FAR, _GAPS = 3, 12, (1.3, 2.5)
"""A set is measured against those so many places looser, and must be tighter by a factor within bounds."""
_CHANCE_TIGHTNESS = 2.0
"""The log odds for each member that sets reach by chance."""


class Ring(NamedTuple):
    members: IntArray
    log_odds: float
    density: float
    two_sided: bool
    chance_density: float
    """What their degrees would give."""
    is_open: bool
    """Whether most members have links outside."""
    are_strangers: bool
    """Whether those links go to different vertices, unlike a community's."""

    @property
    def tightness(self) -> float:
        """Its log odds for each member, which lets sets of different sizes be compared."""
        return self.log_odds / len(self.members)


def find_rings(rough: Mixture, kept: BoolArray) -> list[Ring]:
    """Disjoint rings among the `kept` vertices, tightest first."""
    links, sizes = rough.links, rough.sizes
    chances = rough.counts[1:].sum(axis=0) / rough.possible_links
    large = (2 * sizes >= weighted_median(sizes, sizes)) | np.eye(rough.count, dtype=bool)
    usual = weighted_median(chances.max(axis=1, where=large, initial=0), sizes)
    least = max(_LEAST_DENSITY, _DENSER * usual / (1 + (_DENSER - 1) * usual))
    if least > 0.95:
        return []
    owners, sets = np.full(links.size, -1), list[Ring]()
    found = sorted(dense_sets(links, kept, _bridges(rough), least), key=lambda each: -each.log_odds)
    for number, dense in enumerate(found):
        owned = owners[dense.members]
        if 2 * np.unique(owned[owned >= 0], return_counts=True)[1].max(initial=0) <= len(owned):
            owners[dense.members] = number
            sets.append(_examine(links, dense, kept))
    sets.sort(key=lambda each: -each.tightness)
    suspects = [each for each in sets if each.are_strangers]
    open_bar = _natural_tightness([each for each in suspects if each.is_open], links.size)
    bar = _natural_tightness(
        [each for each in suspects if not each.is_open or each.tightness < open_bar], links.size
    )
    known = np.array(
        [(len(each.members), each.tightness) for each in sets if not each.are_strangers] + [(0, 0)]
    )
    rings, free = [], kept.copy()
    for each in suspects:
        # With few links outside, a set might be a community, so it must be tighter than those of its size.
        rival = 0 if each.is_open else known[known[:, 0] <= 1.5 * len(each.members), 1].max()
        beyond = each.tightness > (min(bar, open_bar) if each.is_open else max(bar, _GAPS[0] * rival))
        if beyond and each.log_odds >= _LEAST_LOG_ODDS and each.density > 0.9 * least:
            members = each.members if each.two_sided else _likely_members(links, each)
            if len(members := np.sort(members[free[members]])) > 1:
                rings.append(each._replace(members=members))
                free[members] = False
    return rings


def _bridges(rough: Mixture) -> BoolArray:
    """The entries between blocks that are linked less than twice as often as their degrees would give."""
    counts, links = rough.counts[1:].sum(axis=0), rough.links
    unrelated = counts * counts.sum() < 2 * np.outer(counts.sum(axis=1), counts.sum(axis=0))
    unrelated = (unrelated | unrelated.T) & ~np.eye(rough.count, dtype=bool)
    return np.asarray(unrelated[np.repeat(rough.labels, links.degrees), rough.labels[links.matrix.indices]])


def _likely_members(links: LabelledLinks, ring: Ring) -> IntArray:
    """The vertices whose links to the ring suit its density better than they suit their links elsewhere.

    The search goes by whole degrees, which a large ring inflates itself. So it can miss a busy member, and
    take in a neighbouring clique.
    """
    inside, density = np.isin(np.arange(links.size), ring.members), min(ring.density, 0.95)
    ties, others = links.degrees_to(inside), len(ring.members) - inside
    outside = links.size - len(ring.members) + 1
    usual = np.minimum((links.degrees - ties + 0.5) / outside, density)
    log_ratios = ties * np.log(density / usual) + (others - ties) * np.log((1 - density) / (1 - usual))
    naming = np.log(outside / len(ring.members))
    return np.flatnonzero((log_ratios > np.where(inside, 0, naming)) & (2 * ties >= density * others))


def _examine(links: LabelledLinks, dense: DenseSet, kept: BoolArray) -> Ring:
    members = dense.members
    size, degrees = len(members), links.degrees[members]
    starts, indices = links.matrix.indptr[members], links.matrix.indices
    targets = np.concatenate([indices[start : start + n] for start, n in zip(starts, degrees, strict=True)])
    outside = ~np.isin(targets, members) & kept[targets]
    sources, targets = np.repeat(np.arange(size), degrees)[outside], targets[outside]
    places, own = np.unique(targets, return_inverse=True)[1], np.bincount(sources, minlength=size)
    # Two hubs that happen to be alike must not speak for the whole set.
    votes = np.minimum(max(np.median(own), 2) / np.maximum(own, 1), 1)[sources]
    shared = (np.bincount(places, votes)[places] - votes) / np.maximum(votes.sum() - own[sources] * votes, 1)
    ratios = shared * (links.matrix.nnz - degrees.sum()) / links.degrees[targets]
    sharing = np.interp(dense.log_odds / size, list(_COMMUNITY_SHARING), list(_COMMUNITY_SHARING.values()))
    as_ring, as_community = (votes @ np.log1p(each * (ratios - 1)) for each in (_RING_SHARING, sharing))
    chance, is_open = (
        min(degrees.mean() ** 2 / links.matrix.nnz, 1),
        (own > 0).mean() > 0.7 and own.mean() >= 2,
    )
    # A sliver of log-likelihood for each link is no sign of a community.
    are_strangers = as_community <= as_ring + 0.005 * votes.sum()
    return Ring(*dense, float(chance), bool(is_open), bool(are_strangers))


def _natural_tightness(sets: list[Ring], size: int) -> float:
    """The tightness up to which `sets`, tightest first, thin out gradually, as natural ones do."""
    tightness = np.array([each.tightness for each in sets])
    padded = np.maximum(np.r_[tightness, np.zeros(_FAR)], _CHANCE_TIGHTNESS)
    near, far = padded[_NEAR:][: len(sets)], padded[_FAR:]
    # The faster the sets below thin out, the further the next natural one may lie.
    reach = near * np.where(far > _CHANCE_TIGHTNESS, np.clip((near / far) ** 3, *_GAPS), _GAPS[1])
    few = np.cumsum([len(each.members) for each in sets]) <= _MOST_IN_RINGS * size
    notable = np.array([each.log_odds >= _LEAST_LOG_ODDS for each in sets], dtype=bool)
    # In a dense graph each link says little, so a large clique is not tight, though it has no like.
    cliques = np.array(
        [each.density > 0.9 and each.log_odds > 2.5 * _LEAST_LOG_ODDS for each in sets], dtype=bool
    )
    gaps = np.flatnonzero(few & notable & ((tightness > reach) | (cliques & (near == _CHANCE_TIGHTNESS))))
    if not len(gaps):
        return np.inf
    last = gaps[-1]
    # A set just below the gap goes with the side that it is much nearer to.
    if (few & notable)[last + 1 : last + 2].any():
        above, own, below = padded[last : last + 3]
        last += own / below > (above / own) ** 2
    return float(tightness[last]) * 0.999
