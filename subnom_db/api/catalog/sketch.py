"""Some vertices reduced to points and lines that fit a small picture."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...engine.explain.layout import by_edges, by_shape, flattened
from ...model.arrays import FloatArray, IntArray, object_array
from ...model.graph import Graph, Subgraph
from ...model.shapes import MAX_SHAPED_VERTICES, shape_of
from .picture import Incidence, Picture, Vertex

MAX_POINTS = 600
# Laying out takes time by the cube.
MAX_POINTS_LAID_OUT = 120
MAX_LINES = 500
MAX_BACKDROP = 800
# How many times its own width is shown around a block, at most.
_SURROUNDINGS = 12


@dataclass(frozen=True, eq=False)
class Sketch:
    """Positions are in the unit square, with y upwards."""

    vertices: list[Vertex]
    points: FloatArray
    lines: IntArray
    """(lines, 2): the heaviest edges, as positions in `points`."""
    directed: bool
    backdrop: FloatArray
    """Other vertices of the graph, when it has coordinates."""
    focus: int | None
    size: int
    """How many points there would be with no limit."""
    colours: Mapping[str, str]


@dataclass(frozen=True)
class PlacedPicture(Picture):
    points: list[list[float]]
    """For each vertex, x and y, with y upwards."""


def with_places(picture: Picture) -> PlacedPicture:
    """A ring or a chain as that. Other vertices stand as far apart as their paths are long."""
    ends = np.array([(edge.source, edge.target) for edge in picture.edges], dtype=np.int64).reshape(-1, 2)
    ids = object_array([vertex.id for vertex in picture.vertices])
    graph = Graph(ids, ends[:, 0], ends[:, 1], np.ones(len(ends)), picture.directed)
    if not len(ids):
        return PlacedPicture(**vars(picture), points=[])
    # A neighbourhood is seldom layers, though it often has no cycle.
    plain = shape_of(graph).kind in ("ring", "chain")
    points = by_shape(graph) if plain else by_edges(np.arange(len(ids)), ends, len(ids))
    return PlacedPicture(**vars(picture), points=points.round(3).tolist())


def sketch(block: Subgraph, focus: str | None = None) -> Sketch:
    """At coordinates where there are any, and otherwise laid out by the edges."""
    graph, incidence = block.graph, Incidence(block.graph)
    located = np.isfinite(_located(graph)).all(axis=1).any()
    most = MAX_POINTS if located else MAX_POINTS_LAID_OUT
    centre = None if focus is None else int(graph.positions([focus])[0])
    kept = _most_telling(incidence, centre)[:most]
    picture = incidence.picture(kept)
    lines = [(edge.source, edge.target) for edge in picture.edges if edge.source != edge.target]
    ends = np.array(lines[:MAX_LINES], dtype=np.int64).reshape(-1, 2)
    if located:
        points, backdrop = _located(graph)[kept], _located(block.host)
    elif graph.n_vertices <= MAX_SHAPED_VERTICES:
        points, backdrop = by_shape(graph)[kept], np.empty((0, 2))
    else:
        points, backdrop = by_edges(np.arange(len(kept)), ends, len(kept)), np.empty((0, 2))
    points, backdrop = _framed(points, backdrop[np.isfinite(backdrop).all(axis=1)])
    place = None if centre is None else 0
    return Sketch(
        picture.vertices, points, ends, graph.directed, backdrop, place, graph.n_vertices, picture.colours
    )


def _most_telling(incidence: Incidence, centre: int | None) -> IntArray:
    """The focus, then its neighbours, then the best connected."""
    nearness = np.zeros(incidence.graph.n_vertices, dtype=int)
    if centre is not None:
        nearness[incidence.neighbours(centre)], nearness[centre] = 1, 2
    chosen: IntArray = np.lexsort((-incidence.counts, -nearness))
    return chosen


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
