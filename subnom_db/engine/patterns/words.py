"""How a result differs from its example, in sentences."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...model.graph import Graph
from ...model.text import counted, listed
from .compare import Compared
from .ratios import PROPERTY
from .values import split_features

MAX_SENTENCES = 12
_UNLIKE = 0.25


def differences(compared: Compared, row: int, features: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The weightier kinds first. Vertices go by their names in the result, unless it lacks them."""
    wording = _Wording(compared, row)
    sentences = [*wording.vertices(), *wording.edges(), *wording.values(features), *wording.extras()]
    if not sentences and not compared.exact[row]:
        return ("It has fewer parallel edges than the example.",)
    if len(sentences) > MAX_SENTENCES:
        left = len(sentences) - MAX_SENTENCES + 1
        sentences[MAX_SENTENCES - 1 :] = [f"There are {left:,} more differences."]
    return tuple(sentences)


class _Wording:
    def __init__(self, compared: Compared, row: int) -> None:
        self.compared, self.row, self.shape = compared, row, compared.shape
        self.example, self.host = self.shape.example, self.shape.host
        self.images = self.shape.index.in_graph(compared.images[row])

    def vertices(self) -> Iterator[str]:
        compared, row, example = self.compared, self.row, self.example
        for vertex in np.flatnonzero(~compared.present[row]):
            yield f"Nothing stands for the example's {_named(example, vertex, 'vertex')}."
        for vertex in np.flatnonzero(compared.wrong_type[row]):
            wanted = _named(example, vertex, "vertex")
            yield f"{_named(self.host, self.images[vertex])} stands for the example's {wanted}."

    def edges(self) -> Iterator[str]:
        compared, row = self.compared, self.row
        if compared.exact[row]:
            return
        compared_edges = compared.ratios.edges[:, 0] > 0
        missing = np.flatnonzero(compared.joined[row] & ~compared.matched[row] & compared_edges)
        for edge, count in Counter(map(self._edge, missing)).items():
            yield (
                f"It lacks the {edge[0]} {edge[1]}."
                if count == 1
                else f"It lacks {count} {edge[0]}s {edge[1]}."
            )
        for kind, wrong in compared.wrong_edges.items():
            for edge in np.flatnonzero(wrong[row]):
                theirs, types = compared.their_edges[row, edge], self.host.edge_types
                how = {
                    "edge types": f"is {(types and types.name(theirs)) or 'untyped'} instead",
                    "signs": f"is {'negative' if self.host.weights[theirs] < 0 else 'positive'} instead",
                    "directions": "runs the other way",
                }
                yield f"The {' '.join(self._edge(edge))} {how[kind]}."

    def values(self, features: tuple[str, ...]) -> Iterator[str]:
        compared, row, ratios = self.compared, self.row, self.compared.ratios
        of_vertices, of_edges = split_features(features, self.host)
        for edge in np.flatnonzero(compared.edge_costs[row, :, 0] > _UNLIKE * ratios.edges[:, 1]):
            ours, theirs = (
                self.example.weights[self.shape.edges[edge]],
                self.host.weights[compared.their_edges[row, edge]],
            )
            yield f"The {' '.join(self._edge(edge))} has weight {theirs:,.6g}, not {ours:,.6g}."
        if compared.disorder[row]:
            yield f"The order in time differs for {compared.disorder[row]:.0%} of its pairs of edges."
        for vertex in np.flatnonzero(compared.vertex_costs[row, :, 1] > _UNLIKE * PROPERTY):
            image = self.images[vertex]
            pairs = [
                (n, self.host.properties[n][image], self.example.properties[n][vertex]) for n in of_vertices
            ]
            yield f"{_named(self.host, image)} has {_unequal(pairs)}."
        for edge in np.flatnonzero(compared.edge_costs[row, :, 1] > _UNLIKE * PROPERTY):
            ours, theirs = self.shape.edges[edge], compared.their_edges[row, edge]
            pairs = [
                (n, self.host.edge_properties[n][theirs], self.example.edge_properties[n][ours])
                for n in of_edges
            ]
            yield f"The {' '.join(self._edge(edge))} has {_unequal(pairs)}."

    def extras(self) -> Iterator[str]:
        if self.shape.is_pattern:
            return
        new, parallel = self.compared.extra[self.row].tolist()
        if new:
            yield f"It joins {counted(new, 'pair')} of vertices that the example does not."
        if parallel:
            yield "It has more edges between some of the vertices that the example joins."

    def _edge(self, edge: int) -> tuple[str, str]:
        """What an edge of the example is, and where it would be in the result."""
        shape, types = self.shape, self.example.edge_types
        name = "|".join(types.labels[types.codes[shape.edges[edge]]]) if types else ""
        source, target = (
            self.host.caption(self.images[ends[edge]]) for ends in (shape.sources, shape.targets)
        )
        directed = self.example.directed and self.host.directed
        return (
            f"{name} edge".lstrip(),
            f"from {source} to {target}" if directed else f"between {source} and {target}",
        )


def _type(graph: Graph, vertex: int) -> str:
    return graph.vertex_types.name(vertex) if graph.vertex_types else ""


def _named(graph: Graph, vertex: int, untyped: str = "Vertex") -> str:
    return f"{_type(graph, vertex) or untyped} {graph.caption(vertex)}"


def _unequal(pairs: list[tuple[str, object, object]]) -> str:
    return listed([f"{name} {theirs}, not {ours}" for name, theirs, ours in pairs if theirs != ours])
