"""Cypher's operators and functions on single values, with its types and its three-valued logic.

Null is None. Where Neo4j would stop with an error, as on `'a' * 2` or `1 / 0`, the result is null: a
condition is evaluated for all vertices at once, also those that the rest of the pattern rules out.
"""

import math
import operator
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, NamedTuple

from ...model.columns import Duration, as_cell
from ...model.errors import InputError
from ...model.limits import MAX_PATTERN_LIST
from . import temporal

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = {**ORDERINGS, "=": operator.eq, "<>": operator.ne}
ORDERED = frozenset({"number", "str", "bool", "date", "datetime", "time", "localdatetime", "localtime"})
"""The families whose values Python orders as Cypher does."""


class Element(NamedTuple):
    """A vertex or an edge as a value, such as an item of a list."""

    position: int
    is_edge: bool


def apply(name: str, *values: Any) -> Any:
    """An operator of `syntax.Operation`, or a function, on these values."""
    if name in _TAKING_NULL:
        return _TAKING_NULL[name](*values)
    if any(value is None for value in values):
        return None
    try:
        result = _FUNCTIONS[name](*values)
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, OSError):
        return None
    if isinstance(result, list | str) and len(result) > MAX_PATTERN_LIST:
        raise _too_long()
    return None if result != result or (type(result) is int and abs(result) > 2**63) else result


def function_names() -> list[str]:
    return [name for name in (*_FUNCTIONS, *_TAKING_NULL) if name.islower()]


def family(value: Any) -> str:
    """Values can be equal, or in order, only within a family."""
    if type(value) in (int, float):
        return "number"
    if isinstance(value, datetime | time) and value.tzinfo is None:
        return "local" + type(value).__name__
    return "Duration" if isinstance(value, timedelta) else type(value).__name__


def _equal(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if family(left) != family(right):
        return False
    if isinstance(left, list):
        return len(left) == len(right) and _all(*map(_equal, left, right))
    return bool(temporal.duration(left) == temporal.duration(right) if _is_span(left) else left == right)


def _ordered(name: str, left: Any, right: Any) -> bool | None:
    if _is_span(left) and _is_span(right):
        raise InputError(
            "Cypher cannot order durations. Compare moments, as in `b.time <= a.time + duration('P3D')`."
        )
    if isinstance(left, list) and isinstance(right, list):
        for ours, theirs in zip(left, right, strict=False):
            if not _equal(ours, theirs):
                return _ordered(name, ours, theirs)
        left, right = len(left), len(right)
    return ORDERINGS[name](left, right) if family(left) == family(right) in ORDERED else None


def _all(*truths: Any) -> bool | None:
    return False if any(each is False for each in truths) else all(each is True for each in truths) or None


def _not(truth: Any) -> bool | None:
    return not truth if isinstance(truth, bool) else None


def _any(*truths: Any) -> bool | None:
    return _not(_all(*map(_not, truths)))


def _differ(left: Any, right: Any) -> bool | None:
    return left != right if isinstance(left, bool) and isinstance(right, bool) else None


def _single(*truths: Any) -> bool | None:
    trues = sum(each is True for each in truths)
    return trues == 1 if trues > 1 or all(isinstance(each, bool) for each in truths) else None


def _is_in(value: Any, items: Any) -> bool | None:
    return _any(*(_equal(value, item) for item in items)) if isinstance(items, list) else None


def _case(*parts: Any) -> Any:
    return next(
        (result for test, result in zip(parts[:-1:2], parts[1::2], strict=True) if test is True), parts[-1]
    )


def _is_span(value: Any) -> bool:
    return isinstance(value, Duration | timedelta)


def _number(value: Any) -> Any:
    if type(value) not in (int, float):
        raise TypeError
    return value


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        return (left if isinstance(left, list) else [left]) + (right if isinstance(right, list) else [right])
    if isinstance(left, str) or isinstance(right, str):
        return _to_string(left) + _to_string(right)
    if _is_span(left):
        left, right = right, left
    if _is_span(right):
        return temporal.later(temporal.duration(left) if _is_span(left) else left, temporal.duration(right))
    return _number(left) + _number(right)


def _subtract(left: Any, right: Any) -> Any:
    if isinstance(left, date) and isinstance(right, date):
        raise InputError("Cypher cannot subtract moments. Write `b.time <= a.time + duration('P3D')`.")
    return _add(left, _multiply(right, -1)) if _is_span(right) else _number(left) - _number(right)


def _multiply(left: Any, right: Any) -> Any:
    if _is_span(right):
        left, right = right, left
    return (
        temporal.scaled(temporal.duration(left), _number(right))
        if _is_span(left)
        else _number(left) * _number(right)
    )


def _divide(left: Any, right: Any) -> Any:
    if _is_span(left):
        return _multiply(left, 1 / right)
    if type(left) is type(right) is int:
        return (left - _remainder(left, right)) // right
    return _number(left) / right if _number(right) else left * math.copysign(math.inf, right)


def _remainder(left: Any, right: Any) -> Any:
    """It has the sign of `left`, as in Java."""
    return abs(_number(left)) % abs(_number(right)) * (1 if left >= 0 else -1)


def _too_long() -> InputError:
    return InputError(
        f"A list or a text that a pattern computes can have at most {MAX_PATTERN_LIST:,} items."
    )


def _range(first: int, last: int, step: int = 1) -> list[int]:
    numbers = range(first, last + (1 if step > 0 else -1), step)
    if len(numbers) > MAX_PATTERN_LIST:
        raise _too_long()
    return list(numbers)


def _substring(text: str, start: int, length: int | None = None) -> str:
    return _text(text)[start:][:length]


def _replace(text: str, old: str, new: str) -> str:
    if _text(text).count(old) * len(new) > MAX_PATTERN_LIST:
        raise _too_long()
    return text.replace(old, new)


def _to_string(value: Any) -> str:
    if isinstance(value, list | dict | Element):
        raise TypeError
    return str(value).lower() if isinstance(value, bool) else as_cell(value)


def _to_integer(value: Any) -> int:
    return int(float(value) if isinstance(value, str) and not value.lstrip("-").isdigit() else value)


def _round(value: Any, digits: int = 0) -> float:
    """A half goes up or, where digits are asked for, away from zero."""
    scale = 10.0**digits
    if digits:
        return math.copysign(math.floor(abs(_number(value)) * scale + 0.5) / scale, value)
    return float(math.floor(_number(value) + 0.5))


def _field(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return value.get(key)
    return temporal.field_of(value, key) if isinstance(value, date | time) or _is_span(value) else None


_TAKING_NULL: dict[str, Callable[..., Any]] = {
    "AND": _all,
    "OR": _any,
    "XOR": _differ,
    "NOT": _not,
    "SINGLE": _single,
    "IS NULL": partial(operator.is_, None),
    "IS NOT NULL": partial(operator.is_not, None),
    "IN": _is_in,
    "CASE": _case,
    "LIST": lambda *items: list(items),
    # The tests and results of a list comprehension, in turn.
    "FILTER": lambda *parts: [
        item for test, item in zip(parts[::2], parts[1::2], strict=True) if test is True
    ],
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_ordered, name) for name in ORDERINGS},
    "=": _equal,
    "<>": lambda left, right: _not(_equal(left, right)),
    "+": _add,
    "-": _subtract,
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "^": lambda base, power: math.pow(_number(base), _number(power)),
    "NEGATE": lambda value: _multiply(value, -1),
    "STARTS WITH": lambda text, start: _text(text).startswith(_text(start)),
    "ENDS WITH": lambda text, end: _text(text).endswith(_text(end)),
    "CONTAINS": lambda text, part: _text(part) in _text(text),
    "INDEX": lambda items, place: _list(items)[_number(place)],
    "SLICE": lambda items, start, stop: _list(items)[start:stop],
    "FIELD": _field,
    "abs": lambda value: abs(_number(value)),
    "ceil": lambda value: float(math.ceil(_number(value))),
    "floor": lambda value: float(math.floor(_number(value))),
    "round": _round,
    "sign": lambda value: (_number(value) > 0) - (value < 0),
    "sqrt": lambda value: math.sqrt(_number(value)),
    "exp": lambda value: math.exp(_number(value)),
    "log": lambda value: math.log(_number(value)) if value else -math.inf,
    "log10": lambda value: math.log10(_number(value)) if value else -math.inf,
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": lambda text: _text(text).strip(),
    "ltrim": lambda text: _text(text).lstrip(),
    "rtrim": lambda text: _text(text).rstrip(),
    "left": lambda text, length: _text(text)[:length],
    "right": lambda text, length: _text(text)[max(len(text) - length, 0) :],
    "substring": _substring,
    "replace": _replace,
    "split": lambda text, separator: _text(text).split(separator) if separator else list(text),
    "reverse": lambda items: items[::-1],
    "size": len,
    "isempty": lambda items: not len(items),
    "head": lambda items: _list(items)[0],
    "last": lambda items: _list(items)[-1],
    "tail": lambda items: _list(items)[1:],
    "range": _range,
    "tostring": _to_string,
    "tointeger": _to_integer,
    "tofloat": lambda value: float(value if isinstance(value, str) else _number(value)),
    "toboolean": lambda value: (
        {"true": True, "false": False}[value.strip().lower()]
        if isinstance(value, str)
        else bool(operator.index(value))
    ),
    "date": lambda *given: temporal.zoned_datetime(*given).date(),
    "datetime": temporal.zoned_datetime,
    "localdatetime": lambda *given: temporal.zoned_datetime(*given).replace(tzinfo=None),
    "time": temporal.zoned_time,
    "localtime": lambda *given: temporal.zoned_time(*given).replace(tzinfo=None),
    "duration": temporal.duration,
    "duration.between": temporal.between,
    "duration.inmonths": partial(temporal.between, groups="months"),
    "duration.indays": partial(temporal.between, groups="days"),
    "duration.inseconds": partial(temporal.between, groups="seconds"),
}
