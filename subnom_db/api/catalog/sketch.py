"""A block reduced to points and lines that fit a small picture."""

from dataclasses import dataclass

import numpy as np

from ...engine.explain.layout import by_edges, flattened
from ...model.address import Address
from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph
from ...model.records import Example
from ...store.connection import Store
from ..sources.stored import again_if_replaced, open_source

MAX_POINTS = 600
# Laying out takes time by the cube.
MAX_POINTS_LAID_OUT = 120
MAX_LINES = 500
MAX_BACKDROP = 800
# The backdrop takes a pull of the whole graph for each picture.
_BACKDROP_UP_TO_EDGES = 300_000
# How many times its own width is shown around a block, at most.
_SURROUNDINGS = 12


@dataclass(frozen=True, eq=False)
class Sketch:
    """Positions are in the unit square, with y upwards."""

    points: FloatArray
    lines: IntArray
    """(lines, 2): the heaviest edges, as positions in `points`."""
    backdrop: FloatArray
    """Other vertices of the graph, when it has coordinates."""
    focus: int | None
    size: int
    """How many points there would be with no limit."""


@again_if_replaced
def sketch(store: Store, example: Example, focus: str | None = None) -> Sketch:
    """At coordinates where there are any, and otherwise laid out by the edges.

    With a `focus` in a whole graph, only that vertex and its neighbours are drawn.
    """
    address = Address.parse(example.address)
    source = open_source(store, address.graph)
    if example.vertex_ids is None:
        block = source.block(address, surroundings=source.record.edges <= _BACKDROP_UP_TO_EDGES)
    else:
        block = source.vertices(example.vertex_ids)
    graph = block.graph
    centre = None if focus is None else int(graph.positions([focus])[0])
    located = np.isfinite(_located(graph)).all(axis=1).any()
    kept = _most_telling(graph, centre, alone=not address.path and example.vertex_ids is None)
    wanted = len(kept)
    kept = np.sort(kept[: MAX_POINTS if located else MAX_POINTS_LAID_OUT])
    drawn = graph.induced(kept)
    # Ties are broken at random: in file order, the first vertices would look like hubs.
    heaviest = np.lexsort((np.random.default_rng(0).random(drawn.n_edges), -np.abs(drawn.weights)))
    lines = np.column_stack([drawn.sources, drawn.targets])[heaviest]
    lines = lines[lines[:, 0] != lines[:, 1]][:MAX_LINES]
    place = None if centre is None else int(np.searchsorted(kept, centre))
    points, backdrop = _located(drawn), _located(block.host)
    if not located:
        points, backdrop = by_edges(np.arange(len(kept)), lines, len(kept)), np.empty((0, 2))
    points, backdrop = _framed(points, backdrop[np.isfinite(backdrop).all(axis=1)])
    return Sketch(points, lines, backdrop, place, wanted)


def _most_telling(graph: Graph, centre: int | None, *, alone: bool) -> IntArray:
    """The focus, then its neighbours, then the best connected."""
    degrees = np.bincount(np.r_[graph.sources, graph.targets], minlength=graph.n_vertices)
    nearness = np.zeros(graph.n_vertices, dtype=int)
    if centre is not None:
        nearness[graph.targets[graph.sources == centre]] = nearness[
            graph.sources[graph.targets == centre]
        ] = 1
        nearness[centre] = 2
    chosen: IntArray = np.lexsort((-degrees, -nearness))
    return chosen[nearness[chosen] > 0] if alone and centre is not None else chosen


def _located(graph: Graph) -> FloatArray:
    coordinates = graph.coordinates
    if coordinates is None or coordinates.shape[1] < 2:
        return np.empty((0, 2))
    return flattened(coordinates)


def _framed(points: FloatArray, backdrop: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A vertex with no position stays NaN."""
    placed = points[np.isfinite(points).all(axis=1)]
    if not len(placed):
        return points, backdrop
    everything = np.concatenate([placed, backdrop])
    low, high = everything.min(axis=0), everything.max(axis=0)
    side = (high - low).max() or 1.0
    side = min(side, _SURROUNDINGS * np.ptp(placed, axis=0).max() or side)
    slack = np.maximum(high - low - side, 0) / 2
    middle = (low + high) / 2
    middle = np.clip((placed.min(axis=0) + placed.max(axis=0)) / 2, middle - slack, middle + slack)
    points, backdrop = ((each - middle) / side + 0.5 for each in (points, backdrop))
    backdrop = backdrop[(np.abs(backdrop - 0.5) <= 0.501).all(axis=1)]
    return points, backdrop[:: len(backdrop) // MAX_BACKDROP + 1]
