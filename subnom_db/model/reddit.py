"""Reddit's threads and comments as records, grouped into blocks by period and subreddit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrays import IntArray
from .errors import InputError, LimitError

RECORD = np.dtype(
    [
        ("id", "<i8"),  # Reddit's base-36 id, as a number.
        ("thread", "<i8"),  # A submission's id, or UNKNOWN_THREAD.
        ("parent", "<i8"),  # A comment's id, TOP_LEVEL or SUBMISSION.
        ("account", "<i8"),  # A keyed hash, DELETED or AUTOMODERATOR.
        ("time", "<u4"),  # Seconds since 1970, UTC.
        ("account_flair", "<u4"),  # Keyed hashes; 0 is no flair.
        ("thread_flair", "<u4"),
    ]
)
Records: TypeAlias = NDArray[Any]
Period: TypeAlias = Literal["week", "month"]
BlockName: TypeAlias = tuple[str, str]
"""(period, subreddit), which is also the block's path."""

TOP_LEVEL, SUBMISSION = -1, -2
DELETED, AUTOMODERATOR = 0, 1
UNKNOWN_THREAD = -1
PROFILE_PREFIX = "u_"

# The busiest subreddit has about 7 million comments a month.
MAX_BLOCK_RECORDS = 20_000_000
BATCH_RECORDS = 250_000
"""About how many records to work on at once."""

# Describing a block costs as much as this many records, however small it is.
_RECORDS_PER_BLOCK = 100
_PACKED_HEADER = b"subnom-reddit-1\n"
_DIGITS = np.array(list("0123456789abcdefghijklmnopqrstuvwxyz"))
_FIRST_MONDAY = date(1969, 12, 29)


@dataclass(frozen=True, eq=False)
class Blocks:
    """Several blocks' records, end to end, so that array work covers them all at once."""

    names: Sequence[BlockName]
    starts: IntArray
    """One more than there are blocks."""
    records: Records

    @classmethod
    def of(cls, blocks: Sequence[tuple[BlockName, Records]]) -> "Blocks":
        starts = np.cumsum([0, *(len(records) for _, records in blocks)])
        return cls([name for name, _ in blocks], starts, join_records([records for _, records in blocks]))

    def __iter__(self) -> Iterator[tuple[BlockName, Records]]:
        for name, start, stop in zip(self.names, self.starts, self.starts[1:], strict=False):
            yield name, self.records[start:stop]


@dataclass(frozen=True)
class DumpOptions:
    period: Period = "week"
    subreddits: frozenset[str] = frozenset()
    """Keep only these, in any case. Empty keeps all."""
    since: date | None = None
    until: date | None = None
    """The last day to keep."""
    profile_posts: bool = False
    """Keep what was written on accounts' own pages, whose subreddit `u_NAME` gives the name away."""


@dataclass
class DumpTally:
    """What became of the lines that were read."""

    records: int = 0
    filtered: int = 0
    without_subreddit: int = 0
    profile_posts: int = 0
    broken: int = 0
    broken_places: list[str] = field(default_factory=list)
    """The first few, as `FILE, line N: reason`."""


def in_batches(blocks: Iterable[tuple[BlockName, Records]]) -> Iterator[Blocks]:
    """About `BATCH_RECORDS` at a time."""
    waiting, size = [], 0
    for block in blocks:
        waiting.append(block)
        if (size := size + len(block[1]) + _RECORDS_PER_BLOCK) >= BATCH_RECORDS:
            yield Blocks.of(waiting)
            waiting, size = [], 0
    if waiting:
        yield Blocks.of(waiting)


def subreddit_name(text: str) -> str:
    """The name in `lakers`, `r/lakers` or a link to the subreddit.

    >>> subreddit_name("https://old.reddit.com/r/lakers?sort=new#top")
    'lakers'
    """
    return re.sub(r"^(?:(?:https?://)?[\w.]*reddit\.com)?/?r/([^/?#]+).*", r"\1", text.strip(), flags=re.I)


def period_numbers(times: IntArray, period: Period) -> IntArray:
    """Consecutive numbers for the UTC months, or the weeks from Monday, that hold `times`."""
    days = times.astype(np.int64) // 86_400
    if period == "week":
        return (days + 3) // 7
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def period_name(number: int, period: Period) -> str:
    """Names sort in time order.

    >>> period_name(555, "month"), period_name(2400, "week")
    ('2016-04', '2015-W53')
    """
    if period == "month":
        return f"{1970 + number // 12}-{number % 12 + 1:02}"
    year, week, _ = (_FIRST_MONDAY + timedelta(weeks=number)).isocalendar()
    return f"{year}-W{week:02}"


def base36(numbers: IntArray) -> list[str]:
    """Ids as Reddit writes them.

    >>> base36(np.array([0, 35, 36**7]))
    ['0', 'z', '10000000']
    """
    digits = _DIGITS[numbers[:, None] // 36 ** np.arange(11, -1, -1) % 36]
    return [text.lstrip("0") or "0" for text in digits.view("U12").ravel().tolist()]


def thread_link(thread_id: str) -> str:
    return f"https://www.reddit.com/comments/{thread_id}/"


def join_records(parts: Sequence[Records]) -> Records:
    # Much faster than concatenating, which copies field by field.
    return np.frombuffer(b"".join(part.data for part in parts), dtype=RECORD)


def record_keys(records: Records) -> IntArray:
    """A number for each, since a submission and a comment can have the same id."""
    is_comment = (records["parent"] != SUBMISSION).astype(np.uint64)
    return np.asarray(records["id"].astype(np.uint64) | is_comment << np.uint64(63))


def distinct_records(records: Records) -> Records:
    """One block's submissions and then its comments, each by id. The first of any repeats is kept."""
    kept = np.unique(record_keys(records), return_index=True)[1]
    check_block_size(len(kept))
    return np.asarray(records.take(kept))


def check_block_size(count: int) -> None:
    if count > MAX_BLOCK_RECORDS:
        raise LimitError(
            f"A subreddit can have at most {MAX_BLOCK_RECORDS:,} threads and comments in one period. "
            "Load it by week."
        )


def pack_records(records: Records) -> bytes:
    import zstandard

    return _PACKED_HEADER + zstandard.ZstdCompressor(1, write_checksum=True).compress(records.tobytes())


def unpack_records(data: bytes) -> Records:
    import zstandard

    try:
        if not data.startswith(_PACKED_HEADER):
            raise ValueError("its version is unknown")
        frame = data[len(_PACKED_HEADER) :]
        if not 0 <= zstandard.frame_content_size(frame) <= MAX_BLOCK_RECORDS * RECORD.itemsize:
            raise ValueError("its size is impossible")
        return np.frombuffer(zstandard.decompress(frame), dtype=RECORD)
    except (ValueError, zstandard.ZstdError) as error:
        raise InputError(f"A packed Reddit block is damaged: {error}.") from None
