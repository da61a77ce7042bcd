"""Text with separators becomes a grid of cells."""

import csv
import io
import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import polars as pl

from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reading import ReadOptions

from .formulas import unescape_cells
from .grid import SAMPLE_ROWS, HeaderTest, first_row, without_extras
from .source import InputFile
from .text import contains, substitute

MAX_COLUMNS = 100_000
_SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_CHARACTERS = 2**13
_QUOTED = r'("[^"]*")'
_REMARK = r"(?:[#%]+(?: [^\n]*)?|sep=.|```\w*)"
_PREAMBLE = re.compile(rf"(?:{_REMARK}?\r?\n)*+")
_NETWORKX_LINE = re.compile(r"\S+ \S+ \{.*\}\s*")


def read_cells(source: InputFile, options: ReadOptions, is_header: HeaderTest) -> Table:
    """Every cell as text, from the header or else the first row of data. Titles and remarks are left out."""
    text = source.lines(options.encoding)
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(
            f"{source.name}, line {line}: a NUL character, which no text table holds. "
            "Remove it, or name the file's format with `file_format`."
        )
    skipped, text = _skip_preamble(text)
    lines = _sample(text)
    data = [line for line in lines if not _is_remark(line)]
    if data and all(map(_NETWORKX_LINE.fullmatch, data)):
        text = substitute(text, r"(?m) \{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*$", " ${1}")
        lines = _sample(text)
    separator = _given_separator(options) or _separator(lines, is_header)
    rows = [_row(line, separator, is_header) for line in lines]
    start = first_row(rows, is_header)
    if start is None:
        raise InputError(f"{source.name} holds no table.")
    text = text[sum(len(line) + 1 for line in lines[:start]) :]
    if _is_remark(lines[start]):
        text = text.lstrip("#% ")
    skipped += start
    frame = _cells(text, separator, max(map(len, rows[start:])), source.name, skipped)
    numbers = np.arange(skipped + 1, skipped + 1 + frame.height, dtype=np.int32)
    # BIDS writes n/a for no value. R writes NA, and quotes the name "NA".
    missing = next((word for word in ("n/a", "NA") if word in text and f'"{word}"' not in text), None)
    table = Table(frame, source.name, numbers, "line", False, options.decimal, separator == ";")
    return without_extras(replace(table, missing=missing, skipped=skipped))


def _skip_preamble(text: str) -> tuple[int, str]:
    """Pass over a long run of remarks, all but its end, which may be the header."""
    run = _PREAMBLE.match(text)
    start = run.end() if run else 0
    for _ in range(4):
        start = text.rfind("\n", 0, max(start - 1, 0)) + 1
    return text.count("\n", 0, start), text[start:]


def _sample(text: str) -> list[str]:
    lines: list[str] = []
    start = 0
    while start <= len(text) and len(lines) < (SAMPLE_ROWS if start < _SAMPLE_CHARACTERS else 6):
        end = text.find("\n", start)
        lines.append(text[start:] if end < 0 else text[start:end])
        start += len(lines[-1]) + 1
    return lines


def _row(line: str, separator: str, is_header: HeaderTest) -> list[str]:
    if not _is_remark(line):
        return _split(line, separator)
    # A header may be written as a remark, as numpy and SNAP do. A sentence has more words than fields.
    cells = _split(line.lstrip("#% "), separator)
    is_sentence = line.count(" ") > len(cells) + 1 or (separator == " " and len(cells) > 4)
    return cells if len(cells) > 1 and not is_sentence and is_header(cells) else []


def _cells(text: str, separator: str, width: int, name: str, skipped: int) -> pl.DataFrame:
    text = _without_remarks(text, separator, width)
    if separator == " ":
        # Extra spaces show as empty cells, so a file that has none is never searched for them.
        aligned = "\t" in text or "  " in text[:_SAMPLE_CHARACTERS]
        if aligned or any((frame := _parse(text, " ", width, name, skipped)).null_count().row(0)):
            frame = _parse(_with_single_spaces(text), " ", width, name, skipped)
    elif not _is_padded(text, separator):
        frame = _parse(text, separator, width, name, skipped)
    elif '"' in text:
        frame = _parse(_without_padding(text, separator), separator, width, name, skipped)
    else:
        frame = _parse(text, separator, width, name, skipped)
        frame = frame.select(pl.all().str.strip_chars().replace("", None))
    return unescape_cells(frame) if "'" in text else frame


def _is_remark(line: str) -> bool:
    return not line.strip() or (line[0] in "#%s`" and re.fullmatch(_REMARK, line.rstrip()) is not None)


def _given_separator(options: ReadOptions) -> str | None:
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError("`separator` takes one ASCII character, or the word tab or space.")
    return separator


def _separator(lines: list[str], is_header: HeaderTest) -> str:
    lines = [line for line in lines if not _is_remark(line)]
    for line in lines[:20]:
        for separator in _SEPARATORS:
            if separator in line and len(cells := _split(line, separator)) > 1 and is_header(cells):
                return separator
    bare = [re.sub(_QUOTED, "q", line).strip(" \r") for line in lines]
    if all(re.fullmatch(r"[^\s,;]+ +[^\s,;]+( +-?\d+(,\d+)?)+", line) for line in bare[1:] or bare):
        return " "
    uses = {separator: sum(separator in line for line in bare) for separator in _SEPARATORS}
    best = max(uses, key=uses.__getitem__)
    if best == "\t" and len({len(line.split()) for line in bare}) == 1:
        # Columns that were lined up with several tabs, or with both tabs and spaces.
        uneven = len({line.count("\t") for line in bare}) > 1 and any(
            "\t\t" in line or " " in line for line in bare
        )
        if uneven or all(re.search(r"(?:^|\t)[-\d.]+ +[-\d.]+(?:$|\s)", line) for line in bare):
            return " "
    if 2 * uses[best] >= len(bare):
        return best
    return " " if 2 * sum(len(line.split()) > 1 for line in bare) >= len(bare) else ","


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line.rstrip("\r")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _blank(separator: str) -> str:
    return rf"[^\S\r\n\x{ord(separator):02x}]"


def _is_padded(text: str, separator: str) -> bool:
    if text.isascii() and " " not in text and (separator == "\t" or "\t" not in text):
        return False
    blank, edge = _blank(separator), rf"[\r\n\x{ord(separator):02x}]"
    return contains(text, rf"{blank}{edge}|{edge}{blank}|^{blank}|{blank}$")


def _without_remarks(text: str, separator: str, width: int) -> str:
    """Remarks become empty lines, so that every line keeps its number."""
    if not any(mark in text and f"\n{mark}" in text for mark in "#%`"):
        return text
    mark = rf"\x{ord(separator):02x}"
    unseparated = rf"|[#%][^\n{mark}]*" if width > 1 else ""
    # A row with all its fields stays, since a name can start as a remark does.
    field = rf'(?:"[^"]*"|[^\n"{mark}])*'
    full = rf"|(^[#%]{field}(?:{mark}{field}){{{min(width, 50) - 1}}}{'.*' * (width > 50)}$)" * (
        separator != " " and width > 1
    )
    return substitute(text, rf"(?m){_QUOTED}{full}|^(?:{_REMARK}{unseparated})\r?$", "${1}${2}")


def _with_single_spaces(text: str) -> str:
    if '"' not in text:
        return substitute(substitute(text, r"[ \t]{2,}|\t", " "), r"(?m)^ | \r?$", "")
    text = substitute(text.replace("\t", " "), rf"(?m){_QUOTED}|^ +| +\r?$", "${1}")
    return substitute(text, rf"{_QUOTED}|( ) +", "${1}${2}")


def _without_padding(text: str, separator: str) -> str:
    blank, edge = _blank(separator), rf"[\r\n\x{ord(separator):02x}]"
    return substitute(text, rf"{_QUOTED}|{blank}+({edge}|$){blank}*|({edge}|^){blank}+", "${1}${2}${3}")


def _parse(text: str, separator: str, width: int, name: str, skipped: int) -> pl.DataFrame:
    _check_shape(text, width, name)
    try:
        frame = pl.read_csv(text.encode(), has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        frame = _parse_irregular(text, separator, name, skipped)
    return frame.select(pl.all().replace("", None)) if '"' in text else frame


def _parse_irregular(text: str, separator: str, name: str, skipped: int) -> pl.DataFrame:
    """Rows of unequal length and quotes inside a name, which polars refuses without saying where."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    line = 0
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {skipped + line + 1}: {error}. "
            "Close each quoted field, and double any quote inside it."
        ) from None
    _check_shape(text, max(map(len, rows), default=0), name)
    columns = {str(place): cells for place, cells in enumerate(zip_longest(*rows))}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).select(pl.all().replace("", None))


def _check_shape(text: str, width: int, name: str) -> None:
    """A grid is as wide as its longest row, so one long row must not make a small file fill the memory."""
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has a row of {width:,} fields; the limit is {MAX_COLUMNS:,}.")
    if (width + 16) * text.count("\n") > 8 * len(text) + 10**7:
        raise LimitError(
            f"{name} is nearly all empty: a row has far more fields than most, or lines are blank."
        )
