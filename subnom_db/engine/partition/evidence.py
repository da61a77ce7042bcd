"""Whether a grouping explains more about the edges, in nats, than it takes to write it down."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from scipy.special import entr, rel_entr

from ...model.arrays import FloatArray, IntArray, Sparse

# Only the largest communities are tried for merging: modularity cuts up large blocks, not small ones.
_MAX_MERGED = 64


def supported_communities(links: Sparse, labels: IntArray) -> IntArray:
    """`labels`, with communities merged as far as that shortens the description of the graph.

    The model is degree-corrected, with a rate for each community and one for the edges between them.
    The pieces of a block that was cut up at random pay off only once all are together again, so the
    merging goes on to the end, the best pair first, and the best stage is kept.
    """
    counts = np.bincount(labels)
    between = quotient(links, labels) / 2
    total, scale = between.sum(), dispersion(links)
    # Of each community: the weight inside, the share of all edge ends, and the share of vertices.
    tallies = np.array([between.diagonal(), between.sum(axis=1) / total, counts / len(labels)])

    def terms(inside: FloatArray, ends: FloatArray, vertices: FloatArray) -> FloatArray:
        expected = total * ends**2
        cost = len(labels) * entr(vertices) + np.log(links.nnz) / 2
        return np.array([rel_entr(inside, expected) - scale * cost, inside, expected])

    def evidence(sums: FloatArray) -> FloatArray:
        outside, expected = np.maximum(total - sums[1:], total * 1e-12)
        nats: FloatArray = sums[0] + rel_entr(outside, expected)
        return nats

    sums = terms(*tallies).sum(axis=1)
    tried = np.argsort(-counts, kind="stable")[:_MAX_MERGED]
    weights, tallies = 2 * between[tried][:, tried].toarray(), tallies[:, tried]
    merged = np.arange(len(counts))
    best, highest = merged, evidence(sums)
    while len((pairs := np.nonzero(np.triu(weights, 1)))[0]):
        joined = tallies[:, pairs[0]] + tallies[:, pairs[1]]
        joined[0] += weights[pairs]
        apart = terms(*tallies)
        options = sums[:, None] + terms(*joined) - apart[:, pairs[0]] - apart[:, pairs[1]]
        choice = int(np.argmax(evidence(options)))
        kept, gone, sums = pairs[0][choice], pairs[1][choice], options[:, choice]
        tallies[:, kept] = joined[:, choice]
        weights[kept] = weights[:, kept] = weights[kept] + weights[gone]
        weights[gone] = weights[:, gone] = 0
        merged = np.where(merged == tried[gone], tried[kept], merged)
        if evidence(sums) >= highest:
            best, highest = merged, evidence(sums)
    return best[labels]


def looks_random(links: Sparse) -> bool:
    """Whether, with the mean weight taken off, no eigenvalue is past the edge of Wigner's semicircle."""
    size = links.shape[0]
    mean = links.data.sum() / (size * (size - 1))
    edge = 2 * np.sqrt(max(dispersion(links), 0) * mean * size) * (1 + size / links.nnz)

    def centred(vector: FloatArray) -> FloatArray:
        product: FloatArray = links @ vector - mean * (vector.sum() - vector)
        return product

    start = np.random.default_rng(0).standard_normal(size)
    operator = linalg.LinearOperator(links.shape, centred, dtype=np.float64)
    try:
        largest = linalg.eigsh(operator, 1, v0=start, tol=0.01, maxiter=10, return_eigenvectors=False)
    except linalg.ArpackError:
        return False
    return bool(abs(largest[0]) < edge)


def rate_evidence(inside: FloatArray, outside: FloatArray, share: FloatArray) -> FloatArray:
    """The log likelihood ratio against one rate, under which `share` of the weight would be inside."""
    total = inside + outside
    gain: FloatArray = rel_entr(inside, total * share) + rel_entr(outside, total * (1 - share))
    return gain


def dispersion(links: Sparse) -> float:
    """The variance of a pair's weight over its mean, which turns sums of weights into counts of edges."""
    size, total = links.shape[0], links.data.sum()
    return float(links.data @ links.data / total - total / (size * (size - 1)))


def quotient(links: Sparse, labels: IntArray) -> Sparse:
    """The weight between each two labels."""
    members = indicator(labels)
    return sparse.csr_array(members.T.tocsr() @ links @ members)


def indicator(labels: IntArray) -> Sparse:
    """(vertices, labels), with a 1 where a vertex has a label."""
    ends = np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(labels)), labels.astype(np.int32), ends))
