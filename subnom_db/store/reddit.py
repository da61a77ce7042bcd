"""Read a Reddit graph.

Its state node names one index blob for each period. An index gives each subreddit's counts and its bundle: a
pair of blobs with the packed records and profiles of a few blocks. Blobs never change, so whoever has read
the state sees one version of the graph, or gets ChangedError.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import msgspec

from ..model.errors import ChangedError, InputError
from ..model.records import GraphRecord
from ..model.reddit import Period
from .blobs import read_blobs
from .driver import Reader

KIND = "reddit"
Contents: TypeAlias = Literal["records", "profiles"]


class BlockEntry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    bundle: str
    size: int
    """Threads and comments."""
    vertices: int
    edges: int
    profile_version: int
    native: bool


class PeriodIndex(msgspec.Struct, array_like=True):
    """One period's blocks, and what tells a missing block from one that was not loaded."""

    blocks: dict[str, BlockEntry] = {}
    left_out: dict[str, tuple[int, int]] = {}
    """The size and the vertices of each block that was kept out for its size."""
    only: frozenset[str] = frozenset()
    """The subreddits that the loads asked for, in lower case, unless one asked for all."""
    days: frozenset[int] = frozenset()
    """Those with any record, counted from 1970. Empty if that is not known."""


class PeriodBefore(msgspec.Struct, array_like=True):
    """How a period was before a load."""

    index: PeriodIndex
    """Without its blocks."""
    new_blocks: list[str] = []
    old_records: dict[str, bytes] = {}
    """For each block that grew, a bit for each of its records, set for those that it had."""


class LoadJournal(msgspec.Struct, array_like=True):
    """What is needed to take back a load that extended a graph. Only the last load's is kept."""

    queries: frozenset[str]
    """The graph's queries at the time."""
    decisions: int
    """How many had been made on leads."""
    periods: dict[str, PeriodBefore] = {}


@dataclass(frozen=True)
class RedditState:
    period: Period
    hash_key: bytes
    indexes: Mapping[str, str]
    """The name of each period's index blob."""
    watchlist: tuple[str, ...] = ()


def read_state(reader: Reader, graph: GraphRecord) -> RedditState:
    if graph.kind != KIND:
        raise InputError(f"{graph.name!r} is not a Reddit graph. Load Reddit data under a new name.")
    for period, hash_key, indexes, watchlist in reader.read("reddit/state", graph_key=graph.key):
        return RedditState(period, bytes(hash_key), msgspec.json.decode(indexes), tuple(watchlist))
    raise ChangedError()


def read_indexes(reader: Reader, state: RedditState, periods: Sequence[str]) -> dict[str, PeriodIndex]:
    blobs = read_named_blobs(reader, [state.indexes[period] for period in periods])
    # The first release stored the blocks alone.
    found = (msgspec.msgpack.decode(data, type=PeriodIndex | dict[str, BlockEntry]) for data in blobs)
    return {
        period: each if isinstance(each, PeriodIndex) else PeriodIndex(each)
        for period, each in zip(periods, found, strict=True)
    }


def journal_name(fingerprint: str) -> str:
    """A Reddit graph's fingerprint is the key of the part that last changed its records."""
    return f"{fingerprint} journal"


def read_journal(reader: Reader, graph: GraphRecord) -> LoadJournal | None:
    """None after a graph's first load, and after one was taken back."""
    try:
        return msgspec.msgpack.decode(
            next(read_named_blobs(reader, [journal_name(graph.fingerprint)])), type=LoadJournal
        )
    except ChangedError:
        return None


def read_bundled(
    reader: Reader, index: PeriodIndex, subreddits: Iterable[str], contents: Contents
) -> Iterator[tuple[str, bytes]]:
    """The packed records or profiles of some blocks of a period, in any order."""
    wanted = defaultdict(list)
    for subreddit in subreddits:
        wanted[f"{index.blocks[subreddit].bundle} {contents}"].append(subreddit)
    for names, data in zip(wanted.values(), read_named_blobs(reader, list(wanted)), strict=True):
        bundle = msgspec.msgpack.decode(data, type=dict[str, bytes])
        yield from ((name, bundle[name]) for name in names)


def read_named_blobs(reader: Reader, names: Sequence[str]) -> Iterator[bytes]:
    """A blob's name starts with the key of the part that wrote it."""
    return read_blobs(reader, [(name.split(" ")[0], name) for name in names])
