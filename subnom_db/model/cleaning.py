"""What a cleaning is asked to do, and what it finds."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import BoolArray, Column, FloatArray, IntArray
from .errors import InputError, LimitError

METHODS = ("default", "annealing", "filtering", "pruning")
MAX_COMMUNITIES = 256
MAX_STARTS = 1_000

BOUND_ASSUMPTIONS = (
    "Equation (1) of Bianco (2024): ‖Γ − Γ̂‖₁ is at most the bound times an unstated constant. "
    "It assumes that the inliers follow a block model with no degree correction and this many communities. "
    "It takes each estimated community to hold only inliers of one true community; otherwise it is too low."
)


@dataclass(frozen=True)
class CleanSettings:
    """Whatever is None is chosen from the data."""

    communities: int | None = None
    outliers: float | None = None
    """γ, the fraction of the vertices to leave out."""
    degree_correction: bool | None = None
    method: str = "default"
    starts: int | None = None
    """The most starts of the default method."""
    time_limit: float | None = None
    """Seconds after which the search stops and returns the best result so far."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Choose from {', '.join(METHODS)}.")
        _check_whole("number of communities", self.communities, 1, MAX_COMMUNITIES)
        _check_whole("number of starts", self.starts, 1, MAX_STARTS)
        _check_whole("seed", self.seed, 0, 2**63 - 1)
        if self.outliers is not None and not 0 <= self.outliers <= 0.5:
            raise InputError(f"Outliers are a fraction from 0 to 0.5, such as 0.1; got {self.outliers}.")
        if self.time_limit is not None and not 0 < self.time_limit < math.inf:
            raise InputError(f"The time limit is a number of seconds above 0; got {self.time_limit}.")


@dataclass(frozen=True, eq=False, repr=False)
class Cleaning:
    """A block model and the vertices that it leaves out. Arrays have one entry per vertex."""

    labels: IntArray
    """Communities count from 0, largest first. Outliers have -1."""
    scores: FloatArray
    """-log10 of the chance that a true member of the vertex's community fits it as badly."""
    reasons: Column
    """Why each outlier is one, and None for the rest."""
    connectivity: FloatArray
    """Γ̂, (K, K)."""
    cost: float
    uncleaned_cost: float
    """With the same communities and every vertex kept."""
    noise: float
    """About what the cost would be if the model were true."""
    bound: float
    """See `BOUND_ASSUMPTIONS`."""
    degree_corrected: bool
    timed_out: bool
    traces: list[list[float]]
    """For each start, best first, the cost after each evaluation."""

    @property
    def is_outlier(self) -> BoolArray:
        return self.labels < 0

    @property
    def outliers(self) -> IntArray:
        """Their positions, highest score first."""
        positions = np.flatnonzero(self.is_outlier)
        return positions[np.argsort(-self.scores[positions], kind="stable")]

    @property
    def sizes(self) -> IntArray:
        return np.bincount(self.labels[~self.is_outlier])

    def __repr__(self) -> str:
        return (
            f"Cleaning({len(self.sizes)} communities, {len(self.outliers):,} outliers, cost {self.cost:.3g})"
        )


def _check_whole(what: str, value: int | None, least: int, most: int) -> None:
    if value is None:
        return
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"The {what} must be a whole number of at least {least}; got {value!r}.")
    if value > most:
        raise LimitError(f"The {what} can be at most {most:,}.")
