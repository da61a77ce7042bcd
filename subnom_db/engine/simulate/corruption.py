"""Hand some vertices of a drawn graph to an adversary, who changes only the edges that touch them."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray, groups
from ...model.errors import InputError, LimitError
from ...model.graph import Graph
from .draw import MAX_SIMULATED_EDGES, Draw

CORRUPTIONS = ("beta", "clique", "hubs", "imitators", "straddlers", "rewired")


@dataclass(frozen=True, eq=False)
class Corrupted:
    graph: Graph
    """Has the true outliers in its vertex property `corrupted`."""
    labels: IntArray
    """Each vertex's block before the corruption."""
    outliers: BoolArray


def corrupt(
    clean: Draw, fraction: float, kind: str = "beta", *, strength: float = 1.0, seed: int = 0
) -> Corrupted:
    """Corrupt `fraction` of the vertices of an undirected draw, chosen at random.

    beta        Each outlier draws its chance of linking to each block from a Beta distribution with the
                right mean and `strength` times the largest possible variance (Bianco, 2024).
    clique      Outliers link to each other with probability `strength`, and keep their other edges.
    hubs        Outliers link to everyone alike, `1 + 4 * strength` times as often as the average vertex.
    imitators   Outliers pose as one more community, with the usual densities within and between.
    straddlers  Outliers link to a second community as its members do, as well as to their own.
    rewired     Outliers link to everyone alike, as often as the average vertex.
    """
    if kind not in CORRUPTIONS:
        raise InputError(f"There is no corruption {kind!r}. Choose from {', '.join(CORRUPTIONS)}.")
    if not 0 <= fraction < 1 or not 0 < strength <= 1:
        raise InputError("The fraction must be at least 0 and below 1, the strength above 0 and at most 1.")
    graph = clean.graph
    if graph.directed:
        raise InputError("Only an undirected graph can be corrupted.")
    rng = np.random.default_rng([seed, 2024])
    labels = np.unique(clean.labels(), return_inverse=True)[1]
    chosen = rng.permutation(graph.n_vertices)[: round(fraction * graph.n_vertices)]
    outliers = np.isin(np.arange(graph.n_vertices), chosen)
    to_inliers, to_outliers = _chances(kind, _densities(graph, labels), labels, chosen, strength, rng)

    blocks = groups(labels)
    inlying, outlying = [[block[outliers[block] == flag] for block in blocks] for flag in (False, True)]
    chances, pools = np.hstack([to_inliers, to_outliers]), inlying + outlying
    counts = rng.binomial([len(pool) for pool in pools], chances)
    if counts.sum() > MAX_SIMULATED_EDGES:
        raise LimitError(f"This corruption adds over {MAX_SIMULATED_EDGES:,} edges.")
    rows, columns = np.nonzero(counts)
    sources = np.repeat(chosen[rows], counts[rows, columns])
    picks = [rng.choice(pools[c], counts[r, c], replace=False) for r, c in zip(rows, columns, strict=True)]
    targets = np.concatenate([chosen[:0], *picks])
    # A pair of outliers was tossed from both ends, and only one toss may count.
    new = ~outliers[targets] | (sources < targets)

    ends = outliers[graph.sources], outliers[graph.targets]
    old = ~(ends[0] & ends[1] if kind == "clique" else ends[0] | ends[1])
    sources, targets = np.r_[graph.sources[old], sources[new]], np.r_[graph.targets[old], targets[new]]
    sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    order = np.lexsort((targets, sources))
    corrupted = replace(
        graph,
        sources=sources[order].astype(np.int32),
        targets=targets[order].astype(np.int32),
        weights=np.ones(len(order)),
        properties={**graph.properties, "corrupted": outliers},
    )
    return Corrupted(corrupted, labels, outliers)


def _densities(graph: Graph, labels: IntArray) -> FloatArray:
    sizes = np.bincount(labels)
    edges = np.zeros((len(sizes), len(sizes)))
    np.add.at(edges, (labels[graph.sources], labels[graph.targets]), 1)
    densities: FloatArray = (edges + edges.T) / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    return densities


def _chances(
    kind: str,
    densities: FloatArray,
    labels: IntArray,
    chosen: IntArray,
    strength: float,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Each outlier's chance of a new edge to an inlier of each block, and to an outlier of each block."""
    count, shares = len(densities), np.bincount(labels) / len(labels)
    usual = densities[labels[chosen]]
    overall, within = shares @ densities @ shares, densities.diagonal().mean()
    if kind == "clique":
        return np.zeros_like(usual), np.full_like(usual, strength)
    if kind == "imitators":
        between = (densities.sum() - densities.trace()) / max(count * (count - 1), 1)
        return np.full_like(usual, between), np.full_like(usual, within)
    if kind == "straddlers":
        second = (labels[chosen] + rng.integers(1, max(count, 2), len(chosen))) % count
        chances = np.maximum(usual, densities[second])
    elif kind == "beta" and strength == 1:
        chances = (rng.random(usual.shape) < usual).astype(np.float64)
    elif kind == "beta":
        concentration, mean = 1 / strength - 1, np.clip(usual, 1e-12, 1 - 1e-12)
        chances = rng.beta(mean * concentration, (1 - mean) * concentration)
    else:
        chances = np.full_like(usual, min(1.0, overall * (1 + 4 * strength * (kind == "hubs"))))
    return chances, chances
