"""Load a graph from files or from Python objects."""

from os import PathLike
from typing import Any, Unpack

from ...model.progress import log
from ...model.reading import FilesRequest, Reading, ReadOptions, ReadRequest
from ...model.records import GraphRecord
from ...model.requests import with_keywords
from ...store.connection import Store
from .origin import file_origin
from .saving import save_graph


@with_keywords
def read_graph(source: Any, *, nodes: Any = None, **options: Unpack[ReadRequest]) -> Reading:
    """Read a graph, with no database.

    Parameters
    ----------
    source
        A file, a folder, a zip, a list of those, or a Python graph.
    nodes
        A table with a row for each vertex, or a list of them: files for a file, else data frames.
    **options

    Returns
    -------
    Reading
        The `graph`, its given `hierarchy`, and `notes` on how it was read.

    Examples
    --------
    >>> edges = {"from": ["ann", "bo"], "to": ["bo", "acme"], "tie": ["knows", "owns"]}
    >>> read_graph(edges, edge_type="tie").graph.edge_types.name(1)
    'owns'
    """
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in options.items()
    }
    if are_paths(source):
        from ...loaders.graphs import read_graph as read_files

        reading = read_files(source, ReadOptions(nodes=nodes, **given))
    else:
        from ...interop.convert import as_reading

        reading = as_reading(source, nodes, ReadOptions(**given))
    for note in reading.notes:
        log.info("%s", note)
    return reading


def are_paths(source: Any) -> bool:
    several = isinstance(source, list | tuple) and source
    return all(isinstance(each, str | PathLike) for each in several or [source])


@with_keywords
def load_graph(
    store: Store,
    name: str,
    source: Any,
    *,
    nodes: Any = None,
    replace: bool = False,
    discard_verdicts: bool = False,
    **options: Unpack[ReadRequest],
) -> GraphRecord:
    """Read a graph and store it: all of it, or nothing.

    Parameters
    ----------
    name
        To store it under.
    source
        A file, a folder, a zip, a list of those, or a Python graph. Files are remembered for `refresh`.
    nodes
        A table with a row for each vertex, or a list of them: files for a file, else data frames.
    replace
        Take the place of a graph of this name, whose queries then go.
    discard_verdicts
        Do so although those queries have verdicts.
    **options

    Returns
    -------
    GraphRecord
        Its `name`, how many `vertices` and `edges` it has, and whether it is `directed`.

    Examples
    --------
    >>> db.load_graph("calls", [("ann", "bo"), ("bo", "cy")], directed=True, replace=True).edges
    2
    """
    origin = file_origin(source, {**options, "nodes": nodes}) if are_paths(source) else None
    reading = read_graph(source, nodes=nodes, **options)
    replacing = {"replace": replace, "discard_verdicts": discard_verdicts}
    return save_graph(store, name, reading.graph, reading.hierarchy, origin=origin, **replacing)


@with_keywords
def load_connectome(
    store: Store,
    name: str,
    source: Any,
    *,
    nodes: Any = None,
    replace: bool = False,
    discard_verdicts: bool = False,
    **options: Unpack[FilesRequest],
) -> GraphRecord:
    """Store a brain graph, with hemisphere and region as its blocks, and x, y, z as its coordinates.

    Parameters
    ----------
    name, source, nodes, replace, discard_verdicts
        As for `load_graph`. A folder is a set of scans, each a block above its own.
    **options

    Returns
    -------
    GraphRecord
        As from `load_graph`.

    Examples
    --------
    >>> nodes = {"id": ["a", "b"], "side": ["L", "R"], "region": ["insula", "insula"]}
    >>> _ = db.load_connectome("tiny", [("a", "b")], nodes=nodes, replace=True)
    >>> [each.block for each in db.blocks("tiny:left")]
    ['tiny:left/insula']
    """
    replacing: dict[str, Any] = {"replace": replace, "discard_verdicts": discard_verdicts}
    return load_graph(store, name, source, nodes=nodes, connectome=True, **replacing, **options)
