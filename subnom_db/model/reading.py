"""What the package asks of a graph loader, and what it gets back."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from .arrays import Column
from .graph import Graph
from .hierarchy import Hierarchy
from .requests import described, offered


@offered
@dataclass(frozen=True)
class ReadOptions:
    """How to read a graph. None leaves the choice to the data."""

    nodes: tuple[str, ...] = ()
    """The paths of node tables. One path will do."""
    levels: tuple[str, ...] | None = described(
        None, "Vertex columns that name blocks, top first.", metavar="COL,COL"
    )
    coords: tuple[str, ...] | None = described(None, "Vertex columns of position.", metavar="COL,COL,COL")
    directed: bool | None = described(
        None, "Whether edges have a direction. By default, as the data shows.", flag="--directed/--undirected"
    )
    connectome: bool = described(False, "Look for hemisphere, region and x, y, z columns.")
    source_column: str | None = described(
        None, "The column where edges start.", metavar="COL", flag="--source"
    )
    target_column: str | None = described(None, "The column where edges end.", metavar="COL", flag="--target")
    weight: str | None = described(None, "The column of weights, or none.", metavar="COL")
    id: str | None = described(None, "The column or attribute that holds vertex ids.", metavar="COL")
    vertex_type: str | None = described(
        None, "The column of vertex types, by default :LABEL; or file, or none.", metavar="COL"
    )
    edge_type: str | None = described(
        None, "The column of edge types, by default :TYPE; or file, or none.", metavar="COL"
    )
    time: str | None = described(None, "The column of the edges' times, or none.", metavar="COL")
    caption: str | None = described(None, "The column by which people know a vertex, or none.", metavar="COL")
    bipartite: bool | None = described(
        None, "Whether sources and targets are different things, even with the same id."
    )
    scans: bool | None = described(
        None, "Whether each file is a graph of its own, or all share their vertices."
    )
    missing_weight: float | None = described(None, "For an empty or NaN weight. 0 leaves the edge out.")
    repeated_nodes: Literal["first", "last"] | None = described(
        None, "Which of an id's differing rows to keep."
    )
    file_format: str | None = described(None, "Read the file as if its name ended in this.", metavar="SUFFIX")
    layout: Literal["edges", "matrix", "triangle"] | None = described(
        None, "What a table of numbers is. A triangle has no diagonal."
    )
    header: bool | None = described(None, "Whether the first row names the columns.")
    separator: str | None = described(None, "Between fields: a character, tab or space.", metavar="CHAR")
    decimal: Literal[".", ","] | None = described(None, "The decimal mark.")
    encoding: str | None = described(None, "Of text that is not Unicode, such as cp1252.", metavar="NAME")
    sheet: str | None = described(
        None, "In a workbook, .mat or .npz file.", metavar="NAME", flag="--sheet --variable"
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", as_paths(self.nodes))


class ColumnsRequest(TypedDict, total=False):
    """What the columns mean, wherever the data comes from."""

    levels: Sequence[str] | None
    coords: Sequence[str] | None
    directed: bool | None
    id: str | None
    source_column: str | None
    target_column: str | None
    weight: str | None
    vertex_type: str | None
    edge_type: str | None
    time: str | None
    caption: str | None
    bipartite: bool | None
    missing_weight: float | None
    repeated_nodes: Literal["first", "last"] | None


class FilesRequest(ColumnsRequest, total=False):
    """That, and how the files are written."""

    scans: bool | None
    file_format: str | None
    layout: Literal["edges", "matrix", "triangle"] | None
    header: bool | None
    separator: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    sheet: str | None


class ReadRequest(FilesRequest, total=False):
    """That, and whether they hold a brain."""

    connectome: bool | None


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
