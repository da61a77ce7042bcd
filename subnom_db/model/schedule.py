"""When a job is next due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from .errors import InputError, LimitError, NotFoundError

MAX_CRON_LENGTH = 500
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_time(cron: str, timezone: str, after: str) -> str:
    """The first time past `after` at which the clock in `timezone` matches. Times are ISO 8601, in UTC.

    >>> next_time("30 2 * * *", "Europe/Paris", "2026-03-28T12:00:00+00:00")  # That night has no 02:30.
    '2026-03-29T01:00:00.000000+00:00'
    """
    if len(cron) > MAX_CRON_LENGTH:
        raise LimitError(f"A cron expression can have at most {MAX_CRON_LENGTH} characters.")
    try:
        zone = ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        raise NotFoundError.among("time zone", timezone, available_timezones(), "Write Area/City.") from None
    expression = _NICKNAMES.get(cron.strip().lower(), cron)
    advice = "Write minute, hour, day, month and weekday, such as '0 3 * * *', or @daily."
    if len(expression.split()) != 5:
        raise InputError(f"{cron!r} is not a cron expression. {advice}")
    start = datetime.fromisoformat(after).astimezone(UTC)
    try:
        # When clocks go back, the next match on the wall can lie in the past.
        times = (time.astimezone(UTC) for time in CronSim(expression, start.astimezone(zone)))
        due: datetime = next(time for time in times if time > start)
    except (CronSimError, ValueError) as error:
        raise InputError(f"{cron!r} is not a cron expression: {error}. {advice}") from None
    except StopIteration:
        raise InputError(f"{cron!r} never comes due.") from None
    return due.isoformat(timespec="microseconds")
