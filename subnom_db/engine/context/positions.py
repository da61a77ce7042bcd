"""Rigid point-set registration of two sides' coordinates, with any mirror or change of unit.

A few plain motions are tried first, since scans mostly share a space. Turns start from the principal axes,
and are refined by iterative closest points (Besl and McKay, 1992).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from ..kernels.matrices import inverse, scaled
from ..limits import COMPARED_VALUES_AT_ONCE, REGISTERED_POINTS
from .sides import Sides
from .transport import SideEdges, Transport, edge_fit

# Each vertex draws on this many of the nearest on the other side.
_NEIGHBOURS = 12
# Fewer points fit any others after some turn.
_MIN_POINTS = 4
# Every choice of signs is tried on this many axes.
_FLIPPED_AXES = 3


@dataclass(frozen=True)
class Registration:
    transport: Transport
    mirrored: bool
    misfit: float
    """The typical distance from a moved vertex to the nearest on the other side, over their spacing."""


@dataclass(frozen=True)
class _Cloud:
    """The vertices of a side that have a position."""

    size: int
    placed: IntArray
    points: FloatArray

    @classmethod
    def of(cls, side: Subgraph) -> "_Cloud | None":
        if side.host.coordinates is None:
            return None
        points = side.host.coordinates[side.members]
        placed = np.flatnonzero((np.abs(points) < 1e100).all(axis=1))
        placed = placed[np.lexsort(points[placed].T)]
        if len(placed) < max(_MIN_POINTS, side.size / 2) or not np.ptp(points[placed], axis=0).any():
            return None
        return cls(side.size, placed, points[placed])


@dataclass(frozen=True)
class _Motion:
    """Points go to `points @ matrix + shift`."""

    matrix: FloatArray
    shift: FloatArray
    handicap: float
    """A freer motion fits better by chance, so its misfit is multiplied by this."""

    def __call__(self, points: FloatArray) -> FloatArray:
        return points @ self.matrix + self.shift


def align_positions(sides: Sides, source: SideEdges, target: SideEdges) -> Registration | None:
    """None unless most vertices on both sides have coordinates, with as many axes."""
    ours, theirs = _Cloud.of(sides.source), _Cloud.of(sides.target)
    if ours is None or theirs is None or ours.points.shape[1] != theirs.points.shape[1]:
        return None
    first, second = _sample(ours.points), _sample(theirs.points)
    if sides.is_symmetry:
        motions, second = _reflections(ours.points), _sample(ours.points, 5 * REGISTERED_POINTS)
    else:
        motions = _motions(ours.points, theirs.points)
    tried = sorted(((_misfit(m, first, second) * m.handicap, m) for m in motions), key=lambda pair: pair[0])
    spacing = max(_spacing(ours.points), _spacing(theirs.points))
    # A nearly symmetric shape fits several ways. The edges then tell which is right.
    close = [(misfit, motion) for misfit, motion in tried[:4] if misfit <= 1.3 * tried[0][0] + 1e-6 * spacing]
    plans = [_plan(motion(ours.points), ours, theirs, spacing) for _, motion in close]
    chosen = 0
    if len(close) > 1:
        fits = [max(edge_fit(transport, source, target), 0) for transport, _ in plans]
        merits = [
            (0.05 + fit) / (misfit / spacing + 0.1) for fit, (misfit, _) in zip(fits, close, strict=True)
        ]
        chosen = int(np.argmax(np.round(merits, 4)))
    (_, motion), (transport, gap) = close[chosen], plans[chosen]
    return Registration(transport, bool(np.linalg.det(motion.matrix) < 0), gap / spacing)


def _motions(ours: FloatArray, theirs: FloatArray) -> Iterator[_Motion]:
    """The plainest first: the same space, then flipped axes, then any turn."""
    dimensions = ours.shape[1]
    here, there = ours.mean(axis=0), theirs.mean(axis=0)
    ratio = np.sqrt(theirs.var(axis=0).sum() / ours.var(axis=0).sum())
    scales = [1.0] if abs(np.log(ratio)) < 0.03 else [1.0, ratio]
    first, second = _sample(ours), _sample(theirs)

    def centred(matrix: FloatArray, handicap: float) -> _Motion:
        return _Motion(matrix, there - here @ matrix, handicap)

    yield _Motion(np.eye(dimensions), np.zeros(dimensions), 0.97)
    for signs, scale in product(_signs(dimensions), scales):
        flips = int((signs < 0).sum())
        if flips == 1 and scale == 1:
            yield _Motion(np.diag(signs), np.zeros(dimensions), 1.0)
        yield centred(scale * np.diag(signs), 1 + 0.05 * (flips > 1) + 0.03 * (scale != 1))
    if (apart := np.linalg.norm(there - here)) > 0:
        normal = (there - here) / apart
        yield centred(np.eye(dimensions) - 2 * np.outer(normal, normal), 1.03)
    turns = [centred(ratio * (_axes(ours) * signs) @ _axes(theirs).T, 1.1) for signs in _signs(dimensions)]
    for turn in sorted(turns, key=lambda turn: _misfit(turn, first, second))[:2]:
        yield _refined(turn, first, second, ratio)


def _reflections(points: FloatArray) -> Iterator[_Motion]:
    dimensions = points.shape[1]
    centre, spread = points.mean(axis=0), np.atleast_2d(np.cov(points.T))
    for handicap, normals in ((1.0, np.eye(dimensions)), (1.1, _axes(points).T)):
        for normal in normals[:_FLIPPED_AXES]:
            # Flat points are their own mirror image in their plane.
            if normal @ spread @ normal > 1e-3 * np.trace(spread):
                matrix = np.eye(dimensions) - 2 * np.outer(normal, normal)
                yield _Motion(matrix, centre - centre @ matrix, handicap)


def _signs(dimensions: int) -> list[FloatArray]:
    flipped = min(dimensions, _FLIPPED_AXES)
    return [np.r_[signs, np.ones(dimensions - flipped)] for signs in product((1.0, -1.0), repeat=flipped)]


def _axes(points: FloatArray) -> FloatArray:
    """Principal axes as columns, the longest first."""
    return np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, ::-1]


def _refined(motion: _Motion, ours: FloatArray, theirs: FloatArray, scale: float) -> _Motion:
    """A few rounds of iterative closest points."""
    here = ours.mean(axis=0)
    for _ in range(6):
        partners = theirs[_squared_distances(motion(ours), theirs).argmin(axis=1)]
        there = partners.mean(axis=0)
        left, _, right = np.linalg.svd((ours - here).T @ (partners - there))
        matrix = scale * left @ right
        motion = _Motion(matrix, there - here @ matrix, motion.handicap)
    return motion


def _sample(points: FloatArray, count: int = REGISTERED_POINTS) -> FloatArray:
    if len(points) <= count:
        return points
    found: FloatArray = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    return found


def _misfit(motion: _Motion, ours: FloatArray, theirs: FloatArray) -> float:
    """Mostly the better direction, so that one side may cover just a part of the other."""
    squares = _squared_distances(motion(ours), theirs)
    better, worse = sorted(float(np.sqrt(np.maximum(squares.min(axis=axis), 0)).mean()) for axis in (0, 1))
    return float(better**0.75 * worse**0.25)


def _squared_distances(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    centre = theirs.mean(axis=0)
    ours, theirs = ours - centre, theirs - centre
    left = np.c_[-2 * ours, (ours**2).sum(axis=1), np.ones(len(ours))]
    found: FloatArray = left @ np.c_[theirs, np.ones(len(theirs)), (theirs**2).sum(axis=1)].T
    return found


def _nearest(ours: FloatArray, theirs: FloatArray, count: int) -> tuple[FloatArray, IntArray]:
    """For each of our points, the distances to the nearest of theirs, ascending, and which they are."""
    count = min(count, len(theirs))
    if len(ours) * len(theirs) > COMPARED_VALUES_AT_ONCE:
        from scipy.spatial import KDTree

        distances, nearest = KDTree(theirs).query(ours, range(1, count + 1))
        return distances, nearest
    squares = _squared_distances(ours, theirs)
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    nearest = np.take_along_axis(nearest, np.take_along_axis(squares, nearest, 1).argsort(axis=1), 1)
    return np.sqrt(np.maximum(np.take_along_axis(squares, nearest, 1), 0)), nearest


def _spacing(points: FloatArray) -> float:
    distinct = np.unique(points, axis=0)
    return float(np.median(_nearest(_sample(distinct), distinct, 2)[0][:, 1])) + 1e-9 * float(np.ptp(points))


def _plan(moved: FloatArray, ours: _Cloud, theirs: _Cloud, spacing: float) -> tuple[Transport, float]:
    """Each of their vertices draws on the nearest of ours. One with nothing near draws little."""
    distances, nearest = _nearest(theirs.points, moved, _NEIGHBOURS)
    gap = float(np.median(distances[:, 0]))
    width = max(gap, 0.2 * spacing)
    # The faint, wide part serves the vertices that an otherwise exact fit leaves without a partner.
    nearness = np.exp(-((distances / width) ** 2) / 2) + 0.03 * np.exp(-((distances / spacing) ** 2))
    ends = (ours.placed[nearest].ravel(), np.repeat(theirs.placed, nearest.shape[1]))
    plan = sparse.csr_array((nearness.ravel(), ends), shape=(ours.size, theirs.size))
    plan = scaled(plan, np.sqrt(inverse(plan.sum(axis=1) + 0.1)))
    partners = np.full(theirs.size, -1)
    partners[theirs.placed] = ours.placed[nearest[:, 0]]
    return Transport(scaled(plan, columns=inverse(plan.sum(axis=0) + 0.01)), partners), gap
