"""Graphs and blocks for networkx, igraph, py2neo, scipy, pandas and polars.

Where a library has no types of its own, they are the attributes `:LABEL` and `:TYPE`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..model.arrays import Column, Sparse, object_array
from ..model.errors import MissingExtraError
from ..model.graph import Graph, Subgraph
from ..model.results import QueryResult
from ..model.types import LABEL, TYPE, parse_labels


def to_networkx(graph: Graph | Subgraph) -> Any:
    """Give a graph to networkx.

    Parameters
    ----------
    graph
        A graph, or a part of one.

    Returns
    -------
    networkx.Graph
        Directed if the graph is, and a multigraph only if some edges are parallel.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> list(to_networkx(graph))
    ['ann', 'bo', 'cy']
    """
    import networkx as nx

    graph = _whole(graph)
    ends = np.c_[graph.sources, graph.targets]
    parallel = len(np.unique(ends if graph.directed else np.sort(ends), axis=0)) < graph.n_edges
    kinds = (nx.MultiGraph, nx.MultiDiGraph) if parallel else (nx.Graph, nx.DiGraph)
    result = kinds[graph.directed]()
    result.add_nodes_from(zip(graph.ids, _records(vertex_values(graph), graph.n_vertices), strict=True))
    records = _records(edge_values(graph), graph.n_edges)
    result.add_edges_from(zip(graph.ids[graph.sources], graph.ids[graph.targets], records, strict=True))
    return result


def to_igraph(graph: Graph | Subgraph) -> Any:
    """Give a graph to igraph.

    Parameters
    ----------
    graph
        A graph, or a part of one.

    Returns
    -------
    igraph.Graph
        Vertex ids are the `name` attribute.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> to_igraph(graph).vs["name"]
    ['ann', 'bo', 'cy']
    """
    import igraph

    graph = _whole(graph)
    return igraph.Graph(
        graph.n_vertices,
        np.c_[graph.sources, graph.targets].tolist(),
        graph.directed,
        vertex_attrs={
            name: plain_values(column)
            for name, column in with_columns({"name": graph.ids}, vertex_values(graph)).items()
        },
        edge_attrs={name: plain_values(column) for name, column in edge_values(graph).items()},
    )


def to_scipy(graph: Graph | Subgraph) -> Sparse:
    """Give a graph to scipy.

    Parameters
    ----------
    graph
        A graph, or a part of one.

    Returns
    -------
    scipy.sparse.csr_array
        The weight matrix, with rows in the order of `graph.ids`.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> to_scipy(graph).shape
    (3, 3)
    """
    return _whole(graph).adjacency.copy()


def to_polars(graph: Graph | Subgraph | QueryResult) -> tuple[Any, Any]:
    """Give a graph to polars.

    Parameters
    ----------
    graph
        A graph, a part of one, or a result, for each of its matches.

    Returns
    -------
    tuple of DataFrame
        The edges, and the nodes.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> [len(table) for table in to_polars(graph)]
    [2, 3]
    """
    import polars as pl

    from ..assembly.cells import to_exported

    edges, nodes = (
        pl.DataFrame([to_exported(name, column) for name, column in table.items()]).fill_nan(None)
        for table in _either_tables(graph)
    )
    return edges, nodes


def to_pandas(graph: Graph | Subgraph | QueryResult) -> tuple[Any, Any]:
    """Give a graph to pandas.

    Parameters
    ----------
    graph
        A graph, a part of one, or a result, for each of its matches.

    Returns
    -------
    tuple of DataFrame
        The edges, and the nodes.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> [len(table) for table in to_pandas(graph)]
    [2, 3]
    """
    import pandas as pd

    edges, nodes = _either_tables(graph)
    return pd.DataFrame(edges), pd.DataFrame(nodes)


def to_py2neo(graph: Graph | Subgraph, *, label: str | None = None, kind: str = "EDGE") -> Any:
    """Give a graph to py2neo, ready for its `Graph.create`.

    Parameters
    ----------
    graph
        A graph, or a part of one.
    label
        Nodes get it beside their own labels. Those with neither get Vertex.
    kind
        The type of edges that have none.

    Returns
    -------
    py2neo.Subgraph
        Of new nodes, whose `id` property is the vertex id.

    Examples
    --------
    >>> from subnom_db import as_graph
    >>> graph = as_graph([("ann", "bo"), ("bo", "cy")])
    >>> len(to_py2neo(graph).relationships)
    2
    """
    try:
        import py2neo
    except ImportError:
        raise MissingExtraError("A py2neo Subgraph", "py2neo") from None

    graph = _whole(graph)
    nodes = []
    for record in _records(_tables(graph)[1], graph.n_vertices):
        labels = [*parse_labels(record.pop(LABEL, "")), *filter(None, [label])]
        nodes.append(py2neo.Node(*labels or ["Vertex"]))
        nodes[-1].update(record)
    # py2neo takes new relationships of one type between the same nodes for one, so parallel edges add up.
    links: dict[tuple[int, int, str], Any] = {}
    ends = zip(graph.sources.tolist(), graph.targets.tolist(), strict=True)
    for pair, record in zip(ends, _records(edge_values(graph), graph.n_edges), strict=True):
        source, target = pair if graph.directed else sorted(pair)
        key = source, target, record.pop(TYPE, kind)
        if key in links:
            links[key]["weight"] += record["weight"]
        else:
            links[key] = py2neo.Relationship(nodes[source], key[2], nodes[target])
            links[key].update(record)
    return py2neo.Subgraph(nodes, links.values())


def vertex_values(graph: Graph) -> dict[str, Column]:
    types = {} if graph.vertex_types is None else {LABEL: graph.vertex_types.column(several=True)}
    return with_columns(types, graph.properties)


def edge_values(graph: Graph) -> dict[str, Column]:
    types = {} if graph.edge_types is None else {TYPE: graph.edge_types.column(several=False)}
    return with_columns({"weight": graph.weights} | types, graph.edge_properties)


def match_tables(result: QueryResult) -> tuple[dict[str, Column], dict[str, Column]]:
    """A row for each edge and a row for each member of each match, with names and properties."""
    edges, members = [], []
    for row in result:
        graph = row.subgraph.graph
        names = object_array(list(map(graph.caption, range(graph.n_vertices))))
        stands_for = {vertex: ours for ours, vertex in (row.mapping or {}).items()}
        own = {"rank": np.full(graph.n_vertices, row.rank), "id": graph.ids, "shown_as": names}
        if stands_for:
            own["example_vertex"] = object_array(list(map(stands_for.get, graph.ids)))
        members.append(with_columns(own, vertex_values(graph)))
        own = {"rank": np.full(graph.n_edges, row.rank)}
        for end, positions in (("source", graph.sources), ("target", graph.targets)):
            own |= {end: graph.ids[positions], f"{end}_shown_as": names[positions]}
        values = edge_values(graph)
        own[graph.weight_name or "weight"] = values.pop("weight")
        edges.append(with_columns(own, values))
    return _stacked(edges), _stacked(members)


def plain_values(column: Column) -> list[Any]:
    """Python values, with None for a missing one."""
    return [None if value != value else value for value in column.tolist()]


def _whole(graph: Graph | Subgraph) -> Graph:
    return graph.graph if isinstance(graph, Subgraph) else graph


def _either_tables(what: Graph | Subgraph | QueryResult) -> tuple[dict[str, Column], dict[str, Column]]:
    return match_tables(what) if isinstance(what, QueryResult) else _tables(_whole(what))


def _stacked(tables: list[dict[str, Column]]) -> dict[str, Column]:
    """Matches in different graphs can have different columns."""
    stacked = {"rank": np.empty(0, dtype=np.int64)}
    for name in dict.fromkeys(name for table in tables for name in table):
        parts = [table[name] if name in table else np.full(len(table["rank"]), None) for table in tables]
        stacked[name] = np.concatenate(parts)
    return stacked


def _tables(graph: Graph) -> tuple[dict[str, Column], dict[str, Column]]:
    ends = {"source": graph.ids[graph.sources], "target": graph.ids[graph.targets]}
    return with_columns(ends, edge_values(graph)), with_columns({"id": graph.ids}, vertex_values(graph))


def with_columns(own: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of columns. One of `others` whose name is taken, in any case, gets a number after it."""
    columns = dict(own)
    taken = {name.casefold() for name in own}
    for name, column in others.items():
        free, number = name, 1
        while free.casefold() in taken or free in columns or (free != name and free in others):
            number += 1
            free = f"{name}_{number}"
        columns[free] = column
    return columns


def _records(columns: Mapping[str, Column], count: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for record, value in zip(records, plain_values(column), strict=True):
            if value is not None:
                record[name] = value
    return records
