"""The choices of a query that reach the engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeltaSettings:
    """The choices of a query that a Δ may use. Every Δ is built from one of these."""

    seed: int = 0
    features: tuple[str, ...] = ()
    """Vertex properties to compare."""
    use_coordinates: bool = True
    exhaustive: bool = False
    """Compare everything in full, with no shortlist and no cap."""
    known: tuple[tuple[str, str], ...] = ()
    """Vertex ids that the user knows to correspond: the example's graph first, then the scope's."""
    key: str | None = None
    """The vertex property that names the same vertex in both graphs, such as an atlas label, or "id"."""
