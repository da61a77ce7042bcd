"""Cypher's operators and functions on many values at once.

`functions.py` says what each means. Numbers, truth values and the usual tests of text have a path through
numpy here that gives the same answers, and everything else goes value by value.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial, reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, Column, FloatArray, object_array
from ...model.columns import Duration
from ...model.errors import InputError
from . import temporal
from .functions import COMPARISONS, Element, apply

Kind = Literal["integer", "float", "seconds", "boolean", "vertex", "edge", "object"]
NUMBERS = ("integer", "float", "seconds")
_NEVER = np.zeros(1, dtype=bool)
_ARITHMETIC: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.fmod,
    "^": np.float_power,
}
_OF_MOMENTS = ("date", "time", "local", "duration.", "FIELD")
"""How the names of the functions begin that take a moment."""


class Vector(NamedTuple):
    """A value for each row. An array of length 1 stands for all rows.

    A graph's times are `seconds`: numbers, which stand for moments where they meet a date or a duration.
    """

    data: Column
    null: BoolArray
    kind: Kind

    @classmethod
    def of_column(cls, column: Column) -> "Vector":
        if column.dtype.kind == "f":
            return cls(column.astype(np.float64, copy=False), np.isnan(column), "float")
        if column.dtype.kind in "iu":
            return cls(column.astype(np.int64, copy=False), _NEVER, "integer")
        if column.dtype.kind == "b":
            return cls(column, _NEVER, "boolean")
        return cls(column.astype(object, copy=False), np.equal(column, None), "object")  # type: ignore[call-overload]

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> "Vector":
        """Of the narrowest kind that keeps the values' types."""
        data = object_array(values)
        null, types = np.equal(data, None), set(map(type, values)) - {type(None)}  # type: ignore[call-overload]
        if types == {Element} and len(edges := {each.is_edge for each in data[~null]}) == 1:
            positions = np.array([each.position if each else 0 for each in values])
            return cls(positions, null, "edge" if edges.pop() else "vertex")
        if types <= {bool} or types == {float} or (types == {int} and max(map(abs, data[~null])) < 2**63):
            data[null] = 0
            return cls.of_column(data.astype(types.pop() if types else bool))._replace(null=null)
        return cls(data, null, "object")

    def values(self, rows: int) -> list[Any]:
        """As Python objects."""
        data = self.data.astype(object)
        if self.kind in ("vertex", "edge"):
            data = object_array([Element(position, self.kind == "edge") for position in data])
        values: list[Any] = np.where(self.null, None, data).tolist()  # type: ignore[call-overload]
        return values if len(values) == rows else values * rows

    def take(self, rows: Any) -> "Vector":
        return Vector(*(each if len(each) == 1 else each[rows] for each in self[:2]), self.kind)  # type: ignore[call-arg,arg-type]

    def floats(self) -> FloatArray:
        """With NaN for null."""
        return (
            self.data
            if self.kind != "integer" and not self.null.any()
            else np.where(self.null, np.nan, self.data)
        )

    def is_true(self) -> BoolArray:
        truth = _as_truth(self)
        return truth.data & ~truth.null


def apply_to_all(name: str, vectors: Sequence[Vector], rows: int) -> Vector:
    """`functions.apply` for each row."""
    if any(each.kind == "seconds" for each in vectors):
        vectors = _meeting_times(name, vectors)
    with np.errstate(all="ignore"):
        found = _in_numpy(name, vectors)
    return by_value(partial(apply, name), vectors, rows) if found is None else found


def by_value(function: Callable[..., Any], vectors: Sequence[Vector], rows: int) -> Vector:
    rows = rows if any(len(each.data) != 1 or len(each.null) != 1 for each in vectors) else 1
    return Vector.of_values(
        list(map(function, *(each.values(rows) for each in vectors))) if vectors else [function()]
    )


def as_seconds(value: Any) -> float | None:
    """A moment, or a duration of fixed length, in the terms of a graph's times."""
    if isinstance(value, Duration | timedelta) and not (span := temporal.duration(value)).months:
        return span.days * temporal.DAY + span.seconds
    return temporal.seconds_of(value) if isinstance(value, date) else None


def _meeting_times(name: str, vectors: Sequence[Vector]) -> Sequence[Vector]:
    """Make the graph's times and the other operands alike: seconds if that is exact, or else moments."""
    others = [each for each in vectors if each.kind == "object"]
    if not name.startswith(_OF_MOMENTS):
        if not others or not (name in COMPARISONS or name in ("+", "-", "IN")):
            return vectors
        if name in COMPARISONS or name == "IN":
            return [
                by_value(_compared_as_seconds, [each], len(each.data)) if each.kind == "object" else each
                for each in vectors
            ]
        if len(others[0].data) == 1 and (seconds := as_seconds(others[0].data[0])) is not None:
            return [Vector.of_values([float(seconds)]) if each.kind == "object" else each for each in vectors]
    return [by_value(_moment, [each], len(each.data)) if each.kind == "seconds" else each for each in vectors]


def _compared_as_seconds(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_compared_as_seconds, value))
    return temporal.seconds_of(value) if isinstance(value, date) else value


def _moment(seconds: float | None) -> datetime | None:
    try:
        return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"The graph's time {seconds:g} is no number of seconds since 1970.") from None


def _as_truth(vector: Vector) -> Vector:
    if vector.kind == "boolean":
        return vector
    truths = [each if isinstance(each, bool) else None for each in vector.values(len(vector.data))]
    return Vector.of_values(truths)


def _in_numpy(name: str, vectors: Sequence[Vector]) -> Vector | None:
    """None where there is no such path."""
    if name in ("AND", "OR"):
        truths = list(map(_as_truth, vectors))
        decided = reduce(np.logical_or, [(each.data == (name == "OR")) & ~each.null for each in truths])
        unknown = reduce(np.logical_or, [each.null for each in truths]) & ~decided
        return Vector(decided == (name == "OR"), unknown, "boolean")
    if not vectors:
        return None
    first, last, kinds = vectors[0], vectors[-1], {each.kind for each in vectors}
    null = reduce(np.logical_or, [each.null for each in vectors])
    if name in ("IS NULL", "IS NOT NULL"):
        return Vector(first.null == (name == "IS NULL"), _NEVER, "boolean")
    if name == "NOT" and first.kind == "boolean":
        return Vector(~first.data, null, "boolean")
    if kinds.issubset(NUMBERS):
        return _of_numbers(name, vectors, null)
    is_text = len(last.data) == 1 and isinstance(last.data[0], str) and first.kind == "object"
    if name in ("=", "<>") and (is_text or (len(kinds) == 1 and first.kind != "object")):
        return Vector(COMPARISONS[name](first.data, last.data), null, "boolean")
    if name == "IN" and len(last.data) == 1 and isinstance(items := last.data[0], list) and items:
        if (
            first.kind in NUMBERS
            and (wanted := Vector.of_values(items)).kind in NUMBERS
            and not wanted.null.any()
        ):
            return Vector(np.isin(first.data, wanted.data), null, "boolean")
        if first.kind == "object" and set(map(type, items)) == {str}:
            texts = set(items)
            return Vector(
                np.array([type(each) is str and each in texts for each in first.data], bool), null, "boolean"
            )
    if name == "=~":
        return _matching(first, last)
    return None


def _of_numbers(name: str, vectors: Sequence[Vector], null: BoolArray) -> Vector | None:
    first, last = vectors[0], vectors[-1]
    if name in COMPARISONS:
        return Vector(COMPARISONS[name](first.data, last.data), null, "boolean")
    if name in ("abs", "NEGATE") and len(vectors) == 1:
        data = np.abs(first.data) if name == "abs" else -first.data
    elif name not in _ARITHMETIC:
        return None
    elif name in "/%" and first.kind == last.kind == "integer":
        remainder, null = np.fmod(first.data, last.data), null | (last.data == 0)
        data = remainder if name == "%" else (first.data - remainder) // last.data
    else:
        data = _ARITHMETIC[name](first.data, last.data)
    result = Vector.of_column(data)
    is_moment = name in "+-" and (first.kind == "seconds") != (last.kind == "seconds")
    return Vector(data, null | result.null, "seconds" if is_moment else result.kind)


def _matching(texts: Vector, expression: Vector) -> Vector:
    """polars' regular expressions take time linear in the text, so none can hang a search."""
    import polars as pl

    if len(expression.data) != 1 or not isinstance(expression.data[0], str):
        raise InputError("The right side of `=~` must be a regular expression in quotes.")
    column = pl.Series([each if type(each) is str else None for each in texts.data.tolist()], dtype=pl.String)
    try:
        found = column.str.contains(f"^(?:{expression.data[0]})$")
    except pl.exceptions.ComputeError:
        raise InputError(
            f"{expression.data[0]!r} is no regular expression, or it looks ahead, behind or back."
        ) from None
    return Vector(found.fill_null(False).to_numpy(), found.is_null().to_numpy(), "boolean")
