"""A subreddit's activity statistics: how its threads grow, who takes part, when, and with what flair.

No statistic depends on a name, and most keep their value when only some of the threads are seen.
A statistic that a block gives no occasion to observe is NaN.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.lineage import Activity, ThreadShape
from ...model.reddit import AUTOMODERATOR, DELETED, TOP_LEVEL, UNKNOWN_THREAD, Records, base36, thread_link
from .layout import RecordLayout, number_within

Statistic: TypeAlias = tuple[str, FloatArray]

# The bins of the statistics. Changing one changes what stored profiles mean: see `PROFILE_VERSION`.
_THREAD_SIZES = (0, 1, 2, 4, 8, 16, 32, 64, 128, 512)
_SIZE_CLASSES = {"small": 5, "medium": 20, "large": 100, "huge": np.inf}
_DELAYS = (120, 900, 3_600, 4 * 3_600, 86_400)
_DAY = 86_400
_COMMENTS_DRAWN = 200
"""Of a thread that is shown to a person."""


def measure_statistics(layout: RecordLayout) -> dict[str, FloatArray]:
    """Each statistic, named `KIND: detail`, with a value for each block."""
    kinds = {
        "volume": _volume,
        "thread sizes": _thread_sizes,
        "moderation": _moderation,
        "conversation": _conversation,
        "regulars": _regulars,
        "reply trees": _reply_trees,
        "timing": _timing,
        "flair": _flair,
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            f"{kind}: {name}": values for kind, measure in kinds.items() for name, values in measure(layout)
        }


def block_activity(address: str, records: Records) -> Activity:
    """A few of the same things, and some threads from the largest to a typical one, for a person to read."""
    layout = RecordLayout.of(records, np.array([0, len(records)]))
    days, by_day = np.unique((layout.time // _DAY).astype("datetime64[D]"), return_counts=True)
    known = np.flatnonzero(layout.records["thread"][layout.first] != UNKNOWN_THREAD)
    size_classes = np.bincount(np.frexp(layout.thread_size[known])[1]).tolist()
    by_size = known[np.argsort(layout.thread_size[known], kind="stable")]
    shown = dict.fromkeys(
        by_size[round(share * (len(known) - 1))] for share in (1, 0.99, 0.95, 0.9, 0.75, 0.5) if len(known)
    )
    return Activity(
        address,
        len(known),
        int(layout.is_comment.sum()),
        int(layout.is_person[layout.members[1]].sum()),
        dict(zip(map(str, days), by_day.tolist(), strict=True)),
        tuple(np.bincount(layout.time // 3_600 % 24, minlength=24).tolist()),
        {
            str(bits) if bits < 2 else f"{2 ** (bits - 1)}-{2**bits - 1}": count
            for bits, count in enumerate(size_classes)
        },
        tuple(_shape(layout, thread) for thread in shown),
    )


def _shape(layout: RecordLayout, thread: int) -> ThreadShape:
    start, size = int(layout.first[thread] + layout.posted[thread]), int(layout.thread_size[thread])
    parents = layout.parent[start : start + min(size, _COMMENTS_DRAWN)] - start
    return ThreadShape(
        thread_link(*base36(layout.records["thread"][layout.first[[thread]]])),
        size,
        int(layout.depth[start : start + size].max(initial=-1)) + 1,
        tuple(np.where((parents >= 0) & (parents < np.arange(len(parents))), parents, -1).tolist()),
    )


class _Items:
    """Some records, threads or members, to average over within each block."""

    def __init__(
        self, layout: RecordLayout, block: IntArray, chosen: Any = slice(None), weight: Any = None
    ) -> None:
        self.chosen = (
            np.flatnonzero(chosen) if isinstance(chosen, np.ndarray) and chosen.dtype == bool else chosen
        )
        self.block = block[self.chosen]
        self._weight = None if weight is None else weight[self.chosen]
        self._block_count = layout.block_count
        self.total = self.sum(self._weight)

    def sum(self, values: Any) -> FloatArray:
        return np.bincount(self.block, values, self._block_count).astype(np.float64)

    def mean(self, values: Any) -> FloatArray:
        values = values[self.chosen]
        return self.sum(values if self._weight is None else values * self._weight) / self.total

    def share(self, flags: BoolArray) -> FloatArray:
        return _steady(self.mean(flags))

    def shares_up_to(self, name: str, values: IntArray, bounds: tuple[int, ...]) -> Iterator[Statistic]:
        cells = self.block * (len(bounds) + 1) + np.searchsorted(bounds, values[self.chosen])
        counts = np.bincount(cells, self._weight, self._block_count * (len(bounds) + 1))
        shares = np.cumsum(counts.reshape(self._block_count, -1), axis=1).T / self.total
        return (
            (f"{name} up to {bound}", _steady(share)) for bound, share in zip(bounds, shares, strict=False)
        )


def _steady(share: FloatArray) -> FloatArray:
    """A scale on which a share varies about as much near 0 or 1 as in between."""
    return np.asarray(np.log(share + 0.02) - np.log(1.02 - share))


def _calm(layout: RecordLayout) -> FloatArray:
    """A weight for each record that keeps one huge thread from speaking for the whole block."""
    return np.asarray((1 / np.sqrt(np.maximum(layout.thread_size, 1)))[layout.thread])


def _poster(layout: RecordLayout) -> IntArray:
    """The account that started each record's thread, or DELETED where that is unknown."""
    return np.where(layout.posted, layout.account[layout.first], DELETED)[layout.thread]


def _by_person(layout: RecordLayout) -> _Items:
    """People's records, weighed so that each person counts once."""
    member = layout.members[0]
    return _Items(layout, layout.block, layout.is_person, 1 / np.bincount(member)[member])


def _volume(layout: RecordLayout) -> Iterator[Statistic]:
    threads = _Items(layout, layout.thread_block)
    yield "threads", np.log(threads.total + 0.5)
    yield "comments", np.log1p(threads.sum(layout.thread_size))
    member, one_record = layout.members
    members = _Items(layout, layout.block, one_record)
    yield "members", np.log1p(members.total)
    everyday = np.bincount(member, layout.thread_size[layout.thread] <= 100) > 0
    yield "members outside huge threads", np.log1p(members.sum(everyday))


def _thread_sizes(layout: RecordLayout) -> Iterator[Statistic]:
    threads = _Items(layout, layout.thread_block)
    yield from threads.shares_up_to("size", layout.thread_size, _THREAD_SIZES)
    answered, log_size = (
        _Items(layout, layout.thread_block, layout.thread_size > 0),
        np.log1p(layout.thread_size),
    )
    yield "typical", (typical := answered.mean(log_size))
    yield "spread", np.sqrt(np.abs(answered.mean(log_size**2) - typical**2))


def _moderation(layout: RecordLayout) -> Iterator[Statistic]:
    comments = _Items(layout, layout.block, layout.is_comment, _calm(layout))
    threads = _Items(layout, layout.block, ~layout.is_comment)
    answered = _Items(layout, layout.block, layout.first[layout.posted & (layout.thread_size > 0)])
    unanswered = _Items(layout, layout.block, layout.first[layout.thread_size == 0])
    openers = _Items(layout, layout.block, (layout.first + layout.posted)[layout.thread_size > 0])
    for who, account in (("deleted", DELETED), ("AutoModerator", AUTOMODERATOR)):
        theirs = layout.account == account
        yield f"{who} comments", np.log(comments.mean(theirs) + 0.002)
        yield f"{who} threads", np.log(threads.mean(theirs) + 0.005)
        yield f"{who} first comments", openers.share(theirs)
    yield "deleted answered threads", answered.share(layout.account == DELETED)
    yield "deleted unanswered threads", unanswered.share(layout.account == DELETED)


def _conversation(layout: RecordLayout) -> Iterator[Statistic]:
    """How people take turns within a thread."""
    account, thread, size = layout.account, layout.thread, layout.thread_size[layout.thread]
    spoken = layout.is_comment & layout.is_person
    has_poster = (layout.posted & layout.is_person[layout.first])[thread]
    by_poster = spoken & has_poster & (account == account[layout.first][thread])
    visit, _ = number_within(thread, np.where(spoken, account, DELETED))
    turns = np.bincount(visit)[visit]
    place = np.arange(len(thread)) - layout.first[thread]
    echoes = {lag: (account == np.roll(account, lag)) & (place >= lag) for lag in (1, 2, 3)}
    calm, smallest = _calm(layout), 0.0
    for name, largest in _SIZE_CLASSES.items():
        chosen = spoken & (size > smallest) & (size <= largest)
        comments = _Items(layout, layout.block, chosen, calm)
        yield (
            f"by the poster, {name} threads",
            _Items(layout, layout.block, chosen & has_poster, calm).share(by_poster),
        )
        yield f"voices per comment, {name} threads", comments.share(1 / turns)
        yield f"twice in a row, {name} threads", comments.share(echoes[1])
        yield f"back and forth, {name} threads", comments.share(echoes[2])
        smallest = largest
    others = _Items(layout, layout.block, spoken & ~by_poster & (size <= 100), calm)
    yield from others.shares_up_to("turns", turns, (1, 2, 4, 8))
    for lag, echo in echoes.items():
        yield f"back after {lag}", others.share(echo)
    posters = _Items(layout, layout.block, by_poster, calm)
    yield "poster twice in a row", posters.share(echoes[1])
    yield "poster back and forth", posters.share(echoes[2])
    threads = _Items(layout, layout.thread_block, has_poster[layout.first] & (layout.thread_size > 0))
    last = layout.first + layout.thread_size + layout.posted - 1
    yield "poster takes part", threads.share(np.bincount(thread, by_poster) > 0)
    yield "poster speaks first", threads.share(by_poster[np.minimum(layout.first + 1, last)])
    yield "poster speaks last", threads.share(by_poster[last])


def _regulars(layout: RecordLayout) -> Iterator[Statistic]:
    """How far the same people turn up in different threads."""
    member, one_record = layout.members
    size = layout.thread_size[layout.thread]
    people = _Items(layout, layout.block[one_record])
    posts = layout.is_person & ~layout.is_comment
    persons, written = (
        _Items(layout, layout.block[one_record], layout.is_person[one_record]),
        np.bincount(member),
    )
    yield "people who write once", persons.share(written == 1)
    yield "typical activity", persons.mean(np.log(written))
    as_guest = layout.is_person & layout.is_comment
    as_guest &= ~(
        layout.posted[layout.thread] & (layout.account == layout.account[layout.first][layout.thread])
    )
    guests = np.flatnonzero(as_guest)
    visits = guests[number_within(layout.thread[guests], layout.account[guests])[1]]
    openers = (layout.first + layout.posted)[layout.thread_size > 0]
    roles = {
        "posters": posts,
        "answered posters": posts & (size > 2),
        "first to answer": openers[as_guest[openers]],
        "guests of small threads": visits[size[visits] <= 10],
        "guests of larger threads": visits[(size[visits] > 10) & (size[visits] <= 100)],
        "guests": visits,
    }
    counts = {
        role: np.bincount(member[chosen], minlength=len(one_record)) * 1.0 for role, chosen in roles.items()
    }
    for role, count in counts.items():
        total = people.sum(count)
        pairs = total * (total - 1)
        yield (
            f"{role} coincide",
            np.log((people.sum(count * (count - 1)) + 1) / np.where(total > 1, pairs, np.nan)),
        )
        yield f"{role} seen once", _steady(people.sum(count == 1) / total)
        yield (
            f"{role}, typical activity",
            people.sum(count * np.log(np.maximum(count, 1))) / total - np.log(total),
        )
    posted, visited = counts["posters"], counts["guests"]
    yield (
        "posters are guests",
        np.log((people.sum(posted * visited) + 1) / (people.sum(posted) * people.sum(visited))),
    )
    yield "posters who visit", _steady(people.sum((posted > 0) & (visited > 0)) / people.sum(posted > 0))
    yield "threads by visitors", _steady(people.sum(posted * (visited > 0)) / people.sum(posted))
    yield "visits by posters", _steady(people.sum(visited * (posted > 0)) / people.sum(visited))
    log_size, comment_count = np.log1p(size), np.bincount(member, as_guest)
    for role, count in (("posters", posted), ("guests", visited)):
        order = np.argsort(people.block << 32 | (2**31 - count.astype(np.int64)))
        rank = np.empty_like(order)
        rank[order] = (
            np.arange(len(order)) - np.searchsorted(people.block, np.arange(layout.block_count))[people.block]
        )
        for top in (1, 3, 10):
            yield f"top {top} {role}", np.log(people.sum(count * (rank < top)) / people.sum(count))
    # Weighing people by the square of their activity describes the leaders without having to name them.
    leading_posts = _Items(layout, layout.block, posts, posted[member])
    leading_visits = _Items(layout, layout.block, visits, visited[member])
    yield (
        "size of the leaders' threads",
        leading_posts.mean(log_size) - _Items(layout, layout.block, posts).mean(log_size),
    )
    yield "leading posters visit", leading_posts.share((visited / (visited + posted))[member])
    yield "leading guests post", leading_visits.share((posted / (visited + posted))[member])
    yield "leading guests' turns", leading_visits.mean(np.log(comment_count / visited)[member])


def _reply_trees(layout: RecordLayout) -> Iterator[Statistic]:
    parent, account, calm = layout.parent, layout.account, _calm(layout)
    comments = _Items(layout, layout.block, layout.is_comment, calm)
    top_level = layout.records["parent"] == TOP_LEVEL
    yield "top level", comments.share(top_level)
    by_person = _by_person(layout)
    yield "top level, by person", by_person.share(top_level)
    yield "submissions, by person", by_person.share(~layout.is_comment)
    yield from comments.shares_up_to("depth", layout.depth, (0, 1, 2, 4, 8))
    answers = np.bincount(parent[parent >= 0], minlength=len(parent))
    yield from _Items(layout, layout.block, top_level, calm).shares_up_to(
        "answers to top level", answers, (0, 1, 3)
    )
    replies = _Items(layout, layout.block, (parent >= 0) & layout.is_person, calm)
    yield from replies.shares_up_to("answers to replies", answers, (0, 1))
    poster = _poster(layout)
    yield "replies to oneself", replies.share(account == account[parent])
    yield "replies in return", replies.share((parent[parent] >= 0) & (account == account[parent[parent]]))
    yield "replies by the poster", replies.share(account == poster)
    yield "replies to the poster", replies.share((account[parent] == poster) & (poster != DELETED))


def _timing(layout: RecordLayout) -> Iterator[Statistic]:
    time, calm = layout.time, _calm(layout)
    angle = (time % _DAY).astype(np.float32) * np.float32(2 * np.pi / _DAY)
    comments = _Items(layout, layout.block, layout.is_comment, calm)
    threads = _Items(layout, layout.block, ~layout.is_comment)
    waves = {f"{wave.__name__} {turns}": wave(turns * angle) for turns in (1, 2) for wave in (np.cos, np.sin)}
    for what, items in (("comments", comments), ("threads", threads)):
        for name, wave in waves.items():
            yield f"hour of {what}, {name}", items.mean(wave)
        yield f"{what} at weekends", items.share((time // _DAY + 3) % 7 >= 5)
    yield "threads on the hour", threads.share(time % 3_600 < 120)
    age, delay = time - time[layout.first][layout.thread], time - time[layout.parent]
    dated = _Items(layout, layout.block, layout.is_comment & layout.posted[layout.thread], calm)
    yield from dated.shares_up_to("thread's age", age, _DELAYS)
    openers = _Items(layout, layout.block, layout.first[layout.posted & (layout.thread_size > 0)] + 1)
    yield "first answer's delay", openers.mean(np.log(np.maximum(age, 0) + 10.0))
    replies = _Items(layout, layout.block, layout.parent >= 0, calm)
    yield from replies.shares_up_to("reply's delay", delay, _DELAYS[:4])
    by_poster, log_delay = layout.is_person & (layout.account == _poster(layout)), _log_seconds(delay)
    for who, theirs in (("poster's", by_poster), ("others'", ~by_poster)):
        yield (
            f"{who} delay",
            _Items(layout, layout.block, (layout.parent >= 0) & theirs, calm).mean(log_delay),
        )
    posted, log_age = layout.posted[layout.thread], _log_seconds(age)
    yield "comments on older threads", comments.share(~posted)
    for what, chosen in (
        ("comments", layout.is_comment),
        ("top level", layout.records["parent"] == TOP_LEVEL),
    ):
        yield f"thread's age at {what}", _Items(layout, layout.block, chosen & posted, calm**2).mean(log_age)
    last = layout.first + layout.thread_size + layout.posted - 1
    yield (
        "thread's life",
        _Items(layout, layout.block, last[layout.posted & (layout.thread_size > 1)]).mean(log_age),
    )
    by_person, part_of_day = _by_person(layout), time % _DAY // (3 * 3_600)
    for part in range(8):
        yield f"hours from {3 * part}, by person", by_person.share(part_of_day == part)


def _log_seconds(seconds: IntArray) -> FloatArray:
    return np.asarray(np.log(np.maximum(seconds, 0) + 60.0))


def _flair(layout: RecordLayout) -> Iterator[Statistic]:
    account_flair, thread_flair = layout.records["account_flair"], layout.records["thread_flair"]
    posts, one_each = np.flatnonzero(~layout.is_comment), layout.members[1]
    yield (
        "on comments",
        _Items(layout, layout.block, layout.is_comment & layout.is_person).share(account_flair > 0),
    )
    yield "on posters", _Items(layout, layout.block, posts).share(account_flair > 0)
    for what, chosen, flair in (("threads", posts, thread_flair), ("members", one_each, account_flair)):
        yield f"on {what}", _Items(layout, layout.block, chosen).share(flair > 0)
        flaired = chosen[flair[chosen] > 0]
        number, one_use = number_within(layout.block[flaired], flair[flaired].astype(np.int64))
        uses, flairs = np.bincount(number) * 1.0, _Items(layout, layout.block, flaired[one_use])
        total = flairs.sum(uses)
        yield f"of {what} coincides", np.log(flairs.sum(uses * (uses - 1)) / (total * (total - 1)) + 0.01)
        yield f"of {what} is unique", _steady(flairs.sum(uses == 1) / total)
