"""What the Reddit Δs know of a block, and of all the blocks of a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.packed import pack_arrays, unpack_arrays
from ...model.reddit import RECORD, Blocks
from .habits import measure_habits
from .layout import Layout

PROFILE_VERSION = 1
"""Raise this when a habit changes. Stored profiles of another version are made again."""

QUARTERS = 4
MEMBERS_KEPT = 5_000


@dataclass(frozen=True, eq=False)
class Profile:
    habits: FloatArray
    """(1 + QUARTERS, habits): of the whole block, then of each random quarter of its threads."""
    members: IntArray
    """The account hashes of the most active people."""
    activity: IntArray
    """How many threads and comments each of them wrote."""
    size: int
    """Threads and comments."""

    def pack(self) -> bytes:
        arrays = {"habits": self.habits, "members": self.members, "activity": self.activity}
        return pack_arrays(arrays | {"size": np.array([self.size])})

    @classmethod
    def unpack(cls, data: bytes) -> "Profile":
        arrays = unpack_arrays(data)
        return cls(arrays["habits"], arrays["members"], arrays["activity"], int(arrays["size"][0]))


@dataclass(frozen=True, eq=False)
class Census:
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
    def habits(self) -> FloatArray:
        """(blocks, 1 + QUARTERS, habits)."""
        return np.array([profile.habits for profile in self.profiles]).reshape(
            -1, 1 + QUARTERS, len(habit_kinds())
        )

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def namesakes_in(self, other: "Census") -> IntArray:
        """Where each of these subreddits is in `other`, or -1."""
        return np.array([other.position.get(name, -1) for name in self.names], dtype=np.int64)


def describe_blocks(blocks: Blocks) -> list[Profile]:
    return describe_layout(Layout.of(blocks.records, blocks.starts))


def describe_layout(layout: Layout) -> list[Profile]:
    sizes = np.bincount(layout.block, minlength=layout.block_count).tolist()
    whole, quarters = _habit_table(layout), _habit_table(layout.dealt(QUARTERS))
    habits = np.concatenate([whole[:, None], quarters.reshape(len(whole), QUARTERS, whole.shape[1])], axis=1)
    member, one_record = layout.members
    people = one_record[layout.is_person[one_record]]
    activity = np.minimum(np.bincount(member)[member[people]], 2**16 - 1)
    order = np.argsort(layout.block[people] << 16 | (2**16 - 1 - activity), kind="stable")
    accounts, activity = layout.account[people[order]], activity[order].astype(np.uint16)
    starts = np.searchsorted(layout.block[people], np.arange(layout.block_count + 1))
    stops = np.minimum(starts[1:], starts[:-1] + MEMBERS_KEPT)
    return [
        Profile(table, accounts[start:stop], activity[start:stop], size)
        for table, start, stop, size in zip(habits, starts[:-1], stops, sizes, strict=True)
    ]


@cache
def habit_kinds() -> tuple[str, ...]:
    """The kind of each column of `Profile.habits`."""
    one_record = Layout.of(np.zeros(1, dtype=RECORD), np.arange(2))
    return tuple(name.partition(":")[0] for name in measure_habits(one_record))


def _habit_table(layout: Layout) -> FloatArray:
    table = np.column_stack(list(measure_habits(layout).values()))
    return np.where(np.isfinite(table), table, np.nan).astype(np.float16)
