"""Verdicts, and the rule that turns them into a ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from .errors import InputError, NotFoundError
from .ties import Tie

Answer: TypeAlias = Literal["yes", "no", "unsure"]
ANSWERS: tuple[Answer, ...] = get_args(Answer)
RULES = ("bayes", "paper", "first-yes")

_SPELLINGS: dict[str, Answer] = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0"], "yes"),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], "no"),
    **dict.fromkeys(["unsure", "?"], "unsure"),
}


def parse_answer(given: object) -> Answer:
    """Read yes, no or unsure in any case, or their usual short forms. None is unsure."""
    try:
        return "unsure" if given is None else _SPELLINGS[str(given).strip().lower()]
    except KeyError:
        raise InputError(f"An answer is yes, no or unsure; got {given!r}.") from None


@dataclass(frozen=True)
class Rule:
    """How answers change a ranking, and what is asked next."""

    name: str = "bayes"
    """`bayes`, `paper` (Definition 2.8) or `first-yes` (the variant in the paper's simulations)."""
    per_block: int = 1
    """For `paper`: how many vertices of a block are asked about in a row (Remark 2.4)."""
    round_size: int | None = None
    """For `paper`: after this many answers, start again from the new ranking (Remark 2.5)."""
    accuracy: float | None = None
    """For `bayes`: how often reviewers are known to be right. None estimates it from their answers."""

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise NotFoundError.among("review rule", self.name, RULES)
        if self.per_block < 1 or (self.round_size is not None and self.round_size < 1):
            raise InputError("The vertices per block and the size of a round must be at least 1.")
        if self.accuracy is not None and not 0.5 < self.accuracy <= 1:
            raise InputError(f"A reviewer's accuracy must be above 0.5 and at most 1; got {self.accuracy}.")
        if self.name != "paper" and (self.per_block != 1 or self.round_size is not None):
            raise InputError("Only the paper rule has vertices per block and rounds.")
        if self.name != "bayes" and self.accuracy is not None:
            raise InputError("Only the bayes rule uses a reviewer's accuracy.")


class Rates(NamedTuple):
    """The chance of a yes for a vertex of interest (θ) and for any other (γ)."""

    theta: float
    gamma: float


@dataclass(frozen=True)
class Verdict:
    """One record of a query's log: an answer, or the undoing of one."""

    id: str
    vertex: str | None
    """None when the verdict is about a whole block."""
    block: str | None
    """That block, or the first-ranked one that holds the vertex."""
    answer: Answer | Literal["undo"]
    reviewer: str
    note: str
    time: str
    undoes: str | None = None
    current: bool = True
    """False for an undo, and for an answer that was undone or that its reviewer has since replaced."""
    partner: str | None = None
    """In an alignment: the partner that was judged."""
    gone: bool = False
    """Whether a refresh has since removed what it is about."""
    asked: str | None = None
    """The question that it answers, in the names of that time."""


VERDICT_COLUMNS = (
    "vertex",
    "block",
    "answer",
    "reviewer",
    "note",
    "time",
    "current",
    "id",
    "undoes",
    "partner",
    "gone",
    "asked",
)


@dataclass(frozen=True)
class ReviewerRecord:
    """A reviewer's current answers on one query, and their rates where the rule estimates them."""

    reviewer: str
    yes: int
    no: int
    unsure: int
    theta: float | None = None
    gamma: float | None = None


@dataclass(frozen=True)
class Neighbour:
    vertex: str
    weight: float
    properties: Mapping[str, Any]
    caption: str


@dataclass(frozen=True)
class ReviewQuestion:
    """A vertex or a whole case to judge, and what a person needs in order to judge it."""

    query: str
    vertex: str | None
    """None when the question is about all of `block`."""
    block: str | None
    """None when the query ranks vertices."""
    rank: int
    """Of the block, or of the vertex."""
    words: str
    """The question, as a sentence."""
    caption: str
    """What people call the vertex, with its type, or the case."""
    worthwhile: bool
    """False once more questions are unlikely to help."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    link: str | None = None
    """An http or https address."""
    degree: int = 0
    """How many neighbours the vertex has: in its block, or in the graph when the query ranks vertices."""
    neighbours: tuple[Neighbour, ...] = ()
    """The most strongly joined of those."""
    partner: Neighbour | None = None
    """In an alignment: the vertex that it is paired with, whose weight is the confidence."""
    ties: tuple[Tie, ...] = ()
    """A case's edges, or those between the vertex and the members of the group."""
    example_ties: tuple[Tie, ...] = ()
    """The edges of the example that the case is closest to."""
    differences: tuple[str, ...] = ()
    """How the case differs from that example."""

    @property
    def target(self) -> str:
        """What to give `verdict` to answer this: the vertex, or else the block's address."""
        return self.vertex if self.vertex is not None else str(self.block)


@dataclass(frozen=True)
class Place:
    """Where a block or vertex stands in a review."""

    rank: int
    first_rank: int
    name: str
    """A block's address or a vertex's id."""
    value: float | None
    """A block's probability or a vertex's score."""
    answer: Answer | None
    confirmed: bool
    whole: bool
    """Whether `answer` is about all of it, and not about some of its vertices."""
    yes: int
    no: int
    """How many of the answers behind `answer` said so."""
    partner: str | None
    caption: str | None
    said: tuple[tuple[str, Answer], ...]
    """Who gave each of the answers behind `answer`."""


@dataclass(frozen=True)
class Review:
    """A query's review at one moment."""

    query: str
    vertices: bool
    """Whether the query ranks vertices, and not blocks."""
    rule: Rule
    answers: int
    """How many answers are in force."""
    top: tuple[Place, ...]
    question: ReviewQuestion | None
    """For the reviewer who asked. None when nothing is left to ask."""
    ranks: str
    """What the rows are: blocks, vertices, members or pairs."""
    verdict: Verdict | None = None
    """The record that this call wrote, or that an earlier try of it wrote."""
    learned: tuple[str, ...] = ()
    """What the answers have shown to matter, in sentences."""
    searching: bool = False
    """Whether a new search is under way, whose further cases will join this query."""

    @property
    def headings(self) -> tuple[str, str]:
        """What a place's `name` and `value` are called."""
        value = {"vertices": "score", "pairs": "confidence"}.get(self.ranks, "probability")
        return "vertex" if self.vertices else "block", value
