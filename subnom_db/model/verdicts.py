"""Verdicts, and the rule that turns them into a ranking."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from .errors import InputError, NotFoundError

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
