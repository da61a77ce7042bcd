"""Joining node tables to the vertices that the edges name."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..model.errors import InputError
from ..model.reading import ReadOptions
from ..model.types import LABEL
from . import names
from .cells import stack_frames
from .edges import Listing
from .headings import ID, as_stated
from .ids import numbered_ids, places_in, respelled
from .merging import files_named, in_known_spaces
from .spaces import final_ids, has_space, in_space, space_of, with_spaces_of
from .table import Table


def join_nodes(listing: Listing, tables: Sequence[Table], options: ReadOptions) -> Listing:
    """Vertices follow the tables' order. Those that only a table or only the edges name are kept."""
    tables = [as_stated(table) for table in tables]
    if listing.numbered and len(tables) == 1:
        listing, nodes = _describe_rows(listing, tables[0], options)
    else:
        keyed = [_keyed(listing, table, options) for table in tables]
        listing, nodes = _stacked(listing, keyed, options)
    ids = nodes.frame[ID]
    described = listing.ids.is_in(ids.implode())
    if not described.all() and not nodes.typed:
        listing = replace(listing, ids=listing.ids.zip_with(described, _as_spelled_in(ids, listing.ids)))
        described = listing.ids.is_in(ids.implode())
    shown = final_ids(listing.ids) if listing.spaced else listing.ids
    if len(ids) and len(described) and not described.any():
        raise InputError(
            f"No id in {nodes.origin} (such as {final_ids(ids)[0]!r}) is a vertex of "
            f"{listing.origin} (such as {shown[0]!r}). Choose the column with `id`."
        )
    missing = listing.ids.filter(~described).unique(maintain_order=True).alias(ID)
    every = pl.concat([ids, missing])
    places = places_in(every, listing.ids)
    frame = pl.concat([nodes.frame, missing.to_frame()], how="diagonal")
    if (own := listing.attributes) is not None:
        unshadowed = own.frame.drop(frame.columns, strict=False).with_columns(listing.ids.alias(ID))
        frame = frame.join(unshadowed.unique(ID, keep="first"), on=ID, how="left", maintain_order="left")
    if len(missing):
        listing = listing.noting(
            f"{len(missing):,} vertices, such as {shown.filter(~described)[0]!r}, have edges "
            f"but no row in {nodes.origin}."
        )
    return replace(
        listing.noting(*(note for table in tables for note in table.notes)),
        ids=every,
        sources=places[listing.sources],
        targets=places[listing.targets],
        attributes=replace(nodes, frame=frame.drop(ID)),
    )


def _keyed(listing: Listing, nodes: Table, options: ReadOptions) -> Table:
    """The table with its ids as text in the column `:ID`, whose id space it declares if it has one."""
    column = _id_column(listing, nodes, options)
    space = nodes.declared.get(ID) if column == ID else None
    if listing.spaced and space is None:
        # `user_id`, or the `id` of users.csv and of LDBC's user_0_0.csv.
        stem = re.sub(r"(?:_\d+)+$", "", nodes.origin.partition(".")[0])
        own = {names.plain(names.subject(name)) for name in (column, stem, stem.removesuffix("s"))}
        spaces = space_of(listing.ids).drop_nulls().unique().sort()
        space = next((name for name in spaces if names.plain(name) in own), None)
    nodes = _with_ids(_without_repeats(nodes, column, options), column)
    if space is None:
        return nodes
    frame = nodes.frame.with_columns(in_space(nodes.frame[ID], space).alias(ID))
    return replace(nodes, frame=frame, declared={**nodes.declared, ID: space})


def _with_ids(nodes: Table, column: str) -> Table:
    ids = nodes.ids(column).cast(pl.String).alias(ID)
    return replace(
        nodes, frame=pl.DataFrame([ids, *(cells for cells in nodes.frame if cells.name != column)])
    )


def _stacked(listing: Listing, tables: Sequence[Table], options: ReadOptions) -> tuple[Listing, Table]:
    """One table of all, with a row for each id, and with the same id spaces as the listing."""
    spaced = [table.frame[ID] for table in tables if ID in table.declared]
    frames = [table.frame for table in tables]
    listing = in_known_spaces(listing, spaced)
    if listing.spaced:
        known = pl.concat([*spaced, listing.ids.filter(has_space(listing.ids))]).unique(maintain_order=True)
        frames = [
            table.frame.with_columns(with_spaces_of(known, table.frame[ID], table.origin)) for table in tables
        ]
    nodes = replace(
        tables[0],
        frame=stack_frames(frames),
        origin=files_named([table.origin for table in tables]),
        lines=tables[0].lines if len(tables) == 1 else None,
        typed=all(table.typed for table in tables),
        declared={name: kind for table in tables for name, kind in table.declared.items()},
    )
    return listing, nodes if nodes.frame[ID].is_unique().all() else _united(nodes, options)


def _united(nodes: Table, options: ReadOptions) -> Table:
    """A vertex that several tables describe has the labels and properties of all."""
    rows, values = nodes.frame.group_by(ID, maintain_order=True), pl.exclude(ID, LABEL).drop_nulls()
    if options.repeated_nodes is None:
        counts = rows.agg(values.n_unique())
        for cells in counts.drop(ID):
            if (cells > 1).any():
                vertex = final_ids(counts[ID]).filter(cells > 1)[0]
                raise InputError(
                    f"{nodes.origin} give the id {vertex!r} more than one "
                    f"{cells.name!r}. Correct it, or choose with `repeated_nodes=first` or last."
                )
    labels = [pl.col(LABEL).cast(pl.String).str.join(";")] if LABEL in nodes.columns else []
    frame = rows.agg(values.last() if options.repeated_nodes == "last" else values.first(), *labels)
    return replace(nodes, frame=frame)


def _as_spelled_in(known: pl.Series, ids: pl.Series) -> pl.Series:
    """One of two files may have had its ids saved as floats, or its accents in another form."""
    for other in (ids.str.strip_suffix(".0"), ids + ".0"):
        if other.is_in(known.implode()).all():
            return other
    return respelled(ids, known)


def _id_column(listing: Listing, nodes: Table, options: ReadOptions) -> str:
    if ID in nodes.columns:
        return ID
    if options.id is not None:
        return nodes.find(options.id, "id")
    # Tables often hold both a number and a name. The id is whichever the edges use.
    usual = _usual_ids(nodes)
    choices = list(dict.fromkeys([*usual, *filter(names.is_id, nodes.columns), *nodes.columns[:2]]))
    if not choices:
        raise nodes.lacks("column of ids", "`id`")
    if len(choices) == 1 or listing.ids.is_empty():
        return choices[0]
    used = (final_ids(listing.ids, written=True) if listing.spaced else listing.ids).implode()
    found = {column: nodes.text(column).unique().is_in(used).sum() for column in choices}
    best = next(column for column in choices if 2 * found[column] >= max(found.values()))
    if not usual and not found[best] and not names.is_id(best):
        raise nodes.lacks(f"column of ids such as {used[0][0]!r}", "`id`")
    return best


def _usual_ids(nodes: Table) -> list[str]:
    known = names.by_plain_name(name for name in nodes.columns if name != LABEL)
    return [known[name] for name in names.ID if name in known]


def _describe_rows(listing: Listing, nodes: Table, options: ReadOptions) -> tuple[Listing, Table]:
    """For a matrix without labels, the table has a row for each of its rows: numbered, or else in order."""
    count = len(listing.ids)
    column = None if options.id is None else nodes.find(options.id, "id")
    if nodes.frame.height == count + 1 and nodes.text(nodes.columns[0]).equals(numbered_ids(count + 1)):
        # An atlas's look-up table starts with the background.
        nodes = nodes.keep(np.arange(count + 1) > 0)
    if nodes.frame.height > count and (keys := [column] if column else _usual_ids(nodes)):
        nodes = _without_repeats(nodes, keys[0], options)
    if nodes.frame.height != count:
        raise InputError(
            f"{nodes.origin} describes {nodes.frame.height:,} vertices, but {listing.origin} has {count:,} "
            "rows and no labels. The node table needs one row for each."
        )
    distinct = [name for name in _usual_ids(nodes) if nodes.frame[name].is_unique().all()]
    numbering = _numbering(nodes, column)
    column = column or next(iter(distinct), numbering)
    if column is None:
        nodes = replace(nodes, frame=nodes.frame.with_columns(listing.ids.alias(ID)))
    order = np.arange(count) if numbering is None else np.argsort(nodes.numbers(numbering))
    nodes = _with_ids(_without_repeats(nodes, column or ID, options), column or ID)
    by = "in order" if numbering is None else f"by the numbers in {numbering!r}"
    listing = listing.noting(f"Rows of {nodes.origin} go with the matrix's rows {by}.")
    return replace(listing, ids=nodes.frame[ID].gather(order)), nodes


def _numbering(nodes: Table, chosen: str | None) -> str | None:
    """The column that holds each of the matrix's row numbers once, from 0 or 1."""
    orders = {}
    for column in nodes.columns:
        numbers = nodes.text(column).cast(pl.Float64, strict=False).fill_null(-2).to_numpy()
        if (
            numbers.min() in (0, 1)
            and (np.diff(np.sort(numbers)) == 1).all()
            and not names.is_measure(column)
        ):
            orders[column] = tuple(numbers - numbers.min())
    if chosen in orders:
        return chosen
    # The row numbers that pandas and R write, in order, give way to a column that says otherwise.
    named = [name for name in orders if names.is_id(name) or names.plain(name) in names.ROW_NUMBER]
    choices = named or [name for name in orders if name != "column1"] or list(orders)
    if len({orders[name] for name in choices}) > 1:
        raise InputError(
            f"{nodes.origin}: {' or '.join(map(repr, choices))} could number the rows. Choose with `id`."
        )
    return next(iter(choices), None)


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
            f"{differing!r}. Correct it, or choose with `repeated_nodes=first` or last."
        )
    return nodes.keep(first)
