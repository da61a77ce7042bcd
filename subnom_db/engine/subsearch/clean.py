"""The one way in: a graph and settings to a `Cleaning`."""

import time
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, Sparse, groups
from ...model.cleaning import OUTLIER, UNPLACED, Cleaning, CleanSettings
from ...model.errors import InputError
from ...model.graph import Graph
from ...model.types import Types
from . import baselines
from .blocks import BlockAssignment
from .links import LabelledLinks
from .misfit import measure_misfit
from .mixture import Mixture
from .reasons import outlier_groups, outlier_reasons
from .residual import Residual
from .starts import ScoredStart, run_starts, score_start
from .task import Cause, CleaningTask, StartResult

_BASELINES = {
    "annealing": baselines.anneal,
    "filtering": baselines.filter_greedily,
    "pruning": baselines.prune,
}


def clean_graph(graph: Graph, settings: CleanSettings | None = None) -> Cleaning:
    """Fit a block model to all but the outliers, by links, their weights and directions, and types."""
    settings, started = settings or CleanSettings(), time.time()
    if settings.method != "default":
        return _clean(LabelledLinks.plain(graph.adjacency), None, settings, started)
    found = _clean(LabelledLinks.of_graph(graph), graph.adjacency, settings, started)
    types = graph.vertex_types
    return found if types is None else replace(found, community_types=_community_types(found, types))


def clean_adjacency(adjacency: Sparse, settings: CleanSettings | None = None) -> Cleaning:
    """The same for a square matrix, which is directed unless it is symmetric or triangular."""
    settings, started, matrix = settings or CleanSettings(), time.time(), sparse.csr_array(adjacency)
    if settings.method != "default":
        return _clean(LabelledLinks.plain(matrix), None, settings, started)
    directed = not _is_symmetric(matrix)
    if directed and not (sparse.triu(matrix, 1).nnz and sparse.tril(matrix, -1).nnz):
        matrix, directed = matrix + matrix.T, False
    return _clean(LabelledLinks.of(matrix, directed), matrix, settings, started)


def _is_symmetric(matrix: Sparse) -> bool:
    """To rounding, as computed correlations are. A random vector tells, and needs no transposed copy."""
    probe = np.random.default_rng(0).standard_normal(matrix.shape[0])
    forth, back = matrix @ probe, probe @ matrix
    return bool(np.abs(forth - back).max(initial=0) <= 1e-6 * np.abs(forth).max(initial=0))


def _clean(links: LabelledLinks, adjacency: Sparse, settings: CleanSettings, started: float) -> Cleaning:
    size, communities = links.size, settings.communities
    if not links.matrix.nnz:
        raise InputError("There are no edges between distinct vertices to fit a block model to.")
    if 2 * (communities or 1) > size:
        raise InputError(f"{size:,} vertices are too few for {communities} communities.")
    if communities and communities <= links.types.max():
        # Fewer communities than types must mix them.
        links = replace(links, types=np.zeros_like(links.types))
    outliers = None if settings.outliers is None else min(round(settings.outliers * size), size // 2)
    deadline = started + (settings.time_limit or np.inf)
    task = CleaningTask(links, communities, outliers, settings.degree_correction, settings.seed, deadline)
    if settings.method == "default":
        return _describe(task, run_starts(task, settings.starts), adjacency)
    if communities is None or outliers is None:
        chosen = run_starts(task, settings.starts)[0].outcome.blocks(links)
        task = replace(task, communities=chosen.count, outliers=int((~chosen.kept).sum()))
    return _describe(task, [_run_baseline(task, settings.method)], None)


def _run_baseline(task: CleaningTask, method: str) -> ScoredStart:
    blocks, trace = _BASELINES[method](task)
    model = Mixture.of(blocks.links, np.where(blocks.kept, blocks.labels, -1), blocks.corrected)
    likeliest, log_odds = measure_misfit(model)
    labels, nobody = np.where(blocks.kept, blocks.labels, likeliest), np.zeros_like(blocks.kept)
    causes = np.full(len(labels), Cause.MISFIT)
    outcome = StartResult(labels, blocks.kept, blocks.corrected, trace, log_odds, causes, nobody)
    return score_start(outcome, Residual(outcome.blocks(blocks.links), np.random.default_rng(task.seed)))


def _describe(task: CleaningTask, found: list[ScoredStart], adjacency: Sparse) -> Cleaning:
    """Without `adjacency`, the method is one of the slides', which place every vertex that they keep."""
    timed_out, links = task.out_of_time, task.links
    outcome, cost, noise, fit, _ = found[0]
    unplaced = (
        outcome.kept & (outcome.undecided | (links.degrees_to(outcome.kept) == 0)) & (adjacency is not None)
    )
    sizes = np.bincount(outcome.labels, outcome.kept & ~unplaced)
    unplaced &= sizes[outcome.labels] > 0
    order = np.argsort(-np.bincount(outcome.labels, outcome.kept & ~unplaced), kind="stable")
    outcome = replace(outcome, labels=np.argsort(order)[outcome.labels])
    blocks = outcome.blocks(links)
    placed = replace(blocks, kept=blocks.kept & ~unplaced) if unplaced.any() else blocks
    connectivity, weights = _estimates(placed, adjacency)
    rng = np.random.default_rng(task.seed)
    slides = BlockAssignment(replace(links, strengths=None), blocks.labels, blocks.kept)
    plain_cost = Residual(slides, rng).cost if blocks.corrected or weights is not None else cost
    groups_found = outlier_groups(outcome, blocks)
    return Cleaning(
        labels=np.select([unplaced, ~blocks.kept], [UNPLACED, OUTLIER], blocks.labels),
        scores=np.logaddexp(0, outcome.log_odds) / np.log(10) * ~unplaced,
        reasons=outlier_reasons(outcome, blocks, groups_found),
        connectivity=connectivity
        if outcome.connectivity is None
        else outcome.connectivity[np.ix_(order, order)],
        cost=cost,
        uncleaned_cost=cost if blocks.kept.all() else max(Residual(blocks, rng).uncleaned_cost(), cost),
        noise=noise,
        bound=plain_cost / int(placed.sizes.min()),
        degree_corrected=blocks.corrected,
        timed_out=timed_out,
        traces=[each.outcome.trace for each in found],
        fit=fit,
        groups=groups_found,
        weights=weights,
    )


def _estimates(blocks: BlockAssignment, adjacency: Sparse) -> tuple[FloatArray, FloatArray | None]:
    """Γ̂ from each community to each, and the mean weight of those edges."""
    links = blocks.links
    if len(links.aspects) == 2:
        return blocks.connectivity, None
    arcs = blocks.totals(links.valued(links.outgoing[links.kinds].astype(np.float32)))
    if links.strengths is None:
        return arcs / blocks.pairs, None
    loops = np.diag(adjacency.diagonal() @ blocks.membership)
    return arcs / blocks.pairs, (blocks.totals(adjacency) - loops) * (arcs > 0) / np.maximum(arcs, 1)


def _community_types(found: Cleaning, types: Types) -> list[str]:
    placed = np.flatnonzero(found.labels >= 0)
    codes = [np.unique(types.codes[placed[members]]) for members in groups(found.labels[placed])]
    return [":".join(types.labels[each[0]]) if len(each) == 1 else "mixed" for each in codes]
