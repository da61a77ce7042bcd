"""Lays one side over the other, by positions and by connections, with signs of how far to trust each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary, ref

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.graph import Graph, Subgraph
from ...model.requests import DeltaSettings
from ..calibration.checks import rival_shares
from ..calibration.probability import Numbers, Terms, weighed
from ..kernels.logistic import logistic
from ..kernels.matrices import inverse
from ..limits import ALIGNED_ON_SPEC, ALIGNED_PAIRS, CELLS, MAX_DENSE_VERTICES
from ..match.joint import JointGraph
from ..match.soft import soft_pairing
from .positions import Registration, align_positions
from .sides import Sides, indicators
from .transport import SideEdges, Transport, agreement, edge_fit

POSITIONS, CONNECTIONS = "positions", "connections"

# Edges that fit this well under the positions' map leave nothing for a second alignment to correct.
_CONFIRMED_FIT = 0.6
# The correlation of edges from which a symmetry is believed, or is worth looking for.
_CLEAR_SYMMETRY = 0.5
# About how much the fit of one graph on another varies between scans, as a correlation.
_FIT_NOISE = 0.04
# In vertices: no smaller side is aligned at all, and none by edges with a side of quite another size.
_MIN_SIDE, _TELLING_SIDE = 4, 16

# Shortlisting candidates, growing, ranking and explaining them all ask for the same alignments.
_remembered: WeakKeyDictionary[Graph, dict[object, tuple[Transport, int]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Placement:
    """Where one kind of alignment puts some examples. Each array has a row per example."""

    image: FloatArray
    """How surely each of the target's vertices corresponds to one of the example's."""
    signs: Terms
    applies: BoolArray
    phrase: str
    reverse: tuple[FloatArray, FloatArray] | None = None
    """Where it could go either way round: the chance of the other way, and the image by that."""


def trust(kind: str, signs: Terms, numbers: Numbers) -> FloatArray:
    """The fitted chance that an alignment with these signs puts the example in the right place."""
    return logistic(weighed({"constant": np.ones(1), **signs}, numbers[f"trust {kind}"]))


def alignment_cost(sides: Sides, example: Subgraph, settings: DeltaSettings) -> int:
    """About how many pairs of vertices an alignment compares, or 0 if it could not place the example."""
    source, target = sides.source.size, sides.target.size
    located = settings.use_coordinates and all(s.host.coordinate_names for s in (sides.source, sides.target))
    if min(source, target) < _MIN_SIDE or not (located or _edges_can_place(sides, example)):
        return 0
    return min(source, MAX_DENSE_VERTICES) * min(target, MAX_DENSE_VERTICES) + 50_000


def _edges_can_place(sides: Sides, example: Subgraph) -> bool:
    """Large sides are aligned in cells, of which the example must fill one."""
    smaller, larger = sorted([sides.source.size, sides.target.size])
    if larger <= MAX_DENSE_VERTICES:
        # So few vertices fit somewhere in any larger graph.
        return smaller >= _TELLING_SIDE or 4 * larger <= 5 * smaller
    comparable = sides.target.size < 10 * sides.source.size
    return comparable and not sides.is_symmetry and example.size * CELLS >= sides.source.size


class SideAlignment:
    """The alignments of two sides, each computed when first needed."""

    def __init__(self, sides: Sides, settings: DeltaSettings) -> None:
        self.sides, self.settings = sides, settings
        self.source = SideEdges(sides.source)
        self.target = self.source if sides.is_symmetry else SideEdges(sides.target)
        self._fits: dict[str, float] = {}

    def transport(self, kind: str) -> Transport:
        return self._registration.transport if kind == POSITIONS and self._registration else self._connections

    def place(self, examples: Sequence[Subgraph]) -> dict[str, Placement]:
        """By each kind of alignment that applies. An example's row does not depend on the others."""
        if not any(alignment_cost(self.sides, example, self.settings) for example in examples):
            return {}
        sets, found = indicators(self.sides.source, examples).toarray(), {}
        if (registration := self._registration) is not None:
            signs = {"exact": np.full(len(sets), np.exp(-3 * registration.misfit))}
            phrase = "mirrored coordinates" if registration.mirrored else "coordinates"
            found[POSITIONS] = self._placement(POSITIONS, sets, np.ones(len(sets), dtype=bool), signs, phrase)
        if (wanted := self._worth_connections(examples, sets)).any():
            phrase = "a symmetry of the surroundings" if self.sides.is_symmetry else "aligned surroundings"
            placement = self._placement(CONNECTIONS, sets, wanted, {}, phrase)
            found[CONNECTIONS] = replace(placement, reverse=self._reverse(examples, placement))
        return {kind: placement for kind, placement in found.items() if placement.applies.any()}

    def _placement(
        self, kind: str, sets: FloatArray, applies: BoolArray, signs: Terms, phrase: str
    ) -> Placement:
        image = self.transport(kind).push(sets)
        applies = applies & image.any(axis=1)
        if self.sides.is_symmetry:
            # A symmetry that leaves the example where it is points to no other block.
            applies &= (sets * image).sum(axis=1) * inverse(image.sum(axis=1)) < 0.3
        agrees = agreement(self.transport(kind), self.source, self.target, sets).astype(np.float64)
        # With no edges there is nothing to disagree.
        signs = signs | {"ties agree": agrees if self._has_edges else np.ones(len(sets))}
        if kind == CONNECTIONS:
            signs["edges fit"] = np.full(len(sets), self._fit(kind))
            # Any graph with communities maps onto itself a little.
            signs["two sides"] = np.full(len(sets), 1.0 - self.sides.is_symmetry)
            if self.sides.is_symmetry:
                applies &= np.minimum(signs["edges fit"], agrees) > _CLEAR_SYMMETRY
        return Placement(image, signs, applies, phrase)

    def _reverse(
        self, examples: Sequence[Subgraph], placement: Placement
    ) -> tuple[FloatArray, FloatArray] | None:
        """A whole graph with two like halves, such as a brain, also fits another with those swapped."""
        source = self.sides.source
        fit = np.maximum(placement.signs["edges fit"], placement.signs["ties agree"])
        trusted = placement.applies & (fit > _CLEAR_SYMMETRY)
        if self.sides.is_symmetry or self.settings.known or self._registration or not trusted.any():
            return None
        if source.host.adjacency[source.members].nnz > source.graph.adjacency.nnz:
            return None
        own = SideAlignment(Sides(source, source), self.settings)
        if (mirrored := own.place(examples).get(CONNECTIONS)) is None:
            return None
        # The other way round would fit at best as well as the source fits its own mirror image.
        fits = np.minimum(self._fit(CONNECTIONS), [1, own._fit(CONNECTIONS)])
        chance = rival_shares(fits, _FIT_NOISE)[1] * trusted * mirrored.applies
        return chance, self._connections.push(mirrored.image)

    def _fit(self, kind: str) -> float:
        if kind not in self._fits:
            self._fits[kind] = edge_fit(self.transport(kind), self.source, self.target)
        return self._fits[kind]

    def _worth_connections(self, examples: Sequence[Subgraph], sets: FloatArray) -> BoolArray:
        wanted = np.array([_edges_can_place(self.sides, example) for example in examples])
        if not wanted.any() or (self._registration and self._fit(POSITIONS) >= _CONFIRMED_FIT):
            return np.zeros_like(wanted)
        wanted &= self._has_edges
        size = max(self.sides.source.size, self.sides.target.size)
        if (
            wanted.any()
            and not self.settings.known
            and size > (ALIGNED_ON_SPEC if self.sides.shares_host else MAX_DENSE_VERTICES)
        ):
            # A long shot, or a costly alignment, is tried only for an example whose edges give it a place.
            wanted &= self.source.are_placed(sets)
        return wanted

    @property
    def _has_edges(self) -> bool:
        return bool(self.source.links.nnz and self.target.links.nnz)

    @cached_property
    def _registration(self) -> Registration | None:
        return (
            align_positions(self.sides, self.source, self.target) if self.settings.use_coordinates else None
        )

    @cached_property
    def _connections(self) -> Transport:
        source, target = self.sides.source, self.sides.target
        features = tuple(name for name in self.settings.features if name in source.host.properties)
        key = (
            source.members.tobytes(),
            ref(target.host),
            target.members.tobytes(),
            features,
            self.settings.known,
        )
        earlier = _remembered.setdefault(source.host, {})
        if (found := earlier.get(key)) is None:
            if sum(pairs for _, pairs in list(earlier.values())) > ALIGNED_PAIRS:
                earlier.clear()
            transport = _align_connections(self.sides, features, self.settings.known)
            found = earlier[key] = transport, source.size * target.size
        return found[0]


def _align_connections(
    sides: Sides, features: Sequence[str], known: Sequence[tuple[str, str]] = ()
) -> Transport:
    """By the aligner's soft pairing.

    `known` pairs vertex ids of the two sides, either way round. Pairs that lie elsewhere are left out.
    """
    joint = JointGraph(sides.source, sides.target, tuple(features), mirror=sides.is_symmetry)
    pairs = []
    if known:
        first, second = (dict(zip(s.ids, range(s.size), strict=True)) for s in (sides.source, sides.target))
        given = [*known, *((b, a) for a, b in known if sides.shares_host)]
        pairs = [(first[a], second[b]) for a, b in given if a in first and b in second]
    plan, cells = soft_pairing(joint, joint.renumbered(np.array(pairs, dtype=np.int64).reshape(-1, 2)))
    ours, theirs = (
        own[:, joint.place[span] - span.start] for own, span in zip(cells, joint.spans, strict=True)
    )
    plan = plan * inverse(plan.sum(axis=0))
    return Transport(plan, plan.argmax(axis=0), (ours, theirs))
