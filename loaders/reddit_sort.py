"""Gather records by block in bounded memory: sorted runs wait in a temporary file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import numpy as np

from subnom_db.model.arrays import IntArray
from subnom_db.model.errors import InputError
from subnom_db.model.reddit import (
    BATCH_RECORDS,
    RECORD,
    Blocks,
    Period,
    Records,
    check_block_size,
    distinct_records,
    join_records,
    period_name,
    period_numbers,
)
from subnom_db.parallel import parallel_map

RUN_RECORDS = 2_000_000
_BATCH_BLOCKS = 2_000
# Overlapping downloads repeat a record a few times at most.
_MOST_REPEATS = 3


@dataclass(frozen=True)
class _Run:
    """Records in the order of their blocks' keys, at `offset` in the file."""

    offset: int
    keys: IntArray
    starts: IntArray


class BlockSorter:
    """A block's key is its period's number, then its subreddit's number, in 32 bits each."""

    def __init__(self, period: Period) -> None:
        self._period = period
        self._numbers: dict[str, int] = {}
        self._subreddits: list[str] = []
        self._records: list[Records] = []
        self._keys: list[IntArray] = []
        self._waiting = 0
        self._runs: list[_Run] = []
        self._cleanup = ExitStack()
        spool = tempfile.SpooledTemporaryFile(max_size=RUN_RECORDS * RECORD.itemsize)  # noqa: SIM115
        self._file: IO[bytes] = self._cleanup.enter_context(spool)

    def add(self, records: Records, subreddits: Sequence[str], subreddit_of_record: IntArray) -> None:
        known = self._numbers
        numbers = np.array([known.get(name) or self._number(name) for name in subreddits], dtype=np.int64)
        self._records.append(records)
        self._keys.append(period_numbers(records["time"], self._period) << 32 | numbers[subreddit_of_record])
        self._waiting += len(records)
        if self._waiting >= RUN_RECORDS:
            self._write_run()

    def batches(self) -> Iterator[Blocks]:
        """Every block once and whole, period by period."""
        with self._cleanup:
            self._write_run()
            yield from parallel_map(_without_repeats, self._gathered())

    def close(self) -> None:
        self._cleanup.close()

    def _number(self, name: str) -> int:
        """Reddit ignores the case of names. The first spelling stays."""
        self._numbers[name] = self._numbers.setdefault(name.casefold(), len(self._subreddits))
        if self._numbers[name] == len(self._subreddits):
            self._subreddits.append(name)
        return self._numbers[name]

    def _write_run(self) -> None:
        if not self._waiting:
            return
        keys, starts, records = _by_key(np.concatenate(self._keys), join_records(self._records))
        self._records, self._keys, self._waiting = [], [], 0
        self._runs.append(_Run(self._file.tell(), keys, starts.astype(np.int32)))
        try:
            self._file.write(records.view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot sort the dumps in {tempfile.gettempdir()}: {error.strerror}. "
                f"Set TMPDIR to a folder with {RECORD.itemsize} bytes free for each line."
            ) from None

    def _gathered(self) -> Iterator[Blocks]:
        keys, sizes = self._block_sizes()
        check_block_size(int(sizes.max(initial=0)) // _MOST_REPEATS)
        subreddits, ends, first = self._subreddits, np.cumsum(sizes), 0
        while first < len(keys):
            fitting = int(np.searchsorted(ends, ends[first] - sizes[first] + BATCH_RECORDS, side="right"))
            stop = min(max(fitting, first + 1), first + _BATCH_BLOCKS)
            parts = [self._read(run, keys[first], keys[stop - 1]) for run in self._runs]
            found, starts, records = _by_key(
                np.concatenate([part[0] for part in parts]), join_records([part[1] for part in parts])
            )
            names = [
                (period_name(key >> 32, self._period), subreddits[key & 0xFFFFFFFF]) for key in found.tolist()
            ]
            yield Blocks(names, starts, records)
            first = stop

    def _block_sizes(self) -> tuple[IntArray, IntArray]:
        keys = sizes = np.zeros(0, dtype=np.int64)
        for run in self._runs:
            keys, places = np.unique(np.r_[keys, run.keys], return_inverse=True)
            sizes = np.bincount(places, np.r_[sizes, np.diff(run.starts)]).astype(np.int64)
        return keys, sizes

    def _read(self, run: _Run, first_key: int, last_key: int) -> tuple[IntArray, Records]:
        first, stop = np.searchsorted(run.keys, [first_key, last_key + 1])
        self._file.seek(run.offset + int(run.starts[first]) * RECORD.itemsize)
        data = self._file.read(int(run.starts[stop] - run.starts[first]) * RECORD.itemsize)
        keys = np.repeat(run.keys[first:stop], np.diff(run.starts[first : stop + 1]))
        return keys, np.frombuffer(data, dtype=RECORD)


def _by_key(keys: IntArray, records: Records) -> tuple[IntArray, IntArray, Records]:
    """The distinct keys, where each one's records start, and the records. Ties keep their order."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])
    return keys[starts[:-1]], starts, records.take(order)


def _without_repeats(blocks: Blocks) -> Blocks:
    return Blocks.of([(name, distinct_records(records)) for name, records in blocks])
