"""A track and the evidence for its leads, in plain words."""

import numpy as np

from ...model.arrays import FloatArray
from ...model.lineage import Lead, Track
from ...model.text import listed
from .course import Course
from .timeline import Timeline
from .transition import Transition

_STATISTIC_WORDS = {
    "volume": "overall size",
    "thread sizes": "the sizes of its threads",
    "moderation": "deletions and AutoModerator use",
    "conversation": "how people take turns",
    "regulars": "how much its regulars carry it",
    "reply trees": "the shape of its reply trees",
    "timing": "timing",
    "flair": "flair use",
}
_MOVE_WORDS = {
    "renamed": "renamed",
    "split": "part of a split",
    "absorbed": "absorbed",
    "offshoot": "an offshoot",
}
# Log odds that are worth a mention.
_NOTABLE = 0.5
_MOSTLY_NEW = 0.02


def summarise(track: Track, course: Course) -> str:
    called = f"r/{course.name}"
    if course.name != course.asked:
        called = f"r/{course.asked}, confirmed to be {called},"
    said = [f"{called} {_state(track, course)}."]
    for confirmed, one, many in (
        (True, "Confirmed", "Confirmed"),
        (False, "A lead to check", "Leads to check"),
    ):
        leads = [
            each for each in track.leads if each.confirmed == confirmed and (confirmed or each.convincing)
        ]
        if leads:
            said.append(f"{many if len(leads) > 1 else one}: {'; '.join(map(_destination, leads))}.")
    if track.status == "no convincing successor":
        reason = "" if track.leads else ": no subreddit is new or has drawn more of its people than usual"
        said.append(f"There is no convincing successor{reason}.")
    elif track.status != "active":
        fates = {"stayed": track.stayed, "stopped or went somewhere that is not loaded": track.stopped}
        if parts := [f"about {share:.0%} {fate}" for fate, share in fates.items() if share and share >= 0.01]:
            said.append(f"Of the people who would normally have returned, {listed(parts)}.")
    return " ".join(said)


def evidence_in_words(lead: Lead, timeline: Timeline, transition: Transition) -> tuple[str, ...]:
    name, earlier = f"r/{lead.subreddit}", timeline.listing(lead.last_period)
    before = earlier.size(lead.successor)
    growth = f"It went from {before:,} to" if before else f"It was absent in {lead.last_period} and has"
    said = [
        f"{growth} {lead.size:,} threads and comments in {lead.period}; {name} had "
        f"{earlier.size(lead.subreddit):,}."
    ]
    row, column = transition.earlier.position[lead.subreddit], transition.later.position[lead.successor]
    odds = transition.log_odds(np.array([row]), np.array([column]))
    if "members" in odds:
        said += _members(lead, timeline, row, column)
    if "structure" in odds:
        said += _statistics(transition.agreement(row, np.array([column])), name)
        if abs(shared := odds["co-membership"][0, 0]) >= 2 * _NOTABLE:
            places = listed([f"r/{other}" for other in transition.neighbours_of(column)[:3]])
            likeness = "much like" if shared > 0 else "unlike"
            said.append(f"Its members also frequent {places}, {likeness} those of {name}.")
    return tuple(said)


def _state(track: Track, course: Course) -> str:
    latest = course.sightings[-1]
    if course.vanished:
        return f"is {'all but gone' if latest.size else 'absent'} after {course.last_alive.period}"
    if not latest.complete:
        last = next(each for each in reversed(course.sightings) if each.size)
        return (
            f"is active in {last.period}. What is loaded of {latest.period} is too incomplete to show "
            "whether its people have moved"
        )
    if track.status == "draining":
        return f"is draining: far fewer people than usual wrote there in {latest.period}"
    return (
        f"is {'much smaller, but ' if course.fell_lately else ''}active in {latest.period}, the latest period"
    )


def _destination(lead: Lead) -> str:
    move = _MOVE_WORDS[lead.kind] + ("" if lead.share is None else f", {_range(lead)} of its people")
    chance = min(lead.probability, 0.99)
    return f"r/{lead.successor} in {lead.period} ({move}), with probability {chance:.2f}"


def _range(lead: Lead) -> str:
    low, high = f"{lead.share_low:.0%}", f"{lead.share_high:.0%}"
    return low if low == high else f"{low} to {high}"


def _members(lead: Lead, timeline: Timeline, row: int, column: int) -> list[str]:
    flow = timeline.flow(lead.last_period, lead.period)
    known = flow.turnout.known[column] / max(flow.later.member_counts[column], 1)
    if lead.share is None and known < _MOSTLY_NEW:
        return [f"Its accounts are {'nearly all' if known else 'all'} new, so they tell nothing."]
    said = [
        f"{lead.observed:,} of the people of r/{lead.subreddit} wrote there; about {lead.expected:,.0f} "
        "would have if nobody had moved."
    ]
    if lead.share is not None:
        said.append(
            f"About {flow.normal[row]:,.0f} would normally have returned to r/{lead.subreddit}, and "
            f"{flow.turnout.stayed[row]:,.0f} did. If this is a move, {_range(lead)} of them made it."
        )
    return said


def _statistics(agreement: dict[str, FloatArray], name: str) -> list[str]:
    strongest = sorted(agreement, key=lambda kind: -abs(agreement[kind][0]))
    alike = [_STATISTIC_WORDS[kind] for kind in strongest if agreement[kind][0] >= _NOTABLE][:3]
    unlike = [_STATISTIC_WORDS[kind] for kind in strongest if agreement[kind][0] <= -_NOTABLE][:3]
    verbs = (("resembles", alike), ("differs from", unlike))
    return [f"It {verb} {name} in {listed(kinds)}." for verb, kinds in verbs if kinds]
