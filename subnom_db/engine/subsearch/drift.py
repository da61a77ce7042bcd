"""What changed between two cleanings of a graph whose vertices may have come and gone."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...model.arrays import Column, FloatArray, IntArray
from ...model.cleaning import OUTLIER

_ABSENT = -3
# Two communities are the same if they share this much of the smaller one.
_SAME = 1 / 3
# A community with no partner lives on in another, or came from one, that holds this much of it.
_MOST = 2 / 3


@dataclass(frozen=True, eq=False)
class RunSnapshot:
    ids: Column
    labels: IntArray
    """As in a `Cleaning`."""
    connectivity: FloatArray


@dataclass(frozen=True, eq=False)
class Drift:
    connectivity: float
    """The sum of the changes in Γ̂, over the communities that both cleanings have."""
    communities: dict[str, int]
    """How many appeared, vanished, split and merged."""
    new_outliers: IntArray
    """Positions in the later snapshot."""
    cleared: int
    """Earlier outliers that are now kept, or gone."""

    @property
    def total(self) -> float:
        return self.connectivity + sum(self.communities.values())


def drift(before: RunSnapshot, after: RunSnapshot) -> Drift:
    """Communities are paired by the vertices that they share, since their numbers can change."""
    label_of = dict(zip(before.ids.tolist(), before.labels.tolist(), strict=True))
    earlier = np.array([label_of.get(vertex, _ABSENT) for vertex in after.ids.tolist()])
    both = (earlier >= 0) & (after.labels >= 0)
    old_sizes, new_sizes = (np.bincount(each.labels[each.labels >= 0]) for each in (before, after))
    shared = np.zeros((len(old_sizes), len(new_sizes)))
    np.add.at(shared, (earlier[both], after.labels[both]), 1)
    if both.any():
        old, new = linear_sum_assignment(shared, maximize=True)
        same = shared[old, new] >= _SAME * np.minimum(old_sizes[old], new_sizes[new])
        old, new = old[same], new[same]
    else:
        # Every vertex has a new id, so only their rank in size can pair communities.
        old = new = np.arange(min(shared.shape))
    merged = np.delete(shared.max(axis=1) >= _MOST * old_sizes, old)
    split = np.delete(shared.max(axis=0) >= _MOST * new_sizes, new)
    changes = {"appeared": ~split, "vanished": ~merged, "split": split, "merged": merged}
    change = np.abs(after.connectivity[np.ix_(new, new)] - before.connectivity[np.ix_(old, old)]).sum()
    outlying = after.labels == OUTLIER
    cleared = (before.labels == OUTLIER).sum() - (outlying & (earlier == OUTLIER)).sum()
    return Drift(
        float(change),
        {name: int(which.sum()) for name, which in changes.items()},
        np.flatnonzero(outlying & (earlier != OUTLIER)),
        int(cleared),
    )
