"""Read a Reddit graph.

Its state node names one index blob for each period. An index gives each subreddit's counts and its shelf: a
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
from .connection import Reader

KIND = "reddit"
Contents: TypeAlias = Literal["records", "profiles"]

_BLOBS_AT_ONCE = 32


class Entry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    shelf: str
    size: int
    """Threads and comments."""
    vertices: int
    edges: int
    profile_version: int
    native: bool


Index: TypeAlias = dict[str, Entry]


@dataclass(frozen=True)
class State:
    period: Period
    hash_key: bytes
    indexes: Mapping[str, str]
    """The name of each period's index blob."""
    watchlist: tuple[str, ...] = ()


def read_state(reader: Reader, graph: GraphRecord) -> State:
    if graph.kind != KIND:
        raise InputError(
            f"{graph.name!r} is not a Reddit graph. `subnom load reddit` makes one under a new name."
        )
    for period, hash_key, indexes, watchlist in reader.read("reddit/state", graph_key=graph.key):
        return State(period, bytes(hash_key), msgspec.json.decode(indexes), tuple(watchlist))
    raise ChangedError()


def read_indexes(reader: Reader, state: State, periods: Sequence[str]) -> dict[str, Index]:
    blobs = _read_blobs(reader, [state.indexes[period] for period in periods])
    return {
        period: msgspec.msgpack.decode(data, type=Index) for period, data in zip(periods, blobs, strict=True)
    }


def read_shelved(
    reader: Reader, index: Index, subreddits: Iterable[str], contents: Contents
) -> Iterator[tuple[str, bytes]]:
    """The packed records or profiles of some blocks of a period, in any order."""
    wanted = defaultdict(list)
    for subreddit in subreddits:
        wanted[f"{index[subreddit].shelf} {contents}"].append(subreddit)
    for names, data in zip(wanted.values(), _read_blobs(reader, list(wanted)), strict=True):
        shelf = msgspec.msgpack.decode(data, type=dict[str, bytes])
        yield from ((name, shelf[name]) for name in names)


def _read_blobs(reader: Reader, names: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(names), _BLOBS_AT_ONCE):
        some, pieces = names[start : start + _BLOBS_AT_ONCE], defaultdict(list)
        for row in reader.read("reddit/read_blobs", names=list(some)):
            pieces[row["name"]].append(row)
        for name in some:
            rows = pieces[name]
            if not rows or any(row["data"] is None or row["pieces"] != len(rows) for row in rows):
                raise ChangedError()
            yield b"".join(row["data"] for row in sorted(rows, key=lambda row: row["piece"]))
