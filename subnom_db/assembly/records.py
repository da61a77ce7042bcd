"""Graphs that come as a record for each vertex and each edge: GraphML, GML, networkx and the like."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..model.arrays import BoolArray, IntArray
from ..model.errors import InputError
from ..model.reading import ReadOptions
from .edges import Listing, with_edge_columns
from .table import Table


def from_records(
    ids: pl.Series,
    ends: tuple[IntArray, IntArray],
    vertices: Table,
    edges: Table,
    directed: bool | BoolArray,
    options: ReadOptions,
    *,
    named_by: Sequence[str] = (),
    multigraph: bool = False,
) -> Listing:
    """`directed` can differ by edge. `named_by` lists attributes that make better ids than `ids`."""
    sources, targets = ends
    notes: tuple[str, ...] = ()
    chosen = [options.id] if options.id in vertices.columns else [] if options.id == "id" else named_by
    for column in (name for name in chosen if name in vertices.columns):
        labels = vertices.text(column)
        if not labels.has_nulls() and labels.n_unique() == len(labels):
            ids, vertices = labels, vertices.without(column)
            notes = (f"Vertices go by their {column!r}. `id` chooses another attribute.",)
            break
        if column == options.id:
            raise InputError(f"{vertices.origin}: {column!r} is repeated or missing, so `id` cannot use it.")
    if not isinstance(directed, bool):
        two_way = np.flatnonzero(~directed & (sources != targets))
        directed = bool(directed.any())
        if directed and len(two_way) and options.directed is not False:
            rows = np.r_[np.arange(len(sources)), two_way]
            sources, targets = np.r_[sources, targets[two_way]], np.r_[targets, sources[two_way]]
            edges = replace(edges, frame=edges.frame[rows] if edges.columns else edges.frame, lines=rows + 1)
            notes += (
                f"The file mixes arcs with {len(two_way):,} undirected edges, which now run both ways.",
            )
    listing = Listing(
        vertices.origin,
        ids,
        sources,
        targets,
        np.ones(len(sources)),
        directed,
        attributes=vertices if vertices.columns else None,
        multigraph=multigraph,
        notes=notes,
    )
    return with_edge_columns(listing, edges, options, default=True)
