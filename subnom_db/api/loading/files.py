"""Load a graph from files or from Python objects."""

from os import PathLike
from typing import Any

from ...model.progress import log
from ...model.reading import Reading, ReadOptions
from ...model.records import GraphRecord
from ...store.connection import Store
from .origin import file_origin
from .saving import save_graph


def read_graph(source: Any, *, nodes: Any = None, **options: Any) -> Reading:
    """Read a graph, with no database.

    Parameters
    ----------
    source : a file, a folder, a zip, a list of those, or a Python graph
    nodes : a table with a row for each vertex, or a list of them: files for a file, else data frames
    options : the fields of `ReadOptions`, such as `levels`, `directed`, `vertex_type` and `edge_type`

    Returns
    -------
    The `graph`, its given `hierarchy`, and `notes` on how it was read.

    >>> edges = {"from": ["ann", "bo"], "to": ["bo", "acme"], "tie": ["knows", "owns"]}
    >>> read_graph(edges, edge_type="tie").graph.edge_types.name(1)
    'owns'
    """
    options = {name: tuple(value) if isinstance(value, list) else value for name, value in options.items()}
    if are_paths(source):
        from ...loaders.graphs import read_graph as read_files

        reading = read_files(source, ReadOptions(nodes=nodes, **options))
    else:
        from ...interop.convert import as_reading

        reading = as_reading(source, nodes, ReadOptions(**options))
    for note in reading.notes:
        log.info("%s", note)
    return reading


def are_paths(source: Any) -> bool:
    several = isinstance(source, list | tuple) and source
    return all(isinstance(each, str | PathLike) for each in several or [source])


def load_graph(
    store: Store,
    name: str,
    source: Any,
    *,
    replace: bool = False,
    discard_verdicts: bool = False,
    **options: Any,
) -> GraphRecord:
    """Store what `read_graph(source, **options)` reads under `name`."""
    origin = file_origin(source, options) if are_paths(source) else None
    reading = read_graph(source, **options)
    replacing = {"replace": replace, "discard_verdicts": discard_verdicts}
    return save_graph(store, name, reading.graph, reading.hierarchy, origin=origin, **replacing)


def load_connectome(store: Store, name: str, source: Any, **options: Any) -> GraphRecord:
    """`load_graph`, with hemisphere and region as the blocks, and x, y, z as the coordinates."""
    return load_graph(store, name, source, connectome=True, **options)
