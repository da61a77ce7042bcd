"""Which vertex of an example corresponds to which vertex of a candidate, and which edges the two share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray, ranges
from ...model.graph import Graph, Subgraph
from ...model.requests import DeltaSettings
from ..align.align import align
from ..context.locate import correspondence
from ..kernels.colours import in_canonical_order
from ..match.padded import match_graphs
from ..patterns.sketch import PatternGraph

_MAX_ALIGNED_PAIRS = 16_000_000
_LEAST_CONFIDENCE = 1e-3


class Edges(NamedTuple):
    """A block's edges. Parallel ones of one type and sign count once."""

    ends: IntArray
    """(edges, 2)"""
    types: IntArray
    labels: tuple[tuple[str, ...], ...]
    """What each code in `types` stands for. No label means any type, and several mean any of them."""
    negative: BoolArray

    def name(self, edge: int) -> str:
        return "|".join(self.labels[self.types[edge]])


@dataclass(frozen=True, eq=False)
class Pairing:
    """Vertices are positions in `example.graph` and `candidate.graph`."""

    example: Subgraph
    candidate: Subgraph
    partner: IntArray
    """For each vertex of the example, its vertex of the candidate, or -1."""
    method: str
    confidence: FloatArray | None = None
    """For each vertex of the example, how sure the method is of its partner."""

    @classmethod
    def given(
        cls, example: Subgraph, candidate: Subgraph, mapping: Mapping[str, str], method: str
    ) -> "Pairing":
        """From the example's vertex ids to the candidate's."""
        place: dict[str | None, int] = {vertex: place for place, vertex in enumerate(candidate.ids.tolist())}
        partner = np.array([place.get(mapping.get(vertex), -1) for vertex in example.ids.tolist()])
        return cls(example, candidate, partner, method)

    @cached_property
    def directed(self) -> bool:
        ours, theirs = self.example.host, self.candidate.host
        return (
            ours.directed
            and theirs.directed
            and not (isinstance(ours, PatternGraph) and any(ours.either_way))
        )

    @cached_property
    def edges(self) -> tuple[Edges, Edges]:
        return _edges(self.example.graph, self.directed), _edges(self.candidate.graph, self.directed)

    @cached_property
    def parallel(self) -> tuple[IntArray, IntArray]:
        """Every edge of the example beside every edge of the candidate that joins its ends' partners."""
        ours = self.partner[self.edges[0].ends]
        ours = ours if self.directed else np.sort(ours, axis=1)
        wanted, there = (ends @ [self.candidate.size, 1] for ends in (ours, self.edges[1].ends))
        wanted[(ours < 0).any(axis=1)] = -1
        starts, stops = np.searchsorted(there, wanted), np.searchsorted(there, wanted, side="right")
        return np.repeat(np.arange(len(wanted)), stops - starts), ranges(starts, stops)

    @cached_property
    def shared(self) -> tuple[BoolArray, BoolArray]:
        """For each of `edges`, whether the other side has it too, with the same type and sign."""
        (ours, theirs), (first, second) = self.edges, self.parallel
        fits = np.array([[not (a and b) or bool({*a} & {*b}) for b in theirs.labels] for a in ours.labels])
        same = fits[ours.types[first], theirs.types[second]]
        if not isinstance(self.example.host, PatternGraph):
            same &= ours.negative[first] == theirs.negative[second]
        return np.isin(np.arange(len(ours.ends)), first[same]), np.isin(
            np.arange(len(theirs.ends)), second[same]
        )

    @cached_property
    def agreement(self) -> FloatArray:
        """For each vertex of the example: of its and its partner's edges, the share that both have."""
        ours = np.bincount(self.edges[0].ends.ravel(), minlength=self.example.size)
        theirs = np.bincount(self.edges[1].ends.ravel(), minlength=self.candidate.size + 1)[self.partner]
        both = np.bincount(self.edges[0].ends[self.shared[0]].ravel(), minlength=self.example.size)
        found: FloatArray = np.minimum(both / np.maximum(ours + theirs - both, 1), 1)
        return found


def pair_vertices(
    example: Subgraph, candidate: Subgraph, settings: DeltaSettings, *, aligned: bool = True
) -> Pairing:
    """By aligning the surroundings, if `aligned` and that puts one on the other. Else by aligning the two."""
    if aligned and example.size * candidate.size <= _MAX_ALIGNED_PAIRS:
        soft = correspondence(example, candidate, settings)
        if soft is not None:
            return _from_surroundings(example, candidate, soft)
    blocks = Subgraph.whole(example.graph), Subgraph.whole(candidate.graph)
    features = tuple(name for name in settings.features if all(name in b.host.properties for b in blocks))
    found = align(*blocks, replace(settings, features=features))
    return Pairing(example, candidate, found.likeliest, "graph matching", found.confidence)


def pair_as_method_2(example: Subgraph, candidate: Subgraph, settings: DeltaSettings) -> Pairing:
    """The very matching whose disagreement is that method's Δ."""
    (first, ours), (second, theirs) = (in_canonical_order(b.graph.adjacency) for b in (example, candidate))
    found = match_graphs(first, second, seed=settings.seed).partner
    partner = np.full(example.size, -1)
    partner[ours[found >= 0]] = theirs[found[found >= 0]]
    return Pairing(example, candidate, partner, "graph matching")


def _from_surroundings(example: Subgraph, candidate: Subgraph, soft: FloatArray) -> Pairing:
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(soft, maximize=True)
    partner, confidence = np.full(example.size, -1), np.zeros(example.size)
    partner[rows], confidence[rows] = columns, np.clip(soft[rows, columns], 0, 1)
    partner[confidence < _LEAST_CONFIDENCE] = -1
    return Pairing(example, candidate, partner, "aligning their surroundings", confidence)


def _edges(graph: Graph, directed: bool) -> Edges:
    ends, types = np.column_stack([graph.sources, graph.targets]), graph.edge_types
    codes = np.zeros(graph.n_edges, dtype=np.int64) if types is None else types.codes
    rows = np.column_stack([ends if directed else np.sort(ends, axis=1), codes, graph.weights < 0])
    rows = np.unique(rows[graph.weights != 0].astype(np.int64), axis=0)
    return Edges(rows[:, :2], rows[:, 2], (types and types.labels) or ((),), rows[:, 3] > 0)
