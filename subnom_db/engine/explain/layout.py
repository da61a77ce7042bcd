"""Where to draw the vertices of an example and a candidate.

A ring, a chain, a star or layers is drawn as that, with further vertices at the mean of their neighbours
(Tutte, 1963). Anything else is placed by stress majorisation (Gansner, Koren and North, 2004).
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Graph, Subgraph
from ...model.shapes import MAX_SHAPED_VERTICES, shape_of
from .pairing import Pairing

MAX_DRAWN_VERTICES = 300
_MAX_BACKDROP = 3_000
_LAYOUT_STEPS = 80
_CHAIN_ROW = 3
# Seen from straight above, the vertices of a grid would hide each other.
_TILT = np.array([0, 0.3])


@dataclass(frozen=True)
class Panel:
    points: FloatArray
    """(vertices, 2), NaN for those that are not drawn."""
    backdrop: FloatArray
    """Other vertices of the host, when there are coordinates."""


def lay_out(pairing: Pairing, use_coordinates: bool = True) -> tuple[Panel, Panel]:
    """At coordinates if both have them. Otherwise by the edges, with partners in the same place."""
    blocks = pairing.example, pairing.candidate
    if use_coordinates and all(map(_is_located, blocks)):
        return _at_coordinates(blocks[0]), _at_coordinates(blocks[1])
    if max(block.size for block in blocks) <= MAX_SHAPED_VERTICES:
        first = by_shape(blocks[0].graph)
        return Panel(first, np.empty((0, 2))), Panel(_alike(pairing, first), np.empty((0, 2)))
    # One node for each pair, and one for each vertex without a partner.
    ours = np.arange(pairing.example.size)
    theirs = len(ours) + np.arange(pairing.candidate.size)
    theirs[pairing.partner[pairing.partner >= 0]] = ours[pairing.partner >= 0]
    edges = np.vstack([ours[pairing.edges[0].ends], theirs[pairing.edges[1].ends]])
    count = len(ours) + len(theirs)
    paired = np.r_[pairing.partner >= 0, np.zeros(len(theirs), dtype=bool)]
    nodes = np.union1d(ours, theirs)
    standing = np.bincount(edges.ravel(), minlength=count) + len(edges) * paired
    drawn = nodes[np.argsort(-standing[nodes], kind="stable")[:MAX_DRAWN_VERTICES]]
    points = np.full((count, 2), np.nan)
    # The example keeps its shape: the candidate's edges only place the vertices that it leaves loose.
    own = len(pairing.edges[0].ends)
    loose = np.bincount(edges[:own].ravel(), minlength=count) == 0
    points[drawn] = by_edges(drawn, edges[(np.arange(len(edges)) < own) | loose[edges].any(axis=1)], count)
    return Panel(points[ours], np.empty((0, 2))), Panel(points[theirs], np.empty((0, 2)))


def by_shape(graph: Graph) -> FloatArray:
    """Points that depend on the graph alone, so that it looks the same wherever it is shown."""
    shape, count = shape_of(graph), graph.n_vertices
    points = np.full((count, 2), np.nan)
    if shape.kind == "other":
        return by_edges(np.arange(count), np.column_stack([graph.sources, graph.targets]), count)
    if shape.kind in ("ring", "star"):
        angles = np.linspace(0, 2 * np.pi, len(shape.layers[-1]), endpoint=False)
        points[shape.layers[0]] = 0
        points[shape.layers[-1]] = np.column_stack([np.sin(angles), np.cos(angles)])
    elif shape.kind == "chain":
        # It winds like a snake, since a long line would leave no room for names.
        width = max(_CHAIN_ROW, round(np.sqrt(count)))
        row, column = np.divmod(np.arange(count), width)
        points[shape.layers[0]] = np.column_stack([np.where(row % 2, width - 1 - column, column), -row])
    else:
        tallest = max(map(len, shape.layers))
        for depth, layer in enumerate(shape.layers):
            # A slight bow keeps an edge within the layer off the vertices between its ends.
            points[layer, 0] = depth + (0.5 - (depth > 0)) * (
                np.linspace(-1, 1, len(layer)) ** 2 - 1
            ) * 0.6 * (len(layer) > 2)
            points[layer, 1] = (
                ((len(layer) - 1) / 2 - np.arange(len(layer))) * len(shape.layers) / tallest / 1.5
            )
            # Otherwise an edge that skips a layer would run through its vertex.
            points[layer, 1] += 0.3 * (depth % 2) * (tallest == 1 or len(shape.layers) > 3)
    return _completed(graph, points)


def _alike(pairing: Pairing, example: FloatArray) -> FloatArray:
    """The candidate in the example's places, unless it has the same shape at another size."""
    graph, paired = pairing.candidate.graph, pairing.partner >= 0
    shape = shape_of(graph)
    same_shape = shape.kind == shape_of(pairing.example.graph).kind != "other"
    # A ring fits another in any rotation, and is read from its first edge in time.
    if (
        same_shape
        and shape.kind == "ring"
        and graph.times is not None
        and len(shape.layers[0]) == graph.n_vertices
    ):
        return by_shape(graph)
    if not paired.sum() == len(paired) == graph.n_vertices and (
        same_shape or 2 * paired.sum() < graph.n_vertices
    ):
        return by_shape(graph)
    points = np.full((graph.n_vertices, 2), np.nan)
    points[pairing.partner[paired]] = example[paired]
    return _completed(graph, points)


def _completed(graph: Graph, points: FloatArray) -> FloatArray:
    """Place the vertices that are NaN: between their neighbours or, if they lead nowhere, further out."""
    free = np.isnan(points[:, 0])
    if not free.any():
        return points
    joined = np.zeros((len(points), len(points)), dtype=bool)
    joined[graph.sources, graph.targets] = joined[graph.targets, graph.sources] = True
    np.fill_diagonal(joined, False)
    inner, rounds = np.ones(len(points), dtype=bool), []
    while (leaves := inner & free & (joined[:, inner].sum(axis=1) <= 1)).any():
        rounds.append(np.flatnonzero(leaves))
        inner &= ~leaves
    centre, span = points[~free].mean(axis=0), np.ptp(points[~free], axis=0).max() or 1.0
    between = inner & free
    # The slight pull to the centre places what is joined to nothing fixed.
    system = np.diag(joined[between][:, inner].sum(axis=1) + 1e-3) - joined[between][:, between]
    points[between] = np.linalg.solve(system, joined[between][:, ~free] @ points[~free] + 1e-3 * centre)
    jitter = np.random.default_rng(0).normal(0, span / 100, points.shape)
    for vertex in np.concatenate(rounds[::-1]) if rounds else ():
        stems = points[joined[vertex] & np.isfinite(points[:, 0])]
        stem = stems[0] if len(stems) else centre
        outwards = stem - centre + jitter[vertex]
        points[vertex] = stem + outwards / np.hypot(*outwards) * span / 2.5
    room = span / max(4.5, np.sqrt(len(points)))
    for _ in range(_LAYOUT_STEPS):
        apart = (points + jitter)[:, None] - (points + jitter)
        distance = np.maximum(np.hypot(apart[..., 0], apart[..., 1]), 1e-9)[..., None]
        points[free] += (apart / distance * np.maximum(room - distance, 0)).sum(axis=1)[free] / 4
    return points


def flattened(coordinates: FloatArray) -> FloatArray:
    """Two or more coordinates as points of a picture, NaN where one is missing."""
    flat: FloatArray = coordinates[:, :2] + coordinates[:, 2:3].sum(axis=1, keepdims=True) * _TILT
    flat[~np.isfinite(flat).all(axis=1)] = np.nan
    return flat


def _is_located(block: Subgraph) -> bool:
    coordinates = block.graph.coordinates
    if coordinates is None or coordinates.shape[1] < 2 or not block.size:
        return False
    return bool(np.isfinite(coordinates[:, :3]).all(axis=1).mean() > 0.5)


def _at_coordinates(block: Subgraph) -> Panel:
    coordinates = block.host.coordinates
    assert coordinates is not None
    flat = flattened(coordinates)
    points = flat[block.members]
    degree = np.diff(block.graph.adjacency.indptr)
    points[np.argsort(-degree, kind="stable")[MAX_DRAWN_VERTICES:]] = np.nan
    return Panel(points, flat[:: len(flat) // _MAX_BACKDROP + 1])


def by_edges(drawn: IntArray, edges: IntArray, count: int) -> FloatArray:
    """Points for the `drawn` of `count` vertices, about as far apart as their paths are long."""
    from scipy.sparse import csgraph

    place = np.full(count, -1)
    place[drawn] = np.arange(len(drawn))
    ends = place[edges]
    kept = (ends >= 0).all(axis=1) & (ends[:, 0] != ends[:, 1])
    lengths = np.zeros((len(drawn), len(drawn)))
    lengths[ends[kept, 0], ends[kept, 1]] = 1
    distances = csgraph.shortest_path(lengths, directed=False)
    distances[np.isinf(distances)] = distances[np.isfinite(distances)].max() * 0.7 + 1
    return _with_distances(distances)


def _with_distances(distances: FloatArray) -> FloatArray:
    """Points that are about that far apart: classical scaling, then stress majorisation."""
    count = len(distances)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    # Twins would start in one place and stay there.
    points = np.random.default_rng(0).normal(0, 0.05, (count, 2))
    points[:, : min(count, 2)] += (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :2]
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    for _ in range(_LAYOUT_STEPS):
        apart = np.hypot(*(axis[:, None] - axis for axis in points.T))
        pull = weights * distances / np.maximum(apart, 1e-9)
        points = solver @ (pull.sum(axis=1, keepdims=True) * points - pull @ points)
    return points
