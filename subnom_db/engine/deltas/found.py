"""A candidate that a search fitted to the example, and which therefore looks good by construction."""

from dataclasses import dataclass

from ...model.graph import Subgraph

FIT = "fit"
"""The name of the search's own Δ as evidence."""


@dataclass(frozen=True, eq=False)
class Found(Subgraph):
    """What the search knows about it counts as evidence."""

    misfit: float | None = None
    """The search's own Δ, from 0 to 1. None if it was proposed without being fitted."""
    surprise: float = 0
    """Minus the log of the number of places this good that chance would put in its graph."""
    exact: bool = False
    is_marked: bool = False
    """Whether types or times had to fit as well as edges."""
