"""What the package asks of a graph loader, and what it gets back."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

from .arrays import Column
from .graph import Graph
from .hierarchy import Hierarchy


@dataclass(frozen=True)
class ReadOptions:
    """How to read a graph file. None leaves the choice to the file."""

    nodes: tuple[str, ...] = ()
    """The paths of node tables. One path will do."""
    levels: tuple[str, ...] | None = None
    coords: tuple[str, ...] | None = None
    directed: bool | None = None
    connectome: bool = False
    """Look for hemisphere, region and x, y, z columns."""
    source_column: str | None = None
    target_column: str | None = None
    weight: str | None = None
    """A column's name, or "none" to give every edge the weight 1."""
    id: str | None = None
    vertex_type: str | None = None
    """A column's name, "file" for the name of each row's file, or "none". So is `edge_type`."""
    edge_type: str | None = None
    time: str | None = None
    """The column of the edges' times, or "none"."""
    caption: str | None = None
    """The column by which people know a vertex, or "none"."""
    bipartite: bool | None = None
    """Whether sources and targets are different things, even where their ids are the same."""
    scans: bool | None = None
    """Whether each of several files is a graph of its own, and so a block, or all share their vertices."""
    missing_weight: float | None = None
    """Stands in for an empty or NaN weight. 0 leaves those edges out."""
    repeated_nodes: Literal["first", "last"] | None = None
    """Which row to keep when a node table describes one id in two ways."""
    file_format: str | None = None
    layout: Literal["edges", "matrix", "triangle"] | None = None
    """A triangle is a matrix written without its diagonal."""
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    """The sheet of a workbook, or the variable of a .mat or .npz file."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", as_paths(self.nodes))


def as_paths(paths: Any) -> tuple[str, ...]:
    """From None, a path or several."""
    return tuple(
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())
    )


@dataclass(frozen=True)
class Reading:
    graph: Graph
    hierarchy: Hierarchy
    notes: tuple[str, ...] = ()
    """What was read and how, in sentences for the user."""
    spaced_ids: Column | None = field(default=None, repr=False)
    """Where kinds of vertex are numbered apart, each id with its kind, as `assembly.spaces` writes it."""
