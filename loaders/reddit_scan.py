"""Pick the eight fields that matter out of dump lines, without decoding the other hundred.

It hops between quotes and braces, 64 bytes at a time, and outside the GIL. A line that is in any way
unusual is only marked, and left to a JSON parser.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from subnom_db.model.arrays import IntArray
from subnom_db.model.reddit import SUBMISSION, TOP_LEVEL

FIELDS = (
    "id",
    "link_id",
    "parent_id",
    "created_utc",
    "subreddit",
    "author",
    "author_flair_text",
    "link_flair_text",
)
# The columns of a scanned row: one for each field, then where the line is and what is wrong with it.
ID, THREAD, PARENT, TIME, SUBREDDIT, AUTHOR, ACCOUNT_FLAIR, THREAD_FLAIR, LINE, START, STOP, FAULT = range(12)
NO_FAULT, NOT_AN_OBJECT = -1, len(FIELDS)
"""Any other fault is the column of a field that is missing or malformed."""

MAX_BROKEN_TOGETHER = 20_000
"""In one chunk. A scan may leave out the lines that follow more than these."""

_KEY_LENGTHS = np.array([len(name) for name in FIELDS])
_KEYS = np.array([list(name.encode().ljust(_KEY_LENGTHS.max())) for name in FIELDS], dtype=np.uint8)
# No two fields share both their length and their first letter.
_FIELD_BY_SHAPE = np.full((_KEY_LENGTHS.max() + 1, 256), -1, dtype=np.int8)
_FIELD_BY_SHAPE[_KEY_LENGTHS, _KEYS[:, 0]] = range(len(FIELDS))
_DIGITS = np.array([int(chr(byte), 36) if bytes([byte]).isalnum() else 36 for byte in range(256)])

_QUOTE, _BACKSLASH, _OPEN, _CLOSE, _BREAK = _MARKS = b'"\\{}\n'
_SPACE, _COLON, _COMMA, _POINT, _UNDERSCORE, _N, _T = b" :,._nt"
_WINDOW = 64
_ABSENT = -1
_SHORTEST_LINE = 24

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def _inlined(function: Function) -> Function:
    return cast(Function, numba.njit(inline="always")(function))


def scan(lines: bytes | bytearray) -> tuple[IntArray, bytes, int]:
    """A row for each line that is not blank, the distinct texts, and the number of lines.

    The texts are a JSON list that starts with "", and a row's text columns are positions in it.
    `lines` must end with a line break.
    """
    data = np.frombuffer(lines, dtype=np.uint8)
    data.flags.writeable = False
    line_count = int(np.count_nonzero(data == _BREAK))
    rows = np.empty(
        (min(line_count, len(data) // _SHORTEST_LINE + MAX_BROKEN_TOGETHER + 1), FAULT + 1), dtype=np.int64
    )
    rows = rows[: _find_values(data, rows)]
    _read_numbers(data, rows)
    return rows, b'[""' + _gather_texts(data, rows).tobytes() + b"]", line_count


def _emit_marks(_: Any, data: Any, at: Any) -> Any:
    """A bit for each of the 64 bytes from `at` that is a mark.

    LLVM picks the processor's vector instructions.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        window = ir.VectorType(ir.IntType(8), _WINDOW)
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        loaded = builder.load(
            builder.bitcast(builder.gep(first, [arguments[1]]), window.as_pointer()), align=1
        )
        found = ir.Constant(ir.VectorType(ir.IntType(1), _WINDOW), None)
        for mark in _MARKS:
            found = builder.or_(
                found, builder.icmp_unsigned("==", loaded, ir.Constant(window, [mark] * _WINDOW))
            )
        return builder.bitcast(found, ir.IntType(_WINDOW))

    return numba.int64(data, at), generate


_marks = intrinsic(_emit_marks)


@_inlined
def _skip_spaces(data: IntArray, at: int) -> int:
    while data[at] <= _SPACE and data[at] != _BREAK:
        at += 1
    return at


@_compiled
def _find_values(data: IntArray, rows: IntArray) -> int:
    """Put where each field's value starts in its column, and return the number of rows."""
    last_window = np.zeros(_WINDOW, dtype=np.uint8)
    last_window[: len(data) % _WINDOW] = data[len(data) - len(data) % _WINDOW :]
    values = np.full(len(FIELDS), _ABSENT)
    count = line = start = depth = objects = closed = 0
    opened = escaped = -1
    for base in range(0, len(data), _WINDOW):
        marks = _marks(data, base) if base + _WINDOW <= len(data) else _marks(last_window, 0)
        while marks:
            at = base + trailing_zeros(marks)
            marks &= marks - 1
            byte = data[np.uint64(at)]
            if byte == _QUOTE and at != escaped:
                if opened < 0:
                    opened = at + 1
                    continue
                length = at - opened
                if depth == 1 and length < len(_FIELD_BY_SHAPE):
                    field = _FIELD_BY_SHAPE[np.uint64(length), data[np.uint64(opened)]]
                    if field >= 0:
                        same = 1
                        while same < length and data[opened + same] == _KEYS[field, same]:
                            same += 1
                        colon = _skip_spaces(data, at + 1)
                        if same == length and data[colon] == _COLON:
                            values[field] = _skip_spaces(data, colon + 1)
                opened = -1
            elif byte == _BREAK:
                first = _skip_spaces(data, start)
                if first < at and count < len(rows):
                    whole = data[first] == _OPEN and objects == 1 and depth == 0 and opened < 0
                    for field in range(len(FIELDS)):
                        rows[count, field] = values[field]
                    rows[count, LINE], rows[count, START], rows[count, STOP] = line, start, at
                    rows[count, FAULT] = (
                        NO_FAULT if whole and _skip_spaces(data, closed) == at else NOT_AN_OBJECT
                    )
                    count += 1
                values[:] = _ABSENT
                line, start, depth, objects, opened = line + 1, at + 1, 0, 0, -1
            elif byte == _BACKSLASH:
                if at != escaped:
                    escaped = at + 1
            elif opened < 0 and byte != _QUOTE:
                depth += 1 if byte == _OPEN else -1
                if depth == 0:
                    objects, closed = objects + 1, at + 1
    return count


@_compiled
def _number(data: IntArray, at: int, is_time: bool) -> tuple[int, int]:
    """An id or a time, negative if malformed, and the N of any `tN_` before it. A bare number is decimal."""
    quoted = data[at] == _QUOTE
    at += quoted
    base, kind = 36 if quoted and not is_time else 10, 0
    if base == 36 and data[at] == _T and _DIGITS[data[at + 1]] < 10 and data[at + 2] == _UNDERSCORE:
        kind = _DIGITS[data[at + 1]]
        at += 3
    first, value = at, 0
    while _DIGITS[data[at]] < base:
        value = value * base + _DIGITS[data[at]]
        at += 1
    fits = 0 < at - first <= (12 if base == 36 else 18) and not (is_time and value >= 2**32)
    if base == 10 and data[at] == _POINT:
        at += 1
        while _DIGITS[data[at]] < 10:
            at += 1
    after = data[_skip_spaces(data, at)]
    ends = data[at] == _QUOTE if quoted else after in (_COMMA, _CLOSE)
    return (value if fits and ends else -1), kind


@_compiled
def _read_numbers(data: IntArray, rows: IntArray) -> None:
    """Replace the places of the ids and the time with their values, and mark the faults."""
    for index in range(len(rows)):
        if rows[index, FAULT] != NO_FAULT:
            continue
        parent_kind = 0
        for field in range(len(FIELDS) - 1, -1, -1):
            at = rows[index, field]
            if at == _ABSENT or data[at] == _N:
                rows[index, field] = _ABSENT
                if field in (ID, TIME):
                    rows[index, FAULT] = field
            elif field >= SUBREDDIT:
                if data[at] != _QUOTE:
                    rows[index, FAULT] = field
            else:
                rows[index, field], kind = _number(data, at, field == TIME)
                if rows[index, field] < 0:
                    rows[index, FAULT] = field
                elif field == PARENT:
                    parent_kind = kind
        thread, parent = rows[index, THREAD], rows[index, PARENT]
        if thread == _ABSENT and parent == _ABSENT:
            rows[index, THREAD], rows[index, PARENT] = rows[index, ID], SUBMISSION
        elif parent == _ABSENT or parent_kind == 3 or (parent_kind == 0 and parent == thread):
            rows[index, THREAD], rows[index, PARENT] = parent if thread == _ABSENT else thread, TOP_LEVEL
        elif thread == _ABSENT:
            rows[index, FAULT] = THREAD


@_compiled
def _gather_texts(data: IntArray, rows: IntArray) -> IntArray:
    """Replace the place of each text with its number, and return the distinct texts, each after a comma."""
    texts = np.empty(len(data), dtype=np.uint8)
    ends = np.zeros(4 * len(rows) + 1, dtype=np.int64)
    slots = np.zeros(8 * len(rows) + 1, dtype=np.int32)
    count = 0
    for index in range(len(rows)):
        for field in range(SUBREDDIT, len(FIELDS)):
            start = rows[index, field]
            rows[index, field] = 0
            if start == _ABSENT or rows[index, FAULT] != NO_FAULT:
                continue
            stop, digest = start + 1, 0
            while stop < rows[index, STOP] and data[stop] != _QUOTE:
                digest = (digest ^ data[stop]) * 0x100000001B3
                stop += 2 if data[stop] == _BACKSLASH else 1
            length = min(stop, rows[index, STOP]) + 1 - start
            slot = (digest ^ digest >> 29) % len(slots)
            while slots[slot] != 0:
                known, same = ends[slots[slot] - 1] + 1, 0
                if ends[slots[slot]] - known == length:
                    while same < length and texts[known + same] == data[start + same]:
                        same += 1
                if same == length:
                    break
                slot = (slot + 1) % len(slots)
            if slots[slot] == 0:
                texts[ends[count]] = _COMMA
                for offset in range(length):
                    texts[ends[count] + 1 + offset] = data[start + offset]
                count += 1
                slots[slot], ends[count] = count, ends[count - 1] + 1 + length
            rows[index, field] = slots[slot]
    return texts[: ends[count]]
