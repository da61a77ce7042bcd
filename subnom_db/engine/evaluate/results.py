"""The outcomes of an evaluation, summed up with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import FloatArray
from ..limits import BOOTSTRAP_RESAMPLES
from .measures import TrialOutcome

COLUMNS = ("scheme", "measure", "mean", "low", "high", "count")
CHANCE = "chance"
PARTITION = "partition"
RAND_INDEX = "adjusted Rand index"

_Z = 1.959964


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


def estimate_mean(values: FloatArray) -> Estimate:
    """Wilson's interval for zeros and ones; otherwise the bootstrap's percentiles."""
    count, mean = len(values), float(values.mean())
    if np.isin(values, (0, 1)).all():
        centre = (mean * count + _Z**2 / 2) / (count + _Z**2)
        half = _Z * np.sqrt(count * mean * (1 - mean) + _Z**2 / 4) / (count + _Z**2)
        low, high = max(centre - half, 0), min(centre + half, 1)
    else:
        rng = np.random.default_rng(0)
        ordered = np.sort(values)
        low, high = np.quantile(
            [rng.choice(ordered, count).mean() for _ in range(BOOTSTRAP_RESAMPLES)], [0.025, 0.975]
        )
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


@dataclass(frozen=True, eq=False)
class Evaluation:
    outcomes: Mapping[str, Sequence[TrialOutcome]]
    """For each scheme (a Δ, a review or a baseline), one outcome for each query."""
    rand_indices: Sequence[float] = ()
    """For each scope whose blocks were estimated, their agreement with the true ones."""

    def values(self, scheme: str, measure: str) -> FloatArray:
        """One value for each query, in the same order for every scheme."""
        return np.array([outcome.measures[measure] for outcome in self.outcomes[scheme]])

    def estimate(self, scheme: str, measure: str) -> Estimate:
        return estimate_mean(self.values(scheme, measure))

    def rows(self) -> list[dict[str, Any]]:
        samples = [
            (scheme, measure, self.values(scheme, measure))
            for measure in self.outcomes[CHANCE][0].measures
            for scheme in self.outcomes
        ]
        if self.rand_indices:
            samples.append((PARTITION, RAND_INDEX, np.array(self.rand_indices)))
        return [
            dict(zip(COLUMNS, (scheme, measure, *estimate_mean(values), len(values)), strict=True))
            for scheme, measure, values in samples
        ]

    def _repr_html_(self) -> str:
        from ...model.html import html_table

        return html_table(self.rows(), "Means with 95% intervals")
