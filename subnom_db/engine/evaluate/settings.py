"""What an evaluation compares, and how it scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...model.errors import InputError, LimitError, NotFoundError
from ...model.graph import Subgraph
from ...model.limits import MAX_BUDGET, MAX_REPEATS
from ...model.verdicts import Rule
from ..partition.estimate import METHODS

BLOCK_SOURCES = ("given", *METHODS, "grown")


AutomaticReviewer = Callable[[Subgraph, str], bool | str | None]
"""Takes the example and a vertex id. Returns True, False or None (unsure), or the answer as a word."""


@dataclass(frozen=True)
class EvaluationSettings:
    """The Δs, candidates, measures and simulated reviews of an evaluation."""

    deltas: Sequence[str] = ("default",)
    blocks: str = "given"
    """The candidates: the true blocks, those that a partition method estimates, or ones grown to fit."""
    level: int = 1
    """How deep to cut an estimated hierarchy."""
    parts: int | None = None
    """For the mixture methods: the number of top-level blocks."""
    append_coordinates: bool = False
    """Whether the partition method sees coordinates."""
    vertices: bool = False
    """Rank vertices instead of blocks."""
    features: tuple[str, ...] = ()
    use_coordinates: bool = True
    """Whether the Δs see coordinates."""

    top: Sequence[int] = (1, 5)
    """The list lengths for top-k and for the loss."""
    threshold: float = 0.5
    """Definition 2.6's t: a candidate is right if its Jaccard distance to a true block is at most this."""
    closest: bool = False
    """As in the paper's figures: for ranks, the candidate closest to a true block is right, however far."""
    top_vertices: int | None = None
    """How many vertices the vertex share looks at; by default, as many as are wanted."""

    budgets: Sequence[int] = ()
    """Also score the first Δ after a review of each of these numbers of questions."""
    rules: Sequence[Rule | str] = ("bayes",)
    theta: float = 1.0
    gamma: float = 0.0
    """Definition 2.7: the simulated reviewer's chance of a yes is `theta` if that is right, else `gamma`."""
    reviewer: AutomaticReviewer | None = None
    """Answers in place of the simulated reviewer."""
    repeats: int = 1
    """How many reviews of each query to average."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.blocks not in BLOCK_SOURCES:
            raise NotFoundError.among("source of blocks", self.blocks, BLOCK_SOURCES)
        if not (self.deltas and self.top and self.rules):
            raise InputError("An evaluation needs at least one Δ, one list length and one review rule.")
        counts = (*self.top, *self.budgets, self.level, self.repeats, self.top_vertices)
        if any(count is not None and count < 1 for count in counts):
            raise InputError("List lengths, budgets, the level and the repeats must be at least 1.")
        if max(self.budgets, default=0) > MAX_BUDGET or self.repeats > MAX_REPEATS:
            raise LimitError(f"A review has at most {MAX_BUDGET:,} questions and {MAX_REPEATS:,} repeats.")
        if not (0 <= self.threshold < 1 and 0 <= self.theta <= 1 and 0 <= self.gamma <= 1):
            raise InputError("θ and γ must be from 0 to 1, and the threshold at least 0 and below 1.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"A seed must be from 0 to {2**32 - 1}.")
        if self.vertices and (self.blocks != "given" or tuple(self.deltas) != ("default",)):
            raise InputError("Vertices are ranked in a way of their own: leave out `deltas` and `blocks`.")
        if self.blocks not in METHODS and (self.level != 1 or self.parts or self.append_coordinates):
            raise InputError("`level`, `parts` and `append_coordinates` need a partition method as `blocks`.")
        if not self.budgets and (self.reviewer or self.theta != 1 or self.gamma or self.repeats != 1):
            raise InputError("A reviewer needs a budget of questions: set `budgets`.")
        self.review_rules()

    def review_rules(self) -> list[Rule]:
        return [Rule(rule) if isinstance(rule, str) else rule for rule in self.rules]
