"""The three methods of Bianco (2024), as described there. Each needs K and the number of outliers."""

import math
from collections.abc import Iterator

import numpy as np

from ...model.arrays import BoolArray, groups
from .blocks import BlockAssignment
from .clustering import BetheEmbedding
from .residual import Residual
from .task import CleaningTask

# The annealing schedule, which `annealing_walk` describes.
_COOLING = 0.99
_FLAT_CHAINS = 25
_MOST_CHAINS = 1_000
_FIRST_ACCEPTANCE = 0.95


def anneal(task: CleaningTask) -> tuple[BlockAssignment, list[float]]:
    """SubSearch: simulated annealing over subgraphs, with spectral clustering at every step."""
    walk = annealing_walk(task)
    best = next(walk)
    trace = [best.cost]
    for current in walk:
        trace.append(current.cost)
        best = min(best, current, key=lambda residual: residual.cost)
        if task.out_of_time:
            break
    return best.blocks, trace


def annealing_walk(task: CleaningTask) -> Iterator[Residual]:
    """The current subgraph after each evaluation.

    The slides leave the schedule open. Chains have γn swaps, the temperature rises until 95% of a chain's
    moves are accepted and then falls, and the walk ends after 25 chains that leave the cost where it was.
    """
    rng = np.random.default_rng(task.seed)
    length = task.outliers or 0
    current = _evaluate(task, rng.permutation(task.links.size) >= length, rng)
    yield current
    temperature, heating, flat = 1.0, True, 0
    for _ in range(_MOST_CHAINS if length else 0):
        before, accepted = current.cost, 0
        for _ in range(length):
            kept = current.blocks.kept.copy()
            leaving, joining = rng.choice(np.flatnonzero(kept)), rng.choice(np.flatnonzero(~kept))
            kept[leaving], kept[joining] = False, True
            candidate = _evaluate(task, kept, rng)
            if rng.random() < math.exp(min((current.cost - candidate.cost) / temperature, 0)):
                current, accepted = candidate, accepted + 1
            yield current
        heating = heating and accepted < _FIRST_ACCEPTANCE * length
        temperature *= 1.5 if heating else _COOLING
        flat = flat + 1 if math.isclose(current.cost, before, rel_tol=1e-3) else 0
        if flat == _FLAT_CHAINS:
            return


def filter_greedily(task: CleaningTask) -> tuple[BlockAssignment, list[float]]:
    """Remove one vertex at a time, with probability v_i² for the residual's top eigenvector v."""
    rng = np.random.default_rng(task.seed)
    current = _evaluate(task, np.ones(task.links.size, dtype=bool), rng)
    trace = [current.cost]
    while remaining := (task.outliers or 0) - int((~current.blocks.kept).sum()):
        kept = current.blocks.kept.copy()
        weights = (current.vector.astype(np.float64) ** 2 + 1e-12) * kept
        count = remaining if task.out_of_time else 1
        kept[rng.choice(len(kept), count, replace=False, p=weights / weights.sum())] = False
        current = _evaluate(task, kept, rng)
        trace.append(current.cost)
    return current.blocks, trace


def prune(task: CleaningTask) -> tuple[BlockAssignment, list[float]]:
    """Cluster, remove the highest and the lowest degrees of each community in equal shares, and recluster."""
    rng = np.random.default_rng(task.seed)
    whole = _evaluate(task, np.ones(task.links.size, dtype=bool), rng)
    extremity = np.zeros(len(whole.blocks.kept))
    for members in groups(whole.blocks.labels):
        order = members[np.argsort(whole.blocks.degrees[members], kind="stable")]
        extremity[order] = np.abs((np.arange(len(order)) + 0.5) / len(order) - 0.5)
    kept = np.ones(len(extremity), dtype=bool)
    kept[np.argsort(-extremity, kind="stable")[: task.outliers or 0]] = False
    pruned = _evaluate(task, kept, rng)
    return pruned.blocks, [whole.cost, pruned.cost]


def _evaluate(task: CleaningTask, kept: BoolArray, rng: np.random.Generator) -> Residual:
    count = task.communities or 1
    corrected = bool(task.corrected)
    labels = BetheEmbedding(task.links, kept, count, count, rng).cluster(
        count, count, rng, by_angle=corrected
    )
    return Residual(BlockAssignment.of(task.links, labels, kept, corrected).divided(count), rng)
