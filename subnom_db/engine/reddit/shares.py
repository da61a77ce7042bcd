"""From counts of people to shares of those who would normally have returned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ...model.arrays import FloatArray
from .flow import Destination, Flow

# The share that did not simply stop, and its prior: sometimes nobody stops, and otherwise any share may.
_ACCOUNTED = np.geomspace(0.01, 1, 80)
_NOBODY_STOPS = 0.15
_NOISE = ndtri((np.arange(15) + 0.5) / 15)
_RANGE = (0.05, 0.5, 0.95)


class Share(NamedTuple):
    low: float
    middle: float
    high: float


class Shares:
    """How one subreddit's people divided, given the destinations that they did go to.

    How many would have returned is only a forecast, but it is at least all who were seen.
    """

    def __init__(self, flow: Flow, row: int, destinations: Sequence[Destination]) -> None:
        self._stayed = float(flow.turnout.stayed[row])
        self._seen = max(self._stayed + sum(each.moved for each in destinations), 1e-9)
        spread = np.sqrt(flow.spread[row] ** 2 + 1 / (self._seen + 1))
        misfit = np.log(self._seen / _ACCOUNTED / flow.normal[row]) / spread
        prior = np.full(len(_ACCOUNTED), (1 - _NOBODY_STOPS) / len(_ACCOUNTED))
        prior[-1] += _NOBODY_STOPS
        self._weights = prior * (1 + misfit**2 / 12) ** -6.5
        self._accounted = _quantiles(_ACCOUNTED, self._weights)[1]

    @property
    def stayed(self) -> float:
        return self._accounted * self._stayed / self._seen

    def of(self, destination: Destination) -> Share:
        part = min(destination.moved / self._seen, 1.0)
        # Those seen are a sample of the people who went either way.
        variance = destination.moved_variance / self._seen**2 + part * (1 - part) / (self._seen + 1)
        values = np.clip(_ACCOUNTED[:, None] * (part + np.sqrt(variance) * _NOISE), 0, 1)
        low, _, high = _quantiles(values.ravel(), self._weights.repeat(len(_NOISE)))
        middle = self._accounted * part
        return Share(min(low, middle), middle, max(high, middle))


def _quantiles(values: FloatArray, weights: FloatArray) -> list[float]:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) / weights.sum()
    found: list[float] = values[order][np.searchsorted(below, _RANGE)].tolist()
    return found
