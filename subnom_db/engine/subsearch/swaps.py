"""Spend the rest of a given γ on the cost of the slides, by swaps that the residual guides."""

import numpy as np

from ...model.arrays import BoolArray
from .problem import Problem
from .residual import Residual

# Larger graphs get fewer swaps: this many, over the number of links.
_WORK = 1e7
_MOST_FAILURES = 30


def swap(
    problem: Problem, current: Residual, proven: BoolArray, rng: np.random.Generator
) -> tuple[Residual, list[float]]:
    """Swap the kept vertices that load most on the top eigenvector for the outliers that load least.

    One bad vertex hardly moves the norm, so the `proven` outliers are never let back in.
    """
    floor = current.cost / (1 + current.excess)
    blame = current.loadings()
    batch, failures, costs = (problem.outliers or 0) / 4, 0, []
    for _ in range(int(np.clip(_WORK / problem.links.matrix.nnz, 6, 200))):
        blocks = current.blocks
        outside, inside = np.flatnonzero(~blocks.kept & ~proven), np.flatnonzero(blocks.kept)
        if problem.late or current.cost <= floor or failures > _MOST_FAILURES or not len(outside):
            break
        guilt = blame * rng.lognormal(0, 0.3, len(blame))
        leaving = inside[np.argsort(-guilt[inside])[: min(max(round(batch), 1), len(outside))]]
        kept = blocks.kept.copy()
        kept[leaving], kept[outside[np.argsort(guilt[outside])[: len(leaving)]]] = False, True
        candidate = Residual(blocks.moved(blocks.labels, kept), rng, current.vector)
        blame = 0.7 * blame + 0.3 * candidate.loadings()
        if candidate.cost < current.cost and candidate.blocks.count == blocks.count:
            current, failures = candidate, 0
        else:
            batch, failures = batch / 2, failures + 1
        costs.append(current.cost)
    return current, costs
