"""Tables for notebooks."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

_SHOWN_ROWS = 20


def html_table(rows: Sequence[Mapping[str, Any]], caption: str) -> str:
    if len(rows) > _SHOWN_ROWS:
        caption += f" (first {_SHOWN_ROWS} of {len(rows):,})"
    head = "".join(f"<th>{escape(name)}</th>" for name in (rows[0] if rows else ()))
    body = "".join(f"<tr>{''.join(map(_cell, row.values()))}</tr>" for row in rows[:_SHOWN_ROWS])
    return f"<table><caption>{escape(caption)}</caption><thead><tr>{head}</tr></thead>{body}</table>"


def _cell(value: Any) -> str:
    return f"<td>{escape(f'{value:.3f}' if isinstance(value, float) else str(value))}</td>"
