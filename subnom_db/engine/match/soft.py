"""A soft pairing of two graphs, by graduated assignment (Gold and Rangarajan, 1996) from coarse to fine.

Two vertices correspond when their neighbours do. Unlike the original, early steps compare walks of several
edges, which finds the overall layout; late steps compare single edges, which sharpens it.
"""

from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ..kernels.matrices import inverse, scaled, unit_rows, without_loops
from ..kernels.sinkhorn import graduated_assignment, sinkhorn
from ..limits import CELLS, MAX_DENSE_VERTICES
from .coarsen import cells_of
from .joint import BETWEEN, OUTSIDE, JointGraph
from .resemblance import resemblance, standardised

# Edges of the commonest types and signs are compared apart. The rest are pooled with the last of these.
_MAX_KINDS = 4
# Damps weights, so that a few heavy edges do not decide the layout.
_WEIGHT_POWER = 0.7
_WALK_LENGTH = 4
_COARSE_STEPS, _FINE_STEPS = 8, 14
# The inverse temperature at the first and last step, for scores with a deviation of 1.
_SHARPNESS = (2, 6)
# The weight of edges between the sides, against those within.
_CROSSWISE = 2
# How much a vertex is drawn, at first, to those that it is linked to on the other side. In a brain, those
# are often its counterpart.
_DIRECT = 3
# Added to the score of a known pair, which makes it certain, and taken from that of a forbidden one.
_KNOWN = 100


class SoftPairing(NamedTuple):
    plan: FloatArray
    """(cells of the first side, cells of the second), with even row sums and even column sums."""
    cells: tuple[Sparse, Sparse]
    """Each side's (cells, vertices), 0/1. In a small side, each vertex is a cell."""


def soft_pairing(joint: JointGraph, known: IntArray, forbidden: IntArray | None = None) -> SoftPairing:
    """The mean plan over the fine steps, which keeps a trace of what stayed uncertain.

    `known` and `forbidden` are (k, 2) vertices of `joint` that are, and must not be, partners.
    """
    cells = [_cells(joint, span) for span in joint.spans[: len(joint.blocks)]]
    merge = sparse.csr_array(sparse.block_diag(cells))
    merge.resize(merge.shape[0], joint.size)
    rows, columns = cells[0].shape[0], cells[-1].shape[0]
    spans = slice(0, rows), slice(merge.shape[0] - columns, None)
    alike = resemblance(joint, merge, spans)

    def between_cells(pairs: IntArray) -> Any:
        return (merge[spans[0]][:, pairs[:, 0]] @ merge[spans[1]][:, pairs[:, 1]].T).nonzero()

    alike[between_cells(known)] += _KNOWN
    barred = between_cells(known[:0] if forbidden is None else forbidden)
    coarse, fine = _kernels(joint, merge, spans)
    anchors = _shared_neighbours(joint, merge, spans)
    direct = sum(unit_rows(ours) + unit_rows(theirs).T for ours, theirs in coarse.between)
    direct *= _DIRECT / max(1, len(coarse.between))
    # Large sides hold more evidence, and settle in fewer steps.
    haste = 1 if rows * columns < 1_000_000 else 2
    coarse_steps, fine_steps = _COARSE_STEPS // haste, _FINE_STEPS // haste
    steps = coarse_steps + fine_steps
    plan = (
        sinkhorn(alike.copy())
        if len(known)
        else np.full((rows, columns), (rows * columns) ** -0.5, dtype=np.float32)
    )

    def scores_under(plan: FloatArray, step: int) -> FloatArray:
        kernel = coarse if step < coarse_steps else fine
        scores = standardised(kernel.support((plan + plan.T) / 2 if joint.mirror else plan) + anchors)
        scores += alike
        if coarse.between:
            scores += direct * (1 - step / (steps - 1))
        if joint.mirror:
            np.fill_diagonal(scores, scores.min())
        scores[barred] -= _KNOWN
        return scores

    plans = graduated_assignment(scores_under, plan, np.geomspace(*_SHARPNESS, steps))
    mean = reduce(np.add, (plan for plan, _ in islice(plans, coarse_steps, None)))
    if joint.mirror:
        mean = (mean + mean.T) / 2
    return SoftPairing(mean / fine_steps, (cells[0], cells[-1]))


def _cells(joint: JointGraph, span: slice) -> Sparse:
    """The best-connected vertices are the easiest to recognise, so each of them stays a cell of its own."""
    size = span.stop - span.start
    alone = sparse.eye_array(size, format="csr", dtype=np.float32)
    if size <= MAX_DENSE_VERTICES:
        return alone
    by_degree = np.argsort(-np.diff(joint.arcs.starts)[span], kind="stable")
    hubs, rest = np.split(by_degree, [CELLS // 2])
    rest = np.sort(rest)
    merged = cells_of(joint.matrix()[span, span][rest][:, rest], CELLS - len(hubs))
    return sparse.csr_array(sparse.vstack([alone[hubs], merged @ alone[rest]]))


class _Kernel:
    """What each vertex reaches, as rows of length 1, cut into the blocks within and between the sides."""

    def __init__(self, reaches: list[Any], spans: tuple[slice, slice], directed: bool, crossed: bool) -> None:
        source, target = spans
        self.within, self.between = [], []
        for reach in reaches:
            for matrix in map(unit_rows, (reach, reach.T) if directed else (reach,)):
                self.within.append((matrix[source, source], matrix[target, target]))
                if crossed:
                    self.between.append((matrix[source, target], matrix[target, source]))

    def support(self, plan: FloatArray) -> FloatArray:
        """For each pair of vertices, how much of what they reach corresponds under `plan`."""
        found = sum(theirs @ (ours @ plan).T for ours, theirs in self.within)
        for ours, theirs in self.between:
            found += _CROSSWISE * (theirs @ (ours @ plan.T).T)
        return np.ascontiguousarray(np.transpose(found))


def _kernels(joint: JointGraph, merge: Sparse, spans: tuple[slice, slice]) -> tuple[_Kernel, _Kernel]:
    """For walks of any edges, and for single edges of one type and sign. Rare kinds are pooled."""
    arcs = joint.arcs
    forward = np.flatnonzero((arcs.layers % 2 == 0) & (arcs.reach != OUTSIDE))
    _, kind, counts = np.unique(arcs.kinds[forward], return_inverse=True, return_counts=True)
    kind = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MAX_KINDS - 1)[kind]
    layers = [
        without_loops(merge @ joint.matrix(forward[kind == each]) @ merge.T).power(_WEIGHT_POWER)
        for each in range(kind.max(initial=0) + 1)
    ]
    every: Sparse = sum(layers)
    totals = every.sum(axis=1), every.sum(axis=0)
    factors = [np.sqrt(inverse(total + 0.1 * total.mean())) for total in totals]
    step = scaled(every, *factors)
    walks = step.toarray()
    reach = walks * inverse(np.linalg.norm(walks))
    for _ in range(_WALK_LENGTH - 1):
        walks = step @ walks
        reach += walks * inverse(np.linalg.norm(walks))
    np.fill_diagonal(reach, 0)
    shape = spans, joint.directed, bool((arcs.reach == BETWEEN).any())
    single = [scaled(layer, *factors).sqrt() for layer in layers]
    return _Kernel([np.sqrt(reach, out=reach)], *shape), _Kernel(single, *shape)


def _shared_neighbours(joint: JointGraph, merge: Sparse, spans: tuple[slice, slice]) -> FloatArray | int:
    """Vertices on neither side, such as those on a midline, correspond to themselves."""
    found: FloatArray | int = 0
    if joint.size > joint.paired:
        for direction in range(1 + joint.directed):
            ties = joint.matrix(np.flatnonzero(joint.arcs.layers % 2 == direction))
            rows = unit_rows(merge @ ties.sqrt())[:, joint.paired :]
            found = found + (rows[spans[0]] @ rows[spans[1]].T).toarray() / (1 + joint.directed)
    return found
