"""The list of exact occurrences."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.text import counted
from ..settings import DeltaSettings
from .compare import KINDS, Compared
from .exact import exact_occurrences
from .occurrences import Occurrences
from .shape import Shape
from .words import differences
from .worth import MAX_FITTED_VERTICES, worth_of

_VALUES_AT_ONCE = 1_000_000


class _Measured:
    """One example's occurrences, compared with it a batch at a time if anything but structure can differ."""

    def __init__(self, shape: Shape, images: IntArray, features: tuple[str, ...]) -> None:
        self.shape, self.images, self.features = shape, images, features
        telling = shape.embedded or shape.weighted or features or shape.example.times is not None
        self.worth = worth_of(shape, features) if telling and shape.size <= MAX_FITTED_VERTICES else None
        self.step = 1 + _VALUES_AT_ONCE // (shape.size + len(shape.edges))
        self.batch = lru_cache(1)(self._compared)

    def deltas(self) -> FloatArray:
        """(1 + kinds of difference, occurrences)"""
        if self.worth is None or not len(self.images):
            return np.zeros((1 + len(KINDS), len(self.images)))
        batches = map(self.batch, range(0, len(self.images), self.step))
        return np.hstack([[each.delta, *map(each.as_delta, each.costs.values())] for each in batches])

    def differences(self, row: int) -> tuple[str, ...]:
        if self.worth is None:
            return ()
        return differences(self.batch(row - row % self.step), row % self.step, self.features)

    def _compared(self, start: int) -> Compared:
        assert self.worth is not None
        return Compared(self.shape, self.worth, self.images[start : start + self.step])


def list_exact(
    examples: Sequence[Subgraph], scope: Subgraph, settings: DeltaSettings, top: int, free: BoolArray
) -> Occurrences:
    """The first `top` sets of vertices that the search meets, in order of their amounts and properties."""
    measured, whole, gave_up = [], True, False
    mappings: list[IntArray | None] = []
    members: list[IntArray] = []
    for example in examples:
        shape = Shape(example, scope.host, free)
        found = exact_occurrences(shape, top)
        whole, gave_up = whole and found.complete, gave_up or found.gave_up
        measured.append(_Measured(shape, found.images, settings.features))
        positions = shape.index.positions[found.images]
        mappings += list(positions)
        members += list(np.sort(positions, axis=1))
    counts = [len(each.images) for each in measured]
    which, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum([0, *counts])
    deltas = np.hstack([each.deltas() for each in measured])
    order = np.argsort(deltas[0].round(9), kind="stable")
    if len(examples) > 1:
        order = order[
            np.sort(list({members[order[i]].tobytes(): i for i in range(len(order))[::-1]}.values())).astype(
                int
            )
        ]
    whole, order = whole and len(order) <= top, order[:top]
    rows, listed = order.tolist(), counted(len(order), "exact occurrence")
    if gave_up:
        note = f"The search reached its limit of work after {listed}. There may be more."
    elif whole:
        note = f"The list is whole: {listed}."
    else:
        note = f"The list is partial: there are more than {listed}. Raise `top` for more."
    deltas = deltas[:, order]
    sources = list(zip(which[order].tolist(), (order - firsts[which[order]]).tolist(), strict=True))
    return Occurrences(
        [members[row] for row in rows],
        which[order],
        [mappings[row] for row in rows],
        np.ones(len(rows), dtype=bool),
        deltas[0],
        np.ones(len(rows)),
        {
            name: values
            for name, values, used in zip(KINDS, deltas[1:], deltas[1:].any(axis=1), strict=True)
            if used
        },
        lambda place: measured[sources[place][0]].differences(sources[place][1]),
        whole,
        int(np.count_nonzero(deltas[0] <= deltas[0, :1] + 1e-9)),
        "exact search",
        (note,),
    )
