"""A few numbers that sum up a block's induced subgraph, computed for many blocks at once.

It is a graph descriptor in the manner of NetSimile (Berlingerio et al., 2012), with statistics of its own.
The blocks are laid along the diagonal of one sparse matrix, so each statistic is a pass over its edges
and a sum per block. Every number is scaled so that plain Euclidean distance compares two signatures.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ...parallel import parallel_map
from ..kernels.colours import scramble

SIGNATURE_VERSION = 1
"""Stored with each signature. Raise it whenever `signatures` would return other numbers."""

SIGNATURE_PARTS = {
    "size": slice(0, 1),
    "density": slice(1, 3),
    "degrees": slice(3, 13),
    "shape": slice(13, 24),
    "weights": slice(24, 28),
    "direction": slice(28, 32),
}
SIGNATURE_LENGTH = 32

_BATCH_ENTRIES = 250_000
_BATCH_WEDGES = 4_000_000
_WEDGES_PER_EDGE = 40
_DEGREE_RATIOS = (0.35, 0.6, 0.85, 1.15, 1.6, 2.8)
_DIFFUSION_STEPS = (1, 2, 3, 4, 8)


def signatures(graph: Graph, blocks: Sequence[IntArray]) -> FloatArray:
    """(blocks, SIGNATURE_LENGTH) float32. Each block is ascending positions in `graph`; they may overlap."""
    if not len(blocks):
        return np.zeros((0, SIGNATURE_LENGTH), dtype=np.float32)
    sizes = np.fromiter(map(len, blocks), dtype=np.int64, count=len(blocks))
    members = np.concatenate(blocks).astype(np.int64)
    starts = np.r_[0, np.cumsum(sizes)]
    adjacency = graph.adjacency
    work = np.r_[0, np.cumsum(1 + np.diff(adjacency.indptr)[members])][starts]
    batches = (
        (adjacency[batch], batch, sizes[first:last])
        for first, last in _spans(work, _BATCH_ENTRIES)
        for batch in [members[starts[first] : starts[last]]]
    )
    return np.concatenate(list(parallel_map(_sign_batch, batches)))


def signatures_of_graphs(graphs: Sequence[Graph]) -> FloatArray:
    """The signature of each whole graph, in one pass over all of them."""
    starts = np.cumsum([0, *(graph.n_vertices for graph in graphs)])
    found = np.zeros((len(graphs), SIGNATURE_LENGTH), dtype=np.float32)
    for directed in {graph.directed for graph in graphs}:
        chosen = [index for index, graph in enumerate(graphs) if graph.directed == directed]
        union = Graph(
            np.empty(starts[-1], dtype=object),
            np.concatenate([graphs[index].sources + starts[index] for index in chosen]),
            np.concatenate([graphs[index].targets + starts[index] for index in chosen]),
            np.concatenate([graphs[index].weights for index in chosen]),
            directed,
        )
        found[chosen] = signatures(union, [np.arange(starts[index], starts[index + 1]) for index in chosen])
    return found


def signature_distances(examples: FloatArray, candidates: FloatArray) -> FloatArray:
    """(examples, candidates) Euclidean distances, exactly 0 between equal signatures."""
    squares = np.empty((len(examples), len(candidates)))
    for row, example in zip(squares, examples, strict=True):
        gaps = candidates - example
        row[:] = np.einsum("ij,ij->i", gaps, gaps)
    return np.sqrt(squares)


def signatures_of_blocks(blocks: Sequence[Subgraph]) -> FloatArray:
    """The signature of each block. Unless they fill much of one host, only their own edges are read."""
    host = blocks[0].host
    if all(block.host is host for block in blocks) and 4 * sum(b.size for b in blocks) > host.n_vertices:
        return signatures(host, [block.members for block in blocks])
    return signatures_of_graphs([block.graph for block in blocks])


def nearest(distances: FloatArray, count: int) -> IntArray:
    """The ascending positions of the `count` least, and of up to 20 times as many that tie with the last."""
    if count >= len(distances):
        return np.arange(len(distances))
    limit = np.partition(distances, count - 1)[count - 1]
    return np.union1d(np.flatnonzero(distances < limit), np.flatnonzero(distances == limit)[: 20 * count])


@dataclass(frozen=True)
class _Stack:
    """Blocks along the diagonal of one matrix."""

    sizes: IntArray
    block: IntArray
    """The block of each row."""
    arcs: Sparse
    """The weights, without loops."""
    links: Sparse
    """1 where an arc joins two vertices in either direction."""
    degree: FloatArray
    has_loop: FloatArray

    def total(self, values: FloatArray | IntArray) -> FloatArray:
        return np.bincount(self.block, values, len(self.sizes)).astype(np.float64)

    def mean(self, values: FloatArray | IntArray) -> FloatArray:
        return _ratio(self.total(values), self.sizes)

    def spread(self, values: FloatArray) -> FloatArray:
        return np.sqrt(self.mean((values - self.mean(values)[self.block]) ** 2))

    def largest(self, values: FloatArray | IntArray) -> FloatArray:
        found = np.zeros(len(self.sizes))
        np.maximum.at(found, self.block, values.astype(np.float64))
        return found


def _sign_batch(batch: tuple[Sparse, IntArray, IntArray]) -> FloatArray:
    if not len(batch[1]):
        return np.zeros((len(batch[2]), SIGNATURE_LENGTH), dtype=np.float32)
    stack = _stack(*batch)
    parts = (_size_and_density, _degrees, _shape, _weights, _direction)
    columns = np.column_stack([column for part in parts for column in part(stack)])
    # Sums differ in their last bits with the order of the vertices.
    return columns.round(6).astype(np.float32)


def _stack(rows: Sparse, members: IntArray, sizes: IntArray) -> _Stack:
    """From each member's row of the host's adjacency, keep the entries that end in the same block."""
    count = len(members)
    block = np.repeat(np.arange(len(sizes)), sizes)
    source = _rows(rows)
    slots = block * rows.shape[1] + members
    wanted = block[source] * rows.shape[1] + rows.indices
    target = np.minimum(np.searchsorted(slots, wanted), count - 1)
    inside = (slots[target] == wanted) & (rows.data != 0)
    has_loop = np.bincount(source[inside & (source == target)], minlength=count).astype(np.float64)
    inside &= source != target
    arcs = _matrix(source[inside], target[inside], rows.data[inside], count)
    links = arcs.astype(bool)
    links = (links + links.T).astype(np.float64)
    return _Stack(sizes, block, arcs, links, np.diff(links.indptr).astype(np.float64), has_loop)


def _size_and_density(stack: _Stack) -> Iterator[FloatArray]:
    mean_degree = stack.mean(stack.degree)
    yield np.log(np.maximum(stack.sizes, 1))
    yield np.log1p(mean_degree)
    yield 1.5 * np.sqrt(_ratio(mean_degree, stack.sizes - 1))


def _degrees(stack: _Stack) -> Iterator[FloatArray]:
    relative = _ratio(stack.degree, stack.mean(stack.degree)[stack.block])
    yield 1.5 * np.log1p(stack.spread(relative))
    yield 0.4 * np.log1p(stack.largest(relative))
    yield 0.3 * np.arcsinh(stack.mean((relative - (relative > 0)) ** 3))
    yield stack.mean((stack.degree == 0).astype(np.float64))
    sharpened = np.square(np.square(relative))
    for ratio in _DEGREE_RATIOS:
        # The share of vertices above each degree, blurred so that one more edge changes it little.
        yield stack.mean(sharpened / (sharpened + ratio**4))


def _shape(stack: _Stack) -> Iterator[FloatArray]:
    from scipy.sparse.csgraph import connected_components

    degree = stack.degree
    triangles = _triangles(stack)
    yield 1.5 * np.minimum(_ratio(6 * triangles, stack.total(degree * (degree - 1))), 1)
    yield 0.3 * np.log1p(_ratio(3 * triangles, stack.sizes))
    # In a symmetric matrix the strong components are the weak ones, and need no transpose.
    component = connected_components(stack.links, connection="strong")[1]
    yield 0.7 * stack.mean(np.bincount(component)[component] / stack.sizes[stack.block])
    second = stack.links @ degree
    third = stack.links @ second
    yield 1.5 * np.log1p(stack.spread(_ratio(second, stack.mean(second)[stack.block])))
    yield np.log1p(stack.spread(_ratio(third, stack.mean(third)[stack.block])))
    growth = np.sqrt(_ratio(stack.total(third**2), stack.total(second**2)))
    yield np.log1p(growth) - np.log1p(stack.mean(degree))
    yield from _degree_correlations(stack)


def _degree_correlations(stack: _Stack) -> Iterator[FloatArray]:
    """How log degree correlates between the two ends of a random walk; one step is assortativity."""
    degree = stack.degree
    volume = stack.total(degree)
    start = np.log1p(degree)
    start -= _ratio(stack.total(degree * start), volume)[stack.block]
    # The floor keeps a nearly regular block from being judged on noise.
    variance = stack.total(degree * start**2) + 0.05 * volume
    walked, inverse = start, 1 / np.maximum(degree, 1)
    for step in range(1, _DIFFUSION_STEPS[-1] + 1):
        walked = (stack.links @ walked) * inverse
        if step in _DIFFUSION_STEPS:
            yield 0.6 * _ratio(stack.total(degree * start * walked), variance)


def _triangles(stack: _Stack) -> FloatArray:
    """Triangles per block: exact, or from a sample of the edges where that would take too long."""
    degree, count = stack.degree, len(stack.degree)
    source, target = _rows(stack.links), stack.links.indices
    # Pointing each edge at its busier end keeps hubs from multiplying the work.
    height = degree.astype(np.int64) * count + np.arange(count)
    upward = height[source] < height[target]
    source, target = source[upward], target[upward]
    edges = stack.total(degree) / 2
    lesser = np.minimum(degree[source], degree[target])
    wedges = np.bincount(stack.block[source], lesser, len(edges)) / 3
    share = np.ones(len(edges))
    if (wedges > _WEDGES_PER_EDGE * edges).any():
        wanted = np.sqrt(np.minimum(1, _ratio(_WEDGES_PER_EDGE * edges, wedges)))
        kept = _sample_edges(stack, source, target, wanted)
        source, target = source[kept], target[kept]
        share = _ratio(np.bincount(stack.block[source], minlength=len(edges)), edges)
    ordered = _matrix(source, target, np.ones(len(source), dtype=np.float32), count)
    work = np.r_[0, np.cumsum(ordered @ np.diff(ordered.indptr).astype(np.float64))]
    closed = np.zeros(count)
    for first, last in _spans(work, _BATCH_WEDGES):
        rows = ordered[first:last]
        closed[first:last] = (rows @ ordered).multiply(rows).sum(axis=1)
    return _ratio(stack.total(closed), share**3)


def _sample_edges(stack: _Stack, source: IntArray, target: IntArray, share: FloatArray) -> IntArray:
    """Draw by a hash of the structure around each edge, so that vertex order does not matter."""
    block = stack.block[source]

    def draw(tickets: IntArray) -> IntArray:
        hashed = scramble(tickets)
        rows: IntArray = (scramble(hashed[source] + hashed[target]) / 2.0**64 <= share[block]).astype(
            np.int64
        )
        return rows

    kept = draw((stack.links @ stack.degree).astype(np.int64))
    drawn = _ratio(np.bincount(block, kept, len(share)), np.bincount(block, minlength=len(share)))
    # Where the vertices look alike, so do their tickets, and only their order can tell them apart.
    uneven = np.abs(drawn - share) > 0.05 * share
    in_order = np.arange(len(stack.block)) - (np.cumsum(stack.sizes) - stack.sizes)[stack.block]
    return np.flatnonzero(np.where(uneven[block], draw(in_order), kept))


def _weights(stack: _Stack) -> Iterator[FloatArray]:
    """How uneven the weights are, in any unit."""
    source, blocks = _rows(stack.arcs), len(stack.sizes)
    block = stack.block[source]
    arcs = np.bincount(block, minlength=blocks)
    logs = np.log(np.abs(stack.arcs.data))
    logs -= _ratio(np.bincount(block, logs, blocks), arcs)[block]
    yield 0.7 * np.log1p(np.sqrt(_ratio(np.bincount(block, logs**2, blocks), arcs)))
    typical = _ratio(np.bincount(source, logs, len(stack.block)), np.diff(stack.arcs.indptr))
    yield 0.5 * np.log1p(stack.spread(typical))
    yield _ratio(np.bincount(block, stack.arcs.data < 0, blocks), arcs)
    yield 0.3 * stack.mean(stack.has_loop)


def _direction(stack: _Stack) -> Iterator[FloatArray]:
    """All 0 for an undirected block."""
    leaving = np.diff(stack.arcs.indptr).astype(np.float64)
    entering = np.bincount(stack.arcs.indices, minlength=len(leaving)).astype(np.float64)
    volume = stack.total(stack.degree)
    yield _ratio(2 * (volume - stack.total(leaving)), volume)
    flow = _ratio(leaving - entering, stack.degree)
    yield stack.spread(flow)
    yield stack.mean(flow)
    yield 0.7 * stack.mean(flow**3)


def _matrix(source: IntArray, target: IntArray, values: FloatArray, count: int) -> Sparse:
    """From entries that are already in the order of their rows."""
    pointers = np.r_[0, np.cumsum(np.bincount(source, minlength=count))]
    return sparse.csr_array((values, target.astype(np.int32), pointers.astype(np.int32)), (count, count))


def _rows(matrix: Sparse) -> IntArray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _spans(cumulative_work: FloatArray | IntArray, budget: int) -> Iterator[tuple[int, int]]:
    """Cut items into runs of about `budget` work. `cumulative_work` starts at 0."""
    cuts = [0, *(np.flatnonzero(np.diff(cumulative_work[:-1] // budget)) + 1), len(cumulative_work) - 1]
    return pairwise(cuts)


def _ratio(above: FloatArray | IntArray, below: FloatArray | IntArray) -> FloatArray:
    """0 where `below` is not positive."""
    quotient: FloatArray = np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
    return quotient
