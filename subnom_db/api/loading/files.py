"""Load a graph from files or from Python objects."""

from os import PathLike
from pathlib import Path
from typing import Any

from ...model.progress import log
from ...model.reading import Reading, ReadOptions
from ...model.records import GraphRecord
from ...store.connection import Store
from .plugins import loader
from .saving import save_graph


def read_graph(source: Any, *, nodes: Any = None, reader: str = "graph", **options: Any) -> Reading:
    """Read a file, a folder of scans or a Python graph, with no database. `options` are `ReadOptions`."""
    options = {name: tuple(value) if isinstance(value, list) else value for name, value in options.items()}
    if isinstance(source, str | PathLike):
        node_table = None if nodes is None else Path(nodes)
        reading: Reading = loader(reader)(Path(source), ReadOptions(nodes=node_table, **options))
    else:
        from ...interop.convert import as_reading

        reading = as_reading(source, nodes, ReadOptions(**options))
    for note in reading.notes:
        log.info("%s", note)
    return reading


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
    reading = read_graph(source, **options)
    return save_graph(
        store, name, reading.graph, reading.hierarchy, replace=replace, discard_verdicts=discard_verdicts
    )


def load_connectome(store: Store, name: str, source: Any, **options: Any) -> GraphRecord:
    """`load_graph`, with hemisphere and region as the blocks, and x, y, z as the coordinates."""
    return load_graph(store, name, source, connectome=True, **options)
