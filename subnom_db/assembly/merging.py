"""Several listings, or several graphs, as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..model.arrays import Column
from ..model.errors import InputError
from ..model.graph import Graph
from ..model.text import listed
from ..model.types import Types
from .cells import stack_frames, to_column, to_series
from .edges import Listing
from .ids import places_in
from .spaces import has_space, with_spaces_of

_TIME = "time"


def merge(listings: Sequence[Listing], asked: bool | None) -> Listing:
    """The edges of all, between vertices that are one where their ids are. `asked` is the direction."""
    if len(listings) == 1:
        return listings[0]
    stated = {listing.directed: listing.origin for listing in listings}
    if True in stated and False in stated and asked is None:
        raise InputError(
            f"{stated[True]} is directed and {stated[False]} is undirected. "
            "Choose for all with `directed` or `directed=False`."
        )
    ids = pl.concat([listing.ids for listing in listings]).unique(maintain_order=True)
    places = [places_in(ids, listing.ids) for listing in listings]
    sizes = [len(listing.sources) for listing in listings]
    times = {listing.time_name for listing in listings} - {None}
    time_name = _TIME if len(times) > 1 else next(iter(times), None)
    columns = [
        {**part.edge_properties, time_name: part.edge_properties[part.time_name]}
        if time_name and part.time_name
        else {name: column for name, column in part.edge_properties.items() if name != time_name}
        for part in listings
    ]
    return Listing(
        files_named([listing.origin for listing in listings]),
        ids,
        np.concatenate([place[part.sources] for place, part in zip(places, listings, strict=True)]),
        np.concatenate([place[part.targets] for place, part in zip(places, listings, strict=True)]),
        np.concatenate([listing.weights for listing in listings]),
        True if True in stated else False if False in stated else None,
        _stacked(columns, sizes),
        arcs_unless_symmetric=any(listing.arcs_unless_symmetric for listing in listings),
        multigraph=any(listing.multigraph for listing in listings),
        notes=_common_notes(listings),
        edge_types=Types.joined([listing.edge_types for listing in listings], sizes),
        type_origin=listed(sorted({listing.type_origin for listing in listings} - {""})),
        time_name=time_name,
        weight_name=next((each.weight_name for each in listings if each.weight_name), None),
        spaced=any(listing.spaced for listing in listings),
    )


def side_by_side(graphs: Mapping[str, Graph]) -> Graph:
    """One graph with no edge between its parts. Each part's ids get its key in front."""
    parts = list(graphs.values())
    vertices, edges = [part.n_vertices for part in parts], [part.n_edges for part in parts]
    starts = np.repeat(np.cumsum([0, *vertices[:-1]]), edges)
    return Graph(
        np.concatenate([prefix + part.ids for prefix, part in graphs.items()]),
        np.concatenate([part.sources for part in parts]) + starts,
        np.concatenate([part.targets for part in parts]) + starts,
        np.concatenate([part.weights for part in parts]),
        all(part.directed for part in parts),
        _stacked([part.properties for part in parts], vertices),
        _stacked([part.edge_properties for part in parts], edges),
        max((part.coordinate_names for part in parts), key=len),
        Types.joined([part.vertex_types for part in parts], vertices),
        Types.joined([part.edge_types for part in parts], edges),
        next((part.time_name for part in parts if part.time_name), None),
        next((part.caption_name for part in parts if part.caption_name), None),
    )


def _stacked(parts: Sequence[Mapping[str, Column]], sizes: Sequence[int]) -> dict[str, Column]:
    """The columns of each part, end to end, with gaps where a part lacks one."""
    stacked = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [
            to_series("cells", part[name]).to_frame().fill_nan(None)
            if name in part
            else pl.DataFrame({"cells": pl.repeat(None, size, eager=True)})
            for part, size in zip(parts, sizes, strict=True)
        ]
        stacked[name] = to_column(stack_frames(pieces)["cells"])
    return stacked


def files_named(origins: Sequence[str]) -> str:
    return listed(origins) if len(origins) < 4 else f"{origins[0]} and {len(origins) - 1:,} more files"


def in_known_spaces(listing: Listing, described: Sequence[pl.Series] = ()) -> Listing:
    """Put the ids that have no space in the one that has them, here or among the `described` ids."""
    if not (listing.spaced or described):
        return listing
    known = pl.concat([*described, listing.ids.filter(has_space(listing.ids))]).unique(maintain_order=True)
    placed = with_spaces_of(known, listing.ids, listing.origin)
    ids = placed.unique(maintain_order=True)
    places = places_in(ids, placed)
    return replace(
        listing, ids=ids, sources=places[listing.sources], targets=places[listing.targets], spaced=True
    )


def _common_notes(listings: Sequence[Listing]) -> tuple[str, ...]:
    """Each note once, with the files that it is about unless that is all of them."""
    origins: dict[str, list[str]] = {}
    for listing in listings:
        for note in listing.notes:
            origins.setdefault(note, []).append(listing.origin)
    return tuple(
        note if len(files) == len(listings) else f"{files_named(files)}: {note}"
        for note, files in origins.items()
    )
