"""Cypher's dates, times and durations, on Python's. A datetime with no zone is a LocalDateTime."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from math import trunc
from typing import Any
from zoneinfo import ZoneInfo

from ...model.columns import Duration

DAY = 86_400
"""In seconds."""
_MONTH = 30.436875
"""In days. Cypher turns a fraction of a month into days by this mean of the Gregorian calendar."""
_UNITS = {
    "years": ("months", 12),
    "quarters": ("months", 3),
    "months": ("months", 1),
    "weeks": ("days", 7),
    "days": ("days", 1),
    "hours": ("seconds", 3_600),
    "minutes": ("seconds", 60),
    "seconds": ("seconds", 1),
    "milliseconds": ("seconds", 1e-3),
    "microseconds": ("seconds", 1e-6),
}
"""A duration keeps months, days and seconds apart, since neither is a fixed number of the next."""
_ISO_DURATION = re.compile(
    "P(?:(?P<years>#)Y)?(?:(?P<months>#)M)?(?:(?P<weeks>#)W)?(?:(?P<days>#)D)?"
    "(?:T(?:(?P<hours>#)H)?(?:(?P<minutes>#)M)?(?:(?P<seconds>#)S)?)?".replace("#", r"-?\d+(?:\.\d+)?")
)
_FIELDS: dict[str, Callable[[Any], int]] = {
    "year": lambda moment: moment.year,
    "quarter": lambda moment: (moment.month + 2) // 3,
    "month": lambda moment: moment.month,
    "week": lambda moment: moment.isocalendar().week,
    "day": lambda moment: moment.day,
    "ordinalday": lambda moment: moment.timetuple().tm_yday,
    "dayofweek": lambda moment: moment.isoweekday(),
    "hour": lambda moment: moment.hour,
    "minute": lambda moment: moment.minute,
    "second": lambda moment: moment.second,
    "millisecond": lambda moment: moment.microsecond // 1_000,
    "epochseconds": lambda moment: int(seconds_of(moment) // 1),
    "epochmillis": lambda moment: round(seconds_of(moment) * 1_000),
}
FIELD_NAMES = frozenset({*_UNITS, *_FIELDS})
"""What can follow a dot after a date, time or duration, in lower case."""


def field_of(value: Any, name: str) -> int:
    """`value.name`, as in `r.time.year`."""
    if isinstance(value, Duration | timedelta):
        group, size = _UNITS[name.lower()]
        return trunc(round(getattr(duration(value), group) / size, 6))  # type: ignore[no-any-return]
    return _FIELDS[name.lower()](value)


def duration(given: Any) -> Duration:
    """From ISO 8601, as in `P3DT12H`, or from a map of units."""
    if isinstance(given, Duration):
        return given
    if isinstance(given, timedelta):
        days = trunc(given / timedelta(days=1))
        return Duration(0, days, (given - timedelta(days=days)).total_seconds())
    if isinstance(given, str):
        if not (found := _ISO_DURATION.fullmatch(given.upper())):
            raise ValueError(given)
        given = {unit: float(amount) for unit, amount in found.groupdict("0").items()}
    totals = dict.fromkeys(("months", "days", "seconds"), 0.0)
    for unit, amount in given.items():
        totals[_UNITS[unit.lower()][0]] += amount * _UNITS[unit.lower()][1]
    days_and_part = totals["days"] + (totals["months"] - trunc(totals["months"])) * _MONTH
    seconds = totals["seconds"] + (days_and_part - trunc(days_and_part)) * DAY
    return Duration(trunc(totals["months"]), trunc(days_and_part), round(seconds, 6))


def scaled(span: Duration, factor: float) -> Duration:
    return duration({group: amount * factor for group, amount in vars(span).items()})


def later(moment: Any, span: Duration) -> Any:
    """A date, time or duration plus a duration. The 31st plus a month is the last day of the next month."""
    if isinstance(moment, Duration):
        return Duration(moment.months + span.months, moment.days + span.days, moment.seconds + span.seconds)
    if isinstance(moment, time):
        return (datetime.combine(date(2000, 1, 1), moment) + timedelta(seconds=span.seconds)).timetz()
    if span.months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + span.months, 12)
        moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    if not isinstance(moment, datetime):
        return moment + timedelta(span.days + trunc(span.seconds / DAY))
    moment += timedelta(span.days)
    if moment.tzinfo is None:
        return moment + timedelta(seconds=span.seconds)
    # Days go by the clock on the wall, and seconds do not.
    return (moment.astimezone(UTC) + timedelta(seconds=span.seconds)).astimezone(moment.tzinfo)


def between(start: date, end: date, groups: str = "months days seconds") -> Duration:
    """The whole months from one moment to another, then whole days, then seconds: those in `groups`."""
    zone = getattr(start, "tzinfo", None) or getattr(end, "tzinfo", None) or UTC
    first, last = _in_zone(start, zone), _in_zone(end, zone)
    last = last.astimezone(first.tzinfo)
    months = days = 0
    if "months" in groups:
        months = (last.year - first.year) * 12 + last.month - first.month
        ours, theirs = (first.day, first.time()), (last.day, last.time())
        months += (months < 0 and theirs > ours) - (months > 0 and theirs < ours)
        first = later(first, Duration(months, 0, 0))
    if "days" in groups:
        days = trunc((last - first) / timedelta(days=1))
        first += timedelta(days)
    seconds = (last.astimezone(UTC) - first.astimezone(UTC)).total_seconds()
    return Duration(months, days, seconds if "seconds" in groups else 0)


def seconds_of(moment: date) -> float:
    """Since 1970, in UTC unless the moment has a zone: the form of `Graph.times`."""
    return _in_zone(moment, UTC).timestamp()


def zoned_datetime(given: Any = None) -> datetime:
    """Cypher's `datetime()`: now, or from text, a map or another moment. By default the zone is UTC."""
    if given is None:
        return datetime.now(UTC)
    if isinstance(given, str):
        text, _, zone = given.rstrip("]").partition("[")
        # Cypher takes a year alone, or a year and a month.
        moment = datetime.fromisoformat(text + "-01" * {4: 2, 7: 1}.get(len(text), 0))
        return _in_zone(moment, ZoneInfo(zone)).astimezone(ZoneInfo(zone)) if zone else _in_zone(moment, UTC)
    if not isinstance(given, dict):
        return _in_zone(given, UTC)
    fields = {key.lower(): value for key, value in given.items()}
    name = fields.pop("timezone", "Z")
    place = time.fromisoformat(f"00:00{name}").tzinfo if re.fullmatch("Z|[-+].*", name) else ZoneInfo(name)
    if "epochseconds" in fields or "epochmillis" in fields:
        return datetime.fromtimestamp(
            fields.get("epochseconds", 0) + fields.get("epochmillis", 0) / 1_000, place
        )
    fields["microsecond"] = fields.get("microsecond", 0) + 1_000 * fields.pop("millisecond", 0)
    return datetime(**{"month": 1, "day": 1, **fields}, tzinfo=place)


def zoned_time(given: Any = None) -> time:
    """Cypher's `time()`."""
    if isinstance(given, str | time):
        given = f"2000-01-01T{given}"
    return zoned_datetime({"year": 2000, **given} if isinstance(given, dict) else given).timetz()


def _in_zone(moment: date, zone: tzinfo) -> datetime:
    """A date is its midnight, and a moment that has no zone gets this one."""
    whole = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return whole if whole.tzinfo else whole.replace(tzinfo=zone)
