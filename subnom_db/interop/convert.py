"""One way in for a graph of any library."""

from dataclasses import replace
from typing import Any

from ..model.graph import Graph, Subgraph
from ..model.hierarchy import Hierarchy
from ..model.reading import Reading, ReadOptions


def as_graph(thing: Any, *, directed: bool | None = None) -> Graph:
    """From a networkx, igraph or py2neo graph, a matrix, a data frame of edges or a list of pairs.

    Vertex ids are `str(node)`, and the rows of a matrix count from "0".
    """
    return as_reading(thing, options=ReadOptions(directed=directed)).graph


def as_reading(thing: Any, nodes: Any = None, options: ReadOptions | None = None) -> Reading:
    """`as_graph` with blocks. `nodes` is a table of vertices, or several: data frames or dicts of columns."""
    options = options or ReadOptions()
    thing = thing.graph if isinstance(thing, Subgraph) else thing
    if isinstance(thing, Graph):
        if nodes is None and options in (ReadOptions(), ReadOptions(directed=thing.directed)):
            return Reading(thing, Hierarchy.flat(thing))
        if options.coords is None and thing.coordinate_names:
            options = replace(options, coords=thing.coordinate_names)
        options = replace(options, caption=options.caption or thing.caption_name)

    from ..assembly.reading import assemble
    from .incoming import as_listing, as_table

    tables = nodes if isinstance(nodes, list | tuple) else [] if nodes is None else [nodes]
    return assemble(
        as_listing(thing, options), [as_table(table, "the table of nodes") for table in tables], options
    )


def vertex_ids(thing: Any) -> list[str]:
    """The vertices of an example: a graph of any library, or a collection of ids or nodes."""
    if isinstance(thing, Graph | Subgraph):
        return list(thing.ids)
    if not hasattr(thing, "__iter__") or hasattr(thing, "relationships"):
        return list(as_graph(thing).ids)
    vertices = list(thing)
    if any(hasattr(vertex, "relationships") for vertex in vertices):
        from .incoming import py2neo_id

        return [py2neo_id(node) for part in vertices for node in part.nodes]
    return list(map(str, vertices))
