"""What the review rules read and return. A candidate is named by its place in the first ranking, from 0."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.verdicts import Answer, Rates


@dataclass(frozen=True)
class FirstRanking:
    """A query's ranking before any review."""

    probability: FloatArray
    """Each candidate's chance of being a match, best candidate first. Several can match, or none."""
    region_size: int | None = None
    """When the candidates are vertices, about how many of them are wanted."""
    size_ratio: FloatArray | None = None
    """The example's size over each block's. A far larger block may hold a match and much else."""
    estimated: bool = False
    """Whether the blocks were estimated, and so are less likely to be pure."""

    @classmethod
    def of_vertices(cls, count: int, region_size: int) -> "FirstRanking":
        """Vertex scores are not chances, so the chances come from the ranks."""
        return cls(0.85 / (1 + (np.arange(1, count + 1) / region_size) ** 3), region_size)


class Judgement(NamedTuple):
    """One answer, as the rules see it."""

    reviewer: str
    vertex: str | None
    """None when the answer is about a whole block."""
    answer: Answer
    candidates: tuple[int, ...]
    """The block that was judged, or every candidate that holds the vertex."""
    neighbours: tuple[int, ...] = ()
    """When the candidates are vertices, those that are joined to this one."""
    closeness: tuple[float, ...] = ()
    """How strongly each of `neighbours` is joined, up to 1."""
    partner: str | None = None
    """In an alignment, the partner that was judged."""


class Agenda(NamedTuple):
    candidates: IntArray
    """What to ask about, most useful first."""
    worthwhile: BoolArray
    """Aligned with `candidates`: whether a question is still likely to help."""


@dataclass(frozen=True)
class Standing:
    """A ranking after some answers."""

    order: IntArray
    """Candidates, best first."""
    probability: FloatArray
    """By candidate, not by rank."""
    confirmed: BoolArray
    """By candidate: whether the answers show it to be a match."""
    agenda: Callable[[str], Agenda]
    """What to ask the named reviewer."""
    rates: Mapping[str, Rates] = field(default_factory=dict)
    """Estimates for each reviewer, where the rule makes them."""
    partners: Sequence[str | None] = ()
    """By candidate, in an alignment."""
    notes: tuple[str, ...] | None = None
    """What to say of the ranking now, where that can change."""
    counted: Sequence[Judgement] | None = None
    """The answers as they were counted, where a yes on a shared vertex went to one of its holders."""
    learned: tuple[str, ...] = ()
    """What the answers have shown to matter, in sentences."""
    asks_whole: bool = False
    """Whether the questions are about whole candidates, and not about their vertices."""

    def rank_of(self, candidate: int) -> int:
        """From 1."""
        return int(np.argmax(self.order == candidate)) + 1


def latest(log: Iterable[Judgement]) -> list[Judgement]:
    """Each reviewer's last answer about each vertex or block, in the order that those were given."""
    current: dict[tuple[str, object], Judgement] = {}
    for judgement in log:
        key = (judgement.reviewer, judgement.candidates if judgement.vertex is None else judgement.vertex)
        current.pop(key, None)
        current[key] = judgement
    return list(current.values())
