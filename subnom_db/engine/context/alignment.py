"""Lays one side over the other, by positions and by connections, and weighs the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary, ref

import numpy as np

from ...model.arrays import BoolArray, FloatArray
from ...model.graph import Graph, Subgraph
from .connections import CELLS, MAX_ALIGNED_VERTICES, align_connections
from .features import Features
from .matrices import indicators, inverse, ramp
from .positions import Registration, align_positions, compactness
from .settings import Settings
from .sides import Sides
from .transport import Transport, Wiring, agreement, edge_fit

POSITIONS, CONNECTIONS = "positions", "connections"

# Where both are trusted, positions are the more exact.
_POSITIONS_SHARE = 0.85
# Edges that fit this well under the positions' map leave nothing for a second alignment to correct.
_CONFIRMED_FIT = 0.6
_MIN_SIDE = 4
_CHEAP_SIDE = 400

# Growing candidates, ranking them and explaining one all ask for the same alignment.
_last_alignment: WeakKeyDictionary[Graph, tuple[object, Transport]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Placement:
    """Where some examples land in the target. Each array has a row per example."""

    sets: FloatArray
    """The examples, as 0/1 rows over the source."""
    images: dict[str, FloatArray]
    """By kind of alignment: how surely each of the target's vertices corresponds to one of the example's."""
    shares: dict[str, FloatArray]
    """The weight of each kind. They add up to 1."""
    trust: FloatArray
    """From 0, where the surroundings tell nothing about the example, to 1."""


def alignment_cost(sides: Sides, example: Subgraph, settings: Settings) -> int:
    """About how many pairs of vertices an alignment compares, or 0 if it could not place the example."""
    source, target = sides.source.size, sides.target.size
    if min(source, target) < _MIN_SIDE:
        return 0
    located = settings.use_coordinates and all(s.host.coordinate_names for s in (sides.source, sides.target))
    coarse = not located and max(source, target) > MAX_ALIGNED_VERTICES
    if coarse and (sides.is_symmetry or example.size * CELLS < source):
        return 0
    return min(source, MAX_ALIGNED_VERTICES) * min(target, MAX_ALIGNED_VERTICES) + 50_000


class SideAlignment:
    """The alignments of two sides, each computed when first needed."""

    def __init__(self, sides: Sides, settings: Settings, features: Features | None) -> None:
        self.sides, self.settings, self.features = sides, settings, features
        self.source = Wiring(sides.source)
        self.target = self.source if sides.is_symmetry else Wiring(sides.target)
        self._fits: dict[str, float] = {}

    @cached_property
    def registration(self) -> Registration | None:
        if not self.settings.use_coordinates:
            return None
        return align_positions(self.sides, self.source, self.target)

    def transport(self, kind: str) -> Transport:
        return self.registration.transport if kind == POSITIONS and self.registration else self._connections

    def fit(self, kind: str) -> float:
        """How well the edges of the two sides agree under one kind of alignment."""
        if kind not in self._fits:
            self._fits[kind] = edge_fit(self.transport(kind), self.source, self.target)
        return self._fits[kind]

    def place(self, examples: Sequence[Subgraph]) -> Placement | None:
        """None where no alignment can tell anything. An example's row does not depend on the others."""
        if not any(alignment_cost(self.sides, example, self.settings) for example in examples):
            return None
        sets = indicators(self.sides.source, examples).toarray()
        by_position: FloatArray = np.zeros(len(sets))
        by_connection: FloatArray = np.zeros(len(sets))
        wanted = np.full(len(sets), bool(self.source.links.nnz and self.target.links.nnz))
        images = {}
        if self.registration is not None:
            images[POSITIONS] = self.registration.transport.push(sets)
            by_position = self._trust_positions(self.registration, sets, images[POSITIONS])
            wanted &= (by_position < 1) | (self.fit(POSITIONS) < _CONFIRMED_FIT)
        if wanted.any():
            placed = self.source.are_placed(sets)
            wanted &= self._worth_aligning(sets, placed)
        if wanted.any():
            images[CONNECTIONS] = self._connections.push(sets)
            by_connection = wanted * self._trust_connections(sets, images[CONNECTIONS], placed)
            if self.registration is not None:
                by_position = by_position * (1 - by_connection * self._contradiction())
        trust = np.maximum(by_position, by_connection)
        if not trust.any():
            return None
        weights = {POSITIONS: _POSITIONS_SHARE * by_position}
        weights[CONNECTIONS] = (1 - weights[POSITIONS]) * by_connection
        total = weights[POSITIONS] + weights[CONNECTIONS]
        return Placement(sets, images, {kind: weights[kind] * inverse(total) for kind in images}, trust)

    @cached_property
    def _connections(self) -> Transport:
        source, target = self.sides.source, self.sides.target
        key = source.members.tobytes(), ref(target.host), target.members.tobytes(), self.settings.features
        remembered = _last_alignment.get(source.host)
        if remembered is None or remembered[0] != key:
            remembered = _last_alignment[source.host] = (
                key,
                align_connections(self.sides, self.settings.features),
            )
        return remembered[1]

    def _worth_aligning(self, sets: FloatArray, placed: BoolArray) -> BoolArray:
        """A long shot, or a costly alignment, is tried only for an example whose edges give it a place."""
        source, target = self.sides.source.size, self.sides.target.size
        if max(source, target) <= MAX_ALIGNED_VERTICES:
            return placed | (not self.sides.is_symmetry or source <= _CHEAP_SIDE)
        fills_a_cell: BoolArray = sets.sum(axis=1) >= source / CELLS * (source > MAX_ALIGNED_VERTICES)
        return placed & fills_a_cell & (not self.sides.is_symmetry)

    def _trust_positions(self, registration: Registration, sets: FloatArray, image: FloatArray) -> FloatArray:
        """Any one sign that the coordinates mean something will do."""
        exact, fit = float(ramp(registration.misfit, 0.3, 0.15)), self.fit(POSITIONS)
        trust: FloatArray
        if self.sides.is_symmetry:
            # Any blob, and any grid, is roughly its own mirror image.
            clear = ramp(registration.clarity, 1.1, 1.25) * np.maximum(exact, ramp(fit, 0.1, 0.2))
            trust = np.maximum(ramp(fit, 0.5, 0.65), clear) * _moved(sets, image)
        else:
            agrees = ramp(agreement(registration.transport, self.source, self.target, sets), 0.15, 0.4)
            compact = ramp(compactness(self.sides.source, sets), 0.2, 0.5)
            trust = np.maximum(np.maximum(agrees, compact), np.maximum(exact, ramp(fit, 0.4, 0.6)))
        return np.where(image.any(axis=1), trust, 0)

    def _trust_connections(self, sets: FloatArray, image: FloatArray, placed: BoolArray) -> FloatArray:
        agrees = agreement(self._connections, self.source, self.target, sets)
        # The alignment is fitted to the edges, so even random ones agree a little.
        trust: FloatArray = np.where(placed, ramp(agrees, 0.05, 0.3), ramp(agrees, 0.35, 0.6))
        fit = self.fit(CONNECTIONS)
        if self.sides.is_symmetry:
            trust *= ramp(fit, 0.5, 0.65) * _moved(sets, image) * ramp(self._drift(), 0.75, 0.55)
        else:
            trust *= 0.5 + 0.5 * ramp(fit, 0.3, 0.55)
        return trust

    def _drift(self) -> float:
        """The share of vertices that the symmetry only moves to a neighbour, as a shuffle in place does."""
        assert self._connections.groups is not None
        cells, partners = self._connections.groups[0], self._connections.partners
        return float(np.mean((cells[partners] @ self.source.links).multiply(cells).sum(axis=1) > 0))

    def _contradiction(self) -> float:
        """1 where the edges clearly correspond, and not as the positions say: a drawing's layout, perhaps."""
        fit = self.fit(CONNECTIONS)
        return float(ramp(fit, 0.5, 0.65) * ramp(self.fit(POSITIONS) / max(fit, 0.5), 0.25, 0.1))


def _moved(sets: FloatArray, image: FloatArray) -> FloatArray:
    """A symmetry that leaves the example where it is points to no other block."""
    return ramp((sets * image).sum(axis=1) * inverse(image.sum(axis=1)), 0.5, 0.2)
