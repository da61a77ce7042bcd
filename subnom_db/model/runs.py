"""What the store knows about cleaning runs, jobs and their histories."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from .address import Address
from .arrays import Column
from .cleaning import BOUND_ASSUMPTIONS, OUTLIER, Cleaning, CleanSettings, Fit
from .html import Tabular, html_table
from .records import now

Status = Literal["running", "succeeded", "skipped", "failed", "interrupted"]
Delivery = Literal["pending", "delivered", "refused"]

# Runners are often started by cron every few minutes, so a job is not late at once.
_GRACE = timedelta(minutes=15)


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
    unplaced: int = 0
    fit: Fit | None = None
    doubtful: int = 0
    """How many of `outliers` may well be ordinary."""

    @property
    def hierarchy(self) -> str:
        """The address of the graph without its outliers. The communities are its blocks."""
        return str(Address(self.graph, self.id))


@dataclass(frozen=True, eq=False)
class RunResult(Tabular):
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
    def doubtful(self) -> list[str]:
        """The last of `outliers`, which may well be ordinary."""
        outliers = self.cleaning.outliers
        return list(self.ids[outliers[self.cleaning.is_doubtful[outliers]]])

    @property
    def unplaced(self) -> list[str]:
        return list(self.ids[self.cleaning.is_unplaced])

    @property
    def groups(self) -> list[dict[str, Any]]:
        """The `members` (ids) and the `reason` of each group of outliers, largest first."""
        return [
            {"members": list(self.ids[each.members]), "reason": each.reason} for each in self.cleaning.groups
        ]

    @property
    def communities(self) -> dict[str, int]:
        kept = self.cleaning.labels >= 0
        return dict(zip(self.ids[kept].tolist(), self.cleaning.labels[kept].tolist(), strict=True))

    def rows(self) -> list[dict[str, Any]]:
        """One per vertex: outliers first, then by falling score."""
        found = self.cleaning
        columns = self.ids.tolist(), found.labels.tolist(), found.scores.tolist(), found.reasons.tolist()
        rows = [
            {"vertex": vertex, "community": None if label < 0 else label, "outlier": label == OUTLIER}
            | {"score": score, "reason": reason, "doubtful": doubtful}
            for vertex, label, score, reason, doubtful in zip(
                *columns, found.is_doubtful.tolist(), strict=True
            )
        ]
        return sorted(rows, key=lambda row: (not row["outlier"], -row["score"]))

    def _repr_html_(self) -> str:
        return html_table([row for row in self.rows() if row["outlier"]], self.cleaning.summary)

    def as_dict(self) -> dict[str, Any]:
        """The JSON object of `subnom clean`."""
        found, outliers = self.cleaning, self.outliers
        return {
            "summary": found.summary,
            "fit": found.fit,
            "run": self.id,
            "address": self.run.address,
            "hierarchy": self.run.hierarchy,
            "connectivity": found.connectivity.tolist(),
            "weights": None if found.weights is None else found.weights.tolist(),
            "sizes": found.sizes.tolist(),
            "community_types": found.community_types,
            "cost": found.cost,
            "uncleaned_cost": found.uncleaned_cost,
            "noise": found.noise,
            "bound": found.bound,
            "bound_assumptions": BOUND_ASSUMPTIONS,
            "degree_corrected": found.degree_corrected,
            "timed_out": found.timed_out,
            "outliers": outliers,
            "doubtful": self.doubtful,
            "scores": dict(zip(outliers, found.scores[found.outliers].tolist(), strict=True)),
            "reasons": dict(zip(outliers, found.reasons[found.outliers].tolist(), strict=True)),
            "groups": self.groups,
            "unplaced": self.unplaced,
            "communities": self.communities,
        }


@dataclass(frozen=True)
class Job:
    id: str
    """Tells a job from a later one of the same name."""
    name: str
    kind: Literal["clean", "watch", "query"]
    address: str
    cron: str
    timezone: str
    due: str
    """In UTC."""
    settings: CleanSettings = field(default_factory=CleanSettings)
    subreddits: tuple[str, ...] = ()
    last_status: Status | None = None
    created: str = field(default_factory=now)
    query: str | None = None
    """The id of a standing query."""
    refresh: bool = False
    """Whether the graph is first brought up to date from its source."""
    has_webhook: bool = False
    """Its address often holds a secret, so it is never read back with the job."""
    overdue: bool = False
    """Whether it was long past due when it was read, with no runner at work on it."""

    def is_late(self) -> bool:
        return datetime.fromisoformat(self.due) + _GRACE < datetime.fromisoformat(now())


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
    doubtful: int = 0
    """How many of those may well be ordinary. They are not among `new_outliers`."""
    drift: float | None = None
    """Since the last run that succeeded: the sum of the changes in Γ̂, plus 1 for each `community_changes`."""
    community_changes: dict[str, int] = field(default_factory=dict)
    """How many communities `appeared`, `vanished`, `split` and `merged` since then."""
    new_outliers: list[str] = field(default_factory=list)
    cleared_outliers: int | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    """Of a watchlist: one per subreddit."""
    query: str | None = None
    """Of a standing query: the id of its new ranking."""
    matches: list[dict[str, Any]] = field(default_factory=list)
    """Those of its matches that the job had not reported before."""
    delivery: Delivery | None = None
    """Of the news to the job's webhook. None if there is nothing to send."""
    delivery_error: str | None = None
    """Why the last try failed."""

    @property
    def has_news(self) -> bool:
        changes = any(self.community_changes.values())
        return bool(self.matches or self.new_outliers or changes or any(row["new"] for row in self.findings))
