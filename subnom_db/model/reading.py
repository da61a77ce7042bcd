"""What the package asks of a graph loader, and what it gets back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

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


@dataclass(frozen=True)
class Reading:
    graph: Graph
    hierarchy: Hierarchy
    notes: tuple[str, ...] = ()
    """What was read and how, in sentences for the user."""


class GraphReader(Protocol):
    def __call__(self, path: Path, options: ReadOptions, /) -> Reading: ...
