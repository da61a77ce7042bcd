"""The shapes in which people have Reddit data: JSON lines, JSON documents, CSV and Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_LINE_BYTES
from subnom_db.model.progress import Advance

from .reddit_files import read_pieces

MAX_DOCUMENT_BYTES = 2**30
"""Of a JSON array or listing, which is decoded whole."""
MAX_BROKEN_TOGETHER = 20_000
WHAT_A_DUMP_IS = (
    "Reddit data is UTF-8: one JSON object a line, a JSON array or listing, or CSV or Parquet with the "
    "columns id, subreddit and created_utc. A permalink can stand for the first two. An archive ends in "
    ".zst, .zst_blocks, .bz2, .xz or .gz."
)

_ROWS_AT_ONCE = 50_000
_LINK_COLUMNS = ("permalink", "link", "url")
_PERMALINK = re.compile(r"/r/([^/]+)/comments/(\w+)(?:/[^/?#]*/(\w+))?")
_DOCUMENT = re.compile(rb'\s*(\[|\{\s*(\n|"(data|kind|metadata)"))')
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Item(msgspec.Struct, gc=False):
    """The fields of a comment or submission that matter. Their types differ from era to era."""

    id: Any = None
    link_id: Any = None
    parent_id: Any = None
    created_utc: Any = None
    subreddit: Any = None
    author: Any = None
    author_flair_text: Any = None
    link_flair_text: Any = None
    # Only whether these are there matters, so they stay undecoded.
    body: msgspec.Raw = msgspec.Raw()
    title: msgspec.Raw = msgspec.Raw()


class _Wrapped(Item, gc=False):
    """An item, or one of the wrappers that the APIs put around items."""

    kind: Any = None
    data: "_Wrapped | list[_Wrapped] | None" = None
    children: "list[_Wrapped | str] | None" = None
    replies: "_Wrapped | list[_Wrapped | str] | str | int | None" = None


_LINE = msgspec.json.Decoder(Item)
_DOCUMENTS = msgspec.json.Decoder(_Wrapped | list[_Wrapped | list[_Wrapped]])


@dataclass(frozen=True)
class Chunk:
    path: Path
    content: bytearray | Sequence[Item | None]
    """Whole lines of JSON, which are left for a worker to decode, or items. None is an unreadable one."""
    unit: str = "line"
    """What messages count."""

    def items(self) -> tuple[Sequence[Item | None], Sequence[int], int]:
        """The items, each one's position, and the number of positions, blank lines included."""
        if not isinstance(self.content, bytearray):
            return self.content, range(len(self.content)), len(self.content)
        count = self.content.count(b"\n")
        try:
            if len(items := _LINE.decode_lines(self.content)) == count:
                return items, range(count), count
        except (ValueError, RecursionError):
            pass
        found: dict[int, Item | None] = {}
        failures = 0
        for place, line in enumerate(io.BytesIO(self.content)):
            if line.strip(b"\0 \t\r\n"):
                found[place] = _decode_line(line)
                if (failures := failures + (found[place] is None)) > MAX_BROKEN_TOGETHER:
                    raise InputError(f"{self.path} has thousands of broken lines. {WHAT_A_DUMP_IS}")
        return list(found.values()), list(found), count


def read_chunks(path: Path, advance: Advance) -> Iterator[Chunk]:
    """Report the bytes taken from the file to `advance`."""
    if path.suffix.lower() == ".parquet":
        yield from _chunks(path, _parquet_items(path), "row")
        return advance(path.stat().st_size)
    pieces = read_pieces(path, advance)
    head = next(pieces, bytearray()).removeprefix(_BYTE_ORDER_MARK)
    pieces = chain([head], pieces)
    if _DOCUMENT.match(head):
        yield from _chunks(path, _document_items(path, pieces), "item")
    elif separator := _separator(head):
        yield from _chunks(path, _table_items(path, _whole_lines(path, pieces), separator), "row")
    else:
        yield from (Chunk(path, lines) for lines in _whole_lines(path, pieces))


def _chunks(path: Path, items: Iterator[Item | None], unit: str) -> Iterator[Chunk]:
    while some := list(islice(items, _ROWS_AT_ONCE)):
        yield Chunk(path, some, unit)


def _whole_lines(path: Path, pieces: Iterable[bytearray]) -> Iterator[bytearray]:
    rest = bytearray()
    for piece in pieces:
        first_break, end = piece.find(b"\n"), piece.rfind(b"\n") + 1
        if len(rest) + (first_break if end else len(piece)) > MAX_LINE_BYTES:
            raise LimitError(
                f"{path} has a line of more than {MAX_LINE_BYTES // 2**20} MiB. {WHAT_A_DUMP_IS}"
            )
        if end:
            yield rest + memoryview(piece)[:end]
        rest = piece[end:] if end else rest + piece
    if rest:
        yield rest + b"\n"


def _decode_line(line: bytes) -> Item | None:
    try:
        return _LINE.decode(line)
    except (ValueError, RecursionError):
        pass
    try:
        # Dumps hold raw control characters and halves of surrogate pairs, and some pad their lines with NUL.
        found = json.loads(line.decode("utf-8-sig", errors="replace").strip("\0\r\n"), strict=False)
        return _LINE.decode(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _document_items(path: Path, pieces: Iterable[bytearray]) -> Iterator[Item]:
    data = bytearray()
    for piece in pieces:
        data += piece
        if len(data) > MAX_DOCUMENT_BYTES:
            raise LimitError(
                f"{path} is one JSON document of more than {MAX_DOCUMENT_BYTES // 2**30} GiB. "
                "Save it with one object a line."
            )
    try:
        waiting: list[Any] = [_DOCUMENTS.decode_lines(data)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON array or listing of Reddit data: {error}.") from None
    while waiting:
        found = waiting.pop()
        if isinstance(found, list):
            waiting += reversed(found)
        # The kind `more` stands for comments that were not fetched.
        elif isinstance(found, _Wrapped) and found.kind != "more":
            waiting += [found.replies, found.children, found.data]
            if found.data is None and found.children is None:
                yield Item(*msgspec.structs.astuple(found)[: len(Item.__struct_fields__)])


def _separator(head: bytearray) -> str | None:
    """That of a table whose header has any of the column names that are read."""
    header = head[: 2**16].decode(errors="replace").partition("\n")[0].lower()
    if header.lstrip("\0 ").startswith("{"):
        return None
    known = {*Item.__struct_fields__, *_LINK_COLUMNS, "created"}
    return next(
        (mark for mark in ",\t;" if len({name.strip('" \r') for name in header.split(mark)} & known) > 1),
        None,
    )


def _table_columns(path: Path, names: Sequence[str]) -> list[str | None]:
    """The column for each field of `Item`, and then that of permalinks if it is needed in place of ids."""
    columns = {name: name if name in names else None for name in Item.__struct_fields__}
    columns["created_utc"] = next((name for name in ("created_utc", "created") if name in names), None)
    link = None
    if not (columns["id"] and columns["subreddit"]):
        link = next((name for name in _LINK_COLUMNS if name in names), None)
    needed = ("created_utc",) if link else ("id", "subreddit", "created_utc")
    if missing := [name for name in needed if columns[name] is None]:
        raise InputError(f"{path} has no column {' or '.join(missing)}. {WHAT_A_DUMP_IS}")
    return [*columns.values(), link]


def _table_items(path: Path, pieces: Iterable[bytearray], separator: str) -> Iterator[Item | None]:
    # The library's own limit of 128 KiB is below that of a long post with its HTML.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    lines = (line for piece in pieces for line in io.StringIO(piece.decode(errors="replace"), newline=""))
    rows, line = csv.reader(lines, delimiter=separator, strict=True), 1
    try:
        header = [name.strip().lower() for name in next(rows)]
        columns = [header.index(name) if name else -1 for name in _table_columns(path, header)]
        for row in filter(any, rows):
            whole, line = len(row) == len(header), rows.line_num
            row.append("")
            yield _table_item([row[column] or None for column in columns]) if whole else None
    except csv.Error as error:
        raise InputError(f"{path}, line {line + 1}: {error}. A quote may be left open.") from None


def _parquet_items(path: Path) -> Iterator[Item]:
    try:
        table = pl.scan_parquet(path, glob=False).rename(str.lower)
        names = _table_columns(path, table.collect_schema().names())
        columns = [
            (pl.col(name) if name else pl.lit(None)).alias(str(place)) for place, name in enumerate(names)
        ]
        columns[-3:-1] = [column.cast(pl.String).str.len_bytes() > 0 for column in columns[-3:-1]]
        for start in range(0, table.select(pl.len()).collect().item(), 10 * _ROWS_AT_ONCE):
            yield from map(
                _table_item, table.slice(start, 10 * _ROWS_AT_ONCE).select(columns).collect().iter_rows()
            )
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _table_item(values: Sequence[Any]) -> Item:
    *fields, body, title, link = values
    item = Item(*fields, *(msgspec.Raw(b"1" if text else b"") for text in (body, title)))
    if found := _PERMALINK.search(str(link or "")):
        item.subreddit, thread, comment = found.groups()
        item.id = f"t1_{comment}" if comment else item.id or thread
        if comment:
            item.link_id = f"t3_{thread}"
    if isinstance(item.author, str):
        item.author = item.author.removeprefix("/").removeprefix("u/")
    # R writes a missing value as NA. A table cannot tell a number from text, but beside a thread's id with
    # its prefix, a parent's id without one is the number that some dumps give.
    for name in ("link_id", "parent_id", "author_flair_text", "link_flair_text"):
        if getattr(item, name) == "NA":
            setattr(item, name, None)
    if str(item.parent_id).isdecimal() and str(item.link_id).startswith("t3_"):
        item.parent_id = int(str(item.parent_id)[:20])
    return item
