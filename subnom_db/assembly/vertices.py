"""Joining a node table to the vertices that the edges name."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..model.errors import InputError
from ..model.reading import ReadOptions
from . import names
from .edges import Listing
from .ids import numbered_ids, places_in, respelled
from .table import Table

_ID = "\x01id"


def join_nodes(listing: Listing, nodes: Table, options: ReadOptions) -> Listing:
    """Vertices follow the table's order. Those that only the table or only the edges name are kept."""
    column = _id_column(listing, nodes, options)
    if column is None:
        return replace(listing, attributes=nodes).noting(f"Rows of {nodes.origin} follow the matrix's rows.")
    nodes = _without_repeats(nodes, column, options)
    ids = nodes.ids(column).cast(pl.String).alias(_ID)
    if listing.numbered:
        listing = _name_rows(listing, nodes, ids)
    described = listing.ids.is_in(ids.implode())
    if not described.all() and not nodes.typed:
        listing = replace(listing, ids=listing.ids.zip_with(described, _as_spelled_in(ids, listing.ids)))
        described = listing.ids.is_in(ids.implode())
    if len(ids) and len(described) and not described.any():
        raise InputError(
            f"No id in column {column!r} of {nodes.origin} (such as {ids[0]!r}) is a vertex of "
            f"{listing.origin} (such as {listing.ids[0]!r}). Choose the column with --id."
        )
    missing = listing.ids.filter(~described).unique(maintain_order=True).alias(_ID)
    every = pl.concat([ids, missing])
    places = places_in(every, listing.ids)
    frame = pl.concat([nodes.frame.drop(column).with_columns(ids), missing.to_frame()], how="diagonal")
    if (own := listing.attributes) is not None:
        unshadowed = own.frame.drop(frame.columns, strict=False).with_columns(listing.ids.alias(_ID))
        frame = frame.join(unshadowed.unique(_ID, keep="first"), on=_ID, how="left", maintain_order="left")
    if len(missing):
        listing = listing.noting(
            f"{len(missing):,} vertices, such as {missing[0]!r}, have edges but no row in {nodes.origin}."
        )
    return replace(
        listing,
        ids=every,
        sources=places[listing.sources],
        targets=places[listing.targets],
        attributes=replace(nodes, frame=frame.drop(_ID)),
    )


def _as_spelled_in(known: pl.Series, ids: pl.Series) -> pl.Series:
    """One of two files may have had its ids saved as floats, or its accents in another form."""
    for other in (ids.str.strip_suffix(".0"), ids + ".0"):
        if other.is_in(known.implode()).all():
            return other
    return respelled(ids, known)


def _id_column(listing: Listing, nodes: Table, options: ReadOptions) -> str | None:
    if options.id is not None:
        return nodes.find(options.id, "--id")
    known = names.by_plain_name(nodes.columns)
    usual = [known[name] for name in names.ID if name in known]
    if listing.numbered:
        distinct = [column for column in usual if nodes.frame[column].is_unique().all()]
        if distinct or nodes.frame.height != len(listing.ids):
            return (distinct or usual or nodes.columns)[0]
        return None
    # Tables often hold both a number and a name. The id is whichever the edges use.
    choices = list(dict.fromkeys([*usual, *nodes.columns[:2]]))
    if not usual and choices and choices[0] in listing.ids:
        raise InputError(f"{nodes.origin} starts with the vertex {choices[0]!r}. Add a row of column names.")
    if not choices:
        raise nodes.lacks("column of ids", "--id")
    if len(choices) == 1 or listing.ids.is_empty():
        return choices[0]
    sample = listing.ids.head(1000)
    found = {column: sample.is_in(nodes.text(column).implode()).sum() for column in choices}
    best = next(column for column in choices if 2 * found[column] >= max(found.values()))
    if not usual and not found[best]:
        raise nodes.lacks(f"column of ids such as {sample[0]!r}", "--id")
    return best


def _name_rows(listing: Listing, nodes: Table, ids: pl.Series) -> Listing:
    count = len(listing.ids)
    if len(ids) != count:
        raise InputError(
            f"{nodes.origin} describes {len(ids):,} vertices, but {listing.origin} has {count:,} rows and no "
            "labels. The node table needs one row for each."
        )
    for first in (0, 1):
        if (numbers := numbered_ids(count, first)).is_in(ids.implode()).all():
            return replace(listing, ids=numbers)
    return replace(listing, ids=ids).noting(f"Rows of {nodes.origin} follow the matrix's rows.")


def _without_repeats(nodes: Table, column: str, options: ReadOptions) -> Table:
    ids = nodes.ids(column)
    if ids.n_unique() == len(ids):
        return nodes
    if options.repeated_nodes == "last":
        return nodes.keep(ids.is_last_distinct().to_numpy())
    first = ids.is_first_distinct().to_numpy()
    new = nodes.frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    if options.repeated_nodes is None and len(clashes := np.flatnonzero(new & ~first)):
        row = int(clashes[0])
        earlier = (ids == ids[row]).arg_true()[0]
        differing = next(
            name for name in nodes.columns if nodes.frame[row, name] != nodes.frame[earlier, name]
        )
        raise InputError(
            f"{nodes.place(row)}: the id {str(ids[row])!r} is also at {nodes.place(earlier)}, with another "
            f"{differing!r}. Correct it, or choose with --repeated-nodes first or last."
        )
    return nodes.keep(first)
