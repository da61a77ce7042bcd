"""The two graphs to be aligned, as one graph in an order that owes nothing to how they were numbered.

A pairing is then a map `mate` of that graph onto itself which exchanges the two sides. So edges between
the sides count crosswise, as in bisected graph matching (Pedigo, Winding, Priebe and Vogelstein, 2023), and a
neighbour of both sides is its own mate.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...model.arrays import FloatArray, IntArray, Sparse
from ...model.graph import Graph, Subgraph
from ..kernels.colours import labelled_arcs, refine, scramble
from ..kernels.matrices import in_median_units, inverse
from ..kernels.text import nearest_texts
from ..kernels.triangles import count_triangles
from ..limits import NEAR_TEXTS
from .attributes import attributes_of, outside_profiles, shared_codes

WITHIN, BETWEEN, OUTSIDE = range(3)
"""Where an edge runs: within a side, between the two, or from one to a neighbour of both."""

# Vertices that look the same this many edges out are taken as interchangeable.
_COLOUR_ROUNDS = 30


class Arcs(NamedTuple):
    """Every edge, once from each end, sorted by `tails`, `layers` and `heads`."""

    starts: IntArray
    """Where each vertex's arcs begin."""
    tails: IntArray
    heads: IntArray
    layers: IntArray
    """Only arcs of one layer can correspond: ((type · 2 + is negative) · 3 + reach) · 2 + is reversed."""
    weights: FloatArray
    """Positive, in units of the median of their graph."""

    @property
    def kinds(self) -> IntArray:
        return self.layers // 6

    @property
    def reach(self) -> IntArray:
        return self.layers // 2 % 3


class NearTexts(NamedTuple):
    """For each vertex of the first side, the texts of the second that are most like its own but not equal."""

    columns: IntArray
    """For each place in the rows below, the column of the categories that it is about."""
    codes: IntArray
    """(vertices, places), or -2, which not even a missing value equals."""
    similarity: FloatArray


class JointGraph:
    """Vertices are numbered: the first side, the second, then the neighbours that the two share.

    With `mirror`, the two sides are one and the same, and are numbered once. With `partner_types`, the
    vertices also get numbers for the types and features of their partners outside the two blocks.
    """

    def __init__(
        self,
        first: Subgraph,
        second: Subgraph,
        features: tuple[str, ...] = (),
        *,
        mirror: bool = False,
        partner_types: bool = False,
    ) -> None:
        self.mirror = mirror
        self.blocks = [first] if mirror else [first, second]
        self.directed = first.host.directed and second.host.directed
        self.paired = sum(block.size for block in self.blocks)
        self.spans = slice(0, first.size), slice(self.paired - second.size, self.paired)
        parts = _parts(self.blocks)
        self.size = sum(len(vertices) for _, vertices in parts)
        self.sides = np.searchsorted([first.size, self.paired], np.arange(self.size), side="right")
        edges = _edges(parts, self.directed)
        given = _arcs(edges, self.sides, self.directed)
        attributes = attributes_of(self.blocks, features)
        categories, numbers, self._texts = attributes.categories, attributes.numbers, attributes.texts
        if partner_types:
            numbers = np.hstack([numbers, outside_profiles(self.blocks, features)])
        looped = np.isin(np.arange(self.paired), edges[0][edges[0] == edges[1]])
        colours = scramble(self.sides)
        for column in np.column_stack([looped, categories, numbers.view(np.int32)]).T:
            colours[: self.paired] = scramble(colours[: self.paired] + scramble(column))
        colours = _refined(given, colours)

        self.order = np.lexsort((colours, self.sides))
        """For each vertex, its position in the sides' members, end to end."""
        self.place = np.argsort(self.order)
        self._colours = colours[self.order]
        self.arcs = _sorted(self.place[given.tails], self.place[given.heads], *given[3:], self.size)
        self.categories = np.ascontiguousarray(categories[self.order[: self.paired]], dtype=np.int32)
        self.looped = looped[self.order[: self.paired]]
        self.numbers = numbers[self.order[: self.paired]]

    def matrix(self, chosen: IntArray | slice = slice(None), values: FloatArray | None = None) -> Sparse:
        """The weights of the `chosen` arcs, or other `values` that all arcs have, summed by their ends."""
        arcs = self.arcs
        values = arcs.weights if values is None else values
        return sparse.csr_array((values[chosen], (arcs.tails[chosen], arcs.heads[chosen])), (self.size,) * 2)

    @cached_property
    def links(self) -> Sparse:
        """0/1 and symmetric: which vertices of one side are adjacent."""
        return self.matrix(np.flatnonzero(self.arcs.reach == WITHIN)).astype(bool).astype(np.float32)

    @cached_property
    def common_neighbours(self) -> Sparse:
        """For each of `links`, the triangles that it is in."""
        return count_triangles(self.links)

    @cached_property
    def statistics(self) -> FloatArray:
        """For each vertex of the sides: log degree and clustering, then summaries of ever wider rings."""
        links, degree = self.links, np.diff(self.links.indptr)
        own = np.log1p(degree), self.common_neighbours.sum(axis=1) * inverse(degree * (degree - 1.0))

        def around(values: FloatArray) -> FloatArray:
            found: FloatArray = links @ values * inverse(degree)
            return found

        near = [around(values) for values in own]
        spread = np.sqrt(np.maximum(around(own[0] ** 2) - near[0] ** 2, 0))
        extremes = [np.log(around((1.0 + degree) ** power) + (degree == 0)) for power in (4, -4)]
        far = [around(values) for values in (*near, spread, around(near[0]))]
        return np.column_stack([*own, *near, *extremes, *far])[: self.paired]

    @cached_property
    def near_texts(self) -> NearTexts:
        shape = self.blocks[0].size, NEAR_TEXTS * len(self._texts)
        columns = np.repeat(np.array(list(self._texts), dtype=np.int64), NEAR_TEXTS)
        found = NearTexts(columns, np.full(shape, -2, dtype=np.int32), np.zeros(shape, dtype=np.float32))
        for column, texts in self._texts.items():
            own = self.categories[self.spans[0], column]
            ours, theirs = (np.setdiff1d(self.categories[span, column], -1) for span in self.spans)
            nearest, similarity = nearest_texts(
                [texts[c] for c in ours], [texts[c] for c in theirs], NEAR_TEXTS
            )
            codes = np.r_[theirs, -2][nearest]
            is_same = codes == ours[:, None]
            codes[is_same], similarity[is_same] = -2, 0
            rows, at = np.searchsorted(ours, own[own >= 0]), np.ix_(own >= 0, columns == column)
            found.codes[at], found.similarity[at] = codes[rows], similarity[rows]
        return found

    def text_similarity(self, partner: IntArray) -> FloatArray:
        """For each vertex of the first side, the mean over the texts that it and its partner both have.

        A text that is not among the nearest counts as 0. With no such text it is NaN.
        """
        near, ours, theirs = self.near_texts, self.categories[self.spans[0]], self.categories[partner.clip(0)]
        columns = list(self._texts)
        total = (near.similarity * (near.codes == theirs[:, near.columns])).sum(axis=1)
        both = ((ours >= 0) & (theirs >= 0) & (partner[:, None] >= 0))[:, columns]
        total += (both & (ours == theirs)[:, columns]).sum(axis=1)
        return np.where(both.any(axis=1), total * inverse(both.sum(axis=1)), np.nan)

    def classes(self, singled_out: IntArray) -> IntArray:
        """Labels under which vertices are interchangeable, once some have been told from the rest."""
        marked = np.r_[singled_out, self.paired : self.size]
        colours = self._colours.copy()
        colours[marked] = scramble(marked)
        return np.unique(_refined(self.arcs, colours), return_inverse=True)[1]

    def renumbered(self, pairs: IntArray) -> IntArray:
        """(k, 2) positions in the two sides' members, as vertices of this graph."""
        found: IntArray = self.place[pairs + np.array([0, self.spans[1].start])]
        return found


def _parts(blocks: list[Subgraph]) -> list[tuple[Graph, IntArray]]:
    """The vertices to take from each graph. Disjoint sides of one graph are taken together."""
    host, members = blocks[0].host, np.concatenate([block.members for block in blocks])
    if len(blocks) == 1 or host is not blocks[1].host or len(np.unique(members)) < len(members):
        return [(block.host, block.members) for block in blocks]
    if len(members) == host.n_vertices:
        return [(host, members)]
    side = np.full(host.n_vertices, 2, dtype=np.int8)
    side[blocks[0].members], side[blocks[1].members] = 0, 1
    touches = np.zeros((3, host.n_vertices), dtype=bool)
    touches[side[host.sources], host.targets] = touches[side[host.targets], host.sources] = True
    return [(host, np.r_[members, np.flatnonzero(touches[0] & touches[1] & (side == 2))])]


def _edges(parts: list[tuple[Graph, IntArray]], directed: bool) -> tuple[IntArray, ...]:
    """Tails, heads, kinds and weights. A kind is a type and a sign; parallel edges of one type are summed."""
    graphs = [Subgraph(host, np.sort(vertices)).graph for host, vertices in parts]
    types = shared_codes([graph.edge_types for graph in graphs])
    found, offset = [], 0
    for part, (graph, (_, vertices)) in enumerate(zip(graphs, parts, strict=True)):
        number, count = np.argsort(vertices), len(vertices)
        tails, heads = number[graph.sources], number[graph.targets]
        if not directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        kinds = np.zeros(len(tails), dtype=np.int64) if types is None else types[part].astype(np.int64)
        keys, merged = np.unique((kinds * count + tails) * count + heads, return_inverse=True)
        weights = np.bincount(merged, graph.weights, len(keys))
        keys, weights = keys[weights != 0], weights[weights != 0]
        ends = keys // count % count + offset, keys % count + offset
        found.append((*ends, keys // count**2 * 2 + (weights < 0), in_median_units(weights)))
        offset += count
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _arcs(edges: tuple[IntArray, ...], sides: IntArray, directed: bool) -> Arcs:
    ours, theirs = sides[edges[0]], sides[edges[1]]
    kept = (edges[0] != edges[1]) & (np.minimum(ours, theirs) < 2)
    reach = np.where(np.maximum(ours, theirs) == 2, OUTSIDE, np.where(ours == theirs, WITHIN, BETWEEN))
    tails, heads, kinds, weights = (column[kept] for column in edges)
    layers = (kinds * 3 + reach[kept]) * 2
    both = np.r_[tails, heads], np.r_[heads, tails], np.r_[layers, layers + directed], np.r_[weights, weights]
    return _sorted(*both, len(sides))


def _sorted(tails: IntArray, heads: IntArray, layers: IntArray, weights: FloatArray, size: int) -> Arcs:
    order = np.argsort((tails * (layers.max(initial=0) + 1) + layers) * size + heads)
    starts = np.r_[0, np.cumsum(np.bincount(tails, minlength=size))]
    tails, heads, layers = (column[order].astype(np.int32) for column in (tails, heads, layers))
    return Arcs(starts, tails, heads, layers, weights[order])


def _refined(arcs: Arcs, colours: IntArray) -> IntArray:
    """Colour refinement: vertices keep one colour only while their neighbours' colours are the same."""
    # Rounding forgives parallel edges that were summed in another order.
    labels = scramble(arcs.layers) + scramble(np.rint(np.log(arcs.weights) * 1e4).astype(np.int64))
    return refine(colours, labelled_arcs(arcs.tails, arcs.heads, labels, len(colours)), rounds=_COLOUR_ROUNDS)
