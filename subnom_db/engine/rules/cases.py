"""An example as a case: the hops that make it one. Given only vertices, these have to be chosen."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ...model.arrays import FloatArray, IntArray
from ...model.graph import Subgraph
from .hops import Hops, Kind
from .skeletons import longest_trail

_ORDINARY = 2.0
"""A hop that is this many nats less rare than those that hold the case together is incidental."""
_LIKE_AMOUNTS = 0.02
"""Amounts that are closer than this share of all amounts are as good as equal."""


@dataclass(frozen=True, eq=False)
class KnownCase:
    subgraph: Subgraph
    """With just the edges of the case."""
    hops: Hops
    """Of `subgraph.graph`."""
    parallel: IntArray | None = None
    """For each hop, how many of its kind join the same two vertices in the case's graph, if it has one."""
    partners: IntArray | None = None
    """The same for each vertex's partners outside the case."""

    @property
    def kinds(self) -> list[Kind]:
        return [self.hops.kind_names[kind] for kind in self.hops.kinds.tolist()]


def case_of(example: Subgraph, around: Hops) -> KnownCase:
    """`around` are the hops of the example's own graph."""
    host = example.host
    if example.edges is None and example.size == host.n_vertices:
        return KnownCase(example, around)
    edges = example.edges
    if edges is None:
        # A vertex that stands for a hop is taken along if none of its like was named.
        inside = np.bincount(example.members, minlength=host.n_vertices + 1) > 0
        among = np.flatnonzero(inside[around.sources] & inside[around.targets])
        if around.parts is not None and inside[middles := around.parts[among, 2]].any():
            among = among[inside[middles] | (middles < 0)]
        edges = around.edges_of(least_ordinary(around, among))
        members = np.union1d(example.members, Subgraph.of_edges(host, edges).members)
        example = Subgraph(host, members, example.parent, edges=edges)
    hops = Hops.of(example.graph, around.via)
    there = around.by_edge(edges if hops.parts is None else edges[hops.parts[:, 0]])
    partners = (around.partners[example.members] - hops.partners).clip(0)
    return KnownCase(example, hops, around.parallel[there], partners[hops.partners > 0])


def least_ordinary(around: Hops, among: IntArray) -> IntArray:
    """Those of the hops that hold their vertices together and that chance explains least.

    This is the choice of shortest description. A hop saves what it would cost by chance, given the degrees
    of its ends, its amount and its time, and costs what it takes to say which two members it joins. That
    is about one nat in a ring, a chain or a star.
    """
    among = np.compress(around.sources[among] != around.targets[among], among)
    if len(among) < 3:
        return among
    rarity = _rarity(around, among)
    among, rarity = among[order := np.argsort(-rarity, kind="stable")], rarity[order]
    ends, times = np.column_stack([around.sources[among], around.targets[among]]), around.times[among]
    members, usual = np.unique(ends), around.amount_sample(frozenset(around.kind_names))
    quantiles = np.searchsorted(usual, around.amounts[among]) / max(len(usual), 1)
    # Among a few round amounts, such as ratings, the same one says little.
    amounts_vary = len(np.unique(usual)) > 1 / _LIKE_AMOUNTS

    def saving(chosen: IntArray) -> float:
        timed = times[chosen][~np.isnan(times[chosen])]
        closeness = np.log(around.period / (np.ptp(timed) + around.time_step)) if len(timed) else 0
        likeness = -np.log(np.ptp(quantiles[chosen]) + _LIKE_AMOUNTS) if amounts_vary else 0
        alike = (len(timed) - 1) * closeness + (len(chosen) - 1) * max(likeness, 0)
        return float(rarity[chosen].sum() + alike) - len(chosen)

    def naming(chosen: IntArray) -> float:
        possible = max(len(set(ends[chosen, 0])) * len(set(ends[chosen, 1])), len(chosen))
        return len(chosen) * float(np.log(possible / len(chosen)) + (possible > len(chosen))) + len(members)

    options: list[tuple[float, IntArray]] = []
    for window in chain(_windows(ends, times), _windows(ends, quantiles) if amounts_vary else ()):
        # Of parallel hops, the rarest stands for all.
        keys = np.column_stack([ends[window], around.kinds[among[window]]])
        window = window[np.sort(np.unique(keys, axis=0, return_index=True)[1])]
        tree = _spanning(ends, window)
        rare = np.union1d(tree, window[rarity[window] > rarity[tree].mean() - _ORDINARY])
        options += [(saving(each) - naming(each), each) for each in (rare, window)]
        options += [(saving(form), form) for form in _simple_forms(around, among, window, members)]
    return np.sort(among[max(options, key=lambda option: option[0])[1]])


def _rarity(around: Hops, among: IntArray) -> FloatArray:
    """In nats, apart from time."""
    # One of many between the same two is routine, unless it was only split up.
    moments = np.column_stack([around.pair_keys(among), np.nan_to_num(around.times[among])])
    _, moment, at_once = np.unique(moments, axis=0, return_inverse=True, return_counts=True)
    rarity: FloatArray = -2 * np.log(around.parallel[among] / at_once[moment.ravel()])
    for code in np.unique(around.kinds[among]).tolist():
        ours, kind = around.kinds[among] == code, around.kind_names[code]
        amounts, theirs = around.amounts[among[ours]], around.amount_sample(frozenset([kind]))
        # A hop of a rare type is expected among those of its type, but not among all.
        views = [kind, None] if isinstance(kind, str) else [kind]
        rarity[ours] -= np.min([around.log_expected_of(each, among[ours]) for each in views], axis=0)
        if len(theirs):
            tail = np.minimum(
                np.searchsorted(theirs, amounts, "right"), len(theirs) - np.searchsorted(theirs, amounts)
            )
            rarity[ours] += 2 * (np.log(len(theirs) / (tail + 1)) - _ORDINARY).clip(0)
    return rarity


def _spanning(ends: IntArray, chosen: IntArray) -> IntArray:
    """The first of the chosen hops that join what was apart (Kruskal's algorithm)."""
    joined = DisjointSet(np.unique(ends).tolist())
    return chosen[[joined.merge(*pair) for pair in ends[chosen].tolist()]]


def _windows(ends: IntArray, times: FloatArray) -> Iterator[IntArray]:
    """The hops of the shortest stretch of `times` that holds the vertices together, of wider ones, and all.

    Any other number for each hop will do, such as the rank of its amount.
    """
    everything, clock = np.arange(len(times)), np.unique(times[~np.isnan(times)])

    def between(first: float, last: float) -> IntArray:
        return everything[~((times < first) | (times > last))]

    needed, stretches, stop = len(_spanning(ends, everything)), [], 0
    for start, first in enumerate(clock):
        stop = max(stop, start)
        while stop < len(clock) and len(_spanning(ends, between(first, clock[stop]))) < needed:
            stop += 1
        stretches += [(last - first, first, last) for last in clock[stop : stop + 1]]
    for length, first, last in sorted(stretches)[:1]:
        yield from (between(first - length * share, last + length * share) for share in (0, 0.25, 0.5, 1))
    yield everything


def _simple_forms(around: Hops, among: IntArray, window: IntArray, members: IntArray) -> Iterator[IntArray]:
    """The ring, the chain and the stars within the window that reach every member."""
    place_of = dict(zip(among[window].tolist(), window.tolist(), strict=True))
    for closed in True, False:
        if len(set((trail := longest_trail(around, place_of, closed=closed)).vertices)) == len(members):
            yield np.array([place_of[hop] for hop in trail.hops])
    for near, far in (around.sources, around.targets), (around.targets, around.sources):
        centre = members[np.bincount(np.searchsorted(members, near[among[window]])).argmax()]
        star = window[near[among[window]] == centre]
        if len(np.unique(far[among[star]])) == len(members) - 1:
            yield star
