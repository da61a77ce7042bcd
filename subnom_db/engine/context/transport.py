"""A soft map from the vertices of one side to those of the other, and how far to trust it."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ...model.graph import Subgraph
from ..kernels.matrices import inverse, scaled, unit_rows, without_loops
from .matrices import arcs_of


@dataclass(frozen=True, eq=False)
class Transport:
    """The product of `factors` is a (source, target) matrix whose columns add up to about 1 or less."""

    factors: tuple[Any, ...]
    partners: IntArray
    """For each of the target's vertices, the likeliest of the source's, or -1."""
    groups: tuple[Sparse, Sparse] | None = None
    """Where `partners` pairs cells and not vertices: each side's (cells, vertices)."""
    confidence: FloatArray | None = None
    """For each of the target's vertices, how much of it comes from its likeliest partner."""

    def push(self, rows: FloatArray) -> FloatArray:
        """Carry values on the source's vertices, one set per row, over to the target's."""
        return reduce(lambda values, factor: values @ factor, self.factors, rows)


class SideEdges:
    """The edges inside one side, as far as they show what a set of vertices is attached to."""

    def __init__(self, side: Subgraph) -> None:
        self.side = side

    @cached_property
    def links(self) -> Sparse:
        arcs = arcs_of(self.side)
        return sparse.csr_array(arcs + arcs.T).power(0.5)

    @cached_property
    def strength(self) -> FloatArray:
        return np.asarray(self.links.sum(axis=1), dtype=np.float32)

    def spread(self, rows: FloatArray) -> FloatArray:
        """Each vertex takes the mean over its neighbours."""
        found: FloatArray = rows @ self._walk
        return found

    def attachment(self, sets: FloatArray) -> FloatArray:
        """For each 0/1 row, how much more each other vertex is attached to it than strength explains."""
        outside = 1 - sets
        profile: FloatArray = np.sqrt(self.spread(sets)) * outside
        level = unit_rows(outside)
        trend = np.log1p(self.strength) * outside
        for direction in (level, unit_rows(trend - level * _dot(level, trend)[:, None])):
            profile = profile - direction * _dot(direction, profile)[:, None]
        # What rounding leaves of a flat profile must not pass for a pattern.
        cleaned: FloatArray = profile * (np.abs(profile).max(axis=1, keepdims=True) > 1e-4)
        return cleaned

    def are_placed(self, sets: FloatArray) -> BoolArray:
        """For each 0/1 row, whether the edges that leave it favour some vertices beyond chance and degree."""
        pattern = self.links.astype(bool).astype(np.float32)
        degree = np.diff(pattern.indptr)
        rows = zip(sets @ pattern, sets == 0, strict=True)
        uneven = np.array([_is_uneven(counts[outside], degree[outside]) for counts, outside in rows])
        # A few vertices have too few edges for the test, and get the benefit of the doubt.
        placed: BoolArray = uneven | (sets.sum(axis=1) < 5)
        return placed

    @cached_property
    def _walk(self) -> Sparse:
        return scaled(self.links, columns=inverse(self.strength))


def agreement(transport: Transport, source: SideEdges, target: SideEdges, examples: FloatArray) -> FloatArray:
    """For each 0/1 row: is its image attached to the images of what it is attached to? A correlation."""
    image = transport.push(examples)
    sizes = np.clip(np.rint(image.sum(axis=1)).astype(int), 1, image.shape[1])
    cut = np.sort(image, axis=1)[np.arange(len(image)), -sizes]
    # Vertices that tie are taken together, whatever their order.
    counterpart = ((image >= 0.9999 * cut[:, None]) & (image > 0)).astype(np.float32)
    expected = transport.push(source.attachment(examples)) * (1 - counterpart)
    return _dot(unit_rows(expected), unit_rows(target.attachment(counterpart)))


def edge_fit(transport: Transport, source: SideEdges, target: SideEdges) -> float:
    """The correlation between the target's edges and their partners', beyond what degrees explain."""
    ours, theirs = source.links, target.links
    if transport.groups is not None:
        first, second = transport.groups
        ours, theirs = without_loops(first @ ours @ first.T), without_loops(second @ theirs @ second.T)
    paired = np.flatnonzero(transport.partners >= 0)
    partners = transport.partners[paired]
    ours, theirs = ours[partners][:, partners], theirs[paired][:, paired]
    spread = _covariance(ours, ours) * _covariance(theirs, theirs)
    return _covariance(ours, theirs) / float(np.sqrt(spread)) if spread > 1e-9 else 0.0


def _is_uneven(counts: FloatArray, degree: IntArray) -> bool:
    """Whether counts scatter more than Poisson ones, both around their mean and in proportion to degree."""
    if not counts.any():
        return False
    dispersion = min(
        float(np.mean((counts - expected) ** 2 * inverse(expected)))
        for expected in (np.full(len(counts), counts.mean()), degree * counts.sum() / degree.sum())
    )
    return bool(dispersion > 1.2 + 4 / np.sqrt(counts.sum()))


def _covariance(first: Sparse, second: Sparse) -> float:
    """The inner product of two modularity matrices."""
    u, v = (matrix @ np.ones(matrix.shape[1]) for matrix in (first, second))
    u, v = u * inverse(np.sqrt(u.sum())), v * inverse(np.sqrt(v.sum()))
    return float(first.multiply(second).sum() - v @ (first @ v) - u @ (second @ u) + (u @ v) ** 2)


def _dot(first: FloatArray, second: FloatArray) -> FloatArray:
    found: FloatArray = np.einsum("ij,ij->i", first, second)
    return found
