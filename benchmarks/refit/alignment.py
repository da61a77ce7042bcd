"""Refits `align`'s confidence: the chance that a pair is right, and that a vertex has a partner at all."""

from functools import cache
from typing import NamedTuple

import numpy as np

from subnom_db.engine.align.confidence import DrawnPairing, find_pairing
from subnom_db.engine.align.sampler import Sampler
from subnom_db.engine.kernels.logistic import fit_logistic
from subnom_db.engine.match.joint import JointGraph

from ..alignment_cases import NONE, PAIRS, UNKNOWN, Case, made_cases, public_pair
from ..scoreboard.records import cached

SEEDS = range(180)
# The chance that is fitted is shared with a rival pairing afterwards, if that keeps at least this much of it.
RIVAL_SHARE = 0.2
# Any confident pair between unrelated graphs spoils the whole answer, so those cases count this many times.
UNRELATED_COST = 5


class Sample(NamedTuple):
    family: str
    name: str
    pairing: DrawnPairing
    truth: np.ndarray
    """For each vertex of the joint graph's first side: its partner there, `NONE` or `UNKNOWN`."""


def sample_of(family: str, name: str, case: Case) -> Sample:
    joint, none = (
        JointGraph(case.first, case.second, case.features, partner_types=True),
        np.empty((0, 2), dtype=np.int64),
    )
    truth = np.where(case.truth >= 0, joint.place[case.truth + case.first.size], case.truth)
    return Sample(
        family, name, find_pairing(Sampler(joint, none, none, seed=0)), truth[joint.order[: len(truth)]]
    )


@cache
def public_samples() -> list[Sample]:
    pairs = [(family, name) for family, names in PAIRS.items() for name in names]
    return cached(
        "alignment of public pairs", lambda: [sample_of(*pair, public_pair(pair[1])) for pair in pairs]
    )


@cache
def made_samples(seeds: range) -> list[Sample]:
    return cached(
        f"alignment {seeds}", lambda: [sample_of(kind, kind, case) for kind, case in made_cases(seeds)]
    )


def refit(left_out: str | None = None) -> dict[str, dict[str, float]]:
    samples = [sample for sample in made_samples(SEEDS) + public_samples() if sample.family != left_out]
    rows, right, has_partner = zip(*map(_outcomes, samples), strict=True)
    # A large case counts for more than a small one, but not in proportion.
    costs = [UNRELATED_COST if sample.family == "unrelated" else 1 for sample in samples]
    weights = np.concatenate(
        [np.full(len(each), cost / (1 + len(each)) ** 0.5) for each, cost in zip(rows, costs, strict=True)]
    )
    return {
        model: dict(
            zip(
                samples[0].pairing.terms,
                fit_logistic(np.vstack(rows), np.concatenate(outcomes), weights=weights).tolist(),
                strict=True,
            )
        )
        for model, outcomes in (("align right", right), ("align has a partner", has_partner))
    }


def _outcomes(sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vertex that was paired: its terms, whether it is right, and whether it has a true partner.

    A pair counts as right if one that it will share its confidence with is true.
    """
    pairing, truth = sample.pairing, sample.truth
    classes, solution = pairing.classes, pairing.solution

    def keys(partners):
        return np.where(partners >= 0, classes[: len(truth)] * len(classes) + classes[partners], NONE)

    true = keys(truth)[truth >= 0]
    right = np.isin(keys(pairing.partner), true)
    right |= np.isin(keys(solution.rival), true) & (solution.share <= 1 - RIVAL_SHARE)
    judged = (pairing.partner >= 0) & (truth != UNKNOWN)
    return np.column_stack(list(pairing.terms.values()))[judged], right[judged], truth[judged] >= 0
