"""A soft map from the vertices of one side to those of the other, and how far to trust it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ...model.graph import Subgraph
from ..kernels.matrices import clipped_weights, inverse, scaled, unit_rows, without_loops

_STRATA = 0.2, 0.4, 0.6, 0.8
"""The quantiles of strength that part vertices into like ones."""


@dataclass(frozen=True, eq=False)
class Transport:
    """A soft map between two sides, vertex to vertex or, where they were merged into cells, cell to cell."""

    plan: FloatArray | Sparse
    """(source, target). Each column adds up to about 1 or less."""
    partners: IntArray
    """For each column of `plan`, the likeliest row, or -1."""
    cells: tuple[Sparse, Sparse] | None = None
    """Each side's (cells, vertices), with 1 where a cell holds a vertex."""

    def push(self, rows: FloatArray) -> FloatArray:
        """Carry values on the source's vertices, one set per row, over to the target's."""
        if self.cells is None:
            return np.asarray(rows @ self.plan)
        ours, theirs = self.cells
        means = rows @ scaled(ours, 1 / np.diff(ours.indptr)).T
        return np.asarray(means @ self.plan @ theirs)

    def pull(self, rows: FloatArray) -> FloatArray:
        """The other way round from `push`."""
        cells = self.cells and (self.cells[1], self.cells[0])
        return Transport(self.plan.T, self.partners, cells).push(rows)

    def fold(self, on_source: Sparse, on_target: Sparse) -> Sparse:
        """Add up rows of values on the two sides, taking the vertices that correspond as one."""
        if self.cells is not None:
            on_source, on_target = on_source @ self.cells[0].T, on_target @ self.cells[1].T
        return sparse.csr_array(sparse.csr_array(on_source @ self.plan) + on_target)


class SideEdges:
    """The edges inside one side, as far as they show what a set of vertices is attached to."""

    def __init__(self, side: Subgraph) -> None:
        self.side = side

    @cached_property
    def links(self) -> Sparse:
        whole, members = self.side.host.adjacency, self.side.members
        arcs = clipped_weights(whole if len(members) == whole.shape[0] else whole[members][:, members])
        return sparse.csr_array(arcs + arcs.T).power(0.5)

    @cached_property
    def strength(self) -> FloatArray:
        return np.asarray(self.links.sum(axis=1), dtype=np.float32)

    def spread(self, rows: FloatArray) -> FloatArray:
        """Each vertex takes the mean over its neighbours."""
        found: FloatArray = rows @ self._walk
        return found

    def attachment(self, sets: FloatArray) -> FloatArray:
        """For each 0/1 row, how much more each other vertex is attached to it than to decoys.

        The decoys are all the vertices that are about as strong as those in the row. What a vertex's own
        strength explains is taken out too.
        """
        outside, strata = 1 - sets, self._strata
        decoys = sets @ strata.T @ scaled(strata, inverse(strata.sum(axis=1)))
        explained = 1, np.log1p(self.strength), np.sqrt(self.spread(decoys))
        # Gram-Schmidt, for each row on its own. The last remainder is the answer.
        units: list[FloatArray] = []
        for values in (*explained, np.sqrt(self.spread(sets))):
            rest: FloatArray = values * outside
            for unit in units:
                rest = rest - unit * _dot(unit, rest)[:, None]
            # What rounding leaves of a flat row must not pass for a pattern.
            rest = rest * (np.abs(rest).max(axis=1, keepdims=True) > 1e-4)
            units.append(unit_rows(rest))
        return rest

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
    def _strata(self) -> Sparse:
        """(strata, vertices): 1 where a vertex is in that range of strengths."""
        strength = self.strength.round(3)
        stratum = np.searchsorted(np.quantile(strength, _STRATA, method="lower"), strength)
        return sparse.csr_array((np.ones_like(strength), (stratum, np.arange(len(strength)))))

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
    if transport.cells is not None:
        first, second = transport.cells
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
