"""Property values between the driver's types and ours."""

from datetime import date, datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

import pytz
from neo4j import spatial
from neo4j import time as neo4j_time

from ..model.columns import Duration, Point, as_cell, zone_of

_SAME = frozenset({type(None), str, int, float, bool})
_GEOGRAPHIC = (4326, 4979)


def from_neo4j(values: list[Any]) -> list[Any]:
    """Times keep their microseconds. Nodes and relationships stay as they are."""
    return values if set(map(type, values)) <= _SAME else list(map(_ours, values))


def to_neo4j(values: list[Any]) -> list[Any]:
    """What no property can hold, such as a list of mixed types, becomes text."""
    return values if set(map(type, values)) <= _SAME - {int} else list(map(_theirs, values))


def parse_dates(texts: list[str | None]) -> list[Any]:
    """From Neo4j's own spelling of dates and datetimes, which is ten times as fast to read as its types."""
    return [None if text is None else _parse_date(text) for text in texts]


def _parse_date(text: str) -> date | str:
    moment, _, zone = text.removesuffix("]").partition("[")
    try:
        if "T" not in moment:
            return date.fromisoformat(moment)
        parsed = datetime.fromisoformat(moment)
        return parsed.astimezone(ZoneInfo(zone)) if zone else parsed
    except (ValueError, LookupError, OverflowError):
        # Python has no year before 1 or after 9999.
        return text


def _ours(value: Any) -> Any:
    if isinstance(value, spatial.Point):
        return Point(value.srid or 0, tuple(value))
    if isinstance(value, neo4j_time.Duration):
        seconds = value.seconds + value.nanoseconds / 1e9
        return Duration(value.months, value.days, seconds) if value.months else timedelta(value.days, seconds)
    if isinstance(value, list):
        return from_neo4j(value)
    if isinstance(value, bytearray):
        return bytes(value)
    return value.to_native() if hasattr(value, "to_native") else value


def _theirs(value: Any) -> Any:
    if isinstance(value, Point):
        return (spatial.WGS84Point if value.srid in _GEOGRAPHIC else spatial.CartesianPoint)(
            value.coordinates
        )
    if isinstance(value, Duration):
        return neo4j_time.Duration(months=value.months, days=value.days, seconds=value.seconds)
    if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
        # The driver crashes on a ZoneInfo. And to Cypher, the zone named UTC is not equal to the offset Z.
        zone = zone_of(value)
        return value.astimezone(timezone(offset) if zone in (None, "UTC") else pytz.timezone(zone))
    if isinstance(value, list):
        items = to_neo4j(value)
        kinds = {(type(item), getattr(item, "srid", getattr(item, "tzinfo", None) is None)) for item in items}
        if {kind for kind, _ in kinds} == {int, float}:
            return list(map(float, items))
        fits = len(kinds) < 2 and not any(item is None or isinstance(item, list | bytes) for item in items)
        return items if fits else as_cell(value)
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value
