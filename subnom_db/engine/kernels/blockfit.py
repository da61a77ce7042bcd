"""Fit a small stochastic block model to one block, choosing the number of groups from the data.

No step draws at random or reads the order of the vertices, so a relabelled block gets the same fit.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph
from .embedding import leading_spectrum
from .matrices import clipped_weights, inverse

MAX_GROUPS = 6
_DENSE_SIZE = 150
_NEARLY_COMPLETE = 0.9
_MAX_STEPS = 30
_SETTLED_NATS = 0.05
# Each cell starts with this many edges and as many non-edges (Jeffreys's prior).
_PRIOR = 0.5


@dataclass(frozen=True, eq=False)
class BlockFit:
    """Counts between the K fitted groups. They are fractions, because membership is soft."""

    labels: IntArray
    """Each vertex's likeliest group."""
    sizes: FloatArray
    edges: FloatArray
    """(K, K), from row to column. An undirected edge counts once in each direction."""
    pairs: FloatArray
    """(K, K) ordered pairs of distinct vertices."""
    directed: bool

    @property
    def connectivity(self) -> FloatArray:
        return (self.edges + _PRIOR) / (self.pairs + 2 * _PRIOR)

    @property
    def trials(self) -> FloatArray:
        """How many independent pairs of vertices each cell of `connectivity` rests on."""
        return self.pairs if self.directed else self.pairs * (1 - np.eye(len(self.sizes)) / 2)


def fit_block_model(graph: Graph) -> BlockFit:
    """Variational EM (Daudin et al., 2008), splitting one group at a time while the evidence rises."""
    links = _links(graph)
    members = np.ones((graph.n_vertices, 1))
    score = float(_Fits(links, members[None], graph.directed).evidence[0])
    if graph.n_vertices >= 4:
        positions = _positions(links, graph.directed)
        while members.shape[1] < MAX_GROUPS:
            fits = _improve(links, _splits(members, positions), graph.directed)
            best = int(np.argmax(fits.evidence))
            if fits.evidence[best] <= score:
                break
            members, score = fits.members[best], float(fits.evidence[best])
    final = _Fits(links, members[None], graph.directed)
    return BlockFit(members.argmax(axis=1), final.sizes[0], final.edges[0], final.pairs[0], graph.directed)


def block_model_misfit(graph: Graph, fit: BlockFit) -> float:
    """The norm of what the model leaves unexplained, over what chance leaves: near 1 for a true model."""
    links = clipped_weights(graph.adjacency).astype(bool).astype(np.float64)
    members = np.eye(len(fit.sizes))[fit.labels]
    sizes = members.sum(axis=0)
    chance = members.T @ (links @ members) * inverse(np.outer(sizes, sizes))
    variance = chance * (1 - chance)
    scale = (members @ (variance @ sizes + variance.T @ sizes) / 2 + 0.5) ** -0.25

    def residual(matrix: Sparse, cells: FloatArray, vector: FloatArray) -> FloatArray:
        vector = scale * vector
        found: FloatArray = scale * (matrix @ vector - members @ (cells @ (vector @ members)))
        return found

    vector, norm = np.sin(links @ np.sqrt(links.sum(axis=0)) + 1), 0.0
    for _ in range(15):
        vector = residual(
            links.T, chance.T, residual(links, chance, vector * inverse(np.linalg.norm(vector)))
        )
        norm = float(np.linalg.norm(vector))
    return float(np.sqrt(norm) / 2)


def _links(graph: Graph) -> Sparse | FloatArray:
    """Who is linked to whom, as zeros and ones. Where nearly all are, only the stronger half counts."""
    size = graph.n_vertices
    if size <= _DENSE_SIZE or size * size <= 16 * graph.n_edges:
        links = np.zeros((size, size))
        np.add.at(links, (graph.sources, graph.targets), graph.weights)
        links = links if graph.directed else links + links.T
        np.fill_diagonal(links, 0)
        weights = links.reshape(-1)
    else:
        from scipy import sparse

        links = graph.adjacency - sparse.diags_array(graph.adjacency.diagonal())
        weights = links.data
    present = weights != 0
    if present.sum() > _NEARLY_COMPLETE * size * (size - 1):
        present &= weights >= np.median(weights[present])
    weights[:] = present
    return links


def _positions(links: Sparse | FloatArray, directed: bool) -> FloatArray:
    """A spectral embedding shrunk by the first singular value left out, so noise and ties with it vanish."""
    left, values, right = leading_spectrum(links, MAX_GROUPS + 1, symmetric=not directed)
    shrunk = np.sqrt((values - values[-1]) * (values + values[-1]))
    return np.hstack([left * shrunk, right * shrunk]) if directed else left * shrunk


def _splits(members: FloatArray, positions: FloatArray) -> FloatArray:
    """(K, n, K + 1): each group in turn divided softly along the direction in which it spreads most."""
    count = members.shape[1]
    starts = np.zeros((count, len(members), count + 1))
    starts[:, :, :count] = members
    for group, share in enumerate(members.T):
        centred = positions - share @ positions / (share.sum() + 1e-9)
        covariance = (centred.T * share) @ centred
        # Power iteration from the farthest vertex picks the same direction where eigenvalues tie.
        direction = centred[np.argmax(share * (centred**2).sum(axis=1))]
        along = centred @ (np.linalg.matrix_power(covariance / (covariance.trace() + 1e-9), 8) @ direction)
        spread = np.sqrt(share @ along**2 / (share.sum() + 1e-9))
        side = (1 + np.tanh(3 * along / (spread + 1e-12))) / 2
        starts[group, :, group], starts[group, :, count] = share * (1 - side), share * side
    return starts


def _improve(links: Sparse | FloatArray, starts: FloatArray, directed: bool) -> "_Fits":
    fits = _Fits(links, starts, directed)
    for _ in range(_MAX_STEPS):
        before, fits = fits, _Fits(links, fits.reassigned(), directed)
        if abs(fits.evidence - before.evidence).max() < _SETTLED_NATS:
            break
    return fits


class _Fits:
    """Several soft partitions of one graph at once; `members` is (partitions, n, K)."""

    def __init__(self, links: Sparse | FloatArray, members: FloatArray, directed: bool) -> None:
        from scipy.special import betaln, entr, gammaln

        self.members, self.directed = members, directed
        self.outward = _neighbour_counts(links, members)
        self.inward = _neighbour_counts(links.T, members) if directed else self.outward
        by_group = members.transpose(0, 2, 1)
        self.sizes = members.sum(axis=1)
        self.edges = by_group @ self.outward
        self.pairs = self.sizes[:, :, None] * self.sizes[:, None, :] - by_group @ members
        self.gaps = np.maximum(self.pairs - self.edges, 0)
        count = members.shape[2]
        # An undirected graph lists each cell twice, and each pair within a group twice.
        once = 1.0 if directed else 1 - np.eye(count) / 2
        cells = betaln(self.edges * once + _PRIOR, self.gaps * once + _PRIOR) - betaln(_PRIOR, _PRIOR)
        self.evidence = (
            (cells if directed else cells / (2 * once)).sum(axis=(1, 2))
            + gammaln(self.sizes + 1).sum(axis=1)
            + gammaln(count)
            - gammaln(members.shape[1] + count)
            + entr(members).sum(axis=(1, 2))
        )

    def reassigned(self) -> FloatArray:
        absent = np.log((self.gaps + _PRIOR) / (self.edges + self.gaps + 2 * _PRIOR))
        odds = np.log((self.edges + _PRIOR) / (self.gaps + _PRIOR))
        others = self.sizes[:, None, :] - self.members
        scores = self.inward @ odds + others @ absent + np.log(self.sizes + 1)[:, None, :]
        if self.directed:
            scores += self.outward @ odds.transpose(0, 2, 1) + others @ absent.transpose(0, 2, 1)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        result: FloatArray = shares / shares.sum(axis=2, keepdims=True)
        return result


def _neighbour_counts(links: Sparse | FloatArray, members: FloatArray) -> FloatArray:
    partitions, size, count = members.shape
    product = links @ members.transpose(1, 0, 2).reshape(size, partitions * count)
    counts: FloatArray = product.reshape(size, partitions, count).transpose(1, 0, 2)
    return counts
