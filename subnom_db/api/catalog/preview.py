"""What a reader made of some files, short enough for a person to check before it is stored."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...model.reading import Reading
from ...model.types import Types
from ...store.connection import Store

# The store's relationship types that have no prefix.
_STORE_TYPES = ["NOMINATES", "ASSESSED", "SCOPE", "EXAMPLE", "COMMUNITIES", "RUN_OF"]
_EDGES_SHOWN = 5
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class SampleEdge:
    source: str
    target: str
    type: str
    weight: float


@dataclass(frozen=True)
class Preview:
    vertices: int
    edges: int
    directed: bool
    notes: tuple[str, ...]
    first_edges: list[SampleEdge]
    vertex_types: dict[str, int]
    edge_types: dict[str, int]
    """The commonest, with their counts."""
    properties: list[str]
    blocks: int
    top_blocks: list[str]


def own_names(store: Store) -> tuple[list[str], list[str]]:
    """The labels and the relationship types of the user's own data in Neo4j."""
    ((labels, types),) = store.source.read("own/names", ours=_STORE_TYPES if store.source is store else [])
    return labels, types


def preview(reading: Reading) -> Preview:
    graph, paths = reading.graph, reading.hierarchy.blocks
    first_edges = [
        SampleEdge(
            graph.caption(int(graph.sources[edge])),
            graph.caption(int(graph.targets[edge])),
            graph.edge_types.name(edge) if graph.edge_types else "",
            float(graph.weights[edge]),
        )
        for edge in range(min(_EDGES_SHOWN, graph.n_edges))
    ]
    return Preview(
        vertices=graph.n_vertices,
        edges=graph.n_edges,
        directed=graph.directed,
        notes=reading.notes,
        first_edges=first_edges,
        vertex_types=_commonest(graph.vertex_types),
        edge_types=_commonest(graph.edge_types),
        properties=list(graph.properties)[:_NAMES_SHOWN],
        blocks=len(paths) - 1,
        top_blocks=[path[0] for path in paths if len(path) == 1][:_NAMES_SHOWN],
    )


def _commonest(types: Types | None) -> dict[str, int]:
    if types is None:
        return {}
    counts = zip(types.labels, np.bincount(types.codes, minlength=len(types.labels)).tolist(), strict=True)
    named = Counter({":".join(labels): count for labels, count in counts if labels and count})
    return dict(named.most_common(_NAMES_SHOWN))
