"""What a cleaning is asked to do, and what it finds."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypedDict, get_args

import numpy as np

from .arrays import BoolArray, Column, FloatArray, IntArray
from .errors import InputError, LimitError
from .requests import described, offered
from .text import counted

Method = Literal["default", "annealing", "filtering", "pruning"]
METHODS: tuple[Method, ...] = get_args(Method)
MAX_COMMUNITIES = 256
MAX_STARTS = 1_000

OUTLIER = -1
UNPLACED = -2
"""The label of a vertex that has too few links to be judged. It stays in the cleaned graph."""

DOUBTFUL_CHANCE = 0.1
"""An outlier is doubtful if its chance of being ordinary is above this, which is a score under 1."""

Fit = Literal["good", "rough", "poor"]
"""What the block model leaves unexplained: only noise, less than it explains, or about as much or more."""

BOUND_ASSUMPTIONS = (
    "Equation (1) of Bianco (2024): ‖Γ − Γ̂‖₁ is at most the bound times an unstated constant. "
    "It assumes that the inliers follow a block model with no degree correction and this many communities. "
    "It takes each estimated community to hold only inliers of one true community; otherwise it is too low."
)
_NO_MODEL = (
    "No block model describes this graph: who links to whom depends on much more than a few communities, "
    "so take those below as a coarse guide only."
)
_QUALITY = {
    "good": "That explains their links as well as chance allows.",
    "rough": "That is the main pattern in their links, though finer ones remain.",
}


@offered
@dataclass(frozen=True)
class CleanSettings:
    """Whatever is None is chosen from the data."""

    communities: int | None = described(
        None, "How many communities there are.", metavar="K", bounds=(1, MAX_COMMUNITIES)
    )
    outliers: float | None = described(
        None, "The fraction of the vertices to leave out.", metavar="FRACTION", bounds=(0, 0.5)
    )
    """γ."""
    degree_correction: bool | None = described(
        None, "Let degrees vary within a community, so that hubs are no outliers."
    )
    method: Method = described(  # noqa: RUF009
        "default", "The default, or one of Bianco's own, which see only whether two vertices are linked."
    )
    starts: int | None = described(
        None, "The most starts of the default method, of which there is usually one.", bounds=(1, MAX_STARTS)
    )
    time_limit: float | None = described(
        None, "Seconds after which the search keeps its best so far.", metavar="SECONDS", bounds=(0.001, None)
    )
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


class CleanRequest(TypedDict, total=False):
    """What does not belong?"""

    communities: int | None
    outliers: float | None
    degree_correction: bool | None
    method: Method
    starts: int | None
    time_limit: float | None
    seed: int


@dataclass(frozen=True, eq=False)
class OutlierGroup:
    """Outliers that act together or alike, such as a ring."""

    members: IntArray
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Cleaning:
    """A block model and the vertices that it leaves out. Arrays have one entry per vertex."""

    labels: IntArray
    """Communities count from 0, largest first. Other vertices are `OUTLIER` or `UNPLACED`."""
    scores: FloatArray
    """-log10 of the chance that the vertex is an ordinary member of a community."""
    reasons: Column
    """Why each outlier is one, and None for the rest."""
    connectivity: FloatArray
    """Γ̂, (K, K): the share of the possible links from one community to another that exist."""
    cost: float
    uncleaned_cost: float
    """Of the same model with the outliers put back, so never below `cost`."""
    noise: float
    """About what the cost would be if the model were true."""
    bound: float
    """See `BOUND_ASSUMPTIONS`."""
    degree_corrected: bool
    timed_out: bool
    traces: list[list[float]]
    """For each start, best first, the cost after each evaluation."""
    fit: Fit | None = None
    """None in a run that was stored before fits were judged."""
    groups: list[OutlierGroup] = field(default_factory=list)
    """Largest first."""
    weights: FloatArray | None = None
    """(K, K): the mean weight of a link from one community to another, if weights vary."""
    community_types: list[str] | None = None
    """The type of each community's vertices, if there are types."""

    @property
    def is_outlier(self) -> BoolArray:
        return np.asarray(self.labels == OUTLIER)

    @property
    def is_doubtful(self) -> BoolArray:
        """The outliers that may well be ordinary, such as those that only make up a fraction asked for."""
        return np.asarray(self.is_outlier & (self.scores < -math.log10(DOUBTFUL_CHANCE)))

    @property
    def is_unplaced(self) -> BoolArray:
        return np.asarray(self.labels == UNPLACED)

    @property
    def outliers(self) -> IntArray:
        """Their positions, highest score first."""
        positions = np.flatnonzero(self.is_outlier)
        return positions[np.argsort(-self.scores[positions], kind="stable")]

    @property
    def sizes(self) -> IntArray:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def summary(self) -> str:
        """The result in a few plain sentences. If no block model describes the graph, that comes first."""
        total, outliers, unplaced = len(self.labels), int(self.is_outlier.sum()), int(self.is_unplaced.sum())
        sentences = [_NO_MODEL] if self.fit == "poor" else []
        doubtful = int(self.is_doubtful.sum())
        sure = outliers - doubtful
        sentences.append(
            f"{sure:,} of the {total:,} vertices {'does' if sure == 1 else 'do'} not belong."
            if sure
            else f"None of the {total:,} vertices stands out."
        )
        if doubtful:
            verb = "is" if doubtful == 1 else "are"
            sentences.append(f"{doubtful:,}{' more' if sure else ''} {verb} left out, but may be ordinary.")
        if self.groups:
            grouped = sum(len(group.members) for group in self.groups)
            sentences.append(f"{grouped:,} of those left out form {counted(len(self.groups), 'group')}.")
        subject, sizes = "The others" if outliers else "They", self.sizes
        extent = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else f"{sizes[-1]:,} to {sizes[0]:,}"
        sentences.append(
            f"{subject} fall into {len(sizes)} communities of {extent} vertices."
            if len(sizes) > 1
            else f"{subject} show no separate communities."
        )
        if self.fit in _QUALITY:
            sentences.append(_QUALITY[self.fit])
        if unplaced:
            has = "has" if unplaced == 1 else "have"
            sentences.append(f"{counted(unplaced, 'vertex', 'vertices')} {has} too few links to be placed.")
        if self.timed_out:
            sentences.append("The time limit was reached, so this is the best result so far.")
        return " ".join(sentences)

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
