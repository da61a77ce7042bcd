"""Run the default method from several starts, and judge each by the cost of the slides."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.cleaning import Fit
from ...parallel import parallel_map
from .blocks import Blocks
from .misfit import measure_misfit
from .mixture import Mixture
from .problem import Outcome, Problem
from .residual import Residual
from .search import Search
from .swaps import swap

# Fixed, not the number of cores, so that the result is the same on any machine.
_STARTS_AT_ONCE = 2
_STARTS, _MANY_LINKS = 3, 1_000_000
_ROUNDS = 3
# The search is repeated without the outliers if they hold this share of the links.
_MUCH = 0.03
# Below this mean degree, the cost cannot show a community that outliers hid.
_SPARSE = 20
# The dispersion past which blocks are taken for mere shades of weight.
_SHADED = 1.3
# Log odds past which no swap lets an outlier back in.
_PROVEN = 8
_ANOTHER_DEGREE = 1.3
# With this share of the labels wrong, counting links by them would bias Γ̂.
_DOUBT = 0.002
# Past this standard deviation of θ, the plain cost could only call the hubs outliers.
_HEAVY_TAIL = 0.8


class Judged(NamedTuple):
    outcome: Outcome
    cost: float
    noise: float
    fit: Fit
    merit: float
    """Lower is better."""


def judge(outcome: Outcome, residual: Residual) -> Judged:
    # The bound of equation (1) divides by how much is kept. Without that, less would always be better.
    # It is rounded, so that the last bits of floating-point sums do not choose between equal results.
    merit = round((1 + residual.excess) / float(outcome.kept.mean()), 2)
    return Judged(outcome, residual.exact_cost(), residual.noise, residual.fit(), merit)


def run_starts(problem: Problem, starts: int | None) -> list[Judged]:
    """What each start found, best first. None follows one that leaves only noise."""
    start = partial(_run_start, problem)
    found = [start(0)]
    # Starts differ less the more links there are. Where degrees vary, none is expected to leave only noise.
    starts = starts or (
        1 if problem.links.matrix.nnz > _MANY_LINKS or found[0].outcome.corrected else _STARTS
    )
    while len(found) < starts and found[0].fit != "good" and not problem.late:
        found += parallel_map(start, range(len(found), min(len(found) + _STARTS_AT_ONCE, starts)))
        found.sort(key=lambda each: (each.fit != "good", each.merit))
    return found


def _run_start(problem: Problem, number: int) -> Judged:
    links, rng = problem.links, np.random.default_rng([problem.seed, number])
    search, kept, trace = Search(problem, rng), np.ones(links.size, dtype=bool), []
    fits, count = False, 0
    for _ in range(_ROUNDS):
        search.run(kept)
        # With K given, only the labels can show what the outliers hid.
        if fits and problem.communities is None and (~search.model.background).sum() <= count:
            break
        count, outcome = (~search.model.background).sum(), _conclude(search)
        residual = Residual(outcome.blocks(links), rng)
        trace.append(residual.cost)
        before, kept = kept, outcome.kept | (outcome.log_odds <= 0)
        changed = links.degrees[before != kept].sum() > _MUCH * links.matrix.nnz
        fits = residual.fit() == "good"
        telling = residual.blocks.degrees[outcome.kept].mean() > _SPARSE
        if (fits and telling) or problem.late or not changed:
            break
    # Enough blocks can absorb shades of weight as far as the cost sees, but single vertices still stray.
    if not fits or (links.strengths is not None and search.dispersion > _SHADED):
        search.coarsen()
        outcome = replace(_conclude(search), connectivity=None)
        residual = Residual(outcome.blocks(links), rng)
        trace.append(residual.cost)
    if not fits and problem.outliers:
        blocks = residual.blocks
        if problem.corrected is None and blocks.propensities[blocks.kept].std() < _HEAVY_TAIL:
            # Neither model holds, and the number to remove is set: that is the problem of the slides.
            residual = Residual(replace(blocks, corrected=False), rng)
        # Swaps would lower a corrected cost just by removing hubs.
        if not residual.blocks.corrected:
            residual, costs = swap(problem, residual, outcome.log_odds > _PROVEN, rng)
            outcome, trace = replace(outcome, kept=residual.blocks.kept, corrected=False), trace + costs
    return judge(replace(outcome, trace=trace), residual)


def _conclude(search: Search) -> Outcome:
    problem, model = search.problem, search.model
    labels, undecided = _communities(model)
    log_odds = search.log_odds.max(axis=0)
    kept = _kept(problem, labels, log_odds)
    blocks = Blocks.of(problem.links, labels, kept).divided(problem.communities or 1)
    ordinary = np.flatnonzero(~model.background)
    connectivity = None
    overruled = problem.outliers is not None and 2 * problem.outliers + 3 < (log_odds > 0).sum()
    if model.doubt > _DOUBT and blocks.count == len(ordinary) and not (overruled or problem.late):
        connectivity = (model.counts[problem.links.outgoing].sum(axis=0) / model.possible_links)[
            np.ix_(ordinary, ordinary)
        ]
    return Outcome(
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


def _kept(problem: Problem, labels: IntArray, log_odds: FloatArray) -> BoolArray:
    size = len(labels)
    if problem.outliers is None:
        # A vertex with no links does no harm, so it is merely unplaced.
        log_odds = np.where(problem.links.degrees > 0, log_odds, -np.inf)
    count = min((log_odds > 0).sum(), (size - 1) // 2) if problem.outliers is None else problem.outliers
    kept = np.ones(size, dtype=bool)
    kept[np.argsort(-log_odds, kind="stable")[:count]] = False
    return kept
