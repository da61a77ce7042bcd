"""Write a stored graph, block or query with its verdicts to a file."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from ...interop.outgoing import vertex_values, with_columns
from ...model.address import Address
from ...model.columns import as_cell
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from ...model.results import QueryResult
from ...model.text import for_spreadsheet
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.queries import find_query
from ..query.occurrences import OccurrenceStream, csv_bytes
from ..query.recording import show
from ..review.verdicts import verdicts
from ..sources.outliers import cleaned_sources
from ..sources.stored import again_if_replaced
from . import writing

_MEMBER_COLUMNS = ("occurrence", "stands_for", "id", "shown_as")
_ROWS_AT_ONCE = 20_000


@again_if_replaced
def export(
    store: Store,
    what: str | Address | QueryResult,
    path: str | PathLike[str],
    *,
    top: int | None = None,
    without_outliers: str | None = None,
    replace: bool = False,
) -> list[Path]:
    """Write a graph, a block or a query in the format of `path`'s suffix.

    Parameters
    ----------
    what
        An address, a query's id, or a result.
    path
        The file to write. Some formats put further files beside it.
    top
        How many of a query's nominations.
    without_outliers
        A cleaning run of the graph, or "latest", whose outliers are left out.
    replace
        Whether to write over files that exist.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> [path.name for path in db.export("demo-brain:left", "left.graphml")]
    ['left.graphml']
    """
    from ...loaders.writers import write_tables

    address = Address.parse(what.id if isinstance(what, QueryResult) else what)
    if not _is_query(store, address):
        if top is not None:
            raise InputError("`top` is for a query.")
        return writing.export(_graph_at(store, address, without_outliers), path, replace=replace)
    if without_outliers is not None:
        raise InputError("A query is written as it was made. Set `without_outliers` when you make it.")
    result = show(store, address.graph, top=top)
    as_graph = Path(path).suffix.lower() in writing.GRAPH_ONLY_SUFFIXES
    if find_graph(store, result.query.graph).kind == "graph":
        return writing.export(result, path, verdicts=verdicts(store, result.id), replace=replace)
    if as_graph:
        raise InputError("Export this query to .csv or .xlsx, or one of its blocks to a graph file.")
    # The members of a subreddit are all its comments.
    tables = writing.result_tables(result, verdicts(store, result.id), with_members=False)
    return write_tables(tables, Path(path), replace=replace)


def export_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], path: Path) -> list[Path]:
    """Write any list of results to a table file."""
    from ...loaders.writers import write_tables

    return write_tables(
        {"rows": {name: [row[name] for row in rows] for name in columns}}, path, replace=False
    )


def members_as_csv(found: OccurrenceStream, graph: Graph) -> Iterator[bytes]:
    """A row for each member of each occurrence, with its caption and properties, a piece at a time."""
    columns = with_columns(dict.fromkeys(_MEMBER_COLUMNS), vertex_values(graph))
    properties = list(columns.values())[len(_MEMBER_COLUMNS) :]

    @lru_cache(_ROWS_AT_ONCE)
    def cells(vertex: str) -> list[str]:
        at = graph.position_of[vertex]
        values = (vertex, graph.caption(at), *(column.item(at) for column in properties))
        return ["" if each is None or each != each else for_spreadsheet(as_cell(each)) for each in values]

    def rows() -> Iterator[list[Any]]:
        yield list(map(for_spreadsheet, columns))
        for number, each in enumerate(found, start=1):
            name_of = {vertex: name for name, vertex in each.mapping.items()}
            for vertex in each.members:
                yield [number, for_spreadsheet(name_of.get(vertex, "")), *cells(vertex)]
        if not found.complete:
            yield [found.note]

    # Excel reads UTF-8 only after a byte-order mark.
    remaining, opening = rows(), codecs.BOM_UTF8
    while piece := list(islice(remaining, _ROWS_AT_ONCE)):
        yield opening + csv_bytes(piece)
        opening = b""


def _is_query(store: Store, address: Address) -> bool:
    try:
        find_graph(store, address.graph)
    except NotFoundError as no_graph:
        if address != Address(address.graph):
            raise
        try:
            find_query(store, address.graph)
        except NotFoundError:
            raise no_graph from None
        return True
    return False


def _graph_at(store: Store, address: Address, without_outliers: str | None) -> Graph:
    sources, _ = cleaned_sources(store, [address.graph], without_outliers)
    source = sources[address.graph]
    block = source.block(address)
    if source.record.kind != "graph":
        return block.graph
    graph = writing.with_blocks(block, source.hierarchy(address.hierarchy), address.hierarchy)
    sources.confirm()
    return graph
