"""Edges as people read them: by their ends' names, with their types, amounts and dates."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from .arrays import IntArray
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
    return tuple(_tie(graph, edge) for edge in edges[np.argsort(key, kind="stable")[:MAX_TIES]].tolist())


def ties_between(graph: Graph, vertex: int, others: IntArray) -> tuple[Tie, ...]:
    """The edges that join `vertex` to any of `others`, either way."""
    edges = np.flatnonzero((graph.sources == vertex) != (graph.targets == vertex))
    far_ends = graph.sources[edges] + graph.targets[edges] - vertex
    return ties_of(graph, edges[np.isin(far_ends, others)])


def _tie(graph: Graph, edge: int) -> Tie:
    source, target = graph.caption(graph.sources[edge]), graph.caption(graph.targets[edge])
    kind = (graph.edge_types and graph.edge_types.name(edge)) or None
    # An edge with no weight of its own has the weight 1.
    amount = None if graph.weights[edge] == 1 else float(graph.weights[edge])
    time = None if graph.times is None else _time(graph.times[edge])
    line = (f"–{kind}" if kind else "") + ("→" if graph.directed else "–")
    joined = f"{source} {line} {target}"
    details = ", ".join(filter(None, [None if amount is None else f"{amount:,.10g}", time]))
    return Tie(source, target, kind, amount, time, f"{joined}: {details}" if details else joined)


def _time(value: float) -> str | None:
    if _DATES[0] <= value < _DATES[1]:
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return None if np.isnan(value) else f"time {value:.10g}"
