"""Amounts and chosen properties, on one scale: values 1 apart are alike, and 5 apart are not at all."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import BoolArray, Column, FloatArray
from ...model.errors import NotFoundError
from ...model.graph import Graph
from ..kernels.adjacency import parts_of
from ..kernels.compiled import inlined
from .index import types_or_none
from .shape import Shape

_SAMPLE = 20_000
_RANK_RANGE, _CATEGORY_GAP = 8, 64

Scale = Callable[[Column], FloatArray]


class Values(NamedTuple):
    """Each is (vertices or edges, columns), with NaN where a value is missing."""

    ours: FloatArray
    theirs: FloatArray


@inlined
def unlikeness(ours: Any, theirs: Any) -> Any:
    """From 0 to 1. A missing value is unlike any other."""
    square = (ours - theirs) ** 2
    return square / (square + 4) if square == square else 1.0


def sample_of(values: Column) -> Column:
    """Evenly spaced in sorted order, so that it does not depend on the order given."""
    return np.sort(values)[:: 1 + len(values) // _SAMPLE]


def amounts(shape: Shape) -> tuple[Values, FloatArray] | None:
    """The sizes of the weights, in standard deviations of their logarithm, and a sample of the host's.

    None if either graph has nothing to say with them. An edge has none if all of its type weigh the same.
    """
    if (
        not shape.weighted
        or (known := shape.index.remembered("amounts", lambda: _amounts(shape.host))) is None
    ):
        return None
    scale, varying, theirs, sample = known
    ours = scale(shape.example.weights[shape.edges])
    ours[~(shape.accepts_edge_type @ varying)[parts_of(shape.kinds)[0]]] = np.nan
    return Values(ours, theirs), sample


def _amounts(host: Graph) -> tuple[Scale, BoolArray, FloatArray, FloatArray] | None:
    types, sizes = types_or_none(host.edge_types, host.n_edges), np.abs(host.weights)
    codes, count = types.codes, len(types.labels)
    any_one = np.zeros(count)
    any_one[codes] = sizes
    varying = np.bincount(codes[sizes != any_one[codes]], minlength=count) > 0
    if not varying.any():
        return None
    codes, sizes = codes[varying[codes]], sizes[varying[codes]]
    sample = sample_of(sizes)
    unit = np.quantile(sample[sample > 0], 0.001) / 2 if sample[-1] else 1
    logs = np.arcsinh(sizes / unit)
    means = np.bincount(codes, logs, count) / np.bincount(codes, minlength=count).clip(1)
    spread = max(round(float((logs - means[codes]).std()), 6), 0.05)

    def scale(weights: Column) -> FloatArray:
        return np.arcsinh(np.abs(weights) / unit).astype(np.float32).reshape(-1, 1) / np.float32(spread)  # type: ignore[no-any-return]

    return scale, varying, scale(host.weights), scale(sample)[:, 0]


def split_features(names: Sequence[str], host: Graph) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that are properties of vertices, and those of edges."""
    for name in names:
        if name not in host.properties and name not in host.edge_properties:
            known = [*host.properties, *host.edge_properties]
            raise NotFoundError.among("property", name, known, "The graph has no such column.")
    of_vertices = tuple(name for name in names if name in host.properties)
    return of_vertices, tuple(name for name in names if name not in of_vertices)


def properties(shape: Shape, names: tuple[str, ...], *, of_edges: bool) -> Values:
    ours, theirs = (
        graph.edge_properties if of_edges else graph.properties for graph in (shape.example, shape.host)
    )
    our_rows = shape.edges if of_edges else np.arange(shape.size)

    def measure() -> tuple[list[Scale], FloatArray]:
        scales = [_scale_for(theirs[name]) for name in names]
        rows = slice(None) if of_edges else shape.index.positions
        return scales, _side_by_side(
            [scale(theirs[name][rows]) for scale, name in zip(scales, names, strict=True)]
        )

    for name in names:
        if name not in ours:
            raise NotFoundError.among("property of the example", name, ours, "It has no such column.")
    scales, measured = shape.index.remembered((of_edges, names), measure)
    columns = [scale(ours[name][our_rows]) for scale, name in zip(scales, names, strict=True)]
    return Values(_side_by_side(columns, len(our_rows)), measured)


def _side_by_side(columns: list[FloatArray], rows: int = 1) -> FloatArray:
    return np.column_stack([np.empty((len(columns[0]) if columns else rows, 0)), *columns]).astype(np.float32)


def _scale_for(column: Column) -> Scale:
    """Numbers go by rank, so that their unit and outliers do not matter. Anything else is equal or not."""
    if column.dtype.kind in "iuf":
        known = sample_of(column[~np.isnan(column)])

        def by_rank(values: Column) -> FloatArray:
            if values.dtype.kind not in "iufb":
                return np.full(len(values), np.nan)
            ranks = np.searchsorted(known, values) + np.searchsorted(known, values, "right")
            return np.where(np.isnan(values), np.nan, ranks * _RANK_RANGE / max(2 * len(known), 1))

        return by_rank
    codes = {text: code for code, text in enumerate(dict.fromkeys(map(str, column.tolist())))}
    return lambda values: (
        _CATEGORY_GAP
        * np.array(
            [np.nan if each is None or each != each else codes.get(str(each), -1) for each in values.tolist()]
        )
    )
