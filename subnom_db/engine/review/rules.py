"""A ranking as a pure function of the first ranking and the answers, and the question to ask next."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...model.verdicts import Rule
from .bayes import by_posterior
from .paper import by_first_yes, by_majority
from .records import FirstRanking, Judgement, Standing, latest

_RULES = {"bayes": by_posterior, "paper": by_majority, "first-yes": by_first_yes}


class Choice(NamedTuple):
    candidate: int
    vertex: str
    worthwhile: bool
    """False once more questions are unlikely to help."""


def replay(first: FirstRanking, log: Iterable[Judgement], rule: Rule) -> Standing:
    """The ranking after `log`. A reviewer's later answer on the same thing replaces their earlier one."""
    return _RULES[rule.name](first, latest(log), rule)


def choose_question(
    standing: Standing, log: Sequence[Judgement], reviewer: str, members: Callable[[int], Iterable[str]]
) -> Choice | None:
    """The most useful vertex that `reviewer` has not answered, or None if there is none.

    `members` lists a candidate's vertices, the best one to ask about first. Vertices that nobody has
    judged come before second opinions.
    """
    judged = {each.vertex for each in log}
    answered = {each.vertex for each in log if each.reviewer == reviewer}
    agenda = standing.agenda(reviewer)
    for candidate, worthwhile in zip(agenda.candidates.tolist(), agenda.worthwhile.tolist(), strict=True):
        for taken in (judged, answered):
            vertex = next((vertex for vertex in members(candidate) if vertex not in taken), None)
            if vertex is not None:
                return Choice(candidate, vertex, worthwhile)
    return None
