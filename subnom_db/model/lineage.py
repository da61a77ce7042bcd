"""A subreddit through time: its course, leads on where it went, and people's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .records import now
from .text import listed

MoveKind: TypeAlias = Literal["renamed", "split", "absorbed", "offshoot"]
Status: TypeAlias = Literal["lead", "draining", "no convincing successor", "unknown", "moved", "active"]
"""The most pressing first."""


@dataclass(frozen=True)
class Rename:
    """What a verdict on a lead decided about a pair of names."""

    subreddit: str
    successor: str
    last_period: str
    """The last one under the old name."""
    first_period: str
    """The first one under the new name."""
    confirmed: bool | None
    """None takes the decision back, which leaves the lead open."""
    reviewer: str
    note: str = ""
    time: str = field(default_factory=now)
    kind: MoveKind = "renamed"
    whole: bool = True
    """Whether all that is left of the subreddit goes on as `successor`."""
    id: str = ""
    """The verdict's."""
    query: str | None = None
    undoes: str | None = None

    @property
    def followed(self) -> bool:
        """Whether the subreddit goes by the successor's name from then on."""
        return bool(self.confirmed) and self.whole


def standing(history: Sequence[Rename]) -> dict[tuple[str, str], Rename]:
    """By subreddit and successor, the latest decision unless undone or taken back. Oldest first."""
    undone = {each.undoes for each in history}
    latest = {
        (each.subreddit, each.successor): each
        for each in history
        if not each.undoes and each.id not in undone
    }
    in_order = sorted(latest.items(), key=lambda item: item[1].time)
    return {pair: each for pair, each in in_order if each.confirmed is not None}


@dataclass(frozen=True)
class Sighting:
    period: str
    subreddit: str
    size: int
    """Threads and comments."""
    complete: bool = True
    """False if the block was left out of the load, or its period is only partly loaded."""


@dataclass(frozen=True)
class Lead:
    """A possible destination of a subreddit's people, for a person to check."""

    subreddit: str
    last_period: str
    """The period of `subreddit` that was compared."""
    successor: str
    period: str
    probability: float
    """That people moved there. It is this destination's own: several can be near 1."""
    delta: float
    convincing: bool
    size: int
    evidence: tuple[str, ...]
    """Sentences."""
    kind: MoveKind = "renamed"
    share: float | None = None
    """Of the people who would normally have returned. None if the accounts are new, and cannot tell."""
    share_low: float | None = None
    share_high: float | None = None
    """The ends of a range that holds the true share nine times in ten."""
    observed: int = 0
    """The subreddit's accounts that wrote in `successor`."""
    expected: float = 0.0
    """How many would have, had nobody moved."""
    confirmed: bool = False
    query: str | None = None
    """The stored query in which `successor` is a nomination."""

    def row(self) -> dict[str, Any]:
        return vars(self) | {"evidence": " ".join(self.evidence)}


@dataclass(frozen=True)
class Track:
    subreddit: str
    """The name that was asked about."""
    status: Status
    summary: str
    course: tuple[Sighting, ...] = ()
    """Every period from its first on, under each confirmed name in turn."""
    leads: tuple[Lead, ...] = ()
    """Likeliest first, with the unconvincing ones that have a chance of 1% or more."""
    stayed: float | None = None
    """Of the people who would normally have returned, the share that did. None if accounts cannot tell."""
    stopped: float | None = None
    """The share that neither stayed nor went to a convincing lead."""
    query: str | None = None
    """The stored query that nominates its leads."""
    alerts: tuple[str, ...] = ()
    """What is worth telling once, each in a sentence that stays the same while it holds."""
    followed: tuple["Track", ...] = ()
    """The tracks of its confirmed destinations. A new name is followed in `course` instead."""
    came_from: str | None = None
    """For one of those, the subreddit whose people it took."""

    @property
    def current_name(self) -> str:
        return self.course[-1].subreddit if self.course else self.subreddit

    def with_followed(self) -> list["Track"]:
        """This track, and then those of its confirmed destinations and of theirs."""
        return [self, *(track for each in self.followed for track in each.with_followed())]

    def row(self) -> dict[str, Any]:
        sure = [lead for lead in self.leads if lead.convincing or lead.confirmed]
        best = sure[0] if sure else None
        return {
            "subreddit": self.subreddit,
            "status": self.status,
            "current_name": self.current_name,
            "successor": best and best.successor,
            "probability": best and best.probability,
            "kind": best and best.kind,
            "successors": [lead.successor for lead in sure],
            "stayed": self.stayed,
            "stopped": self.stopped,
            "summary": self.summary,
            "came_from": self.came_from,
            "query": self.query,
        }


@dataclass(frozen=True)
class Change:
    """What became of one subreddit in one period."""

    period: str
    subreddit: str
    change: Literal["moved", "vanished", "fell"]
    size_before: int
    size: int
    """Its threads and comments in the period before the change, and in `period`."""
    successors: tuple[str, ...] = ()
    """Of a move: the convincing and the confirmed destinations, likeliest first."""
    kind: MoveKind | None = None
    probability: float | None = None
    """Of the first of them."""
    confirmed: bool = False
    """Whether all of them are."""

    def __str__(self) -> str:
        if self.successors:
            verb = "moved" if self.confirmed else "may have moved"
            return f"r/{self.subreddit} {verb} to {listed([f'r/{name}' for name in self.successors])}"
        return (
            f"r/{self.subreddit} {self.change}, from {self.size_before:,} to {self.size:,} posts and comments"
        )


@dataclass(frozen=True)
class ThreadShape:
    link: str
    comments: int
    depth: int
    parents: tuple[int, ...]
    """For its first comments, in time order: the place of the one that each answers, or -1 for none."""


@dataclass(frozen=True)
class Activity:
    """One subreddit in one period, in the terms that a person compares by eye."""

    block: str
    threads: int
    comments: int
    members: int
    by_day: dict[str, int]
    """Threads and comments on each UTC date that has any."""
    by_hour: tuple[int, ...]
    """The same for the 24 hours of the day."""
    thread_sizes: dict[str, int]
    """How many threads have 0, 1, 2-3, 4-7, ... comments."""
    shapes: tuple[ThreadShape, ...]
    """Threads from the largest to a typical one."""
