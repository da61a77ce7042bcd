"""A track and the evidence for its leads, in plain words."""

import numpy as np

from ...model.arrays import FloatArray
from ...model.lineage import Lead, Track
from ...model.text import listed
from .course import SubredditCourse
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
    "offshoot": "a new one beside it",
}
_STATUS_WORDS = {
    "lead": "a lead to check",
    "draining": "losing its people",
    "no convincing successor": "absent",
    "moved": "moved again",
    "active": "active",
}
_NOTABLE = 0.5
"""Log odds that are worth a mention."""
_MOSTLY_NEW = 0.02
"""A subreddit's accounts are new if less than this share of them was seen before."""


def summarise(track: Track, course: SubredditCourse, draining: str | None) -> str:
    """`draining` is the period in which it is, if any."""
    called = f"r/{course.name}"
    if course.name != course.asked:
        called = f"r/{course.asked}, confirmed to be {called},"
    said = [f"{called} {_state(course, draining)}."]
    if (latest := course.sightings[-1]).period != course.judged.period or not latest.complete:
        said.append(f"What is loaded of {latest.period} is too incomplete to tell.")
    if confirmed := [each for each in track.leads if each.confirmed]:
        said.append(f"Confirmed: {'; '.join(map(_destination, confirmed))}.")
    if leads := [each for each in track.leads if each.convincing and not each.confirmed]:
        said.append(
            f"{'Leads' if len(leads) > 1 else 'A lead'} to check: {'; '.join(map(_destination, leads))}."
        )
    if track.status == "no convincing successor":
        said.append("There is no convincing successor.")
    elif track.status != "active":
        fates = {"stayed": track.stayed, "stopped or went somewhere that is not loaded": track.stopped}
        if parts := [f"about {share:.0%} {fate}" for fate, share in fates.items() if share and share >= 0.01]:
            said.append(f"Of the people who would normally have returned, {listed(parts)}.")
    if onward := [f"r/{each.subreddit} ({_STATUS_WORDS[each.status]})" for each in track.followed]:
        said.append(f"Its people are followed in {listed(onward)}.")
    return " ".join(said)


def alerts(track: Track, course: SubredditCourse, draining: str | None) -> tuple[str, ...]:
    """What a person has confirmed is no news to them, and no other decision changes these sentences."""
    name, said = f"r/{course.name}", []
    if course.vanished and not track.followed:
        said.append(f"{name} vanished after {course.last_alive.period}.")
    if draining and not track.followed:
        said.append(f"{name} is losing its people in {draining}.")
    leads = [each for each in track.leads if each.convincing and not each.confirmed]
    return (*said, *(f"{name} may have moved to r/{each.successor}." for each in leads))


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
        # Only what they have in common is told. Neighbours differ by chance, even after a true move.
        before_it, now = transition.neighbours_of(row, column)
        if common := [f"r/{other}" for other in now[:3] if other in before_it[:3]]:
            said.append(f"Its members also frequent {listed(common)}, as those of {name} did.")
    return tuple(said)


def _state(course: SubredditCourse, draining: str | None) -> str:
    if course.vanished:
        return f"is {'all but gone' if course.judged.size else 'absent'} after {course.last_alive.period}"
    if draining:
        return f"is losing its people: far fewer than usual wrote there in {draining}"
    return f"is {'much smaller, but ' if course.fell_lately else ''}active in {course.judged.period}"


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
