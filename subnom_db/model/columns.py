"""Property values that keep their types, as columns and as bytes.

A value is None, text, a number, a boolean, bytes, a date, a time, a datetime, a timedelta, a `Duration`, a
`Point` or a list of those: what a property in Neo4j can be.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from .arrays import Column, IntArray, object_array

LARGEST_EXACT = 2**53
"""From here on, a float cannot hold every integer."""
_PLAIN = frozenset({type(None), str, int, float, bool, bytes})


@dataclass(frozen=True)
class Point:
    """A place. `srid` is its coordinate system's number in Neo4j: 4326 for longitude and latitude."""

    srid: int
    coordinates: tuple[float, ...]

    def __str__(self) -> str:
        axes = ", ".join(f"{axis}: {value}" for axis, value in zip("xyz", self.coordinates, strict=False))
        return f"point({{srid: {self.srid}, {axes}}})"


@dataclass(frozen=True)
class Duration:
    """A span that a timedelta cannot hold, because months differ in length."""

    months: int
    days: int
    seconds: float

    def __str__(self) -> str:
        return f"P{self.months}M{self.days}DT{self.seconds:g}S"


class LazyColumns(Mapping[str, Column]):
    """Columns that are made when they are first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], Column]]) -> None:
        self._makers = makers
        self._made: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def take_rows(columns: Mapping[str, Column], rows: IntArray) -> Mapping[str, Column]:
    """Those rows of each column. Lazy columns stay so."""
    if isinstance(columns, LazyColumns):
        return LazyColumns({name: partial(lambda name: columns[name][rows], name) for name in columns})
    return {name: column[rows] for name, column in columns.items()}


def as_column(values: Iterable[Any]) -> Column:
    """Values as a column: of integers, floats or booleans if that loses nothing, and otherwise of objects.

    Parameters
    ----------
    values : one for each vertex or edge, with None or NaN where it is missing

    Returns
    -------
    A one-dimensional array. Numbers with gaps are floats, with NaN in the gaps.

    Examples
    --------
    >>> as_column([1, None]).tolist(), as_column([1, "one", ("a", "b")]).tolist()
    ([1.0, nan], [1, 'one', ['a', 'b']])
    """
    values = list(values)
    kinds = set(map(type, values))
    if not kinds <= _PLAIN:
        values = list(map(as_value, values))
        kinds = set(map(type, values))
    if kinds == {bool}:
        return np.array(values, dtype=bool)
    if kinds & {int, float} and kinds <= {int, float, type(None)}:
        integers = values if kinds == {int} else [value for value in values if type(value) is int]
        largest = max(map(abs, integers), default=0)
        if kinds == {int} and largest < 2**63:
            return np.array(values, dtype=np.int64)
        if largest < LARGEST_EXACT:
            return np.array(values, dtype=np.float64)
    return object_array([None if value != value else value for value in values] if float in kinds else values)


def as_value(value: Any) -> Any:
    """The nearest thing that a property can be. What has no such form, like a map, becomes text."""
    if type(value) in _PLAIN or type(value) in _CODE_OF:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.char}8[us]").item()
    if isinstance(value, np.generic | np.ndarray):
        return as_value(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(as_value, value))
    if isinstance(value, Decimal):
        return float(value)
    # pandas has subclasses of datetime and timedelta.
    for method in ("to_pydatetime", "to_pytimedelta"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def as_cell(value: Any) -> str:
    """A value for a cell or a page: times in ISO 8601, and lists as JSON."""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, default=as_cell)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def zone_of(moment: datetime) -> str | None:
    """The name of its time zone, from zoneinfo or pytz. None for a plain offset."""
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def pack_values(values: list[Any]) -> bytes:
    """MessagePack, with an extension type for each kind of value that it lacks."""
    if set(map(type, values)) <= _PLAIN - {int}:
        return msgspec.msgpack.encode(values)
    return msgspec.msgpack.encode([_tagged(as_value(value)) for value in values])


def unpack_values(data: bytes | memoryview) -> list[Any]:
    """The inverse of `pack_values`."""
    return _decoder.decode(data)


def _tagged(value: Any) -> Any:
    kind = type(value)
    if kind is list:
        return list(map(_tagged, value))
    if kind not in _CODE_OF or (kind is int and abs(value) < 2**63):
        return value
    fields: Any
    if kind is datetime:
        fields = value.isoformat(), zone_of(value)
    elif kind is timedelta:
        fields = value.days, value.seconds, value.microseconds
    else:
        fields = astuple(value) if kind in (Point, Duration) else [as_cell(value)]
    return msgspec.msgpack.Ext(_CODE_OF[kind], msgspec.msgpack.encode(fields))


def _in_zone(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


# A type's place here is its code in the stored format, so new ones go at the end.
_READERS: dict[type, Any] = {
    int: int,
    date: date.fromisoformat,
    time: time.fromisoformat,
    datetime: _in_zone,
    timedelta: timedelta,
    Duration: Duration,
    Point: lambda srid, coordinates: Point(srid, tuple(coordinates)),
}
_CODE_OF = {kind: code for code, kind in enumerate(_READERS)}
_READER_OF = dict(enumerate(_READERS.values()))
_decoder = msgspec.msgpack.Decoder(
    list[Any], ext_hook=lambda code, data: _READER_OF[code](*msgspec.msgpack.decode(data))
)
