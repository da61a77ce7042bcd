"""One chunk of comments and submissions to records. This is the part of a load that runs in parallel."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from subnom_db.model.arrays import BoolArray, FloatArray, IntArray
from subnom_db.model.reddit import (
    AUTOMODERATOR,
    DELETED,
    PROFILE_PREFIX,
    RECORD,
    SUBMISSION,
    TOP_LEVEL,
    UNKNOWN_THREAD,
    DumpOptions,
    Records,
    subreddit_name,
)

from .reddit_formats import Chunk, Item

# Reddit allows 21 characters, or `u_` and an account's 20.
MAX_SUBREDDIT_LENGTH = 100
_SPECIAL_ACCOUNTS = {"": DELETED, "[deleted]": DELETED, "[removed]": DELETED, "automoderator": AUTOMODERATOR}
_ABSENT, _MALFORMED = -1, -2
_LARGEST_ID = 36**12
_FIRST_POST = 1_100_000_000
_NO_TEXT = (msgspec.Raw(), msgspec.Raw(b"null"))
_COMMENT_FILE = re.compile(r"RC_|.*comments(\.|$)", re.I)
_FAULTS = (
    "it is not a JSON object, or has the wrong number of columns",
    "its id is missing or malformed",
    "its link_id is malformed",
    "its parent_id is malformed",
    "its created_utc is not a time",
)


@dataclass(frozen=True)
class Parsed:
    path: Path
    unit: str
    line_count: int
    records: Records
    subreddits: list[str]
    subreddit_of_record: IntArray
    filtered: int
    without_subreddit: int
    profile_posts: int
    broken: list[tuple[int, str]]
    """Each broken line's position in the chunk, and what is wrong with it."""


def parse_chunk(chunk: Chunk, options: DumpOptions, key: bytes) -> Parsed:
    found, places, line_count = chunk.items()
    items = [item or Item() for item in found]
    records, field_faults = _place_and_time(items, chunk.path)
    faults = np.array([[item is None for item in found], *field_faults], dtype=bool)
    sound = ~faults.any(axis=0)
    texts, subreddit_of_record = _distinct(items, "subreddit")
    names = [subreddit_name(text) for text in texts]

    def where(flags: Sequence[bool]) -> BoolArray:
        return np.array(flags, dtype=bool)[subreddit_of_record]

    named = sound & where([0 < len(name) <= MAX_SUBREDDIT_LENGTH and name.isprintable() for name in names])
    allowed = named & where([options.profile_posts or not name.startswith(PROFILE_PREFIX) for name in names])
    wanted = {name.casefold() for name in options.subreddits}
    kept = allowed & where([not wanted or name.casefold() in wanted for name in names])
    if options.since:
        kept &= records["time"] >= _midnight(options.since)
    if options.until:
        kept &= records["time"] < _midnight(options.until) + 86_400
    if not kept.all():
        records, items = records[kept], [items[place] for place in np.flatnonzero(kept).tolist()]
    for column, field in (
        ("account", "author"),
        ("account_flair", "author_flair_text"),
        ("thread_flair", "link_flair_text"),
    ):
        texts, numbers = _distinct(items, field)
        records[column] = _keyed_hashes(texts, key)[numbers]
    return Parsed(
        chunk.path,
        chunk.unit,
        line_count,
        records,
        names,
        subreddit_of_record[kept],
        filtered=int((allowed & ~kept).sum()),
        without_subreddit=int((sound & ~named).sum()),
        profile_posts=int((named & ~allowed).sum()),
        broken=[(places[row], _FAULTS[faults[:, row].argmax()]) for row in np.flatnonzero(~sound).tolist()],
    )


def _place_and_time(items: Sequence[Item], path: Path) -> tuple[Records, list[BoolArray]]:
    """Records without accounts and flairs, and which of them have each of `_FAULTS` but the first."""
    (own, own_kind), (thread, _), (parent, parent_kind) = (
        _ids(list(map(attrgetter(field), items))) for field in ("id", "link_id", "parent_id")
    )
    times = _times([item.created_utc for item in items])
    faults = [own < 0, thread == _MALFORMED, parent == _MALFORMED, np.isnan(times)]
    answers_thread = (parent_kind == 3) | ((parent_kind == 0) & (parent == thread))
    is_submission = (thread == _ABSENT) & (parent == _ABSENT) & (own_kind != 1)
    in_comment_file = bool(_COMMENT_FILE.match(path.name))
    unlinked = [items[row] for row in np.flatnonzero(is_submission).tolist()]
    has_body, has_title = (
        np.array([text not in _NO_TEXT for text in map(attrgetter(field), unlinked)], dtype=bool)
        for field in ("body", "title")
    )
    is_submission[is_submission.copy()] = has_title | ~(has_body | in_comment_file)
    records = np.zeros(len(items), dtype=RECORD)
    records["id"], records["time"] = own, np.nan_to_num(times)
    records["thread"] = np.select(
        [is_submission, thread >= 0, answers_thread], [own, thread, parent], UNKNOWN_THREAD
    )
    records["parent"] = np.select(
        [is_submission, answers_thread | (parent < 0)], [SUBMISSION, TOP_LEVEL], parent
    )
    return records, faults


def _ids(values: list[Any]) -> tuple[IntArray, IntArray]:
    """Each id as a number, and the N of any `tN_` before it."""
    if not set(map(type, values)) <= {str, type(None)}:
        values = list(map(_id_text, values))
    texts = pl.Series(values, dtype=pl.String).fill_null("")
    prefixed = texts.str.slice(2, 1) == "_"
    digits = texts.str.slice(3).zip_with(prefixed, texts)
    numbers = digits.str.to_integer(base=36, strict=False).fill_null(_MALFORMED).to_numpy()
    numbers = np.where((numbers < 0) | (numbers >= _LARGEST_ID), _MALFORMED, numbers)
    kinds = (texts.str.slice(1, 1).str.to_integer(strict=False).fill_null(0) * prefixed).to_numpy()
    return np.where((texts == "").to_numpy(), _ABSENT, numbers), kinds


def _id_text(value: Any) -> str | None:
    """Some dumps give an id as the number that it stands for."""
    if value is None or isinstance(value, str):
        return value
    return np.base_repr(int(value), 36) if type(value) in (int, float) and 0 <= value < _LARGEST_ID else "?"


def _times(values: list[Any]) -> FloatArray:
    """Seconds since 1970, or NaN."""
    try:
        times = np.fromiter(values, dtype=np.float64, count=len(values))
    except (TypeError, ValueError, OverflowError):
        times = np.array(list(map(_seconds, values)), dtype=np.float64)
    for unit in (1e3, 1e6, 1e9):
        times = np.where((times >= _FIRST_POST * unit) & (times < 2**32 * unit), times / unit, times)
    return np.where((times >= 0) & (times < 2**32), times, np.nan)


def _seconds(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    try:
        time = datetime.fromisoformat(str(value).removesuffix(" UTC"))
    except ValueError:
        return np.nan
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _distinct(items: Sequence[Item], field: str) -> tuple[list[str], IntArray]:
    """The field's distinct values as text, and each item's place among them."""
    values = list(map(attrgetter(field), items))
    if not set(map(type, values)) <= {str, type(None)}:
        values = [None if value is None else str(value) for value in values]
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    numbers = np.fromiter(map(places.__getitem__, values), dtype=np.int64, count=len(values))
    return [value or "" for value in places], numbers


def _keyed_hashes(texts: Sequence[str], key: bytes) -> IntArray:
    """Reddit ignores the case of account names."""
    keyed = hashlib.blake2s(key=key, digest_size=8)
    digests = []
    for text in map(str.lower, texts):
        if text in _SPECIAL_ACCOUNTS:
            digests.append(_SPECIAL_ACCOUNTS[text].to_bytes(8, "little"))
        else:
            hasher = keyed.copy()
            hasher.update(text.encode(errors="replace"))
            digests.append(hasher.digest())
    return np.frombuffer(b"".join(digests), dtype="<i8")


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * 86_400
