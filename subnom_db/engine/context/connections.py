"""Aligns the two sides of a frame by their edges: annealed soft graph matching, from coarse to fine.

Two vertices correspond when their neighbours do. Edges between the sides count too, crosswise, as in bisected
graph matching. Early steps compare walks of several edges, which finds the overall
layout; late steps compare single edges, which sharpens it.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ..describe.colours import canonical_order
from .coarsen import cells_of
from .features import Features
from .frames import Frame
from .matrices import arcs_of, inverse, scaled, tamed, unit_rows, without_loops
from .transport import Transport

MAX_ALIGNED_VERTICES = 1_800
"""A larger side is first merged into `CELLS` cells, because the alignment is a dense matrix."""
CELLS = 1_000

# A graph of many scans is aligned many times.
_host_arcs: WeakKeyDictionary[Graph, tuple[Sparse, Sparse]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Schedule:
    """The constants of the annealing. benchmarks/context_accuracy.py says which data they were chosen on."""

    weight_power: float = 0.7
    walk_length: int = 4
    coarse_steps: int = 8
    fine_steps: int = 14
    sharpness: tuple[float, float] = (2, 6)
    crosswise: float = 2
    """The weight of edges between the sides, against those within."""
    direct: float = 3
    """How much a vertex is drawn, at first, to those that it is linked to on the other side."""
    degrees: float = 1
    outward: float = 0.5
    features: float = 2


def align_connections(frame: Frame, features: Features | None, schedule: Schedule | None = None) -> Transport:
    schedule = schedule or Schedule()
    problem = _Problem(frame, features, schedule)
    plan = _anneal(problem, schedule)
    ours, theirs = problem.cells
    factors = scaled(ours, 1 / np.diff(ours.indptr)).T, plan * inverse(plan.sum(axis=0)), theirs
    return Transport(factors, plan.argmax(axis=0), problem.cells)


class _Problem:
    """Both sides in one matrix, in an order that owes nothing to how the vertices were numbered."""

    def __init__(self, frame: Frame, features: Features | None, schedule: Schedule) -> None:
        sides = [frame.source] if frame.is_symmetry else [frame.source, frame.target]
        self.is_symmetry = frame.is_symmetry
        self.is_crossed = frame.is_crossed
        self.directed = frame.source.host.directed and frame.target.host.directed
        members = np.concatenate([side.members for side in sides])
        if frame.shares_host:
            arcs = tamed(frame.source.host.adjacency[members][:, members])
        else:
            arcs = sparse.csr_array(sparse.block_diag([arcs_of(side) for side in sides]))
        arcs = arcs if self.directed else sparse.csr_array(arcs + arcs.T)
        order = canonical_order(arcs)
        first = frame.source.size
        orders = [order[order < first], order[order >= first] - first][: len(sides)]
        spans = [slice(0, first), slice(first, None)]
        cells = [_cells(arcs[span, span], order) for span, order in zip(spans, orders, strict=False)]
        merge = sparse.csr_array(sparse.block_diag(cells))
        self.cells = cells[0], cells[-1]
        count = cells[0].shape[0]
        self.spans = slice(0, count), slice(0 if frame.is_symmetry else count, None)
        self.arcs = without_loops(merge @ arcs @ merge.T)

        described = list(zip(cells, sides, strict=True))
        degrees = [_per_cell(own, _degrees(side, self.directed)) for own, side in described]
        self.likeness: FloatArray = schedule.degrees * _standardised(degrees[0] @ degrees[-1].T)
        if not (frame.is_symmetry or frame.is_crossed):
            # With no edges between the sides to go by, this tells which way round they lie.
            ours, theirs = (_per_cell(own, _outward_share(side)) for own, side in described)
            self.likeness += schedule.outward * _standardised(ours @ theirs.T)
        if features is not None:
            codes = [
                unit_rows(own @ features.of_vertices(side)) for own, side in zip(cells, sides, strict=True)
            ]
            self.likeness += schedule.features * _standardised((codes[0] @ codes[-1].T).toarray())
        if frame.shares_host and not frame.is_symmetry and len(members) < frame.source.host.n_vertices:
            self.anchors = _shared_anchors(frame.source.host, members, merge, self.spans)
        else:
            self.anchors = np.zeros((1, 1), dtype=np.float32)


def _cells(arcs: Sparse, order: IntArray) -> Sparse:
    in_order = sparse.eye_array(len(order), format="csr", dtype=np.float32)[order]
    if len(order) <= MAX_ALIGNED_VERTICES:
        return in_order
    return sparse.csr_array(cells_of(without_loops(arcs[order][:, order]), CELLS) @ in_order)


def _ties(host: Graph, members: IntArray) -> tuple[Sparse, Sparse]:
    """The arcs that leave and that enter each of `members`, as rows over the whole graph."""
    if host not in _host_arcs:
        arcs = tamed(host.adjacency)
        _host_arcs[host] = arcs, sparse.csr_array(arcs.T) if host.directed else arcs
    leaving, entering = _host_arcs[host]
    return leaving[members].astype(np.float64), entering[members].astype(np.float64)


def _degrees(side: Subgraph, directed: bool) -> FloatArray:
    """Log strength and degree in the whole graph, out and in. Strength counts twice."""
    leaving, entering = _ties(side.host, side.members)
    columns = []
    for rows in (leaving, entering) if directed else (leaving + entering,):
        strength = np.log(rows.sum(axis=1) + 0.3)
        columns += [strength, strength, np.log1p(np.diff(rows.indptr))]
    return np.column_stack(columns)


def _outward_share(side: Subgraph) -> FloatArray:
    """The square root of the share of each vertex's edges that leave its side, as a column."""
    leaving, entering = _ties(side.host, side.members)
    links = (leaving + entering).sqrt()
    found: FloatArray = np.sqrt(links @ _outside(side.host, side.members) * inverse(links.sum(axis=1)))
    return found[:, None]


def _outside(host: Graph, members: IntArray) -> FloatArray:
    found = np.ones(host.n_vertices)
    found[members] = 0
    return found


def _per_cell(cells: Sparse, columns: FloatArray) -> FloatArray:
    """Each cell's mean, as z-scores."""
    centred = cells @ columns / np.diff(cells.indptr)[:, None]
    centred -= centred.mean(axis=0)
    found: FloatArray = (centred * inverse(centred.std(axis=0).round(6))).astype(np.float32)
    return found


def _shared_anchors(host: Graph, members: IntArray, merge: Sparse, spans: tuple[slice, slice]) -> FloatArray:
    """Vertices on neither side, such as those on a midline, correspond to themselves."""
    found = 0
    for ties in _ties(host, members):
        rows = scaled(unit_rows(merge @ ties.sqrt()), columns=_outside(host, members))
        found += (rows[spans[0]] @ rows[spans[1]].T).toarray() / 2
    return np.asarray(found, dtype=np.float32)


class _Kernel:
    """What each vertex reaches, as rows of length 1, cut into the blocks within and between the sides."""

    def __init__(self, problem: _Problem, reach: Any) -> None:
        source, target = problem.spans
        self.within, self.between = [], []
        for matrix in map(unit_rows, (reach, reach.T) if problem.directed else (reach,)):
            self.within.append((matrix[source, source], matrix[target, target]))
            if problem.is_crossed:
                self.between.append((matrix[source, target], matrix[target, source]))

    def support(self, plan: FloatArray, crosswise: float) -> FloatArray:
        """For each pair of vertices, how much of what they reach corresponds under `plan`."""
        found = sum(theirs @ (ours @ plan).T for ours, theirs in self.within)
        for ours, theirs in self.between:
            found += crosswise * (theirs @ (ours @ plan.T).T)
        return np.ascontiguousarray(np.transpose(found))


def _kernels(problem: _Problem, schedule: Schedule) -> tuple[_Kernel, _Kernel]:
    arcs = problem.arcs.power(schedule.weight_power)
    leaving, entering = arcs.sum(axis=1), arcs.sum(axis=0)
    step = scaled(arcs, *(np.sqrt(inverse(total + 0.1 * total.mean())) for total in (leaving, entering)))
    walks = step.toarray()
    reach = walks * inverse(np.linalg.norm(walks))
    for _ in range(schedule.walk_length - 1):
        walks = step @ walks
        reach += walks * inverse(np.linalg.norm(walks))
    np.fill_diagonal(reach, 0)
    return _Kernel(problem, np.sqrt(reach, out=reach)), _Kernel(problem, step.sqrt())


def _anneal(problem: _Problem, schedule: Schedule) -> FloatArray:
    """The mean plan over the fine steps, which keeps a trace of what stayed uncertain."""
    coarse, fine = _kernels(problem, schedule)
    rows, columns = problem.likeness.shape
    direct = sum(unit_rows(ours) + unit_rows(theirs).T for ours, theirs in coarse.between)
    direct = direct * (schedule.direct / max(1, len(coarse.between)))
    # Large sides hold more evidence, and settle in fewer steps.
    haste = 1 if rows * columns < 1_000_000 else 2
    coarse_steps, fine_steps = schedule.coarse_steps // haste, schedule.fine_steps // haste
    steps = coarse_steps + fine_steps
    plan = np.full((rows, columns), (rows * columns) ** -0.5, dtype=np.float32)
    mean = np.zeros_like(plan)
    for step, sharpness in enumerate(np.geomspace(*schedule.sharpness, steps).tolist()):
        kernel = coarse if step < coarse_steps else fine
        score = _standardised(kernel.support(plan, schedule.crosswise) + problem.anchors)
        score += problem.likeness
        score += direct * (1 - step / (steps - 1))
        if problem.is_symmetry:
            np.fill_diagonal(score, score.min())
        score *= sharpness
        plan = _sinkhorn(score)
        if problem.is_symmetry:
            plan = (plan + plan.T) / 2
        if step >= coarse_steps:
            mean += plan
    return mean / fine_steps


def _standardised(scores: FloatArray) -> FloatArray:
    """Without row and column means, which no assignment feels, and with a spread of 1."""
    size = np.abs(scores).max()
    scores = scores - scores.mean(axis=0)
    scores -= scores.mean(axis=1, keepdims=True)
    spread = float(np.linalg.norm(scores)) / scores.size**0.5
    scores *= 1 / spread if spread > 1e-5 * size else 0
    mean_plan: FloatArray = scores
    return mean_plan


def _sinkhorn(score: FloatArray, rounds: int = 10) -> FloatArray:
    """exp(score), scaled to even row sums and even column sums. Overwrites `score`."""
    rows, columns = score.shape
    score -= score.max(axis=1, keepdims=True)
    # The floor keeps products clear of subnormal floats, which are slow.
    plan: FloatArray = np.exp(np.maximum(score, -30, out=score), out=score)
    by_column = np.ones(columns, dtype=np.float32)
    for _ in range(rounds):
        by_row = (columns / rows) ** 0.5 / (plan @ by_column)
        by_column = (rows / columns) ** 0.5 / (by_row @ plan)
    plan *= by_row[:, None]
    plan *= by_column
    return plan
