"""What mappings of an example lose against a perfect copy, by kind of difference."""

from functools import cached_property

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ..kernels.adjacency import Adjacency, parts_of, run_end
from ..kernels.compiled import compiled, inlined
from .ratios import (
    LINK,
    PLACING,
    TIME,
    LogRatios,
    amount_cost,
    degree_cost,
    edge_gains,
    entries_between,
    pair_gain,
    property_cost,
)
from .shape import Rules, Shape

KINDS = (
    "missing vertices",
    "missing edges",
    "types",
    "edge types",
    "directions",
    "signs",
    "extra edges",
    "amounts",
    "order in time",
    "properties",
    "surroundings",
)
_STRUCTURAL = KINDS[: KINDS.index("extra edges")]
EXACT_BELOW = 0.1
"""An exact occurrence has a Δ below this, and a near miss one above."""
_TIMED_EDGES = 40


class Compared:
    """`images` is (mappings, vertices of the example), and other arrays too have a row for each mapping."""

    def __init__(self, shape: Shape, ratios: LogRatios, images: IntArray) -> None:
        self.shape, self.ratios = shape, ratios
        self.images = np.ascontiguousarray(images, dtype=np.int32)
        host, example = shape.index.adjacency, shape.adjacency
        entries, self.edge_costs, self.vertex_costs, self.extra, self.exact = _pair_up(
            host, example, shape.rules, ratios, self.images, shape.sources
        )
        self.present: BoolArray = self.images >= 0
        self.matched: BoolArray = entries >= 0
        """(mappings, edges)"""
        self.their_edges, self.their_kinds = (
            values[entries] if len(values) else np.zeros_like(entries) for values in (host.edges, host.kinds)
        )
        self.wrong_type = self.present & ~shape.rules.accepts_type[example.types, host.types[self.images]]
        self.joined = self.present[:, shape.sources] & self.present[:, shape.targets]

    def members(self, row: int) -> IntArray:
        """As vertices of the index."""
        return self.images[row, self.present[row]]  # type: ignore[no-any-return]

    def stand_ins(self, row: int) -> IntArray:
        """For each edge of the example, the position of the host's edge that is the same, or -1."""
        same = self.matched[row] & ~np.any([wrong[row] for wrong in self.wrong_edges.values()], axis=0)
        return np.where(same, self.their_edges[row], -1)[np.argsort(self.shape.edges)]

    @cached_property
    def linked(self) -> BoolArray:
        """(mappings, the example's pairs of joined vertices): whether any edge joins their images."""
        ends, pair_of = self.shape.pairs
        linked = np.zeros((len(self.images), len(ends)), dtype=bool)
        rows, edges = np.nonzero(self.matched)
        linked[rows, pair_of[edges]] = True
        return linked

    @cached_property
    def wrong_edges(self) -> dict[str, BoolArray]:
        """The matched edges that differ, each under the first way in which it does."""
        shape = self.shape
        (our_type, our_sign, _), (their_type, their_sign, _) = map(parts_of, (shape.kinds, self.their_kinds))
        wrong = self.matched & ~shape.rules.accepts_kind[shape.kinds, self.their_kinds]
        of_type = wrong & ~shape.accepts_edge_type[our_type, their_type]
        of_sign = wrong & ~of_type & (our_sign != their_sign) & shape.weighted
        return {"edge types": of_type, "signs": of_sign, "directions": wrong & ~of_type & ~of_sign}

    @cached_property
    def disorder(self) -> FloatArray:
        """The share of the pairs of timed edges that come in the other order."""
        timed = np.flatnonzero(~np.isnan(self.ratios.edges[:, 2]))[:_TIMED_EDGES]
        if len(timed) < 2 or not len(self.ratios.times):
            return np.zeros(len(self.images))
        ours = self.ratios.edges[timed, 2]
        theirs = np.where(self.matched[:, timed], self.ratios.times[self.their_edges[:, timed]], np.nan)
        before, after = np.nonzero(ours[:, None] < ours)
        gaps = theirs[:, after] - theirs[:, before]
        found: FloatArray = ((gaps < 0) + (gaps == 0) / 2).sum(axis=1) / np.maximum(
            (gaps == gaps).sum(axis=1), 1
        )
        return found

    @cached_property
    def costs(self) -> dict[str, FloatArray]:
        """In nats, for each of `KINDS`."""
        shape, ratios = self.shape, self.ratios
        ends = shape.pairs[0]
        links, factors = ratios.links[ends[:, 0], ends[:, 1]], ratios.edges[:, 0]
        best_kind = ratios.kinds.max(axis=1)[shape.kinds]
        absent = ~self.present
        lost = (absent[:, shape.sources] | absent[:, shape.targets]) @ self._edge_gains
        lost += absent @ ratios.vertices[:, 0] + absent[:, ends].any(axis=2) @ links
        unlinked = self.present[:, ends].all(axis=2) & ~self.linked
        moved = ratios.moved * np.minimum(unlinked.sum(axis=1), self.extra[:, 0])
        missing = (self.joined & ~self.matched) @ self._edge_gains + unlinked @ links
        kind_loss = (best_kind - ratios.kinds[shape.kinds, self.their_kinds]) * factors
        costs = {
            "missing vertices": np.maximum(lost, absent.sum(axis=1) * (LINK - PLACING) / 4),
            "missing edges": np.maximum(missing - moved, missing / 2),
            "types": self.wrong_type @ (ratios.vertices[:, 0] - ratios.vertices[:, 1]),
            **{name: (kind_loss * wrong).sum(axis=1) for name, wrong in self.wrong_edges.items()},
            "extra edges": ratios.extra * (self.extra[:, 0] + self.extra[:, 1] / 2),
            "amounts": self.edge_costs[..., 0] @ factors,
            "order in time": TIME * self.disorder * np.count_nonzero(~np.isnan(ratios.edges[:, 2])),
            "properties": self.edge_costs[..., 1] @ factors + self.vertex_costs[..., 1].sum(axis=1),
            # An example that has no surroundings is held no worse by a hub than by any other vertex.
            "surroundings": self.vertex_costs[..., 0].sum(axis=1) * (shape.embedded | ~self.exact),
        }
        return {name: costs[name] * ~(self.exact & (name in _STRUCTURAL)) for name in KINDS}

    @cached_property
    def cost(self) -> FloatArray:
        total: FloatArray = np.sum(list(self.costs.values()), axis=0)
        return total

    @cached_property
    def delta(self) -> FloatArray:
        share = self.as_delta(self.cost)
        return np.where(self.exact, EXACT_BELOW * share, EXACT_BELOW + (1 - EXACT_BELOW) * share)

    def as_delta(self, cost: FloatArray) -> FloatArray:
        """A half where half of the example's worth is lost."""
        found: FloatArray = cost / (cost + self.perfect / 2)
        return found

    @cached_property
    def perfect(self) -> float:
        """What a perfect copy gains, its first vertex being free."""
        ratios = self.ratios
        total = ratios.vertices[:, 0].sum() + np.triu(ratios.links).sum() + self._edge_gains.sum()
        return max(float(total) + PLACING, LINK)

    @cached_property
    def _edge_gains(self) -> FloatArray:
        return edge_gains(self.shape, self.ratios)


@compiled
def _pair_up(
    host: Adjacency, example: Adjacency, rules: Rules, ratios: LogRatios, images: IntArray, sources: IntArray
) -> tuple[IntArray, FloatArray, FloatArray, IntArray, BoolArray]:
    """For each mapping: each edge's entry in the host, and its costs of amount and properties; each vertex's
    costs of degree and properties; the extra edges between other pairs and the same; whether it is exact.
    """
    count, size = images.shape
    entries, partners = np.full((count, len(sources)), -1), np.empty(len(example.kinds), dtype=np.int64)
    edge_costs, vertex_costs = np.zeros((count, len(sources), 2)), np.zeros((count, size, 2))
    extra, exact = np.zeros((count, 2), dtype=np.int64), np.ones(count, dtype=np.bool_)
    for row in range(count):
        for vertex in range(size):
            image = images[row, vertex]
            exact[row] &= image >= 0 and rules.accepts_type[example.types[vertex], host.types[image]]
            if image < 0:
                continue
            vertex_costs[row, vertex, 0] = degree_cost(host, ratios, vertex, image)
            vertex_costs[row, vertex, 1] = property_cost(ratios.vertex_values, vertex, image)
            for other in range(size):
                first, partner = ratios.entries[vertex, other], images[row, other]
                if partner < 0 or (first < 0 and other < vertex):
                    continue
                start, end = entries_between(host, image, partner)
                if first < 0:
                    extra[row, 0] += end > start
                    continue
                stop = run_end(example, vertex, first, other)
                pair_gain(host, example, ratios, vertex, other, start, end, partners)
                if other >= vertex:
                    extra[row, 1] += min(max(end - start - (stop - first), 0), 3)
                    exact[row] &= holds(
                        host, example, rules, first, stop, start, run_end(host, image, end, partner)
                    )
                for ours in range(first, stop):
                    edge, theirs = example.edges[ours], partners[ours]
                    if theirs >= 0 and sources[edge] == vertex:
                        entries[row, edge] = theirs
                        edge_costs[row, edge, 0] = amount_cost(ratios, edge, host.edges[theirs])
                        edge_costs[row, edge, 1] = property_cost(ratios.edge_values, edge, host.edges[theirs])
    return entries, edge_costs, vertex_costs, extra, exact


@inlined
def holds(
    host: Adjacency, example: Adjacency, rules: Rules, ours: int, stop: int, start: int, end: int
) -> bool:
    """Whether host entries `start:end` have a distinct edge for each of the example's entries `ours:stop`."""
    # Hall's condition. Unless kinds overlap, it is enough to test each kind alone.
    runs = 0
    for entry in range(ours, stop):
        if entry == ours or example.kinds[entry] != example.kinds[entry - 1]:
            runs += 1
            needed, after = 0, entry
            while after < stop and example.kinds[after] == example.kinds[entry]:
                needed, after = needed + 1, after + 1
            for theirs in range(start, end):
                needed -= rules.accepts_kind[example.kinds[entry], host.kinds[theirs]]
            if needed > 0:
                return False
    for chosen in range(3, 1 << runs if rules.ambiguous else 0):
        needed = 0
        for theirs in range(start - 1, end):
            run, usable = -1, False
            for entry in range(ours, stop):
                run += entry == ours or example.kinds[entry] != example.kinds[entry - 1]
                if chosen >> run & 1:
                    if theirs < start:
                        needed += 1
                    else:
                        usable |= rules.accepts_kind[example.kinds[entry], host.kinds[theirs]]
            needed -= usable
        if needed > 0:
            return False
    return True
