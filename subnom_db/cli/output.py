"""Standard output: results as a table, JSON or CSV."""

import csv
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import click
import msgspec

from ..model.text import for_spreadsheet, for_terminal

# Terminals act on these too, though JSON need not escape them.
_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)


def print_json(value: Any) -> None:
    """Dataclasses, dates and numpy values can be in `value`. NaN becomes null."""
    encoded = msgspec.json.encode(value, enc_hook=lambda other: other.tolist())
    text = msgspec.json.format(encoded, indent=2).decode()
    click.echo(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def print_rows(
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str],
    output_format: str,
    *,
    table_columns: Sequence[str] | None = None,
) -> None:
    """Print `columns` of each row. A table can show fewer, to fit a terminal."""
    if output_format == "json":
        print_json([{name: row[name] for name in columns} for row in rows])
    elif output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        lines = chain([columns], ([_csv_cell(row[name]) for name in columns] for row in rows))
        # A file or a pipe gets names exactly.
        shown = for_terminal if sys.stdout.isatty() else str
        writer.writerows([shown(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
    else:
        _print_table(list(rows), table_columns or columns)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool | list | tuple | dict):
        return msgspec.json.encode(value).decode()
    return for_spreadsheet(value) if isinstance(value, str) else value


def _print_table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Nothing is cut or wrapped, so that an address can be copied."""
    aligned = []
    for name in columns:
        values = [row[name] for row in rows]
        cells = [for_terminal(name), *map(_table_cell, values)]
        numeric = any(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
        width = max(map(len, cells))
        aligned.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    header, *body = ("  ".join(line).rstrip() for line in zip(*aligned, strict=True))
    click.echo("\n".join([click.style(header, bold=True), *body]))


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_table_cell, value))
    return for_terminal(str(value))
