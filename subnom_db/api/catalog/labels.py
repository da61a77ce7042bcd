"""How pictures show a type, an amount and a time."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from zlib import crc32

import numpy as np

from ...model.arrays import Column, FloatArray
from ...model.graph import Graph

# Each stands out on a light and on a dark page.
_COLOURS = (
    *("#3b7ddd", "#e0862b", "#1fa187", "#c868b4", "#b3a416", "#56b4e9"),
    *("#8f6b4a", "#8b7be8", "#dc5a5a", "#7cb342", "#7d8fa3", "#f0a3b5"),
)
# A count of steps, days or years stays far below the Unix time of March 1973.
_LEAST_UNIX_TIME, _GREATEST_UNIX_TIME = 1e8, 1e11


def palette(graph: Graph) -> dict[str, str]:
    """A colour for each type of vertex. It follows from the name, unless another type has that one."""
    return colours_for(map(":".join, graph.vertex_types.labels if graph.vertex_types else ()))


def colours_for(types: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in sorted(filter(None, types)):
        start, taken = crc32(name.encode()) % len(_COLOURS), set(found.values())
        choices = _COLOURS[start:] + _COLOURS[:start]
        found[name] = next((colour for colour in choices if colour not in taken), choices[0])
    return found


def amount_column(columns: Mapping[str, Column]) -> Column | None:
    named = (column for name, column in columns.items() if "amount" in name.casefold())
    return next((column for column in named if column.dtype.kind in "iuf"), None)


def amounts(graph: Graph) -> FloatArray:
    """For each edge, its property called amount, or else its weight. An edge with no weight has 1."""
    column = amount_column(graph.edge_properties)
    return np.where(graph.weights == 1, np.nan, graph.weights) if column is None else column.astype(float)


def amount_in_words(amount: float) -> str:
    """
    >>> [amount_in_words(each) for each in (9500.0, 1011.09, 0.000123456, float("nan"))]
    ['9,500', '1,011.09', '0.000123', '']
    """
    if not math.isfinite(amount):
        return ""
    return f"{amount:.3g}" if abs(amount) < 1 else f"{amount:,.2f}".removesuffix(".00")


def time_in_words(time: float, name: str | None) -> str:
    """A date, in UTC, or a count of whatever the column `name` counts.

    >>> time_in_words(1_700_000_000, "time"), time_in_words(12, "day")
    ('14 Nov 2023 22:13', 'day 12')
    """
    if not math.isfinite(time):
        return ""
    if not _LEAST_UNIX_TIME <= abs(time) < _GREATEST_UNIX_TIME or time < -_GREATEST_UNIX_TIME / 2:
        return f"{name} {time:.10g}"
    moment = datetime.fromtimestamp(time, UTC)
    return f"{moment.day} {moment:%b %Y %H:%M}".removesuffix(" 00:00")
