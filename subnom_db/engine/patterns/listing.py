"""The list of exact occurrences."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray
from ...model.graph import Subgraph
from ...model.requests import DeltaSettings
from ...model.text import counted
from ..limits import MAX_FITTED_VERTICES
from .compare import KINDS, Compared
from .distinct import MatchBatch
from .exact import exact_matches
from .occurrences import Occurrences
from .ratios import log_ratios_of
from .shape import Shape
from .sketch import PatternGraph
from .words import differences

_VALUES_AT_ONCE = 1_000_000


class _Measured:
    """One example's occurrences, compared with it a batch at a time if anything but structure can differ."""

    def __init__(self, shape: Shape | None, positions: IntArray, features: tuple[str, ...]) -> None:
        """A pattern needs no `shape`, since it has no amounts or properties to differ in."""
        self.shape, self.images, self.features = shape, positions, features
        self.ratios, self.step = None, 1
        if (
            shape
            and shape.size <= MAX_FITTED_VERTICES
            and (shape.embedded or shape.weighted or features or shape.example.times is not None)
        ):
            self.images, self.ratios = (
                shape.index.vertex_at[positions].astype(np.int64),
                log_ratios_of(shape, features),
            )
            self.step += _VALUES_AT_ONCE // (shape.size + len(shape.edges))
        self.batch = lru_cache(1)(self._compared)

    def deltas(self) -> FloatArray:
        """(1 + kinds of difference, occurrences)"""
        if self.ratios is None or not len(self.images):
            return np.zeros((1 + len(KINDS), len(self.images)))
        batches = map(self.batch, range(0, len(self.images), self.step))
        return np.hstack([[each.delta, *map(each.as_delta, each.costs.values())] for each in batches])

    def differences(self, row: int) -> tuple[str, ...]:
        if self.ratios is None:
            return ()
        return differences(self.batch(row - row % self.step), row % self.step, self.features)

    def _compared(self, start: int) -> Compared:
        assert self.shape is not None and self.ratios is not None
        return Compared(self.shape, self.ratios, self.images[start : start + self.step])


def _mapped(batch: MatchBatch, example: Subgraph) -> IntArray:
    """What stands for each of the example's vertices. At another length, only named ones have any."""
    own = example.graph.ids.tolist()
    if list(batch.vertex_names) == own:
        return batch.vertices
    columns = {name: column for column, name in enumerate(batch.vertex_names) if not name.startswith("#")}
    return np.where(
        [name in columns for name in own], batch.vertices[:, [columns.get(name, 0) for name in own]], -1
    )


def list_exact(
    examples: Sequence[Subgraph],
    scope: Subgraph,
    settings: DeltaSettings,
    top: int,
    free: BoolArray,
    *,
    induced: bool = False,
    fixed: Sequence[str] = (),
) -> Occurrences:
    """The first `top` sets of vertices that the search meets, in order of their amounts and properties."""
    measured, whole, gave_up = [], True, False
    mappings: list[IntArray | None] = []
    members: list[IntArray] = []
    edges: list[IntArray | None] = []
    for example in examples:
        shape = (
            None if isinstance(example.graph, PatternGraph) else Shape(example, scope.host, free, fixed=fixed)
        )
        matches = exact_matches(shape or example, scope.host, free, induced=induced)
        found = list(matches.first(top))
        whole, gave_up = whole and matches.complete, gave_up or matches.gave_up
        positions = np.vstack(
            [np.zeros((0, example.size), np.int64), *(_mapped(each, example) for each in found)]
        )
        measured.append(_Measured(shape, positions, settings.features))
        mappings += list(positions)
        members += [each for batch in found for each in batch.member_lists()]
        # An example is shown with all the edges among its occurrence, and a pattern with those that it
        # matched.
        edges += (
            [None] * len(positions) if shape else [each for batch in found for each in batch.edge_lists()]
        )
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
        note = f"The list is partial: the search reached its limit of work after {listed}."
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
        [edges[row] for row in rows],
    )
