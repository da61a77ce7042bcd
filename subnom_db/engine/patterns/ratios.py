"""The log-likelihood ratio that each matched part of an example adds for a copy, against chance.

A type, an edge's kind or an amount counts for the more, the rarer it is in the graph that is searched. The
constants here are priors, in nats, on how a copy is damaged.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from ...model.arrays import FloatArray, IntArray
from ..kernels.adjacency import Adjacency, degree, parts_of, run_end, seek
from ..kernels.compiled import inlined
from .shape import Rules, Shape
from .values import Values, amounts, properties, split_features, unlikeness

LINK = 6.0
"""Two vertices are joined, as in the example."""
PLACING = 3.0
"""The price of using a vertex. It keeps out one that has nothing but an edge in its favour."""
WRONG = 2.3
"""A wrong type, direction or sign loses this much besides its rarity."""
EXTRA, MOVED = 0.4, 1.5
"""An edge that the example lacks costs the first. It earns the second if a missing edge may have moved."""
PARALLEL = 0.2
"""The share of its ratio that an edge has when it only repeats another between the same two."""
AMOUNT = 2.0
"""A like amount gains its rarity. One that is not at all alike gains this many times the rarity less."""
PROPERTY, TIME = 2.5, 1.0
"""The most that one chosen property of a vertex or edge, or one edge out of order, can cost."""
HUB_EDGE_COST = 0.5
"""For each edge of a vertex, and each unit by which the log of its image's degree is above the usual."""
DEGREE_MISMATCH_COST = 0.4
"""For each unit by which the log of an image's degree differs from that of the example's vertex."""
_OUR_PARALLEL, _THEIR_PARALLEL = 8, 2_000
"""The edges between two vertices that are compared: of each kind in the example, and in the host."""


class Importance(NamedTuple):
    """Factors on the ratio of each vertex, edge and edge's amount."""

    vertices: FloatArray
    edges: FloatArray
    amounts: FloatArray


class LogRatios(NamedTuple):
    vertices: FloatArray
    """(vertices, 6): the gain for a right type and for a wrong one, the price included; the log of the degree
    from which an image is a hub, and the cost of that; the log of its own degree, and the cost of another."""
    links: FloatArray
    """(vertices, vertices): the gain for any edge at all between their images."""
    entries: IntArray
    """(vertices, vertices): the example's first entry from one to the other, or -1."""
    kinds: FloatArray
    """(the example's kinds, the host's): the gain for an edge."""
    edges: FloatArray
    """(edges, 3): a factor on the edge's gain, the gain for a like amount, and its time if that counts."""
    times: FloatArray
    amounts: Values
    edge_values: Values
    vertex_values: Values
    extra: float
    moved: float


def type_rarity(shape: Shape) -> FloatArray:
    """For each vertex of the example."""
    counts = shape.rules.spans[shape.adjacency.types, 2]
    return np.log(shape.index.size / np.maximum(counts, 1))  # type: ignore[no-any-return]


def kind_rarity(shape: Shape) -> FloatArray:
    """For each kind of entry that the example can have. Both ends of an edge get the same."""
    shares = (shape.rules.accepts_kind @ shape.index.kind_shares).reshape(-1, 3)
    shares[:, :2] = shares[:, :2].mean(axis=1, keepdims=True)
    return -np.log(np.maximum(shares.ravel(), 1 / max(shape.host.n_edges, 1)))  # type: ignore[no-any-return]


def amount_rarity(ours: FloatArray, sample: FloatArray) -> FloatArray:
    """An amount that the host has nothing like is most likely in another unit, and counts little."""
    near = np.searchsorted(sample, ours + 1) - np.searchsorted(sample, ours - 1)
    return np.where(near, np.clip(np.log(len(sample) / np.maximum(near, 1)), 0.3, 5), 0.3 * ~np.isnan(ours))


def log_ratios_of(
    shape: Shape, features: tuple[str, ...] = (), importance: Importance | None = None
) -> LogRatios:
    size, n_edges = shape.size, len(shape.edges)
    importance = importance or Importance(np.ones(size), np.ones(n_edges), np.ones(n_edges))
    vertex_names, edge_names = split_features(features, shape.host)
    measured, rare_amounts = properties(shape, (), of_edges=True), np.zeros(n_edges)
    if known := amounts(shape):
        measured, rare_amounts = known[0], amount_rarity(known[0].ours[:, 0], known[1]) * importance.amounts
    rare_kinds = kind_rarity(shape)

    # The most telling edge between two vertices leads, and others of its kind only repeat it.
    ends, pair_of = shape.pairs
    order = np.lexsort((-rare_amounts, -rare_kinds[shape.kinds], pair_of))
    leads = order[np.unique(pair_of[order], return_index=True)[1]]
    weights = importance.edges * _incidental(shape, rare_amounts + rare_kinds[shape.kinds], leads)
    alike = np.unique([pair_of, shape.kinds, shape.sources], axis=1, return_inverse=True)[1].ravel()
    order = np.lexsort((-rare_amounts, alike))
    turn = (np.arange(n_edges) - np.searchsorted(alike[order], alike[order]))[np.argsort(order)]
    factors = weights * np.where(turn, PARALLEL * (turn < _OUR_PARALLEL), 1)
    links = np.zeros((size, size))
    gains = (LINK - WRONG - (AMOUNT - 1) * rare_amounts[leads]) * weights[leads]
    links[ends[:, 0], ends[:, 1]] = links[ends[:, 1], ends[:, 0]] = gains
    times = np.full(n_edges, np.nan)
    ours, theirs = shape.example.times, shape.host.times
    if ours is not None and theirs is not None:
        times[leads] = ours[shape.edges[leads]]
    return LogRatios(
        _vertex_ratios(shape, importance.vertices),
        links,
        _first_entries(shape.adjacency),
        _kind_gains(shape, rare_kinds),
        np.column_stack([factors, AMOUNT * rare_amounts, times]),
        np.zeros(0) if theirs is None else np.require(theirs, np.float64, ["C", "W"]),
        measured,
        properties(shape, edge_names, of_edges=True),
        properties(shape, vertex_names, of_edges=False),
        0.0 if shape.is_pattern else EXTRA,
        0.0 if shape.is_pattern else MOVED,
    )


def _incidental(shape: Shape, rarity: FloatArray, leads: IntArray) -> FloatArray:
    """A factor for each edge, below 1 where it is more common than those that hold the example together."""
    ends, pair_of = shape.pairs
    lengths = np.zeros((shape.size, shape.size))
    lengths[ends[:, 0], ends[:, 1]] = 1 / (1 + rarity[leads])
    spanning = leads[minimum_spanning_tree(lengths).toarray()[ends[:, 0], ends[:, 1]] > 0]
    if not len(spanning):
        return np.ones(len(pair_of))
    factors: FloatArray = np.minimum((1 + rarity) / (1 + rarity[spanning].mean()), 1) ** 2
    factors[spanning] = 1
    return factors


def edge_gains(shape: Shape, ratios: LogRatios) -> FloatArray:
    """What each edge gains in a perfect copy, besides the link between its ends."""
    return (ratios.kinds.max(axis=1)[shape.kinds] + ratios.edges[:, 1]) * ratios.edges[:, 0]  # type: ignore[no-any-return]


def _vertex_ratios(shape: Shape, importance: FloatArray) -> FloatArray:
    index, types = shape.index, shape.adjacency.types
    neighbours, degrees = shape.linked.sum(axis=1), np.diff(shape.adjacency.starts)
    price = np.where(neighbours, PLACING, PLACING - LINK)
    accepted = shape.rules.accepts_type * index.vertex_labels.counts
    usual = degrees + (accepted @ index.mean_degrees / np.maximum(accepted.sum(axis=1), 1))[types]
    own = shape.own_degrees if shape.embedded else degrees
    columns = [
        type_rarity(shape) - price,
        -WRONG - price,
        np.log1p(np.maximum(usual, own)),
        HUB_EDGE_COST * np.maximum(neighbours - 1, 0) * (not shape.is_pattern),
        np.log1p(own),
        np.full(shape.size, DEGREE_MISMATCH_COST * shape.embedded),
    ]
    return np.column_stack(columns) * np.where([1, 1, 0, 1, 0, 1], importance[:, None], 1)  # type: ignore[no-any-return]


def _kind_gains(shape: Shape, rarity: FloatArray) -> FloatArray:
    """An edge of the right type that runs the wrong way, or has the wrong sign, keeps a little."""
    our_types, their_types = (parts_of(np.arange(count))[0] for count in shape.rules.accepts_kind.shape)
    same_type = shape.accepts_edge_type[np.ix_(our_types, their_types)]
    return np.where(shape.rules.accepts_kind, WRONG + rarity[:, None], 0.2 * same_type * rarity[:, None])


def _first_entries(example: Adjacency) -> IntArray:
    size = len(example.types)
    owners = np.repeat(np.arange(size), np.diff(example.starts))
    keys, firsts = np.unique(owners * size + example.neighbours, return_index=True)
    entries = np.full((size, size), -1)
    entries.flat[keys] = firsts
    return entries


@inlined
def property_cost(values: Values, ours: int, theirs: int) -> float:
    cost = 0.0
    for column in range(values.ours.shape[1]):
        if values.ours[ours, column] == values.ours[ours, column]:
            cost += PROPERTY * unlikeness(values.ours[ours, column], values.theirs[theirs, column])
    return cost


@inlined
def degree_cost(host: Adjacency, ratios: LogRatios, vertex: int, image: int) -> float:
    found, row = np.log(1.0 + degree(host, image)), ratios.vertices[vertex]
    return max(found - row[2], 0) * row[3] + abs(found - row[4]) * row[5]  # type: ignore[no-any-return]


@inlined
def vertex_gain(
    host: Adjacency, example: Adjacency, rules: Rules, ratios: LogRatios, vertex: int, image: int
) -> float:
    right = rules.accepts_type[example.types[vertex], host.types[image]]
    costs = degree_cost(host, ratios, vertex, image) + property_cost(ratios.vertex_values, vertex, image)
    return ratios.vertices[vertex, 0 if right else 1] - costs  # type: ignore[no-any-return]


@inlined
def amount_cost(ratios: LogRatios, ours: int, theirs: int) -> float:
    if not ratios.edges[ours, 1]:
        return 0.0
    return ratios.edges[ours, 1] * unlikeness(ratios.amounts.ours[ours, 0], ratios.amounts.theirs[theirs, 0])  # type: ignore[no-any-return]


@inlined
def pair_gain(
    host: Adjacency,
    example: Adjacency,
    ratios: LogRatios,
    vertex: int,
    other: int,
    start: int,
    end: int,
    partners: IntArray,
) -> float:
    """The gain if host entries `start:end` stand for the edges from `vertex` to `other`.

    They are paired greedily. `partners` gets the host's entry for each of the example's entries, or -1.
    """
    first = ratios.entries[vertex, other]
    stop, end = run_end(example, vertex, first, other), min(end, start + _THEIR_PARALLEL)
    for ours in range(first, stop):
        partners[ours] = -1
    total = ratios.links[vertex, other] if end > start else 0.0
    for _ in range(min(stop - first, end - start)):
        best, our_best, their_best = -np.inf, -1, -1
        for ours in range(first, stop):
            edge = example.edges[ours]
            for theirs in range(start, end if partners[ours] < 0 and ratios.edges[edge, 0] else start):
                gain = ratios.kinds[example.kinds[ours], host.kinds[theirs]] + ratios.edges[edge, 1]
                if ratios.edges[edge, 1] or ratios.edge_values.ours.shape[1]:
                    gain -= amount_cost(ratios, edge, host.edges[theirs])
                    gain -= property_cost(ratios.edge_values, edge, host.edges[theirs])
                better = gain * ratios.edges[edge, 0] > best
                for rival in range(first, stop if better else first):
                    better &= partners[rival] != theirs
                if better:
                    best, our_best, their_best = gain * ratios.edges[edge, 0], ours, theirs
        if our_best < 0:
            break
        partners[our_best], total = their_best, total + best
    return total


@inlined
def entries_between(host: Adjacency, vertex: int, other: int) -> tuple[int, int]:
    """The entries of `vertex` that lead to `other`, as far as `pair_gain` reads them."""
    start = end = seek(host, vertex, other)
    while end < min(host.starts[vertex + 1], start + _THEIR_PARALLEL) and host.neighbours[end] == other:
        end += 1
    return start, end
