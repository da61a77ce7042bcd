"""Write a result or a graph that is in memory to a file."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from dataclasses import replace as with_fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...interop.convert import as_graph
from ...interop.outgoing import match_tables, plain_values, with_columns
from ...model.address import GIVEN
from ...model.arrays import Column, IntArray
from ...model.graph import Graph, Subgraph
from ...model.hierarchy import Hierarchy
from ...model.progress import log
from ...model.reading import Reading
from ...model.results import Nomination, QueryResult
from ...model.shapes import MAX_SHAPED_VERTICES, shape_of
from ...model.verdicts import Verdict

GRAPH_ONLY_SUFFIXES = (".graphml", ".gexf")
# What a sheet holds, less its heading.
_MOST_ROWS_OF_MATCHES = 2**20 - 1
_ROW_ATTRIBUTES = ("rank", "block", "partner", "delta", "probability", "score", "exact", "answer")


def export(
    what: Any,
    path: str | PathLike[str],
    *,
    without: Iterable[object] = (),
    verdicts: Sequence[Verdict] = (),
    replace: bool = False,
) -> list[Path]:
    """Write a result or a graph in the format of `path`'s suffix, with no database.

    Parameters
    ----------
    what
        A query's result, what `read_graph` returns, or a graph of any library.
    path
        The file to write. Some formats put further files beside it.
    without
        The ids of vertices to leave out of a graph, such as its outliers.
    verdicts
        Those to write beside a result.
    replace
        Whether to write over files that exist.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in export([("a", "b")], Path(folder, "tiny.csv"))]
    ['tiny.csv', 'tiny_nodes.csv']
    """
    from ...loaders.writers import write_graph, write_tables

    path = Path(path)
    if isinstance(what, QueryResult):
        if path.suffix.lower() not in GRAPH_ONLY_SUFFIXES:
            return write_tables(result_tables(what, verdicts), path, replace=replace)
        graph = _nominated_graph(what, verdicts)
    elif isinstance(what, Reading):
        graph = with_blocks(Subgraph.whole(what.graph), what.hierarchy)
    else:
        graph = as_graph(what)
    if len(left_out := graph.positions(map(str, without))):
        graph = graph.induced(np.setdiff1d(np.arange(graph.n_vertices), left_out))
    return write_graph(graph, path, replace=replace)


def with_blocks(block: Subgraph, hierarchy: Hierarchy, name: str = GIVEN) -> Graph:
    """The block's graph, with a column for each level of the hierarchy called `name`."""
    levels = np.full((hierarchy.depth, block.host.n_vertices), None, dtype=object)
    for path, members in hierarchy.blocks.items():
        if path:
            levels[len(path) - 1, members] = path[-1]
    named = hierarchy.level_names
    headings = [*named, *(f"level{n + 1}" for n in range(len(named), len(levels)))]
    columns, own = dict(zip(headings, levels[:, block.members], strict=False)), block.graph.properties
    if name == GIVEN:
        # A level that was read from a column is there already.
        columns = {heading: column for heading, column in columns.items() if heading not in own}
    else:
        columns = {f"{name}_{heading}": column for heading, column in columns.items()}
    return with_fields(block.graph, properties=with_columns(own, columns))


def result_tables(
    result: QueryResult, verdicts: Sequence[Verdict], *, with_members: bool = True
) -> dict[str, dict[str, list[Any]]]:
    # A column called "vertices" or "edges" would be read as a count.
    evidence = {
        f"evidence: {name}": [row.evidence.get(name) for row in result]
        for name in result.query.evidence_names
    }
    ranking = _table(result, [*result.columns(), "first_rank", "answer"])
    tables = {"nominations": ranking, "verdicts": _table(verdicts, [field.name for field in fields(Verdict)])}
    if pairs := [(row.rank, row.block, *pair) for row in result for pair in (row.mapping or {}).items()]:
        headings = ("rank", "block", "example_vertex", "vertex")
        tables["mappings"] = dict(zip(headings, map(list, zip(*pairs, strict=True)), strict=True))
    if with_members and not result.query.layout.of_vertices:
        graphs = [row.subgraph.graph for row in result]
        if all(graph.n_vertices <= MAX_SHAPED_VERTICES for graph in graphs):
            ranking["shape"] = [shape_of(graph).name for graph in graphs]
            ranking["caption"] = ["; ".join(map(each.caption, range(each.n_vertices))) for each in graphs]
        if sum(max(graph.n_vertices, graph.n_edges) for graph in graphs) <= _MOST_ROWS_OF_MATCHES:
            for name, table in zip(("relationships", "members"), match_tables(result), strict=True):
                tables[name] = {heading: plain_values(column) for heading, column in table.items()}
        else:
            log.info("The members and their edges are too many to list. Export fewer, with `top`.")
    tables["nominations"] = with_columns(ranking, evidence)
    return tables


def _table(records: Sequence[Any], names: Sequence[str]) -> dict[str, list[Any]]:
    return {name: [_cell(getattr(record, name)) for record in records] for name in names}


def _cell(value: Any) -> Any:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), ensure_ascii=False)
    return "; ".join(value) if isinstance(value, tuple) else value


class _Marks:
    """Attributes for some of a graph's vertices, which are the ones to write."""

    def __init__(self, host: Graph) -> None:
        self.host = host
        self._shown = np.zeros(host.n_vertices, dtype=bool)
        self.edges: list[IntArray | None] = []
        """Those of each row and example. If any has None, all the edges among the vertices are written."""
        self._columns: dict[str, Column] = defaultdict(lambda: np.full(host.n_vertices, None, dtype=object))

    def set(self, members: IntArray, **values: Any) -> None:
        self._shown[members] = True
        for name, value in values.items():
            self._columns[name][members] = value

    def append(self, members: IntArray, name: str, text: str) -> None:
        column = self._columns[name]
        column[members] = [text if before is None else f"{before}; {text}" for before in column[members]]

    def graph(self) -> Graph:
        members = np.flatnonzero(self._shown)
        own = [each for each in self.edges if each is not None]
        all_have = own and len(own) == len(self.edges)
        graph = (
            self.host.part(members, np.unique(np.concatenate(own)))
            if all_have
            else self.host.induced(members)
        )
        marks = {name: column[members] for name, column in self._columns.items()}
        used = {name: column for name, column in marks.items() if any(cell is not None for cell in column)}
        # The graph's own columns keep their names only where the marks leave them free.
        kept = with_columns(used, graph.properties)
        renamed = dict(zip(graph.properties, list(kept)[len(used) :], strict=True))
        return with_fields(
            graph,
            properties=kept,
            coordinate_names=tuple(renamed[name] for name in graph.coordinate_names),
            caption_name=graph.caption_name and renamed[graph.caption_name],
        )


def _nominated_graph(result: QueryResult, verdicts: Sequence[Verdict]) -> Graph:
    """The nominated vertices, and the examples that lie in their graphs, with ranks and verdicts."""
    from ...assembly.merging import side_by_side

    query = result.query
    examples = [] if query.layout.of_example else list(map(result.pull_example, query.examples))
    hosts = {row.graph: row.subgraph.host for row in result} or {
        query.graph: result.pull_example(query.examples[0]).host
    }
    marks = {name: _Marks(host) for name, host in hosts.items()}
    # Worst first, so that a vertex in several candidates keeps its best.
    for row in reversed(result):
        _mark_row(marks[row.graph], row)
    if sum(row.size for row in result) > len(
        {(row.graph, vertex) for row in result for vertex in row.members}
    ):
        for row in result:
            marks[row.graph].append(row.subgraph.members, "ranks", str(row.rank))
    for example in examples:
        for each in (each for each in marks.values() if each.host is example.host):
            each.set(example.members, role="example")
            each.edges.append(
                example.host.edges_among(example.members) if example.edges is None else example.edges
            )
    for verdict in (each for each in verdicts if each.current and not each.gone):
        graph, vertex = (verdict.vertex is not None and query.locate(verdict.vertex)) or (None, "")
        if graph in marks and vertex in hosts[graph].position_of:
            judged = hosts[graph].positions([vertex])
            remark = f" ({verdict.note})" if verdict.note else ""
            marks[graph].set(judged, verdict=verdict.answer)
            marks[graph].append(judged, "verdicts", f"{verdict.reviewer}: {verdict.answer}{remark}")
    graphs = {query.vertex_name(name, ""): each.graph() for name, each in marks.items()}
    return graphs[""] if "" in graphs else side_by_side(graphs)


def _mark_row(marks: _Marks, row: Nomination) -> None:
    values = {name: _cell(getattr(row, name)) for name in (*_ROW_ATTRIBUTES, "differences")}
    if row.partner is not None:
        values["confidence"] = values.pop("probability")
    marks.set(row.subgraph.members, role="nominated", rule=row.rule, **values)
    marks.edges.append(row.subgraph.edges)
    if row.mapping is not None:
        marks.set(row.subgraph.members, example_vertex=None)
        marks.set(marks.host.positions(row.mapping.values()), example_vertex=list(row.mapping))
