"""Graphs from networkx, igraph, py2neo, scipy, numpy, pandas and polars."""

import gc
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from ..assembly.cells import to_series
from ..assembly.edges import Listing, from_matrix, from_table, with_edge_columns
from ..assembly.ids import numbered_ids
from ..assembly.records import from_records
from ..assembly.table import Table
from ..model.errors import InputError
from ..model.graph import Graph
from ..model.reading import ReadOptions
from ..model.types import LABEL, TYPE, Types
from .outgoing import edge_values, vertex_values


def library_of(thing: object) -> set[str]:
    """The packages that define its class, found without importing any."""
    return {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}


def as_listing(thing: Any, options: ReadOptions) -> Listing:
    library = library_of(thing)
    if isinstance(thing, Graph):
        return _from_graph(thing, options)
    if "networkx" in library:
        return _from_networkx(thing, options)
    if "igraph" in library:
        return from_igraph(thing, "the igraph graph", options)
    if "py2neo" in library and hasattr(thing, "relationships"):
        return _from_py2neo(thing, options)
    if "scipy" in library or isinstance(thing, np.ndarray):
        return from_array(thing, "the array", options)
    if "pandas" in library and thing.ndim == 2 and len(thing) and set(thing.index) == set(thing.columns):
        _check_not_edges(thing, options)
        if options.layout != "edges":
            labels = (_distinct_ids(list(thing.index)), _distinct_ids(list(thing.columns)))
            return from_matrix(thing.to_numpy(), "the data frame", options, labels)
    if isinstance(thing, list | tuple | set) and all(isinstance(edge, list | tuple) for edge in thing):
        return _from_rows(list(thing), "the list of edges", options)
    if library & {"pandas", "polars"} or isinstance(thing, Mapping):
        return from_table(as_table(thing, "the table of edges"), options)
    raise InputError(
        f"A {type(thing).__name__} is not a graph. Pass a networkx, igraph or py2neo graph, a matrix, "
        "a data frame of edges or a list of pairs."
    )


def as_table(thing: Any, origin: str) -> Table:
    """From a data frame or a mapping of columns."""
    if isinstance(thing, pl.DataFrame | pl.LazyFrame):
        return Table(thing.lazy().collect(), origin)
    if "pandas" in library_of(thing) and thing.ndim == 2:
        if any(thing.index.names) or thing.index.dtype.kind not in "iu":
            thing = thing.reset_index(
                names=[name or "id" for name in thing.index.names], allow_duplicates=True
            )
            thing = thing.loc[:, ~thing.columns.duplicated(keep="last")]
        thing = {name: _pandas_values(thing[name]) for name in thing.columns}
    if not isinstance(thing, Mapping) or any(isinstance(v, str | Mapping) for v in thing.values()):
        raise InputError(f"{origin.capitalize()} must be a data frame, or a dict of columns.")
    if len({len(column) for column in thing.values()}) > 1:
        raise InputError(f"The columns of {origin} differ in length.")
    return Table.of(thing, origin)


def from_array(array: Any, origin: str, options: ReadOptions) -> Listing:
    """A square array is a matrix. One with two or three columns, or two rows, lists edges."""
    if isinstance(array, np.ndarray):
        array = np.asarray(array)
        if (
            array.ndim == 2
            and (options.layout or ("matrix" if len(set(array.shape)) == 1 else "edges")) == "edges"
        ):
            columns = array.T if array.shape[1] in (2, 3) else array
            if len(columns) == 2 or array.shape[1] == 3:
                return _from_columns(list(columns), origin, options)
    return from_matrix(array, origin, options)


def from_igraph(graph: Any, origin: str, options: ReadOptions) -> Listing:
    vertices, edges = igraph_tables(graph, origin)
    ids = numbered_ids(graph.vcount())
    return from_records(
        ids,
        igraph_ends(graph),
        vertices,
        edges,
        graph.is_directed(),
        options,
        named_by=["name", "_nx_name", "id"],
        multigraph=True,
    )


def igraph_ends(graph: Any) -> tuple[Any, Any]:
    # A tuple for each edge sets off the garbage collector again and again, which takes five times as long.
    collecting = gc.isenabled()
    gc.disable()
    try:
        ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    finally:
        if collecting:
            gc.enable()
    return ends[::2].copy(), ends[1::2].copy()


def igraph_tables(graph: Any, origin: str) -> tuple[Table, Table]:
    return (
        Table.of({name: graph.vs[name] for name in graph.vs.attributes()}, origin, "vertex"),
        Table.of({name: graph.es[name] for name in graph.es.attributes()}, origin, "edge"),
    )


def table_of_records(records: Sequence[Mapping[Any, Any]], origin: str, unit: str) -> Table:
    keys = dict.fromkeys(chain.from_iterable(records))
    return Table.of({key: [record.get(key) for record in records] for key in keys}, origin, unit)


def py2neo_id(node: Any) -> str:
    """A py2neo node's `id` property, else its `name`, else its identity in the database."""
    found = next((value for value in (node["id"], node["name"], node.identity) if value is not None), None)
    if found is None:
        raise InputError("A py2neo node needs an `id` or `name` property to stand for a vertex.")
    return str(found)


def _from_graph(graph: Graph, options: ReadOptions) -> Listing:
    origin, values = "the graph", vertex_values(graph)
    listing = Listing(
        origin,
        to_series("id", graph.ids),
        graph.sources,
        graph.targets,
        graph.weights,
        graph.directed,
        graph.edge_properties,
        Table.of(values, origin, "vertex") if values else None,
        multigraph=True,
        edge_types=graph.edge_types,
        type_origin=origin,
        time_name=graph.time_name,
        weight_name=graph.weight_name,
    )
    if not (options.weight or options.edge_type or options.time):
        return listing
    options = replace(options, time=options.time or graph.time_name)
    listing = replace(listing, weights=np.ones(graph.n_edges), edge_types=None, time_name=None)
    return with_edge_columns(listing, Table.of(edge_values(graph), origin, "edge"), options)


def _from_networkx(graph: Any, options: ReadOptions) -> Listing:
    origin = "the networkx graph"
    place = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return from_records(
        _distinct_ids(place),
        (_places(place[edge[0]] for edge in edges), _places(place[edge[1]] for edge in edges)),
        table_of_records([data for _, data in graph.nodes(data=True)], origin, "vertex"),
        table_of_records([edge[2] for edge in edges], origin, "edge"),
        graph.is_directed(),
        options,
        multigraph=True,
    )


def _from_py2neo(subgraph: Any, options: ReadOptions) -> Listing:
    origin = "the py2neo subgraph"
    nodes = sorted(subgraph.nodes, key=py2neo_id)
    place = {py2neo_id(node): place for place, node in enumerate(nodes)}
    links = sorted(
        subgraph.relationships, key=lambda link: (*map(py2neo_id, link.nodes), type(link).__name__)
    )
    ends = [_places(place[py2neo_id(link.nodes[end])] for link in links) for end in (0, -1)]
    # The labels of this package's own nodes say nothing about the vertices.
    labels = Types.of([name for name in node.labels if not name.startswith("Subnom")] for node in nodes)
    records = [
        {LABEL: text} | {key: value for key, value in node.items() if key != "id"}
        for node, text in zip(nodes, labels.column(several=True), strict=True)
    ]
    return from_records(
        _distinct_ids(map(py2neo_id, nodes)),
        (ends[0], ends[1]),
        table_of_records(records, origin, "node"),
        table_of_records([{TYPE: type(link).__name__, **link} for link in links], origin, "relationship"),
        True,
        options,
        multigraph=True,
    )


def _from_rows(rows: list[Any], origin: str, options: ReadOptions) -> Listing:
    if {len(row) for row in rows} not in ({2}, {3}):
        raise InputError("A list of edges must hold only (source, target) or only (source, target, weight).")
    return _from_columns(list(zip(*rows, strict=True)), origin, options)


def _from_columns(columns: list[Any], origin: str, options: ReadOptions) -> Listing:
    table = Table.of(dict(zip(("source", "target", "weight"), columns, strict=False)), origin)
    return from_table(table, options, ("source", "target"))


def _check_not_edges(frame: Any, options: ReadOptions) -> None:
    if options.layout is None and len(frame) <= 3 and list(frame.columns) == list(range(len(frame))):
        raise InputError(
            "This data frame could be a matrix or a list of edges. Set `layout=matrix` or `layout=edges`."
        )


def _places(places: Iterable[int]) -> Any:
    return np.fromiter(places, np.int32)


def _distinct_ids(nodes: Iterable[Any]) -> pl.Series:
    ids = pl.Series([str(node) for node in nodes], dtype=pl.String)
    if ids.n_unique() < len(ids):
        raise InputError(f"Two vertices are both written {ids.filter(ids.is_duplicated())[0]!r}. Rename one.")
    return ids


def _pandas_values(column: Any) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    return column.astype(object).where(column.notna(), None).tolist()
