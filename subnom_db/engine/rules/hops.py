"""A graph as rules read it: hops from vertex to vertex, each with a kind, a time and an amount.

A hop is an edge, or else a vertex that only stands between two others with its two edges, as a transaction
does between accounts. So a rule is found in the same way under either model of a payment.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ...assembly import names
from ...model.arrays import BoolArray, Column, FloatArray, IntArray
from ...model.graph import Graph
from ...model.indexes import kept_index
from .walks import HopLists, hop_table, parallel_counts

_Value = TypeVar("_Value")
Labels = tuple[str, ...]
SAMPLE = 20_000
"""Hops that stand for all, where a share or a quantile is wanted."""
_ERAS = 10


class Via(NamedTuple):
    """How a hop runs through a vertex."""

    labels: Labels
    first: tuple[str, bool]
    """The type of the edge on the source's side, and whether it points along the hop."""
    second: tuple[str, bool]
    time: str | None
    """The names of the vertex's properties."""
    amount: str | None


Kind = str | Via
"""Of a hop: the type of its edge, which is empty where edges have none, or its way through a vertex."""


@dataclass(frozen=True, eq=False)
class Hops:
    """Arrays have an item for each hop. A time or an amount is NaN where there is none."""

    graph: Graph
    sources: IntArray
    targets: IntArray
    kinds: IntArray
    kind_names: tuple[Kind, ...]
    times: FloatArray
    amounts: FloatArray
    parts: IntArray | None = None
    """(hops, 3): a hop's edge, then any second edge and middle vertex, or -1. None if hops are the edges."""
    _remembered: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, graph: Graph, via: Via | None) -> "Hops":
        types = graph.edge_types
        kinds = types.codes if types else np.zeros(graph.n_edges, dtype=np.int8)
        kind_names = tuple("".join(labels) for labels in types.labels) if types and types.labels else ("",)
        times = np.full(graph.n_edges, np.nan) if graph.times is None else graph.times
        hops = cls(graph, graph.sources, graph.targets, kinds, kind_names, times, graph.weights)
        return hops if via is None else hops._through(via)

    def _through(self, via: Via) -> "Hops":
        graph, middle = self.graph, self.having(via.labels)
        edge_at, end_at = np.full((2, 2, graph.n_vertices), -1)
        for side, (name, along) in enumerate([via.first, via.second]):
            near, far = (self.targets, self.sources) if along != side else (self.sources, self.targets)
            edges = np.flatnonzero(self.of_kind(name) & middle[near])
            middle = middle & (np.bincount(near[edges], minlength=graph.n_vertices) == 1)
            edge_at[side, near[edges]], end_at[side, near[edges]] = edges, far[edges]
        middles = np.flatnonzero(middle)
        others = np.flatnonzero(np.bincount(edge_at[:, middles].ravel(), minlength=graph.n_edges) == 0)

        def joined(of_edges: Column, name: str | None) -> FloatArray:
            known = name in graph.properties
            values = numbers(graph.properties[cast(str, name)][middles]) if known else middles * np.nan
            return np.concatenate([of_edges[others], values])

        plain = np.column_stack([others, np.full((len(others), 2), -1)])
        return Hops(
            graph,
            np.concatenate([self.sources[others], end_at[0, middles]]),
            np.concatenate([self.targets[others], end_at[1, middles]]),
            np.concatenate([self.kinds[others], np.full(len(middles), len(self.kind_names))]),
            (*self.kind_names, via),
            joined(self.times, via.time),
            joined(self.amounts, via.amount),
            np.vstack([plain, np.column_stack([*edge_at[:, middles], middles])]),
        )

    def __len__(self) -> int:
        return len(self.sources)

    def remembered(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """Keep something that was worked out from the hops, for the other rules of the query."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return cast(_Value, self._remembered[key])

    @property
    def via(self) -> Via | None:
        return last if isinstance(last := self.kind_names[-1], Via) else None

    def of_kinds(self, kinds: Collection[Kind]) -> BoolArray:
        wanted = np.array([name in kinds for name in self.kind_names])
        return np.ones(len(self), dtype=bool) if wanted.all() else wanted[self.kinds]

    def of_kind(self, kind: Kind | None) -> BoolArray:
        """None is any plain edge."""
        return self.of_kinds(
            [name for name in self.kind_names if isinstance(name, str)] if kind is None else [kind]
        )

    def usable(self, kind: Kind | None, timed: bool) -> BoolArray:
        """Those of a kind that are no loops, and have a time if one is wanted."""
        usable: BoolArray = self.of_kind(kind) & (self.sources != self.targets)
        return usable & ~np.isnan(self.times) if timed and self.timed else usable

    def at(self, labels: Labels, vertex: str | None) -> BoolArray:
        """The vertices with these labels, or the one with this id."""
        if vertex is None:
            return self.remembered(("labels", labels), lambda: self.having(labels))
        return np.asarray(np.arange(self.graph.n_vertices) == self.position(vertex))

    def position(self, vertex: str) -> int:
        """Of the vertex with this id, or -1. For the few that are asked for, a scan beats making an index."""
        return self.remembered(
            ("id", vertex), lambda: int(np.flatnonzero(self.graph.ids == vertex).max(initial=-1))
        )

    @cached_property
    def degrees(self) -> tuple[IntArray, IntArray]:
        """For each vertex, its hops out and its hops in."""
        into = np.bincount(self.targets, minlength=self.graph.n_vertices)
        return np.diff(self.lists.starts) - into, into

    def column(self, key: str, kind: Kind) -> Column | None:
        """A property for each hop. It only means something for those of this kind."""
        columns = self.graph.properties if isinstance(kind, Via) else self.graph.edge_properties
        if key not in columns or self.parts is None:
            return columns.get(key)
        return columns[key].take(self.parts[:, 2 * isinstance(kind, Via)])

    def pair_keys(self, hops: IntArray) -> IntArray:
        """Equal for hops that have the same source and target."""
        keys: IntArray = self.sources[hops].astype(np.int64) * self.graph.n_vertices + self.targets[hops]
        return keys

    def degrees_among(self, counted: BoolArray) -> list[IntArray]:
        """For each vertex, how many of these hops lead out of it, and how many into it."""
        # Whichever are fewer are counted.
        is_most = 2 * np.count_nonzero(counted) > len(self)
        hops, size = np.flatnonzero(counted != is_most), self.graph.n_vertices
        counts: list[IntArray] = [
            np.bincount(ends[hops], minlength=size) for ends in (self.sources, self.targets)
        ]
        return [whole - part for whole, part in zip(self.degrees, counts, strict=True)] if is_most else counts

    def log_expected_of(self, kind: Kind | None, hops: IntArray) -> FloatArray:
        """The log of the number of hops of a kind that degrees alone would put where each of these is."""

        def degrees() -> tuple[IntArray, IntArray, int]:
            out, into = self.degrees_among(self.of_kind(kind))
            if not self.graph.directed:
                out = into = out + into
            return out, into, max(int(into.sum()), 1)

        out, into, total = self.remembered(("degrees", kind), degrees)
        expected = out[self.sources[hops]].clip(1) * into[self.targets[hops]].clip(1) / total
        return np.asarray(np.log(np.minimum(expected, 1)))

    def amount_sample(self, kinds: frozenset[Kind]) -> FloatArray:
        """The sorted amounts of some hops of these kinds."""
        return self.remembered(("amounts", kinds), lambda: _sample(self.amounts[self.of_kinds(kinds)]))

    @cached_property
    def _time_sample(self) -> FloatArray:
        return _sample(self.times)

    @property
    def timed(self) -> bool:
        return bool(len(self._time_sample)) and self._time_sample[0] < self._time_sample[-1]

    @property
    def latest(self) -> float:
        return float(self._time_sample[-1])

    @cached_property
    def time_step(self) -> float:
        """The finest difference in time that the graph shows."""
        return float(np.diff(np.unique(self._time_sample)).min()) if self.timed else 1.0

    @cached_property
    def period(self) -> float:
        """How long all the hops would take at their usual rate."""
        return float(np.median(self._eras[1]))

    def period_at(self, times: FloatArray) -> FloatArray:
        """The same at the rate that they have about each of these times."""
        bounds, periods = self._eras
        return periods[np.searchsorted(bounds[1:-1], times)]

    @cached_property
    def _eras(self) -> tuple[FloatArray, FloatArray]:
        bounds = np.quantile(self._time_sample if self.timed else [0], np.linspace(0, 1, _ERAS + 1))
        return bounds, np.maximum(np.diff(bounds), self.time_step) * _ERAS

    def having(self, labels: Labels) -> BoolArray:
        """Which vertices have all these labels."""
        types = self.graph.vertex_types
        return types.having(*labels) if types else np.full(self.graph.n_vertices, not labels)

    def labels(self, vertex: int | np.integer[Any]) -> Labels:
        types = self.graph.vertex_types
        return types.labels[types.codes[vertex]] if types else ()

    def edges_of(self, hops: IntArray) -> IntArray:
        """The ascending positions in the graph of the edges that make up these hops."""
        edges = hops if self.parts is None else self.parts[hops, :2].ravel()
        return np.asarray(np.unique(edges[edges >= 0]))

    def hops_of(self, edges: IntArray) -> IntArray:
        """The hops that these edges are part of."""
        return np.unique(self.by_edge(edges))

    def by_edge(self, edges: IntArray) -> IntArray:
        """For each of these edges, the hop that it is part of."""
        return edges if self.parts is None else self._hop_by_edge[edges]

    @cached_property
    def _hop_by_edge(self) -> IntArray:
        assert self.parts is not None
        hops = np.empty(self.graph.n_edges + 1, dtype=np.int64)
        hops[self.parts[:, 0]] = hops[self.parts[:, 1]] = np.arange(len(self))
        return hops[:-1]

    @cached_property
    def lists(self) -> HopLists:
        sources, targets = (np.require(ends, np.int32, ["C", "W"]) for ends in (self.sources, self.targets))
        times = np.require(self.times, np.float64, ["C", "W"])
        build = partial(hop_table, sources, targets, times, self.graph.n_vertices)
        return HopLists.of(*kept_index(self.graph, f"hops {self.via}", build))

    @cached_property
    def parallel(self) -> IntArray:
        """For each hop, how many of its kind join the same two vertices, either way."""
        return self._parallel_and_partners[0]

    @cached_property
    def partners(self) -> IntArray:
        """For each vertex, its hops, with parallel ones counted once."""
        return self._parallel_and_partners[1]

    @cached_property
    def _parallel_and_partners(self) -> Sequence[IntArray]:
        kinds = np.require(self.kinds, np.int32, ["C", "W"])
        build = partial(parallel_counts, self.lists, kinds, len(self.kind_names))
        return kept_index(self.graph, f"parallel hops {self.via}", build)


_HOPS: "WeakKeyDictionary[Graph, tuple[Via | None, dict[str, Any]]]" = WeakKeyDictionary()


def hops_for(graph: Graph) -> Hops:
    """A graph's hops for one query. What does not depend on the query is kept as long as the graph is."""
    if graph not in _HOPS:
        hops = Hops.of(graph, via_of(graph))
        kept = {name: getattr(hops, name) for name in ("lists", "_parallel_and_partners")}
        _HOPS[graph] = hops.via, kept
    else:
        hops = Hops.of(graph, _HOPS[graph][0])
        vars(hops).update(_HOPS[graph][1])
    return hops


def via_of(graph: Graph) -> Via | None:
    """The commonest type of vertex with a time or an amount that joins two vertices of one other type."""
    types = graph.vertex_types
    timed = [name for name in graph.properties if names.is_time(name)]
    priced = [name for name in graph.properties if names.plain(name) in names.WEIGHT]
    if types is None or not graph.directed or not timed + priced:
        return None
    plain = Hops.of(graph, None)
    sizes = np.bincount(types.codes)
    for code in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        members = types.codes == code
        some = np.flatnonzero(members)[:: 1 + sizes[code] // 100]
        time, amount = (
            next((name for name in each if np.isfinite(numbers(graph.properties[name][some])).any()), None)
            for each in (timed, priced)
        )
        if not (time or amount):
            continue
        # The edges of which every such vertex has about one, by the type at their other end.
        sides: dict[int, list[tuple[bool, str]]] = {}
        for outward, near, far in (False, graph.targets, graph.sources), (True, graph.sources, graph.targets):
            edges = np.flatnonzero(members[near])
            keys = plain.kinds[edges].astype(np.int64) * len(sizes) + types.codes[far[edges]]
            for key in np.flatnonzero(np.round(np.bincount(keys) / sizes[code], 1) == 1).tolist():
                name = cast(str, plain.kind_names[key // len(sizes)])
                sides.setdefault(key % len(sizes), []).append((outward, name))
        for other, pair in sides.items():
            if other != code and len(pair) == 2:
                first, second = sorted(pair, key=lambda side: (side[0], not _is_source(side[1]), side[1]))
                return Via(types.labels[code], (first[1], not first[0]), (second[1], second[0]), time, amount)
    return None


def _is_source(edge_type: str) -> bool:
    """For two edges that point the same way, as in (from)<-[:FROM]-(payment)-[:TO]->(to)."""
    return not {"from", "source", "sender", "payer", "caller", "origin"}.isdisjoint(names.words(edge_type))


def _sample(values: FloatArray) -> FloatArray:
    if (is_missing := np.isnan(values)).any():
        values = values[~is_missing]
    return np.sort(values[:: 1 + len(values) // SAMPLE])


def numbers(column: Column) -> FloatArray:
    """Numbers as they are, dates as Unix seconds, and anything else as NaN."""
    if column.dtype != object:
        return column.astype(np.float64)
    return np.fromiter(map(_number, column.tolist()), np.float64, len(column))


def _number(value: object) -> float:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC).timestamp()
    return float(value) if isinstance(value, int | float) else np.nan
