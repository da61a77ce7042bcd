"""The default search: guided proposals from several starts, judged by the cost of the slides."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...model.arrays import BoolArray
from ...parallel import parallel_map
from .blocks import Blocks
from .clustering import Embedding
from .moves import divide, implausible, merge, needs_correction, set_aside, settle
from .problem import Merit, Outcome, Problem
from .residual import Residual

MAX_CHOSEN_COMMUNITIES = 64
# Fixed, not the number of cores, so that the result is the same on any machine.
_STARTS_AT_ONCE = 2
_ROUNDS = 3
# Past this standard deviation of θ, the plain model could only call the hubs outliers.
_HEAVY_TAIL = 0.8
# Larger graphs get fewer swaps: this many, over the number of links.
_SWAP_WORK = 1e7
_PROVEN = 4
_NEARLY_EXPLAINED = 0.3


def search(problem: Problem, starts: int, correct_if_needed: bool) -> list[Outcome]:
    """What each start found, best first."""
    rng = np.random.default_rng(problem.seed)
    whole = _embed(problem, np.ones(problem.links.shape[0], dtype=bool), rng)
    if not correct_if_needed:
        return _run_starts(problem, whole, starts)
    corrected, plain = replace(problem, corrected=True), replace(problem, corrected=False)
    rough = _find_groups(problem, _undivided(corrected), whole, rng, by_angle=True)
    uneven = needs_correction(rough)
    rivals = [] if uneven else _run_starts(plain, whole, starts)
    if rivals and (problem.late or not rivals[0].excess):
        return rivals
    outcomes = _run_starts(corrected, whole, starts)
    found = outcomes[0].blocks(problem.links)
    if found.propensities[found.kept].std() > _HEAVY_TAIL:
        return outcomes
    if rivals or problem.late:
        return rivals or outcomes
    if problem.outliers and outcomes[0].excess:
        # Neither model holds, and the number to remove is set: that is the problem of the slides.
        return _run_starts(plain, whole, starts)
    rivals = _run_starts(plain, whole, min(starts, _STARTS_AT_ONCE))
    return rivals if _plain_suffices(rivals[0], outcomes[0], rough) else outcomes


def _plain_suffices(plain: Outcome, corrected: Outcome, rough: Blocks) -> bool:
    """Whether the degrees varied only because of outliers, or between a core and its periphery."""
    blocks = plain.blocks(rough.links)
    core = rough.count == 1 and blocks.count == 2 and 5 * blocks.sizes.min() > len(blocks.kept)
    # With enough communities, one for each level of degree, the plain model can mimic the corrected one.
    mimics = blocks.count > max(rough.count, corrected.labels.max() + 1) + bool(corrected.excess)
    return not plain.excess and (core or not mimics) and blocks.degree_dispersion() < 1.3


def _run_starts(problem: Problem, whole: Embedding, starts: int) -> list[Outcome]:
    """No further start is made once one has reached the noise level with plausible communities."""
    outcomes: list[Outcome] = []
    for first in range(0, starts, _STARTS_AT_ONCE):
        numbers = range(first, min(first + _STARTS_AT_ONCE, starts))
        outcomes += parallel_map(partial(_run_start, problem, whole), numbers)
        outcomes.insert(0, outcomes.pop(_best([outcome.merit for outcome in outcomes], problem.corrected)))
        if problem.late or not (outcomes[0].excess or outcomes[0].merit.implausible):
            break
    return outcomes


def _merit(problem: Problem, residual: Residual) -> Merit:
    """Rounded, so that the last bits of floating-point sums do not choose between equal results."""
    blocks, excess = residual.blocks, residual.excess
    # The bound of equation (1) divides by how much is kept. Without that, less would always be better.
    if problem.outliers is not None and not excess:
        fit = -float(blocks.suspects.sum())
    elif blocks.corrected:
        unproven = ~blocks.kept & (blocks.suspects | (blocks.surprise(blocks.labels) < _PROVEN))
        lost = np.diff(blocks.links.indptr)[unproven].sum() / blocks.links.nnz
        fit = residual.cost * (1 + 3 * lost) / blocks.kept.mean()
    else:
        fit = (1 + excess) / blocks.kept.mean() if problem.outliers is None else 1.0
    tie_break = -blocks.information() if blocks.corrected else residual.cost
    return Merit(bool(implausible(blocks).any()), round(float(fit), 3), round(tie_break, 2))


def _best(merits: list[Merit], corrected: bool) -> int:
    """One eigenvalue says little about the many vertices of low degree, so near ties go to the likelihood."""
    first = min(merits)
    limit = first.fit + (0.05 * abs(first.fit) if corrected else 0)
    close = [i for i, merit in enumerate(merits) if merit[:2] <= (first.implausible, limit)]
    return min(close, key=lambda position: merits[position].tie_break)


def _undivided(problem: Problem) -> Blocks:
    size = problem.links.shape[0]
    return Blocks.of(problem.links, np.zeros(size, dtype=int), np.ones(size, dtype=bool), problem.corrected)


def _embed(problem: Problem, kept: BoolArray, rng: np.random.Generator) -> Embedding:
    count = problem.communities
    most = count + min(2 * count + 2, 24) if count else MAX_CHOSEN_COMMUNITIES
    return Embedding(problem.links, kept, (count or 4) + 1, most, rng)


def _run_start(problem: Problem, whole: Embedding, number: int) -> Outcome:
    rng = np.random.default_rng([problem.seed, number])
    by_angle = problem.corrected or number % 2 == 0
    blocks, embedding = _undivided(problem), whole
    for _ in range(_ROUNDS):
        before = blocks.kept
        blocks = _find_groups(problem, blocks, embedding, rng, by_angle)
        residual = Residual(blocks, rng)
        done = not residual.excess and problem.communities in (None, blocks.count)
        if done or problem.late or (before != blocks.kept).mean() < 0.02:
            break
        embedding = _embed(problem, blocks.kept, rng)

    scattered = not residual.excess and (~blocks.kept & ~blocks.suspects).mean() > 0.1
    if (blocks.count < problem.communities if problem.communities else scattered) and not problem.late:
        # A small community that the first clustering missed may be among the outliers.
        labels = blocks.count + whole.cluster(whole.signals, 2 * whole.signals + 2, rng, by_angle=by_angle)
        everyone = np.ones_like(blocks.kept)
        blocks = _consolidate(problem, blocks.moved(np.where(blocks.kept, blocks.labels, labels), everyone))
    explained = residual.excess <= (0 if problem.corrected else _NEARLY_EXPLAINED)
    count = problem.communities or (blocks.count if explained else embedding.widest_gap())
    if count == 1 and problem.communities is None and whole.signals > 1:
        # In a very sparse graph, eigenvalues show communities whose labels are too unsure to survive merging.
        embedding = embedding if blocks.kept.all() else _embed(problem, blocks.kept, rng)
        count = embedding.widest_gap()
    proposals = [blocks]
    if count != blocks.count:
        proposals = [blocks.moved(embedding.cluster(count, count, rng, by_angle=by_angle), blocks.kept)]
    if count < blocks.count:
        proposals.append(merge(blocks, count))
    if count < blocks.count and problem.communities:
        # Only the user's K can show that a plausible community is none.
        proposals.append(set_aside(blocks, np.argsort(np.argsort(-blocks.sizes)) >= count))
    if residual.excess:
        # What was set aside may be no more than detail that a real graph has and the model lacks.
        everyone = np.ones_like(blocks.kept)
        proposals.append(blocks.moved(whole.cluster(count, count, rng, by_angle=by_angle), everyone))
    finished = [
        Residual(_finish(problem, divide(proposal, count), number), rng, residual.vector)
        for position, proposal in enumerate(proposals)
        if not (position and problem.late)
    ]
    best = finished[_best([_merit(problem, each) for each in finished], problem.corrected)]
    trace = [best.cost]
    while best.excess and not problem.late and (peeled := _peel(problem, best, rng)):
        best = peeled
        trace.append(best.cost)
    if problem.outliers and best.excess:
        swapped, costs = _swap(problem, best, rng)
        # Short of the noise level, swaps lower a corrected cost just by removing hubs.
        if not (problem.corrected and swapped.excess):
            best, trace = swapped, trace + costs
    return Outcome.of(best.blocks, trace, best.excess, _merit(problem, best))


def _find_groups(
    problem: Problem, blocks: Blocks, embedding: Embedding, rng: np.random.Generator, by_angle: bool
) -> Blocks:
    """Split the kept vertices too finely, then join what is alike and set aside what is no community."""
    signals = embedding.signals
    spare = min(signals + 2, 12) if signals > 1 else 1
    labels = embedding.cluster(signals, signals + spare, rng, by_angle=by_angle)
    return _consolidate(problem, blocks.moved(labels, blocks.kept))


def _consolidate(problem: Problem, blocks: Blocks) -> Blocks:
    blocks = settle(blocks, steps=3)
    for _ in range(4):
        merged = merge(blocks)
        pruned = set_aside(merged, implausible(merged))
        done, blocks = pruned is blocks, settle(pruned, steps=1) if problem.late else settle(pruned)
        if done or problem.late:
            break
    return blocks


def _finish(problem: Problem, blocks: Blocks, number: int) -> Blocks:
    """Settle on the wanted number of outliers, with the communities held."""
    step = partial(settle, hold=True, steps=1) if problem.late else partial(settle, hold=True)
    if number % 3 < 2 and not problem.late:
        # Mild outliers pull the fit towards themselves and hide, so most starts refit to the best 3 in 4.
        blocks = step(blocks, max(len(blocks.kept) // 4, int((~blocks.kept).sum())), steps=3)
    blocks = step(blocks)
    return blocks if problem.outliers is None else step(blocks, problem.outliers)


def _peel(problem: Problem, current: Residual, rng: np.random.Generator) -> Residual | None:
    """Set aside the group that the top eigenvector rests on, if it is small and to blame for much."""
    blocks, weights = current.blocks, np.abs(current.vector)
    group = blocks.kept & (weights > (weights**3).sum() / 2)
    moved = blocks.moved(blocks.labels, blocks.kept & ~group, blocks.suspects | group)
    if 4 * group.sum() > len(group) or moved.count < blocks.count:
        return None
    peeled = Residual(settle(moved, problem.outliers, hold=True), rng, current.vector)
    edges_lost = 1 - peeled.blocks.arcs.sum() / max(blocks.arcs.sum(), 1)
    gain = 1 - (1 + peeled.excess) / (1 + current.excess)
    return peeled if gain > 0.1 and (gain > 2 * edges_lost or not peeled.excess) else None


def _swap(problem: Problem, current: Residual, rng: np.random.Generator) -> tuple[Residual, list[float]]:
    """Swap the kept vertices that load most on the top eigenvector for the outliers that load least."""
    floor = current.cost / (1 + current.excess)
    blame = current.loadings()
    # One bad vertex hardly moves the norm, so the cost alone would let proven outliers back in.
    # Where the model is far from true, proof takes more.
    proven = _PROVEN * (1 + 5 * current.excess)
    batch, failures, costs = (problem.outliers or 0) / 4, 0, []
    for _ in range(int(np.clip(_SWAP_WORK / problem.links.nnz, 6, 200))):
        blocks = current.blocks
        outside = np.flatnonzero(~blocks.kept & (blocks.surprise(blocks.labels) < proven))
        inside = np.flatnonzero(blocks.kept)
        if problem.late or current.cost <= floor or failures > 30 or not len(outside):
            break
        guilt = blame * rng.lognormal(0, 0.3, len(blame))
        leaving = inside[np.argsort(-guilt[inside])[: min(max(round(batch), 1), len(outside))]]
        kept = blocks.kept.copy()
        kept[leaving], kept[outside[np.argsort(guilt[outside])[: len(leaving)]]] = False, True
        moved = blocks.moved(blocks.labels, kept)
        if rng.random() < 0.5:
            moved = moved.moved(moved.likeliest_labels(), kept)
        candidate = Residual(moved, rng, current.vector)
        blame = 0.7 * blame + 0.3 * candidate.loadings()
        if candidate.cost < current.cost and moved.count == blocks.count:
            current, failures = candidate, 0
        else:
            batch, failures = batch / 2, failures + 1
        costs.append(current.cost)
    return current, costs
