"""The edges of a case: as rows, and as found again among those of a graph that has the same vertex ids."""

from collections import defaultdict
from typing import Any

import numpy as np

from .arrays import IntArray
from .graph import Graph

_TOLERANCE = 1e-6
"""Of an amount, as a share of it: a file may hold fewer digits than the graph."""


def edge_rows(graph: Graph) -> list[dict[str, Any]]:
    """Each edge by the ids of its ends, in the order of time. What the graph does not record is None.

    >>> edge_rows(Graph.from_adjacency([[0, 9], [0, 0]], ids="ab"))
    [{'source': 'a', 'target': 'b', 'type': None, 'weight': 9.0, 'time': None}]
    """
    times = np.full(graph.n_edges, np.nan) if graph.times is None else graph.times
    return [
        {
            "source": graph.ids[graph.sources[edge]],
            "target": graph.ids[graph.targets[edge]],
            "type": (graph.edge_types and graph.edge_types.name(edge)) or None,
            "weight": float(graph.weights[edge]),
            "time": None if np.isnan(times[edge]) else float(times[edge]),
        }
        for edge in np.argsort(times, kind="stable").tolist()
    ]


def locate_edges(part: Graph, host: Graph) -> IntArray:
    """For each edge of `part`, the position of the same edge in `host`, or -1.

    The same edge has the same ends and, so far as `part` gives them, the same direction, type, time and
    weight. Among parallel edges that all fit, those closest in time to the rest of the part are taken.

    >>> host = Graph.from_adjacency([[0, 5, 0], [0, 0, 7], [9, 0, 0]], ids="abc")
    >>> locate_edges(Graph.from_adjacency([[0, 0, 1], [1, 0, 0], [0, 0, 0]], ids="cab"), host).tolist()
    [-1, -1]
    >>> locate_edges(Graph.from_adjacency([[0, 9], [0, 0]], ids="ca"), host).tolist()
    [2]
    """
    positions = np.array([host.position_of.get(vertex, -1) for vertex in part.ids.tolist()], dtype=np.int64)
    between: dict[tuple[int, int], list[int]] = defaultdict(list)
    for edge in (
        host.edges_among(np.unique(positions[positions >= 0])).tolist() if positions.max() >= 0 else []
    ):
        between[host.sources[edge], host.targets[edge]].append(edge)
    weighed, options = bool((part.weights != 1).any()), []
    for edge, (source, target) in enumerate(
        zip(positions[part.sources], positions[part.targets], strict=True)
    ):
        forwards, backwards = (
            [other for other in between[ends] if _is_same(part, edge, host, other, weighed)]
            for ends in ((source, target), (target, source))
        )
        options.append(forwards or ([] if part.directed and host.directed else backwards))
    if host.times is not None and any(options):
        times, surest = host.times, min(len(each) for each in options if each)
        known = times[[other for each in options if len(each) == surest for other in each]]
        middle = np.median(np.nan_to_num(known, nan=np.nanmax([*known, 0])))
        options = [sorted(each, key=lambda other: abs(times[other] - middle)) for each in options]
    found: list[int] = []
    for each in options:
        found.append(next((other for other in each if other not in found), -1))
    return np.array(found, dtype=np.int64)


def _is_same(part: Graph, edge: int, host: Graph, other: int, weighed: bool) -> bool:
    if (
        part.edge_types
        and host.edge_types
        and part.edge_types.name(edge) not in ("", host.edge_types.name(other))
    ):
        return False
    if part.times is not None and host.times is not None and abs(part.times[edge] - host.times[other]) > 1e-3:
        return False
    return not weighed or bool(np.isclose(part.weights[edge], host.weights[other], rtol=_TOLERANCE))
