"""Refits `expand`: the weights of each kind of group, how the kinds are mixed, the chances and the sizes."""

from collections import Counter
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import QuantileRegressor

from subnom_db.engine.calibration.checks import Folds
from subnom_db.engine.expand.membership import GroupRanking, chances, membership_terms, size_terms
from subnom_db.engine.expand.scoring import KINDS, GroupEvidence, kind_terms
from subnom_db.engine.kernels.logistic import fit_conditional_logit, fit_logistic
from subnom_db.model.requests import DeltaSettings

from ..expansion_cases import FAMILIES, WITHOUT_GROUP, Task, strangers, tasks
from ..scoreboard.records import cached

SEED = 100
KIND_OF = {
    **dict.fromkeys(["e-mail", "politics", "football", "block models", "uneven block models"], "community"),
    **dict.fromkeys(["products", "brain regions", "co-authors", "patches"], "circle"),
    **dict.fromkeys(["neurons' regions", "cell types", "planted roles"], "role"),
    **dict.fromkeys(["laundering", "planted cases"], "case"),
}
EVIDENCE_OF = {
    "community": ("degree", "nearness", "embedding", "broad embedding", "communities"),
    "circle": ("degree", "embedding", "broad embedding", "look-alikes", "paths between them"),
    "role": ("degree", "strength", "partners' types", "look-alikes", "paths between them"),
    "case": ("degree", "strength", "paths between them", "shared partners"),
}
QUERIES = {
    "amazon": 120,
    "laundering": 80,
    "co-authors": 80,
    "email": 54,
    "polblogs": 16,
    "planted cases": 15,
}
# The range must hold the truth four times in five in every family, and so more often than that overall.
SIZE_QUANTILES = {"expand least size": 0.04, "expand greatest size": 0.97}
# On a new kind of graph the chances will be off, and they had better be too low than too high.
WRONG_YES_COST = 2


class Sample(NamedTuple):
    family: str
    name: str
    evidence: GroupEvidence
    group: np.ndarray
    members: np.ndarray


def sample_of(family: str, name: str, task: Task) -> Sample:
    folds, settings = Folds.of(task.members, task.members[:0]), DeltaSettings(features=task.features)
    return Sample(family, name, GroupEvidence.gather(task.graph, folds, settings), task.group, task.members)


@cache
def training_samples() -> list[Sample]:
    """With the usual number of members, and every fourth time with from 2 to 15."""

    def gather(family, name):
        return [sample_of(family, name, task) for task in tasks(name, QUERIES.get(name, 40), SEED, vary=True)]

    return [
        sample
        for family, names in FAMILIES.items()
        for name in names
        for sample in cached(f"expansion samples of {name}", partial(gather, family, name))
    ]


@cache
def stranger_samples(count: int, seed: int) -> list[Sample]:
    def gather():
        return [
            sample_of(family, name, task)
            for name, family in WITHOUT_GROUP.items()
            for task in strangers(name, count, seed)
        ]

    return cached(f"expansion strangers {seed}", gather)


def refit(left_out: str | None = None) -> dict[str, dict[str, float]]:
    samples = [sample for sample in training_samples() if sample.family != left_out]
    counts = Counter(sample.family for sample in samples)
    weights = np.array([10 / counts[sample.family] for sample in samples])
    numbers = {
        f"expand {kind}": _fit_kind(kind, left_out if KIND_OF.get(left_out) == kind else None)
        for kind in KINDS
    }
    numbers["expand kinds"] = _fit_mixing(samples, weights, numbers)
    rankings = [_ranking(sample, numbers) for sample in samples]
    unrelated = [each for each in stranger_samples(20, SEED) if each.family != left_out]
    numbers["expand membership"] = _fit_membership(
        samples + unrelated,
        rankings + [_ranking(sample, numbers) for sample in unrelated],
        np.r_[weights, np.full(len(unrelated), 10 / len(unrelated))],
    )
    return numbers | _fit_sizes(samples, rankings, weights, numbers)


def _ranking(sample: Sample, numbers) -> GroupRanking:
    return GroupRanking.of(sample.evidence, sample.evidence.folds.is_member, numbers, 0)


@cache
def _fit_kind(kind: str, left_out: str | None) -> dict[str, float]:
    """Each contest is between one member and the other vertices, of which the remote ones are sampled."""
    samples = [
        each for each in training_samples() if KIND_OF[each.family] == kind and each.family != left_out
    ]
    names = EVIDENCE_OF[kind]
    counts, rng = Counter(sample.family for sample in samples), np.random.default_rng(SEED)
    contests, offsets, weights = [], [], []
    for family, _, evidence, group, members in samples:
        blank = np.zeros((len(evidence.region), 1))
        terms = np.column_stack([evidence.by_edges.get(name, blank)[:, 0] for name in names])
        given = sum((each[evidence.region] for each in evidence.by_attributes[0].values()), blank[:, 0])
        belongs = np.isin(evidence.region, group)
        winners = rng.permutation(np.flatnonzero(belongs & ~np.isin(evidence.region, members)))[:4]
        losers = np.flatnonzero(~belongs)
        # A vertex that some kind of evidence puts among its first is sure to be drawn.
        chance = np.minimum(
            1, 12 / (1 + (-terms[losers]).argsort(axis=0).argsort(axis=0).min(axis=1, initial=10**9))
        )
        drawn = rng.random(len(losers)) < chance
        losers, stands_for = losers[drawn], 1 / chance[drawn]
        # The last loser stands for all the vertices beyond the region.
        stands_for = np.r_[stands_for, len(evidence.degree) - len(terms) + 1e-3] / (len(group) - len(members))
        for winner in winners:
            contests.append(np.vstack([terms[losers], np.zeros(len(names))]) - terms[winner])
            offsets.append(np.log(stands_for) + np.r_[given[losers], 0] - given[winner])
            weights.append(30 / counts[family] / len(winners))
    bounds = [(None, 0) if name == "degree" else (0, None) for name in names]
    fitted = fit_conditional_logit(
        contests, offsets=np.concatenate(offsets), weights=np.array(weights), bounds=bounds
    )
    return {name: weight for name, weight in zip(names, fitted.tolist(), strict=True) if abs(weight) >= 0.1}


def _fit_mixing(samples, weights, numbers) -> dict[str, float]:
    terms = [kind_terms(sample.evidence, numbers) for sample in samples]
    contests = []
    for sample, each in zip(samples, terms, strict=True):
        rows, own = np.column_stack(list(each.values())), KINDS.index(KIND_OF[sample.family])
        contests.append(np.delete(rows, own, axis=0) - rows[own])
    return dict(
        zip(terms[0], fit_conditional_logit(contests, weights=weights, prior_sd=1).tolist(), strict=True)
    )


def _fit_membership(samples, rankings, weights) -> dict[str, float]:
    """A knot stands for the vertices since the last one: for a yes by their members, and a no by the rest."""
    rows, outcomes, counts = [], [], []
    for sample, ranking, weight in zip(samples, rankings, weights, strict=True):
        terms, ends = membership_terms(ranking), np.r_[0, ranking.knots + 1]
        members = np.diff(np.r_[0, np.cumsum(np.isin(ranking.order, sample.group))][ends])
        for outcome, count in (True, members), (False, np.diff(ends) - members):
            rows.append(np.column_stack(list(terms.values()))[count > 0])
            outcomes.append(np.full(len(rows[-1]), outcome))
            # A large group counts for more than a small one, but not in proportion.
            counts.append(
                count[count > 0] * (1 if outcome else WRONG_YES_COST) * weight / len(sample.group) ** 0.75
            )
    fitted = fit_logistic(
        np.vstack(rows), np.concatenate(outcomes), weights=np.concatenate(counts), prior_sd=1
    )
    return dict(zip(terms, fitted.tolist(), strict=True))


def _fit_sizes(samples, rankings, weights, numbers) -> dict[str, dict[str, float]]:
    terms = [size_terms(ranking, chances(ranking, numbers)) for ranking in rankings]
    rows = np.array([list(each.values()) for each in terms])
    errors = np.log([len(sample.group) for sample in samples]) - [each["expected size"] for each in terms]
    weights = weights * [ranking.support for ranking in rankings]
    return {
        model: dict(
            zip(
                terms[0],
                QuantileRegressor(quantile=quantile, alpha=0, fit_intercept=False)
                .fit(rows, errors, weights)
                .coef_.tolist(),
                strict=True,
            )
        )
        for model, quantile in SIZE_QUANTILES.items()
    }
