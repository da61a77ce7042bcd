"""Weigh the rules that some cases could follow, and list the instances of the likelier ones.

The weights follow the size principle (Tenenbaum and Griffiths, 2001): a rule that few places satisfy by
chance explains a case better than one that many do. A rule is a skeleton with some of the conditions. A
skeleton is weighed by counting its matches in the graph, and each condition has its own chance of mattering.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from ...model.arrays import BoolArray
from ..kernels.logistic import logistic
from ..limits import RULE_LOOSENED_SHARE, RULE_SKELETONS
from .cases import KnownCase
from .conditions import Band, Condition, PassedOn, Scale, hop_conditions, passed_on
from .hops import Hops
from .instances import Instances
from .listing import CaseRule, Lister
from .scoring import InstanceScores, Scorer
from .skeletons import Skeleton, skeletons_of
from .timing import Pace, time_conditions

_CONDITION_COST = 2.0
"""Minus the prior log-odds that any one condition is part of the rule."""
_RANGE_COST = 0.5
"""In nats for each hop: what a range drawn round some values would gain even if they were ordinary."""
_COINCIDENCE = 0.1
"""The least chance that something which one case shows, however striking, is peculiar to that case."""
_LEFT_OUT_COST = 8.0
"""In nats, for a skeleton that accounts for none of a case's hops, and in proportion for fewer."""
_LEG_COST = 0.25
"""In nats, for each leg that it takes to state a skeleton."""
_RARE = 0.01
"""An end is tried as fixed if its type or its degree is among this share of the graph's rarest."""


@dataclass(eq=False)
class Family:
    """The rules that share a skeleton."""

    skeleton: Skeleton
    fits: dict[int, Instances] = field(default_factory=dict)
    """Each case that the skeleton fits, by its number, as an instance of it."""
    left_out: float = 0
    """The share of a case's hops that it does not account for, summed over the cases."""
    conditions: list[Condition] = field(default_factory=list)
    log_weight: float = 0


class RuleListing(NamedTuple):
    """One rule's instances."""

    family: Family
    rule: CaseRule
    found: Instances
    scores: InstanceScores
    matches: int
    """The number of distinct sets of vertices among them."""
    complete: bool


class RuleSearch:
    """It has no `families` if the cases give no rule that is worth a search.

    Parameters
    ----------
    free
        For each vertex of the host, whether an instance may hold it.
    fixed
        The ids of vertices that every instance must hold.
    features
        Properties whose range may matter.
    chances
        Replaces the chance that a named condition matters, as verdicts do.
    """

    def __init__(
        self,
        cases: Sequence[KnownCase],
        host: Hops,
        free: BoolArray | None = None,
        fixed: Collection[str] = (),
        features: Sequence[str] = (),
        chances: Mapping[str, float] | None = None,
    ) -> None:
        self.cases, self.host, self.free, self.fixed, self.features = (
            cases,
            host,
            free,
            fixed,
            tuple(features),
        )
        skeletons = (
            each for case in cases for each in skeletons_of(case.hops, fixed, self._likely_fixed(case))
        )
        families = sorted(map(self._fitted, dict.fromkeys(skeletons)), key=lambda each: each.left_out)
        families = [each for each in families if each.left_out < 0.75 * len(cases)][:RULE_SKELETONS]
        self.chances: dict[str, float] = {}
        shared = list(hop_conditions(cases, host, features)) if families else []
        for family in families:
            fits = list(family.fits.values())
            for condition in [*time_conditions(fits, host), *passed_on(fits, host), *shared]:
                if (chance := self._chance(condition, family)) > 2 * _COINCIDENCE:
                    family.conditions.append(condition)
                    self.chances.setdefault(condition.name, (chances or {}).get(condition.name, chance))
        self.families = list(filter(self._is_telling, families))

    @cached_property
    def listings(self) -> list[RuleListing]:
        """Each skeleton's leading rule, and for the likeliest the same with each condition reversed."""
        first = self.families[0].skeleton.form
        leading = [
            self._list(
                family,
                {name for name, chance in self.chances.items() if chance > 0.5},
                number < 2 and family.skeleton.form == first,
            )
            for number, family in enumerate(self.families)
        ]
        # A few matches are expected of any true rule, and a list that was cut short stands for many more.
        counts = np.array([each.matches / (1 if each.complete else _COINCIDENCE) for each in leading])
        left_out = np.array([family.left_out for family in self.families])
        if first == "ring":
            # A ring that does not close, or lacks what hangs from it, has lost more than some hops.
            left_out = 2 * left_out + [family.skeleton.form == "chain" for family in self.families]
        legs = np.array([len(family.skeleton.slots) for family in self.families])
        weights = (
            -len(self.cases) * np.log(counts + 1 / _COINCIDENCE)
            - _LEFT_OUT_COST * left_out
            - _LEG_COST * legs
        )
        for family, weight in zip(self.families, weights - logsumexp(weights), strict=True):
            family.log_weight = weight
        leading.sort(key=lambda each: -each.family.log_weight)
        rivals = [
            self._list(each.family, _reversing(each.rule, condition), False)
            for each in leading[:2]
            for condition in each.family.conditions
            if each.family.log_weight > np.log(_COINCIDENCE)
        ]
        return sorted(leading + rivals, key=lambda each: -self.weight(each))

    def weight(self, listing: RuleListing) -> float:
        """The chance that its rule is the one, of all that the skeletons and conditions could make."""
        chances = [
            self.chances[each.name] if each in listing.rule.conditions else 1 - self.chances[each.name]
            for each in listing.family.conditions
        ]
        return float(np.exp(listing.family.log_weight) * np.prod(chances))

    def scores(self, family: Family, found: Instances) -> InstanceScores:
        return self._scorer.scores(found, list(family.fits.values()), family.conditions)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.host, self.cases, self.chances)

    def _likely_fixed(self, case: KnownCase) -> set[str]:
        host, members = self.host, case.subgraph.members
        if case.subgraph.host is not host.graph:
            return set()
        degrees = host.partners[members]
        rare = (degrees == degrees.max()) & (np.mean(host.partners >= degrees.max()) <= _RARE)
        if (types := host.graph.vertex_types) is not None:
            rare |= np.bincount(types.codes)[types.codes[members]] <= _RARE * host.graph.n_vertices
        return set(host.graph.ids[members[rare]].tolist())

    def _fitted(self, skeleton: Skeleton) -> Family:
        """Search each case for the skeleton, and keep the instance that accounts for most of it."""
        family = Family(skeleton)
        for number, hops in enumerate(case.hops for case in self.cases):
            found = Lister(
                hops, CaseRule(skeleton), None, RULE_LOOSENED_SHARE, self.host.time_step
            ).instances()
            covered = np.bincount(found.owner[found.distinct], minlength=len(found))
            if len(found):
                # Of the places at which a ring could begin, that from which time runs forwards.
                turns = np.flatnonzero(found.before >= 0)
                gaps = hops.times[found.hop[turns]] - hops.times[found.before[turns]]
                backwards = np.bincount(found.owner[turns], np.nan_to_num(np.abs(gaps) - gaps), len(found))
                family.fits[number] = found.take(np.lexsort((backwards, -covered))[:1])
            pairs = len(np.unique(hops.pair_keys(np.arange(len(hops)))))
            family.left_out += 1 - covered.max(initial=0) / max(pairs, 1)
        return family

    def _chance(self, condition: Condition, family: Family) -> float:
        fits = family.fits.values()
        surprise = sum(float(condition.surprise(fit, self.host)[0]) for fit in fits)
        hops = sum(len(fit.distinct) for fit in fits)
        surprise -= _RANGE_COST * hops * condition.is_range
        if isinstance(condition, Band) and any(isinstance(each, PassedOn) for each in family.conditions):
            # Amounts that are passed on are alike anyway, so each case is only one observation.
            surprise *= len(fits) / hops / 2
        if condition.looser and self.chances.get(condition.looser.name, 0) > 0.5 and len(fits) == 1:
            # Where the looser range marks the case out already, the narrow one may well be its own.
            surprise = min(surprise, _CONDITION_COST)
        return min(float(logistic(np.array(surprise - _CONDITION_COST))), 1 - _COINCIDENCE / len(fits) ** 2)

    def _is_telling(self, family: Family) -> bool:
        """A bare form occurs everywhere and in all sizes, so only copies of such a case are worth finding."""
        skeleton, host = family.skeleton, self.host
        typed = skeleton.form != "chain" and any(
            (slot.leg.kind and not host.of_kind(slot.leg.kind).all())
            or not host.having(slot.leg.to.labels).all()
            for slot in skeleton.slots
        )
        marks = (Pace, Scale) if host.graph.directed else Pace
        marked = any(isinstance(each, marks) and self.chances[each.name] > 0.5 for each in family.conditions)
        # Types alone are little to go by, so then the skeleton must account for nearly all of the case.
        typed &= family.left_out <= 0.25 * len(self.cases)
        return bool(typed or marked or skeleton.fixed or self.fixed)

    def _list(self, family: Family, names: set[str], in_full: bool) -> RuleListing:
        rule = CaseRule(family.skeleton, tuple(each for each in family.conditions if each.name in names))
        lister = Lister(self.host, rule, self.free, 1 if in_full else RULE_LOOSENED_SHARE, through=self.fixed)
        found = lister.instances()
        return RuleListing(
            family, rule, found, self.scores(family, found), found.vertex_sets, lister.complete
        )


def _reversing(rule: CaseRule, condition: Condition) -> set[str]:
    """The names of a rule's conditions with one added, or else without it and any that imply it."""
    if condition not in rule.conditions:
        return {each.name for each in (*rule.conditions, condition)}
    return {each.name for each in rule.conditions if condition not in (each, each.looser)}
