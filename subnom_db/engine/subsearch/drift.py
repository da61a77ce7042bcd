"""What changed between two cleanings of a graph whose vertices may have come and gone."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...model.arrays import Column, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Snapshot:
    ids: Column
    labels: IntArray
    """-1 for an outlier."""
    connectivity: FloatArray


@dataclass(frozen=True, eq=False)
class Drift:
    connectivity: float
    """The sum of the changes in Γ̂, over the communities that both cleanings have."""
    new_outliers: IntArray
    """Positions in the later snapshot."""
    cleared: int
    """Earlier outliers that are now kept, or gone."""


def drift(before: Snapshot, after: Snapshot) -> Drift:
    """Communities are paired by the vertices that they share, since their numbers can change."""
    label_of = dict(zip(before.ids.tolist(), before.labels.tolist(), strict=True))
    earlier = np.array([label_of.get(vertex, -2) for vertex in after.ids.tolist()])
    both = (earlier >= 0) & (after.labels >= 0)
    # Where no vertex is shared, the slight diagonal pairs communities by their rank in size.
    shared = np.eye(len(before.connectivity), len(after.connectivity)) / 1_000
    np.add.at(shared, (earlier[both], after.labels[both]), 1)
    old, new = linear_sum_assignment(shared, maximize=True)
    change = np.abs(after.connectivity[np.ix_(new, new)] - before.connectivity[np.ix_(old, old)]).sum()
    outlying = after.labels < 0
    cleared = (before.labels < 0).sum() - (outlying & (earlier == -1)).sum()
    return Drift(float(change), np.flatnonzero(outlying & (earlier != -1)), int(cleared))
