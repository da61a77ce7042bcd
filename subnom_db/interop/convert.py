"""One way in for a graph of any library."""

from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import replace
from typing import Any

import numpy as np

from ..model.graph import Graph, Subgraph
from ..model.hierarchy import Hierarchy
from ..model.reading import Reading, ReadOptions


def as_graph(thing: Any, *, directed: bool | None = None) -> Graph:
    """Take a graph from another library.

    Parameters
    ----------
    thing
        A networkx, igraph or py2neo graph, a matrix, a data frame of edges or a list of pairs.
    directed
        Whether its edges have a direction. By default, as it says or suggests.

    Returns
    -------
    Graph
        Vertex ids are `str(node)`, and the rows of a matrix count from "0".

    Examples
    --------
    >>> as_graph([("ann", "bo"), ("bo", "cy")]).ids.tolist()
    ['ann', 'bo', 'cy']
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


def lists_vertices(thing: Any) -> bool:
    """Whether it is a collection of vertices, and not a graph: also a series, or a table of one column."""
    if isinstance(thing, Mapping):
        return len(thing) == 1 or not all(map(_is_column, thing.values()))
    shape = getattr(thing, "shape", ())
    is_one_column = len(shape) == 1 or (hasattr(thing, "columns") and shape[1:] == (1,))
    return isinstance(thing, Sequence | Set | Iterator | ValuesView) or is_one_column


def vertex_ids(thing: Any) -> list[str]:
    """The vertices of an example: a graph of any library, or a collection of ids or nodes."""
    if isinstance(thing, Graph | Subgraph):
        return list(thing.ids)
    if not hasattr(thing, "__iter__") or hasattr(thing, "relationships"):
        return list(as_graph(thing).ids)
    vertices = _members(thing)
    if any(hasattr(vertex, "relationships") for vertex in vertices):
        from .incoming import py2neo_id

        return [py2neo_id(node) for part in vertices for node in part.nodes]
    # pandas holds whole numbers as floats in any column that has had a gap.
    return [str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in vertices]


def _members(thing: Any) -> list[Any]:
    """Of a dict, its keys. Where the values are truth values, as in a mask, only those of the true ones."""
    if hasattr(thing, "columns"):
        thing = thing[thing.columns[0]]
    elif isinstance(thing, Mapping) and len(thing) == 1 and all(map(_is_column, thing.values())):
        (thing,) = thing.values()
    if hasattr(thing, "items") and all(isinstance(value, bool | np.bool_) for _, value in thing.items()):
        return [vertex for vertex, belongs in thing.items() if belongs]
    return list(thing)


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)
