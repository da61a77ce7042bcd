"""An example and a candidate as two pictures, with what is missing, extra or different."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.graph import Graph
from .picture import Edge, Incidence, Picture

if TYPE_CHECKING:
    from ...engine.explain.layout import Panel
    from ...engine.explain.pairing import Edges, Pairing

Difference: TypeAlias = Literal["", "missing", "extra", "changed"]

_MAX_BACKDROP = 800


@dataclass(frozen=True)
class Side:
    """The lists follow the picture's vertices and edges."""

    picture: Picture
    points: list[list[float]]
    backdrop: list[list[float]]
    partners: list[str | None]
    vertex_differences: list[Difference]
    edge_differences: list[Difference]
    size: int
    """How many vertices there would be with no limit."""


def compare(pairing: "Pairing", use_coordinates: bool) -> tuple[Side, Side]:
    """At coordinates where both have them, and otherwise with partners in the same place."""
    from ...engine.explain.layout import lay_out

    example, candidate = pairing.example.graph, pairing.candidate.graph
    back = np.full(candidate.n_vertices, -1)
    back[pairing.partner[pairing.partner >= 0]] = np.flatnonzero(pairing.partner >= 0)
    panels = lay_out(pairing, use_coordinates)
    unshared = [
        _unshared(*each, pairing.directed) for each in zip(pairing.edges, pairing.shared, strict=True)
    ]
    return (
        _side(example, candidate, pairing.partner, panels[0], unshared[0], "missing"),
        _side(candidate, example, back, panels[1], unshared[1], "extra"),
    )


def _unshared(edges: "Edges", shared: BoolArray, directed: bool) -> set[tuple[int, int, str]]:
    """The ends and type of each edge that the other side lacks."""
    names = [":".join(labels) for labels in edges.labels]
    lacking = np.column_stack([edges.ends, edges.types])[~shared].tolist()
    found = {(source, target, names[code]) for source, target, code in lacking}
    return found if directed else found | {(target, source, kind) for source, target, kind in found}


def _side(
    own: Graph,
    other: Graph,
    partner: IntArray,
    panel: "Panel",
    unshared: set[tuple[int, int, str]],
    alone: Difference,
) -> Side:
    drawn = np.flatnonzero(np.isfinite(panel.points).all(axis=1))
    picture, places = Incidence(own).picture(drawn), drawn.tolist()
    backdrop = panel.backdrop[np.isfinite(panel.backdrop).all(axis=1)]

    def difference(vertex: int) -> Difference:
        if partner[vertex] < 0:
            return alone
        ours, theirs = own.vertex_types, other.vertex_types
        return (
            "changed" if ours and theirs and _unlike(ours.name(vertex), theirs.name(partner[vertex])) else ""
        )

    def is_unshared(edge: Edge) -> bool:
        return (places[edge.source], places[edge.target], edge.type) in unshared

    return Side(
        picture=picture,
        points=panel.points[drawn].round(4).tolist(),
        backdrop=backdrop[:: len(backdrop) // _MAX_BACKDROP + 1].round(4).tolist(),
        partners=[None if each < 0 else other.ids[each] for each in partner[drawn].tolist()],
        vertex_differences=list(map(difference, places)),
        edge_differences=[alone if is_unshared(edge) else "" for edge in picture.edges],
        size=own.n_vertices,
    )


def _unlike(first: str, second: str) -> bool:
    """A pattern can leave labels open."""
    ours, theirs = (set(filter(None, each.split(":"))) for each in (first, second))
    return not (ours <= theirs or theirs <= ours)
