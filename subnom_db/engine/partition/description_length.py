"""Minimum description length: whether a grouping explains more about the edges than it takes to write down.

The likelihood is that of the degree-corrected block model (Karrer and Newman, 2011), restricted to one rate
inside each community and one between them. Everything is in nats.
"""

import numpy as np
from scipy.linalg.lapack import dsterf
from scipy.special import rel_entr

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled
from ..limits import MERGED_COMMUNITIES
from .csr import CsrGraph

_LANCZOS_STEPS = 24
"""Enough to see whether an eigenvalue stands clear of the rest."""


def supported_communities(links: CsrGraph, labels: IntArray) -> tuple[IntArray, float]:
    """`labels`, merged as far as that shortens the description of the graph, and the nats that they save.

    The model is degree-corrected, with a rate for each community and one for the edges between them.
    The pieces of a block that was cut up at random pay off only once all are together again, so the
    merging goes on to the end, the best pair first, and the best stage is kept.
    """
    counts = np.bincount(labels)
    tried = (-counts).argsort(kind="stable")[:MERGED_COMMUNITIES]
    scale = dispersion(links)
    merged, nats = _merge(*links.quotient(labels), counts, tried, scale, np.log(links.nnz) / 2)
    return merged[labels], nats / max(scale, 1e-9)


@compiled
def _merge(
    starts: IntArray,
    neighbours: IntArray,
    weights: FloatArray,
    counts: IntArray,
    tried: IntArray,
    scale: float,
    rate_cost: float,
) -> tuple[IntArray, float]:
    slot, merged = np.full(len(counts), -1), np.arange(len(counts))
    for place in range(len(tried)):
        slot[tried[place]] = place
    # Of each community: the weight inside, the weight at its edge ends, and its vertices.
    inside, ends, sizes = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(counts))
    between = np.zeros((len(tried), len(tried)))
    total = vertices = 0.0
    for a in range(len(counts)):
        for entry in range(starts[a], starts[a + 1]):
            b = neighbours[entry]
            ends[a] += weights[entry] / 2
            if a == b:
                inside[a] = weights[entry] / 2
            elif slot[a] >= 0 and slot[b] >= 0:
                between[slot[a], slot[b]] = weights[entry]
        sizes[a] = counts[a]
        total, vertices = total + ends[a], vertices + sizes[a]

    def gain(weight: float, end_weight: float, size: float) -> float:
        cost = size * np.log(vertices / size) + rate_cost
        return float(_divergence(weight, end_weight**2 / total) - scale * cost)

    gains = np.zeros(len(counts))
    gained, outside, expected = 0.0, total, total
    for a in range(len(counts)):
        gains[a] = gain(inside[a], ends[a], sizes[a])
        gained, outside, expected = gained + gains[a], outside - inside[a], expected - ends[a] ** 2 / total
    floor = total * 1e-12
    best, highest = merged.copy(), gained + _divergence(max(outside, floor), max(expected, floor))
    while True:
        top, kept, gone, joined = -np.inf, -1, -1, 0.0
        for i in range(len(tried)):
            for j in range(i + 1, len(tried)):
                if between[i, j] > 0:
                    a, b = tried[i], tried[j]
                    both = gain(inside[a] + inside[b] + between[i, j], ends[a] + ends[b], sizes[a] + sizes[b])
                    left = (
                        max(outside - between[i, j], floor),
                        max(expected - 2 * ends[a] * ends[b] / total, floor),
                    )
                    nats = gained + both - gains[a] - gains[b] + _divergence(left[0], left[1])
                    if nats > top:
                        top, kept, gone, joined = nats, i, j, both
        if kept < 0:
            return best, highest
        a, b = tried[kept], tried[gone]
        gained += joined - gains[a] - gains[b]
        outside -= between[kept, gone]
        expected -= 2 * ends[a] * ends[b] / total
        inside[a] += inside[b] + between[kept, gone]
        gains[a], ends[a], sizes[a] = joined, ends[a] + ends[b], sizes[a] + sizes[b]
        between[kept, gone] = between[gone, kept] = 0
        for j in range(len(tried)):
            between[kept, j] = between[j, kept] = between[kept, j] + between[gone, j]
            between[gone, j] = between[j, gone] = 0
            if merged[tried[j]] == b:
                merged[tried[j]] = a
        if top >= highest:
            best, highest = merged.copy(), top


@compiled
def _divergence(observed: float, expected: float) -> float:
    return float(observed * np.log(observed / expected)) if observed > 0 else 0.0


def looks_random(links: CsrGraph) -> bool:
    """Whether, with the mean weight taken off, no eigenvalue is past the edge of Wigner's semicircle."""
    size = links.size
    mean = links.weights.sum() / (size * (size - 1))
    edge = 2 * np.sqrt(max(dispersion(links), 0) * mean * size) * (1 + size / links.nnz)
    diagonal, beside = _lanczos(*links, mean)
    return bool(np.abs(dsterf(diagonal, beside[:-1])[0]).max() < edge)


@compiled
def _lanczos(
    starts: IntArray, neighbours: IntArray, weights: FloatArray, mean: float
) -> tuple[FloatArray, FloatArray]:
    """A small tridiagonal matrix with nearly the same extreme eigenvalues as the centred links."""
    size = len(starts) - 1
    diagonal, beside = np.zeros(_LANCZOS_STEPS), np.zeros(_LANCZOS_STEPS)
    vector, other = np.zeros(size), np.zeros(size)
    norm = 0.0
    for row in range(size):
        other[row] = np.sin(1.0 + float(row) ** 2)
        norm += other[row] ** 2
    for step in range(_LANCZOS_STEPS):
        norm, total = np.sqrt(norm), 0.0
        if norm < 1e-9:
            break
        beside[step - 1] = norm
        for row in range(size):
            vector[row], other[row] = other[row] / norm, -norm * vector[row]
            total += vector[row]
        for row in range(size):
            product = mean * (vector[row] - total)
            for entry in range(starts[row], starts[row + 1]):
                product += weights[entry] * vector[neighbours[entry]]
            other[row] += product
            diagonal[step] += other[row] * vector[row]
        norm = 0.0
        for row in range(size):
            other[row] -= diagonal[step] * vector[row]
            norm += other[row] ** 2
    return diagonal, beside


def rate_evidence(inside: FloatArray, outside: FloatArray, share: FloatArray) -> FloatArray:
    """The log likelihood ratio against one rate, under which `share` of the weight would be inside."""
    total = inside + outside
    gain: FloatArray = rel_entr(inside, total * share) + rel_entr(outside, total * (1 - share))
    return gain


def dispersion(links: CsrGraph) -> float:
    """The variance of a pair's weight over its mean, which turns sums of weights into counts of edges."""
    size, total = links.size, links.weights.sum()
    return float(links.weights @ links.weights / total - total / (size * (size - 1)))
