"""Write a graph, a block or a query with its verdicts to a file."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from dataclasses import replace as with_fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...interop.outgoing import with_columns
from ...model.address import GIVEN, Address
from ...model.arrays import Column
from ...model.errors import InputError, NotFoundError
from ...model.graph import Graph
from ...model.results import QueryResult
from ...model.verdicts import Verdict
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.queries import find_query
from ..loading.plugins import loader
from ..review.verdicts import verdicts
from ..sources.graph import GraphSource
from ..sources.stored import again_if_replaced, open_source
from .listing import show

_GRAPH_ONLY_SUFFIXES = (".graphml", ".gexf")


@again_if_replaced
def export(
    store: Store,
    what: str | Address,
    path: str | PathLike[str],
    *,
    top: int | None = None,
    replace: bool = False,
) -> list[Path]:
    """Write a graph, a block or a query in the format of `path`'s suffix, and return the files written."""
    path, address = Path(path), Address.parse(what)
    if not _is_query(store, address):
        if top is not None:
            raise InputError("--top is for a query.")
        graph = _with_blocks(open_source(store, address.graph), address)
        return list(loader("write_graph")(graph, path, replace=replace))
    result, log = show(store, address.graph, top=top), verdicts(store, address.graph)
    if path.suffix.lower() in _GRAPH_ONLY_SUFFIXES:
        return list(loader("write_graph")(_nominated_graph(store, result, log), path, replace=replace))
    names = [field.name for field in fields(Verdict)]
    tables = {"nominations": _nomination_table(result), "verdicts": _table(log, names)}
    return list(loader("write_tables")(tables, path, replace=replace))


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


def _with_blocks(source: GraphSource, address: Address) -> Graph:
    """The graph at `address`, with a column for each level of its hierarchy."""
    if source.record.kind != "graph":
        return source.block(address).graph
    block, hierarchy = source.block(address), source.hierarchy(address.hierarchy)
    levels = np.full((hierarchy.depth, source.host.n_vertices), None, dtype=object)
    for path, members in hierarchy.blocks.items():
        if path:
            levels[len(path) - 1, members] = path[-1]
    names = [
        *hierarchy.level_names,
        *(f"level{n + 1}" for n in range(len(hierarchy.level_names), len(levels))),
    ]
    columns, own = dict(zip(names, levels[:, block.members], strict=False)), block.graph.properties
    if address.hierarchy == GIVEN:
        # A level that was read from a column is there already.
        columns = {name: column for name, column in columns.items() if name not in own}
    else:
        columns = {f"{address.hierarchy}_{name}": column for name, column in columns.items()}
    return with_fields(block.graph, properties=with_columns(own, columns))


def _table(records: Sequence[Any], names: Sequence[str]) -> dict[str, list[Any]]:
    return {name: [getattr(record, name) for record in records] for name in names}


def _nomination_table(result: QueryResult) -> dict[str, list[Any]]:
    rows = result.nominations
    evidence = {
        name: [row.evidence.get(name) for row in rows] for name in result.query.evidence_names if rows
    }
    return with_columns(_table(result.nominations, [*result.columns(), "first_rank", "answer"]), evidence)


def _nominated_graph(store: Store, result: QueryResult, log: Sequence[Verdict]) -> Graph:
    """The nominated vertices and the examples in the same graph, with ranks and verdicts as attributes."""
    query = result.query
    source = open_source(store, query.graph)
    if source.record.kind != "graph":
        raise InputError("Export this query to .csv or .xlsx, or one of its blocks to a graph file.")
    host = source.host
    marks: dict[str, Column] = {}

    def mark(members: Any, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            marks.setdefault(name, np.full(host.n_vertices, None, dtype=object))[members] = value

    shown = np.zeros(host.n_vertices, dtype=bool)
    # Worst first, so that a vertex in several grown candidates keeps its best.
    for row in reversed(result):
        part = row.subgraph
        names = ["score"] if row.block is None else ["block", "delta", "probability", "answer"]
        mark(part.members, {"role": "nominated"} | {name: getattr(row, name) for name in ["rank", *names]})
        shown[part.members] = True
    for example, key in zip(query.examples, query.example_graph_keys, strict=False):
        if key == source.record.key:
            members = result.pull_example(example).members
            mark(members, {"role": "example"})
            shown[members] = True
    said: dict[str, list[str]] = {}
    for verdict in log:
        if verdict.current and verdict.vertex is not None:
            remark = f" ({verdict.note})" if verdict.note else ""
            said.setdefault(verdict.vertex, []).append(f"{verdict.reviewer}: {verdict.answer}{remark}")
            mark(
                host.positions([verdict.vertex]),
                {"verdict": verdict.answer, "verdicts": "; ".join(said[verdict.vertex])},
            )
            shown[host.positions([verdict.vertex])] = True
    source.confirm()
    members = np.flatnonzero(shown)
    graph = host.induced(members)
    return with_fields(
        graph,
        properties=with_columns({name: column[members] for name, column in marks.items()}, graph.properties),
    )
