"""Where to draw the vertices of an example and a candidate."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from .pairing import Pairing

MAX_DRAWN_VERTICES = 300
_MAX_BACKDROP = 3_000
_LAYOUT_STEPS = 80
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
