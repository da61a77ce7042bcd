"""Which lengths of its quantified paths a pattern must be searched at, and when a longer one is hopeless."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import count

from ...model.errors import LimitError
from ...model.limits import MAX_QUANTIFIERS
from .syntax import (
    Clause,
    Constant,
    Expression,
    FunctionCall,
    Iteration,
    NodePattern,
    Operation,
    PathPattern,
    Pattern,
    QuantifiedPath,
    Quantifier,
    Syntax,
    Variable,
    conjunction,
    conjuncts,
)

_PROBE_EVERY = 4
"""Repeats. Asking whether a path can go on costs about as much as searching one more length."""


def repeated_parts(pattern: Pattern) -> list[tuple[PathPattern, int]]:
    """Each path with the place in it of a quantified part, in the order in which they are written."""
    return [
        (path, place)
        for path in pattern.paths
        for place, part in enumerate(path.parts)
        if getattr(part, "quantifier", None)
    ]


def names_in(part: Syntax) -> set[str]:
    """The names that are used or given anywhere in it."""
    return {name for each in part.walk() if (name := getattr(each, "name", None))}


def quantifiers(pattern: Pattern) -> list[Quantifier]:
    """Those of `repeated_parts`, with the bounds that conditions such as `length(p) <= 4` set."""
    if len(repeated_parts(pattern)) > MAX_QUANTIFIERS:
        raise LimitError(f"A pattern can have at most {MAX_QUANTIFIERS} quantified parts.")
    conditions = _conditions(pattern)
    found = []
    for path, place in repeated_parts(pattern):
        written: Quantifier = path.parts[place].quantifier  # type: ignore[union-attr,assignment]
        part = path.parts[place]
        lists = {getattr(each, "name", None) for each in (path, part, *getattr(part, "parts", ()))}
        bounds = [most for each in conditions if (most := length_bound(each, lists)) is not None]
        bounds += [] if written.most is None else [written.most]
        found.append(Quantifier(written.least, min(bounds, default=None)))
    return found


def length_bound(condition: Expression, lists: Set[str | None]) -> int | None:
    """The greatest length that a condition allows one of these paths or lists, if it says so outright."""
    match condition:
        case Operation(
            "<" | "<=" | "=" as test,
            (FunctionCall("length" | "size", (Variable(name),)), Constant(int(most))),
        ) | Operation(
            ">" | ">=" | "=" as test,
            (Constant(int(most)), FunctionCall("length" | "size", (Variable(name),))),
        ) if name in lists:
            return most - ("=" not in test)
    return None


def lengths(
    bounds: Sequence[Quantifier], longest: int, can_repeat: Callable[[int, int], bool]
) -> Iterator[tuple[int, ...]]:
    """A count for each quantifier, in every way, with the smallest totals first.

    No count is above `longest`. `can_repeat(number, count)` says whether that quantifier could get so far.
    """
    least = [each.least for each in bounds]
    most = [longest if each.most is None else min(each.most, longest) for each in bounds]
    for extra in count():
        for number, start in enumerate(least):
            is_due = extra and not extra % _PROBE_EVERY and start + extra + _PROBE_EVERY <= most[number]
            if is_due and not can_repeat(number, start + extra):
                most[number] = start + extra - 1
        if sum(least) + extra > sum(most):
            return
        yield from _dealt(extra, least, most)


def _dealt(extra: int, least: Sequence[int], most: Sequence[int]) -> Iterator[tuple[int, ...]]:
    if not least:
        yield ()
        return
    room = sum(most[1:]) - sum(least[1:])
    for own in range(max(extra - room, 0), min(extra, most[0] - least[0]) + 1):
        for rest in _dealt(extra - own, least[1:], most[1:]):
            yield least[0] + own, *rest


def stretches(pattern: Pattern, number: int) -> list[Pattern]:
    """One quantified part, held at only its start and at only its end. Unroll them leniently.

    If either has no match at some length, the pattern has none with more repeats than that.
    """
    path, place = repeated_parts(pattern)[number]
    before, part, after = path.parts[place - 1 : place + 2]
    # Only then do the path's own lists keep in step with the part's.
    name = (
        path.name
        if len(path.parts) == 3 and not (isinstance(part, QuantifiedPath) and len(part.parts) > 3)
        else None
    )
    where = conjunction(*_conditions(pattern))
    return [
        Pattern((Clause((PathPattern(parts, name), *mentions_of(pattern, held)), where=where),))
        for held, parts in ((before, (before, part, NodePattern())), (after, (NodePattern(), part, after)))
    ]


def mentions_of(pattern: Pattern, node: Syntax) -> list[PathPattern]:
    """The other places where a pattern describes this node, each as a path."""
    name = getattr(node, "name", None)
    nodes = (each for path in pattern.paths for each in path.parts[::2] if each is not node)
    return [PathPattern((each,)) for each in nodes if name and getattr(each, "name", None) == name]


def _conditions(pattern: Pattern) -> tuple[Expression, ...]:
    return conjuncts(conjunction(*(each.where for each in (*pattern.clauses, *pattern.paths))))  # type: ignore[attr-defined]


def holds_of_every_part(condition: Expression, lists: Set[str]) -> bool:
    """Whether a condition that holds of a path, whose `lists` these are, must hold of every stretch of it.

    That is so if it says the same of each hop, or of each hop and those near it.
    """
    if not names_in(condition) & lists:
        return True
    if (
        not isinstance(condition, Iteration)
        or condition.kind not in ("all", "none")
        or condition.where is None
    ):
        return False
    if _is_list(condition.items):
        return not names_in(condition.where) & lists
    match condition.items:
        case FunctionCall("range", (Constant(), last)):
            match _without_offset(last):
                case FunctionCall("size" | "length", (items,)) if _is_list(items):
                    return _is_by_place(condition.where, condition.variable, lists)
    return False


def _is_list(expression: Expression) -> bool:
    if isinstance(expression, FunctionCall) and expression.function in ("nodes", "relationships"):
        return all(isinstance(each, Variable) for each in expression.arguments)
    return isinstance(expression, Variable)


def _without_offset(expression: Expression) -> Expression:
    match expression:
        case Operation("+" | "-", (base, Constant())):
            return base
    return expression


def _is_by_place(part: Syntax, place: str, lists: Set[str]) -> bool:
    """Whether the lists and the loop's variable come only together, as in `r[i + 1]`."""
    match part:
        case Operation("INDEX", (items, index)) if _is_list(items) and _without_offset(index) == Variable(
            place
        ):
            return True
        case Variable(name):
            return name != place and name not in lists
    return all(_is_by_place(child, place, lists) for child in part.children())
