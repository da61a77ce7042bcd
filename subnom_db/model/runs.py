"""What the store knows about cleaning runs, jobs and their histories."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .address import Address
from .arrays import Column
from .cleaning import BOUND_ASSUMPTIONS, Cleaning, CleanSettings
from .records import now

Status = Literal["running", "succeeded", "skipped", "failed", "interrupted"]


@dataclass(frozen=True)
class RunRecord:
    """One stored cleaning. It lasts as long as its graph and its hierarchy, which is named after it."""

    id: str
    address: str
    graph: str
    graph_key: str
    part: str
    settings: CleanSettings
    vertices: int
    communities: int
    outliers: int
    cost: float
    degree_corrected: bool
    timed_out: bool
    job: str | None = None
    created: str = field(default_factory=now)

    @property
    def hierarchy(self) -> str:
        return str(Address(self.graph, self.id))


@dataclass(frozen=True, eq=False)
class RunResult:
    run: RunRecord
    ids: Column
    """Of the cleaned vertices, in the order of the arrays of `cleaning`."""
    cleaning: Cleaning

    @property
    def id(self) -> str:
        return self.run.id

    @property
    def outliers(self) -> list[str]:
        """Highest score first."""
        return list(self.ids[self.cleaning.outliers])

    @property
    def communities(self) -> dict[str, int]:
        kept = ~self.cleaning.is_outlier
        return dict(zip(self.ids[kept].tolist(), self.cleaning.labels[kept].tolist(), strict=True))

    def rows(self) -> list[dict[str, Any]]:
        """One per vertex: outliers first, then by falling score."""
        found = self.cleaning
        columns = self.ids.tolist(), found.labels.tolist(), found.scores.tolist(), found.reasons.tolist()
        rows = [
            {"vertex": vertex, "community": None if label < 0 else label, "outlier": label < 0}
            | {"score": score, "reason": reason}
            for vertex, label, score, reason in zip(*columns, strict=True)
        ]
        return sorted(rows, key=lambda row: (not row["outlier"], -row["score"]))

    def as_dict(self) -> dict[str, Any]:
        """The JSON object of `subnom clean`."""
        found, outliers = self.cleaning, self.outliers
        return {
            "run": self.id,
            "address": self.run.address,
            "hierarchy": self.run.hierarchy,
            "connectivity": found.connectivity.tolist(),
            "sizes": found.sizes.tolist(),
            "cost": found.cost,
            "uncleaned_cost": found.uncleaned_cost,
            "noise": found.noise,
            "bound": found.bound,
            "bound_assumptions": BOUND_ASSUMPTIONS,
            "degree_corrected": found.degree_corrected,
            "timed_out": found.timed_out,
            "outliers": outliers,
            "scores": dict(zip(outliers, found.scores[found.outliers].tolist(), strict=True)),
            "reasons": dict(zip(outliers, found.reasons[found.outliers].tolist(), strict=True)),
            "communities": self.communities,
        }


@dataclass(frozen=True)
class Job:
    id: str
    """Tells a job from a later one of the same name."""
    name: str
    kind: Literal["clean", "watch"]
    address: str
    cron: str
    timezone: str
    due: str
    """In UTC."""
    settings: CleanSettings = field(default_factory=CleanSettings)
    subreddits: tuple[str, ...] = ()
    last_status: Status | None = None
    created: str = field(default_factory=now)


@dataclass(frozen=True)
class JobRun:
    """One line of a job's history, which outlives the graph that it is about."""

    id: str
    job: str
    due: str
    status: Status = "running"
    started: str = field(default_factory=now)
    finished: str | None = None
    message: str = ""
    fingerprint: str = ""
    """Of the input."""
    run: str | None = None
    timed_out: bool = False
    cost: float | None = None
    connectivity: list[list[float]] | None = None
    sizes: list[int] | None = None
    outliers: int | None = None
    drift: float | None = None
    """The sum of the changes in Γ̂ since the last run that succeeded."""
    new_outliers: list[str] = field(default_factory=list)
    cleared_outliers: int | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    """Of a watchlist: one per subreddit."""
