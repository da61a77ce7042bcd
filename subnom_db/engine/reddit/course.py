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

# Below this share of the period before, a subreddit's last period was cut short, and shows it less well.
_CUT_SHORT = 0.5
# A destination that had this share of its size before the move already existed.
_ESTABLISHED = 0.15


class Course:
    def __init__(self, presence: Presence, asked: str, decisions: Sequence[Rename], until: str) -> None:
        """Follow `asked` up to the period `until`, under each name that a standing decision gives it."""
        self.asked, self._presence = asked, presence
        self.sightings = _follow(presence, asked, decisions, until)
        self.name = self.sightings[-1].subreddit
        self._own = [each for each in self.sightings if each.subreddit == self.name]
        self.last_alive = presence.at_strength(self._own, VANISHED)[-1]
        self._strong = presence.at_strength(self._own, FALLEN)
        self.vanished, self.fallen = (
            each is not self._own[-1] for each in (self.last_alive, self._strong[-1])
        )

    @cached_property
    def example(self) -> Sighting:
        """The last block that shows it at full strength."""
        *earlier, last = (each for each in self._strong if self._is_whole(each))
        return earlier[-1] if earlier and last.size < _CUT_SHORT * earlier[-1].size else last

    @cached_property
    def after_fall(self) -> tuple[str, ...]:
        """The periods in which to look for a successor."""
        later = [each.period for each in self._own if each.period > self._strong[-1].period]
        return tuple(later[:REDDIT_PERIODS_SEARCHED])

    @cached_property
    def fell_lately(self) -> bool:
        return self._own[-1].period in self.after_fall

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
        ends = [each for each in self.after_fall if not self._presence.listing(each).hides(self.name)]
        fall = [(start, end) for start in starts for end in ends or self.after_fall]
        # It may be missing only from what is loaded, or have faded slowly.
        unseen = [
            (whole[-1], each.period)
            for each in self._own
            if each.period > whole[-1] and not self._presence.listing(each.period).hides(self.name)
        ][:REDDIT_PERIODS_SEARCHED]
        ordered = [*fall, *steps] if self.vanished or self.fell_lately else [*steps, *fall]
        return list(dict.fromkeys([*ordered, *unseen]))

    def kind_of_move(self, successor: str, step: Step, *, several: bool) -> MoveKind:
        """`several` says that its people also went elsewhere."""
        listing, periods = self._presence.listing, self._presence.periods
        # A successor may start while the old subreddit lasts.
        before = periods[max(periods.index(step[0]) - 1, 0)], step[0]
        if min(listing(each).size(successor) for each in before) >= _ESTABLISHED * listing(step[1]).size(
            successor
        ):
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
