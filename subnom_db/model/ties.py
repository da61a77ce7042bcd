"""Edges as people read them: by their ends' names, with their types, amounts and dates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np

from .arrays import Column, FloatArray, IntArray
from .graph import Graph

MAX_TIES = 60
"""More than this are not read one by one."""
# Times are Unix seconds or steps. No count of steps is as large as the seconds from 1973 to the year 9999.
_DATES = (1e8, 2.5e11)


@dataclass(frozen=True)
class Tie:
    """One edge. What the graph does not record is None."""

    source: str
    target: str
    type: str | None
    amount: float | None
    time: str | None
    """A date and time in UTC, or a step."""
    words: str


def ties_of(graph: Graph, edges: IntArray | None = None) -> tuple[Tie, ...]:
    """The first `MAX_TIES` of `edges`, by default all, in order of time or else the heaviest first.

    >>> paid = Graph.from_adjacency([[0, 1200], [0, 0]], ids=["Ann", "Bo"])
    >>> ties_of(paid)[0].words
    'Ann → Bo: 1,200'
    """
    edges = np.arange(graph.n_edges) if edges is None else edges
    key = -np.abs(graph.weights[edges]) if graph.times is None else graph.times[edges]
    edges = edges[np.argsort(key, kind="stable")[:MAX_TIES]]
    return tuple(map(partial(_tie, graph), edges.tolist(), amounts(graph, edges).tolist()))


def ties_between(graph: Graph, vertex: int, others: IntArray) -> tuple[Tie, ...]:
    """The edges that join `vertex` to any of `others`, either way."""
    edges = np.flatnonzero((graph.sources == vertex) != (graph.targets == vertex))
    far_ends = graph.sources[edges] + graph.targets[edges] - vertex
    return ties_of(graph, edges[np.isin(far_ends, others)])


def amount_column(columns: Mapping[str, Column]) -> Column | None:
    named = (columns[name] for name in columns if "amount" in name.casefold())
    return next((column for column in named if column.dtype.kind in "iuf"), None)


def amounts(graph: Graph, edges: IntArray) -> FloatArray:
    """For each edge, its property called amount, or else its weight. An edge with no weight has 1."""
    column, weights = amount_column(graph.edge_properties), graph.weights[edges]
    return np.where(weights == 1, np.nan, weights) if column is None else column[edges].astype(float)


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
    ('2023-11-14 22:13', 'day 12')
    """
    if _DATES[0] <= time < _DATES[1]:
        return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{name} {time:.10g}" if math.isfinite(time) else ""


def _tie(graph: Graph, edge: int, amount: float) -> Tie:
    source, target = graph.caption(graph.sources[edge]), graph.caption(graph.targets[edge])
    kind = (graph.edge_types and graph.edge_types.name(edge)) or None
    time = "" if graph.times is None else time_in_words(graph.times[edge], graph.time_name)
    line = (f"–{kind}" if kind else "") + ("→" if graph.directed else "–")
    details = ", ".join(filter(None, [amount_in_words(amount), time]))
    words = f"{source} {line} {target}" + (f": {details}" if details else "")
    return Tie(source, target, kind, None if math.isnan(amount) else amount, time or None, words)
