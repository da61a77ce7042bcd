"""One subreddit's course through the periods, and the steps in it at which its people may have moved."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from ...model.errors import InputError
from ...model.lineage import MoveKind, Rename, Sighting
from ..limits import REDDIT_PERIODS_SEARCHED
from .presence import FALLEN, VANISHED, Presence

Step: TypeAlias = tuple[str, str]
"""An earlier period and a later one."""

_CUT_SHORT = 0.5
"""Below this share of the period before, a subreddit's last period was cut short, and shows it less well."""
_ESTABLISHED = 0.15
"""A destination that had this share of its size before the move already existed."""


class SubredditCourse:
    """It is judged by the last period that can tell. Thin periods are shown, and change no result."""

    def __init__(self, presence: Presence, asked: str, decisions: Sequence[Rename], until: str) -> None:
        """Follow `asked` up to the period `until`, under each name that a standing decision gives it."""
        self.asked, self._presence = asked, presence
        self.sightings = _follow(presence, asked, decisions, until)
        self.name = self.sightings[-1].subreddit
        self._own = [each for each in self.sightings if each.subreddit == self.name]
        self.judged = presence.telling(self._own)[-1]
        """Its sighting in the last period that can tell."""
        self.last_alive = presence.at_strength(self._own, VANISHED)[-1]
        self._strong = presence.at_strength(self._own, FALLEN)
        self.last_strong = self._strong[-1]
        self.vanished, self.fallen = self.last_alive != self.judged, self.last_strong != self.judged

    @cached_property
    def example(self) -> Sighting:
        """The last block that shows it at full strength."""
        *earlier, last = (each for each in self._strong if self._is_whole(each))
        return earlier[-1] if earlier and last.size < _CUT_SHORT * earlier[-1].size else last

    @cached_property
    def since_fall(self) -> list[Sighting]:
        """The telling sightings after its last one at full strength."""
        return [each for each in self._presence.telling(self._own) if each.period > self.last_strong.period]

    @cached_property
    def after_fall(self) -> tuple[str, ...]:
        """The periods in which to look for a successor."""
        return tuple(each.period for each in self.since_fall[:REDDIT_PERIODS_SEARCHED])

    @property
    def fell_lately(self) -> bool:
        return self.judged.period in self.after_fall

    @cached_property
    def steps(self) -> list[Step]:
        """First the one that best shows how many stayed."""
        whole = [
            each.period
            for each in self._own
            if self._is_whole(each) and each.period <= self.last_alive.period
        ]
        recent = whole[-REDDIT_PERIODS_SEARCHED - 1 :]
        steps = [*pairwise(recent)][::-1]
        # A slow move shows over two periods, and a successor may start before the last one.
        steps += [(recent[-3], recent[-1])] if len(recent) > 2 else []
        starts = [self.example.period, *[each for each in whole if each < self.example.period][-1:]]
        # A period that cannot show the subreddit's own size may still show its people elsewhere.
        shown = [
            each.period for each in self._own if not self._presence.listing(each.period).hides(self.name)
        ]
        ends = [each for each in self.after_fall if each in shown]
        fall = [(start, end) for start in starts for end in ends or self.after_fall]
        unseen = [(whole[-1], each) for each in shown if each > whole[-1]][:REDDIT_PERIODS_SEARCHED]
        ordered = [*fall, *steps] if self.vanished or self.fell_lately else [*steps, *fall]
        return list(dict.fromkeys([*ordered, *unseen]))

    def kind_of_move(self, successor: str, step: Step, *, several: bool) -> MoveKind:
        """`several` says that its people also went elsewhere."""
        size = self._presence.listing(step[1]).size(successor)
        if self._presence.least_before(successor, *step) >= _ESTABLISHED * size:
            return "absorbed"
        return "offshoot" if not self.fallen else "split" if several else "renamed"

    def _is_whole(self, sighting: Sighting) -> bool:
        return sighting.complete and self._presence.stores(sighting)


def handover(presence: Presence, old: str, new: str) -> Step:
    """The last period of `old`, and the one from which to follow `new` in its place."""
    sightings = list(presence.sightings(old, presence.periods))
    alive = [each.period for each in presence.at_strength(sightings, FALLEN) if presence.stores(each)]
    seen = [
        period for period in presence.periods if period > alive[0] and new in presence.listing(period).sizes
    ]
    if old == new or not seen:
        raise InputError(
            f"r/{new} cannot succeed r/{old}: it must be another subreddit, and active after {alive[0]}."
        )
    first = next((period for period in seen if period > alive[-1]), seen[-1])
    return max(period for period in alive if period < first), first


def _follow(presence: Presence, name: str, decisions: Sequence[Rename], until: str) -> tuple[Sighting, ...]:
    course: list[Sighting] = []
    periods = [period for period in presence.periods if period <= until]
    while True:
        sightings = list(presence.sightings(name, periods))
        renames = [
            each
            for each in decisions
            if each.followed and each.subreddit == name and sightings[0].period < each.first_period <= until
        ]
        if not renames:
            return (*course, *sightings)
        rename = min(renames, key=lambda each: each.first_period)
        course += [each for each in sightings if each.period < rename.first_period]
        name, periods = rename.successor, [period for period in periods if period >= rename.first_period]
