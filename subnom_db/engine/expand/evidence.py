"""What the edges say about each vertex of a region: a number for each kind of evidence and each fold.

Nearness is personalised PageRank. The walks among look-alikes are manifold ranking (Zhou, Weston, Gretton,
Bousquet and Schölkopf, 2004). The other kinds are similarities to the members, less those to the non-members.
"""

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ..calibration.checks import Folds
from ..kernels.matrices import inverse, normal_scores
from ..kernels.walks import largest, pagerank
from ..limits import SAMPLE_TIES
from .attributes import by_category, by_number
from .region import Region

# One or two vertices that do not belong say little about what else does not, so they are averaged with this
# many that say nothing.
_NON_MEMBERS_PRIOR = 2
# Between profiles, a cosine of 0.95 says far more than one of 0.9. So the logarithm of the gap to 1 is taken,
# after this much is added to it.
_LEAST_GAP = 0.05
# A partner of just one member counts for this much less than a whole tie.
_LONE_TIE_DISCOUNT = 0.7


def degree_evidence(degree: IntArray) -> FloatArray:
    """Walks reach a hub from anywhere, which this makes up for. It alone is known beyond the region."""
    found: FloatArray = np.log1p(degree / 10)
    return found


def edge_evidence(region: Region, folds: Folds) -> dict[str, FloatArray]:
    """For each kind, (vertices of the region, folds). It is about 0 for a vertex far from the answers."""
    rows = np.minimum(np.searchsorted(region.vertices, folds.vertices), len(region.vertices) - 1)
    seen = folds.seen & (region.vertices[rows] == folds.vertices)[:, None]
    members = [rows[each & folds.is_member] for each in seen.T]

    # Like answers that are hidden together share a column, so the work is bounded however many there are.
    _, column, counts = np.unique(
        2 * folds.hidden_in + folds.is_member, return_inverse=True, return_counts=True
    )
    starts = np.zeros((len(region.vertices), len(counts)), dtype=np.float32)
    starts[rows[seen[:, 0]], column[seen[:, 0]]] = 1 / counts[column[seen[:, 0]]]
    belongs = np.eye(len(counts))[column].T
    yes, no = (belongs @ (seen & (folds.is_member == answer)[:, None]) for answer in (True, False))
    yes /= yes.sum(axis=0)
    contrast = yes - no / (no.sum(axis=0) + _NON_MEMBERS_PRIOR)

    def visits(links: Sparse) -> FloatArray:
        """Of walks from each column, as multiples of an even share of the whole graph."""
        return pagerank(links, starts) * len(region.degree)

    found = {
        "degree": degree_evidence(region.degree[region.vertices])[:, None].repeat(len(members), axis=1),
        "strength": np.column_stack(
            [sum(by_number(way, own) for way in region.strengths) for own in members]
        ),
    }
    found["shared partners"] = _shared_partners(region, members)
    for kind, links in ("nearness", region.links), ("look-alikes", region.look_alikes):
        found[kind] = np.log1p(visits(links) @ yes)
    for kind, points in region.resemblances.items():
        cosines = np.minimum(points @ (points.T @ starts), 1)
        sharpened = -np.log1p(-cosines / (1 + _LEAST_GAP)) if kind == "partners' types" else cosines
        found[kind] = sharpened @ contrast

    # Here the logarithm comes before the mean, so a vertex must be near each of the members and not just one.
    ties = _Ties(region)
    found["paths between them"] = plain = np.log1p(visits(ties.plain)) @ yes
    if ties.differ:
        each_fold = zip(members, yes.T, strict=True)
        alike = np.column_stack([np.log1p(visits(ties.like_those_of(own))) @ mean for own, mean in each_fold])
        found["paths between them"] = alike
        if region.graph.edge_types is not None:
            found["edge types"] = alike - plain
    return {kind: values.astype(np.float32) for kind, values in found.items()}


def _shared_partners(region: Region, members: list[IntArray]) -> FloatArray:
    """How far each vertex sends to those that the members send to, and receives from those that they do.

    This is bibliographic coupling and co-citation (Small, 1973). A partner with many ties says less.
    """
    is_member = np.column_stack([np.bincount(own, minlength=len(region.vertices)) for own in members])
    arcs, found = (region.graph.adjacency > 0).astype(np.float32), np.zeros(is_member.shape)
    for ties in arcs, arcs.T:
        shared = np.maximum(ties.T @ is_member - _LONE_TIE_DISCOUNT, 0)
        found += ties @ (shared * np.sqrt(inverse(ties.sum(axis=0)))[:, None])
    return np.log1p(found)


class _Ties:
    """A region's edges without their weights. The parallel edges of a pair count as one between them.

    So a pair that is linked all the time says little about any one time.
    """

    def __init__(self, region: Region) -> None:
        graph, self._size = region.graph, len(region.vertices)
        edges = np.flatnonzero((graph.sources != graph.targets) & (graph.weights > 0))
        self._ends = np.array([graph.sources[edges], graph.targets[edges]], dtype=np.int64)
        keys = self._ends.min(axis=0) * self._size + self._ends.max(axis=0)
        _, pair, repeats = np.unique(keys, return_inverse=True, return_counts=True)
        self._shares = 1 / repeats[pair]
        self._times = None if graph.times is None else normal_scores(graph.times[edges])
        self._types = None if graph.edge_types is None else graph.edge_types.codes[edges]
        self.differ = len(edges) > 0 and not (self._times is None and self._types is None)
        self.plain = self._matrix(self._shares)

    def like_those_of(self, members: IntArray) -> Sparse:
        """Each edge by how much likelier its time and type are among the edges that hold `members` together.

        Those are the edges between two members and, less surely, the edges to a neighbour of several.
        """
        is_member = np.zeros(self._size)
        is_member[members] = 1
        degree = self.plain.sum(axis=0)
        is_between = np.maximum(self.plain @ is_member - 1, 0) * inverse(degree + degree.mean())
        holds = self._shares * (
            is_member[self._ends] * np.maximum(is_member, is_between)[self._ends[::-1]]
        ).max(axis=0)
        sample, ratios = largest(holds, SAMPLE_TIES), np.zeros(len(holds))
        if self._times is not None:
            ratios += by_number(self._times, sample, holds[sample])
        if self._types is not None:
            # Squaring the ratio keeps long walks from leaking away along the many edges of other types.
            ratios += 2 * by_category(self._types, sample, holds[sample])
        return self._matrix(self._shares * np.exp(ratios))

    def _matrix(self, weights: FloatArray) -> Sparse:
        half = sparse.csr_array((weights, tuple(self._ends)), (self._size, self._size))
        return half + half.T
