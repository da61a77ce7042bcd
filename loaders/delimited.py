"""Text with separators becomes a grid of cells."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np
import polars as pl

from subnom_db.assembly.table import Table
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reading import ReadOptions

from .formulas import unescape_cells
from .grid import SAMPLE_ROWS, first_row, without_extras
from .source import Source
from .text import contains, substitute

MAX_COLUMNS = 100_000
_SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_CHARACTERS = 2**16
_QUOTED = r'("[^"]*")'
_REMARK = r"(?:[#%]+(?: [^\n]*)?|sep=.|```\w*)"
_NETWORKX_LINE = re.compile(r"\S+ \S+ \{.*\}\s*")


def read_cells(source: Source, options: ReadOptions, is_header: Callable[[Sequence[str]], bool]) -> Table:
    """Every cell as text, from the header or else the first row of data. Titles and remarks are left out."""
    text = source.lines(options.encoding)
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(
            f"{source.name}, line {line}: a NUL character, which no text table holds. "
            "Remove it, or name the file's format with --file-format."
        )
    lines = _sample(text)
    if (data := [line for line in lines if not _is_remark(line)]) and all(
        map(_NETWORKX_LINE.fullmatch, data)
    ):
        text = substitute(text, r"(?m) \{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*$", " ${1}")
        lines = _sample(text)
    separator = _given_separator(options) or _separator(lines, is_header)
    rows = [_split(line, separator) for line in lines]
    # A header may be written as a remark, as numpy and SNAP do.
    headers = [_split(line.lstrip("#% "), separator) for line in lines]
    rows = [
        (header if is_header(header) and len(header) > 1 and line.count(" ") <= len(header) + 1 else [])
        if _is_remark(line)
        else row
        for line, row, header in zip(lines, rows, headers, strict=True)
    ]
    start = first_row(rows, is_header)
    if start is None:
        raise InputError(f"{source.name} holds no table.")
    text = text[sum(len(line) + 1 for line in lines[:start]) :]
    if _is_remark(lines[start]):
        text = text.lstrip("#% ")
    width = max(map(len, rows[start:]))
    frame = _parse(_tidy(text, separator, width), separator, width, source.name, start)
    if '"' not in text and separator != " " and _is_padded(text, separator):
        frame = frame.select(pl.all().str.strip_chars().replace("", None))
    if "'" in text:
        frame = unescape_cells(frame)
    lines_read = np.arange(start + 1, start + 1 + frame.height)
    semicolons = separator == ";"
    table = Table(frame, source.name, lines_read, "line", False, options.decimal, semicolons)
    return without_extras(table)


def _sample(text: str) -> list[str]:
    end = text.find("\n", _SAMPLE_CHARACTERS)
    end = end if end < 0 else text.find("\n", end + 1)
    return (text if end < 0 else text[:end]).split("\n")[:SAMPLE_ROWS]


def _is_remark(line: str) -> bool:
    return not line.strip() or re.fullmatch(_REMARK, line.rstrip()) is not None


def _given_separator(options: ReadOptions) -> str | None:
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError("--separator takes one ASCII character, or the word tab or space.")
    return separator


def _separator(lines: list[str], is_header: Callable[[Sequence[str]], bool]) -> str:
    lines = [line for line in lines if not _is_remark(line)]
    for line in lines[:30]:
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


def _tidy(text: str, separator: str, width: int) -> str:
    """Empty the remarks and remove padding, outside quotes. Every line keeps its number."""
    if any(mark in text and f"\n{mark}" in text for mark in "#%`"):
        unseparated = rf"|[#%][^\n\x{ord(separator):02x}]*" if width > 1 else ""
        text = substitute(text, rf"(?m){_QUOTED}|^(?:{_REMARK}{unseparated})\r?$", "${1}")
    if separator == " ":
        if contains(text, r"\t|  |^ | $|\n | [\r\n]"):
            quoted = _QUOTED + "|" if '"' in text else ""
            if quoted:
                text = substitute(text, rf"(?m){quoted}^[ \t]+|[ \t]+\r?$", "${1}")
                return substitute(text, rf"{quoted}[ \t]*( )|[ \t]*(\t)", "${1}${2}${3}").replace("\t", " ")
            return substitute(substitute(text, r"[ \t]{2,}|\t", " "), r"(?m)^ | \r?$", "")
    elif '"' in text and _is_padded(text, separator):
        blank, edge = _blank(separator), rf"[\r\n\x{ord(separator):02x}]"
        pattern = rf"{_QUOTED}|{blank}+({edge}|$){blank}*|({edge}|^){blank}+"
        return substitute(text, pattern, "${1}${2}${3}")
    return text


def _parse(text: str, separator: str, width: int, name: str, skipped: int) -> pl.DataFrame:
    _check_shape(text, width, name)
    header = separator.join(f'"{column}"' for column in range(width))
    try:
        frame = pl.read_csv(f"{header}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        frame = _parse_irregular(text, separator, name, skipped)
    return frame.select(pl.all().replace("", None)) if '""' in text else frame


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
            f"{name}, line {skipped + line + 1}: {error}. Close each quoted field, and double any quote inside it."
        ) from None
    _check_shape(text, max(map(len, rows), default=0), name)
    columns = {str(place): cells for place, cells in enumerate(zip_longest(*rows))}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).select(pl.all().replace("", None))


def _check_shape(text: str, width: int, name: str) -> None:
    """A grid is as wide as its longest row, so one long row must not make a small file fill the memory."""
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has a row of {width:,} fields; the limit is {MAX_COLUMNS:,}.")
    if width > 8 and width * text.count("\n") > 8 * len(text) + 10**6:
        raise LimitError(f"{name} has a row of {width:,} fields, far more than its other rows.")
