"""What the package asks of a graph loader, and what it gets back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .graph import Graph
from .hierarchy import Hierarchy


@dataclass(frozen=True)
class ReadOptions:
    """How to read a graph file. None leaves the choice to the file."""

    nodes: Path | None = None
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


@dataclass(frozen=True)
class Reading:
    graph: Graph
    hierarchy: Hierarchy
    notes: tuple[str, ...] = ()
    """What was read and how, in sentences for the user."""
