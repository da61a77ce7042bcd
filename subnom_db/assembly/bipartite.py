"""Whether the two ends of a table's edges are different kinds of thing, each with ids of its own."""

import numpy as np
import polars as pl

from ..model.arrays import IntArray
from ..model.errors import InputError
from . import names


def id_spaces(
    headings: tuple[str, str], ids: pl.Series, sources: IntArray, targets: IntArray, origin: str
) -> tuple[str, str] | None:
    """The kinds of thing that the two columns number, or None if ids alone tell vertices apart."""
    source, target = map(names.subject, headings)
    if names.name_one_kind(*headings) or not len(sources):
        # Another file may number another kind.
        kind = names.common_noun(*headings)
        return (kind, kind) if kind and not ids.cast(pl.Int64, strict=False).has_nulls() else None
    starts, ends = (np.bincount(places, minlength=len(ids)) > 0 for places in (sources, targets))
    numbers, overlap = ids.cast(pl.Int64, strict=False), (starts & ends).any()
    if names.name_two_kinds(*headings):
        return source, target
    if numbers.has_nulls() or not overlap:
        return None
    # Two kinds that are numbered apart both start at the first number, and meet by chance in loops.
    first = numbers.to_numpy().argmin()
    sizes = sorted([starts.sum(), ends.sum()])
    apart = starts[first] and ends[first] and (sources == targets).any() and sizes[0] < 0.8 * sizes[1]
    if apart or all(map(names.is_id, headings)):
        raise InputError(
            f"{origin}: {ids.filter(starts & ends)[0]} is in both {headings[0]!r} and {headings[1]!r}. "
            "Set `bipartite` if those are two things, or `bipartite=False` if they are one vertex."
        )
    return None
