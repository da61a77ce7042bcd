"""A schedule as people say it, to and from a cron expression."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Literal, TypeAlias

from cronsim import CronSim, CronSimError

Every: TypeAlias = Literal["hour", "day", "week", "month"]

_CRON: dict[Every, str] = {
    "hour": "{minute} * * * *",
    "day": "{minute} {hour} * * *",
    "week": "{minute} {hour} * * {weekday}",
    "month": "{minute} {hour} 1 * *",
}


@dataclass(frozen=True)
class Schedule:
    every: Every = "day"
    at: time = time(3)
    weekday: int = 1
    """From 0 for Sunday."""

    @property
    def cron(self) -> str:
        return _CRON[self.every].format(minute=self.at.minute, hour=self.at.hour, weekday=self.weekday)

    @classmethod
    def of(cls, cron: str) -> "Schedule | None":
        """None if it takes more than these words to say.

        >>> Schedule.of("30 2 * * 5")
        Schedule(every='week', at=datetime.time(2, 30), weekday=5)
        """
        groups = {"minute": r"(?P<minute>\d+)", "hour": r"(?P<hour>\d+)", "weekday": "(?P<weekday>[0-6])"}
        for every, template in _CRON.items():
            if match := re.fullmatch(template.replace("*", r"\*").format(**groups), cron):
                parts = {name: int(digits) for name, digits in match.groupdict().items()}
                return cls(every, time(parts.get("hour", 0), parts["minute"]), parts.get("weekday", 1))
        return None


def in_words(cron: str) -> str:
    """
    >>> in_words("30 2 * * 5"), in_words("@daily")
    ('at 02:30 on Friday', 'daily')
    """
    try:
        words: str = CronSim(cron, datetime.now(UTC)).explain()
    except CronSimError:
        return cron.strip().removeprefix("@")
    return words[0].lower() + words[1:]
