"""Moves planted in the last period of real Reddit data, and the leads that tracking gives for them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np

from subnom_db.engine.reddit.profile import PeriodProfiles, Profile, describe_blocks
from subnom_db.engine.reddit.timeline import Timeline
from subnom_db.model.arrays import IntArray
from subnom_db.model.reddit import Blocks, Period, Records, distinct_records, join_records

from .reddit_cases import disguised, periods, profiles, timeline_of, with_comments

MOVES = ("renamed", "absorbed", "split", "stragglers", "offshoot")
NON_MOVES = (
    "vanishes",
    "vanishes, sibling appears",
    "vanishes, sibling grows",
    "sibling appears",
    "sibling grows",
)
THIN_PERIODS = {
    "last": "Five later lines",
    "first": "A thin first month, then one full",
    "only": "Only a thin month before",
}
_HISTORY = 7
_STRAGGLERS = 0.12


@dataclass(frozen=True)
class Scene:
    """Real periods of some subreddits, ending in the one where something is planted."""

    folder: str
    period: Period
    names: Sequence[str]
    """The periods."""
    loaded: frozenset[str]
    source: str
    sibling: str
    """The subreddit that shares most members with `source`."""
    other: str


@dataclass(frozen=True)
class Case:
    scene: Scene
    changed: Mapping[tuple[str, str], Records | None]
    """Blocks in place of the real ones. None takes one away."""
    truth: Mapping[str, float] = field(default_factory=dict)
    """The share of the source's members that each destination got."""
    thin: str | None = None
    """One of `THIN_PERIODS`."""

    def timeline(self) -> Timeline:
        scene, unchanged = self.scene, _unchanged(self.scene)
        read = {period: unchanged.profiles(period) for period in unchanged.periods}
        for (period, name), records in self.changed.items():
            found = dict(zip(read[period].names, read[period].profiles, strict=True))
            found.pop(name, None)
            if records is not None and len(records):
                (found[name],) = describe_blocks(Blocks.of([((period, name), records)]))
            read[period] = PeriodProfiles(period, list(found), list(found.values()))
        if self.thin == "last":
            (line,) = describe_blocks(Blocks.of([(("", ""), _last_of(scene, scene.other)[:5])]))
            read["later"] = PeriodProfiles("later", [scene.other], [line])
        elif self.thin:
            first, *rest = scene.names[-3 if self.thin == "first" else -2 :]
            read = {first: _thinned(scene, first)} | {period: read[period] for period in rest}
        timeline = timeline_of({period: found for period, found in read.items() if len(found)})
        if self.thin in (None, "last"):
            _share_work(timeline, unchanged, min(period for period, _ in self.changed))
        return timeline


@lru_cache(1)
def _unchanged(scene: Scene) -> Timeline:
    read = {}
    for period in scene.names:
        real = _profiles(scene.folder, scene.period, period)
        if found := {name: profile for name, profile in real.items() if name in scene.loaded}:
            read[period] = PeriodProfiles(period, list(found), list(found.values()))
    return timeline_of(read)


def _share_work(timeline: Timeline, unchanged: Timeline, first_changed: str) -> None:
    """The cases of a scene differ only from `first_changed` on, so what comes before is worked out once."""

    def shared(name: str) -> Callable[..., object]:
        own, common = getattr(timeline, name), getattr(unchanged, name)
        return lambda *periods: (common if max(periods) < first_changed else own)(*periods)

    for name in ("flow", "_cohort", "_turnout"):
        setattr(timeline, name, shared(name))


def _last_of(scene: Scene, subreddit: str) -> Records:
    return periods(scene.folder, scene.period)[scene.names[-1]][subreddit]


@lru_cache(2)
def _thinned(scene: Scene, period: str) -> PeriodProfiles:
    """With one thread in 15, as if two days of a month were loaded."""
    blocks = periods(scene.folder, scene.period)[period]
    kept = {name: rows[rows["thread"] % 15 == 0] for name, rows in blocks.items() if name in scene.loaded}
    return profiles(period, {name: rows for name, rows in kept.items() if len(rows)})


def scenes(
    folder: str, period: Period, last_periods: Sequence[str], loaded: int | None = None, seed: int = 0
) -> Iterator[Scene]:
    """One for each subreddit with 300 comments in a last period and the one before.

    With `loaded`, only so many subreddits are kept: the source, its sibling and others at random.
    """
    data, rng = periods(folder, period), np.random.default_rng(seed)
    for last in last_periods:
        names = tuple(name for name in sorted(data) if name <= last)[-_HISTORY:]
        before, now = (with_comments(data[name], 300) for name in names[-2:])
        members = {name: each.members for name, each in _profiles(folder, period, names[-2]).items()}
        for source in sorted(name for name in before.keys() & now.keys() if len(members[name]) >= 50):
            rest = sorted(members.keys() & with_comments(data[last], 100).keys() - {source})
            sibling = max(rest, key=lambda name: _cosine(members[source], members[name]))
            rest = [name for name in rng.permutation(rest).tolist() if name != sibling]
            everyone = {name for each in names for name in data[each]}
            kept = everyone if loaded is None else {source, sibling, *rest[: loaded - 2]}
            yield Scene(folder, period, names, frozenset(kept), source, sibling, rest[0])


def plant(scene: Scene, kind: str, share: float, rng: np.random.Generator) -> Case:
    """Members chosen at random take what they really wrote in the last period to another subreddit.

    A split sends `share` of them to each of two. Those who neither move nor stay are removed.
    """
    last = scene.names[-1]
    blocks = periods(scene.folder, scene.period)[last]
    records = blocks[scene.source]
    accounts, account_of = np.unique(records["account"], return_inverse=True)
    lot = ((rng.permutation(len(accounts)) + 0.5) / len(accounts))[account_of]
    share = min(share, {"split": 0.5, "stragglers": 1 - _STRAGGLERS}.get(kind, 1))
    movers, changed = records[lot < share], dict[str, Records | None]({scene.source: None})
    if kind == "absorbed":
        host = scene.sibling if rng.random() < 0.5 else scene.other
        changed[host] = distinct_records(join_records([blocks[host], movers]))
    else:
        changed["planted"] = movers
    if kind == "split":
        changed["planted too"] = records[lot > 1 - share]
    truth = dict.fromkeys(changed.keys() - {scene.source}, share)
    if kind in ("stragglers", "offshoot"):
        changed[scene.source] = records[lot > (share if kind == "offshoot" else 1 - _STRAGGLERS)]
    return Case(scene, {(last, name): block for name, block in changed.items()}, truth)


def plant_new_accounts(scene: Scene, parts: int) -> Case:
    """Its threads go on in so many subreddits, under accounts that write nowhere else."""
    last = scene.names[-1]
    (records,) = disguised({"": periods(scene.folder, scene.period)[last][scene.source]}).values()
    blocks = {f"planted {part}": records[records["thread"] % parts == part] for part in range(parts)}
    changed = {(last, name): block for name, block in {scene.source: None, **blocks}.items()}
    return Case(scene, changed, dict.fromkeys(blocks, 1 / parts))


def plant_no_move(scene: Scene, kind: str) -> Case:
    """A sibling that appears is hidden until the last period. One that grows had a fifth of its threads."""
    data, changed = periods(scene.folder, scene.period), dict[tuple[str, str], Records | None]()
    for period in scene.names[:-1] if "sibling" in kind else ():
        if (records := data[period].get(scene.sibling)) is not None:
            changed[period, scene.sibling] = records[records["thread"] % 5 == 0] if "grows" in kind else None
    if "vanishes" in kind:
        changed[scene.names[-1], scene.source] = None
    return Case(scene, changed)


@cache
def _profiles(folder: str, period: Period, name: str) -> dict[str, Profile]:
    blocks = periods(folder, period)[name]
    described = describe_blocks(Blocks.of([((name, subreddit), rows) for subreddit, rows in blocks.items()]))
    return dict(zip(blocks, described, strict=True))


def _cosine(first: IntArray, second: IntArray) -> float:
    return float(np.isin(first, second).sum() / np.sqrt(len(first) * len(second) + 1))
