"""An example in the terms of the graph that is searched: what may stand for each vertex and edge."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.errors import InputError, LimitError
from ...model.graph import Graph, Subgraph
from ...model.limits import MAX_PARALLEL_KINDS
from ..kernels.adjacency import EITHER, OUT, Adjacency, adjacency_of, kind_of, parts_of
from .index import Index, Labels, index_of, types_or_none
from .sketch import NearMissConditions, PatternGraph


class Rules(NamedTuple):
    accepts_type: BoolArray
    """(the example's vertex types, the host's)"""
    accepts_kind: BoolArray
    """(the example's kinds of entry, the host's)"""
    spans: IntArray
    """(the example's vertex types, 3): the range of host vertices with those accepted, and their count."""
    permitted: BoolArray
    """(rows, host vertices): where a vertex may be put at all. Row 0 is for those with no conditions."""
    rows: IntArray
    """For each vertex of the example, its row of `permitted`."""
    ambiguous: bool
    """Whether one host edge could stand for example edges of two kinds."""


class Shape:
    """`free` says which host positions may be used. If `lenient`, a host with no types will do.

    The vertices with the ids `fixed` can only stand for themselves.
    """

    def __init__(
        self,
        subgraph: Subgraph,
        host: Graph,
        free: BoolArray,
        *,
        lenient: bool = False,
        fixed: Sequence[str] = (),
    ) -> None:
        self.subgraph, example = subgraph, subgraph.graph
        self.embedded = example is not subgraph.host
        self.example, self.host, self.size = example, host, example.n_vertices
        self.free = free
        self.index = index = index_of(host)
        self.is_pattern = isinstance(example, PatternGraph)
        types, self.vertex_labels = _in_use(example, vertices=True)
        edge_types, self.edge_labels = _in_use(example, vertices=False)
        if not lenient and not self.is_pattern:
            self._check_labels(index)
        either: BoolArray = np.full(example.n_edges, not (example.directed and host.directed))
        self.conditions: NearMissConditions | None = None
        places: dict[int, BoolArray] = {example.position_of[each]: host.ids == each for each in fixed}
        if isinstance(example, PatternGraph):
            either |= np.array(example.either_way, dtype=bool)
            self.conditions = example.conditions_in(host)
            places = self.conditions.places()
        # Edges are put in the order of their kinds, so that like entries between two vertices are together.
        kinds = kind_of(edge_types, example.weights < 0, np.where(either, EITHER, OUT))
        self.edges: IntArray = np.argsort(kinds, kind="stable")
        """For each edge of the shape, its position in the example."""
        swap = either & (example.sources > example.targets)
        self.sources = np.where(swap, example.targets, example.sources)[self.edges]
        self.targets = np.where(swap, example.sources, example.targets)[self.edges]
        self.kinds = kinds[self.edges]
        self.adjacency: Adjacency = adjacency_of(self.sources, self.targets, self.kinds, types)

        accepts_type = np.array([index.vertex_labels.having(labels) for labels in self.vertex_labels])
        self.accepts_edge_type = np.array([_any_of(index.edge_labels, each) for each in self.edge_labels])
        # Weights of 1 say nothing about signs or amounts, unless the example's graph has others.
        self.weighted = bool((example.weights != 1).any()) or (
            self.embedded and bool((subgraph.host.weights != 1).any())
        )
        accepts_kind = self.accepts_edge_type[:, None, :, None] & _agreement(self.weighted)[None, :, None, :]
        rows = np.zeros(self.size, dtype=np.int64)
        rows[list(places)] = np.arange(1, len(places) + 1)
        masks = [free, *(free & mask for mask in places.values())]
        self.rules = Rules(
            accepts_type,
            accepts_kind.reshape(-1, index.n_kinds),
            index.spans(accepts_type),
            np.array([mask if mask.all() else mask[index.positions] for mask in masks]),
            rows,
            self._is_ambiguous(either),
        )

    def meets_conditions(self, images: IntArray) -> BoolArray:
        """For each mapping to the index's vertices, or to -1: whether it keeps to what is required."""
        if self.conditions:
            return self.conditions.met_by(images)
        return np.asarray((images[:, self.rules.rows > 0] >= 0).all(axis=1))

    @cached_property
    def pairs(self) -> tuple[IntArray, IntArray]:
        """The (pairs, 2) distinct ends of the edges, and each edge's row there."""
        low, high = np.sort([self.sources, self.targets], axis=0).astype(np.int64)
        keys, pair_of = np.unique(low * self.size + high, return_inverse=True)
        return np.column_stack(np.divmod(keys, self.size)), pair_of

    @cached_property
    def linked(self) -> BoolArray:
        """(vertices, vertices): whether an edge runs between the two, either way. Loops do not count."""
        linked = np.zeros((self.size, self.size), dtype=bool)
        linked[self.sources, self.targets] = linked[self.targets, self.sources] = self.sources != self.targets
        return linked

    @cached_property
    def vertex_weights(self) -> list[int]:
        """How much of the example each vertex is: its number of neighbours, and at least 1."""
        return np.maximum(self.linked.sum(axis=1), 1).tolist()  # type: ignore[no-any-return]

    @cached_property
    def own_degrees(self) -> IntArray:
        """Each vertex's degree in the graph that the example is part of."""
        own = index_of(self.subgraph.host)
        return own.degrees.take(own.vertex_at[self.subgraph.members])

    @cached_property
    def typed(self) -> bool:
        """Whether types tell any of the host's vertices or edges from others."""
        index = self.index
        return not (
            self.rules.accepts_type[:, index.vertex_labels.counts > 0].all()
            and self.accepts_edge_type[:, index.edge_labels.counts > 0].all()
        )

    def _check_labels(self, index: Index) -> None:
        for what, wanted, labels in (
            ("vertex type", self.vertex_labels, index.vertex_labels),
            ("edge type", self.edge_labels, index.edge_labels),
        ):
            for label in (label for each in wanted for label in each if label not in labels.known):
                if not labels.known:
                    raise InputError(f"The example has the {what} {label!r}, but the graph has no {what}s.")

    def _is_ambiguous(self, either: BoolArray) -> bool:
        shared = len(self.edge_labels) > 1 and self.accepts_edge_type.sum(axis=0).max() > 1
        if not shared and not (self.is_pattern and either.any()):
            return False
        ends = np.sort([self.sources, self.targets], axis=0)
        bundles = np.unique([*ends, self.kinds, self.sources], axis=1)[:2]
        if np.unique(bundles, axis=1, return_counts=True)[1].max() > MAX_PARALLEL_KINDS:
            raise LimitError(
                f"At most {MAX_PARALLEL_KINDS} kinds of edge can join two vertices of this example."
            )
        return True


def _in_use(example: Graph, *, vertices: bool) -> tuple[IntArray, list[tuple[str, ...]]]:
    """Codes that count only the types that the example has, and those types."""
    given, count = (
        (example.vertex_types, example.n_vertices) if vertices else (example.edge_types, example.n_edges)
    )
    types = types_or_none(given, count)
    if given is None or not count:
        return types.codes, [()]
    used = np.flatnonzero(np.bincount(types.codes))
    return np.searchsorted(used, types.codes), [types.labels[code] for code in used.tolist()]


def _any_of(labels: Labels, alternatives: tuple[str, ...]) -> BoolArray:
    if len(alternatives) < 2:
        return labels.having(alternatives)
    found: BoolArray = np.any([labels.having((label,)) for label in alternatives], axis=0)
    return found


@cache
def _agreement(signed: bool) -> BoolArray:
    """Between the kinds of one edge type: whether the host's sign and way will do."""
    _, sign, way = parts_of(np.arange(kind_of(1, 0, 0)))
    ways = (way[:, None] == way) | (way[:, None] == EITHER)
    agree: BoolArray = ways & ((sign[:, None] == sign) | (not signed))
    return agree
