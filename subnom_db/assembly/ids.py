"""Numbering the vertices that a table names, and telling which names are one."""

from collections.abc import Callable

import numpy as np
import polars as pl

from ..model.arrays import IntArray
from ..model.errors import InputError


def numbered_ids(count: int, first: int = 0) -> pl.Series:
    return pl.int_range(first, first + count, eager=True).cast(pl.String)


def places_in(ids: pl.Series, wanted: pl.Series) -> IntArray:
    return wanted.cast(pl.Enum(ids)).to_physical().cast(pl.Int32).to_numpy()


def number_vertices(*columns: pl.Series) -> tuple[pl.Series, list[IntArray]]:
    """The distinct ids as text, and for each column its cells' places among them."""
    if len({column.dtype for column in columns}) > 1:
        columns = tuple(column.cast(pl.String) for column in columns)
    ends = pl.concat(columns)
    numbers = _small_integers(ends)
    if numbers is None:
        ids, places = _distinct(ends.cast(pl.String))
    else:
        used = np.zeros(int(numbers.max()) + 1, dtype=bool)
        used[numbers] = True
        ids = pl.Series(np.flatnonzero(used)).cast(pl.String)
        places = (np.cumsum(used, dtype=np.int32) - 1).take(numbers)
    return ids, np.split(places, np.cumsum([len(column) for column in columns[:-1]], dtype=np.int64))


def respelled(names: pl.Series, known: pl.Series | None = None) -> pl.Series:
    """Names that look the same on a screen get one spelling: that in `known`, else the plainest."""
    every = names if known is None else pl.concat([known, names])
    if every.str.len_bytes().equals(every.str.len_chars()):
        return names
    look = every.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    spellings = pl.DataFrame({"name": every, "look": look})
    name = pl.col("name")
    chosen = (
        name.first()
        if known is not None
        else name.sort_by(name != pl.col("look"), maintain_order=True).first()
    )
    return spellings.select(chosen.over("look")).to_series().tail(len(names))


def without_decimals(ids: pl.Series, place: Callable[[int], str]) -> pl.Series:
    """Undo the saving of ids as floats: `7.0` beside `7`, or numpy's `7.000000000000000000e+00`."""
    if not ids.str.contains(".", literal=True).any():
        return ids
    if (rounded := ids.str.contains(r"^\d\.\d+[eE]\+?(?:1[1-9]|2\d)$")).any():
        vertex = rounded.arg_true()[0]
        raise InputError(
            f"{place(vertex)}: the id {ids[vertex]!r} is a long number that a spreadsheet has rounded. "
            "Save the ids as text."
        )
    floats = ids.str.contains(r"^(?:(?:0|[1-9][0-9]{0,14})(?:\.0)?|[0-9]\.[0-9]{18}e\+0[0-9])$").all()
    if floats and not ids.str.ends_with(".0").all():
        numbers = ids.cast(pl.Float64)
        if (numbers == numbers.round()).all():
            return numbers.cast(pl.Int64).cast(pl.String)
    return ids


def _distinct(ends: pl.Series) -> tuple[pl.Series, IntArray]:
    ids = ends.unique(maintain_order=True)
    return ids, places_in(ids, ends)


def _small_integers(ends: pl.Series) -> IntArray | None:
    """The ids as numbers that can index an array, if they are written just as those numbers print."""
    if ends.is_empty() or ends.head(20).cast(pl.UInt32, strict=False).has_nulls():
        return None
    numbers = ends.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        return None
    array: IntArray = numbers.to_numpy()
    if array.min() < 0 or array.max() > 8 * len(array) + 1000:
        return None
    if ends.dtype == pl.String:
        # Any other spelling of a number, such as 007 or +7, is longer.
        digits = len(array) + sum(np.count_nonzero(array >= 10**n) for n in range(1, len(str(array.max()))))
        if ends.str.len_bytes().cast(pl.Int64).sum() != digits:
            return None
    return array
