"""What kinds of vertices and edges a graph holds, and what each kind of vertex is called."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import BoolArray, Column, IntArray
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from ...model.records import GraphRecord
from ...model.types import Types
from ...store.connection import Store, Transaction
from ...store.drafts import hold
from ...store.graphs import find_graph, write_captions
from ..sources.cache import remembered
from ..sources.stored import again_if_replaced, open_source


@dataclass(frozen=True)
class VertexKind:
    type: str
    """Its labels as Cypher joins them, or "" for none."""
    count: int
    properties: list[str]
    """Those that some vertex of this type has."""
    sample: str
    """The caption of one of them."""


@dataclass(frozen=True)
class EdgeKind:
    source: str
    type: str
    target: str
    count: int


@dataclass(frozen=True)
class Schema:
    """The commonest come first."""

    vertices: list[VertexKind]
    edges: list[EdgeKind]
    edge_properties: list[str]
    directed: bool

    @property
    def labels(self) -> list[str]:
        return sorted({label for kind in self.vertices for label in kind.type.split(":") if label})

    @property
    def edge_types(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for kind in self.edges:
            counts[kind.type] += kind.count
        return {name: count for name, count in counts.most_common() if name}


@again_if_replaced
def schema(store: Store, graph: str) -> Schema:
    """Count a stored graph's vertices by type, and its edges by their type and the types that they join.

    Parameters
    ----------
    graph
        Its name.

    Returns
    -------
    Schema
        With `vertices`, `edges` and the names of their properties.

    Examples
    --------
    >>> sorted(kind.type for kind in db.schema("demo-bank").vertices)
    ['Account', 'Device', 'Person']
    """
    source = open_source(store, graph)
    record = source.record
    if record.kind != "graph":
        raise InputError(f"{record.name} holds Reddit data, which has no types.")
    key = record.key, record.fingerprint, tuple(record.captions.items()), "schema"
    return remembered(key, 0, lambda: schema_of(source.host))


def set_captions(store: Store, graph: str, captions: Mapping[str, Sequence[str] | None]) -> GraphRecord:
    """Choose the properties by which each type of vertex is shown. The choice outlasts a refresh.

    Parameters
    ----------
    graph
        Its name.
    captions
        By type, such as ``{"Person": ["name", "surname"]}``. The type "" stands for vertices with no label.
        An empty list shows the id, and None returns to what the load chose. Other types stay as they are.

    Returns
    -------
    GraphRecord
        Whose `captions` holds every choice.

    Examples
    --------
    >>> db.set_captions("demo-bank", {"Device": []}).captions["Device"]
    ()
    """
    kinds = {kind.type: kind for kind in schema(store, graph).vertices}
    chosen = {
        kind: None if names is None else (names,) if isinstance(names, str) else tuple(names)
        for kind, names in captions.items()
    }
    for kind, names in chosen.items():
        if kind not in kinds:
            raise NotFoundError.among("type", kind, kinds)
        for name in set(names or ()) - set(kinds[kind].properties):
            raise NotFoundError.among(f"property of {kind or graph} called", name, kinds[kind].properties)

    def write(transaction: Transaction) -> GraphRecord:
        hold(transaction, find_graph(transaction, graph).key)
        record = find_graph(transaction, graph)
        merged = {**record.captions, **chosen}
        record = replace(record, captions={kind: each for kind, each in merged.items() if each is not None})
        write_captions(transaction, record)
        return record

    return store.transact(write, idempotent=True)


def schema_of(graph: Graph) -> Schema:
    codes, names = _coded(graph.vertex_types, graph.n_vertices)
    edge_codes, edge_names = _coded(graph.edge_types, graph.n_edges)
    held = {
        name: set(np.unique(codes[_present(column)]).tolist()) for name, column in graph.properties.items()
    }
    vertices = [
        VertexKind(names[code], count, [name for name in held if code in held[name]], graph.caption(first))
        for code, first, count in np.transpose(
            np.unique(codes, return_index=True, return_counts=True)
        ).tolist()
    ]
    ends = codes[graph.sources], codes[graph.targets]
    sources, targets = ends if graph.directed else (np.minimum(*ends), np.maximum(*ends))
    shape = len(names), len(edge_names), len(names)
    kinds, counts = np.unique(np.ravel_multi_index((sources, edge_codes, targets), shape), return_counts=True)
    edges = [
        EdgeKind(names[source], edge_names[code], names[target], count)
        for source, code, target, count in np.column_stack([*np.unravel_index(kinds, shape), counts]).tolist()
    ]
    return Schema(
        sorted(vertices, key=lambda kind: -kind.count),
        sorted(edges, key=lambda kind: -kind.count),
        list(graph.edge_properties),
        graph.directed,
    )


def _coded(types: Types | None, count: int) -> tuple[IntArray, list[str]]:
    if types is None:
        return np.zeros(count, dtype=np.int32), [""]
    return types.codes, [":".join(labels) for labels in types.labels]


def _present(column: Column) -> BoolArray:
    if column.dtype == object:
        return np.array([each is not None for each in column.tolist()], dtype=bool)
    present: BoolArray = ~np.isnan(column)
    return present
