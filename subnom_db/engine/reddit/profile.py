"""What the Reddit Δs know of a block, and of all the blocks of a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.packed import pack_arrays, unpack_arrays
from ...model.reddit import RECORD, TOP_LEVEL, UNKNOWN_THREAD, Blocks
from ..limits import REDDIT_MEMBERS_KEPT
from .activity_statistics import measure_statistics
from .layout import RecordLayout

PROFILE_VERSION = 3
"""Raise this when a statistic changes. Stored profiles of another version are made again."""

QUARTERS = 4
"""A block's threads are dealt into so many parts, whose differences show how noisy its statistics are."""


@dataclass(frozen=True, eq=False)
class Profile:
    statistics: FloatArray
    """(1 + QUARTERS, statistics): of the whole block, then of each random quarter of its threads."""
    members: IntArray
    """The account hashes of the most active people."""
    activity: IntArray
    """How many threads and comments each of them wrote."""
    size: int
    """Threads and comments."""
    submissions: int = 0
    top_level: int = 0
    """Comments that answer a submission."""
    regulars: int = 0
    """Members who wrote in more than one thread."""

    def pack(self) -> bytes:
        arrays = {"statistics": self.statistics, "members": self.members, "activity": self.activity}
        counts = [self.size, self.submissions, self.top_level, self.regulars]
        return pack_arrays(arrays | {"counts": np.array(counts)})

    @classmethod
    def unpack(cls, data: bytes) -> "Profile":
        arrays = unpack_arrays(data)
        return cls(arrays["statistics"], arrays["members"], arrays["activity"], *arrays["counts"].tolist())


@dataclass(frozen=True, eq=False)
class PeriodProfiles:
    """The subreddits of one period."""

    period: str
    names: Sequence[str]
    """These only say which blocks of two periods are the same subreddit, to learn from."""
    profiles: Sequence[Profile]

    def __len__(self) -> int:
        return len(self.profiles)

    @cached_property
    def sizes(self) -> IntArray:
        return np.array([profile.size for profile in self.profiles], dtype=np.int64)

    @cached_property
    def counts(self) -> IntArray:
        """(blocks, 3): records, submissions and top-level comments."""
        return np.array([(each.size, each.submissions, each.top_level) for each in self.profiles])

    @cached_property
    def member_counts(self) -> IntArray:
        return np.array([len(profile.members) for profile in self.profiles], dtype=np.int64)

    @cached_property
    def accounts(self) -> IntArray:
        """Every block's members, end to end."""
        return np.concatenate([profile.members for profile in self.profiles])

    @cached_property
    def activity(self) -> FloatArray:
        """How much each of `accounts` wrote."""
        return np.concatenate([profile.activity for profile in self.profiles]).astype(np.float64)

    @cached_property
    def block_of_account(self) -> IntArray:
        return np.repeat(np.arange(len(self)), self.member_counts)

    @cached_property
    def statistics(self) -> FloatArray:
        """(blocks, 1 + QUARTERS, statistics)."""
        return np.array([profile.statistics for profile in self.profiles]).reshape(
            -1, 1 + QUARTERS, len(statistic_kinds())
        )

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def namesakes_in(self, other: "PeriodProfiles") -> IntArray:
        """Where each of these subreddits is in `other`, or -1."""
        return np.array([other.position.get(name, -1) for name in self.names], dtype=np.int64)


def describe_blocks(blocks: Blocks) -> list[Profile]:
    return describe_layout(RecordLayout.of(blocks.records, blocks.starts))


def describe_layout(layout: RecordLayout) -> list[Profile]:
    whole, quarters = _statistic_table(layout), _statistic_table(layout.dealt(QUARTERS))
    statistics = np.concatenate(
        [whole[:, None], quarters.reshape(len(whole), QUARTERS, whole.shape[1])], axis=1
    )
    member, one_record = layout.members
    people = one_record[layout.is_person[one_record]]
    # Comments whose threads are unknown are each taken to be in another.
    thread = np.where(layout.records["thread"] == UNKNOWN_THREAD, ~np.arange(len(member)), layout.thread)
    elsewhere = np.bincount(member, thread != thread[one_record][member])
    top_level, regulars = layout.records["parent"] == TOP_LEVEL, people[elsewhere[member[people]] > 0]
    counted = (slice(None), ~layout.is_comment, top_level, regulars)
    counts = np.transpose([np.bincount(layout.block[each], minlength=layout.block_count) for each in counted])
    activity = np.minimum(np.bincount(member)[member[people]], 2**16 - 1)
    order = np.argsort(layout.block[people] << 16 | (2**16 - 1 - activity), kind="stable")
    accounts, activity = layout.account[people[order]], activity[order].astype(np.uint16)
    starts = np.searchsorted(layout.block[people], np.arange(layout.block_count + 1))
    stops = np.minimum(starts[1:], starts[:-1] + REDDIT_MEMBERS_KEPT)
    return [
        Profile(table, accounts[start:stop], activity[start:stop], *sizes)
        for table, start, stop, sizes in zip(statistics, starts[:-1], stops, counts.tolist(), strict=True)
    ]


@cache
def statistic_kinds() -> tuple[str, ...]:
    """The kind of each column of `Profile.statistics`."""
    one_record = RecordLayout.of(np.zeros(1, dtype=RECORD), np.arange(2))
    return tuple(name.partition(":")[0] for name in measure_statistics(one_record))


def _statistic_table(layout: RecordLayout) -> FloatArray:
    table = np.column_stack(list(measure_statistics(layout).values()))
    return np.where(np.isfinite(table), table, np.nan).astype(np.float16)
