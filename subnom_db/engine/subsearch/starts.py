"""Run the default method from one or more starts, and judge each by the SubSearch cost (Bianco, 2024).

A start repeats its search without the outliers while more than noise is left, since outliers can hide a
community. Where the model never fits and the user gave a fraction to leave out, swaps lower the cost.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.cleaning import DOUBTFUL_CHANCE, Fit
from ...parallel import parallel_map
from ..limits import CLEANING_ROUNDS, SWAP_ENTRIES
from .blocks import BlockAssignment
from .misfit import measure_misfit
from .mixture import CERTAIN, Mixture
from .residual import Residual
from .search import SURE_LOG_ODDS, TrimmedSearch
from .task import CleaningTask, StartResult

_STARTS_AT_ONCE = 2
"""Fixed, and not the number of cores, so that the result is the same on any machine."""
_REPEAT_SHARE = 0.03
"""The search is repeated without the outliers if they hold this share of the links."""
_TELLING_DEGREE = 20
"""Below this mean degree, the cost cannot show a community that outliers hid."""
_ANOTHER_DEGREE = 1.3
"""Background blocks are reported apart if their degrees differ by this factor."""
_HEAVY_TAIL = 0.8
"""Past this standard deviation of θ, the plain cost could only call the hubs outliers."""
_PATIENCE = 30
"""The swaps in a row that may fail to lower the cost."""


class ScoredStart(NamedTuple):
    outcome: StartResult
    cost: float
    noise: float
    fit: Fit
    relative_bound: float
    """The bound of Bianco's equation (1), over that of a true model with all kept. Lower is better."""


def score_start(outcome: StartResult, residual: Residual) -> ScoredStart:
    # The bound divides by how much is kept. Without that, less would always be better.
    # It is rounded, so that the last bits of floating-point sums do not choose between equal results.
    bound = round((1 + residual.excess) / float(outcome.kept.mean()), 2)
    return ScoredStart(outcome, residual.exact_cost(), residual.noise, residual.fit(), bound)


def run_starts(task: CleaningTask, starts: int | None) -> list[ScoredStart]:
    """What each start found, best first. None follows one that leaves only noise."""
    start, most = partial(_run_start, task), starts or 1
    found = [start(0)]
    while len(found) < most and found[0].fit != "good" and not task.out_of_time:
        found += parallel_map(start, range(len(found), min(len(found) + _STARTS_AT_ONCE, most)))
        found.sort(key=lambda each: (each.fit != "good", each.relative_bound))
    return found


def _run_start(task: CleaningTask, number: int) -> ScoredStart:
    links, rng = task.links, np.random.default_rng([task.seed, number])
    search, kept, trace = TrimmedSearch(task, rng), np.ones(links.size, dtype=bool), []
    fits, count = False, 0
    for _ in range(CLEANING_ROUNDS):
        search.run(kept)
        # With K given, only the labels can show what the outliers hid.
        if fits and task.communities is None and (~search.model.background).sum() <= count:
            break
        count, outcome = (~search.model.background).sum(), _conclude(search)
        residual = Residual(outcome.blocks(links), rng)
        trace.append(residual.cost)
        before, kept = kept, outcome.kept | (outcome.log_odds <= 0)
        changed = links.degrees[before != kept].sum() > _REPEAT_SHARE * links.matrix.nnz
        fits = residual.fit() == "good"
        telling = residual.blocks.degrees[outcome.kept].mean() > _TELLING_DEGREE
        if (fits and telling) or task.out_of_time or not changed:
            break
    if not fits:
        search.coarsen()
        outcome = replace(_conclude(search), connectivity=None)
        residual = Residual(outcome.blocks(links), rng)
        trace.append(residual.cost)
    if not fits and task.outliers:
        blocks = residual.blocks
        if task.corrected is None and blocks.propensities[blocks.kept].std() < _HEAVY_TAIL:
            # Neither model holds, and the number to remove is set: that is the problem of the slides.
            residual = Residual(replace(blocks, corrected=False), rng)
        # Swaps would lower a corrected cost just by removing hubs.
        if not residual.blocks.corrected:
            residual, costs = _lower_cost(task, residual, outcome.log_odds > SURE_LOG_ODDS, rng)
            outcome, trace = replace(outcome, kept=residual.blocks.kept, corrected=False), trace + costs
    return score_start(replace(outcome, trace=trace), residual)


def _lower_cost(
    task: CleaningTask, current: Residual, proven: BoolArray, rng: np.random.Generator
) -> tuple[Residual, list[float]]:
    """Lower the SubSearch cost at a fixed outlier fraction, and return it after each swap too.

    The kept vertices that load most on the residual's top eigenvector are swapped for the outliers that load
    least. One bad vertex hardly moves the norm, so the `proven` outliers are never let back in.
    """
    floor = current.cost / (1 + current.excess)
    loadings = current.loadings()
    batch, failures, costs = (task.outliers or 0) / 4, 0, []
    for _ in range(int(np.clip(SWAP_ENTRIES / task.links.matrix.nnz, 6, 200))):
        blocks = current.blocks
        outside, inside = np.flatnonzero(~blocks.kept & ~proven), np.flatnonzero(blocks.kept)
        if task.out_of_time or current.cost <= floor or failures > _PATIENCE or not len(outside):
            break
        jittered = loadings * rng.lognormal(0, 0.3, len(loadings))
        leaving = inside[np.argsort(-jittered[inside])[: min(max(round(batch), 1), len(outside))]]
        kept = blocks.kept.copy()
        kept[leaving], kept[outside[np.argsort(jittered[outside])[: len(leaving)]]] = False, True
        candidate = Residual(blocks.moved(blocks.labels, kept), rng, current.vector)
        loadings = 0.7 * loadings + 0.3 * candidate.loadings()
        if candidate.cost < current.cost and candidate.blocks.count == blocks.count:
            current, failures = candidate, 0
        else:
            batch, failures = batch / 2, failures + 1
        costs.append(current.cost)
    return current, costs


def _conclude(search: TrimmedSearch) -> StartResult:
    task, model = search.task, search.model
    labels, undecided = _communities(model)
    log_odds = search.log_odds.max(axis=0)
    kept = _kept(task, log_odds)
    blocks = BlockAssignment.of(task.links, labels, kept).divided(task.communities or 1)
    ordinary = np.flatnonzero(~model.background)
    connectivity = None
    overruled = task.outliers is not None and 2 * task.outliers + 3 < (log_odds > 0).sum()
    # Where labels are unsure, counting links by them would bias Γ̂.
    if (
        model.label_error > 1 - CERTAIN
        and blocks.count == len(ordinary)
        and not (overruled or task.out_of_time)
    ):
        connectivity = (model.counts[task.links.outgoing].sum(axis=0) / model.possible_links)[
            np.ix_(ordinary, ordinary)
        ]
    return StartResult(
        blocks.labels,
        kept,
        model.corrected,
        [],
        log_odds,
        search.log_odds.argmax(axis=0),
        undecided,
        search.rings,
        _blocks_apart(model),
        connectivity,
    )


def _blocks_apart(model: Mixture) -> list[IntArray]:
    """The members of the background blocks. Those of about the same degree are one group to a reader."""
    degrees = model.counts[1:].sum(axis=(0, 2)) / model.sizes
    blocks = np.flatnonzero(model.background)
    blocks = blocks[np.argsort(degrees[blocks])]
    cuts = np.flatnonzero(degrees[blocks[1:]] > _ANOTHER_DEGREE * degrees[blocks[:-1]]) + 1
    return [np.flatnonzero(np.isin(model.labels, alike)) for alike in np.split(blocks, cuts)]


def _communities(model: Mixture) -> tuple[IntArray, BoolArray]:
    """Each vertex's likeliest community, and whether its links leave that where its type alone puts it."""
    ordinary = ~model.background
    beliefs = model.beliefs[:, ordinary]
    labels = beliefs.argmax(axis=1)
    belief = beliefs[np.arange(len(labels)), labels]
    prior = np.exp(model.log_priors[:, ordinary])[model.links.types, labels]
    if (belief == 0).any():
        likeliest = measure_misfit(model, among=ordinary).labels
        labels = np.where(belief == 0, (np.cumsum(ordinary) - 1)[likeliest], labels)
    return labels, (np.abs(belief - prior) < 0.02) & (prior < 0.9) & (ordinary.sum() > 1)


def _kept(task: CleaningTask, log_odds: FloatArray) -> BoolArray:
    """Unless the user says how many, the outliers are the most that have a low false discovery rate.

    Each is likelier an outlier than not, and on average they are not doubtful. So a vertex of middling odds
    is left out beside many sure ones, and not by itself.
    """
    size, count = len(log_odds), task.outliers
    if count is None:
        # A vertex with no links does no harm, so it is merely unplaced.
        log_odds = np.where(task.links.degrees > 0, log_odds, -np.inf)
        ordinary = np.sort(special.expit(-log_odds[log_odds > 0]))
        count = min(
            (ordinary.cumsum() <= DOUBTFUL_CHANCE * np.arange(1, len(ordinary) + 1)).sum(), (size - 1) // 2
        )
    kept = np.ones(size, dtype=bool)
    kept[np.argsort(-log_odds, kind="stable")[:count]] = False
    return kept
