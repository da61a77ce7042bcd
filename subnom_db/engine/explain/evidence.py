"""What each kind of evidence did for one candidate, judged against the others of its query."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.arrays import FloatArray

# Δs combine by about a geometric mean above a floor, which is a sum on this scale.
_FLOOR = 0.03
# As a share of the variance of log Δ. It divides the credit between kinds that say the same.
_RIDGE = 1e-3
# The share of that variance which the kinds must account for, or else they are given no shares.
_LEAST_FIT = 0.85


@dataclass(frozen=True)
class Contribution:
    kind: str
    delta: float
    """The candidate's Δ by this evidence alone."""
    typical: float | None
    """The median of the other candidates."""
    rank: int
    """Where this evidence alone would put the candidate."""
    share: float | None
    """Its part in setting the candidate apart from the rest: negative if against it. Sizes add up to 1.

    It is estimated, and None where the kinds do not account for the query's Δs.
    """


def contributions(delta: FloatArray, evidence: Mapping[str, FloatArray], chosen: int) -> list[Contribution]:
    """For candidate `chosen`, the weightiest first. Each array has one value per candidate."""
    shares = _shares(delta, evidence, chosen)
    found = []
    for kind, values in evidence.items():
        others = np.delete(values, chosen)
        typical = float(np.median(others)) if len(others) else None
        rank = 1 + int(np.count_nonzero(others < values[chosen]))
        found.append(Contribution(kind, float(values[chosen]), typical, rank, shares.get(kind)))
    return sorted(found, key=lambda each: (-abs(each.share or 0), each.rank))


def from_scores(scores: Mapping[str, FloatArray], chosen: int) -> tuple[Contribution, ...]:
    """For kinds whose scores add up. A kind's Δ is the share of the candidates that it puts ahead."""
    leads = {kind: float(values[chosen] - np.median(values)) for kind, values in scores.items()}
    total = sum(map(abs, leads.values())) or 1
    ahead = {kind: int(np.count_nonzero(values > values[chosen])) for kind, values in scores.items()}
    return tuple(
        Contribution(kind, ahead[kind] / len(scores[kind]), 0.5, 1 + ahead[kind], leads[kind] / total)
        for kind in sorted(scores, key=lambda kind: -abs(leads[kind]))
    )


def _shares(delta: FloatArray, evidence: Mapping[str, FloatArray], chosen: int) -> dict[str, float]:
    """Fit log Δ as a sum of the kinds' logs with weights of at least 0. So any Δ can be explained."""
    from scipy.optimize import nnls

    if not evidence or len(delta) <= len(evidence) + 1:
        return {}
    logs = np.log(np.column_stack([delta, *evidence.values()]) + _FLOOR)
    logs = logs.mean(axis=0) - logs
    total, parts = logs[:, 0], logs[:, 1:]
    ridge = np.sqrt(_RIDGE * (total @ total)) * np.eye(len(evidence))
    if not ridge.any():
        return {}
    weights = nnls(np.vstack([parts, ridge]), np.r_[total, np.zeros(len(evidence))])[0]
    lead = weights * (parts[chosen] - np.median(np.delete(parts, chosen, axis=0), axis=0))
    if ((total - parts @ weights) ** 2).sum() > (1 - _LEAST_FIT) * (total @ total) or not lead.any():
        return {}
    return dict(zip(evidence, (lead / np.abs(lead).sum() + 0.0).tolist(), strict=True))
