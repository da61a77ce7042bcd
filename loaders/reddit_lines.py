"""One chunk of dump lines to records. This is the part of a load that runs in parallel."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from subnom_db.model.arrays import IntArray
from subnom_db.model.errors import InputError
from subnom_db.model.reddit import AUTOMODERATOR, DELETED, RECORD, DumpOptions, Records

from . import reddit_scan as column
from .reddit_files import Chunk

# Reddit allows 21 characters, or `u_` and an account's 20.
MAX_SUBREDDIT_LENGTH = 100
_TEXTS = slice(column.SUBREDDIT, column.LINE)
_SPECIAL_ACCOUNTS = {"": DELETED, "[deleted]": DELETED, "[removed]": DELETED, "automoderator": AUTOMODERATOR}
WHAT_A_DUMP_IS = (
    "A dump is UTF-8 with one JSON object a line, and a compressed one ends in .zst, .bz2, .xz or .gz."
)


@dataclass(frozen=True)
class Parsed:
    path: Path
    line_count: int
    records: Records
    subreddits: list[str]
    subreddit_of_record: IntArray
    filtered: int
    without_subreddit: int
    broken: list[tuple[int, str]]
    """Each broken line's position in the chunk, and what is wrong with it."""


def parse_chunk(chunk: Chunk, options: DumpOptions, key: bytes) -> Parsed:
    rows, texts, line_count, broken = _read_rows(chunk)
    used, subreddit_of_row = np.unique(rows[:, column.SUBREDDIT], return_inverse=True)
    names = [texts[number].strip() for number in used.tolist()]
    named = np.array(
        [0 < len(name) <= MAX_SUBREDDIT_LENGTH and name.isprintable() for name in names], dtype=bool
    )
    kept = named[subreddit_of_row]
    named_count = int(kept.sum())
    if wanted := {name.casefold() for name in options.subreddits}:
        kept &= np.array([name.casefold() in wanted for name in names], dtype=bool)[subreddit_of_row]
    if options.since:
        kept &= rows[:, column.TIME] >= _midnight(options.since)
    if options.until:
        kept &= rows[:, column.TIME] < _midnight(options.until) + 86_400
    records = _records(rows if kept.all() else rows[kept], texts, key)
    return Parsed(
        chunk.path,
        line_count,
        records,
        names,
        subreddit_of_row[kept],
        named_count - len(records),
        len(rows) - named_count,
        broken,
    )


def _read_rows(chunk: Chunk) -> tuple[IntArray, list[str], int, list[tuple[int, str]]]:
    """Scan every line, and give those that the scan could not read a second chance through a parser."""
    rows, listed, line_count = column.scan(chunk.lines)
    try:
        texts: list[str] = _decode(listed)
    except ValueError:
        texts, rows[:, column.FAULT] = [""], column.NOT_AN_OBJECT
    doubtful = np.flatnonzero(rows[:, column.FAULT] != column.NO_FAULT)
    if not len(doubtful):
        return rows, texts, line_count, []
    failures = 0
    for start in range(0, len(doubtful), column.MAX_BROKEN_TOGETHER):
        some = doubtful[start : start + column.MAX_BROKEN_TOGETHER]
        spans = rows[some][:, [column.START, column.STOP]].tolist()
        again, listed, _ = column.scan(b"".join(_plain_line(chunk.lines[a:b]) + b"\n" for a, b in spans))
        again[:, _TEXTS] = again[:, _TEXTS] + len(texts)
        again[:, column.LINE] = rows[some, column.LINE]
        rows[some] = again
        texts += _decode(listed)
        failures += int((again[:, column.FAULT] != column.NO_FAULT).sum())
        if failures > column.MAX_BROKEN_TOGETHER:
            raise InputError(f"{chunk.path} has thousands of broken lines close together. {WHAT_A_DUMP_IS}")
    faulty = rows[:, column.FAULT] != column.NO_FAULT
    reasons = [f"its {name} is missing or malformed" for name in column.FIELDS] + ["it is not a JSON object"]
    reasons[column.TIME] = "its created_utc is not a number of seconds since 1970"
    broken = [(line, reasons[fault]) for line, fault in rows[faulty][:, [column.LINE, column.FAULT]].tolist()]
    return rows[~faulty], texts, line_count, broken


def _decode(data: bytes | bytearray) -> Any:
    # Dumps hold raw control characters, and some pad their lines with NUL.
    return json.loads(data.decode("utf-8-sig", errors="replace").strip("\0\r"), strict=False)


def _plain_line(line: bytearray) -> bytes:
    """The line's fields in their usual form, or `?` if it is no JSON object."""
    try:
        found = _decode(line)
    except (ValueError, RecursionError):
        return b"?"
    if not isinstance(found, dict):
        return b"?"
    fields = {name: found[name] for name in column.FIELDS if found.get(name) not in (None, "")}
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        fields["created_utc"] = int(float(fields["created_utc"]))
    for name in fields.keys() & column.FIELDS[column.SUBREDDIT :]:
        fields[name] = str(fields[name])
    return json.dumps(fields).encode()


def _records(rows: IntArray, texts: Sequence[str], key: bytes) -> Records:
    records = np.empty(len(rows), dtype=RECORD)
    for name, field in (
        ("id", column.ID),
        ("thread", column.THREAD),
        ("parent", column.PARENT),
        ("time", column.TIME),
    ):
        records[name] = rows[:, field]
    numbers = rows[:, column.AUTHOR : column.LINE]
    used = np.flatnonzero(np.bincount(numbers.ravel(), minlength=len(texts)))
    hashes = np.zeros(len(texts), dtype=np.int64)
    hashes[used] = _keyed_hashes([texts[number] for number in used.tolist()], key)
    records["account"], records["account_flair"], records["thread_flair"] = hashes[numbers].T
    return records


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
