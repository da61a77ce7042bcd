"""Write vertices and edges as native nodes and relationships, fast.

Relationships find their ends by handle (Neo4j's element id) instead of through an index.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from neo4j import Record

from ..model.arrays import Column, IntArray, groups, object_array
from ..model.errors import ChangedError
from ..model.graph import Graph
from ..model.hierarchy import Hierarchy
from ..model.progress import Advance, progress
from .drafts import Draft
from .statements import filled, quoted
from .values import to_neo4j

BATCH = 10_000
# In edges or vertices. Writing a node or relationship takes 30 times as long as reading it from a file.
MAX_NATIVE_SIZE = 1_100_000

_WRITERS = 2
# A power of two, so that XOR pairs the bands off.
_BANDS = 8


def is_large(graph: Graph) -> bool:
    """Whether a load stores only its packed form, and leaves all that can be derived until it is needed."""
    return max(graph.n_vertices, graph.n_edges) > MAX_NATIVE_SIZE


def write_native(draft: Draft, graph_name: str, graph: Graph, order: IntArray | None = None) -> Column:
    """Create the graph's nodes and relationships, and return each vertex's handle.

    `order` lists the vertices with neighbours close together, which keeps each batch on few pages.
    """
    order = np.arange(graph.n_vertices) if order is None else order
    handles = np.empty(graph.n_vertices, dtype=object)

    def write_vertices(batch: IntArray, advance: Advance) -> None:
        rows = draft.write("graphs/create_vertices", graph=graph_name, rows=vertex_rows(graph, batch))
        handles[batch] = handles_of(rows, graph.ids[batch].tolist())
        advance(len(batch))

    def write_edges(tile: IntArray, advance: Advance) -> None:
        for batch in batches(tile):
            ends = handles[graph.sources[batch]], handles[graph.targets[batch]]
            properties, columns = edge_columns(graph, batch)
            link(draft, filled("graphs/create_edges", properties=properties), *ends, columns=columns)
            advance(len(batch))

    pool = ThreadPoolExecutor(_WRITERS)
    try:
        with progress("Writing to Neo4j", graph.n_vertices + graph.n_edges) as advance:
            list(pool.map(lambda batch: write_vertices(batch, advance), batches(order)))
            for tiles in _rounds(graph, order):
                list(pool.map(lambda tile: write_edges(tile, advance), tiles))
    finally:
        pool.shutdown(cancel_futures=True)
    return handles


def block_by_block(graph: Graph, hierarchy: Hierarchy) -> IntArray:
    """The vertices, with those of a block side by side."""
    place = np.zeros(graph.n_vertices, dtype=np.int64)
    for number, path in enumerate(sorted(hierarchy.blocks)):
        place[hierarchy.blocks[path]] = number
    return np.argsort(place, kind="stable")


def vertex_rows(graph: Graph, positions: IntArray) -> list[dict[str, Any]]:
    """The properties of those vertices' nodes.

    Types are properties too: as labels, they would put the copies under the user's own constraints.
    """
    own = {"id": graph.ids[positions].tolist()}
    if (types := graph.vertex_types) is not None:
        own["labels"] = [types.labels[code] for code in types.codes[positions].tolist()]
    rows: list[dict[str, Any]] = [{} for _ in positions]
    for name, values in (
        own | _values(graph.properties, [*own, "graph", "_part", "_vertex"], positions)
    ).items():
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[name] = value
    return rows


def edge_columns(graph: Graph, positions: IntArray) -> tuple[str, list[list[Any]]]:
    """The properties of those edges: as a Cypher map of `$columns[…][i]`, and the lists for `$columns`."""
    own = {"weight": graph.weights[positions].tolist()}
    if (types := graph.edge_types) is not None:
        names = object_array([":".join(labels) or None for labels in types.labels])
        own["type"] = names[types.codes[positions]].tolist()
    columns = own | _values(graph.edge_properties, [*own], positions)
    pairs = (f"{quoted(name)}: $columns[{place}][i]" for place, name in enumerate(columns))
    return ", ".join(pairs), list(columns.values())


def handles_of(rows: Sequence[Record], names: Sequence[str]) -> Column:
    """Put the (name, handle) pairs that a statement collected in the order of `names`."""
    handle_of = dict(rows[0]["handles"])
    if len(handle_of) < len(names):
        raise ChangedError()
    return object_array([handle_of[name] for name in names])


def link(draft: Draft, statement: str, sources: Column, targets: Column, **parameters: Any) -> None:
    """Run a statement that creates one relationship per pair of handles."""
    rows = draft.write(statement, sources=sources.tolist(), targets=targets.tolist(), **parameters)
    if rows[0]["created"] != len(sources):
        raise ChangedError()


def batches(array: Column) -> Iterator[Column]:
    return (array[start : start + BATCH] for start in range(0, len(array), BATCH))


def _rounds(graph: Graph, order: IntArray) -> list[list[IntArray]]:
    """Edges in rounds of tiles. The tiles of a round share no vertex, so writers seldom meet on a lock."""
    if graph.n_edges <= BATCH:
        return [[np.arange(graph.n_edges)]]
    place = np.argsort(order)
    first = np.minimum(place[graph.sources], place[graph.targets])
    second = np.maximum(place[graph.sources], place[graph.targets])
    low, high = first * _BANDS // len(order), second * _BANDS // len(order)
    by_place = np.argsort(first)
    rounds: list[list[IntArray]] = [[] for _ in range(_BANDS)]
    for group in groups((low * _BANDS + high).astype(np.int8)[by_place]):
        tile = by_place[group]
        rounds[low[tile[0]] ^ high[tile[0]]].append(tile)
    return rounds


def _values(
    columns: Mapping[str, Column], reserved: Sequence[str], positions: IntArray
) -> dict[str, list[Any]]:
    """With None for NaN. A column with the name of one of the store's own properties gets an underscore."""
    values = {}
    for name, column in columns.items():
        native, part = name, column[positions]
        while not native or native in reserved or (native != name and native in columns):
            native += "_"
        if part.dtype.kind == "f" and np.isnan(part).any():
            part = np.where(np.isnan(part), np.array(None), part)
        values[native] = to_neo4j(part.tolist()) if part.dtype == object else part.tolist()
    return values
