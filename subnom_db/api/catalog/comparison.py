"""Pictures with places: an example beside a candidate, with what is missing, extra or different."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ...model.arrays import BoolArray, IntArray
from ...model.graph import Graph
from ...model.ties import MAX_TIES, Tie, ties_of
from .picture import Edge, Incidence, Picture, palette

if TYPE_CHECKING:
    from ...engine.explain.layout import Panel
    from ...engine.explain.pairing import Edges, Pairing

Difference: TypeAlias = Literal["", "missing", "extra", "changed"]

_MAX_BACKDROP = 800


@dataclass(frozen=True)
class Event:
    tie: Tie
    progress: float
    """Where it lies between the first event, 0, and the last, 1."""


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
    events: list[Event]
    """In order of time. Empty if there are no times, or too many to read."""


def alone(example: Graph, beside: Graph) -> Side:
    """A small example as `compare` draws it, in the colours of the graph that it is shown `beside`."""
    from ...engine.explain.layout import Panel, by_shape

    panel = Panel(by_shape(example), np.empty((0, 2)))
    return _in_colours_of(beside, _side(example, example, np.full(example.n_vertices, -1), panel, set(), ""))


def compare(pairing: "Pairing", use_coordinates: bool, *, differences: bool = True) -> tuple[Side, Side]:
    """At coordinates where both have them, and otherwise laid out alike."""
    from ...engine.explain.layout import lay_out

    example, candidate = pairing.example.graph, pairing.candidate.graph
    back = np.full(candidate.n_vertices, -1)
    back[pairing.partner[pairing.partner >= 0]] = np.flatnonzero(pairing.partner >= 0)
    panels = lay_out(pairing, use_coordinates)
    unshared = [
        _unshared(*each, pairing.directed) for each in zip(pairing.edges, pairing.shared, strict=True)
    ]
    ours = _side(
        example, candidate, pairing.partner, panels[0], unshared[0], "missing" if differences else ""
    )
    theirs = _side(candidate, example, back, panels[1], unshared[1], "extra" if differences else "")
    return _in_colours_of(candidate, ours), theirs


def timeline(graph: Graph) -> list[Event]:
    if graph.times is None or not 0 < len(edges := np.flatnonzero(np.isfinite(graph.times))) <= MAX_TIES:
        return []
    times = np.sort(graph.times[edges])
    progress = ((times - times[0]) / (np.ptp(times) or 1)).round(3).tolist()
    return list(map(Event, ties_of(graph, edges), progress))


def _in_colours_of(graph: Graph, side: Side) -> Side:
    known = palette(graph)
    colours = {name: known.get(name, own) for name, own in side.picture.colours.items()}
    return replace(side, picture=replace(side.picture, colours=colours))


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
    lacking: Difference,
) -> Side:
    drawn = np.flatnonzero(np.isfinite(panel.points).all(axis=1))
    picture, places = Incidence(own).picture(drawn), drawn.tolist()
    backdrop = panel.backdrop[np.isfinite(panel.backdrop).all(axis=1)]

    def difference(vertex: int) -> Difference:
        if partner[vertex] < 0:
            return lacking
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
        edge_differences=[lacking if is_unshared(edge) else "" for edge in picture.edges],
        size=own.n_vertices,
        events=timeline(own),
    )


def _unlike(first: str, second: str) -> bool:
    """A pattern can leave labels open."""
    ours, theirs = (set(filter(None, each.split(":"))) for each in (first, second))
    return not (ours <= theirs or theirs <= ours)
