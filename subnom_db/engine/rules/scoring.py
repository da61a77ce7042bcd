"""How likely an instance is to be of the cases' kind: unlikely to be chance, and like the cases.

The first is a log-likelihood ratio of two ways to make these very hops. A case picks its vertices, as busy as
the examples' are, in numbers like theirs, and joins them as the skeleton says. Chance joins vertices in
proportion to their degrees (Chung and Lu, 2002) and to how active they are at the time. Each condition adds
its own ratio, averaged over whether it matters or not.

A real graph has much that is not chance and not of the kind either. So a large ratio counts only by its
logarithm, and what decides among such instances is their likeness to the cases.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...model.arrays import BoolArray, FloatArray, IntArray
from .cases import KnownCase
from .conditions import Condition
from .hops import SAMPLE, Hops
from .instances import Instances
from .timing import SPREAD, log_likeness
from .walks import counts_between

_PRIOR_VERTICES = 2.0
"""How many of the examples' vertices the prior on their degrees is worth."""
_ABSENT = 0.05
"""The prior chance that a role of the examples has no vertex in another case."""
_CONVINCING = 5.0
"""The ratio, in nats, from which more of it adds little."""
_SCEPTICISM = 3.0
"""The total at which an instance is as likely as not to be of the kind, before calibration."""
_LEVELS = np.arange(64)
"""Degrees are compared in half octaves."""


class InstanceScores(NamedTuple):
    """Each has an item for each instance."""

    total: FloatArray
    """The evidence that it is of the kind, in nats, if the conditions that it breaks do not matter."""
    log_fit: FloatArray
    """The log of the chance that they do not."""
    ratio: FloatArray
    likeness: FloatArray
    broken: dict[str, BoolArray]
    """By the name of each condition."""

    def log_odds(self, log_weight: float) -> FloatArray:
        """Of being of the kind, before calibration. The total is halved, since it counts likeness twice."""
        if_it_fits = (self.total + log_weight - _SCEPTICISM) / 2
        log_chance = np.minimum(self.log_fit - np.logaddexp(0, -if_it_fits), -1e-12)
        odds: FloatArray = log_chance - np.log(-np.expm1(log_chance))
        return odds


class Scorer:
    """`chances` gives the chance that each condition matters, by its name."""

    def __init__(self, host: Hops, cases: Sequence[KnownCase], chances: Mapping[str, float]) -> None:
        self.host, self.chances = host, chances
        types, size = host.graph.vertex_types, host.graph.n_vertices
        self._types = types.codes if types else np.zeros(size, dtype=np.int8)
        classes = self._types.astype(np.int64) * len(_LEVELS) + _level(host.partners)
        counts = np.bincount(classes, minlength=(self._types.max() + 1) * len(_LEVELS)).reshape(
            -1, len(_LEVELS)
        )
        self._log_counts = np.log(counts.clip(1))
        # Before any example, a member is like the end of a random edge or the middle of a random path.
        ends, middles = (_shares(counts * 2 ** (_LEVELS / 2 * power)) for power in (1, 2))
        prior = (ends + middles) / 2
        seen = np.concatenate([[], *(_level(case.partners) for case in cases if case.partners is not None)])
        kernels = np.exp(-((_LEVELS - seen[:, None]) ** 2) / 4.5)
        likes = (kernels / kernels.sum(axis=1, keepdims=True)).sum(axis=0)
        self._log_ordinary = np.log(ends)
        self._steadiness = _steadiness(host, cases) if host.timed else 1.0
        self._log_levels = np.log((likes + _PRIOR_VERTICES * prior) / (len(seen) + _PRIOR_VERTICES))

    def scores(
        self, found: Instances, fits: Sequence[Instances], conditions: Sequence[Condition]
    ) -> InstanceScores:
        """`fits` are the cases, as instances of the same skeleton."""
        if not len(found):
            return InstanceScores(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0), {})
        picking, busy_alike = self._picking(found)
        sizes, form_alike = _sizes(found, fits)
        ratio = picking + sizes + _wiring(found) - self._by_chance(found)
        # An instance is not the more like the cases for having more such vertices than they have.
        usual = np.mean([fit.sizes.sum() for fit in fits])
        busy_alike *= np.minimum(usual / found.sizes.sum(axis=1), 1)
        likeness, log_fit, broken = busy_alike + form_alike, np.zeros(len(found)), {}
        for condition in conditions:
            chance, holds = self.chances[condition.name], condition.holds(found)
            matters = np.where(holds, np.log(chance), -np.inf)
            ratio += np.logaddexp(matters + condition.surprise(found, self.host), np.log1p(-chance))
            likeness += np.logaddexp(np.log(chance) + condition.likeness(found), np.log1p(-chance)) * holds
            log_fit += np.log1p(-chance) * ~holds
            broken[condition.name] = ~holds
        if not found.skeleton.timed:
            # Without times, what has the form is of the kind however it came about, above all a route.
            ratio = np.full(len(found), _CONVINCING * (1 + found.skeleton.is_route))
        tempered = np.minimum(ratio, _CONVINCING * np.log1p(ratio.clip(0) / _CONVINCING))
        return InstanceScores(tempered + likeness, log_fit, ratio, likeness, broken)

    def _picking(self, found: Instances) -> tuple[FloatArray, FloatArray]:
        """The log of the chance that a case picks these vertices, and how alike they are in degree."""
        host, (owner, vertex, _, degree) = self.host, found.vertices
        free = ~np.isin(vertex, [host.position(each) for each in found.skeleton.fixed])
        types, partners = self._types[vertex], host.partners[vertex]
        outside = types, _level((partners - degree).clip(0))
        picking = self._log_levels[outside] - self._log_counts[types, _level(partners)]
        learned = self._log_levels[outside] - self._log_ordinary[outside]
        return found.sums(owner, picking * free), found.sums(owner, learned * free)

    def _by_chance(self, found: Instances) -> FloatArray:
        """The log of the number of times that chance would make these hops, whenever that may be."""
        host, steps, count = self.host, found.distinct, len(found)
        expected = np.zeros(count)
        for number, slot in enumerate(found.skeleton.slots):
            own = steps[found.slot[steps] == number]
            expected += np.bincount(
                found.owner[own], host.log_expected_of(slot.leg.kind, found.hop[own]), count
            )
        # In the degrees, the instance's own parallel hops count as one.
        size, owned = (
            host.graph.n_vertices,
            np.divmod(np.unique(found.owner * len(host) + found.hop), len(host)),
        )
        for degrees, ends in zip(host.degrees, [host.sources, host.targets], strict=True):
            keys, used = np.unique(found.owner[steps] * size + ends[found.hop[steps]], return_counts=True)
            held = np.unique(owned[0] * size + ends[owned[1]], return_counts=True)[1]
            expected += found.sums(keys // size, used * np.log(1 - (held - used) / degrees[keys % size]))
        return expected + self._activity(found) if found.skeleton.timed and host.timed else expected

    def _activity(self, found: Instances) -> FloatArray:
        """A hop is the likelier, the more other hops its ends have about then, against their usual rate."""
        host, steps, (owner, vertex, _, degree) = self.host, found.distinct, found.vertices
        _, first, last = found.timing
        margin = last - first + host.time_step
        firsts, lasts = (first - margin)[owner], (last + margin)[owner]
        keys = (
            np.tile(found.owner[steps], 2) * host.graph.n_vertices
            + np.r_[found.near[steps], found.far[steps]]
        )
        own = np.bincount(
            np.unique(keys, return_inverse=True)[1], np.tile(host.parallel[found.hop[steps]], 2)
        )
        seen = (counts_between(host.lists, vertex.astype(np.int64), firsts, lasts) - own).clip(0)
        others = (host.lists.starts[vertex + 1] - host.lists.starts[vertex] - own).clip(0)
        usual = others * np.minimum((lasts - firsts) / host.period_at(first)[owner], 1)
        prior = self._steadiness
        return found.sums(owner, np.nan_to_num(degree * np.log((seen + prior) / (usual + prior))))


def _steadiness(host: Hops, cases: Sequence[KnownCase]) -> float:
    """The shape of a gamma law for how a vertex's rate varies from one time to another, by its moments.

    It is large if vertices keep to their rates, and small if they have their hops in bursts.
    """
    reach = (
        1.5 * np.mean([np.ptp(times) for case in cases if len(times := _known(case.hops.times))] or 0)
        + host.time_step
    )
    hops = np.arange(0, len(host), 1 + len(host) // SAMPLE)
    hops = hops[~np.isnan(host.times[hops])]
    vertices, times = (
        np.r_[host.sources[hops], host.targets[hops]].astype(np.int64),
        np.tile(host.times[hops], 2),
    )
    seen = counts_between(host.lists, vertices, times - reach, times + reach) - 1
    others = host.lists.starts[vertices + 1] - host.lists.starts[vertices] - 1
    usual = others * np.minimum(2 * reach / host.period_at(times), 1)
    # Each hop counts alike, so that a few hubs do not speak for all.
    excess = ((seen - usual) / others.clip(1)).sum() / max((usual / others.clip(1)).sum(), 1e-9)
    return float(np.clip(1 / max(excess, 1e-9), 0.25, 20))


def _known(values: FloatArray) -> FloatArray:
    return np.compress(~np.isnan(values), values)


def _shares(counts: FloatArray) -> FloatArray:
    """(types, levels), with room at the lowest levels for a vertex that has no hops but the instance's."""
    shares: FloatArray = counts / counts.sum(axis=1, keepdims=True).clip(1) + _ABSENT * 0.7**_LEVELS
    return shares


def _level(partners: IntArray) -> IntArray:
    return np.asarray(2 * np.log2(1.0 + partners), dtype=np.int64)


def _sizes(found: Instances, fits: Sequence[Instances]) -> tuple[FloatArray, FloatArray]:
    """The log of the chance of so many vertices in each role, and how alike those and their degrees are."""
    roles, sizes = slice(not found.skeleton.leg, None), found.sizes.clip(1)
    usual = np.exp(np.log(np.vstack([fit.sizes for fit in fits]).clip(1)).mean(axis=0))
    likeness = np.where(found.sizes, log_likeness(sizes, usual), np.log(_ABSENT))[:, roles].sum(axis=1)
    chance = likeness - np.log(np.sqrt(2 * np.pi) * SPREAD * usual[roles]).sum()
    for link, hops in found.links.items():
        for role in link:
            degree = np.mean([fit.links[link].clip(1) / fit.sizes[:, role].clip(1) for fit in fits])
            likeness = likeness + log_likeness(hops.clip(1) / sizes[:, role], degree) / 2
    return chance, likeness


def _wiring(found: Instances) -> FloatArray:
    """The log of the chance that a case joins its vertices by these very hops, in any order within a role.

    Between two roles, either any so many of the possible hops are there, or each vertex of the larger role
    has one partner and some have more. The better account counts.
    """
    wiring: FloatArray = gammaln(1 + found.sizes[:, 1:]).sum(axis=1)
    for link, hops in found.links.items():
        fewer, more = np.sort(found.sizes[:, list(link)].clip(1), axis=1).T
        spare = (fewer - 1) * more
        each_has_one = -more * np.log(fewer) - _log_choices(spare, hops - more)
        wiring += np.maximum(-_log_choices(fewer * more, hops), each_has_one) - np.log1p(spare)
    return wiring


def _log_choices(among: IntArray, chosen: IntArray) -> FloatArray:
    chosen = np.clip(chosen, 0, among)
    choices: FloatArray = gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)
    return choices
