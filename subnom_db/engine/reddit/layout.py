"""Who wrote what, where and in reply to whom, for many blocks at once."""

from functools import cached_property

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.reddit import AUTOMODERATOR, DELETED, SUBMISSION, Records

# Odd, so that multiplying by it spreads small numbers over all 64 bits.
SPREAD = np.int64(-0x61C8864680B583EB)


class RecordLayout:
    """Records in the order of block, thread and time, with each thread's submission first.

    Threads and members are numbered over all the blocks. A member is one account in one block.
    """

    def __init__(
        self, records: Records, block: IntArray, block_count: int, *, in_order: bool = False
    ) -> None:
        if not in_order:
            is_comment = (records["parent"] != SUBMISSION).astype(np.int64)
            threads, _ = number_within(block, records["thread"])
            order = np.argsort(threads << 33 | is_comment << 32 | records["time"], kind="stable")
            records, block = records.take(order), block[order]
        self.records, self.block, self.block_count = records, block, block_count
        self.account: IntArray = np.ascontiguousarray(records["account"])
        self.time: IntArray = records["time"].astype(np.int64)
        self.is_comment: BoolArray = records["parent"] != SUBMISSION
        self.is_person: BoolArray = (self.account != DELETED) & (self.account != AUTOMODERATOR)
        opens = np.ones(len(records), dtype=bool)
        opens[1:] = (records["thread"][1:] != records["thread"][:-1]) | (block[1:] != block[:-1])
        self.thread: IntArray = np.cumsum(opens) - 1
        self.first: IntArray = np.flatnonzero(opens)
        """Each thread's first record."""
        self.thread_block: IntArray = block[self.first]
        self.posted: BoolArray = ~self.is_comment[self.first]
        """Whether each thread's submission is in the block."""
        self.thread_size: IntArray = np.diff(self.first, append=len(records)) - self.posted

    @classmethod
    def of(cls, records: Records, starts: IntArray) -> "RecordLayout":
        return cls(records, np.repeat(np.arange(len(starts) - 1), np.diff(starts)), len(starts) - 1)

    def dealt(self, parts: int) -> "RecordLayout":
        """Each block's threads dealt at random into `parts` blocks."""
        part = ((self.records["thread"][self.first] * SPREAD) >> 40) % parts
        block = (self.thread_block * parts + part)[self.thread]
        order = np.argsort(block, kind="stable")
        return RecordLayout(self.records.take(order), block[order], self.block_count * parts, in_order=True)

    @cached_property
    def members(self) -> tuple[IntArray, IntArray]:
        """Each record's member, and the first record of each member."""
        member, first = number_within(self.block, self.account)
        np.minimum.at(first, member, np.arange(len(member)))
        return member, first

    @cached_property
    def parent(self) -> IntArray:
        """The position of the comment that each record answers, or -1 if that is no comment of its thread."""
        parent = np.full(len(self.records), -1)
        replies = np.flatnonzero(self.records["parent"] >= 0)
        if len(replies):
            comments = np.flatnonzero(self.is_comment)
            number, _ = number_within(
                np.r_[self.thread[comments], self.thread[replies]],
                np.r_[self.records["id"][comments], self.records["parent"][replies]],
            )
            position = np.full(len(number), -1)
            position[number[: len(comments)]] = comments
            parent[replies] = position[number[len(comments) :]]
            parent[parent == np.arange(len(parent))] = -1
        return parent

    @cached_property
    def depth(self) -> IntArray:
        """How many known comments are above each record.

        Doubling the reach copes with long chains. Under a cycle, which only damaged data has, it is 0.
        """
        above, depth = self.parent.copy(), (self.parent >= 0).astype(np.int64)
        climbing = np.flatnonzero(above >= 0)
        for _ in range(len(above).bit_length()):
            depth[climbing] += depth[above[climbing]]
            above[climbing] = above[above[climbing]]
            climbing = climbing[above[climbing] >= 0]
        depth[climbing] = 0
        return depth


def number_within(group: IntArray, value: IntArray) -> tuple[IntArray, IntArray]:
    """Number the distinct (group, value) pairs in the order of their groups, and give a position of each.

    Pairs are told apart by 63 bits, of which the group takes what it needs and a hash of the value the rest.
    """
    group_bits = int(group.max(initial=0)).bit_length()
    hashed = (value * SPREAD).view(np.uint64) >> np.uint64(group_bits + 1)
    keys = group.astype(np.int64) << (63 - group_bits) | hashed.view(np.int64)
    order = np.argsort(keys)
    keys = keys[order]
    opens = np.ones(len(keys), dtype=bool)
    opens[1:] = keys[1:] != keys[:-1]
    numbers = np.empty(len(keys), dtype=np.int64)
    numbers[order] = np.cumsum(opens) - 1
    return numbers, order[opens]
