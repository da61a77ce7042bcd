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
_LEAST_LOG_ODDS, _GLARING = 30, 80
_CLIQUE = 0.9
# A ring's odds of a link are this many times those within the usual community.
_DENSER = 3
# The share of its outside links that a ring, and a community, sends to its other members' neighbours.
# A tighter community shares more, so its share is given at two levels of tightness.
_RING_SHARING, _COMMUNITY_SHARING = 0.1, ((4, 12), (0.25, 0.55))
# Log-likelihood a link that is no sign of a community.
_SLIGHT = 0.005
_MOST_IN_RINGS = 1 / 3
# A set is measured against those this many places looser, and must be tighter by a factor within bounds.
_NEAR, _FAR, _GAPS = 3, 12, (1.3, 2.5)
# How many times tighter than any community of its size a set with few outside links must be.
_RIVALS = 1.2
# A tightness that chance reaches.
_LOOSE = 2.0


class Ring(NamedTuple):
    members: IntArray
    log_odds: float
    density: float
    chance_density: float
    """What their degrees would give."""
    is_open: bool
    """Whether most members have links outside."""
    are_strangers: bool
    """Whether those links go to different vertices, unlike a community's."""

    @property
    def tightness(self) -> float:
        return self.log_odds / len(self.members)


def find_rings(rough: Mixture, kept: BoolArray) -> list[Ring]:
    """Disjoint rings among the `kept` vertices, tightest first."""
    links, sizes = rough.links, rough.sizes
    chances = rough.counts[1:].sum(axis=0) / rough.possible_links
    judges = (2 * sizes >= weighted_median(sizes, sizes)) | np.eye(rough.count, dtype=bool)
    usual = weighted_median(chances.max(axis=1, where=judges, initial=0), sizes)
    least = max(_LEAST_DENSITY, _DENSER * usual / (1 + (_DENSER - 1) * usual))
    if least > 0.95:
        return []
    owners, sets = np.full(links.size, -1), list[Ring]()
    found = sorted(dense_sets(links, kept, least), key=lambda each: -each.log_odds)
    for number, dense in enumerate(found):
        owned = owners[dense.members]
        if 2 * np.unique(owned[owned >= 0], return_counts=True)[1].max(initial=0) <= len(owned):
            owners[dense.members] = number
            sets.append(_examine(links, dense, kept))
    sets.sort(key=lambda each: -each.tightness)
    suspects = [each for each in sets if each.are_strangers]
    open_bar = _habit([each for each in suspects if each.is_open], links.size)
    bar = _habit([each for each in suspects if not each.is_open or each.tightness < open_bar], links.size)
    known = np.array(
        [(len(each.members), each.tightness) for each in sets if not each.are_strangers] + [(0, 0)]
    )
    rings, free = [], kept.copy()
    for each in suspects:
        # With few links outside, a set might be a community, so it must be tighter than those of its size.
        rival = 0 if each.is_open else known[known[:, 0] <= 1.5 * len(each.members), 1].max()
        beyond = each.tightness > (min(bar, open_bar) if each.is_open else max(bar, _RIVALS * rival))
        members = each.members[free[each.members]]
        if beyond and each.log_odds >= _LEAST_LOG_ODDS and each.density > 0.9 * least and len(members) > 1:
            rings.append(each._replace(members=np.sort(members)))
            free[members] = False
    return rings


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
    sharing = np.interp(dense.log_odds / size, *_COMMUNITY_SHARING)
    as_ring, as_community = (votes @ np.log1p(each * (ratios - 1)) for each in (_RING_SHARING, sharing))
    chance, is_open = (
        min(degrees.mean() ** 2 / links.matrix.nnz, 1),
        (own > 0).mean() > 0.7 and own.mean() >= 2,
    )
    return Ring(*dense, float(chance), bool(is_open), bool(as_community <= as_ring + _SLIGHT * votes.sum()))


def _habit(sets: list[Ring], size: int) -> float:
    """The tightness up to which `sets`, tightest first, thin out gradually, as natural ones do."""
    tightness = np.array([each.tightness for each in sets])
    padded = np.maximum(np.r_[tightness, np.zeros(_FAR)], _LOOSE)
    near, far = padded[_NEAR:][: len(sets)], padded[_FAR:]
    # The faster the sets below thin out, the further the next natural one may lie.
    reach = near * np.where(far > _LOOSE, np.clip((near / far) ** 3, *_GAPS), _GAPS[1])
    few = np.cumsum([len(each.members) for each in sets]) <= _MOST_IN_RINGS * size
    notable = np.array([each.log_odds >= _LEAST_LOG_ODDS for each in sets], dtype=bool)
    # In a dense graph each link says little, so a large clique is not tight, though it has no like.
    cliques = np.array([each.density > _CLIQUE and each.log_odds > _GLARING for each in sets], dtype=bool)
    gaps = np.flatnonzero(few & notable & ((tightness > reach) | (cliques & (near == _LOOSE))))
    if not len(gaps):
        return np.inf
    last = gaps[-1]
    # A set just below the gap goes with the side that it is much nearer to.
    if (few & notable)[last + 1 : last + 2].any():
        above, own, below = padded[last : last + 3]
        last += own / below > (above / own) ** 2
    return float(tightness[last]) * 0.999
