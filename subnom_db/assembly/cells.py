"""Python values in polars columns and out again, with their types.

A column that no polars type holds exactly, such as one of points or of numbers and words, has each value
packed as bytes. Such cells can be joined, grouped and compared like any others.
"""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from ..model.arrays import Column, object_array
from ..model.columns import LARGEST_EXACT, as_cell, as_column, pack_values, unpack_values

_FIELD = "packed value"
_PACKED = pl.Struct({_FIELD: pl.Binary})
_POLARS_TYPES: dict[type, Any] = {str: pl.String, bool: pl.Boolean, float: pl.Float64, date: pl.Date}


def to_series(name: str, values: Any) -> pl.Series:
    """Any values as cells, from which `to_column` gets them back."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return pl.Series(name, values)
    values = list(values)
    if (cells := _in_own_type(name, values)) is not None:
        return cells
    column = as_column(values)
    if column.dtype != object:
        return pl.Series(name, column, nan_to_null=True)
    cells = _in_own_type(name, column.tolist())
    return _packed(name, column.tolist()) if cells is None else cells


def to_column(cells: pl.Series) -> Column:
    """Cells as a property of vertices or edges."""
    if cells.dtype == pl.String:
        return object_array(cells.to_list())
    if cells.dtype.is_integer():
        if not cells.has_nulls() and not (narrow := cells.cast(pl.Int64, strict=False)).has_nulls():
            return narrow.to_numpy()
        if (cells.abs() >= LARGEST_EXACT).any():
            return object_array(cells.to_list())
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy()
    return as_column(values_of(cells))


def to_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration, pl.Binary):
        texts = [None if value is None else as_cell(value) for value in values_of(cells)]
        return pl.Series(cells.name, texts, dtype=pl.String)
    return cells.cast(pl.String)


def to_exported(name: str, values: Any) -> pl.Series:
    """Values as cells for other programs: in a type of polars if they have one in common, or else as text."""
    cells = to_series(name, values)
    if cells.dtype != _PACKED:
        return cells
    present = [value for value in values_of(cells) if value is not None]
    kinds = set(map(type, present))
    if kinds == {list}:
        kinds = {type(item) for value in present for item in value}
        if len(kinds) == 1 and kinds <= {int, *_POLARS_TYPES}:
            return pl.Series(name, values_of(cells))
    elif kinds == {datetime} and all(value.tzinfo for value in present):
        return pl.Series(name, values_of(cells), dtype=pl.Datetime("us", "UTC"))
    return to_text(cells)


def values_of(cells: pl.Series) -> list[Any]:
    if cells.dtype != _PACKED:
        return cells.to_list()
    return [None if data is None else unpack_values(data)[0] for data in cells.struct.field(_FIELD).to_list()]


def are_dates(cells: pl.Series) -> bool:
    """Whether their type, as against their spelling, says that they are dates or datetimes."""
    if cells.dtype != _PACKED:
        return cells.dtype in (pl.Date, pl.Datetime)
    return cells.count() > 0 and all(isinstance(each, date) for each in values_of(cells.drop_nulls()[:1000]))


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The rows of all, with gaps where one lacks a column. A column of several types keeps them."""
    kinds: dict[str, set[Any]] = {}
    for cells in (cells for frame in frames for cells in frame if cells.count()):
        small = cells.dtype.is_float() or (cells.dtype.is_integer() and cells.abs().lt(LARGEST_EXACT).all())
        kinds.setdefault(cells.name, set()).add("number" if small else cells.dtype)

    def alike(cells: pl.Series) -> pl.Series:
        if not cells.count() and cells.name in kinds:
            return pl.repeat(None, len(cells), eager=True).alias(cells.name)
        return _packed(cells.name, values_of(cells)) if len(kinds.get(cells.name, ())) > 1 else cells

    return pl.concat([pl.DataFrame(list(map(alike, frame))) for frame in frames], how="diagonal_relaxed")


def _in_own_type(name: str, values: list[Any]) -> pl.Series | None:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1:
        return None
    kind = kinds.pop() if kinds else str
    if kind is int and max(map(abs, filter(None, values)), default=0) < 2**63:
        return pl.Series(name, values, dtype=pl.Int64)
    if kind is datetime:
        zones = {str(value.tzinfo) for value in values if value is not None}
        if zones in ({"None"}, {"UTC"}):
            return pl.Series(name, values, dtype=pl.Datetime("us", "UTC" if "UTC" in zones else None))
    return pl.Series(name, values, dtype=_POLARS_TYPES[kind]) if kind in _POLARS_TYPES else None


def _packed(name: str, values: list[Any]) -> pl.Series:
    data = pl.Series(_FIELD, [None if value is None else pack_values([value]) for value in values], pl.Binary)
    return (
        data.to_frame()
        .select(pl.when(pl.first().is_not_null()).then(pl.struct(_FIELD)))
        .to_series()
        .alias(name)
    )
